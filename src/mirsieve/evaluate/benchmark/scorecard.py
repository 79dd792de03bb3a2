"""One panel or signature in one cohort: the record of it, and the cohort that all of them share.

Only the order of the scores is judged, since a printed signature has no threshold, and a panel's
does not carry over to another platform.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.analyses import ThresholdOptions
from mirsieve.core.options.words import SignatureScale
from mirsieve.evaluate.checks.covariates import SplitScores, fold_pair
from mirsieve.evaluate.evaluation import Judged, Tested, difference, judge, with_usable_batches
from mirsieve.evaluate.random_signatures import AmongRandom, MirnaPool
from mirsieve.evaluate.signatures import FOLDS, REPEATS, as_predictor, one_test, score_columns
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.learn.clinical import Clinical
from mirsieve.outcomes.added_value import AddedValue, added_value
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_scoring import Levels, NoMembersError, apply_signature
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import FEWEST_PATIENTS, RowSplit, repeated_splits
from mirsieve.study.cohort import Cohort

Scoring = Literal["as published", "cross-validated", "locked", "out of fold"]


@dataclass(frozen=True, eq=False)
class BenchmarkCohort:
    """A cohort with what every signature needs of it, each worked out once."""

    name: str
    cohort: Cohort
    covariates: pd.DataFrame  # a row for each of the cohort's samples
    seed: int
    _pools: dict[SignatureScale, MirnaPool] = field(default_factory=dict, init=False)

    @cached_property
    def data(self) -> Dataset:
        """Its rows in a fixed order, with batches only where samples can be compared in them."""
        return with_usable_batches(Dataset.of(self.cohort))

    @cached_property
    def levels(self) -> Levels:
        """The normalised logs that signatures are scored on."""
        return Levels.of(self.cohort)

    @cached_property
    def samples(self) -> pd.Index:
        """The ids of the data's rows."""
        return self.cohort.expression.index[self.data.origin]

    @cached_property
    def clinical(self) -> Clinical:
        """The covariates, in the order of the data's rows."""
        return self.data.with_clinical(self.covariates).clinical

    @cached_property
    def splits(self) -> list[RowSplit]:
        """Folds for whatever has to be learned here; none if the patients are too few."""
        outcome = self.data.outcome
        sizes = patients_per_stratum(outcome.strata, self.data.patients)
        if sizes[sizes > 0].min() < FEWEST_PATIENTS:
            return []
        return repeated_splits(self.data, FOLDS, REPEATS, self.seed)

    def pool(self, scale: SignatureScale) -> MirnaPool:
        """Its miRNAs on this scale."""
        if scale not in self._pools:
            matrix = self.levels.on(scale)[self.data.origin]
            self._pools[scale] = MirnaPool(self.data, matrix, self.levels.abundance, self.seed)
        return self._pools[scale]

    def take(self, keep: Mask) -> BenchmarkCohort:
        """Only some of the cohort's samples."""
        if keep.all():
            return self
        return replace(self, cohort=self.cohort.take(keep), covariates=self.covariates[keep])


@dataclass(frozen=True)
class NotScored:
    """Why a panel or a signature has no figure in a cohort."""

    reason: str
    is_derived: bool = False


@dataclass(frozen=True)
class Account:
    """How a panel or a signature was applied in a cohort."""

    scoring: Scoring
    sentences: tuple[str, ...]  # on its scale, and on what stood for its members
    absent: tuple[str, ...] = ()
    absent_share: float = 0.0  # of its weight
    is_derived: bool = False  # whether patients of this cohort are known to have trained it
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Judged):
    """The judged predictions of one panel or signature in one cohort.

    Attributes
    ----------
    account : Account
        How it was applied.
    among_random : AmongRandom
        Its place among random signatures.
    covariates : tuple of str
        Those of the named clinical variables that the cohort has.
    added : AddedValue or None
        Whether it adds to them, if there are any.
    gain : Estimate
        By how much, in cross-validation; unknown where its own scores are out of fold.
    """

    data: Dataset
    account: Account
    among_random: AmongRandom
    covariates: tuple[str, ...]
    added: AddedValue | None
    gain: Estimate

    @classmethod
    def of(
        cls,
        tested_in: BenchmarkCohort,
        tests: Sequence[Tested],
        account: Account,
        among_random: AmongRandom,
    ) -> Scorecard | NotScored:
        """Judge the scores, and set them against the clinical variables."""
        cohort, data = tested_in.cohort, tested_in.data
        answers = score_columns(np.concatenate([test.predictor for test in tests]), cohort.classes)
        seed, out_of_fold = tested_in.seed, account.scoring == "out of fold"
        judged = judge(
            cohort, data, tests, answers, seed, headline_only=True, out_of_fold=out_of_fold
        )
        if not judged.performance.headline.known:
            return NotScored("No two of the patients who could be scored differ in the outcome.")
        added, gain = None, UNKNOWN
        if tested_in.clinical:
            added = added_value(judged.stacked, data.outcome, tested_in.clinical)
            if tested_in.splits and not judged.cross_validated:
                gain = _gain(tested_in, answers.to_numpy())
        return cls(
            **judged.record(),
            data=data,
            account=account,
            among_random=among_random,
            covariates=tuple(tested_in.clinical),
            added=added,
            gain=gain,
        )

    @property
    def figure(self) -> Estimate:
        """Its AUC, C-index or R squared."""
        return self.performance.headline

    @property
    def is_above_chance(self) -> bool:
        """Whether its whole interval is."""
        return self.figure.low > self.outcome.measure.chance

    @cached_property
    def samples(self) -> pd.Index:
        """The ids of the data's rows."""
        return self.cohort.expression.index[self.data.origin]

    def mean_scores(self, rows: Ints) -> Floats:
        """(rows, scores): the mean over any repeats."""
        stacked = self.stacked
        sums = np.zeros((len(self.samples), stacked.scores.shape[1]))
        np.add.at(sums, stacked.rows, stacked.scores)
        means: Floats = sums[rows] / self.n_repeats
        return means


def score_signature(signature: Signature, tested_in: BenchmarkCohort) -> Scorecard | NotScored:
    """With its weights as printed; names alone get weights from cross-validation."""
    try:
        applied = apply_signature(signature, tested_in.levels)
    except NoMembersError:
        return NotScored("None of its miRNAs is measured there, or they cannot be told apart.")
    data, pool = tested_in.data, tested_in.pool(signature.scale)
    sentences = (applied.scale_in_words(), applied.matches_in_words(), applied.absent_in_words())
    account = Account(
        scoring="cross-validated" if applied.weights is None else "as published",
        sentences=tuple(filter(None, sentences)),
        absent=tuple(applied.absent),
        absent_share=applied.absent_share,
    )
    if applied.weights is None:
        if not tested_in.splits:
            return NotScored(
                f"Cross-validating names alone takes {FEWEST_PATIENTS} patients of each kind."
            )
        tests = pool.cross_validate(applied.columns, tested_in.splits)
        return Scorecard.of(tested_in, tests, account, pool.place_learned(applied.columns, tests))
    if data.outcome.n_scores > 2:
        return NotScored(
            "A signature's one score can tell only two classes apart. Make them two with "
            "`recode=` or `where=`."
        )
    weights = as_predictor(applied.weights, data.outcome.classes)
    scores = pool.levels[:, applied.columns] @ applied.weights + signature.intercept
    predictor = as_predictor(scores, data.outcome.classes)
    place = pool.place_fixed(applied.columns, weights, predictor)
    return Scorecard.of(tested_in, [one_test(predictor)], account, place)


def _gain(tested_in: BenchmarkCohort, scores: Floats) -> Estimate:
    """The change in the headline when the scores join a regression on the clinical variables."""
    data = replace(tested_in.data, clinical=tested_in.clinical)
    pairs = [
        fold_pair(
            (data, ThresholdOptions()), SplitScores(split, scores[split.train], scores[split.test])
        )
        for split in tested_in.splits
    ]
    clinical_alone, both = zip(*pairs, strict=True)
    return difference(data, both, clinical_alone)
