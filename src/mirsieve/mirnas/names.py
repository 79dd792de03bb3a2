"""miRNA names in their many spellings: what each refers to, and which are controls.

`_parse` reduces one name to an `Identity`, on which everything else builds. It needs no miRBase.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

Level = Literal["precursor", "mature", ""]

# The start of a name, up to its number: any species, then miR, let, lin, lsy or bantam.
_NAME = re.compile(
    r"(?<![a-z0-9])(?:(?P<species>[a-z]{3,9}\d?(?=[-._ ])|hsa|mmu|rno)[-._ ]?)?"
    r"(?:(?:mir)?(?P<named>let|lin|lsy)[-._ ]?(?=[1-9])|(?P<bantam>bantam)"
    r"|(?P<mir>mi_?r|microrna|mirna)(?:[-._ ]?(?=[1-9])|[-._](?=[a-z]{1,5}[-._]?\d)))",
    re.IGNORECASE,
)
_ACCESSION = re.compile(r"(?<![a-z0-9])MI(?:MAT)?\d{7}(?!\d)", re.IGNORECASE)
_LOCUS = re.compile(r"^(MI(?:MAT)?\d{7})_\d+$")  # miRBase's GFF numbers a miRNA's further loci
# Vendors' tails: an Affymetrix probe set, a TaqMan assay number, a NanoString factor.
_VENDOR_TAIL = re.compile(r"(?:(?:_[sx])?_st|[-._ ]\d{6,7}(?:[._]mir|[._]mat)?|\|[\d.]*)$")
_ASSAY_NUMBER = re.compile(r"^X?\d{6,7}[-._ ]|[-._ ]\d{6,7}(?:[._]mir|[._]mat)?$")
_STAR = re.compile(r"[*#]|[-._]star\b|\.$")  # R writes a star as a final dot
_ARM = re.compile(r"-(?:[35]p|star)(?![a-z0-9])")
_SEPARATORS = re.compile(r"[\W_]+")
_SHIFT = re.compile(r"\+(?=\d)")  # an isomiR's +1 is not its -1
_MERGE = re.compile(r"\s*(?:[/;,]+|\+(?=\s*[a-z]))\s*", re.IGNORECASE)
_DASHES = re.compile("[\u2010-\u2015\u2212]")  # as pasted from a paper
# What a qPCR table adds to an assay's name: "Ct_U6", "miR-21 (Cq)", "miR-21 rep2".
_WELL = re.compile(
    r"^(?:(?:mean|avg)[._ ])?c[tq][._ ]+"
    r"|[._ (]+(?:(?:(?:mean|avg)[._ ])?c[tq](?:[._ ]?(?:\d|mean))?|rep(?:licate)?[._ ]?\d)[.)]?$",
    re.IGNORECASE,
)
# Worm and plant miRNAs that kits add to a sample.
_SPIKE_IN = re.compile(
    r"(?:cel-(?:mir-(?:2|54|238|248|254)|lin-4)|(?:cel|elegans)?-mir-39|osa-mir-(?:414|442))\b"
    r"|ath-mir-159a"
)
_ADDED = re.compile(r"spike|unisp|ercc|^cel-?(?:mir)?39")
_HOUSEKEEPING = (
    r"(?:hsa-|mmu-|hs-|mm-)?(?:(?:mamm|snrna-)?u6(?:-?snrna|b)?|rnu-?\d+(?:[a-z]\d?)?"
    r"|sno(?:rna)?-?\d+|u(?:47|54|75|87)|y1"
    r"|snord-?(?:38b|42b|43|44|47|48|49a|61|65|68|72|95|96a|110)|(?:5|5-8|18|28)s(?:-?rrna)?)(?:-.*)?"
    r"|actb|b2m|gapdh|gusb|hprt1?|ppia|rpl19|rplp0|rps12|rps20|tbp|ywhaz"
)
# In order: spike-ins and control probes, blanks, housekeeping genes, totals, and unassigned reads.
_CONTROL = re.compile(
    r"(?:.*-)?(?:spike-?(?:ins?)?\d*|unisp-?\d+|ercc-\d+|(?:neg|pos)(?:ative|itive)?-?c(?:ontrol|trl)s?\d*)(?:-.*)?"
    r"|affx-.*|(?:lig-)?(?:pos|neg)-[a-h](?:-[\d-]+)?|nc[12]-\d+|(?:dark|mirnabright|s)corner\d*"
    r"|dmr-\d+a?|hur-\d|mr-1|cel-?(?:mir)?39"
    r"|blank\d*|empty|ntc|h2o|water|ipc\d*|ppc|mirtc|hk-\w+|(?:ctrl|control)-(?:mir|probe).*"
    rf"|{_HOUSEKEEPING}"
    r"|(?:grand-)?(?:totals?|sum)(?:-(?:of|all|mapped|mirnas?|reads?|counts?|copies|umis?))*"
    r"|lib(?:rary)?-?size|(?:n-)?(?:no-?feature|ambiguous|unmapped|multimapping|unassigned)(?:-.*)?"
    r"|too-low-aqual|not-aligned|alignment-not-unique|undetermined(?:-.*)?|unannotated|others?"
)

TABLES_REMEMBERED = 16  # whose names stay indexed, as many signatures are looked up in each


@dataclass(frozen=True)
class Identity:
    """What a name refers to, whatever its spelling."""

    species: str  # empty where the name has none
    name: str  # "mir-21-5p"; an unfamiliar name in lower case
    level: Level  # empty where nothing shows it
    accession: str  # empty where the name holds none
    variant: str  # whatever else the name holds: a probe's number, an isomiR's changes
    familiar: bool  # whether it is spelled as a miRNA's name or accession is


def _plain(text: str) -> str:
    """Text in lower case, with one hyphen for each run of punctuation."""
    return _SEPARATORS.sub("-", _SHIFT.sub("plus", text.casefold())).strip("-")


def assay_name(name: str) -> str:
    """A name without the words for a Ct or a replicate well.

    >>> assay_name("miR-21 Ct2"), assay_name("Ct_U6"), assay_name("miR-21 dCt")
    ('miR-21', 'U6', 'miR-21 dCt')
    """
    return _WELL.sub("", name) or name


def _is_mature(name: str, start: re.Match[str]) -> bool:
    return start["mir"] == "miR" or bool(_ARM.search(_plain(name)))


def _parts(name: str) -> list[str]:
    """A name split at its colons, and between a product and its precursor however they are joined.

    >>> _parts("hsa-miR-21-5p hsa-mir-21"), _parts("miR-17 miR-20a")
    (['hsa-miR-21-5p', 'hsa-mir-21'], ['miR-17 miR-20a'])
    """
    if ":" not in name and len(starts := list(_NAME.finditer(name))) == 2:
        first, second = name[: starts[1].start()].rstrip(" ._|/;,([-"), name[starts[1].start() :]
        levels = {_parse(first).level, _parse(second).level}
        if "mature" in levels and len(levels) == 2 and stem(first) == stem(second):
            return [first, second.rstrip(")]")]
    return name.split(":")


@lru_cache(maxsize=1 << 18)
def _parse(name: str) -> Identity:
    """Read one name alone; its level is what its own spelling suggests."""
    name = _LOCUS.sub(r"\1", assay_name(_DASHES.sub("-", name)))
    # Of a precursor and its product written together, the product is what was measured.
    accession = max(_ACCESSION.findall(name), key=len, default="").upper()
    level = _accession_level(accession)
    bare = _VENDOR_TAIL.sub("", name.strip())
    vendor_tail = name.strip()[len(bare) :]
    named, rest = [], [vendor_tail]
    for part in _parts(_ACCESSION.sub(":", bare)):
        if start := _NAME.search(part):
            named.append((part, start))
        else:
            rest.append(part)
    if not named:
        text = accession.lower() or _plain(name)
        return Identity("", text, level, accession, _plain("-".join(rest)), bool(accession))

    part, start = named[0] if accession or _is_mature(*named[0]) else named[-1]
    text = _canonical_name(part, start, has_accession=bool(accession))
    species = (start["species"] or "").lower()
    if species == "pre" or part.startswith(("hp_", "pre-")):
        level, species = "precursor", species.removeprefix("pre")
    variant = _plain("-".join([part[: start.start()], *rest]))
    return Identity(species, text, level or _spelled_level(text, start), accession, variant, True)


def _accession_level(accession: str) -> Level:
    if not accession:
        return ""
    return "mature" if "MAT" in accession else "precursor"


def _canonical_name(part: str, start: re.Match[str], *, has_accession: bool) -> str:
    """A name as `Identity` holds it, such as ``mir-21-5p`` or ``let-7a-star``."""
    tail = part[start.end() :]
    if has_accession:  # a final dot then joined the two, and is no star
        tail = tail.rstrip("._ ")
    family = start["named"] or start["bantam"] or "mir"
    return f"{family}-{_plain(_STAR.sub('-star', tail))}".lower().rstrip("-")


def _spelled_level(canonical: str, start: re.Match[str]) -> Level:
    """miRBase writes a mature miRNA as miR or with an arm, and a precursor as mir."""
    if _ARM.search(canonical) or start["mir"] in ("miR", "mi_r"):  # R's janitor writes mi_r
        return "mature"
    return "precursor" if start["mir"] == "mir" else ""


def looks_like_mirna(name: str) -> bool:
    """Whether this is a miRNA's name or accession, in any common spelling.

    >>> [looks_like_mirna(name) for name in ("hsa.miR.21.5p", "let-7a", "MIMAT0000076", "age")]
    [True, True, True, False]
    """
    return _parse(name).familiar


def merged_parts(name: str) -> list[str]:
    """The miRNAs that one probe or row cannot tell apart; of any other name, that name.

    >>> merged_parts("hsa-miR-20a-5p+hsa-miR-20b-5p|0"), merged_parts("hsa-miR-103a-3p/107")
    (['hsa-miR-20a-5p', 'hsa-miR-20b-5p|0'], ['hsa-miR-103a-3p', 'hsa-miR-107'])
    """
    first, *others = _MERGE.split(name)
    if not others or not looks_like_mirna(first):
        return [name]
    start = first[: match.end()] if (match := _NAME.search(first)) else ""
    parts = [first, *(start + part if part[:1].isdigit() else part for part in others)]
    return parts if all(map(looks_like_mirna, parts)) else [name]


def main_species(names: Iterable[str]) -> str:
    """The commonest species prefix, or nothing where most miRNAs have none."""
    tally = Counter(identity.species for identity in map(_parse, names) if identity.familiar)
    return min(tally, key=lambda species: (-tally[species], species), default="")


def _probe(name: str) -> str:
    """A name without its vendor's marks, or the word for an average of wells."""
    bare = _plain(_VENDOR_TAIL.sub("", _ASSAY_NUMBER.sub("", assay_name(name.split("|")[0]))))
    return bare.removeprefix("mean-").removeprefix("avg-")


def is_control(name: str, species: str = "") -> bool:
    """Whether this is a spike-in, control probe, housekeeping gene, total or leftover bin.

    ``species`` is the table's own: in a worm, cel-miR-39 is no spike-in.

    >>> is_control("cel-miR-39-3p"), is_control("cel-miR-39-3p", "cel"), is_control("novel_17")
    (True, False, False)
    """
    identity = _parse(name)
    if not identity.familiar:
        return name.startswith("__") or bool(_CONTROL.fullmatch(_probe(name)))
    if re.search(r"spike|c(?:on)?tro?l", name, re.IGNORECASE):
        return True
    is_native = species == (identity.species or "cel")
    return not is_native and bool(_SPIKE_IN.match(f"{identity.species}-{identity.name}"))


def is_housekeeping(name: str) -> bool:
    """Whether this control is the sample's own RNA, and so follows the amount loaded.

    >>> is_housekeeping("RNU48-001006"), is_housekeeping("UniSp6")
    (True, False)
    """
    return bool(re.fullmatch(_HOUSEKEEPING, _probe(name)))


def is_spike_in(name: str) -> bool:
    """Whether this control was added to each sample in a fixed amount.

    >>> [is_spike_in(name) for name in ("UniSp6", "cel-miR-39-3p", "U6", "NEG_A")]
    [True, True, False, False]
    """
    return is_control(name) and (looks_like_mirna(name) or bool(_ADDED.search(_probe(name))))


def vendor_of(names: Sequence[str]) -> Literal["Affymetrix", "TaqMan"] | None:
    """Whose marks most of a table's names carry: a probe set's ending, or an assay's number.

    >>> vendor_of(["hsa-miR-21-5p_st"]), vendor_of(["000397_hsa-miR-21"]), vendor_of(["miR-21"])
    ('Affymetrix', 'TaqMan', None)
    """
    if 2 * sum(name.endswith(("_st", "_at")) for name in names) > len(names):
        return "Affymetrix"
    numbered = (name for name in names if _ASSAY_NUMBER.search(name) and looks_like_mirna(name))
    return "TaqMan" if 2 * len(list(numbered)) > len(names) else None


def _table_level(parsed: list[Identity]) -> Level:
    """Whether a table measures precursors or mature miRNAs, from how its names are spelled."""
    tally = Counter(identity.level for identity in parsed)
    # A table of mature miRNAs may be written in lower case, but then some names carry an arm.
    if tally["precursor"] > 20 * tally["mature"]:
        return "precursor"
    return "mature" if tally["mature"] else ""


def are_precursors(names: Iterable[str]) -> bool:
    """Whether a table with these names measures precursors (``mir``), not mature miRNAs.

    >>> are_precursors(["hsa-mir-21", "hsa-let-7b"]), are_precursors(["hsa-mir-21-5p"])
    (True, False)
    """
    return _table_level([_parse(name) for name in names]) == "precursor"


def identities(names: Iterable[str]) -> list[Identity]:
    """What each name of one table refers to, with its level decided by the whole table.

    A name that is spelled as a precursor stays one in a table of mature miRNAs only if the table
    lists both levels: most such names, or this one, also appear as mature miRNAs.
    """
    parsed = [_parse(name) for name in names]
    table_level = _table_level(parsed)
    mature = {(mirna.species, mirna.name) for mirna in parsed if mirna.level == "mature"}
    armless = {(species, _ARM.sub("", name)) for species, name in mature}
    precursors = [(mirna.species, mirna.name) for mirna in parsed if mirna.level == "precursor"]
    lists_both_levels = 2 * sum(key in armless for key in precursors) > len(precursors)

    def with_level(mirna: Identity) -> Identity:
        if not mirna.familiar or mirna.accession or mirna.level in ("mature", table_level):
            return mirna
        if mirna.level and (lists_both_levels or (mirna.species, mirna.name) in mature):
            return mirna
        return replace(mirna, level=table_level)

    return [with_level(mirna) for mirna in parsed]


def match_names(wanted: Iterable[str], available: Iterable[str]) -> dict[str, str]:
    """Map each wanted name to the available name of the same miRNA, in any spelling.

    An exact match comes first. Arms, species, and precursor against mature are kept apart, and a
    name that could be either of two is left out.

    >>> match_names(["hsa-miR-21-5p", "hsa-miR-21-3p"], ["hsa.miR.21.5p", "hsa.mir.21"])
    {'hsa-miR-21-5p': 'hsa.miR.21.5p'}
    """
    wanted, available = list(wanted), list(dict.fromkeys(available))
    exact = set(available)
    if exact.issuperset(wanted):
        return {name: name for name in wanted}
    index = name_index(tuple(available))
    species = index.species or main_species(wanted)
    matches = {}
    for name, identity in zip(wanted, identities(wanted), strict=True):
        candidates = [name] if name in exact else index.candidates(name, identity, species)
        if len(candidates) == 1:
            matches[name] = candidates[0]
    return matches


@lru_cache(maxsize=TABLES_REMEMBERED)
def name_index(names: tuple[str, ...]) -> "_NameIndex":
    """The index of one table's names."""
    return _NameIndex(names)


class _NameIndex:
    """One table's names, to be looked up in any spelling."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.species = main_species(names)
        self._by_key: defaultdict[str, list[tuple[str, Identity]]] = defaultdict(list)
        self._by_probe: defaultdict[str, list[str]] = defaultdict(list)
        for name, identity in zip(names, identities(names), strict=True):
            for key in {identity.name, identity.accession} - {""}:
                self._by_key[key].append((name, identity))
            if not identity.familiar:
                self._by_probe[_probe(name)].append(name)

    def candidates(self, name: str, identity: Identity, species: str) -> list[str]:
        """The names that could be this one: by accession, else by name, else as a control."""
        names = [other for other, _ in self._by_key[identity.accession]]
        if not names:
            namesakes = self._by_key[identity.name]
            names = [other for other, theirs in namesakes if self._agree(identity, theirs, species)]
        if not names and is_control(name):
            names = self._by_probe[_probe(name)]
        if len(names) > 1:
            names = [other for other in names if _plain(other) == _plain(name)]
        return names

    def _agree(self, first: Identity, second: Identity, species: str) -> bool:
        """Whether nothing tells apart two miRNAs of one name that share no accession."""
        if (first.species or species) != (second.species or species):
            return False
        if first.accession and second.accession:
            return False
        return not first.level or not second.level or first.level == second.level


@lru_cache(maxsize=1 << 16)
def stem(name: str) -> str:
    """The name in lower case with no species, arm or copy number.

    >>> stem("hsa-miR-21-5p"), stem("hsa.let.7a.1"), stem("hsa-mir-30a:hsa-miR-30a-3p")
    ('mir-21', 'let-7a', 'mir-30a')
    """
    identity = _parse(name)
    start = re.match(r"bantam|[a-z]+-(?:k12-|[a-z]+-?)?\d+[a-z]*", identity.name)
    # In "novel-mir-21" the prefix is no species and the number is not miRBase's.
    novel = len(identity.species.rstrip("0123456789")) > 4
    return start[0] if identity.familiar and start and not novel else _plain(name)
