"""Checks of the tables and labels that are handed straight to `rank`, `prune` and `sweep`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted


def numeric_table(X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
    """``X`` as a table of floats. An array's miRNAs are named by their column numbers."""
    if not isinstance(X, pd.DataFrame):
        if np.ndim(X) != 2:
            raise InputError(
                f"X has {counted(np.ndim(X), 'dimension')}. Pass a table with a row per sample "
                "and a column per miRNA."
            )
        X = pd.DataFrame(np.asarray(X))
    if X.empty:
        raise InputError(f"X has {counted(len(X), 'sample')} and {counted(X.shape[1], 'miRNA')}.")
    if any(kind.kind not in "fiub" for kind in set(X.dtypes)):
        X = X.infer_objects()
        if text := [name for name, kind in X.dtypes.items() if kind.kind not in "fiub"]:
            raise InputError(
                f"X holds something other than numbers in {quoted(text)}. Pass only the miRNAs' "
                "columns, with any sample ids as the index."
            )
    values = X.to_numpy(dtype=np.float64)
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise InputError(
            f"X has infinite values in {quoted(X.columns[infinite])}. If they are logs of zero, "
            "add a pseudocount before taking logs; otherwise make them NaN."
        )
    return pd.DataFrame(values, index=X.index, columns=X.columns, copy=False)


def per_sample(given: pd.Series[Any] | ArrayLike, table: pd.DataFrame, name: str) -> pd.Series[Any]:
    """Line ``given`` up with the table's rows: by id where it has them all, else by position."""
    if np.ndim(given) != 1:
        raise InputError(f"{name} must be a list, array or Series with one value per sample.")
    series = given if isinstance(given, pd.Series) else pd.Series(given)
    if isinstance(given, pd.Series) and not given.index.equals(table.index):
        known = table.index.isin(given.index)
        if known.all() and given.index.is_unique:
            series = given.loc[table.index]
        elif table.index.dtype.kind == given.index.dtype.kind == "O" and known.any():
            problem = "repeats ids" if known.all() else f"lacks {quoted(table.index[~known])}"
            raise InputError(
                f"{name} cannot be matched to X by sample id: it {problem}. Give it one value "
                f"for each id, or pass {name}.to_numpy() to match by position."
            )
    if len(series) != len(table):
        raise InputError(
            f"X has {counted(len(table), 'row')} but {name} has {counted(len(series), 'value')}. "
            "X needs a row per sample and a column per miRNA."
        )
    if (blank := series.isna().to_numpy()).any():
        raise InputError(f"{name} is blank for {quoted(table.index[blank])}. Leave those rows out.")
    return series.set_axis(table.index)
