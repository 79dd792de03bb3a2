"""The checks, in the order that they are run and shown."""

from collections.abc import Callable

from mirsieve.evaluate.checks.accuracy import (
    check_brier,
    check_class_calls,
    check_holdout,
    check_leakage,
    check_permutation,
    check_stability,
    check_target,
)
from mirsieve.evaluate.checks.assays import check_alike, check_assays
from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.evaluate.checks.batches import check_batches, check_studies
from mirsieve.evaluate.checks.caveats import (
    check_censoring,
    check_missing_codes,
    check_named,
    check_precursors,
    check_privacy,
    check_repeats,
)
from mirsieve.evaluate.checks.covariates import check_covariates
from mirsieve.evaluate.checks.haemolysis import check_haemolysis
from mirsieve.evaluate.checks.measurement import (
    check_gaps,
    check_level,
    check_outliers,
    check_spike_ins,
)
from mirsieve.evaluate.checks.random_lists import check_random
from mirsieve.evaluate.checks.technical import check_technical

Check = Callable[[Context], Finding | None]  # None where the check does not apply

# By the key of their findings, which is also their key in summary.json. Those that search again
# come before those that hold `Context.levels`, to spare memory.
CHECKS: dict[str, Check] = {
    "permutation": check_permutation,
    "target": check_target,
    "class_calls": check_class_calls,
    "brier": check_brier,
    "holdout": check_holdout,
    "repeats": check_repeats,
    "named": check_named,
    "random": check_random,
    "censoring": check_censoring,
    "covariates": check_covariates,
    "missing_codes": check_missing_codes,
    "leakage": check_leakage,
    "batches": check_batches,
    "studies": check_studies,
    "technical": check_technical,
    "level": check_level,
    "gaps": check_gaps,
    "spike_ins": check_spike_ins,
    "haemolysis": check_haemolysis,
    "stability": check_stability,
    "outliers": check_outliers,
    "assays": check_assays,
    "alike_members": check_alike,
    "precursors": check_precursors,
    "privacy": check_privacy,
}


def run_checks(context: Context) -> tuple[Finding, ...]:
    """What each check that applies has found."""
    findings = (check(context) for check in CHECKS.values())
    return tuple(finding for finding in findings if finding is not None)
