"""What `fit` and `validate` return: judged predictions, their checks and a verdict."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any, Self, cast

import pandas as pd

from mirsieve.core.arrays import plain
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.words import Conclusion
from mirsieve.core.wording import closest, counted, with_interval
from mirsieve.evaluate.checks.base import Context, Finding, Search
from mirsieve.evaluate.checks.catalogue import CHECKS
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.evaluate.evaluation import Judged, flat_tables
from mirsieve.evaluate.holdout import Holdout
from mirsieve.evaluate.locked import ExternalTest
from mirsieve.evaluate.methods import Provenance, methods_of
from mirsieve.evaluate.nested import learning_curve, size_prices
from mirsieve.evaluate.permutation import PermutationTest
from mirsieve.evaluate.stability import Stability
from mirsieve.evaluate.standard import StandardTables
from mirsieve.evaluate.subgroups import Subgroups
from mirsieve.evaluate.tables import cohort_table, marker_levels, size_curve
from mirsieve.panel import Panel
from mirsieve.panel.development import Development
from mirsieve.panel.track_record import Trial, Validation
from mirsieve.search.recipe import Recipe
from mirsieve.study.record import Study

# The keys of the checks in `checks.external`, which only a validation runs.
_VALIDATION_CHECKS = (
    *("platform", "independence", "coverage"),
    *("directions", "time_unit", "calibration"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Checked(Judged):
    """A panel's judged predictions, and every check of them: what a fit and a validation share.

    Attributes
    ----------
    panel : Panel
        The locked model.
    checks : tuple of Finding
        What each check that applies has found.
    verdict : Verdict
        What the figures and the checks come to.
    subgroups : Subgroups
        Its ``table`` has the headline by sex, age, site and any named column.
    standard : StandardTables
        The tables of a biomarker paper, such as ``markers``, ``regression`` and ``detection``.
    cohort_table : DataFrame
        Text for display: a row per characteristic, and a column per class and for ``All``.
    methods : str
        A paragraph for a paper, written from this run.
    provenance : Provenance
        The inputs, versions, seed and options that repeat the run.
    """

    panel: Panel
    checks: tuple[Finding, ...]
    verdict: Verdict[str]
    subgroups: Subgroups
    cohort_table: pd.DataFrame
    methods: str
    provenance: Provenance
    standard: StandardTables

    def check(self, key: str) -> Finding | None:
        """Give what one check found.

        Parameters
        ----------
        key : str
            The check's key in summary.json, such as ``"batches"``.

        Returns
        -------
        Finding or None
            None if the check does not apply.

        Raises
        ------
        InputError
            If no check has this key.
        """
        findings = {finding.key: finding for finding in self.checks}
        keys = list(dict.fromkeys([*CHECKS, *_VALIDATION_CHECKS, *findings]))
        if key not in keys:
            raise InputError(f"There is no check {key!r}. {closest(key, keys)}")
        return findings.get(key)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json: plain values, with None for what is not defined."""
        summary = {
            **self.figures(),
            "panel": self.panel.identity(),
            "mirnas": self.panel.mirnas,
            **self.standard.summary(),
            "verdict": self.verdict,
            "checks": [finding.line() for finding in self.checks],
            **{finding.key: finding.summary for finding in self.checks},
            "methods": self.methods,
            "provenance": self.provenance,
        }
        return {key: plain(value) for key, value in summary.items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        """With those of the checks, the cohort and its subgroups."""
        tables = {
            "checks": pd.DataFrame(finding.line() for finding in self.checks),
            "cohort": self.cohort_table,
            "subgroups": self.subgroups.table,
        }
        for finding in self.checks:
            tables.update(finding.tables)
        return super().tables() | self.standard.tables() | flat_tables(tables)

    def _repr_html_(self) -> str:
        headline, sentences = self.verdict.headline, " ".join(self.verdict.sentences)
        lines = "".join(
            f"<li><b>{escape(check.title)}</b> ({check.status}): {escape(check.finding)}</li>"
            for check in self.checks
        )
        return f"<p><b>{escape(headline)}</b> {escape(sentences)}</p><ul>{lines}</ul>"


@dataclass(frozen=True, eq=False, repr=False)
class Result(Checked):
    """A panel, how well it works, and every check of that claim. What does not apply is None.

    Attributes
    ----------
    panel : Panel
        The model that the search found on all of ``cohort``.
    verdict : Verdict
        Its ``status`` is signal, inconclusive, confounded or no evidence.
    auc, c_index, r2 : float
        The cross-validated headline of classes, survival or a quantity. The two that are not of
        this outcome raise AttributeError. ``auc_interval`` and its like give the 95% interval.
    performance : Evaluation
        Every metric with its interval, from nested cross-validation.
    checks : tuple of Finding
        What each check that applies has found. `check` gives one by its key.
    cohort : Cohort
        The samples that the panel was validated and trained on: all but any ``holdout``.
    predictions : DataFrame
        Out of fold, a row per sample and repeat: ``sample``, ``patient``, ``label``, any
        ``batch``, ``repeat``, ``fold``, ``predicted``, ``p_<class>``, ``score`` (``score_<class>``
        for more classes) and, with a target, the fold's ``threshold``.
        Repeats and folds count from 1.
    permutation : PermutationTest or None
        The search on shuffled outcomes. ``permutation_p`` is its p-value.
    holdout : Holdout or None
        The panel on the patients that were set aside.
    size_curve : DataFrame
        A row per ``model`` and ``size``, counting references: the mean inner ``auc`` over outer
        folds, ``low`` and ``high`` (their 10th and 90th percentiles), ``final`` (in the search on
        all samples), ``frequency`` (the share of outer folds that chose it) and ``chosen``.
    size_prices : DataFrame
        The ``concordance`` over outer test folds at a few fixed ``size``s, and with ``all``.
    levels : DataFrame
        Samples x the panel's markers, as normalised logs; NaN for a missing value.
    stability : Stability
        How often the outer folds chose each miRNA, and which could replace a marker.
    methods : str
        A paragraph for a paper, written from this run.
    provenance : Provenance
        The inputs, versions, seed and options that repeat the run.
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
            panel=_with_track_record(context, search, verdict.status, development),
            checks=findings,
            verdict=verdict,
            subgroups=Subgroups(subgroups, judged),
            standard=StandardTables.of(context, levels.to_numpy(), subgroups),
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
        figure = with_interval(self.performance.headline, named=False)
        test = "" if self.permutation_p is None else f", p = {self.permutation_p:.2g}"
        return (
            f"<Result: {self.verdict.status}; {self.outcome.measure.name} {figure}{test}; "
            f"{counted(len(self.panel.mirnas), 'miRNA')}>"
        )

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self.panel._repr_html_()


@dataclass(frozen=True, eq=False, repr=False)
class ValidationResult(Checked):
    """How a locked panel did on another cohort, and every check of that.

    Attributes
    ----------
    verdict : Verdict
        Its ``status`` is holds, weaker, inconclusive or fails.
    auc, c_index, r2 : float
        The headline of classes, survival or a quantity. The two that are not of this outcome
        raise AttributeError. ``auc_interval`` and its like give the 95% interval.
    checks : tuple of Finding
        What each check that applies has found. `check` gives one by its key.
    external : bool or None
        Whether none of these patients trained the panel; None if that could not be checked.
    performance : Evaluation
        On another platform it holds only what the order of the scores decides.
    standardised : bool
        Whether those figures are of markers that were restandardised within this cohort, since
        the panel's equation could not be applied as it is.
    markers : DataFrame
        A row per marker: its proper ``name``, what it was ``measured_as`` and by which ``match``,
        its ``weight_share``, its ``development_effect``, its ``effect`` here with ``low`` and
        ``high``, and whether the direction ``agrees``. An effect is the mean in the group ``of``
        less that in the group ``against``, in standard deviations.
    development_table : DataFrame or None
        As ``cohort_table``, of the development cohort. It is None without the results folder.
    """

    test: ExternalTest
    standardised: bool
    markers: pd.DataFrame
    development_table: pd.DataFrame | None

    @property
    def external(self) -> bool | None:
        """Whether none of these patients trained the panel; None if that could not be checked."""
        return self.test.external

    @property
    def development(self) -> Estimate:
        """The cross-validated figure that the panel came with."""
        return self.panel.development_figure

    def figures(self) -> dict[str, object]:
        """Those that a labelled prediction has, and the development figure."""
        development = self.development if self.development.known else None
        return self.test.figures() | {"development": development, "standardised": self.standardised}

    def tables(self) -> dict[str, pd.DataFrame]:
        """With the markers and the development cohort."""
        further = self.standard.markers.drop(columns=self.markers.columns, errors="ignore")
        markers = self.markers.join(further)
        tables = {"markers": markers, "development_cohort": self.development_table}
        return super().tables() | flat_tables(tables)

    def __repr__(self) -> str:
        figure = with_interval(self.performance.headline, named=False)
        return f"<ValidationResult: {self.verdict.status}; {self.outcome.measure.name} {figure}>"


def _with_track_record(
    context: Context,
    search: Search,
    verdict: Conclusion,
    development: Development,
) -> Panel:
    """The final panel, with its units, its verdict and the figures behind that."""
    key, units, trial = context.data.outcome.measure.key, context.cohort.units, None
    if holdout := search.holdout:
        trial = Trial(
            n_patients=holdout.n_patients,
            failed=holdout.fails(context.performance.headline),
            rates=Trial.rates_among(holdout.performance.metrics()),
            **Trial.entries(key, holdout.performance.headline),
        )
    validation = Validation(
        verdict=verdict,
        **Validation.entries(key, context.performance.headline),
        rates=Validation.rates_among(context.performance.metrics()),
        holdout=trial,
        learning=learning_curve(search.space, search.folds),
    )
    known = {
        "validation": validation,
        "positive_is_known": context.cohort.positive_is_known,
        "direction_known": units.direction_known,
        "log_base": units.log_base,
    }
    return context.panel.model_copy(update=known).developed_on(development)
