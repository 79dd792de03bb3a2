"""Choosing an outcome, merging its classes and filtering samples, from the sheet's columns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from werkzeug.datastructures import MultiDict

from mirsieve.core.wording import counted, listed
from mirsieve.ui.app.controls import Suggestion

if TYPE_CHECKING:
    from mirsieve.workflows.inspect import Inspection, SheetColumn

_MOST_PROPOSALS = 4
_MOST_CODES = 5


@dataclass(frozen=True)
class Merge:
    """A value of the label's column, and the class that it joins."""

    value: str
    n_samples: int
    joins: str  # blank to leave its samples out

    @property
    def is_changed(self) -> bool:
        """Whether it is anything but a class of its own name."""
        return self.joins != self.value


@dataclass(frozen=True)
class Filter:
    """A column, and those of its values that are kept."""

    column: str
    counts: Mapping[str, int]
    kept: list[str]  # all, if none


def described(column: SheetColumn) -> str:
    """What a column holds, in a few words."""
    if column.span and _is_number(column):
        return f"{column.span[0]:.6g} to {column.span[1]:.6g}"
    return tally(column.counts, most=4) if column.counts else ""


def tally(counts: Mapping[str, int], most: int = 6) -> str:
    """Values with their numbers of samples.

    >>> tally({"early": 324, "late": 1206})
    'early: 324, late: 1,206'
    """
    shown = [f"{value}: {count:,}" for value, count in counts.items()]
    return listed(shown, most) if len(shown) > most else ", ".join(shown)


def proposals(outcome: str, found: Inspection, form: MultiDict[str, str]) -> list[Suggestion]:
    """The likeliest outcomes of a kind, each with what the sheet holds of it."""
    offers = []
    if outcome == "classes":
        for one in found.candidates:
            settings = {"label": [one.column], "recode": [one.recode or ""], "positive": []}
            is_chosen = form.get("label") == one.column
            offers.append(Suggestion(one.column, settings, tally(one.counts), is_chosen))
    elif outcome == "survival":
        for pair in found.follow_ups:
            events = "" if pair.n_events is None else f"{counted(pair.n_events, 'event')} in "
            detail = f"{events}{counted(pair.n_known, 'sample')}, timed by {listed(pair.time)}"
            settings = {"time": list(pair.time), "event": [pair.event]}
            is_chosen = form.get("event", "").partition("=")[0] == pair.event
            offers.append(Suggestion(pair.event, settings, detail, is_chosen))
    else:
        for column in sorted(filter(_is_number, found.columns), key=lambda one: one.n_missing):
            n_known = found.n_samples - column.n_missing
            detail = f"{described(column)}, in {counted(n_known, 'sample')}"
            is_chosen = form.get("quantity") == column.name
            offers.append(Suggestion(column.name, {"quantity": [column.name]}, detail, is_chosen))
    return offers[:_MOST_PROPOSALS]


def merges(found: Inspection | None, form: MultiDict[str, str]) -> list[Merge]:
    """A row for each value of the label's column. While that cannot be read, the rows stay."""
    typed = (key.removeprefix("class:") for key in form if key.startswith("class:"))
    counts = _counts(found, form.get("label", "")) or dict.fromkeys(typed, 0)
    return [Merge(value, n, form.get(f"class:{value}", value)) for value, n in counts.items()]


def filters(found: Inspection | None, form: MultiDict[str, str]) -> list[Filter]:
    """Those that were added. One whose column cannot be read just now stays as it was."""
    added = []
    for column in filter(None, dict.fromkeys(form.getlist("filter"))):
        kept = form.getlist(f"keep:{column}")
        added.append(Filter(column, _counts(found, column) or dict.fromkeys(kept, 0), kept))
    return added


def _is_number(column: SheetColumn) -> bool:
    """Rather than codes for a few classes."""
    return column.span is not None and not 0 < len(column.counts) <= _MOST_CODES


def _counts(found: Inspection | None, name: str) -> Mapping[str, int]:
    columns = found.columns if found else ()
    return next((column.counts for column in columns if column.name == name), {})
