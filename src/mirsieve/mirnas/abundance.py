"""Where miRNAs abound: typical levels in tissue, a precursor's dominant arm, and red cells."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

from mirsieve.mirnas.mirbase import (
    HUMAN,
    Entry,
    by_accession,
    entries,
    known_species,
    meanings,
    name_key,
    plain_identities,
)
from mirsieve.mirnas.names import Identity, Level, identities, merged_parts, stem

# The name up to its arm, and without the letter that one species has and another lacks.
_UP_TO_ARM = re.compile(r"(.*?-[35]p)-.*")
_FIRST_COPY = re.compile(r"(?<=\d)a(?=-|$)")


@cache
def _levels() -> dict[str, float]:
    words = files("mirsieve.mirnas").joinpath("data/abundance.tsv").read_text().split()
    return dict(zip(words[::2], map(float, words[1::2]), strict=True))


def level_of(entry: Entry) -> float:
    """A human entry's mean log2(reads per million + 1) in TCGA; NaN if that did not count it."""
    return _levels().get(entry.accession, math.nan)


def typical_abundance(names: Iterable[str]) -> list[float]:
    """For each name of one table, the mean log2(reads per million + 1) in TCGA's tissues.

    Another animal's miRNA has its human namesake's level, and a merged probe that of its most
    abundant part. It is NaN where there is none.

    >>> [round(level) for level in typical_abundance(["miR-21-5p", "mmu-miR-21a-3p", "miR-3153"])]
    [17, 11, 0]
    """
    names = list(names)
    known = entries(names)
    levels = [level_of(known[name]) if name in known else math.nan for name in names]
    for at, name in enumerate(names):
        if math.isnan(levels[at]):
            parts = [known[name].name] if name in known else merged_parts(name)
            found = [level_of(entry) for one in plain_identities(parts) for entry in _human(one)]
            levels[at] = max((one for one in found if not math.isnan(one)), default=math.nan)
    return levels


def _human(one: Identity) -> list[Entry]:
    if not one.familiar or (one.species and one.species not in known_species()):
        return []
    name = _UP_TO_ARM.sub(r"\1", one.name)
    spellings = (replace(one, name=key, accession="") for key in (name, _FIRST_COPY.sub("", name)))
    return next(filter(None, (meanings(spelling, HUMAN) for spelling in spellings)), [])


def dominant_arm(precursor: Entry) -> Entry | None:
    """The product that a precursor's reads mostly are; None where nothing shows which.

    It is the only product, else the most abundant in TCGA, else the one that was named without
    an arm or a star, which is how miRBase used to mark it.

    >>> dominant_arm(by_accession("MI0000077")).name
    'hsa-miR-21-5p'
    """
    arms = [entry for entry in map(by_accession, precursor.arms) if entry]
    levels = [_levels().get(entry.accession, 0.0) for entry in arms]
    arms = [entry for entry, level in zip(arms, levels, strict=True) if level == max(levels)]
    if len(arms) > 1:
        marks = ("-5p", "-3p", "-star")
        arms = [one for one in arms if not all(name_key(old).endswith(marks) for old in one.names)]
    return arms[0] if len(arms) == 1 else None


def assay_targets(names: Iterable[str], level: Level = "") -> dict[str, Entry]:
    """For each name of one table, the mature miRNA that it is or whose precursor it is, if known.

    >>> assay_targets(["hsa.mir.126"])["hsa.mir.126"].name
    'hsa-miR-126-3p'
    """
    mature = {
        name: entry if entry.level == "mature" else dominant_arm(entry)
        for name, entry in entries(names, level=level).items()
    }
    return {name: entry for name, entry in mature.items() if entry}


SOURCES = (
    "Kirschner et al. (2011), PLoS ONE 6:e24145, for miR-16 and miR-451",
    "Kirschner et al. (2013), doi:10.3389/fgene.2013.00094, for miR-17, -21, -92a and -106a",
    "Pritchard et al. (2012), Cancer Prevention Research 5:492, for miRNAs that abound in red "
    "cells, as miR-486 does",
    "the DraculR signature of Smith et al. (2022), doi:10.3390/genes13071288, for the others",
)
RED_CELL = "miR-451a"  # which no other cell has much of
# Each miRNA that rises with haemolysis, by the arm that does.
_FOLLOWERS = {
    "5p": "16 17 20b 21 30c 106a 142 182 183 186 191 192 194 324 425 451 451a 486 532 660",
    "3p": "19b 25 92a 106b 140 363",
}
_ARMS = {f"mir-{number}": arm for arm, listed in _FOLLOWERS.items() for number in listed.split()}


def known_followers(mirnas: Sequence[str]) -> tuple[str, ...]:
    """Those that are reported to rise with haemolysis, under any name or in a merged probe.

    A precursor counts, and so does a name whose arm is not known.

    >>> known_followers(["MIMAT0000069", "hsa-miR-16-2-3p", "hsa-mir-92a-1", "miR-122-5p"])
    ('MIMAT0000069', 'hsa-mir-92a-1')
    """
    parts = [(name, part) for name in mirnas for part in merged_parts(name)]
    known = entries(part for _, part in parts)
    present = [known[part].name if part in known else part for _, part in parts]
    following = (
        name
        for (name, _), own, one in zip(parts, present, identities(present), strict=True)
        if stem(own) in _ARMS
        and set(re.findall(r"-([35]p|star)\b", one.name)) <= {_ARMS[stem(own)]}
    )
    return tuple(dict.fromkeys(following))
