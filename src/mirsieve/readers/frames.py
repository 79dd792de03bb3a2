"""One table from a path, as a DataFrame."""

from typing import Any

import pandas as pd

from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.schema import takes
from mirsieve.guess.sheets import require_id_column
from mirsieve.readers.collect import expression_tables, sample_tables
from mirsieve.readers.layout.orientation import id_column
from mirsieve.study.inputs import TableSource
from mirsieve.study.tables import ReadHints, several_fit

_OF_EXPRESSION = ("sample_column", "mirna_column", "value_column", "decimal")


@takes(ReadingOptions, without=("id_column", "id_pattern"))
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
    tables = expression_tables(path, ReadHints(**options))
    if len(tables) > 1:
        raise several_fit([(table.source, table.values) for table in tables], "expression")
    return tables[0].values


@takes(ReadingOptions, without=(*_OF_EXPRESSION, "id_pattern"))
def read_samples(path: TableSource, **options: Any) -> pd.DataFrame:
    """Read a sample sheet or clinical table.

    Parameters
    ----------
    path
        As for ``read_expression``.
    **options

    Returns
    -------
    Text, indexed by sample or patient id. Blanks and placeholders such as ``[Not Available]``
    are NaN.

    Examples
    --------
    >>> read_samples(pd.DataFrame({"stage": ["II"], "patient": ["007"]})).loc["007", "stage"]
    'II'
    """
    hints = ReadHints(**options)
    tables = sample_tables(path, hints)
    require_id_column(tables, hints)
    fullest, *others = [table for table in tables if table.id_column] or tables
    rows = fullest.rows
    if any(set(other.rows.columns) - {"row_name", *rows.columns} for other in others):
        raise several_fit([(table.source, table.rows) for table in tables], "samples")
    if fullest.id_column:
        return rows.set_index(fullest.id_column)
    columns = [(str(name), cells.fillna("").to_numpy(object)) for name, cells in rows.items()]
    return rows.set_index(rows.columns[id_column(columns, hints) or 0])
