"""Work in a copy of this process. Matplotlib holds the interpreter's lock, so threads gain nothing.

A copy has nothing to import or unpickle. Making one is safe only on Linux and while no other thread
is at work, which only the caller can know.
"""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar

CAN_FORK = sys.platform == "linux"

_Answer = TypeVar("_Answer")


@contextmanager
def forked(work: Callable[[Connection], object]) -> Iterator[Connection]:
    """A line to a copy that does ``work`` and sends its answer. If that fails, the line closes."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def in_the_copy() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        ours.close()  # so that it ends if the original has gone
        with suppress(Exception):
            theirs.send(work(theirs))

    copy = context.Process(target=in_the_copy)
    copy.start()
    theirs.close()
    try:
        yield ours
    finally:
        ours.close()
        copy.kill()
        copy.join()


@contextmanager
def beside(task: Callable[[], _Answer], *, fork: bool) -> Iterator[Callable[[], _Answer]]:
    """Start a task, and give a function that waits for it; without ``fork``, one that does it."""
    if not fork:
        yield task
        return
    with forked(lambda _: task()) as line:

        def wait() -> _Answer:
            with suppress(EOFError):
                answer: _Answer = line.recv()
                return answer
            return task()  # it failed there, and will say why here

        yield wait
