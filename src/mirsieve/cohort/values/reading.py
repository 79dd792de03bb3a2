"""How far a table is left to speak for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mirsieve.core.options.words import Scale


@dataclass(frozen=True, kw_only=True)
class Expected:
    """By default all is judged from the table, as for training. A panel brings what it knows."""

    likely_scale: Scale | None = None  # settles a doubt, but never overrides the values
    finds_direction: bool = True  # False: the range alone gives the scale
    sets_oddities_aside: bool = True  # impossible cells, and columns that are no small RNA
    each_alone: bool = False  # no sample decides which of another's cells are codes or slips
    keeps_empty_samples: bool = False
    names: Mapping[str, str] = field(default_factory=dict)  # a name map: these are features
    as_stored: bool = False  # without the corrections of producers

    @classmethod
    def for_panel(
        cls, scale: Scale, *, finds_direction: bool = True, sets_oddities_aside: bool = True
    ) -> "Expected":
        """For samples to be scored, each as it would be alone, and an empty one not at all.

        A panel whose own direction is unknown does without ``finds_direction``. One of format 1
        does without both, since its training table was read so.
        """
        return cls(
            likely_scale=scale,
            finds_direction=finds_direction,
            sets_oddities_aside=sets_oddities_aside,
            each_alone=True,
            keeps_empty_samples=True,
        )
