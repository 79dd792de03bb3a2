"""The base of logs, where undoing them gives something that only one base can."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.options.reading import BASES, LogBase
from mirsieve.core.options.words import FEW_MIRNAS
from mirsieve.guess.statistics import FEWEST_TO_JUDGE, evenly_spaced, thinned
from mirsieve.study.cells.cycles import scale_said
from mirsieve.study.files.records import Caption
from mirsieve.study.values.cleaning import bulk_range

_WRITTEN = re.compile(r"(?<![a-z])(?:log[ _-]?(?:base )?(2|10)(?!\d)|ln(?![a-z])|natural log)")
_N_STEPS = 8  # of one read each, which rounding leaves distinct
_ENOUGH_VALUES = 50_000  # more would only take longer


@dataclass(frozen=True)
class Base:
    """A base, and what shows it as the end of a sentence."""

    name: LogBase
    why: str


def proven_base(values: Floats) -> Base | None:
    """The base that gives back reads or their shares. That also proves that higher means more."""
    values = thinned(values, _ENOUGH_VALUES)
    values = np.where(np.abs(values) < 50, values, np.nan)
    for misfit, most, why in (
        (_from_a_million, 0.01, "they add up to a million in each sample"),
        (_from_one_total, 0.01, "they have the same total in each sample"),
        (_from_whole_numbers, 0.08, "they are whole numbers"),
        (_from_even_steps, 0.08, "the lowest rise a read at a time"),
    ):
        misfits = {name: misfit(values, base) for name, base in BASES.items()}
        best, second, _ = sorted(misfits, key=misfits.__getitem__)
        margin = 8 if misfit is _from_one_total else 2
        if misfits[best] < min(most, misfits[second] / margin):
            return Base(best, f"with the logs undone {why}")
    return None


def _totals(values: Floats, base: float) -> Floats:
    """The natural log of each sample's total, with the logs to this base undone."""
    totals: Floats = np.nansum(np.exp(values * math.log(base)), axis=1)
    return np.log(totals[totals > 0])


def _from_a_million(values: Floats, base: float) -> float:
    """How far the totals typically are from a million, as a log ratio."""
    totals = _totals(values, base)
    if values.shape[1] < FEW_MIRNAS or not len(totals):
        return math.inf
    return float(np.median(np.abs(totals - math.log(1e6))))


def _from_one_total(values: Floats, base: float) -> float:
    """How much the totals differ between samples, in the table's own logs."""
    totals = _totals(values, base) / math.log(base)
    if values.shape[1] < FEW_MIRNAS or len(totals) < FEWEST_TO_JUDGE:
        return math.inf
    # Samples that share their highest value, as under a ceiling, share their total for that alone.
    if _median_deviation(np.fmax.reduce(values, axis=1)) <= _median_deviation(totals):
        return math.inf
    return _median_deviation(totals) + 1e-4  # what rounding leaves


def _median_deviation(values: Floats) -> float:
    return float(np.nanmedian(np.abs(values - np.nanmedian(values))))


def _from_whole_numbers(values: Floats, base: float) -> float:
    """Small counts only, which survive the rounding of their logs. By chance this is 0.25."""
    small = values[(values > math.log(2.5, base)) & (values < math.log(16.5, base))]
    counts = base ** small[small != np.rint(small)]
    if len(counts) < 20 or len(np.unique(np.rint(counts))) < 5:
        return math.inf
    return float(np.mean(np.abs(counts - np.rint(counts))))


def _from_even_steps(values: Floats, base: float) -> float:
    """Whatever a sample was scaled by, its lowest values are those of 1, 2, 3... reads."""
    misfits = []
    for sample in values:
        lowest, repeats = np.unique(sample[~np.isnan(sample)], return_counts=True)
        # Logs that were merely rounded rise by even steps as they are.
        if len(lowest) > _N_STEPS and repeats[: _N_STEPS + 1].mean() >= 3:
            undone, stored = (np.diff(levels[: _N_STEPS + 1]) for levels in (base**lowest, lowest))
            misfit = _unevenness(undone)
            misfits.append(misfit if misfit < _unevenness(stored) / 2 else math.inf)
    return float(np.median(misfits)) if 2 * len(misfits) >= len(values) else math.inf


def _unevenness(steps: Floats) -> float:
    return float(np.mean(np.abs(steps / np.median(steps) - 1)))


def written_base(captions: Sequence[Caption]) -> Base | None:
    """The base that the words around a table name, if they name only one."""
    named: dict[LogBase, Caption] = {
        name: caption
        for caption in captions
        for digits in _WRITTEN.findall(caption.text.casefold())
        for name in BASES
        if name == (digits or "e")
    }
    if turned := [caption for caption in captions if scale_said(caption.text) == "log"]:
        named = named or {"2": turned[0]}  # a cycle is a doubling, so -dCt is a log to base 2
    if len(named) != 1:
        return None
    name, caption = named.popitem()
    return Base(name, said_by(caption))


def said_by(caption: Caption) -> str:
    """A caption as the end of a sentence."""
    place = {"sheet": "sheet's name", "file": "file's name"}.get(caption.place, caption.place)
    return f"the {place} says so"


def base_by_range(values: Floats) -> Base | None:
    """Logs to base 2, if in any other they would span more than any platform measures."""
    values = thinned(values, _ENOUGH_VALUES)
    known = values[np.isfinite(values)]
    low, top = bulk_range(known) if known.size else (0.0, 0.0)
    if max(top, top - low) <= math.log(1e6):
        return None
    return Base("2", "in any other they would reach beyond a million")


def is_standardised(values: Floats) -> bool:
    """Whether each sample, or each miRNA, has a mean of 0 and a deviation of 1."""
    for all_lines in (values, values.T):
        some = evenly_spaced(all_lines, 25)  # it holds of all or of none
        lines = np.where(np.isfinite(some), some, np.nan)
        lines = lines[np.count_nonzero(~np.isnan(lines), axis=1) >= FEWEST_TO_JUDGE]
        if len(lines) >= 3:
            off = np.abs(np.nanmean(lines, axis=1)) + np.abs(np.nanstd(lines, axis=1, ddof=1) - 1)
            if np.median(off) < 0.06:
                return True
    return False
