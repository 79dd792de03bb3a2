"""A target for the threshold, beside what unseen patients got."""

from mirsieve.core.wording import percent, with_interval
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.outcomes.calibration import ClassCalibration

_USELESS = 0.5  # of the other class called rightly


def run(context: Context) -> Finding | None:
    """Only a panel of classes has such a target."""
    calibration, metrics = context.panel.calibration, context.performance.metrics()
    target = calibration.target if isinstance(calibration, ClassCalibration) else None
    if target is None or target.name not in metrics or target.cost not in metrics:
        return None
    got, cost = metrics[target.name], metrics[target.cost]
    status: Status = "note" if got.value < target.share else "ok"
    where = "In cross-validation" if context.judged.cross_validated else "In these patients"
    line = (
        f"The threshold was set for a {target.name} of {percent(target.share)}. {where} "
        f"it gave {with_interval(got, percent)}, at a {target.cost} of {percent(cost.value)}."
    )
    if cost.value < _USELESS:
        missed = context.panel.classes[target.cost == "sensitivity"]
        status, line = "warning", f"{line} So most {missed} patients are called wrongly."
    elif got.high < target.share:
        status = "warning"
    return Finding("target", "Target", status, line, in_verdict=True, replaces_calls=True)
