"""An array's probe ids, named by its platform's annotation: a GPL table or SOFT file."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import File
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas import entries
from mirsieve.mirnas.names import is_control, looks_like_mirna
from mirsieve.readers import plain_grids

_LIST = re.compile(r"\s*(?:/{2,}|[,;])\s*")


def probe_names(annotation: File, probes: Sequence[str]) -> dict[str, str]:
    """The miRNA or control behind each of these probes that the annotation names.

    The ids are in the column that holds most of the ``probes``, and the names in the one that
    holds most miRNAs. A probe for several miRNAs is named ``a+b``.
    """
    cells = max(
        (grid.text(np.arange(len(grid.header))) for grid in plain_grids(annotation)),
        key=lambda cells: _n_ids(cells, probes).max(initial=0),
        default=np.empty((0, 0), dtype=object),
    )
    n_ids = _n_ids(cells, probes)
    if not n_ids.any():
        return {}
    ids = cells[:, n_ids.argmax()]
    wanted = pd.Index(ids).isin(probes)
    others = np.delete(cells[wanted], n_ids.argmax(), axis=1).T.tolist()
    names = max(([_joined(cell) for cell in column] for column in others), key=_worth, default=[])
    if not any(map(looks_like_mirna, names)):
        raise InputError(
            f"{annotation} lists the probes, but no column of it holds miRNAs' names. "
            "Give the platform's full table from GEO with `aliases=`."
        )
    found = {}
    for probe, name, *row in zip(ids[wanted], names, *others, strict=True):
        if meant := name if looks_like_mirna(name) else next(filter(is_control, row), None):
            found[probe] = meant
    return found


def _n_ids(cells: np.ndarray, probes: Sequence[str]) -> np.ndarray:
    wanted = set(probes)
    return np.array([len(wanted.intersection(column)) for column in cells.T], dtype=np.intp)


def _joined(cell: str) -> str:
    parts = list(dict.fromkeys(filter(None, _LIST.split(cell))))
    return "+".join(parts) if all(map(looks_like_mirna, parts[:20])) else ""


def _worth(names: list[str]) -> float:
    """Most miRNAs; mature ones before precursors, and then names before accessions."""
    mirnas = [name for name in names if looks_like_mirna(name)]
    n_precursors = sum(entry.level == "precursor" for entry in entries(mirnas).values())
    n_accessions = sum(name.startswith(("MI0", "MIMAT")) for name in mirnas)
    return len(mirnas) - n_precursors / 2 - n_accessions / 10


def named_probes(columns: pd.Index, annotation: File, table: str, log: Log) -> pd.Index:
    """A table's columns under their miRNAs' names, which may then repeat."""
    found = probe_names(annotation, columns.tolist())
    if not found:
        if 2 * sum(map(looks_like_mirna, columns)) > len(columns):
            return columns  # one of several tables, which needs no annotation
        raise InputError(
            f"{annotation} lists none of the probes of {table}, such as {quoted(columns[:3])}. "
            "Give `aliases=` that array's own platform (its GPL table or SOFT file), or miRBase's "
            "aliases.txt."
        )
    probe, name = min(found.items())
    log.add(
        "miRNAs",
        f"Named {len(found):,} of {counted(len(columns), 'probe')} from the annotation: "
        f"{probe!r} is {name!r}.",
    )
    return pd.Index([found.get(column, column) for column in columns])
