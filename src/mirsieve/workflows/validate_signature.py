"""Testing a published signature on a cohort, with every check that a locked panel gets."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import ThresholdOptions, ValidateOptions
from mirsieve.core.wording import counted
from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.evaluate.checks.catalogue import run_checks
from mirsieve.evaluate.checks.verdict import signature_verdict
from mirsieve.evaluate.locked import can_be_judged, check_splits, covariates_of
from mirsieve.evaluate.methods import Provenance
from mirsieve.evaluate.signature_result import SignatureResult, SignatureTables, signature_findings
from mirsieve.evaluate.signatures import SignatureTest, among_random, as_predictor, signature_test
from mirsieve.evaluate.subgroups import Subgroups, subgroup_columns
from mirsieve.evaluate.tables import cohort_table
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.normalise import learn_normaliser
from mirsieve.learn.standardise import Standardiser
from mirsieve.outcomes.calibration import StoredCalibration
from mirsieve.panel import Panel
from mirsieve.panel.locking import background
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_scoring import AppliedSignature, Levels, apply_signature
from mirsieve.study.cohort import Cohort


def validate_signature(
    signature: Signature, cohort: Cohort, chosen: ValidateOptions
) -> SignatureResult:
    """Judge how a signature ranks the patients of a cohort that has an outcome."""
    if not can_be_judged(cohort, np.ones(len(cohort.patients), bool)):
        raise InputError(
            "These patients do not differ in their outcome, so the signature cannot be tested on "
            "them. Give a cohort that does, or loosen `where=`."
        )
    applied = apply_signature(signature, Levels.of(cohort))
    test = signature_test(applied, cohort, chosen.seed)
    data = test.data
    logs = applied.levels.logs[:, applied.columns][data.origin]
    folds = [tested.split for tested in test.tests]
    context = Context(
        judged=test,
        data=data,
        panel=_panel_for_checks(applied, test, logs),
        tests=test.tests,
        splits=folds if test.cross_validated else check_splits(data, chosen.seed),
        covariates=covariates_of(cohort, data, chosen.covariates),
        seed=chosen.seed,
        training_predictors=test.training_predictors,
    )
    random = among_random(applied, test, chosen.seed)
    findings = (*signature_findings(applied, test, random), *run_checks(context))
    groups = subgroup_columns(cohort, chosen.subgroups).iloc[data.origin]
    options = {"covariates": list(context.covariates)}
    provenance = Provenance.of(cohort.sources, chosen.seed, options)
    return SignatureResult(
        **test.record(),
        panel=signature,
        markers=applied.members,
        random=random,
        standard=SignatureTables.of(context, logs, groups),
        cohort_table=cohort_table(cohort, data, list(context.covariates.columns)),
        subgroups=Subgroups(groups, test),
        checks=findings,
        verdict=signature_verdict(test, findings),
        methods=_methods(signature, cohort, findings, provenance),
        provenance=provenance,
    )


def _panel_for_checks(applied: AppliedSignature, test: SignatureTest, logs: Floats) -> Panel:
    """The signature in a panel's form, from which checks learn its members and their directions.

    It is fitted to these patients, so it scores none of them and is never handed to the user.
    """
    data, outcome = test.data, test.data.outcome
    markers = tuple(applied.levels.names[column] for column in applied.columns)
    centre, spread = logs.mean(axis=0), logs.std(axis=0)
    standardiser = Standardiser(fill=centre, limits=None, centre=centre, spread=spread)
    training = background(logs, standardiser, outcome, data.weights, data.patients)
    z_scores = (logs - centre) / spread
    if applied.weights is None:
        scorer = outcome.regress(z_scores, data.weights)
    else:
        per_deviation = applied.weights * applied.matrix[:, applied.columns].std(axis=0)
        per_deviation *= -1 if applied.signature.scale == "ct" else 1
        weights = as_predictor(per_deviation, outcome.classes)
        scorer = Linear(weights=weights, intercepts=np.zeros(outcome.n_scores))
        # A member's direction is the one that was published, whatever these patients show.
        ends = centre + np.outer([-1, 1], np.sign(per_deviation) * spread)
        training = training.model_copy(update={"class_means": ends})
    others = tuple(name for name in data.names if name not in markers)
    inputs = pd.Index(data.names).get_indexer(pd.Index([*markers, *others]))
    calibration = outcome.calibrate(scorer.scores(z_scores), data.weights, ThresholdOptions())
    return Panel(
        label=outcome.name,
        classes=outcome.classes,
        mirnas=markers,
        precursors=data.precursors,
        direction_known=data.direction_known,
        log_base=test.cohort.units.log_base,
        model="Signature",
        setting={},
        scorer=scorer,
        calibration=cast("StoredCalibration", calibration),
        standardiser=standardiser,
        baseline=others,
        normaliser=learn_normaliser(data.values[:, inputs], data.scale, data.missing),
        training=training,
    )


def _methods(
    signature: Signature, cohort: Cohort, findings: Sequence[Finding], provenance: Provenance
) -> str:
    opening = (
        f"A signature of {counted(len(signature.mirnas), 'miRNA')} was tested on "
        f"{counted(len(cohort.patients), 'sample')} of "
        f"{counted(cohort.patients.nunique(), 'patient')} with mirsieve "
        f"{provenance.versions['mirsieve']}."
    )
    closing = (
        "Only the order of its scores was tested, and no threshold or calibration. Intervals are "
        "95% intervals, with the patient as the independent unit."
    )
    return " ".join(filter(None, [opening, *(finding.methods for finding in findings), closing]))
