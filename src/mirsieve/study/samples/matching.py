"""Matching sample ids across tables, whatever spelling, prefix or ending each gives them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypeVar

from mirsieve.study import tcga
from mirsieve.study.samples.ids import marks_a_visit, without_file_marks, without_replicate_marks

_Key = TypeVar("_Key")
Tokens = tuple[str, ...]  # an id's words and numbers

_TOKEN = re.compile(r"[^\W\d_]+|\d+|\+|-$")
_REPLICATE_NUMBER = re.compile(r"(?<=\d)[-._ ][1-3]$")
_MOST_TOKENS = 16  # in a prefix or an ending


@dataclass(frozen=True)
class Matches:
    """For each id, the ids of another table that name the same sample or its patient."""

    found: dict[str, list[str]]
    uncertain: tuple[str, ...] = ()  # matched without a part that may have a meaning


class _Core(NamedTuple):
    """An id without a prefix, an ending, both or neither."""

    name: str
    has_prefix: bool
    has_ending: bool
    is_on_all: bool  # every id of its table carries just that prefix and ending


def match_ids(
    ids: Collection[str], others: Collection[str], pattern: str | None = None, how: str = "affixes"
) -> Matches:
    """Match ids exactly, then by spelling, then without affixes, going as far as ``how`` says.

    A looser step takes only what is left, and only where it leaves no choice. With a ``pattern``,
    each id that it fits stands for its first group, or else for the match.

    >>> match_ids(["X007", "p.1", "P2_rep1"], ["7", "P-1", "P2"]).found
    {'X007': ['7'], 'p.1': ['P-1'], 'P2_rep1': ['P2']}
    """
    if pattern is not None:
        return _match_parts(ids, others, re.compile(pattern), how)
    matched = {name: [name] for name in ids if name in others}
    if how == "exact" or len(matched) == len(ids):
        return Matches(matched)
    matched |= tcga.match([name for name in ids if name not in matched], others)
    # Every part of a barcode has a meaning, so barcodes are matched no further.
    if all(name in matched or tcga.parse(name) for name in ids):
        return Matches(matched)
    matched = _match_spellings(ids, others) | matched
    return Matches(matched) if how == "spelling" else _match_without_affixes(ids, others, matched)


def _match_without_affixes(
    ids: Collection[str], others: Collection[str], matched: dict[str, list[str]]
) -> Matches:
    left = [name for name in ids if name not in matched and not tcga.parse(name)]
    free = set(others).difference(*matched.values())
    if not left or not free:
        return Matches(matched)
    n_others = len(free) + sum(without_file_marks(name) == name for name, *_ in matched.values())
    # A lane may be a pipeline's addition, or a part of the id that both tables spell out.
    attempts = (
        _match_cores(_cores(left, len(ids), tidy), _cores(free, n_others, tidy))
        for tidy in (without_file_marks, str)
    )
    best = max(attempts, key=lambda attempt: len(attempt.found))
    return Matches(matched | best.found, best.uncertain)


def _match_parts(
    ids: Collection[str], others: Collection[str], pattern: re.Pattern[str], how: str
) -> Matches:
    def part(name: str) -> str:
        match = pattern.search(name)
        return (match and match[min(1, pattern.groups)]) or name

    ours, theirs = _index(sorted(ids), part), _index(sorted(others), part)
    return Matches(
        {
            name: [other for key in keys for other in theirs[key]]
            for our_part, keys in match_ids(ours, theirs, how=how).found.items()
            for name in ours[our_part]
        }
    )


def _spelling(name: str) -> Tokens:
    """An id as it survives R and spreadsheets, which change case, punctuation and zeros."""
    text = re.sub(r"^x(?=\d)|(?<=\d)\.0$", "", name.casefold())
    return tuple(token.lstrip("0") or "0" for token in _TOKEN.findall(text)) or (name,)


def _index(names: Collection[str], key: Callable[[str], _Key]) -> dict[_Key, list[str]]:
    index = defaultdict(list)
    for name in names:
        index[key(name)].append(name)
    return index


def _match_spellings(ids: Collection[str], others: Collection[str]) -> dict[str, list[str]]:
    theirs = _index(others, _spelling)
    files = _index(others, lambda name: _spelling(without_file_marks(name)))
    matches = {}
    for key, names in _index(ids, _spelling).items():
        fitting = theirs.get(key)
        if fitting is None:
            bare = without_file_marks(names[0])
            stripped = (
                theirs.get(_spelling(text)) for text in (bare, without_replicate_marks(bare))
            )
            fitting = next(filter(None, stripped), files.get(key, []))
        are_its_files = len(set(map(without_file_marks, fitting))) == 1
        if len(names) == 1 and are_its_files:
            matches[names[0]] = fitting
    return matches


def _cores(
    names: Collection[str], n_ids: int, tidy: Callable[[str], str]
) -> dict[Tokens, list[_Core]]:
    """What each name is without a prefix or an ending that it shares."""
    keys = {name: _spelling(tidy(name)) for name in names}
    prefixes = _shared_starts(list(keys.values()), n_ids)
    endings = _shared_starts([key[::-1] for key in keys.values()], n_ids)
    cores = defaultdict(list)
    for (name, key), starts, ends in zip(keys.items(), prefixes, endings, strict=True):
        removable_ends = {0: True} if marks_a_visit(name) else ends
        for start, is_start_on_all in starts.items():
            for end, is_end_on_all in removable_ends.items():
                core = key[start : len(key) - end]
                # Tumour_1 is not 1, nor is 1-11.
                has_letters = not "".join(core).isdigit()
                if core and (has_letters or not (start or "".join(key).isdigit())):
                    is_on_all = is_start_on_all and is_end_on_all
                    cores[core].append(_Core(name, start > 0, end > 0, is_on_all))
    return cores


def _shared_starts(keys: list[Tokens], n_ids: int) -> Iterator[dict[int, bool]]:
    """For each key, the lengths of its starts that are shared, and whether all ids share them.

    A start that holds a running number, as in ``01_``, counts if all ids have one of its shape.
    """
    shapes = [tuple("0" if token.isdigit() else token for token in key) for key in keys]
    n_with, n_shaped = (
        Counter(key[:n] for key in some for n in range(1, min(len(key), _MOST_TOKENS)))
        for some in (keys, shapes)
    )
    for key, shape in zip(keys, shapes, strict=True):
        yield {0: True} | {
            n: n_with[key[:n]] == n_ids
            for n in range(1, len(key))
            if n_with[key[:n]] > 1 or n_shaped[shape[:n]] == n_ids
        }


def _match_cores(ours: dict[Tokens, list[_Core]], theirs: dict[Tokens, list[_Core]]) -> Matches:
    """Pair ids by their longest common core, unless another id fits the same partner."""
    candidates = _longest_common_cores(ours, theirs)
    rivals = defaultdict(set)  # for each of their ids, those of ours that fit it
    for name, others in candidates.items():
        for other in others:
            rivals[other].add(_REPLICATE_NUMBER.sub("", name))
    matched = {
        name: list(others)
        for name, others in candidates.items()
        if len(others) == len(rivals[min(others)]) == 1
    }
    uncertain = sorted(name for name in matched if not all(candidates[name].values()))
    return Matches(matched, tuple(uncertain))


def _longest_common_cores(
    ours: dict[Tokens, list[_Core]], theirs: dict[Tokens, list[_Core]]
) -> dict[str, dict[str, bool]]:
    """For each of our ids, those of theirs that share most of it, and whether each is certain."""
    fits: dict[str, dict[int, dict[str, bool]]] = defaultdict(lambda: defaultdict(dict))
    for core in ours.keys() & theirs.keys():
        if len(theirs[core]) > 3:  # a core that many ids share names no sample
            continue
        for our, other in product(ours[core], theirs[core]):
            # Case_7 is not Control_7, unless those words are on every id of their tables.
            is_on_all = our.is_on_all and other.is_on_all
            prefixes_differ = our.has_prefix and other.has_prefix
            is_swapped = prefixes_differ or (our.has_ending and other.has_ending)
            if is_on_all or not is_swapped:
                fits[our.name][len(core)][other.name] = is_on_all and not is_swapped
    return {name: by_length[max(by_length)] for name, by_length in fits.items()}
