"""Breiman's random forest, with scikit-learn's defaults: the baseline of a comparison.

Each tree learns from a bootstrap sample, drawn in proportion to the rows' weights, and grows until
its leaves are pure. A node tries the square root of the number of miRNAs, and takes the split with
the least Gini impurity. Each miRNA is sorted once for all trees, so no node sorts anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.learn.models.base import Model, Setting, Training
from mirsieve.learn.models.scorers import Scorer

_LEAST_SHARE = 1e-3  # added to each class's share of the votes, so that its log is finite
_WORD = 64  # ranks that are marked in one integer
# A de Bruijn sequence: times each power of two it has other leading bits, which so name that power.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_BY_LEAD = np.argsort([(_DE_BRUIJN << bit) >> 58 & 63 for bit in range(_WORD)])

_Unsigned = NDArray[np.unsignedinteger]  # as an index, it spares a test for a negative one


class _Tree(NamedTuple):
    """Arrays over nodes, the root first."""

    mirnas: Ints
    thresholds: Floats
    children: Ints  # for values up to the threshold; the next node takes the rest. 0 in a leaf
    counts: Floats  # (nodes, classes)


class _Sorted(NamedTuple):
    """Arrays of (miRNAs, samples)."""

    values: Floats  # rising
    rows: _Unsigned  # the sample that each of those values belongs to
    ranks: _Unsigned  # by sample: where its value is


@dataclass(frozen=True)
class _Forest:
    """Grown trees with the interface of a `Scorer`. They cannot be saved in a panel."""

    trees: list[_Tree]
    shape: tuple[int, int]
    holds_samples: bool = False

    def scores(self, x: Floats) -> Floats:
        by_mirna = np.ascontiguousarray(x.T, np.float64)
        votes = np.zeros((len(x), self.shape[1]))
        for tree in self.trees:
            _vote(*tree, by_mirna, votes)
        return np.log(votes / len(self.trees) + _LEAST_SHARE)


def random_forest(n_trees: int, n_inner_trees: int) -> Model:
    """The model. Inner folds only set the threshold and an inner score, so need fewer trees."""
    return Model("Random forest", partial(_path, n_inner_trees), partial(_fit, n_trees), ({},), {})


def _fit(n_trees: int, training: Training, size: int, setting: Setting) -> tuple[Ints, Scorer]:
    by_mirna = np.ascontiguousarray(training.x[:, :size].T, np.float64)
    # Short integers keep the tables in the cache.
    short = np.uint16 if len(training.y) < 1 << 16 else np.uint32
    rows: _Unsigned = np.asarray(by_mirna.argsort(axis=1), short)
    ranks = np.empty_like(rows)
    np.put_along_axis(ranks, rows, np.arange(len(training.y), dtype=rows.dtype)[None], axis=1)
    table = _Sorted(np.sort(by_mirna), rows, ranks)
    y, shares = training.y.astype(np.uintp), training.weights / training.weights.sum()
    bootstraps = np.random.default_rng(0).multinomial(len(y), shares, n_trees).astype(np.float64)
    trees = []
    for seed, draws in enumerate(bootstraps):
        drawn = np.flatnonzero(draws).astype(np.uintp)
        trees.append(_Tree(*_grow(table, y, training.n_classes, draws, drawn, seed)))
    return np.arange(size), cast("Scorer", _Forest(trees, (size, training.n_classes)))


def _path(
    n_trees: int, training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    forests = {size: _fit(n_trees, training, size, {})[1] for size in sizes.tolist()}
    return np.array([[forests[size].scores(test[:, :size])] for size in sizes.tolist()])


@compiled
def _grow(
    table: _Sorted, y: _Unsigned, n_classes: int, draws: Floats, rows: _Unsigned, seed: int
) -> tuple[Ints, Floats, Ints, Floats]:
    """The arrays of one `_Tree`, for ``rows`` that were each drawn ``draws`` times."""
    np.random.seed(seed)  # noqa: NPY002  # Numba's own generator, of which each thread has one
    n_mirnas, most = len(table.values), 2 * len(rows)
    mirnas, children = np.zeros(most, np.intp), np.zeros(most, np.intp)
    thresholds, counts = np.zeros(most), np.zeros((most, n_classes))
    starts, ends = np.zeros(most, np.intp), np.zeros(most, np.intp)  # each node's part of `rows`
    marks, all_ranks = np.zeros(len(y) // _WORD + 1, np.intp), np.zeros(len(rows), np.uintp)
    untried, below = np.arange(n_mirnas), np.zeros(n_classes)
    ends[0], n_nodes = len(rows), 1
    for node in range(most):
        members, total = rows[starts[node] : ends[node]], 0.0
        for row in members:
            counts[node, y[row]] += draws[row]
            total += draws[row]
        if len(members) == 0 or counts[node, y[members[0]]] == total:
            continue
        node_counts, ranks = counts[node], all_ranks[: len(members)]
        best_purity, best_rank = 0.0, -1
        for tried in range(n_mirnas):
            if tried >= int(np.sqrt(n_mirnas)) and best_rank >= 0:
                break
            pick = tried + int(np.random.random() * (n_mirnas - tried))  # noqa: NPY002
            mirna = untried[pick]
            untried[pick], untried[tried] = untried[tried], mirna
            _sort_ranks(table, mirna, members, marks, ranks)
            purity, rank, threshold = _best_split(
                table, mirna, ranks, y, draws, node_counts, below, best_purity
            )
            if purity > best_purity:
                best_purity, best_rank = purity, rank
                mirnas[node], thresholds[node] = mirna, threshold
        if best_rank >= 0:
            middle = starts[node] + _partition(members, table.ranks[mirnas[node]], best_rank)
            starts[n_nodes], ends[n_nodes] = starts[node], middle
            starts[n_nodes + 1], ends[n_nodes + 1] = middle, ends[node]
            children[node], n_nodes = n_nodes, n_nodes + 2
    return mirnas[:n_nodes], thresholds[:n_nodes], children[:n_nodes], counts[:n_nodes]


@compiled
def _sort_ranks(
    table: _Sorted, mirna: int, members: _Unsigned, marks: Ints, ranks: _Unsigned
) -> None:
    """Put the members' ``ranks`` in rising order: mark a bit for each, then read the bits off."""
    for position in range(len(members)):
        rank = table.ranks[mirna, members[position]]
        marks[rank // _WORD] |= 1 << (rank % _WORD)
    n_read = 0
    for word in range(len(marks)):
        bits, marks[word] = marks[word], 0
        while bits:
            lowest = bits & -bits
            ranks[n_read] = word * _WORD + _BIT_BY_LEAD[(lowest * _DE_BRUIJN) >> 58 & 63]
            bits, n_read = bits - lowest, n_read + 1


@compiled
def _best_split(
    table: _Sorted,
    mirna: int,
    ranks: _Unsigned,
    y: _Unsigned,
    draws: Floats,
    counts: Floats,
    below: Floats,
    to_beat: float,
) -> tuple[float, int, float]:
    """The highest purity, the last rank below that split, and its threshold, if above ``to_beat``.

    Purity is each side's sum of squared class counts over its size, and rises as Gini's falls.
    """
    values, rows = table.values, table.rows
    n_below = n_above = squares_below = squares_above = 0.0
    for code in range(len(counts)):
        below[code] = 0.0
        n_above += counts[code]
        squares_above += counts[code] ** 2
    best_purity, best = to_beat, 0
    for position in range(len(ranks) - 1):
        row = rows[mirna, ranks[position]]
        code, moved = y[row], draws[row]
        squares_below += moved * (2 * below[code] + moved)
        squares_above -= moved * (2 * (counts[code] - below[code]) - moved)
        below[code] += moved
        n_below, n_above = n_below + moved, n_above - moved
        purity = (squares_below * n_above + squares_above * n_below) / (n_below * n_above)
        if (
            purity > best_purity
            and values[mirna, ranks[position]] < values[mirna, ranks[position + 1]]
        ):
            best_purity, best = purity, position
    return (
        best_purity,
        ranks[best],
        (values[mirna, ranks[best]] + values[mirna, ranks[best + 1]]) / 2,
    )


@compiled
def _partition(members: _Unsigned, ranks: _Unsigned, last_rank: int) -> int:
    """Move the ``members`` with ranks up to ``last_rank`` to the front, and count them."""
    n_below = 0
    for position in range(len(members)):
        row = members[position]
        if ranks[row] <= last_rank:
            members[position], members[n_below] = members[n_below], row
            n_below += 1
    return n_below


@compiled
def _vote(
    mirnas: Ints,
    thresholds: Floats,
    children: Ints,
    counts: Floats,
    by_mirna: Floats,
    votes: Floats,
) -> None:
    """Add to each sample's ``votes`` the classes' shares of the leaf that it falls in."""
    for sample in range(len(votes)):
        node, total = 0, 0.0
        while children[node]:
            node = children[node] + (by_mirna[mirnas[node], sample] > thresholds[node])
        for code in range(counts.shape[1]):
            total += counts[node, code]
        for code in range(counts.shape[1]):
            votes[sample, code] += counts[node, code] / total
