"""What was understood of the input before anything is fitted, and the fit that it suggests."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Answer, Decision, Question
from mirsieve.core.errors import InputError, Spelling, as_flag, mention, reworded, shell_path
from mirsieve.core.options.keywords import LoadKeywords
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import Option, given_options, options_of, takes
from mirsieve.core.options.words import File, Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.core.writing import write_files
from mirsieve.guess.samples.classes import LabelCandidate, label_candidates
from mirsieve.loading import attempt_cohort, files_of, study_of
from mirsieve.study.between_cohorts import questions_between
from mirsieve.study.cohort import Cohort
from mirsieve.study.file import study_bytes
from mirsieve.study.files.inputs import Files, Inputs, listed_inputs
from mirsieve.study.outcomes.endpoints import FollowUpColumns, find_follow_ups
from mirsieve.study.record import Study
from mirsieve.study.samples.labels import MOST_CLASSES
from mirsieve.study.samples.profiles import ColumnProfile
from mirsieve.study.tcga import barcodes, is_primary
from mirsieve.study.values.units import SCALE_WORDS, Expected

_SHOWN = 10  # candidates for the outcome; the others are only named

_Paragraph = list[tuple[str, str, int]]  # lines, each as a heading, a text and its indent


@dataclass(frozen=True)
class SheetColumn:
    """One column of the joined sheet."""

    name: str
    counts: Mapping[str, int]  # samples per value; empty where there are too many for classes
    n_missing: int
    span: tuple[float, float] | None  # the least and the greatest, of numbers


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Inspection:
    """What `load` makes of the input. Print it for a summary.

    While there are questions, the counts are those that the first answer to each would give.

    Attributes
    ----------
    study : Study
        The files and every settled option, as `save` writes them.
    name : str
        The cohort of the study that the other attributes describe.
    others : tuple[Inspection, ...]
        The study's other cohorts, unless one was named.
    questions : tuple[Question, ...]
        What stops `load` until the user settles it.
    cohort : Cohort or None
        What `load` returns; None while there are questions.
    log : tuple[Decision, ...]
        Everything that was decided.
    scale : str or None
        None while that is a question.
    n_samples, n_patients, n_mirnas : int
    classes : Mapping[str, int]
        Samples in each class; empty without a label.
    preview : DataFrame
        A corner of the values, as stored.
    rows : DataFrame
        Every input row, and why it is not used.
    columns : tuple[SheetColumn, ...]
    candidates, follow_ups : tuple
        Columns that could be the label, or survival; the likeliest first.
    proposed : Mapping[str, Any]
        The options for a fit: those given, and the likeliest outcome.
    assumption : str
        What ``proposed`` adds to the given options, in words.
    """

    study: Study
    name: str
    others: tuple[Inspection, ...] = ()
    questions: tuple[Question, ...]
    cohort: Cohort | None = None
    log: tuple[Decision, ...]
    scale: Scale | None = None
    n_samples: int = 0
    n_patients: int = 0
    n_mirnas: int = 0
    classes: Mapping[str, int]
    preview: pd.DataFrame
    rows: pd.DataFrame
    columns: tuple[SheetColumn, ...] = ()
    candidates: tuple[LabelCandidate, ...] = ()
    follow_ups: tuple[FollowUpColumns, ...] = ()
    proposed: Mapping[str, Any]
    assumption: str = ""
    _expression: Inputs
    _samples: Inputs | None
    _files: Files

    @property
    def command(self) -> str:
        """The proposed fit, as it is typed."""
        options = dict(self.proposed)
        has_outcome = self.study.cohorts[self.name].load_options().outcome_columns
        if not has_outcome and not LoadOptions(**options).outcome_columns:
            options["label"] = "COLUMN"
        words = [_typed_path(source, "EXPRESSION") for source in listed_inputs(self._expression)]
        words += [
            f"--samples {_typed_path(sheet, 'SHEET')}" for sheet in listed_inputs(self._samples)
        ]
        for name, option in options_of(LoadOptions).items():
            if name in options:
                words.append(as_flag(name, _typed(option, options[name])))
        if self.questions and not self.others:  # several cohorts answer in the study file
            words.append("ANSWERS")
        return " ".join(["mirsieve fit", *words, "--out results"])

    @takes(LoadOptions)
    def again(self, **options: Unpack[LoadKeywords]) -> Inspection:
        """Inspect the same input with other options, without opening its files again.

        Parameters
        ----------
        **options

        Returns
        -------
        Inspection
            What `inspect` would return for these options alone.
        """
        study, _ = study_of(self._expression, self._samples, options, role=None)
        return _inspected(study, self.name, self._files, self._expression, self._samples, options)

    def save(self, path: File, *, force: bool = False) -> Inspection:
        """Write the study file, with the evidence as comments and any questions in place.

        Parameters
        ----------
        path : str or PathLike
            A name that ends in ``.toml``.
        force : bool
            Whether to replace a file other than the one that was inspected.

        Returns
        -------
        Inspection
            The same, with a ``command`` that uses the file.
        """
        path = Path(path)
        if path.suffix.casefold() != ".toml":
            raise InputError(f"A study file's name ends in .toml, and {path} does not.")
        is_own = self.study.path is not None and self.study.path.resolve() == path.resolve()
        if path.exists() and not (force or is_own):
            raise InputError(
                f"{path} exists. Give `save=` another name, or replace it with `force=True`."
            )
        content = study_bytes(self._study_with_outcome_question(), path.parent)
        write_files(path.parent, {path.name: content}, force=True)
        written = self.study.cohorts[self.name].options
        is_whole = len(self.study.cohorts) == 1 + len(self.others)
        return replace(
            self,
            proposed={key: value for key, value in self.proposed.items() if key not in written},
            _expression=path if is_whole else f"{path}:{self.name}",
            _samples=None,
        )

    def _study_with_outcome_question(self) -> Study:
        """The study, with the choice of an outcome among its questions if none was given."""
        section = self.study.cohorts[self.name]
        if section.load_options().outcome_columns:
            return self.study
        answers = [
            Answer(f"{label.column}: {label}", _as_label(label)) for label in self.candidates[:3]
        ]
        answers += [Answer(f"Survival: {pair}", pair.options) for pair in self.follow_ups[:2]]
        answers = answers or [Answer("The classes in a column", {"label": "COLUMN"})]
        questions = (*section.questions, Question("outcome", "What is to be predicted?", answers))
        return self.study.with_cohort(self.name, replace(section, questions=questions))

    def text(self, spelling: Spelling = mention, width: int = 100) -> str:
        """The summary, with options in that ``spelling``, in lines of at most ``width``."""

        def wrapped(heading: str, text: str, indent: int) -> str:
            # A flag stays on one line with its value.
            glued = reworded(text, lambda *option: spelling(*option).replace(" ", "\0"))
            return textwrap.fill(
                glued,
                width=width,
                initial_indent=heading.ljust(indent),
                subsequent_indent=" " * (indent + 2 * bool(indent)),
                break_long_words=False,
                break_on_hyphens=False,
            ).replace("\0", " ")

        paragraphs = [lines for cohort in (self, *self.others) for lines in cohort._paragraphs()]
        texts = ("\n".join(wrapped(*line) for line in paragraph) for paragraph in paragraphs)
        return "\n\n".join([*texts, f"Next:\n  {self.command}"])

    def __repr__(self) -> str:
        return self.text()

    def _paragraphs(self) -> Iterator[_Paragraph]:
        if len(self.study.cohorts) > 1:
            yield [("", f"Cohort {self.name!r}, for {self.study.cohorts[self.name].role}", 0)]
        if self.n_samples:
            yield [("", self._size_in_words(), 0)]
        yield from _decisions_by_topic(self.log)
        if self.candidates:
            entries = {candidate.column: str(candidate) for candidate in self.candidates}
            yield _titled_list("Columns that could be the label", entries)
        if self.follow_ups:
            entries = {follow_up.event: str(follow_up) for follow_up in self.follow_ups}
            yield _titled_list("Survival could be predicted from", entries)
        for question in self.questions:
            answers = (("  - ", str(answer), 4) for answer in question.answers)
            yield [("Question  ", question.text, 0), *answers]
        if self.assumption:
            yield [("", self.assumption, 0)]

    def _size_in_words(self) -> str:
        samples = f"{counted(self.n_samples, 'sample')} of {counted(self.n_patients, 'patient')}"
        scale = f", {SCALE_WORDS[self.scale]}" if self.scale else ""
        return f"{samples}, {counted(self.n_mirnas, 'miRNA')}{scale}"


def _decisions_by_topic(log: tuple[Decision, ...]) -> Iterator[_Paragraph]:
    for topic in dict.fromkeys(decision.topic for decision in log):
        first, *others = (decision.message for decision in log if decision.topic == topic)
        heading = topic if topic == "miRNAs" else topic.capitalize()
        yield [(heading, first, 10), *(("", message, 10) for message in others)]


def _titled_list(title: str, entries: Mapping[str, str]) -> _Paragraph:
    names = list(entries)
    width = min(max(map(len, names[:_SHOWN])), 44) + 4
    lines = [("", title, 0), *((f"  {name}  ", entries[name], width) for name in names[:_SHOWN])]
    if names[_SHOWN:]:
        lines.append(("  Also: ", quoted(names[_SHOWN:], 15), 8))
    return lines


def _typed_path(source: object, stand_in: str) -> str:
    return stand_in if isinstance(source, pd.DataFrame) else shell_path(source)


def _typed(option: Option, value: Any) -> object:
    """An option's value as it is typed: one text, or several for a flag that is repeated."""
    if isinstance(value, pd.DataFrame):
        return option.name.upper()
    if isinstance(value, str | PathLike | Mapping) or not isinstance(value, Iterable):
        return value
    texts = list(map(str, value))
    return texts if option.kind in ("texts", "files") else ",".join(texts)


@takes(LoadOptions)
def inspect(
    expression: Inputs, samples: Inputs | None = None, **options: Unpack[LoadKeywords]
) -> Inspection:
    """Show what `load` understands of the input, and propose a fit.

    A missing outcome and open questions are no errors here.

    Parameters
    ----------
    expression : str, path, DataFrame or list of these
        Several are joined on the miRNAs they share. It may be a study file.
    samples : str, path, DataFrame or list of these, optional
        A sample sheet or clinical table, or several.
    **options

    Returns
    -------
    Inspection
        What was read and guessed, the columns that could be the outcome, and the ``proposed``
        options. Its ``save`` writes the study file.

    Raises
    ------
    InputError
        If the files cannot be read at all.

    Examples
    --------
    >>> table = pd.DataFrame({"miR-21": [900, 700, 800, 70, 90, 80], "tissue": list("TTTNNN")})
    >>> report = inspect(table)
    >>> report.scale, report.candidates[0].counts, report.proposed
    ('counts', {'N': 3, 'T': 3}, {'label': 'tissue'})
    """
    study, names = study_of(expression, samples, options, role=None)
    inspections = []
    for name in names:
        files = files_of(study.cohorts[name])
        inspections.append(_inspected(study, name, files, expression, samples, options))
        study = inspections[-1].study
    for name, question in _questions_between(inspections):
        section, position = study.cohorts[name], names.index(name)
        questions = (*section.questions, question)
        study = study.with_cohort(name, replace(section, questions=questions))
        inspections[position] = replace(inspections[position], questions=questions, cohort=None)
    return replace(inspections[0], study=study, others=tuple(inspections[1:]))


def _questions_between(inspections: list[Inspection]) -> list[tuple[str, Question]]:
    """What is open between the development cohorts that have an outcome and no other question."""
    cohorts = {
        inspection.name: inspection.cohort
        for inspection in inspections
        if inspection.study.cohorts[inspection.name].role == "development"
        and inspection.cohort is not None
        and inspection.cohort.outcome_columns
    }
    try:
        return questions_between(cohorts) if len(cohorts) > 1 else []
    except InputError:  # cohorts with unlike outcomes can still be analysed one by one
        return []


def _inspected(
    study: Study,
    name: str,
    files: Files,
    expression: Inputs,
    samples: Inputs | None,
    keywords: Mapping[str, Any],
) -> Inspection:
    """Read one cohort of the study as far as it can be read, and describe it."""
    section = study.cohorts[name]
    options = section.load_options()
    attempt = attempt_cohort(files, options, Expected())
    asked = {key for question in attempt.questions for key in question.keys}
    inspection = Inspection(
        study=study.with_cohort(name, attempt.describe(section)),
        name=name,
        questions=attempt.questions,
        log=attempt.settled_decisions(),
        classes={},
        preview=pd.DataFrame(),
        rows=pd.DataFrame(),
        proposed=given_options(LoadOptions, keywords),
        _expression=expression,
        _samples=samples,
        _files=files,
    )
    if (cohort := attempt.cohort) is None:
        return inspection

    candidates, follow_ups = _possible_outcomes(cohort)
    added, assumption = _likeliest_outcome(options, cohort, candidates, follow_ups)
    class_sizes = Counter([] if cohort.labels is None else cohort.labels)
    profiles = {profile.name: profile for profile in cohort.profiles if profile.in_sheet}
    return replace(
        inspection,
        cohort=None if attempt.questions else replace(cohort, study=inspection.study),
        scale=None if "scale" in asked else cohort.scale,
        n_samples=len(cohort.expression),
        n_patients=cohort.patients.nunique(),
        n_mirnas=cohort.expression.shape[1],
        classes={label: class_sizes[label] for label in cohort.classes},
        preview=_preview(cohort),
        rows=cohort.rows,
        columns=tuple(_sheet_column(profiles[column]) for column in cohort.sheet.columns),
        candidates=candidates,
        follow_ups=follow_ups,
        proposed=given_options(LoadOptions, {**keywords, **added}),
        assumption=assumption,
    )


def _possible_outcomes(
    cohort: Cohort,
) -> tuple[tuple[LabelCandidate, ...], tuple[FollowUpColumns, ...]]:
    """The columns that could be the label, and those that could give survival."""
    codes = barcodes(cohort.sheet.index.tolist(), cohort.sheet)
    follow_ups = find_follow_ups(cohort.sheet[list(map(is_primary, codes))])
    events = {follow_up.event for follow_up in follow_ups}
    others = [profile for profile in cohort.profiles if profile.name not in events]
    return label_candidates(others, codes), follow_ups


def _likeliest_outcome(
    given: LoadOptions,
    cohort: Cohort,
    candidates: tuple[LabelCandidate, ...],
    follow_ups: tuple[FollowUpColumns, ...],
) -> tuple[dict[str, Any], str]:
    """The options to propose beside or in place of those given, and what they assume."""
    no_classes = dict.fromkeys(["label", "recode", "positive"])
    if not given.outcome_columns:
        if candidates:
            assumption = (
                f"No outcome was given; the command below assumes {candidates[0].column!r}."
            )
            return _as_label(candidates[0]), assumption
        if follow_ups:
            assumption = "No outcome was given; the command assumes survival."
            return dict(follow_ups[0].options), assumption
        return {}, (
            "No column divides the samples into classes. Give a sample sheet with `samples=` and "
            "name its column in place of COLUMN, or name a column of numbers with `quantity=`."
        )
    for follow_up in follow_ups:
        if follow_up.event == cohort.label:
            return {**no_classes, **follow_up.options}, (
                f"{follow_up.event!r} depends on how long each patient was followed, so the "
                "command below predicts survival."
            )
    if not given.recode and any(
        label.recode for label in candidates if label.column == cohort.label
    ):
        assumption = 'The command below compares stages I-II with III-IV, by `recode="stage"`.'
        return {"recode": "stage", "positive": None}, assumption
    return {}, ""


def _as_label(candidate: LabelCandidate) -> dict[str, Any]:
    return given_options(LoadOptions, {"label": candidate.column, "recode": candidate.recode})


def _preview(cohort: Cohort) -> pd.DataFrame:
    """The first samples, on the miRNAs that they have most of."""
    first = cohort.expression.iloc[:5]
    ranks = first.rank(axis=1, ascending=cohort.scale == "ct", na_option="bottom").sum()
    return first[ranks.nsmallest(8).index]


def _sheet_column(column: ColumnProfile) -> SheetColumn:
    is_few = len(column.levels) <= MOST_CLASSES
    counts = dict(zip(column.levels, column.sizes.tolist(), strict=True)) if is_few else {}
    numbers = column.numbers
    span = None if numbers is None else (float(np.nanmin(numbers)), float(np.nanmax(numbers)))
    return SheetColumn(column.name, counts, len(column.codes) - column.n_known, span)
