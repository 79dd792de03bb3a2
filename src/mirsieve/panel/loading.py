"""Loading new samples so that their numbers mean what a panel's training values meant."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mirsieve.core.errors import InputError
from mirsieve.core.options.outcomes import NumericOutcomeOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Scale
from mirsieve.loading import described, load_cohort
from mirsieve.panel.inputs import readings, whole_table
from mirsieve.panel.model import LockedModel
from mirsieve.panel.platform import distance_each_way
from mirsieve.study.cohort import Cohort
from mirsieve.study.inputs import Files, Inputs
from mirsieve.study.units import Expected


def as_cohort(
    panel: LockedModel,
    expression: Inputs | Cohort,
    samples: Inputs | None,
    scale: Scale | None,
    names: Mapping[str, str],
) -> Cohort:
    """Load new samples, taking them to be on the panel's scale unless they cannot be."""
    if isinstance(expression, Cohort):
        return expression
    files, options = described(expression, samples, {"scale": scale})
    options = replace(without_outcome(options), batch=options.batch or "none")
    return load_for_panel(panel, files, options, names)


def without_outcome(options: LoadOptions) -> LoadOptions:
    """The options by which every sample is read, whatever is known of its outcome."""
    no_outcome: dict[str, Any] = {"label": None, "recode": None, "positive": None}
    no_outcome |= vars(NumericOutcomeOptions())
    # Who is whose replicate matters to performance, but never to a sample's own score.
    group = options.group or (None if options.leave_out else "none")
    return replace(options, group=group, **no_outcome)


def load_for_panel(
    panel: LockedModel, files: Files, options: LoadOptions, names: Mapping[str, str]
) -> Cohort:
    """The cohort in those files. What the panel expects settles what they leave open."""
    trained_on = panel.normaliser.scale
    assays = {name: name for name in panel.references if name not in (*names, *names.values())}
    expected = Expected.for_panel(trained_on, assays | dict(names))
    cohort = load_cohort(files, options, expected)
    is_unsigned = not (panel.direction_known and cohort.units.direction_known)
    if is_unsigned and not options.scale and {cohort.scale, trained_on} == {"ct", "log"}:
        # Unsigned logs may be differences of Ct. The markers show whether both sides are alike.
        with suppress(InputError):
            as_trained = load_cohort(files, replace(options, scale=trained_on), expected)
            read = readings(panel, whole_table(panel, as_trained, names))
            as_read, mirrored = distance_each_way(panel, panel.levels(read.values, read.absent))
            if as_read <= panel.training.reach < mirrored:
                return as_trained
    return cohort
