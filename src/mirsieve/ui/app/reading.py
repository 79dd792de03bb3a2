"""What the library makes of a cohort's keys, remembered so that a click reads no file."""

from __future__ import annotations

import json
import logging
import re
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import mirsieve as ms
from mirsieve.core.decisions import Answer, Decision, OpenQuestionsError, Question
from mirsieve.core.errors import InputError, mentioned
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.files.inputs import Files
from mirsieve.study.record import CohortSection, dependents_of
from mirsieve.ui.app.paths import COHORT_OPTIONS, content_of, named_files
from mirsieve.ui.app.spelling import is_placeholder, setting_words
from mirsieve.ui.app.studies import sources
from mirsieve.ui.app.tasks import Task

if TYPE_CHECKING:
    from mirsieve.study.cohort import Cohort
    from mirsieve.workflows.inspect import Inspection

OUTCOME_KEYS = frozenset(dependents_of(["label"]))
# The library keeps opened files without a lock, and two threads can each import half of SciPy.
READING = threading.RLock()
_PLACE = re.compile(r"\S+\.toml, line \d+: ")  # nobody sees the study file here
_COHORT = re.compile(r"^\S+\.toml, cohort ")
_MOST_ANSWERS = 12


@dataclass(frozen=True)
class Problem:
    """A question or an error, with the answers that would settle it."""

    text: str
    option: str | None = None
    answers: tuple[Answer, ...] = ()
    is_question: bool = False
    cohort: str | None = None  # whose keys the answers are, if not those of the one on show


@dataclass(frozen=True)
class Reading:
    """A cohort, or what stops it from being read."""

    cohort: Cohort | None = None
    problems: tuple[Problem, ...] = ()
    log: tuple[Decision, ...] = ()
    inspection: Inspection | None = None  # there is one while questions are open, too


def read(section: CohortSection, without: Iterable[str] = ()) -> Reading:
    """The cohort as its keys say, but for some of them. Whatever goes wrong is a `Problem`."""
    if not sources(section, "expression"):
        return Reading()
    options = {key: value for key, value in section.options.items() if key not in set(without)}
    with READING:
        return _reader(section).read(json.dumps(options, default=str), None, None)


def read_for(task: Task, name: str) -> Reading:
    """One of a task's cohorts, as its command will read it."""
    section = task.study.cohorts[name]
    if task.panel is None or not sources(section, "expression"):
        return read(section)
    name_map = task.study.options(task.command.name).get("names")
    given = json.dumps([task.panel, name_map])
    contents = json.dumps([content_of(path) for path in (task.panel, name_map) if path])
    with READING:
        return _reader(section).read(json.dumps(section.options, default=str), given, contents)


def files_of(section: CohortSection) -> Files:
    """The cohort's files, opened at most once. Use them while holding `READING`."""
    return _reader(section).files


def forget() -> None:
    """Let go of every table in memory."""
    _cached_reader.cache_clear()


class _Reader:
    """One set of files, and their latest readings."""

    def __init__(self, expression: list[str], samples: list[str]) -> None:
        self.files = Files(expression, samples)
        self.read = lru_cache(maxsize=8)(self._read)
        self._opened: Inspection | None = None

    def _read(self, options: str, panel: str | None, _contents: str | None) -> Reading:
        """The arguments are JSON, so that they can be the cache's key."""
        try:
            if panel is None:
                return self._inspect(json.loads(options))
            cohort = self._load_for_panel(json.loads(options), *json.loads(panel))
        except Exception as error:
            return Reading(problems=problems_of(error))
        return Reading(cohort, log=cohort.log)

    def _inspect(self, options: Mapping[str, Any]) -> Reading:
        if self._opened is None:
            inspection = ms.inspect(self.files.expression, self.files.samples, **options)
            self._opened = inspection
        else:
            inspection = self._opened.again(**options)
        problems = tuple(map(_as_problem, inspection.questions))
        return Reading(inspection.cohort, problems, inspection.log, inspection)

    def _load_for_panel(self, options: Mapping[str, Any], path: str, names: str | None) -> Cohort:
        from mirsieve.loading import load_cohort
        from mirsieve.panel.loading import load_for_panel, without_outcome
        from mirsieve.workflows.new_samples import name_map, panel_or_signature

        panel, chosen = panel_or_signature(path), LoadOptions(**options)
        chosen = chosen if chosen.outcome_columns else without_outcome(chosen)
        if isinstance(panel, ms.Signature):
            return load_cohort(self.files, chosen)
        return load_for_panel(panel, self.files, chosen, name_map(panel, names, chosen.aliases))


def _reader(section: CohortSection) -> _Reader:
    named = named_files(section.keys, COHORT_OPTIONS).values()
    contents = tuple(content_of(path) for paths in named for path in paths)
    tables, sheets = sources(section, "expression"), sources(section, "samples")
    return _cached_reader(tuple(tables), tuple(sheets), contents)


@lru_cache(maxsize=8)
def _cached_reader(tables: tuple[str, ...], sheets: tuple[str, ...], _contents: object) -> _Reader:
    return _Reader(list(tables), list(sheets))


def problems_of(error: Exception) -> tuple[Problem, ...]:
    """Any failure as something to show. A fault of ours is also logged in full."""
    if isinstance(error, OpenQuestionsError):
        cohorts = getattr(error, "cohorts", [None] * len(error.questions))
        asked = zip(error.questions, cohorts, strict=True)
        return tuple(replace(_as_problem(question), cohort=name) for question, name in asked)
    if isinstance(error, InputError):
        return (_as_problem(error),)
    if isinstance(error, MemoryError):
        return (Problem("There is not enough memory for this. Close other programs and retry."),)
    if isinstance(error, OSError):
        return (Problem(f"The study's folder cannot be used: {error.strerror}."),)
    logging.getLogger("mirsieve").error("An analysis failed.", exc_info=error)
    text = (
        f"This failed through a fault in mirsieve ({type(error).__name__}: {error}). The window "
        "that started mirsieve has the details to report."
    )
    return (Problem(text),)


def _as_problem(error: InputError) -> Problem:
    if isinstance(error, Question):
        return Problem(error.text, error.option, error.answers, is_question=True)
    settings = [(error.option or "", value) for value in error.alternatives]
    settings += [pair for pair in mentioned(str(error)) if pair not in settings]
    text = _COHORT.sub("Cohort ", _PLACE.sub("", str(error)))
    return Problem(text, error.option, answers_from(settings))


def answers_from(settings: Iterable[tuple[str, object]]) -> tuple[Answer, ...]:
    """An answer for each pair of an option and a value that can be set as it stands."""
    answers = [
        Answer(setting_words(name, value), {name: value})
        for name, value in settings
        if name and value not in (None, (), [], "") and not is_placeholder(value)
    ]
    return tuple(answers[:_MOST_ANSWERS])


def without_refused(problem: Problem, keys: Mapping[str, Any]) -> Problem:
    """The problem without any answer that says what the keys say already."""
    if problem.cohort:  # a question, so nothing was refused
        return problem

    def changes_something(answer: Answer) -> bool:
        return any(keys.get(name) not in (new, [new]) for name, new in answer.options.items())

    return replace(problem, answers=tuple(filter(changes_something, problem.answers)))
