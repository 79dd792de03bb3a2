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
    return [_typical_level(name, known.get(name)) for name in names]


def _typical_level(name: str, entry: Entry | None) -> float:
    if entry and not math.isnan(level := level_of(entry)):
        return level
    parts = plain_identities([entry.name] if entry else merged_parts(name))
    levels = [level_of(namesake) for part in parts for namesake in _human_namesakes(part)]
    return max((level for level in levels if not math.isnan(level)), default=math.nan)


def _human_namesakes(identity: Identity) -> list[Entry]:
    """The human entries of this name, or else of the name without its letter a."""
    if not identity.familiar or (identity.species and identity.species not in known_species()):
        return []
    name = _UP_TO_ARM.sub(r"\1", identity.name)
    for spelling in (name, _FIRST_COPY.sub("", name)):
        if namesakes := meanings(replace(identity, name=spelling, accession=""), HUMAN):
            return namesakes
    return []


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
        arms = [arm for arm in arms if not all(name_key(old).endswith(marks) for old in arm.names)]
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


# Where the list of miRNAs that rise with haemolysis comes from.
SOURCES = (
    "Kirschner et al. (2011), PLoS ONE 6:e24145, for miR-16 and miR-451",
    "Kirschner et al. (2013), doi:10.3389/fgene.2013.00094, for miR-17, -21, -92a and -106a",
    "Pritchard et al. (2012), Cancer Prevention Research 5:492, for miRNAs that abound in red "
    "cells, as miR-486 does",
    "the DraculR signature of Smith et al. (2022), doi:10.3390/genes13071288, for the others",
)
RED_CELL = "miR-451a"  # which no other cell has much of
# Each miRNA that rises with haemolysis, by the arm that does.
_RISE_WITH_HAEMOLYSIS = {
    "5p": "16 17 20b 21 30c 106a 142 182 183 186 191 192 194 324 425 451 451a 486 532 660",
    "3p": "19b 25 92a 106b 140 363",
}
_ARMS = {
    f"mir-{number}": arm
    for arm, listed in _RISE_WITH_HAEMOLYSIS.items()
    for number in listed.split()
}


def known_followers(mirnas: Sequence[str]) -> tuple[str, ...]:
    """The miRNAs that are reported to rise with haemolysis, under any name or in a merged probe.

    A precursor counts, and so does a name whose arm is not known.

    >>> known_followers(["MIMAT0000069", "hsa-miR-16-2-3p", "hsa-mir-92a-1", "miR-122-5p"])
    ('MIMAT0000069', 'hsa-mir-92a-1')
    """
    parts = [(name, part) for name in mirnas for part in merged_parts(name)]
    known = entries(part for _, part in parts)
    present = [known[part].name if part in known else part for _, part in parts]
    rising = []
    for (name, _), present_name, identity in zip(parts, present, identities(present), strict=True):
        rising_arm = _ARMS.get(stem(present_name))
        named_arms = set(re.findall(r"-([35]p|star)\b", identity.name))
        if rising_arm and named_arms <= {rising_arm}:
            rising.append(name)
    return tuple(dict.fromkeys(rising))
