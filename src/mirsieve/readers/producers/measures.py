"""Any program's table whose headings say what was measured, such as ``count`` and ``RPM``.

Such columns are one sample twice, and read as two would put it on both sides of a split.
"""

import re
from collections import defaultdict
from dataclasses import replace

from mirsieve.core.options.words import Scale
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.text import heading_words, is_text, mirna_share
from mirsieve.readers.layout.headings import is_not_a_sample

# Some of Applied Biosystems' software writes the t of Ct in Cyrillic.
CT = re.compile(r"(mean )?c[tqp\u0442]|c[tqp\u0442] (mean|value)|crt")
_COUNTS = r"((raw|read|umi|expected|est|num) ?)?(counts?|reads|umis?)|raw"
_LEVELS = r"(log ?2? ?)?(rpm|cpm|tpm|[rf]pkm)|norm(ali[sz]ed)?( counts?| expression| reads)?"
_BEST_FIRST = (
    re.compile(_COUNTS),
    CT,
    re.compile(
        rf"({_LEVELS}|reads per million|unique reads|read count)( [a-z]+)*"
        r"|(log ?2? ?)?(values?|expression|expr|(avg )?signal|intensity|level|abundance)"
    ),
)
_OF_ARRAYS = r"(avg )?signal|detection( ?p ?val(ue)?)?"
_WORD = rf"({_COUNTS}|{_LEVELS}|{_OF_ARRAYS})".replace(" ", "[ ._]")
_SUFFIXED = re.compile(rf"(?P<sample>.+?)[-._ (]+(?P<measure>{_WORD})[.)]?", re.IGNORECASE)
_PREFIXED = re.compile(rf"(?P<measure>{_WORD})[-._ :]+(?P<sample>.+)", re.IGNORECASE)


def best_measure(keys: dict[int, str]) -> int | None:
    """The column, of those given, with the rawest measure."""
    found = (at for kind in _BEST_FIRST for at, key in keys.items() if kind.fullmatch(key))
    return next(found, None)


def one_sample(grid: Grid) -> Grid | None:
    """Every column of numbers is a measure of the one sample that the file is named after."""
    keys = grid.keys
    if len(grid.header) > len(keys) or any(re.search("sample|patient|barcode", k) for k in keys):
        return None
    probes = grid.probe(list(range(len(keys)))).T
    numeric = {
        at: key
        for at, key in enumerate(keys)
        if key and not is_text(probes[at]) and not is_not_a_sample(key)
    }
    at = best_measure(numeric)
    if at is None or any(best_measure({0: key}) is None for key in numeric.values()):
        return None
    if len(numeric) > 1 and len({key.split()[0] for key in numeric.values()}) == 1:
        return None  # "RPM tumour" and "RPM normal"
    name_column = max(range(len(keys)), key=lambda column: mirna_share(probes[column]))
    if len(set(grid.column(name_column))) <= len(grid.rows) / 2:
        return None  # a long table
    scale: Scale | None = "ct" if CT.fullmatch(numeric[at]) else None
    grid = replace(grid, feature_column=name_column, samples={at: ""}, scale=scale)
    return grid.noting(f"Read the column {grid.header[at]!r}.") if len(numeric) > 1 else grid


def several_measures(grid: Grid) -> Grid | None:
    """Each sample has a column for each measure: ``A(raw)``, ``A(norm)``."""
    if mirna_share(grid.header) > 0.5:
        return None
    for pattern in (_SUFFIXED, _PREFIXED):
        columns: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for at, name in enumerate(grid.header):
            if (found := pattern.fullmatch(name)) and not is_not_a_sample(found["sample"]):
                columns[heading_words(found["measure"])][at] = found["sample"]
        names = {frozenset(samples.values()) for samples in columns.values()}
        if len(columns) > 1 and len(names) == 1:
            measures = list(columns)
            best = measures[best_measure(dict(enumerate(measures))) or 0]
            note = f"Each sample has {len(measures)} columns; the one for {best!r} was read."
            return replace(grid, samples=columns[best]).noting(note)
    return None
