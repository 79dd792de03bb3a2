"""One table's scale, direction and base. The user decides, then the values, then the words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.cohort.values import logs
from mirsieve.cohort.values.direction import CLEAR, LIKELY, Direction, direction_of
from mirsieve.cohort.values.reading import Expected
from mirsieve.cohort.values.scale import (
    MOST_CYCLES,
    SCALE_WORDS,
    likeliest,
    possible_scales,
    stray_cells,
    thinned,
)
from mirsieve.cohort.values.units import Units
from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Log
from mirsieve.core.options.values import ValueOptions
from mirsieve.core.options.words import Scale
from mirsieve.readers import Caption, ExpressionTable, Source, says_difference, scale_said

_SCAN = re.compile(r"CT(?!.?[Vv]alue)[-_ ][A-Za-z]")
_OPPOSITE: dict[Scale, Scale] = {"counts": "linear", "linear": "log", "log": "ct", "ct": "log"}


@dataclass(frozen=True)
class _Finding:
    scale: Scale
    why: str  # as the end of a sentence
    direction_known: bool = True
    sure: bool = True


def judge(
    frame: pd.DataFrame,
    table: ExpressionTable,
    options: ValueOptions,
    reading: Expected,
    log: Log,
    whose: str = "",
) -> tuple[Scale, Units]:
    """What the candidates in ``frame`` are. ``whose`` tells the table from others in the log."""
    values, name = thinned(frame.to_numpy()), table.source.name
    if reading.sets_oddities_aside and (strays := stray_cells(values)).any():
        values = np.where(strays, np.nan, values)
    possible = possible_scales(values, robust=reading.sets_oddities_aside)
    declared = options.scale or table.scale
    small = _could_be_logs(values, possible)
    direction, base = Direction(0.0), None
    if reading.finds_direction and (small or (declared or possible[0]) == "linear"):
        direction = direction_of(values, frame.columns.tolist())
    if small and direction.z > -CLEAR and (base := logs.proven_base(values)):
        possible = ("log",) if reading.finds_direction else possible
        direction = direction if direction.z >= CLEAR else Direction(CLEAR, base.why)

    if options.scale:
        found = _as_given(options.scale, direction)
    elif not reading.finds_direction:
        scale = table.scale or likeliest(possible, values, reading.likely_scale, name)
        found = _Finding(scale, "known from the format" if table.scale else "judged by their range")
    elif table.scale:
        found = _as_declared(table.scale, direction)
    else:
        found = _by_evidence(values, possible, small, direction, table, reading.likely_scale)

    held = SCALE_WORDS[found.scale].capitalize()
    # To give the scale would be to say which way it runs, and so not the same as this.
    chosen = found.scale if found.direction_known else None
    others = dict.fromkeys([found.scale, _OPPOSITE[found.scale], *possible])
    log.add(
        "scale",
        f"{held}{whose}, {found.why}.",
        option="scale",
        chosen=chosen,
        alternatives=tuple(other for other in others if other != chosen),
        sure=found.sure,
    )
    if found.scale == "log":
        base = base or logs.written_base(table.captions) or logs.base_by_range(values)
    log_base = _log_base(frame.to_numpy(), found.scale, base, options, log, whose)
    return found.scale, Units(found.direction_known, log_base)


def judge_frame(frame: pd.DataFrame, scale: Scale | None, name: str) -> tuple[Scale, Units]:
    """The same for a table of nothing but candidates, which came from no file."""
    table = ExpressionTable(frame, frame.iloc[:, :0], Source(name, "DataFrame", ""), "rows")
    return judge(frame, table, ValueOptions(scale=scale), Expected(), Log())


def is_in_doubt(table: ExpressionTable, scale: Scale) -> bool:
    """Whether a table could be on this scale, with nothing to show that it is on another."""
    values = table.values.to_numpy()
    possible = possible_scales(values)
    if table.scale or not (scale in possible or (scale == "ct" and "log" in possible)):
        return False
    if scale == "ct" and logs.proven_base(values):
        return False
    return not _contradicts(direction_of(values, table.values.columns.tolist()), scale, LIKELY)


def _could_be_logs(values: Floats, possible: Sequence[Scale]) -> bool:
    if "log" in possible or "ct" in possible:
        return True
    seen = values[np.isfinite(values)]
    return bool(np.mean(seen > MOST_CYCLES) < 0.002 and np.median(seen) >= 1)


def _contradicts(direction: Direction, scale: Scale, strength: float = CLEAR) -> bool:
    return (direction.z if scale == "ct" else -direction.z) >= strength


def _as_given(scale: Scale, direction: Direction) -> _Finding:
    if _contradicts(direction, scale):
        return _Finding(
            scale, f"as given, but they seem to run the other way: {direction.why}", sure=False
        )
    return _Finding(scale, "as given")


def _as_declared(scale: Scale, direction: Direction) -> _Finding:
    """A heading such as dCt may stand over values that were turned round."""
    if scale in ("log", "ct") and _contradicts(direction, scale):
        why = f"although the file speaks of {SCALE_WORDS[scale]}: {direction.why}"
        return _Finding(_OPPOSITE[scale], why, sure=False)
    return _Finding(scale, "known from the format")


def _by_evidence(
    values: Floats,
    possible: Sequence[Scale],
    small: bool,
    direction: Direction,
    table: ExpressionTable,
    likely: Scale | None,
) -> _Finding:
    said = _said(table.captions, possible)
    cycles = said.get("ct")
    leans_down = "ct" in (possible[0], likely) or cycles is not None
    if small and direction.z <= -(LIKELY if leans_down else CLEAR):
        return _Finding("ct", f"on which higher means less RNA: {direction.why}")
    rising = [scale for scale in possible if scale != "ct"] or ["log"]
    if small and direction.z >= (CLEAR if leans_down else LIKELY):
        scale = likeliest(rising, values, likely, table.source.name)
        why = f"on which higher means more RNA: {direction.why}"
        return _Finding(scale, why if scale == "log" else "judged by their range")
    if cycles and ("log" in possible or "ct" in possible) and direction.z < LIKELY:
        why = f"on which higher means less RNA: {logs.said_by(cycles)}"
        is_plain = cycles.place == "heading" or says_difference(cycles.text)
        return _Finding("ct", why, sure=is_plain or possible[0] == "ct")
    written = logs.written_base(table.captions)
    if written and not cycles and possible[0] in ("log", "ct") and direction.z > -LIKELY:
        return _Finding("log", f"on which higher means more RNA: {written.why}")
    if "linear" in said and possible[0] == "log" and np.nanmin(values) >= 0:
        return _Finding("linear", f"on which higher means more RNA: {logs.said_by(said['linear'])}")

    found = _Finding(
        likeliest(possible, values, likely, table.source.name), "judged by their range"
    )
    if found.scale == "log":
        why = "but nothing shows whether higher means more RNA or, as with differences of Ct, less"
    elif _contradicts(direction, found.scale):
        why = f"but they seem to run backwards: {direction.why}"
    elif found.scale == "counts" and "ct" in possible and not likely:
        return replace(
            found, why="judged by their range, but they could be rounded Cts", sure=False
        )
    else:
        return found
    why += ", so no miRNA is called up or down"
    return replace(found, why=why, direction_known=False, sure=likely == found.scale)


def _said(captions: Sequence[Caption], possible: Sequence[Scale]) -> dict[Scale, Caption]:
    """The first caption that speaks for each scale. Over no raw Cts, a title's CT is a scan."""
    said: dict[Scale, Caption] = {}
    for caption in captions:
        is_scan = caption.place != "heading" and "ct" not in possible and _SCAN.search(caption.text)
        if (scale := scale_said(caption.text)) and (says_difference(caption.text) or not is_scan):
            said.setdefault(scale, caption)
    return said


def _log_base(
    values: Floats,
    scale: Scale,
    base: logs.Base | None,
    options: ValueOptions,
    log: Log,
    whose: str,
) -> float | None:
    """Abundances are taken to base 2 later, and a cycle is a doubling."""
    if scale not in ("log", "ct"):
        return 2.0
    if options.log_base:
        base = logs.Base(options.log_base, "as given")
    elif logs.is_standardised(values):
        log.add("scale", f"The values{whose} are standardised, so they give no fold changes.")
        return None
    elif scale == "ct":
        return 2.0
    if base is None:
        said = f"Nothing shows the base of the logs{whose}. For fold changes, give `log_base=`."
    else:
        said = f"The logs{whose} are to base {base.name}: {base.why}."
    chosen = base and base.name
    others = tuple(name for name in logs.BASES if name != chosen)
    log.add("scale", said, option="log_base", chosen=chosen, alternatives=others)
    return logs.BASES[base.name] if base else None
