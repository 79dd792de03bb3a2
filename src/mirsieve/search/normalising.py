"""One fold's normalisation: learned from its training rows, and applied to any."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.words import Normalisation
from mirsieve.learn.preprocess.filter import detected
from mirsieve.learn.preprocess.normalise import Normaliser, learn_normaliser, usual_method
from mirsieve.learn.preprocess.per_million import PerMillion
from mirsieve.search.dataset import Dataset

_BLOCK = 1 << 17  # values gathered at once, few enough to stay in the cache


@dataclass(frozen=True, eq=False)
class Normalising:
    """Logs come from the normaliser, or where folds can share them from the data's own store."""

    data: Dataset
    rows: Ints  # for training
    source: Normaliser | Floats

    @classmethod
    def of(
        cls, data: Dataset, rows: Ints, method: Normalisation | None, references: Ints, share: float
    ) -> tuple[Self, Mask]:
        """Also returns the miRNAs that are detected in ``share`` of the training ``rows``."""
        by_totals = (
            data.scale != "ct" and (method or usual_method(data.values, data.scale)) == "total"
        )
        if by_totals and data.per_million:
            logs = data.per_million.logs(rows)
            return cls(data, rows, logs), data.per_million.detected(rows, share)
        values = data.values[rows]
        normaliser = learn_normaliser(
            values, data.scale, data.missing, method, references.tolist(), data.undetected
        )
        return cls(data, rows, normaliser), detected(values, data.scale, data.missing, share)

    def normaliser(self) -> Normaliser:
        """What a panel stores."""
        if isinstance(self.source, Normaliser):
            return self.source
        return cast("PerMillion", self.data.per_million).normaliser(self.rows)

    def logs(self, columns: Ints, rows: Ints, centre: Floats | None = None) -> Floats:
        """(rows, columns) in single precision, with each miRNA's values together in memory.

        A well that was never run gets the ``centre``, by default that of these rows.
        """
        if isinstance(self.source, Normaliser):
            logs = self.source.apply(self.data.values, columns, rows)
            return self.data.imputed(logs, rows, columns, centre).astype(np.float32, order="F")
        by_mirna: Floats = np.empty((len(columns), len(rows)), np.float32)
        step = max(_BLOCK // len(self.source), 1)
        for at in (slice(start, start + step) for start in range(0, len(columns), step)):
            self.source.T[columns[at]].take(rows, axis=1, out=by_mirna[at], mode="clip")
        return by_mirna.T
