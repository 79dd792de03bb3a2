"""The tables that nearly every biomarker paper has. Each is computed when it is first asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.evaluate.bench import alike_members, noise_table
from mirsieve.evaluate.checks.base import Context
from mirsieve.evaluate.clinical_groups import (
    Association,
    Stratum,
    associations,
    main_stages,
    strata,
)
from mirsieve.evaluate.detection import detection_table
from mirsieve.evaluate.evaluation import Judged, flat_tables, predictions_of
from mirsieve.evaluate.locked import ExternalTest
from mirsieve.evaluate.markers import BestSingle, PanelLevels, best_single, each_marker
from mirsieve.evaluate.nested import OuterFold
from mirsieve.evaluate.nomogram import Nomogram, nomogram
from mirsieve.evaluate.regression_table import regression_table
from mirsieve.evaluate.subgroups import USUAL_SUBGROUPS, divides_classes, is_measurement
from mirsieve.learn.clinical import Clinical
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.outcomes.survival.prognosis import Prognosis
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit
from mirsieve.study.clinical import typed, usual_columns

_MOST_CATEGORIES = 30  # as for a covariate: more different texts are ids or free text


@dataclass(frozen=True, eq=False, repr=False)
class StandardTables:
    """The standard tables of a fit or a validation. One that does not apply is empty, or None."""

    judged: Judged
    data: Dataset
    final: PanelLevels  # the locked panel
    folds: Sequence[OuterFold]  # none in a validation
    clinical: Clinical  # the panel's own clinical variables, and any covariates
    groups: pd.DataFrame  # the columns of subgroups, with a row for each of the data's
    picked_here: tuple[str, ...]  # the markers that were chosen on these very patients
    seed: int

    @classmethod
    def of(cls, context: Context, levels: Floats, groups: pd.DataFrame) -> Self:
        """``levels`` are the normalised logs of the panel's markers in each of the data's rows."""
        search, rows = context.search, np.arange(len(levels))
        panel, units = context.panel, context.cohort.units
        if search:  # a search knows nothing of units, so its panel has none yet
            known = {"direction_known": units.direction_known, "log_base": units.log_base}
            panel = panel.model_copy(update=known)
        covariates = {str(name): column.to_numpy() for name, column in context.covariates.items()}
        return cls(
            judged=Judged(**context.judged.record()),
            data=replace(context.data),  # without what the search cached on it
            final=PanelLevels(panel, RowSplit(0, 0, rows[:0], rows, ()), levels),
            folds=search.folds if search else (),
            clinical=dict(sorted({**context.data.clinical, **covariates}.items())),
            groups=groups,
            picked_here=_picked_here(context),
            seed=context.seed,
        )

    @cached_property
    def _panels(self) -> list[PanelLevels]:
        """The panels whose predictions were judged: each fold's, or the locked one."""
        rows = np.arange(len(self.data.patients))
        of_folds = [
            PanelLevels(fold.winner.panel, fold.split, fold.winner.levels(self.data, rows))
            for fold in self.folds
        ]
        return of_folds or [self.final]

    @cached_property
    def _score(self) -> Predictions:
        """The judged scores, without the part that any clinical variables of the panel add."""
        if not self.final.panel.clinical:
            return self.judged.stacked
        return predictions_of(self.data, [fold.mirna_part() for fold in self._panels])

    @cached_property
    def markers(self) -> pd.DataFrame:
        """Each marker's fold change, AUC or C, and crude and adjusted effect."""
        return each_marker(self.final, self.data, self.clinical, self.picked_here)

    @cached_property
    def best_single(self) -> BestSingle | None:
        """The panel's miRNAs against the best one of them, chosen without the test patients."""
        return best_single(self._panels, self.data, self._score)

    @cached_property
    def regression(self) -> pd.DataFrame:
        """Of survival or two classes: the score and each clinical variable, alone and together."""
        outcome = self.data.outcome
        if not self.clinical or not (isinstance(outcome, Survival) or len(outcome.classes) == 2):
            return pd.DataFrame()
        return regression_table(self.data, self._score, self.clinical)

    def _from_sheet(self, *names: str) -> pd.DataFrame:
        """These columns, in the order of the data's rows, but for any of ids or free text."""
        sheet = self.judged.cohort.sheet.iloc[self.data.origin]
        columns = {name: typed(sheet[name]) for name in names if name in sheet}
        usable = {
            name: values
            for name, values in columns.items()
            if is_measurement(values) or values.nunique() <= _MOST_CATEGORIES
        }
        return pd.DataFrame(usable, sheet.index)

    @cached_property
    def _stage(self) -> pd.DataFrame:
        """The main stages, if any: from a column that the user named, or the sheet's plainest."""
        named = [name for name in (*self.groups, *self.clinical) if "stage" in name.casefold()]
        stage = self._from_sheet(*(named or usual_columns(self.judged.cohort, "stage"))[:1])
        return stage.assign(**{str(name): main_stages(values) for name, values in stage.items()})

    @cached_property
    def _named_groups(self) -> pd.DataFrame:
        """The columns of subgroups other than the stage, and the usual sex, age and site."""
        usual = usual_columns(self.judged.cohort, *USUAL_SUBGROUPS)
        return self.groups.drop(columns=[*usual, *self._stage], errors="ignore")

    @cached_property
    def detection(self) -> pd.DataFrame:
        """Of two classes: sensitivity by stage and specificity by kind of control.

        Kinds are read from any named subgroups within a class, and from labels that were merged.
        """
        outcome, named = self.data.outcome, self._named_groups
        if len(outcome.classes) != 2:
            return pd.DataFrame()
        kinds = {name: named[name] for name in named if divides_classes(named[name], outcome)}
        labels = self._from_sheet(*self.judged.cohort.outcome_columns)
        columns = {**dict(self._stage.items()), **kinds, **dict(labels.items())}
        return detection_table(self.judged, pd.DataFrame(columns))

    @cached_property
    def associations(self) -> list[Association]:
        """Of survival: the miRNAs' score against each named or usual clinical variable."""
        if not isinstance(self.data.outcome, Survival):
            return []
        usual = self._from_sheet(*usual_columns(self.judged.cohort, "age", "sex", "grade"))
        columns = pd.concat([self._stage, usual], axis=1).assign(**self.clinical)
        return associations(self._score, columns.sort_index(axis=1))

    @cached_property
    def within_stage(self) -> list[Stratum]:
        """Of survival: the risk groups within each stage, and within each named subgroup."""
        if not isinstance(self.data.outcome, Survival):
            return []
        columns = dict(self._stage.items()) | dict(self._named_groups.items())
        return strata(self.judged, pd.DataFrame(columns))

    @cached_property
    def nomogram(self) -> Nomogram | None:
        """Of survival: the Cox model of the miRNAs' score and the clinical variables, in points."""
        prognosis = self.judged.performance
        if not (isinstance(prognosis, Prognosis) and self.clinical):
            return None
        return nomogram(self.data, self._score, self.clinical, prognosis.horizons)

    @cached_property
    def alike(self) -> pd.DataFrame:
        """The pairs of members that one assay may not tell apart."""
        return alike_members(self.final.panel)

    @cached_property
    def noise(self) -> pd.DataFrame:
        """How the AUC or C falls with simulated noise of 0.25, 0.5 and 1 cycle."""
        has_calls = self.judged.stacked.calls is not None and self.data.outcome.measure.key != "r2"
        log_base = self.final.panel.log_base
        return noise_table(
            self._panels, self.data, self.seed, log_base=log_base, has_calls=has_calls
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that apply, by the name of their file."""
        return dict(self._tables)

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "markers": self.markers,
            "best_single": self.best_single.table() if self.best_single else None,
            "regression": self.regression,
            "detection": self.detection,
            "score_by_clinical": pd.DataFrame(
                line for association in self.associations for line in association.lines()
            ),
            "within_stage": pd.DataFrame(stratum.line() for stratum in self.within_stage),
            "nomogram": self.nomogram.points_table() if self.nomogram else None,
            "nomogram_survival": self.nomogram.survival_table() if self.nomogram else None,
            "alike": self.alike,
            "noise": self.noise,
        }
        return flat_tables(tables)

    def summary(self) -> dict[str, object]:
        """The same for summary.json: each table as a list of its rows."""
        rows = {name: table.to_dict("records") for name, table in self.tables().items()}
        return rows | {"best_single": self.best_single}


def _picked_here(context: Context) -> tuple[str, ...]:
    """The markers that a search chose on these patients: all but any that the user named."""
    markers, judged = context.panel.markers, context.judged
    if context.search is not None:
        named = {context.data.names[column] for column in context.search.space.forced}
        return tuple(name for name in markers if name not in named)
    return markers if isinstance(judged, ExternalTest) and judged.external is False else ()
