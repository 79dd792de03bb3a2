"""From a cohort to a locked panel, an honest estimate of its accuracy, and the checks of both."""

from __future__ import annotations

from typing import Unpack

from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import (
    RunOptions,
    SearchOptions,
    ThresholdOptions,
    ValidationOptions,
)
from mirsieve.core.options.keywords import FitKeywords
from mirsieve.core.options.schema import picked, takes
from mirsieve.core.options.words import split_names
from mirsieve.evaluate.checks.base import Context, Search
from mirsieve.evaluate.checks.catalogue import run_checks
from mirsieve.evaluate.checks.verdict import verdict_of
from mirsieve.evaluate.evaluation import judge
from mirsieve.evaluate.holdout import score_holdout, set_aside
from mirsieve.evaluate.methods import Provenance
from mirsieve.evaluate.nested import outer_design, search_and_validate
from mirsieve.evaluate.permutation import permutation_test
from mirsieve.evaluate.results import Result
from mirsieve.evaluate.studies import allowing_for_studies, study_splits
from mirsieve.evaluate.subgroups import subgroup_columns
from mirsieve.evaluate.tables import fold_answers
from mirsieve.panel.locking import with_fingerprints
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.workers import Progress, workers
from mirsieve.study.clinical import clinical_table
from mirsieve.study.cohort import Cohort


@takes(ValidationOptions, RunOptions, SearchOptions, ThresholdOptions)
def fit(
    cohort: Cohort, *, progress: Progress | None = None, **options: Unpack[FitKeywords]
) -> Result:
    """Find a small panel, estimate its accuracy by nested cross-validation, and check the claim.

    The same seed gives the same result on any number of cores and in any order of rows and columns.

    Parameters
    ----------
    cohort : Cohort
        Samples with their outcome, from `load`.
    progress : callable, optional
        Called with a stage's name, the tasks done and their total.
    **options

    Returns
    -------
    Result
        The panel, how well it works, and what each check found.

    Raises
    ------
    InputError
        If the cohort has no outcome or too few patients, or an option does not suit it.

    Examples
    --------
    >>> from mirsieve import load
    >>> from mirsieve.simulate import Population
    >>> study = Population(n_mirnas=60, effect=2.0).draw((20, 20))
    >>> result = fit(load(study.counts, study.sheet, label="diagnosis"), permutations=19, repeats=1)
    >>> result.verdict.status, result.auc > 0.9, result.permutation_p
    ('signal', True, 0.05)
    """
    if not isinstance(cohort, Cohort):
        raise InputError("fit takes a Cohort. Make one with load(expression, samples, label=...).")
    validation, running = picked(ValidationOptions, options), picked(RunOptions, options)
    seed, study = running.seed, cohort.study

    # Who is searched, and how they are split.
    held_out = None
    if validation.holdout is not None:
        cohort, held_out = set_aside(cohort, validation.holdout, seed)
    recipe, clinical = picked(Recipe, options).without_clinical(cohort)
    recipe, searched = recipe.with_references(cohort)
    data = Dataset.of(searched).with_clinical(clinical)
    data, splits = outer_design(data, validation.folds, validation.repeats, seed)
    whole_studies = study_splits(cohort, data, seed)
    splits = whole_studies or splits
    data.outcome.check_threshold(data.patients, recipe)
    space = Space.of(data, recipe)
    covariates = clinical_table(cohort, split_names(validation.covariates), "covariates")
    covariates = covariates.iloc[data.origin]
    subgroups = subgroup_columns(cohort, validation.subgroups).iloc[data.origin]

    with workers(running.jobs, running.scheduler, progress):
        final, folds = search_and_validate(space, splits, seed)
        panel = with_fingerprints(final.panel, data)
        search = Search(
            space,
            final,
            folds,
            permutation_test(space, validation.permutations, seed)
            if validation.permutations
            else None,
            score_holdout(held_out, panel, seed) if held_out else None,
            by_study=bool(whole_studies),
        )
        judged = judge(cohort, data, folds, fold_answers(folds), seed)
        if search.by_study:
            judged = allowing_for_studies(judged, data)
        context = Context(judged, data, panel, folds, splits, covariates, seed, search)
        findings = run_checks(context)
        given = {name: value for name, value in options.items() if name not in vars(running)}
        used = vars(validation) | given | {"covariates": list(covariates.columns)}
        sources = (*cohort.sources, *(space.platform.sources if space.platform else ()))
        provenance = Provenance.of(sources, seed, used)
        verdict = verdict_of(judged, panel, findings, by_study=search.by_study)
        return Result.of(context, search, findings, verdict, provenance, subgroups, study)
