"""Guessing who the samples are."""

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.samples import Samples
from mirsieve.study.units import Expected
from mirsieve.study.values.reading import Measured


def guess_samples(
    measured: Measured, samples: Samples, options: LoadOptions, expected: Expected, log: Log
) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
