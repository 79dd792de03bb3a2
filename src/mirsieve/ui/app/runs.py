"""Analyses at work, each on its own thread, so that it can be watched and cancelled."""

from __future__ import annotations

import logging
import secrets
import tempfile
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

import mirsieve as ms
from mirsieve.core.errors import InputError
from mirsieve.ui.app.records import Record, SavedResult
from mirsieve.ui.app.spelling import as_control
from mirsieve.ui.app.studies import Study
from mirsieve.ui.app.tried import trying
from mirsieve.ui.commands.analysis import Analysis, Finished
from mirsieve.ui.commands.briefs import Brief

_AT_ONCE = threading.Semaphore(2)
DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process
_READY = threading.Lock()
IMPORTING = threading.Lock()  # two threads that import SciPy at once can each get half of it


class _CancelledError(Exception):
    pass


@dataclass
class Run:
    """One analysis, from the click to its folder."""

    study: Study
    analysis: Analysis
    form: list[tuple[str, str]]
    name: str = field(default_factory=lambda: secrets.token_hex(8))
    stage: str = "Waiting for another analysis"
    share: float | None = None  # of that stage
    cancelled: bool = False
    error: InputError | None = None
    brief: Brief | None = None  # known before the report is drawn
    result: SavedResult | None = None

    @property
    def working(self) -> bool:
        """Whether there is anything still to wait for."""
        return not (self.cancelled or self.error or self.result)

    def start(self) -> None:
        """Return at once."""
        threading.Thread(target=self._work, daemon=True).start()

    def cancel(self) -> None:
        """The work stops at its next step, and writes nothing."""
        if self.working:
            self.cancelled = True

    def _advance(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self.cancelled:
            raise _CancelledError
        self.stage, self.share = stage, done / total if total else None

    def _work(self) -> None:
        try:
            with _AT_ONCE:
                self._advance("Getting ready")
                with _READY:
                    has_stages = self.analysis.command.reports_progress
                    self._advance("Reading the files" if has_stages else "Working")
                with trying(self.study, self.analysis) as n_tried:
                    analysis = _as_run(self.analysis, n_tried)
                    finished = analysis.run(self._advance)
                    self._advance("Writing the results")
                self.brief = analysis.command.brief(finished.result)
                self.result = self._keep(finished, Record.of(analysis, self.brief, self.form))
        except _CancelledError:
            pass
        except Exception as error:
            self.error = explained(error).with_traceback(None)  # which holds the cohort

    def _keep(self, finished: Finished, record: Record) -> SavedResult:
        with DRAWING, tempfile.TemporaryDirectory(dir=self.study.path, prefix=".partial-") as aside:
            folder = Path(aside, "result")
            finished.save(folder, spelling=as_control)
            self._advance("Finishing")
            return self.study.keep(folder, record)


RUNS: dict[str, Run] = {}  # of this launch, by name


def cancel_all(study: Study) -> None:
    """Before the study is deleted."""
    for run in list(RUNS.values()):
        if run.study == study:
            run.cancel()


def _as_run(analysis: Analysis, n_tried: int | None) -> Analysis:
    """With the count, and without whatever is on the page that its command does not take."""
    command, options = analysis.command, dict(analysis.options)
    if n_tried and n_tried > 1:
        options["analyses_tried"] = n_tried
    return replace(
        analysis,
        expression=analysis.expression if command.takes_samples else [],
        options={name: value for name, value in options.items() if name in command.options()},
    )


def explained(error: Exception) -> InputError:
    """Any failure as a message for the page. A fault of ours is also logged in full."""
    if isinstance(error, InputError):
        return error
    if isinstance(error, MemoryError):
        return InputError("There is not enough memory for this. Close other programs and retry.")
    if isinstance(error, OSError):
        return InputError(f"The study's folder cannot be used: {error.strerror}.")
    logging.getLogger("mirsieve").error("An analysis failed.", exc_info=error)
    return InputError(
        f"This failed through a fault in mirsieve ({type(error).__name__}: {error}). The window "
        "that started mirsieve has the details to report."
    )


def warm_up() -> None:
    """Import and compile while the user is still choosing files."""
    with _READY:
        with IMPORTING:
            from threadpoolctl import threadpool_limits

            from mirsieve.report import fit_page
            from mirsieve.simulate import Population

            inspect, fit = ms.inspect, ms.fit
        # Each fit sets this limit and restores what it found, which would lift another fit's.
        threadpool_limits(1)
        study = Population(n_mirnas=40).draw((10, 10))
        if cohort := inspect(study.counts, study.sheet, label="diagnosis").cohort:
            fit(cohort, repeats=1, permutations=19)
        fit_page.warm_up()
