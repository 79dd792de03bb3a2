"""One table's values, checked against their scale and with "not detected" made a gap."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.cohort.values.scale import (
    SCALE_WORDS,
    guess_missing,
    guess_scale,
    possible_scales,
)
from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Missing, Scale
from mirsieve.core.wording import counted
from mirsieve.readers import ExpressionTable

_LARGEST = 1e30
_LARGEST_LOG = 100
_ENOUGH_MIRNAS = 10


def settle_scale(
    values: Sequence[Floats],
    tables: Sequence[ExpressionTable],
    options: LoadOptions,
    log: Log,
    panel_scale: Scale | None,
) -> Scale:
    """The scale of all tables, as the user, else the producer, else the values say."""
    scales: dict[str, Scale] = {}
    for own, table in zip(values, tables, strict=True):
        name = table.source.name
        scales[name] = options.scale or table.scale or guess_scale(own, panel_scale, name)
        why = "known from the format" if table.scale else "judged by their range"
        if scales[name] == "log" and not table.scale and (own < 0).any():
            why += '; if they are differences of Ct, give `scale="ct"`'
        whose = f" in {name}" if len(tables) > 1 else ""
        held = f"{SCALE_WORDS[scales[name]]}{whose}"
        log.add("scale", f"{held[0].upper()}{held[1:]}, {'as given' if options.scale else why}.")
    if options.scale and len(tables) > 1:
        # One `scale=` may settle a doubt, but cannot make logs of one table and counts of another.
        possible = dict(zip(scales, map(possible_scales, values), strict=True))
        if not set.intersection(*map(set, possible.values())):
            scales = {name: found[0] for name, found in possible.items()}
    if len(kinds := set(scales.values())) > 1:
        each = "; ".join(f"{name} holds {SCALE_WORDS[scale]}" for name, scale in scales.items())
        also = ', or give `scale="linear"` to take them as they are'
        raise InputError(
            f"The tables are on different scales: {each}. Put them on one scale"
            f"{also if kinds == {'counts', 'linear'} else ''}."
        )
    return kinds.pop()


def refuse_unlike_logs(values: Floats, origins: Sequence[str]) -> None:
    """Logs to base 2 spread 1.4 times as far as natural logs, and 3.3 times as far as base 10."""
    if values.shape[1] < _ENOUGH_MIRNAS:
        return
    spreads = pd.DataFrame(values).std(axis=1).groupby(np.array(origins)).median()
    if spreads.max() > 1.35 * spreads.min():
        raise InputError(
            f"The logs in {spreads.idxmax()} and {spreads.idxmin()} seem to differ in base or "
            f"normalisation: over the same miRNAs, a sample's standard deviation is "
            f"{spreads.max():.2g} in one and {spreads.min():.2g} in the other. Put them on one "
            'scale, or give `scale="log"` to take them as they are.'
        )


def checked(frame: pd.DataFrame, scale: Scale, name: str, log: Log) -> pd.DataFrame:
    """Refuse values that the scale rules out."""
    values = frame.to_numpy()
    low, top = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)

    def refuse(wrong: Mask, what: str, remedy: str) -> InputError:
        row, column = np.argwhere(wrong)[0]
        return InputError(
            f"{name} has {counted(int(wrong.sum()), 'value')} {what}, such as "
            f"{values[row, column]:g} for {frame.columns[column]!r} in sample "
            f"{frame.index[row]!r}. {remedy}"
        )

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


def without_codes(frame: pd.DataFrame, codes: Sequence[float], log: Log) -> pd.DataFrame:
    """Ct values with a gap wherever the instrument wrote a number for "not detected"."""
    values = frame.to_numpy()
    for code in (*codes, np.inf):
        if (found := values == code).any():
            n_found = counted(int(found.sum()), "value")
            log.add("scale", f"Read a Ct of {code:g} as not detected ({n_found}).")
            frame = frame.mask(found)
    return frame


def settle_missing(
    values: Floats, scale: Scale, declared: Missing | None, options: LoadOptions, log: Log
) -> Missing:
    """What a gap means, as the user, else the producer, else the gaps' pattern says."""
    missing = options.missing or declared or guess_missing(values, scale)
    if n_gaps := int(np.isnan(values).sum()):
        meaning = "not detected" if missing == "low" else "not measured, so imputed"
        if options.missing or declared:
            why = "as given" if options.missing else "going by the format"
        else:
            why = "going by the scale and where they fall; `missing=` overrides this"
        share = f"{n_gaps / values.size:.1%}"
        log.add("scale", f"{counted(n_gaps, 'gap')} ({share} of the values): {meaning}, {why}.")
    return missing


def empty_samples(values: Floats, scale: Scale) -> Mask:
    """Samples with nothing measured. Among a few miRNAs, all may truly be undetected."""
    top, low = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    empty: Mask = np.isnan(top) | ((top == 0) & (low == 0))
    return empty if values.shape[1] >= _ENOUGH_MIRNAS else np.zeros_like(empty)
