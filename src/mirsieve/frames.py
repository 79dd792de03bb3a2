"""One expression table or sample sheet, read as `load` would read it but with nothing else done."""

from dataclasses import replace
from typing import Any, Unpack, cast

import pandas as pd

from mirsieve.core.decisions import Log, OpenQuestionsError
from mirsieve.core.errors import InputError
from mirsieve.core.options.keywords import ReadExpressionKeywords, ReadSamplesKeywords
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.schema import takes
from mirsieve.core.wording import closest
from mirsieve.guess.layout.inputs import guess_input
from mirsieve.guess.layout.sheets import guess_sheets
from mirsieve.guess.layout.wide import id_column
from mirsieve.study.cells.text import (
    heading_words,
)
from mirsieve.study.files.inputs import TableSource, open_source
from mirsieve.study.files.records import ExpressionTable, ReadHints, SampleTable, several_fit
from mirsieve.study.tables.layout import given_layouts, read_input
from mirsieve.study.tables.sheets import read_sheets

_NOT_OF_SHEETS = ("sample_column", "mirna_column", "value_column", "layout", "id_pattern")

_NO_HINTS = ReadHints()


@takes(ReadingOptions, without=("id_column", "id_pattern", "sheet_layout", "sheet_decimal"))
def read_expression(path: TableSource, **options: Unpack[ReadExpressionKeywords]) -> pd.DataFrame:
    """Read miRNA levels, without normalising them.

    Parameters
    ----------
    path : str, path or DataFrame
        A file, a folder, an archive or a DataFrame. ``file.RData:name`` or ``book.xlsx:sheet``
        picks one table of several.
    **options

    Returns
    -------
    DataFrame
        Samples x features, with NaN for a gap.

    Raises
    ------
    InputError
        If the table cannot be read, or leaves a question open. The message gives the remedy.

    Examples
    --------
    >>> read_expression(pd.DataFrame({"A": [5], "B": [7]}, index=["hsa-miR-21-5p"]))
       hsa-miR-21-5p
    A            5.0
    B            7.0
    """
    return expression_table(path, ReadHints(**cast("dict[str, Any]", options))).values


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


@takes(ReadingOptions, without=(*_NOT_OF_SHEETS, "decimal", "sheet_decimal"))
def read_samples(path: TableSource, **options: Unpack[ReadSamplesKeywords]) -> pd.DataFrame:
    """Read a sample sheet or clinical table.

    Parameters
    ----------
    path : str, path or DataFrame
        As for ``read_expression``.
    **options

    Returns
    -------
    DataFrame
        Text, indexed by sample or patient id. Blanks and placeholders such as
        ``[Not Available]`` are NaN.

    Raises
    ------
    InputError
        If the table cannot be read, or leaves a question open. The message gives the remedy.

    Examples
    --------
    >>> read_samples(pd.DataFrame({"stage": ["II"], "patient": ["007"]})).loc["007", "stage"]
    'II'
    """
    hints = ReadHints(**options)
    tables = sample_tables(path, hints)
    if wanted := hints.id_column:
        headings = [str(name) for table in tables for name in table.rows.columns]
        if heading_words(str(wanted)) not in map(heading_words, headings):
            raise InputError(
                f"{tables[0].source.name} has no column {wanted!r}. "
                f"{closest(str(wanted), headings)} Choose one with `id_column=`.",
                alternatives=headings,
            )
    fullest, *others = [table for table in tables if table.id_column] or tables
    rows = fullest.rows
    if any(set(other.rows.columns) - {"row_name", *rows.columns} for other in others):
        raise several_fit([(table.source, table.rows) for table in tables], "samples")
    columns = [(str(name), cells.fillna("").to_numpy(object)) for name, cells in rows.items()]
    return rows.set_index(fullest.id_column or rows.columns[id_column(columns, hints) or 0])


def sample_tables(source: TableSource, hints: ReadHints = _NO_HINTS) -> list[SampleTable]:
    """Every sample sheet in a file, folder, archive or DataFrame, the fullest first.

    >>> sample_tables(pd.DataFrame({"id": ["007"], "relapse": [1]}))[0].rows.iloc[0].tolist()
    ['007', '1']
    """
    inputs = [open_source(source, hints.encoding)]
    return read_sheets(inputs, replace(hints, sheet_layout=guess_sheets(inputs, hints, Log())))[0]
