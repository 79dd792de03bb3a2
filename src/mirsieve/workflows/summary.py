"""A fit as plain values and as tables, for files."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mirsieve.validation.factors import Factor
from mirsieve.validation.performance import Performance

if TYPE_CHECKING:
    from mirsieve.workflows.result import Result

_OF_FACTOR = ("name", "p_value", "auc_alone", "auc_within", "auc_across", "separable")
_OVERALL = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "brier")


def summary_of(result: Result) -> dict[str, Any]:
    """Every headline figure, check and option."""
    cohort, panel, test, held = result.cohort, result.panel, result.permutation, result.holdout
    batches, screen, blood = result.batches, result.technical, result.haemolysis
    summary = {
        "label": panel.label,
        "classes": panel.classes,
        "n_samples": len(cohort.expression),
        "n_patients": cohort.patients.nunique(),
        "n_mirnas_measured": cohort.expression.shape[1],
        "auc": result.auc,
        "auc_interval": result.auc_interval,
        "permutation_p": result.permutation_p,
        "mirnas": panel.mirnas,
        "references": panel.references,
        "model": panel.model,
        "setting": panel.setting,
        "verdict": result.verdict,
        "checks": result.checks,
        "validation": {"folds": result.n_folds, "repeats": result.n_repeats},
        "metrics": metrics(result.performance),
        "permutation": test
        and _picked(test, "n_permutations", "n_distinct", "too_few", "observed"),
        "holdout": held
        and {
            "n_samples": len(held.cohort.expression),
            "n_patients": held.cohort.patients.nunique(),
            **_picked(held, "rule", "n_dropped", "within_batches"),
            "metrics": metrics(held.performance),
        },
        "stability_index": result.stability.index,
        "batches": batches
        and _picked(batches, "within", "confounded", "auc_held_out")
        | _picked(batches.factor, "p_value", "auc_alone", "auc_across"),
        "technical": [_factor(factor, screen.flagged) for factor in screen.factors],
        "covariates": result.covariates,
        "outliers": result.outliers and result.outliers.samples,
        "haemolysis": blood
        and _picked(blood, "evidence", "ratio", "limit", "follows_classes", "members", "sources")
        | {"n_haemolysed": blood.table["haemolysed"].sum()},
        "wrong_auc_with_leakage": result.leakage and result.leakage.auc,
        "methods": result.methods,
        "provenance": result.provenance,
    }
    return {key: plain(value) for key, value in summary.items()}


def metrics(found: Performance) -> dict[str, Any]:
    """Each metric as its ``value``, ``low`` and ``high``: overall, and under ``by_class``."""
    of_classes = {
        "auc": found.class_auc,
        "accuracy": found.class_accuracy,
        "predictive_value": found.predictive_values,
    }
    overall = _picked(found, *_OVERALL, "average_precision")
    by_class = {
        name: {metric: values[at] for metric, values in of_classes.items() if values}
        for at, name in enumerate(found.classes)
    }
    return {**{name: one for name, one in overall.items() if one.known}, "by_class": by_class}


def plain(value: Any) -> Any:
    """What JSON can hold, with None for NaN.

    >>> plain({"a": (np.int64(1), np.nan)})
    {'a': [1, None]}
    """
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def tables_of(result: Result) -> dict[str, pd.DataFrame]:
    """The tables that apply to this fit and have rows."""
    held, screen, found = result.holdout, result.technical, result.performance
    classes = pd.Index(found.classes, name="true_class")
    members = result.panel.members().join(result.stability.frequencies["frequency"])
    tables = {
        "predictions": result.predictions,
        "panel": members,
        "metrics": _metric_table(found),
        "confusion": pd.DataFrame(found.confusion, classes, "called_" + classes.rename(None)),
        "checks": pd.DataFrame(map(asdict, result.checks)),
        "cohort": result.cohort_table,
        "size_curve": result.size_curve,
        "levels": result.levels,
        "stability": result.stability.frequencies,
        "stand_ins": result.stability.stand_ins,
        "technical": pd.DataFrame([_factor(one, screen.flagged) for one in screen.factors]),
        "input_rows": result.cohort.rows,
    }
    if held:
        tables["holdout_predictions"] = held.predictions
        tables["holdout_metrics"] = _metric_table(held.performance)
    if result.permutation:
        tables["permutations"] = pd.DataFrame({"best_auc": result.permutation.null})
    if result.batches:
        tables["batches"] = result.batches.factor.counts
    if result.covariates:
        models = _picked(result.covariates, "clinical", "panel", "both", "gain")
        tables["covariates"] = pd.DataFrame([{"auc_of": k, **asdict(v)} for k, v in models.items()])
    if result.outliers:
        tables["outliers"] = result.outliers.table
    if result.haemolysis:
        tables["haemolysis"] = result.haemolysis.table
    return {
        name: table.reset_index(drop=table.index.name is None, allow_duplicates=True)
        for name, table in tables.items()
        if len(table)
    }


def _metric_table(found: Performance) -> pd.DataFrame:
    overall = metrics(found)
    groups = [(None, overall), *overall.pop("by_class").items()]
    return pd.DataFrame(
        {"metric": metric, "class": name, **asdict(estimate)}
        for name, group in groups
        for metric, estimate in group.items()
    )


def _factor(factor: Factor, flagged: tuple[Factor, ...]) -> dict[str, Any]:
    return _picked(factor, *_OF_FACTOR) | {"flagged": factor in flagged}


def _picked(record: object, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
