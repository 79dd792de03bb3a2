"""What each command does once its words are parsed."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mirsieve as ms
from mirsieve.core.errors import as_flag
from mirsieve.core.writing import check_writable, write_files
from mirsieve.ui.cli.terminal import progress_bar, say, show, table, width
from mirsieve.ui.commands.analysis import Analysis
from mirsieve.ui.commands.briefs import Brief
from mirsieve.ui.commands.catalogue import (
    COMMANDS,
    EXPRESSION_FILE,
    LABEL,
    SAMPLES_FILE,
    simulated_demo,
)


@dataclass(frozen=True)
class Invocation:
    """How the program was called."""

    command_line: str  # for a report to quote
    owns_process: bool


INVOCATION: ContextVar[Invocation] = ContextVar("invocation")


def demo(*, out: Path = Path("mirsieve-demo"), force: bool = False) -> None:
    """Simulate a cohort, write its two files as examples, and run fit on them.

    Parameters
    ----------
    out
        The folder to write to.
    force
        Replace an earlier demo there.
    """
    fit = COMMANDS["fit"]
    check_writable(out, [EXPRESSION_FILE, SAMPLES_FILE, *fit.writes], force=force)
    simulated = simulated_demo()
    write_files(out, simulated.files, force=force)
    options = {"samples": [str(out / SAMPLES_FILE)], "label": LABEL}
    analysis = Analysis(fit, [str(out / EXPRESSION_FILE)], None, options)
    command_line = analysis.command_line(str(out))
    say(f"Simulated a cohort in which these differ: {', '.join(simulated.markers)}.")
    show(f"Running: {command_line}\n")
    INVOCATION.set(replace(INVOCATION.get(), command_line=command_line))
    analyse(analysis, out, force=force)


def app(
    *, port: int | None = None, folder: Path = Path("mirsieve-studies"), no_browser: bool = False
) -> None:
    """Open mirsieve in your browser, on this computer alone.

    Parameters
    ----------
    port
        The port to listen on. By default 8421, or any free one if that is taken.
    folder
        Where studies and their results are kept.
    no_browser
        Only print the address.
    """
    from mirsieve.ui.app.launch import serve

    def announce(address: str) -> None:
        say("mirsieve is running. Open this address, and keep it to yourself:", bold=True)
        show(f"\n  {address}\n")
        say(f"Studies are kept in {Path.cwd()}. Press Ctrl-C here to stop.")

    serve(folder, port, browser=not no_browser, announce=announce)


def inspect(
    expression: list[str], options: Mapping[str, Any], save: Path | None, *, force: bool
) -> None:
    """Print every decision and question, and write them down if asked to."""
    inspection = ms.inspect(expression, **options)
    if save is not None:
        inspection = inspection.save(save, force=force)
        say(f"Wrote {save}.")
        say()
    show(inspection.text(as_flag, width()))


def analyse(analysis: Analysis, out: Path | None, *, force: bool) -> None:
    """Run an analysis, print what it comes to, and write its files."""
    analysis = analysis.with_study_options()
    if out is not None:
        check_writable(out, analysis.command.writes, force=force)
    with _press(analysis) as press:
        with progress_bar() as progress:
            finished = analysis.run(progress)
        _print_brief(analysis.command.brief(finished.result))
        if out is not None:
            command = INVOCATION.get().command_line
            _list_files(out, finished.save(out, force=force, command=command, press=press))


def _press(analysis: Analysis) -> AbstractContextManager[object]:
    """A second process that gets ready to draw a fit's report while the fit runs."""
    has_cores = INVOCATION.get().owns_process and analysis.options.get("jobs") != 1
    if analysis.command.name != "fit" or not has_cores:
        return nullcontext()
    from mirsieve.report.press import press

    return press()


def _print_brief(brief: Brief) -> None:
    if brief.read:
        say(f"Read {brief.read}.")
        say()
    say(brief.headline, bold=True)
    for sentence in brief.sentences:
        say(sentence)
    if brief.members:
        say()
    for heading, names in brief.members.items():
        say(f"{heading}: {', '.join(names)}", indent="  ")
    if brief.table:
        say()
        table(brief.table)
    if brief.warnings:
        say()
        say("Needs attention:", bold=True)
    for warning in brief.warnings:
        say(warning, indent="  - ")


def _list_files(folder: Path, paths: Sequence[Path]) -> None:
    """The main files by name, and the others by their folder."""
    inner = (path.relative_to(folder).parts for path in paths)
    names = dict.fromkeys(f"{parts[0]}/" if parts[1:] else parts[0] for parts in inner)
    say()
    say(f"Wrote to {folder}: {', '.join(sorted(names, key=lambda name: name != 'report.html'))}")
