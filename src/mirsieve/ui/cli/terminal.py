"""Writing to the terminal. Users' text is never read as markup or as control codes."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from mirsieve.core.errors import as_flag, reworded

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_WIDEST = 100


def _write(stream: TextIO, text: str, bold: bool = False) -> None:
    encoding = stream.encoding or "utf-8"
    text = _CONTROL.sub(" ", text).encode(encoding, "replace").decode(encoding)
    try:
        stream.write(f"\x1b[1m{text}\x1b[0m\n" if bold and stream.isatty() else f"{text}\n")
        stream.flush()
    except BrokenPipeError:  # whoever was reading, such as head, has left; the work goes on
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def width() -> int:
    """The width of a line of running text."""
    return min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)


def _wrapped(stream: TextIO, text: str, indent: str = "") -> str:
    text = reworded(text, as_flag)
    if not stream.isatty():
        return indent + text
    wrapper = textwrap.TextWrapper(
        width(), indent, " " * len(indent), break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, text.splitlines()))


def say(text: str = "", *, indent: str = "", bold: bool = False) -> None:
    """A paragraph, wrapped on a terminal."""
    _write(sys.stdout, _wrapped(sys.stdout, text, indent), bold)


def show(text: str) -> None:
    """Text that is laid out already."""
    _write(sys.stdout, reworded(text, as_flag))


def complain(text: str) -> None:
    """One message, on standard error."""
    _write(sys.stderr, _wrapped(sys.stderr, text))


def table(rows: Sequence[Sequence[str]]) -> None:
    """Rows of text in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """A bar that follows the current stage on a terminal, and nothing elsewhere."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def advance(stage: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task)
            bar.update(task, description=stage, completed=done, total=total)

        yield advance
