"""Naming columns by miRBase's aliases.txt, or by an array's annotation (GPL table or SOFT file)."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import File
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas import entries
from mirsieve.mirnas.names import identities, is_control, looks_like_mirna
from mirsieve.study.files.inputs import plain_grids, plain_text

_LINE = re.compile(r"^(MI(?:MAT)?\d{7})\t(\S+)", re.MULTILINE)
_LIST = re.compile(r"\s*(?:/{2,}|[,;])\s*")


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
    meanings = _accessions_meant(names, history)
    latest = {name: history[min(keys)][-1] for name, keys in meanings.items() if len(keys) == 1}
    # Two different miRNAs must not end up under one name.
    accessions: defaultdict[str, set[str]] = defaultdict(set)
    for name, keys in meanings.items():
        accessions[latest.get(name, name)] |= keys
    return Renaming(
        {old: new for old, new in latest.items() if old != new and len(accessions[new]) == 1},
        sorted(name for name in meanings if len(accessions[latest.get(name, name)]) > 1),
    )


def _accessions_meant(names: Sequence[str], history: dict[str, list[str]]) -> dict[str, set[str]]:
    """The accessions that each name has ever stood for, given each accession's names."""
    mirnas = identities(names)
    species = tuple({f"{mirna.species}-" for mirna in mirnas})
    past = [(old, key) for key, olds in history.items() for old in olds if old.startswith(species)]
    accessions = defaultdict(set)
    for mirna, (_, key) in zip(identities(old for old, _ in past), past, strict=True):
        for level in ("", "mature" if key.startswith("MIMAT") else "precursor"):
            accessions[mirna.species, mirna.name, level].add(key)
    return {
        name: {mirna.accession} & history.keys()
        or accessions[mirna.species, mirna.name, mirna.level]
        for name, mirna in zip(names, mirnas, strict=True)
        if not mirna.variant
    }


def renamed(frame: pd.DataFrame, aliases: File, log: Log) -> pd.DataFrame:
    """Give accessions and old names their current names."""
    renaming = current_names(frame.columns.tolist(), aliases)
    if renaming.current:
        old, new = min(renaming.current.items())
        n_renamed = counted(len(renaming.current), "miRNA")
        log.add("miRNAs", f"Gave {n_renamed} their current names: {old!r} is now {new!r}.")
    if renaming.ambiguous:
        names = quoted(renaming.ambiguous, 20)
        log.add("miRNAs", f"Kept as written, having meant more than one miRNA: {names}.")
    return frame.rename(columns=renaming.current)


def probe_names(annotation: File, probes: Sequence[str]) -> dict[str, str]:
    """The miRNA or control behind each of these probes that the annotation names.

    The ids are in the column that holds most of the ``probes``, and the names in the one that
    holds most miRNAs. A probe for several miRNAs is named ``a+b``.
    """
    cells = max(
        (grid.text() for grid in plain_grids(annotation)),
        key=lambda cells: _n_ids(cells, probes).max(initial=0),
        default=np.empty((0, 0), dtype=object),
    )
    n_ids = _n_ids(cells, probes)
    if not n_ids.any():
        return {}
    ids = cells[:, n_ids.argmax()]
    wanted = pd.Index(ids).isin(probes)
    others = np.delete(cells[wanted], n_ids.argmax(), axis=1).T.tolist()
    names = max(
        ([_joined(cell) for cell in column] for column in others), key=_naming_score, default=[]
    )
    if not any(map(looks_like_mirna, names)):
        raise InputError(
            f"{annotation} lists the probes, but no column of it holds miRNAs' names. "
            "Give the platform's full table from GEO with `aliases=`."
        )
    name_by_probe = {}
    for probe, name, *row in zip(ids[wanted], names, *others, strict=True):
        if meant := name if looks_like_mirna(name) else next(filter(is_control, row), None):
            name_by_probe[probe] = meant
    return name_by_probe


def _n_ids(cells: np.ndarray, probes: Sequence[str]) -> np.ndarray:
    wanted = set(probes)
    return np.array([len(wanted.intersection(column)) for column in cells.T], dtype=np.intp)


def _joined(cell: str) -> str:
    parts = list(dict.fromkeys(filter(None, _LIST.split(cell))))
    return "+".join(parts) if all(map(looks_like_mirna, parts[:20])) else ""


def _naming_score(names: list[str]) -> float:
    """Most miRNAs; mature ones before precursors, and then names before accessions."""
    mirnas = [name for name in names if looks_like_mirna(name)]
    n_precursors = sum(entry.level == "precursor" for entry in entries(mirnas).values())
    n_accessions = sum(name.startswith(("MI0", "MIMAT")) for name in mirnas)
    return len(mirnas) - n_precursors / 2 - n_accessions / 10


def named_probes(columns: pd.Index, annotation: File, table: str, log: Log) -> pd.Index:
    """A table's columns under their miRNAs' names, which may then repeat."""
    name_by_probe = probe_names(annotation, columns.tolist())
    if not name_by_probe:
        if 2 * sum(map(looks_like_mirna, columns)) > len(columns):
            return columns  # one of several tables, which needs no annotation
        raise InputError(
            f"{annotation} lists none of the probes of {table}, such as {quoted(columns[:3])}. "
            "Give `aliases=` that array's own platform (its GPL table or SOFT file), or miRBase's "
            "aliases.txt."
        )
    probe, name = min(name_by_probe.items())
    log.add(
        "miRNAs",
        f"Named {len(name_by_probe):,} of {counted(len(columns), 'probe')} from the annotation: "
        f"{probe!r} is {name!r}.",
    )
    return pd.Index([name_by_probe.get(column, column) for column in columns])
