"""Logs to what models take: missing values imputed, then winsorised, centred and scaled."""

from statistics import median
from typing import Self

import numpy as np
from numpy.typing import DTypeLike
from pydantic import model_validator

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Missing
from mirsieve.core.records import Record, Vector

_POOLING = 0.4  # how far each variance is pulled toward the median one; set by trial
_CONSTANT = 1e-6  # a spread below this share of the level is rounding error
_BLOCK = 1 << 17  # values handled at once, few enough to stay in the cache


class Standardiser(Record):
    """For each miRNA: ``(clip(value or fill, low, high) - centre) / spread``."""

    fill: Vector
    limits: tuple[Vector, Vector] | None
    centre: Vector
    spread: Vector

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        parts = (self.fill, self.centre, self.spread, *(self.limits or ()))
        if any(len(part) != len(self.fill) for part in parts):
            raise ValueError("fill, limits, centre and spread differ in length")
        if (self.spread <= 0).any() or (self.limits and (self.limits[0] > self.limits[1]).any()):
            raise ValueError("spreads must be positive, and limits in rising order")
        return self

    def apply(self, logs: Floats) -> Floats:
        """Standardise ``logs`` (samples, miRNAs) in place, and return them."""
        if np.isnan(logs.min(initial=0)):
            np.copyto(logs, self.fill, where=np.isnan(logs))
        logs[...] = standardised(logs, *self.terms(logs.dtype))
        return logs

    def terms(self, precision: DTypeLike) -> Floats:
        """What `standardised` takes, as (4, miRNAs)."""
        endless = np.full(len(self.fill), np.inf)
        low, high = self.limits or (-endless, endless)
        return np.array([low, high, self.centre, self.spread], precision)

    def take(self, columns: Ints) -> Self:
        """The same for only some of the miRNAs."""
        return self.model_construct(
            fill=self.fill[columns],
            limits=self.limits and (self.limits[0][columns], self.limits[1][columns]),
            centre=self.centre[columns],
            spread=self.spread[columns],
        )


def standardised(logs: Floats, low: Floats, high: Floats, centre: Floats, spread: Floats) -> Floats:
    """Winsorise, centre and scale. Panels run this on arrays, and folds compile it for numbers."""
    return (np.minimum(np.maximum(logs, low), high) - centre) / spread


def fills(logs: Floats, missing: Missing) -> Floats:
    """What to impute for each miRNA: half its lowest level, or its mean. 0 if it has no value."""
    if missing == "low":
        lowest = np.fmin.reduce(logs, axis=0)
        return np.where(np.isnan(lowest), 0.0, lowest - 1)
    present = ~np.isnan(logs)
    means: Floats = np.where(present, logs, 0.0).sum(axis=0) / present.sum(axis=0).clip(1)
    return means


def learn_standardiser(logs: Floats, missing: Missing, tail: float) -> tuple[Standardiser, Ints]:
    """Learn from training ``logs`` (samples, miRNAs), winsorising a share ``tail`` at each end.

    Also returns the columns that vary and repeat no earlier column.
    """
    n, n_mirnas = logs.shape
    fill, low, high, centre, variance, signature = np.empty((6, n_mirnas))
    cut, step = int(tail * n), max(_BLOCK // n, 1)
    mixer, ones = np.sqrt(np.arange(2, n + 2, dtype=logs.dtype)), np.ones(n - 2 * cut, logs.dtype)
    for start in range(0, n_mirnas, step):
        part = slice(start, start + step)
        block = logs[:, part].T.copy()
        signature[part] = np.vecdot(block, mixer)
        if has_gaps := np.isnan(signature[part]).any():
            fill[part] = fills(block.T, missing)
            np.copyto(block, fill[part, None], where=np.isnan(block))
            signature[part] = np.vecdot(block, mixer)
        block.sort(axis=1)
        if not has_gaps:  # a low fill needs only the lowest level
            fill[part] = fills(block.T[: 1 if missing == "low" else n], missing)
        low[part], high[part] = block[:, cut], block[:, n - 1 - cut]
        # About its own median, a constant miRNA has exactly no variance.
        middle = block[:, n // 2].copy()
        block -= middle[:, None]
        # Each tail counts as so many copies of its limit.
        inner, below, above = block[:, cut : n - cut], low[part] - middle, high[part] - middle
        offset = (np.vecdot(inner, ones) + cut * (below + above)) / n
        variance[part] = (np.vecdot(inner, inner) + cut * (below**2 + above**2)) / n - offset**2
        centre[part] = middle + offset
    varies = np.flatnonzero(np.sqrt(variance) > _CONSTANT * (1 + np.abs(centre)))
    # Copies of a column agree in all three numbers, and other columns all but never do.
    checksums = signature + np.pi * centre + np.e * variance
    usable = np.sort(varies[np.unique(checksums[varies], return_index=True)[1]])
    usual = median(np.sort(variance[usable]).tolist() or [1.0])
    spread = np.sqrt((1 - _POOLING) * variance + _POOLING * usual)
    limits = (low, high) if tail else None
    learned = Standardiser.model_construct(fill=fill, limits=limits, centre=centre, spread=spread)
    return learned, usable
