"""Files to tables. A file is recognised by its content, never by its name."""

from mirsieve.guess.sheets import require_id_column
from mirsieve.readers.collect import expression_tables, sample_tables
from mirsieve.readers.frames import read_expression, read_samples
from mirsieve.readers.stacking import belong_together, stack
from mirsieve.study.cells.columns import (
    column_dates,
    column_numbers,
    dates_or_none,
    numbers_or_none,
    same_days,
)
from mirsieve.study.cells.text import NO_CT_CODES, heading_words, is_placeholder
from mirsieve.study.cycles import are_raw_cts, says_difference, scale_said
from mirsieve.study.inputs import TableSource, plain_grids, plain_text
from mirsieve.study.tables import (
    Caption,
    ExpressionTable,
    ReadHints,
    SampleTable,
    Source,
    several_fit,
    shown,
)

__all__ = [
    "NO_CT_CODES",
    "Caption",
    "ExpressionTable",
    "ReadHints",
    "SampleTable",
    "Source",
    "TableSource",
    "are_raw_cts",
    "belong_together",
    "column_dates",
    "column_numbers",
    "dates_or_none",
    "expression_tables",
    "heading_words",
    "is_placeholder",
    "numbers_or_none",
    "plain_grids",
    "plain_text",
    "read_expression",
    "read_samples",
    "require_id_column",
    "same_days",
    "sample_tables",
    "says_difference",
    "scale_said",
    "several_fit",
    "shown",
    "stack",
]
