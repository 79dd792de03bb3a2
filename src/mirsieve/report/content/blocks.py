"""What a page shows of one kind of outcome. Each kind has a module ``report/<kind>/view.py``."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mirsieve.core.estimate import Estimate
from mirsieve.report.formatting import area

if TYPE_CHECKING:
    from mirsieve.report.figures.canvas import Chart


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


def exhibits_of(sections: Iterable[Section]) -> dict[str, Exhibit]:
    """The sections' figures, by name."""
    blocks = (block for section in sections for block in section.blocks)
    return {block.name: block for block in blocks if isinstance(block, Exhibit)}
