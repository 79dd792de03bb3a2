"""The quick statistics that guesses share: taking enough values, and correlating their ranks."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats

FEWEST_TO_JUDGE = 8  # values, for their ranks or their range to say anything; set by trial
CLEAR_Z = 3.0  # standard errors, for a sign to count as clear: a two-sided p of 0.003
# Public tissue tables correlate with typical abundance at 0.25 to 0.66. Arrays of serum, which are
# mostly background, lie within 0.1 of zero on either side, however many standard errors that is.
_LEAST_CORRELATION = 0.3
_ENOUGH_VALUES = 200_000  # more would only take longer


def evenly_spaced(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """No more than so many rows, from all over an array.

    >>> evenly_spaced(np.arange(10), 4).tolist()
    [0, 3, 6, 9]
    """
    return rows[:: len(rows) // most + 1]


def thinned(values: Floats, enough: int = _ENOUGH_VALUES) -> Floats:
    """Enough samples to judge by, picked by their totals so that row order does not matter."""
    step = min(values.size // enough, len(values) // 20)
    if step < 2:
        return values
    totals = values.sum(axis=1, where=np.isfinite(values))
    return values[np.argsort(totals)[step // 2 :: step]]


def rank_correlations(rows: Floats, profile: Floats) -> Floats:
    """Spearman's correlation of each row with a profile; 0 where either is constant.

    A missing value takes the mean rank.
    """
    ranks = pd.DataFrame(np.vstack([profile, rows])).rank(axis=1, pct=True)
    centred = ranks.sub(ranks.mean(axis=1), axis=0).fillna(0).to_numpy()
    lengths = np.linalg.norm(centred, axis=1)
    correlations: Floats = centred[1:] @ centred[0] / np.maximum(lengths[1:] * lengths[0], 1e-12)
    return correlations


def clear_correlation(first: Floats, second: Floats) -> float | None:
    """Spearman's correlation of the complete pairs, if it is both large and beyond chance.

    Its Fisher's z has the variance 1.06 / (n - 3) (Fieller, Hartley and Pearson, 1957).
    """
    is_complete = ~(np.isnan(first) | np.isnan(second))
    n_pairs = int(is_complete.sum())
    if n_pairs < CLEAR_Z**2:  # fewer may be in perfect order by chance
        return None
    r = float(rank_correlations(first[is_complete], second[is_complete])[0])
    by_chance = math.tanh(CLEAR_Z * math.sqrt(1.06 / (n_pairs - 3)))
    return r if abs(r) >= max(_LEAST_CORRELATION, by_chance) else None
