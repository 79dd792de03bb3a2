"""Numbers and lists as they appear in sentences."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

from mirsieve.core.estimate import Estimate


def area(value: float) -> str:
    """An AUC in two decimals, or in three where two would claim perfection.

    >>> area(0.7512), area(0.9961), area(0.9999), area(1.0)
    ('0.75', '0.996', '0.999', '1.00')
    """
    return f"{min(value, 0.999):.3f}" if 0.99 < value < 1 - 1e-9 else f"{value:.2f}"


def with_interval(
    estimate: Estimate, write: Callable[[float], str] = area, *, named: bool = True
) -> str:
    """An estimate in words: ``0.75 (95% interval 0.70 to 0.79)``.

    Unless ``named``, it is ``0.75 (0.70 to 0.79)``.
    """
    name = "95% interval " if named else ""
    return f"{write(estimate.value)} ({name}{write(estimate.low)} to {write(estimate.high)})"


def percent(share: float) -> str:
    """A share in whole percent, or in tenths where that would claim all."""
    return f"{min(share, 0.999):.1%}" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def listed(items: Iterable[str], most: int = 5, joiner: str = "and") -> str:
    """Names in running text.

    >>> listed(["a", "b", "c"]), listed("abcdefg", most=2)
    ('a, b and c', 'a, b and 5 more')
    """
    names = list(items)
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted(items: Iterable[object], most: int = 5) -> str:
    """List items for a message: ``'a', 'b' and 7 more``."""
    texts = [str(item) for item in items]
    shown = ", ".join(repr(text if len(text) <= 80 else f"{text[:77]}...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def closest(wanted: str, known: Iterable[object]) -> str:
    """Suggest what a mistyped name may have meant, as a sentence."""
    names = {str(name).casefold(): str(name) for name in known}
    containing = sorted((key for key in names if wanted.casefold() in key), key=len)
    near = dict.fromkeys([*containing, *get_close_matches(wanted.casefold(), names)])
    if near:
        return f"Closest: {quoted([names[key] for key in near][:3])}."
    return f"There are: {quoted(names.values(), most=8)}."


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: ``1 sample``, ``1,200 samples``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
