"""Files of one sample each, put together."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.readers import limits
from mirsieve.readers.table import ExpressionTable, Source

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_EXTENSIONS = re.compile(r"(\.(gz|bz2|xz|txt|[ct]sv|tab|rcc|xlsx?|counts?|sf|[bs]am))+$", re.I)


def sample_name(path: PurePosixPath) -> str:
    """The name of the sample in a file: the GDC's File ID, or the file's name.

    >>> sample_name(PurePosixPath("run/P07.counts.txt.gz"))
    'P07'
    """
    if _UUID.fullmatch(path.parent.name):
        return path.parent.name
    return _EXTENSIONS.sub("", path.name) or "sample"


def stack(tables: Sequence[ExpressionTable]) -> ExpressionTable:
    """Put tables of one kind together, sample under sample, matching features by name."""
    first = tables[0]
    if len(tables) == 1:
        return first
    for table in tables:
        if table.source.format != first.source.format:
            raise InputError(
                f"{first.source.name} ({first.source.format}) and {table.source.name} "
                f"({table.source.format}) are different kinds of file. Give files of one kind."
            )
    values, notes = _aligned(tables)
    values.index = _ids(tables)
    annotations = pd.concat([table.annotations for table in tables], ignore_index=True)
    annotations.index = values.index
    digest = hashlib.sha256("".join(table.source.sha256 for table in tables).encode()).hexdigest()
    name = f"{first.source.name} and {counted(len(tables) - 1, 'more file')}"
    every_note = dict.fromkeys(note for table in tables for note in table.notes)
    return replace(
        first,
        values=values,
        annotations=annotations,
        source=Source(name, first.source.format, digest),
        scale=next((table.scale for table in tables if table.scale), None),
        missing=next((table.missing for table in tables if table.missing), None),
        notes=(f"Put together {len(tables):,} files.", *list(every_note)[:10], *notes),
        per_sample=False,
    )


def _ids(tables: Sequence[ExpressionTable]) -> pd.Index:
    ids: list[str] = [name for table in tables for name in table.values.index]
    if len(set(ids)) > 1 or len(ids) > len(tables):
        return pd.Index(ids)
    # Every file has the same heading, so its name or its folder's must tell the sample.
    paths = [PurePosixPath(table.source.name.rpartition(":")[2]) for table in tables]
    for names in ([sample_name(path) for path in paths], [path.parent.name for path in paths]):
        if len(set(names)) > 1:
            return pd.Index(names)
    raise InputError(
        f"Every file names its sample {ids[0]!r}. Name each file after its sample, "
        "or give the folder that holds them all."
    )


def _aligned(tables: Sequence[ExpressionTable]) -> tuple[pd.DataFrame, list[str]]:
    first = tables[0]
    samples = sum(len(table.values) for table in tables)
    limits.check_shape(first.source.name, samples, first.values.shape[1])
    if all(table.values.columns.equals(first.values.columns) for table in tables):
        matrix = np.vstack([table.values.to_numpy() for table in tables])
        return pd.DataFrame(matrix, columns=first.values.columns, copy=False), []

    names = pd.Index(
        dict.fromkeys(name for table in tables for name in table.values.columns).keys()
    )
    limits.check_shape(first.source.name, samples, len(names))
    fill = 0.0 if first.omits_zeros else np.nan
    longest = max((table.values.columns for table in tables), key=len)
    parts = []
    for table in tables:
        own = table.values.columns
        if own.has_duplicates or not own.isin(first.values.columns).any():
            raise InputError(
                f"{table.source.name} ({quoted(own, 2)}) cannot be matched by name with the other "
                "files: it repeats names or shares none. Give files made with the same annotation."
            )
        if not first.omits_zeros and len(own) < len(longest) and own.equals(longest[: len(own)]):
            raise InputError(
                f"{table.source.name} stops at {own[-1]!r}, after {len(own):,} of the "
                f"{len(longest):,} features of the others. It seems cut off: fetch it again."
            )
        parts.append(table.values.reindex(columns=names, fill_value=fill).to_numpy())
    taken = "0" if first.omits_zeros else "a gap"
    note = f"The files list different features; one that a file lacks was taken as {taken}."
    return pd.DataFrame(np.vstack(parts), columns=names, copy=False), [note]
