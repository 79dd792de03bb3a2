"""The tables in RData and rds files."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from mirsieve.core.wording import listed, quoted
from mirsieve.study.cells.text import mirna_share
from mirsieve.study.files import r_objects as r
from mirsieve.study.files.archives import UnpackedFile, reading
from mirsieve.study.files.grid import Grid, frame_grid, matrix_grid
from mirsieve.study.files.records import Caption, NotExpressionError

_Convert = Callable[[str, r.Node], Grid]
_BASIC_CLASSES = {"VEC": "list", "REAL": "numeric", "INT": "integer", "STR": "character"}
_BASIC_CLASSES |= {"LGL": "logical", "CLO": "function", "ENV": "environment"}


def r_grids(file: UnpackedFile, wanted: str | None = None) -> dict[str, Callable[[], Grid]]:
    """Every data frame, matrix and Bioconductor container in a file, or in a list in it.

    Once a table is ``wanted``, each assay of a SummarizedExperiment is offered by name too.
    """
    with reading(file.name, "an R file"), warnings.catch_warnings(action="ignore"):
        root = r.parse(file.data)
        objects = r.pairs_of(root) if file.data.startswith(b"RD") else {"": root}
        tables = [table for name, node in objects.items() for table in _tables(name, node)]
        if wanted is not None:
            tables += [
                (
                    f"{name}${assay}" if name else assay,
                    partial(_summarized_experiment, assay=assay),
                    node,
                )
                for name, convert, node in tables
                if convert is _summarized_experiment
                for assay in _assays(node)
            ]

    def converted(name: str, convert: _Convert, node: r.Node) -> Grid:
        with reading(name, "an R table"):
            return convert(name, node)

    names = [f"{file.name}:{name}" if name else file.name for name, _, _ in tables]
    return {
        name: partial(converted, name, convert, node)
        for name, (_, convert, node) in zip(names, tables, strict=True)
    } or {file.name: partial(_refuse, file, objects)}


def _refuse(file: UnpackedFile, objects: dict[str, r.Node]) -> Grid:
    held = [
        f"{repr(name) if name else 'an object'} of class "
        f"{(r.class_of(node) or [_BASIC_CLASSES.get(r.kind_of(node), 'unknown')])[0]}"
        for name, node in objects.items()
    ]
    name = next(iter(objects), "")
    loading = f'load("{file.path.name}")' if name else f'x <- readRDS("{file.path.name}")'
    raise NotExpressionError(
        f"{file.name} holds {listed(held) or 'nothing'}, and no data frame, matrix or Bioconductor "
        f"container. Export the values in R: {loading}; write.csv(as.data.frame({name or 'x'}), "
        '"table.csv")'
    )


def _tables(name: str, node: r.Node) -> Iterator[tuple[str, _Convert, r.Node]]:
    slots, kind = r.slots_of(node), r.kind_of(node)
    is_dense = kind in ("REAL", "INT", "STR") and len(r.vector(slots.get("dim"))) == 2
    if "assayData" in slots:
        yield name, _expression_set, node
    elif "assays" in slots and "colData" in slots:
        yield name, _summarized_experiment, node
    elif kind == "VEC" and "row.names" in slots:
        yield name, lambda name, node: frame_grid(name, "R data frame", r.data_frame(node)), node
    elif is_dense or r.class_of(node)[:1] in (["dgCMatrix"], ["dgeMatrix"]):
        yield name, lambda name, node: frame_grid(name, "R matrix", r.matrix(node)), node
    elif kind == "VEC" and {"DGEList", "EList", "EListRaw"}.intersection(r.class_of(node)):
        yield name, _limma_list, node
    elif kind == "VEC" and "class" not in slots:
        for key, item in r.items_of(node).items():
            yield from _tables(f"{name}${key}" if name else key, item)


def _expression_set(name: str, node: r.Node) -> Grid:
    assays = r.items_of(r.slot(node, "assayData"))
    values = r.matrix(assays.get("exprs") or next(iter(assays.values())))
    sheet = r.data_frame(r.slot(node, "phenoData", "data"))
    return matrix_grid(name, "R ExpressionSet", values, sheet)


def _assays(experiment: r.Node) -> dict[str, r.Node]:
    return r.items_of(r.slot(experiment, "assays", "data", "listData"))


def _summarized_experiment(name: str, node: r.Node, assay: str | None = None) -> Grid:
    assays = _assays(node)
    chosen = assay or ("counts" if "counts" in assays else next(iter(assays)))
    stored = assays[chosen]
    values = r.data_frame(stored) if r.kind_of(stored) == "VEC" else r.matrix(stored)
    about = r.slots_of(r.slot(node, "colData"))
    sheet = r.columns_frame(about["listData"], r.vector(about["rownames"]), values.shape[1])
    # Renaming the rows in R changes these, and leaves the assay's own names as they were.
    for path in (["rowRanges", "ranges"], ["rowRanges", "partitioning"], []):
        if len(features := r.vector(r.slot(node, *path, "NAMES"))):
            values.index = features
    grid = matrix_grid(name, "R SummarizedExperiment", values.set_axis(sheet.index, axis=1), sheet)
    grid = replace(grid, captions=(Caption("sheet", chosen),))
    if len(assays) == 1:
        return grid
    return grid.noting(f"Of the assays {quoted(assays)}, {chosen!r} was read.")


def _limma_list(name: str, node: r.Node) -> Grid:
    """limma's EList holds log2 values, and edgeR's DGEList counts."""
    items, kind = r.items_of(node), r.class_of(node)[0]
    values = r.matrix(items.get("counts") or items["E"])
    about = items.get("samples") or items.get("targets")
    sheet = r.data_frame(about) if about else values.T.iloc[:, :0]
    if "genes" in items:
        # edgeR numbers the rows of counts that had no names, and keeps the names in $genes.
        row_names = [str(name) for name in values.index]
        choices = [list(map(str, column)) for _, column in r.data_frame(items["genes"]).items()]
        choices.insert(len(choices) if all(map(str.isdecimal, row_names)) else 0, row_names)
        values.index = pd.Index(max(choices, key=mirna_share))
    grid = matrix_grid(name, f"R {kind}", values, sheet)
    return (
        replace(grid, scale="log", captions=(Caption("sheet", "log2"),))
        if kind == "EList"
        else grid
    )
