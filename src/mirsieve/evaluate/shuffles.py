"""Shuffling outcomes in ways that keep a study's patients and batches as they are.

`Shuffler` serves classes, and any outcome that is one per patient. `Exchanger` serves a number
that differs between a patient's own samples, such as age at each visit.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, lgamma, log
from typing import Self

import numpy as np

from mirsieve.core.arrays import Ints, Mask

MOST_COUNTED = 10**9  # arrangements; only a small number is ever of interest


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
        patient = np.unique(patients, return_inverse=True)[1]
        layout = _samples_per_batch(patient, np.zeros_like(y) if batches is None else batches)
        some_label = np.empty(len(layout), np.intp)
        some_label[patient] = y
        has_several = np.bincount(patient, y != some_label[patient]) > 0
        kind = _row_codes(np.column_stack([has_several, layout]))
        mixed = has_several[patient]
        # The numbers of mixed patients' own blocks follow those of the kinds.
        block = np.where(mixed, len(kind) + patient, kind[patient])
        unit = np.where(mixed, np.arange(len(y)), patient)
        _, first, units = np.unique(block * len(y) + unit, return_index=True, return_inverse=True)
        return cls(units, block[first], y[first], first, kind[patient], mixed, batches is not None)

    def draw(self, rng: np.random.Generator) -> Ints:
        """The sample whose outcome each sample takes, in any allowed arrangement alike."""
        return self.first[np.lexsort((rng.random(len(self.blocks)), self.blocks))][self.units]

    def count(self) -> int:
        """How many arrangements there are, the real one among them, up to `MOST_COUNTED`."""
        cells = self.blocks * (self.labels.max() + 1) + self.labels
        return _capped_count(_log_orders(self.blocks) - _log_orders(cells))

    def describe(self, subject: str = "Labels") -> str:
        """A sentence for a methods section."""
        if self.mixed.all():
            return f"{subject} were swapped among each patient's own samples."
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
                f"{subject} were swapped among the samples of each patient with more than one "
                f"class, and otherwise {how}."
            )
        return f"{subject} were {how}."


@dataclass(frozen=True, eq=False)
class Exchanger:
    """Patients with as many samples in each batch exchange all their values, in any order.

    Swapping within patients alone would keep what sets one patient apart from another, which is
    most of what there is to predict.
    """

    values: Ints  # (samples,) codes of the outcome
    owners: Ints  # each sample's patient, numbered from 0
    batches: Ints
    kinds: Ints  # patients alike in all that no shuffle changes

    @classmethod
    def of(cls, values: Ints, patients: Ints, batches: Ints | None = None) -> Self:
        """Work out who may be exchanged with whom."""
        owners = np.unique(patients, return_inverse=True)[1]
        batches = np.zeros_like(values) if batches is None else batches
        kinds = _row_codes(_samples_per_batch(owners, batches))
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
        alike = np.array([of_patient.tobytes().hex() for of_patient in series])
        kinds = self.kinds[np.unique(self.owners, return_index=True)[1]]
        between_patients = _log_orders(kinds) - _log_orders(alike)
        within_patients = _log_orders(rows[:, :2]) - _log_orders(rows)
        return _capped_count(between_patients + within_patients)

    def describe(self, subject: str = "Labels") -> str:
        """A sentence for a methods section."""
        where = " in each batch" if self.batches.any() else ""
        return (
            f"{subject} were exchanged between patients with equally many samples{where}, and "
            "swapped among each patient's own."
        )


def _log_orders(items: Ints) -> float:
    """The log of the ways to reorder equal items among themselves."""
    return sum(lgamma(n + 1) for n in np.unique(items, axis=0, return_counts=True)[1].tolist())


def _capped_count(log_count: float) -> int:
    return round(exp(min(log_count, log(MOST_COUNTED))))


def _samples_per_batch(patients: Ints, batches: Ints) -> Ints:
    """How many samples each patient has in each batch: (patients, batches)."""
    counts = np.zeros((patients.max() + 1, batches.max() + 1), np.intp)
    np.add.at(counts, (patients, batches), 1)
    return counts


def _row_codes(table: Ints) -> Ints:
    """A number for each row, which equal rows share."""
    return np.unique(table, axis=0, return_inverse=True)[1].ravel()
