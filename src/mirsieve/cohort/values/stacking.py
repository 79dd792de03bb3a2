"""Several tables on the miRNAs that all have."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mirsieve.cohort.values.cleaning import ENOUGH_MIRNAS
from mirsieve.cohort.values.part import Part
from mirsieve.cohort.values.scale import SCALE_WORDS
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas import match_mirnas
from mirsieve.mirnas.names import are_precursors, main_species

_MOST_CYCLES_APART = 10
_AS_STUDIES = 'If they are different studies, `batch="source"` trains on them together'


def on_shared(parts: Sequence[Part], leader: Part, log: Log, *, near: bool) -> list[Part]:
    """Each part on the miRNAs that all have, under the ``leader``'s names.

    The species is ignored where tables differ in it. With ``near``, a precursor matches its
    dominant arm, and a merged probe its parts.
    """
    species = {part.name: main_species(part.values.columns) for part in parts}
    mixed = len(set(species.values()) - {""}) > 1
    spelled = {
        part.name: {_without(species[part.name], n) if mixed else n: n for n in part.values.columns}
        for part in parts
    }
    wanted = list(spelled[leader.name])
    matches = [match_mirnas(wanted, spelled[part.name], near=near) for part in parts]
    if not near and len({are_precursors(part.values.columns) for part in parts}) > 1:
        matches = [{}]  # let-7b is spelled alike at both levels
    shared = [name for name in wanted if all(name in found for found in matches)]
    sizes = ", ".join(f"{part.name} has {part.values.shape[1]:,}" for part in parts)
    if not shared:
        examples = "; ".join(quoted(sorted(part.values.columns), 2) for part in parts[:3])
        remedy = "Probe ids need `aliases=`."
        if not near:
            remedy = f"{_AS_STUDIES}, and matches precursors (mir) to mature miRNAs (miR). {remedy}"
        raise InputError(
            f"The tables share no miRNA ({sizes}). Their names look like {examples}. {remedy}"
        )
    ignoring = (
        f", ignoring the species ({', '.join(sorted(set(species.values())))})" if mixed else ""
    )
    log.add(
        "miRNAs", f"Joined the tables on {counted(len(shared), 'shared miRNA')}{ignoring}: {sizes}."
    )
    joined = []
    for part, found in zip(parts, matches, strict=True):
        if loose := [name for name in shared if not found[name].is_same]:
            log.add(
                "miRNAs",
                f"In {part.name}, {len(loose):,} of them were matched by a dominant arm or "
                f"a merged probe, such as {found[min(loose)].name!r} for {min(loose)!r}.",
            )
        own = [spelled[part.name][found[name].name] for name in shared]
        values, not_run = (one[own].set_axis(shared, axis=1) for one in (part.values, part.not_run))
        joined.append(replace(part, values=values, not_run=not_run))
    return joined


def _without(species: str, name: str) -> str:
    name = re.split(r"[\W_]MI(?:MAT)?\d{7}", name)[0]  # accessions differ between species
    has_prefix = name.casefold().startswith(species) and not name[len(species) :][:1].isalnum()
    return name[len(species) + 1 :] if species and has_prefix else name


def refuse_unlike_scales(parts: Sequence[Part]) -> None:
    """Tables that are one study must be on one scale."""
    if len(kinds := {part.scale for part in parts}) > 1:
        each = "; ".join(f"{part.name} holds {SCALE_WORDS[part.scale]}" for part in parts)
        also = ', or give `scale="linear"` to take them as they are'
        raise InputError(
            f"The tables are on different scales: {each}. {_AS_STUDIES}. Otherwise put them on one "
            f"scale{also if kinds == {'counts', 'linear'} else ''}."
        )


def unlike_logs(parts: Sequence[Part]) -> str | None:
    """Logs to base 2 spread 1.4 times as far as natural logs, and 3.3 times as far as base 10."""
    if parts[0].scale == "ct":
        return _unlike_cts(parts)
    if parts[0].scale != "log" or parts[0].values.shape[1] < ENOUGH_MIRNAS:
        return None
    spreads = [float(part.values.std(axis=1).median()) for part in parts]
    wide, narrow = int(np.argmax(spreads)), int(np.argmin(spreads))
    if not spreads[wide] > 1.35 * spreads[narrow]:
        return None
    return (
        f"The logs in {parts[wide].name} and {parts[narrow].name} seem to differ in base or "
        f"normalisation: over the same miRNAs, a sample's standard deviation is "
        f"{spreads[wide]:.2g} in one and {spreads[narrow]:.2g} in the other. {_AS_STUDIES}. "
        'Otherwise put them on one scale, or give `scale="log"` to take them as they are.'
    )


def _unlike_cts(parts: Sequence[Part]) -> str | None:
    medians = {part.name: float(part.values.median().median()) for part in parts}
    low, high = min(medians, key=medians.__getitem__), max(medians, key=medians.__getitem__)
    if not medians[high] - medians[low] > _MOST_CYCLES_APART:
        return None
    return (
        f"The typical Ct is {medians[high]:.0f} in {high} and {medians[low]:.0f} in {low}, as if "
        f"that held differences of Ct. {_AS_STUDIES}. Otherwise put them on one scale, or give "
        '`scale="ct"` to take them as they are.'
    )
