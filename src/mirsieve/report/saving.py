"""Any result to a folder of files."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mirsieve.core.errors import InputError
from mirsieve.core.writing import csv_bytes, write_files

if TYPE_CHECKING:
    from mirsieve.core.estimate import Estimate
    from mirsieve.workflows.predict import Prediction


def save(
    result: object, folder: str | PathLike[str], *, force: bool = False, **details: Any
) -> list[Path]:
    """Write what the result's command writes: all of the files or none. Returns their paths.

    An earlier result is replaced only with ``force``. ``details`` are ``command``, the line that a
    report quotes; ``literature``; ``mirnas`` to draw from a ranking; and a split's ``format``.
    """
    kind = type(result).__name__
    if kind not in _FILES:
        raise InputError(f"A {kind} cannot be saved. Give what fit, predict or the like returned.")
    files = _FILES[kind](result, **details)
    write_files(Path(folder), files, force=force, manifest=f".mirsieve-{kind.lower()}")
    return [Path(folder, name) for name in files]


def _with_figures(function: str) -> Callable[..., dict[str, bytes]]:
    # Matplotlib takes longer to import than predict takes to run.
    return lambda result, **details: getattr(import_module("mirsieve.report.files"), function)(
        result, **details
    )


def _prediction_files(prediction: Prediction) -> dict[str, bytes]:
    files = {"predictions.csv": csv_bytes(prediction.table)}
    if (found := prediction.performance) is None:
        return files
    summary: dict[str, Any] = {
        "n_samples": prediction.n_judged,
        "external": prediction.external,
        "n_in_training": prediction.n_in_training,
        "classes": found.classes,
        "n_patients_by_class": found.n_patients,
    }
    for name in ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "brier"):
        summary |= _with_interval(name, getattr(found, name))
    summary |= {"confusion": found.confusion.tolist(), "notes": prediction.notes}
    return files | {"summary.json": json.dumps(summary, indent=2).encode() + b"\n"}


def _with_interval(name: str, estimate: Estimate) -> dict[str, Any]:
    if math.isnan(estimate.value):
        return {name: None, f"{name}_interval": None}
    return {name: estimate.value, f"{name}_interval": [estimate.low, estimate.high]}


# By the result's class name, so that saving one kind imports no other.
_FILES: dict[str, Callable[..., dict[str, bytes]]] = {
    "Result": _with_figures("fit_files"),
    "RankResult": _with_figures("rank_files"),
    "Exploration": _with_figures("explore_files"),
    "Comparison": _with_figures("compare_files"),
    "Prediction": _prediction_files,
    "PruneResult": lambda result: {"pruning.csv": csv_bytes(result.table)},
    "Recalibration": lambda result: {"panel.json": result.panel.to_json().encode()},
    "Split": lambda result, **details: result.files(**details),
}
