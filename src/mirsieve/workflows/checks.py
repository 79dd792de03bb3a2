"""Each check of a fit, in one line."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mirsieve.workflows import confounding, findings
from mirsieve.workflows.findings import Finding, Status

if TYPE_CHECKING:
    from mirsieve.workflows.result import Result


@dataclass(frozen=True)
class Check:
    """One line for the top of a report."""

    key: str
    title: str
    status: Status
    finding: str


_CHECKS: dict[str, tuple[str, Callable[[Result], Finding | None]]] = {
    "permutation": ("Shuffled labels", findings.permutation),
    "holdout": ("Held-out patients", findings.holdout),
    "target": ("Target", findings.target),
    "batches": ("Batches", confounding.batches),
    "technical": ("Technical factors", confounding.technical),
    "haemolysis": ("Haemolysis", confounding.haemolysis),
    "covariates": ("Clinical covariates", findings.covariates),
    "stability": ("Stability", findings.stability),
    "outliers": ("Outlying samples", findings.outliers),
    "leakage": ("What leakage would claim", findings.leakage),
    "precursors": ("Precursors", findings.precursors),
    "privacy": ("Patient data in the panel", findings.privacy),
}


def checks_of(result: Result) -> tuple[Check, ...]:
    """The checks that apply to this fit."""
    found = ((key, title, word(result)) for key, (title, word) in _CHECKS.items())
    return tuple(Check(key, title, *finding) for key, title, finding in found if finding)
