"""Loading files for a panel to score, with what it knows of its training data as evidence."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mirsieve.core.errors import InputError
from mirsieve.core.options.outcomes import NumericOutcomeOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Scale
from mirsieve.learn.normalise import ABUNDANCES
from mirsieve.loading import described, load_cohort
from mirsieve.panel.inputs import distance_each_way, readings, whole_table
from mirsieve.panel.model import LockedModel
from mirsieve.panel.shift import scale_excess
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Files, Inputs
from mirsieve.study.values.units import Expected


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
    scales = {cohort.scale, trained_on}
    if options.scale or len(scales) == 1 or scales == set(ABUNDANCES):
        return cohort
    with suppress(InputError):  # the table lacks the panel's miRNAs, which is said when scoring
        if _holds_training_values(panel, cohort, names):
            return load_cohort(files, replace(options, scale=trained_on), expected)
    return cohort


def _holds_training_values(panel: LockedModel, cohort: Cohort, names: Mapping[str, str]) -> bool:
    """Whether the numbers lie where the training table's did, whatever either scale was called."""
    whole = whole_table(panel, cohort, names)
    read = readings(panel, whole)
    with np.errstate(all="ignore"):
        as_read, mirrored = distance_each_way(panel, panel.levels(read.values, read.absent))
        is_usual = scale_excess(panel, whole.values, read) <= 0
    if not as_read <= panel.training.reach:
        return False
    if is_usual.mean() > 0.5:
        return True
    # Unsigned logs may be differences of Ct. The markers show whether both sides are alike.
    is_unsigned = not (panel.direction_known and cohort.units.direction_known)
    is_ct_or_log = {cohort.scale, panel.normaliser.scale} == {"ct", "log"}
    return is_unsigned and is_ct_or_log and mirrored > panel.training.reach
