"""A whole study from its file: the fit, a validation in each other cohort, and any benchmark."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from mirsieve.core.arrays import plain
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import BenchmarkOptions, LiteratureOptions, RunOptions
from mirsieve.core.options.keywords import RunKeywords
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import options_of, picked, takes
from mirsieve.core.options.words import split_names
from mirsieve.core.wording import quoted
from mirsieve.evaluate.benchmark.result import Benchmark
from mirsieve.evaluate.characteristics import characteristics
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.results import Result, ValidationResult
from mirsieve.evaluate.study_verdict import study_verdict
from mirsieve.loading import load_each, study_of, together
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel import Panel
from mirsieve.panel.signature import Signature
from mirsieve.search.workers import Progress
from mirsieve.study.cells.columns import text_key
from mirsieve.study.clinical import clinical_names, clinical_table
from mirsieve.study.cohort import Cohort
from mirsieve.study.file import cohort_named, study_address
from mirsieve.study.files.inputs import Inputs
from mirsieve.study.record import Study
from mirsieve.workflows.benchmark import benchmark
from mirsieve.workflows.benchmark_inputs import derivations, named_entries, with_one_outcome
from mirsieve.workflows.fit import fit
from mirsieve.workflows.validate import validate

PANEL = "panel"  # what `benchmark` calls the panel of a fit
_ALL = "Development cohorts"  # the name of several development cohorts together


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """Everything that a study found. `save` writes it as one report and a manuscript.

    Attributes
    ----------
    fit : Result
        The panel, and its cross-validation in the development cohorts.
    validations : dict of str to ValidationResult
        By the name of each validation cohort.
    benchmark : Benchmark or None
        The panel beside the signatures that the study lists, if it lists any.
    verdict : Verdict
        Its ``status`` is the least favourable of the fit's and the validations'.
    as_read : dict of str to Cohort
        Each cohort by itself, the development ones first.
    study : Study
        The study with all that was guessed, and the seed. It repeats the run.
    """

    fit: Result
    validations: dict[str, ValidationResult]
    benchmark: Benchmark | None
    verdict: Verdict[str]
    as_read: dict[str, Cohort]
    study: Study

    @property
    def panel(self) -> Panel:
        """The locked model."""
        return self.fit.panel

    @property
    def cohort(self) -> Cohort:
        """The samples that trained it."""
        return self.fit.cohort

    def role(self, name: str) -> str:
        """What a key of `judged` was used for: development, holdout or validation."""
        if name in self.validations:
            return "validation"
        return "holdout" if name in self._held_out else "development"

    @cached_property
    def analysed(self) -> dict[str, Cohort]:
        """The samples of each cohort, and of any holdout, that were analysed."""
        whole, names = self.fit.cohort, self.study.names("development")
        apart = whole.each_study() if len(names) > 1 else {names[0]: whole}
        cohorts = {name: apart[name] for name in names if name in apart}
        tested = self._held_out | self.validations
        return cohorts | {name: judged.cohort for name, judged in tested.items()}

    @cached_property
    def judged(self) -> dict[str, Judged]:
        """The record of each cohort's predictions; of several development ones, also together."""
        names = self.study.names("development")
        developed: dict[str, Judged] = {names[0]: self.fit}
        if len(names) > 1:
            parts = {
                name: _part_of(self.fit, self.analysed[name])
                for name in names
                if name in self.analysed
            }
            developed = {_ALL: self.fit} | {name: part for name, part in parts.items() if part}
        return developed | self._held_out | self.validations

    @property
    def _held_out(self) -> dict[str, Judged]:
        return {} if self.fit.holdout is None else {"Held-out patients": self.fit.holdout}

    @cached_property
    def table(self) -> pd.DataFrame:
        """By ``cohort``: its ``role``, ``n_patients``, ``estimate``, ``low`` and ``high``."""
        rows = [
            (name, self.role(name), judged.n_patients, *vars(judged.performance.headline).values())
            for name, judged in self.judged.items()
        ]
        return pd.DataFrame(
            rows, columns=["cohort", "role", "n_patients", "estimate", "low", "high"]
        )

    @cached_property
    def characteristics(self) -> pd.DataFrame:
        """Text for display: a row per characteristic and level, and a column per cohort."""
        compared = [
            name
            for command in ("fit", "validate")
            for name in split_names(self.study.options(command).get("covariates", ()))
        ]
        included = [variable.name for variable in self.panel.clinical]
        return characteristics(self.analysed, [*included, *compared])

    def summary(self) -> dict[str, Any]:
        """The content of summary.json, which holds the summary of each part."""
        return {
            "verdict": plain(self.verdict),
            "cohorts": plain(self.table.to_dict("records")),
            "fit": self.fit.summary(),
            "validations": {name: result.summary() for name, result in self.validations.items()},
            "benchmark": None if self.benchmark is None else self.benchmark.summary(),
        }

    def __repr__(self) -> str:
        return f"<StudyResult: {self.verdict.status}; {self.verdict.headline}>"


@takes(LoadOptions, RunOptions)
def run(
    study: Inputs,
    samples: Inputs | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[RunKeywords],
) -> StudyResult:
    """Fit on a study's development cohorts, validate in the others, and benchmark its signatures.

    The options of each step are those under ``[fit]``, ``[validate]`` and ``[benchmark]`` in the
    file. Unless ``[validate]`` names its own, a validation has the fit's covariates and subgroups
    if its sheet does. Every cohort and signature is read before anything is fitted.

    Parameters
    ----------
    study : str or path
        A study file. It may also be one cohort's table, as `load` takes it.
    samples : str, path, DataFrame or list of these, optional
        The sample sheet of such a table.
    progress : callable, optional
        Called with a stage's name, the tasks done and their total.
    **options

    Returns
    -------
    StudyResult
        The results of the steps, and one verdict.

    Raises
    ------
    OpenQuestionsError
        If the files leave choices open. It holds the questions of all cohorts.
    InputError
        If a cohort or signature cannot be read, or a cohort does not suit the others.

    Examples
    --------
    >>> save(run("study.toml"), "paper")  # doctest: +SKIP
    """
    written = _study(study, samples, options)
    as_read = load_each(written)
    development = together({name: as_read[name] for name in written.names("development")})
    running: dict[str, Any] = written.options("run") | {
        name: value for name, value in options.items() if name in options_of(RunOptions)
    }
    seed = {"seed": running["seed"]} if "seed" in running else {}
    fit_options = _fit_options(written, as_read) | running
    for name in written.names("validation"):
        _refuse_unsuited(written, name, as_read[name], development)
    rivals = _rivals(written, as_read)

    fitted = fit(development, progress=progress, **fit_options)
    validations = {}
    for name in written.names("validation"):
        try:
            chosen = _inherited(fit_options, as_read[name]) | written.options("validate") | seed
            validations[name] = validate(fitted.panel, as_read[name], **chosen)
        except InputError as error:
            raise _in_cohort(written, name, error) from error
    compared = None
    if rivals:
        chosen = written.options("benchmark") | seed
        del chosen["signature"]
        compared = benchmark([fitted, *rivals], as_read, progress=progress, **chosen)
    return StudyResult(
        fit=fitted,
        validations=validations,
        benchmark=compared,
        verdict=study_verdict(fitted, validations),
        as_read=as_read,
        study=(development.study or written).with_options("run", seed),
    )


def _study(source: Inputs, samples: Inputs | None, options: Mapping[str, Any]) -> Study:
    """The study that the arguments amount to. Refuses part of one, and one with nothing to fit."""
    if (address := study_address(source)) is not None and address[1] is not None:
        path, name = address
        raise InputError(f"run uses every cohort of a study. Give {path} without ':{name}'.")
    study, _ = study_of(source, samples, options, role=None)
    if not study.names("development"):
        raise InputError(f"{study.path} has no development cohort. Take the role from one.")
    return study


def _rivals(study: Study, cohorts: Mapping[str, Cohort]) -> list[str]:
    """The files of the study's signatures. They are read now, so that a mistake costs no fit."""
    chosen = picked(BenchmarkOptions, study.options("benchmark"))
    files = [chosen.signature] if isinstance(chosen.signature, str) else list(chosen.signature)
    if files:
        entries = named_entries(files, chosen.signature_scale)
        derivations(chosen.derived_from, [PANEL, *entries], list(cohorts))
        has_signs = any(isinstance(each, Signature) and each.weights for each in entries.values())
        with_one_outcome(cohorts, needs_positive=has_signs)
    return files


def _fit_options(study: Study, cohorts: Mapping[str, Cohort]) -> dict[str, Any]:
    """The keywords of `fit`, with the cohort itself where ``platform`` names one."""
    options = study.options("fit")
    for key in options_of(LiteratureOptions).keys() & options.keys():
        raise InputError(
            f"{study.analyses['fit'].places[key]}: run does not look up papers. Leave {key} out "
            "of the file, and give it to fit by itself."
        )
    if (name := cohort_named(study, options.get("platform"))) is not None:
        options["platform"] = cohorts[name]
    return options


def _inherited(fit_options: Mapping[str, Any], cohort: Cohort) -> dict[str, Any]:
    """The fit's covariates and subgroups, each for a cohort that can supply all of them."""
    inherited = {}
    for option in fit_options.keys() & {"covariates", "subgroups"}:
        with suppress(InputError):
            clinical_table(cohort, split_names(fit_options[option]), option)
            inherited[option] = fit_options[option]
    return inherited


def _refuse_unsuited(study: Study, name: str, cohort: Cohort, development: Cohort) -> None:
    """Raise now what a validation in this cohort would raise only after the fit."""
    options = study.options("validate")
    included = clinical_names(development, study.options("fit").get("include", ()))
    try:
        if cohort.labels is None and cohort.numeric is None:
            raise InputError("It has no outcome. Name it with `label=`, `time=` or `quantity=`.")
        if outcome_of(cohort).measure != outcome_of(development).measure:
            raise InputError("Its outcome is of another kind than that of the development data.")
        known = set(map(text_key, development.classes))
        if unknown := [label for label in cohort.classes if text_key(label) not in known]:
            raise InputError(
                f"The development classes are {quoted(development.classes)}, but {cohort.label} "
                f"holds {quoted(unknown)}. Map them with `recode=`, or leave them out with "
                "`where=`."
            )
        clinical_table(cohort, included, "include")
        for option in ("covariates", "subgroups"):
            clinical_table(cohort, split_names(options.get(option, ())), option)
    except InputError as error:
        raise _in_cohort(study, name, error) from error


def _in_cohort(study: Study, name: str, error: InputError) -> InputError:
    return InputError(f"{study.path}, cohort {name!r}: {error}", option=error.option)


def _part_of(whole: Judged, cohort: Cohort) -> Judged | None:
    """The same predictions judged among one cohort's samples; None if it has none."""
    is_member = whole.predictions["sample"].isin(cohort.expression.index).to_numpy()
    if not is_member.any():
        return None
    # The table is sorted by row, whereas the arrays are in the order of the folds.
    is_member_row = np.isin(whole.stacked.rows, np.sort(whole.stacked.rows)[is_member])
    stacked = whole.stacked.take(is_member_row)
    return replace(
        Judged(**whole.record()),
        cohort=cohort,
        performance=whole.outcome.take(stacked.rows).evaluate(stacked, 0),
        predictions=whole.predictions[is_member],
        stacked=stacked,
        within_batches=False,
    )
