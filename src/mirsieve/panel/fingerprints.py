"""Recognising training samples by hashes of their profiles, without keeping ids or values."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Self

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import Scale
from mirsieve.core.records import Record
from mirsieve.preprocess.normalise import ABUNDANCES

_STEPS_PER_DOUBLING = 200


class Fingerprints(Record):
    """A hash of the proportions among some miRNAs, for each training sample."""

    mirnas: tuple[str, ...]
    hashes: tuple[str, ...]

    @classmethod
    def of(cls, mirnas: Sequence[str], values: Floats, scale: Scale) -> Self:
        """From ``values`` (samples, those miRNAs). Sorted, so that they say nothing of order."""
        return cls(mirnas=tuple(mirnas), hashes=tuple(sorted(set(_hashes(values, scale)) - {""})))

    def recognise(self, values: Floats, scale: Scale) -> Mask:
        """Which rows of ``values`` were among the training samples."""
        known = set(self.hashes)
        return np.array([found in known for found in _hashes(values, scale)], dtype=bool)


def _hashes(values: Floats, scale: Scale) -> list[str]:
    """Equal for counts and for their RPM. Empty where too little was detected to tell."""
    if scale in ABUNDANCES:
        values = np.log2(np.where(values > 0, values, np.nan))
    steps = (values - np.fmax.reduce(values, axis=1, keepdims=True)) * _STEPS_PER_DOUBLING
    # The offset keeps values with few decimals off the rounding boundaries.
    codes = np.floor(np.nan_to_num(steps, nan=1, neginf=1) + 0.318).astype("<i8")
    return [
        blake2b(row.tobytes(), digest_size=8).hexdigest() if (row < 0).sum() >= 4 else ""
        for row in codes
    ]
