"""Log values to what models take: gaps filled, outliers tamed, centred and scaled."""

from typing import Self

import numpy as np
from pydantic import model_validator

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Missing
from mirsieve.core.records import Record, Vector

_POOLING = 0.3  # how far each variance is pulled toward the median one
_CONSTANT = 1e-9  # a spread below this share of the level is rounding error
_BLOCK = 1 << 17


class Standardiser(Record):
    """For each miRNA: ``(clip(value or fill, low, high) - centre) / spread``."""

    fill: Vector
    limits: tuple[Vector, Vector] | None
    centre: Vector
    spread: Vector

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if (
            len({len(part) for part in (self.fill, self.centre, self.spread, *(self.limits or ()))})
            > 1
        ):
            raise ValueError("fill, limits, centre and spread differ in length")
        if (self.spread <= 0).any() or (self.limits and (self.limits[0] > self.limits[1]).any()):
            raise ValueError("spreads must be positive, and limits in rising order")
        return self

    def apply(self, logs: Floats) -> Floats:
        """Standardise ``logs`` (samples, miRNAs) in place, and return them."""
        if np.isnan(logs.sum()):
            np.copyto(logs, self.fill, where=np.isnan(logs))
        if self.limits:
            np.maximum(logs, self.limits[0], out=logs)
            np.minimum(logs, self.limits[1], out=logs)
        logs -= self.centre
        logs /= self.spread
        return logs

    def take(self, columns: Ints) -> Self:
        """The same for only some of the miRNAs."""
        return type(self)(
            fill=self.fill[columns],
            limits=self.limits and (self.limits[0][columns], self.limits[1][columns]),
            centre=self.centre[columns],
            spread=self.spread[columns],
        )


def fills(logs: Floats, missing: Missing) -> Floats:
    """What stands for a gap in each miRNA: half its lowest level, or its mean. 0 if it has none."""
    if missing == "low":
        lowest = np.fmin.reduce(logs, axis=0)
        return np.where(np.isnan(lowest), 0.0, lowest - 1)
    present = ~np.isnan(logs)
    means: Floats = np.where(present, logs, 0.0).sum(axis=0) / present.sum(axis=0).clip(1)
    return means


def learn_standardiser(logs: Floats, missing: Missing, tail: float) -> tuple[Standardiser, Ints]:
    """Learn from training ``logs`` (samples, miRNAs), pulling in ``tail`` of each end.

    Also returns the columns that vary and repeat no earlier column.
    """
    n, n_mirnas = logs.shape
    fill, low, high, centre, variance, signature = np.empty((6, n_mirnas))
    cut, step = int(tail * n), max(_BLOCK // n, 1)
    mixer = np.sqrt(np.arange(2.0, n + 2))
    for start in range(0, n_mirnas, step):
        at = slice(start, start + step)
        block = logs[:, at].T.copy()
        fill[at] = fills(block.T, missing)
        if np.isnan(block.sum()):
            np.copyto(block, fill[at, None], where=np.isnan(block))
        signature[at] = np.einsum("ij,j->i", block, mixer)
        block.sort(axis=1)
        low[at], high[at] = block[:, cut], block[:, n - 1 - cut]
        block[:, :cut], block[:, n - cut :] = low[at, None], high[at, None]
        centre[at] = block.mean(axis=1)
        block -= centre[at, None]
        variance[at] = np.einsum("ij,ij->i", block, block) / n
    varies = np.flatnonzero(np.sqrt(variance) > _CONSTANT * (1 + np.abs(centre)))
    usable = np.sort(varies[np.unique(signature[varies], return_index=True)[1]])
    usual = float(np.median(variance[usable])) if len(usable) else 1.0
    spread = np.sqrt((1 - _POOLING) * variance + _POOLING * usual)
    limits = (low, high) if tail else None
    return Standardiser(fill=fill, limits=limits, centre=centre, spread=spread), usable
