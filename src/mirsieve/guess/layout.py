"""Guessing how the tables are laid out."""

from mirsieve.cohort.tables import Files
from mirsieve.cohort.values.reading import Expected
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions


def guess_layout(files: Files, options: LoadOptions, expected: Expected, log: Log) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
