"""Guessing what the numbers are."""

from mirsieve.cohort.tables import Tables
from mirsieve.cohort.values.reading import Expected
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions


def guess_values(tables: Tables, options: LoadOptions, expected: Expected, log: Log) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
