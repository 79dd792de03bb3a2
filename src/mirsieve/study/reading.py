"""Reading a cohort as its options say, stage by stage."""

from dataclasses import replace

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.assembly import make_cohort
from mirsieve.study.audit import audit
from mirsieve.study.cohort import Cohort
from mirsieve.study.declared import with_declared
from mirsieve.study.inputs import Files
from mirsieve.study.layout import read_tables
from mirsieve.study.roles import roles_of
from mirsieve.study.samples import Samples, join_sheets
from mirsieve.study.units import Expected
from mirsieve.study.values.reading import Measured, read_values


def read_cohort(files: Files, options: LoadOptions, expected: Expected, log: Log) -> Cohort:
    """Read the files. Raises `Undecided` at the first thing that the options leave out."""
    tables = read_tables(files, options, expected, log)
    options = with_declared(options, tables.expression, log)
    measured = read_values(tables, options, expected, log)
    samples = join_sheets(measured, tables, options, log)
    return audited_cohort(measured, samples, options, expected, log)


def audited_cohort(
    measured: Measured,
    samples: Samples,
    options: LoadOptions,
    expected: Expected,
    log: Log,
) -> Cohort:
    """Make the cohort and audit it. It keeps the options that it was read with, and the log."""
    cohort = replace(make_cohort(measured, samples, options, expected, log), options=options)
    roles_of(cohort)  # refuses now, rather than after a search, a role for an absent column
    audit(cohort, log)
    return replace(cohort, log=tuple(log.decisions))
