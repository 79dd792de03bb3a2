"""The outcome that a cohort was loaded with."""

import pandas as pd

from mirsieve.cohort.cohort import Cohort
from mirsieve.core.errors import InputError
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.classes.outcome import Classes


def outcome_of(cohort: Cohort) -> Outcome:
    """With a row for each of the cohort's samples, in their order."""
    if cohort.labels is None or cohort.label is None:
        raise InputError("There is no label to predict. Name its column with `label=`.")
    y = pd.Index(cohort.classes).get_indexer(pd.Index(cohort.labels))
    return Classes(cohort.label, cohort.classes, y)
