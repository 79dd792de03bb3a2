"""Which way a table runs: whether a higher value means more RNA, as in logs, or less, as in Cts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.values.scale import thinned
from mirsieve.core.arrays import Floats
from mirsieve.core.options.words import FEW_MIRNAS
from mirsieve.mirnas import typical_abundance
from mirsieve.mirnas.names import vendor_of

CLEAR = 3.0  # standard errors that overturn what the range or a heading suggests
LIKELY = 2.0  # and those that confirm it
_FEWEST_MIRNAS = 6


@dataclass(frozen=True)
class Direction:
    """A piece of evidence."""

    z: float  # in standard errors: above zero for more RNA, below for less
    why: str = ""  # as the end of a sentence


def direction_of(values: Floats, names: Sequence[str]) -> Direction:
    """What typical abundance says; failing that, what was not detected; last, the vendor."""
    values = thinned(values)
    values = np.where(np.isfinite(values), values, np.nan)
    levels = _levels(values)
    # The few values of a miRNA that is mostly undetected say little of its level.
    rare = np.isnan(values).mean(axis=0) > 0.5
    by_abundance = _by_abundance(np.where(rare, np.nan, levels), names)
    if abs(by_abundance.z) >= CLEAR:
        return by_abundance
    if values.shape[1] >= FEW_MIRNAS:
        for undetected in (_by_gaps(levels, values), _by_piles(values)):
            if abs(undetected.z) >= CLEAR:
                return undetected
    if abs(by_abundance.z) < LIKELY and (vendor := vendor_of(names)):
        return Direction(-LIKELY if vendor == "TaqMan" else LIKELY, f"the names are {vendor}'s")
    return by_abundance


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


def _agreement(first: Floats, second: Floats) -> tuple[float, float, int]:
    """Spearman's correlation, the same in standard errors by Fisher's z, and the pairs it had."""
    pairs = pd.DataFrame({"first": first, "second": second}).dropna()
    if len(pairs) < _FEWEST_MIRNAS or (pairs.nunique() < 2).any():
        return 0.0, 0.0, len(pairs)
    r = float(np.corrcoef(pairs.rank().to_numpy().T)[0, 1])
    # No few miRNAs can say more than that they are in perfect order, which chance may do too.
    most = math.sqrt(len(pairs) - 1) * 1.1
    z = math.atanh(min(max(r, -0.999), 0.999)) * math.sqrt((len(pairs) - 3) / 1.06)
    return r, min(max(z, -most), most), len(pairs)


def _by_abundance(levels: Floats, names: Sequence[str]) -> Direction:
    r, z, n = _agreement(levels, np.array(typical_abundance(names)))
    end = "highest" if r > 0 else "lowest"
    why = f"typically abundant miRNAs have the {end} values (correlation {r:.2f} over {n:,})"
    return Direction(z, why)


def _by_gaps(levels: Floats, values: Floats) -> Direction:
    r, z, _ = _agreement(levels, -np.isnan(values).mean(axis=0))
    return Direction(z, f"gaps gather among the {'low' if r > 0 else 'high'} values")


def _by_piles(values: Floats) -> Direction:
    """What is not detected piles up at a miRNA's weak end, however it is centred and scaled."""
    at_low, at_top = (
        np.count_nonzero(values == end.reduce(values, axis=0), axis=0) for end in (np.fmin, np.fmax)
    )
    least = max(3, len(values) / 10)
    n_low = np.count_nonzero((at_low >= least) & (at_low > 2 * at_top))
    n_top = np.count_nonzero((at_top >= least) & (at_top > 2 * at_low))
    if max(n_low, n_top) < values.shape[1] / 10:  # a few probes may be saturated
        return Direction(0.0)
    end = "lowest" if n_low > n_top else "highest"
    return Direction(
        (n_low - n_top) / math.sqrt(n_low + n_top), f"many miRNAs pile up at their {end}"
    )
