"""Whether two rows of miRNA levels come from the same sample.

A sample's profile is how its abundant miRNAs depart from their usual levels, once its own overall
level is taken off. So it is the same for counts, reads per million, their logs and any scale
factor. Every question of identity is put to the nearest profile: whether it is a copy within a
table (`copies`), or the same sample measured again in another table (`match_samples`).
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.words import Scale

Profiles = NDArray[np.float32]  # (samples, miRNAs)

MOST_MIRNAS = 200  # the most abundant, whose levels depend least on depth
FEWEST_MIRNAS = 5  # a correlation over fewer says nothing
_LEAST_DETECTED = 0.8  # of the samples
_MOST_DAMPED = 20  # leading principal components that are weighted down
_ENOUGH_ROWS = 1000  # to learn what is usual
_BLOCK = 512  # rows compared at once

# A gap is 1 - correlation with the nearest sample, as a share of that with the next patient. In
# public cohorts, unrelated samples reach a correlation of 0.77, and under 5% have a gap of 0.5.
# Of 54 sarcomas that were sequenced twice, over half have.
_CLEAR_CORRELATION, _CLEAR_GAP, _LOOSE_GAP = 0.8, 0.25, 0.5
# So many of a table's samples must match for weaker matches to count as repeats.
_WIDESPREAD_SHARE, _WIDESPREAD_SAMPLES = 0.2, 5
_FEWEST_PATIENTS = 10  # to show how near the next patient lies
ENOUGH_MIRNAS = 20  # with fewer, one sample that was sequenced again is not told from others

_COPY_MIRNAS = 16  # enough to single out the one row that is then compared in full
_COPY_DISTANCE = 0.5  # over those, in log2: far more than rounding does
_LEAST_DISTINCT = 6  # rows with fewer different values can agree by chance
_MANY_DISTINCT = 20  # from so many, rows may differ by rounding


def as_logs(values: Floats, scale: Scale) -> Profiles:
    """Logs that rise with the amount of RNA, with NaN where none was detected."""
    if scale in ("counts", "linear"):
        values = np.log2(values, out=np.full(values.shape, np.nan), where=values > 0)
    return (-values if scale == "ct" else values).astype(np.float32)


def profile_columns(values: Floats, scale: Scale, most: int = MOST_MIRNAS) -> Ints:
    """The columns that vary and are nearly always detected, the most abundant first."""
    logs = as_logs(_some_rows(values, _ENOUGH_ROWS), scale)
    usable = np.flatnonzero(np.isfinite(logs).mean(axis=0) >= _LEAST_DETECTED)
    if len(logs) > 1:
        usable = usable[np.nanstd(logs[:, usable], axis=0) > 0]
    return usable[np.argsort(-column_means(logs[:, usable]), kind="stable")[:most]]


def profile_logs(table: pd.DataFrame, scale: Scale, rows: Ints | None = None) -> pd.DataFrame:
    """The logs of a table's `profile_columns`, whatever the order of its columns.

    Naming the ``rows`` here, in any order, spares a copy of the whole table.
    """
    rows = np.arange(len(table)) if rows is None else rows
    sample = table.iloc[_some_rows(rows, _ENOUGH_ROWS)].sort_index(axis=1)
    table = table[sample.columns[profile_columns(sample.to_numpy(), scale)]].iloc[rows]
    return pd.DataFrame(as_logs(table.to_numpy(), scale), table.index, table.columns)


def departures(logs: Profiles, usual: Profiles | Floats) -> Profiles:
    """Each log less its miRNA's usual one and then less the sample's mean; 0 for a gap."""
    differences = (logs - usual).astype(np.float32)
    differences -= column_means(differences.T)[:, None]
    return np.where(np.isfinite(differences), differences, np.float32(0))


@dataclass(frozen=True, eq=False)
class ProfileBasis:
    """What is usual in a cohort: each miRNA's level and spread, and the principal components."""

    usual: Profiles
    spread: Profiles
    offset: Profiles  # the mean that is left once extreme departures are clipped
    variances: Floats  # rising
    axes: Floats  # (miRNAs, components)
    n_samples: int

    @classmethod
    def learn(cls, logs: Profiles) -> Self | None:
        """From logs (samples, miRNAs); None if there are too few miRNAs."""
        if logs.shape[1] < FEWEST_MIRNAS:
            return None
        usual = column_means(logs)
        centred = departures(logs, usual)
        spread = centred.std(axis=0).clip(1e-6)
        standard = (centred / spread).clip(-3, 3)
        offset = standard.mean(axis=0)
        standard -= offset
        variances, axes = np.linalg.eigh((standard.T @ standard).astype(np.float64))
        return cls(usual, spread, offset, variances.clip(1e-9), axes, len(logs))

    def profiles(self, logs: Profiles, n_damped: int | None = None) -> Profiles:
        """Rows of length 1, so that the product of two is their correlation.

        A tissue, a subtype or a batch makes unrelated samples alike in a few directions, while a
        person differs from others in all. So the ``n_damped`` leading components count for less.
        A sample that lacks half of the miRNAs gets zeros, since failed samples are all alike.
        """
        if n_damped is None:
            n_damped = min(max(self.n_samples // 10, 2), len(self.usual) // 4)
        standard = (departures(logs, self.usual) / self.spread).clip(-3, 3) - self.offset
        standard[np.isfinite(logs).mean(axis=1) < 0.5] = 0
        ceiling = self.variances[-1 - min(n_damped, _MOST_DAMPED)]
        scores = standard @ (self.axes * np.minimum(1, ceiling / self.variances)).astype(np.float32)
        scores /= np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-6)
        return np.asarray(scores)


def nearest(
    profiles: Profiles, others: Profiles, *, skip_own_row: bool = False
) -> tuple[Ints, Profiles]:
    """For each profile, the row of ``others`` that correlates most with it, and that correlation.

    To search a table for its own repeats, give it twice and ``skip_own_row``.
    """
    rows, products = np.zeros(len(profiles), np.intp), np.zeros(len(profiles), np.float32)
    for start in range(0, len(profiles), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(profiles)))
        table = profiles[block] @ others.T
        if skip_own_row:
            table[block - start, block] = -np.inf
        rows[block] = table.argmax(axis=1)
        products[block] = table[block - start, rows[block]]
    return rows, products


def nearest_by_distance(points: Profiles) -> tuple[Ints, Profiles]:
    """For each row, the nearest other row and the Euclidean distance to it."""
    # The nearest b has the greatest a.b - |b|^2 / 2, which is a product with one more column.
    halves = (points**2).sum(axis=1, keepdims=True) / 2
    extended = np.hstack([points, np.ones_like(halves)]), np.hstack([points, -halves])
    partners, _ = nearest(*extended, skip_own_row=True)
    return partners, np.linalg.norm(points - points[partners], axis=1)


def chance_correlation(profiles: Profiles, n_pairs: float) -> float:
    """The correlation that so many unrelated pairs all but never reach, given how they scatter."""
    some = _some_rows(profiles, _BLOCK)
    among = np.arctanh((some @ some.T)[np.triu_indices(len(some), 1)].clip(-0.999, 0.999))
    spread = 1.4826 * np.median(np.abs(among - np.median(among)))  # the MAD, as a deviation
    return float(np.tanh(spread * np.sqrt(2 * np.log(20 * n_pairs))))


class SampleMatches(NamedTuple):
    """For each new sample, what its profile shows."""

    same: Mask  # it is one of the known samples
    probable: Mask  # it may well be: most of its table is, though some match only weakly
    checked: Mask  # it would have been recognised, had it been one
    are_weak: bool = False  # many of the repeats were barely recognised


def match_samples(new: Profiles, known: Profiles, patients: Ints) -> SampleMatches:
    """Which ``new`` samples repeat ``known`` ones, from their logs of the same miRNAs.

    ``patients`` are those of the known samples. The new ones are looked at twice: as they stand,
    which finds one repeat among any others, and standardised within their own table, which finds
    repeats in another batch, on another platform or in logs of another base.
    """
    same, probable = np.zeros((2, len(new)), bool)
    basis = ProfileBasis.learn(known)
    if basis is None or len(np.unique(patients)) < _FEWEST_PATIENTS:
        return SampleMatches(same, probable, checked=np.zeros(len(new), bool))
    bases = [basis]
    if len(new) >= _WIDESPREAD_SAMPLES:
        usual = column_means(new)
        spread = departures(new, usual).std(axis=0).clip(1e-6)
        bases.append(replace(basis, usual=usual, spread=spread))
    known_profiles, n_mirnas = basis.profiles(known), known.shape[1]
    least = max(_CLEAR_CORRELATION, chance_correlation(known_profiles, len(new) * len(known)))
    # Were only half of the miRNAs independent, a gap under g would have a chance of g^(n / 4).
    power = n_mirnas / 4
    clear_gap = min(_CLEAR_GAP, 1e-6 ** (1 / power))
    clear, is_widespread = same.copy(), False
    for view in bases:
        partners, correlations, gaps = _nearest_patient(
            view.profiles(new), known_profiles, patients
        )
        clear |= (correlations >= min(least, 0.999)) & (gaps <= clear_gap)
        for gap in (_CLEAR_GAP, _LOOSE_GAP):
            needed = max(_WIDESPREAD_SAMPLES, len(new) * (_WIDESPREAD_SHARE + 2 * gap**power))
            matched = partners[gaps <= gap]
            # Repeats pair off with known samples, whereas a cluster crowds round a few.
            n_partners = len(np.unique(matched))
            if len(matched) >= needed and n_partners >= max(_WIDESPREAD_SAMPLES, len(matched) / 2):
                same, is_widespread = same | (gaps <= gap), True
    same |= clear
    checked = (np.isfinite(new).mean(axis=1) >= 0.5) & (n_mirnas >= ENOUGH_MIRNAS)
    if is_widespread and (same & ~clear).sum() > _WIDESPREAD_SHARE * same.sum():
        # Where many are barely recognised, others will have been missed.
        return SampleMatches(same, ~same & (same.mean() >= 0.5), checked=same, are_weak=True)
    return SampleMatches(same, probable, checked | same)


def _nearest_patient(
    new: Profiles, known: Profiles, patients: Ints
) -> tuple[Ints, Profiles, Profiles]:
    """Each new profile's nearest known row, its correlation, and its gap if that may be small."""
    partners, correlations = nearest(new, known)
    gaps = np.ones(len(new), np.float32)
    close = np.flatnonzero(correlations >= 1 - _LOOSE_GAP)
    for start in range(0, len(close), _BLOCK):
        rows = close[start : start + _BLOCK]
        table = new[rows] @ known.T
        table[patients[partners[rows], None] == patients] = -1
        # The floor makes a tie between two patients a gap of 1, even at a correlation of 1.
        gaps[rows] = (1 - correlations[rows]).clip(1e-6) / (1 - table.max(axis=1)).clip(1e-6)
    return partners, correlations, gaps


def copies(values: Floats, scale: Scale) -> Ints:
    """For each row, the first row of which it is a copy, up to a scale factor and rounding.

    >>> rows = np.array([[1.0, 5, 9, 20, 7, 3], [9, 5, 1, 20, 7, 3], [2, 10, 18, 40, 14, 6]])
    >>> copies(rows, "counts").tolist()
    [0, 1, 0]
    """
    originals = np.arange(len(values))
    if len(values) < 2 or values.shape[1] < _LEAST_DISTINCT:
        return originals
    some = as_logs(_some_rows(values, _ENOUGH_ROWS), scale)
    best = np.lexsort((-column_means(some), -np.isfinite(some).sum(axis=0)))[:_COPY_MIRNAS]
    points = departures(as_logs(values[:, best], scale), column_means(some[:, best]))
    searched = originals.copy()
    while len(searched) > 1:
        joined = []
        for pair in searched[_close_pairs(points[searched])]:
            first, second = sorted(originals[pair])
            if first != second and _are_copies(values[pair], scale):
                originals[originals == second] = first
                joined.append(first)
        # Four copies may have paired off two and two, so the first of each set is tried again.
        searched = np.unique(originals[joined])
    return originals


def _close_pairs(points: Profiles) -> Ints:
    """(pairs, 2): each row with its nearest, where that is near enough to be a copy."""
    partners, distances = nearest_by_distance(points)
    close = np.flatnonzero(distances < _COPY_DISTANCE)
    return np.column_stack([close, partners[close]])


def _are_copies(pair: Floats, scale: Scale) -> bool:
    """Whether two rows differ by no more than rounding to two decimals or to whole reads does."""
    on_logs, seen = scale in ("log", "ct"), ~np.isnan(pair)
    if on_logs:
        first, second = np.where(seen, pair - column_means(pair.T)[:, None], 0) / pair.shape[1]
    else:
        filled = np.where(seen, pair, 0)
        first, second = filled / filled.sum(axis=1, keepdims=True).clip(1e-300)
    n_distinct = min(len(np.unique(first)), len(np.unique(second)))
    if n_distinct < _LEAST_DISTINCT:
        return False
    tolerance = (5e-3 if on_logs else 1e-3) / (1 if n_distinct >= _MANY_DISTINCT else 1000)
    differences = np.abs(first - second)
    if on_logs:
        return bool(differences.sum() <= min(tolerance, np.abs(first).sum() / 100))
    # One dominant miRNA can make any two samples close, so the next ones must agree too.
    top = np.argsort(first + second)[-10:]
    agree = differences[top] <= 0.005 * (first + second)[top]
    return bool(differences.sum() <= tolerance and agree.all())


def column_means(table: NDArray[Any]) -> NDArray[Any]:
    """Of each column's finite values; 0 where it has none."""
    known = np.isfinite(table)
    totals = np.where(known, table, 0).sum(axis=0, dtype=np.float64)
    return np.asarray(totals / known.sum(axis=0).clip(1), table.dtype)


def _some_rows(table: NDArray[Any], most: int) -> NDArray[Any]:
    """At most so many rows, evenly spaced."""
    return table[:: -(-len(table) // most)]
