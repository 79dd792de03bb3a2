"""Linear and RBF support vector machines, as scikit-learn's ``SVC``: one per pair of classes.

Products or distances between samples are added to as the panel grows, a kernel is made once per
gamma, and each C starts from the solution for the one below it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.core.errors import InputError
from mirsieve.learn.models import smo
from mirsieve.learn.models.base import Model, Setting, Training
from mirsieve.learn.models.scorers import Kernel, Linear, Pairwise, worst_margins
from mirsieve.learn.models.settings import positives

_DEFAULT_C = 1.0


def _pairs(training: Training) -> Iterator[tuple[Ints, Floats]]:
    """For each pair of classes, its rows and their weights, negative for the earlier class."""
    for earlier, later in combinations(range(training.n_classes), 2):
        rows = np.flatnonzero((training.y == earlier) | (training.y == later))
        yield rows, np.where(training.y[rows] == later, 1.0, -1.0) * training.weights[rows]


def _gammas(x: Floats, settings: Sequence[Setting]) -> Floats:
    """``gamma``, or else scikit-learn's "scale", times ``gamma_factor``."""
    spread = float(x.var()) * x.shape[1] if x.min() < x.max() else 1.0
    return positives(settings, "gamma", 1 / spread) * positives(settings, "gamma_factor", 1.0)


@compiled
def _add_mirnas(totals: Floats, left: Floats, right: Floats, rbf: bool) -> None:
    """Add squared distances, or products, over (miRNAs, samples) to (samples, samples)."""
    for i in range(left.shape[1]):
        for mirna in range(len(left)):
            value = left[mirna, i]
            if rbf:
                for j in range(right.shape[1]):
                    totals[i, j] += (value - right[mirna, j]) ** 2
            else:
                for j in range(right.shape[1]):
                    totals[i, j] += value * right[mirna, j]


def _machines(
    x: Floats, test: Floats, limits: Floats, sizes: Ints, costs: Floats, gammas: Floats | None
) -> Iterator[tuple[int, Ints, Floats, Floats, Floats]]:
    """Solve one pair of classes for every size and setting; ``gammas`` is (sizes, settings).

    Yields the size's position, the positions of settings that share a kernel, and their
    coefficients (settings, samples), intercepts (settings,) and test margins (settings, tests).
    """
    n, rbf = len(x), gammas is not None
    known, both = np.ascontiguousarray(x.T), np.ascontiguousarray(np.vstack([x, test]).T)
    totals = np.zeros((both.shape[1], n))
    kernel = np.empty_like(totals) if rbf else totals
    done = 0
    for at in np.argsort(sizes).tolist():
        _add_mirnas(totals, both[done : sizes[at]], known[done : sizes[at]], rbf)
        done = sizes[at]
        widths = np.zeros(len(costs)) if gammas is None else gammas[at]
        for gamma in set(widths.tolist()):
            if rbf:
                # The floor spares the processor its very slow arithmetic on denormal numbers.
                np.maximum(np.multiply(totals, -gamma, out=kernel), -200, out=kernel)
                np.exp(kernel, out=kernel)
            sharing = np.flatnonzero(widths == gamma)
            sharing = sharing[np.argsort(costs[sharing])]
            coefficients = np.zeros((len(sharing), n))
            intercepts = smo.solve(kernel[:n], limits, costs[sharing], coefficients)
            margins = coefficients @ kernel[n:].T + intercepts[:, None]
            yield at, sharing, coefficients, intercepts, margins


def _path(
    training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting], *, rbf: bool
) -> Floats:
    costs = positives(settings, "C", _DEFAULT_C)
    x = training.x[:, : max(sizes)]
    gammas = np.array([_gammas(x[:, :size], settings) for size in sizes]) if rbf else None
    centre = x.mean(axis=0)  # changes no margin, but keeps products small
    x, test = x - centre, test[:, : len(centre)] - centre
    pairs = list(_pairs(training))
    margins = np.empty((len(sizes), len(settings), len(test), len(pairs)))
    for pair, (rows, limits) in enumerate(pairs):
        for at, sharing, _, _, found in _machines(x[rows], test, limits, sizes, costs, gammas):
            margins[at, sharing, :, pair] = found
    margins[np.isnan(margins[:, :, :1]).any(axis=(2, 3))] = np.nan
    return worst_margins(margins, training.n_classes)


def _dual(
    training: Training, x: Floats, setting: Setting, gammas: Floats | None
) -> tuple[Floats, Floats]:
    """Coefficients (samples, pairs) and intercepts (pairs,) of one setting."""
    costs, sizes = positives([setting], "C", _DEFAULT_C), np.array([x.shape[1]])
    pairs = list(_pairs(training))
    weights, intercepts = np.zeros((len(x), len(pairs))), np.empty(len(pairs))
    for pair, (rows, limits) in enumerate(pairs):
        _, _, found, intercept, _ = next(_machines(x[rows], x[:0], limits, sizes, costs, gammas))
        weights[rows, pair], intercepts[pair] = found[0], intercept[0]
    if np.isnan(intercepts).any():
        raise InputError(
            f"The support vector machine did not converge with C = {costs[0]:g}. "
            "Lower C, or use standardised log values."
        )
    return weights, intercepts


def _fit_linear(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear | Pairwise]:
    centre = training.x[:, :size].mean(axis=0)
    x = training.x[:, :size] - centre
    coefficients, intercepts = _dual(training, x, setting, None)
    weights = x.T @ coefficients
    intercepts -= centre @ weights
    if training.n_classes > 2:
        return np.arange(size), Pairwise(weights=weights, intercepts=intercepts)
    return np.arange(size), Linear(weights=weights * [-1, 1], intercepts=intercepts * [-1, 1])


def _fit_rbf(training: Training, size: int, setting: Setting) -> tuple[Ints, Kernel]:
    x = training.x[:, :size]
    gammas = _gammas(x, [setting])
    weights, intercepts = _dual(training, x, setting, gammas[None])
    used = weights.any(axis=1)
    return np.arange(size), Kernel(
        weights=weights[used], intercepts=intercepts, support=x[used], gamma=float(gammas[0])
    )


LINEAR_SVM = Model(
    title="Linear SVM",
    path=partial(_path, rbf=False),
    fit=_fit_linear,
    grid=tuple({"C": cost} for cost in (0.003, 0.01, 0.03, 0.1, 0.3)),
    defaults={"C": _DEFAULT_C},
)

RBF_SVM = Model(
    title="RBF SVM",
    path=partial(_path, rbf=True),
    fit=_fit_rbf,
    grid=tuple(
        {"C": cost, "gamma_factor": factor}
        for cost in (0.3, 1.0, 3.0)
        for factor in (0.1, 0.3, 1.0)
    ),
    defaults={"C": _DEFAULT_C, "gamma_factor": 1.0},
)
