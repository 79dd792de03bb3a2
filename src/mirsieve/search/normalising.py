"""One fold's normalisation: learned from its training rows, and applied to any."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.words import Normalisation
from mirsieve.preprocess.filter import detected
from mirsieve.preprocess.normalise import Normaliser, learn_normaliser, usual_method
from mirsieve.search.dataset import Dataset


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
        data = self.data
        return learn_normaliser(data.values[self.rows], data.scale, data.missing, "total")

    def logs(self, columns: Ints, rows: Ints, centre: Floats | None = None) -> Floats:
        """(rows, columns) in single precision, with each miRNA's values together in memory.

        A well that was never run gets the ``centre``, by default that of these rows.
        """
        if isinstance(self.source, Normaliser):
            logs = self.source.apply(self.data.values, columns, rows)
            return self.data.imputed(logs, rows, columns, centre).astype(np.float32, order="F")
        by_mirna: Floats = self.source.T[columns].take(rows, axis=1)
        return by_mirna.T
