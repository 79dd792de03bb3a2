"""The lasso and elastic-net path of logistic regression, by coordinate descent.

The objective is glmnet's (Friedman, Hastie and Tibshirani 2010): the weighted mean loss plus
``penalty * (l1_ratio * |b| + (1 - l1_ratio) * b**2 / 2)`` for each coefficient. A fit is
(outputs, miRNAs + 1), with the intercept last; two classes have one output, more have one each.
"""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.learn.models.base import Training
from mirsieve.learn.newton import dot

_FORCED_RIDGE = 1e-6  # keeps the fit finite when the forced miRNAs alone separate the classes
# miRNAs rise and fall together, so full moves by each in turn overshoot. Part moves settle sooner.
_RELAXATION = 0.6
_MOST_ROUNDS = 5_000
_MOST_SWEEPS = 100
_HALVES = np.array([-0.5, 0.5])  # turn one output into the scores of two classes


@dataclass(frozen=True)
class Precision:
    """How closely the path is followed."""

    n_penalties: int
    most_halvings: int  # of a step of the path that passed over a wanted size
    tolerance: float  # the most that one coordinate may still gain in mean loss


FINE = Precision(100, 12, 1e-9)  # as many penalties as in glmnet
ROUGH = Precision(30, 0, 1e-6)


@dataclass(frozen=True)
class SparseFit:
    """One point on the path."""

    columns: Ints  # the miRNAs in use
    weights: Floats  # (columns, classes)
    intercepts: Floats  # (classes,)


class Lasso:
    """Penalised logistic regression as glmnet's with ``standardize = FALSE``, ``alpha = l1_ratio``.

    Forced miRNAs are not penalised. Of identical miRNAs only the first is offered, since a copy
    would take a place in the panel and add nothing.

    >>> x = np.array([[-2.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [2.0, 1.0]])
    >>> lasso = Lasso(Training(x, np.array([0, 0, 1, 1]), np.ones(4), 2), l1_ratio=1.0)
    >>> lasso.fits(np.array([1]))[0].columns
    array([0])
    """

    def __init__(self, training: Training, l1_ratio: float, precision: Precision = FINE) -> None:
        self._precision = precision
        self._l1_ratio, self._n_forced = float(l1_ratio), int(training.n_forced)
        by_mirna = np.ascontiguousarray(training.x.T, np.result_type(training.x, np.float32))
        self._columns = _distinct(by_mirna, self._n_forced)
        self._x = by_mirna if len(self._columns) == len(by_mirna) else by_mirna[self._columns]
        self._weights = training.weights / training.weights.sum()
        outputs = [1] if training.n_classes == 2 else range(training.n_classes)
        self._targets = np.array([training.y == label for label in outputs], dtype=np.float64)
        self._empty = np.zeros((len(outputs), len(self._columns) + 1))

    def at_penalties(self, penalties: Floats) -> list[SparseFit]:
        """The fits at falling penalties (glmnet's lambda), as far as they converge."""
        fits, _, _ = self._follow(penalties, self._empty, len(self._columns))
        return [self._sparse(fit) for fit in fits]

    def fits(self, sizes: Ints) -> list[SparseFit | None]:
        """For each size, the last fit before more miRNAs are in use; None if there is none."""
        null, _, slopes = self._follow(np.array([1e100]), self._empty, 0)
        if not len(null):
            return [None] * len(sizes)
        highest = max(np.abs(slopes).max(), 1e-12) / self._l1_ratio
        lowest = 0.01 if len(self._x) > len(self._weights) else 0.001
        # The margin keeps rounding from letting a miRNA in at the very first penalty.
        penalties = 1.001 * highest * lowest ** np.linspace(0, 1, self._precision.n_penalties)
        fits, counts, _ = self._follow(penalties, null[0], max(sizes))
        stalled = len(fits) < len(penalties)
        by_size: list[SparseFit | None] = []
        ends = np.maximum.accumulate(counts).searchsorted(sizes, "right")
        for size, end in zip(sizes, ends, strict=True):
            if end == 0 or (end == len(fits) and stalled):
                by_size.append(None)
            elif end == len(fits) or counts[end - 1] == size:
                by_size.append(self._sparse(fits[end - 1]))
            else:
                above, below = penalties[end - 1], penalties[end]
                by_size.append(self._between(fits[end - 1], above, below, size))
        return by_size

    def _between(self, fit: Floats, above: float, below: float, size: int) -> SparseFit:
        """Look for a fit of exactly ``size`` where one step of the path passed over it."""
        for _ in range(self._precision.most_halvings):
            middle = (above + below) / 2
            fits, counts, _ = self._follow(np.array([middle]), fit, size)
            if not len(fits) or counts[0] > size:
                below = middle
                continue
            fit, above = fits[0], middle
            if counts[0] == size:
                break
        return self._sparse(fit)

    def _follow(self, penalties: Floats, start: Floats, most: int) -> tuple[Floats, Ints, Floats]:
        problem = self._x, self._targets, self._weights, self._n_forced, self._l1_ratio
        penalties = np.array(penalties, dtype=np.float64)
        return _descend(*problem, penalties, start, int(most), self._precision.tolerance)

    def _sparse(self, fit: Floats) -> SparseFit:
        used = np.count_nonzero(fit[:, :-1], axis=0) > 0
        used[: self._n_forced] = True
        used[0] |= not used.any()  # a panel needs a member, even if it has no weight
        weights, intercepts = fit[:, :-1][:, used].T, fit[:, -1]
        if len(fit) == 1:
            return SparseFit(self._columns[used], weights * _HALVES, intercepts * _HALVES)
        return SparseFit(self._columns[used], weights, intercepts - intercepts.mean())


def _distinct(by_mirna: Floats, n_forced: int) -> Ints:
    """The forced miRNAs, and the others that repeat no earlier one."""
    fingerprints = np.empty(len(by_mirna))
    _mix(by_mirna, np.random.default_rng(0).random(size=len(by_mirna.T)), fingerprints)
    is_kept = np.arange(len(by_mirna)) < n_forced
    is_kept[np.unique(fingerprints, return_index=True)[1]] = True
    return np.flatnonzero(is_kept)


@compiled
def _mix(by_mirna: Floats, mixers: Floats, fingerprints: Floats) -> None:
    """Unlike a matrix product, this rounds every miRNA's sum alike, so copies get the same one."""
    for j in range(len(by_mirna)):
        fingerprints[j] = dot(by_mirna[j], mixers)


@compiled
def _descend(
    x: Floats,
    targets: Floats,
    weights: Floats,
    n_forced: int,
    l1_ratio: float,
    penalties: Floats,
    start: Floats,
    most: int,
    tolerance: float,
) -> tuple[Floats, Ints, Floats]:
    """Fit falling penalties in turn, until one uses over ``most`` miRNAs or fails to converge.

    ``x`` is (miRNAs, samples), ``targets`` (outputs, samples) is 0 or 1, and ``weights`` sum to 1.
    Returns the converged fits, how many miRNAs each uses, and the last one's slopes (outputs,
    miRNAs).
    """
    (n_mirnas, n), n_outputs = x.shape, len(targets)
    fits = np.empty((len(penalties), n_outputs, n_mirnas + 1))
    counts, slopes = np.zeros(len(penalties), np.intp), np.zeros((n_outputs, n_mirnas))
    scores, odds = np.empty((n_outputs, n)), np.empty((n_outputs, n))
    for step in range(len(penalties)):
        fit, l1, l2 = fits[step], penalties[step] * l1_ratio, penalties[step] * (1 - l1_ratio)
        _warm_start(fits, penalties, step, start)
        _score(x, fit, scores, odds)
        # The strong rule: a miRNA whose slope is far below the penalty will seldom enter next.
        bar = 2 * l1 - penalties[max(step - 1, 0)] * l1_ratio
        while True:
            members, n_members = _active_set(fit, slopes, n_forced, bar)
            if not _converge(
                x,
                targets,
                weights,
                members,
                n_members,
                n_forced,
                l1,
                l2,
                fit,
                scores,
                odds,
                tolerance,
            ):
                return fits[:step], counts[:step], slopes
            if not _any_missed(x, targets, weights, odds, n_forced, l1, bar, fit, slopes):
                break
        for j in range(n_mirnas):
            used = j < n_forced
            for k in range(n_outputs):
                used |= fit[k, j] != 0
            counts[step] += used
        if counts[step] > most:
            return fits[: step + 1], counts[: step + 1], slopes
    return fits, counts, slopes


@compiled
def _warm_start(fits: Floats, penalties: Floats, step: int, start: Floats) -> None:
    """Guess ``fits[step]`` by extrapolating the last two fits in the log of the penalty."""
    onward = 0.0
    if step > 1 and penalties[step - 2] > penalties[step - 1]:
        onward = np.log(penalties[step] / penalties[step - 1])
        onward = min(onward / np.log(penalties[step - 1] / penalties[step - 2]), 1.0)
    for k in range(start.shape[0]):
        for j in range(start.shape[1]):
            last = fits[step - 1, k, j] if step else start[k, j]
            guess = last + onward * (last - fits[step - 2, k, j]) if onward else last
            fits[step, k, j] = guess if guess * last > 0 else 0.0


@compiled
def _active_set(fit: Floats, slopes: Floats, n_forced: int, bar: float) -> tuple[Ints, Ints]:
    """For each output, the miRNAs that are forced, in use or steeper than ``bar``; and how many."""
    members, n_members = np.empty(slopes.shape, np.intp), np.zeros(len(slopes), np.intp)
    for k in range(slopes.shape[0]):
        for j in range(slopes.shape[1]):
            if j < n_forced or fit[k, j] != 0 or abs(slopes[k, j]) > bar:
                members[k, n_members[k]] = j
                n_members[k] += 1
    return members, n_members


@compiled
def _converge(
    x: Floats,
    targets: Floats,
    weights: Floats,
    members: Ints,
    n_members: Ints,
    n_forced: int,
    l1: float,
    l2: float,
    fit: Floats,
    scores: Floats,
    odds: Floats,
    tolerance: float,
) -> bool:
    """Improve each output in turn, on its active set, and say whether the fit settled."""
    residuals, curvatures = np.empty(len(weights)), np.empty(len(weights))
    for _ in range(_MOST_ROUNDS):
        gain = 0.0
        for k in range(len(fit)):
            _linearise(targets, weights, odds, k, residuals, curvatures)
            active = members[k, : n_members[k]]
            gain += _improve(
                x, active, n_forced, l1, l2, residuals, curvatures, fit[k], scores[k], tolerance
            )
            _exponentiate(scores[k], odds[k])
        if gain < tolerance * len(fit):
            return True
    return False


@compiled
def _any_missed(
    x: Floats,
    targets: Floats,
    weights: Floats,
    odds: Floats,
    n_forced: int,
    l1: float,
    bar: float,
    fit: Floats,
    slopes: Floats,
) -> bool:
    """Update ``slopes``, and say whether the strong rule left out a miRNA that should enter.

    Such a miRNA gets an infinite slope, which puts it in the next active set.
    """
    residuals, curvatures, missed = np.empty(len(weights)), np.empty(len(weights)), False
    for k in range(len(fit)):
        _linearise(targets, weights, odds, k, residuals, curvatures)
        for j in range(n_forced, len(x)):
            slope = dot(x[j], residuals)
            left_out = fit[k, j] == 0 and abs(slopes[k, j]) <= bar
            if left_out and abs(slope) > l1:
                missed, slope = True, np.inf
            slopes[k, j] = slope
    return missed


@compiled
def _exponentiate(scores: Floats, odds: Floats) -> None:
    for i in range(len(scores)):
        odds[i] = np.exp(min(max(scores[i], -300.0), 300.0))


@compiled
def _score(x: Floats, fit: Floats, scores: Floats, odds: Floats) -> None:
    """Fill ``scores`` (outputs, samples) with linear predictors, and ``odds`` with their exp."""
    for k in range(len(fit)):
        for i in range(x.shape[1]):
            scores[k, i] = fit[k, -1]
        for j in range(len(x)):
            weight = fit[k, j]
            if weight != 0:
                for i in range(x.shape[1]):
                    scores[k, i] += weight * x[j, i]
        _exponentiate(scores[k], odds[k])


@compiled
def _linearise(
    targets: Floats, weights: Floats, odds: Floats, k: int, residuals: Floats, curvatures: Floats
) -> None:
    """Each sample's first and second derivative of the loss by output ``k``."""
    n = len(weights)
    for i in range(n):
        curvatures[i] = len(odds) == 1  # a lone output competes with a score of zero
    for other in range(len(odds)):
        for i in range(n):
            curvatures[i] += odds[other, i]
    for i in range(n):
        probability = odds[k, i] / curvatures[i]
        residuals[i] = weights[i] * (targets[k, i] - probability)
        curvatures[i] = weights[i] * max(probability * (1 - probability), 1e-10)


@compiled
def _improve(
    x: Floats,
    members: Ints,
    n_forced: int,
    l1: float,
    l2: float,
    residuals: Floats,
    curvatures: Floats,
    fit: Floats,
    scores: Floats,
    tolerance: float,
) -> float:
    """One damped Newton step for one output. Returns the most that one coordinate gained."""
    n, size = len(scores), len(members)
    means, spreads, moves = np.zeros(size), np.zeros(size), np.zeros(size)
    mass = curvatures.sum()
    shift = residuals.sum() / mass
    for i in range(n):
        residuals[i] -= shift * curvatures[i]
    greatest = mass * shift**2
    for sweep in range(_MOST_SWEEPS):
        gain = 0.0
        for member in range(size):
            j = members[member]
            value = fit[j] + moves[member]
            if sweep and value == 0:
                continue
            threshold, ridge = (0.0, _FORCED_RIDGE) if j < n_forced else (l1, l2)
            slope = dot(x[j], residuals)
            if value == 0 and abs(slope) <= threshold:
                continue
            if not sweep:  # moving the intercept with each miRNA saves many sweeps
                means[member] = dot(x[j], curvatures) / mass
                spreads[member] = _weighted_squares(x[j], means[member], curvatures)
            stiffness = spreads[member] / _RELAXATION
            pull, mean = slope + stiffness * value, means[member]
            new = np.sign(pull) * max(abs(pull) - threshold, 0.0) / (stiffness + ridge)
            change, moves[member] = new - value, new - fit[j]
            for i in range(n):
                residuals[i] -= change * curvatures[i] * (x[j, i] - mean)
            shift -= change * mean
            gain = max(gain, spreads[member] * change**2)
        greatest = max(greatest, gain)
        if gain < max(tolerance, greatest / 1000):
            break
    _take_step(x, members, moves, shift, fit, scores)
    return float(greatest)


@compiled
def _weighted_squares(values: Floats, mean: float, weights: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += weights[i] * (values[i] - mean) ** 2
    return total


@compiled
def _take_step(
    x: Floats, members: Ints, moves: Floats, shift: float, fit: Floats, scores: Floats
) -> None:
    """Move the members' coefficients by ``moves`` and the intercept by ``shift``, or part way."""
    n, size = len(scores), len(members)
    changes, reach = np.zeros(n), 0.0
    for member in range(size):
        j, move = members[member], moves[member]
        if move != 0:
            for i in range(n):
                changes[i] += move * x[j, i]
    for i in range(n):
        reach = max(reach, abs(changes[i] + shift))
    # Curvature grows at most e-fold per unit of score, so a step this long always lowers the loss.
    length = 1.0 if reach <= 1 else np.log1p(reach) / reach
    for i in range(n):
        scores[i] += length * (changes[i] + shift)
    for member in range(size):
        fit[members[member]] += length * moves[member]
    fit[-1] += length * shift
