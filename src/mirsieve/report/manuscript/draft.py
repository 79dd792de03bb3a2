"""A manuscript as plain text, tables and figures, which are numbered as the text cites them.

Nothing here is markup, so a user's text cannot become anything but text.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mirsieve.report.figures.canvas import Chart


@dataclass(frozen=True)
class ForAuthors:
    """What only the authors can supply. It is printed in brackets, and highlighted."""

    text: str


Text = str | ForAuthors


@dataclass(frozen=True)
class Heading:
    """The title of a section (level 1) or of a subsection (level 2)."""

    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    """Sentences, which are joined by spaces."""

    sentences: Sequence[Text]


@dataclass(frozen=True, eq=False)
class Table:
    """A table of text. A row of one cell is a heading for the rows below, which are indented."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    supplementary: bool = False
    is_prose: bool = False  # its cells are sentences, and so are not centred


@dataclass(frozen=True, eq=False)
class Figure:
    """A figure with its legend. It is not drawn until ``draw`` is called."""

    title: str
    draw: Callable[[], Chart]
    legend: str
    supplementary: bool = False


@dataclass
class Draft:
    """A manuscript while it is written.

    Attributes
    ----------
    title : sequence of str or ForAuthors
    body : list of Heading or Paragraph
    exhibits : dict
        The label of each table and figure, such as "Table 2", in the order first cited.
    places : dict
        For each fact of checklist.tsv, the sections and exhibits that report it.
    """

    title: Sequence[Text] = ()
    body: list[Heading | Paragraph] = field(default_factory=list)
    exhibits: dict[Table | Figure, str] = field(default_factory=dict)
    places: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def section(self, title: str) -> None:
        """Begin a section, such as the Methods."""
        self.body.append(Heading(title, 1))

    def subsection(self, title: str) -> None:
        """Begin a part of the section."""
        self.body.append(Heading(title, 2))

    def write(self, *sentences: Text, reports: str = "") -> None:
        """Add a paragraph, unless it is empty. ``reports`` names the checklist's facts in it."""
        if not any(sentences):
            return
        self.body.append(Paragraph([sentence for sentence in sentences if sentence]))
        headings = [block for block in self.body if isinstance(block, Heading)]
        section = next(heading.text for heading in reversed(headings) if heading.level == 1)
        place = section if headings[-1].level == 1 else f"{section}: {headings[-1].text}"
        self.record(reports, place)

    def cite(self, exhibit: Table | Figure, reports: str = "") -> str:
        """The label of a table or figure, which joins the manuscript when it is first cited.

        >>> draft, first = Draft(), Table("", [], [])
        >>> [draft.cite(table) for table in (first, Table("", [], [], supplementary=True), first)]
        ['Table 1', 'Table S1', 'Table 1']
        """
        if exhibit not in self.exhibits:
            number = len(self.numbered(type(exhibit), supplementary=exhibit.supplementary)) + 1
            kind = "Table" if isinstance(exhibit, Table) else "Figure"
            self.exhibits[exhibit] = f"{kind} {'S' if exhibit.supplementary else ''}{number}"
        self.record(reports, self.exhibits[exhibit])
        return self.exhibits[exhibit]

    def record(self, facts: str, place: str) -> None:
        """Note for the checklist that these facts, separated by spaces, are reported here."""
        for fact in facts.split():
            self.places[fact].append(place)

    def numbered(self, kind: type, *, supplementary: bool) -> dict[Table | Figure, str]:
        """The tables or the figures of the paper itself or of its supplement, with their labels."""
        return {
            exhibit: label
            for exhibit, label in self.exhibits.items()
            if isinstance(exhibit, kind) and exhibit.supplementary == supplementary
        }
