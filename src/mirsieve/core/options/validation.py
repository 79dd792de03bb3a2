"""What a user can choose about how a search is validated, and where it runs."""

from dataclasses import dataclass

from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import Names


@dataclass(frozen=True, kw_only=True)
class ValidationOptions(Checked):
    """The outer loop and the tests beside it."""

    permutations: int = option(
        "Shuffles",
        "How often the search is repeated on shuffled outcomes; 0 skips that test.",
        "whole",
        199,
        least=0,
    )
    folds: int = option(
        "Folds",
        "Outer folds of the nested cross-validation. There are fewer where patients are few.",
        "whole",
        5,
        least=2,
    )
    repeats: int = option("Repeats", "How often the folds are drawn.", "whole", 5, least=1)
    holdout: float | str | None = option(
        "Hold out",
        "A share of patients, or COLUMN=VALUE, set aside first to score the final panel on once. "
        "A patient with any sample in it is not trained on.",
    )
    covariates: Names = option(
        "Compare with", "Clinical columns to compare the panel with.", "columns", ()
    )
    subgroups: Names = option(
        "Subgroups",
        "Columns in whose groups to measure the panel, beside sex, age and site.",
        "columns",
        (),
    )
    analyses_tried: int = option(
        "Analyses tried",
        "How many analyses were run on these data, this one included, for the methods paragraph.",
        "whole",
        1,
        least=1,
    )


@dataclass(frozen=True, kw_only=True)
class RunOptions(Checked):
    """Nothing here but the seed changes a result."""

    seed: int = option("Seed", "The same seed gives the same result.", "whole", 0, least=0)
    jobs: int | None = option("Cores", "Cores to use. By default all.", "whole")
    scheduler: str | None = option("Cluster", "The address of a Dask scheduler to run on.")
