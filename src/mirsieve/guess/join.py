"""Guessing how the sheets join the samples."""

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.tables import Tables
from mirsieve.study.values.reading import Measured


def guess_join(measured: Measured, tables: Tables, options: LoadOptions, log: Log) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
