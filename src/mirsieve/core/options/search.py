"""What a user can choose about how a panel is found.

These groups are plain, so that scikit-learn's estimators can be made of them. `Recipe` checks them.
"""

from dataclasses import dataclass
from typing import Any

from mirsieve.core.options.schema import option
from mirsieve.core.options.words import Balance, Names, Normalisation, Selection


@dataclass(kw_only=True, eq=False, repr=False)
class SearchOptions:
    """The candidates and the model."""

    max_size: int | None = option(
        "Largest panel",
        "The most miRNAs in a panel. By default 50.",
        "whole",
        least=1,
    )
    model: Any = option(
        "Model",
        "One or several to choose among: guided-lda (the default), lda, qda, linear-svm, svm, "
        "logistic, lasso, elastic-net. In Python, also any scikit-learn classifier.",
        "names",
    )
    selection: Selection | None = option(
        "Selection",
        "How miRNAs are ordered for a model that does not choose its own. Alone, it implies lda.",
        choices=Selection,
    )
    assay: bool = option(
        "For qPCR", "Build a panel that needs only its own members, as for qPCR.", "flag", False
    )
    references: Names = option(
        "References",
        "The stable miRNAs of an assay panel. By default two are chosen in training.",
        "names",
        (),
    )
    include: Names = option(
        "Always include",
        "miRNAs, and columns of the sample sheet such as age, that the panel must hold.",
        "names",
        (),
    )
    exclude: Names = option("Never include", "miRNAs that it must not hold.", "names", ())
    only: Names = option(
        "Only these", "The whole panel, as when validating a published one.", "names", ()
    )
    platform: Any = option(
        "Other platform",
        "A table from where the panel will be used. Only miRNAs that it measures well are chosen, "
        "and none of its labels is read. In Python, also a DataFrame or a Cohort.",
        "file",
    )
    normalise: Normalisation | None = option(
        "Normalisation",
        "By default total for counts and linear values, and none for logs. For Ct it is "
        "global-mean, or in a short table a control such as U6.",
        choices=Normalisation,
    )
    balance: Balance = option(
        "Balance",
        "How unequal classes are evened out in training.",
        default="weights",
        choices=Balance,
    )
    prune: float | None = option(
        "Highest correlation",
        "Drop candidates that correlate more than this with another.",
        "number",
    )
    min_cv: float | None = option(
        "Least variation",
        "Drop candidates with a lower coefficient of variation.",
        "number",
        least=0,
    )
    p_cutoff: float | None = option(
        "Highest p-value", "Drop candidates with a higher p-value.", "number"
    )
