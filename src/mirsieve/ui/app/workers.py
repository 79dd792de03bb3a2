"""Processes that run analyses. Ending one is the only way to stop compiled code at once."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection, wait
from pathlib import Path

from mirsieve.ui.app.reading import Problem, problems_of
from mirsieve.ui.app.spelling import as_control
from mirsieve.ui.commands.analysis import Analysis
from mirsieve.ui.commands.briefs import Brief

_MOST_IDLE = 2
_IDLE: list[Worker] = []
_TAKING = threading.Lock()


@dataclass(frozen=True)
class Job:
    """An analysis, and where its files go."""

    analysis: Analysis
    folder: Path
    command_line: str  # for a report to quote


@dataclass(frozen=True)
class Stage:
    """How far the work has come."""

    name: str
    share: float | None = None


News = Stage | Brief | tuple[Problem, ...]


class Worker:
    """A process that has the library loaded, and does one job after another."""

    def __init__(self) -> None:
        # On Linux each is a copy of one warm process, so it costs nothing to replace.
        context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        context.set_forkserver_preload(["mirsieve.ui.app.warm"])
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=[far_end], daemon=True)  # type: ignore[attr-defined]
        self._process.start()
        far_end.close()

    def do(self, job: Job) -> Iterator[News]:
        """The job's news until it is over. Raises `EOFError` or `OSError` if the process ends."""
        self._pipe.send(job)
        yield from iter(self._pipe.recv, None)

    def is_alive(self) -> bool:
        """Whether it can take a job."""
        return bool(self._process.is_alive())

    def end(self) -> None:
        """At once, whatever it is doing."""
        self._process.kill()


def take_worker() -> Worker:
    """An idle worker. Another gets ready meanwhile, in case this one has to be ended."""
    with _TAKING:
        _IDLE[:] = filter(Worker.is_alive, _IDLE)
        while len(_IDLE) < _MOST_IDLE:
            _IDLE.insert(0, Worker())
        return _IDLE.pop()


def give_back(worker: Worker) -> None:
    """Keep a worker for the next job, since it has loaded whatever the last one needed."""
    with _TAKING:
        _IDLE.append(worker)
        if len(_IDLE) > _MOST_IDLE:
            _IDLE.pop(0).end()


@cache
def warm_up() -> None:
    """Import and compile what a fit needs."""
    import mirsieve as ms
    from mirsieve.report import fit_page
    from mirsieve.simulate import Population

    study = Population(n_mirnas=40).draw((10, 10))
    if cohort := ms.inspect(study.counts, study.sheet, label="diagnosis").cohort:
        ms.fit(cohort, repeats=1, permutations=19, jobs=1)
    fit_page.warm_up()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to act on
    multiprocessing.current_process().daemon = False  # joblib gives a daemon only one core
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    warm_up()
    with suppress(EOFError):
        while True:
            _work(pipe.recv(), pipe)


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        wait([server.sentinel])
        os._exit(0)


def _work(job: Job, pipe: Connection) -> None:
    def report(stage: str, done: int, total: int) -> None:
        pipe.send(Stage(stage, done / total if total else None))

    try:
        command = job.analysis.command
        report("Reading the files" if command.reports_progress else "Working", 0, 0)
        finished = job.analysis.with_study_options().run(report)
        pipe.send(command.brief(finished.result))
        report("Writing the results", 0, 0)
        finished.save(job.folder, spelling=as_control, command=job.command_line)
    except Exception as error:
        pipe.send(problems_of(error))
    pipe.send(None)
