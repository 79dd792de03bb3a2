"""Normalising by a sample's total, or by the mean of some of its log values."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.preprocess.method import Method


def _learn_total(values: Floats) -> tuple[Ints, Floats]:
    columns = np.flatnonzero(values.any(axis=0))
    return columns, np.empty(0)


def _per_million(over: Floats, _reference: Floats, wanted: Floats) -> Floats:
    totals = np.ascontiguousarray(over).sum(axis=1, keepdims=True)
    per_million: Floats = wanted * (1e6 / np.where(totals > 0, totals, 1.0))
    return per_million


def _learn_all(values: Floats) -> tuple[Ints, Floats]:
    return np.arange(values.shape[1]), np.empty(0)


def _minus_mean(over: Floats, _reference: Floats, wanted: Floats) -> Floats:
    centred: Floats = wanted - np.ascontiguousarray(over).mean(axis=1, keepdims=True)
    return centred


TOTAL = Method(learn=_learn_total, apply=_per_million, on_logs=False)
MEAN = Method(learn=_learn_all, apply=_minus_mean, on_logs=True)
NONE = Method(
    learn=lambda _values: (np.empty(0, np.intp), np.empty(0)),
    apply=lambda _over, _reference, wanted: wanted,
    on_logs=True,
)
