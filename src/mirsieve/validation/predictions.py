"""What a classifier said of samples it had not seen, in the one form that every metric reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from mirsieve.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from mirsieve.search.dataset import Dataset
    from mirsieve.validation.nested import Split


def totals(groups: Ints, weights: Floats, n_groups: int = 0) -> Floats:
    """The sum of the weights in each group."""
    return np.asarray(np.bincount(groups, weights, n_groups), np.float64)


class Judged(Protocol):
    """A split and what was said of its test rows: an `OuterFold`, or a baseline's like."""

    @property
    def split(self) -> Split: ...
    @property
    def logits(self) -> Floats: ...
    @property
    def calls(self) -> Ints: ...


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row for each sample and repeat. A held-out set is one fold of one repeat."""

    logits: Floats  # (rows, classes)
    calls: Ints
    y: Ints
    patients: Ints
    weights: Floats  # over all repeats, a patient's rows of one class add up to 1
    batches: Ints
    folds: Ints  # numbered through all repeats
    repeats: Ints

    @classmethod
    def of(cls, data: Dataset, folds: Sequence[Judged]) -> Predictions:
        """Stack the test rows of outer folds."""
        rows = np.concatenate([fold.split.test for fold in folds])
        number = np.repeat(np.arange(len(folds)), [len(fold.split.test) for fold in folds])
        return cls(
            logits=np.concatenate([fold.logits for fold in folds]),
            calls=np.concatenate([fold.calls for fold in folds]),
            y=data.y[rows],
            patients=data.patients[rows],
            weights=data.weights[rows] / np.bincount(rows)[rows],
            batches=np.zeros_like(rows) if data.batches is None else data.batches[rows],
            folds=number,
            repeats=np.unique([fold.split.repeat for fold in folds], return_inverse=True)[1][
                number
            ],
        )

    @cached_property
    def n_patients(self) -> Floats:
        """In each class."""
        return totals(self.y, self.weights, self.logits.shape[1]).round(9)

    def weights_at(self, mix: Floats) -> Floats:
        """Weights that add up to each class's share in ``mix``."""
        return self.weights * mix[self.y] / self.n_patients[self.y]

    def by_patient(self, influence: Floats) -> Floats:
        """Add up the rows' parts in a statistic's error, (repeats, patients).

        They are centred within each class, since a study fixes the sizes of its classes.
        """
        of_class = totals(self.y, influence)[self.y]
        sizes = self.n_patients[self.y]
        centred = influence - of_class * self.weights / sizes
        unbiased = centred * np.sqrt(sizes / np.maximum(sizes - 1, 1))
        shape = (self.repeats.max() + 1, self.patients.max() + 1)
        cell = self.repeats * shape[1] + self.patients
        return totals(cell, unbiased, shape[0] * shape[1]).reshape(shape)

    def variance(self, influence: Floats) -> float:
        """Of the statistic of one repeat, with patients as the independent units."""
        parts = self.by_patient(influence)
        return float((parts**2).sum() * len(parts))
