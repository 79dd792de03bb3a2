"""A locked panel on labelled patients: a holdout, a labelled prediction or another cohort."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.outcomes.base import Evaluation
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel import Panel
from mirsieve.panel.scoring import Scored
from mirsieve.search.dataset import Dataset
from mirsieve.study.cohort import Cohort
from mirsieve.validation.evaluation import Tested, evaluate, with_usable_batches
from mirsieve.validation.metrics import evaluation_summary
from mirsieve.validation.overlap import Overlap, find_overlap

# In every summary, as null where they were not measured.
_ALWAYS = ("balanced_accuracy", "accuracy", "sensitivity", "specificity", "brier")


@dataclass(frozen=True, eq=False)
class LockedTest:
    """What a panel said of some samples, set against their outcome."""

    cohort: Cohort  # the samples that were judged
    data: Dataset
    rows: Ints  # for each of the data's rows, its place among the samples that were scored
    tested: Tested
    performance: Evaluation

    @classmethod
    def of(
        cls, panel: Panel, cohort: Cohort, scored: Scored, seed: int, keep: Mask | bool = True
    ) -> "LockedTest":
        """Of the samples to ``keep``, all that have a score; within batches where they allow it."""
        keep = scored.has_score & keep
        if not keep.any():
            raise InputError("Too little was measured in these samples to score any of them.")
        judged = cohort if keep.all() else cohort.take(keep)
        data = with_usable_batches(Dataset.of(judged))
        rows = np.flatnonzero(keep)[data.origin]
        scores = scored.scores[rows]
        tested = Tested.of_cohort(panel.calibration, scores, calibrated=scored.calibrated)
        return cls(judged, data, rows, tested, evaluate(data, [tested], seed))


@dataclass(frozen=True, eq=False)
class ExternalTest(LockedTest):
    """A test that leaves out the patients who trained the panel, unless too few would be left."""

    overlap: Overlap

    @property
    def external(self) -> bool | None:
        """Whether none of the patients judged trained the panel; None if that is not known."""
        if self.overlap.shared[self.rows].any():
            return False if self.overlap.is_sure else None
        return True if self.overlap.is_sure or self.overlap.shared.any() else None

    @property
    def independence(self) -> str:
        """That, in a sentence."""
        return self.overlap.in_words(left_out=not self.overlap.shared[self.rows].any())

    def summary(self) -> dict[str, Any]:
        """For summary.json."""
        outcome, data = self.data.outcome, self.data
        strata = range(len(outcome.stratum_names))
        metrics = self.performance.metrics()
        flat = {name: one for name, one in metrics.items() if name != "by_class"}
        confusion = self.performance.tables().get("confusion", pd.DataFrame())
        return {
            "label": outcome.name,
            "classes": outcome.classes,
            "n_samples": len(data.patients),
            "n_patients": self.cohort.patients.nunique(),
            "n_patients_by_class": [len(set(data.patients[outcome.strata == n])) for n in strata],
            "external": self.external,
            **dict.fromkeys(f"{name}{end}" for name in _ALWAYS for end in ("", "_interval")),
            **{name: one.value for name, one in flat.items()},
            **{f"{name}_interval": one.limits for name, one in flat.items()},
            **evaluation_summary(self.performance, outcome.measure),
            "confusion": confusion.to_numpy(),
        }


def external_test(panel: Panel, cohort: Cohort, scored: Scored, seed: int) -> ExternalTest:
    """``scored`` has a row for each of the cohort's samples."""
    overlap = find_overlap(panel.development(), cohort, scored)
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


def outcome_columns(cohort: Cohort) -> pd.DataFrame:
    """Each sample's outcome, as a table of predictions shows it."""
    return pd.DataFrame(dict(outcome_of(cohort).columns()), cohort.expression.index)


def labelled_predictions(cohort: Cohort, scored: Scored) -> pd.DataFrame:
    """Each sample's patient and outcome, and what the panel said of it."""
    parts = [cohort.patients.to_frame("patient"), outcome_columns(cohort), scored.table]
    return pd.concat(parts, axis=1).rename_axis("sample")
