"""Which column of a narrow table holds the values, by its heading and by how it behaves."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.guess.layout import headings
from mirsieve.guess.layout.draft import rough_numbers
from mirsieve.guess.layout.headings import DERIVED_CT, NO_MEASURE, WELL_CT, measure_rank
from mirsieve.guess.statistics import (
    FEWEST_TO_JUDGE,
    rank_correlations,
)
from mirsieve.study.cells.cycles import CT, are_raw_cts, spellings
from mirsieve.study.cells.text import Texts, is_text, mirna_share
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.records import ReadHints

# A setting is constant, a flag, or counts the rows. Too few values show nothing.
Behaviour = Literal["ct", "count", "setting", "other"]

_REPLICATE = re.compile(rf"{CT} ?(rep ?)?\d")


def mirna_column(probes: dict[int, Texts]) -> int | None:
    """The column that holds miRNAs: names rather than accessions, mature rather than precursors."""
    shares = {column: mirna_share(cells) for column, cells in probes.items()}

    def merit(column: int) -> tuple[bool, bool]:
        names = " ".join(probes[column])
        return bool(re.search("miR|-[35]p", names)), bool(re.search("(?i)mir|let", names))

    least = 0.8 * max(shares.values(), default=0)
    return max((n for n, share in shares.items() if share >= least > 0), key=merit, default=None)


def behaviour(numbers: Floats) -> Behaviour:
    """What some values from all over a column look like.

    >>> behaviour(np.linspace(18.2, 33, 9)), behaviour(3.0 ** np.arange(9)), behaviour(np.ones(9))
    ('ct', 'count', 'setting')
    """
    if len(numbers) < FEWEST_TO_JUDGE:
        return "other"
    known = numbers[np.isfinite(numbers)]
    is_whole = not (known % 1).any()
    steps = np.diff(known)
    if len(set(known)) <= 2 or (is_whole and (steps > 0).all() and np.ptp(steps) <= 1):
        return "setting"
    if is_whole:
        return "count" if known.min() >= 0 and known.std() > 0.8 * known.mean() else "other"
    return "ct" if are_raw_cts(known) else "other"


class Fields:
    """Which columns hold text, which hold numbers, and which of those could be the values.

    Attributes
    ----------
    probes
        For each column, some cells from all over it.
    ranks
        For each column, the `measure_rank` of its heading.
    texts, numeric
        The columns of words, and those of numbers.
    measured
        The columns of numbers that are no position, statistic or annotation.
    """

    def __init__(self, grid: Grid, hints: ReadHints) -> None:
        self.grid, self.hints = grid, hints
        self._numbers: dict[int, Floats] = {}
        columns = list(range(len(grid.header)))
        self.probes = grid.probe(columns, 60).T
        self.ranks = [measure_rank(heading) for heading in grid.header]
        self.texts = [n for n in columns if is_text(self.probes[n][::2].tolist())]
        self.numeric = [
            n
            for n in columns
            if n not in self.texts and (any(self.probes[n]) or self.is_measure(n))
        ]
        self.measured = [n for n in self.numeric if self.is_measure(n) or not self._is_aside(n)]
        self.has_wells = any(map(headings.names_wells, grid.header))

    def is_measure(self, column: int) -> bool:
        """Whether a column's heading names a measure, such as reads or Ct."""
        return self.ranks[column] < NO_MEASURE

    def _is_aside(self, column: int) -> bool:
        """Whether numbers are positions, row numbers, statistics or a named annotation."""
        heading = self.grid.header[column]
        if headings.is_technical(heading):
            return self.behaviour(column) != "ct"  # "Cycle" may count cycles, or hold the Ct
        is_numbering = not column and headings.is_unnamed(heading)
        is_named = heading in self.hints.annotation_names
        return is_numbering or is_named or headings.is_statistic(heading)

    def n_distinct(self, column: int) -> int:
        """How many different cells the probe of a column has."""
        return len(set(self.probes[column]))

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
        names = [self.grid.header[column] for column in self.measured]
        sizes = Counter(map(headings.series_of, names))
        known = [n in self.hints.sample_ids or sizes[headings.series_of(n)] >= 3 for n in names]
        return 2 * sum(known) > len(names)

    def choose(self, columns: Sequence[int], is_long: bool) -> tuple[list[int], list[int]]:
        """The column of values, or several of replicates; and any that would do as well."""
        if len(columns) < 2:
            return list(columns), []
        replicates = self._numbered_replicates(columns)
        best = replicates[0] if replicates else max(columns, key=self._merit)
        rivals = [column for column in columns if self._rivals(best, column)]
        if replicates:
            return replicates, rivals
        if not is_long:
            return [best], rivals + self._followers(best, [n for n in columns if n not in rivals])
        if self._are_replicates(best, rivals):
            return sorted([best, *rivals]), []
        if self.behaviour(best) == "count":  # over many samples, counts are skewed
            rivals = [column for column in rivals if self.behaviour(column) == "count"]
        return [best], rivals

    def _numbered_replicates(self, columns: Sequence[int]) -> list[int]:
        """Columns such as ``Ct1`` and ``Ct2``, unless there is a plain Ct or a count."""
        header = self.grid.header
        numbered = [n for n in columns if _REPLICATE.fullmatch(spellings(header[n])[0])]
        has_rawer = any(self.ranks[column] <= WELL_CT for column in columns)
        return numbered if len(numbered) > 1 and not has_rawer else []

    def _are_replicates(self, best: int, rivals: list[int]) -> bool:
        """Whether columns that name no raw measure agree as one sample's wells do."""
        is_unnamed = self.ranks[best] >= DERIVED_CT
        return bool(rivals) and is_unnamed and all(self._agree(best, rival) for rival in rivals)

    def _merit(self, column: int) -> tuple[int, ...]:
        """A key to rank by, in order of what counts most."""
        kind, rank = self.behaviour(column), self.ranks[column]
        brevity = -len(self.grid.header[column]) if rank == DERIVED_CT else 0  # dCt before ddCt
        variety = 0 if self.is_measure(column) else self.n_distinct(column)
        return (
            self.is_measure(column),
            kind in ("ct", "count"),
            kind != "setting",
            -rank,
            brevity,
            variety,
        )

    def _followers(self, best: int, columns: list[int]) -> list[int]:
        """Those that rise and fall with a column, as another sample would."""
        others = [column for column in columns if column != best and not self.is_measure(column)]
        if not others or len(self.grid.rows) < FEWEST_TO_JUDGE:
            return []
        agreement = rank_correlations(np.array(list(map(self.numbers, others))), self.numbers(best))
        return list(compress(others, agreement > 0.8))

    def _agree(self, first: int, second: int) -> bool:
        """Whether two columns of Cts lie within a cycle of each other, as one sample's wells do."""
        apart = np.abs(self.numbers(first) - self.numbers(second))
        are_cts = self.behaviour(first) == self.behaviour(second) == "ct"
        return are_cts and bool(4 * np.sum(apart >= 1) < np.sum(apart < 1))

    def _rivals(self, best: int, other: int) -> bool:
        """Whether another column could be the same measure, of another sample."""
        if other == best:
            return False
        if self.is_measure(other):  # as in "RPM tumour" and "RPM normal"
            first_words = {self.grid.keys[column].partition(" ")[0] for column in (best, other)}
            is_level = self.ranks[other] == self.ranks[best]
            return is_level and (len(first_words) == 1 or self.ranks[best] == DERIVED_CT)
        ours, theirs = self.behaviour(best), self.behaviour(other)
        if ours == "count":
            return theirs != "setting" and not np.nansum(self.numbers(other) % 1)
        return theirs == "ct" if ours == "ct" else theirs != "setting"

    def are_unrelated(self) -> bool:
        """Whether most columns neither rise and fall with any other, nor share its range."""
        is_varied = np.array([self.behaviour(column) != "setting" for column in self.measured])
        if len(self.grid.rows) < FEWEST_TO_JUDGE or not is_varied.any():
            return False
        numbers = np.array([self.numbers(column) for column in self.measured])
        logs = pd.DataFrame(np.arcsinh(numbers))
        levels, spreads = logs.mean(axis=1).to_numpy(), logs.std(axis=1).to_numpy()
        n_unrelated = 0
        for n, row in enumerate(numbers):
            is_near = np.abs(levels - levels[n]) < 0.7 + 2 * np.sqrt(spreads * spreads[n])
            is_related = (is_near & is_varied & is_varied[n]) | (
                rank_correlations(numbers, row) > 0.5
            )
            n_unrelated += not np.delete(is_related, n).any()
        return n_unrelated >= max(2, len(numbers) / 2)
