"""What the range of the numbers allows: counts, linear, log or Ct; and what a gap means.

The thresholds were set by trial on public tables, whole and cut down to a few miRNAs.
"""

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.options.words import FEW_MIRNAS, LEAST_TYPICAL_CT, Missing, Scale
from mirsieve.guess.statistics import (
    FEWEST_TO_JUDGE,
    thinned,
)
from mirsieve.study.values.cleaning import bulk_range, customary_codes
from mirsieve.study.values.units import ENOUGH_MIRNAS, MOST_CYCLES, USUAL_CT

# The coefficient of variation of abundant miRNAs: about 0.1 in logs, and 0.5 in linear values.
_LEAST_LINEAR_VARIATION = 0.3


def last_cycle(values: Floats) -> float | None:
    """The Ct that stands for "not detected": a round or much repeated maximum, such as 40."""
    top = float(np.max(values, where=np.isfinite(values), initial=0))
    repeats = np.count_nonzero(values == top)
    piled = repeats >= max(3, values.size / 200)
    return top if top >= 30 and (piled or top in (35, 40, 45, 50)) else None


def undetected_codes(cts: Floats) -> tuple[float, ...]:
    """The Cts that mean "not detected": the customary ones, and this table's last cycle."""
    return tuple(sorted({*customary_codes(cts), *filter(None, [last_cycle(cts)])}))


def possible_scales(values: Floats) -> tuple[Scale, ...]:
    """The scales that the range of values (samples x miRNAs) allows, likeliest first.

    A few odd cells cannot change them.

    >>> possible_scales(np.array([[5056.0, 0, 27]])), possible_scales(np.array([[-0.5, 2.1]]))
    (('counts', 'linear'), ('log',))
    """
    values = thinned(np.atleast_2d(values))
    known = values[np.isfinite(values)]
    if not known.any():
        return ("counts", "linear", "log", "ct")
    if any(bulk := bulk_range(known)):
        values = np.where(np.isfinite(values), np.clip(values, *bulk), values)
        known = values[np.isfinite(values)]
    positive, top = known[known > 0], known.max()
    is_whole = bool((known == np.rint(known)).all())
    if not is_whole and (ceiling := last_cycle(values)):
        top = np.max(known, where=known < ceiling, initial=0)  # some write 99 for "not detected"
    if known.min() < 0:
        # Background subtraction leaves small negatives under large values; logs are more even.
        if top > max(MOST_CYCLES, 10 * -known.min()):
            return ("counts", "linear") if is_whole else ("linear",)
        return ("log",)
    if top > MOST_CYCLES:
        # Reads shared between miRNAs make some counts fractional.
        is_mostly_whole = np.mean(positive == np.rint(positive)) > 0.5
        return ("counts", "linear") if is_mostly_whole else ("linear",)
    return _scales_of_small_values(values, positive, is_whole)


def _scales_of_small_values(values: Floats, positive: Floats, is_whole: bool) -> tuple[Scale, ...]:
    """The same for values from zero to the last cycle."""
    is_short = values.shape[1] < FEW_MIRNAS
    low, middle = np.quantile(positive, [0.01, 0.5])
    if low >= 5 and middle >= LEAST_TYPICAL_CT:
        on_logs: tuple[Scale, ...] = ("ct", "log") if middle >= USUAL_CT else ("log", "ct")
        if not is_whole:
            return ("ct",) if last_cycle(values) else on_logs
        # Counts of many miRNAs never all lie in so narrow a range; rounded Cts do.
        return ("counts", "linear", *on_logs) if is_short else (*on_logs, "counts", "linear")
    if is_whole:
        return ("counts", "linear", "log") if is_short else ("counts", "linear")
    if positive.max() <= 1 or _looks_linear(values, positive):
        return ("linear", "log") if is_short or len(values) < FEWEST_TO_JUDGE else ("linear",)
    return ("log", "linear") if is_short and len(values) < FEWEST_TO_JUDGE else ("log",)


def _looks_linear(values: Floats, positive: Floats) -> bool:
    """Small linear values, such as percentages and 2^-dCt, are skewed where logs are not."""
    filled = np.nan_to_num(values, posinf=0, neginf=0)
    low, high, top = np.quantile(positive, [0.1, 0.9, 1])
    if np.allclose(filled.sum(axis=1), 100, rtol=1e-3) or top > 20 * high:
        return True
    # Logs with a floor at zero also have values next to it, so alone this shows little.
    spans_decades = bool(top > 10_000 * low)
    if len(values) < FEWEST_TO_JUDGE:
        return spans_decades
    means = filled.mean(axis=0)
    abundant = values[:, (means >= np.quantile(means, 0.9)) & (means > 0)]
    abundant = np.where(np.isfinite(abundant) & (abundant > 0), abundant, np.nan)
    mean = np.nanmean(abundant, axis=0)
    variation = np.nanstd(abundant, axis=0) / mean
    skew = np.nanmean((abundant / mean - 1) ** 3, axis=0) / np.maximum(variation, 1e-9) ** 3
    # Logs that differ this much between miRNAs would have reached zero.
    spans_decades |= bool(filled.all() and means.max() > 30 * means.min())
    varies_widely = np.median(variation) > _LEAST_LINEAR_VARIATION
    return bool(varies_widely and (np.median(skew) > 0.5 or spans_decades))


def _are_gaps_low(values: Floats) -> bool:
    """Whether gaps gather in the miRNAs of low values: their mean rank is clearly under a half."""
    known = np.isfinite(values)
    n_seen = known.sum(axis=0)
    gaps = (len(values) - n_seen)[n_seen > 0]
    if not gaps.any():
        return False
    means = values.sum(axis=0, where=known)[n_seen > 0] / n_seen[n_seen > 0]
    ranks = (pd.Series(means).rank().to_numpy() - 0.5) / len(means)
    shift = float(np.average(ranks, weights=gaps)) - 0.5
    # Where most cells are gaps, their mean rank cannot move far from the middle.
    room = 1 - gaps.sum() / (len(values) * len(gaps))
    chance = 2 * np.sqrt(room / 12 / gaps.sum())
    return bool(-shift > max(0.15 * room, chance))


def guess_missing(values: Floats, scale: Scale) -> Missing:
    """Whether a gap means "not detected" (low) or a failed measurement (impute).

    >>> guess_missing(np.array([[np.nan, 30.1], [25.0, 31.2]]), "ct")
    'low'
    """
    if scale == "ct":
        return "low"
    values = thinned(values)
    gaps = np.isnan(values)
    if scale == "counts" and not (values == 0).any():
        return "low"  # the blanks are the zeros
    if gaps.sum() < 10 or values.shape[1] < ENOUGH_MIRNAS or len(values) < 3:
        return "impute" if scale == "log" else "low"
    return "low" if _are_gaps_low(values) else "impute"
