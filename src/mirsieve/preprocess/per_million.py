"""What each sample of an abundance table gives by itself, worked out once for all folds."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.preprocess.filter import found
from mirsieve.preprocess.normalise import learn_normaliser, one_read

_BLOCK = 1 << 18


class PerMillion:
    """A quicker way to normalise by totals, for a table with no gap and no value below 0.

    Detection and a sample's total owe nothing to other samples. Only the pseudocount is learned,
    from each fold's own training rows, and the logs are kept for each value that it takes.
    """

    def __init__(self, values: Floats) -> None:
        self._values, self._totals = values, values.sum(axis=1)
        self._seen = np.packbits(found(values, "counts").T, axis=1)
        self._logs: dict[float, Floats] = {}

    def detected(self, rows: Ints, share: float) -> Mask:
        """The miRNAs that are found in ``share`` of the ``rows``."""
        chosen = np.zeros(len(self._values), np.bool_)
        chosen[rows] = True
        counts = np.bitwise_count(self._seen & np.packbits(chosen)).sum(axis=1, dtype=np.int32)
        enough: Mask = counts >= max(share * len(rows), 1)
        return enough

    def logs(self, training_rows: Ints) -> Floats:
        """Every sample's normalised logs (samples, miRNAs), in single precision."""
        values = self._values
        pseudocount = one_read(values, self._totals, training_rows)
        if pseudocount not in self._logs:
            normaliser = learn_normaliser(values, "counts", "low", "total")
            normaliser = normaliser.model_copy(update={"pseudocount": pseudocount})
            logs: Floats = np.empty(values.shape, np.float32, "F")
            step = max(_BLOCK // values.shape[1], 1)
            for start in range(0, len(values), step):
                logs[start : start + step] = normaliser.apply(values[start : start + step])
            self._logs[pseudocount] = logs
        return self._logs[pseudocount]
