"""The cohort: the joined samples, with their outcome, that every analysis starts from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.decisions import Decision
from mirsieve.core.options.outcomes import TimeUnit
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import FEW_MIRNAS, Missing, Scale
from mirsieve.core.wording import counted
from mirsieve.mirnas.names import is_housekeeping, match_names
from mirsieve.study.files.records import Source
from mirsieve.study.record import Study
from mirsieve.study.samples.profiles import ColumnProfile
from mirsieve.study.values.studies import Part
from mirsieve.study.values.units import Units


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Samples with their labels and patients. Every table shares the index of ``expression``."""

    expression: pd.DataFrame  # samples x miRNAs as stored; NaN for a gap; unique ids and names
    sheet: pd.DataFrame  # what is known about each sample, as text
    patients: pd.Series[str]
    labels: pd.Series[str] | None  # None when loaded without a label
    batches: pd.Series[str] | None
    label: str | None  # the name of the label's column
    classes: tuple[str, ...]  # of two, the positive one is last
    scale: Scale
    missing: Missing
    log: tuple[Decision, ...]
    rows: pd.DataFrame  # every input row: source, id, used, reason, kind and patient
    sources: tuple[Source, ...]
    has_ids: bool = True  # False: ids were made up from the rows' positions
    controls: pd.DataFrame | None = None  # spike-ins and reference genes; never candidates
    scale_is_guessed: bool = False
    undetected: tuple[float, ...] = ()  # the Cts that were read as gaps
    units: Units = field(default_factory=Units)
    not_run: pd.DataFrame | None = None  # True for the gaps that were never measured
    numeric: NumericOutcome | None = None  # survival or a quantity, in place of labels
    studies: tuple[Part, ...] = ()  # if the batches are studies, each on its own scale and miRNAs
    positive_is_known: bool = False  # False: the last class is positive by convention only
    profiles: tuple[ColumnProfile, ...] = ()  # of the sheet's columns, and of parts of the ids
    # Where samples are taken as independent, as the user asked: the evidence that they are not.
    ignored_repeats: str | None = None
    study: Study | None = None  # its files and completed options, where it came from load
    options: LoadOptions = field(default_factory=LoadOptions)  # as completed by the guesser

    def in_brief(self) -> str:
        """Samples, patients, miRNAs and classes in a line."""
        n_samples, n_mirnas = self.expression.shape
        shared = " in every study" if len(self.studies) > 1 else ""
        parts = [
            f"{counted(n_samples, 'sample')} of {counted(self.patients.nunique(), 'patient')}",
            f"{counted(n_mirnas, 'miRNA')}{shared} ({self.scale})",
        ]
        if self.labels is not None:
            sizes = (f"{name} {(self.labels == name).sum():,}" for name in self.classes)
            parts.append(f"{self.label}: {', '.join(sizes)}")
        if self.numeric is not None:
            parts.append(self.numeric.in_brief())
        return "; ".join(parts)

    def __repr__(self) -> str:
        return f"<Cohort: {self.in_brief()}>"

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{escape(decision.message)}</li>" for decision in self.log)
        return f"<p><b>Cohort.</b> {escape(self.in_brief())}</p><ul>{notes}</ul>"

    @property
    def batches_are_studies(self) -> bool:
        """Whether each batch is one of several studies, which were stacked."""
        return bool(self.studies)

    @property
    def batch_words(self) -> tuple[str, str]:
        """What a reader calls one of its batches, and several."""
        return ("study", "studies") if self.batches_are_studies else ("batch", "batches")

    def each_study(self) -> dict[str, Cohort]:
        """The stacked studies by name, each with its own values and all of its own miRNAs."""
        apart = {}
        for part in sorted(self.studies, key=lambda part: part.name):
            members = self.take(self.expression.index.isin(part.values.index))
            if len(ids := members.expression.index):
                apart[part.name] = replace(
                    members,
                    expression=part.values.loc[ids],
                    not_run=part.not_run.loc[ids] if part.not_run.to_numpy().any() else None,
                    controls=part.controls.loc[ids],
                    batches=None if part.batches is None else part.batches.loc[ids],
                    scale=part.scale,
                    missing=part.missing,
                    undetected=part.undetected,
                    units=part.units,
                    studies=(),
                )
        return apart

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        """The sheet's columns from which the outcome was read."""
        if self.numeric is not None:
            return self.numeric.columns
        return () if self.label is None else (self.label,)

    @property
    def usual_references(self) -> list[str]:
        """The endogenous controls, such as U6, of a Ct table too short for a global mean."""
        if self.controls is None:
            return []
        if named := self.options.reference_names:
            return sorted(match_names(named, self.controls.columns).values())
        return usual_references(self.controls, self.expression.shape[1], self.scale)

    def with_controls(self, names: Sequence[str]) -> Cohort:
        """The same cohort with any controls of these names, such as U6, back among its columns."""
        if self.controls is None or not (matches := match_names(names, self.controls.columns)):
            return self
        back = sorted(set(matches.values()))
        expression = pd.concat([self.expression, self.controls[back]], axis=1)
        return replace(self, expression=expression, controls=self.controls.drop(columns=back))

    def take(self, keep: Mask) -> Cohort:
        """The same cohort with only some of its samples."""
        return replace(
            self,
            expression=self.expression[keep],
            sheet=self.sheet[keep],
            patients=self.patients[keep],
            labels=None if self.labels is None else self.labels[keep],
            batches=None if self.batches is None else self.batches[keep],
            controls=None if self.controls is None else self.controls[keep],
            not_run=None if self.not_run is None else self.not_run[keep],
            numeric=None if self.numeric is None else self.numeric.take(keep),
            profiles=tuple(profile.take(keep) for profile in self.profiles),
            study=None,  # which describes the whole
        )


@dataclass(frozen=True, eq=False)
class FollowUp:
    """How long each sample's patient was followed, and whether that ended in the event."""

    name: str  # of the event's column
    columns: tuple[str, ...]  # all that were read
    times: Floats
    events: Mask
    unit: TimeUnit | None  # None where nothing tells
    untimed: tuple[int, int] = (0, 0)  # events, and censored samples, left out for lack of a time
    contradicted: tuple[str, ...] = ()  # samples marked as censored that have a time of the event

    def take(self, rows: Mask | Ints) -> Self:
        """This outcome for only some samples."""
        return replace(self, times=self.times[rows], events=self.events[rows])

    def in_brief(self) -> str:
        """Events and censored samples in a few words."""
        n_events = int(self.events.sum())
        return (
            f"{self.name}: {counted(n_events, 'event')}, {len(self.events) - n_events:,} censored"
        )


@dataclass(frozen=True, eq=False)
class Measurements:
    """A number for each sample."""

    name: str
    values: Floats
    grades: dict[float, str]  # the name of each value, rising; empty unless they are a few grades

    @property
    def columns(self) -> tuple[str, ...]:
        """The sheet's columns that were read."""
        return (self.name,)

    def take(self, rows: Mask | Ints) -> Self:
        """This outcome for only some samples."""
        return replace(self, values=self.values[rows])

    def in_brief(self) -> str:
        """The range, or the count of each grade."""
        if not self.grades:
            return f"{self.name}: {self.values.min():g} to {self.values.max():g}"
        counts = (
            f"{grade} {np.count_nonzero(self.values == value):,}"
            for value, grade in self.grades.items()
        )
        return f"{self.name}: {', '.join(counts)}"


NumericOutcome = FollowUp | Measurements


def usual_references(controls: pd.DataFrame, n_mirnas: int, scale: Scale) -> list[str]:
    """Those of the ``controls`` that normalise a table unless others are named."""
    if scale != "ct" or n_mirnas >= FEW_MIRNAS:
        return []
    # A control that is the same in every sample has been subtracted already.
    measured = (controls.notna().mean() >= 0.95) & (controls.nunique() > 1)
    return sorted(filter(is_housekeeping, controls.columns[measured]))
