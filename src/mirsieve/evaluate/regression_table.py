"""Univariable and multivariable regressions on the miRNAs' score and the clinical variables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Mask
from mirsieve.evaluate.markers import batches_of, design_of
from mirsieve.learn.adjustment import Design
from mirsieve.learn.clinical import Clinical
from mirsieve.outcomes.added_value import SCORE, added_value
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.regression import Coefficient, regression
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.search.dataset import Dataset


@dataclass(frozen=True, eq=False)
class VariableTerms:
    """One clinical variable as the terms of a regression."""

    name: str
    known: Mask  # of the data's rows
    values: Floats  # (rows, terms)
    terms: tuple[str, ...]  # as `Design` names them
    levels: tuple[str, ...] = ()  # a category for each term; none for a number
    reference: str = ""  # the category that the others are set against
    is_logged: bool = False

    @classmethod
    def of(cls, name: str, values: NDArray[Any], design: Design) -> VariableTerms:
        """With the reference category, or the logarithm, that the ``design`` of all has."""
        known = ~pd.isna(values)
        if values.dtype.kind == "f":
            if name not in design.logged:
                return cls(name, known, values[:, None], (name,))
            logs = np.log2(np.maximum(values, values[design.complete].min() / 2))
            return cls(name, known, logs[:, None], (f"log2({name})",), is_logged=True)
        counted = design.complete if design.complete.any() else known
        categories, counts = np.unique(values[counted], return_counts=True)
        reference = str(categories[counts.argmax()])
        levels = tuple(level for level in sorted(set(values[known])) if level != reference)
        marks = (values[:, None] == np.array(levels, dtype=object)).astype(np.float64)
        terms = tuple(f"{name} = {level}" for level in levels)
        return cls(name, known, marks, terms, levels, reference)


def variable_terms(data: Dataset, clinical: Clinical) -> tuple[list[VariableTerms], Design]:
    """Each variable that varies in these rows, and the design of all together."""
    variables, design = design_of(data, clinical)
    varying = {
        name: values for name, values in variables.items() if pd.Series(values).nunique() > 1
    }
    return [VariableTerms.of(name, values, design) for name, values in varying.items()], design


def regression_table(data: Dataset, score: Predictions, clinical: Clinical) -> pd.DataFrame:
    """Hazard or odds ratios of the ``score`` and of each clinical term, alone and in one model.

    A ``crude`` ratio is of the patients for whom its variable is known, and the ``adjusted`` ones
    are of those for whom all are. They are the ratios of the test of added value.
    """
    added = added_value(score, data.outcome, clinical)
    adjusted = {effect.term: Coefficient.of_ratio(effect.estimate) for effect in added.adjusted}
    if not added.effect.known:  # the others of a regression mean little where the score has none
        adjusted = {}

    def line(term: str, members: Mask, crude: Coefficient) -> dict[str, Any]:
        return {
            **_headcount(data, members),
            **crude.columns("crude"),
            **adjusted.get(term, Coefficient()).columns("adjusted"),
            "adjusted_n_patients": added.n_patients,
        }

    everyone = np.ones(len(data.patients), np.bool_)
    alone = Coefficient.of_ratio(added.alone.estimate) if added.alone else Coefficient()
    lines = [{"variable": SCORE, "level": "", "reference": "", **line(SCORE, everyone, alone)}]
    for variable in variable_terms(data, clinical)[0]:
        rows = np.flatnonzero(variable.known)
        crude = regression(
            data.outcome.take(rows),
            variable.values[rows],
            data.weights[rows],
            batches_of(data)[rows],
        )
        if not variable.levels:
            (term,) = variable.terms
            names = {"variable": term, "level": "", "reference": ""}
            lines.append(names | line(term, variable.known, crude[0]))
            continue
        names = {"variable": variable.name, "reference": variable.reference}
        is_reference = variable.known & ~variable.values.any(axis=1)
        lines.append(names | {"level": variable.reference} | line("", is_reference, Coefficient()))
        for column, level in enumerate(variable.levels):
            members = variable.values[:, column] > 0
            figures = line(variable.terms[column], members, crude[column])
            lines.append(names | {"level": level} | figures)
    return pd.DataFrame(lines)


def _headcount(data: Dataset, members: Mask) -> dict[str, int]:
    """The patients among ``members``, and those with and without the event or positive class.

    A patient who gave samples of both classes counts in both.
    """
    outcome = data.outcome
    has_event = outcome.events if isinstance(outcome, Survival) else outcome.codes == 1
    return {
        "n_patients": len(np.unique(data.patients[members])),
        "n_events": len(np.unique(data.patients[members & has_event])),
        "n_others": len(np.unique(data.patients[members & ~has_event])),
    }
