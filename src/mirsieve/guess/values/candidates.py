"""Guessing which columns of a table may be markers, by kind and species, and which references."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.reading import Candidates, ValueOptions
from mirsieve.core.options.words import FEW_MIRNAS
from mirsieve.core.wording import quoted
from mirsieve.guess.statistics import clear_correlation
from mirsieve.mirnas import entries
from mirsieve.mirnas.mirbase import HUMAN
from mirsieve.mirnas.names import (
    identities,
    is_housekeeping,
    looks_like_mirna,
    main_species,
    vendor_of,
)
from mirsieve.study.cells.cycles import are_raw_cts
from mirsieve.study.files.records import ExpressionTable
from mirsieve.study.values.features import (
    are_small_rnas,
    candidates_of,
    host_species,
    named_features,
)
from mirsieve.study.values.units import Expected


class _SpeciesChoice(NamedTuple):
    """Whose probes to use, and why."""

    prefix: str
    evidence: str
    rivals: tuple[str, ...] = ()  # the species that the values do not rule out


def with_candidates(
    table: ExpressionTable, stated: ValueOptions, expected: Expected, log: Log
) -> tuple[ValueOptions, pd.DataFrame]:
    """The options with the kind and species of the candidates; and those columns."""
    frame = named_features(table.values, table.source.name, stated, Log())[1]
    if stated.candidates is None:
        kind, why = _kind_of_candidates(frame.columns.tolist())
        stated = replace(stated, candidates=kind)
        log.add("miRNAs", why, option="candidates", chosen=kind)
    if stated.species is None:
        prefix, why, rivals = _species(frame)
        stated = replace(stated, species=prefix)
        if rivals and not expected.each_alone:  # a panel finds its own miRNAs, whosever they are
            text = f"{table.source.name} has probes for several species. Whose are the samples?"
            log.ask("miRNAs", text, [Answer(name, {"species": name}) for name in (prefix, *rivals)])
        elif prefix != "all":
            log.add("miRNAs", why, option="species", chosen=prefix)
    return stated, candidates_of(frame, stated, Log())


def _kind_of_candidates(names: Sequence[str]) -> tuple[Candidates, str]:
    """The kind of column that the table is about, and the evidence."""
    if any(map(looks_like_mirna, names)):
        if vendor_of(names) == "Affymetrix":
            return "mirnas", "The array is Affymetrix's, whose other probes are no miRNAs."
        if 2 * are_small_rnas(names).sum() >= len(names):
            return "small-rnas", "Most columns are named as small RNAs."
    return "all", "Few columns are named as miRNAs, so none is set aside for its name."


def _species(frame: pd.DataFrame) -> _SpeciesChoice:
    """On an array for many species, the one whose probes are brightest; otherwise "all"."""
    names = frame.columns.tolist()
    is_for_many = vendor_of(names) == "Affymetrix" or _repeats_across_species(names)
    hosts = host_species(names) if is_for_many else []
    tally = Counter(filter(None, hosts))
    if not tally:
        return _SpeciesChoice("all", "No species has to be chosen.")
    commonest = sorted(tally, key=lambda prefix: (-tally[prefix], prefix != HUMAN, prefix))
    rivals = [prefix for prefix in commonest[:3] if 5 * tally[prefix] >= tally[commonest[0]]]
    if brightest := _brightest(frame, hosts, rivals):
        return _SpeciesChoice(brightest, f"The probes for {brightest} are clearly the brightest.")
    return _SpeciesChoice(
        rivals[0], f"No species has more probes than {rivals[0]}.", tuple(rivals[1:])
    )


def _repeats_across_species(names: list[str]) -> bool:
    """A card may borrow another species' assay for a miRNA. Only an array has the miRNA twice."""
    mirnas = [mirna for mirna in identities(names) if mirna.familiar and mirna.species]
    species = main_species(names)
    native = {mirna.name for mirna in mirnas if mirna.species == species}
    repeated = {mirna.name for mirna in mirnas if mirna.species != species and mirna.name in native}
    return len(repeated) >= max(len(native) / 5, 3)


def _brightest(frame: pd.DataFrame, hosts: list[str], rivals: list[str]) -> str | None:
    """The species with clearly the most bright probes, among those that no rival shares."""
    known = entries(frame.columns)
    sequences = [known[name].sequence if name in known else "" for name in frame.columns]
    probes = pd.DataFrame({"species": hosts, "sequence": sequences, "level": frame.median().array})
    probes = probes[probes["species"].isin(rivals) & (probes["sequence"] != "")]
    is_bright = probes["level"] > probes["level"].quantile(0.8)
    is_specific = probes.groupby("sequence")["species"].transform("nunique") == 1
    shares = is_bright[is_specific].groupby(probes["species"][is_specific]).agg(["mean", "size"])
    if len(shares) < 2:
        return None
    top = shares.nlargest(2, "mean")
    pooled = np.average(top["mean"], weights=top["size"])
    error = math.sqrt(pooled * (1 - pooled) * (1 / top["size"]).sum())
    return str(top.index[0]) if top["mean"].iloc[0] - top["mean"].iloc[1] > 3 * error else None


def ask_for_references(
    table: ExpressionTable, candidates: pd.DataFrame, stated: ValueOptions, log: Log
) -> None:
    """In a short Ct table, other Cts that follow the amount loaded may be of reference genes."""
    is_short_ct = stated.scale == "ct" and candidates.shape[1] < FEW_MIRNAS
    has_reference = stated.reference_columns or any(map(is_housekeeping, table.values.columns))
    if has_reference or not is_short_ct:
        return
    features = named_features(table.values, table.source.name, stated, Log())[1]
    set_aside = features.loc[:, ~features.columns.isin(candidates.columns)]
    loaded, names = (candidates - candidates.median()).median(axis=1).to_numpy(), set()
    for name, column in (*set_aside.items(), *table.annotations.items()):
        cts = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        if are_raw_cts(cts) and (clear_correlation(cts, loaded) or 0) > 0:
            names.add(str(name))
    if names:
        log.ask(
            "miRNAs",
            f"In {table.source.name}, the values under {quoted(sorted(names))} look like Cts, and "
            "rise and fall with those of the miRNAs. Are they of reference genes?",
            [
                Answer("Yes, so normalise by them", {"reference_columns": sorted(names)}),
                Answer("No", {"reference_columns": "none"}),
            ],
        )
