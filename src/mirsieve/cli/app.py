"""The application that the commands join, and the steps they all share."""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from cyclopts import App, Parameter

import mirsieve as ms
from mirsieve.cli import messages
from mirsieve.cli.options import Input, Output, Papers
from mirsieve.core.errors import InputError
from mirsieve.core.writing import check_writable

if TYPE_CHECKING:
    from mirsieve.workflows.literature import LiteratureTable

app = App(
    name="mirsieve",
    help="From a microRNA table and a sample sheet to a small panel, with an honest estimate of "
    "its accuracy. Start with 'mirsieve demo', then 'mirsieve inspect' on your own files.",
    version=ms.__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

COMMAND_LINE: ContextVar[str] = ContextVar("command_line")


def begin(expression: list[str], given: Input, output: Output, *names: str) -> ms.Cohort:
    """Check that files of these names can be written, then load the cohort and describe it."""
    check_writable(output.out, names, force=output.force)
    cohort = ms.load(expression, **given.keywords())
    messages.loaded(cohort)
    return cohort


def finish(result: object, output: Output, **details: Any) -> None:
    """Write a result, and say where."""
    messages.written(ms.save(result, output.out, force=output.force, **details))


def read_papers(papers: Papers) -> LiteratureTable | None:
    """Read any literature now, so that a mistake in it costs no finished fit."""
    if papers.literature is None and papers.disease is None:
        return None
    if papers.literature is None or papers.disease is None:
        raise InputError("--literature and --disease go together: a table, and a cancer in it.")
    return ms.read_literature(papers.literature, papers.disease)
