"""The default model: a few miRNAs chosen and weighted to imitate a ridge model of many.

Labels are a noisy target, and a greedy search chases their noise. A ridge regression on 200 miRNAs
averages that noise out, so its scores are a steadier target for choosing and weighting a few. The
idea is the preconditioning of Paul and others (2008), Annals of Statistics 36:1595.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.models.base import Model, Setting, Training
from mirsieve.models.scorers import Linear
from mirsieve.models.settings import fractions, positives
from mirsieve.selection.forward import pivot, shortlist

_GUIDE_PENALTY = 1.5
_OVERFIT = 0.1  # fitted errors understate the noise by about this much per miRNA and patient
_GRID = ({"guidance": 1.0, "penalty": 40.0}, {"guidance": 0.5, "penalty": 15.0})


@compiled
def _noise(covariance: Floats, products: Floats, explained: Floats, n_patients: float) -> Floats:
    """How each miRNA covaries with what the ridge model leaves of the labels, (miRNAs, classes)."""
    # A miRNA that differs more between the classes is penalised less.
    freedom = np.sqrt(explained) + 1e-6
    penalties = _GUIDE_PENALTY * freedom.mean() / freedom
    # Outside compiled code, a solve this small keeps the other threads waiting.
    weights = np.linalg.solve(covariance + np.diag(penalties), products)
    noise: Floats = penalties[:, None] * weights * (1 + _OVERFIT * len(weights) / n_patients)
    return noise


def _panels(
    training: Training, sizes: Ints, settings: Sequence[Setting]
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For each setting: the order, weights (sizes, order, classes), intercepts (sizes, classes)."""
    most, n_forced, n_patients = int(sizes.max()), training.n_forced, training.weights.sum()
    best = shortlist(training.x, training.y, training.weights, training.n_classes, n_forced, most)
    products = best.products
    noise = _noise(best.covariance, products, best.explained, n_patients)
    guidances = fractions(settings, "guidance", _GRID[0]["guidance"])
    penalties = positives(settings, "penalty", _GRID[0]["penalty"]) / n_patients
    for guidance, penalty in zip(guidances, penalties, strict=True):
        targets = products - guidance * noise
        order, inverse, steps = pivot(
            best.covariance, penalty * best.within, targets, n_forced, most
        )
        means = best.class_means.take(order, axis=1)
        yield (
            best.columns[order],
            *_discriminants(inverse, steps, means, best.centre[order], best.priors, sizes),
        )


@compiled
def _discriminants(
    inverse: Floats, steps: Floats, means: Floats, centre: Floats, priors: Floats, sizes: Ints
) -> tuple[Floats, Floats]:
    """The regression gives a direction for each class. LDA along those directions turns them into
    log-odds, and keeps a class that lies between two others from being masked.
    """
    most, n_classes = steps.shape
    weights, intercepts = np.empty((len(sizes), most, n_classes)), np.empty((len(sizes), n_classes))
    directions, done = np.zeros((most, n_classes)), 0
    total, within = np.zeros((n_classes, n_classes)), np.empty((n_classes, n_classes))
    for at, size in enumerate(sizes):
        for step in range(done, min(size, most)):
            for a in range(n_classes):
                for j in range(step + 1):
                    directions[j, a] += inverse[step, j] * steps[step, a]
                for b in range(n_classes):
                    total[a, b] += steps[step, a] * steps[step, b]
        done = size
        along = means @ directions
        for a in range(n_classes):
            for b in range(n_classes):
                within[a, b] = total[a, b] + (a == b) * (1e-9 * np.trace(total) + 1e-30)
                for code in range(n_classes):
                    within[a, b] -= priors[code] * along[code, a] * along[code, b]
        mixing = np.ascontiguousarray(np.linalg.solve(within, along.T))
        np.dot(directions, mixing, weights[at])
        for code in range(n_classes):
            intercepts[at, code] = np.log(priors[code])
            for a in range(n_classes):
                intercepts[at, code] -= along[code, a] * mixing[a, code] / 2
            for j in range(most):
                intercepts[at, code] -= centre[j] * weights[at, j, code]
    return weights, intercepts


def _path(training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]) -> Floats:
    scores = np.empty((len(sizes), len(settings), len(test), training.n_classes))
    for number, (order, weights, intercepts) in enumerate(_panels(training, sizes, settings)):
        np.add(test[:, order] @ weights, intercepts[:, None], out=scores[:, number])
    return scores


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    order, weights, intercepts = next(_panels(training, np.array([size]), [setting]))
    return order, Linear(weights=weights[0], intercepts=intercepts[0])


GUIDED_LDA = Model(
    title="Guided LDA",
    path=_path,
    fit=_fit,
    grid=_GRID,
    defaults=_GRID[0],
    selects=True,
    every_size=True,
)
