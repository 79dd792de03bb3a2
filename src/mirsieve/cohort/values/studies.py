"""Studies from different platforms, put on the platform of one of them without any label.

Within its study each miRNA is given the mean and spread that it has in that one, the anchor, whose
own values stay as they are. A panel trained on all is then an ordinary panel for the anchor's
platform, and a study that is left out has been treated as a new cohort would be: by itself.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.cohort.values.cleaning import ENOUGH_MIRNAS
from mirsieve.cohort.values.part import Part
from mirsieve.cohort.values.scale import SCALE_WORDS, guess_missing
from mirsieve.cohort.values.stacking import unlike_logs
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Missing
from mirsieve.core.wording import counted, listed

_FEWEST_SAMPLES = 10  # to tell a miRNA's mean and spread
_ONE_PLATFORM = 0.9  # the least correlation between two tables' mean levels


def anchor_of(parts: Sequence[Part]) -> Part:
    """The largest study whose units are best known, in whatever order they were given."""

    def rank(part: Part) -> tuple[object, ...]:
        known = (part.units.direction_known, part.units.log_base is not None)
        return (*known, *part.values.shape, float(np.nansum(part.values)), part.name)

    return max(parts, key=rank)


def share_a_platform(parts: Sequence[Part]) -> bool:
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


def on_platform_of(
    anchor: Part, parts: Sequence[Part], missing: Missing | None, log: Log
) -> list[Part]:
    """The parts, which are on the same miRNAs, with the values that ``anchor`` would have given."""
    if small := [part for part in parts if len(part.values) < _FEWEST_SAMPLES]:
        raise InputError(
            f"{small[0].name} has {counted(len(small[0].values), 'sample')}. Studies on different "
            f"platforms need {_FEWEST_SAMPLES} each to be put on one. Leave that table out."
        )

    def meaning(part: Part) -> Missing:
        return missing or part.missing or guess_missing(part.values.to_numpy(), part.scale)

    target, wanted, moved = _logs(anchor), meaning(anchor), []
    for part in parts:
        values, not_run = part.values, part.not_run
        if part is not anchor:
            # A gap will be read as the anchor's are, so one that means otherwise must say so.
            own, gaps = _logs(part), (meaning(part), wanted)
            if gaps == ("low", "impute"):
                own = own.fillna(own.min() - 1).mask(not_run)
            elif gaps == ("impute", "low"):
                not_run = own.isna()
            scores = (own - own.mean()) / own.std().where(lambda spread: spread > 1e-9, np.inf)
            values = _as_stored(scores * target.std().fillna(0) + target.mean(), anchor)
        moved.append(
            replace(
                anchor,
                name=part.name,
                values=values,
                not_run=not_run,
                controls=part.controls.iloc[:, :0],
                missing=wanted,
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


def _logs(part: Part) -> pd.DataFrame:
    """Logs on which higher is more, free of the amount loaded."""
    values = part.values
    if part.scale == "log":
        return values
    if part.scale == "ct":
        logs = -values
    else:
        totals = values.sum(axis=1)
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
