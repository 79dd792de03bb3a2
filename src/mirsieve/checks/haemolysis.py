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
from mirsieve.cohort.samples.columns import texts, words
from mirsieve.core.wording import listed
from mirsieve.mirnas.names import identities, stem

SOURCES = (
    "Shah, Soon and Marsh (2016), PLoS ONE 11:e0153200, for the ratio and its limit in qPCR",
    "Kirschner et al. (2011), PLoS ONE 6:e24145, for miR-16 and miR-451",
    "Kirschner et al. (2013), doi:10.3389/fgene.2013.00094, for miR-17, -21, -92a and -106a",
    "Pritchard et al. (2012), Cancer Prevention Research 5:492, for miRNAs that abound in red "
    "cells, as miR-486 does",
    "the DraculR signature of Smith et al. (2022), doi:10.3390/genes13071288, for the others",
)
# Each miRNA that rises with haemolysis, by the arm that does.
_FOLLOWERS = {
    "5p": "16 17 20b 21 30c 106a 142 182 183 186 191 192 194 324 425 451 451a 486 532 660",
    "3p": "19b 25 92a 106b 140 363",
}
_ARMS = {f"mir-{number}": arm for arm, listed in _FOLLOWERS.items() for number in listed.split()}

_RED_CELL, _STEADY = ("mir-451a", "mir-451"), "mir-23a"
_MOST_CYCLES = 7.0
_DEVIATIONS, _LEAST_EXCESS = 3.5, 1.0  # above the median, where there is no published limit

_SPECIMEN = re.compile(r"tissue|source|specimen|material|fluid|matrix|sample type|title")
_BLOOD = re.compile(r"\b(?:serum|plasma(?! cell)|blood(?! vessel))\b")
_OF_BLOOD, _OF_TISSUE = (*_RED_CELL, "mir-486"), ("mir-125b", "mir-145", "mir-199a")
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
    sources: tuple[str, ...] = SOURCES

    @property
    def follows_classes(self) -> bool:
        """Whether the classes differ in their score."""
        return self.factor is not None and self.factor.follows_classes(FALSE_ALARMS)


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
        if found.follows_classes:
            parts.append(f"That ratio follows {terms.noun}. {found.factor.in_words(terms)}")
            explains = found.factor.explains_panel
    if found.members:
        parts.append(f"In the panel and known to rise with haemolysis: {listed(found.members)}.")
    status: Status = "note" if n_affected or found.members or not found.factor else "ok"
    if found.follows_classes or (n_affected and found.members):
        status = "warning"
    figures = ("evidence", "ratio", "limit", "follows_classes", "members", "sources")
    return Finding(
        "haemolysis",
        "Haemolysis",
        status,
        " ".join(parts),
        in_verdict=status == "warning",
        confounders=("haemolysis",) if explains else (),
        summary={name: getattr(found, name) for name in figures} | {"n_haemolysed": n_affected},
        tables={"haemolysis": found.table},
        details=found,
    )


def _measured(context: Context) -> Haemolysis | None:
    """Score each sample by miR-451a over miR-23a. None unless the samples come from blood."""
    cohort, data, levels = context.cohort, context.data, context.levels
    falling = np.argsort(-levels.logs.mean(axis=0), kind="stable")
    # Of a stem's arms and copies, the most abundant stands for it.
    stems = [stem(data.names[column]) for column in levels.columns[falling]]
    ranks = {name: rank for rank, name in reversed(list(enumerate(stems)))}
    place = {name: falling[rank] for name, rank in ranks.items()}
    evidence = _said_in_sheet(cohort.sheet) or _seen_in_profile(ranks, len(stems))
    if evidence is None:
        return None
    members = known_followers(context.panel.mirnas)
    red = next((place[name] for name in _RED_CELL if name in place), None)
    if red is None or _STEADY not in place:
        table = pd.DataFrame(columns=["label", "score", "haemolysed"]).rename_axis("sample")
        return Haemolysis(evidence, None, table, None, None, members)
    scores = levels.logs[:, red] - levels.logs[:, place[_STEADY]]
    limit = _MOST_CYCLES
    if data.scale != "ct":
        spread = 1.4826 * np.median(np.abs(scores - np.median(scores)))
        limit = float(np.median(scores) + max(_DEVIATIONS * spread, _LEAST_EXCESS))
    labels = np.array(data.outcome.stratum_names, dtype=object)[data.outcome.strata]
    table = pd.DataFrame(
        {"label": labels, "score": scores, "haemolysed": scores > limit},
        index=context.samples,
    )
    ratio = " / ".join(data.names[levels.columns[at]] for at in (red, place[_STEADY]))
    factor = examine("the red-cell ratio", binned(scores), context)
    return Haemolysis(evidence, ratio, table, limit, factor, members)


def known_followers(mirnas: Sequence[str]) -> tuple[str, ...]:
    """Those that are reported to rise with haemolysis. A name without an arm counts.

    >>> known_followers(["hsa-miR-16-5p", "hsa-miR-16-2-3p", "hsa-mir-92a-1", "miR-122-5p"])
    ('hsa-miR-16-5p', 'hsa-mir-92a-1')
    """
    return tuple(
        name
        for name, one in zip(mirnas, identities(mirnas), strict=True)
        if stem(name) in _ARMS
        and set(re.findall(r"-([35]p|star)\b", one.name)) <= {_ARMS[stem(name)]}
    )


def _said_in_sheet(sheet: pd.DataFrame) -> str | None:
    for column in sorted(sheet.columns):
        if _SPECIMEN.search(words(column)):
            kinds: Counter[str] = Counter()
            for value, count in Counter(texts(sheet[column])).items():
                if found := _BLOOD.search(words(value or "")):
                    kinds[found[0]] += count
            if kinds.total() >= 0.8 * len(sheet):
                return f"the column {column!r} says {' or '.join(sorted(kinds))}"
    return None


def _seen_in_profile(ranks: dict[str, int], n_mirnas: int) -> str | None:
    """Tissue holds red cells too, but beside the miRNAs of its own stroma.

    Ranks serve on any platform and in any base of logarithm.
    """
    red, tissue = (
        min(ranks.get(name, n_mirnas) for name in names) for names in (_OF_BLOOD, _OF_TISSUE)
    )
    if red < _ABUNDANT and tissue >= _SCARCE:
        return "red cells' miRNAs are among the most abundant, far above those of solid tissue"
    return None
