"""A locked panel on labelled patients: a holdout, a labelled prediction or another cohort."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.evaluate.evaluation import Tested, with_usable_batches
from mirsieve.evaluate.overlap import Overlap, find_overlap
from mirsieve.evaluate.record import Judged, judge
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel import Panel
from mirsieve.panel.scoring import Scored, prediction_table
from mirsieve.search.dataset import Dataset
from mirsieve.study.cohort import Cohort

# In every summary, as null where they were not measured.
_ALWAYS = ("balanced_accuracy", "accuracy", "sensitivity", "specificity", "brier")


@dataclass(frozen=True, eq=False, repr=False)
class LockedTest(Judged):
    """The record of one locked panel, with the arrays that checks and recalibration work on."""

    data: Dataset
    rows: Ints  # for each of the data's rows, its place among the samples that were scored
    tested: Tested

    @classmethod
    def of(
        cls, panel: Panel, cohort: Cohort, scored: Scored, seed: int, keep: Mask | bool = True
    ) -> "LockedTest":
        """Of the samples to ``keep``, all that have a score; within batches where they allow it."""
        keep = scored.has_score & keep
        if not keep.any():
            raise InputError("Too little was measured in these samples to score any of them.")
        cohort = cohort if keep.all() else cohort.take(keep)
        data = with_usable_batches(Dataset.of(cohort))
        rows = np.flatnonzero(keep)[data.origin]
        scores = scored.scores[rows]
        tested = Tested.of_cohort(panel.calibration, scores, calibrated=scored.calibrated)
        # A doubtful sample keeps its flag, but is judged by its score: leaving out the hard cases
        # would flatter the panel.
        answers = prediction_table(panel, scores, scored.table.index[rows], scored.calibrated)
        answers["flag"] = scored.table["flag"].to_numpy()[rows]
        judged = judge(cohort, data, [tested], answers, seed)
        return cls(**judged.record(), data=data, rows=rows, tested=tested)


@dataclass(frozen=True, eq=False, repr=False)
class ExternalTest(LockedTest):
    """A test that leaves out the patients who trained the panel, unless too few would be left."""

    overlap: Overlap

    @property
    def external(self) -> bool | None:
        """Whether none of the patients judged trained the panel; None if that is not known."""
        return self.overlap.external(self.rows)

    @property
    def independence(self) -> str:
        """That, in a sentence."""
        return self.overlap.in_words(left_out=not self.overlap.shared[self.rows].any())

    def figures(self) -> dict[str, object]:
        """With ``external``, and each overall metric under a key of its own."""
        patients, strata = self.data.patients, self.outcome.strata
        by_class = [len(set(patients[strata == n])) for n in range(len(self.outcome.stratum_names))]
        overall = {k: value for k, value in self.performance.metrics().items() if k != "by_class"}
        return {
            **super().figures(),
            "n_patients_by_class": by_class,
            "external": self.external,
            **dict.fromkeys(f"{name}{end}" for name in _ALWAYS for end in ("", "_interval")),
            **{name: estimate.value for name, estimate in overall.items()},
            **{f"{name}_interval": estimate.limits for name, estimate in overall.items()},
            "confusion": self.performance.tables().get("confusion", pd.DataFrame()).to_numpy(),
        }


def external_test(panel: Panel, cohort: Cohort, scored: Scored, seed: int) -> ExternalTest:
    """``scored`` has a row for each of the cohort's samples."""
    overlap = find_overlap(panel, cohort, scored)
    others = ~overlap.shared & scored.has_score
    keep = others if can_be_judged(cohort, others) else True
    return ExternalTest(**vars(LockedTest.of(panel, cohort, scored, seed, keep)), overlap=overlap)


def can_be_judged(cohort: Cohort, keep: Mask) -> bool:
    """Whether the outcome sets any two of these samples apart."""
    if keep.sum() < 2:
        return False
    outcome = outcome_of(cohort).take(np.flatnonzero(keep))
    nothing = np.zeros((keep.sum(), outcome.n_scores))
    return bool(outcome.concordance(nothing, np.ones(len(nothing)))[1].any())


def known_columns(cohort: Cohort) -> pd.DataFrame:
    """Each sample's outcome, patient and any batch, from which its performance follows."""
    table = pd.DataFrame(dict(outcome_of(cohort).columns()), cohort.expression.index)
    table["patient"] = cohort.patients
    if cohort.batches is not None and cohort.batches.nunique() > 1:
        table["batch"] = cohort.batches
    return table
