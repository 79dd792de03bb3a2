"""What `validate` returns."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from mirsieve.checks.base import Finding
from mirsieve.checks.standing import ValidationVerdict
from mirsieve.core.estimate import Estimate
from mirsieve.core.plain import plain
from mirsieve.core.wording import with_interval
from mirsieve.outcomes.base import Evaluation, Outcome
from mirsieve.panel import Panel
from mirsieve.results.provenance import Provenance
from mirsieve.study.cohort import Cohort
from mirsieve.validation.locked import ExternalTest
from mirsieve.validation.metrics import Headline, metric_table
from mirsieve.validation.subgroups import Subgroups


@dataclass(frozen=True, eq=False, repr=False)
class ValidationResult(Headline):
    """How a locked panel did on another cohort, and every check of that.

    Attributes
    ----------
    verdict
        Its ``status`` is holds, weaker, inconclusive or fails.
    cohort
        The samples that were judged.
    performance
        If ``standardised``, it holds only what the order of the scores decides.
    standardised
        Whether the markers were standardised within this cohort, as on another platform.
    predictions
        A row per sample, with its patient and outcome.
    markers
        A row per marker: its proper ``name``, what it was ``measured_as`` and by which ``match``,
        its ``weight_share``, its ``development_effect``, its ``effect`` here with ``low`` and
        ``high``, and whether the direction ``agrees``. An effect is the mean in the group ``of``
        less that in the group ``against``, in standard deviations.
    cohort_table, development_table
        The two cohorts' characteristics, as text. The second is None without the results folder.
    methods
        A paragraph for a paper, written from this run.
    """

    panel: Panel
    cohort: Cohort
    outcome: Outcome
    performance: Evaluation
    test: ExternalTest
    standardised: bool
    predictions: pd.DataFrame
    markers: pd.DataFrame
    cohort_table: pd.DataFrame
    development_table: pd.DataFrame | None
    subgroups: Subgroups
    checks: tuple[Finding, ...]
    verdict: ValidationVerdict
    methods: str
    provenance: Provenance

    @property
    def external(self) -> bool | None:
        """Whether none of these patients trained the panel; None if that could not be checked."""
        return self.test.external

    @property
    def within_batches(self) -> bool:
        """Whether the headline compares samples within a batch only."""
        return self.test.data.batches is not None

    @property
    def development(self) -> Estimate:
        """The cross-validated figure that the panel came with."""
        return self.panel.development_figure

    def check(self, key: str) -> Finding | None:
        """What the check of that key found; None if it does not apply."""
        return next((found for found in self.checks if found.key == key), None)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json: plain values, with None for what is not defined."""
        summary = {
            **self.test.summary(),
            "development": self.development if self.development.known else None,
            "standardised": self.standardised,
            "mirnas": self.panel.mirnas,
            "verdict": self.verdict,
            "checks": [found.line() for found in self.checks],
            **{found.key: found.summary for found in self.checks},
            "methods": self.methods,
            "provenance": self.provenance,
        }
        return {key: plain(value) for key, value in summary.items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table worth a file, by name. Their indexes hold nothing."""
        tables = {
            "markers": self.markers,
            "metrics": metric_table(self.performance),
            **self.performance.tables(),
            "checks": pd.DataFrame(found.line() for found in self.checks),
            "cohort": self.cohort_table,
            "development_cohort": self.development_table,
            "subgroups": self.subgroups.table,
            **{name: table for found in self.checks for name, table in found.tables.items()},
        }
        return {
            name: table.reset_index(drop=table.index.name is None, allow_duplicates=True)
            for name, table in tables.items()
            if table is not None and len(table)
        }

    def __repr__(self) -> str:
        found = with_interval(self.performance.headline, named=False)
        return f"<ValidationResult: {self.verdict.status}; {self.outcome.measure.name} {found}>"

    def _repr_html_(self) -> str:
        verdict = self.verdict
        return f"<p><b>{escape(verdict.headline)}</b> {escape(' '.join(verdict.sentences))}</p>"
