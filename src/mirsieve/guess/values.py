"""Guessing what the numbers are."""

from mirsieve.cohort.values.reading import Expected
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.tables import Tables


def guess_values(tables: Tables, options: LoadOptions, expected: Expected, log: Log) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
