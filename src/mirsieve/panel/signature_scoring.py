"""Scoring a signature in a cohort: its members' columns, its scale, and what is absent.

No outcome is read here, and no weight is fitted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.decisions import Answer, Question
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Normalisation, SignatureScale
from mirsieve.core.wording import counted, listed, percent, quoted
from mirsieve.learn.detection import USUAL_DETECTION, is_detected
from mirsieve.learn.normalise import normalised_levels, usual_method
from mirsieve.mirnas import entries, match_typed, proper_names
from mirsieve.panel.signature import Signature
from mirsieve.panel.transfer import FEWEST_TO_STANDARDISE
from mirsieve.study.cohort import Cohort
from mirsieve.study.values.units import Units, not_run_in

_SAME = ("spelling", "mirbase")  # the matches that find the very same molecule
_LEAST_SPREAD = 1e-9  # of logs; less is rounding error
# A Ct counts doublings the other way.
_PER_LOG2: dict[SignatureScale, float] = {
    "log2": 1.0,
    "log10": math.log10(2),
    "ln": math.log(2),
    "ct": -1.0,
}


class NoMembersError(InputError):
    """A cohort measures none of a signature's miRNAs."""


@dataclass(frozen=True, eq=False)
class Levels:
    """A cohort's miRNAs that vary, sorted by name, as normalised logs: higher means more RNA."""

    names: tuple[str, ...]
    logs: Floats  # (samples in the cohort's order, miRNAs), without gaps
    detection: Floats  # the share of samples in which each is detected
    constant: tuple[str, ...]  # the table's other miRNAs
    units: Units
    is_ct: bool
    description: str  # such as "log2 reads per million"

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        """Normalise a cohort as a fit does by default."""
        names, references = sorted(cohort.expression.columns), cohort.usual_references
        columns = [*names, *references]
        values = cohort.with_controls(references).expression[columns].to_numpy(np.float64)
        method = "reference" if references else usual_method(values, cohort.scale)
        logs = normalised_levels(
            values,
            np.arange(len(names)),
            cohort.scale,
            cohort.missing,
            method=method,
            references=range(len(names), len(columns)),
            not_run=not_run_in(cohort.not_run, columns),
        )
        stored = values[:, : len(names)]
        detection = is_detected(stored, cohort.scale, least_share=0).mean(axis=0)
        varies = ((logs.std(axis=0) > _LEAST_SPREAD) | (len(logs) == 1)) & (detection > 0)
        return cls(
            names=tuple(np.array(names, object)[varies]),
            logs=logs[:, varies],
            detection=detection[varies],
            constant=tuple(np.array(names, object)[~varies]),
            units=cohort.units,
            is_ct=cohort.scale == "ct",
            description=_description(cohort, method, references),
        )

    @cached_property
    def abundance(self) -> Floats:
        """Each miRNA's mean log."""
        means: Floats = self.logs.mean(axis=0)
        return means

    @cached_property
    def standardised(self) -> Floats:
        """The logs less their means, in standard deviations."""
        z_scores: Floats = (self.logs - self.abundance) / self.logs.std(axis=0, ddof=1)
        return z_scores

    def on(self, scale: SignatureScale) -> Floats:
        """The matrix that weights on this scale multiply. Logs to an unknown base count as log2."""
        if scale == "standardised":
            return self.standardised
        log2 = self.logs * math.log2(self.units.log_base or 2)
        return np.exp2(log2) if scale == "linear" else log2 * _PER_LOG2[scale]


def _description(cohort: Cohort, method: Normalisation, references: list[str]) -> str:
    if cohort.scale == "ct":
        baselines = {
            "reference": f" less that of {listed(references)}",
            "global-mean": " less the sample's mean Ct",
        }
        return f"Ct{baselines.get(method, '')}"
    if cohort.scale == "log":
        return "the table's own logs"
    if method == "total":
        return f"{'reads' if cohort.scale == 'counts' else 'parts'} per million"
    return f"the table's values{f' over {listed(references)}' if references else ''}"


@dataclass(frozen=True, eq=False)
class AppliedSignature:
    """A signature in one cohort. Absent members are left out, and the others keep their weights.

    Attributes
    ----------
    signature : Signature
    levels : Levels
    members : DataFrame
        A row per member: its ``weight`` and ``weight_share``, the column that it is
        ``measured_as``, how that was found (``match``), and the share of samples that
        ``detected`` it.
    columns : array of int
        The distinct columns of ``levels`` that stand for its members.
    weights : array of float or None
        Of those columns; None for names alone.
    """

    signature: Signature
    levels: Levels
    members: pd.DataFrame
    columns: Ints
    weights: Floats | None

    @cached_property
    def matrix(self) -> Floats:
        """All of the cohort's miRNAs on the signature's scale."""
        return self.levels.on(self.signature.scale)

    @cached_property
    def scores(self) -> Floats | None:
        """Each sample's score; None for names alone."""
        if self.weights is None:
            return None
        return self.matrix[:, self.columns] @ self.weights + self.signature.intercept

    @cached_property
    def absent(self) -> list[str]:
        """The members that the cohort does not measure."""
        return [str(name) for name, how in self.members["match"].items() if how == "absent"]

    @property
    def absent_share(self) -> float:
        """Their share of the sum of absolute weights; of names alone, their share of the names."""
        return float(self.members.loc[self.absent, "weight_share"].sum()) if self.absent else 0.0

    def absent_in_words(self) -> str:
        """Which members are absent and how much that matters; empty if none is."""
        if not (absent := self.absent):
            return ""
        share = None if self.weights is None else self.absent_share
        sentence = left_out_in_words(absent, len(self.members), share)
        if unknown := [name for name in absent if not entries([name])]:
            sentence += f" miRBase has no such entry as {listed(unknown, 12, 'or')}."
        return sentence

    def matches_in_words(self) -> str:
        """Which members another molecule stands for, or few samples detect; empty if none."""
        matches, columns = self.members["match"], self.members["measured_as"].tolist()
        found = [
            (str(name), column, how)
            for (name, how), column in zip(matches.items(), columns, strict=True)
            if how != "absent"
        ]
        pairs = [f"{column} for {name}" for name, column, how in found if how not in _SAME]
        sentences = (
            [f"The table's nearest measures were used: {listed(pairs, 12)}."] if pairs else []
        )
        if shared := [name for name, column, _ in found if columns.count(column) > 1]:
            sentences.append(f"The table cannot tell apart some of {listed(shared, 12)}.")
        if rare := list(matches.index[self.members["detected"].to_numpy() < USUAL_DETECTION]):
            sentences.append(
                f"Fewer than {USUAL_DETECTION:.0%} of samples detect {listed(rare, 12)}."
            )
        return " ".join(sentences)

    def reading_in_words(self) -> str:
        """What was understood of the signature, and how it was applied."""
        signature = self.signature
        opening = f"The signature was read as: {signature.formula()}."
        sentences = [opening, *signature.remarks, self.scale_in_words()]
        if self.levels.is_ct and signature.kind == "coefficients" and not signature.stated_scale:
            sentences.append('If they were written for Ct itself, give `signature_scale="ct"`.')
        return " ".join(sentences)

    def scale_in_words(self) -> str:
        """What the weights were applied to, as a sentence or two."""
        signature, levels = self.signature, self.levels
        logs = self._logs_in_words("log2")
        if signature.kind == "names":
            return (
                f"The signature gives names alone, so weights were fitted to {logs} and "
                "cross-validated. That tests the choice of miRNAs, and not a published formula."
            )
        subject = f"The {signature.kind} were applied, unchanged, to"
        if signature.scale == "standardised":
            return f"{subject} {logs}, with each miRNA standardised in this cohort."
        if signature.scale == "ct":
            ct = levels.description if levels.is_ct else f"minus {logs}, which runs as Ct does"
            return f"{subject} {ct}: a higher value means less RNA."
        if signature.scale == "linear":
            return f"{subject} the antilogs of {logs}."
        return f"{subject} {self._logs_in_words(signature.scale)}."

    def _logs_in_words(self, log: str) -> str:
        levels = self.levels
        if levels.is_ct:
            base = "" if log == "log2" else f" as {log}"
            return f"{levels.description} (turned round{base}, so that higher means more RNA)"
        if levels.units.log_base is None:
            return f"{levels.description} (taken as log2)"
        return f"{log} of {levels.description.replace('own logs', 'levels')}"


def left_out_in_words(absent: Sequence[str], n_members: int, share: float | None) -> str:
    """Name the absent members, with their ``share`` of the weight if there are weights."""
    weight = "" if share is None else f", with {percent(share)} of the weight"
    return (
        f"Left out as not measured here: {listed(absent, 12)} ({len(absent)} of "
        f"{counted(n_members, 'miRNA')}{weight})."
    )


def apply_signature(signature: Signature, levels: Levels) -> AppliedSignature:
    """Find a signature's members among a cohort's levels, through miRBase."""
    if signature.weights is not None and not levels.units.direction_known:
        raise Question(
            "scale",
            "A signature's signs need to know whether a higher value means more RNA, and the table "
            "does not show it.",
            [
                Answer("Higher means more RNA", {"scale": "log"}),
                Answer("Higher means less, as with Ct or a difference of Cts", {"scale": "ct"}),
            ],
        )
    if signature.scale == "standardised" and len(levels.logs) < FEWEST_TO_STANDARDISE:
        raise InputError(
            f"The signature's miRNAs are standardised within the cohort, which needs at least "
            f"{FEWEST_TO_STANDARDISE} samples, not {len(levels.logs)}."
        )
    # A constant column is matched too, so that no other molecule is taken in its place.
    every_match = match_typed(signature.mirnas, [*levels.names, *levels.constant])
    position_of = {name: position for position, name in enumerate(levels.names)}
    matches = {name: match for name, match in every_match.items() if match.name in position_of}
    typed = np.array(signature.weights or [1.0] * len(signature.mirnas))
    is_measured = np.array([name in matches for name in signature.mirnas])
    positions = np.array([position_of[match.name] for match in matches.values()], np.intp)
    columns, member_column = np.unique(positions, return_inverse=True)
    weights = np.bincount(member_column, typed[is_measured])
    if not weights.any():
        raise NoMembersError(
            f"The table measures none of the miRNAs of {signature.name!r}, or cannot tell them "
            f"apart: {quoted(signature.mirnas, 30)}. Its own names look like "
            f"{quoted(levels.names[:3])}."
        )
    spelled = proper_names(match.name for match in matches.values())
    found = [matches.get(name) for name in signature.mirnas]
    detected = np.full(len(found), np.nan)
    detected[is_measured] = levels.detection[positions]
    members = pd.DataFrame(
        {
            "weight": typed if signature.weights else np.full(len(found), np.nan),
            "weight_share": np.abs(typed) / np.abs(typed).sum(),
            "measured_as": [spelled[match.name] if match else np.nan for match in found],
            "match": [match.how if match else "absent" for match in found],
            "detected": detected,
        },
        pd.Index(signature.mirnas, name="mirna"),
    )
    known_weights = None if signature.weights is None else np.asarray(weights, np.float64)
    return AppliedSignature(signature, levels, members, columns, known_weights)
