"""What `validate` returns of a signature, and the findings that only a signature has."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from mirsieve.core.wording import counted, with_interval
from mirsieve.evaluate.checks.base import Finding, Status
from mirsieve.evaluate.checks.external import lacks_much
from mirsieve.evaluate.checks.random_lists import random_finding
from mirsieve.evaluate.evaluation import Judged, flat_tables
from mirsieve.evaluate.random_signatures import AmongRandom
from mirsieve.evaluate.results import Checked
from mirsieve.evaluate.signatures import FOLDS, REPEATS
from mirsieve.evaluate.standard import StandardTables
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_scoring import AppliedSignature


@dataclass(frozen=True, eq=False, repr=False)
class SignatureResult(Checked):
    """How a published signature ranks a cohort's patients. It has no threshold or calibration.

    Attributes
    ----------
    panel : Signature
        What was understood of it; its ``formula()`` writes that out.
    verdict : Verdict
        Its ``status`` is holds, inconclusive or fails. To hold, it must beat random signatures.
    auc, c_index, r2 : float
        The headline of classes, survival or a quantity. ``auc_interval`` and its like give the 95%
        interval. R squared is that of the best rising line through the scores.
    cross_validated : bool
        Whether it gave names alone, so that its weights were fitted here, in folds.
    random_p : float
        The share of random signatures, of its size and abundance, that do as well.
    markers : DataFrame
        A row per member: its ``weight`` and ``weight_share``, what it was ``measured_as`` and by
        which ``match``, and the share of samples that ``detected`` it.
    external : None
        Nothing shows whether the signature was derived from these patients.
    """

    panel: Signature  # type: ignore[assignment]  # it stands wherever a panel does
    markers: pd.DataFrame
    random: AmongRandom

    external = None

    @property
    def random_p(self) -> float:
        """NaN where the table has too few other miRNAs to draw from."""
        return self.random.p

    def figures(self) -> dict[str, object]:
        """With how the signature was read, and its place among random ones."""
        extra = {"cross_validated": self.cross_validated, "random_p": self.random_p}
        return super().figures() | extra | {"external": None}

    def tables(self) -> dict[str, pd.DataFrame]:
        """With its members, and the figure of each random signature."""
        tables = {"members": self.markers, "random": pd.DataFrame({"figure": self.random.random})}
        return super().tables() | flat_tables(tables)

    def __repr__(self) -> str:
        figure = with_interval(self.performance.headline, named=False)
        how = "cross-validated " if self.cross_validated else ""
        return (
            f"<SignatureResult: {self.verdict.status}; {how}{self.outcome.measure.name} {figure}>"
        )


class SignatureTables(StandardTables):
    """The standard tables that need no training patients, threshold or assay."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Each member alone, and the regression on clinical variables."""
        return flat_tables({"markers": self.markers, "regression": self.regression})

    def summary(self) -> dict[str, Any]:
        """The same, each as a list of its rows."""
        return {name: table.to_dict("records") for name, table in self.tables().items()}


def signature_findings(
    applied: AppliedSignature, judged: Judged, random: AmongRandom
) -> tuple[Finding, ...]:
    """How it was read and applied, what is absent, and how it stands among random signatures."""
    findings = (
        _reading(applied),
        _coverage(applied),
        _reversal(applied, judged),
        random_finding(random, judged),
        _independence(),
    )
    return tuple(filter(None, findings))


def _reading(applied: AppliedSignature) -> Finding:
    signature = applied.signature
    methods = applied.scale_in_words()
    if signature.weights is None:
        methods += (
            f" The weights were a ridge regression's, in {FOLDS} folds by patient, repeated "
            f"{REPEATS} times."
        )
    return Finding(
        "signature",
        "The signature",
        "info",
        applied.reading_in_words(),
        in_verdict=True,
        methods=f"It was read as {signature.formula()}. {methods}",
        summary={
            "name": signature.name,
            "formula": signature.formula(),
            "kind": signature.kind,
            "scale": signature.scale,
        },
    )


def _coverage(applied: AppliedSignature) -> Finding:
    line = " ".join(filter(None, [applied.absent_in_words(), applied.matches_in_words()]))
    is_much = lacks_much(applied.members)
    status: Status = "warning" if is_much else "note" if line else "ok"
    return Finding(
        "coverage",
        "Members measured",
        status,
        line or "Every member was measured here.",
        in_verdict=bool(line),
        excuses_failure="this table lacks too much of the signature to test it" * is_much,
        qualifier=f"it lacks {counted(len(applied.absent), 'member')} here" * is_much,
        methods=line,
        summary={"absent": applied.absent, "weight_absent": applied.absent_share},
    )


def _reversal(applied: AppliedSignature, judged: Judged) -> Finding | None:
    """A score that clearly runs the wrong way, as one written for Ct does on levels of RNA."""
    concordance = judged.performance.metrics().get("concordance", judged.performance.headline)
    if applied.weights is None or not concordance.high < 0.5:
        return None
    line = (
        "The score runs the wrong way, and clearly so. A higher score was taken to mean "
        f"{meaning_of_higher(judged)}."
    )
    if applied.signature.stated_scale is None:
        line += ' If the formula was written for Ct values, give `signature_scale="ct"`.'
    return Finding("direction", "Direction", "warning", line, in_verdict=True)


def meaning_of_higher(judged: Judged) -> str:
    """What a higher score of a signature stands for, to follow "means"."""
    outcome = judged.outcome
    if outcome.classes:
        return outcome.classes[-1]
    return "shorter survival" if outcome.measure.key == "c_index" else f"a higher {outcome.name}"


def _independence() -> Finding:
    return Finding(
        "independence",
        "Other patients",
        "skipped",
        "Nothing shows which patients a signature was derived from. If it was from these, its "
        "figures are too good.",
        condition="if it was not derived from these patients",
    )
