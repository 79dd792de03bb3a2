"""What a normalisation method is: a reference learned on training rows, applied to any row."""

from collections.abc import Callable
from dataclasses import dataclass

from mirsieve.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Method:
    """One way to make samples comparable.

    ``learn(values)`` returns the columns to normalise over and one reference number for each.
    ``apply(over, reference, wanted)`` normalises the values in ``wanted``, given the same
    samples' values in those columns. Each row is treated alone, and there are no gaps.
    """

    learn: Callable[[Floats], tuple[Ints, Floats]]
    apply: Callable[[Floats, Floats, Floats], Floats]
    on_logs: bool  # False: takes abundances and returns them per million
