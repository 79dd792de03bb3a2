"""Which samples are one person's, by their profiles and whatever the columns are called."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.samples.headings import names_handling
from mirsieve.cohort.samples.likeness import MOST_PER_PERSON, Profiles, Views, clear_sets, views_of
from mirsieve.core.arrays import Ints
from mirsieve.core.options.words import Scale
from mirsieve.study.columns import Texts
from mirsieve.study.profiles import ColumnProfile

_FEW = 4  # samples in a set. More could be a plate, a chip or a subtype
_FEWEST_SETS, _FEWEST_PAIRED = 3, 8
_MOST_PAIRS = 500
_NEARLY_ALL = 0.95
_STRONG, _TIGHT = 0.3, 0.7  # the likeness of two visits, and of two aliquots
_LEAST_Z, _LEAST_Z_OF_DESIGN = 3.3, 2.3


@dataclass(frozen=True)
class Repeats:
    """Samples that the profiles show to be of one person."""

    column: ColumnProfile | None  # what proposed the grouping; None for the profiles alone
    keys: Texts


@dataclass(frozen=True)
class _Support:
    likeness: float  # the median within a set
    beside: float  # that with the next set in the column's order
    rank: float  # the share of strangers that are less alike than a pair is, on average
    n_pairs: int

    @property
    def z(self) -> float:
        return float((self.rank - 0.5) * np.sqrt(12 * self.n_pairs))


def find_repeats(
    values: pd.DataFrame,
    scale: Scale,
    ids: Sequence[str],
    columns: Sequence[ColumnProfile],
    outcome: ColumnProfile | None,
    batch: str | None,
) -> list[Repeats]:
    """The best supported column, if any, and the clear sets beside it. ``ids`` are unique."""
    order = np.argsort(np.array(ids, dtype=object))
    if len(ids) < 2 * _FEWEST_SETS or (views := views_of(values, scale, order)) is None:
        return []
    factors = [one.codes[order] for one in columns if 1 < len(one.levels) <= MOST_PER_PERSON]
    outcomes = None if outcome is None else outcome.codes[order]
    others = {
        column.name
        for column in columns
        if column.in_sheet
        and (column.name == batch or names_handling(column.name) or _is_outcome(column, outcome))
    }
    supported = [
        (z, column)
        for column in columns
        if column.name not in others and _could_be_people(column)
        if (z := _evidence(views, column, order, factors, outcomes))
    ]
    # Of columns that do about as well, the first is taken: one of text, and of the sheet.
    top = max((z for z, _ in supported), default=0.0)
    best = min((column for z, column in supported if z >= 0.98 * top), key=_is_number, default=None)
    by_column = [] if best is None else [Repeats(best, best.values)]
    sets = clear_sets(views)
    for column in columns if (sets >= 0).any() else ():
        if column.name in others or _holds_crowds(column):
            sets = _unexplained(sets, column.codes[order])
    if (sets < 0).all() or not _is_person_sized(sets, _TIGHT, outcomes):
        return by_column
    # A number, such as an age, also repeats with its owner, but lumps strangers together.
    if best is not None and _is_number(best) and top < 0.98 * _support(views.light, sets).z:
        by_column = []
    names: dict[int, str] = {}
    keys: Texts = [None] * len(ids)
    for row, code in zip(order.tolist(), sets.tolist(), strict=True):
        keys[row] = None if code < 0 else names.setdefault(code, ids[row])
    return [*by_column, Repeats(None, keys)]


def _could_be_people(column: ColumnProfile) -> bool:
    """Whether it makes many small sets."""
    if np.count_nonzero(column.sizes > 1) < _FEWEST_SETS:
        return False
    return _usual_size(column.sizes) <= min(MOST_PER_PERSON, len(column.levels))


def _is_number(column: ColumnProfile) -> bool:
    return column.in_sheet and column.kind in ("number", "date")


def _is_outcome(column: ColumnProfile, outcome: ColumnProfile | None) -> bool:
    """The outcome or a copy of it, though not ids where each patient has a time of their own."""
    if outcome is None or column.grouping != outcome.grouping:
        return False
    return len(outcome.levels) <= MOST_PER_PERSON or _is_number(column)


def _usual_size(sizes: Ints) -> float:
    """Of the set that a repeated sample is in."""
    return float(np.median(np.repeat(sizes[sizes > 1], sizes[sizes > 1])))


def _evidence(
    views: Views,
    column: ColumnProfile,
    order: Ints,
    factors: list[Ints],
    outcomes: Ints | None,
) -> float:
    """How far the column's sets are more alike than chance, in deviations; 0 if not as people."""
    codes = column.codes[order]
    visits = next((factor for factor in factors if _crosses(codes, factor)), None)
    is_nested, peers = False, None
    if outcomes is not None and _share_equal(codes, outcomes) > _NEARLY_ALL:
        # Those of one class are alike already, so their strangers are sought in that class.
        is_nested, peers = True, outcomes if outcomes.max() < MOST_PER_PERSON else None
    support, found = max(
        ((_support(view, codes, visits, peers), view) for view in (views.light, views.heavy)),
        key=lambda pair: pair[0].rank,
    )
    # A slight likeness counts only with a design behind it: strangers on one adapter have it too.
    is_strong = support.likeness >= _STRONG and support.rank >= 0.9
    is_small = _usual_size(column.sizes) <= _FEW
    has_design = not column.is_spare and (visits is not None or (is_nested and is_small))
    if not is_strong and not (has_design and support.rank >= 0.6):
        return 0
    # A column that pairs every tumour with a normal is unlikely to mean anything else.
    is_paired = visits is not None and column.in_sheet and support.n_pairs >= _FEWEST_PAIRED
    least = _LEAST_Z_OF_DESIGN if is_paired else _LEAST_Z
    if support.z < least or not _is_person_sized(codes, support.likeness, outcomes):
        return 0
    measured = column.days if column.numbers is None else column.numbers
    if measured is not None and visits is None:
        places = pd.factorize(measured[order], sort=True)[0]
        in_order = _support(found, places, None, peers)
        if in_order.beside > in_order.likeness / 2:  # a trend, as with age
            return 0
    return support.z


def _is_person_sized(codes: Ints, likeness: float, outcomes: Ints | None) -> bool:
    """Larger sets need two more signs: their number, a close likeness, one outcome each."""
    sizes = np.bincount(codes[codes >= 0])
    size = _usual_size(sizes)
    if size <= _FEW:
        return True
    n_sets = int(np.count_nonzero(sizes) + np.count_nonzero(codes < 0))
    has_one_outcome = outcomes is not None and _share_equal(codes, outcomes) > _NEARLY_ALL
    return n_sets >= size and sum([n_sets >= 2 * size, likeness >= _TIGHT, has_one_outcome]) >= 2


def _pairs(codes: Ints, within: Ints | None = None) -> tuple[Ints, Ints]:
    """Each member of a set with the next, in the order of ``within``."""
    rows = np.lexsort([codes] if within is None else [within, codes])
    rows = rows[codes[rows] >= 0]
    together = codes[rows[:-1]] == codes[rows[1:]]
    return rows[:-1][together], rows[1:][together]


def _share_equal(codes: Ints, factor: Ints) -> float:
    first, second = _pairs(codes, factor)
    return float(np.mean(factor[first] == factor[second]))


def _crosses(codes: Ints, factor: Ints) -> bool:
    """Whether sets hold each level once, as patients do visits or tissues, and not by chance."""
    sizes = np.bincount(factor + 1)
    by_chance = ((sizes / len(factor)) ** 2).sum()
    is_design = np.count_nonzero(sizes) <= _usual_size(np.bincount(codes[codes >= 0])) + 1
    return bool(is_design and _share_equal(codes, factor) <= by_chance / 5)


def _support(
    found: Profiles, codes: Ints, visits: Ints | None = None, peers: Ints | None = None
) -> _Support:
    """Set each pair against the pairs made by swapping in the partners of other sets."""
    first, second = _pairs(codes, visits)
    n_pairs, step = len(first), -(-len(first) // _MOST_PAIRS)
    first, second = first[::step], second[::step]
    others = second if len(second) >= 20 or visits is not None else np.arange(len(found))
    within = (found[first] * found[second]).sum(axis=1)
    swapped = found[first] @ found[others].T
    strangers = codes[first][:, None] != codes[others]
    if peers is not None:
        strangers &= peers[first][:, None] == peers[others]
    below = (swapped < within[:, None]) & strangers
    ranks = below.sum(axis=1) / strangers.sum(axis=1).clip(1)
    apart = codes[first[:-1]] != codes[second[1:]]
    beside = (found[first[:-1]] * found[second[1:]]).sum(axis=1)[apart]
    usual = np.median(swapped[strangers]) if strangers.any() else 0
    return _Support(
        likeness=float(np.median(within) - usual),
        beside=float(np.median(beside) - usual) if len(beside) else 0.0,
        rank=float(ranks.mean()),
        n_pairs=n_pairs,
    )


def _holds_crowds(column: ColumnProfile) -> bool:
    return column.kind == "levels" and _usual_size(column.sizes) > _FEW


def _unexplained(sets: Ints, codes: Ints) -> Ints:
    """Without the sets that are just one plate, subtype or class, if most of them are."""
    cells, sizes = np.unique([sets, codes], axis=1, return_counts=True)
    whole = (cells >= 0).all(axis=0) & (sizes > 2)
    whole &= sizes == np.bincount(sets + 1)[cells[0] + 1]
    whole &= sizes == np.bincount(codes + 1)[cells[1] + 1]
    if 2 * whole.sum() < len(np.unique(sets[sets >= 0])):
        return sets
    return np.where(np.isin(sets, cells[0, whole]), -1, sets)
