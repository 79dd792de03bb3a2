"""The ways to rank miRNAs one at a time."""

from collections.abc import Callable, Sequence

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Ranking
from mirsieve.learn.selection.evidence import Evidence
from mirsieve.outcomes.classes.screening.moderated import moderated, paired_moderated
from mirsieve.outcomes.classes.screening.welch import paired_t, welch
from mirsieve.outcomes.classes.screening.wilcoxon import paired_wilcoxon, wilcoxon

# Called with x (samples, miRNAs), class codes, frequency weights and the number of classes.
RANKINGS: dict[Ranking, Callable[[Floats, Ints, Floats, int], Evidence]] = {
    "welch": welch,
    "moderated": moderated,
    "wilcoxon": wilcoxon,
}

# Called with x (classes, patients, miRNAs).
PAIRED_RANKINGS: dict[Ranking, Callable[[Floats], Evidence]] = {
    "welch": paired_t,
    "moderated": paired_moderated,
    "wilcoxon": paired_wilcoxon,
}

# For two classes and for more; then the same for a paired design.
_NAMES: dict[Ranking, tuple[str, str, str, str]] = {
    "welch": ("Welch's t-test", "Welch's ANOVA", "Paired t-test", "Repeated-measures ANOVA"),
    "moderated": (
        "Moderated t-test",
        "Moderated F-test",
        "Paired moderated t-test",
        "Paired moderated F-test",
    ),
    "wilcoxon": (
        "Wilcoxon rank-sum test",
        "Kruskal-Wallis test",
        "Wilcoxon signed-rank test",
        "Friedman test",
    ),
}


_ADJUSTED_NAMES: dict[Ranking, str] = {
    "welch": "Linear model",
    "moderated": "Moderated linear model",
    "wilcoxon": "Linear model of ranks",
}


def name_of_test(
    method: Ranking, classes: Sequence[str], *, paired: bool = False, adjusted: bool = False
) -> str:
    """As a paper gives it."""
    return _ADJUSTED_NAMES[method] if adjusted else _NAMES[method][2 * paired + (len(classes) > 2)]
