"""A layout in the making, and what the guessers of wide and long tables share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.layout import Layout, Place
from mirsieve.study.cells.columns import numbers_or_none
from mirsieve.study.cells.numerals import Numbers
from mirsieve.study.cells.text import Texts, is_gap
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.records import ReadHints
from mirsieve.study.tables.wide import named_columns

Choice = tuple[str, dict[str, Any]]  # what an answer means, and the keys of the layout that say so


@dataclass
class Draft:
    """The keys decided so far for one table, with the evidence and the open questions."""

    grid: Grid  # under its header
    layout: Layout
    hints: ReadHints
    alike: Sequence[Grid] = ()  # the input's other tables with the same header
    evidence: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # evidence that the user should see
    is_one_sample: bool = False
    questions: list[tuple[str, list[Choice]]] = field(default_factory=list)

    def decide(self, evidence: str = "", **keys: Any) -> None:
        """Set those of the keys that are still open. The evidence is kept only if one was."""
        completed = self.layout.completed(**vars(Layout.of(keys)))
        if evidence and completed != self.layout:
            self.evidence.append(evidence)
        self.layout = completed

    def ask(self, text: str, choices: Sequence[Choice]) -> None:
        """Record a question about the table, and go on with its first answer."""
        self.questions.append((f"{self.grid.name} {text}", list(choices)))
        self.decide(**choices[0][1])

    def numbers(self, grid: Grid, columns: Ints) -> Numbers:
        """Some cells as numbers. Few may leave the decimal mark open, which matters little here."""
        try:
            return grid.numbers(columns, self.hints.decimal)
        except InputError:
            return grid.numbers(columns, ".")

    def columns(self, key: Literal["sample_column", "value_column"]) -> list[int]:
        """The columns that a key of the layout names; none while it is open."""
        return named_columns(self.grid, getattr(self.layout, key), key)

    def place(self, column: int) -> Place:
        """What a layout calls a column: its heading, or its number if that is no name for it."""
        heading = self.grid.header[column]
        return heading if heading and self.grid.header.count(heading) == 1 else column + 1

    def place_in_flag(self, column: int) -> Place:
        """The same as text, for a flag, wherever that means the same column."""
        place = self.place(column)
        return str(place) if self.grid.find(str(place)) == column else place


def places(names: Sequence[str], numbers: Ints, is_chosen: Mask) -> list[Place]:
    """What a layout calls the chosen rows or columns: a name unless it is blank or another's."""
    if not is_chosen.any():
        return []
    taken = {"", *(name for name, chosen in zip(names, is_chosen, strict=True) if not chosen)}
    chosen = np.flatnonzero(is_chosen).tolist()
    return list(dict.fromkeys(int(numbers[n]) if names[n] in taken else names[n] for n in chosen))


def rough_numbers(cells: Texts) -> Floats:
    """Cells as numbers that are good enough to judge a column by, with NaN for all else."""
    known = ["" if is_gap(cell) else cell for cell in cells]
    numbers = numbers_or_none(known, least_share=0.5)
    if numbers is None:  # 26,495 is then as good a Ct as a count
        numbers = numbers_or_none(known, ",", least_share=0.5)
    return np.full(len(cells), np.nan) if numbers is None else numbers
