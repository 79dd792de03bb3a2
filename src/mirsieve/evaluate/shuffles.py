"""Shuffling labels in ways that keep a study's patients and batches as they are."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, lgamma, log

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
