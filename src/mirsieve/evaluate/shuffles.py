"""Shuffling labels in ways that keep a study's patients and batches as they are.

Shuffling a number that differs between a patient's own samples, such as age at each visit.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, lgamma, log
from typing import Self

import numpy as np

from mirsieve.core.arrays import Ints, Mask

MOST_COUNTED = 10**9


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Units exchange labels within their block.

    A patient of one outcome is a unit, in a block with those who have as many samples in each
    batch. A patient of several outcomes is a block, and each of their samples a unit.
    """

    units: Ints  # (samples,)
    blocks: Ints  # (units,) rising
    labels: Ints  # (units,)
    first: Ints  # (units,) a sample of each
    kinds: Ints  # (samples,) patients alike in all that no shuffle changes
    mixed: Mask  # (samples,) of a patient with several outcomes
    batched: bool

    @classmethod
    def of(cls, y: Ints, patients: Ints, batches: Ints | None = None) -> Shuffler:
        """Work out what may be exchanged with what."""
        owner = np.unique(patients, return_inverse=True)[1]
        batch = np.zeros_like(y) if batches is None else batches
        layout = np.zeros((owner.max() + 1, batch.max() + 1), np.int32)
        np.add.at(layout.ravel(), owner * layout.shape[1] + batch, 1)
        some_label = np.empty(len(layout), np.intp)
        some_label[owner] = y
        several = np.bincount(owner, y != some_label[owner]) > 0
        kind = np.unique(np.column_stack([several, layout]), axis=0, return_inverse=True)[1].ravel()
        mixed = several[owner]
        block = np.where(mixed, len(kind) + owner, kind[owner])
        member = np.where(mixed, np.arange(len(y)), owner)
        _, first, units = np.unique(block * len(y) + member, return_index=True, return_inverse=True)
        return cls(units, block[first], y[first], first, kind[owner], mixed, batches is not None)

    def draw(self, rng: np.random.Generator) -> Ints:
        """The sample whose outcome each sample takes, in any allowed arrangement alike."""
        return self.first[np.lexsort((rng.random(len(self.blocks)), self.blocks))][self.units]

    def count(self) -> int:
        """How many arrangements there are, the real one among them, up to `MOST_COUNTED`."""
        cells = self.blocks * (self.labels.max() + 1) + self.labels
        orders, alike = (
            sum(lgamma(n + 1) for n in np.unique(groups, return_counts=True)[1])
            for groups in (self.blocks, cells)
        )
        return round(exp(min(orders - alike, log(MOST_COUNTED))))

    def describe(self) -> str:
        """A sentence for a methods section."""
        if self.mixed.all():
            return "Labels were swapped among each patient's own samples."
        sizes = np.bincount(self.units[~self.mixed])
        how = "exchanged between patients"
        if len(np.unique(sizes[sizes > 0])) > 1:
            how += " with equally many samples"
        if self.batched:
            how += " in the same batch"
        if sizes.max() > 1:
            how += ", a patient's samples moving together"
        if self.mixed.any():
            return (
                "Labels were swapped among the samples of each patient with more than one class, "
                f"and otherwise {how}."
            )
        return f"Labels were {how}."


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
