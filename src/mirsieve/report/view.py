"""What a page shows of one kind of outcome. Each kind has a module ``report/<kind>/view.py``."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from mirsieve.core.estimate import Estimate
from mirsieve.report.formatting import area

if TYPE_CHECKING:
    from mirsieve.evaluate.evaluation import Judged
    from mirsieve.evaluate.results import Result
    from mirsieve.report.figures.canvas import Chart

_KINDS = {"auc": "classes", "c_index": "survival", "r2": "quantity"}


@dataclass(frozen=True)
class Number:
    """A figure beside the verdict."""

    title: str
    estimate: Estimate
    write: Callable[[float], str] = area


@dataclass(frozen=True)
class Exhibit:
    """A figure that is not drawn yet."""

    name: str  # of its file, and of its function in `ms.plot`
    title: str
    draw: Callable[..., Chart]  # takes nothing, or an ``ax``
    legend: str  # whole sentences that can stand in a paper


@dataclass(frozen=True)
class Listing:
    """A small table of text: a row is its cells by heading, the first of which names it."""

    title: str
    rows: Sequence[Mapping[str, str]]
    note: str = ""


@dataclass(frozen=True)
class Section:
    """A part of a page, whose blocks flow in two columns."""

    key: str  # its anchor
    title: str
    blocks: Sequence[Exhibit | Listing]
    text: str = ""
    numbers: Sequence[Number] = ()


class View(Protocol):
    """``judged`` is the record of a fit, its holdout, a validation or a recalibration."""

    MAIN_FIGURE: tuple[str, ...]  # exhibits' names; the first three that exist are used

    def subject(self, judged: Judged) -> str:
        """What is predicted, to follow "miRNA panel for"."""

    def census(self, judged: Judged) -> str:
        """The patients by outcome: "302 early, 204 late", "160 events, median follow-up ..."."""

    def numbers(self, judged: Judged) -> list[Number]:
        """Three for the first screen, from the headline on."""

    def sections(self, judged: Judged) -> list[Section]:
        """The first has the key ``performance``, and is all that is shown of a holdout."""

    def answers(self, result: Result) -> dict[str, str]:
        """Sentences: facts by their names in checklist/items.tsv; and how a ``score`` is read."""


def exhibits_of(sections: Iterable[Section]) -> dict[str, Exhibit]:
    """The sections' figures, by name."""
    blocks = (block for section in sections for block in section.blocks)
    return {block.name: block for block in blocks if isinstance(block, Exhibit)}


def view_of(measure: str) -> View:
    """The view of the outcome whose headline measure has this key."""
    return cast("View", import_module(f"mirsieve.report.{_KINDS[measure]}.view"))
