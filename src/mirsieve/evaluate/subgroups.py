"""How a panel does in women and men, the young and the old, at each site and so on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.estimate import UNKNOWN
from mirsieve.core.options.words import Names, split_names
from mirsieve.evaluate.evaluation import Judged
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.regression import concordance_estimate
from mirsieve.study.clinical import clinical_table, typed, usual_columns
from mirsieve.study.cohort import Cohort

USUAL_SUBGROUPS = ("sex", "age", "site")
NOT_KNOWN = "not known"
_MOST_GROUPS = 8  # of one column: the largest
_FEWEST_PATIENTS = 3  # in each of two strata, to measure anything
_MOST_STRAY = 0.05  # of samples, in a group that is otherwise of the other class; a judgement
_COLUMNS = ("column", "group", "n_patients", "n_last", "value", "low", "high")


def subgroup_columns(cohort: Cohort, named: Names = ()) -> pd.DataFrame:
    """Sex, age and site where the sheet has them, and the ``named`` columns."""
    usual = {name: typed(cohort.sheet[name]) for name in usual_columns(cohort, *USUAL_SUBGROUPS)}
    asked = clinical_table(cohort, split_names(named), "subgroups")
    return pd.DataFrame(usual | {name: asked[name] for name in asked}, cohort.sheet.index)


@dataclass(frozen=True, eq=False)
class Subgroups:
    """Each takes an evaluation of its own, so they are measured when first asked for."""

    columns: pd.DataFrame  # a row for each of the data's
    judged: Judged

    @cached_property
    def table(self) -> pd.DataFrame:
        """`group_figures` by ``column`` and ``group``. A number is split at its median.

        A group of one class, such as a stage of cancer, is set ``against`` all of the other class.
        """
        rows, outcome = [], self.judged.outcome
        # A site that has one class only is a confounder, and must not look like a site that works.
        usual = usual_columns(self.judged.cohort, *USUAL_SUBGROUPS)
        for name, values in self.columns.items():
            is_within_class = name not in usual and divides_classes(values, outcome)
            for group, members in groups_of(values):
                figures: dict[str, Any] = group_figures(self.judged, members)
                if is_within_class:
                    figures |= _against_other_class(self.judged, members)
                rows.append({"column": name, "group": group, **figures})
        return pd.DataFrame(rows, columns=None if rows else list(_COLUMNS))


def _against_other_class(judged: Judged, members: Mask) -> dict[str, Any]:
    """The AUC of a group's main class against every patient of the other."""
    outcome, stacked = judged.outcome, judged.stacked
    other = int(np.bincount(outcome.strata[members], minlength=2).argmin())
    compared = stacked.take((members | (outcome.strata == other))[stacked.rows])
    return vars(concordance_estimate(compared, outcome)) | {"against": outcome.classes[other]}


def group_figures(judged: Judged, members: Mask) -> dict[str, float]:
    """The same predictions judged among ``members``, a mask of the data's rows.

    It gives ``n_patients``, ``n_last`` of them in the last stratum, the headline's ``value``,
    ``low`` and ``high`` and, of two classes, each rate with its ``_low`` and ``_high``.
    """
    rows, outcome = judged.stacked.take(members[judged.stacked.rows]), judged.outcome
    counts = patients_per_stratum(rows.strata, rows.patients, len(outcome.stratum_names))
    enough = counts >= _FEWEST_PATIENTS
    figures = {"n_patients": len(np.unique(rows.patients)), "n_last": int(counts[-1])}
    can_compare = enough.sum() > 1 or counts.min() >= 2 * _FEWEST_PATIENTS
    # A group of one class has no AUC, but it has that class's rate.
    if not (can_compare or (len(outcome.classes) == 2 and enough.any())):
        return figures | vars(UNKNOWN)
    performance = outcome.take(rows.rows).evaluate(rows, 0)
    metrics = performance.metrics()
    rates: dict[str, float] = {}
    for name, code in (("sensitivity", 1), ("specificity", 0)):
        if name in metrics and enough[code]:
            rate = metrics[name]
            rates |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
    return figures | vars(performance.headline if can_compare else UNKNOWN) | rates


def is_measurement(values: pd.Series[Any]) -> bool:
    """Whether a column holds numbers with too many values to be codes for groups."""
    return values.dtype.kind == "f" and values.nunique() > _MOST_GROUPS


def groups_of(
    values: pd.Series[Any], most: int | None = _MOST_GROUPS
) -> Iterator[tuple[str, Mask]]:
    """The name and members of the ``most`` largest groups. A measurement is split at its median."""
    if is_measurement(values):
        cut = values.quantile(0.5, interpolation="lower")
        yield f"up to {cut:,.4g}", (values <= cut).to_numpy()
        if (values > cut).any():
            yield f"over {cut:,.4g}", (values > cut).to_numpy()
        return
    tally = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    for group in sorted(tally.index[:most]):
        yield group if isinstance(group, str) else f"{group:g}", (values == group).to_numpy()


def divides_classes(values: pd.Series[Any], outcome: Outcome) -> bool:
    """Whether a column names kinds of case or kinds of control, as a stage does.

    It does where no group has enough of both classes to be judged by itself, and nearly every
    sample is of its group's main class.
    """
    if len(outcome.classes) != 2:
        return False
    groups = [outcome.strata[members] for _, members in groups_of(values)]
    minorities = [np.bincount(classes, minlength=2).min() for classes in groups]
    is_pure = sum(minorities) <= _MOST_STRAY * values.count()
    return bool(is_pure and max(minorities, default=0) < _FEWEST_PATIENTS)
