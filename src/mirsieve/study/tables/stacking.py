"""Files of one sample or one plate each, put together."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.study import limits
from mirsieve.study.cells.cycles import are_raw_cts
from mirsieve.study.files.records import LONG_TABLE, ExpressionTable, Source, names_apart, note
from mirsieve.study.tables.long import mean_ct


def stack(tables: Sequence[ExpressionTable]) -> ExpressionTable:
    """Put tables of one kind together, matching features, and the samples of plates, by name."""
    if len(tables) == 1:
        return tables[0]
    _refuse_mixed_formats(tables)
    values, is_absent = _aligned(tables)
    whole = _concatenated(tables, values)
    if _are_plates(tables):
        not_run = is_absent if is_absent.any() else None
        return _joined_plates(replace(whole, not_run=not_run), tables)
    if not is_absent.any():
        return whole
    taken = "0" if whole.omits_zeros else "a gap"
    return replace(whole, not_run=is_absent if whole.scale == "ct" else None).noting(
        f"The files list different features; one that a file lacks was taken as {taken}."
    )


def _are_plates(tables: Sequence[ExpressionTable]) -> bool:
    return tables[0].source.format == LONG_TABLE or not all(table.per_sample for table in tables)


def _refuse_mixed_formats(tables: Sequence[ExpressionTable]) -> None:
    first = tables[0].source
    for table in tables:
        if table.source.format != first.format:
            raise InputError(
                f"{first.name} ({first.format}) and {table.source.name} "
                f"({table.source.format}) are different kinds of file. Give files of one kind."
            )


def _concatenated(tables: Sequence[ExpressionTable], values: pd.DataFrame) -> ExpressionTable:
    """One table of these aligned ``values``, with all else that the files say."""
    first, ids = tables[0], _ids(tables)
    digest = hashlib.sha256("".join(table.source.sha256 for table in tables).encode()).hexdigest()
    name = f"{first.source.name} and {counted(len(tables) - 1, 'more file')}"
    distinct = dict.fromkeys(decision for table in tables for decision in table.decisions)
    # A thousand files would flood the log, so warnings and choices go first and the rest is cut.
    decisions = sorted(distinct, key=lambda decision: (decision.sure, decision.option is None))[:20]
    controls = [table.controls for table in tables if table.controls is not None]
    all_have_controls = len(controls) == len(tables)
    return replace(
        first,
        values=values.set_axis(ids),
        annotations=pd.concat([table.annotations for table in tables]).set_axis(ids),
        source=Source(name, first.source.format, digest),
        scale=next((table.scale for table in tables if table.scale), None),
        missing=next((table.missing for table in tables if table.missing), None),
        controls=pd.concat(controls, join="inner").set_axis(ids) if all_have_controls else None,
        decisions=(note(f"Put together {len(tables):,} files."), *decisions),
        per_sample=False,
    )


def _file_names(tables: Sequence[ExpressionTable]) -> list[str] | None:
    return names_apart([PurePosixPath(table.source.name.replace(":", "/")) for table in tables], 2)


def _ids(tables: Sequence[ExpressionTable]) -> pd.Index:
    ids: list[str] = [name for table in tables for name in table.values.index]
    if len(set(ids)) > 1 or len(ids) > len(tables):
        return pd.Index(ids)
    is_long = tables[0].source.format == LONG_TABLE
    if is_long and len({frozenset(table.values.columns) for table in tables}) == len(tables):
        return pd.Index(ids)  # one sample's cards
    # Every file has the same heading, so its name or its folder's must tell the sample.
    if names := _file_names(tables):
        return pd.Index(names)
    raise InputError(
        f"Every file names its sample {ids[0]!r}. Name each file after its sample, "
        "or give the folder that holds them all."
    )


def _aligned(tables: Sequence[ExpressionTable]) -> tuple[pd.DataFrame, Mask]:
    """All values over all features, and which of them their file lacks."""
    first = tables[0]
    names = first.values.columns
    if not all(table.values.columns.equals(names) for table in tables):
        names = names.append([table.values.columns for table in tables]).unique()
        if not _are_plates(tables):
            _check_alike(tables)
    shape = (sum(len(table.values) for table in tables), len(names))
    limits.check_shape(first.source.name, *shape)
    values, is_absent = np.full(shape, 0.0 if first.omits_zeros else np.nan), np.ones(shape, bool)
    stop = 0
    for table in tables:
        mirnas = table.values.columns
        start, stop = stop, stop + len(table.values)
        block = table.values
        if mirnas.has_duplicates and not mirnas.equals(names):  # a card repeats its reference
            block = block.T.groupby(level=0, sort=False).mean().T
        columns = slice(None) if mirnas.equals(names) else names.get_indexer(block.columns)
        values[start:stop, columns] = block.to_numpy()
        is_absent[start:stop, columns] = False if table.not_run is None else table.not_run
    return pd.DataFrame(values, columns=names, copy=False), is_absent


def _check_alike(tables: Sequence[ExpressionTable]) -> None:
    first, in_first = tables[0], set(tables[0].values.columns)
    longest = max((table.values.columns for table in tables), key=len)
    for table in tables:
        mirnas = table.values.columns
        if mirnas.has_duplicates or in_first.isdisjoint(mirnas.to_numpy()):
            raise InputError(
                f"{table.source.name} ({quoted(mirnas, 2)}) cannot be matched by name with the "
                "other files: it repeats names or shares none. Give files made with the same "
                "annotation."
            )
        if (
            not first.omits_zeros
            and len(mirnas) < len(longest)
            and mirnas.equals(longest[: len(mirnas)])
        ):
            raise InputError(
                f"{table.source.name} stops at {mirnas[-1]!r}, after {len(mirnas):,} of the "
                f"{len(longest):,} features of the others. It seems cut off: fetch it again."
            )


def _joined_plates(whole: ExpressionTable, tables: Sequence[ExpressionTable]) -> ExpressionTable:
    """One row for a sample whose assays lie on several plates."""
    ids = whole.values.index
    plate_of_row = np.repeat(np.arange(len(tables)), [len(table.values) for table in tables])
    assay_sets = [frozenset(table.values.columns) for table in tables]
    # The same name with the same assays on another plate may be another person's "Sample 1".
    seen: Counter[tuple[str, frozenset[str]]] = Counter()
    keys = []
    for name, plate in zip(ids, plate_of_row, strict=True):
        seen[name, assay_sets[plate]] += 1
        keys.append(f"{seen[name, assay_sets[plate]]}:{name}")
    rows, distinct = pd.factorize(np.array(keys, dtype=object))
    if len(distinct) == len(ids):
        for table, mirnas in zip(tables, assay_sets, strict=True):
            if mirnas.isdisjoint(assay_sets[0]):
                raise InputError(
                    f"{tables[0].source.name} and {table.source.name} share neither a sample nor a "
                    "miRNA. Give a sample the same name on each of its plates."
                )
        plates = _file_names(tables)
        column = "plate" if whole.source.format == LONG_TABLE else "source"
        if plates is None or len(ids) == len(tables) or column in whole.annotations:
            return whole
        annotations = whole.annotations.assign(**{column: np.take(plates, plate_of_row)})
        return replace(whole, annotations=annotations)

    return _merged_rows(whole, rows)


def _merged_rows(whole: ExpressionTable, rows: Ints) -> ExpressionTable:
    """The table with its rows merged into the numbered ``rows``, and repeated Cts averaged."""
    ids = whole.values.index
    not_run = np.zeros(whole.values.shape, bool) if whole.not_run is None else whole.not_run
    row, column = np.nonzero(~not_run)
    pairs = pd.MultiIndex.from_arrays([rows[row], column])
    evidence = "Joined each sample's plates."
    if pairs.has_duplicates:
        if whole.missing != "low" and not are_raw_cts(whole.values.to_numpy()):
            repeat = int(pairs.duplicated().argmax())
            mirna, sample = whole.values.columns[column[repeat]], ids[row[repeat]]
            raise InputError(
                f"{whole.source.name} have several values for {mirna!r} "
                f"in {sample!r}. Keep one of them."
            )
        evidence += " Averaged the Ct of an assay that it has on several."
    means = mean_ct(pd.Series(whole.values.to_numpy()[row, column], pairs)).unstack()
    means = means.reindex(index=range(rows.max() + 1), columns=range(not_run.shape[1]))
    index = ids[np.unique(rows, return_index=True)[1]]
    not_run = pd.DataFrame(not_run).groupby(rows).all().to_numpy()
    about = whole.annotations.groupby(rows)
    return replace(
        whole,
        values=pd.DataFrame(means.to_numpy(), index, whole.values.columns),
        annotations=about.first().loc[:, about.nunique().max() <= 1].set_axis(index),
        not_run=not_run if not_run.any() else None,
    ).noting(evidence)
