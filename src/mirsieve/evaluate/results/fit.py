"""What `fit` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self, cast

import pandas as pd

from mirsieve.core.options.words import Conclusion
from mirsieve.core.wording import counted, with_interval
from mirsieve.evaluate.checks.base import Context, Finding, Search
from mirsieve.evaluate.checks.catalogue import CHECKS
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.evaluate.holdout import Holdout
from mirsieve.evaluate.nested import size_prices
from mirsieve.evaluate.permutation import PermutationTest
from mirsieve.evaluate.record import flat_tables
from mirsieve.evaluate.results.characteristics import cohort_table
from mirsieve.evaluate.results.checked import Checked
from mirsieve.evaluate.results.fold_tables import marker_levels, size_curve
from mirsieve.evaluate.results.locking import concluded
from mirsieve.evaluate.results.methods import methods_of
from mirsieve.evaluate.results.provenance import Provenance
from mirsieve.evaluate.stability import Stability
from mirsieve.evaluate.subgroups import Subgroups
from mirsieve.panel.development import Development
from mirsieve.search.recipe import Recipe
from mirsieve.study.record import Study


@dataclass(frozen=True, eq=False, repr=False)
class Result(Checked):
    """A panel, how well it works, and every check of that claim. What does not apply is None.

    Attributes
    ----------
    cohort
        The samples that the panel was validated and trained on: all but any ``holdout``.
    performance
        From nested cross-validation.
    predictions
        Out of fold, a row per sample and repeat: ``sample``, ``patient``, ``label``, any
        ``batch``, ``repeat``, ``fold``, ``predicted``, ``p_<class>``, ``score`` (``score_<class>``
        for more classes) and, with a target, the fold's ``threshold``.
        Repeats and folds count from 1.
    size_curve
        A row per ``model`` and ``size``, counting references: the mean inner ``auc`` over outer
        folds, ``low`` and ``high`` (their 10th and 90th percentiles), ``final`` (in the search on
        all samples), ``frequency`` (the share of outer folds that chose it) and ``chosen``.
    size_prices
        The ``concordance`` over outer test folds at a few fixed ``size``s, and with ``all``.
    levels
        Samples x the panel's markers, as normalised logs; NaN for a gap.
    verdict
        Its ``status`` is signal, inconclusive, confounded or no evidence.
    """

    recipe: Recipe
    by_study: bool  # whether the outer folds are whole studies
    n_folds: int
    permutation: PermutationTest | None
    holdout: Holdout | None
    size_curve: pd.DataFrame
    size_prices: pd.DataFrame
    levels: pd.DataFrame
    stability: Stability
    methods_parts: dict[str, str]
    study: Study | None  # the files and options that the cohort was read with, if it came from any

    @classmethod
    def of(
        cls,
        context: Context,
        search: Search,
        findings: tuple[Finding, ...],
        verdict: Verdict[Conclusion],
        provenance: Provenance,
        subgroups: pd.DataFrame,
        study: Study | None,
    ) -> Self:
        """Gather what a fit found. The panel takes the verdict with it."""
        judged, data = context.judged, context.data
        levels = marker_levels(search.final, data, context.samples)
        characteristics = cohort_table(judged.cohort, data, [*data.clinical, *context.covariates])
        development = Development.of_fit(context.cohort, levels, characteristics)
        methods = methods_of(context, search, findings, provenance)
        return cls(
            **judged.record(),
            panel=concluded(context, search, verdict.status, development),
            checks=findings,
            verdict=verdict,
            subgroups=Subgroups(subgroups, judged),
            cohort_table=characteristics,
            methods=" ".join(filter(None, methods.values())),
            provenance=provenance,
            recipe=search.space.recipe,
            by_study=search.by_study,
            n_folds=search.n_folds,
            permutation=search.permutation,
            holdout=search.holdout,
            size_curve=size_curve(search.space, search.final, search.folds),
            size_prices=size_prices(search.folds),
            levels=levels,
            stability=cast("Stability", context.stability),
            methods_parts=methods,
            study=study,
        )

    @property
    def permutation_p(self) -> float | None:
        """How often shuffled labels do as well; None if the test was skipped."""
        return None if self.permutation is None else self.permutation.p_value

    def figures(self) -> dict[str, object]:
        """With those of the search, and None for each check that does not apply."""
        return super().figures() | {
            "n_mirnas_measured": self.cohort.expression.shape[1],
            "permutation_p": self.permutation_p,
            "references": self.panel.references,
            "model": self.panel.model,
            "setting": self.panel.setting,
            "validation": {"folds": self.n_folds, "repeats": self.n_repeats},
            "stability_index": self.stability.index,
            **dict.fromkeys(CHECKS),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """With those of the panel and its search."""
        tables = {
            "predictions": self.predictions,
            "panel": self.panel.members().join(self.stability.frequencies["frequency"]),
            "size_curve": self.size_curve,
            "size_prices": self.size_prices,
            "levels": self.levels,
            "stability": self.stability.frequencies,
            "stand_ins": self.stability.stand_ins,
            "input_rows": self.cohort.rows,
        }
        return super().tables() | flat_tables(tables)

    def __repr__(self) -> str:
        found = with_interval(self.performance.headline, named=False)
        test = "" if self.permutation_p is None else f", p = {self.permutation_p:.2g}"
        return (
            f"<Result: {self.verdict.status}; {self.outcome.measure.name} {found}{test}; "
            f"{counted(len(self.panel.mirnas), 'miRNA')}>"
        )

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self.panel._repr_html_()
