"""Red cells' miRNAs in samples from blood."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.wording import listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import (
    FALSE_ALARMS,
    MAD_TO_DEVIATION,
    Association,
    Factor,
    binned,
    examine,
)
from mirsieve.mirnas import columns_of
from mirsieve.mirnas.abundance import RED_CELL, SOURCES, known_followers
from mirsieve.mirnas.mirbase import proper_names
from mirsieve.outcomes.base import Terms
from mirsieve.study.cells.text import heading_words
from mirsieve.study.samples.profiles import ColumnProfile

_RATIO_SOURCE = (
    "Shah, Soon and Marsh (2016), PLoS ONE 11:e0153200, for the ratio and its limit in qPCR"
)
_STEADY = "miR-23a-3p"
_MOST_CYCLES = 7.0  # the limit in that source
_DEVIATIONS, _LEAST_EXCESS = 3.5, 1.0  # above the median, where there is no published limit
_ALPHA = 0.05  # one planned question, which readers of a study of blood will ask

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
    p_value: float = 1.0  # of no link between the outcome and the score, or being haemolysed
    sources: tuple[str, ...] = (_RATIO_SOURCE, *SOURCES)

    @property
    def follows_outcome(self) -> bool:
        """Whether haemolysis differs with the outcome."""
        return self.p_value < _ALPHA

    @property
    def n_haemolysed(self) -> int:
        """The samples above the limit."""
        return int(self.table["haemolysed"].sum())

    @property
    def explains_panel(self) -> bool:
        """Whether it follows the outcome, and the panel has little left with it held equal."""
        factor = self.factor
        return factor is not None and factor.follows_outcome(FALSE_ALARMS) and factor.explains_panel


def check_haemolysis(context: Context) -> Finding | None:
    """Haemolysed samples, whether they go with the outcome, and the panel's exposure to them."""
    if (blood := _measured(context)) is None:
        return None
    status = _status(blood)
    figures = ("evidence", "ratio", "limit", "members", "sources")
    return Finding(
        "haemolysis",
        "Haemolysis",
        status,
        " ".join(_sentences(blood, context.data.outcome.terms)),
        in_verdict=status == "warning" or blood.follows_outcome,
        confounders=("haemolysis",) if blood.explains_panel else (),
        summary={name: getattr(blood, name) for name in figures}
        | {"follows_classes": blood.follows_outcome, "n_haemolysed": blood.n_haemolysed}
        | {"p_value": None if blood.factor is None else blood.p_value},
        tables={"haemolysis": blood.table},
        details=blood,
    )


def _status(blood: Haemolysis) -> Status:
    is_present = blood.n_haemolysed > 0 or blood.follows_outcome
    if blood.explains_panel or blood.p_value < FALSE_ALARMS or (is_present and blood.members):
        return "warning"
    return "note" if is_present or blood.members or blood.factor is None else "ok"


def _sentences(blood: Haemolysis, terms: Terms) -> Iterator[str]:
    yield "The samples seem to come from blood."
    if blood.factor is None:
        yield "Without miR-451a and miR-23a, haemolysis cannot be measured."
    else:
        by_label = blood.table.groupby("label")
        n_affected = blood.n_haemolysed
        shares = (f"{label} {rows['haemolysed'].sum()} of {len(rows)}" for label, rows in by_label)
        yield (
            f"By the red-cell ratio (miR-451a over miR-23a), {n_affected or 'none'} of "
            f"{len(blood.table):,} {'stand' if n_affected > 1 else 'stands'} out as haemolysed"
            f"{f' ({listed(shares, 6)})' if n_affected and by_label.ngroups > 1 else ''}."
        )
        if blood.follows_outcome:
            chance = "p < 0.001" if blood.p_value < 0.001 else f"p = {blood.p_value:.2g}"
            yield f"Haemolysis differs with {terms.noun} ({chance})."
            yield blood.factor.in_words(terms)
    if blood.members:
        names = list(proper_names(blood.members).values())
        yield f"In the panel and known to rise with haemolysis: {listed(names)}."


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
        spread = MAD_TO_DEVIATION * np.median(np.abs(scores - np.median(scores)))
        limit = float(np.median(scores) + max(_DEVIATIONS * spread, _LEAST_EXCESS))
    labels = np.array(data.outcome.stratum_names, dtype=object)[data.outcome.strata]
    table = pd.DataFrame(
        {"label": labels, "score": scores, "haemolysed": scores > limit},
        index=context.samples,
    )
    ratio = " / ".join(pair)
    factor = examine("the red-cell ratio", binned(scores), context)
    # A shift of all samples shows in the ranks, and a few burst ones in the count over the limit.
    test, is_over = Association.of(data), scores > limit
    p_values = [test.trend_p_value(scores), test.p_value(is_over.astype(np.intp))]
    p_value = min(min(p_values) * (2 if is_over.any() else 1), 1.0)
    return Haemolysis(evidence, ratio, table, limit, factor, members, p_value)


def _said_in_sheet(columns: Sequence[ColumnProfile]) -> str | None:
    """The evidence, if a column on the specimen says that most samples are of blood."""
    for column in columns:
        if column.in_sheet and _SPECIMEN.search(heading_words(column.name)):
            kinds: Counter[str] = Counter()
            for value, count in zip(column.levels, column.sizes.tolist(), strict=True):
                if match := _BLOOD.search(heading_words(value)):
                    kinds[match[0]] += count
            if kinds.total() >= 0.8 * len(column.codes):
                return f"the column {column.name!r} says {' or '.join(sorted(kinds))}"
    return None


def _seen_in_profile(falling: list[str]) -> str | None:
    """The evidence, if the miRNAs, most abundant first, are those of blood.

    Tissue holds red cells too, but beside the miRNAs of its own stroma. Ranks serve on any platform
    and in any base of logarithm.
    """
    is_red = any(columns_of(mirna, falling[:_ABUNDANT]) for mirna in _OF_BLOOD)
    if not is_red or len(falling) < _SCARCE:
        return None
    if any(columns_of(mirna, falling[:_SCARCE]) for mirna in _OF_TISSUE):
        return None
    return "red cells' miRNAs are among the most abundant, far above those of solid tissue"
