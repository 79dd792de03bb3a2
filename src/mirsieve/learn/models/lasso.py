"""The lasso and elastic-net path of a training set, by penalty or by number of miRNAs."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.models import descent
from mirsieve.learn.models.base import Training

_N_PENALTIES = 100
_MOST_HALVINGS = 12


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

    def __init__(self, training: Training, l1_ratio: float) -> None:
        self._l1_ratio, self._n_forced = float(l1_ratio), int(training.n_forced)
        self._columns = _distinct(training.x, self._n_forced)
        self._x = np.ascontiguousarray(training.x.T[self._columns], dtype=np.float64)
        self._weights = training.weights / training.weights.sum()
        outputs = [1] if training.n_classes == 2 else range(training.n_classes)
        self._targets = np.array([training.y == label for label in outputs], dtype=np.float64)
        self._empty = np.zeros((len(outputs), len(self._columns) + 1))

    def at(self, penalties: Floats) -> list[SparseFit]:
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
        penalties = 1.001 * highest * lowest ** np.linspace(0, 1, _N_PENALTIES)
        fits, counts, _ = self._follow(penalties, null[0], max(sizes))
        stalled = len(fits) < len(penalties)
        found: list[SparseFit | None] = []
        for size, end in zip(
            sizes, np.maximum.accumulate(counts).searchsorted(sizes, "right"), strict=True
        ):
            if end == 0 or (end == len(fits) and stalled):
                found.append(None)
            elif end == len(fits) or counts[end - 1] == size:
                found.append(self._sparse(fits[end - 1]))
            else:
                found.append(self._between(fits[end - 1], penalties[end - 1], penalties[end], size))
        return found

    def _between(self, fit: Floats, above: float, below: float, size: int) -> SparseFit:
        """Look for a fit of exactly ``size`` where one step of the path passed over it."""
        for _ in range(_MOST_HALVINGS):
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
        return descent.follow(*problem, np.array(penalties, dtype=np.float64), start, int(most))

    def _sparse(self, fit: Floats) -> SparseFit:
        used = np.count_nonzero(fit[:, :-1], axis=0) > 0
        used[: self._n_forced] = True
        used[0] |= not used.any()  # a panel needs a member, even if it has no weight
        weights, intercepts = fit[:, :-1][:, used].T, fit[:, -1]
        if len(fit) == 1:
            weights, intercepts = weights * [-0.5, 0.5], intercepts * [-0.5, 0.5]
        return SparseFit(self._columns[used], weights, intercepts - intercepts.mean())


def _distinct(x: Floats, n_forced: int) -> Ints:
    """The forced columns, and the others that repeat no earlier one."""
    # Whole-number arithmetic on the bit patterns gives equal columns exactly equal fingerprints.
    bits = np.asarray(x, dtype=np.float64).view(np.uint64)
    mixers = np.random.default_rng(0).integers(1 << 63, size=len(x), dtype=np.uint64) | np.uint64(1)
    fingerprints = np.einsum("i,ij->j", mixers, bits ^ (bits >> np.uint64(32)))
    return np.union1d(np.arange(n_forced), np.unique(fingerprints, return_index=True)[1])
