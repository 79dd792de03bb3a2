"""What is true of every rightly read cohort."""

from mirsieve.core.decisions import Log
from mirsieve.study.cohort import Cohort
from mirsieve.study.tables import Tables


def audit(cohort: Cohort, tables: Tables, log: Log) -> None:
    """Ask about, or say, whatever does not hold."""
