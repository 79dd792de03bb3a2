"""A locked panel on labelled patients: a holdout, a labelled prediction or another cohort.

`marker_table` sets each marker's effect there beside its effect in the training cohort.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Z
from mirsieve.core.options.words import Names, split_names
from mirsieve.evaluate.evaluation import Judged, Tested, judge, with_usable_batches
from mirsieve.evaluate.markers import most_different_groups
from mirsieve.evaluate.overlap import Overlap, find_overlap
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.mirnas import proper_names
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel import Panel
from mirsieve.panel.scoring import Scored, prediction_table
from mirsieve.panel.transfer import Applied, weight_shares
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import FEWEST_PATIENTS, RowSplit, repeated_splits
from mirsieve.study.clinical import clinical_table
from mirsieve.study.cohort import Cohort

_FOLDS, _REPEATS = 5, 3  # for the checks that fit something of their own
_RESAMPLES = 200  # of the Bayesian bootstrap (Rubin 1981), enough for a standard error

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
        # A flagged sample keeps its flag, but is judged by its score: leaving out the hard cases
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
        """A sentence or two on whether these patients trained the panel."""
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


def check_splits(data: Dataset, seed: int) -> list[RowSplit]:
    """Splits of a cohort that only tests, for the checks that cross-validate something."""
    return repeated_splits(data, _FOLDS, _REPEATS, seed)


def stratum_sizes(data: Dataset) -> Ints:
    """The patients of each class, or other stratum."""
    outcome = data.outcome
    return patients_per_stratum(outcome.strata, data.patients, len(outcome.stratum_names))


def covariates_of(cohort: Cohort, data: Dataset, names: Names) -> pd.DataFrame:
    """The named clinical columns in the data's rows. Refuses too few patients to fit them."""
    covariates, sizes = (
        clinical_table(cohort, split_names(names), "covariates"),
        stratum_sizes(data),
    )
    if sizes.min() < FEWEST_PATIENTS and not covariates.columns.empty:
        raise InputError(
            f"Comparing with `covariates=` needs {FEWEST_PATIENTS} patients of each kind, but "
            f"{data.outcome.stratum_names[sizes.argmin()]!r} has {sizes.min()}. Leave it out."
        )
    return covariates.iloc[data.origin]


def known_columns(cohort: Cohort) -> pd.DataFrame:
    """Each sample's outcome, patient and any batch, from which its performance follows."""
    table = pd.DataFrame(dict(outcome_of(cohort).columns()), cohort.expression.index)
    table["patient"] = cohort.patients
    if cohort.batches is not None and cohort.batches.nunique() > 1:
        table["batch"] = cohort.batches
    return table


def marker_table(
    panel: Panel, used: Applied, data: Dataset, levels: Floats, seed: int
) -> pd.DataFrame:
    """A row per marker. ``levels`` are its normalised logs in each of the data's rows.

    An effect is a difference of means in standard deviations of its own cohort, so that platforms
    can be compared: the mean in the group ``of`` less that in the group ``against``. Among more
    than two classes, those are the two that differed most in training.
    """
    outcome, training, matches = data.outcome, panel.training, used.matches
    levels = np.where(np.isnan(levels), used.panel.standardiser.fill, levels)
    groups = _group_names(panel)
    first, last = most_different_groups(panel, data)
    markers = np.arange(len(panel.markers))
    is_measured = np.array([name in matches for name in panel.markers])
    spread = np.where(is_measured, np.maximum(levels.std(axis=0), 1e-9), np.nan)

    def contrast(means: Floats) -> Floats:
        difference: Floats = means[last, markers] - means[first, markers]
        return difference

    rng = np.random.default_rng([seed, 7])
    redrawn = rng.exponential(size=(_RESAMPLES, data.patients.max() + 1))[:, data.patients]
    effects = [
        contrast(outcome.marker_means(levels, data.weights * weights)) for weights in redrawn
    ]
    before = contrast(training.class_means) / training.deviations
    after = contrast(outcome.marker_means(levels, data.weights)) / spread
    half_width = Z * np.std(effects, axis=0) / spread
    names_here = proper_names([match.name for match in matches.values()])
    columns = {
        "name": list(proper_names(panel.markers).values()),
        "measured_as": [
            names_here[matches[m].name] if m in matches else None for m in panel.markers
        ],
        "match": [matches[name].how if name in matches else "absent" for name in panel.markers],
        "weight_share": weight_shares(panel),
        "of": groups[last],
        "against": groups[first],
        "development_effect": before,
        "effect": after,
        "low": after - half_width,
        "high": after + half_width,
        "agrees": pd.arrays.BooleanArray(before * after > 0, mask=~is_measured),
    }
    return pd.DataFrame(columns, pd.Index(panel.markers, name="mirna"))


def _group_names(panel: Panel) -> NDArray[np.str_]:
    """What each row of the training means is the mean of: a class, or one end of the outcome."""
    if panel.classes:
        return np.array(panel.classes)
    columns = panel.calibration.member_columns(panel.training.class_means, panel.classes)
    ends = [key.removeprefix("mean_") for key in columns if key.startswith("mean_")]
    return np.array([f"the {end.replace('_', ' ')}" for end in ends])
