"""The groups of options that each analysis takes, beside those of loading."""

from mirsieve.core.options import steps
from mirsieve.core.options.panels import NewSampleOptions, PlanOptions, ValidateOptions
from mirsieve.core.options.schema import Option, options_of
from mirsieve.core.options.search import SearchOptions
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.core.options.validation import RunOptions, ValidationOptions

# Under the headings that the help and the app give them.
OPTION_GROUPS: dict[str, dict[str, tuple[type, ...]]] = {
    "fit": {
        "Search": (SearchOptions,),
        "Threshold": (ThresholdOptions,),
        "Validation": (ValidationOptions,),
        "Running": (RunOptions,),
        "Literature": (steps.LiteratureOptions,),
    },
    "validate": {"Validation": (ValidateOptions, NewSampleOptions)},
    "predict": {"Panel": (NewSampleOptions,)},
    "recalibrate": {"Panel": (NewSampleOptions,), "Threshold": (ThresholdOptions,)},
    "plan": {"Study": (PlanOptions,)},
    "explore": {"Values": (steps.ExploreOptions,)},
    "rank": {
        "Test": (steps.RankOptions, steps.RankFileOptions),
        "Literature": (steps.LiteratureOptions,),
    },
    "compare": {
        "Models": (steps.CompareOptions,),
        "Running": (RunOptions,),
        "Literature": (steps.LiteratureOptions,),
    },
    "prune": {"Pruning": (steps.PruneOptions,)},
    "split": {"Split": (steps.SplitOptions, steps.SplitFileOptions)},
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
