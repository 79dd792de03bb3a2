"""Guessing who the samples are."""

from mirsieve.cohort.values.measured import Measured
from mirsieve.cohort.values.reading import Expected
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.samples import Samples


def guess_samples(
    measured: Measured, samples: Samples, options: LoadOptions, expected: Expected, log: Log
) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
