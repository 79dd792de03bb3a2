"""What the range of the numbers says: counts, linear, log or Ct; and what a gap means."""

from collections.abc import Sequence

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import FEW_MIRNAS, LEAST_TYPICAL_CT, Missing, Scale
from mirsieve.readers import NO_CT_CODES, are_raw_cts

SCALE_WORDS: dict[Scale, str] = {
    "counts": "read counts",
    "linear": "linear values",
    "log": "log values",
    "ct": "Ct values",
}
MOST_CYCLES = 50  # no qPCR runs longer, and no log2 abundance comes near
_CODE_AMONG_LOGS = -99  # or any whole number below
USUAL_CT = 20  # a median from here up is likelier a Ct than a log
_FEW_SAMPLES = 8  # fewer say nothing of how a miRNA varies
_ENOUGH_VALUES = 200_000


def thinned(values: Floats, enough: int = _ENOUGH_VALUES) -> Floats:
    """Enough samples to judge by, picked by their totals so that row order does not matter."""
    step = min(values.size // enough, len(values) // 20)
    if step < 2:
        return values
    totals = values.sum(axis=1, where=np.isfinite(values))
    return values[np.argsort(totals)[step // 2 :: step]]


def last_cycle(values: Floats) -> float | None:
    """The Ct that stands for "not detected": a round or much repeated maximum, such as 40."""
    top = float(np.max(values, where=np.isfinite(values), initial=0))
    repeats = np.count_nonzero(values == top)
    piled = repeats >= max(3, values.size / 200)
    return top if top >= 30 and (piled or top in (35, 40, 45, 50)) else None


def undetected_codes(cts: Floats, *, own: bool = True) -> tuple[float, ...]:
    """The Cts that mean "not detected": the customary ones and, with ``own``, this table's."""
    codes = {*NO_CT_CODES, last_cycle(cts) if own else None}
    # Zero is a real value of a difference of Cts, but no real Ct.
    if np.count_nonzero(cts >= 10) > 9 * np.count_nonzero((cts < 10) & (cts != 0)):
        codes.add(0.0)
    return tuple(sorted(code for code in codes if code is not None))


def odd_cells(n_values: int) -> int:
    """How many cells at either end of a table's range have no say in its scale."""
    return 0 if n_values < 20 else max(1, n_values // 500)


def bulk_range(seen: Floats) -> tuple[float, float]:
    """The least and greatest of some finite values, but for odd cells."""
    ends = [odd_cells(len(seen)), len(seen) - 1 - odd_cells(len(seen))]
    low, top = np.partition(seen, ends)[ends]
    return float(low), float(top)


def stray_cells(values: Floats) -> Mask:
    """Slips and stand-ins, which however many lie far outside a table of logs or Cts.

    >>> stray_cells(np.array([[21.4, -1, 30.2, -1], [22.0, 28.3, 27.1, -1]])).sum(axis=1).tolist()
    [2, 1]
    """
    lowest = np.fmin.reduce(values, axis=None)
    n_low, n_high = np.count_nonzero((values > 0) & (values < 5)), np.count_nonzero(values >= 5)
    if lowest > _CODE_AMONG_LOGS and 10 * n_low > n_high:  # no Cts, as most tables show at once
        return np.zeros(values.shape, dtype=bool)
    is_lowest = (values == lowest) & (lowest <= 0) & (lowest % 1 == 0)
    rest = values[np.isfinite(values) & ~is_lowest & ~np.isin(values, NO_CT_CODES)]
    if not rest.size:
        return np.zeros(values.shape, dtype=bool)
    if are_raw_cts(rest) and not ((rest > MOST_CYCLES) & (rest < 2 * MOST_CYCLES)).any():
        least = 0 if ((rest >= 5) & (rest < 10)).any() else 5  # 2.78 for 27.8
        is_far = (values < least) | ((values > MOST_CYCLES) & ~np.isin(values, NO_CT_CODES))
        return np.asarray(is_lowest | (is_far & np.isfinite(values)))
    return np.asarray(
        is_lowest & (lowest <= _CODE_AMONG_LOGS) & (np.abs(rest).max() <= MOST_CYCLES)
    )


def possible_scales(values: Floats, *, robust: bool = True) -> tuple[Scale, ...]:
    """The scales that the range of values (samples x miRNAs) allows, likeliest first.

    If ``robust``, a few odd cells cannot change them.

    >>> possible_scales(np.array([[5056.0, 0, 27]])), possible_scales(np.array([[-0.5, 2.1]]))
    (('counts', 'linear'), ('log',))
    """
    values = thinned(np.atleast_2d(values))
    seen = values[np.isfinite(values)]
    if not seen.any():
        return ("counts", "linear", "log", "ct")
    if robust and any(bulk := bulk_range(seen)):
        values = np.where(np.isfinite(values), np.clip(values, *bulk), values)
        seen = values[np.isfinite(values)]
    positive = seen[seen > 0]
    few = values.shape[1] < FEW_MIRNAS
    whole = bool((seen == np.rint(seen)).all())
    top, ceiling = seen.max(), last_cycle(values)
    if ceiling is not None and not whole:
        top = np.max(seen, where=seen < ceiling, initial=0)  # some write 99 for "not detected"
    if seen.min() < 0:
        # Background subtraction leaves small negatives under large values; logs are more even.
        if top > MOST_CYCLES and top > 10 * -seen.min():
            return ("counts", "linear") if whole else ("linear",)
        return ("log",)
    if top > MOST_CYCLES:
        # Reads shared between miRNAs make some counts fractional.
        mostly_whole = whole or np.mean(positive == np.rint(positive)) > 0.5
        return ("counts", "linear") if mostly_whole else ("linear",)
    low, middle = np.quantile(positive, [0.01, 0.5])
    could_be_ct = low >= 5 and middle >= LEAST_TYPICAL_CT
    on_logs: list[Scale] = ["ct", "log"] if middle >= USUAL_CT else ["log", "ct"]
    scales: list[Scale]
    if whole and few:
        scales = ["counts", "linear", "log", "ct"] if could_be_ct else ["counts", "linear", "log"]
    elif whole:
        # Counts of many miRNAs never all lie in so narrow a range; rounded Cts do.
        scales = [*on_logs, "counts", "linear"] if could_be_ct else ["counts", "linear"]
    elif could_be_ct:
        side = 0.0 if few else side_of_gaps(values)
        if ceiling is not None or (side > 0 and middle >= USUAL_CT):
            return ("ct",)
        scales = ["log"] if side < 0 else on_logs
    elif top <= 1 or _looks_linear(values, positive, robust):
        scales = ["linear", "log"] if few else ["linear"]
    else:
        scales = ["log"]
    unproven = few and len(values) < _FEW_SAMPLES and not could_be_ct
    return tuple(dict.fromkeys([*scales, "linear"] if unproven else scales))


def _looks_linear(values: Floats, positive: Floats, robust: bool) -> bool:
    """Small linear values, such as percentages and 2^-dCt, are skewed where logs are not."""
    filled = np.nan_to_num(values, posinf=0, neginf=0)
    low, high, top = np.quantile(positive, [0.1, 0.9, 1])
    is_peaked = top > 20 * high or top > 10_000 * low
    if np.allclose(filled.sum(axis=1), 100, rtol=1e-3) or is_peaked:
        return True
    if len(values) < _FEW_SAMPLES:
        return False
    means = filled.mean(axis=0)
    abundant = values[:, (means >= np.quantile(means, 0.9)) & (means > 0)]
    abundant = np.where(np.isfinite(abundant) & (abundant > 0), abundant, np.nan)
    mean = np.nanmean(abundant, axis=0)
    variation = np.nanstd(abundant, axis=0) / mean
    skew = np.nanmean((abundant / mean - 1) ** 3, axis=0) / np.maximum(variation, 1e-9) ** 3
    # Logs that differ this much between miRNAs would have reached zero.
    spans_decades = robust and filled.all() and means.max() > 30 * means.min()
    return bool(np.median(variation) > 0.3 and (np.median(skew) > 0.5 or spans_decades))


def side_of_gaps(values: Floats) -> float:
    """-1 if gaps gather in the columns of low values, 1 in those of high values, else 0."""
    seen = np.isfinite(values)
    n_seen = seen.sum(axis=0)
    gaps = (len(values) - n_seen)[n_seen > 0]
    if not gaps.any():
        return 0.0
    means = values.sum(axis=0, where=seen)[n_seen > 0] / n_seen[n_seen > 0]
    ordered = np.sort(means)
    ranks = (ordered.searchsorted(means) + ordered.searchsorted(means, "right")) / 2 / len(means)
    shift = float(np.average(ranks, weights=gaps)) - 0.5
    # Where most cells are gaps, their mean rank cannot move far from the middle.
    room = 1 - gaps.sum() / (len(values) * len(gaps))
    chance = 2 * np.sqrt(room / 12 / gaps.sum())
    return float(np.sign(shift)) if abs(shift) > max(0.15 * room, chance) else 0.0


def likeliest(scales: Sequence[Scale], values: Floats, likely: Scale | None, name: str) -> Scale:
    """One of the possible ``scales``. ``likely`` settles a doubt but never overrides the values.

    Raises ``AmbiguousScaleError`` where they could as well be Ct as log2 values.
    """
    # Logs are rarely as high as usual Cts, and the mistake would turn every marker round.
    # Whole numbers are better called counts, which serve wherever linear values do.
    yields = (scales[0], likely) in (("ct", "log"), ("counts", "linear"))
    if likely is not None and likely in scales and not yields:
        return likely
    if {*scales[:2]} == {"ct", "log"}:
        low, top = bulk_range(values[np.isfinite(values)])
        raise AmbiguousScaleError(
            f"{name} has values from {low:.3g} to {top:.3g}, which could be Ct (higher means "
            'less RNA) or log2 (higher means more). Say which with `scale="ct"` or `scale="log"`.'
        )
    return scales[0]


class AmbiguousScaleError(InputError):
    """The values could be Ct or log2, and only the user can say which."""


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
    if gaps.sum() < 10 or values.shape[1] < 10 or len(values) < 3:
        return "impute" if scale == "log" else "low"
    return "low" if side_of_gaps(values) < 0 else "impute"
