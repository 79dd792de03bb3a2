"""One table from a path, as a DataFrame."""

import pandas as pd

from mirsieve.core.options.words import DecimalMark
from mirsieve.readers.collect import TableSource, expression_tables, sample_tables
from mirsieve.readers.layout.orientation import id_column
from mirsieve.readers.table import ReadHints, several_fit


def read_expression(path: TableSource, *, decimal: DecimalMark | None = None) -> pd.DataFrame:
    """Read miRNA levels as they are stored: samples x features, with NaN for a gap.

    ``path`` is a file, a folder or an archive; ``file.RData:name`` or ``book.xlsx:sheet`` picks one
    table of several. ``decimal`` settles whether ``26,495`` is a whole number.

    >>> read_expression(pd.DataFrame({"A": [5], "B": [7]}, index=["hsa-miR-21-5p"]))
       hsa-miR-21-5p
    A            5.0
    B            7.0
    """
    tables = expression_tables(path, ReadHints(decimal=decimal))
    if len(tables) > 1:
        raise several_fit([(table.source, table.values) for table in tables], "expression")
    return tables[0].values


def read_samples(path: TableSource) -> pd.DataFrame:
    """Read a sample sheet or clinical table as text, indexed by sample or patient id.

    Blanks and placeholders such as ``[Not Available]`` are NaN.

    >>> read_samples(pd.DataFrame({"stage": ["II"], "patient": ["007"]})).loc["007", "stage"]
    'II'
    """
    tables = sample_tables(path)
    fullest, *others = [table for table in tables if table.id_column] or tables
    rows = fullest.rows
    if any(set(other.rows.columns) - {"row_name", *rows.columns} for other in others):
        raise several_fit([(table.source, table.rows) for table in tables], "samples")
    if fullest.id_column:
        return rows.set_index(fullest.id_column)
    columns = [(str(name), cells.fillna("").to_numpy(object)) for name, cells in rows.items()]
    return rows.set_index(rows.columns[id_column(columns, ReadHints()) or 0])
