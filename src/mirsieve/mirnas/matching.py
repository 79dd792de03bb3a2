"""Finding one table's miRNAs in another, with how each was found."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from mirsieve.mirnas.abundance import dominant_arm, typical_abundance
from mirsieve.mirnas.mirbase import Entry, entries, is_whole, plain_identities
from mirsieve.mirnas.names import main_species, match_names, merged_parts

# "spelling" and "mirbase" (an accession or a former name) find the very same miRNA.
How = Literal["spelling", "mirbase", "dominant arm", "merged probe"]


@dataclass(frozen=True)
class Match:
    """The available name that stands for a wanted one."""

    name: str
    how: How

    @property
    def is_same(self) -> bool:
        """Whether both name one molecule. Any other match should be reported."""
        return self.how in ("spelling", "mirbase")


def match_mirnas(
    wanted: Iterable[str], available: Iterable[str], *, near: bool = False
) -> dict[str, Match]:
    """Map each wanted name to the available name of the same miRNA; the rest are left out.

    With ``near``, what is still lacking may be matched between a precursor and its dominant arm,
    either way, or with a merged probe that includes it. Several wanted names may then share one
    match, as let-7a-1 and let-7a-2 do; of several that would serve, the typically most abundant
    is taken.

    >>> match_mirnas(["hsa-miR-21"], ["MIMAT0000076", "MIMAT0004494"])
    {'hsa-miR-21': Match(name='MIMAT0000076', how='mirbase')}
    >>> match_mirnas(["hsa.mir.21"], ["hsa-miR-21-3p", "hsa-miR-21-5p"], near=True)
    {'hsa.mir.21': Match(name='hsa-miR-21-5p', how='dominant arm')}
    """
    wanted, available = list(dict.fromkeys(wanted)), list(dict.fromkeys(available))
    spelled = match_names(wanted, available)
    matches = {name: Match(other, "spelling") for name, other in spelled.items()}
    if len(matches) == len(wanted):
        return matches
    ours, theirs = main_species(wanted), main_species(available)
    ours_meant, theirs_meant = _meant(wanted, ours or theirs), _meant(available, theirs or ours)
    same, related = defaultdict(list), defaultdict(list)
    for name, parts in theirs_meant.items():
        same[frozenset(entry.accession for entry in parts)].append(name)
        for accession in {_product(entry) for entry in parts} if near else ():
            related[accession].append(name)

    claimed = set(spelled.values())
    for name, parts in ours_meant.items():
        if name in matches:
            continue
        found = same[frozenset(entry.accession for entry in parts)]
        if len(found) == 1 and (near or found[0] not in claimed):
            matches[name] = Match(found[0], "mirbase")
            claimed.add(found[0])
        elif near and (others := _related(parts, related, theirs_meant)):
            other = _likeliest(others, theirs_meant)
            is_merged = len(parts) > 1 or len(theirs_meant[other]) > 1
            matches[name] = Match(other, "merged probe" if is_merged else "dominant arm")
    return {name: matches[name] for name in wanted if name in matches}


def columns_of(mirna: str, columns: Iterable[str]) -> list[str]:
    """Every column that measures a mature miRNA, under any name, in a merged probe or a precursor.

    >>> columns_of("miR-16-5p", ["hsa-miR-15a-5p+hsa-miR-16-5p", "MI0000070", "hsa-miR-16-1-3p"])
    ['hsa-miR-15a-5p+hsa-miR-16-5p', 'MI0000070']
    """
    columns = list(columns)
    meant = _meant(columns, "")
    species = main_species(entry.name for parts in meant.values() for entry in parts)
    wanted = set(map(_product, entries([mirna], species).values()))
    spelled = match_names([mirna], columns).values()
    return [
        name
        for name in columns
        if name in spelled or not wanted.isdisjoint(map(_product, meant.get(name, ())))
    ]


def _meant(names: list[str], species: str) -> dict[str, list[Entry]]:
    """For each name that miRBase knows, its entry or, of a merged probe, its entries."""
    parts = {name: merged_parts(name) for name in names}
    flat = [part for own in parts.values() for part in own]
    known = entries(flat, species)
    whole = {part for part, one in zip(flat, plain_identities(flat), strict=True) if is_whole(one)}
    meant = {
        name: [known[part] for part in own if part in known and part in whole]
        for name, own in parts.items()
    }
    return {name: found for name, found in meant.items() if found}


def _product(entry: Entry) -> str:
    """The accession of the mature miRNA that an entry's reads mostly are."""
    return ((entry.arms and dominant_arm(entry)) or entry).accession


def _related(
    parts: list[Entry], related: dict[str, list[str]], meant: dict[str, list[Entry]]
) -> list[str]:
    """Two precursors of one mature miRNA are different genes, and no match for each other."""
    return [
        name
        for entry in parts
        for name in related.get(_product(entry), ())
        if "mature" in (entry.level, meant[name][0].level)
    ]


def _likeliest(names: list[str], meant: dict[str, list[Entry]]) -> str:
    if len(names) == 1:
        return names[0]
    levels = dict(zip(names, typical_abundance(names), strict=True))
    return min(names, key=lambda name: (len(meant[name]), -max(0.0, levels[name]), name))
