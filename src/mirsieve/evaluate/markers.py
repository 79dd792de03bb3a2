"""Each marker of a panel by itself, and the panel against the best of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.evaluate.evaluation import Tested, predictions_of
from mirsieve.learn.adjustment import Design
from mirsieve.learn.clinical import Clinical
from mirsieve.mirnas import proper_names
from mirsieve.outcomes.added_value import by_levels, with_gaps
from mirsieve.outcomes.base import Outcome, mean_concordance
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.quantity.agreement import least_squares
from mirsieve.outcomes.regression import (
    Coefficient,
    concordance_estimate,
    concordance_gain,
    interval_columns,
    regression,
)
from mirsieve.panel import Panel
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit

OTHER_MARKERS = "the other markers"


@dataclass(frozen=True, eq=False)
class PanelLevels:
    """A fold's panel or a locked one, its split of the data, and its markers in every row."""

    panel: Panel
    split: RowSplit
    levels: Floats  # (rows, markers), normalised logs with NaN for a missing value

    @property
    def filled(self) -> Floats:
        """The levels, with a missing value replaced as the panel replaces it."""
        return np.where(np.isnan(self.levels), self.panel.standardiser.fill, self.levels)

    @property
    def measured(self) -> Mask:
        """For each marker, whether these samples have values of it that differ."""
        varies: Mask = np.ptp(self.filled, axis=0) > 0
        return self.panel.measured & varies

    def mirna_part(self) -> Tested:
        """What the panel says of the test rows, as of patients with average clinical variables."""
        scores = self.panel.scores(self.levels[self.split.test])
        return Tested.of(self.split, self.panel.calibration, scores)


def concordance_key(outcome: Outcome) -> str:
    """The name of the column that holds an AUC or a C."""
    return "concordance" if outcome.measure.key == "r2" else outcome.measure.key


def batches_of(data: Dataset) -> Ints:
    """Each row's batch; all in one if samples are not compared within batches."""
    return np.zeros_like(data.patients) if data.batches is None else data.batches


def design_of(data: Dataset, clinical: Clinical) -> tuple[Clinical, Design]:
    """The clinical variables as the test of added value takes them, and their terms."""
    variables = {name: by_levels(values, data.patients) for name, values in clinical.items()}
    return variables, Design.of(variables, len(data.patients), data.batches)


# Each marker


def each_marker(
    final: PanelLevels, data: Dataset, clinical: Clinical, picked_here: Sequence[str]
) -> pd.DataFrame:
    """A row per marker: its fold change, its AUC or C, and its crude and adjusted effect per SD.

    The AUC or C takes a marker in its direction in training, so one that turned round is below 0.5.
    Effects are adjusted for the ``clinical`` variables or, without any, for the other markers.
    Among more than two classes, each marker is judged on the two that it set furthest apart.
    """
    panel, outcome, levels = final.panel, data.outcome, final.filled
    design = design_of(data, clinical)[1]
    centre = np.average(levels, axis=0, weights=data.weights)
    deviations = np.sqrt(np.average((levels - centre) ** 2, axis=0, weights=data.weights))
    standard = (levels - centre) / np.where(final.measured, deviations, np.inf)
    adjusted_for = ", ".join(clinical) or (OTHER_MARKERS if final.measured.sum() > 1 else "")
    joint_fits: dict[tuple[int, int], dict[int, Coefficient]] = {}
    lines = []
    for marker, (first, last) in enumerate(most_different_groups(panel, data).T.tolist()):
        means = panel.training.class_means[:, marker]
        sign = 1.0 if means[last] >= means[first] else -1.0
        used = np.isin(outcome.strata, (first, last)) | (not outcome.classes)
        concordance, crude, adjusted = UNKNOWN, Coefficient(), Coefficient()
        if final.measured[marker]:
            alone = standard[:, [marker]]
            concordance = _concordance(data, used, sign * alone)
            crude = _regression(data, used, alone)[0]
            if clinical:
                terms = np.hstack([alone, with_gaps(design)])
                adjusted = _regression(data, used & design.complete, terms)[0]
            elif adjusted_for:
                if (first, last) not in joint_fits:
                    fit = _regression(data, used, standard[:, final.measured])
                    measured = np.flatnonzero(final.measured).tolist()
                    joint_fits[first, last] = dict(zip(measured, fit, strict=True))
                adjusted = joint_fits[first, last][marker]
        lines.append(
            {
                **_fold_change(final, data, marker, first, last),
                "direction": "up" if sign > 0 else "down",
                "picked_here": panel.markers[marker] in picked_here,
                **interval_columns(concordance_key(outcome), concordance),
                "sd": deviations[marker] if final.measured[marker] else np.nan,
                "measure": f"{outcome.terms.effect} per SD",
                **crude.columns("crude"),
                **adjusted.columns("adjusted"),
                "adjusted_for": adjusted_for,
            }
        )
    table = pd.DataFrame(lines, pd.Index(panel.markers, name="mirna"))
    table.insert(0, "name", list(proper_names(panel.markers).values()))
    if not panel.direction_known:
        table["direction"] = table["direction"].map({"up": "higher values", "down": "lower values"})
    return table


def most_different_groups(panel: Panel, data: Dataset) -> Ints:
    """(2, markers): of the groups that the data hold, the two furthest apart in training."""
    means = panel.training.class_means
    # Only a class can be absent from a cohort.
    present = np.unique(data.outcome.strata) if panel.classes else np.arange(len(means))
    by_mean = present[np.argsort(means[present], axis=0, kind="stable")]
    return np.sort(by_mean[[0, -1]], axis=0)


def _fold_change(
    final: PanelLevels, data: Dataset, marker: int, first: int, last: int
) -> dict[str, Any]:
    """The ratio of two classes' geometric means; a mere difference where the units allow none.

    Like the odds ratios, it compares samples within any batches.
    """
    classes, to_log2 = data.outcome.classes, final.panel.units.to_log2
    if not classes:
        return {}
    rows, difference = np.flatnonzero(np.isin(data.outcome.strata, (first, last))), np.nan
    if final.measured[marker]:
        is_last = (data.outcome.strata[rows, None] == last).astype(np.float64)
        levels, batches = final.filled[rows, marker], batches_of(data)[rows]
        difference = least_squares(is_last, levels, data.weights[rows], batches)[0][0]
    contrast = {"of": classes[last], "against": classes[first]}
    if to_log2 is None:
        return {**contrast, "difference": difference}
    log_fold_change = to_log2 * difference
    return {**contrast, "log_fold_change": log_fold_change, "fold_change": 2**log_fold_change}


def _regression(data: Dataset, used: Mask, terms: Floats) -> list[Coefficient]:
    rows = np.flatnonzero(used)
    outcome = data.outcome.take(rows)
    return regression(outcome, terms[rows], data.weights[rows], batches_of(data)[rows])


def _concordance(data: Dataset, used: Mask, score: Floats) -> Estimate:
    """The AUC or C of one ``score`` (rows, 1) in the ``used`` rows, of two classes at most."""
    rows = np.flatnonzero(used)
    tested = Tested(RowSplit(0, 0, rows[:0], rows, ()), score[rows], None, None)
    predictions = predictions_of(data, [tested])
    if data.outcome.classes:
        is_last = predictions.strata == predictions.strata.max()
        two_columns = np.hstack([np.zeros_like(predictions.scores), predictions.scores])
        predictions = replace(predictions, scores=two_columns, strata=is_last.astype(np.intp))
    return concordance_estimate(predictions, data.outcome)


# The panel against its best single marker


@dataclass(frozen=True)
class BestSingle:
    """The AUC or C of a panel's miRNAs together, and of the one that did best in training."""

    chosen: dict[str, int]  # in how many folds each was the best, the most frequent first
    panel: Estimate
    single: Estimate
    gain: Estimate  # the panel less the single marker

    def table(self) -> pd.DataFrame:
        """A row for each of the three figures."""
        figures = {"panel": self.panel, "best single marker": self.single, "gain": self.gain}
        return pd.DataFrame({"figure": name, **vars(value)} for name, value in figures.items())


def best_single(
    panels: Sequence[PanelLevels], data: Dataset, together: Predictions
) -> BestSingle | None:
    """Choose one marker of each panel without its test rows, and judge it on them.

    ``together`` is what the panels' miRNAs said of those rows. None if no panel has two markers.
    """
    if not any(fold.measured.sum() > 1 for fold in panels):
        return None
    tests, names = [], []
    for fold in panels:
        scores, train = _single_scores(fold), fold.split.train
        if len(train):
            merit = mean_concordance(*data.concordance(scores[:, train], train))
        else:  # a locked panel remembers only its markers' means and deviations
            training = fold.panel.training
            merit = np.ptp(training.class_means, axis=0) / training.deviations
        best = int(np.argmax(np.where(fold.measured, np.nan_to_num(merit), -1)))
        tests.append(Tested(fold.split, scores[best, fold.split.test], None, None))
        names.append(fold.panel.markers[best])
    single = predictions_of(data, tests)
    return BestSingle(
        chosen=dict(Counter(sorted(names)).most_common()),
        panel=concordance_estimate(together, data.outcome),
        single=concordance_estimate(single, data.outcome),
        gain=concordance_gain(together, single, data.outcome),
    )


def _single_scores(fold: PanelLevels) -> Floats:
    """(markers, rows, scores): each marker's own linear discriminant, from its training means."""
    training, centre = fold.panel.training, fold.panel.standardiser.centre
    levels = ((fold.filled - centre) / training.deviations).T[:, :, None]
    means = ((training.class_means - centre) / training.deviations).T[:, None, :]
    scores: Floats = levels * means - means**2 / 2
    return scores if fold.panel.classes else np.diff(scores, axis=-1)
