"""A signature on labelled patients: its weights as printed or, for names alone, cross-validated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.decisions import Answer, Question
from mirsieve.core.errors import InputError
from mirsieve.core.wording import quoted
from mirsieve.evaluate.evaluation import Judged, Tested, judge, with_usable_batches
from mirsieve.evaluate.nested import outer_design
from mirsieve.evaluate.random_signatures import AmongRandom, MirnaPool
from mirsieve.panel.signature_scoring import AppliedSignature
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit
from mirsieve.study.cohort import Cohort

FOLDS, REPEATS = 5, 3  # for names alone, and for what a signature adds to clinical variables


@dataclass(frozen=True, eq=False, repr=False)
class SignatureTest(Judged):
    """The record of one signature, with the arrays that checks and comparisons work on."""

    data: Dataset
    tests: list[Tested]
    # Of names alone: each fold's scores of the rows that it learned from.
    training_predictors: Sequence[Floats] = ()

    external = None  # nothing shows which patients a signature was derived from

    @property
    def rows(self) -> Ints:
        """For each of the data's rows, its place in the cohort."""
        return self.data.origin


def signature_test(applied: AppliedSignature, cohort: Cohort, seed: int) -> SignatureTest:
    """Judge the order of a signature's scores, within batches where they allow it."""
    if applied.scores is not None:
        return scores_test(applied.scores, cohort, seed)
    data, splits = outer_design(Dataset.of(cohort), FOLDS, REPEATS, seed)
    pool = _pool(applied, data, seed)
    test = _judged(cohort, data, pool.cross_validate(applied.columns, splits), seed)
    on_training = [replace(split, test=split.train) for split in splits]
    refits = pool.cross_validate(applied.columns, on_training)
    return replace(test, training_predictors=[tested.predictor for tested in refits])


def scores_test(scores: Floats, cohort: Cohort, seed: int) -> SignatureTest:
    """Judge one fixed score for each of the cohort's samples."""
    require_direction(cohort)
    data = with_usable_batches(Dataset.of(cohort))
    predictor = as_predictor(scores[data.origin], cohort.classes)
    return _judged(cohort, data, [one_test(predictor)], seed)


def one_test(predictor: Floats, rows: Ints | None = None) -> Tested:
    """Scores of these ``rows``, or of all, from weights that learned from none of them."""
    rows = np.arange(len(predictor)) if rows is None else rows
    return Tested(RowSplit(0, 0, rows[:0], rows, ()), predictor, None, None)


def among_random(applied: AppliedSignature, test: SignatureTest, seed: int) -> AmongRandom:
    """The signature's place among random ones that are treated as it was."""
    pool = _pool(applied, test.data, seed)
    if applied.weights is None:
        return pool.place_learned(applied.columns, test.tests)
    weights = as_predictor(applied.weights, test.cohort.classes)
    return pool.place_fixed(applied.columns, weights, test.tests[0].predictor)


def require_direction(cohort: Cohort) -> None:
    """Refuse classes of which it is not known which one a higher score should mean."""
    if len(cohort.classes) > 2:
        raise InputError(
            f"A signature's one score can tell two classes apart, but {cohort.label} has "
            f"{quoted(cohort.classes)}. Make them two with `recode=` or `where=`."
        )
    if len(cohort.classes) == 2 and not cohort.positive_is_known:
        raise Question(
            "labels",
            f"Which class of {cohort.label} should a higher score of the signature mean?",
            [Answer(f"It means {name}", {"positive": name}) for name in cohort.classes[::-1]],
        )


def as_predictor(values: Floats, classes: Sequence[str]) -> Floats:
    """Scores or weights as a column; of two classes, after a column of zeros for the first."""
    return np.column_stack([np.zeros_like(values), values] if classes else [values])


def score_columns(predictor: Floats, classes: Sequence[str]) -> pd.DataFrame:
    """The ``score`` that users see, or one for each of more than two classes."""
    if len(classes) > 2:
        return pd.DataFrame(predictor, columns=[f"score_{name}" for name in classes])
    return pd.DataFrame({"score": predictor[:, -1] - (predictor[:, 0] if classes else 0)})


def _pool(applied: AppliedSignature, data: Dataset, seed: int) -> MirnaPool:
    return MirnaPool(data, applied.matrix[data.origin], applied.levels.abundance, seed)


def _judged(cohort: Cohort, data: Dataset, tests: list[Tested], seed: int) -> SignatureTest:
    answers = score_columns(np.concatenate([tested.predictor for tested in tests]), cohort.classes)
    judged = judge(cohort, data, tests, answers, seed)
    return SignatureTest(**judged.record(), data=data, tests=tests)
