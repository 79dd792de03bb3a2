"""Loading new samples so that their numbers mean what a panel's training values meant."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.rules import Inputs
from mirsieve.cohort.tables import Files
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Scale
from mirsieve.loading import load_cohort
from mirsieve.panel.inputs import readings, whole_table
from mirsieve.panel.model import LockedModel
from mirsieve.panel.platform import distance_each_way, reading_for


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
    options = LoadOptions(scale=scale, group="none", batch="none")
    tables = tables_for(panel, expression, samples, options, names)
    return assemble_for(panel, tables, options, names)


def tables_for(
    panel: LockedModel,
    expression: Inputs,
    samples: Inputs | None,
    options: LoadOptions,
    names: Mapping[str, str],
) -> Files:
    """The inputs, with no correction that the panel's training table did not have."""
    return Files(expression, samples)


def assemble_for(
    panel: LockedModel,
    tables: Files,
    options: LoadOptions,
    names: Mapping[str, str],
    *,
    from_elsewhere: bool = False,
) -> Cohort:
    """The cohort in those tables, as this panel reads them."""
    reading, own = reading_for(panel, from_elsewhere=from_elsewhere), panel.normaliser.scale
    reading = replace(reading, names=names, as_stored=panel.first_version == 1)
    cohort = load_cohort(tables, options, reading)
    if panel.first_version == 1 and not options.scale and {own, cohort.scale} == {"ct", "log"}:
        # Format 1 took some headings the other way, such as dCp for logs. Its markers show which.
        with suppress(InputError):
            as_trained = load_cohort(tables, replace(options, scale=own), reading)
            read = readings(panel, whole_table(panel, as_trained, names))
            as_read, mirrored = distance_each_way(panel, panel.levels(read.values, read.absent))
            if as_read <= panel.training.reach < mirrored:
                return as_trained
    return cohort
