"""Rank a cohort's miRNAs by how clearly each one alone goes with the outcome."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.schema import takes
from mirsieve.core.options.steps import RankOptions
from mirsieve.core.options.words import FEW_MIRNAS, Normalisation, Ranking, split_names
from mirsieve.core.wording import counted, listed
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.outcomes.classes.contrast import paired_patients, require_testable
from mirsieve.outcomes.classes.differences import differences
from mirsieve.outcomes.classes.screening.catalogue import name_of_test
from mirsieve.preprocess.adjustment import adjusted, evidence_left
from mirsieve.preprocess.clinical import clinical_terms, learn_variables
from mirsieve.preprocess.normalise import ABUNDANCES
from mirsieve.search.dataset import codes_of, encode_patients
from mirsieve.selection.evidence import evidence
from mirsieve.study.clinical import clinical_table
from mirsieve.study.cohort import Cohort
from mirsieve.workflows.profiles import per_patient, preparation_notes, profiles
from mirsieve.workflows.rank_table import ranked_table

_LEAST_LEFT = 2  # patients' worth of evidence in the smallest class, after adjusting
_EFFECTS = {
    "log2_fold_change": "log2 fold change",
    "difference": "Difference of means",
    "hazard_ratio": "Hazard ratio per SD",
    "correlation": "Correlation",
}


@dataclass(frozen=True, eq=False)
class RankResult:
    """A ranking, with the values that were tested."""

    cohort: Cohort
    method: Ranking
    test: str  # its name: "Welch's t-test"
    table: pd.DataFrame  # as `rank` returns it, but with `effect` for the fold change
    values: pd.DataFrame  # the rows tested x miRNAs: normalised logs, unless as stored
    patients: pd.Series[str]  # of those rows
    paired: bool
    as_stored: bool
    adjustment: str  # what was done about batches and covariates, if anything; one of the notes
    notes: tuple[str, ...]

    @property
    def effect(self) -> str:
        """The column that ``low`` and ``high`` bound. It is a fold change only if one is known."""
        return next(name for name in _EFFECTS if name in self.table)

    @property
    def effect_title(self) -> str:
        """The same, as a heading."""
        return _EFFECTS[self.effect]


@takes(RankOptions)
def rank_cohort(cohort: Cohort, **options: Any) -> RankResult:
    """Test each of a cohort's miRNAs against its outcome, with each patient once in a class.

    Where at least half the patients have a sample in every class, the test is paired and uses
    those patients. Batch levels are removed. Up always means more RNA, on the Ct scale too.

    Parameters
    ----------
    cohort
        Samples with their outcome, from `load`.
    **options

    Returns
    -------
    The ranking, whose ``table`` is as `rank` gives it. For survival it holds a ``hazard_ratio``
    in place of the fold change, and for a quantity a ``correlation``.

    Examples
    --------
    >>> from mirsieve import load
    >>> from mirsieve.simulate import Population
    >>> truth = Population(n_markers=1, effect=3)
    >>> study = truth.draw((10, 10))
    >>> ranking = rank_cohort(load(study.counts, study.sheet, label="diagnosis"))
    >>> ranking.table.index[0] == truth.markers[0]
    True
    """
    asked = RankOptions(**options)
    if asked.as_stored and asked.normalise:
        raise InputError("Values as stored are not normalised. Leave out `normalise=`.")
    outcome_of(cohort)
    nuisance = clinical_table(cohort, split_names(asked.covariates), "covariates")
    method = asked.normalise or _resistant_method(cohort)
    values = profiles(cohort, as_stored=asked.as_stored, method=method)
    tested = _by_class if cohort.labels is not None else _by_number
    result = tested(cohort, values, nuisance, asked)
    notes = preparation_notes(cohort, result.values, as_stored=asked.as_stored, method=method)
    notes += filter(None, [*result.notes, result.adjustment])
    if n_untested := int(result.table["p_value"].isna().sum()):
        notes.append(f"Too few differing values to test: {counted(n_untested, 'miRNA')}, put last.")
    return replace(result, notes=tuple(notes))


def _resistant_method(cohort: Cohort) -> Normalisation | None:
    """As shares of a total, a rise in one abundant miRNA would pass for a fall in all others."""
    if cohort.expression.shape[1] < FEW_MIRNAS:
        return None
    return "median-of-ratios" if cohort.scale in ABUNDANCES else "global-mean"


def _by_class(
    cohort: Cohort, values: pd.DataFrame, covariates: pd.DataFrame, asked: RankOptions
) -> RankResult:
    labels, patients = cast("pd.Series[str]", cohort.labels), cohort.patients
    complete, notes = paired_patients(
        labels, patients, pd.concat([covariates, cohort.batches], axis=1)
    )
    paired = complete is not None
    if paired or not asked.as_stored:
        values = per_patient(values, patients, labels)
    patients = patients.loc[values.index]
    if complete is not None:
        patients = patients[patients.isin(complete)].sort_values(kind="stable")
        values = values.loc[patients.index]
    unit = "sample" if asked.as_stored else "patient"
    codes = pd.Index(cohort.classes).get_indexer(pd.Index(labels.loc[values.index]))
    require_testable(codes, cohort.classes, asked.method, unit)
    terms, batches, causes = _nuisance(cohort, covariates, values.index)
    weight, adjustment = 1.0, ""
    if causes and not paired:
        share = evidence_left(codes, terms, batches)
        adjustment = (
            f"Biology and {causes} cannot be told apart, as too few patients of different classes "
            "are alike in that. Any difference here could come from it."
        )
        if share * np.bincount(codes).min() >= _LEAST_LEFT:
            values, weight = (
                _adjusted(values, np.eye(codes.max() + 1)[codes], terms, batches),
                share,
            )
            adjustment = f"Adjusted for {causes}, which leaves {share:.0%} of the evidence."
    scale = cohort.scale if asked.as_stored else "log"
    found, columns = differences(
        values.to_numpy(), codes, cohort.classes, asked.method, scale, paired=paired, weight=weight
    )
    table = ranked_table(values.columns, found, columns)
    if (to_log2 := cohort.units.to_log2) is None:
        table = table.rename(columns={"log2_fold_change": "difference"})
        notes.append("Nothing shows what a step in these values means, so no fold change is given.")
    elif scale == "log":
        table[["log2_fold_change", "low", "high"]] *= to_log2
    elif scale == "ct":
        notes.append("Class means are Ct values. Up means more RNA, which is a lower Ct.")
    test = name_of_test(asked.method, cohort.classes, paired=paired)
    return RankResult(
        cohort,
        asked.method,
        test,
        table,
        values,
        patients,
        paired,
        asked.as_stored,
        adjustment,
        tuple(notes),
    )


def _by_number(
    cohort: Cohort, values: pd.DataFrame, covariates: pd.DataFrame, asked: RankOptions
) -> RankResult:
    outcome = cast("Associating", outcome_of(cohort))
    if asked.method != "welch":
        raise InputError("`method=` chooses a test between classes. Leave it out here.")
    weights = outcome.weights(encode_patients(cohort))
    terms, batches, causes = _nuisance(cohort, covariates, values.index)
    x = _adjusted(values, terms[:, :0], terms, batches).fillna(values.mean()).to_numpy()
    columns = outcome.associations(
        -x if asked.as_stored and cohort.scale == "ct" else x, weights, batches
    )
    statistic, p_values = columns.pop("statistic"), columns.pop("p_value")
    table = ranked_table(values.columns, evidence(statistic, lambda: p_values), columns)
    test = "Cox score test" if "hazard_ratio" in table else "Test of correlation"
    adjustment = causes and f"Each miRNA was taken net of {causes}."
    return RankResult(
        cohort,
        asked.method,
        test,
        table,
        values,
        cohort.patients,
        False,
        asked.as_stored,
        adjustment,
        (),
    )


class Associating(Outcome, Protocol):
    """An outcome that is a number, or a time."""

    def associations(self, x: Floats, weights: Floats, batches: Ints | None) -> dict[str, Floats]:
        """Each column's effect with ``low`` and ``high``, ``statistic`` and ``p_value``."""


def _nuisance(
    cohort: Cohort, covariates: pd.DataFrame, rows: pd.Index
) -> tuple[Floats, Ints | None, str]:
    """The covariates' terms and the batches in these rows, and their names."""
    clinical = {str(name): column.to_numpy() for name, column in covariates.loc[rows].items()}
    terms = clinical_terms(learn_variables(clinical), clinical, len(rows))
    if cohort.batches is None or cohort.batches.nunique() < 2:
        return terms, None, listed(clinical)
    return terms, codes_of(cohort.batches.loc[rows]), listed(["batch", *clinical])


def _adjusted(
    values: pd.DataFrame, targets: Floats, terms: Floats, batches: Ints | None
) -> pd.DataFrame:
    rest = adjusted(
        values.fillna(values.mean()).to_numpy(dtype=np.float64), targets, terms, batches
    )
    return pd.DataFrame(rest, values.index, values.columns).where(values.notna())
