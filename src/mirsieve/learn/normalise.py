"""Stored values to comparable logs, on which higher always means more RNA.

`learn_normaliser` learns a `Normaliser` from training rows. `normalised_levels` normalises a whole
table, for describing it. `PerMillion` is a quicker way to the logs of the default method, totals.
"""

import math
from collections.abc import Sequence
from statistics import median
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.words import FEW_MIRNAS, LEAST_TYPICAL_CT, Missing, Normalisation, Scale
from mirsieve.core.records import Positions, Record, Vector
from mirsieve.learn.detection import detected, impute_not_run, is_detected
from mirsieve.learn.normalisers import MEAN, MEDIAN_OF_RATIOS, NONE, QUANTILE, TMM, TOTAL, Method
from mirsieve.learn.standardise import fills

METHODS: dict[Normalisation, Method] = {
    "total": TOTAL,
    "tmm": TMM,
    "median-of-ratios": MEDIAN_OF_RATIOS,
    "quantile": QUANTILE,
    "global-mean": MEAN,
    "reference": MEAN,
    "none": NONE,
}

ABUNDANCES = ("counts", "linear")
_FEWEST_RAW_CTS = 10  # their mean is partly signal, but they differ by the amount loaded
_GLOBAL_MEAN_DETECTION = 0.5  # share of samples that must detect a miRNA of the global mean
_LIMIT_SAMPLES = 16  # enough for the median detection limit
_BLOCK = 1 << 17  # values converted at once, few enough to stay in the cache


class Normaliser(Record):
    """What was learned from training rows. It treats each new row alone."""

    scale: Scale
    missing: Missing
    method: Normalisation
    over: Positions  # the columns that set a sample's baseline
    reference: Vector  # the method's own numbers: none, or one for each of those columns
    typical: Vector  # their training means, which stand in for missing values
    pseudocount: float = Field(ge=0)
    last_cycle: float | None  # a higher Ct counts as not detected
    undetected: tuple[float, ...] = ()  # and so do these

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        stores_reference = METHODS[self.method] not in (TOTAL, MEAN, NONE)
        n_references = len(self.over) if stores_reference else 0
        if len(self.typical) != len(self.over) or len(self.reference) != n_references:
            raise ValueError("over, reference and typical differ in length")
        if (self.method == "none") != (len(self.over) == 0):
            raise ValueError("only the method 'none' normalises over no miRNA")
        if not METHODS[self.method].on_logs and self.scale not in ABUNDANCES:
            raise ValueError(f"{self.method} does not apply to {self.scale} values")
        return self

    def apply(
        self,
        values: Floats,
        columns: Ints | None = None,
        rows: Ints | None = None,
        absent: Mask | None = None,
    ) -> Floats:
        """Normalised logs of some ``rows`` and ``columns`` of ``values``; NaN where there is none.

        ``absent`` marks the columns of ``over`` that were not measured at all.
        """
        rows = np.arange(len(values)) if rows is None else rows
        columns = np.arange(values.shape[1]) if columns is None else columns
        method, logs = METHODS[self.method], np.empty((len(rows), len(columns)))
        step = max(_BLOCK // max(len(self.over), len(columns), 1), 1)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            over = self.as_method_takes(_cells(values, rows[part], self.over))
            if absent is not None:
                over[:, absent] = np.nan
            wanted = self.as_method_takes(_cells(values, rows[part], columns))
            normalised = method.apply(self.completed(over), self.reference, wanted)
            if method.on_logs:
                logs[part] = normalised
            else:
                np.log2(np.add(normalised, self.pseudocount, out=logs[part]), out=logs[part])
        return logs

    def as_method_takes(self, values: Floats) -> Floats:
        """Abundances or logs, as the method wants them. May return ``values`` itself."""
        if self.scale == "log":
            return values
        if self.scale == "ct":
            gaps = (values > (self.last_cycle or np.inf)) | np.isin(values, self.undetected)
            return np.where(gaps, np.nan, -values)
        if not values.min(initial=0) >= 0:
            values = (np.fmax if self.missing == "low" else np.maximum)(values, 0.0)
        if not METHODS[self.method].on_logs:
            return values
        shifted = values + self.pseudocount
        return np.log2(np.where(shifted > 0, shifted, np.nan))

    def completed(self, over: Floats) -> Floats:
        """Impute missing baseline miRNAs with their typical values, at the sample's own level."""
        if not np.isnan(over.sum()):
            return over
        present = ~np.isnan(over)
        sample_total = np.ascontiguousarray(np.where(present, over, 0.0)).sum(axis=1, keepdims=True)
        typical_total = np.ascontiguousarray(present * self.typical).sum(axis=1, keepdims=True)
        if METHODS[self.method].on_logs:
            expected = self.typical + (sample_total - typical_total) / present.sum(
                axis=1, keepdims=True
            ).clip(1)
        else:
            expected = self.typical * (
                sample_total / np.where(typical_total > 0, typical_total, 1.0)
            )
        return np.where(present, over, expected)


def _cells(values: Floats, rows: Ints, columns: Ints) -> Floats:
    """``values[rows][:, columns]`` in C order. Whole rows are quicker, unless little is wanted."""
    if 4 * len(columns) < values.shape[1]:
        return np.ascontiguousarray(values[rows[:, None], columns])
    return values[rows].take(columns, axis=1)


def usual_method(values: Floats, scale: Scale) -> Normalisation:
    """The normalisation that values on this scale get unless another is asked for."""
    fewest = 3 if scale == "counts" else FEW_MIRNAS
    if scale == "ct" and values.shape[1] < fewest and np.nanmedian(values) >= LEAST_TYPICAL_CT:
        fewest = _FEWEST_RAW_CTS
    if scale == "log" or values.shape[1] < fewest:
        return "none"
    return "global-mean" if scale == "ct" else "total"


def learn_normaliser(
    values: Floats,
    scale: Scale,
    missing: Missing,
    method: Normalisation | None = None,
    references: Sequence[int] = (),
    undetected: tuple[float, ...] = (),
) -> Normaliser:
    """Learn from training ``values`` (samples, miRNAs).

    ``references`` serve the method so named, and ``undetected`` are Cts that stand for no signal.

    >>> counts = np.array([[10.0, 30.0, 60.0], [20.0, 60.0, 120.0]])
    >>> learn_normaliser(counts, "counts", "low").apply(counts).round(1)
    array([[16.6, 18.2, 19.2],
           [16.6, 18.2, 19.2]])
    """
    method = method or usual_method(values, scale)
    on_logs = METHODS[method].on_logs
    if not on_logs and scale not in ABUNDANCES:
        raise InputError(
            f"{mention('normalise', method)} needs counts or linear values, but these are on the "
            f"{scale} scale. Choose quantile, global-mean, reference or none."
        )
    # Ratios to a reference must not depend on the amount loaded, so they take no fixed limit.
    limited = method != "reference"
    draft = Normaliser.model_construct(
        scale=scale,
        missing=missing,
        method=method,
        pseudocount=_pseudocount(values, on_logs) if limited and scale in ABUNDANCES else 0.0,
        last_cycle=float(np.nanmax(values)) if limited and scale == "ct" else None,
        undetected=undetected,
    )
    pool = _baseline_candidates(values, draft, references)
    taken = draft.as_method_takes(values if len(pool) == values.shape[1] else values[:, pool])
    typical = taken.mean(axis=0)
    if np.isnan(typical).any():
        n_present = np.count_nonzero(~np.isnan(taken), axis=0)
        pool, taken = pool[n_present > 0], taken[:, n_present > 0]
        typical = np.nanmean(taken, axis=0)
        taken = draft.model_copy(update={"typical": typical}).completed(taken)
    used, reference = METHODS[method].learn(taken)
    if method != "none" and not len(used):
        raise InputError(
            f"No miRNA is detected widely enough to normalise by {method}. Check the table and "
            "its scale with `inspect`, or choose another `normalise=`."
        )
    return Normaliser(**dict(draft), over=pool[used], reference=reference, typical=typical[used])


def _baseline_candidates(values: Floats, draft: Normaliser, references: Sequence[int]) -> Ints:
    """The columns from which the draft's method may choose those to normalise over."""
    if draft.method == "none":
        return np.empty(0, np.intp)
    if draft.method == "reference":
        return np.array(references, np.intp)
    if draft.method == "global-mean":
        return np.flatnonzero(detected(values, draft.scale, draft.missing, _GLOBAL_MEAN_DETECTION))
    return np.arange(values.shape[1])


def _pseudocount(values: Floats, in_stored_units: bool) -> float:
    """What is added before taking logs: about one read, per million or in the table's units."""
    totals = values.sum(axis=1)
    if np.isnan(totals).any():
        totals = np.nansum(values, axis=1)
    rows = _across_depths(totals)
    per_million = _one_read(_detection_limits(values[rows], totals[rows]))
    if in_stored_units and len(rows):
        return per_million * float(np.median(totals[rows])) / 1e6
    return per_million


def _across_depths(totals: Floats) -> Ints:
    """A few samples that are not empty, from the shallowest to the deepest."""
    by_depth = totals.argsort(kind="stable")[np.count_nonzero(totals <= 0) :]
    return by_depth[:: 1 + max(len(by_depth) - 1, 0) // _LIMIT_SAMPLES]


def _detection_limits(values: Floats, totals: Floats) -> Floats:
    """Each sample's smallest value per million, or 0 if it detects every miRNA."""
    positive = values > 0
    smallest = np.minimum(np.where(positive, values, np.inf).min(axis=1), totals)
    limits: Floats = smallest * ~positive.all(axis=1) * 1e6 / np.where(totals > 0, totals, 1.0)
    return limits


def _one_read(limits: Floats) -> float:
    """One read per million at the usual depth, whatever the unit, and at least 1.

    It is rounded to a power of two, so that folds mostly agree on it and can share their logs.
    """
    return float(2 ** round(math.log2(max(median(limits.tolist() or [1.0]), 1.0))))


def normalised_levels(
    values: Floats,
    columns: Ints,
    scale: Scale,
    missing: Missing,
    *,
    method: Normalisation | None = None,
    references: Sequence[int] = (),
    filled: bool = True,
    not_run: Mask | None = None,
) -> Floats:
    """Some ``columns`` of ``values`` in logs, on which higher means more RNA.

    ``not_run`` is like ``values``, and marks the missing values that were never measured.
    """
    method = "reference" if references else method
    logs = learn_normaliser(values, scale, missing, method, references).apply(values, columns)
    if filled and not_run is not None:
        impute_not_run(logs, not_run[:, columns], missing)
    for position in np.flatnonzero(np.isnan(logs.sum(axis=0)) & filled):
        column = logs[:, position : position + 1]
        column[np.isnan(column)] = fills(column, missing)[0]
    return logs


def _as_bits(table: Mask) -> NDArray[np.uint64]:
    """(words, rows): each row's entries, 64 to a word."""
    packed = np.zeros((len(table), 8 * math.ceil(table.shape[1] / 64)), np.uint8)
    packed[:, : math.ceil(table.shape[1] / 8)] = np.packbits(table, axis=1)
    return np.ascontiguousarray(packed.view(np.uint64).T)


class PerMillion:
    """A quicker way to normalise by totals, for a table with no missing or negative value.

    Detection and a sample's total owe nothing to other samples. Only the pseudocount is learned,
    from each fold's own training rows, and the logs are kept for each value that it takes.
    """

    def __init__(self, values: Floats, scale: Scale, missing: Missing) -> None:
        self._scale, self._missing = scale, missing
        self._values, self._totals = values, values.sum(axis=1)
        self._has_any: Mask = np.asarray(values.any(axis=0))
        self._seen = _as_bits(is_detected(values, scale).T)
        step = max(_BLOCK // values.shape[1], 1)
        self._blocks = [slice(start, start + step) for start in range(0, len(values), step)]
        limits = (_detection_limits(values[block], self._totals[block]) for block in self._blocks)
        self._limits = np.concatenate(list(limits))
        # Mostly every sample gives the same pseudocount, and then so does every fold.
        self._extremes = {_one_read(limit) for limit in np.sort(self._limits)[[0, -1], None]}
        self._logs: dict[float, Floats] = {}

    def detected(self, rows: Ints, share: float) -> Mask:
        """The miRNAs that are detected in ``share`` of the ``rows``."""
        chosen = np.zeros(len(self._values), np.bool_)
        chosen[rows] = True
        counts = np.bitwise_count(self._seen & _as_bits(chosen[None])).sum(axis=0, dtype=np.int32)
        enough: Mask = counts >= max(share * len(rows), 1)
        return enough

    def normaliser(self, rows: Ints) -> Normaliser:
        """What `learn_normaliser` would learn from these ``rows``, without a copy of them."""
        chosen = np.bincount(rows, minlength=len(self._values))
        means = chosen.astype(np.float64) @ self._values / len(rows)
        return Normaliser(
            scale=self._scale,
            missing=self._missing,
            method="total",
            over=np.flatnonzero(means),
            reference=np.empty(0),
            typical=means[means > 0],
            pseudocount=self._pseudocount(rows),
            last_cycle=None,
        )

    def apply(self, normaliser: Normaliser, columns: Ints, rows: Ints) -> Floats:
        """What a ``normaliser`` by totals gives, without adding up each row again."""
        is_left_out = self._has_any.copy()
        is_left_out[normaliser.over] = False
        totals = self._totals[rows] - self._values[np.ix_(rows, is_left_out)].sum(axis=1)
        table = np.column_stack([_cells(self._values, rows, columns), totals])
        over_totals = normaliser.model_copy(update={"over": np.array([len(columns)])})
        return over_totals.apply(table, np.arange(len(columns)))

    def logs(self, training_rows: Ints) -> Floats:
        """Every sample's normalised logs (samples, miRNAs), in single precision."""
        values = self._values
        pseudocount = self._pseudocount(training_rows)
        if pseudocount not in self._logs:
            logs: Floats = np.empty(values.shape, np.float32, "F")
            factors = 1e6 / np.where(self._totals > 0, self._totals, 1.0)[:, None]
            for block in self._blocks:
                logs[block] = np.log2(values[block] * factors[block] + pseudocount)
            self._logs[pseudocount] = logs
        return self._logs[pseudocount]

    def _pseudocount(self, rows: Ints) -> float:
        if len(self._extremes) == 1:
            return min(self._extremes)
        return _one_read(self._limits[rows[_across_depths(self._totals[rows])]])
