"""The pieces of a report: numbers, figures with their legends, tables of text, and sections.

They hold no HTML, so a page or any other document can lay them out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mirsieve.core.estimate import Estimate
from mirsieve.report.formatting import area, with_interval

if TYPE_CHECKING:
    from mirsieve.report.figures.canvas import Chart


@dataclass(frozen=True)
class Number:
    """A headline estimate with its title, and the function that writes its values."""

    title: str
    estimate: Estimate
    write: Callable[[float], str] = area


@dataclass(frozen=True)
class Exhibit:
    """A figure with its title and legend. It is not drawn until ``draw`` is called."""

    name: str  # of its file, and of its function in `ms.plot`
    title: str
    draw: Callable[..., Chart]  # takes nothing, or an ``ax``
    legend: str  # whole sentences that can stand in a paper
    wide: bool = False  # it needs both columns of a page


@dataclass(frozen=True)
class Listing:
    """A small table of text: a row is its cells by heading, the first of which names it."""

    title: str
    rows: Sequence[Mapping[str, str]]
    note: str = ""


@dataclass(frozen=True)
class ReportSection:
    """A part of a page, whose blocks flow in two columns."""

    key: str  # its anchor
    title: str
    blocks: Sequence[Exhibit | Listing]
    text: str = ""
    numbers: Sequence[Number] = ()
    gist: str = ""  # a few words on what it holds, which are all that shows while it is folded


def numbers_in_words(numbers: Iterable[Number]) -> str:
    """Each title and estimate, as in ``AUC 0.74 (0.68 to 0.80); Sensitivity ...``."""
    return "; ".join(
        f"{number.title} {with_interval(number.estimate, number.write)}" for number in numbers
    )


def exhibits_of(sections: Iterable[ReportSection]) -> dict[str, Exhibit]:
    """The sections' figures, by name."""
    blocks = (block for section in sections for block in section.blocks)
    return {block.name: block for block in blocks if isinstance(block, Exhibit)}
