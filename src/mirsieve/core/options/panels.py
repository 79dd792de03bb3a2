"""What a user can choose when a saved panel meets new samples."""

from dataclasses import dataclass
from typing import Literal

from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import File, Names

Metric = Literal["headline", "sensitivity", "specificity"]


@dataclass(frozen=True, kw_only=True)
class NewSampleOptions(Checked):
    """How a new table's miRNAs are matched to the panel's."""

    names: File | None = option(
        "Name map", "A table of two columns: your miRNA names, and the panel's.", "file"
    )


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(Checked):
    """What a validation reports beside the panel's own figures."""

    covariates: Names = option(
        "Compare with", "Clinical columns to compare the panel with.", "columns", ()
    )
    subgroups: Names = option(
        "Subgroups",
        "Columns to give the panel's accuracy by, beside sex, age and site.",
        "columns",
        (),
    )
    seed: int = option("Seed", "The same seed gives the same result.", "whole", 0, least=0)


@dataclass(frozen=True, kw_only=True)
class PlanOptions(Checked):
    """What a validation study is to show."""

    width: float | None = option(
        "Width of the interval",
        "The full width wanted of the 95% interval. It is 0.1 unless a figure to beat is given.",
        "number",
    )
    beat: float | None = option(
        "Figure to beat", "Show that the panel does better than this, such as 0.7.", "number"
    )
    metric: Metric = option(
        "Metric",
        "What the study measures. The headline is the panel's AUC, C-index or R squared.",
        default="headline",
        choices=Metric,
    )
    expected: float | None = option(
        "Expected figure",
        "What the panel will truly achieve there. By default, its latest figure.",
        "number",
    )
    share: float | None = option(
        "Share of cases",
        "The share of the patients who will be of the positive class, or have the event. By "
        "default it is as in training.",
        "number",
    )
    power: float = option("Power", "The chance wanted of beating the figure.", "number", 0.8)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("width", "share", "power"):
            if (value := getattr(self, name)) is not None and not 0 < value < 1:
                raise InputError(f"{mention(name)} is {value:g}. Give a number between 0 and 1.")
