"""Deciding a table's scale from its words, its direction and its range, or asking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.reading import StatedScale, ValueOptions
from mirsieve.core.options.words import FEW_MIRNAS, Scale
from mirsieve.guess.statistics import FEWEST_TO_JUDGE, thinned
from mirsieve.guess.values import log_base
from mirsieve.guess.values.direction import Direction, direction_of
from mirsieve.guess.values.ranges import possible_scales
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
    """The likeliest scale, and any others that are open."""

    scale: StatedScale
    why: str  # as the end of a sentence; of an open choice, what is asked
    rivals: tuple[StatedScale, ...] = ()

    @property
    def answers(self) -> tuple[StatedScale, ...]:
        """What may be answered; nothing if the choice is not open."""
        return (self.scale, *self.rivals) if self.rivals else ()


def _with_direction(scale: StatedScale, why: str) -> _Finding:
    return _Finding(
        scale, f"on which higher means {'less' if scale == 'ct' else 'more'} RNA: {why}"
    )


def scale_evidence(
    frame: pd.DataFrame, name: str, declared: Scale | None, captions: Sequence[Caption]
) -> ScaleEvidence:
    """Gather what the range, the direction and the base of a table's candidates show."""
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
    """The options with the scale, and the base of any logs. ``whose`` names a table of several."""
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
    return _with_log_base(evidence, stated, log, whose)


def _with_log_base(
    evidence: ScaleEvidence, stated: ValueOptions, log: Log, whose: str
) -> ValueOptions:
    """The base that is proven, else written, else left by the range; "unknown" otherwise."""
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
        findings = [_find_scale(table, None) for table in evidence]
        is_asked = [scale in finding.answers for finding in findings]
        if any(is_asked):
            return is_asked
        return [
            table.allows(scale) and not (table.declared or table.contradicts(scale))
            for table in evidence
        ]
    are_alike = any(all(table.allows(other) for table in evidence) for other in SCALE_WORDS)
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
            [Answer(_MEANINGS[answer], {"scale": answer}) for answer in finding.answers],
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
    in_file, direction = _stated_in_file(evidence), evidence.direction
    if direction is None:
        return in_file or _by_range(evidence, expected)
    if in_file and in_file.scale in ("log", "ct") and evidence.contradicts(in_file.scale):
        scale: StatedScale = "log" if direction.rises else "ct"
        if scale == expected:
            return _Finding(scale, f"as the panel expects: {direction.why}")
        why = f"and the file speaks of {SCALE_WORDS[in_file.scale]}, but {direction.why}"
        return _Finding(scale, why, (in_file.scale,))
    if evidence.declared or not evidence.could_be_logs:
        return in_file or _by_range(evidence, expected)
    if in_file and in_file.scale == "linear" and direction.rises:
        return in_file
    return _by_direction(direction, evidence.possible, expected)


def _by_direction(
    direction: Direction, possible: Sequence[Scale], expected: Scale | None
) -> _Finding:
    """For values that could be logs, and clearly run one way."""
    if not direction.rises:
        return _with_direction("ct", direction.why)
    scale = _likeliest([scale for scale in possible if scale != "ct"] or ["log"], expected)
    if scale == "log":
        return _with_direction(scale, direction.why)
    return _Finding(scale, "judged by their range")


def _stated_in_file(evidence: ScaleEvidence) -> _Finding | None:
    """The scale that the producer, the words around the table or the vendor's names state."""
    if evidence.declared:
        return _Finding(evidence.declared, "known from the format")
    if finding := _by_captions(evidence):
        return finding
    vendor = vendor_of(evidence.frame.columns.tolist())
    if vendor == "TaqMan" and "ct" in evidence.possible:
        return _with_direction("ct", "the names are TaqMan's")
    if vendor == "Affymetrix" and evidence.possible[0] in ("log", "ct"):
        return _with_direction("log", "the names are Affymetrix's")
    return None


def _by_captions(evidence: ScaleEvidence) -> _Finding | None:
    """The scale that a heading, a title or the file's name states, if the range bears it out."""
    is_on_logs, could_be_raw_cts = evidence.possible[0] in ("log", "ct"), "ct" in evidence.possible
    base = log_base.written_base(evidence.captions)
    trusts_bare_ct = could_be_raw_cts and not base
    could_be_linear = is_on_logs and not could_be_raw_cts
    for caption in evidence.captions:
        scale, why = scale_said(caption.text), log_base.said_by(caption)
        # Elsewhere than over the values, a bare CT may be a scan.
        means_cycles = trusts_bare_ct or caption.place == "heading" or says_difference(caption.text)
        if scale == "ct" and evidence.allows("ct") and means_cycles:
            return _with_direction("ct", why)
        if scale == "linear" and could_be_linear and np.nanmin(evidence.sample) >= 0:
            return _with_direction("linear", why)
    return _with_direction("log", base.why) if base and is_on_logs else None


def _by_range(evidence: ScaleEvidence, expected: Scale | None) -> _Finding:
    """Where nothing else shows the scale."""
    possible = evidence.possible
    scale = _likeliest(possible, expected)
    if "ct" in possible and len(possible) > 1 and (scale != expected or scale == "counts"):
        rival: Scale = "log" if scale == "ct" else "ct"
        either = "read counts or rounded Cts" if scale == "counts" else "Ct or log2"
        return _Finding(scale, f"which could be {either}", (rival,))
    n_samples, n_mirnas = evidence.frame.shape
    has_no_shape = n_samples < FEWEST_TO_JUDGE and n_mirnas < FEW_MIRNAS
    if set(possible) == {"linear", "log"} and has_no_shape and expected is None:
        why = "too few to show whether they are linear or logs"
        return _Finding(scale, why, ("log" if scale == "linear" else "linear", "ct"))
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
