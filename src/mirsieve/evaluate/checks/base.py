"""What a check is given, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.evaluate.evaluation import Judged, Tested
from mirsieve.evaluate.holdout import Holdout
from mirsieve.evaluate.nested import OuterFold
from mirsieve.evaluate.permutation import PermutationTest
from mirsieve.evaluate.stability import Levels, Stability, stability, usual_levels
from mirsieve.outcomes.base import Evaluation
from mirsieve.panel import Panel
from mirsieve.search.dataset import Dataset
from mirsieve.search.space import Space
from mirsieve.search.splits import RowSplit
from mirsieve.search.tuning import Winner
from mirsieve.study.cohort import Cohort

# "ok" is only for what was looked at and found sound, "skipped" for what the input gave no way to
# look at, and "info" for a figure that cannot pass or fail. Warnings and notes stand on a report's
# first screen, so neither is for what every run has.
Status = Literal["ok", "skipped", "info", "note", "warning"]


@dataclass(frozen=True, eq=False)
class Finding:
    """What one check found, and what that does to the verdict, which knows no check by name.

    The report shows ``checks/<key>.html`` for it, or else its tables.
    """

    key: str
    title: str
    status: Status
    finding: str  # a sentence or two
    in_verdict: bool = False  # whether the verdict repeats it
    supports: bool | None = None  # whether it speaks for a signal or against one, if either
    beats_chance: bool = False  # it shows that, even where the headline's interval includes chance
    confounders: tuple[str, ...] = ()  # what may account for most of the panel's accuracy
    # These three are clauses, to follow "Inconclusive: ".
    leaves_open: str = ""  # why no favourable verdict can be given yet
    excuses_failure: str = ""  # why a failed validation would not count against the panel
    explains_inconclusive: str = ""  # why a validation's figures are inconclusive, if they are
    replaces_calls: bool = False  # it says how the calls fell, so the verdict need not
    condition: str = ""  # on which a favourable headline rests: "if ..."
    qualifier: str = ""  # a clause for the end of a favourable headline
    mirnas_unproven: bool = False  # the panel may work, but for something other than its miRNAs
    methods: str = ""  # for the methods paragraph
    summary: Any = None  # for summary.json, under ``key``
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    details: Any = None  # for its part of the report

    def line(self) -> dict[str, str]:
        """What a list of checks shows of it."""
        return {name: getattr(self, name) for name in ("key", "title", "status", "finding")}


@dataclass(frozen=True, eq=False)
class Search:
    """How a panel was found and validated."""

    space: Space
    final: Winner
    folds: Sequence[OuterFold]
    permutation: PermutationTest | None
    holdout: Holdout | None
    by_study: bool = False  # each outer fold tests on whole studies

    @property
    def n_repeats(self) -> int:
        """Of the outer cross-validation."""
        return self.folds[-1].split.repeat + 1

    @property
    def n_folds(self) -> int:
        """In each repeat."""
        return len(self.folds) // self.n_repeats


@dataclass(frozen=True, eq=False)
class Context:
    """A panel, and what it said of patients it had not seen."""

    judged: Judged
    data: Dataset
    panel: Panel
    tests: Sequence[Tested]
    splits: Sequence[RowSplit]  # for a check that has something of its own to cross-validate
    covariates: pd.DataFrame  # a row for each of the data's
    seed: int
    search: Search | None = None  # None for a locked panel on another cohort
    mirna_tests: Sequence[Tested] = ()  # of such a panel without its clinical variables, if any
    # Of weights cross-validated without a search: each test's scores of its training rows.
    training_predictors: Sequence[Floats] = ()

    @property
    def cohort(self) -> Cohort:
        """The samples that were judged."""
        return self.judged.cohort

    @property
    def performance(self) -> Evaluation:
        """How the panel did on them."""
        return self.judged.performance

    @cached_property
    def samples(self) -> pd.Index:
        """The ids of the data's rows."""
        return self.cohort.expression.index[self.data.origin].rename("sample")

    @cached_property
    def levels(self) -> Levels:
        """Every sample's normalised levels. It is a copy of the matrix, made on first use."""
        return usual_levels(self.data, self.panel)

    @cached_property
    def stability(self) -> Stability | None:
        """How the outer folds' panels agree."""
        if self.search is None:
            return None
        panels = [fold.winner.panel.markers for fold in self.search.folds]
        fixed = not len(self.search.space.free)
        return stability(self.data, self.levels, self.panel.markers, panels, fixed=fixed)
