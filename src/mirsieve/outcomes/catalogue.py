"""The outcome that a cohort was loaded with."""

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.core.errors import InputError
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.outcomes.quantity.outcome import Quantity
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.study.cohort import Cohort, FollowUp, NumericOutcome


def outcome_of(cohort: Cohort) -> Outcome:
    """With a row for each of the cohort's samples, in their order."""
    if cohort.numeric is not None:
        return numeric_outcome(cohort.numeric, pd.factorize(cohort.patients)[0].astype(np.intp))
    if cohort.labels is None or cohort.label is None:
        raise InputError(
            "There is no label to predict. Name its column with `label=`, or give `time=` and "
            "`event=` for survival, or `quantity=` for a number."
        )
    y = pd.Index(cohort.classes).get_indexer(pd.Index(cohort.labels))
    return Classes(cohort.label, cohort.classes, y, cohort.positive_is_known)


def numeric_outcome(found: NumericOutcome, patients: Ints) -> Outcome:
    """Survival or a quantity, of samples of these ``patients``."""
    if isinstance(found, FollowUp):
        return Survival.of(found, patients)
    return Quantity.of(found, patients)
