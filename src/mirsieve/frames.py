"""One expression table from a path, read as `load` would read it but with nothing else done."""

from dataclasses import replace
from typing import Any

import pandas as pd

from mirsieve.core.decisions import Log, OpenQuestionsError
from mirsieve.core.errors import InputError
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.schema import takes
from mirsieve.guess.layout import guess_input
from mirsieve.guess.sheets import read_samples
from mirsieve.study.files.inputs import TableSource, open_source
from mirsieve.study.files.records import ExpressionTable, ReadHints
from mirsieve.study.tables.layout import given_layouts, read_input

__all__ = ["expression_table", "read_expression", "read_samples"]
_NO_HINTS = ReadHints()


@takes(ReadingOptions, without=("id_column", "id_pattern", "sheet_layout", "sheet_decimal"))
def read_expression(path: TableSource, **options: Any) -> pd.DataFrame:
    """Read miRNA levels, without normalising them.

    Parameters
    ----------
    path
        A file, a folder, an archive or a DataFrame. ``file.RData:name`` or ``book.xlsx:sheet``
        picks one table of several.
    **options

    Returns
    -------
    Samples x features, with NaN for a gap.

    Examples
    --------
    >>> read_expression(pd.DataFrame({"A": [5], "B": [7]}, index=["hsa-miR-21-5p"]))
       hsa-miR-21-5p
    A            5.0
    B            7.0
    """
    return expression_table(path, ReadHints(**options)).values


def expression_table(source: TableSource, hints: ReadHints = _NO_HINTS) -> ExpressionTable:
    """The table in one input, with the evidence for its layout among its decisions."""
    opened, log = open_source(source, hints.encoding), Log()
    try:
        layout = guess_input(opened, given_layouts(hints, 1)[0], hints, log)
        table = read_input(opened, layout, hints, log)
    except InputError as error:
        # A provisional answer may be what went wrong, so the questions come first.
        if log.questions:
            raise OpenQuestionsError(log.questions) from error
        raise
    if log.questions:
        raise OpenQuestionsError(log.questions)
    return replace(table, decisions=(*log.decisions, *table.decisions))
