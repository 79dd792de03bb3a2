"""What a user can say about the other columns of the sample sheet."""

from dataclasses import dataclass

from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import Rules


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(Checked):
    """The roles of the sheet's columns."""

    columns: Rules = option(
        "Roles of columns",
        "COLUMN=ROLE: whether a column describes the handling, the patient or the disease.",
        "texts",
        (),
    )
