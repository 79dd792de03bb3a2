"""Deciding a table's scale from its words, its direction and its range, or asking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.reading import StatedScale, ValueOptions
from mirsieve.core.options.words import Scale
from mirsieve.guess.values import log_base
from mirsieve.guess.values.direction import Direction, direction_of
from mirsieve.guess.values.ranges import possible_scales, thinned
from mirsieve.mirnas.names import vendor_of
from mirsieve.study.cells.cycles import says_difference, scale_said
from mirsieve.study.files.records import Caption
from mirsieve.study.values.cleaning import bulk_range, stray_cells
from mirsieve.study.values.reading import scale_and_units
from mirsieve.study.values.units import MOST_CYCLES, SCALE_WORDS, Expected, Units

_MEANINGS: dict[StatedScale, str] = {
    "counts": "They are read counts",
    "linear": "They are linear, and higher means more RNA",
    "log": "They are logs, and higher means more RNA",
    "ct": "They are Cts or differences of Ct, and higher means less RNA",
}


_UNSIGNED = "so no miRNA is called up or down"


@dataclass(frozen=True)
class ScaleEvidence:
    """What one table's candidates and the words around them show."""

    name: str
    frame: pd.DataFrame
    sample: Floats  # enough of its rows to judge by, without stray cells
    possible: tuple[Scale, ...]  # by their range, the likeliest first
    could_be_logs: bool  # or Cts
    direction: Direction | None
    base: log_base.Base | None  # where undoing the logs proves it
    declared: Scale | None  # by the producer, or by the values' own heading
    captions: Sequence[Caption]

    def contradicts(self, scale: str) -> bool:
        """Whether the values clearly run the other way."""
        return self.direction is not None and self.direction.rises == (scale == "ct")

    def allows(self, scale: str) -> bool:
        """Whether the range fits. Differences of Ct have that of logs."""
        scale = scale.removeprefix("unsigned-")
        return scale in self.possible or (scale == "ct" and "log" in self.possible)


class _Finding(NamedTuple):
    scale: StatedScale
    why: str  # as the end of a sentence; of an open choice, what is asked
    rivals: tuple[StatedScale, ...] = ()  # the other answers, if the choice is open


def scale_evidence(
    frame: pd.DataFrame, name: str, declared: Scale | None, captions: Sequence[Caption]
) -> ScaleEvidence:
    sample = thinned(frame.to_numpy())
    if (strays := stray_cells(sample)).any():
        sample = np.where(strays, np.nan, sample)
    possible = possible_scales(sample)
    could_be_logs = "log" in possible or "ct" in possible
    if not could_be_logs:  # rounded differences of Ct have the range of small counts
        seen = sample[np.isfinite(sample)]
        could_be_logs = bool(bulk_range(seen)[1] <= MOST_CYCLES and np.median(seen) >= 1)
    direction, base = None, None
    if could_be_logs or (declared or possible[0]) == "linear":
        on_logs = possible[0] in ("log", "ct")
        direction = direction_of(sample, frame.columns.tolist(), on_logs=on_logs)
    if could_be_logs and (direction is None or direction.rises):
        base = log_base.proven_base(sample)
    if base:
        possible, direction = ("log",), direction or Direction(True, base.why)
    return ScaleEvidence(
        name, frame, sample, possible, could_be_logs, direction, base, declared, captions
    )


def judge_frame(frame: pd.DataFrame, scale: Scale | None, name: str) -> tuple[Scale, Units]:
    """The scale and units of a table of nothing but candidates. Raises any open `Question`."""
    log, evidence = Log(), scale_evidence(frame, name, None, ())
    stated = with_scale(evidence, ValueOptions(scale=scale), Expected(), log, "")
    if log.questions:
        raise log.questions[0]
    return scale_and_units(stated)


def with_scale(
    evidence: ScaleEvidence, stated: ValueOptions, expected: Expected, log: Log, whose: str
) -> ValueOptions:
    """With the scale, and the base of any logs."""
    if stated.scale is None:
        finding = _find_scale(evidence, expected.scale)
        stated = replace(stated, scale=finding.scale)
        _record_scale(finding, evidence, expected, log, whose)
    elif stated.scale in SCALE_WORDS and evidence.direction and evidence.contradicts(stated.scale):
        log.add(
            "scale",
            f"The values{whose} seem to run the other way than was given: "
            f"{evidence.direction.why}. Check `scale=`.",
            sure=False,
        )
    scale = scale_and_units(stated)[0]
    if stated.log_base or scale not in ("log", "ct"):
        return stated
    if log_base.is_standardised(evidence.frame.to_numpy()):
        base, why = None, f"The values{whose} are standardised, so they give no fold changes."
    elif scale == "ct":
        return stated
    else:
        base = evidence.base or log_base.written_base(evidence.captions)
        base = base or log_base.base_by_range(evidence.sample)
        why = f"Nothing shows the base of the logs{whose}. For fold changes, give `log_base=`."
        why = f"The logs{whose} are to base {base.name}: {base.why}." if base else why
    chosen = base.name if base else "unknown"
    others = tuple(name for name in ("2", "e", "10") if name != chosen)
    log.add("scale", why, option="log_base", chosen=chosen, alternatives=others)
    return replace(stated, log_base=chosen)


def where_one_scale_applies(
    scale: str, evidence: Sequence[ScaleEvidence], as_studies: bool
) -> list[bool]:
    """One `scale=` may settle a choice, but cannot make logs of one table and counts of another."""
    if as_studies:
        # An answer to a question about one study says nothing of another that is unsigned.
        findings = [_find_scale(shown, None) for shown in evidence]
        is_asked = [bool(one.rivals) and scale in (one.scale, *one.rivals) for one in findings]
        if any(is_asked):
            return is_asked
        return [
            shown.allows(scale) and not (shown.declared or shown.contradicts(scale))
            for shown in evidence
        ]
    are_alike = any(all(shown.allows(one) for shown in evidence) for one in SCALE_WORDS)
    return [are_alike] * len(evidence)


def _record_scale(
    finding: _Finding, evidence: ScaleEvidence, expected: Expected, log: Log, whose: str
) -> None:
    if finding.rivals:
        low, top = bulk_range(evidence.sample[np.isfinite(evidence.sample)])
        log.ask(
            "scale",
            f"{evidence.name} has values from {low:.3g} to {top:.3g}, {finding.why}. "
            "What are they?",
            [Answer(_MEANINGS[one], {"scale": one}) for one in (finding.scale, *finding.rivals)],
        )
        return
    scale = cast("Scale", finding.scale.removeprefix("unsigned-"))
    other_way = {"counts": "linear", "linear": "log", "log": "ct", "ct": "log"}[scale]
    others = dict.fromkeys([scale, other_way, *evidence.possible])
    log.add(
        "scale",
        f"{SCALE_WORDS[scale].capitalize()}{whose}, {finding.why}.",
        option="scale",
        chosen=finding.scale,
        alternatives=tuple(other for other in others if other != finding.scale),
        sure=scale in (finding.scale, expected.scale),
    )


def _find_scale(evidence: ScaleEvidence, expected: Scale | None) -> _Finding:
    """By the words around the table, its direction and its range. They must not disagree."""
    said, direction = _stated_in_file(evidence), evidence.direction
    if said and direction and said.scale in ("log", "ct") and evidence.contradicts(said.scale):
        shown: StatedScale = "log" if direction.rises else "ct"
        why = f"and the file speaks of {SCALE_WORDS[said.scale]}, but {direction.why}"
        if shown == expected:
            return _Finding(shown, f"as the panel expects: {direction.why}")
        return _Finding(shown, why, (said.scale,))
    if said and evidence.declared:
        return said
    if not (direction and evidence.could_be_logs):
        return said or _by_range(evidence, expected)
    if not direction.rises:
        return _Finding("ct", f"on which higher means less RNA: {direction.why}")
    rising = [scale for scale in evidence.possible if scale != "ct"] or ["log"]
    scale = _likeliest(rising, expected)
    if said and said.scale == "linear":
        return said
    why = f"on which higher means more RNA: {direction.why}"
    return _Finding(scale, why if scale == "log" else "judged by their range")


def _stated_in_file(evidence: ScaleEvidence) -> _Finding | None:
    """The scale that the producer, the words around the table or the vendor's names state."""
    if evidence.declared:
        return _Finding(evidence.declared, "known from the format")
    is_on_logs, is_raw = evidence.possible[0] in ("log", "ct"), "ct" in evidence.possible
    written = log_base.written_base(evidence.captions)
    for caption in evidence.captions:
        scale, why = scale_said(caption.text), log_base.said_by(caption)
        # Elsewhere than over the values, a bare CT may be a scan: the range has to bear it out.
        is_plain = caption.place == "heading" or says_difference(caption.text)
        if scale == "ct" and evidence.allows("ct") and (is_plain or (is_raw and not written)):
            return _Finding("ct", f"on which higher means less RNA: {why}")
        if scale == "linear" and is_on_logs and not is_raw and np.nanmin(evidence.sample) >= 0:
            return _Finding("linear", f"on which higher means more RNA: {why}")
    if written and is_on_logs:
        return _Finding("log", f"on which higher means more RNA: {written.why}")
    vendor = vendor_of(evidence.frame.columns.tolist())
    if vendor == "TaqMan" and is_raw:
        return _Finding("ct", "on which higher means less RNA: the names are TaqMan's")
    if vendor == "Affymetrix" and is_on_logs:
        return _Finding("log", "on which higher means more RNA: the names are Affymetrix's")
    return None


def _by_range(evidence: ScaleEvidence, expected: Scale | None) -> _Finding:
    """Where nothing else shows the scale."""
    possible = evidence.possible
    scale = _likeliest(possible, expected)
    if "ct" in possible and len(possible) > 1 and (scale != expected or scale == "counts"):
        rival: Scale = "log" if scale == "ct" else "ct"
        either = "read counts or rounded Cts" if scale == "counts" else "Ct or log2"
        return _Finding(scale, f"which could be {either}", (rival,))
    if scale == "log":
        why = "but nothing shows whether higher means more RNA or, as with differences of Ct, less"
        return _Finding("unsigned-log", f"{why}, {_UNSIGNED}")
    if evidence.direction and evidence.contradicts(scale):
        why = f"but they seem to run backwards: {evidence.direction.why}, {_UNSIGNED}"
        return _Finding("unsigned-linear", why)
    return _Finding(scale, "judged by their range")


def _likeliest(possible: Sequence[Scale], expected: Scale | None) -> Scale:
    """The scale that a panel expects, if the range allows it; otherwise the first."""
    # Logs are rarely as high as usual Cts, and the mistake would turn every marker round.
    # Whole numbers are better called counts, which serve wherever linear values do.
    is_overruled = (possible[0], expected) in (("ct", "log"), ("counts", "linear"))
    return expected if expected and expected in possible and not is_overruled else possible[0]
