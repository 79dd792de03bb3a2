"""One fold's normalised levels, gathered where possible from logs that all folds share.

A search gathers a training table some two hundred times, so the loops that do it are compiled.
"""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask, compiled
from mirsieve.core.options.words import Normalisation
from mirsieve.learn.detection import detected
from mirsieve.learn.normalise import Normaliser, PerMillion, learn_normaliser, usual_method
from mirsieve.learn.standardise import Standardiser, standardised
from mirsieve.search.dataset import Dataset

_standardised = compiled(standardised)


@dataclass(frozen=True, eq=False)
class FoldNormaliser:
    """One fold's normalisation. Its tables are in single precision and Fortran order."""

    data: Dataset
    rows: Ints  # for training
    learned: Normaliser | None  # None if it is by totals, which is learned only for a panel
    shared: Floats | None  # every sample's logs, if other folds have the same

    @classmethod
    def of(
        cls,
        data: Dataset,
        rows: Ints,
        sample: Ints,
        method: Normalisation | None,
        references: Ints,
        share: float,
    ) -> tuple[Self, Mask]:
        """Learn from training ``rows``, or from a ``sample`` of them where all would be slow.

        Also returns the miRNAs that are detected in ``share`` of them.
        """
        by_totals = (
            data.scale != "ct" and (method or usual_method(data.values, data.scale)) == "total"
        )
        if by_totals and data.per_million:
            logs = data.per_million.logs(rows)
            return cls(data, rows, None, logs), data.per_million.detected(rows, share)
        values = data.values[sample]
        learned = learn_normaliser(
            values, data.scale, data.missing, method, references.tolist(), data.undetected
        )
        as_stored = data.scale == "log" and learned.method == "none" and data.not_run is None
        normalisation = cls(data, rows, learned, data.by_mirna if as_stored else None)
        return normalisation, detected(values, data.scale, data.missing, share)

    def normaliser(self) -> Normaliser:
        """What a panel stores."""
        return self.learned or cast("PerMillion", self.data.per_million).normaliser(self.rows)

    def logs(self, columns: Ints, rows: Ints, centre: Floats | None = None) -> Floats:
        """(rows, columns). A well that was never run gets the ``centre``, or that of these rows."""
        if self.shared is None:
            logs = cast("Normaliser", self.learned).apply(self.data.values, columns, rows)
            return self.data.imputed(logs, rows, columns, centre).astype(np.float32, order="F")
        by_mirna: Floats = np.empty((len(columns), len(rows)), np.float32)
        _gather(self.shared.T, columns, rows.astype(np.uintp), by_mirna)
        return by_mirna.T

    def standardised(
        self, columns: Ints, rows: Ints, standardiser: Standardiser, memory: Floats | None = None
    ) -> Floats:
        """(rows, columns), by a ``standardiser`` of those columns."""
        logs = self.shared
        if logs is None:
            logs = self.logs(columns, rows, standardiser.centre)
            columns, rows = np.arange(len(columns)), np.arange(len(rows))
        return gather_standardised(logs, columns, rows, standardiser, memory)


def gather_standardised(
    logs: Floats, columns: Ints, rows: Ints, standardiser: Standardiser, memory: Floats | None
) -> Floats:
    """``standardiser.apply(logs[rows][:, columns])`` in one pass, and in any given ``memory``."""
    size = len(columns) * len(rows)
    flat: Floats = np.empty(size, np.float32) if memory is None else memory[:size]
    by_mirna = flat.reshape(len(columns), len(rows))
    fill: Floats = np.asarray(standardiser.fill, np.float32)
    terms = standardiser.terms(np.float32)
    _gather_standardised(logs.T, columns, rows.astype(np.uintp), fill, terms, by_mirna)
    return by_mirna.T


@compiled
def _gather(by_mirna: Floats, columns: Ints, rows: Ints, gathered: Floats) -> None:
    """Unsigned ``rows`` spare a test for a negative index at every value."""
    for j in range(len(columns)):
        column = columns[j]
        for i in range(len(rows)):
            gathered[j, i] = by_mirna[column, rows[i]]


@compiled
def _gather_standardised(
    by_mirna: Floats, columns: Ints, rows: Ints, fill: Floats, terms: Floats, gathered: Floats
) -> None:
    for j in range(len(columns)):
        _gather(by_mirna, columns[j : j + 1], rows, gathered[j : j + 1])
        filler, low, high, centre, spread = (
            fill[j],
            terms[0, j],
            terms[1, j],
            terms[2, j],
            terms[3, j],
        )
        for i in range(len(rows)):
            value = filler if np.isnan(gathered[j, i]) else gathered[j, i]
            gathered[j, i] = _standardised(value, low, high, centre, spread)
