"""A signature on labelled patients: its weights as printed or, for names alone, cross-validated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Answer, Question
from mirsieve.core.errors import InputError
from mirsieve.core.wording import quoted
from mirsieve.evaluate.evaluation import Judged, Tested, judge, with_usable_batches
from mirsieve.evaluate.nested import outer_design
from mirsieve.panel.signature_scoring import AppliedSignature
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit
from mirsieve.study.cohort import Cohort

_FOLDS, _REPEATS = 5, 3  # for names alone


@dataclass(frozen=True, eq=False, repr=False)
class SignatureTest(Judged):
    """The record of one signature, with the arrays that checks and comparisons work on."""

    data: Dataset
    tests: list[Tested]


def signature_test(applied: AppliedSignature, cohort: Cohort, seed: int) -> SignatureTest:
    """Judge the order of a signature's scores, within batches where they allow it."""
    data = Dataset.of(cohort)
    if applied.scores is None:
        data, splits = outer_design(data, _FOLDS, _REPEATS, seed)
        tests = cross_validated(data, applied.levels.logs[:, applied.columns][data.origin], splits)
    else:
        require_direction(cohort)
        data = with_usable_batches(data)
        rows, scores = np.arange(len(data.origin)), applied.scores[data.origin, None]
        predictor = np.hstack([np.zeros_like(scores), scores]) if cohort.classes else scores
        tests = [Tested(RowSplit(0, 0, rows[:0], rows, ()), predictor, None, None)]
    answers = _score_columns(np.concatenate([tested.predictor for tested in tests]), cohort.classes)
    return SignatureTest(
        **judge(cohort, data, tests, answers, seed).record(), data=data, tests=tests
    )


def require_direction(cohort: Cohort) -> None:
    """Refuse classes of which it is not known which one a higher score should mean."""
    if len(cohort.classes) > 2:
        raise InputError(
            f"A signature's one score can tell two classes apart, but {cohort.label} has "
            f"{quoted(cohort.classes)}. Make them two with `recode=` or `where=`."
        )
    if cohort.classes and not cohort.positive_is_known:
        raise Question(
            "labels",
            f"Which class of {cohort.label} should a higher score of the signature mean?",
            [Answer(f"It means {name}", {"positive": name}) for name in cohort.classes[::-1]],
        )


def cross_validated(data: Dataset, levels: Floats, splits: Sequence[RowSplit]) -> list[Tested]:
    """Scores of each split's test rows, from a lightly penalised regression on its training rows.

    ``levels`` has a row for each of the data's, and a column for each miRNA. None is selected.
    """
    tests = []
    for split in splits:
        training = levels[split.train]
        spread = training.std(axis=0)
        standardised = (levels - training.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
        outcome = data.outcome.take(split.train)
        model = outcome.regress(standardised[split.train], data.weights[split.train])
        tests.append(Tested(split, model.scores(standardised[split.test]), None, None))
    return tests


def _score_columns(predictor: Floats, classes: Sequence[str]) -> pd.DataFrame:
    if len(classes) > 2:
        return pd.DataFrame(predictor, columns=[f"score_{name}" for name in classes])
    return pd.DataFrame({"score": predictor[:, -1] - (predictor[:, 0] if classes else 0)})
