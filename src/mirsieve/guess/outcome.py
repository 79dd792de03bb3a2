"""Guessing what the outcome's values mean."""

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.samples import Samples


def guess_outcome(samples: Samples, options: LoadOptions, log: Log) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
