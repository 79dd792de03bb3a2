"""Guessing how each sample sheet joins the samples, and which columns the ids spell out.

For each sheet: list the columns that the ids fit, rank them, and take the best. Where another fits
about as well and would give other outcomes, ask.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mirsieve.core.decisions import Answer, Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, listed, quoted
from mirsieve.guess.samples.classes import guess_derived
from mirsieve.guess.statistics import FEWEST_TO_JUDGE
from mirsieve.study.cells.columns import (
    Texts,
    distinct,
    find_column,
    required_column,
    text_keys,
    texts,
)
from mirsieve.study.cells.text import heading_words
from mirsieve.study.files.records import SampleTable, Tables
from mirsieve.study.samples.join import (
    JOIN_KEYS,
    Join,
    JoinRule,
    Samples,
    join_rules,
    join_sheet,
    nothing_joins,
    rows_by_sample,
    table_of,
    turned,
    with_sheet,
    without_sheets,
)
from mirsieve.study.samples.matching import Matches, match_ids
from mirsieve.study.values.reading import Measured

_ID_HEADING = re.compile(
    r"(?:.* )?(?:\w*ids?|barcode|identifier|accession|title|(?:sample|file) ?name"
    r"|(?:sample|patient|subject|specimen|donor|participant|library)s?(?: (?:no|nr|number|code))?)"
)
_PLAIN_ID_HEADING = re.compile(r"id|(?:sample|specimen) ?(?:id|name|no|nr|number|code)?")
_NUMBER = re.compile(r"-?[\d.,]+")
# The starts and ends of ids that a user might join on, the likeliest first.
_PATTERNS = (r"^[^_]+", r"^[^\W_]+", r"[^\W_]+$", r"^[^_]+_[^_]+", r"[A-Za-z]+\d+", r"\d+")
_MANY_IDS = 1000  # from here on, loose matching against every column takes seconds


@dataclass(frozen=True)
class _Fit:
    """One column of a sheet that the samples' names fit."""

    column: str
    through: str | None  # the samples' column that it matches; None for their ids
    names: Texts  # each sample's value of that
    matches: Matches
    rows: list[list[int]]  # per sample, its rows of the sheet
    is_convincing: bool  # it fits most samples, and does not merely number the rows
    heading: int  # 2 if that of the ids, 1 if as plain as "sample", else 0

    @property
    def n_told_apart(self) -> int:
        """The number of different rows that the samples get."""
        return len({tuple(others) for others in self.matches.found.values()})

    def merit(self) -> tuple[int, ...]:
        """A key to rank by: the evidence first, then the headings."""
        matched = self.matches.found
        return (
            self.is_convincing,
            self.n_told_apart,
            len(matched),
            self.through is None,
            self.heading,
            sum(others == [name] for name, others in matched.items()),
            _is_id_heading(self.column),
        )


@dataclass(frozen=True)
class _Attempt:
    """One table of a file joined, with what there is to say or ask about that."""

    join: Join
    log: Log
    pattern: str | None  # the ``id_pattern`` that it took


def guess_join(measured: Measured, tables: Tables, options: LoadOptions, log: Log) -> LoadOptions:
    """The options, with each sheet's table, column and matching of ids, and the derived columns."""
    samples = without_sheets(measured)
    ids = measured.ids if measured.has_ids else None
    for given, in_file in zip(join_rules(tables.sheets, options), tables.sheets, strict=True):
        attempt = _join_file(ids, samples, in_file, given, options, log)
        options = replace(options, id_pattern=attempt.pattern)
        samples = with_sheet(samples, attempt.join, options, Log())
    options = replace(options, **_as_options([join.rule for join in samples.joins]))
    return guess_derived(samples, measured.has_ids, options)


def _as_options(rules: Sequence[JoinRule]) -> dict[str, Any]:
    """One sheet's rule as plain values; several as lists, with "" where a key does not apply."""
    options: dict[str, Any] = {}
    for key in JOIN_KEYS:
        values = [getattr(rule, key) for rule in rules]
        if any(values):
            blank = "rows" if key == "sheet_samples_in" else ""
            options[key] = values[0] if len(values) == 1 else [value or blank for value in values]
    return options


# Which table of a file


def _join_file(
    ids: pd.Index | None,
    samples: Samples,
    in_file: Sequence[SampleTable],
    given: JoinRule,
    options: LoadOptions,
    log: Log,
) -> _Attempt:
    """Join the only table that fits, or the fullest of those that agree on the outcome."""
    tables = in_file
    if given.sheet_table is not None:
        tables = [table_of(in_file, JoinRule(sheet_table=given.sheet_table))]
    attempts, errors = [], []
    for table in tables:
        rule = replace(given, sheet_table=table.name_in_file) if len(in_file) > 1 else given
        try:
            attempts.append(_join_table(ids, samples, table, rule, options))
        except InputError as error:
            errors.append(error)
    if not attempts:
        raise errors[0]
    # A table that needs a pattern which was not given is no rival to one that joins as it is.
    attempts = [
        attempt for attempt in attempts if attempt.pattern == options.id_pattern
    ] or attempts
    attempts.sort(key=lambda attempt: _fullest_first(attempt.join, options))
    best = attempts[0]
    if len(tables) > 1:
        _record_or_ask_table([attempt.join for attempt in attempts], len(tables), options, log)
    for decision in best.log.decisions:
        log.add(**vars(decision))
    for question in best.log.questions:
        log.ask(question.topic, question.text, question.answers)
    return best


def _outcomes(join: Join, options: LoadOptions) -> Texts:
    named = options.outcome_columns
    column = find_column(named[-1], join.sheet.columns) if named else None
    return text_keys(texts(join.sheet[column])) if column else [None] * len(join.rows)


def _fullest_first(join: Join, options: LoadOptions) -> tuple[int, int, int, str]:
    n_unknown = _outcomes(join, options).count(None)
    return n_unknown, join.rows.count([]), -join.sheet.shape[1], join.table.source.name


def _record_or_ask_table(
    joins: Sequence[Join], n_tables: int, options: LoadOptions, log: Log
) -> None:
    by_sample = zip(*(_outcomes(join, options) for join in joins), strict=True)
    if any(len(distinct(values)) > 1 for values in by_sample):
        tables = [join.table for join in joins if distinct(_outcomes(join, options))]
        log.ask(
            "join",
            f"The tables {quoted(table.source.name for table in tables)} disagree on "
            f"{options.outcome_columns[-1]!r}. Which is right?",
            [Answer(table.source.name, {"sheet_table": table.name_in_file}) for table in tables],
        )
        return
    chosen, *others = (join.table.name_in_file for join in joins)
    evidence = f"Of {n_tables} tables, took the fullest that fits: {joins[0].table.source.name}."
    log.add("join", evidence, option="sheet_table", chosen=chosen, alternatives=tuple(others))


# Which column, and how ids are matched


def _join_table(
    ids: pd.Index | None, samples: Samples, table: SampleTable, rule: JoinRule, options: LoadOptions
) -> _Attempt:
    log = Log()
    if rule.sheet_samples_in is None and _has_ids_in_header(ids, table):
        rule = replace(rule, sheet_samples_in="columns")
        evidence = f"The header of {table.source.name} holds the samples' ids."
        log.add("join", evidence, option="sheet_samples_in", chosen="columns")
    if rule.sheet_samples_in == "columns":
        table = turned(table)
    if rule.id_column is not None:
        column = required_column(rule.id_column, table.rows, table.source.name, "id_column")
        rule = replace(rule, id_column=column)
    if rule.id_match is None or (rule.id_column is None and rule.id_match != "position"):
        if fits := _fits(ids, samples.sheet, table, rule, options.id_pattern):
            fit = _best_fit(fits, table, options, log)
            how = rule.id_match or _strictest_match(fit, table, options.id_pattern, log)
            if rule.id_through is None and fit.through is not None:
                evidence = (
                    f"{table.source.name} fits the samples' {fit.through!r} better than their ids."
                )
                log.add("join", evidence, option="id_through", chosen=fit.through)
            rule = replace(rule, id_column=fit.column, id_through=fit.through, id_match=how)
        elif ids is None:
            _check_position(len(samples.ids), table, rule)
            rule = replace(rule, id_match="position")
        else:
            answer = _ask_for_pattern(samples.ids, table, rule, log)
            options = replace(options, id_pattern=str(answer["id_pattern"]))
            rule = replace(rule, id_column=str(answer["id_column"]), id_match="affixes")
    join = join_sheet(samples.ids, samples.sheet, table, rule, options)
    return _Attempt(join, log, options.id_pattern)


def _has_ids_in_header(ids: pd.Index | None, table: SampleTable) -> bool:
    """Whether most headings are samples, and more of them than any column holds."""
    if ids is None or len(table.rows.columns) < 3:
        return False
    names, headings = set(ids), set(table.rows.columns[1:])
    columns = id_columns(table.rows).values()
    if any(len(names & others) >= len(headings) for others in columns):
        return False  # the usual case, settled without respelling any id
    n_in_header = len(match_ids(headings, names, how="spelling").found)
    if 2 * n_in_header <= min(len(headings), len(names)):
        return False
    return all(len(match_ids(names, others).found) < n_in_header for others in columns)


def joins(
    ids: pd.Index | None, known: pd.DataFrame, table: SampleTable, options: LoadOptions
) -> bool:
    """Whether a sheet describes any of these samples, by their ids or what is ``known`` of them."""
    fits = _fits(ids, known, table, JoinRule(), options.id_pattern)
    return bool(fits) or _has_ids_in_header(ids, table)


def _fits(
    ids: pd.Index | None,
    known: pd.DataFrame,
    table: SampleTable,
    rule: JoinRule,
    pattern: str | None,
) -> list[_Fit]:
    """Every way in which the samples' ids, or their other names, fit the sheet; the best first."""
    fits: list[_Fit] = []
    columns = _candidate_columns(table, rule)
    for through, heading, names in _names_of_samples(ids, known, rule):
        ranks = {column: _heading_rank(column, heading) for column in columns}
        for column in _worth_matching(distinct(names), columns, ranks):
            others = columns[column]
            matches = match_ids(distinct(names), others, pattern, rule.id_match or "affixes")
            if len(matches.found) > _matches_by_chance(names, column, others, rule):
                rows = rows_by_sample(names, texts(table.rows[column]), matches.found)
                fits_most = 2 * len(matches.found) > len(distinct(names))
                is_convincing = fits_most and not _numbers_the_rows(column, others)
                fits.append(
                    _Fit(column, through, names, matches, rows, is_convincing, ranks[column])
                )
        if any(fit.is_convincing and fit.n_told_apart == len(names) for fit in fits):
            break  # each sample has a row of its own, which nothing can better
    return sorted(fits, key=_Fit.merit, reverse=True)


def _names_of_samples(
    ids: pd.Index | None, known: pd.DataFrame, rule: JoinRule
) -> Iterator[tuple[str | None, str, Texts]]:
    """The ids, then each known column that names the samples: its name, heading and values."""
    if rule.id_through is not None:
        column = required_column(
            rule.id_through, known, "What is known of the samples", "id_through"
        )
        yield column, column, texts(known[column])
        return
    if ids is not None:
        yield None, str(ids.name), ids.tolist()
    for column, values in sorted(id_columns(known).items()):
        is_unique_text = len(values) == len(known) and not _NUMBER.fullmatch(min(values))
        if _is_id_heading(column) or is_unique_text:
            yield column, column, texts(known[column])


def _candidate_columns(table: SampleTable, rule: JoinRule) -> dict[str, set[str]]:
    """The columns of a sheet that may be joined on, with their values."""
    named = rule.id_column or table.id_column
    columns = {named: distinct(texts(table.rows[named]))} if named else {}
    if rule.id_column is not None:
        return columns
    columns |= id_columns(table.rows)
    has_sample_ids = any(
        len(values) == len(table.rows)
        and _is_id_heading(name)
        and heading_words(name).startswith("sample")
        for name, values in columns.items()
    )
    if has_sample_ids and _numbers_the_rows("row_name", columns.get("row_name", {""})):
        del columns["row_name"]  # it would join anything numbered, in whatever order that is
    return columns


def id_columns(rows: pd.DataFrame) -> dict[str, set[str]]:
    """The columns that could hold ids, with their values. An age or a count could not."""
    columns = {}
    # A sheet may have a row for each of a sample's files, as an SDRF does.
    n_samples = max(rows.iloc[:, :1].nunique().sum(), FEWEST_TO_JUDGE)
    for position, name in enumerate(rows.columns):
        values = texts(rows[name])
        known = distinct(values)
        if all(map(_NUMBER.fullmatch, known)):
            is_key = len(known) == len(values) and all(map(str.isdigit, known))
            looks_like_ids = is_key and (position == 0 or not _numbers_the_rows(name, known))
        else:
            looks_like_ids = position == 0 or len(known) >= n_samples
            looks_like_ids |= 2 * len(known) > len(values) - values.count(None)
        if known and (looks_like_ids or _is_id_heading(name)):
            columns[name] = known
    return columns


def _is_id_heading(name: str) -> bool:
    return bool(_ID_HEADING.fullmatch(heading_words(name)))


def _numbers_the_rows(name: str, values: set[str]) -> bool:
    counting = [{str(n + start) for n in range(len(values))} for start in (0, 1)]
    return not _is_id_heading(name) and values in counting


def _heading_rank(column: str, heading_of_ids: str) -> int:
    if heading_words(column) == heading_words(heading_of_ids):
        return 2
    return int(bool(_PLAIN_ID_HEADING.fullmatch(heading_words(column))))


def _worth_matching(
    names: set[str], columns: dict[str, set[str]], ranks: dict[str, int]
) -> list[str]:
    """A column that lists every sample as written has no rival with a less plain heading."""
    complete = [ranks[column] for column in columns if names <= columns[column]]
    if not complete:
        return sorted(columns)
    rivals = [column for column in sorted(columns) if ranks[column] >= max(complete)]
    if len(names) < _MANY_IDS:
        return rivals
    return [column for column in rivals if _resemble(names, columns[column])]


def _resemble(names: set[str], others: set[str]) -> bool:
    """A quick look for some names within others, to spare matching two long and unrelated lists."""
    ours, theirs = (
        re.sub(r"[^\w\n]|[_0]", "", "\n".join(sorted(some)).casefold()) for some in (names, others)
    )
    return any(
        name in within
        for text, within in ((ours, theirs), (theirs, ours))
        for name in text.split("\n")[-30:]
    )


def _matches_by_chance(names: Texts, column: str, others: set[str], rule: JoinRule) -> float:
    """Any column of small whole numbers shares many with numbered samples."""
    is_bare = all(map(str.isdigit, others)) and not _is_id_heading(column)
    return 0.7 * min(len(distinct(names)), len(others)) if is_bare and not rule.id_column else 0


def _best_fit(fits: Sequence[_Fit], table: SampleTable, options: LoadOptions, log: Log) -> _Fit:
    """The column to join on. A plain heading settles a near tie; else other outcomes are asked."""
    first = fits[0]
    tied = [first, *(fit for fit in fits[1:] if _is_rival(fit, first))]
    best, *rivals = sorted(tied, key=lambda fit: -fit.heading)
    if not rivals:
        return best
    is_plain = best.heading > rivals[0].heading and best.n_told_apart >= 0.9 * first.n_told_apart
    if not is_plain and (difference := _difference(tied, fits, table, options)):
        counts = listed(f"{fit.column!r} ({len(fit.matches.found):,})" for fit in (best, *rivals))
        log.ask(
            "join",
            f"The samples' ids fit the columns {counts} of {table.source.name} about equally well, "
            f"but these give {difference}. Which holds the samples' own ids?",
            [Answer(repr(fit.column), {"id_column": fit.column}) for fit in (best, *rivals)],
        )
        return best
    others = tuple(fit.column for fit in rivals)
    evidence = f"The ids also fit {quoted(others)}, on other rows than {best.column!r}."
    log.add(
        "join", evidence, option="id_column", chosen=best.column, alternatives=others, sure=False
    )
    return best


def _is_rival(fit: _Fit, first: _Fit) -> bool:
    """Whether a column fits nearly as well as the first, but on other rows, as partners' ids do."""
    least_share = 0.5 if fit.heading > first.heading else 0.75
    if (
        fit.is_convincing != first.is_convincing
        or fit.n_told_apart < least_share * first.n_told_apart
    ):
        return False
    pairs = zip(fit.rows, first.rows, strict=True)
    return any(ours and theirs and set(ours).isdisjoint(theirs) for ours, theirs in pairs)


def _difference(
    tied: Sequence[_Fit], fits: Sequence[_Fit], table: SampleTable, options: LoadOptions
) -> str | None:
    """How the choice changes the outcome, or without an outcome any column, in words."""
    named = (find_column(name, table.rows.columns) for name in options.outcome_columns)
    others = sorted(set(table.rows.columns) - {fit.column for fit in fits})
    for column in list(filter(None, named)) or others:
        values = text_keys(texts(table.rows[column]))
        by_sample = zip(*(fit.rows for fit in tied), strict=True)
        if n := sum(
            len({values[rows[0]] for rows in choices if rows}) > 1 for choices in by_sample
        ):
            return f"{counted(n, 'sample')} a different {column!r}"
    return None


def _strictest_match(fit: _Fit, table: SampleTable, pattern: str | None, log: Log) -> str:
    """The strictest matching of ids that gives this fit."""
    names, others, pairs = (
        distinct(fit.names),
        distinct(texts(table.rows[fit.column])),
        fit.matches.found,
    )
    if match_ids(names, others, pattern, "exact").found == pairs:
        return "exact"
    by_spelling = match_ids(names, others, pattern, "spelling").found
    how = "spelling" if by_spelling == pairs else "affixes"
    # A part that only some ids have may mean something, unless dropping it leaves no id over.
    if how == "affixes" and fit.matches.uncertain and not all(fit.rows) and by_spelling:
        name = fit.matches.uncertain[0]
        log.ask(
            "join",
            f"{counted(len(fit.matches.uncertain), 'sample')} would join {table.source.name} only "
            f"without a part of the id. Is {name!r} its {pairs[name][0]!r}?",
            [
                Answer("Yes", {"id_match": "affixes"}),
                Answer("No, the sheet lacks those samples", {"id_match": "spelling"}),
            ],
        )
    else:
        difference = "how they are spelled" if how == "spelling" else "a part at their start or end"
        text = f"The ids in {table.source.name} differ from the samples' in {difference}."
        log.add("join", text, option="id_match", chosen=how)
    return how


def _check_position(n_samples: int, table: SampleTable, rule: JoinRule) -> None:
    """Stop unless the sheet's rows can be taken for the samples, in order."""
    name, rows = table.source.name, table.rows
    columns = _candidate_columns(table, rule)
    unique = {column: values for column, values in columns.items() if len(values) == len(rows)}
    has_ids = any(not all(map(_NUMBER.fullmatch, values)) for values in unique.values())
    if has_ids or n_samples != len(rows):
        in_order = ', or give `id_match="position"` if the order is the same'
        raise InputError(
            f"The expression table has no sample ids, so it cannot be joined to {name}. "
            f"Add a column of ids to it{in_order if n_samples == len(rows) else ''}."
        )
    for column, values in unique.items():
        if _numbers_the_rows("", values) and not rows[column].astype(int).is_monotonic_increasing:
            raise InputError(
                f"The expression table has no sample ids, and {name} has been reordered: its rows "
                f"are numbered {quoted(rows[column], 3)}. Give both tables a column of ids."
            )


def _ask_for_pattern(
    ids: Sequence[str], table: SampleTable, rule: JoinRule, log: Log
) -> Mapping[str, object]:
    """Where nothing joins, ask whether a part of the ids does; stop if none would."""
    columns = _candidate_columns(table, rule)

    def resemblance(column: str) -> tuple[bool, bool, int]:
        same_start = min(ids)[:4].casefold() == min(columns[column], default="")[:4].casefold()
        return same_start, _is_id_heading(column), len(columns[column])

    text = nothing_joins(list(ids), table, max(sorted(columns), key=resemblance, default=None))
    answer = pattern_that_joins(set(ids), 0, table)
    if answer is None:
        raise InputError(
            f"{text} Check that the two tables come from the same study and name the samples alike."
        )
    log.ask("join", text, [answer])
    return answer.options


def pattern_that_joins(ids: set[str], n_joined: int, table: SampleTable) -> Answer | None:
    """The pattern and column with which most of the ids would join, and more than now."""
    some = set(sorted(ids)[:: -(-len(ids) // 200)])  # enough to judge by
    least = len(some) * max(0.8, n_joined / len(ids) + 0.1)
    for pattern in _PATTERNS:
        for column, others in _candidate_columns(table, JoinRule()).items():
            matched = match_ids(some, others, pattern).found
            is_one_each = all(len(theirs) == 1 for theirs in matched.values())
            n_different = len({theirs[0] for theirs in matched.values()})
            if len(matched) >= least and is_one_each and 4 * n_different >= len(matched):
                example = min(matched, key=lambda name: (matched[name] == [name], name))
                meaning = f"If {example!r} is {matched[example][0]!r} there"
                return Answer(meaning, {"id_pattern": pattern, "id_column": column})
    return None
