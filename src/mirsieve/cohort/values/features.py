"""One column for each miRNA, under its present name, and none that is the label."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from mirsieve.cohort.values.aliases import current_names
from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Log
from mirsieve.core.options.words import File, Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import (
    assay_name,
    identities,
    looks_like_mirna,
)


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


def collapsed(
    frame: pd.DataFrame, not_run: Mask, scale: Scale, log: Log
) -> tuple[pd.DataFrame, Mask]:
    """One column per miRNA, judged by names alone so that any batch is treated alike.

    Reads are repeated on each of a miRNA's precursors, so the largest count is taken and not
    the sum. Repeated probes and assays are averaged. ``not_run`` follows the columns.
    """
    names = frame.columns.tolist()
    columns: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, (name, one) in enumerate(zip(names, identities(names), strict=True)):
        columns[one if one.familiar else assay_name(name)].append(position)
    if len(columns) == len(names):
        return frame, not_run
    values = frame.to_numpy()
    firsts = [positions[0] for positions in columns.values()]
    merged, unmeasured = values[:, firsts], not_run[:, firsts]
    kept = [min(assay_name(names[at]) for at in positions) for positions in columns.values()]
    same, different = [], []
    for target, positions in enumerate(columns.values()):
        if len(positions) == 1:
            continue
        unmeasured[:, target] = not_run[:, positions].all(axis=1)
        block = np.sort(values[:, positions], axis=1)
        if np.array_equal(block[:, 0], block[:, -1], equal_nan=True):
            same.append(kept[target])
            continue
        different.append(kept[target])
        if scale in ("counts", "linear"):
            merged[:, target] = np.fmax.reduce(block, axis=1)
        else:
            merged[:, target] = pd.DataFrame(block).mean(axis=1)
    rule = "largest" if scale in ("counts", "linear") else "mean"
    for found, what in ((same, "identical values"), (different, f"different values, the {rule}")):
        if found:
            repeated = f"{counted(len(found), 'miRNA')} listed more than once with {what}"
            log.add("miRNAs", f"Kept one column for {repeated}: {quoted(sorted(found), 3)}.")
    return pd.DataFrame(merged, index=frame.index, columns=kept, copy=False), unmeasured


def label_copies(values: Floats, names: Sequence[str], labels: Sequence[str]) -> list[int]:
    """The columns that are the label in numbers, such as 0/1 for it or the stage behind it."""
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    if len(first) < 2 or len(labels) < 3 * len(first):
        return []
    familiar = np.array([looks_like_mirna(name) for name in names])
    # A few rows of each class rule out nearly every column.
    heads = [values[np.flatnonzero(classes == code)[:10]] for code in range(len(first))]
    shared = np.any([(head == heads[0][0]).any(axis=0) for head in heads[1:]], axis=0)
    level = np.all([~(np.abs(head - head[0]) > 0).any(axis=0) for head in heads], axis=0)
    n_values = (np.diff(np.sort(np.vstack(heads), axis=0), axis=0) > 0).sum(axis=0) + 1
    copies = []
    for column in np.flatnonzero(~shared & np.where(familiar, level, n_values <= 10)):
        seen = ~np.isnan(values[:, column])
        codes, owners = values[seen, column], classes[seen]
        kinds, rows, kind = np.unique(codes, return_index=True, return_inverse=True)
        # A real marker may well be 0 in one class and take a few values in the other.
        most = len(first) if familiar[column] else min(10, len(codes) // 5)
        few = 1 < len(kinds) <= max(most, len(first)) and seen.mean() > 0.8
        if few and len(set(owners)) > 1 and (owners == owners[rows][kind]).all():
            copies.append(int(column))
    return copies
