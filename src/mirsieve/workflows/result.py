"""What `fit` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import pandas as pd

from mirsieve.cohort.cohort import Cohort
from mirsieve.core.wording import counted
from mirsieve.panel import Panel
from mirsieve.search.recipe import Recipe
from mirsieve.validation.batches import Batches
from mirsieve.validation.covariates import Covariates
from mirsieve.validation.haemolysis import Haemolysis
from mirsieve.validation.leakage import Leakage
from mirsieve.validation.outliers import Outliers
from mirsieve.validation.performance import Performance
from mirsieve.validation.permutation import PermutationTest
from mirsieve.validation.stability import Stability
from mirsieve.validation.technical import Screen
from mirsieve.workflows.checks import Check, checks_of
from mirsieve.workflows.holdout import Holdout
from mirsieve.workflows.methods import methods_of
from mirsieve.workflows.provenance import Provenance
from mirsieve.workflows.summary import summary_of, tables_of
from mirsieve.workflows.verdict import Verdict, verdict_of


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A panel, how well it works, and every check of that claim. What does not apply is None.

    Attributes
    ----------
    cohort
        The samples that the panel was validated and trained on: all but any ``holdout``.
    performance
        From nested cross-validation.
    predictions
        Out of fold, a row per sample and repeat: ``sample``, ``patient``, ``label``, ``repeat``,
        ``fold``, ``predicted``, ``p_<class>`` and ``score`` (``score_<class>`` for more classes).
        Repeats and folds count from 1.
    size_curve
        A row per ``model`` and ``size``, counting references: the mean inner ``auc`` over outer
        folds, ``low`` and ``high`` (their 10th and 90th percentiles), ``final`` (in the search on
        all samples), ``frequency`` (the share of outer folds that chose it) and ``chosen``.
    levels
        Samples x the panel's markers, as normalised logs; NaN for a gap.
    cohort_table
        Text for display: a row per characteristic, and a column per class and for ``All``.
    technical
        The sheet's technical columns and sequencing depth, other than the ``batches``.
    """

    cohort: Cohort
    recipe: Recipe
    panel: Panel
    performance: Performance
    n_folds: int
    n_repeats: int
    permutation: PermutationTest | None
    predictions: pd.DataFrame
    holdout: Holdout | None
    size_curve: pd.DataFrame
    levels: pd.DataFrame
    cohort_table: pd.DataFrame
    stability: Stability
    batches: Batches | None
    technical: Screen
    covariates: Covariates | None
    outliers: Outliers | None
    haemolysis: Haemolysis | None
    leakage: Leakage | None
    provenance: Provenance

    @property
    def auc(self) -> float:
        """The mean over outer test folds; for more classes, of each against the rest."""
        return self.performance.auc.value

    @property
    def auc_interval(self) -> tuple[float, float]:
        """The 95% interval for the final panel's AUC in new patients like these."""
        return self.performance.auc.low, self.performance.auc.high

    @property
    def permutation_p(self) -> float | None:
        """How often shuffled labels do as well; None if the test was skipped."""
        return None if self.permutation is None else self.permutation.p_value

    @cached_property
    def verdict(self) -> Verdict:
        """What it all comes to, in a headline and a few sentences."""
        return verdict_of(self)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """A line for each check that applies."""
        return checks_of(self)

    @cached_property
    def methods(self) -> str:
        """A paragraph for a paper, written from this run."""
        return methods_of(self)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json: plain values, with None for what is not defined."""
        return summary_of(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table worth a file, by name. Their indexes hold nothing."""
        return tables_of(self)

    def __repr__(self) -> str:
        low, high = self.auc_interval
        test = "" if self.permutation_p is None else f", p = {self.permutation_p:.2g}"
        return (
            f"<Result: {self.verdict.status}; AUC {self.auc:.2f} ({low:.2f} to {high:.2f}){test}; "
            f"{counted(len(self.panel.mirnas), 'miRNA')}>"
        )

    def _repr_html_(self) -> str:
        verdict = self.verdict
        lines = "".join(
            f"<li><b>{escape(check.title)}</b> ({check.status}): {escape(check.finding)}</li>"
            for check in self.checks
        )
        return (
            f"<p><b>{escape(verdict.headline)}</b> {escape(' '.join(verdict.sentences))}</p>"
            f"<ul>{lines}</ul>{self.panel._repr_html_()}"
        )
