"""Which way a table runs: whether a higher value means more RNA, as in logs, or less, as in Cts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.options.words import FEW_MIRNAS
from mirsieve.guess.statistics import (
    CLEAR_Z,
    clear_correlation,
)
from mirsieve.mirnas import typical_abundance
from mirsieve.study.cells.text import NO_CT_CODES
from mirsieve.study.values.units import MOST_CYCLES

_FEWEST_FOR_TAILS = 200  # miRNAs, so that the last hundredth holds more than one
_TAIL_RATIO = 4.0  # public Ct tables are within 2 of even, and arrays of serum beyond 5


class Direction(NamedTuple):
    """What a table shows by a wide margin."""

    rises: bool  # whether a higher value means more RNA
    why: str  # as the end of a sentence


def direction_of(values: Floats, names: Sequence[str], *, on_logs: bool) -> Direction | None:
    """None where nothing shows it clearly, or where clear signs disagree."""
    is_code = on_logs & (np.isin(values, NO_CT_CODES) | (values > MOST_CYCLES))
    values = np.where(np.isfinite(values) & ~is_code, values, np.nan)
    levels = _levels(values)
    # The few values of a miRNA that is mostly undetected say little of its level.
    detected_levels = np.where(np.isnan(values).mean(axis=0) > 0.5, np.nan, levels)
    if by_abundance := _by_abundance(detected_levels, names):
        return by_abundance
    signs = [_by_gaps(levels, values), _by_piles(values)]
    if on_logs:  # linear values have a long upper tail whichever way they run
        signs.append(_by_tails(detected_levels))
    clear = [sign for sign in signs if sign]
    return clear[0] if len({sign.rises for sign in clear}) == 1 else None


def _levels(values: Floats) -> Floats:
    """Each miRNA's median; all NaN if each has been centred, which leaves only its skew."""
    ordered, n = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    lower, medians, upper = (
        ordered[np.rint(share * (n - 1)).astype(np.intp), np.arange(len(n))]
        for share in (0.25, 0.5, 0.75)
    )
    if not n.any() or np.nanstd(medians) < 0.5 * np.nanmedian(upper - lower):
        return np.full(len(n), np.nan)
    return np.asarray(medians)


def _by_abundance(levels: Floats, names: Sequence[str]) -> Direction | None:
    """The same miRNAs are abundant in most tissues."""
    if (r := clear_correlation(levels, np.array(typical_abundance(names)))) is None:
        return None
    end = "highest" if r > 0 else "lowest"
    return Direction(r > 0, f"typically abundant miRNAs have the {end} values (r = {r:.2f})")


def _by_gaps(levels: Floats, values: Floats) -> Direction | None:
    """It is the weak miRNAs that go undetected."""
    if (r := clear_correlation(levels, np.isnan(values).mean(axis=0))) is None:
        return None
    return Direction(r < 0, f"gaps gather among the {'low' if r < 0 else 'high'} values")


def _by_piles(values: Floats) -> Direction | None:
    """What is not detected piles up at a miRNA's weak end, however it is centred and scaled."""
    at_low, at_top = (
        np.count_nonzero(values == end.reduce(values, axis=0), axis=0) for end in (np.fmin, np.fmax)
    )
    least = max(3, len(values) / 10)
    n_low = np.count_nonzero((at_low >= least) & (at_low > 2 * at_top))
    n_top = np.count_nonzero((at_top >= least) & (at_top > 2 * at_low))
    # A few probes may be saturated.
    is_common = max(n_low, n_top) >= max(values.shape[1], FEW_MIRNAS) / 10
    if not is_common or abs(n_low - n_top) < CLEAR_Z * math.sqrt(n_low + n_top):
        return None
    end = "lowest" if n_low > n_top else "highest"
    return Direction(bool(n_low > n_top), f"many miRNAs pile up at their {end}")


def _by_tails(levels: Floats) -> Direction | None:
    """On a whole array most probes lie at the background, and a few stand far out from it."""
    levels = levels[~np.isnan(levels)]
    if len(levels) < _FEWEST_FOR_TAILS:
        return None
    below, above = np.diff(np.quantile(levels, [0.01, 0.5, 0.99]))
    if max(below, above) <= _TAIL_RATIO * min(below, above):
        return None
    side = "above" if above > below else "below"
    return Direction(bool(above > below), f"most miRNAs lie at one level, and a few far {side} it")
