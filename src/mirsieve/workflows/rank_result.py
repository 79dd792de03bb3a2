"""The record of a ranking, of one cohort or of several studies pooled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.options.words import Ranking
from mirsieve.learn.univariate import Evidence, q_values
from mirsieve.outcomes.ranking import best_first
from mirsieve.study.cohort import Cohort

_EFFECTS = {
    "log2_fold_change": "log2 fold change",
    "difference": "Difference of means",
    "hazard_ratio": "Hazard ratio per SD",
    "correlation": "Correlation",
}


@dataclass(frozen=True, eq=False)
class RankResult:
    """A ranking, with the values that were tested.

    Attributes
    ----------
    cohort : Cohort
    method, test : str
        The test as an option, and by name: "Welch's t-test".
    table : DataFrame
        As `rank` returns it, with the column `effect` in place of the fold change.
    values : DataFrame
        The rows tested x miRNAs: normalised logs, unless ``as_stored``.
    patients : Series
        The patient of each of those rows.
    paired, as_stored : bool
    adjustment : str
        What was done about batches and covariates, if anything. It is one of the notes.
    notes : tuple[str, ...]
    by_study : DataFrame or None
        Of several studies: a row for each ``mirna`` in each ``study`` that tested it, with the name
        that it is ``measured_as`` there, its effect, ``low``, ``high`` and ``p_value``.
    """

    cohort: Cohort
    method: Ranking
    test: str
    table: pd.DataFrame
    values: pd.DataFrame
    patients: pd.Series[str]
    paired: bool
    as_stored: bool
    adjustment: str
    notes: tuple[str, ...]
    by_study: pd.DataFrame | None = None

    @property
    def effect(self) -> str:
        """The column that ``low`` and ``high`` bound. It is a fold change only if one is known."""
        return next(name for name in _EFFECTS if name in self.table)

    @property
    def effect_title(self) -> str:
        """That column's heading for a reader."""
        return _EFFECTS[self.effect]


def ranked_table(names: pd.Index, tests: Evidence, columns: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each miRNA, with its q-value; the clearest comes first."""
    order = best_first(tests, names.to_numpy(dtype=str))
    statistic = np.where(tests.strength < 0, np.nan, tests.statistic)
    whole = {
        "statistic": statistic,
        "p_value": tests.p_value,
        "q_value": q_values(tests.p_value),
        **columns,
    }
    return pd.DataFrame(
        {key: column[order] for key, column in whole.items()}, names[order].rename("mirna")
    )
