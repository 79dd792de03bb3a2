"""What was understood of the input, before anything is fitted."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.cohort.numeric_outcomes.finding import FollowUpColumns, find_follow_ups
from mirsieve.cohort.rules import Inputs, parse_rules
from mirsieve.cohort.samples.candidates import LabelCandidate, label_candidates
from mirsieve.cohort.tables import read_tables
from mirsieve.cohort.values.reading import Expected
from mirsieve.cohort.values.scale import SCALE_WORDS, AmbiguousScaleError
from mirsieve.core.decisions import Decision, Log
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import Spelling, mention, reworded
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import picked, takes
from mirsieve.core.options.words import Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.loading import load_cohort
from mirsieve.study.cohort import Cohort
from mirsieve.study.inputs import Files
from mirsieve.study.labels import MOST_CLASSES
from mirsieve.study.profiles import ColumnProfile
from mirsieve.study.selection import PartialJoinError
from mirsieve.study.tables import Tables
from mirsieve.study.tcga import barcodes, is_primary
from mirsieve.workflows.proposal import as_keywords, fit_command, proposal

_SHOWN = 10


@dataclass(frozen=True)
class TableSummary:
    """One expression table as it was read."""

    name: str
    format: str
    samples_in: str  # "rows" or "columns"
    n_samples: int
    n_features: int


@dataclass(frozen=True)
class SheetColumn:
    """One column of the joined sheet."""

    name: str
    counts: Mapping[str, int]  # samples per value; empty where there are too many for classes
    n_missing: int
    span: tuple[float, float] | None  # the least and the greatest, of numbers


@dataclass(frozen=True, eq=False)
class _Input:
    expression: Inputs
    samples: Inputs | None
    options: LoadOptions
    tables: Tables


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """What ``load`` makes of the input. Print it for a summary."""

    tables: tuple[TableSummary, ...]
    scale: Scale | None  # None where the values could be Ct or log2
    n_samples: int
    n_patients: int
    n_mirnas: int
    classes: Mapping[str, int]  # empty without a label
    preview: pd.DataFrame  # a corner of the values, as stored
    rows: pd.DataFrame  # every input row, and why it is not used
    columns: tuple[SheetColumn, ...]
    candidates: tuple[LabelCandidate, ...]  # the likeliest first
    follow_ups: tuple[FollowUpColumns, ...]  # the same for survival
    log: tuple[Decision, ...]
    questions: tuple[InputError, ...]  # what stops ``load`` until the user settles it
    cohort: Cohort | None  # what ``load`` returns; None while there are questions
    proposed: Mapping[str, Any]  # the options for a fit: those given, and the likeliest outcome
    assumption: str  # what ``proposed`` adds to the given options, in words
    _input: _Input

    @property
    def command(self) -> str:
        """The proposed fit, for a POSIX shell."""
        options = dict(self.proposed)
        if not LoadOptions(**options).outcome_columns:
            options["label"] = "COLUMN"
        if self.scale is None:
            options["scale"] = "ct-or-log"
        return fit_command(self._input.expression, self._input.samples, options)

    @takes(LoadOptions)
    def again(self, **options: Any) -> Inspection:
        """Inspect the same input with other options, reading it anew only if they call for that.

        Parameters
        ----------
        **options

        Returns
        -------
        What ``inspect`` would return for these options alone.
        """
        old, new = self._input, LoadOptions(**options)
        is_stale = picked(ReadingOptions, vars(new)) != picked(ReadingOptions, vars(old.options))
        named = [*new.outcome_columns, new.group, new.batch]
        named += [column for column, _ in parse_rules(new.where, "COLUMN=VALUE")]
        # A column that is not in the sheet may have been read as a miRNA, or be in another table.
        if is_stale or not set(named) <= {None, "none", *(one.name for one in self.columns)}:
            return inspect(old.expression, old.samples, **options)
        return _inspected(replace(old, options=new))

    def text(self, spelling: Spelling = mention, width: int = 100) -> str:
        """The summary, with options in that ``spelling``, in lines of at most ``width``."""

        def wrapped(heading: str, text: str, indent: int) -> str:
            # A flag stays on one line with its value.
            glued = reworded(text, lambda *option: spelling(*option).replace(" ", "\0"))
            return textwrap.fill(
                glued,
                width=width,
                initial_indent=heading.ljust(indent),
                subsequent_indent=" " * (indent + 2 * bool(indent)),
                break_long_words=False,
                break_on_hyphens=False,
            ).replace("\0", " ")

        blocks = ("\n".join(wrapped(*line) for line in block) for block in self._blocks())
        return "\n\n".join([*blocks, f"Next:\n  {self.command}"])

    def __repr__(self) -> str:
        return self.text()

    def _blocks(self) -> Iterator[list[tuple[str, str, int]]]:
        """Paragraphs, as lines of a heading, a text and its indent."""
        scale = SCALE_WORDS[self.scale] if self.scale else "Ct or log2 values"
        samples = f"{counted(self.n_samples, 'sample')} of {counted(self.n_patients, 'patient')}"
        yield [("", f"{samples}, {counted(self.n_mirnas, 'miRNA')}, {scale}", 0)]
        for topic in dict.fromkeys(decision.topic for decision in self.log):
            first, *others = (one.message for one in self.log if one.topic == topic)
            heading = topic if topic == "miRNAs" else topic.capitalize()
            yield [(heading, first, 10), *(("", message, 10) for message in others)]
        if self.candidates:
            named = {one.column: str(one) for one in self.candidates}
            yield _list("Columns that could be the label", named)
        if self.follow_ups:
            named = {one.event: str(one) for one in self.follow_ups}
            yield _list("Survival could be predicted from", named)
        for paragraph in filter(None, [*map(str, self.questions), self.assumption]):
            yield [("", paragraph, 0)]


def _list(title: str, entries: Mapping[str, str]) -> list[tuple[str, str, int]]:
    names = list(entries)
    width = min(max(map(len, names[:_SHOWN])), 44) + 4
    lines = [("", title, 0), *((f"  {name}  ", entries[name], width) for name in names[:_SHOWN])]
    if names[_SHOWN:]:
        lines.append(("  Also: ", quoted(names[_SHOWN:], 15), 8))
    return lines


@takes(LoadOptions)
def inspect(expression: Inputs, samples: Inputs | None = None, **options: Any) -> Inspection:
    """Show what ``load`` understands of the input, and propose a fit.

    A missing outcome, an unclear scale and samples that the sheet lacks are no errors here.

    Parameters
    ----------
    expression
        A path or DataFrame, or several to be joined on the miRNAs they share.
    samples
        A sample sheet or clinical table, or several.
    **options

    Returns
    -------
    What was read and guessed, the columns that could be the outcome, and the ``proposed`` options.

    Examples
    --------
    >>> table = pd.DataFrame({"miR-21": [900, 700, 800, 70, 90, 80], "tissue": list("TTTNNN")})
    >>> found = inspect(table)
    >>> found.scale, found.candidates[0].counts, found.proposed
    ('counts', {'N': 3, 'T': 3}, {'label': 'tissue'})
    """
    given = LoadOptions(**options)
    return _inspected(
        _Input(
            expression,
            samples,
            given,
            read_tables(Files(expression, samples), given, Expected(), Log()),
        )
    )


def _inspected(given: _Input) -> Inspection:
    cohort, questions = _provisional(Files(given.expression, given.samples), given.options)
    has_scale = not any(isinstance(one, AmbiguousScaleError) for one in questions)
    codes = barcodes(cohort.sheet.index.tolist(), cohort.sheet)
    follow_ups = find_follow_ups(cohort.sheet[list(map(is_primary, codes))])
    events = {one.event for one in follow_ups}
    columns = [one for one in cohort.profiles if one.name not in events]
    candidates = label_candidates(columns, codes)
    proposed, assumption = proposal(given.options, cohort, candidates, follow_ups)
    sizes = Counter([] if cohort.labels is None else cohort.labels)
    profiles = {one.name: one for one in cohort.profiles if one.in_sheet}
    return Inspection(
        tables=tuple(
            TableSummary(one.source.name, one.source.format, one.samples_in, *one.values.shape)
            for one in given.tables.expression
        ),
        scale=cohort.scale if has_scale else None,
        n_samples=len(cohort.expression),
        n_patients=cohort.patients.nunique(),
        n_mirnas=cohort.expression.shape[1],
        classes={name: sizes[name] for name in cohort.classes},
        preview=_preview(cohort),
        rows=cohort.rows,
        columns=tuple(_described(profiles[name]) for name in cohort.sheet.columns),
        candidates=candidates,
        follow_ups=follow_ups,
        log=tuple(one for one in cohort.log if has_scale or one.topic != "scale"),
        questions=questions,
        cohort=None if questions else cohort,
        proposed=as_keywords(proposed),
        assumption=assumption,
        _input=given,
    )


def _provisional(tables: Files, options: LoadOptions) -> tuple[Cohort, tuple[InputError, ...]]:
    """The cohort, with stand-ins for the answers that only the user has."""
    try:
        return load_cohort(tables, options), ()
    except AmbiguousScaleError as error:
        cohort, questions = _provisional(tables, replace(options, scale="log"))
        return cohort, (error, *questions)
    except PartialJoinError as error:
        cohort, questions = _provisional(tables, replace(options, partial_join=True))
        return cohort, (error, *questions)


def _preview(cohort: Cohort) -> pd.DataFrame:
    """The first samples, on the miRNAs that they have most of."""
    first = cohort.expression.iloc[:5]
    ranks = first.rank(axis=1, ascending=cohort.scale == "ct", na_option="bottom").sum()
    return first[ranks.nsmallest(8).index]


def _described(column: ColumnProfile) -> SheetColumn:
    is_few = len(column.levels) <= MOST_CLASSES
    counts = dict(zip(column.levels, column.sizes.tolist(), strict=True)) if is_few else {}
    numbers = column.numbers
    span = None if numbers is None else (float(np.nanmin(numbers)), float(np.nanmax(numbers)))
    return SheetColumn(column.name, counts, len(column.codes) - column.n_known, span)
