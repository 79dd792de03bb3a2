"""From a cohort to a locked panel, an honest estimate of its accuracy, and the checks of both."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from mirsieve.cohort.cohort import Cohort
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Names
from mirsieve.panel.panel import Validation
from mirsieve.search.dataset import Dataset
from mirsieve.search.final_fit import with_fingerprints
from mirsieve.search.recipe import Recipe, require_whole
from mirsieve.search.space import Space
from mirsieve.search.tuning import Winner, tune
from mirsieve.search.workers import Progress, run_tasks, workers
from mirsieve.validation.batches import check_batches, settle_batches
from mirsieve.validation.covariates import compare_covariates, covariate_table
from mirsieve.validation.haemolysis import check_haemolysis
from mirsieve.validation.leakage import leakage
from mirsieve.validation.levels import usual_levels
from mirsieve.validation.nested import OuterFold, Split, outer_fold
from mirsieve.validation.outliers import find_outliers
from mirsieve.validation.performance import cross_validated
from mirsieve.validation.permutation import permutation_test
from mirsieve.validation.stability import stability
from mirsieve.validation.technical import screen
from mirsieve.workflows.characteristics import cohort_table
from mirsieve.workflows.fold_tables import marker_levels, out_of_fold, size_curve
from mirsieve.workflows.holdout import score_holdout, set_aside
from mirsieve.workflows.provenance import Provenance
from mirsieve.workflows.result import Result


def fit(
    cohort: Cohort,
    *,
    permutations: int = 199,
    folds: int = 5,
    repeats: int = 5,
    holdout: float | str | None = None,
    covariates: Names = (),
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **recipe: Any,
) -> Result:
    """Find a small panel, estimate its accuracy by nested cross-validation, and check the claim.

    The same seed gives the same result on any number of cores and in any order of rows and columns.

    Parameters
    ----------
    cohort
        Labelled samples, from `load`.
    permutations
        How often the search is repeated on shuffled labels; 0 skips the test.
    folds, repeats
        Of the outer cross-validation. There are fewer folds where a class has fewer patients.
    holdout
        A share of the patients, or ``"COLUMN=VALUE"``, to set aside first and score once. A
        patient with any sample in it is not trained on.
    covariates
        Columns of the sample sheet to compare the panel with, alone and combined.
    jobs, scheduler
        The number of cores, by default all; or the address of a Dask scheduler.
    progress
        Called with a stage's name, the tasks done and their total.
    **recipe
        How the panel is found: the fields of `Recipe`.

    Examples
    --------
    >>> from mirsieve.cohort.loading import load
    >>> from mirsieve.simulate import Population
    >>> study = Population(n_mirnas=60, effect=2.0).draw((20, 20))
    >>> result = fit(load(study.counts, study.sheet, label="diagnosis"), permutations=19, repeats=1)
    >>> result.verdict.status, result.auc > 0.9, result.permutation_p
    ('signal', True, 0.05)
    """
    if not isinstance(cohort, Cohort):
        raise InputError("fit takes a Cohort. Make one with load(expression, samples, label=...).")
    require_whole("permutations", permutations, 0)
    require_whole("seed", seed, 0)
    training, aside = (cohort, None) if holdout is None else set_aside(cohort, holdout, seed)
    how, cohort = Recipe(**recipe).settled(training)
    data, splits = settle_batches(Dataset.of(cohort), folds, repeats, seed)
    space, clinical = Space.of(data, how), covariate_table(cohort, covariates)
    options: dict[str, object] = {"permutations": permutations, "folds": folds, "repeats": repeats}
    options |= {"holdout": holdout, "covariates": list(clinical.columns), **recipe}
    tasks: list[Split | int] = [seed, *splits]

    with workers(jobs, scheduler, progress):
        searches = run_tasks("Validating", _search, space, tasks)
        final, outer = cast("Winner", searches[0]), cast("list[OuterFold]", searches[1:])
        panel = with_fingerprints(final.panel, data)
        permutation = permutation_test(space, permutations, seed) if permutations else None
        batches = compared = None
        if cohort.batches is not None and cohort.batches.nunique() > 1:
            by_row = pd.Categorical(cohort.batches.iloc[data.origin])
            batches = check_batches(space, by_row, outer, seed)
        if len(clinical.columns):
            compared = compare_covariates(data, clinical.iloc[data.origin], outer)
        # These come first, so that only one step at a time holds a copy of the matrix.
        leaked, predictions = leakage(space, final, splits, seed), out_of_fold(cohort, data, outer)
        samples = cohort.expression.index[data.origin].rename("sample")
        levels = usual_levels(data, final.inputs[: len(panel.markers)])
        panels = [fold.winner.panel.markers for fold in outer]
        result = Result(
            cohort=training,
            recipe=how,
            panel=panel,
            performance=cross_validated(data, outer, space.prevalence),
            n_folds=len(splits) // repeats,
            n_repeats=repeats,
            permutation=permutation,
            predictions=predictions,
            holdout=score_holdout(aside, panel, seed) if aside else None,
            size_curve=size_curve(space, final, outer),
            levels=marker_levels(final, data, samples),
            cohort_table=cohort_table(cohort, data, list(clinical.columns)),
            stability=stability(data, levels, panel.markers, panels, fixed=not len(space.free)),
            batches=batches,
            technical=screen(cohort, data, outer),
            covariates=compared,
            outliers=find_outliers(data, levels, samples),
            haemolysis=check_haemolysis(cohort, data, levels, panel.mirnas, outer),
            leakage=leaked,
            provenance=Provenance.of(cohort, seed, options),
        )
    return replace(result, panel=panel.model_copy(update={"validation": _validation(result)}))


def _validation(result: Result) -> Validation:
    """Without the holdout, which must leave no trace in the panel."""
    known = result.performance.auc.known
    return Validation(
        verdict=replace(result, holdout=None).verdict.status,
        auc=result.auc if known else None,
        auc_interval=result.auc_interval if known else None,
    )


def _search(space: Space, task: Split | int) -> OuterFold | Winner:
    """An outer fold or, given a seed, the search on all rows, so that they share the cores."""
    if isinstance(task, Split):
        return outer_fold(space, task)
    return tune(space, np.arange(len(space.data.y)), np.random.default_rng([task, 0]))
