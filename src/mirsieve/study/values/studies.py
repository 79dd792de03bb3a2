"""Several tables as one: on the miRNAs that all have, and studies on the platform of one of them.

Within its study each miRNA is given the mean and spread that it has in that one, the anchor, whose
own values stay as they are. No label is used. A panel trained on all is then an ordinary panel for
the anchor's platform, and a study that is left out has been treated as a new cohort would be.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Missing, Scale
from mirsieve.core.wording import counted, listed, quoted
from mirsieve.mirnas import Match, match_mirnas
from mirsieve.mirnas.names import are_precursors, main_species
from mirsieve.study.values.units import ENOUGH_MIRNAS, SCALE_WORDS, Units

_MOST_CYCLES_APART = 10  # raw Cts lie about 20 above differences of Ct
_MOST_SPREAD_RATIO = 1.35  # just under that of logs to base 2 and to base e
_FEWEST_SAMPLES = 10  # to tell a miRNA's mean and spread
_ONE_PLATFORM = 0.9  # the least correlation between two tables' mean levels
_AS_STUDIES = 'If they are different studies, `batch="source"` trains on them together'


@dataclass(frozen=True, eq=False)
class Part:
    """A table's share of a cohort."""

    name: str
    values: pd.DataFrame
    not_run: pd.DataFrame  # like ``values``: the gaps that were never measured
    controls: pd.DataFrame
    scale: Scale
    units: Units
    missing: Missing
    undetected: tuple[float, ...]  # the Cts that were read as gaps
    batches: "pd.Series[str] | None" = None  # within a study

    def of_samples(self, rows: Sequence[int], ids: pd.Index) -> "Part":
        """Only these rows, under these ids."""
        return replace(
            self,
            values=self.values.take(rows).set_axis(ids),
            not_run=self.not_run.take(rows).set_axis(ids),
            controls=self.controls.take(rows).set_axis(ids),
            batches=None if self.batches is None else self.batches.take(rows).set_axis(ids),
        )


def stacked(parts: Sequence[Part]) -> Part:
    """Parts on the same miRNAs and scale, one under another, with what may be claimed of all."""
    if len(parts) == 1:
        return parts[0]
    missing: Missing = "low" if any(part.missing == "low" for part in parts) else "impute"
    # Where tables differ, the gaps that mean "not measured" are marked one by one.
    not_run = [part.not_run if part.missing == missing else part.values.isna() for part in parts]
    bases = {part.units.log_base for part in parts}
    return Part(
        name=listed(part.name for part in parts),
        values=pd.concat([part.values for part in parts]),
        not_run=pd.concat(not_run),
        controls=pd.concat([part.controls for part in parts], join="inner"),
        scale=parts[0].scale,
        units=Units(
            direction_known=all(part.units.direction_known for part in parts),
            log_base=bases.pop() if len(bases) == 1 else None,
            anchor=parts[0].units.anchor,
        ),
        missing=missing,
        undetected=tuple(sorted({code for part in parts for code in part.undetected})),
    )


def as_one_study(parts: Sequence[Part], log: Log) -> list[Part]:
    """Tables on one scale, each on the miRNAs that all have."""
    if len(kinds := {part.scale for part in parts}) > 1:
        scales = "; ".join(f"{part.name} holds {SCALE_WORDS[part.scale]}" for part in parts)
        also = ', or give `scale="linear"` to take them as they are'
        raise InputError(
            f"The tables are on different scales: {scales}. {_AS_STUDIES}. Otherwise put them on "
            f"one scale{also if kinds == {'counts', 'linear'} else ''}."
        )
    # The names come from the same table in whatever order the tables were given.
    leader = min(parts, key=lambda part: sorted(part.values.columns))
    return _on_shared(parts, leader, log, near=False)


def as_studies(parts: Sequence[Part], log: Log) -> list[Part]:
    """Studies on the miRNAs that all have and, if their platforms differ, on the anchor's."""
    anchor = parts.index(_anchor_of(parts))
    shared = _on_shared(parts, parts[anchor], log, near=True)
    return shared if _share_a_platform(shared) else _on_platform_of(shared[anchor], shared, log)


def _on_shared(parts: Sequence[Part], leader: Part, log: Log, *, near: bool) -> list[Part]:
    """Each part on the miRNAs that all have, under the ``leader``'s names.

    The species is ignored where tables differ in it. With ``near``, a precursor matches its
    dominant arm, and a merged probe its parts.
    """
    species = {part.name: main_species(part.values.columns) for part in parts}
    is_mixed = len(set(species.values()) - {""}) > 1
    columns = {part.name: _columns_by_name(part, species[part.name], is_mixed) for part in parts}
    wanted = list(columns[leader.name])
    matches = [match_mirnas(wanted, columns[part.name], near=near) for part in parts]
    if not near and len({are_precursors(part.values.columns) for part in parts}) > 1:
        raise _nothing_shared(parts, near)  # though let-7b is spelled alike at both levels
    shared = [name for name in wanted if all(name in matched for matched in matches)]
    if not shared:
        raise _nothing_shared(parts, near)
    text = f"Joined the tables on {counted(len(shared), 'shared miRNA')}"
    if is_mixed:
        text += f", ignoring the species ({', '.join(sorted(set(species.values())))})"
    log.add("miRNAs", f"{text}: {_sizes(parts)}.")
    return [
        _on_names(part, shared, matched, columns[part.name], log)
        for part, matched in zip(parts, matches, strict=True)
    ]


def columns_across(parts: Sequence[Part]) -> pd.DataFrame:
    """Every miRNA that any study has (rows), and its column in each study or NaN.

    Names are matched as `as_studies` matches them, and are the anchor's wherever it has the miRNA.
    """
    species = {part.name: main_species(part.values.columns) for part in parts}
    is_mixed = len(set(species.values()) - {""}) > 1
    anchor = _anchor_of(parts)
    names: list[str] = []
    across = {}
    for part in sorted(parts, key=lambda part: (part is not anchor, part.name)):
        columns = _columns_by_name(part, species[part.name], is_mixed)
        matches = match_mirnas(names, sorted(columns), near=True) if names else {}
        new = sorted(columns.keys() - {match.name for match in matches.values()} - set(names))
        across[part.name] = {name: columns[match.name] for name, match in matches.items()}
        across[part.name] |= {name: columns[name] for name in new}
        names += new
    return pd.DataFrame(across, index=names)


def _columns_by_name(part: Part, species: str, is_mixed: bool) -> dict[str, str]:
    """A part's columns, by the names that are compared with the other parts'."""
    return {_without(species, name) if is_mixed else name: name for name in part.values.columns}


def _sizes(parts: Sequence[Part]) -> str:
    return ", ".join(f"{part.name} has {part.values.shape[1]:,}" for part in parts)


def _nothing_shared(parts: Sequence[Part], near: bool) -> InputError:
    examples = "; ".join(quoted(sorted(part.values.columns), 2) for part in parts[:3])
    remedy = "Probe ids need `aliases=`."
    if not near:
        remedy = f"{_AS_STUDIES}, and matches precursors (mir) to mature miRNAs (miR). {remedy}"
    return InputError(
        f"The tables share no miRNA ({_sizes(parts)}). Their names look like {examples}. {remedy}"
    )


def _on_names(
    part: Part, names: list[str], matched: Mapping[str, Match], columns: Mapping[str, str], log: Log
) -> Part:
    """A part with only the columns that match these names, and under them."""
    if loose := [name for name in names if not matched[name].is_same]:
        log.add(
            "miRNAs",
            f"In {part.name}, {len(loose):,} of them were matched by a dominant arm or "
            f"a merged probe, such as {matched[min(loose)].name!r} for {min(loose)!r}.",
        )
    picked = [columns[matched[name].name] for name in names]
    return replace(
        part,
        values=part.values[picked].set_axis(names, axis=1),
        not_run=part.not_run[picked].set_axis(names, axis=1),
    )


def _without(species: str, name: str) -> str:
    name = re.split(r"[\W_]MI(?:MAT)?\d{7}", name)[0]  # accessions differ between species
    has_prefix = name.casefold().startswith(species) and not name[len(species) :][:1].isalnum()
    return name[len(species) + 1 :] if species and has_prefix else name


def unlike_logs(parts: Sequence[Part]) -> str | None:
    """A sentence on how the tables' logs or Cts seem to differ in kind; None if they do not."""
    if parts[0].scale == "ct":
        return _unlike_cts(parts)
    if parts[0].scale != "log" or parts[0].values.shape[1] < ENOUGH_MIRNAS:
        return None
    spreads = [float(part.values.std(axis=1).median()) for part in parts]
    wide, narrow = int(np.argmax(spreads)), int(np.argmin(spreads))
    if not spreads[wide] > _MOST_SPREAD_RATIO * spreads[narrow]:
        return None
    return (
        f"The logs in {parts[wide].name} and {parts[narrow].name} seem to differ in base or "
        f"normalisation: over the same miRNAs, a sample's standard deviation is "
        f"{spreads[wide]:.2g} in one and {spreads[narrow]:.2g} in the other."
    )


def _unlike_cts(parts: Sequence[Part]) -> str | None:
    medians = {part.name: float(part.values.median().median()) for part in parts}
    low, high = min(medians, key=medians.__getitem__), max(medians, key=medians.__getitem__)
    if not medians[high] - medians[low] > _MOST_CYCLES_APART:
        return None
    return (
        f"The typical Ct is {medians[high]:.0f} in {high} and {medians[low]:.0f} in {low}, as if "
        "the latter held differences of Ct."
    )


def _anchor_of(parts: Sequence[Part]) -> Part:
    """The largest study whose units are best known, in whatever order they were given."""

    def rank(part: Part) -> tuple[object, ...]:
        known = (part.units.direction_known, part.units.log_base is not None)
        return (*known, *part.values.shape, float(np.nansum(part.values)), part.name)

    return max(parts, key=rank)


def _share_a_platform(parts: Sequence[Part]) -> bool:
    """Whether parts on the same miRNAs have the same scale, spread and profile."""
    if len({part.scale for part in parts}) > 1 or unlike_logs(parts):
        return False
    if (
        parts[0].values.shape[1] < ENOUGH_MIRNAS
        or min(len(p.values) for p in parts) < _FEWEST_SAMPLES
    ):
        return True
    means = pd.DataFrame({part.name: _logs(part).mean() for part in parts})
    # Nothing normalises logs later, so an offset between them would stay.
    offset = np.ptp(means.dropna().mean()) if parts[0].scale == "log" else 0.0
    return bool(means.corr().to_numpy().min() >= _ONE_PLATFORM and offset < 1)


def _on_platform_of(anchor: Part, parts: Sequence[Part], log: Log) -> list[Part]:
    """The parts, which are on the same miRNAs, with the values that ``anchor`` would have given."""
    if small := [part for part in parts if len(part.values) < _FEWEST_SAMPLES]:
        raise InputError(
            f"{small[0].name} has {counted(len(small[0].values), 'sample')}. Studies on different "
            f"platforms need {_FEWEST_SAMPLES} each to be put on one. Leave that table out."
        )

    anchor_means, anchor_spreads = _means_and_spreads(_logs(anchor))
    moved = []
    for part in parts:
        values, not_run = part.values, part.not_run
        if part is not anchor:
            # A gap will be read as the anchor's are, so one that means otherwise must say so.
            logs, gaps = _logs(part), (part.missing, anchor.missing)
            if gaps == ("low", "impute"):
                logs = logs.fillna(logs.min() - 1).mask(not_run)
            elif gaps == ("impute", "low"):
                not_run = logs.isna()
            means, spreads = _means_and_spreads(logs)
            scores = (logs - means) / spreads.where(spreads > 1e-9, np.inf)
            values = _as_stored(scores * anchor_spreads.fillna(0) + anchor_means, anchor)
        moved.append(
            replace(
                anchor,
                name=part.name,
                values=values,
                not_run=not_run,
                controls=part.controls.iloc[:, :0],
                units=replace(
                    anchor.units, direction_known=part.units.direction_known, anchor=anchor.name
                ),
            )
        )
    others = listed(part.name for part in parts if part is not anchor)
    log.add(
        "scale",
        f"Put {others} on the platform of {anchor.name}, giving each miRNA the same mean and "
        f"spread in every study; no label was used. A panel will be for "
        f"{SCALE_WORDS[anchor.scale]} like those of {anchor.name}.",
    )
    return moved


def _means_and_spreads(logs: pd.DataFrame) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Of each miRNA. Its values are sorted first, so that the order of rows changes no digit."""
    ordered = pd.DataFrame(np.sort(np.asfortranarray(logs), axis=0), columns=logs.columns)
    return ordered.mean(), ordered.std()


def _logs(part: Part) -> pd.DataFrame:
    """Logs on which higher is more, free of the amount loaded."""
    values = part.values
    if part.scale == "log":
        return values
    if part.scale == "ct":
        logs = -values
    else:
        totals = values.sort_index(axis=1).sum(axis=1)
        depth = totals / totals.median() if values.shape[1] >= ENOUGH_MIRNAS else totals * 0 + 1
        logs = (values.div(depth.where(depth > 0), axis=0) + _one_read(part)).transform(np.log2)
    if values.shape[1] < ENOUGH_MIRNAS:
        return logs
    abundant = logs.loc[:, logs.median() >= logs.median().median()]
    return logs.sub((abundant - abundant.median()).median(axis=1), axis=0)


def _one_read(part: Part) -> float:
    least = part.values.where(part.values > 0).min(axis=1).median()
    return float(least) if (part.values == 0).any(axis=None) else 0.0


def _as_stored(logs: pd.DataFrame, anchor: Part) -> pd.DataFrame:
    if anchor.scale == "log":
        return logs
    if anchor.scale == "ct":
        return -logs
    return (2**logs - _one_read(anchor)).clip(lower=0)
