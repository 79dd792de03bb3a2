"""What is checked only of a locked panel on another cohort."""

from dataclasses import dataclass

import pandas as pd

from mirsieve.checks.base import Finding, Status
from mirsieve.core.wording import counted, listed, percent, with_interval
from mirsieve.evaluate.locked import ExternalTest
from mirsieve.panel import Panel

_MUCH_WEIGHT = 0.25

_IDEALS = {"calibration_slope": 1.0, "calibration_intercept": 0.0}
_HARMLESS = 0.2  # a departure from either


@dataclass(frozen=True, eq=False)
class Transfer:
    """A panel on a cohort that may come from another laboratory."""

    panel: Panel  # as it was locked
    test: ExternalTest
    markers: pd.DataFrame  # see `marker_table`
    other_platform: str | None  # why the markers were standardised here, to follow "since"
    n_unscored: int


def lacks_much(markers: pd.DataFrame) -> bool:
    """Whether the absent markers carry so much of the weight that the rest are another panel."""
    return bool(markers["weight_share"][markers["match"] == "absent"].sum() > _MUCH_WEIGHT)


def external_findings(transfer: Transfer) -> tuple[Finding, ...]:
    """In the order that they are shown."""
    found = _independence(transfer), _platform(transfer), coverage(transfer.markers)
    return tuple(filter(None, [*found, _directions(transfer), _calibration(transfer)]))


def _independence(transfer: Transfer) -> Finding:
    test = transfer.test
    status: Status = "note"
    if test.overlap.shared[test.rows].any():
        status = "warning"
    elif test.external and not test.overlap.shared.any():
        status = "ok"
    return Finding(
        "independence",
        "Other patients",
        status,
        test.independence,
        in_verdict=status != "ok",
        summary={"external": test.external, "n_shared": int(test.overlap.shared.sum())},
    )


def _platform(transfer: Transfer) -> Finding:
    unscored = ""
    if transfer.n_unscored:
        unscored = f" Too little was measured to score {counted(transfer.n_unscored, 'sample')}."
    if transfer.other_platform is None:
        return Finding(
            "platform",
            "Platform",
            "note" if unscored else "ok",
            f"The values lie where the training data did, so the panel was not changed.{unscored}",
            in_verdict=bool(unscored),
            methods="The panel was applied as it was locked, to each sample alone.",
            summary={"standardised": False},
        )
    return Finding(
        "platform",
        "Platform",
        "note",
        f"The table counts as another platform, since {transfer.other_platform}. So each marker "
        "was standardised within this cohort, without its outcomes. That tests how the panel ranks "
        f"patients. Its threshold was not tested: recalibrate it before making calls.{unscored}",
        in_verdict=True,
        methods=(
            "As the platform differed, each marker was given the mean and standard deviation that "
            "it had in training, without reference to the outcome; the weights were not changed. "
            "This tests discrimination only."
        ),
        summary={"standardised": True, "cause": transfer.other_platform},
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
            pairs = (f"{own} as {there}" for own, there in near[["name", "measured_as"]].to_numpy())
            parts.append(f"Matched {words}: {counted(len(near), 'marker')} ({listed(pairs, 2)}).")
            methods.append(f"{counted(len(near), 'marker was', 'markers were')} matched {words}.")
    status: Status = "warning" if lacks_much(markers) else "note" if parts else "ok"
    return Finding(
        "coverage",
        "Markers measured",
        status,
        " ".join(parts) or "Every marker was measured here.",
        in_verdict=bool(parts),
        methods=" ".join(methods),
        summary={"absent": list(absent.index), "weight_absent": absent["weight_share"].sum()},
    )


def _directions(transfer: Transfer) -> Finding:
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


def _calibration(transfer: Transfer) -> Finding | None:
    metrics = transfer.test.performance.metrics()
    if transfer.other_platform or not (found := {k: metrics[k] for k in _IDEALS if k in metrics}):
        return None
    figures = (
        f"{key.removeprefix('calibration_')} is {with_interval(one, '{:z.2f}'.format)}, "
        f"where {_IDEALS[key]:g} is ideal"
        for key, one in found.items()
    )
    line = f"The calibration {', and the '.join(figures)}."
    status: Status = "ok"
    if any(not one.low <= _IDEALS[key] <= one.high for key, one in found.items()):
        status = "note"
    if any(
        max(one.low - _IDEALS[key], _IDEALS[key] - one.high) > _HARMLESS
        for key, one in found.items()
    ):
        status = "warning"
        line += " So its predictions are off here: recalibrate the panel before relying on them."
    return Finding("calibration", "Calibration", status, line, in_verdict=status == "warning")
