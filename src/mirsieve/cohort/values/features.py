"""Which columns are candidate markers, with one column for each miRNA."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from mirsieve.cohort.values.aliases import current_names
from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import File, Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import (
    assay_name,
    identities,
    is_control,
    looks_like_mirna,
    main_species,
    match_names,
)


def split_controls(frame: pd.DataFrame, name: str, log: Log) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Separate the candidates from spike-ins, reference genes and totals."""
    names = frame.columns.tolist()
    # A spike-in's own prefix must not make a short table a worm's.
    control = np.array([is_control(feature) for feature in names], dtype=bool)
    species = main_species(frame.columns[~control].tolist())
    control[control] = [is_control(feature, species) for feature in frame.columns[control]]
    if control.all():
        raise InputError(f"{name} holds only controls and totals: {quoted(names)}. Check the file.")
    controls = frame.loc[:, control]
    if not control.any():
        return frame, controls
    found = sorted(frame.columns[control])
    n_found = counted(len(found), "control or total", "controls or totals")
    log.add("miRNAs", f"Set aside {n_found}: {quoted(found)}.")
    return frame.loc[:, ~control], controls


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


def collapsed(frame: pd.DataFrame, scale: Scale, log: Log) -> pd.DataFrame:
    """One column per miRNA, judged by names alone so that any batch is treated alike.

    Reads are repeated on each of a miRNA's precursors, so the largest count is taken and not
    the sum. Repeated probes and assays are averaged.
    """
    names = frame.columns.tolist()
    columns: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, (name, one) in enumerate(zip(names, identities(names), strict=True)):
        columns[one if one.familiar else assay_name(name)].append(position)
    if len(columns) == len(names):
        return frame
    values = frame.to_numpy()
    merged = values[:, [positions[0] for positions in columns.values()]]
    kept = [min(assay_name(names[at]) for at in positions) for positions in columns.values()]
    same, different = [], []
    for target, positions in enumerate(columns.values()):
        if len(positions) == 1:
            continue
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
    return pd.DataFrame(merged, index=frame.index, columns=kept, copy=False)


def on_shared(frames: Sequence[pd.DataFrame], sources: Sequence[str], log: Log) -> pd.DataFrame:
    """Stack tables on the miRNAs that all have, ignoring the species where tables differ in it."""
    species = [main_species(frame.columns) for frame in frames]
    mixed = len(set(species) - {""}) > 1
    spelled = [
        {_without(own, name) if mixed else name: name for name in frame.columns}
        for frame, own in zip(frames, species, strict=True)
    ]
    # The names come from the same table in whatever order the tables were given.
    wanted = list(min(spelled, key=sorted))
    matches = [match_names(wanted, names) for names in spelled]
    shared = [name for name in wanted if all(name in found for found in matches)]
    sizes = ", ".join(f"{s} has {f.shape[1]:,}" for s, f in zip(sources, frames, strict=True))
    if not shared:
        examples = "; ".join(quoted(sorted(frame.columns), 2) for frame in frames[:3])
        raise InputError(
            f"The tables share no miRNA ({sizes}). Their names look like {examples}. Precursors "
            "(mir) are never matched to mature miRNAs (miR). "
            "Accessions and old names need `aliases=`."
        )
    ignoring = f", ignoring the species ({', '.join(sorted(set(species)))})" if mixed else ""
    log.add(
        "miRNAs", f"Joined the tables on {counted(len(shared), 'shared miRNA')}{ignoring}: {sizes}."
    )
    return pd.concat(
        frame[[names[found[name]] for name in shared]].set_axis(shared, axis=1)
        for frame, names, found in zip(frames, spelled, matches, strict=True)
    )


def _without(species: str, name: str) -> str:
    name = re.split(r"[\W_]MI(?:MAT)?\d{7}", name)[0]  # accessions differ between species
    has_prefix = name.casefold().startswith(species) and not name[len(species) :][:1].isalnum()
    return name[len(species) + 1 :] if species and has_prefix else name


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
