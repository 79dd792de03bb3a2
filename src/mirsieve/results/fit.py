"""What `fit` returns."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any, Self, cast

import pandas as pd

from mirsieve.checks.base import Context, Finding, Search
from mirsieve.checks.catalogue import CHECKS
from mirsieve.checks.verdict import Verdict
from mirsieve.core.plain import plain
from mirsieve.core.wording import counted, with_interval
from mirsieve.outcomes.base import Evaluation, Outcome
from mirsieve.panel import Panel
from mirsieve.panel.development import Development
from mirsieve.results.characteristics import cohort_table
from mirsieve.results.fold_tables import marker_levels, out_of_fold, size_curve
from mirsieve.results.locking import concluded
from mirsieve.results.methods import methods_of
from mirsieve.results.provenance import Provenance
from mirsieve.search.recipe import Recipe
from mirsieve.study.cohort import Cohort
from mirsieve.validation.evaluation import predictions_of
from mirsieve.validation.holdout import Holdout
from mirsieve.validation.metrics import Headline, evaluation_summary, metric_table
from mirsieve.validation.nested import size_prices
from mirsieve.validation.permutation import PermutationTest
from mirsieve.validation.stability import Stability
from mirsieve.validation.subgroups import Subgroups


@dataclass(frozen=True, eq=False, repr=False)
class Result(Headline):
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
    size_prices
        The ``concordance`` over outer test folds at a few fixed ``size``s, and with ``all``.
    levels
        Samples x the panel's markers, as normalised logs; NaN for a gap.
    cohort_table
        Text for display: a row per characteristic, and a column per class and for ``All``.
    checks
        What each check that applies has found.
    subgroups
        Its ``table`` has the headline by sex, age, site and any named column.
    """

    cohort: Cohort
    recipe: Recipe
    panel: Panel
    outcome: Outcome
    performance: Evaluation
    within_batches: bool  # whether the headline compares samples within a batch only
    by_study: bool  # whether the outer folds are whole studies
    n_folds: int
    n_repeats: int
    permutation: PermutationTest | None
    predictions: pd.DataFrame
    holdout: Holdout | None
    size_curve: pd.DataFrame
    size_prices: pd.DataFrame
    levels: pd.DataFrame
    cohort_table: pd.DataFrame
    stability: Stability
    checks: tuple[Finding, ...]
    verdict: Verdict
    subgroups: Subgroups
    methods_parts: dict[str, str]
    provenance: Provenance

    @classmethod
    def of(
        cls,
        context: Context,
        search: Search,
        findings: tuple[Finding, ...],
        verdict: Verdict,
        provenance: Provenance,
        subgroups: pd.DataFrame,
    ) -> Self:
        """Gather what a fit found. The panel takes the verdict with it."""
        cohort, data, performance = context.cohort, context.data, context.performance
        levels = marker_levels(search.final, data, context.samples)
        predictions = out_of_fold(cohort, data, search.folds)
        characteristics = cohort_table(cohort, data, [*data.clinical, *context.covariates])
        development = Development.of(levels, predictions, characteristics)
        return cls(
            cohort=cohort,
            recipe=search.space.recipe,
            panel=concluded(context, search, findings, verdict.status, development),
            outcome=data.outcome,
            performance=performance,
            within_batches=data.batches is not None,
            by_study=search.by_study,
            n_folds=search.n_folds,
            n_repeats=search.n_repeats,
            permutation=search.permutation,
            predictions=predictions,
            holdout=search.holdout,
            size_curve=size_curve(search.space, search.final, search.folds),
            size_prices=size_prices(search.folds),
            levels=levels,
            cohort_table=characteristics,
            stability=cast("Stability", context.stability),
            checks=findings,
            verdict=verdict,
            subgroups=Subgroups(subgroups, data.outcome, predictions_of(data, search.folds)),
            methods_parts=methods_of(context, search, findings, provenance),
            provenance=provenance,
        )

    @property
    def permutation_p(self) -> float | None:
        """How often shuffled labels do as well; None if the test was skipped."""
        return None if self.permutation is None else self.permutation.p_value

    @property
    def methods(self) -> str:
        """A paragraph for a paper, written from this run."""
        return " ".join(filter(None, self.methods_parts.values()))

    def check(self, key: str) -> Finding | None:
        """What the check of that key found; None if it does not apply."""
        return next((found for found in self.checks if found.key == key), None)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json: plain values, with None for what is not defined."""
        cohort, panel = self.cohort, self.panel
        summary = {
            "label": panel.label,
            "classes": panel.classes,
            "n_samples": len(cohort.expression),
            "n_patients": cohort.patients.nunique(),
            "n_mirnas_measured": cohort.expression.shape[1],
            **evaluation_summary(self.performance, self.outcome.measure),
            "permutation_p": self.permutation_p,
            "mirnas": panel.mirnas,
            "references": panel.references,
            "model": panel.model,
            "setting": panel.setting,
            "verdict": self.verdict,
            "checks": [found.line() for found in self.checks],
            "validation": {"folds": self.n_folds, "repeats": self.n_repeats},
            **dict.fromkeys(CHECKS),
            **{found.key: found.summary for found in self.checks},
            "stability_index": self.stability.index,
            "methods": self.methods,
            "provenance": self.provenance,
        }
        return {key: plain(value) for key, value in summary.items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table worth a file, by name. Their indexes hold nothing."""
        tables = {
            "predictions": self.predictions,
            "panel": self.panel.members().join(self.stability.frequencies["frequency"]),
            "metrics": metric_table(self.performance),
            **self.performance.tables(),
            "checks": pd.DataFrame(found.line() for found in self.checks),
            "cohort": self.cohort_table,
            "subgroups": self.subgroups.table,
            "size_curve": self.size_curve,
            "size_prices": self.size_prices,
            "levels": self.levels,
            "stability": self.stability.frequencies,
            "stand_ins": self.stability.stand_ins,
            "input_rows": self.cohort.rows,
            **{name: table for found in self.checks for name, table in found.tables.items()},
        }
        return {
            name: table.reset_index(drop=table.index.name is None, allow_duplicates=True)
            for name, table in tables.items()
            if len(table)
        }

    def __repr__(self) -> str:
        found = with_interval(self.performance.headline, named=False)
        test = "" if self.permutation_p is None else f", p = {self.permutation_p:.2g}"
        return (
            f"<Result: {self.verdict.status}; {self.outcome.measure.name} {found}{test}; "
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
