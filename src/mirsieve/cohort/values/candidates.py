"""Which columns may be markers. The others stay at hand as controls."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.values import ValueOptions
from mirsieve.core.options.words import split_names
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.mirnas import entries, withdrawn
from mirsieve.mirnas.mirbase import HUMAN, known_species, viruses
from mirsieve.mirnas.names import (
    identities,
    is_control,
    looks_like_mirna,
    main_species,
    match_names,
    vendor_of,
)

_GENE_ID = r"ens|gi(?![a-z])|[nx][mr]_"
_LONGEST_FAMILY = 20
# A protein and a new miRNA look alike in their values, so this much has to go by name: a class of
# small RNA, an arm, a place in the genome, a sequence, or a probe's serial number.
_SMALL_RNA = re.compile(
    r"mir|novel|cand|putative|predicted|solexa|probe|^hs[._]\d|^pc[-._][35]p|[-._][35]p(?![a-z])"
    r"|pi(?:r|wi)|trf|tdr|t[is]?rna|sno|s[nd]?rna|y[-._]?rna|^rny|^vtrna|^rnu|^scarna|chr[\dxy]"
    rf"|[acgtu]{{15}}|^(?!{_GENE_ID})\D*(?:\d+\D+)?\d{{4}}|^x?\d+$",
    re.IGNORECASE,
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
    if not control.any():
        return frame, frame.loc[:, control]
    found = sorted(frame.columns[control])
    n_found = counted(len(found), "control or total", "controls or totals")
    log.add("miRNAs", f"Set aside {n_found}: {quoted(found)}.")
    return frame.loc[:, ~control], frame.loc[:, control]


def strangers(frame: pd.DataFrame, options: ValueOptions, log: Log) -> Mask:
    """In a table of miRNAs, the columns that are something else, or are for another species."""
    names = frame.columns.tolist()
    familiar = np.array([looks_like_mirna(name) for name in names], dtype=bool)
    is_affymetrix = vendor_of(names) == "Affymetrix"
    if is_affymetrix and familiar.any():
        other, unwanted = ~familiar, _not_of_species(frame, options.species, log)
    else:
        small = familiar.copy()
        small[~familiar] = _are_small_rnas(frame.columns[~familiar].tolist())
        other = ~small & (familiar.any() and 2 * small.sum() >= len(names))
        unwanted = np.zeros_like(other)
        if options.species or _repeats_across_species(names):
            unwanted = _not_of_species(frame, options.species, log)

    kept = _kept(options, names)
    other &= ~kept
    if other.any():
        found = sorted(frame.columns[other])
        log.add(
            "miRNAs",
            f"Set aside {counted(len(found), 'column')} not named as a "
            f"{'miRNA' if is_affymetrix else 'small RNA'}: {quoted(found)}.",
            option="keep",
            chosen=tuple(split_names(options.keep)),
            alternatives=("all",),
            sure=is_affymetrix,
        )
    return np.asarray(other | (unwanted & ~kept))


def _are_small_rnas(names: list[str]) -> list[bool]:
    """By its own name, or as one of a series that is longer than any family of proteins."""
    stems = [name.rstrip("0123456789") for name in names]
    sizes = Counter(stem for stem in stems if not re.match(_GENE_ID, stem, re.IGNORECASE))
    return [
        sizes[stem] > _LONGEST_FAMILY or bool(_SMALL_RNA.search(name))
        for name, stem in zip(names, stems, strict=True)
    ]


def _kept(options: ValueOptions, names: list[str]) -> Mask:
    wanted = split_names(options.keep)
    return np.isin(names, names if wanted == ["all"] else list(match_names(wanted, names).values()))


def refuse_unknown_keep(options: ValueOptions, names: Sequence[str]) -> None:
    """A name in ``keep`` must be a column of some table."""
    wanted = [name for name in split_names(options.keep) if name != "all"]
    found = match_names(wanted, names)
    if lacking := [name for name in wanted if name not in found]:
        raise InputError(
            f"`keep=`: there is no column {lacking[0]!r}. {closest(lacking[0], names)}"
        )


def _repeats_across_species(names: list[str]) -> bool:
    """A card may borrow another species' assay for a miRNA. Only an array has the miRNA twice."""
    found = [one for one in identities(names) if one.familiar and one.species]
    species = main_species(names)
    own = {one.name for one in found if one.species == species}
    repeated = {one.name for one in found if one.species != species and one.name in own}
    return len(repeated) >= max(len(own) / 5, 3)


def _not_of_species(frame: pd.DataFrame, given: str | None, log: Log) -> Mask:
    """The probes for hairpins, and for the miRNAs of other species than the samples' or viruses."""
    names = frame.columns.tolist()
    known, found = entries(names), identities(names)
    owners = np.array(
        [
            one.species or (known[name].name.partition("-")[0] if name in known else "")
            for name, one in zip(names, found, strict=True)
        ]
    )
    hosts = np.isin(owners, list(known_species() - viruses()))
    tally = Counter(owners[hosts].tolist())
    if given is not None and given not in tally:
        raise InputError(f"`species=`: no miRNA is of {given!r}. {closest(given, tally)}")
    if not tally:
        return np.zeros_like(hosts)
    rivals = sorted(tally, key=lambda one: (-tally[one], one != HUMAN, one))
    rivals = [one for one in rivals[:3] if 5 * tally[one] >= tally[rivals[0]]]
    brightest = None if given else _brightest(frame, owners, rivals)
    species = given or brightest or rivals[0]
    foreign = hosts & (owners != species)
    hairpins = ~foreign & [one.level == "precursor" for one in found]
    if not any(one.level == "mature" for one in found):
        hairpins[:] = False
    if foreign.any() or hairpins.any():
        why = "as given" if given else "which are the brightest" if brightest else "the commonest"
        log.add(
            "miRNAs",
            f"Kept the mature miRNAs of {species}, {why}, and set aside "
            f"{counted(int(foreign.sum()), 'probe')} for other species and "
            f"{int(hairpins.sum()):,} for hairpins.",
            option="species",
            chosen=species,
            alternatives=tuple(one for one in rivals if one != species),
            sure=bool(given or brightest) or len(rivals) == 1,
        )
    return np.asarray(foreign | hairpins)


def _brightest(frame: pd.DataFrame, owners: np.ndarray, rivals: list[str]) -> str | None:
    """The species with clearly the most bright probes, among those that no rival shares."""
    known = entries(frame.columns)
    sequences = [known[name].sequence if name in known else "" for name in frame.columns]
    probes = pd.DataFrame({"owner": owners, "sequence": sequences, "level": frame.median().array})
    probes = probes[probes["owner"].isin(rivals) & (probes["sequence"] != "")]
    bright = probes["level"] > probes["level"].quantile(0.8)
    telling = probes.groupby("sequence")["owner"].transform("nunique") == 1
    shares = bright[telling].groupby(probes["owner"][telling]).agg(["mean", "size"])
    if len(shares) < 2:
        return None
    top = shares.nlargest(2, "mean")
    pooled = np.average(top["mean"], weights=top["size"])
    error = math.sqrt(pooled * (1 - pooled) * (1 / top["size"]).sum())
    return str(top.index[0]) if top["mean"].iloc[0] - top["mean"].iloc[1] > 3 * error else None


def note_withdrawn(names: Sequence[str], log: Log) -> None:
    """Withdrawn entries stay in the table and its totals; it is the search that passes them by."""
    if found := sorted(withdrawn(names)):
        log.add(
            "miRNAs",
            f"miRBase has withdrawn {len(found):,} of the miRNAs, so a panel holds them only if "
            f"`include=` names them: {quoted(found, 3)}.",
        )
