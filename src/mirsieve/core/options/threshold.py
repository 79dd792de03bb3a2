"""What a user can ask of a panel's calls and probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass

from mirsieve.core.options.schema import option
from mirsieve.core.options.words import Names

Prevalence = float | Mapping[str, float] | Names


@dataclass(kw_only=True, eq=False, repr=False)
class ThresholdOptions:
    """They apply to classes."""

    sensitivity: float | None = option(
        "Target sensitivity",
        "Set the threshold for this sensitivity, such as 0.9. By default it is balanced.",
        "number",
    )
    specificity: float | None = option(
        "Target specificity", "Set the threshold for this specificity.", "number"
    )
    prevalence: Prevalence | None = option(
        "Prevalence",
        "The positive class's share where the panel will be used, or CLASS=SHARE for each class.",
        "names",
    )
