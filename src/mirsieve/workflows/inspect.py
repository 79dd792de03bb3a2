"""What was understood of the input, before anything is fitted."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import pandas as pd

from mirsieve.cohort.loading import assemble
from mirsieve.cohort.rules import Inputs, is_stage, listed, parse_rules
from mirsieve.cohort.samples.candidates import LabelCandidate, label_candidates
from mirsieve.cohort.tables import read_tables
from mirsieve.cohort.values.scale import SCALE_WORDS, AmbiguousScaleError
from mirsieve.core.decisions import Decision
from mirsieve.core.mentions import as_flag
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import takes
from mirsieve.core.options.words import Rules, Scale
from mirsieve.core.wording import counted, quoted

_SHOWN = 10


@dataclass(frozen=True)
class TableSummary:
    """One expression table as it was read."""

    name: str
    format: str
    samples_in: str  # "rows" or "columns"
    n_samples: int
    n_features: int


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """What ``load`` makes of the input. Print it for a summary."""

    tables: tuple[TableSummary, ...]
    scale: Scale | None  # None where the values could be Ct or log2
    n_samples: int
    n_patients: int
    n_mirnas: int
    classes: Mapping[str, int]  # empty without a label
    rows: pd.DataFrame  # every input row, and why it is not used
    candidates: tuple[LabelCandidate, ...]  # the likeliest first
    log: tuple[Decision, ...]
    questions: tuple[str, ...]  # what only the user can settle
    command: str  # for a POSIX shell

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        scale = SCALE_WORDS[self.scale] if self.scale else "Ct or log2 values"
        yield (
            f"{counted(self.n_samples, 'sample')} of {counted(self.n_patients, 'patient')}, "
            f"{counted(self.n_mirnas, 'miRNA')}, {scale}"
        )
        topics: dict[str, list[str]] = {}
        for decision in self.log:
            topics.setdefault(decision.topic, []).append(decision.message)
        for topic, messages in topics.items():
            yield ""
            for number, message in enumerate(messages):
                heading = topic if topic == "miRNAs" else topic.capitalize()
                yield _wrapped("" if number else heading, message, 10)
        if self.candidates:
            yield "\nColumns that could be the label"
            shown = self.candidates[:_SHOWN]
            width = min(max(len(one.column) for one in shown), 44) + 4
            yield from (_wrapped(f"  {one.column}  ", str(one), width) for one in shown)
            if rest := self.candidates[_SHOWN:]:
                yield _wrapped("  Also: ", quoted((one.column for one in rest), 15), 8)
        for question in self.questions:
            yield "\n" + _wrapped("", question, 0)
        yield f"\nNext:\n  {self.command}"


def _wrapped(heading: str, text: str, indent: int) -> str:
    return textwrap.fill(
        text,
        width=100,
        initial_indent=heading.ljust(indent),
        subsequent_indent=" " * (indent + 2 * bool(indent)),
        break_long_words=False,
        break_on_hyphens=False,
    )


@takes(LoadOptions)
def inspect(expression: Inputs, samples: Inputs | None = None, **options: Any) -> Inspection:
    """Show what ``load`` understands of the input, and propose a ``fit`` command.

    Takes the options of ``load``. A missing label or an unclear scale is no error here.

    >>> table = pd.DataFrame({"miR-21": [900, 700, 800, 70, 90, 80], "tissue": list("TTTNNN")})
    >>> found = inspect(table)
    >>> found.scale, found.candidates[0].counts
    ('counts', {'N': 3, 'T': 3})
    """
    given = LoadOptions(**options)
    tables = read_tables(expression, samples, given)
    questions = []
    scale: Scale | None
    try:
        cohort = assemble(tables, given)
        scale, log = cohort.scale, cohort.log
    except AmbiguousScaleError as error:
        questions.append(str(error))
        cohort = assemble(tables, replace(given, scale="log"))
        scale, log = None, tuple(one for one in cohort.log if one.topic != "scale")
    candidates = label_candidates(cohort)
    proposed = given
    if given.label is None and candidates:
        proposed = replace(given, label=candidates[0].column, recode=candidates[0].recode)
        questions.append(f"No label was given; the command below assumes {proposed.label!r}.")
    elif given.label is None:
        questions.append(
            "No column divides the samples into classes. Give a sample sheet with `samples=`, "
            "and name its column in place of COLUMN."
        )
    elif not given.recode and any(one.recode for one in candidates if one.column == cohort.label):
        proposed = replace(given, recode="stage", positive=None)
        questions.append('The command below compares stages I-II with III-IV, by `recode="stage"`.')
    sizes = Counter([] if cohort.labels is None else cohort.labels)
    return Inspection(
        tables=tuple(
            TableSummary(one.source.name, one.source.format, one.samples_in, *one.values.shape)
            for one in tables.expression
        ),
        scale=scale,
        n_samples=len(cohort.expression),
        n_patients=cohort.patients.nunique(),
        n_mirnas=cohort.expression.shape[1],
        classes={name: sizes[name] for name in cohort.classes},
        rows=cohort.rows,
        candidates=candidates,
        log=log,
        questions=tuple(questions),
        command=shlex.join(_command(expression, samples, proposed, scale is None)),
    )


def _command(
    expression: Inputs, samples: Inputs | None, options: LoadOptions, ask_scale: bool
) -> Iterator[str]:
    def path(source: object, stand_in: str) -> str:
        text = stand_in if isinstance(source, pd.DataFrame) else str(source)
        return f"./{text}" if text.startswith("-") else text

    def rules(given: Rules | None) -> list[str]:
        if is_stage(given):
            return ["stage"]
        return [f"{name}={','.join(values)}" for name, values in parse_rules(given, "NAME=VALUE")]

    out = options.leave_out or ()
    pairs = [
        *(("samples", path(sheet, "SHEET")) for sheet in listed(samples)),
        ("label", options.label or "COLUMN"),
        *(("recode", rule) for rule in rules(options.recode)),
        *((name, getattr(options, name)) for name in ("positive", "group", "batch")),
        ("scale", "ct-or-log" if ask_scale else options.scale),
        *((name, getattr(options, name)) for name in ("missing", "decimal", "aliases")),
        *(("where", rule) for rule in rules(options.where)),
        *(("leave-out", one) for one in ([out] if isinstance(out, str | PathLike) else out)),
        ("out", "results"),
    ]
    yield from ("mirsieve", "fit", *(path(source, "EXPRESSION") for source in listed(expression)))
    for name, value in pairs:
        if value is not None:
            text = fspath(value) if isinstance(value, PathLike) else str(value)
            yield from shlex.split(as_flag(name, text))
