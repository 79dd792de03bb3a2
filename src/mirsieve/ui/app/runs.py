"""Analyses at work: one in each study and two in all, each watched by a thread of the server."""

from __future__ import annotations

import shutil
import tempfile
import threading
import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from mirsieve.core.errors import InputError
from mirsieve.study.file import cohort_named, study_bytes
from mirsieve.ui.app.reading import Problem, problems_of
from mirsieve.ui.app.results import CHOICES_FILE, ResultRecord, SavedResult
from mirsieve.ui.app.studies import CHANGING, Folder
from mirsieve.ui.app.tasks import Task
from mirsieve.ui.app.tried import Try, new_try
from mirsieve.ui.app.workers import Job, Stage, Worker, give_back, take_worker
from mirsieve.ui.commands.briefs import Brief

_SLOTS = threading.Semaphore(2)
_UNFINISHED = ".running-"  # starts the name of a result's folder until it is complete
_OUT = "results"  # where the quoted command and script write
_ENDED = Problem("The analysis was ended from outside, perhaps for lack of memory.")
_RUNS: dict[str, Run] = {}  # the latest of each study in this launch, by the study's key


@dataclass
class Run:
    """One analysis, from the click to its folder."""

    folder: Folder
    task: Task
    status: Literal["working", "done", "failed", "cancelled"] = "working"
    stage: Stage = field(default_factory=lambda: Stage("Waiting for another analysis"))
    problems: tuple[Problem, ...] = ()
    brief: Brief | None = None  # known before the report is drawn
    began: float = field(default_factory=time.monotonic)
    _worker: Worker | None = None

    @property
    def seconds(self) -> int:
        """Since the click."""
        return int(time.monotonic() - self.began)

    def cancel(self) -> None:
        """End the work now. Nothing is kept."""
        with CHANGING:
            if self.status == "working":
                self.status = "cancelled"
                if self._worker:
                    self._worker.end()

    def watch(self, unfinished: Path) -> None:
        """See the work through, and clear up after it."""
        try:
            with _SLOTS:
                if self.status == "working":
                    self._work(unfinished)
        except Exception as error:
            self.problems = problems_of(error)
        shutil.rmtree(unfinished, ignore_errors=True)
        with CHANGING:
            if self.status == "working":
                self.status = "failed"

    def _work(self, unfinished: Path) -> None:
        self.stage = Stage("Getting ready")
        task, attempt = self.task, new_try(self.folder, self.task)
        study = task.study
        if attempt.total > 1 and "fit" in task.commands:
            study = study.with_options(
                "fit", study.options("fit") | {"analyses_tried": attempt.total}
            )
        title = "The study as it stood for this result"
        (unfinished / CHOICES_FILE).write_bytes(study_bytes(study, unfinished, title))
        place = self.folder.next_result(task.command.name)
        repeat = task.analysis(place / CHOICES_FILE)
        job = Job(task.analysis(unfinished / CHOICES_FILE), unfinished, repeat.command_line(_OUT))
        self._follow(job, attempt)
        if self.problems or self.brief is None:
            return
        if replace(task).fingerprint.changes_since(task.fingerprint):
            raise InputError("Its files were changed while it ran, so nothing was kept.")
        options = study.options(task.command.name)
        if name := cohort_named(study, options.get("platform")):
            options["platform"] = f"{(place / CHOICES_FILE).as_posix()}:{name}"
        record = ResultRecord(
            command=task.command.name,
            title=task.command.title,
            made=datetime.now(),
            brief=self.brief,
            choices=task.in_words(),
            cohort=task.cohort,
            panel=task.panel,
            also_used=task.named_files,
            fingerprint=task.fingerprint,
            command_line=job.command_line,
            python=replace(repeat, options=options).python(_OUT),
        )
        with CHANGING:
            if self.status == "working":
                self.folder.keep(unfinished, SavedResult(place, record))
                self.status = "done"

    def _follow(self, job: Job, attempt: Try) -> None:
        """Have a worker do the job, and take in its news."""
        worker = take_worker()
        with CHANGING:
            self._worker = worker if self.status == "working" else None
        try:
            for news in worker.do(job) if self._worker else ():
                if isinstance(news, Stage):
                    self.stage = news
                elif isinstance(news, Brief):
                    self._show(news, attempt)
                else:
                    self.problems = news
        except (EOFError, OSError):
            worker.end()
            self.problems = (_ENDED,)
            return
        with CHANGING:
            was_ended = self._worker and self.status == "cancelled"
            self._worker = None
        if not was_ended:
            give_back(worker)

    def _show(self, brief: Brief, attempt: Try) -> None:
        with CHANGING:
            if self.status == "working":
                attempt.count()
                self.brief = brief


def latest_run(folder: Folder) -> Run | None:
    """The study's latest run in this launch, as it is now: it may end while a page is drawn."""
    with CHANGING:
        run = _RUNS.get(folder.key)
        return run and replace(run)


def start(folder: Folder, task: Task) -> None:
    """Begin the task and return at once. While the study has a run at work, do nothing."""
    with CHANGING:
        if (earlier := _RUNS.get(folder.key)) and earlier.status == "working":
            return
        for path in _lost(folder):
            shutil.rmtree(path, ignore_errors=True)
        prefix = f"{_UNFINISHED}{task.command.name}-"
        unfinished = folder.path / Path(tempfile.mkdtemp(prefix=prefix, dir=folder.path)).name
        run = _RUNS[folder.key] = Run(folder, task)
    threading.Thread(target=run.watch, args=[unfinished], daemon=True).start()


def cancel(folder: Folder) -> None:
    """End the study's run, if it has one at work."""
    if run := _RUNS.get(folder.key):
        run.cancel()


def lost_command(folder: Folder) -> str | None:
    """The command that was at work when an earlier launch stopped, if any was."""
    return next((path.name.split("-")[1] for path in _lost(folder)), None)


def _lost(folder: Folder) -> list[Path]:
    return [] if folder.key in _RUNS else list(folder.path.glob(f"{_UNFINISHED}*"))
