"""Accessions and old names, brought up to date with miRBase's aliases.txt."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mirsieve.cohort.values.probes import probe_names
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import File
from mirsieve.mirnas.names import identities
from mirsieve.readers import plain_text

_LINE = re.compile(r"^(MI(?:MAT)?\d{7})\t(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Renaming:
    """What an alias table says about some names."""

    current: dict[str, str]  # the names that change, and to what
    ambiguous: list[str]  # names that have meant more than one miRNA; they stay as they are


def is_alias_table(path: File) -> bool:
    """Whether this is miRBase's aliases.txt, and not an array's annotation."""
    try:
        return bool(_LINE.match(plain_text(path)))
    except InputError:  # a workbook is no text; if it cannot be read at all, that is said later
        return False


def current_names(names: Sequence[str], aliases: File) -> Renaming:
    """Map one table's names to the latest in miRBase's aliases.txt, or by an array's annotation."""
    if not is_alias_table(aliases):
        return Renaming(probe_names(aliases, names), [])
    lines = _LINE.findall(plain_text(aliases))
    history = {accession: text.strip(";").split(";") for accession, text in lines}
    found = identities(names)
    species = tuple({f"{one.species}-" for one in found})
    olds = [(old, key) for key, all_ in history.items() for old in all_ if old.startswith(species)]
    owners = defaultdict(set)
    for one, (_, key) in zip(identities(old for old, _ in olds), olds, strict=True):
        for level in ("", "mature" if key.startswith("MIMAT") else "precursor"):
            owners[one.species, one.name, level].add(key)

    meanings = {
        name: {one.accession} & history.keys() or owners[one.species, one.name, one.level]
        for name, one in zip(names, found, strict=True)
        if not one.variant
    }
    latest = {name: history[min(keys)][-1] for name, keys in meanings.items() if len(keys) == 1}
    # Two different miRNAs must not end up under one name.
    claims: defaultdict[str, set[str]] = defaultdict(set)
    for name, keys in meanings.items():
        claims[latest.get(name, name)] |= keys
    return Renaming(
        {old: new for old, new in latest.items() if old != new and len(claims[new]) == 1},
        sorted(name for name in meanings if len(claims[latest.get(name, name)]) > 1),
    )
