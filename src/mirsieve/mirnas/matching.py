"""Finding one table's miRNAs in another, with how each was found."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from mirsieve.mirnas.abundance import assay_targets, dominant_arm, typical_abundance
from mirsieve.mirnas.mirbase import HUMAN, Entry, entries, is_whole, plain_identities
from mirsieve.mirnas.names import (
    TABLES_REMEMBERED,
    are_precursors,
    main_species,
    match_names,
    merged_parts,
    name_index,
    stem,
)

# "spelling" and "mirbase" (an accession or a former name) find the very same miRNA.
How = Literal["spelling", "mirbase", "dominant arm", "merged probe", "stem"]
_Entries = dict[str, list[Entry]]  # by the name in a table; a merged probe has several


@dataclass(frozen=True)
class Match:
    """The available name that stands for a wanted one."""

    name: str
    how: How

    @property
    def is_same(self) -> bool:
        """Whether both name one molecule. Any other match should be reported."""
        return self.how in ("spelling", "mirbase")


@dataclass(frozen=True, eq=False)
class _Offered:
    """A table's names, to be looked up through miRBase."""

    entries: _Entries

    @cached_property
    def by_accessions(self) -> dict[frozenset[str], list[str]]:
        index = defaultdict(list)
        for name, parts in self.entries.items():
            index[frozenset(entry.accession for entry in parts)].append(name)
        return dict(index)

    @cached_property
    def by_product(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name, parts in self.entries.items():
            for accession in set(map(_product, parts)):
                index[accession].append(name)
        return dict(index)


@lru_cache(maxsize=TABLES_REMEMBERED)
def _offered(names: tuple[str, ...], species: str) -> _Offered:
    return _Offered(_entries_by_name(list(names), species))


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
    wanted_species, available_species = main_species(wanted), name_index(tuple(available)).species
    lacking = {
        name: parts
        for name, parts in _entries_by_name(wanted, wanted_species or available_species).items()
        if name not in matches
    }
    offered = _offered(tuple(available), available_species or wanted_species)
    matches |= _by_accession(lacking, offered, set(spelled.values()), may_share=near)
    if near:
        matches = _by_product(lacking, offered) | matches
    return {name: matches[name] for name in wanted if name in matches}


def match_typed(typed: Iterable[str], available: Iterable[str]) -> dict[str, Match]:
    """Map names that a person typed to a table's, as `match_mirnas` does with ``near``.

    A name that gives no arm or copy is otherwise matched to the typically most abundant precursor
    of its stem or, if miRBase ties it to no one mature miRNA, to any of its stem.

    >>> matches = match_typed(["miR-21-5p", "miR-21-3p"], ["hsa-mir-21", "hsa-mir-215"])
    >>> {name: match.name for name, match in matches.items()}
    {'miR-21-5p': 'hsa-mir-21'}
    """
    typed, available = list(dict.fromkeys(typed)), list(available)
    # A typed list may mix precursors with mature miRNAs, which a table's names do not.
    precursors = [name for name in typed if are_precursors([name])]
    matches = match_mirnas(precursors, available, near=True)
    matches |= match_mirnas(
        [name for name in typed if name not in precursors], available, near=True
    )
    for name in typed:
        if name not in matches and (column := _likeliest_of_stem(name, available)):
            matches[name] = Match(column, "stem")
    return {name: matches[name] for name in typed if name in matches}


def _likeliest_of_stem(name: str, available: list[str]) -> str | None:
    identity = plain_identities([name])[0]
    if not identity.familiar or identity.name != stem(name):
        return None
    offered = _entries_by_name([other for other in available if stem(other) == identity.name], "")
    species = identity.species or main_species(available) or HUMAN
    levels = ("precursor",) if assay_targets([name]) else ("precursor", "mature")
    related = [
        other
        for other, (entry, *_) in offered.items()
        if entry.name.startswith(species) and entry.level in levels
    ]
    return _likeliest(related, offered) if related else None


def _by_accession(
    lacking: _Entries, offered: _Offered, taken: set[str], *, may_share: bool
) -> dict[str, Match]:
    """Match each name to the one offered name that has exactly its accessions."""
    matches = {}
    for name, parts in lacking.items():
        same = offered.by_accessions.get(frozenset(entry.accession for entry in parts), [])
        if len(same) == 1 and (may_share or same[0] not in taken):
            matches[name] = Match(same[0], "mirbase")
            taken.add(same[0])
    return matches


def _by_product(lacking: _Entries, offered: _Offered) -> dict[str, Match]:
    """Match each name to an offered name whose reads are mostly of the same mature miRNA."""
    matches = {}
    for name, parts in lacking.items():
        # Two precursors of one mature miRNA are different genes, and no match for each other.
        related = [
            other
            for entry in parts
            for other in offered.by_product.get(_product(entry), ())
            if "mature" in (entry.level, offered.entries[other][0].level)
        ]
        if related:
            best = _likeliest(related, offered.entries)
            is_merged = len(parts) > 1 or len(offered.entries[best]) > 1
            matches[name] = Match(best, "merged probe" if is_merged else "dominant arm")
    return matches


def columns_of(mirna: str, columns: Iterable[str]) -> list[str]:
    """Every column that measures a mature miRNA, under any name, in a merged probe or a precursor.

    >>> columns_of("miR-16-5p", ["hsa-miR-15a-5p+hsa-miR-16-5p", "MI0000070", "hsa-miR-16-1-3p"])
    ['hsa-miR-15a-5p+hsa-miR-16-5p', 'MI0000070']
    """
    columns = list(columns)
    by_name = _entries_by_name(columns, "")
    species = main_species(entry.name for parts in by_name.values() for entry in parts)
    wanted = set(map(_product, entries([mirna], species).values()))
    spelled = match_names([mirna], columns).values()
    return [
        name
        for name in columns
        if name in spelled or not wanted.isdisjoint(map(_product, by_name.get(name, ())))
    ]


def _entries_by_name(names: list[str], species: str) -> _Entries:
    """For each name that miRBase knows, its entry or, of a merged probe, its entries."""
    parts_of = {name: merged_parts(name) for name in names}
    every_part = [part for parts in parts_of.values() for part in parts]
    known = entries(every_part, species)
    for part, identity in zip(every_part, plain_identities(every_part), strict=True):
        if not is_whole(identity):  # an isomiR
            known.pop(part, None)
    by_name = {
        name: [known[part] for part in parts if part in known] for name, parts in parts_of.items()
    }
    return {name: parts for name, parts in by_name.items() if parts}


def _product(entry: Entry) -> str:
    """The accession of the mature miRNA that an entry's reads mostly are."""
    return ((entry.arms and dominant_arm(entry)) or entry).accession


def _likeliest(names: list[str], by_name: _Entries) -> str:
    """The name that merges the fewest miRNAs, and of those the typically most abundant."""
    if len(names) == 1:
        return names[0]
    levels = dict(zip(names, typical_abundance(names), strict=True))
    return min(names, key=lambda name: (len(by_name[name]), -max(0.0, levels[name]), name))
