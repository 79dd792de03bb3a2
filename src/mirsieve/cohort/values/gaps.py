"""What the gaps of a cohort mean: not detected, or not measured."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.cohort.values.scale import guess_missing
from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Log
from mirsieve.core.options.words import Missing, Scale
from mirsieve.core.wording import counted


def not_run_in(not_run: pd.DataFrame | None, columns: Sequence[str]) -> Mask | None:
    """A cohort's marks for any ``columns``, of which controls have none."""
    if not_run is None:
        return None
    return not_run.reindex(columns=list(columns), fill_value=False).to_numpy(dtype=bool)


def settle_missing(
    values: Floats,
    not_run: Mask,
    scale: Scale,
    given: Missing | None,
    declared: Missing | None,
    log: Log,
) -> Missing:
    """What a gap outside ``not_run`` means: the user says, else the producer, else its place."""
    n_not_run = int(not_run.sum())
    if n_not_run:
        # Those say nothing of the other gaps.
        values = np.where(not_run, pd.DataFrame(values).median().to_numpy(), values)
        cells = counted(n_not_run, "value was", "values were")
        log.add("scale", f"{cells} not measured, and so imputed rather than taken as undetected.")
    missing = given or declared or guess_missing(values, scale)
    if n_gaps := int(np.count_nonzero(np.isnan(values) & ~not_run)):
        meaning = "not detected" if missing == "low" else "not measured, so imputed"
        why = "going by the format" if declared else "going by the scale and where they fall"
        log.add(
            "scale",
            f"{counted(n_gaps, 'other gap' if n_not_run else 'gap')} ({n_gaps / values.size:.1%} "
            f"of the values): {meaning}, {'as given' if given else why}.",
            option="missing",
            chosen=missing,
            alternatives=("impute" if missing == "low" else "low",),
        )
    return missing
