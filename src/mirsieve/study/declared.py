"""The options that a table declares in its ``mirsieve_`` columns, as the files of a split do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mirsieve.core.decisions import Log
from mirsieve.core.errors import mention
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.columns import distinct, find_column, texts
from mirsieve.study.tables import ExpressionTable


def with_declared(options: LoadOptions, tables: Sequence[ExpressionTable], log: Log) -> LoadOptions:
    """Fill in each option that the user left open and that every table declares alike."""

    def held(column: str) -> set[str | None]:
        found: set[str | None] = set()
        for table in tables:
            name = find_column(column, table.annotations.columns)
            found.update(texts(table.annotations[name]) if name else [None])
        return found

    declared: dict[str, Any] = {}
    for option in ("scale", "missing", "group", "batch", "positive"):
        values = held(f"mirsieve_{option}")
        if getattr(options, option) is None and len(values) == len(distinct(values)) == 1:
            declared[option] = values.pop()
    # The positive class belongs to the label that the table was written with.
    if (
        options.label is None
        or options.recode
        or declared.get("positive") not in held(options.label)
    ):
        declared.pop("positive", None)
    if declared:
        flags = " ".join(mention(option, value) for option, value in declared.items())
        log.add("format", f"The table's mirsieve_ columns set {flags}.")
    return replace(options, **declared)
