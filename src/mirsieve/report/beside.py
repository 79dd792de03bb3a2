"""Draw on a second core. Matplotlib holds the interpreter's lock, so a thread would not help."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

Files = dict[str, bytes]


@contextmanager
def beside(task: Callable[[], Files], *, fork: bool) -> Iterator[Callable[[], Files]]:
    """Start a task in a copy of this process, and give a function that waits for its files.

    A copy has nothing to import or unpickle, but is safe only on Linux and while no other thread is
    at work, which only the caller can know. Without ``fork``, the function does the task itself.
    """
    if not fork or sys.platform != "linux":
        yield task
        return
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(task, reader, writer), daemon=True)
    child.start()
    writer.close()

    def wait() -> Files:
        try:
            files: Files = reader.recv()
        except EOFError:  # it failed, and doing it here raises the reason
            return task()
        return files

    try:
        yield wait
    finally:
        child.kill()
        reader.close()


def _work(task: Callable[[], Files], reader: Connection, writer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    reader.close()  # so that sending ends if the parent has gone
    with suppress(Exception):
        writer.send(task())
