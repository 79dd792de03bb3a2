"""A search of the sample sheet for technical factors that follow the classes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.samples.columns import Texts, distinct, texts, unified, words
from mirsieve.cohort.samples.tcga import barcodes
from mirsieve.core.options.words import LEAST_TYPICAL_CT
from mirsieve.search.dataset import Dataset
from mirsieve.validation.factors import FALSE_ALARMS, UNKNOWN, Factor, binned, examine
from mirsieve.validation.nested import OuterFold

_TECHNICAL = re.compile(
    r"\b(?:batch|plate|machine|instrument|sequencer|platform|scanner|site|cent(?:re|er)|hospital"
    r"|institut(?:e|ion)|lab(?:oratory)?(?= id| name|$)|flow ?cell|run|lane|chip|slide|card|pool"
    r"|cartridge|kit|lot|protocol|operator|technician|extraction|prep(?:aration)?|storage"
    r"|preservation|ffpe|rin|date|tss)(?:e?s|id|no|\d+)?\b"
)
_CLINICAL = re.compile(
    r"\b(?:birth|death|mortal|diagnos|follow|contact|form\b|recurr|relaps|progress|metast|surg"
    r"|treat|therap|chemo|onset|event|visit|stay|admi|outcome|status|score|tumou?r|cancer|disease"
    r"|primary|anatom|biops|resect|body|icd|organ\b|lesion|tissue site)"
)
_ORGAN = re.compile(
    r"\b(?:lung|liver|kidney|breast|colon|rectum|stomach|brain|skin|ovary|pancreas|prostate|bone"
    r"|bladder|cervix|uterus|thyroid|o?esophagus|tongue|node|left|right|upper|lower)\b"
)
_MEASURED = re.compile(r"\b(?:rin|storage)\b")
_MOST_DATES = 12  # with more, dates are grouped into periods


@dataclass(frozen=True, eq=False)
class Screen:
    """The technical factors that were looked at, and those of them that follow the classes."""

    factors: tuple[Factor, ...]
    flagged: tuple[Factor, ...]  # the most predictive first

    @property
    def serious(self) -> tuple[Factor, ...]:
        """The flagged factors to which the panel may owe most of its accuracy."""
        return tuple(factor for factor in self.flagged if factor.explains_panel)


def screen(cohort: Cohort, data: Dataset, folds: Sequence[OuterFold]) -> Screen:
    """Flag factors that predict a class and pass Bonferroni's correction for how many there are.

    A grouping of the samples counts once, and not at all if it is the cohort's batches.
    """
    factors, seen = [], set()
    if cohort.batches is not None:
        seen.add(pd.factorize(cohort.batches.to_numpy()[data.origin])[0].tobytes())
    unnormalised = folds[0].winner.panel.normaliser.method == "none" and len(data.names) > 2
    for name, levels in _candidates(cohort, data, unnormalised):
        grouping = pd.factorize(levels.codes)[0]
        # What was not recorded for a class says nothing of how that class was handled.
        recorded = np.bincount(data.y, np.asarray(levels != UNKNOWN)) > np.bincount(data.y) / 2
        usable = recorded.all() and 0 < grouping.max() < len(grouping) / 2
        if usable and grouping.tobytes() not in seen:
            seen.add(grouping.tobytes())
            factors.append(examine(name, levels, data, folds))
    flagged = [f for f in factors if f.follows_classes(FALSE_ALARMS / len(factors))]
    return Screen(tuple(factors), tuple(sorted(flagged, key=lambda factor: -factor.auc_alone)))


def is_technical(column: str) -> bool:
    """Whether a column's name speaks of how samples were handled, rather than of the patient.

    >>> is_technical("Flow_Cell"), is_technical("tumor_tissue_site"), is_technical("date_of_birth")
    (True, False, False)
    """
    name = words(column)
    return bool(_TECHNICAL.search(name)) and not _CLINICAL.search(name)


def names_tables(cohort: Cohort, column: str) -> bool:
    """Whether the column says which of several expression tables a sample came from."""
    return (
        column in ("source", "table")
        and column in cohort.sheet
        and (distinct(texts(cohort.sheet[column])) <= set(cohort.rows["source"]))
    )


def _candidates(
    cohort: Cohort, data: Dataset, unnormalised: bool
) -> Iterator[tuple[str, pd.Categorical[str]]]:
    sheet = cohort.sheet.iloc[data.origin]
    for column in sorted(set(sheet.columns) - {cohort.label}):
        if is_technical(column) or names_tables(cohort, column):
            values = unified(texts(sheet[column]))
            if not _is_anatomical(column, values):
                yield column, _levels(column, values)
    codes = barcodes(sheet.index.tolist(), sheet.iloc[:, :0])
    sites = [code[0].split("-")[1] if code else None for code in codes]
    yield "TCGA site", _levels("site", sites)
    yield "TCGA plate", _levels("plate", [c[5] if len(c) > 5 else None for c in codes])
    if data.scale == "counts":
        depth = data.values.sum(axis=1)
        gaps = np.isnan(depth)
        depth[gaps] = np.nansum(data.values[gaps], axis=1)
        yield "sequencing depth", binned(depth.round())
    if data.scale == "ct" and unnormalised and np.nanmedian(data.values) >= LEAST_TYPICAL_CT:
        cts = np.where(np.isnan(data.values), np.nanmax(data.values), data.values)
        yield "overall Ct level", binned(cts.mean(axis=1).round(2))


def _is_anatomical(column: str, values: Texts) -> bool:
    known = distinct(values)
    organs = sum(bool(_ORGAN.search(words(value))) for value in known)
    return words(column) == "site" and 2 * organs > len(known)


def _levels(column: str, values: Texts) -> pd.Categorical[str]:
    name, series = words(column), pd.Series(values, dtype=object)
    if len(distinct(values)) > _MOST_DATES:
        if "date" in name:
            dates = pd.to_datetime(series, errors="coerce", format="mixed", utc=True)
            series = (
                dates.dt.year + (dates.dt.dayofyear - 1) / 366 if dates.notna().any() else series
            )
        if "date" in name or _MEASURED.search(name):
            numbers = pd.to_numeric(series, errors="coerce").to_numpy(dtype=np.float64)
            if 2 * np.isfinite(numbers).sum() > series.notna().sum():
                return binned(np.where(np.isfinite(numbers), numbers, np.nan))
    return pd.Categorical([value or UNKNOWN for value in values])
