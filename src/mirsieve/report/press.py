"""Draw a fit's report in forked processes, which the command line uses to finish sooner.

The "press" is a child process that imports Matplotlib while the fit runs, and then draws the
report. Threads would gain nothing, since Matplotlib holds the interpreter's lock. Forking is safe
only on Linux and while no other thread is at work, which only the caller can know.
"""

from __future__ import annotations

import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, TypeVar

from mirsieve.evaluate.results import Result
from mirsieve.learn.newton import compile_ahead

if TYPE_CHECKING:
    from mirsieve.core.errors import Spelling
    from mirsieve.workflows.literature import Literature

CAN_FORK = sys.platform == "linux"

_Answer = TypeVar("_Answer")
Press = Callable[..., dict[str, bytes]]  # takes what `fit_files` takes

_MOST_VALUES = 4_000_000  # a larger cohort would cost more to send than the press saves


@contextmanager
def press() -> Iterator[Press | None]:
    """Start a process that imports Matplotlib, and then draws one report on two cores.

    Enter this before any thread is started, and give what it yields to `save` as ``press``.
    """
    if not CAN_FORK:
        yield None
        return
    with _forked(_draw_one_report) as pipe:

        def files(
            result: Result,
            *,
            command: str | None = None,
            literature: Literature | None = None,
            spelling: Spelling | None = None,
        ) -> dict[str, bytes]:
            if result.cohort.expression.size <= _MOST_VALUES:
                # These are cached now, while their compiled code is loaded.
                _ = result.subgroups.table, result.standard.tables()
                with suppress(EOFError, OSError):
                    pipe.send((result, command, literature, spelling))
                    report: dict[str, bytes] = pipe.recv()
                    return report
            from mirsieve.report.fit_page import fit_files

            return fit_files(result, command=command, literature=literature, spelling=spelling)

        yield files


def _draw_one_report(pipe: Connection) -> dict[str, bytes]:
    """The press's work: get ready, wait for a result, and draw its files."""
    gc.disable()  # this process lives for one report
    compile_ahead()  # the fit needs these loops last, and compiles its others meanwhile
    from mirsieve.report.content.paper import finished_main_figure
    from mirsieve.report.fit_page import fit_files, warm_up

    warm_up()
    result, command, literature, spelling = pipe.recv()
    with in_background(partial(finished_main_figure, result)) as wait:
        return fit_files(
            result, command=command, literature=literature, spelling=spelling, wait_for_main=wait
        )


@contextmanager
def in_background(task: Callable[[], _Answer]) -> Iterator[Callable[[], _Answer]]:
    """Start a task in a child process, and yield a function that waits for its answer."""
    with _forked(lambda _: task()) as pipe:

        def wait() -> _Answer:
            with suppress(EOFError):
                answer: _Answer = pipe.recv()
                return answer
            return task()  # it failed there, and will say why here

        yield wait


@contextmanager
def _forked(work: Callable[[Connection], object]) -> Iterator[Connection]:
    """A pipe to a child that does ``work`` and sends its answer. If that fails, the pipe closes."""
    context = multiprocessing.get_context("fork")
    parent_end, child_end = context.Pipe()

    def in_the_child() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        parent_end.close()  # so that the child ends if the parent has gone
        with suppress(Exception):
            child_end.send(work(child_end))

    child = context.Process(target=in_the_child)
    child.start()
    child_end.close()
    try:
        yield parent_end
    finally:
        parent_end.close()
        child.kill()
        child.join()
