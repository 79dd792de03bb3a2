"""Set part of a cohort aside for testing, and write both parts as files."""

from __future__ import annotations

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest
from mirsieve.core.writing import csv_bytes
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.search.dataset import encode_patients
from mirsieve.search.splits import holdout_rows
from mirsieve.study.cohort import Cohort

SplitFormat = Literal["csv", "rdata"]


@dataclass(frozen=True, eq=False)
class Split:
    """Two parts of a cohort, with no patient in both.

    Attributes
    ----------
    train, test : Cohort
    """

    train: Cohort
    test: Cohort

    @property
    def label(self) -> str | None:
        """The column of the files that holds the classes."""
        return _label_column(self.train)

    def files(self, format: SplitFormat = "csv") -> dict[str, bytes]:
        """The contents of each file, by name.

        ``train.csv`` and ``test.csv`` need no sample sheet: beside the values as stored they hold
        each sample's class, patient and batch, and in ``mirsieve_`` columns how to read them.
        ``train_samples.csv`` and ``test_samples.csv`` hold all else that is known of the samples.
        With ``rdata`` each is an ``.RData`` file of one data frame, named as the file is.
        """
        if format not in _WRITERS:
            raise InputError(
                f"A split cannot be written as {format!r}. {closest(format, _WRITERS)}"
            )
        suffix, write = _WRITERS[format]
        tables = {}
        for name, part in (("train", self.train), ("test", self.test)):
            tables[name], tables[f"{name}_samples"] = _values(part), _sheet(part)
        return {name + suffix: write(name, table) for name, table in tables.items()}


def split(cohort: Cohort, *, test_fraction: float = 0.2, seed: int = 0) -> Split:
    """Set aside about ``test_fraction`` of each class's patients, with all their samples.

    The same seed chooses the same patients whatever the order of the rows.

    Parameters
    ----------
    cohort : Cohort
        Samples, from `load`. With survival, events are shared out as classes are.
    test_fraction : float, default 0.2
        The share of patients to set aside.
    seed : int, default 0
        Of the random choice.

    Returns
    -------
    Split
        The cohorts ``train`` and ``test``.

    Raises
    ------
    InputError
        If the share is not between 0 and 1, or there are too few patients.

    Examples
    --------
    >>> from mirsieve import load
    >>> table = pd.DataFrame({"miR-21": range(100, 110), "tissue": ["normal", "tumour"] * 5})
    >>> sorted(split(load(table, label="tissue")).test.labels)
    ['normal', 'tumour']
    """
    y = np.zeros(len(cohort.expression), dtype=np.intp)
    if cohort.labels is not None or cohort.numeric is not None:
        y = outcome_of(cohort).strata
    aside = holdout_rows(y, encode_patients(cohort), test_fraction, seed)
    return Split(cohort.take(~aside), cohort.take(aside))


def _label_column(cohort: Cohort) -> str | None:
    """The label's heading: its own, unless it was a pattern or the files need that name."""
    usable = cohort.label in cohort.sheet and cohort.label not in ("sample", "patient", "batch")
    return cohort.label if usable or cohort.label is None else "label"


def _design(cohort: Cohort) -> pd.DataFrame:
    """Each sample's id, outcome, patient and batch."""
    columns = {
        "sample": cohort.expression.index.to_series(),
        _label_column(cohort): cohort.labels,
        "patient": cohort.patients,
        "batch": cohort.batches,
    }
    if cohort.numeric is not None:
        columns |= {name: cohort.sheet[name] for name in cohort.numeric.columns}
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})


def _values(cohort: Cohort) -> pd.DataFrame:
    """The design, columns that say how to read the file, and the values with their controls."""
    declared = {
        **({"mirsieve_scale": cohort.scale} if cohort.units.direction_known else {}),
        "mirsieve_missing": cohort.missing,
        "mirsieve_group": "patient",
        "mirsieve_batch": "none" if cohort.batches is None else "batch",
        **({"mirsieve_positive": cohort.classes[-1]} if cohort.positive_is_known else {}),
    }
    parts = [_design(cohort).assign(**declared), cohort.expression, cohort.controls]
    return pd.concat([part for part in parts if part is not None], axis=1).rename_axis(index=None)


def _sheet(cohort: Cohort) -> pd.DataFrame:
    """The design first. A column that it replaces with other values stays, under another name."""
    sheet = _design(cohort)
    others = cohort.sheet.loc[:, ~cohort.sheet.columns.str.startswith("mirsieve_")]
    shared = [name for name in sheet.columns if name in others]
    same = [name for name in shared if others[name].tolist() == sheet[name].tolist()]
    others = others.drop(columns=same).rename(columns={n: f"{n}_as_given" for n in shared})
    return pd.concat([sheet, others], axis=1).rename_axis(index=None)


def _r_bytes(name: str, table: pd.DataFrame) -> bytes:
    """An .RData file that holds the table under this name."""
    from rdata.conversion import convert_python_to_r_data
    from rdata.unparser import unparse_data

    frame = table.reset_index(drop=True).set_axis(pd.RangeIndex(1, len(table) + 1))
    text = pd.StringDtype("python")  # rdata cannot write the Arrow strings that pandas 3 prefers
    frame = frame.astype({key: text for key, kind in frame.dtypes.items() if kind.kind == "O"})
    workspace = convert_python_to_r_data({name: frame}, file_type="rda")
    return gzip.compress(unparse_data(workspace, file_type="rda"), compresslevel=6, mtime=0)


_WRITERS: dict[SplitFormat, tuple[str, Callable[[str, pd.DataFrame], bytes]]] = {
    "csv": (".csv", lambda _name, table: csv_bytes(table)),
    "rdata": (".RData", _r_bytes),
}
