"""Completing a cohort's options. Each stage is guessed and then read, for the next to build on."""

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.guess.encoding import guess_encoding
from mirsieve.guess.layout.inputs import guess_layout
from mirsieve.guess.outcome.events import guess_outcome
from mirsieve.guess.samples.join import guess_join
from mirsieve.guess.samples.selection import guess_samples
from mirsieve.guess.values.tables import guess_values
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Files
from mirsieve.study.reading import audited_cohort, with_declared
from mirsieve.study.samples.join import join_sheets
from mirsieve.study.tables.layout import read_tables
from mirsieve.study.values.reading import read_values
from mirsieve.study.values.units import Expected


def guess_cohort(files: Files, options: LoadOptions, expected: Expected, log: Log) -> Cohort:
    """The cohort, read with completed options. It is provisional if the log holds questions."""
    options = guess_encoding(files, options, log)
    options = guess_layout(files, options, expected, log)
    tables = read_tables(files, options, expected, log)
    options = with_declared(options, tables.expression, log)

    options = guess_values(tables, options, expected, log)
    measured = read_values(tables, options, expected, log)

    options = guess_join(measured, tables, options, log)
    samples = join_sheets(measured, tables, options, log)

    options = guess_samples(measured, samples, options, expected, log)
    options = guess_outcome(samples, options, log)
    return audited_cohort(measured, samples, options, expected, log)
