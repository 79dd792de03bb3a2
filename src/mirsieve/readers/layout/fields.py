"""A narrow table's columns, each judged by a few of its cells."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.mentions import mention
from mirsieve.core.wording import listed, quoted
from mirsieve.readers.layout.measures import (
    DERIVED_CT,
    NO_MEASURE,
    Behaviour,
    behaviour,
    is_replicate,
    measure_rank,
    rough_numbers,
)
from mirsieve.readers.layout.sample_axis import FEWEST_TO_JUDGE, rank_agreement
from mirsieve.study.cells.text import is_text
from mirsieve.study.grid import Grid
from mirsieve.study.headings import is_statistic, is_technical, is_unnamed, names_wells, series_of
from mirsieve.study.tables import NotExpressionError, ReadHints

_MOST_PROBED = 60


class Fields:
    """Which columns hold text, which hold numbers, and which of those could be the values."""

    def __init__(self, grid: Grid, hints: ReadHints) -> None:
        self.grid, self.hints = grid, hints
        columns = list(range(len(grid.header)))
        self.probes = grid.probe(columns, _MOST_PROBED).T
        self.ranks = [measure_rank(heading) for heading in grid.header]
        self.texts = [at for at in columns if is_text(self.probes[at][::2].tolist())]
        self.numeric = [
            at for at in columns if at not in self.texts and (any(self.probes[at]) or self.says(at))
        ]
        self.measured = [at for at in self.numeric if self.says(at) or not self._is_aside(at)]
        self.has_measure = bool(hints.value_column) or any(map(self.says, self.measured))
        self.has_wells = any(map(names_wells, grid.header))
        self._numbers: dict[int, Floats] = {}

    def says(self, column: int) -> bool:
        """Whether a column's heading names a measure."""
        return self.ranks[column] < NO_MEASURE

    def _is_aside(self, column: int) -> bool:
        heading = self.grid.header[column]
        is_numbering = not column and is_unnamed(heading)
        is_named = heading in self.hints.annotation_names
        return is_numbering or is_named or is_statistic(heading) or is_technical(heading)

    def numbers(self, column: int) -> Floats:
        """A few of a column's numbers."""
        if column not in self._numbers:
            self._numbers[column] = rough_numbers(self.probes[column])
        return self._numbers[column]

    def behaviour(self, column: int) -> Behaviour:
        """What they look like."""
        return behaviour(self.numbers(column))

    def are_samples(self) -> bool:
        """Whether most columns of numbers are in the sample sheet, or numbered in a series."""
        names = [self.grid.header[at] for at in self.measured]
        sizes = Counter(map(series_of, names))
        known = [name in self.hints.sample_ids or sizes[series_of(name)] >= 3 for name in names]
        return 2 * sum(known) > len(names)

    def choose(self, columns: Sequence[int], is_long: bool = True) -> tuple[list[int], list[int]]:
        """The column of values, or several of replicates; and any that would do as well."""
        if self.hints.value_column:
            return [self.grid.require(self.hints.value_column, "value_column")], []
        if len(columns) < 2:
            return list(columns), []
        replicates = [at for at in columns if is_replicate(self.grid.header[at])]
        if len(replicates) > 1 and all(self.ranks[at] > 1 for at in columns):
            return replicates, [at for at in columns if self._rivals(replicates[0], at)]

        def merit(at: int) -> tuple[int, ...]:
            kind = self.behaviour(at)
            brevity = -len(self.grid.header[at]) if self.ranks[at] == DERIVED_CT else 0  # dCt, ddCt
            return (
                self.says(at),
                kind in ("ct", "count"),
                kind != "setting",
                -self.ranks[at],
                brevity,
                0 if self.says(at) else len(set(self.probes[at])),
            )

        best = max(columns, key=merit)
        rivals = [at for at in columns if self._rivals(best, at)]
        if is_long and rivals and all(self._agree(best, at) for at in rivals):
            if self.behaviour(best) == "ct" and self.ranks[best] >= DERIVED_CT:
                return sorted([best, *rivals]), []  # replicates, whatever they are called
        elif is_long and self.behaviour(best) == "count":  # over many samples, counts are skewed
            rivals = [at for at in rivals if self.behaviour(at) == "count"]
        elif not is_long:  # whatever rises and falls with it could be another sample
            others = [at for at in columns if not self.says(at) and at not in (best, *rivals)]
            numbers = np.array([self.numbers(at) for at in [best, *others]])
            if len(self.grid.rows) >= FEWEST_TO_JUDGE:
                rivals += compress(others, rank_agreement(numbers[1:], numbers[0]) > 0.8)
        return [best], rivals

    def _agree(self, one: int, other: int) -> bool:
        """Whether two columns of Cts lie within a cycle of each other, as one sample's wells do."""
        apart = np.abs(self.numbers(one) - self.numbers(other))
        return self.behaviour(other) == "ct" and bool(4 * np.sum(apart >= 1) < np.sum(apart < 1))

    def _rivals(self, best: int, other: int) -> bool:
        """Whether another column could be the same measure, of another sample."""
        if other == best:
            return False
        if self.says(other):  # as in "RPM tumour" and "RPM normal"
            first_words = {self.grid.keys[at].partition(" ")[0] for at in (best, other)}
            is_level = self.ranks[other] == self.ranks[best]
            return is_level and (len(first_words) == 1 or self.ranks[best] == DERIVED_CT)
        ours, theirs = self.behaviour(best), self.behaviour(other)
        if ours == "count":
            return theirs != "setting" and not np.nansum(self.numbers(other) % 1)
        return theirs == "ct" if ours == "ct" else theirs != "setting"

    def stands_out(self, column: int) -> bool:
        """Whether a column behaves as a Ct or a count among several others that do not."""
        return len(self.measured) >= 3 and self.behaviour(column) in ("ct", "count")

    def strangers(self) -> list[int]:
        """The columns that neither rise and fall with any other, nor share its range."""
        varied = [at for at in self.measured if self.behaviour(at) != "setting"]
        if len(self.grid.rows) < FEWEST_TO_JUDGE or not varied:
            return []
        numbers = np.array([self.numbers(at) for at in self.measured])
        logs = pd.DataFrame(np.arcsinh(numbers))
        levels, spreads = logs.mean(axis=1).to_numpy(), logs.std(axis=1).to_numpy()
        is_varied = np.isin(self.measured, varied)
        found = []
        for at, column in enumerate(self.measured):
            is_near = np.abs(levels - levels[at]) < 0.7 + 2 * np.sqrt(spreads * spreads[at])
            is_near &= is_varied & is_varied[at]
            is_kin = is_near | (rank_agreement(numbers, numbers[at]) > 0.5)
            if not np.delete(is_kin, at).any():
                found.append(column)
        return found

    def unsettled(
        self, cause: str, option: str, choices: Sequence[int], **known: int | None
    ) -> NotExpressionError:
        """The error for a role that only the user can fill, with the likeliest options."""
        grid = self.grid
        columns = {option: next(iter(choices), None), **known}
        proposed = [mention(name, grid.label(at)) for name, at in columns.items() if at is not None]
        if not choices:
            proposed.insert(0, mention(option))
        return NotExpressionError(
            f"{grid.name} {cause} Its columns are {quoted(grid.header, 12)}. "
            f"Say which is which{', as in' if choices else ' with'} {listed(proposed)}.",
            option=option,
            alternatives=[grid.label(at) for at in choices or range(len(grid.keys))],
        )
