"""RData and rds files. The objects are parsed as data; nothing in them is evaluated."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.readers.cells.grid import Grid, frame_grid
from mirsieve.readers.cells.matrices import matrix_grid
from mirsieve.readers.containers.files import File, reading

# A node of rdata's parse tree. Its own converter gives up on a whole workspace for one object that
# it does not know, and on repeated names, so the few kinds that hold tables are converted here.
Node = Any


def r_grids(file: File) -> dict[str, Callable[[], Grid]]:
    """Every data frame, matrix and Bioconductor container in a file, or in a list in it."""
    from rdata.parser import parse_data

    with reading(file.name, "an R file"), warnings.catch_warnings(action="ignore"):
        is_workspace = file.data.startswith(b"RD")
        root = parse_data(file.data, extension=".rda" if is_workspace else ".rds").object
        objects = _pairs(root) if is_workspace else {"": root}
        found = [table for name, node in objects.items() for table in _tables(name, node)]

    def converted(name: str, convert: Callable[[str, Node], Grid], node: Node) -> Grid:
        with reading(name, "an R table"):
            return convert(name, node)

    names = [f"{file.name}:{name}" if name else file.name for name, _, _ in found]
    return {
        name: partial(converted, name, convert, node)
        for name, (_, convert, node) in zip(names, found, strict=True)
    }


def _tables(name: str, node: Node) -> Iterator[tuple[str, Callable[[str, Node], Grid], Node]]:
    slots = _slots(node)
    if "assayData" in slots:
        yield name, _expression_set, node
    elif "assays" in slots and "colData" in slots:
        yield name, _summarized_experiment, node
    elif _kind(node) == "VEC" and "row.names" in slots:
        yield name, lambda name, node: frame_grid(name, "R data frame", _data_frame(node)), node
    elif _kind(node) in ("REAL", "INT", "STR") and len(_vector(slots.get("dim"))) == 2:
        yield name, lambda name, node: frame_grid(name, "R matrix", _matrix(node)), node
    elif _kind(node) == "VEC" and {"counts", "samples"} <= set(_items(node)) and "class" in slots:
        yield name, _dge_list, node
    elif _kind(node) == "VEC" and "class" not in slots:
        for key, item in _items(node).items():
            yield from _tables(f"{name}${key}" if name else key, item)


def _target(node: Node) -> Node:
    return node.referenced_object or node


def _kind(node: Node) -> str:
    return "NILVALUE" if node is None else str(_target(node).info.type.name)


def _string(node: Node) -> str | None:
    if node.value is None:
        return None
    is_latin_1 = node.info.gp & 4  # R marks each string's encoding
    return str(node.value.decode("latin-1" if is_latin_1 else "utf-8", errors="replace"))


def _pairs(node: Node) -> dict[str, Node]:
    pairs = {}
    while _kind(node) == "LIST":
        pairs[_string(_target(node.tag).value) or ""], node = node.value
    return pairs


def _slots(node: Node) -> dict[str, Node]:
    return _pairs(_target(node).attributes)


def _items(node: Node) -> dict[str, Node]:
    """The members of a list or an environment."""
    value = _target(node).value
    if _kind(node) == "ENV":
        chains = [value.frame, *(value.hash_table.value or [])]
        return {name: item for chain in chains for name, item in _pairs(chain).items()}
    names = _vector(_slots(node).get("names")).tolist() or [""] * len(value)
    return {name or str(at + 1): value[at] for at, name in enumerate(names)}


def _vector(node: Node) -> Any:
    """An atomic vector as an array, with None or NaN for NA. Anything else is empty."""
    kind = _kind(node)
    if kind == "STR":
        return np.array([_string(item) for item in node.value], dtype=object)
    if kind not in ("REAL", "INT", "LGL"):
        return np.empty(0)
    values = np.ma.filled(np.ma.asarray(node.value).astype(float), np.nan)
    slots = _slots(node)
    if "levels" in slots or kind == "LGL":
        levels = ["FALSE", "TRUE"] if kind == "LGL" else [None, *_vector(slots["levels"])]
        return np.array([*levels, None], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]
    if "Date" in _vector(slots.get("class")).tolist():
        return pd.to_datetime(values, unit="D", errors="coerce").to_numpy()
    return values


def _frame(columns: Node, row_names: Any, height: int) -> pd.DataFrame:
    names = _vector(_slots(columns).get("names"))
    vectors = dict(enumerate(map(_vector, columns.value)))
    plain = {at: vector for at, vector in vectors.items() if len(vector) == height}
    # Row names that are numbers only record where the rows once were.
    index = row_names if row_names.dtype == object else pd.RangeIndex(height)
    return pd.DataFrame(plain, index=index).set_axis([names[at] for at in plain], axis=1)


def _data_frame(node: Node) -> pd.DataFrame:
    row_names = _vector(_slots(node)["row.names"])
    is_compact = row_names.dtype != object and len(row_names) == 2 and np.isnan(row_names[0])
    return _frame(node, row_names, abs(int(row_names[1])) if is_compact else len(row_names))


def _matrix(node: Node) -> pd.DataFrame:
    slots = _slots(node)
    height, width = _vector(slots["dim"]).astype(int)
    names = map(_vector, slots["dimnames"].value if "dimnames" in slots else [None, None])
    rows, columns = (side if len(side) else None for side in names)
    values = _vector(node).reshape((height, width), order="F")
    return pd.DataFrame(values, index=rows, columns=[""] * width if columns is None else columns)


def _expression_set(name: str, node: Node) -> Grid:
    slots = _slots(node)
    assays = _items(slots["assayData"])
    values = _matrix(assays.get("exprs") or next(iter(assays.values())))
    sheet = _data_frame(_slots(slots["phenoData"])["data"])
    return matrix_grid(name, "R ExpressionSet", values, sheet)


def _summarized_experiment(name: str, node: Node) -> Grid:
    slots = _slots(node)
    assays = _items(_slots(_slots(slots["assays"])["data"])["listData"])
    chosen = "counts" if "counts" in assays else next(iter(assays))
    assay = assays[chosen]
    values = _data_frame(assay) if _kind(assay) == "VEC" else _matrix(assay)
    about = _slots(slots["colData"])
    sheet = _frame(about["listData"], _vector(about["rownames"]), values.shape[1])
    if len(features := _vector(slots.get("NAMES"))):
        values.index = features
    grid = matrix_grid(name, "R SummarizedExperiment", values.set_axis(sheet.index, axis=1), sheet)
    return (
        grid.noting(f"Of {len(assays)} assays, {chosen!r} was read.") if len(assays) > 1 else grid
    )


def _dge_list(name: str, node: Node) -> Grid:
    items = _items(node)
    return matrix_grid(name, "R DGEList", _matrix(items["counts"]), _data_frame(items["samples"]))
