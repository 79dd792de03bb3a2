"""Get ready to draw a fit's report while the fit runs, for a command that has its own process."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from mirsieve.evaluate.results import Result
from mirsieve.report.beside import CAN_FORK, forked

if TYPE_CHECKING:
    from mirsieve.core.errors import Spelling
    from mirsieve.workflows.literature import Literature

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
    with forked(_serve) as line:

        def files(
            result: Result,
            *,
            command: str | None = None,
            literature: Literature | None = None,
            spelling: Spelling | None = None,
        ) -> dict[str, bytes]:
            if result.cohort.expression.size <= _MOST_VALUES:
                _ = result.subgroups.table  # here, where its compiled code is loaded
                with suppress(EOFError, OSError):
                    line.send((result, command, literature, spelling))
                    drawn: dict[str, bytes] = line.recv()
                    return drawn
            from mirsieve.report.fit_page import fit_files

            return fit_files(result, command=command, literature=literature, spelling=spelling)

        yield files


def _serve(line: Connection) -> dict[str, bytes]:
    gc.disable()  # this process lives for one report
    from mirsieve.report.fit_page import fit_files, warm_up

    warm_up()
    result, command, literature, spelling = line.recv()
    return fit_files(result, command=command, literature=literature, spelling=spelling, fork=True)
