"""The files of NanoString's, Agilent's and Fluidigm's instruments, and of qPCR panels."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import is_control, looks_like_mirna
from mirsieve.study.cells.columns import numbers_or_none
from mirsieve.study.cells.cycles import names_ct
from mirsieve.study.cells.rows import Cells
from mirsieve.study.cells.text import heading_words, mirna_share
from mirsieve.study.files.delimited import split_cells
from mirsieve.study.files.grid import Grid, bare_grid, headed_grid
from mirsieve.study.files.header import with_found_header
from mirsieve.study.files.records import ExpressionTable, ReadHints

_CLASS_COLUMNS = ("code class", "class name", "class")
_NAME_COLUMNS = ("name", "probe name", "gene name")


def rcc(name: str, lines: list[str]) -> Grid | None:
    """One sample's counts, in a NanoString RCC file."""
    if not lines[0].startswith("<Header>"):
        return None
    tags = [line.strip(", \r") for line in lines]
    if "<Code_Summary>" in tags and "</Code_Summary>" in tags:
        begin, end = tags.index("<Code_Summary>") + 1, tags.index("</Code_Summary>")
        cells = split_cells(name, lines[begin:end], begin + 1)
        grid = with_found_header(bare_grid(name, "NanoString RCC", cells))
        if "Count" in grid.header and (known := nanostring(grid)):
            samples = {grid.header.index("Count"): ""}
            return replace(known, format=grid.format, samples=samples, scale="counts")
    raise InputError(
        f"{name} has no complete <Code_Summary> section of probes and counts, so it seems to be "
        "cut off. Copy it again."
    )


def rcc_collector(name: str, cells: Cells, starts: list[str]) -> Grid | None:
    """The lanes' attributes come first, and the header over the counts names no sample."""
    keys = [heading_words(start) for start in starts]
    if "code class" not in keys or "file name" not in keys[: keys.index("code class")]:
        return None
    top = keys.index("code class")
    named = [heading for heading in cells.row(top) if heading]
    lanes = [
        cells.row(keys.index(key))[len(named) :]
        for key in ("sample id", "file name")
        if key in keys
    ]
    ids = next(
        (ids for ids in lanes if len(set(ids) - {""}) == sum(map(bool, lanes[-1]))), lanes[-1]
    )
    return headed_grid(name, "NanoString table", cells, top, [*named, *ids])


def nanostring(grid: Grid) -> Grid | None:
    """Endogenous probes are the features, and those of every other class are controls."""
    class_column, name_column = (
        _first_column(grid, _CLASS_COLUMNS),
        _first_column(grid, _NAME_COLUMNS),
    )
    if class_column is None or name_column is None:
        return None
    classes = pd.Index(grid.column(class_column))
    is_endogenous = classes.str.fullmatch(r"(?i)endogenous\w*")
    if not is_endogenous.any():
        return None
    written = [probe.partition("|") for probe in grid.column(name_column)]
    names = np.array([name for name, _, _ in written], dtype=object)
    factors = numbers_or_none([factor for _, _, factor in written], least_share=0.5)
    grid = replace(
        grid,
        format="NanoString table",
        feature_column=name_column,
        feature_names=names,
        controls=frozenset(names[~is_endogenous]).difference(names[is_endogenous]),
        amend=None
        if factors is None
        else partial(_corrected, dict(zip(names, factors, strict=True))),
    )
    others = sorted(set(classes[~is_endogenous]) - {""})
    return grid.noting(f"Kept as controls the classes {quoted(others, 8)}.") if others else grid


def _first_column(grid: Grid, keys: tuple[str, ...]) -> int | None:
    """The column of the first of these headings that a grid has."""
    return next((grid.keys.index(key) for key in keys if key in grid.keys), None)


def _corrected(
    factors: dict[str, float], table: ExpressionTable, hints: ReadHints
) -> ExpressionTable:
    """A miRNA probe's own background is its factor times the count of POS_A."""
    values = table.values.to_numpy()
    shares = np.nan_to_num([factors.get(name, 0.0) for name in table.values.columns])
    is_pos_a = table.values.columns.str.startswith("POS_A")
    is_raw = not np.nansum(values % 1)
    if not (shares.any() and is_pos_a.any() and is_raw):
        return table
    corrected = np.maximum(values - values[:, [is_pos_a.argmax()]] * shares, 0)
    evidence = (
        f"Subtracted the background of {counted((shares > 0).sum(), 'probe')}: "
        "the factor in each one's name, times the count of POS_A."
    )
    counts = pd.DataFrame(corrected, table.values.index, table.values.columns)
    return replace(table, values=counts, scale="counts").noting(evidence)


_SIGNAL = "gTotalGeneSignal"


def feature_extraction(name: str, cells: Cells, starts: list[str]) -> Grid | None:
    """Agilent's spots follow the scan's parameters and statistics."""
    if "FEPARAMS" not in starts or "FEATURES" not in starts:
        return None
    return headed_grid(name, "Agilent array", cells, starts.index("FEATURES"))


def agilent(grid: Grid) -> Grid | None:
    """Every spot of a miRNA repeats its total signal. ``ControlType`` is 0 for all but controls."""
    header = grid.header
    name_heading = next((name for name in ("SystematicName", "GeneName") if name in header), None)
    if _SIGNAL not in header or name_heading is None:
        return None
    names = grid.column(header.index(name_heading))
    controls = []
    if "ControlType" in header:
        controls = names[grid.column(header.index("ControlType")) != "0"].tolist()
    return replace(
        grid,
        format="Agilent array",
        feature_column=header.index(name_heading),
        feature_names=names,
        samples={header.index(_SIGNAL): ""},
        scale="linear",
        merge="max",
        controls=frozenset(controls),
    ).noting(f"Read the column {_SIGNAL!r}.")


def fluidigm(name: str, cells: Cells, starts: list[str]) -> Grid | None:
    """Biomark's headings take two rows. A chamber in which nothing amplified fails with Ct 999."""
    top = starts.index("Chamber") + 1 if "Chamber" in starts else 0
    if not top or starts[top : top + 1] != ["ID"]:
        return None
    pairs = zip(cells.row(top - 1), cells.row(top), strict=False)
    header = [f"{above} {below}".strip() for above, below in pairs]
    grid = headed_grid(name, "Fluidigm table", cells, top, header)
    if not {"Ct Value", "Ct Call"} <= set(header):
        return grid
    values, calls = grid.text([header.index("Ct Value"), header.index("Ct Call")]).T
    is_poor = (calls == "Fail") & np.array([not value.startswith("999") for value in values], bool)
    evidence = f"Left out {counted(is_poor.sum(), 'chamber')} with a Ct that the software failed."
    return grid.keeping(~is_poor, evidence)


_ROLE_COLUMNS = ("assay type", "target type", "probe type")
# Whole words of the roles that Qiagen's, Exiqon's and Thermo's panels give their assays.
_CONTROL_WORDS = {
    *("spike", "spikein", "ipc", "calibrator", "blank", "ntc", "ligation", "control"),
    *("pos", "positive", "neg", "negative"),
}
_REFERENCE_WORDS = {"ref", "reference", "housekeeping", "normaliser", "normalizer"}


def assay_table(grid: Grid) -> Grid | None:
    """A qPCR panel's table, with a row for each assay and a column for what the assay is for."""
    role_column = _first_column(grid, _ROLE_COLUMNS)
    if role_column is None or len(grid.header) < 3:
        return None
    with_mirnas = [column for column in range(3) if mirna_share(grid.probe([column])[:, 0])]
    name_column = next((column for column in with_mirnas if column != role_column), None)
    if name_column is None:
        return None
    names, roles = grid.text([name_column, role_column]).T
    if len(set(names)) < len(names) / 1.5 or any(names_ct(name) for name in grid.header):
        return None  # a row for each well
    controls = [name for name, role in zip(names, roles, strict=True) if _is_marked(name, role)]
    grid = replace(
        grid, format="assay table", feature_column=name_column, controls=frozenset(controls)
    )
    evidence = f"Kept as controls, going by {grid.header[role_column]!r}: {quoted(controls)}."
    return grid.noting(evidence) if controls else grid


def _is_marked(name: str, role: str) -> bool:
    """Whether only its role shows an assay to be a control. A reference miRNA is none."""
    if is_control(name):
        return False
    words = set(heading_words(role).split())
    if words & _REFERENCE_WORDS or words >= {"endogenous", "control"}:
        return not looks_like_mirna(name)
    return bool(words & _CONTROL_WORDS)
