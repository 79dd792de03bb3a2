"""Which column of a sheet holds the samples' ids."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, listed, quoted
from mirsieve.readers import SampleTable, heading_words
from mirsieve.study.columns import Texts, distinct, find_column, text_keys, texts
from mirsieve.study.matching import Matches, match_ids

_ID_NAME = re.compile(
    r"(?:.* )?(?:\w*ids?|barcode|identifier|accession|title|(?:sample|file) ?name"
    r"|(?:sample|patient|subject|specimen|donor|participant|library)s?(?: (?:no|nr|number|code))?)"
)
_NUMBER = re.compile(r"-?[\d.,]+")
_PLAIN_ID_NAME = re.compile(r"id|(?:sample|specimen) ?(?:id|name|no|nr|number|code)?")
# The starts and ends of ids that a user might join on, the likeliest first.
_PATTERNS = (r"^[^_]+", r"^[^\W_]+", r"[^\W_]+$", r"^[^_]+_[^_]+", r"[A-Za-z]+\d+", r"\d+")


@dataclass(frozen=True)
class Key:
    """One way to join a sheet."""

    column: str
    through: str | None  # the samples' column that it matches; None for their ids
    matches: Matches
    rows: list[list[int]]  # per sample, its rows of the sheet
    is_real: bool  # it fits most samples, and does not merely number the rows
    heading: int  # 2 if that of the ids, 1 if as plain as "sample", else 0

    @property
    def n_told_apart(self) -> int:
        """The number of different rows that the samples get."""
        return len({tuple(found) for found in self.matches.found.values()})

    def merit(self) -> tuple[bool, int, int, bool, int, int, bool]:
        """Evidence first, then headings."""
        found = self.matches.found
        n_exact = sum(others == [name] for name, others in found.items())
        is_direct, is_id = self.through is None, _is_id_name(self.column)
        return self.is_real, self.n_told_apart, len(found), is_direct, self.heading, n_exact, is_id


def id_columns(rows: pd.DataFrame) -> dict[str, set[str]]:
    """The columns that could hold ids, with their values. An age or a count could not."""
    found = {}
    for position, name in enumerate(rows.columns):
        values = texts(rows[name])
        known = distinct(values)
        mostly_unique = 2 * len(known) > len(values) - values.count(None)
        if all(map(_NUMBER.fullmatch, known)):
            is_key = len(known) == len(values) and all(map(str.isdigit, known))
            possible = _is_id_name(name) or (
                is_key and (position == 0 or not _numbers_the_rows(name, known))
            )
        else:
            possible = _is_id_name(name) or position == 0 or mostly_unique
        if known and possible:
            found[name] = known
    return found


def _is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(heading_words(name)))


def _numbers_the_rows(name: str, values: set[str]) -> bool:
    counting = [{str(n + start) for n in range(len(values))} for start in (0, 1)]
    return not _is_id_name(name) and values in counting


def sheet_ids(table: SampleTable, options: LoadOptions) -> dict[str, set[str]]:
    """The columns of a sheet that may be joined on, with their values."""
    own = {name: distinct(texts(table.rows[name])) for name in filter(None, [table.id_column])}
    if own and options.id_column is not None:
        return own
    found = own | id_columns(table.rows)
    has_own_ids = any(
        len(values) == len(table.rows)
        and _is_id_name(name)
        and heading_words(name).startswith("sample")
        for name, values in found.items()
    )
    if has_own_ids and _numbers_the_rows("row_name", found.get("row_name", {""})):
        del found["row_name"]  # it would join anything numbered, in whatever order that is
    return found


def find_keys(
    ids: pd.Index | None, known: pd.DataFrame, table: SampleTable, options: LoadOptions
) -> list[Key]:
    """Every way in which the samples' ids, or their other names, fit the sheet; the best first."""
    ours: dict[str | None, Texts] = {} if ids is None else {None: ids.tolist()}
    for name, values in sorted(id_columns(known).items()):
        if _is_id_name(name) or (len(values) == len(known) and not _NUMBER.fullmatch(min(values))):
            ours[name] = texts(known[name])
    theirs = sheet_ids(table, options)
    keys: list[Key] = []
    for through, names in ours.items():
        heading = through or ("" if ids is None else str(ids.name))
        keys += _keys(names, through, heading, theirs, table, options)
        if any(key.is_real and key.n_told_apart == len(names) for key in keys):
            break
    return sorted(keys, key=Key.merit, reverse=True)


def _keys(
    ids: Texts,
    through: str | None,
    heading: str,
    theirs: dict[str, set[str]],
    table: SampleTable,
    options: LoadOptions,
) -> Iterator[Key]:
    names = distinct(ids)
    headings = {
        column: 2
        if heading_words(column) == heading_words(heading)
        else int(bool(_PLAIN_ID_NAME.fullmatch(heading_words(column))))
        for column in theirs
    }
    # A column that lists every sample under a plain heading has no rival with a lesser one.
    whole = [headings[column] for column in theirs if names <= theirs[column]]
    for column, others in sorted(theirs.items()):
        if whole and (headings[column] < max(whole) or not _resemble(names, others)):
            continue
        matches = match_ids(names, others, options.id_pattern)
        is_bare = all(map(str.isdigit, others)) and not _is_id_name(column)
        by_chance = (
            0.7 * min(len(names), len(others)) if is_bare and options.id_column is None else 0
        )
        if len(matches.found) > by_chance:
            positions = defaultdict(list)
            for row, value in enumerate(texts(table.rows[column])):
                positions[value].append(row)
            found = (matches.found.get(name or "", ()) for name in ids)
            rows = [[row for other in own for row in positions[other]] for own in found]
            is_real = not _numbers_the_rows(column, others) and 2 * len(matches.found) > len(names)
            yield Key(column, through, matches, rows, is_real, headings[column])


def _resemble(names: set[str], others: set[str]) -> bool:
    """A quick look for some names within others, to spare matching two long and unrelated lists."""
    if len(names) < 1000:
        return True
    ours, theirs = (
        re.sub(r"[^\w\n]|[_0]", "", "\n".join(sorted(some)).casefold()) for some in (names, others)
    )
    return any(
        name in within
        for text, within in ((ours, theirs), (theirs, ours))
        for name in text.split("\n")[-30:]
    )


def best_key(
    keys: Sequence[Key], table: SampleTable, options: LoadOptions
) -> tuple[Key, list[Key]]:
    """The key to join on, and its rivals: those that fit nearly as well, but on other rows.

    A plain heading settles a near tie. Otherwise rivals that give other outcomes are an error.
    """
    first = keys[0]
    rivals = [
        key
        for key in keys[1:]
        if key.is_real == first.is_real
        and key.n_told_apart >= (0.5 if key.heading > first.heading else 0.75) * first.n_told_apart
        and any(a and b and set(a).isdisjoint(b) for a, b in zip(key.rows, first.rows, strict=True))
    ]
    named, *others = sorted([first, *rivals], key=lambda key: -key.heading)
    if not others or (
        named.heading > others[0].heading and named.n_told_apart >= 0.9 * first.n_told_apart
    ):
        return named, others
    wanted = (find_column(name, table.rows.columns) for name in options.outcome_columns)
    columns = list(filter(None, wanted))
    for column in columns or sorted(set(table.rows.columns) - {key.column for key in keys}):
        values = text_keys(texts(table.rows[column]))
        by_key = zip(*(key.rows for key in (first, *rivals)), strict=True)
        n_differing = sum(len({values[own[0]] for own in rows if own}) > 1 for rows in by_key)
        if n_differing:
            ranked = [named, *others]
            fits = listed(f"{key.column!r} ({len(key.matches.found):,})" for key in ranked)
            raise InputError(
                f"The samples' ids fit the columns {fits} of {table.source.name} about equally "
                f"well, but these give {counted(n_differing, 'sample')} a different {column!r}. "
                "Name the column of the samples' own ids, as in "
                f"{mention('id_column', named.column)}.",
                alternatives=[key.column for key in ranked],
            )
    return first, rivals


def refuse_position(n_samples: int, table: SampleTable, options: LoadOptions) -> None:
    """Stop unless the sheet's rows can be taken for the samples, in order."""
    name, rows = table.source.name, table.rows
    whole = {
        column: values
        for column, values in sheet_ids(table, options).items()
        if len(values) == len(rows)
    }
    has_ids = any(not all(map(_NUMBER.fullmatch, values)) for values in whole.values())
    if has_ids or n_samples != len(rows):
        raise InputError(
            f"The expression table has no sample ids, so it cannot be joined to {name}. "
            "Add a column of ids to it."
        )
    for column, values in whole.items():
        if _numbers_the_rows("", values) and not rows[column].astype(int).is_monotonic_increasing:
            raise InputError(
                f"The expression table has no sample ids, and {name} has been reordered: its rows "
                f"are numbered {quoted(rows[column], 3)}. Give both tables a column of ids."
            )


def nothing_joined(ids: pd.Index, table: SampleTable, options: LoadOptions) -> InputError:
    """The error that shows both sides."""
    theirs = sheet_ids(table, options)

    def likeness(column: str) -> tuple[bool, bool, int]:
        same_start = min(ids)[:4].casefold() == min(theirs[column])[:4].casefold()
        return same_start, _is_id_name(column), len(theirs[column])

    likely = max(sorted(theirs), key=likeness, default=None)
    there = "it has no column of ids"
    if likely is not None:
        there = f"its column {likely!r} holds {quoted(sorted(theirs[likely]), 3)}"
    advice = way_out(set(ids), 0, table, options) or (
        "Check that the two tables come from the same study and name the samples alike."
    )
    return InputError(
        f"No sample is in {table.source.name}: the samples are {quoted(sorted(set(ids)), 3)}, "
        f"while {there}. {advice}"
    )


def way_out(ids: set[str], n_joined: int, table: SampleTable, options: LoadOptions) -> str | None:
    """The options with which most of the ids would join, and more than now, as a sentence."""
    some = set(sorted(ids)[:: -(-len(ids) // 200)])
    least = len(some) * max(0.8, n_joined / len(ids) + 0.1)
    for pattern in _PATTERNS:
        for column, others in sheet_ids(table, options).items():
            found = match_ids(some, others, pattern).found
            is_one_each = all(len(own) == 1 for own in found.values())
            n_different = len({own[0] for own in found.values()})
            if len(found) >= least and is_one_each and 4 * n_different >= len(found):
                example = min(found, key=lambda name: (found[name] == [name], name))
                return (
                    f"If {example!r} is {found[example][0]!r} there, give "
                    f"{mention('id_pattern', pattern)} {mention('id_column', column)}."
                )
    return None
