"""How a panel does in women and men, the young and the old, at each site and so on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.estimate import UNKNOWN
from mirsieve.core.options.words import Names, split_names
from mirsieve.evaluate.record import Judged
from mirsieve.preprocess.balance import patients_per_stratum
from mirsieve.study.clinical import clinical_table, typed, usual_columns
from mirsieve.study.cohort import Cohort

_MOST_GROUPS = 8  # of one column: the largest
_FEWEST_PATIENTS = 3  # in each of two strata, to measure anything
_COLUMNS = ("column", "group", "n_patients", "n_last", "value", "low", "high")


def subgroup_columns(cohort: Cohort, named: Names = ()) -> pd.DataFrame:
    """Sex, age and site where the sheet has them, and the ``named`` columns."""
    usual = {
        name: typed(cohort.sheet[name]) for name in usual_columns(cohort, "sex", "age", "site")
    }
    asked = clinical_table(cohort, split_names(named), "subgroups")
    return pd.DataFrame(usual | {name: asked[name] for name in asked}, cohort.sheet.index)


@dataclass(frozen=True, eq=False)
class Subgroups:
    """Each takes an evaluation of its own, so they are measured when first asked for."""

    columns: pd.DataFrame  # a row for each of the data's
    judged: Judged

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per ``column`` and ``group``: ``n_patients``, ``n_last`` of them in the last
        stratum, the headline's ``value``, ``low`` and ``high``, and any ``sensitivity`` and
        ``specificity``. A number is split at its median.
        """
        rows = [
            {"column": name, "group": group, **self._measured(members[self.judged.stacked.rows])}
            for name, values in self.columns.items()
            for group, members in _groups(values)
        ]
        return pd.DataFrame(rows, columns=None if rows else list(_COLUMNS))

    def _measured(self, keep: Mask) -> dict[str, Any]:
        own = self.judged.stacked.take(keep)
        counts: Ints = patients_per_stratum(
            own.strata, own.patients, len(self.judged.outcome.stratum_names)
        )
        headline, rates = UNKNOWN, {}
        if np.count_nonzero(counts >= _FEWEST_PATIENTS) > 1 or counts.min() >= 2 * _FEWEST_PATIENTS:
            found = self.judged.outcome.take(own.rows).evaluate(own, 0)
            headline, metrics = found.headline, found.metrics()
            rates = {
                key: metrics[key].value for key in ("sensitivity", "specificity") if key in metrics
            }
        sizes = {"n_patients": len(np.unique(own.patients)), "n_last": int(counts[-1])}
        return sizes | vars(headline) | rates


def _groups(values: pd.Series[Any]) -> Iterator[tuple[str, Mask]]:
    tally = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if values.dtype.kind == "f" and len(tally) > _MOST_GROUPS:
        cut = values.quantile(0.5, interpolation="lower")
        yield f"up to {cut:,.4g}", (values <= cut).to_numpy()
        yield f"over {cut:,.4g}", (values > cut).to_numpy()
        return
    for group in sorted(tally.index[:_MOST_GROUPS]):
        yield group if isinstance(group, str) else f"{group:g}", (values == group).to_numpy()
