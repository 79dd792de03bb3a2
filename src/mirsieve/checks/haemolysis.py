"""Red cells' miRNAs in samples from blood."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.checks.base import Context, Finding, Status
from mirsieve.checks.factors import FALSE_ALARMS, Factor, binned, examine
from mirsieve.core.wording import listed
from mirsieve.mirnas import columns_of
from mirsieve.mirnas.haemolysis import RED_CELL, SOURCES, known_followers
from mirsieve.readers import heading_words
from mirsieve.study.profiles import ColumnProfile

_RATIO_SOURCE = (
    "Shah, Soon and Marsh (2016), PLoS ONE 11:e0153200, for the ratio and its limit in qPCR"
)
_STEADY = "miR-23a-3p"
_MOST_CYCLES = 7.0
_DEVIATIONS, _LEAST_EXCESS = 3.5, 1.0  # above the median, where there is no published limit

_SPECIMEN = re.compile(r"tissue|source|specimen|material|fluid|matrix|sample type|title")
_BLOOD = re.compile(r"\b(?:serum|plasma(?! cell)|blood(?! vessel))\b")
_OF_BLOOD = (RED_CELL, "miR-486-5p")
_OF_TISSUE = ("miR-125b-5p", "miR-145-5p", "miR-199a-3p", "miR-199a-5p")
_ABUNDANT, _SCARCE = 10, 40  # ranks


@dataclass(frozen=True, eq=False)
class Haemolysis:
    """Signs of burst red cells, in a cohort that comes from blood."""

    evidence: str  # why the samples are taken to come from blood
    ratio: str | None  # the two miRNAs whose log ratio is the score; None if the table lacks one
    table: pd.DataFrame  # by ``sample``: ``label``, ``score`` and ``haemolysed``; empty without one
    limit: float | None  # the score above which a sample counts as haemolysed
    factor: Factor | None  # the score against the classes
    members: tuple[str, ...]  # the panel's miRNAs that are known to rise with haemolysis
    sources: tuple[str, ...] = (_RATIO_SOURCE, *SOURCES)

    @property
    def follows_outcome(self) -> bool:
        """Whether the score goes with the outcome."""
        return self.factor is not None and self.factor.follows_outcome(FALSE_ALARMS)


def run(context: Context) -> Finding | None:
    """Haemolysed samples, and the panel's exposure to them."""
    if (found := _measured(context)) is None:
        return None
    terms, n_affected = context.data.outcome.terms, int(found.table["haemolysed"].sum())
    parts, explains = ["The samples seem to come from blood."], False
    if found.factor is None:
        parts.append("Without miR-451a and miR-23a, haemolysis cannot be measured.")
    else:
        parts.append(
            f"By the red-cell ratio (miR-451a over miR-23a), {n_affected or 'none'} of "
            f"{len(found.table):,} {'stand' if n_affected > 1 else 'stands'} out as haemolysed."
        )
        if found.follows_outcome:
            parts.append(f"That ratio follows {terms.noun}. {found.factor.in_words(terms)}")
            explains = found.factor.explains_panel
    if found.members:
        parts.append(f"In the panel and known to rise with haemolysis: {listed(found.members)}.")
    status: Status = "note" if n_affected or found.members or not found.factor else "ok"
    if found.follows_outcome or (n_affected and found.members):
        status = "warning"
    figures = ("evidence", "ratio", "limit", "members", "sources")
    return Finding(
        "haemolysis",
        "Haemolysis",
        status,
        " ".join(parts),
        in_verdict=status == "warning",
        confounders=("haemolysis",) if explains else (),
        summary={name: getattr(found, name) for name in figures}
        | {"follows_classes": found.follows_outcome, "n_haemolysed": n_affected},
        tables={"haemolysis": found.table},
        details=found,
    )


def _measured(context: Context) -> Haemolysis | None:
    """Score each sample by miR-451a over miR-23a. None unless the samples come from blood."""
    cohort, data, levels = context.cohort, context.data, context.levels
    falling = np.argsort(-levels.logs.mean(axis=0), kind="stable")
    names = [data.names[column] for column in levels.columns[falling]]
    evidence = _said_in_sheet(cohort.profiles) or _seen_in_profile(names)
    if evidence is None:
        return None
    members = known_followers(context.panel.mirnas)
    # Of several columns for a miRNA, the most abundant stands for it.
    pair = [name for mirna in (RED_CELL, _STEADY) for name in columns_of(mirna, names)[:1]]
    if len(pair) < 2:
        table = pd.DataFrame(columns=["label", "score", "haemolysed"]).rename_axis("sample")
        return Haemolysis(evidence, None, table, None, None, members)
    red, steady = (levels.logs[:, falling[names.index(name)]] for name in pair)
    scores = red - steady
    limit = _MOST_CYCLES
    if data.scale != "ct":
        spread = 1.4826 * np.median(np.abs(scores - np.median(scores)))
        limit = float(np.median(scores) + max(_DEVIATIONS * spread, _LEAST_EXCESS))
    labels = np.array(data.outcome.stratum_names, dtype=object)[data.outcome.strata]
    table = pd.DataFrame(
        {"label": labels, "score": scores, "haemolysed": scores > limit},
        index=context.samples,
    )
    ratio = " / ".join(pair)
    factor = examine("the red-cell ratio", binned(scores), context)
    return Haemolysis(evidence, ratio, table, limit, factor, members)


def _said_in_sheet(columns: Sequence[ColumnProfile]) -> str | None:
    for column in columns:
        if column.in_sheet and _SPECIMEN.search(heading_words(column.name)):
            kinds: Counter[str] = Counter()
            for value, count in zip(column.levels, column.sizes.tolist(), strict=True):
                if found := _BLOOD.search(heading_words(value)):
                    kinds[found[0]] += count
            if kinds.total() >= 0.8 * len(column.codes):
                return f"the column {column.name!r} says {' or '.join(sorted(kinds))}"
    return None


def _seen_in_profile(falling: list[str]) -> str | None:
    """Tissue holds red cells too, but beside the miRNAs of its own stroma.

    Ranks serve on any platform and in any base of logarithm.
    """
    is_red = any(columns_of(mirna, falling[:_ABUNDANT]) for mirna in _OF_BLOOD)
    if not is_red or len(falling) < _SCARCE:
        return None
    if any(columns_of(mirna, falling[:_SCARCE]) for mirna in _OF_TISSUE):
        return None
    return "red cells' miRNAs are among the most abundant, far above those of solid tissue"
