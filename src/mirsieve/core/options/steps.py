"""What a user can choose in the single steps of the classical workflow."""

from dataclasses import dataclass
from typing import Literal

from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import Balance, File, Names, Normalisation, Ranking


@dataclass(frozen=True, kw_only=True)
class ExploreOptions(Checked):
    """Which values a step looks at."""

    as_stored: bool = option(
        "Values as stored",
        "Use the values as they are, and count every sample of a patient.",
        "flag",
        False,
    )


@dataclass(frozen=True, kw_only=True)
class RankOptions(ExploreOptions):
    """How each miRNA is tested."""

    method: Ranking = option(
        "Test", "The test. It is paired where the design is.", default="welch", choices=Ranking
    )
    normalise: Normalisation | None = option(
        "Normalisation",
        "By default median-of-ratios for counts and linear values and global-mean for logs and Ct, "
        "so that a few abundant miRNAs cannot shift the rest.",
        choices=Normalisation,
    )
    covariates: Names = option(
        "Adjust for", "Clinical columns to allow for in each miRNA's test.", "columns", ()
    )


@dataclass(frozen=True, kw_only=True)
class RankFileOptions(Checked):
    """What a ranking's report shows."""

    plot: Names = option("miRNAs to draw", "miRNAs to draw. By default the best.", "names", ())


@dataclass(frozen=True, kw_only=True)
class PruneOptions(ExploreOptions):
    """Which miRNAs count as redundant."""

    cutoff: float = option("Cutoff", "The highest correlation allowed.", "number", 0.75)
    signed: bool = option("Positive only", "Prune only positive correlations.", "flag", False)


@dataclass(frozen=True, kw_only=True)
class SplitOptions(Checked):
    """Who is set aside."""

    test_fraction: float = option(
        "Share for testing", "The share of each class's patients to set aside.", "number", 0.2
    )
    seed: int = option("Seed", "The same seed gives the same split.", "whole", 0, least=0)


@dataclass(frozen=True, kw_only=True)
class SplitFileOptions(Checked):
    """How the parts are written."""

    format: str = option(
        "Format", "The kind of file to write.", default="csv", choices=Literal["csv", "rdata"]
    )


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Checked):
    """What every model in a comparison shares."""

    max_size: int | None = option(
        "Largest panel",
        "The most miRNAs for a model that selects them. By default 100.",
        "whole",
        least=1,
    )
    normalise: Normalisation | None = option(
        "Normalisation", "By default as for a panel.", choices=Normalisation
    )
    balance: Balance = option(
        "Balance",
        "How unequal classes are evened out in training.",
        default="weights",
        choices=Balance,
    )
    folds: int = option("Folds", "Outer folds of the cross-validation.", "whole", 5, least=2)
    repeats: int = option("Repeats", "How often the folds are drawn.", "whole", 2, least=1)


@dataclass(frozen=True, kw_only=True)
class LiteratureOptions(Checked):
    """Papers to set beside a result."""

    literature: File | None = option(
        "Literature", "A miRCancer table, to show what papers found for the miRNAs.", "file"
    )
    disease: str | None = option("Disease", "The cancer to look up in it, such as 'renal'.")
