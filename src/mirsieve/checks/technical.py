"""A search of the sample sheet for technical factors that follow the classes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.checks.base import Context, Finding, Status
from mirsieve.checks.factors import FALSE_ALARMS, UNKNOWN, Factor, binned, examine
from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.samples.columns import Texts, distinct, texts, unified, words
from mirsieve.cohort.samples.tcga import barcodes
from mirsieve.core.mentions import mention
from mirsieve.core.options.words import LEAST_TYPICAL_CT
from mirsieve.core.wording import listed
from mirsieve.search.dataset import Dataset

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
_NOTABLE_LOSS = 0.05  # of AUC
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


def run(context: Context) -> Finding | None:
    """Beside batches, only factors that undo the panel are a finding."""
    found, cohort, terms = screen(context), context.cohort, context.data.outcome.terms
    status: Status
    by_table = names_tables(cohort, context.data.outcome.name)
    if by_table:
        status, line = (
            "warning",
            (
                "The classes are the input tables, so any difference in how those were made counts "
                "as signal."
            ),
        )
    elif cohort.batches is not None and cohort.batches.nunique() > 1 and not found.serious:
        return None
    elif not found.factors:
        status, line = (
            "note",
            (
                "No batch, plate, site or the like divides these samples, so batch effects could "
                "not "
                "be checked. If there were batches, name their column with `batch=`."
            ),
        )
    elif not found.flagged:
        names = listed((factor.name for factor in found.factors), joiner="or")
        status, line = "ok", f"There is no clear link between {terms.noun} and {names}."
    else:
        worst = min(found.serious or found.flagged, key=lambda factor: factor.auc_within or 0.0)
        names = listed(one.name for one in found.flagged)
        line = f"{terms.noun.capitalize()} goes with {names}. {worst.in_words(terms)}"
        if worst.name in cohort.sheet and worst.separable:
            line += f" To allow for it, fit again with {mention('batch', worst.name)}."
        loses = (worst.auc_within or 0.0) < worst.auc_across - _NOTABLE_LOSS
        status = "warning" if found.serious or loses else "note"
    rows = [one.figures() | {"flagged": one in found.flagged} for one in found.factors]
    return Finding(
        "technical",
        "Technical factors",
        status,
        line,
        in_verdict=by_table or bool(found.flagged),
        confounders=tuple(one.name for one in found.serious[:1]),
        summary=rows,
        tables={"technical": pd.DataFrame(rows)},
        details=found,
    )


def screen(context: Context) -> Screen:
    """Flag factors that predict a class and pass Bonferroni's correction for how many there are.

    A grouping of the samples counts once, and not at all if it is the cohort's batches.
    """
    cohort, data, factors, seen = context.cohort, context.data, [], set()
    if cohort.batches is not None:
        seen.add(pd.factorize(cohort.batches.to_numpy()[data.origin])[0].tobytes())
    unnormalised = context.panel.normaliser.method == "none" and len(data.names) > 2
    for name, groups in _candidates(cohort, data, unnormalised):
        grouping = pd.factorize(groups.codes)[0]
        # What was not recorded for a class says nothing of how that class was handled.
        recorded = (
            np.bincount(data.outcome.strata, np.asarray(groups != UNKNOWN))
            > np.bincount(data.outcome.strata) / 2
        )
        usable = recorded.all() and 0 < grouping.max() < len(grouping) / 2
        if usable and grouping.tobytes() not in seen:
            seen.add(grouping.tobytes())
            factors.append(examine(name, groups, context))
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
                yield column, _groups(column, values)
    codes = barcodes(sheet.index.tolist(), sheet.iloc[:, :0])
    sites = [code[0].split("-")[1] if code else None for code in codes]
    yield "TCGA site", _groups("site", sites)
    yield "TCGA plate", _groups("plate", [c[5] if len(c) > 5 else None for c in codes])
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


def _groups(column: str, values: Texts) -> pd.Categorical[str]:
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
