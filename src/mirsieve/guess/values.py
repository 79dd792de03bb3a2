"""Guessing what the numbers are. What is not known is asked, or left unclaimed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.reading import PER_TABLE, StatedScale, ValueOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Scale
from mirsieve.guess import log_base
from mirsieve.guess.candidates import ask_for_references, guess_candidates, guess_species
from mirsieve.guess.direction import Direction, direction_of
from mirsieve.guess.scale import guess_missing, last_cycle, possible_scales, thinned
from mirsieve.mirnas.names import vendor_of
from mirsieve.study.cells.cycles import says_difference, scale_said
from mirsieve.study.files.records import Caption, ExpressionTable, Tables
from mirsieve.study.values.cleaning import bulk_range, impossible_cells, stray_cells
from mirsieve.study.values.features import candidates_of, named_features
from mirsieve.study.values.reading import are_studies, options_of_each, read_parts, scale_and_units
from mirsieve.study.values.studies import unlike_logs
from mirsieve.study.values.units import MOST_CYCLES, SCALE_WORDS, Expected, Units

_MEANINGS: dict[StatedScale, str] = {
    "counts": "They are read counts",
    "linear": "They are linear, and higher means more RNA",
    "log": "They are logs, and higher means more RNA",
    "ct": "They are Cts or differences of Ct, and higher means less RNA",
}
_UNSIGNED = "so no miRNA is called up or down"


@dataclass(frozen=True)
class _Evidence:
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


def guess_values(tables: Tables, options: LoadOptions, expected: Expected, log: Log) -> LoadOptions:
    """The options, with what each table's numbers are and which of its columns may be markers."""
    is_alone = len(tables.expression) == 1
    guessed, evidence = [], []
    for table, given in zip(
        tables.expression, options_of_each(options, len(tables.expression)), strict=True
    ):
        table.record(log, named=not is_alone)
        stated, frame = _with_candidates(table, given, log)
        guessed.append(stated)
        evidence.append(_evidence_of(frame, table.source.name, table.scale, table.captions))
    if not is_alone and isinstance(options.scale, str):
        applies = _where_one_scale_applies(options.scale, evidence, are_studies(options))
        guessed = [
            stated if is_meant else replace(stated, scale=None)
            for stated, is_meant in zip(guessed, applies, strict=True)
        ]
    for number, (table, shown) in enumerate(zip(tables.expression, evidence, strict=True)):
        whose = "" if is_alone else f" in {shown.name}"
        stated = _with_scale(shown, guessed[number], expected, log, whose)
        guessed[number] = _with_gaps(table, shown, stated, expected, log, whose)

    completed = replace(options, **_as_keys(guessed))
    if not (is_alone or are_studies(options)):
        completed = _as_one_study(tables, options, completed, expected, log)
    if not expected.each_alone:
        ask_for_references(tables.expression[0], evidence[0].frame, guessed[0], log)
    return completed


def judge_frame(frame: pd.DataFrame, scale: Scale | None, name: str) -> tuple[Scale, Units]:
    """The scale and units of a table of nothing but candidates. Raises any open `Question`."""
    log, evidence = Log(), _evidence_of(frame, name, None, ())
    stated = _with_scale(evidence, ValueOptions(scale=scale), Expected(), log, "")
    if log.questions:
        raise log.questions[0]
    return scale_and_units(stated)


def _as_keys(guessed: Sequence[ValueOptions]) -> dict[str, Any]:
    """One value for all tables where they agree, and a list where not. Each states its scale."""
    unused = {"log_base": "2", "undetected": "none"}  # for a table whose scale has no such thing
    keys = {}
    for key in PER_TABLE:
        values = [getattr(stated, key) for stated in guessed]
        if len(set(values)) > 1 or (key == "scale" and len(values) > 1):
            keys[key] = [unused[key] if value is None else value for value in values]
        else:
            keys[key] = values[0]
    return keys


def _with_candidates(
    table: ExpressionTable, stated: ValueOptions, log: Log
) -> tuple[ValueOptions, pd.DataFrame]:
    """With the kind and species of the candidates; and those columns."""
    frame = named_features(table.values, table.source.name, stated, Log())[1]
    if stated.candidates is None:
        kind, why = guess_candidates(frame.columns.tolist())
        stated = replace(stated, candidates=kind)
        if kind != "small-rnas":
            log.add("miRNAs", why, option="candidates", chosen=kind)
    if stated.species is None:
        prefix, why, rivals = guess_species(frame)
        stated = replace(stated, species=prefix)
        if prefix != "all":
            log.add(
                "miRNAs", why, option="species", chosen=prefix, alternatives=rivals, sure=not rivals
            )
    return stated, candidates_of(frame, stated, Log())


def _evidence_of(
    frame: pd.DataFrame, name: str, declared: Scale | None, captions: Sequence[Caption]
) -> _Evidence:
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
    return _Evidence(
        name, frame, sample, possible, could_be_logs, direction, base, declared, captions
    )


def _where_one_scale_applies(
    scale: str, evidence: Sequence[_Evidence], as_studies: bool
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


def _with_scale(
    evidence: _Evidence, stated: ValueOptions, expected: Expected, log: Log, whose: str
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


def _record_scale(
    finding: _Finding, evidence: _Evidence, expected: Expected, log: Log, whose: str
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


def _find_scale(evidence: _Evidence, expected: Scale | None) -> _Finding:
    """By the words around the table, its direction and its range. They must not disagree."""
    said, direction = _said(evidence), evidence.direction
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


def _said(evidence: _Evidence) -> _Finding | None:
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


def _by_range(evidence: _Evidence, expected: Scale | None) -> _Finding:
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


def _with_gaps(
    table: ExpressionTable,
    evidence: _Evidence,
    stated: ValueOptions,
    expected: Expected,
    log: Log,
    whose: str,
) -> ValueOptions:
    """With what the gaps mean, and any Ct that stands for one."""
    frame, scale = evidence.frame, scale_and_units(stated)[0]
    wrong = impossible_cells(frame, scale, evidence.name, Log(), each_alone=expected.each_alone)
    values = (frame if wrong is None else frame.mask(wrong)).to_numpy()
    if scale == "ct" and stated.undetected is None:
        # A panel has its own limit, whatever else is in the file.
        code = None if expected.each_alone else last_cycle(values)
        stated = replace(stated, undetected=code or "none")
        if code:
            why = f"The highest Ct{whose}, {code:g}, is round or much repeated."
            log.add("scale", why, option="undetected", chosen=code, alternatives=("none",))
    if stated.missing is not None:
        return stated
    is_gap: Mask = np.isnan(frame.to_numpy())
    if table.not_run is not None and table.values.shape == frame.shape:
        is_gap &= ~table.not_run
    if (says_nothing := np.isnan(values) & ~is_gap).any():
        values = np.where(says_nothing, pd.DataFrame(values).median().to_numpy(), values)
    missing = table.missing or guess_missing(values, scale)
    if is_gap.any():
        log.add(
            "scale",
            f"A gap{whose} means not {'detected' if missing == 'low' else 'measured'}, going by "
            f"the {'format' if table.missing else 'scale and where the gaps fall'}.",
            option="missing",
            chosen=missing,
            alternatives=("impute" if missing == "low" else "low",),
        )
    return replace(stated, missing=missing)


def _as_one_study(
    tables: Tables, given: LoadOptions, completed: LoadOptions, expected: Expected, log: Log
) -> LoadOptions:
    """Tables of one study share the meaning of their gaps, and should share their kind of logs."""
    if given.missing is None and isinstance(completed.missing, list):
        completed = replace(completed, missing="low")
    scale = completed.per_table("scale", len(tables.expression))[0]
    if given.scale is not None or scale not in ("log", "unsigned-log", "ct"):
        return completed
    if difference := unlike_logs(read_parts(tables.expression, completed, expected, Log())):
        answers = [Answer("They are alike, so take them as they are", {"scale": scale})]
        if given.batch is None:
            answers.append(Answer("They are different studies", {"batch": "source"}))
        log.ask("scale", f"{difference} Put them on one scale, or say what they are.", answers)
    return completed
