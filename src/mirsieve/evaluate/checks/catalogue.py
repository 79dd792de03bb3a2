"""The checks, in the order that they are run and shown."""

from importlib import import_module
from typing import cast

from mirsieve.evaluate.checks.base import Check, Context, Finding

# Those that search again come before those that hold `Context.levels`, to spare memory.
CHECKS = (
    "permutation",
    "target",
    "brier",
    "holdout",
    "repeats",
    "named",
    "censoring",
    "covariates",
    "missing_codes",
    "leakage",
    "batches",
    "studies",
    "technical",
    "level",
    "gaps",
    "spike_ins",
    "haemolysis",
    "stability",
    "outliers",
    "assays",
    "precursors",
    "privacy",
)


def run_checks(context: Context) -> tuple[Finding, ...]:
    """What each check that applies has found."""
    checks = (cast("Check", import_module(f"mirsieve.evaluate.checks.{name}")) for name in CHECKS)
    return tuple(found for check in checks if (found := check.run(context)))
