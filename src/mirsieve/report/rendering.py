"""Fill an HTML template, and gather the figure and table files that go with the page."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from typing import TYPE_CHECKING, Protocol

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from mirsieve.core.errors import Spelling, as_flag, mention, reworded
from mirsieve.core.version import __version__
from mirsieve.core.wording import counted
from mirsieve.core.writing import csv_bytes
from mirsieve.report import formatting
from mirsieve.report.content.classes import by_class
from mirsieve.report.figures import ranking
from mirsieve.report.figures.canvas import Chart, Drawing, as_drawing
from mirsieve.report.formatting import display_names, headcount
from mirsieve.study.samples.selection import SAMPLE_LEFT_OUT

if TYPE_CHECKING:
    from mirsieve.study.cohort import Cohort
    from mirsieve.workflows.literature import Literature

_BLANK_LINES = re.compile(r"(?<=>)\n{2,}")
_LONGEST_UNBROKEN = 24  # characters of an option, which is otherwise broken at its hyphens
_MIRNA_COLUMNS = {"mirna", "stand_in"}
# Tables that get no file in tables/ or its folders, since summary.json holds all that they do.
_IN_SUMMARY = {"checks", "covariates", "level"}

_MOST_LONE_FILES = 3  # files of one sample each; any more are counted together

ColumnFormat = tuple[str, Callable[[object], str]]  # a heading, and how to write a value


class HasCohort(Protocol):
    """Any result that has a page."""

    @property
    def cohort(self) -> Cohort: ...


def page_files(
    template: str,
    result: HasCohort,
    figures: Mapping[str, Chart | Drawing],
    tables: Mapping[str, pd.DataFrame],
    command: str | None,
    literature: Literature | None,
    *,
    spelling: Spelling | None = None,
    **context: object,
) -> dict[str, bytes]:
    """report.html, with the figures in it, and each figure and table as a file of its own."""
    figures, tables = dict(figures), {**tables, "input_rows": result.cohort.rows}
    if literature is not None:
        figures["literature"] = ranking.literature(literature)
        tables["literature"], tables["papers"] = literature.table, literature.papers
        tables["literature_by_cancer"] = literature.by_cancer
    spelling = spelling_for(spelling, command)
    drawings = {name: as_drawing(figure) for name, figure in figures.items()}
    html = _environment().get_template(template)
    page = html.render(
        result=result,
        cohort=result.cohort,
        figures={name: drawing.inline for name, drawing in drawings.items()},
        tables=tables,
        fates=_count_fates(result.cohort.rows),
        is_paired=formatting.is_paired(result.cohort),
        command=command,
        spelling=spelling,
        interface=_INTERFACES.get(spelling, "app"),
        mirna=lambda name: display_names(result.cohort, [name])[0],
        literature=literature,
        **context,
    )
    return {
        "report.html": _BLANK_LINES.sub("\n", formatting.printable(page)).lstrip().encode(),
        **{f"figures/{name}.svg": drawing.svg.encode() for name, drawing in drawings.items()},
        **{
            f"tables/{name}.csv": csv_bytes(_with_proper_names(table, result.cohort))
            for name, table in tables.items()
            if name != "predictions" and name.rpartition("/")[2] not in _IN_SUMMARY
        },
    }


def compile_templates(*patterns: str) -> None:
    """Spare a later page the time that these templates take to compile."""
    for name in _environment().list_templates():
        if any(fnmatch(name, pattern) for pattern in patterns):
            _environment().get_template(name)


def spelling_for(spelling: Spelling | None, command: str | None) -> Spelling:
    """How options are named: as given, or else as flags beside a ``command``, or as in Python."""
    return spelling or (as_flag if command else _as_python)


@pass_context
def _with_options_named(context: Context, value: object) -> object:
    """Spell each mention of an option, such as `seed=`, as the user's interface does.

    Jinja passes every value through here on its way into a page.
    """
    if type(value) is not str or "`" not in value:  # Markup has been through already
        return value
    spelling = context["spelling"]
    # Printable text has no NUL, so that can fence the options off from the words between them.
    fenced = reworded(formatting.printable(value), lambda *option: f"\0{spelling(*option)}\0")
    pieces: list[str] = []
    for position, part in enumerate(fenced.split("\0")):
        is_option = position % 2 == 1
        if is_option and context["interface"] != "app":
            css_class = "name" if len(part) <= _LONGEST_UNBROKEN else "long"
            pieces.append(Markup('<code class="{}">{}</code>').format(css_class, part))
        else:
            pieces.append(part)
    return Markup().join(pieces)


def _as_python(option: str, value: object) -> str:
    return mention(option, value).strip("`")


_INTERFACES: dict[Spelling, str] = {as_flag: "command", _as_python: "python"}


def _with_proper_names(table: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """A table with miRBase's names beside the user's own, which stay so that it can be joined."""
    if table.index.name == "mirna":
        table = table.reset_index(allow_duplicates=True)
    if "mirna" not in table or "mirbase_name" in table:
        return table
    if (names := display_names(cohort, table["mirna"])) != table["mirna"].tolist():
        table = table.copy()
        table.insert(list(table).index("mirna") + 1, "mirbase_name", names)
    return table


def _count_fates(rows: pd.DataFrame) -> pd.DataFrame:
    """How many input rows of each table were used, and how many left out for each reason."""
    source = rows["source"]
    is_lone = source.map(source.value_counts()) == 1
    if is_lone.sum() > _MOST_LONE_FILES:
        source = source.mask(is_lone, counted(int(is_lone.sum()), "file"))
    reason = rows["reason"].str.removeprefix(SAMPLE_LEFT_OUT)
    fate = ("left out: " + reason).mask(rows["used"], "used")
    fates = pd.DataFrame({"source": source, "fate": fate, "left_out": ~rows["used"]})
    counts = fates.value_counts(sort=False).reset_index()
    counts["order"] = pd.Index(source.unique()).get_indexer(counts["source"])
    return counts.sort_values(["order", "left_out", "count"], ascending=[True, True, False])


@dataclass(frozen=True)
class TextTable:
    """The first rows of a table, as text."""

    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    n_more: int


def tabulate(
    frame: pd.DataFrame, columns: Mapping[str, ColumnFormat] | None, most: int, cohort: Cohort
) -> TextTable:
    """The ``most`` first rows as text: those of the ``columns`` that the frame has, or else all."""
    flat = frame.head(most).reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    for name in _MIRNA_COLUMNS.intersection(flat.columns):
        flat[name] = flat[name].mask(flat[name].notna(), display_names(cohort, flat[name]))
    parts: list[tuple[str, Callable[[object], str], pd.Series]]
    if columns is None:
        parts = [(str(name), formatting.cell, values) for name, values in flat.items()]
    else:
        parts = [(*column, flat[name]) for name, column in columns.items() if name in flat]
    texts = [
        [formatting.NONE if pd.isna(value) else write(value) for value in values]
        for _, write, values in parts
    ]
    return TextTable(
        headings=[heading for heading, _, _ in parts],
        numeric=[values.dtype.kind in "fiu" for _, _, values in parts],
        rows=list(zip(*texts, strict=True)),
        n_more=len(frame) - len(flat),
    )


@cache
def _environment() -> Environment:
    """Jinja's settings, and the functions that every template may call."""
    environment = Environment(
        loader=PackageLoader("mirsieve.report"),
        autoescape=True,
        finalize=_with_options_named,
        undefined=StrictUndefined,
        optimized=False,  # each template is rendered once, so optimising costs more than it saves
    )
    writers = (
        formatting.area,
        formatting.fixed,
        formatting.percent,
        formatting.significant,
        formatting.cell,
        formatting.heading,
        formatting.with_interval,
        counted,
        mention,
        headcount,
    )
    environment.globals |= {writer.__name__: writer for writer in writers}
    environment.globals |= {"tabulate": tabulate, "version": __version__}
    environment.globals |= {"class_listing": by_class}
    return environment
