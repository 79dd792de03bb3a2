"""Which columns may be markers, one for each miRNA. The others stay at hand as controls."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.reading import ValueOptions
from mirsieve.core.options.words import Scale, split_names
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.mirnas import entries, withdrawn
from mirsieve.mirnas.mirbase import known_species, viruses
from mirsieve.mirnas.names import (
    assay_name,
    identities,
    is_control,
    looks_like_mirna,
    main_species,
    match_names,
)
from mirsieve.study.values.aliases import is_alias_table, named_probes

_GENE_ID = r"ens|gi(?![a-z])|[nx][mr]_"
_LONGEST_FAMILY = 20  # of proteins numbered in series, such as the interleukins
# A protein and a new miRNA look alike in their values, so this much has to go by name: a class of
# small RNA, an arm, a place in the genome, a sequence, or a probe's serial number.
_SMALL_RNA = re.compile(
    r"mir|novel|cand|putative|predicted|solexa|probe|^hs[._]\d|^pc[-._][35]p|[-._][35]p(?![a-z])"
    r"|pi(?:r|wi)|trf|tdr|t[is]?rna|sno|s[nd]?rna|y[-._]?rna|^rny|^vtrna|^rnu|^scarna|chr[\dxy]"
    rf"|[acgtu]{{15}}|^(?!{_GENE_ID})\D*(?:\d+\D+)?\d{{4}}|^x?\d+$",
    re.IGNORECASE,
)


def named_features(
    table: pd.DataFrame, name: str, options: ValueOptions, log: Log
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table with its probes named; and that without controls, references and blank spots."""
    is_aside = table.columns.isin(match_names(options.reference_names, table.columns).values())
    if options.aliases is not None and not is_alias_table(options.aliases):
        names = named_probes(table.columns, options.aliases, name, log)
        if not names.equals(table.columns):
            is_aside |= (names == table.columns) & [not looks_like_mirna(probe) for probe in names]
        table = table.set_axis(names, axis=1)
    return table, split_controls(table.loc[:, ~is_aside] if is_aside.any() else table, name, log)[0]


def split_controls(frame: pd.DataFrame, name: str, log: Log) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Separate the candidates from spike-ins, reference genes and totals."""
    names = frame.columns.tolist()
    # A spike-in's own prefix must not make a short table a worm's.
    control = np.array([is_control(feature) for feature in names], dtype=bool)
    species = main_species(frame.columns[~control].tolist())
    control[control] = [is_control(feature, species) for feature in frame.columns[control]]
    if control.all():
        raise InputError(f"{name} holds only controls and totals: {quoted(names)}. Check the file.")
    if not control.any():
        return frame, frame.loc[:, control]
    controls = sorted(frame.columns[control])
    how_many = counted(len(controls), "control or total", "controls or totals")
    log.add("miRNAs", f"Set aside {how_many}: {quoted(controls)}.")
    return frame.loc[:, ~control], frame.loc[:, control]


def candidates_of(frame: pd.DataFrame, options: ValueOptions, log: Log) -> pd.DataFrame:
    """The columns of the kind and species that one table's options ask for, and those to keep."""
    names, to_keep = frame.columns.tolist(), split_names(options.keep)
    is_kept = np.isin(
        names, names if to_keep == ["all"] else [*match_names(to_keep, names).values()]
    )
    is_other = np.zeros(len(names), dtype=bool)
    if options.candidates == "mirnas":
        is_other = ~is_kept & [not looks_like_mirna(name) for name in names]
    elif options.candidates == "small-rnas":
        is_other = ~is_kept & ~are_small_rnas(names)
    if is_other.any():
        log.add(
            "miRNAs",
            f"Set aside {counted(int(is_other.sum()), 'column')} not named as a "
            f"{'miRNA' if options.candidates == 'mirnas' else 'small RNA'}: "
            f"{quoted(sorted(frame.columns[is_other]))}.",
            option="keep",
            chosen=tuple(to_keep),
            alternatives=("all",),
            sure=options.candidates == "mirnas",
        )
    if options.species != "all":
        is_other |= ~is_kept & _not_of_species(names, str(options.species), log)
    if is_other.all():
        raise InputError(
            f"No column is left as a candidate. Their names look like {quoted(names, 3)}. "
            'To use them, give `candidates="all"`.'
        )
    return frame.loc[:, ~is_other] if is_other.any() else frame


def are_small_rnas(names: Sequence[str]) -> Mask:
    """Whether each is one by its name, or is in a series longer than any family of proteins."""
    stems = {name: name.rstrip("0123456789") for name in names if not looks_like_mirna(name)}
    sizes = Counter(stem for stem in stems.values() if not re.match(_GENE_ID, stem, re.IGNORECASE))
    others = {
        name
        for name, stem in stems.items()
        if sizes[stem] <= _LONGEST_FAMILY and not _SMALL_RNA.search(name)
    }
    return np.array([name not in others for name in names], dtype=bool)


def host_species(names: Sequence[str]) -> list[str]:
    """Each name's species; empty for a virus, and where the name does not say."""
    known, hosts = entries(names), known_species() - viruses()
    species = [
        identity.species or (known[name].name.partition("-")[0] if name in known else "")
        for name, identity in zip(names, identities(names), strict=True)
    ]
    return [prefix if prefix in hosts else "" for prefix in species]


def _not_of_species(names: list[str], species: str, log: Log) -> Mask:
    """The probes for hairpins, and for the miRNAs of other species. Viruses stay."""
    hosts = host_species(names)
    if species not in hosts:
        nearest = closest(species, sorted(set(hosts) - {""}))
        raise InputError(f"`species=`: no miRNA is of {species!r}. {nearest}")
    is_foreign = ~np.isin(hosts, ["", species])
    levels = np.array([identity.level for identity in identities(names)])
    is_hairpin = ~is_foreign & (levels == "precursor") & (levels == "mature").any()
    if is_foreign.any() or is_hairpin.any():
        log.add(
            "miRNAs",
            f"Kept the mature miRNAs of {species}, and set aside "
            f"{counted(int(is_foreign.sum()), 'probe')} for other species and "
            f"{int(is_hairpin.sum()):,} for hairpins.",
        )
    return np.asarray(is_foreign | is_hairpin)


def refuse_unknown_names(options: ValueOptions, columns: Sequence[str]) -> None:
    """A name in ``keep`` or ``reference_columns`` must be a column of some table."""
    to_keep = [name for name in split_names(options.keep) if name != "all"]
    for key, wanted in (("keep", to_keep), ("reference_columns", options.reference_names)):
        matches = match_names(wanted, columns)
        if lacking := [name for name in wanted if name not in matches]:
            raise InputError(
                f"{mention(key)}: there is no column {lacking[0]!r}. {closest(lacking[0], columns)}"
            )


def note_withdrawn(names: Sequence[str], log: Log) -> None:
    """Withdrawn entries stay in the table and its totals; it is the search that passes them by."""
    if dead := sorted(withdrawn(names)):
        log.add(
            "miRNAs",
            f"miRBase has withdrawn {len(dead):,} of the miRNAs, so a panel holds them only if "
            f"`include=` names them: {quoted(dead, 3)}.",
        )


def collapsed(
    frame: pd.DataFrame, not_run: Mask, scale: Scale, log: Log
) -> tuple[pd.DataFrame, Mask]:
    """One column per miRNA, judged by names alone so that any batch is treated alike.

    Reads are repeated on each of a miRNA's precursors, so the largest count is taken and not
    the sum. Repeated probes and assays are averaged. ``not_run`` follows the columns.
    """
    names = frame.columns.tolist()
    columns: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, (name, identity) in enumerate(zip(names, identities(names), strict=True)):
        columns[identity if identity.familiar else assay_name(name)].append(position)
    if len(columns) == len(names):
        return frame, not_run
    values = frame.to_numpy()
    firsts = [positions[0] for positions in columns.values()]
    merged, unmeasured = values[:, firsts], not_run[:, firsts]
    kept = [
        min(assay_name(names[column]) for column in positions) for positions in columns.values()
    ]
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
    for mirnas, what in ((same, "identical values"), (different, f"different values, the {rule}")):
        if mirnas:
            repeated = f"{counted(len(mirnas), 'miRNA')} listed more than once with {what}"
            log.add("miRNAs", f"Kept one column for {repeated}: {quoted(sorted(mirnas), 3)}.")
    return pd.DataFrame(merged, index=frame.index, columns=kept, copy=False), unmeasured


def label_copies(values: Floats, names: Sequence[str], labels: Sequence[str]) -> list[int]:
    """The columns that are the label in numbers, such as 0/1 for it or the stage behind it."""
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    if len(first) < 2 or len(labels) < 3 * len(first):
        return []
    is_mirna = np.array([looks_like_mirna(name) for name in names])
    # A few rows of each class rule out nearly every column.
    heads = [values[np.flatnonzero(classes == code)[:10]] for code in range(len(first))]
    shared = np.any([(head == heads[0][0]).any(axis=0) for head in heads[1:]], axis=0)
    is_constant_in_class = np.all(
        [~(np.abs(head - head[0]) > 0).any(axis=0) for head in heads], axis=0
    )
    n_values = (np.diff(np.sort(np.vstack(heads), axis=0), axis=0) > 0).sum(axis=0) + 1
    copies = []
    for column in np.flatnonzero(
        ~shared & np.where(is_mirna, is_constant_in_class, n_values <= 10)
    ):
        seen = ~np.isnan(values[:, column])
        codes, their_classes = values[seen, column], classes[seen]
        kinds, rows, kind = np.unique(codes, return_index=True, return_inverse=True)
        # A real marker may well be 0 in one class and take a few values in the other.
        most = len(first) if is_mirna[column] else min(10, len(codes) // 5)
        few = 1 < len(kinds) <= max(most, len(first)) and seen.mean() > 0.8
        if (
            few
            and len(set(their_classes)) > 1
            and (their_classes == their_classes[rows][kind]).all()
        ):
            copies.append(int(column))
    return copies
