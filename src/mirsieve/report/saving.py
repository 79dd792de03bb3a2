"""`save`: write any result to a folder.

Imports are made where they are needed, the cheapest first: SciPy and Numba, or Matplotlib, take
longer to import than `predict` takes to run.
"""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import InputError
from mirsieve.core.writing import csv_bytes, write_files

if TYPE_CHECKING:
    from mirsieve.core.errors import Spelling
    from mirsieve.evaluate.results import Result
    from mirsieve.report.press import Press
    from mirsieve.workflows.literature import Literature
    from mirsieve.workflows.split import SplitFormat


def save(
    result: object,
    folder: str | PathLike[str],
    *,
    force: bool = False,
    literature: Literature | None = None,
    mirnas: Sequence[str] | None = None,
    format: SplitFormat | None = None,
    command: str | None = None,
    spelling: Spelling | None = None,
    press: Press | None = None,
) -> list[Path]:
    """Write what the result's command writes: all of the files or none.

    Parameters
    ----------
    result : object
        What `fit`, `predict`, `validate` or the like returned.
    folder : str or path
        It is made if need be.
    force : bool
        Whether to replace an earlier result there.
    literature : Literature, optional
        What papers found, for the report of a fit, a ranking or a comparison.
    mirnas : list of str, optional
        The miRNAs to plot from a ranking, in place of its top.
    format : {"csv", "rdata"}, optional
        The file format of a split; CSV unless given.
    command : str, optional
        The command line that repeats the run, for a report to quote.
    spelling : callable, optional
        How a report names an option, given its name and value.
    press : callable, optional
        What `mirsieve.report.press.press` yields, to draw a fit's report in another process.

    Returns
    -------
    list of Path
        The files written.

    Raises
    ------
    InputError
        If the result cannot be saved, has no use for ``literature``, ``mirnas`` or ``format``, or
        would replace an earlier one without ``force``.

    Examples
    --------
    >>> save(fit(cohort), "results")  # doctest: +SKIP
    """
    folder = Path(folder)
    if literature is not None or mirnas is not None or format is not None:
        _refuse_unused(result, literature=literature, mirnas=mirnas, format=format)
    mirnas = () if mirnas is None else mirnas
    # Whatever has a verdict has a report, and need not wait for the other kinds to be imported.
    files = None if hasattr(result, "verdict") else _table_files(result, format or "csv")
    if files is None:
        files = _report_files(result, folder, literature, mirnas, command, spelling, press)
    # Saved folders hold a manifest named after the result's class, so those names must stay.
    write_files(folder, files, force=force, manifest=f".mirsieve-{type(result).__name__.lower()}")
    return [folder / name for name in files]


def _refuse_unused(result: object, **options: object) -> None:
    """Raise if an option was given for a kind of result that would ignore it."""
    from mirsieve.evaluate.results import Result
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.rank_result import RankResult
    from mirsieve.workflows.split import Split

    uses: dict[str, tuple[tuple[type, ...], str]] = {
        "literature": ((Result, RankResult, Comparison), "a fit, a ranking or a comparison"),
        "mirnas": ((RankResult,), "a ranking"),
        "format": ((Split,), "a split"),
    }
    for name, (kinds, described) in uses.items():
        if options[name] is not None and not isinstance(result, kinds):
            raise InputError(f"`{name}=` is only for saving {described}. Leave it out.")


def _table_files(result: object, split_format: SplitFormat) -> dict[str, bytes] | None:
    """The files of a result that has tables but no report; None for any other."""
    from mirsieve.workflows.predict import Prediction

    if isinstance(result, Prediction):
        summary = json_bytes(result.summary())
        return {"predictions.csv": csv_bytes(result.table), "summary.json": summary}

    from mirsieve.workflows.plan import Plan
    from mirsieve.workflows.prune import PruneResult
    from mirsieve.workflows.split import Split

    if isinstance(result, Plan):
        return {"plan.csv": csv_bytes(result.table), "summary.json": json_bytes(result.summary())}
    if isinstance(result, PruneResult):
        return {"pruning.csv": csv_bytes(result.table)}
    if isinstance(result, Split):
        return result.files(split_format)
    return None


def _report_files(
    result: object,
    folder: Path,
    literature: Literature | None,
    mirnas: Sequence[str],
    command: str | None,
    spelling: Spelling | None,
    press: Press | None,
) -> dict[str, bytes]:
    """report.html and the files beside it."""
    from mirsieve.evaluate.results import Result, ValidationResult

    if isinstance(result, Result):
        if press is None:
            from mirsieve.report.fit_page import fit_files

            press = fit_files
        files = press(result, command=command, literature=literature, spelling=spelling)
        # Not in the press, since a panel forgets its patients on the way to another process.
        if "panel.json" in files and (development := result.panel.development()):
            files |= development.files(result.panel)
        return files | _study_file(result, folder)

    from mirsieve.evaluate.benchmark.result import Benchmark
    from mirsieve.evaluate.signature_result import SignatureResult
    from mirsieve.report import pages
    from mirsieve.report.benchmark_page import benchmark_files
    from mirsieve.report.signature_page import signature_files
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.explore import Exploration
    from mirsieve.workflows.rank_result import RankResult
    from mirsieve.workflows.recalibrate import Recalibration
    from mirsieve.workflows.run import StudyResult

    if isinstance(result, ValidationResult):
        return pages.validation_files(result, command=command, spelling=spelling)
    if isinstance(result, Benchmark):
        return benchmark_files(result, command=command, spelling=spelling)
    if isinstance(result, SignatureResult):
        return signature_files(result, command=command, spelling=spelling)
    if isinstance(result, Recalibration):
        return pages.recalibration_files(result, command=command, spelling=spelling)
    if isinstance(result, Exploration):
        return pages.explore_files(result, command=command, spelling=spelling)
    if isinstance(result, RankResult):
        return pages.rank_files(
            result, mirnas=mirnas, command=command, literature=literature, spelling=spelling
        )
    if isinstance(result, Comparison):
        return pages.compare_files(
            result, command=command, literature=literature, spelling=spelling
        )
    if isinstance(result, StudyResult):
        from mirsieve.report.study_page import study_files
        from mirsieve.study.file import fitted_study_file

        files = study_files(result, command=command, spelling=spelling)
        return files | fitted_study_file(result.study, result.study.options("fit"), folder)
    kind = type(result).__name__
    raise InputError(f"A {kind} cannot be saved. Give what fit, predict or the like returned.")


def _study_file(result: Result, folder: Path) -> dict[str, bytes]:
    """study.toml, which repeats the fit. Its paths are relative to the folder."""
    if result.study is None:
        return {}
    from mirsieve.study.file import fitted_study_file

    options = {**result.provenance.options, "seed": result.provenance.seed}
    return fitted_study_file(result.study, options, folder)
