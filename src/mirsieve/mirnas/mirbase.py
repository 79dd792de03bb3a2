"""miRBase's entries, and which of them a table's names mean. A species is loaded when first met."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

from mirsieve.mirnas.names import Identity, Level, identities, main_species

HUMAN = "hsa"  # of names that give no species
# What producers add to a name: the number of loci, the last release that had it, a row number.
_REMARK = re.compile(r"(?<=\w)(\*?)(?:\(\d+\)|(?::|_v)\d+\.\d)$|(-\d\w*) \d+$")
# A probe's or an assay's number. Any other addition, such as an isomiR's, makes another molecule.
_VENDOR_MARK = re.compile(r"(?:hp-?)?(?:\d{6,7}(?:-mir|-mat)?|(?:[sx]-)?st|\d+(?:-\d+)?)?")


class Entry(NamedTuple):
    """A precursor or a mature miRNA."""

    accession: str
    names: tuple[str, ...]  # all that it has had, the present one last
    sequence: str  # of a mature miRNA, 5' to 3'; otherwise empty
    arms: tuple[str, ...]  # the accessions of a precursor's products, from its 5' end
    withdrawn: bool

    @property
    def name(self) -> str:
        """The present name."""
        return self.names[-1]

    @property
    def level(self) -> Level:
        """Precursor or mature."""
        return "mature" if self.accession.startswith("MIMAT") else "precursor"


@dataclass(frozen=True)
class _Species:
    by_accession: dict[str, Entry]
    by_name: dict[str, list[Entry]]  # under every name that each has had


@cache
def _archive() -> ZipFile:
    return ZipFile(BytesIO(files("mirsieve.mirnas").joinpath("data/mirbase.zip").read_bytes()))


@cache
def known_species() -> frozenset[str]:
    """The prefixes of miRBase's species, such as ``hsa``."""
    return frozenset(name[:-4] for name in _archive().namelist() if name.endswith(".tsv"))


@cache
def viruses() -> frozenset[str]:
    """Those of the prefixes that are viruses', whose miRNAs are found in their hosts."""
    return frozenset(_archive().read("viruses.txt").decode().split())


def name_key(name: str) -> str:
    """One of miRBase's own names as ``Identity.name`` has it, without the cost of parsing."""
    key = name.lower().partition("-")[2].replace("*", "-star").replace(".", "-").replace("_", "-")
    return f"mir-{key[3:]}" if key[:3] == "mir" and key[3:4] != "-" else key


@cache
def _species(prefix: str) -> _Species:
    by_accession, by_name = {}, defaultdict(list)
    text = _archive().read(f"{prefix}.tsv").decode() if prefix in known_species() else ""
    for line in text.splitlines():
        accession, names, sequence, arms, withdrawn = line.split("\t")
        products = tuple(arms.split(";")) if arms else ()
        entry = Entry(accession, tuple(names.split(";")), sequence, products, bool(withdrawn))
        by_accession[accession] = entry
        for key in set(map(name_key, entry.names)):
            by_name[key].append(entry)
    return _Species(by_accession, dict(by_name))


@cache
def _owners() -> dict[str, str]:
    """The species of each accession."""
    lines = map(str.split, _archive().read("index.txt").decode().splitlines())
    return {accession: species for species, *accessions in lines for accession in accessions}


def by_accession(accession: str) -> Entry | None:
    """The entry with this accession, of any species.

    >>> by_accession("MIMAT0000076").sequence
    'UAGCUUAUCAGACUGAUGUUGA'
    """
    human = _species(HUMAN).by_accession.get(accession)
    return human or _species(_owners().get(accession, "")).by_accession.get(accession)


def meanings(identity: Identity, species: str) -> list[Entry]:
    """The entries that a name can mean: live ones before withdrawn, present names before former."""
    if identity.accession and (entry := by_accession(identity.accession)):
        return [entry]
    named = _species(species).by_name.get(identity.name, []) if identity.familiar else []
    if len(named) <= 1:
        return named
    level = identity.level or "mature"

    def preference(entry: Entry) -> tuple[bool, bool, bool]:
        return entry.level == level, not entry.withdrawn, name_key(entry.name) == identity.name

    best = max(map(preference, named))
    return [entry for entry in named if preference(entry) == best]


def plain_identities(names: Iterable[str]) -> list[Identity]:
    """What each name of one table refers to, without its producer's remarks."""
    return identities(_REMARK.sub(r"\1\2", name) for name in names)


def entries(names: Iterable[str], species: str = "", level: Level = "") -> dict[str, Entry]:
    """The entry that each name of one table means; unknown and ambiguous names are left out.

    A name with no prefix is of ``species``, else of the table's commonest, else human. A
    ``level`` is that of a larger table, which a few of its names may not show.

    >>> [entry.name for entry in entries(["hsa.miR.21", "MIMAT0004552", "novel_1"]).values()]
    ['hsa-miR-21-5p', 'hsa-miR-139-3p']
    """
    return dict(_entries(tuple(names), species, level))


@lru_cache(maxsize=16)
def _entries(names: tuple[str, ...], species: str, level: Level) -> dict[str, Entry]:
    species = species or main_species(names) or HUMAN
    possible = [
        meanings(replace(identity, level=level) if level else identity, identity.species or species)
        for identity in plain_identities(names)
    ]
    # Of a name that has meant two miRNAs, one meaning may belong to another name of the table.
    taken = {candidates[0].accession for candidates in possible if len(candidates) == 1}
    settled = {}
    for name, candidates in zip(names, possible, strict=True):
        left = [
            entry for entry in candidates if len(candidates) == 1 or entry.accession not in taken
        ]
        if len(left) == 1:
            settled[name] = left[0]
    return settled


def is_whole(identity: Identity) -> bool:
    """Whether a name stands for the miRNA itself, and not for one of its isomiRs."""
    return bool(_VENDOR_MARK.fullmatch(identity.variant))


def proper_names(names: Iterable[str]) -> dict[str, str]:
    """Every name of one table as miRBase spells it, for display. No two become the same.

    An accession becomes its present name. A former name is respelled and not replaced, so that
    its user still knows it; any other name stays as it is.

    >>> list(proper_names(["hsa.mir.365.2", "MIMAT0004552", "miR_21_5p", "age"]).values())
    ['hsa-mir-365-2', 'hsa-miR-139-3p', 'miR-21-5p', 'age']
    """
    names = list(dict.fromkeys(names))
    species = main_species(names) or HUMAN
    proper = {
        name: _spelled(name, identity, species)
        for name, identity in zip(names, plain_identities(names), strict=True)
    }
    uses = Counter(proper.values())
    return {name: new if uses[new] == 1 else name for name, new in proper.items()}


def _spelled(name: str, identity: Identity, species: str) -> str:
    """One name as miRBase spells it, with a species prefix only if it had one."""
    candidates = meanings(identity, identity.species or species)
    if (
        not candidates
        or not is_whole(identity)
        or (candidates[0].level == "precursor" and "miR" in name)
    ):
        return name
    spellings = [name for name in candidates[0].names if name_key(name) == identity.name]
    if not spellings:
        return candidates[0].name
    return spellings[-1] if identity.species else spellings[-1].partition("-")[2]


def withdrawn(names: Iterable[str]) -> list[str]:
    """Those names of one table that miRBase has withdrawn, mostly as pieces of other RNAs.

    >>> withdrawn(["hsa-miR-21-5p", "hsa-miR-1274a", "hsa-miR-720"])
    ['hsa-miR-1274a', 'hsa-miR-720']
    """
    return [name for name, entry in entries(names).items() if entry.withdrawn]
