"""A cohort's inputs as a list."""

from collections.abc import Sequence

import pandas as pd

from mirsieve.study.inputs import Inputs, TableSource


def listed(inputs: Inputs | None) -> list[TableSource]:
    """One input, several or none, as a list."""
    if inputs is None:
        return []
    several = inputs if isinstance(inputs, Sequence) and not isinstance(inputs, str) else [inputs]
    return [one.to_frame() if isinstance(one, pd.Series) else one for one in several]
