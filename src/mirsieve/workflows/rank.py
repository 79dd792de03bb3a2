"""Rank miRNAs by how clearly each one alone differs between classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.values.scale import possible_scales
from mirsieve.core.arrays import Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Ranking, Scale
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.outcomes.classes.differences import differences
from mirsieve.preprocess.batches import share_within_batches, without_batch_effects
from mirsieve.workflows.as_given import numeric_table, per_sample
from mirsieve.workflows.profiles import per_patient, preparation_notes, profiles

# For two classes and for more; then the same for a paired design.
_TESTS: dict[Ranking, tuple[str, str, str, str]] = {
    "welch": ("Welch's t-test", "Welch's ANOVA", "Paired t-test", "Repeated-measures ANOVA"),
    "moderated": (
        "Moderated t-test",
        "Moderated F-test",
        "Paired moderated t-test",
        "Paired moderated F-test",
    ),
    "wilcoxon": (
        "Wilcoxon rank-sum test",
        "Kruskal-Wallis test",
        "Wilcoxon signed-rank test",
        "Friedman test",
    ),
}
_LEAST_WITHIN_BATCHES = 2  # patients' worth of evidence in the smallest class
_LEAST_PAIRS = 3


@dataclass(frozen=True, eq=False)
class RankResult:
    """A ranking, with the values that were tested."""

    cohort: Cohort
    method: Ranking
    table: pd.DataFrame  # as `rank` returns it
    values: pd.DataFrame  # the rows tested x miRNAs: log2, higher is more RNA, unless as stored
    labels: pd.Series[str]  # of those rows
    patients: pd.Series[str]
    paired: bool
    as_stored: bool
    on_batches: str  # what was done about batches, if there are any; one of the notes
    notes: tuple[str, ...]

    @property
    def test(self) -> str:
        """The name of the test: ``Welch's t-test``."""
        return _TESTS[self.method][2 * self.paired + (len(self.cohort.classes) > 2)]


def rank(
    X: pd.DataFrame | ArrayLike,
    y: pd.Series[Any] | ArrayLike,
    method: Ranking = "welch",
    *,
    positive: object = None,
    scale: Scale | None = None,
) -> pd.DataFrame:
    """Test each miRNA of ``X`` (samples, miRNAs) between the classes ``y``, on values as given.

    Samples count as independent, and gaps are omitted miRNA by miRNA. A Series ``y`` is matched to
    ``X`` by id. Classes are sorted, with ``positive`` last. ``method`` is ``welch``, ``moderated``
    (limma) or ``wilcoxon``. ``scale`` changes no p-value. It says whether a fold change is a ratio
    or a difference of means, which by default is judged from the values; and ``"ct"`` turns every
    direction round, so that up means more RNA.

    The table is indexed by miRNA, smallest p-value first, with constant miRNAs last:

    - ``statistic``: t or z, last class minus first; for more than two classes, F or H.
    - ``p_value``, two-sided, and ``q_value``, by Benjamini and Hochberg.
    - ``log2_fold_change``: last class over first; for more classes, highest over lowest.
    - ``auc``: the chance that a sample of the last class has more than one of the first; for more
      classes, the mean over pairs of classes, each in its better direction.
    - ``highest_in``, the class with the most RNA, and ``mean_<class>``.

    >>> X = pd.DataFrame({"miR-16": [5, 6, 4, 5, 7, 4], "miR-21": [1, 2, 3, 7, 8, 9]})
    >>> table = rank(X, ["early"] * 3 + ["late"] * 3, scale="log")
    >>> table[["p_value", "log2_fold_change", "auc"]].round(3)  # doctest: +NORMALIZE_WHITESPACE
            p_value  log2_fold_change    auc
    mirna
    miR-21    0.002             6.000  1.000
    miR-16    0.770             0.333  0.556
    """
    values = numeric_table(X)
    labels = per_sample(y, values, "y")
    classes = list(pd.Categorical(labels).remove_unused_categories().categories)
    if positive is not None:
        if positive not in classes:
            raise InputError(f"y has no class {positive!r}. {closest(str(positive), classes)}")
        classes.sort(key=lambda name: name == positive)
    codes = checked_codes(labels, classes, method, "sample")
    if scale is None:
        scale = "log" if possible_scales(values.to_numpy())[0] in ("log", "ct") else "linear"
    elif scale not in get_args(Scale):
        raise InputError(f"There is no scale {scale!r}. {closest(str(scale), get_args(Scale))}")
    return differences(values, codes, classes, method, scale, paired=False)


def rank_cohort(
    cohort: Cohort, *, method: Ranking = "welch", as_stored: bool = False
) -> RankResult:
    """Rank a cohort's miRNAs, normalised as `fit` does and with each patient once in a class.

    Where at least half the patients have a sample in every class, the test is paired and uses
    those patients. With ``as_stored`` nothing is normalised, and repeated samples are averaged
    only for a paired test. Batch levels are removed either way. Up always means more RNA, on the
    Ct scale too.
    """
    if cohort.labels is None:
        raise InputError("Ranking compares classes. Name the column that holds them with `label=`.")
    values = profiles(cohort, as_stored=as_stored)
    held = cohort.labels.groupby(cohort.patients).nunique()
    complete = held.index[held == len(cohort.classes)]
    paired = len(complete) >= max(_LEAST_PAIRS, len(held) / 2)
    batches = cohort.batches
    if batches is not None and paired:  # pairing removes a batch only where each pair shares one
        paired = bool(batches.groupby(cohort.patients).nunique()[complete].max() == 1)
    if paired or not as_stored:
        values = per_patient(values, cohort.patients, cohort.labels)
    notes = preparation_notes(cohort, values, as_stored=as_stored)
    patients = cohort.patients.loc[values.index]
    if paired:
        patients = patients[patients.isin(complete)].sort_values(kind="stable")
        values = values.loc[patients.index]
        notes.append(_pairing_note(len(complete), len(held)))
    elif n_shared := int((held > 1).sum()):
        notes.append(
            f"Samples in more than one class come from {n_shared:,} of {len(held):,} patients. A "
            "paired test needs half to have every class, each within one batch. Classes were "
            "compared as independent groups, which errs on the side of caution."
        )
    labels = cohort.labels.loc[values.index]
    codes = checked_codes(labels, cohort.classes, method, "sample" if as_stored else "patient")
    scale = cohort.scale if as_stored else "log"
    weight, on_batches = 1.0, ""
    if batches is not None and batches.nunique() > 1 and not paired:
        values, weight, on_batches = _within_batches(values, codes, batches.loc[values.index])
        notes.append(on_batches)
    table = differences(values, codes, cohort.classes, method, scale, paired=paired, weight=weight)
    if scale == "ct":
        notes.append("Class means are Ct values. Up means more RNA, which is a lower Ct.")
    if n_untested := int(table["p_value"].isna().sum()):
        notes.append(f"Too few differing values to test: {counted(n_untested, 'miRNA')}, put last.")
    return RankResult(
        cohort, method, table, values, labels, patients, paired, as_stored, on_batches, tuple(notes)
    )


def _within_batches(
    values: pd.DataFrame, y: Ints, batches: pd.Series[str]
) -> tuple[pd.DataFrame, float, str]:
    """The values less their batches' levels, what each row then counts for, and a note."""
    codes = pd.factorize(batches, sort=True)[0]
    share = share_within_batches(y, codes)
    if share * np.bincount(y).min() < _LEAST_WITHIN_BATCHES:
        note = (
            "Biology and batch cannot be told apart: too few batches hold more than one class. "
            "Any difference here could be one between batches."
        )
        return values, 1.0, note
    filled = values.fillna(values.mean()).to_numpy(dtype=np.float64)
    adjusted = without_batch_effects(filled, np.eye(y.max() + 1)[y], codes, np.ones(len(y)))
    note = f"Batch levels were removed, which leaves {share:.0%} of the evidence for the tests."
    return pd.DataFrame(adjusted, values.index, values.columns).where(values.notna()), share, note


def _pairing_note(n_complete: int, n_patients: int) -> str:
    note = f"The test is paired, within the {n_complete:,} patients who have every class."
    if n_complete == n_patients:
        return note
    return f"{note} Left out for lacking a class: {counted(n_patients - n_complete, 'patient')}."


def checked_codes(labels: pd.Series[Any], classes: Sequence[Any], method: str, unit: str) -> Ints:
    if method not in _TESTS:
        raise InputError(f"There is no ranking method {method!r}. {closest(str(method), _TESTS)}")
    if len(classes) < 2:
        raise InputError(f"Ranking needs two classes, but every sample is {quoted(classes)}.")
    codes: Ints = pd.Index(classes).get_indexer(pd.Index(labels))
    sizes = np.bincount(codes, minlength=len(classes))
    if small := [name for name, size in zip(classes, sizes, strict=True) if size < 2]:
        raise InputError(
            f"Ranking needs at least 2 {unit}s in each class, and there are fewer in "
            f"{quoted(small)}. Leave such a class out, or merge it with another."
        )
    return codes
