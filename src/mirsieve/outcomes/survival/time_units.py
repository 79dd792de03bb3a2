"""Whether a cohort's follow-up can be set against the times that a panel predicts for."""

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.numeric_outcomes import TimeUnit
from mirsieve.outcomes.calibration import Calibration
from mirsieve.outcomes.survival.calibration import SurvivalCalibration
from mirsieve.study.cohort import Cohort
from mirsieve.study.outcome_records import FollowUp

# Years and months differ twelvefold, and days and weeks sevenfold. A sicker or healthier cohort may
# differ fourfold in its rate of events, but seldom with a much shorter or longer follow-up too.
_OTHER_RATE, _OTHER_LENGTH = 4.0, 2.0


def why_times_differ(
    panel: SurvivalCalibration, times: Floats, events: Mask, unit: TimeUnit | None
) -> str | None:
    """Why these times may not be the panel's, to follow "since"; None if they can be compared.

    Known units are converted. If neither is known they are taken to be one, unless both the rate
    of events and the length of follow-up say otherwise.
    """
    if panel.unit and unit:
        return None
    if panel.unit:
        return f"the panel was trained in {panel.unit}, and the unit of this follow-up is not known"
    if unit:
        return f"this follow-up is in {unit}, and the unit of the panel's is not known"
    if not (len(panel.times) and panel.hazards[-1] > 0 and events.any()):
        return None
    # The panel's last round time is at least half of its longest follow-up.
    last, longest = float(panel.times[-1]), float(times.max())
    rate = events.sum() / times.sum() / np.median((panel.hazards / panel.times)[panel.hazards > 0])
    is_shorter = rate > _OTHER_RATE and longest < last / _OTHER_LENGTH
    is_longer = rate < 1 / _OTHER_RATE and longest > last * _OTHER_LENGTH
    if not (is_shorter or is_longer):
        return None
    example = "years against months" if is_shorter else "months against years"
    return (
        f"follow-up here runs to {longest:.4g} and in training to {last:g} or a little more, with "
        f"events about {max(rate, 1 / rate):.0f} times as {'fast' if is_shorter else 'slow'}: that "
        f"is likely a difference of unit, such as {example}"
    )


def time_unit_note(panel: Calibration, cohort: Cohort) -> str | None:
    """What to tell a user whose follow-up could not be set against the panel's, if it could not."""
    follow_up = cohort.numeric
    if not isinstance(panel, SurvivalCalibration) or not isinstance(follow_up, FollowUp):
        return None
    if not (cause := why_times_differ(panel, follow_up.times, follow_up.events, follow_up.unit)):
        return None
    remedy = "Say what it is with `time_unit=`."
    if panel.unit is None:
        remedy = "Fit the panel again with `time_unit=`, and give that option here too."
    return (
        f"Predicted survival was not compared with what happened, since {cause}. The C-index and "
        f"hazard ratios do not depend on the unit. {remedy}"
    )
