"""The options of each analysis, beside those of loading.

`OPTION_GROUPS`, at the end, says which command takes which groups. `SearchOptions` and
`ThresholdOptions` are neither frozen nor checked, so that scikit-learn's estimators can inherit
from them; `Recipe` checks them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.schema import Option, OptionGroup, option, options_of
from mirsieve.core.options.words import (
    Balance,
    File,
    Names,
    Normalisation,
    Ranking,
    Selection,
    SignatureScale,
)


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
        "logistic, lasso, elastic-net.",
        "names",
        in_python="It may also be any scikit-learn classifier.",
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
        "A table from where the panel will be used. Only miRNAs that it detects are chosen, "
        "and none of its labels is read.",
        "file",
        in_python="It may also be a DataFrame or a Cohort.",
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


Prevalence = float | Mapping[str, float] | Names


@dataclass(kw_only=True, eq=False, repr=False)
class ThresholdOptions:
    """Where a panel for classes puts its threshold, and the prevalence that it assumes."""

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


@dataclass(frozen=True, kw_only=True)
class ValidationOptions(OptionGroup):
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
class RunOptions(OptionGroup):
    """The seed, and where the work runs. Only the seed changes a result."""

    seed: int = option("Seed", "The same seed gives the same result.", "whole", 0, least=0)
    jobs: int | None = option("Cores", "Cores to use. By default all.", "whole")
    scheduler: str | None = option("Cluster", "The address of a Dask scheduler to run on.")


Metric = Literal["headline", "sensitivity", "specificity"]


@dataclass(frozen=True, kw_only=True)
class NewSampleOptions(OptionGroup):
    """How a new table's miRNAs are matched to the panel's."""

    names: File | None = option(
        "Name map", "A table of two columns: your miRNA names, and the panel's.", "file"
    )


@dataclass(frozen=True, kw_only=True)
class SignatureOptions(OptionGroup):
    """How a published signature is applied."""

    signature_scale: SignatureScale | None = option(
        "Scale of the signature",
        "What a signature's weights multiply, if it does not say so itself. Coefficients are "
        "otherwise applied to log2 levels, and directions to standardised ones.",
        choices=SignatureScale,
    )


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(OptionGroup):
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


Derivations = Mapping[str, Names] | Names


@dataclass(frozen=True, kw_only=True)
class BenchmarkOptions(OptionGroup):
    """What is tested head to head, and what it is set against."""

    signature: Names = option(
        "Signatures",
        "What to test: a fit's folder or panel.json, a text file of formulas or lists, or a table "
        "of signatures. FILE:NAME picks one signature of a file.",
        "files",
        (),
    )
    derived_from: Derivations = option(
        "Derived from",
        "SIGNATURE=COHORT for each cohort that a signature came from. It is shown, but not pooled.",
        "texts",
        (),
        in_python="It may also be a dict from a signature's name to its cohorts.",
    )
    reference: str | None = option(
        "Compare the others with",
        "The signature from which differences are taken. By default the first panel, or else the "
        "first signature, of those that most cohorts can score.",
    )
    signature_scale: SignatureScale | None = option(
        "Scale of coefficients",
        "What the coefficients multiply, for signatures that do not say. By default log2 levels.",
        choices=SignatureScale,
    )
    covariates: Names = option(
        "Compare with", "Clinical columns to compare each signature with.", "columns", ()
    )
    seed: int = option("Seed", "The same seed gives the same result.", "whole", 0, least=0)


@dataclass(frozen=True, kw_only=True)
class PlanOptions(OptionGroup):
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


@dataclass(frozen=True, kw_only=True)
class ExploreOptions(OptionGroup):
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
class RankFileOptions(OptionGroup):
    """What a ranking's report shows."""

    plot: Names = option("miRNAs to draw", "miRNAs to draw. By default the best.", "names", ())


@dataclass(frozen=True, kw_only=True)
class PruneOptions(ExploreOptions):
    """Which miRNAs count as redundant."""

    cutoff: float = option("Cutoff", "The highest correlation allowed.", "number", 0.75)
    signed: bool = option("Positive only", "Prune only positive correlations.", "flag", False)


@dataclass(frozen=True, kw_only=True)
class SplitOptions(OptionGroup):
    """Who is set aside."""

    test_fraction: float = option(
        "Share for testing", "The share of each class's patients to set aside.", "number", 0.2
    )
    seed: int = option("Seed", "The same seed gives the same split.", "whole", 0, least=0)


@dataclass(frozen=True, kw_only=True)
class SplitFileOptions(OptionGroup):
    """How the parts are written."""

    format: str = option(
        "Format", "The kind of file to write.", default="csv", choices=Literal["csv", "rdata"]
    )


@dataclass(frozen=True, kw_only=True)
class CompareOptions(OptionGroup):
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
class LiteratureOptions(OptionGroup):
    """Papers to set beside a result."""

    literature: File | None = option(
        "Literature", "A miRCancer table, to show what papers found for the miRNAs.", "file"
    )
    disease: str | None = option("Disease", "The cancer to look up in it, such as 'renal'.")


# Under the headings that the help and the app give them.
OPTION_GROUPS: dict[str, dict[str, tuple[type, ...]]] = {
    "fit": {
        "Search": (SearchOptions,),
        "Threshold": (ThresholdOptions,),
        "Validation": (ValidationOptions,),
        "Running": (RunOptions,),
        "Literature": (LiteratureOptions,),
    },
    "validate": {"Validation": (ValidateOptions, NewSampleOptions, SignatureOptions)},
    "benchmark": {"Benchmark": (BenchmarkOptions,)},
    "run": {"Running": (RunOptions,)},
    "predict": {"Panel": (NewSampleOptions, SignatureOptions)},
    "recalibrate": {"Panel": (NewSampleOptions,), "Threshold": (ThresholdOptions,)},
    "plan": {"Study": (PlanOptions,)},
    "explore": {"Values": (ExploreOptions,)},
    "rank": {
        "Test": (RankOptions, RankFileOptions),
        "Literature": (LiteratureOptions,),
    },
    "compare": {
        "Models": (CompareOptions,),
        "Running": (RunOptions,),
        "Literature": (LiteratureOptions,),
    },
    "prune": {"Pruning": (PruneOptions,)},
    "split": {"Split": (SplitOptions, SplitFileOptions)},
}


def option_sections(analysis: str) -> dict[str, dict[str, Option]]:
    """An analysis's options by name, under their headings."""
    return {
        heading: {name: option for group in groups for name, option in options_of(group).items()}
        for heading, groups in OPTION_GROUPS[analysis].items()
    }


def analysis_options(analysis: str) -> dict[str, Option]:
    """An analysis's options by name."""
    sections = option_sections(analysis).values()
    return {name: option for section in sections for name, option in section.items()}
