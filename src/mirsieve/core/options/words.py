"""The types and closed lists of words that options take, and the reading of lists of names."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Literal

File = str | PathLike[str]
Names = str | Sequence[str]
Rules = str | Sequence[str] | Mapping[str, object]

Scale = Literal["counts", "linear", "log", "ct"]
SignatureScale = Literal["log2", "log10", "ln", "linear", "ct", "standardised"]
Missing = Literal["low", "impute"]
DecimalMark = Literal[".", ","]
Normalisation = Literal[
    "total", "tmm", "median-of-ratios", "quantile", "global-mean", "reference", "none"
]
NORMALISED: dict[Normalisation, str] = {
    "total": "scaled to each sample's total",
    "tmm": "normalised by the trimmed mean of M-values against a stored reference",
    "median-of-ratios": "normalised by the median of ratios to a stored reference",
    "quantile": "quantile-normalised to a stored reference",
    "global-mean": "normalised to each sample's mean",
    "reference": "normalised to the mean of reference miRNAs",
    "none": "not normalised further",
}
Ranking = Literal["welch", "moderated", "wilcoxon"]
Balance = Literal["weights", "oversample", "none"]
Selection = Literal[Ranking, "forward"]
Conclusion = Literal["signal", "inconclusive", "no evidence", "confounded"]
Tone = Literal["good", "warn", "bad", "plain"]  # of a verdict, for its colour

# Both are rules of thumb.
LEAST_TYPICAL_CT = 15  # raw Cts lie above this, and differences of Ct below
FEW_MIRNAS = 30  # a table of fewer holds chosen markers, whose range, total and mean say little


def split_names(given: Names | None) -> list[str]:
    """Names from a list, or from text with commas.

    >>> split_names("miR-21, miR-16"), split_names(["x0", 1])
    (['miR-21', 'miR-16'], ['x0', '1'])
    """
    if given is None:
        return []
    parts = given.split(",") if isinstance(given, str) else map(str, given)
    return [name.strip() for name in parts if name.strip()]


def as_texts(values: object) -> tuple[str, ...]:
    """One value or several, each as text. Commas do not split.

    >>> as_texts("a,b"), as_texts([1, "x"])
    (('a,b',), ('1', 'x'))
    """
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(str, values))
    return (str(values),)
