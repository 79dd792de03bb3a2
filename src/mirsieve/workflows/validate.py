"""Testing a locked panel on another cohort, which may come from another platform."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mirsieve.checks.base import Context, Finding
from mirsieve.checks.catalogue import run_checks
from mirsieve.checks.external import Transfer, external_findings
from mirsieve.checks.standing import validation_verdict
from mirsieve.cohort.clinical import clinical_table
from mirsieve.cohort.rules import Inputs
from mirsieve.core.errors import InputError
from mirsieve.core.options.panels import ValidateOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import picked, takes
from mirsieve.core.options.words import File, split_names
from mirsieve.core.wording import counted
from mirsieve.panel import Panel
from mirsieve.panel.carrying import Applied, applied
from mirsieve.panel.clinical import clinical_values
from mirsieve.preprocess.balance import patients_per_stratum
from mirsieve.results.characteristics import cohort_table
from mirsieve.results.provenance import Provenance
from mirsieve.results.validation import ValidationResult
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import Split, assign_folds
from mirsieve.study.cohort import Cohort
from mirsieve.validation.evaluation import Tested, predictions_of
from mirsieve.validation.locked import ExternalTest, external_test, labelled_predictions
from mirsieve.validation.markers import marker_table
from mirsieve.validation.nested import FEWEST_PATIENTS
from mirsieve.validation.subgroups import Subgroups, subgroup_columns
from mirsieve.workflows.new_samples import NameMap, as_panel, load_labelled, name_map

_FOLDS, _REPEATS = 5, 3  # for the checks that fit something of their own


@takes(LoadOptions, ValidateOptions)
def validate(
    panel: Panel | File,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    **options: Any,
) -> ValidationResult:
    """Test a locked panel on other patients, and say whether it holds.

    On the panel's own platform it is applied unchanged. On another, each marker is standardised
    within the new cohort, without its outcomes, which tests the ranking and not the threshold.

    Parameters
    ----------
    panel
        A panel, its file, or the folder that holds it. The folder that a fit was saved to also
        shows who trained the panel.
    expression
        The new cohort's values: a path, a DataFrame or a Cohort.
    samples
        Its sample sheet, unless the outcome is with the values.
    names
        A map from the table's miRNA names to the panel's, or a table of those two columns.
    **options

    Returns
    -------
    The verdict, the figures with their intervals, each marker's effect, and the checks.

    Examples
    --------
    >>> from mirsieve import fit, load
    >>> from mirsieve.simulate import Population
    >>> truth = Population(n_mirnas=60, effect=2.0)
    >>> first, second = truth.draw((30, 30)), truth.draw((30, 30), seed=1)
    >>> found = fit(load(first.counts, first.sheet, label="diagnosis"), permutations=0, repeats=1)
    >>> array = np.log2(second.counts + 1) / 2
    >>> result = validate(found.panel, array, second.sheet, label="diagnosis")
    >>> result.verdict.status, result.auc > 0.9, result.standardised
    ('holds', True, True)
    """
    panel, chosen = as_panel(panel), picked(ValidateOptions, options)
    pairs = name_map(panel, names, options.get("aliases"))
    cohort = load_labelled(panel, expression, samples, pairs, options)
    used = applied(panel, cohort, pairs)
    test = external_test(panel, cohort, used.scored, chosen.seed)
    if not test.performance.headline.known:
        raise InputError(
            f"These patients do not differ in {test.data.outcome.name}, so the panel cannot be "
            "tested on them. Give a cohort that does, or loosen `where=`."
        )
    context = _context(used, test, cohort, chosen)
    data = context.data
    markers = marker_table(panel, used, data, used.scored.levels[test.rows], chosen.seed)
    n_unscored = int((~used.scored.has_score).sum())
    transfer = Transfer(panel, test, markers, used.scored.other_platform, n_unscored)
    findings = (*external_findings(transfer), *run_checks(context))
    groups = subgroup_columns(test.cohort, chosen.subgroups).iloc[data.origin]
    development = panel.development()
    provenance = Provenance.of(
        cohort.sources, chosen.seed, {"covariates": list(context.covariates)}
    )
    return ValidationResult(
        panel=panel,
        cohort=test.cohort,
        outcome=data.outcome,
        performance=test.performance,
        test=test,
        standardised=not used.scored.calibrated,
        predictions=labelled_predictions(cohort, used.scored).iloc[test.rows].reset_index(),
        markers=markers,
        cohort_table=cohort_table(test.cohort, data, [*data.clinical, *context.covariates]),
        development_table=development.characteristics if development else None,
        subgroups=Subgroups(groups, data.outcome, predictions_of(data, context.tests)),
        checks=findings,
        verdict=validation_verdict(transfer, findings),
        methods=" ".join(_methods(transfer, findings, provenance)),
        provenance=provenance,
    )


def _context(used: Applied, test: ExternalTest, cohort: Cohort, chosen: ValidateOptions) -> Context:
    panel, scored = used.panel, used.scored
    clinical = {name: own[test.rows] for name, own in clinical_values(panel, cohort).items()}
    data = replace(test.data, clinical=clinical)
    covariates = clinical_table(test.cohort, split_names(chosen.covariates), "covariates")
    sizes = patients_per_stratum(
        data.outcome.strata, data.patients, len(data.outcome.stratum_names)
    )
    if sizes.min() < FEWEST_PATIENTS:  # too few to fit the clinical variables by themselves
        if not covariates.columns.empty:
            raise InputError(
                f"Comparing with `covariates=` needs {FEWEST_PATIENTS} patients of each kind, but "
                f"{data.outcome.stratum_names[sizes.argmin()]!r} has {sizes.min()}. Leave it out."
            )
        data = test.data
    alone = panel.scores(scored.levels[test.rows])
    return Context(
        cohort=test.cohort,
        data=data,
        panel=panel,
        tests=[test.tested],
        splits=_splits(data, chosen.seed),
        performance=test.performance,
        covariates=covariates.iloc[data.origin],
        seed=chosen.seed,
        mirna_tests=[Tested.of_cohort(panel.calibration, alone, calibrated=scored.calibrated)],
    )


def _splits(data: Dataset, seed: int) -> list[Split]:
    """As a fit's outer folds, but a cohort that only tests may lack a class or have few of it."""
    sizes = patients_per_stratum(data.outcome.strata, data.patients)
    n_folds, splits = int(np.clip(sizes[sizes > 0].min(), 2, _FOLDS)), []
    for repeat in range(_REPEATS):
        rng = np.random.default_rng([seed, 1, repeat])
        folds = assign_folds(data.outcome.strata, data.patients, n_folds, rng, data.batches)
        for fold in range(n_folds):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            splits.append(Split(repeat, fold, train, test, (seed, 2, repeat, fold)))
    return splits


def _methods(
    transfer: Transfer, findings: Sequence[Finding], provenance: Provenance
) -> Iterator[str]:
    panel, cohort = transfer.panel, transfer.test.cohort
    yield (
        f"A panel of {counted(len(panel.mirnas), 'miRNA')} ({panel.model}), developed on "
        f"{counted(panel.training.n_patients, 'patient')}, was tested on "
        f"{counted(len(cohort.patients), 'sample')} of "
        f"{counted(cohort.patients.nunique(), 'patient')} with mirsieve "
        f"{provenance.versions['mirsieve']}."
    )
    yield from (found.methods for found in findings if found.methods)
    yield "Intervals are 95% intervals, with the patient as the independent unit."
