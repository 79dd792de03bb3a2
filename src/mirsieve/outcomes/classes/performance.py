"""How a panel of classes is judged, from out-of-fold scores or from a locked panel's.

`evaluate` fills a `Performance` in three steps:

- from the order of the scores: AUCs and ROC curves (computed in `auc`);
- from the calls: the confusion matrix, sensitivity, specificity and predictive values;
- from the probabilities: the Brier score, calibration and decision curves (in `probabilities`).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, posterior, proportion
from mirsieve.core.wording import percent
from mirsieve.outcomes.calibration import ClassCalibration, softmax
from mirsieve.outcomes.classes.auc import (
    Area,
    Roc,
    auc_after_search,
    log_odds_by_class,
    of_fixed_panel,
)
from mirsieve.outcomes.classes.probabilities import (
    Curves,
    calibration_line,
    net_benefit,
    precision_recall,
    reliability,
)
from mirsieve.outcomes.intervals import share_after_search
from mirsieve.outcomes.predictions import Predictions, totals

SPECIFICITIES = (0.9, 0.95, 0.98)  # at which the sensitivity is reported
# The metrics of `Performance` that go into a summary, in this order.
_OVERALL = (
    *("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "ppv", "npv"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio", "brier", "average_precision"),
    *("calibration_slope", "calibration_intercept"),
)
_POOR_ACCURACY = 0.7  # the verdict names a class that is called rightly less often than this

# Takes a success rate and the number of patients behind it, and gives its interval.
RateInterval = Callable[[float, float], Estimate]


@dataclass(frozen=True, eq=False)
class Performance:
    """How well a classifier did on patients it had not seen, each counting once in a class.

    What cannot be measured is an `Estimate` that is not ``known``. Tuples follow ``classes``.
    An AUC is the mean over folds, and compares within batches. ROC curves pool the folds. Of two
    classes, ``roc`` pools the batches too, so that ``sensitivities`` and the calls lie on it.
    """

    classes: tuple[str, ...]
    n_patients: tuple[int, ...]
    auc: Estimate
    roc: Roc
    class_auc: tuple[Estimate, ...]  # each against the rest; empty for two classes
    class_roc: tuple[Roc, ...]  # likewise
    class_accuracy: tuple[Estimate, ...]  # of two classes: specificity, sensitivity
    predictive_values: tuple[Estimate, ...]  # at ``prevalence``; of two: negative, positive
    prevalence: tuple[float, ...]  # as the probabilities assume, among the classes present
    roc_within_batches: Roc | None = None  # of two classes in several batches
    balanced_accuracy: Estimate = UNKNOWN
    accuracy: Estimate = UNKNOWN  # at the study's own mix of classes
    brier: Estimate = UNKNOWN  # at ``prevalence``; half the sum over classes, so from 0 to 1
    brier_of_prevalence: float = np.nan  # of giving everyone ``prevalence`` as probabilities
    average_precision: Estimate = UNKNOWN  # at ``prevalence``; the mean over ``curves``
    # Of two classes, by specificity. Each threshold is placed among these very patients.
    sensitivities: dict[float, Estimate] = field(default_factory=dict)
    # Whole patients (true class, called class), the mean over repeats; empty without calls.
    confusion: Ints = field(default_factory=lambda: np.empty((0, 0), np.intp))
    curves: tuple[Curves, ...] = ()  # of the positive class, or of each one present among more

    @property
    def has_calls(self) -> bool:
        """False where there were only scores, and so there are only AUCs and ROC curves."""
        return bool(self.confusion.size)

    @property
    def sensitivity(self) -> Estimate:
        """Of two classes, the share of the positive one that is called so."""
        return self.class_accuracy[1] if len(self.classes) == 2 else UNKNOWN

    @property
    def specificity(self) -> Estimate:
        """Of two classes, the share of the negative one that is called so."""
        return self.class_accuracy[0] if len(self.classes) == 2 else UNKNOWN

    @property
    def ppv(self) -> Estimate:
        """Of two classes, the share of positive calls that are right, at ``prevalence``."""
        return self.predictive_values[1] if len(self.classes) == 2 else UNKNOWN

    @property
    def npv(self) -> Estimate:
        """Of two classes, the share of negative calls that are right, at ``prevalence``."""
        return self.predictive_values[0] if len(self.classes) == 2 else UNKNOWN

    @property
    def positive_likelihood_ratio(self) -> Estimate:
        """Of two classes, what a positive call multiplies the odds by."""
        return likelihood_ratio(self.sensitivity, self.specificity.complement())

    @property
    def negative_likelihood_ratio(self) -> Estimate:
        """Of two classes, what a negative call multiplies the odds by."""
        return likelihood_ratio(self.sensitivity.complement(), self.specificity)

    @property
    def calibration_slope(self) -> Estimate:
        """Of two classes; below 1, probabilities are too extreme. Of more, see ``curves``."""
        return self.curves[0].calibration_slope if len(self.curves) == 1 else UNKNOWN

    @property
    def calibration_intercept(self) -> Estimate:
        """Of two classes; above 0, probabilities are too low. Of more, see ``curves``."""
        return self.curves[0].calibration_intercept if len(self.curves) == 1 else UNKNOWN

    @property
    def headline(self) -> Estimate:
        """The AUC."""
        return self.auc

    @property
    def exceptions(self) -> tuple[str, ...]:
        """Of more than two classes, those that are often called wrongly."""
        shares = zip(self.classes, self.class_accuracy, strict=True)
        return tuple(
            name
            for name, accuracy in shares
            if accuracy.value < _POOR_ACCURACY and len(self.classes) > 2
        )

    def in_words(self) -> str:
        """How often the calls were right."""
        if not self.balanced_accuracy.known:
            return f"{percent(self.accuracy.value)} of the calls were right."
        if len(self.classes) == 2:
            return (
                f"Calls were right for {percent(self.sensitivity.value)} of {self.classes[1]} "
                f"samples (sensitivity) and {percent(self.specificity.value)} of {self.classes[0]} "
                "samples (specificity)."
            )
        shares = zip(self.class_accuracy, self.classes, strict=True)
        least, hardest = min((share.value, name) for share, name in shares if share.known)
        mean = percent(self.balanced_accuracy.value)
        lowest = "" if least > 0.995 else f", and was lowest for {hardest} ({percent(least)})"
        return f"Sensitivity averaged {mean} over the classes{lowest}."

    def metrics(self) -> dict[str, Any]:
        """Every known figure: overall, and under ``by_class``."""
        overall = {name: estimate for name in _OVERALL if (estimate := getattr(self, name)).known}
        for specificity, estimate in self.sensitivities.items():
            if estimate.known:
                overall[f"sensitivity_at_{100 * specificity:g}_specificity"] = estimate
        of_classes = {
            "auc": self.class_auc,
            "accuracy": self.class_accuracy,
            "predictive_value": self.predictive_values,
        }
        by_class = {
            name: {metric: values[code] for metric, values in of_classes.items() if values}
            for code, name in enumerate(self.classes)
        }
        return overall | {"by_class": by_class}

    def tables(self) -> dict[str, pd.DataFrame]:
        """The confusion matrix, if there were calls."""
        if not self.has_calls:
            return {}
        classes = pd.Index(self.classes, name="true_class")
        return {
            "confusion": pd.DataFrame(self.confusion, classes, "called_" + classes.rename(None))
        }


# Judging the scores


def evaluate(rows: Predictions, classes: tuple[str, ...], seed: int) -> Performance:
    """Judge the scores. Without calls, only AUCs and what lies on the ROC curves are measured."""
    areas = _areas(rows)
    aucs = list(map(auc_after_search, areas)) if rows.after_search else of_fixed_panel(areas, seed)
    mix = rows.n_patients
    for calibration in rows.calibrations[:1]:
        if isinstance(calibration, ClassCalibration) and calibration.prevalence_given:
            mix = calibration.prevalence
    performance = _from_ranking(areas, aucs, classes, mix)
    interval = share_after_search if rows.after_search else proportion
    if len(classes) == 2:
        pooled = rows.pooled()
        sensitivities = {
            specificity: sensitivity_at(pooled, specificity, interval)
            for specificity in SPECIFICITIES
        }
        performance = replace(performance, sensitivities=sensitivities)
        if np.ptp(rows.batches):
            performance = replace(
                performance, roc=Area.of(pooled).curve(), roc_within_batches=performance.roc
            )
    return performance if rows.calls is None else _with_calls(performance, rows, interval)


def _areas(rows: Predictions) -> list[Area]:
    """The whole AUC, and of more than two classes each one's."""
    whole = Area.of(rows)
    return [whole, *whole.by_class()] if len(whole.parts) > 1 else [whole]


def _from_ranking(
    areas: list[Area], aucs: list[Estimate], classes: tuple[str, ...], mix: Floats
) -> Performance:
    """A performance with only AUCs and ROC curves. ``mix`` is the assumed share of each class."""
    rows = areas[0].rows
    mix = mix * (rows.n_patients > 0)
    if rows.folds.any():
        areas = _areas(rows.pooled(within_batches=True))
    return Performance(
        classes=classes,
        n_patients=tuple(round(n) for n in rows.n_patients),
        auc=aucs[0],
        roc=areas[0].curve(),
        class_auc=tuple(aucs[1:]),
        class_roc=tuple(area.curve() for area in areas[1:]),
        class_accuracy=(UNKNOWN,) * len(classes),
        predictive_values=(UNKNOWN,) * len(classes),
        prevalence=tuple((mix / mix.sum()).tolist()),
    )


def _with_calls(performance: Performance, rows: Predictions, interval: RateInterval) -> Performance:
    """Add the confusion matrix, accuracies and predictive values; then judge probabilities."""
    n_classes, mix = len(performance.classes), np.array(performance.prevalence)
    cells = totals(rows.strata * n_classes + np.asarray(rows.calls), rows.weights, n_classes**2)
    confusion = cells.reshape(n_classes, n_classes).round(9)
    sizes = rows.n_patients
    rates = confusion / np.maximum(sizes, 1e-9)[:, None]
    class_accuracy = tuple(map(interval, rates.diagonal(), sizes))
    performance = replace(
        performance,
        confusion=whole_patients(confusion),
        class_accuracy=class_accuracy,
        accuracy=interval(confusion.trace() / confusion.sum(), sizes.sum()),
    )
    if np.count_nonzero(mix) < 2:
        return performance
    predictive = []
    for code in range(n_classes):
        other_classes = mix * (np.arange(n_classes) != code)
        specificity = _mean_rate(1 - rates[:, code], other_classes, sizes, interval)
        predictive.append(
            posterior(float(mix[code]), class_accuracy[code], specificity.complement())
        )
    performance = replace(
        performance,
        balanced_accuracy=_mean_rate(rates.diagonal(), np.sign(mix), sizes, interval),
        predictive_values=tuple(predictive),
    )
    return _with_probabilities(performance, rows, interval)


def _with_probabilities(
    performance: Performance, rows: Predictions, interval: RateInterval
) -> Performance:
    """Add the Brier score, the average precision and the curves, at the assumed prevalence."""
    mix = np.array(performance.prevalence)
    probabilities, weights = softmax(rows.scores), rows.weights_at(mix)
    losses = ((probabilities - np.eye(len(mix))[rows.strata]) ** 2).sum(axis=1) / 2
    curves, averages, influences, n_positive = [], [], [], 0.0
    for code, odds in log_odds_by_class(rows.scores).items():
        if not (prevalence := float(mix[code])):
            continue
        positive = rows.strata == code
        curve, average, influence = precision_recall(odds, positive, weights)
        slope, intercept = calibration_line(rows, odds, positive, prevalence)
        curves.append(
            Curves(
                name=performance.classes[code],
                prevalence=prevalence,
                precision_recall=curve,
                calibration=reliability(rows, probabilities[:, code], positive, weights),
                decision=net_benefit(probabilities[:, code], positive, weights),
                calibration_slope=slope,
                calibration_intercept=intercept,
            )
        )
        averages.append(average)
        influences.append(influence)
        n_positive += rows.n_patients[code]

    def as_rate(value: float, influence: Floats, most_patients: float = np.inf) -> Estimate:
        """The interval of a rate among as many patients as would give it this variance."""
        # Half a patient in each class stands for errors too rare to have been seen.
        least_variance = ((mix / np.maximum(rows.n_patients, 1)) ** 2).sum() / 4
        variance = rows.variance(influence) + least_variance
        n_effective = (value * (1 - value) + np.sqrt(least_variance)) / variance
        return interval(value, min(n_effective, most_patients))

    return replace(
        performance,
        brier=as_rate(1 - weights @ losses, weights * losses).complement(),
        brier_of_prevalence=float(1 - mix @ mix) / 2,
        average_precision=as_rate(
            float(np.mean(averages)), np.mean(influences, axis=0), n_positive
        ),
        curves=tuple(curves),
    )


# Rates and their intervals


def sensitivity_at(rows: Predictions, specificity: float, interval: RateInterval) -> Estimate:
    """The sensitivity at the threshold that gives this ``specificity`` among these patients.

    The interval adds the uncertainty of the threshold to that of the rate among the positives.
    Unknown with too few negative patients to place such a threshold.
    """
    n_negative, n_positive = rows.n_patients
    if n_negative < patients_for(specificity) or not n_positive:
        return UNKNOWN
    score, positive = rows.scores[:, 1] - rows.scores[:, 0], rows.strata == 1
    specificities = [specificity, *proportion(specificity, n_negative).limits]
    cuts = np.quantile(
        score[~positive], specificities, weights=rows.weights[~positive], method="inverted_cdf"
    )
    value, most, least = (score[positive] > cuts[:, None]) @ rows.weights[positive] / n_positive
    rate = interval(value, n_positive)
    low = rate.value - math.hypot(rate.value - rate.low, value - least)
    high = rate.value + math.hypot(rate.high - rate.value, most - value)
    return Estimate(rate.value, max(low, 0.0), min(high, 1.0))


def patients_for(share: float) -> float:
    """The fewest patients whose most extreme score leaves that share of others on one side.

    >>> patients_for(0.9), patients_for(0.99)
    (9, 99)
    """
    return math.inf if share == 1 else math.ceil(round(share / (1 - share), 6))


def likelihood_ratio(if_so: Estimate, if_not: Estimate) -> Estimate:
    """The ratio of a call's rate in the positive class, ``if_so``, to its rate in the other."""
    even = posterior(0.5, if_so, if_not)
    return Estimate(*(math.inf if p == 1 else p / (1 - p) for p in (even.value, *even.limits)))


def _mean_rate(rates: Floats, weights: Floats, sizes: Floats, interval: RateInterval) -> Estimate:
    """A weighted mean of the classes' rates, with an interval from Kish's effective size."""
    parts = weights / weights.sum()
    return interval(parts @ rates, 1 / (parts**2 / np.maximum(sizes, 1)).sum())


def whole_patients(confusion: Floats) -> Ints:
    """Round each row so that it still adds up to its patients.

    >>> whole_patients(np.array([[3.4, 3.3, 3.3], [0.0, 2.0, 0.0]])).tolist()
    [[4, 3, 3], [0, 2, 0]]
    """
    floors = np.floor(confusion).astype(np.intp)
    n_to_round_up = np.rint(confusion.sum(axis=1)) - floors.sum(axis=1)
    ranks = np.argsort(floors - confusion, axis=1, kind="stable").argsort(axis=1)
    whole: Ints = floors + (ranks < n_to_round_up[:, None])
    return whole
