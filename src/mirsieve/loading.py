"""The front door: read a cohort as its study says, and call the guesser only for what it omits."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from mirsieve.core.decisions import Decision, Log, OpenQuestionsError, Question
from mirsieve.core.errors import InputError, Undecided, shell_path
from mirsieve.core.options.keywords import LoadKeywords
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import given_options, takes
from mirsieve.core.options.words import File
from mirsieve.study.between_cohorts import questions_between
from mirsieve.study.cohort import Cohort
from mirsieve.study.file import read_study, study_address
from mirsieve.study.files.inputs import Files, Inputs, listed_inputs
from mirsieve.study.reading import read_cohort
from mirsieve.study.record import CohortSection, Role, Study, dependents_of
from mirsieve.study.stacking import stack_cohorts
from mirsieve.study.values.units import Expected

_ONLY_COHORT = "main"


@takes(LoadOptions)
def load(
    expression: Inputs, samples: Inputs | None = None, **options: Unpack[LoadKeywords]
) -> Cohort:
    """Join expression values to what is known about the samples.

    Parameters
    ----------
    expression : str, path, DataFrame or list of these
        Several are joined on the miRNAs they share. It may be a study file, whose keys the other
        arguments override. Its development cohorts are stacked as studies, unless
        ``study.toml:NAME`` picks one cohort.
    samples : str, path, DataFrame or list of these, optional
        Sample sheets or clinical tables. Not needed if the label is with the values.
    **options

    Returns
    -------
    Cohort
        With every decision in its ``log``, and its complete description in ``study``.

    Raises
    ------
    OpenQuestionsError
        If the files leave choices open. It holds all the questions, each with its answers.
    InputError
        For any other bad input.

    Examples
    --------
    >>> import pandas as pd
    >>> counts = pd.DataFrame({"miR-21-5p": [900, 80], "let-7a-5p": [310, 420]}, index=["a", "b"])
    >>> sheet = pd.DataFrame({"sample": ["b", "a"], "tissue": ["normal", "tumour"]})
    >>> cohort = load(counts, sheet, label="tissue")
    >>> cohort.labels.tolist(), cohort.classes, cohort.scale
    (['tumour', 'normal'], ('normal', 'tumour'), 'counts')
    """
    study, names = study_of(expression, samples, options, "development")
    return together(_load_named(study, names))


def load_each(study: Study | File, **options: Unpack[LoadKeywords]) -> dict[str, Cohort]:
    """Every cohort of a study by name, each read with its own options; the development ones first.

    ``options`` override the keys of all. The ``study`` of each cohort has all of them complete.
    Raises one `OpenQuestionsError` with the questions of all.
    """
    if isinstance(study, Study):
        names = study.choose(None, None)
        return _load_named(_overridden(study, names, given_options(LoadOptions, options)), names)
    if study_address(study) is None:
        raise InputError(f"{study} is no study file. Write one with `mirsieve inspect --save`.")
    return _load_named(*study_of(study, None, options, role=None))


def together(cohorts: Mapping[str, Cohort]) -> Cohort:
    """The only cohort, or several stacked as studies. Raises `OpenQuestionsError` if they clash."""
    first, *others = cohorts.values()
    if not others:
        return first
    if questions := questions_between(cohorts):
        raise CohortQuestionsError(questions, first.study)
    return replace(stack_cohorts(cohorts), study=first.study)


def _load_named(study: Study, names: Sequence[str]) -> dict[str, Cohort]:
    attempts = {}
    for name in names:
        section = study.cohorts[name]
        try:
            attempts[name] = attempt_cohort(files_of(section), section.load_options(), Expected())
        except InputError as error:
            if len(names) == 1:
                raise
            raise InputError(
                f"Cohort {name!r}: {error}", option=error.option, alternatives=error.alternatives
            ) from error
        study = study.with_cohort(name, attempts[name].describe(section))
    questions = [(name, question) for name in names for question in attempts[name].questions]
    if questions and len(names) > 1:
        raise CohortQuestionsError(questions, study)
    return {name: replace(attempts[name].answered(), study=study) for name in names}


class CohortQuestionsError(OpenQuestionsError):
    """The questions of several cohorts, each led by the name of the cohort that it is about."""

    def __init__(self, questions: Sequence[tuple[str, Question]], study: Study | None) -> None:
        self.cohorts = [name for name, _ in questions]
        super().__init__(
            [
                Question(question.topic, f"Cohort {name!r}: {question.text}", question.answers)
                for name, question in questions
            ]
        )
        if study is not None and study.path is not None:
            path = shell_path(study.path)
            self.evidence += (
                f"\n\nA flag holds for every cohort, so answer under the cohort's name in {path}. "
                f"This writes the answers out there:\n  mirsieve inspect {path} --save {path}"
            )
            self.args = (self.evidence,)


def study_of(
    expression: Inputs, samples: Inputs | None, keywords: Mapping[str, Any], role: Role | None
) -> tuple[Study, list[str]]:
    """The study that a caller's arguments amount to, and the names of the cohorts meant.

    Files and options make a study of one cohort. Of a study file, the cohorts meant are the one
    that is named or else those that have the ``role``, and the other arguments override their keys.
    """
    keys = given_options(LoadOptions, keywords)
    if listed_inputs(samples):
        keys["samples"] = _as_key(samples)
    if (address := study_address(expression)) is None:
        only = CohortSection(keys={"expression": _as_key(expression), **keys})
        return Study(cohorts={_ONLY_COHORT: only}), [_ONLY_COHORT]
    study = read_study(address[0])
    names = study.choose(address[1], role)
    return _overridden(study, names, keys), names


def _overridden(study: Study, names: Sequence[str], keys: Mapping[str, Any]) -> Study:
    for name in names:
        study = study.with_cohort(name, study.cohorts[name].overridden(keys))
    return study


def _as_key(inputs: Inputs | None) -> object:
    """One path or DataFrame, or a list of several."""
    sources = [
        os.fspath(source) if isinstance(source, os.PathLike) else source
        for source in listed_inputs(inputs)
    ]
    return sources[0] if len(sources) == 1 else sources


def files_of(section: CohortSection) -> Files:
    """The files that a cohort's section names."""
    return Files(section.keys["expression"], section.keys.get("samples"), places=section.places)


def described(
    expression: Inputs, samples: Inputs | None, keywords: Mapping[str, Any]
) -> tuple[Files, LoadOptions]:
    """The files and options of the one cohort that a panel is to score."""
    study, names = study_of(expression, samples, keywords, "validation")
    if len(names) > 1:
        raise study.ask_for_one(names, "several validation cohorts")
    section = study.cohorts[names[0]]
    return files_of(section), section.load_options()


def load_cohort(files: Files, options: LoadOptions, expected: Expected | None = None) -> Cohort:
    """The cohort in these files. Raises `OpenQuestionsError` if there is anything to ask."""
    return attempt_cohort(files, options, expected or Expected()).answered()


@dataclass(frozen=True, eq=False)
class Attempt:
    """A cohort as it is with the first answer to each open question."""

    cohort: Cohort | None  # None if those answers did not lead to one
    decisions: tuple[Decision, ...]
    questions: tuple[Question, ...]

    def answered(self) -> Cohort:
        """The cohort, unless there are questions."""
        if self.questions or self.cohort is None:
            raise OpenQuestionsError(self.questions)
        return self.cohort

    def settled_decisions(self) -> tuple[Decision, ...]:
        """The decisions, without those that only repeat a provisional answer."""
        keys = {key for question in self.questions for key in question.keys}
        topics = {question.topic for question in self.questions}
        return tuple(
            decision
            for decision in self.decisions
            if decision.option not in keys and not (decision.always and decision.topic in topics)
        )

    def describe(self, given: CohortSection) -> CohortSection:
        """The given section with what was guessed for it, but nothing that rests on a question."""
        guessed = self._settled_options()
        comments = dict(given.comments)
        for key in guessed.keys() - given.comments.keys():
            if evidence := [
                decision.evidence for decision in self.decisions if decision.option == key
            ]:
                comments[key] = "\n".join(evidence)
        keys = {**given.keys, **guessed}
        return replace(given, keys=keys, comments=comments, questions=self.questions)

    def _settled_options(self) -> dict[str, Any]:
        """The cohort's options, without those that an answer to a question could change."""
        # Every later guess rests on the layout.
        if self.cohort is None or any(question.topic == "layout" for question in self.questions):
            return {}
        asked = {key for question in self.questions for key in question.keys}
        provisional = asked | dependents_of(asked)
        if "event" in asked:  # which column times the event rests on who had it
            provisional.add("time")
        completed = given_options(LoadOptions, vars(self.cohort.options))
        return {key: value for key, value in completed.items() if key not in provisional}


def attempt_cohort(files: Files, options: LoadOptions, expected: Expected) -> Attempt:
    """Read the files as the options say, and call the guesser only if they leave something out."""
    log = Log()
    try:
        try:
            cohort = read_cohort(files, options, expected, log)
        except Undecided:
            from mirsieve.guess.cohort import guess_cohort

            log = Log()
            cohort = guess_cohort(files, options, expected, log)
    except InputError as error:
        if isinstance(error, Question):
            log.questions.append(error)
        if not log.questions:
            raise error.at(files.places) from error.__cause__
        # A provisional answer may be what went wrong, so the questions come first.
        return Attempt(None, tuple(log.decisions), tuple(log.questions))
    return Attempt(cohort, tuple(log.decisions), tuple(log.questions))
