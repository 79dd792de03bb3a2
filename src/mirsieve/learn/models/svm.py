"""Linear and RBF support vector machines, as scikit-learn's ``SVC``: one per pair of classes.

Products or distances between samples are added to as the panel grows, a kernel is made once per
gamma, and each C starts from the solution for the one below it.

Each machine is solved by sequential minimal optimisation.
The unknowns are signed: a sample's coefficient is its sign times its Lagrange multiplier, and its
margin is ``kernel @ coefficients + intercept``. Pairs are chosen by second-order gain, after Fan,
Chen and Lin (2005), as in LIBSVM. Pairs alone crawl when C is high, so now and then conjugate
gradients move every coefficient that is off its bounds at once.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.core.errors import InputError
from mirsieve.learn.models.base import Model, Setting, Training, positives
from mirsieve.learn.models.scorers import Kernel, Linear, Pairwise, worst_margins

_DEFAULT_C = 1.0  # scikit-learn's
_TOLERANCE = 1e-4  # in margins; a tenth of LIBSVM's, so that the starting point hardly shows
_MOST_STEPS = 1_000_000
_LARGEST_TERM = 1e12  # in a margin; beyond it, rounding exceeds the tolerance
_MOST_TOGETHER = 1_000  # bounds the memory of conjugate gradients
_INDEX_BITS = (1 << 20) - 1  # where `_argmax` keeps a sample's position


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
    training_only, training_and_test = (
        np.ascontiguousarray(x.T),
        np.ascontiguousarray(np.vstack([x, test]).T),
    )
    totals = np.zeros((training_and_test.shape[1], n))
    kernel = np.empty_like(totals) if rbf else totals
    done = 0
    for position in np.argsort(sizes).tolist():
        _add_mirnas(
            totals,
            training_and_test[done : sizes[position]],
            training_only[done : sizes[position]],
            rbf,
        )
        done = sizes[position]
        widths = np.zeros(len(costs)) if gammas is None else gammas[position]
        for gamma in set(widths.tolist()):
            if rbf:
                # The floor spares the processor its very slow arithmetic on denormal numbers.
                np.maximum(np.multiply(totals, -gamma, out=kernel), -200, out=kernel)
                np.exp(kernel, out=kernel)
            sharing = np.flatnonzero(widths == gamma)
            sharing = sharing[np.argsort(costs[sharing])]
            coefficients = np.zeros((len(sharing), n))
            intercepts = _solve_dual(kernel[:n], limits, costs[sharing], coefficients)
            margins = coefficients @ kernel[n:].T + intercepts[:, None]
            yield position, sharing, coefficients, intercepts, margins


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
        machines = _machines(x[rows], test, limits, sizes, costs, gammas)
        for position, sharing, _, _, pair_margins in machines:
            margins[position, sharing, :, pair] = pair_margins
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
        machines = _machines(x[rows], x[:0], limits, sizes, costs, gammas)
        _, _, coefficients, intercept, _ = next(machines)
        weights[rows, pair], intercepts[pair] = coefficients[0], intercept[0]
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
    slow=True,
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
    slow=True,
)


@compiled
def _solve_dual(kernel: Floats, limits: Floats, costs: Floats, coefficients: Floats) -> Floats:
    """Fit a machine for each cost in turn, and return their intercepts: NaN if unconverged.

    ``limits`` (samples,) is each sample's sign times its weight. ``coefficients`` (costs, samples)
    is overwritten with the solutions.
    """
    n = len(limits)
    intercepts = np.full(len(costs), np.nan)
    lower, upper, residuals, current = np.empty(n), np.empty(n), np.empty(n), np.zeros(n)
    for t in range(n):
        residuals[t] = np.sign(limits[t])
    for cost in range(len(costs)):
        if cost:
            _rescale(current, residuals, limits, costs[cost - 1], costs[cost])
        for t in range(n):
            lower[t] = min(costs[cost] * limits[t], 0.0)
            upper[t] = max(costs[cost] * limits[t], 0.0)
        if not _optimise(kernel, lower, upper, current, residuals):
            break  # a higher cost is harder still
        intercepts[cost] = _intercept(lower, upper, current, residuals)
        for t in range(n):
            coefficients[cost, t] = current[t]
    return intercepts


@compiled
def _rescale(current: Floats, residuals: Floats, limits: Floats, old: float, new: float) -> None:
    """Grow the last solution with the cost, if that is a better start than leaving it."""
    ratio, linear, quadratic = new / old, 0.0, 0.0
    for t in range(len(current)):
        linear += abs(current[t])
        quadratic += current[t] * (np.sign(limits[t]) - residuals[t])
    if 2 * linear > (ratio + 1) * quadratic:
        for t in range(len(current)):
            sign = np.sign(limits[t])
            residuals[t] = sign - ratio * (sign - residuals[t])
            current[t] = new * limits[t] if current[t] == old * limits[t] else ratio * current[t]


@compiled
def _optimise(
    kernel: Floats, lower: Floats, upper: Floats, current: Floats, residuals: Floats
) -> bool:
    """Move pairs of coefficients until none violates optimality, and say whether that was met."""
    n = len(current)
    diagonal, merits = np.empty(n), np.empty(n)
    bits = merits.view(np.int64)
    for t in range(n):
        diagonal[t] = kernel[t, t]
    for steps in range(1, _MOST_STEPS):
        if steps % n == 0:
            _move_together(kernel, lower, upper, current, residuals)
        for t in range(n):
            residual = residuals[t]
            merits[t] = residual if current[t] < upper[t] else -np.inf
        i = _argmax(bits)
        highest, self_kernel, violations = merits[i], diagonal[i], 0
        for t in range(n):
            gap = highest - residuals[t]
            gain = gap * gap / max(self_kernel + diagonal[t] - 2 * kernel[i, t], 1e-12)
            violates = (current[t] > lower[t]) & (gap > _TOLERANCE)
            merits[t] = gain if violates else 0.0
            violations += violates
        if not violations:
            largest = 0.0
            for t in range(n):
                largest = max(largest, abs(current[t]) * diagonal[t])
            return largest < _LARGEST_TERM
        j = _argmax(bits)
        room_i, room_j = upper[i] - current[i], current[j] - lower[j]
        step = min(merits[j] / (highest - residuals[j]), room_i, room_j)
        current[i] = upper[i] if step == room_i else current[i] + step
        current[j] = lower[j] if step == room_j else current[j] - step
        for t in range(n):
            residuals[t] -= step * (kernel[i, t] - kernel[j, t])
    return False


@compiled
def _move_together(
    kernel: Floats, lower: Floats, upper: Floats, current: Floats, residuals: Floats
) -> None:
    """Conjugate gradients on the free coefficients, keeping their sum and their bounds."""
    n, m = len(current), 0
    free = np.empty(n, np.intp)
    for t in range(n):
        if lower[t] < current[t] < upper[t]:
            free[m] = t
            m += 1
    if m > _MOST_TOGETHER:
        return
    block = np.empty((m, m))
    values, slope, lows, highs = np.empty(m), np.empty(m), np.empty(m), np.empty(m)
    for a in range(m):
        values[a], slope[a] = current[free[a]], residuals[free[a]]
        lows[a], highs[a] = lower[free[a]], upper[free[a]]
        for b in range(m):
            block[a, b] = kernel[free[a], free[b]]
    n_steps = min(10 * m, 40 * n * n // max(m * m, 1))  # a few times the pairs' own cost
    _bounded_conjugate_gradients(block, lows, highs, values, slope, n_steps)
    for a in range(m):
        row = free[a]
        change, current[row] = values[a] - current[row], values[a]
        for t in range(n):
            residuals[t] -= change * kernel[row, t]


@compiled
def _bounded_conjugate_gradients(
    kernel: Floats, lower: Floats, upper: Floats, values: Floats, slope: Floats, n_steps: int
) -> None:
    """Improve ``values`` in place. One that reaches a bound stays there, and the rest restart."""
    m = len(values)
    moving, direction, bend = np.ones(m), np.zeros(m), np.empty(m)
    n_moving, last_norm = m, np.inf
    for _ in range(n_steps):
        norm = _project(slope, moving, n_moving)
        if n_moving < 2 or norm < (_TOLERANCE / 10) ** 2:
            break
        for a in range(m):
            direction[a] = slope[a] + norm / last_norm * direction[a]
        curvature, room, blocked = 0.0, np.inf, 0
        for a in range(m):
            total = 0.0
            for b in range(m):
                total += kernel[a, b] * direction[b]
            bend[a] = total
            curvature += total * direction[a]
            bound = upper[a] if direction[a] > 0 else lower[a]
            if direction[a] != 0 and (bound - values[a]) / direction[a] < room:
                room, blocked = (bound - values[a]) / direction[a], a
        step, last_norm = min(norm / max(curvature, 1e-300), room), norm
        for a in range(m):
            values[a] += step * direction[a]
            slope[a] -= step * bend[a]
        if step == room:
            values[blocked] = upper[blocked] if direction[blocked] > 0 else lower[blocked]
            moving[blocked], n_moving, last_norm = 0.0, n_moving - 1, np.inf


@compiled
def _project(slope: Floats, moving: Floats, n_moving: int) -> float:
    """Make ``slope`` add up to 0 over the moving coefficients, and return its squared length."""
    mean, norm = 0.0, 0.0
    for a in range(len(slope)):
        mean += slope[a] * moving[a] / n_moving
    for a in range(len(slope)):
        slope[a] = (slope[a] - mean) * moving[a]
        norm += slope[a] ** 2
    return norm


@compiled
def _argmax(bits: NDArray[np.int64]) -> int:
    """Where the largest float is, to nine digits, given the floats' bit patterns.

    A search among floats does not vectorise. An integer maximum does, so each float becomes an
    integer of the same rank that carries its position in its last bits.
    """
    best = -(1 << 63) + 1
    for t in range(len(bits)):
        ranked = bits[t] ^ ((bits[t] >> 63) & ((1 << 63) - 1))
        best = max(best, (ranked & ~_INDEX_BITS) | t)
    return best & _INDEX_BITS


@compiled
def _intercept(lower: Floats, upper: Floats, current: Floats, residuals: Floats) -> float:
    """The middle of the range that the optimality conditions allow."""
    largest = 0.0
    for t in range(len(current)):
        largest = max(largest, abs(current[t]))
    least, most = -np.inf, np.inf
    for t in range(len(current)):
        # Balanced weights cancel only up to rounding, which must not count as leaving a bound.
        slack = 1e-9 * min(upper[t] - lower[t], largest)
        if current[t] < upper[t] - slack:
            least = max(least, residuals[t])
        if current[t] > lower[t] + slack:
            most = min(most, residuals[t])
    return (least + most) / 2
