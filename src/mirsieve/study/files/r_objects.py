"""The nodes of rdata's parse tree, as arrays and DataFrames. Nothing in them is evaluated.

rdata's own converter gives up on a whole workspace for one object that it does not know, and on
repeated names, so the few kinds that hold tables are converted here.
"""

from typing import Any

import numpy as np
import pandas as pd

from mirsieve.study import limits

Node = Any

# Type codes of R's serialisation format.
_RAW, _BASE_NAMESPACE, _UNBOUND, _PACKAGE, _NAMESPACE, _NULL = 24, 250, 252, 248, 249, 254


def parse(data: bytes) -> Node:
    """The object in an rds file, or the list of those in a workspace."""
    from rdata.parser import parse_data

    try:
        return parse_data(data, extension=".rda" if data.startswith(b"RD") else ".rds").object
    except (ValueError, NotImplementedError):
        start = data.find(b"X\n", 0, 7)
        if start < 0:
            raise
        return _parse_leniently(memoryview(data)[start + 2 :])


def _parse_leniently(data: memoryview) -> Node:
    """Step over the kinds of object that rdata refuses and that no table is made of."""
    from rdata.parser import DEFAULT_ALTREP_MAP
    from rdata.parser._xdr import ParserXDR

    class Lenient(ParserXDR):
        def parse_R_object(self, *known: Any, **named: Any) -> Node:
            position = self.file.tell()
            if named.get("info_int") is None and (flags := self.file.read(4)):
                if flags[-1] == _RAW:  # written as a string is, but for its type
                    self._retype(position, 9)
                elif flags[-1] in (_BASE_NAMESPACE, _UNBOUND, _PACKAGE):
                    self._retype(position, _NAMESPACE if flags[-1] == _PACKAGE else _NULL)
                self.file.seek(position)
            return super().parse_R_object(*known, **named)

        def _retype(self, position: int, kind: int) -> None:
            self.file.seek(position + 3)
            self.file.write(bytes([kind]))

    parser = Lenient(data, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    return parser.parse_all().object


def _target(node: Node) -> Node:
    return node.referenced_object or node


def kind_of(node: Node) -> str:
    """R's name for a node's type."""
    return "NILVALUE" if node is None else str(_target(node).info.type.name)


def _string(node: Node) -> str | None:
    if node.value is None:
        return None
    is_latin_1 = node.info.gp & 4  # R marks each string's encoding
    return str(node.value.decode("latin-1" if is_latin_1 else "utf-8", errors="replace"))


def pairs_of(node: Node) -> dict[str, Node]:
    """The members of a pairlist."""
    pairs = {}
    while kind_of(node) == "LIST":
        pairs[_string(_target(node.tag).value) or ""], node = node.value
    return pairs


def slots_of(node: Node) -> dict[str, Node]:
    """An object's attributes or slots."""
    return {} if node is None else pairs_of(_target(node).attributes)


def slot(node: Node, *path: str) -> Node:
    """A slot of a slot, or None."""
    for name in path:
        node = slots_of(node).get(name)
    return node


def class_of(node: Node) -> list[str]:
    """The classes that an object was given."""
    return list(vector(slot(node, "class")))


def items_of(node: Node) -> dict[str, Node]:
    """The members of a list or an environment."""
    value = _target(node).value
    if kind_of(node) == "ENV":
        chains = [value.frame, *(value.hash_table.value or [])]
        return {name: item for chain in chains for name, item in pairs_of(chain).items()}
    names = vector(slots_of(node).get("names")).tolist() or [""] * len(value)
    return {name or str(position + 1): value[position] for position, name in enumerate(names)}


def vector(node: Node) -> Any:
    """An atomic vector as an array, with None or NaN for NA. Anything else is empty."""
    kind = kind_of(node)
    if kind == "STR":
        return np.array([_string(item) for item in node.value], dtype=object)
    if kind not in ("REAL", "INT", "LGL"):
        return np.empty(0)
    values = np.ma.filled(np.ma.asarray(node.value).astype(float), np.nan)
    slots = slots_of(node)
    if "levels" in slots or kind == "LGL":
        levels = ["FALSE", "TRUE"] if kind == "LGL" else [None, *vector(slots["levels"])]
        return np.array([*levels, None], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]
    classes = class_of(node)
    if "Date" in classes or "POSIXct" in classes:
        unit: Any = "D" if "Date" in classes else "s"
        return pd.to_datetime(values, unit=unit, errors="coerce").to_numpy()
    if "integer64" in classes:  # whole numbers stored in the bits of doubles
        whole = np.asarray(node.value).view(np.int64)
        return np.where(whole == np.iinfo(np.int64).min, np.nan, whole)
    return values


def columns_frame(columns: Node, row_names: Any, height: int) -> pd.DataFrame:
    """A list of columns as a DataFrame, without any that are not plain vectors."""
    names = vector(slot(columns, "names"))
    vectors = dict(enumerate(map(vector, columns.value)))
    plain = {position: column for position, column in vectors.items() if len(column) == height}
    frame = pd.DataFrame(plain, index=pd.RangeIndex(height))
    for position in plain:
        if "ordered" in class_of(column := columns.value[position]):
            levels = [level for level in vector(slot(column, "levels")) if level is not None]
            frame[position] = pd.Categorical(plain[position], levels, ordered=True)
    if row_names.dtype != object:
        # Beside a column of ids, numbers only record where the rows once were.
        has_ids = any(
            column.dtype == object and len(set(column)) > height / 2 for column in plain.values()
        )
        if has_ids or len(row_names) != height or (row_names == frame.index + 1).all():
            row_names = frame.index
    return frame.set_axis(row_names).set_axis([names[position] for position in plain], axis=1)


def data_frame(node: Node) -> pd.DataFrame:
    """A data frame, tibble or data.table."""
    row_names = vector(slot(node, "row.names"))
    if row_names.dtype != object and len(row_names) == 2 and np.isnan(row_names[0]):
        return columns_frame(node, np.empty(0), abs(int(row_names[1])))
    return columns_frame(node, row_names, len(row_names))


def matrix(node: Node) -> pd.DataFrame:
    """A matrix, dense or sparse."""
    slots = slots_of(node)
    height, width = vector(slots.get("dim") or slots["Dim"]).astype(int).tolist()
    limits.check("The matrix", height * width, limits.MAX_CELLS, "cells")
    if "p" in slots:  # compressed by column
        values = np.zeros((height, width))
        columns = np.repeat(np.arange(width), np.diff(vector(slots["p"]).astype(int)))
        values[vector(slots["i"]).astype(int), columns] = vector(slots["x"])
    else:
        values = vector(slots.get("x", node)).reshape((height, width), order="F")
    names = slots.get("dimnames") or slots.get("Dimnames")
    down, across = map(vector, names.value if names else [None, None])
    return pd.DataFrame(
        values, down if len(down) else None, across if len(across) else [""] * width
    )
