"""Shuffling a number that differs between a patient's own samples, such as age at each visit."""

from dataclasses import dataclass
from math import exp, lgamma, log
from typing import Self

import numpy as np

from mirsieve.core.arrays import Ints
from mirsieve.evaluate.shuffles import MOST_COUNTED


@dataclass(frozen=True, eq=False)
class Exchanger:
    """Patients with as many samples in each batch exchange all their values, in any order.

    Swapping within patients alone would keep what sets one patient apart from another, which is
    most of what there is to predict.
    """

    values: Ints  # (samples,) codes of the outcome
    owners: Ints
    batches: Ints
    kinds: Ints  # patients alike in all that no shuffle changes

    @classmethod
    def of(cls, values: Ints, patients: Ints, batches: Ints | None = None) -> Self:
        """Work out who may be exchanged with whom."""
        owners = np.unique(patients, return_inverse=True)[1]
        batches = np.zeros_like(values) if batches is None else batches
        layout = np.zeros((owners.max() + 1, batches.max() + 1), np.int32)
        np.add.at(layout, (owners, batches), 1)
        kinds = np.unique(layout, axis=0, return_inverse=True)[1].ravel()
        return cls(values, owners, batches, kinds[owners])

    def draw(self, rng: np.random.Generator) -> Ints:
        """The sample whose outcome each sample takes."""
        places = rng.random(self.owners.max() + 1)[self.owners]
        sources = np.empty(len(places), np.intp)
        drawn = np.lexsort((rng.random(len(places)), self.batches, places, self.kinds))
        sources[np.lexsort((self.batches, self.owners, self.kinds))] = drawn
        return sources

    def count(self) -> int:
        """How many arrangements there are, the real one among them, up to `MOST_COUNTED`."""
        rows = np.column_stack([self.owners, self.batches, self.values])
        rows = rows[np.lexsort(rows.T[::-1])]
        series = np.split(rows[:, 1:], np.flatnonzero(np.diff(rows[:, 0])) + 1)
        alike = np.array([own.tobytes().hex() for own in series])
        kinds = self.kinds[np.unique(self.owners, return_index=True)[1]]
        orders = _orders(kinds) - _orders(alike) + _orders(rows[:, :2]) - _orders(rows)
        return round(exp(min(orders, log(MOST_COUNTED))))

    def describe(self) -> str:
        """A sentence for a methods section."""
        where = " in each batch" if self.batches.any() else ""
        return (
            f"Outcomes were exchanged between patients with equally many samples{where}, and "
            "swapped among each patient's own."
        )


def _orders(items: Ints) -> float:
    """The log of the ways to reorder equal items among themselves."""
    return sum(lgamma(n + 1) for n in np.unique(items, axis=0, return_counts=True)[1].tolist())
