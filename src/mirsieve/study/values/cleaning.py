"""One table's values, checked against their scale and with "not detected" made a gap."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Scale
from mirsieve.core.wording import counted, listed
from mirsieve.study.cells.cycles import are_raw_cts
from mirsieve.study.cells.text import NO_CT_CODES
from mirsieve.study.values.units import ENOUGH_MIRNAS, MOST_CYCLES, SCALE_WORDS, USUAL_CT

_LARGEST = 1e30  # squares of more would overflow single precision
_LARGEST_LOG = 100  # above 99, which instruments write for "not detected"
_CODE_AMONG_LOGS = -99  # or any whole number below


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


def impossible_cells(
    frame: pd.DataFrame, scale: Scale, name: str, log: Log, *, each_alone: bool
) -> Mask | None:
    """The cells, if any, that no log or Ct can be, such as one with a slipped decimal point."""
    if scale not in ("log", "ct"):
        return None
    values = frame.to_numpy()
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if lowest >= (5 if scale == "ct" else -MOST_CYCLES) and highest <= MOST_CYCLES:
        return None
    seen = np.isfinite(values) & ~np.isin(values, NO_CT_CODES if scale == "ct" else ())
    if not seen.any():
        return None
    wrong = (_odd_in_sample if each_alone else _odd_in_table)(values, seen, scale)
    if not (n_wrong := int(wrong.sum())):
        return None
    cells = sorted(_cell(frame, row, column) for row, column in np.argwhere(wrong))
    log.add(
        "scale",
        f"In {name}, {counted(n_wrong, 'cell')} cannot be among {SCALE_WORDS[scale]}, and "
        f"{'was' if n_wrong == 1 else 'were'} taken as not measured: {listed(cells, 3)}.",
        sure=False,
    )
    return wrong


def _odd_in_sample(values: Floats, seen: Mask, scale: Scale) -> Mask:
    """Going by fixed limits and the sample's own cells. Up to 99, a Ct may be a panel's code."""

    def mostly(cells: Mask) -> Mask:
        counts = np.count_nonzero(seen & cells, axis=1, keepdims=True)
        return np.asarray(2 * counts > seen.sum(axis=1, keepdims=True))

    beyond = np.abs(values) > MOST_CYCLES
    if scale == "ct":
        is_raw = mostly(values >= USUAL_CT)
        beyond = (values >= _LARGEST_LOG) | (values < np.where(is_raw, 0, -MOST_CYCLES))
    return seen & beyond & ~mostly(beyond)


def _odd_in_table(values: Floats, seen: Mask, scale: Scale) -> Mask:
    low, top = bulk_range(values[seen])
    is_raw = scale == "ct" and low >= 0 and np.median(values[seen]) >= USUAL_CT
    least = 0 if is_raw else min(low, -MOST_CYCLES)
    wrong: Mask = seen & ((values < least) | (values > max(top, MOST_CYCLES)))
    if wrong.sum() > 2 * odd_cells(int(seen.sum())):
        wrong[:] = False
    wrong |= stray_cells(values) & (values != 0)
    return wrong


def _cell(frame: pd.DataFrame, row: int, column: int) -> str:
    value = frame.to_numpy()[row, column]
    return f"{value:g} for {frame.columns[column]!r} in sample {frame.index[row]!r}"


def checked(frame: pd.DataFrame, scale: Scale, name: str, log: Log) -> pd.DataFrame:
    """Refuse values that the scale rules out."""
    values = frame.to_numpy()
    low, top = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)

    def refuse(wrong: Mask, what: str, remedy: str) -> InputError:
        n_wrong, example = counted(int(wrong.sum()), "value"), _cell(frame, *np.argwhere(wrong)[0])
        return InputError(f"{name} has {n_wrong} {what}, such as {example}. {remedy}")

    if max(top, -low) > _LARGEST:
        remedy = "Correct them or leave the cells empty."
        raise refuse(np.abs(values) > _LARGEST, "too large to be a measurement", remedy)
    if scale in ("counts", "linear") and low < 0:
        if scale == "counts" or top < 10 * -low:
            remedy = 'Correct them, or give `scale="log"` if the values are logs.'
            raise refuse(values < 0, f"below zero, which {SCALE_WORDS[scale]} cannot be", remedy)
        n_below = counted(int((values < 0).sum()), "value")
        log.add("scale", f"Read {n_below} below zero as zero: at or under the background.")
        return frame.clip(lower=0)
    if scale in ("log", "ct") and top > _LARGEST_LOG:
        what = f"too large for {SCALE_WORDS[scale]}"
        raise refuse(values > _LARGEST_LOG, what, "Check `scale=`.")
    return frame


def customary_codes(cts: Floats) -> tuple[float, ...]:
    """The Cts that mean "not detected" in any table. Among differences of Ct, zero is a value."""
    is_raw = np.count_nonzero(cts >= 10) > 9 * np.count_nonzero((cts < 10) & (cts != 0))
    return tuple(sorted({*NO_CT_CODES, 0.0} if is_raw else NO_CT_CODES))


def without_codes(frame: pd.DataFrame, codes: Sequence[float], log: Log) -> pd.DataFrame:
    """Ct values with a gap wherever the instrument wrote a number for "not detected"."""
    values = frame.to_numpy()
    for code in (*codes, np.inf):
        if (is_code := values == code).any():
            n_cells = counted(int(is_code.sum()), "value")
            log.add("scale", f"Read a Ct of {code:g} as not detected ({n_cells}).")
            frame = frame.mask(is_code)
    return frame


def empty_samples(values: Floats) -> Mask:
    """Samples with nothing measured. Among a few miRNAs, all may truly be undetected."""
    top, low = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    empty: Mask = np.isnan(top) | ((top == 0) & (low == 0))
    return empty if values.shape[1] >= ENOUGH_MIRNAS else np.zeros_like(empty)
