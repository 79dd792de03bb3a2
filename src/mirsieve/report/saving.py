"""Any result to a folder of files."""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import InputError
from mirsieve.core.writing import csv_bytes, write_files

if TYPE_CHECKING:
    from mirsieve.core.errors import Spelling
    from mirsieve.evaluate.results import Result
    from mirsieve.workflows.plan import Plan
    from mirsieve.workflows.predict import Prediction

_OF_PAGES = ("command", "spelling", "press")  # details that a result with no use for them ignores


def save(
    result: object, folder: str | PathLike[str], *, force: bool = False, **details: object
) -> list[Path]:
    """Write what the result's command writes: all of the files or none.

    Parameters
    ----------
    result
        What `fit`, `predict`, `validate` or the like returned.
    folder
        It is made if need be.
    force
        Whether to replace an earlier result there.
    **details
        ``command``, the line that a report quotes; ``spelling``, how it names options;
        ``literature``; ``mirnas`` to draw from a ranking; and a split's ``format``.

    Returns
    -------
    The paths of the files.

    Examples
    --------
    >>> save(fit(cohort), "results")  # doctest: +SKIP
    """
    kind = type(result).__name__
    if kind not in _FILES:
        raise InputError(f"A {kind} cannot be saved. Give what fit, predict or the like returned.")
    named = _FILES[kind]
    write = resolve_name(f"mirsieve.report.{named}") if isinstance(named, str) else named
    unused = set(_OF_PAGES).difference(signature(write).parameters)
    files = write(result, **{name: one for name, one in details.items() if name not in unused})
    if kind == "Result":
        files |= _study_file(cast("Result", result), Path(folder))
    write_files(Path(folder), files, force=force, manifest=f".mirsieve-{kind.lower()}")
    return [Path(folder, name) for name in files]


def _fit_files(
    result: Result,
    *,
    press: Callable[..., dict[str, bytes]] | None = None,
    command: str | None = None,
    spelling: Spelling | None = None,
    **details: object,
) -> dict[str, bytes]:
    """A ``press`` draws in a process of its own, which has imported Matplotlib already."""
    draw = press or resolve_name("mirsieve.report.fit_page:fit_files")
    files: dict[str, bytes] = draw(result, command=command, spelling=spelling, **details)
    # Not in the press, since a panel forgets its patients on the way to another process.
    if "panel.json" in files and (development := result.panel.development()):
        files |= development.files(result.panel)
    return files


def _study_file(result: Result, folder: Path) -> dict[str, bytes]:
    """What repeats the fit. Its paths are relative to the folder."""
    if result.study is None:
        return {}
    from mirsieve.study.file import fitted_study_file

    options = {**result.provenance.options, "seed": result.provenance.seed}
    return fitted_study_file(result.study, options, folder)


def _prediction_files(prediction: Prediction) -> dict[str, bytes]:
    files = {"predictions.csv": csv_bytes(prediction.table)}
    summary = prediction.summary()
    return files if summary is None else files | {"summary.json": json_bytes(summary)}


def _plan_files(plan: Plan) -> dict[str, bytes]:
    return {"plan.csv": csv_bytes(plan.table), "summary.json": json_bytes(plan.summary())}


# By name, so that saving one kind imports no other: Matplotlib alone takes longer than predict.
_FILES: dict[str, str | Callable[..., dict[str, bytes]]] = {
    "Result": _fit_files,
    "RankResult": "pages:rank_files",
    "Exploration": "pages:explore_files",
    "Comparison": "pages:compare_files",
    "ValidationResult": "pages:validation_files",
    "Recalibration": "pages:recalibration_files",
    "Prediction": _prediction_files,
    "Plan": _plan_files,
    "PruneResult": lambda result: {"pruning.csv": csv_bytes(result.table)},
    "Split": lambda result, **details: result.files(**details),
}
