"""What is true of every rightly read cohort."""

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.tables import Tables
from mirsieve.core.decisions import Log


def audit(cohort: Cohort, tables: Tables, log: Log) -> None:
    """Ask about, or say, whatever does not hold."""
