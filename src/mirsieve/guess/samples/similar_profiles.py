"""Which samples are one person's, by their profiles and whatever the columns are called.

Two searches are made. A column, or a part of the names, may propose small sets whose members are
more alike than unrelated samples. And sets may stand out so clearly that they need no column.
Similarity is the correlation of two profiles, as `mirsieve.study.same_sample` defines them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.core.options.words import Scale
from mirsieve.study.cells.columns import Texts
from mirsieve.study.samples.ids import FEWEST_PEOPLE, MOST_PER_PERSON
from mirsieve.study.samples.profiles import ColumnProfile
from mirsieve.study.samples.same_sample import (
    FEWEST_MIRNAS,
    ProfileBasis,
    Profiles,
    chance_correlation,
    nearest,
    profile_logs,
)

# The thresholds in this file were set by trial on public and simulated cohorts.
_SMALL_SET = 4  # samples in a set. More could be a plate, a chip or a subtype
_FEWEST_SETS = 3  # of several samples, for a column to be tried
_FEWEST_PAIRED = 8  # pairs across visits or tissues, for the laxer z
_ENOUGH = 512  # pairs or rows to judge by, and to compare at once
_NEARLY_ALL = 0.95
_AS_GOOD = 0.98  # a z that is this share of another ties with it
_OF_VISITS, _OF_ALIQUOTS = 0.3, 0.7  # the similarity of two of each
_LEAST_Z, _LEAST_Z_IF_PAIRED = 3.3, 2.3  # one-sided p of 0.0005 and 0.01
_WIDESPREAD_SHARE = 0.25  # of the samples, for looser sets to count


@dataclass(frozen=True)
class Repeats:
    """Samples that the profiles show to be of one person."""

    column: ColumnProfile | None  # what proposed the grouping; None for the profiles alone
    keys: Texts


def find_repeats(
    values: pd.DataFrame,
    scale: Scale,
    ids: Sequence[str],
    columns: Sequence[ColumnProfile],
    outcome: ColumnProfile | None,
    batch: str | None,
) -> list[Repeats]:
    """The best supported column, if any, and the clear sets beside it. ``ids`` are unique."""
    order = np.argsort(np.array(ids, dtype=object))  # so that the order of rows changes nothing
    if len(ids) < 2 * _FEWEST_SETS or (views := _views(values, scale, order)) is None:
        return []
    outcomes = None if outcome is None else outcome.codes[order]
    ruled_out = [
        column
        for column in columns
        if column.in_sheet and (column.name == batch or _is_outcome(column, outcome))
    ]
    best, top_z = _best_column(views, columns, ruled_out, order, outcomes)
    by_column = [] if best is None else [Repeats(best, best.values)]

    sets = _without_explained(_clear_sets(views), columns, ruled_out, order)
    if (sets < 0).all() or not _is_person_sized(sets, _OF_ALIQUOTS, outcomes):
        return by_column
    # A number, such as an age, also repeats with its owner, but lumps unrelated people together.
    if best is not None and _is_number(best) and top_z < _AS_GOOD * _support(views.light, sets).z:
        by_column = []
    return [*by_column, Repeats(None, _named_by_first(sets, order, ids))]


@dataclass(frozen=True, eq=False)
class _Views:
    """Profiles with few, and with many, of their leading components damped.

    Heavy damping hides tissues and batches, but also people who give many samples each.
    """

    light: Profiles
    heavy: Profiles

    def most_supportive(
        self, codes: Ints, visits: Ints | None, classes: Ints | None
    ) -> "tuple[_Support, Profiles]":
        """The support for these sets in the view where they rank highest, and that view."""
        supports = [
            (_support(view, codes, visits, classes), view) for view in (self.light, self.heavy)
        ]
        return max(supports, key=lambda pair: pair[0].rank)


def _views(values: pd.DataFrame, scale: Scale, order: Ints) -> _Views | None:
    logs = profile_logs(values, scale, order).to_numpy()
    if (basis := ProfileBasis.learn(logs)) is None:
        return None
    n_samples, n_mirnas = logs.shape
    few = min(max(n_samples // 40, 2), max(n_mirnas // 10, 1))
    return _Views(light=basis.profiles(logs, few), heavy=basis.profiles(logs))


def _named_by_first(sets: Ints, order: Ints, ids: Sequence[str]) -> Texts:
    names: dict[int, str] = {}
    keys: Texts = [None] * len(ids)
    for row, code in zip(order.tolist(), sets.tolist(), strict=True):
        keys[row] = None if code < 0 else names.setdefault(code, ids[row])
    return keys


# Sets that a column proposes. Throughout, ``codes`` number each sample's set; -1 is in none.


@dataclass(frozen=True)
class _Support:
    """How alike the members of a column's sets are, beyond unrelated samples."""

    similarity: float  # the median within a set
    of_neighbours: float  # the similarity with the next set in the column's order
    rank: float  # the share of unrelated pairs that are less alike than a pair is, on average
    n_pairs: int

    @property
    def z(self) -> float:
        """The mean rank in standard errors, were the ranks uniform."""
        return float((self.rank - 0.5) * np.sqrt(12 * self.n_pairs))


def _best_column(
    views: _Views,
    columns: Sequence[ColumnProfile],
    ruled_out: Sequence[ColumnProfile],
    order: Ints,
    outcomes: Ints | None,
) -> tuple[ColumnProfile | None, float]:
    """The column whose sets are most like people, if any is; and the highest z."""
    factors = [
        column.codes[order] for column in columns if 1 < len(column.levels) <= MOST_PER_PERSON
    ]
    z_by_column = {
        column: _z_as_people(views, column, order, factors, outcomes)
        for column in columns
        if column not in ruled_out and _makes_small_sets(column)
    }
    top_z = max(z_by_column.values(), default=0.0)
    # Of columns that do about as well, the first is taken: one of text, and of the sheet.
    leading = (column for column, z in z_by_column.items() if z > 0 and z >= _AS_GOOD * top_z)
    return min(leading, key=_is_number, default=None), top_z


def _z_as_people(
    views: _Views, column: ColumnProfile, order: Ints, factors: list[Ints], outcomes: Ints | None
) -> float:
    """How far the column's sets are more alike than chance, in deviations; 0 if not as people."""
    codes = column.codes[order]
    visits = next((factor for factor in factors if _crosses(codes, factor)), None)
    is_nested, classes = False, None
    if outcomes is not None and _share_equal(codes, outcomes) > _NEARLY_ALL:
        # Those of one class are alike already, so they are compared within that class.
        is_nested, classes = True, outcomes if outcomes.max() < MOST_PER_PERSON else None
    support, view = views.most_supportive(codes, visits, classes)
    has_design = visits is not None or (is_nested and _usual_size(column.sizes) <= _SMALL_SET)
    # A column that pairs every tumour with a normal is unlikely to mean anything else.
    is_paired = visits is not None and column.in_sheet and support.n_pairs >= _FEWEST_PAIRED
    is_enough = _is_enough(support, has_design and not column.is_spare, is_paired)
    if not is_enough or not _is_person_sized(codes, support.similarity, outcomes):
        return 0
    return 0 if visits is None and _is_trend(view, column, order, classes) else support.z


def _is_enough(support: _Support, has_design: bool, is_paired: bool) -> bool:
    """A slight similarity counts only with a design behind it: one adapter gives that too."""
    is_strong = support.similarity >= _OF_VISITS and support.rank >= 0.9
    is_significant = support.z >= (_LEAST_Z_IF_PAIRED if is_paired else _LEAST_Z)
    return is_significant and (is_strong or (has_design and support.rank >= 0.6))


def _is_trend(view: Profiles, column: ColumnProfile, order: Ints, classes: Ints | None) -> bool:
    """Whether neighbouring numbers are alike as well as equal ones, as with age."""
    numbers = column.days if column.numbers is None else column.numbers
    if numbers is None:
        return False
    in_order = _support(view, pd.factorize(numbers[order], sort=True)[0], None, classes)
    return in_order.of_neighbours > in_order.similarity / 2


def _support(
    view: Profiles, codes: Ints, visits: Ints | None = None, classes: Ints | None = None
) -> _Support:
    """Set each pair against the pairs made by swapping in the partners of other sets."""
    first, second = _pairs(codes, visits)
    n_pairs, step = len(first), -(-len(first) // _ENOUGH)
    first, second = first[::step], second[::step]
    others = second if len(second) >= 20 or visits is not None else np.arange(len(view))
    within = (view[first] * view[second]).sum(axis=1)
    swapped = view[first] @ view[others].T
    unrelated = codes[first][:, None] != codes[others]
    if classes is not None:
        unrelated &= classes[first][:, None] == classes[others]
    below = (swapped < within[:, None]) & unrelated
    ranks = below.sum(axis=1) / unrelated.sum(axis=1).clip(1)
    apart = codes[first[:-1]] != codes[second[1:]]
    of_neighbours = (view[first[:-1]] * view[second[1:]]).sum(axis=1)[apart]
    usual = np.median(swapped[unrelated]) if unrelated.any() else 0
    return _Support(
        similarity=float(np.median(within) - usual),
        of_neighbours=float(np.median(of_neighbours) - usual) if len(of_neighbours) else 0.0,
        rank=float(ranks.mean()),
        n_pairs=n_pairs,
    )


def _makes_small_sets(column: ColumnProfile) -> bool:
    if np.count_nonzero(column.sizes > 1) < _FEWEST_SETS:
        return False
    return _usual_size(column.sizes) <= min(MOST_PER_PERSON, len(column.levels))


def _makes_large_sets(column: ColumnProfile) -> bool:
    return column.kind == "levels" and _usual_size(column.sizes) > _SMALL_SET


def _is_number(column: ColumnProfile) -> bool:
    return column.in_sheet and column.kind in ("number", "date")


def _is_outcome(column: ColumnProfile, outcome: ColumnProfile | None) -> bool:
    """The outcome or a copy of it, though not ids where each patient has a time of their own."""
    if outcome is None or column.grouping != outcome.grouping:
        return False
    return len(outcome.levels) <= MOST_PER_PERSON or _is_number(column)


def _usual_size(sizes: Ints) -> float:
    """The median size of the set that a repeated sample is in."""
    return float(np.median(np.repeat(sizes[sizes > 1], sizes[sizes > 1])))


def _is_person_sized(codes: Ints, similarity: float, outcomes: Ints | None) -> bool:
    """Larger sets need two more signs: their number, a close similarity, one outcome each."""
    sizes = np.bincount(codes[codes >= 0])
    size = _usual_size(sizes)
    if size <= _SMALL_SET:
        return True
    n_sets = int(np.count_nonzero(sizes) + np.count_nonzero(codes < 0))
    has_one_outcome = outcomes is not None and _share_equal(codes, outcomes) > _NEARLY_ALL
    signs = [n_sets >= 2 * size, similarity >= _OF_ALIQUOTS, has_one_outcome]
    return n_sets >= size and sum(signs) >= 2


def _pairs(codes: Ints, within: Ints | None = None) -> tuple[Ints, Ints]:
    """Each member of a set with the next, in the order of ``within``."""
    rows = np.lexsort([codes] if within is None else [within, codes])
    rows = rows[codes[rows] >= 0]
    together = codes[rows[:-1]] == codes[rows[1:]]
    return rows[:-1][together], rows[1:][together]


def _share_equal(codes: Ints, factor: Ints) -> float:
    """The share of pairs within sets that have the same level of a factor."""
    first, second = _pairs(codes, factor)
    return float(np.mean(factor[first] == factor[second]))


def _crosses(codes: Ints, factor: Ints) -> bool:
    """Whether sets hold each level once, as patients do visits or tissues, and not by chance."""
    sizes = np.bincount(factor + 1)
    by_chance = ((sizes / len(factor)) ** 2).sum()
    is_design = np.count_nonzero(sizes) <= _usual_size(np.bincount(codes[codes >= 0])) + 1
    return bool(is_design and _share_equal(codes, factor) <= by_chance / 5)


# Sets that need no column


@dataclass(frozen=True)
class _Tightness:
    """How a set of nearest neighbours looks from one of its samples."""

    similarity: float  # the least within the set
    distance: float  # the greatest within it, as a share of that to the nearest outsider

    def meets(self, limits: "_Tightness") -> bool:
        return self.similarity >= limits.similarity and self.distance <= limits.distance


_Sets = dict[frozenset[int], list[_Tightness]]

# Unrelated samples in real cohorts reach a similarity of 0.8 and a distance of 0.3, but few do.
_ALONE, _WIDESPREAD = _Tightness(0.75, 0.25), _Tightness(0.4, 0.7)


def _clear_sets(views: _Views) -> Ints:
    """Codes for samples that are far more like each other than like any other.

    One such set must be nearly identical. Looser ones count where they make up much of the cohort.
    """
    codes = np.full(len(views.light), -1)
    for number, members in enumerate(_widespread_sets(views.light) or _lone_sets(views.heavy)):
        codes[list(members)] = number
    return codes


def _widespread_sets(view: Profiles) -> list[frozenset[int]]:
    n_samples = len(view)
    least = max(_WIDESPREAD.similarity, chance_correlation(view, n_samples / 5))
    limits = replace(_WIDESPREAD, similarity=least)
    some = _neighbour_sets(view, np.arange(n_samples)[:: -(-n_samples // _ENOUGH)])
    meets = [
        tightness.meets(limits) for from_members in some.values() for tightness in from_members
    ]
    if np.mean(meets) < _WIDESPREAD_SHARE:
        return []
    sets = some if len(meets) == n_samples else _neighbour_sets(view, np.arange(n_samples))
    clear = _agreed(sets, limits)
    if len(clear) < FEWEST_PEOPLE or sum(map(len, clear)) < _WIDESPREAD_SHARE * n_samples:
        return []
    # The clear sets show how alike one person's samples are here.
    usual = np.median([tightness.similarity for members in clear for tightness in sets[members]])
    return _agreed(sets, _Tightness(0.65 * float(usual), 0.85))


def _lone_sets(view: Profiles) -> list[frozenset[int]]:
    if view.shape[1] < 2 * FEWEST_MIRNAS:  # two people can agree on a few by luck
        return []
    least = max(_ALONE.similarity, chance_correlation(view, len(view) ** 2))
    _, closest = nearest(view, view, skip_own_row=True)
    sets = _neighbour_sets(view, np.flatnonzero(closest >= least))
    return _agreed(sets, replace(_ALONE, similarity=least))


def _neighbour_sets(view: Profiles, rows: Ints) -> _Sets:
    """The set of each of these rows, which ends at the steepest drop among its neighbours."""
    n_near = max(min(MOST_PER_PERSON, len(view) // 3), 2)
    sets: _Sets = {}
    for start in range(0, len(rows), _ENOUGH):
        block = rows[start : start + _ENOUGH]
        similarity = view[block] @ view.T
        similarity[np.arange(len(block)), block] = -1
        for row, to_all in zip(block.tolist(), similarity, strict=True):
            near = np.argpartition(to_all, -n_near)[-n_near:]
            near = near[np.argsort(-to_all[near])]
            end = int(np.diff(to_all[near]).argmin())
            inside, outside = to_all[near[end : end + 2]].tolist()
            tightness = _Tightness(inside, (1 - inside) / max(1 - outside, 1e-6))
            sets.setdefault(frozenset([row, *near[: end + 1].tolist()]), []).append(tightness)
    return sets


def _agreed(sets: _Sets, limits: _Tightness) -> list[frozenset[int]]:
    """The sets that most of their members see, and that clearly."""
    return [
        members
        for members, from_members in sets.items()
        if 2 * sum(tightness.meets(limits) for tightness in from_members) > len(members)
    ]


def _without_explained(
    sets: Ints, columns: Sequence[ColumnProfile], ruled_out: Sequence[ColumnProfile], order: Ints
) -> Ints:
    """The sets that neither the batch, the outcome nor a column of large groups accounts for."""
    for column in columns if (sets >= 0).any() else ():
        if column in ruled_out or _makes_large_sets(column):
            sets = _unexplained(sets, column.codes[order])
    return sets


def _unexplained(sets: Ints, codes: Ints) -> Ints:
    """Without the sets that are just one plate, subtype or class, if most of them are."""
    set_sizes, level_sizes = np.bincount(sets + 1), np.bincount(codes + 1)
    cells, sizes = np.unique([sets, codes], axis=1, return_counts=True)
    explained = [
        code
        for code, level, size in zip(*cells, sizes, strict=True)
        if min(code, level) >= 0 and 2 < size == set_sizes[code + 1] == level_sizes[level + 1]
    ]
    if 2 * len(explained) < np.count_nonzero(set_sizes[1:]):
        return sets
    return np.where(np.isin(sets, explained), -1, sets)
