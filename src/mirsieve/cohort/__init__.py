"""Tables in, a Cohort out: joined, labelled, grouped by patient, with every decision logged."""

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.loading import load

__all__ = ["Cohort", "load"]
