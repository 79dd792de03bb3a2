"""Choosing the `Outcome` that a cohort was loaded with. A new kind of outcome is added here."""

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.outcomes.quantity.outcome import Quantity
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.study.cohort import Cohort, FollowUp


def outcome_of(cohort: Cohort) -> Outcome:
    """The cohort's classes, survival or quantity, with a row for each sample in its order."""
    if cohort.numeric is not None:
        patients = pd.factorize(cohort.patients)[0].astype(np.intp)
        if isinstance(cohort.numeric, FollowUp):
            return Survival.of(cohort.numeric, patients)
        return Quantity.of(cohort.numeric, patients)
    if cohort.labels is None or cohort.label is None:
        raise InputError(
            "There is no label to predict. Name its column with `label=`, or give `time=` and "
            "`event=` for survival, or `quantity=` for a number."
        )
    y = pd.Index(cohort.classes).get_indexer(pd.Index(cohort.labels))
    return Classes(cohort.label, cohort.classes, y, cohort.positive_is_known)
