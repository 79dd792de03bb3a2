"""What is checked only of a locked panel on another cohort.

Whether its patients are new, which markers it measures and which way they go, whether predictions
are calibrated there, and how the panel was applied if the platform differs.
"""

from dataclasses import dataclass

import pandas as pd

from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.wording import counted, listed, percent, with_interval
from mirsieve.evaluate.checks.base import Finding, Status
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.locked import ExternalTest
from mirsieve.outcomes.survival.prognosis import time_unit_note
from mirsieve.panel import Panel
from mirsieve.panel.scoring import Scored

_MUCH_WEIGHT = 0.25  # of the panel's; without more than this, the rest are another panel
_IDEALS = {"calibration_slope": 1.0, "calibration_intercept": 0.0}
_HARMLESS = 0.2  # a departure from either
_NO_THRESHOLD = "Its threshold was not tested: recalibrate it before making calls."


@dataclass(frozen=True, eq=False)
class Transfer:
    """A panel on a cohort that may come from another laboratory."""

    panel: Panel  # as it was locked
    test: ExternalTest
    markers: pd.DataFrame  # see `marker_table`
    other_platform: str | None  # why the table is unlike the training data, to follow "since"


def lacks_much(markers: pd.DataFrame) -> bool:
    """Whether the absent markers carry so much of the weight that the rest are another panel."""
    return bool(markers["weight_share"][markers["match"] == "absent"].sum() > _MUCH_WEIGHT)


def external_findings(transfer: Transfer) -> tuple[Finding, ...]:
    """The findings of the checks below, in the order that they are shown."""
    findings = [_independence(transfer), coverage(transfer.markers), _directions(transfer)]
    return tuple(filter(None, [*findings, _time_unit(transfer), _calibration(transfer)]))


def _independence(transfer: Transfer) -> Finding:
    """Whether any of these patients trained the panel."""
    test, overlap = transfer.test, transfer.test.overlap
    status: Status = "note"
    leaves_open = explains_inconclusive = ""
    if overlap.shared[test.rows].any():
        status = "warning"
        may_have = "" if test.external is False else "may have "
        leaves_open = f"these patients {may_have}trained the panel"
    elif overlap.sure.mean() > 0.5:
        explains_inconclusive = (
            "most of these patients trained the panel, and the others are too few"
        )
    elif test.external and not (overlap.shared | overlap.guided).any():
        status = "ok"
    n_guided = int(overlap.guided.sum())
    guided = (
        f"The values of {counted(n_guided, 'sample')} of this cohort, but not their outcomes, had "
        "guided the choice of miRNAs."
    )
    return Finding(
        "independence",
        "Other patients",
        status,
        test.independence,
        in_verdict=status != "ok",
        condition="if none of these patients trained it" if test.external is None else "",
        leaves_open=leaves_open,
        explains_inconclusive=explains_inconclusive,
        methods=guided if n_guided else "",
        summary={
            "external": test.external,
            "n_shared": int(overlap.shared.sum()),
            "n_unchecked": int((~overlap.checked).sum()),
            "n_guided": n_guided,
        },
    )


def coverage(markers: pd.DataFrame) -> Finding:
    """Which markers a cohort lacks, and which it has only something near to."""
    absent = markers[markers["match"] == "absent"]
    parts, methods = [], []
    if len(absent):
        share = percent(absent["weight_share"].sum())
        parts.append(
            f"Not measured here: {len(absent)} of the {counted(len(markers), 'marker')} "
            f"({listed(absent['name'])}), with {share} of the weight. The rest were used."
        )
        methods.append(f"{listed(absent['name'], 50)} could not be measured, and had no weight.")
    if lacks_much(markers):
        parts.append("To choose among miRNAs that are, fit again with this table as `platform=`.")
    ways = {
        "dominant arm": "between a precursor and its dominant arm",
        "merged probe": "to a merged probe",
    }
    for how, words in ways.items():
        if len(near := markers[markers["match"] == how]):
            pairs = (
                f"{marker} as {column}"
                for marker, column in near[["name", "measured_as"]].to_numpy()
            )
            parts.append(f"Matched {words}: {counted(len(near), 'marker')} ({listed(pairs, 2)}).")
            methods.append(f"{counted(len(near), 'marker was', 'markers were')} matched {words}.")
    status: Status = "warning" if lacks_much(markers) else "note" if parts else "ok"
    return Finding(
        "coverage",
        "Markers measured",
        status,
        " ".join(parts) or "Every marker was measured here.",
        in_verdict=bool(parts),
        excuses_failure="this table lacks too much of the panel to test it" * lacks_much(markers),
        methods=" ".join(methods),
        summary={"absent": list(absent.index), "weight_absent": absent["weight_share"].sum()},
    )


def _directions(transfer: Transfer) -> Finding:
    """Whether each marker goes the same way with the outcome as it did in training."""
    tested = transfer.markers.dropna(subset="effect")
    # A marker that only cancels noise has no direction of its own to keep.
    had_one = tested["development_effect"].abs() > 4 / transfer.panel.training.n_patients**0.5
    opposed = had_one & ~tested["agrees"].astype(bool) & (tested["low"] * tested["high"] > 0)
    n_agreeing = int(tested["agrees"].sum())
    line = f"Going the same way in both cohorts: {n_agreeing} of {counted(len(tested), 'marker')}."
    if opposed.any():
        line += f" Clearly reversed: {listed(tested['name'][opposed])}."
    status: Status = "ok" if tested["agrees"][had_one].all() and had_one.any() else "note"
    return Finding(
        "directions",
        "Directions",
        "warning" if 4 * opposed.sum() > len(tested) else status,
        line,
        summary={"n_agreeing": n_agreeing, "reversed": list(tested.index[opposed])},
    )


def _time_unit(transfer: Transfer) -> Finding | None:
    """Whether follow-up seems to be in another unit than in training."""
    if transfer.other_platform or not (
        line := time_unit_note(transfer.panel.calibration, transfer.test.cohort)
    ):
        return None
    return Finding("time_unit", "Unit of time", "warning", line, in_verdict=True)


def _calibration(transfer: Transfer) -> Finding | None:
    """The calibration slope and intercept, where the platform is the panel's own."""
    metrics = transfer.test.performance.metrics()
    if transfer.other_platform or not (
        estimates := {k: metrics[k] for k in _IDEALS if k in metrics}
    ):
        return None
    figures = (
        f"{key.removeprefix('calibration_')} is {with_interval(estimate, '{:z.2f}'.format)}, "
        f"where {_IDEALS[key]:g} is ideal"
        for key, estimate in estimates.items()
    )
    line = f"The calibration {', and the '.join(figures)}."
    status: Status = "ok"
    if any(
        not estimate.low <= _IDEALS[key] <= estimate.high for key, estimate in estimates.items()
    ):
        status = "note"
    if any(
        max(estimate.low - _IDEALS[key], _IDEALS[key] - estimate.high) > _HARMLESS
        for key, estimate in estimates.items()
    ):
        status = "warning"
        line += " So its predictions are off here: recalibrate the panel before relying on them."
    return Finding("calibration", "Calibration", status, line, in_verdict=status == "warning")


def platform_finding(
    judged: Judged, scored: Scored, *, standardised: bool, other_way: Estimate = UNKNOWN
) -> Finding:
    """How the panel was applied to the cohort, and what the other way would have given.

    ``other_way`` is the headline as locked if ``standardised``, and else as restandardised.
    """
    unscored = ""
    if n_unscored := int((~scored.has_score).sum()):
        unscored = f" Too little was measured to score {counted(n_unscored, 'sample')}."
    if scored.other_platform is None:
        return Finding(
            "platform",
            "Platform",
            "note" if unscored else "ok",
            f"The values lie where the training data did, so the panel was not changed.{unscored}",
            in_verdict=bool(unscored),
            methods="The panel was applied as it was locked, to each sample alone.",
            summary={"standardised": False},
        )
    opening = f"The table counts as another platform, since {scored.other_platform}."
    describe = _restandardised if standardised else _as_locked
    return describe(judged, other_way, opening, _NO_THRESHOLD + unscored, scored.other_platform)


def _as_locked(
    judged: Judged, restandardised: Estimate, opening: str, closing: str, cause: str
) -> Finding:
    measure = judged.outcome.measure
    excuse = "the equation fails as it is, but beats chance once its markers are restandardised"
    return Finding(
        "platform",
        "Platform",
        "note",
        f"{opening} The locked equation was applied as it is, which tests how it ranks patients. "
        f"With each marker restandardised within this cohort, the {measure.name} is "
        f"{with_interval(restandardised)}, but that is not the locked panel. {closing}",
        in_verdict=True,
        excuses_failure=excuse if restandardised.low > measure.chance else "",
        methods=(
            "The panel's equation was applied as it was locked, to each sample alone. As the "
            "platform differed, this tests discrimination only."
        ),
        summary={"standardised": False, "cause": cause, "restandardised": restandardised},
    )


def _restandardised(
    judged: Judged, as_locked: Estimate, opening: str, closing: str, cause: str
) -> Finding:
    line = (
        f"{opening} So each marker was restandardised within this cohort, without its outcomes, "
        "and these figures are of that. They test how the panel ranks patients."
    )
    if as_locked.known:
        line += (
            " Applied as it is, in units that this table need not share, the equation gives "
            f"{judged.outcome.measure.name} {with_interval(as_locked)}."
        )
    return Finding(
        "platform",
        "Platform",
        "note",
        f"{line} {closing}",
        in_verdict=True,
        condition="with its markers restandardised",
        methods=(
            "As the platform differed, each marker was given the mean and standard deviation that "
            "it had in training, without reference to the outcome; the weights were not changed. "
            "This tests discrimination only."
        ),
        summary={"standardised": True, "cause": cause}
        | {"as_locked": as_locked if as_locked.known else None},
    )
