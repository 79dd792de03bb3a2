"""What a fit and a validation share: judged predictions, their checks and a verdict."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from mirsieve.core.arrays import plain
from mirsieve.evaluate.checks.base import Finding
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.evaluate.record import Judged, flat_tables
from mirsieve.evaluate.results.provenance import Provenance
from mirsieve.evaluate.subgroups import Subgroups
from mirsieve.panel import Panel


@dataclass(frozen=True, eq=False, repr=False)
class Checked(Judged):
    """A panel's judged predictions, and every check of them.

    Attributes
    ----------
    checks
        What each check that applies has found.
    subgroups
        Its ``table`` has the headline by sex, age, site and any named column.
    cohort_table
        Text for display: a row per characteristic, and a column per class and for ``All``.
    methods
        A paragraph for a paper, written from this run.
    """

    panel: Panel
    checks: tuple[Finding, ...]
    verdict: Verdict[str]
    subgroups: Subgroups
    cohort_table: pd.DataFrame
    methods: str
    provenance: Provenance

    def check(self, key: str) -> Finding | None:
        """What the check of that key found; None if it does not apply."""
        return next((finding for finding in self.checks if finding.key == key), None)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json: plain values, with None for what is not defined."""
        summary = {
            **self.figures(),
            "mirnas": self.panel.mirnas,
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
        return super().tables() | flat_tables(tables)

    def _repr_html_(self) -> str:
        headline, sentences = self.verdict.headline, " ".join(self.verdict.sentences)
        lines = "".join(
            f"<li><b>{escape(check.title)}</b> ({check.status}): {escape(check.finding)}</li>"
            for check in self.checks
        )
        return f"<p><b>{escape(headline)}</b> {escape(sentences)}</p><ul>{lines}</ul>"
