"""What a user can say about an outcome that is a number."""

from dataclasses import dataclass

from mirsieve.core.options.schema import Checked


@dataclass(frozen=True, kw_only=True)
class NumericOutcomeOptions(Checked):
    """Outcomes that stand in place of a label."""
