"""Sequential minimal optimisation for a two-class support vector machine.

The unknowns are signed: a sample's coefficient is its sign times its Lagrange multiplier, and its
margin is ``kernel @ coefficients + intercept``. Pairs are chosen by second-order gain, after Fan,
Chen and Lin (2005), as in LIBSVM. Pairs alone crawl when C is high, so now and then conjugate
gradients move every coefficient that is off its bounds at once.
"""

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, compiled

_TOLERANCE = 1e-4  # in margins; a tenth of LIBSVM's, so that the starting point hardly shows
_MOST_STEPS = 1_000_000
_LARGEST_TERM = 1e12  # in a margin; beyond it, rounding exceeds the tolerance
_MOST_TOGETHER = 1_000  # bounds the memory of conjugate gradients
_INDEX_BITS = (1 << 20) - 1


@compiled
def solve(kernel: Floats, limits: Floats, costs: Floats, coefficients: Floats) -> Floats:
    """Fit a machine for each cost in turn, and return their intercepts: NaN if unconverged.

    ``limits`` (samples,) is each sample's sign times its weight. ``coefficients`` (costs, samples)
    is overwritten with the solutions.
    """
    n = len(limits)
    intercepts = np.full(len(costs), np.nan)
    lower, upper, residuals, current = np.empty(n), np.empty(n), np.empty(n), np.zeros(n)
    for t in range(n):
        residuals[t] = np.sign(limits[t])
    for at in range(len(costs)):
        if at:
            _rescale(current, residuals, limits, costs[at - 1], costs[at])
        for t in range(n):
            lower[t] = min(costs[at] * limits[t], 0.0)
            upper[t] = max(costs[at] * limits[t], 0.0)
        if not _optimise(kernel, lower, upper, current, residuals):
            break  # a higher cost is harder still
        intercepts[at] = _intercept(lower, upper, current, residuals)
        for t in range(n):
            coefficients[at, t] = current[t]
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
        highest, own, violations = merits[i], diagonal[i], 0
        for t in range(n):
            gap = highest - residuals[t]
            gain = gap * gap / max(own + diagonal[t] - 2 * kernel[i, t], 1e-12)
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
    block, moving = np.empty((m, m)), np.ones(m)
    values, slope, direction, bend = np.empty(m), np.empty(m), np.zeros(m), np.empty(m)
    for a in range(m):
        values[a], slope[a] = current[free[a]], residuals[free[a]]
        for b in range(m):
            block[a, b] = kernel[free[a], free[b]]
    n_moving, last = m, np.inf
    for _ in range(min(10 * m, 40 * n * n // max(m * m, 1))):  # a few times the pairs' own cost
        mean, norm, curvature = 0.0, 0.0, 0.0
        for a in range(m):
            mean += slope[a] * moving[a] / n_moving
        for a in range(m):
            slope[a] = (slope[a] - mean) * moving[a]
            norm += slope[a] ** 2
        if n_moving < 2 or norm < (_TOLERANCE / 10) ** 2:
            break
        for a in range(m):
            direction[a] = slope[a] + norm / last * direction[a]
        room, blocked = np.inf, 0
        for a in range(m):
            total = 0.0
            for b in range(m):
                total += block[a, b] * direction[b]
            bend[a] = total
            curvature += total * direction[a]
            bound = upper[free[a]] if direction[a] > 0 else lower[free[a]]
            if direction[a] != 0 and (bound - values[a]) / direction[a] < room:
                room, blocked = (bound - values[a]) / direction[a], a
        step, last = min(norm / max(curvature, 1e-300), room), norm
        for a in range(m):
            values[a] += step * direction[a]
            slope[a] -= step * bend[a]
        if step == room:
            values[blocked] = (upper if direction[blocked] > 0 else lower)[free[blocked]]
            moving[blocked], n_moving, last = 0.0, n_moving - 1, np.inf
    for a in range(m):
        row = free[a]
        change, current[row] = values[a] - current[row], values[a]
        for t in range(n):
            residuals[t] -= change * kernel[row, t]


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
