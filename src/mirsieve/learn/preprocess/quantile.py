"""Quantile normalisation. Bolstad and others (2003), Bioinformatics 19:185.

On the training samples the result equals limma's ``normalizeQuantiles``. A new sample is given the
training samples' mean distribution, as by preprocessCore's ``normalize.quantiles.use.target``.
"""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.preprocess.method import Method


def ties(ordered: Floats) -> tuple[Ints, Ints]:
    """Where each run of equal values in sorted rows starts, as a flat index, and its length."""
    starts_tie = np.ones(ordered.shape, dtype=np.bool_)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts_tie[:, 1:])
    starts = np.flatnonzero(starts_tie)
    return starts, np.diff(starts, append=ordered.size)


def _learn(values: Floats) -> tuple[Ints, Floats]:
    return np.arange(values.shape[1]), np.sort(values, axis=1).mean(axis=0)


def _apply(over: Floats, reference: Floats, wanted: Floats) -> Floats:
    ordered = np.sort(np.ascontiguousarray(over), axis=1)
    # Tied values all take the reference at their mean rank, which may lie between two ranks.
    starts, lengths = ties(ordered)
    first = starts % len(reference)
    middles = (reference[first + (lengths - 1) // 2] + reference[first + lengths // 2]) / 2
    targets = np.repeat(middles, lengths).reshape(ordered.shape)
    normalised = np.empty(wanted.shape)
    # Looking values up in rising order is several times as fast as in any order.
    for row, rising in enumerate(np.argsort(wanted, axis=1)):
        normalised[row, rising] = np.interp(wanted[row, rising], ordered[row], targets[row])
    return normalised


QUANTILE = Method(learn=_learn, apply=_apply, on_logs=True)
