"""What a user can say about the samples and what is to be predicted of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from mirsieve.core.errors import InputError
from mirsieve.core.options.columns import ColumnOptions
from mirsieve.core.options.numeric_outcomes import NumericOutcomeOptions
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.values import ValueOptions
from mirsieve.core.options.words import File, Rules


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Checked):
    """Labels, patients, batches, and which samples are used."""

    label: str | None = option(
        "Classes",
        "The column that holds the classes; 'source' for the table that a sample came from.",
        "column",
    )
    recode: Rules | None = option(
        "Merge classes",
        "'stage' for early against late, or NAME=VALUE,VALUE for each class.",
        "texts",
    )
    positive: str | None = option(
        "Class to detect",
        "The class to detect. Plain names, such as tumour and normal, settle it themselves.",
    )
    group: str | None = option(
        "Patient", "The patient's column, a pattern over ids or titles, or 'none'.", "column"
    )
    batch: str | None = option(
        "Batch",
        "The batch's column or pattern, or 'none'. By default a column named batch.",
        "column",
    )
    where: Rules = option(
        "Keep only",
        "COLUMN=VALUE,VALUE: keep only the samples that match. There may be several.",
        "texts",
        (),
    )
    leave_out: File | Iterable[File] = option(
        "Leave out",
        "Samples or patients to leave out, with commas between, or a file that lists them.",
        "texts",
        (),
    )
    partial_join: bool = option(
        "Allow samples that the sheet lacks",
        "Go on even if more than a fifth of the samples are not in the sample sheet.",
        "flag",
        False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.label is None and (self.recode or self.positive is not None):
            raise InputError(
                "`recode=` and `positive=` describe a label. Name it with `label=`.", option="label"
            )


@dataclass(frozen=True, kw_only=True)
class LoadOptions(
    ReadingOptions, ValueOptions, NumericOutcomeOptions, SampleOptions, ColumnOptions
):
    """Every keyword of ``load``."""

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        """The columns that hold what is to be predicted, as the user typed them."""
        return self.numeric_columns if self.label is None else (self.label,)
