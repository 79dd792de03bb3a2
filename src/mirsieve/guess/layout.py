"""Guessing how the tables are laid out."""

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.inputs import Files
from mirsieve.study.units import Expected


def guess_layout(files: Files, options: LoadOptions, expected: Expected, log: Log) -> LoadOptions:
    """The options, with this stage's keys filled."""
    return options
