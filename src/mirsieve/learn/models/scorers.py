"""Fitted models as plain numbers: what a panel stores. NumPy only, so that predict starts fast.

Every scorer has ``shape``, its numbers of miRNAs and classes, and ``scores``, which takes
(samples, miRNAs) to (samples, classes). A row's scores never depend on the other rows, bit for bit.
"""

from itertools import combinations
from math import isqrt
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats
from mirsieve.core.records import Cube, Matrix, Record, Vector

_BLOCK = 1 << 15  # kernel values held at once, few enough to stay in the cache


class _Scorer(Record):
    @property
    def holds_samples(self) -> bool:
        """Whether the stored numbers include training samples' own values."""
        return False


class Linear(_Scorer):
    """A weighted sum for each class.

    >>> Linear(weights=[[-1, 1], [0, 2]], intercepts=[0.5, 0]).scores(np.array([[1.0, 2.0]]))
    array([[-0.5,  5. ]])
    """

    kind: Literal["linear"] = "linear"
    weights: Matrix  # (miRNAs, classes)
    intercepts: Vector  # (classes,)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.weights.shape[1] != len(self.intercepts):
            raise ValueError("weights and intercepts differ in their number of classes")
        _check_size(self.shape, fewest_scores=1)
        return self

    @property
    def shape(self) -> tuple[int, int]:
        """The number of miRNAs and of classes."""
        return len(self.weights), len(self.intercepts)

    def scores(self, x: Floats) -> Floats:
        """(samples, miRNAs) to (samples, classes)."""
        return _product(x, self.weights) + self.intercepts


class Quadratic(_Scorer):
    """A normal density for each class, on the log scale."""

    kind: Literal["quadratic"] = "quadratic"
    means: Matrix  # (classes, miRNAs)
    axes: Cube  # (classes, miRNAs, axes): the covariance's eigenvectors
    variances: Matrix  # (classes, axes)
    priors: Vector  # (classes,)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        size, n_classes = self.shape
        _check_size(self.shape)
        shapes = self.axes.shape, self.variances.shape, self.priors.shape
        if shapes != ((n_classes, size, size), (n_classes, size), (n_classes,)):
            raise ValueError("means, axes, variances and priors differ in shape")
        if self.variances.min() <= 0 or self.priors.min() <= 0:
            raise ValueError("variances and priors must be positive")
        if np.abs(self.axes).max() > 2 or not np.allclose(
            self.axes @ self.axes.mT, np.eye(size), atol=1e-6
        ):
            raise ValueError("axes must be of unit length and at right angles")
        return self

    @property
    def shape(self) -> tuple[int, int]:
        """The number of miRNAs and of classes."""
        return self.means.shape[1], len(self.means)

    def scores(self, x: Floats) -> Floats:
        """(samples, miRNAs) to (samples, classes)."""
        distances = [
            _product(_product(x - mean, axes) ** 2, 1 / variances[:, None])
            for mean, axes, variances in zip(self.means, self.axes, self.variances, strict=True)
        ]
        offsets = np.log(self.priors) - np.log(self.variances).sum(axis=1) / 2
        scores: Floats = offsets - np.hstack(distances) / 2
        return scores


class _OneVsOne(_Scorer):
    """A margin for each pair of classes, in the order that `worst_margins` takes."""

    weights: Matrix  # (terms, pairs)
    intercepts: Vector  # (pairs,)

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        pairs, n_classes = len(self.intercepts), self._n_classes
        if self.weights.shape[1] != pairs or n_classes * (n_classes - 1) != 2 * pairs:
            raise ValueError("weights and intercepts must have one entry per pair of classes")
        _check_size((len(self.weights), n_classes))
        return self

    @property
    def _n_classes(self) -> int:
        return isqrt(2 * len(self.intercepts)) + 1

    def _decide(self, terms: Floats) -> Floats:
        return worst_margins(_product(terms, self.weights) + self.intercepts, self._n_classes)


class Pairwise(_OneVsOne):
    """A weighted sum of the miRNAs for each pair of classes."""

    kind: Literal["pairwise"] = "pairwise"

    @property
    def shape(self) -> tuple[int, int]:
        """The number of miRNAs and of classes."""
        return len(self.weights), self._n_classes

    def scores(self, x: Floats) -> Floats:
        """(samples, miRNAs) to (samples, classes)."""
        return self._decide(x)


class Kernel(_OneVsOne):
    """A weighted sum of RBF kernels on some training samples, for each pair of classes."""

    kind: Literal["kernel"] = "kernel"
    support: Matrix  # (training samples, miRNAs)
    gamma: float = Field(gt=0, strict=True)

    @model_validator(mode="after")
    def _check_support(self) -> Self:
        if len(self.support) != len(self.weights):
            raise ValueError("support and weights differ in their number of samples")
        _check_size(self.shape)
        return self

    @property
    def holds_samples(self) -> bool:
        """Whether the stored numbers include training samples' own values."""
        return True

    @property
    def shape(self) -> tuple[int, int]:
        """The number of miRNAs and of classes."""
        return self.support.shape[1], self._n_classes

    def scores(self, x: Floats) -> Floats:
        """(samples, miRNAs) to (samples, classes)."""
        blocks = np.array_split(x, len(x) * len(self.support) // _BLOCK + 1)
        return np.vstack([self._decide(self._kernel(block)) for block in blocks])

    def _kernel(self, x: Floats) -> Floats:
        distances = np.zeros((len(x), len(self.support)))
        for values, support in zip(x.T, self.support.T, strict=True):
            distances += (values[:, None] - support) ** 2
        return np.exp(-self.gamma * distances)


Scorer = Annotated[Linear | Quadratic | Pairwise | Kernel, Field(discriminator="kind")]


def worst_margins(margins: Floats, n_classes: int) -> Floats:
    """Score each class by its worst margin against any other: (..., pairs) to (..., classes).

    Pairs run (0, 1), (0, 2), ... (1, 2), ..., and a positive margin favours the later class. Unlike
    a count of votes this is continuous, yet it names the same class whenever one beats all others.

    >>> worst_margins(np.array([2.0, 1.0, -0.5]), 3)
    array([-2. ,  0.5, -0.5])
    """
    scores = np.full((*margins.shape[:-1], n_classes), np.inf)
    for pair, (earlier, later) in enumerate(combinations(range(n_classes), 2)):
        scores[..., earlier] = np.minimum(scores[..., earlier], -margins[..., pair])
        scores[..., later] = np.minimum(scores[..., later], margins[..., pair])
    return scores


def _product(x: Floats, weights: Floats) -> Floats:
    # Not BLAS or sum(), whose rounding varies with the number of rows and their layout in memory.
    total = np.zeros((weights.shape[1], len(x)))
    for values, row in zip(np.ascontiguousarray(x.T), weights, strict=True):
        total += row[:, None] * values
    return np.ascontiguousarray(total.T)


def _check_size(shape: tuple[int, int], fewest_scores: int = 2) -> None:
    if shape[0] < 1 or shape[1] < fewest_scores:
        raise ValueError("a model needs at least one miRNA and a score for each class")
