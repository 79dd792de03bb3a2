"""The sentences that go with a panel's answers, such as how well it did when it was fitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mirsieve.core.wording import counted, with_interval
from mirsieve.panel.model import LockedModel


class Note(NamedTuple):
    """A sentence or two."""

    text: str
    warns: bool = False  # whether it needs attention, or is a mere fact


@dataclass(frozen=True, eq=False, repr=False)
class Noted:
    """A result that has something to say."""

    remarks: tuple[Note, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """All of it, in order."""
        return tuple(note.text for note in self.remarks)

    @property
    def sentences(self) -> tuple[str, ...]:
        """The facts among it."""
        return tuple(note.text for note in self.remarks if not note.warns)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What needs attention."""
        return tuple(note.text for note in self.remarks if note.warns)


def track_record_notes(panel: LockedModel) -> Iterator[Note]:
    """What the fit and any recalibration found, which goes wherever the panel goes."""
    yield from _fit_notes(panel)
    if (later := panel.recalibration) and later.headline.known:
        yield Note(
            f"The panel was recalibrated on {counted(later.n_patients, 'patient')} measured as it "
            f"now expects, and had {panel.calibration.measure.name} "
            f"{with_interval(later.headline, named=False)} on them."
        )


def _fit_notes(panel: LockedModel) -> Iterator[Note]:
    if (validation := panel.validation) is None:
        return
    name, figures = panel.calibration.measure.name, []
    if validation.headline.known:
        figures.append(
            f"{name} {with_interval(validation.headline, named=False)} in cross-validation"
        )
    if (holdout := validation.holdout) and holdout.headline.known:
        patients = counted(holdout.n_patients, "held-out patient")
        figures.append(f"{name} {with_interval(holdout.headline, named=False)} on {patients}")
    failed = holdout is not None and holdout.failed
    parts = (
        [f"The panel had {(', but ' if failed else ', and ').join(figures)}."] if figures else []
    )
    if failed:
        parts.append("It failed that holdout.")
    if warns := failed or validation.verdict != "signal":
        parts.append(f"The verdict was '{validation.verdict}'. Do not rely on its answers.")
    if parts:
        yield Note(" ".join(parts), warns)
