"""The tables of a result: what its searches found, and the characteristics of its cohort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.evaluate.nested import OuterFold
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.panel.scoring import prediction_table
from mirsieve.search.dataset import Dataset
from mirsieve.search.space import Space
from mirsieve.search.tuning import Winner
from mirsieve.study.clinical import known_column, typed, usual_columns
from mirsieve.study.cohort import Cohort

MEDIAN, OTHERS, MISSING = "median (quartiles)", "all others", "not known"  # levels in a table
_ROWS = 256  # normalised at a time, which bounds memory
_MOST_LEVELS = 8  # of a characteristic that are listed; the rest are "all others"
_FEWEST_NUMBERS = 6  # fewer distinct numbers are codes


def fold_answers(folds: Sequence[OuterFold]) -> pd.DataFrame:
    """What each fold's panel said of its test rows, one fold after another.

    A threshold that was set for a target differs from fold to fold, so it gets a column.
    """
    parts = []
    for fold in folds:
        panel = fold.winner.panel
        answers = prediction_table(panel, fold.scores, pd.Index(fold.split.test))
        if isinstance(panel.calibration, ClassCalibration) and panel.calibration.target:
            answers["threshold"] = panel.calibration.threshold
        parts.append(answers)
    return pd.concat(parts)


def size_curve(space: Space, final: Winner, folds: Sequence[OuterFold]) -> pd.DataFrame:
    """The inner AUC of each model and size at its best setting, where it could be fitted."""
    parts = []
    for number, (model, sizes) in enumerate(zip(space.models, space.sizes, strict=True)):
        curves = pd.DataFrame([np.fmax.reduce(fold.winner.aucs[number], axis=1) for fold in folds])
        picks = [fold.winner.choice.size for fold in folds if fold.winner.choice.model == number]
        columns = {
            "model": model.title,
            "size": sizes + space.n_references,
            "auc": curves.mean(),
            "low": curves.quantile(0.1),
            "high": curves.quantile(0.9),
            "final": np.fmax.reduce(final.aucs[number], axis=1),
            "frequency": np.bincount(np.array(picks, np.intp), minlength=len(sizes)) / len(folds),
            "chosen": (np.arange(len(sizes)) == final.choice.size) & (final.choice.model == number),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts).dropna(subset=["auc", "final"], how="all").reset_index(drop=True)


def marker_levels(final: Winner, data: Dataset, samples: pd.Index) -> pd.DataFrame:
    """The final panel's markers in every sample, as it normalises them."""
    blocks = np.array_split(np.arange(len(samples)), len(samples) // _ROWS + 1)
    levels = np.concatenate([final.levels(data, rows) for rows in blocks])
    return pd.DataFrame(levels, index=samples, columns=list(final.panel.markers))


def cohort_table(cohort: Cohort, data: Dataset, covariates: Sequence[str]) -> pd.DataFrame:
    """Samples, patients, and the patients' covariates and usual traits, by stratum and in all."""
    present = np.unique(data.outcome.strata)
    names = [data.outcome.stratum_names[code] for code in present]
    members = [np.flatnonzero(data.outcome.strata == code) for code in present]
    members.append(np.arange(len(data.outcome.strata)))
    patients = [rows[np.unique(data.patients[rows], return_index=True)[1]] for rows in members]
    lines = {
        "Samples": [f"{len(rows):,}" for rows in members],
        "Patients": [f"{len(rows):,}" for rows in patients],
    }
    for column in dict.fromkeys(
        [*usual_columns(cohort, "age", "sex", "stage", "grade", "smoking"), *covariates]
    ):
        values = typed(cast("pd.Series", known_column(cohort, column)).iloc[data.origin])
        for level, cells in characteristic_rows(values, patients):
            lines[f"{column}{',' if level == MEDIAN else ':'} {level}"] = cells
    whole = "All classes" if "All" in data.outcome.stratum_names else "All"
    table = pd.DataFrame.from_dict(lines, orient="index", columns=[*names, whole])
    return table.rename_axis("characteristic")


def characteristic_rows(
    values: pd.Series[Any], groups: Sequence[Ints]
) -> Iterator[tuple[str, list[str]]]:
    """The rows for one characteristic: each one's level, and its text for each of the groups."""

    def shares(has: pd.Series[bool]) -> list[str]:
        marks = has.to_numpy()
        return [f"{marks[rows].sum():,} ({marks[rows].mean():.0%})" for rows in groups]

    numeric = values.dtype.kind == "f"
    if numeric and values.nunique() >= _FEWEST_NUMBERS:
        yield MEDIAN, [_quartiles(values.iloc[rows]) for rows in groups]
    else:
        tally = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        shown = sorted(tally.index[:_MOST_LEVELS])
        for level in shown:
            yield f"{level:g}" if numeric else str(level), shares(values == level)
        if len(shown) < len(tally):
            yield OTHERS, shares(values.notna() & ~values.isin(shown))
    if values.isna().any():
        yield MISSING, shares(values.isna())


def _quartiles(values: pd.Series[float]) -> str:
    if not values.count():
        return ""
    low, median, high = np.nanquantile(values.to_numpy(), [0.25, 0.5, 0.75])
    return f"{median:,.5g} ({low:,.5g} to {high:,.5g})"
