"""Fill a template, and gather the files that go with the page."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from mirsieve.core.errors import Spelling, as_flag, mention, reworded
from mirsieve.core.version import __version__
from mirsieve.core.wording import counted
from mirsieve.core.writing import csv_bytes
from mirsieve.report import formatting
from mirsieve.report.content.classes import by_class, by_study
from mirsieve.report.figures import ranking
from mirsieve.report.figures.canvas import Chart, Drawing, drawn
from mirsieve.report.formatting import headcount, shown

if TYPE_CHECKING:
    from mirsieve.study.cohort import Cohort
    from mirsieve.workflows.literature import Literature

_BLANK_LINES = re.compile(r"(?<=>)\n{2,}")
_LONGEST_UNBROKEN = 24  # characters of an option, which is otherwise broken at its hyphens
_OF_MIRNAS = {"mirna", "stand_in"}  # columns of their names

Column = tuple[str, Callable[[Any], str]]  # a heading, and how to write a value


class OfCohort(Protocol):
    """Any result that has a page."""

    @property
    def cohort(self) -> Cohort: ...


@dataclass(frozen=True)
class Table:
    """The first rows of a table, as text."""

    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    n_more: int


def tabulate(
    frame: pd.DataFrame, columns: Mapping[str, Column] | None, most: int, cohort: Cohort
) -> Table:
    """Write out those of the ``columns`` that the frame or its index has, or else all of them."""
    flat = frame.head(most).reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    for name in _OF_MIRNAS.intersection(flat.columns):
        flat[name] = flat[name].mask(flat[name].notna(), shown(cohort, flat[name]))
    parts: list[tuple[str, Callable[[Any], str], pd.Series[Any]]]
    if columns is None:
        parts = [(str(name), formatting.cell, values) for name, values in flat.items()]
    else:
        parts = [(*column, flat[name]) for name, column in columns.items() if name in flat]
    texts = [
        [formatting.NONE if pd.isna(value) else write(value) for value in values]
        for _, write, values in parts
    ]
    return Table(
        headings=[heading for heading, _, _ in parts],
        numeric=[values.dtype.kind in "fiu" for _, _, values in parts],
        rows=list(zip(*texts, strict=True)),
        n_more=len(frame) - len(flat),
    )


def page_files(
    template: str,
    result: OfCohort,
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
    drawings = {name: drawn(figure) for name, figure in figures.items()}
    page = (
        _environment()
        .get_template(template)
        .render(
            result=result,
            cohort=result.cohort,
            figures={name: drawing.inline for name, drawing in drawings.items()},
            tables=tables,
            fates=_fates(result.cohort.rows),
            command=command,
            spelling=spelling,
            interface=_INTERFACES.get(spelling, "app"),
            mirna=lambda name: shown(result.cohort, [name])[0],
            literature=literature,
            **context,
        )
    )
    return {
        "report.html": _BLANK_LINES.sub("\n", formatting.printable(page)).lstrip().encode(),
        **{f"figures/{name}.svg": drawing.svg.encode() for name, drawing in drawings.items()},
        **{
            f"tables/{name}.csv": csv_bytes(_with_proper_names(table, result.cohort))
            for name, table in tables.items()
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
def _said(context: Context, value: object) -> object:
    """Every text passes through here on its way into a page."""
    if type(value) is not str or "`" not in value:
        return value
    spelling = context["spelling"]
    parts = reworded(formatting.printable(value), lambda *named: f"\0{spelling(*named)}\0")
    pieces: list[str] = []
    for at, part in enumerate(parts.split("\0")):
        is_code = at % 2 and context["interface"] != "app"
        kind = "name" if len(part) <= _LONGEST_UNBROKEN else "long"
        pieces.append(Markup('<code class="{}">{}</code>').format(kind, part) if is_code else part)
    return Markup().join(pieces)


def _as_python(option: str, value: object) -> str:
    return mention(option, value).strip("`")


_INTERFACES: dict[Spelling, str] = {as_flag: "command", _as_python: "python"}


def _with_proper_names(table: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """A file keeps the table's own names, to be joined on, and has miRBase's beside them."""
    if table.index.name == "mirna":
        table = table.reset_index(allow_duplicates=True)
    if "mirna" not in table or "mirbase_name" in table:
        return table
    if (names := shown(cohort, table["mirna"])) != table["mirna"].tolist():
        table = table.copy()
        table.insert(list(table).index("mirna") + 1, "mirbase_name", names)
    return table


def _fates(rows: pd.DataFrame) -> pd.DataFrame:
    """How many input rows met each fate, by table unless each sample has a file of its own."""
    source = rows["source"]
    alone = source.map(source.value_counts()) == 1
    if alone.sum() > 3:
        source = source.mask(alone, counted(int(alone.sum()), "file"))
    fate = ("left out: " + rows["reason"].str.removeprefix("its sample is left out: ")).mask(
        rows["used"], "used"
    )
    counts = pd.DataFrame({"source": source, "fate": fate}).value_counts(sort=False).reset_index()
    counts["place"] = counts["source"].map({name: at for at, name in enumerate(source.unique())})
    counts["left_out"] = counts["fate"] != "used"
    return counts.sort_values(["place", "left_out", "count"], ascending=[True, True, False])


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("mirsieve.report"),
        autoescape=True,
        finalize=_said,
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
    environment.globals |= {"class_listing": by_class, "study_listing": by_study}
    return environment
