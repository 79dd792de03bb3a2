"""Every headline metric with its interval, from outer folds or from a held-out set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import UNKNOWN, Estimate, posterior, proportion
from mirsieve.panel.calibration import softmax
from mirsieve.preprocess.balance import patient_weights
from mirsieve.search.metrics import log_odds
from mirsieve.validation.curves import Curves, net_benefit, precision_recall, reliability
from mirsieve.validation.intervals import after_search, of_fixed_panel, share_after_search
from mirsieve.validation.predictions import Judged, Predictions, totals
from mirsieve.validation.roc import Area, Roc

if TYPE_CHECKING:
    from mirsieve.search.dataset import Dataset

# A success rate and the number of patients behind it, to an interval.
_Share = Callable[[float, float], Estimate]


@dataclass(frozen=True, eq=False)
class Performance:
    """How well a classifier did on patients it had not seen, each counting once in a class.

    What cannot be measured is an `Estimate` that is not ``known``. Tuples follow ``classes``.
    Only the AUCs and ROC curves compare within batches.
    """

    classes: tuple[str, ...]
    n_patients: tuple[int, ...]
    auc: Estimate
    roc: Roc  # its area is ``auc``
    class_auc: tuple[Estimate, ...]  # each against the rest; empty for two classes
    class_roc: tuple[Roc, ...]  # likewise
    class_accuracy: tuple[Estimate, ...]  # of two classes: specificity, sensitivity
    predictive_values: tuple[Estimate, ...]  # at ``prevalence``; of two: negative, positive
    prevalence: tuple[float, ...]  # as the probabilities assume, among the classes present
    balanced_accuracy: Estimate = UNKNOWN
    accuracy: Estimate = UNKNOWN  # at the study's own mix of classes
    brier: Estimate = UNKNOWN  # at ``prevalence``; half the sum over classes, so from 0 to 1
    brier_of_prevalence: float = np.nan  # of giving everyone ``prevalence`` as probabilities
    average_precision: Estimate = UNKNOWN  # at ``prevalence``; the mean over ``curves``
    # Patients (true class, called class), averaged over repeats; empty if there are no calls.
    confusion: Floats = field(default_factory=lambda: np.empty((0, 0)))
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


def cross_validated(
    data: Dataset, folds: Sequence[Judged], prevalence: Floats | None = None
) -> Performance:
    """Judge a search by its outer folds. The intervals are for the panel found on all the data.

    ``prevalence`` is the mix of classes that the logits assume (``space.prevalence``), if that
    is not the study's own.
    """
    rows = Predictions.of(data, folds)
    mix = rows.n_patients if prevalence is None else prevalence
    areas = _areas(rows)
    ranked = _of_scores(areas, list(map(after_search, areas)), data.classes, mix)
    return _with_calls(ranked, rows, share_after_search)


def held_out(
    logits: Floats,
    calls: Ints | None,
    y: Ints,
    patients: ArrayLike,
    batches: ArrayLike | None = None,
    *,
    classes: Sequence[str],
    prevalence: Floats,
    seed: int = 0,
) -> Performance:
    """Judge a locked panel on new samples, leaving out any whose logits are NaN.

    ``logits`` (samples, classes) are log-probabilities at ``prevalence``, up to a constant. ``y``
    and ``calls`` are positions in ``classes``. Without ``calls``, only the AUC is measured.

    >>> logits = np.array([[0, -2.0], [0, 1.0], [0, 0.5], [0, 3.0]])
    >>> y, mix = np.array([0, 0, 1, 1]), np.array([0.5, 0.5])
    >>> found = held_out(logits, logits.argmax(1), y, range(4), classes="ab", prevalence=mix)
    >>> found.auc.value, found.sensitivity.value, found.specificity.value
    (0.75, 1.0, 0.5)
    """
    kept = np.flatnonzero(~np.isnan(logits).any(axis=1))
    if not len(kept):
        raise InputError(
            "No labelled sample could be scored, so there is no accuracy to measure. "
            "Leave out `label=` to see each sample's flags."
        )
    owners, zeros = _codes(patients, kept), np.zeros_like(kept)
    rows = Predictions(
        logits=logits[kept],
        calls=zeros if calls is None else calls[kept],
        y=y[kept],
        patients=owners,
        weights=patient_weights(y[kept], owners),
        batches=zeros if batches is None else _codes(batches, kept),
        folds=zeros,
        repeats=zeros,
    )
    areas = _areas(rows)
    ranked = _of_scores(areas, of_fixed_panel(areas, seed), tuple(classes), prevalence)
    return ranked if calls is None else _with_calls(ranked, rows, proportion)


def _codes(ids: ArrayLike, kept: Ints) -> Ints:
    return np.unique(np.asarray(ids)[kept], return_inverse=True)[1]


def _areas(rows: Predictions) -> list[Area]:
    """The whole AUC, and of more than two classes each one's."""
    whole = Area.of(rows)
    return [whole, *whole.by_class()] if len(whole.parts) > 1 else [whole]


def _of_scores(
    areas: list[Area], aucs: list[Estimate], classes: tuple[str, ...], mix: Floats
) -> Performance:
    rows = areas[0].rows
    mix = mix * (rows.n_patients > 0)
    return Performance(
        classes=classes,
        n_patients=tuple(round(n) for n in rows.n_patients),
        auc=aucs[0],
        roc=areas[0].curve(),
        class_auc=tuple(aucs[1:]),
        class_roc=tuple(own.curve() for own in areas[1:]),
        class_accuracy=(UNKNOWN,) * len(classes),
        predictive_values=(UNKNOWN,) * len(classes),
        prevalence=tuple((mix / mix.sum()).tolist()),
    )


def _with_calls(found: Performance, rows: Predictions, share: _Share) -> Performance:
    n_classes, mix = len(found.classes), np.array(found.prevalence)
    cells = totals(rows.y * n_classes + rows.calls, rows.weights, n_classes**2)
    confusion = cells.reshape(n_classes, n_classes).round(9)
    sizes = rows.n_patients
    rates = confusion / np.maximum(sizes, 1e-9)[:, None]
    right = tuple(map(share, rates.diagonal(), sizes))
    found = replace(
        found,
        confusion=confusion,
        class_accuracy=right,
        accuracy=share(confusion.trace() / confusion.sum(), sizes.sum()),
    )
    if np.count_nonzero(mix) < 2:
        return found
    predictive = []
    for code in range(n_classes):
        spared = _mean_rate(1 - rates[:, code], mix * (np.arange(n_classes) != code), sizes, share)
        predictive.append(posterior(float(mix[code]), right[code], spared.complement()))
    found = replace(
        found,
        balanced_accuracy=_mean_rate(rates.diagonal(), np.sign(mix), sizes, share),
        predictive_values=tuple(predictive),
    )
    return _with_probabilities(found, rows, share)


def _mean_rate(rates: Floats, weights: Floats, sizes: Floats, share: _Share) -> Estimate:
    """Over classes. Unequal weights are worth fewer patients (Kish's effective size)."""
    parts = weights / weights.sum()
    return share(parts @ rates, 1 / (parts**2 / np.maximum(sizes, 1)).sum())


def _with_probabilities(found: Performance, rows: Predictions, share: _Share) -> Performance:
    mix = np.array(found.prevalence)
    probabilities, weights = softmax(rows.logits), rows.weights_at(mix)
    losses = ((probabilities - np.eye(len(mix))[rows.y]) ** 2).sum(axis=1) / 2
    odds = log_odds(rows.logits)
    curves, averages, influences = [], [], []
    for code, scores in enumerate(odds, start=len(odds) == 1):
        if mix[code]:
            own = probabilities[:, code], rows.y == code, weights
            curve, average, influence = precision_recall(scores, *own[1:])
            parts = curve, reliability(rows, *own), net_benefit(*own)
            curves.append(Curves(found.classes[code], float(mix[code]), *parts))
            averages.append(average)
            influences.append(influence)

    def bounded(value: float, influence: Floats, most: float = np.inf) -> Estimate:
        # Half a patient's doubt in each class stands for errors too rare to have been seen.
        doubt = ((mix / np.maximum(rows.n_patients, 1)) ** 2).sum() / 4
        variance = rows.variance(influence) + doubt
        return share(value, min((value * (1 - value) + np.sqrt(doubt)) / variance, most))

    n_positive = rows.n_patients[-len(odds) :].sum()
    return replace(
        found,
        brier=bounded(1 - weights @ losses, weights * losses).complement(),
        brier_of_prevalence=float(1 - mix @ mix) / 2,
        average_precision=bounded(
            float(np.mean(averages)), np.mean(influences, axis=0), n_positive
        ),
        curves=tuple(curves),
    )
