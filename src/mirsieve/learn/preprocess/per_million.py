"""What each sample of an abundance table gives by itself, worked out once for all folds."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.words import Missing, Scale
from mirsieve.learn.preprocess.filter import found
from mirsieve.learn.preprocess.normalise import (
    Normaliser,
    across_depths,
    detection_limits,
    one_read,
)

_BLOCK = 1 << 16


class PerMillion:
    """A quicker way to normalise by totals, for a table with no gap and no value below 0.

    Detection and a sample's total owe nothing to other samples. Only the pseudocount is learned,
    from each fold's own training rows, and the logs are kept for each value that it takes.
    """

    def __init__(self, values: Floats, scale: Scale, missing: Missing) -> None:
        self._scale, self._missing = scale, missing
        self._values, self._totals = values, values.sum(axis=1)
        self._seen = np.packbits(found(values, scale).T, axis=1)
        step = max(_BLOCK // values.shape[1], 1)
        self._blocks = [slice(start, start + step) for start in range(0, len(values), step)]
        limits = (detection_limits(values[at], self._totals[at]) for at in self._blocks)
        self._limits = np.concatenate(list(limits))
        self._logs: dict[float, Floats] = {}

    def detected(self, rows: Ints, share: float) -> Mask:
        """The miRNAs that are found in ``share`` of the ``rows``."""
        chosen = np.zeros(len(self._values), np.bool_)
        chosen[rows] = True
        counts = np.bitwise_count(self._seen & np.packbits(chosen)).sum(axis=1, dtype=np.int32)
        enough: Mask = counts >= max(share * len(rows), 1)
        return enough

    def normaliser(self, rows: Ints) -> Normaliser:
        """What `learn_normaliser` would learn from these ``rows``, without a copy of them."""
        chosen = np.bincount(rows, minlength=len(self._values))
        means = chosen.astype(np.float64) @ self._values / len(rows)
        return Normaliser(
            scale=self._scale,
            missing=self._missing,
            method="total",
            over=np.flatnonzero(means),
            reference=np.empty(0),
            typical=means[means > 0],
            pseudocount=self._pseudocount(rows),
            last_cycle=None,
        )

    def logs(self, training_rows: Ints) -> Floats:
        """Every sample's normalised logs (samples, miRNAs), in single precision."""
        values = self._values
        pseudocount = self._pseudocount(training_rows)
        if pseudocount not in self._logs:
            logs: Floats = np.empty(values.shape, np.float32, "F")
            factors = 1e6 / np.where(self._totals > 0, self._totals, 1.0)[:, None]
            for at in self._blocks:
                logs[at] = np.log2(values[at] * factors[at] + pseudocount)
            self._logs[pseudocount] = logs
        return self._logs[pseudocount]

    def _pseudocount(self, rows: Ints) -> float:
        return one_read(self._limits[rows[across_depths(self._totals[rows])]])
