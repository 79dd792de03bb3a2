"""Rank miRNAs by how clearly each one alone goes with the outcome.

`rank_cohort` normalises a cohort and allows for patients, batches and covariates. `rank` tests a
table as it is given.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Unpack, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import RankOptions
from mirsieve.core.options.keywords import RankKeywords
from mirsieve.core.options.schema import takes
from mirsieve.core.options.words import FEW_MIRNAS, Normalisation, Ranking, Scale, split_names
from mirsieve.core.wording import closest, counted, listed
from mirsieve.guess.statistics import thinned
from mirsieve.guess.values.ranges import possible_scales
from mirsieve.learn.adjustment import Design, evidence_left, indicators
from mirsieve.learn.normalise import ABUNDANCES
from mirsieve.learn.univariate import evidence
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.outcomes.classes.screening import name_of_test
from mirsieve.outcomes.ranking import (
    adjusted_differences,
    associations,
    differences,
    paired_patients,
    require_testable,
)
from mirsieve.search.dataset import codes_of, encode_patients
from mirsieve.study.clinical import clinical_table
from mirsieve.study.cohort import Cohort
from mirsieve.workflows.as_given import numeric_table, per_sample
from mirsieve.workflows.pooled_ranking import pooled_ranking, studies_apart
from mirsieve.workflows.profiles import per_patient, preparation_notes, profiles
from mirsieve.workflows.rank_result import RankResult, ranked_table

_LEAST_LEFT = 2  # patients' worth of evidence in the smallest class, after adjusting
_FEWEST_COMPLETE = 5  # samples with every covariate: one more than a model of two terms needs
_ENOUGH_TO_JUDGE = 5_000  # values, to tell logs from abundances


@takes(RankOptions)
def rank_cohort(cohort: Cohort, **options: Unpack[RankKeywords]) -> RankResult:
    """Test each of a cohort's miRNAs against its outcome, with each patient once in a class.

    Where at least half the patients have a sample in every class, the test is paired and uses
    those patients. Otherwise batches and ``covariates`` are fitted in each miRNA's own model, on
    the samples that have them all. Up always means more RNA, on the Ct scale too.

    Stacked studies are each ranked on their own values, over every miRNA that any has. The effect
    is then their random-effects mean, and the p-value combines their tests.

    Parameters
    ----------
    cohort : Cohort
        Samples with their outcome, from `load`.
    **options

    Returns
    -------
    RankResult
        The ranking, whose ``table`` is as `rank` gives it. For survival it holds a ``hazard_ratio``
        in place of the fold change, and for a quantity a ``correlation``.

    Raises
    ------
    InputError
        If the cohort has no outcome or too few patients, or an option does not suit it.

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
    outcome_of(cohort)  # refuses a cohort without one
    covariates = clinical_table(cohort, split_names(asked.covariates), "covariates")
    remarks: list[str] = []
    if cohort.batches_are_studies:
        rankings, remarks = _each_study(cohort, options)
        if len(rankings) > 1:
            return pooled_ranking(cohort, rankings, remarks)
        remarks.append("The studies were tested as batches, on the miRNAs that all have.")
    method = asked.normalise or _resistant_method(cohort)
    values = profiles(cohort, as_stored=asked.as_stored, method=method)
    test_each = _by_class if cohort.labels is not None else _by_number
    result = test_each(cohort, values, covariates, asked)
    notes = preparation_notes(cohort, result.values, as_stored=asked.as_stored, method=method)
    notes += filter(None, [*remarks, *result.notes, result.adjustment])
    if n_untested := int(result.table["p_value"].isna().sum()):
        notes.append(f"Too few differing values to test: {counted(n_untested, 'miRNA')}, put last.")
    return replace(result, notes=tuple(notes))


def rank(
    X: pd.DataFrame | ArrayLike,
    y: pd.Series[Any] | ArrayLike,
    method: Ranking = "welch",
    *,
    positive: object = None,
    scale: Scale | None = None,
) -> pd.DataFrame:
    """Test each miRNA of ``X`` (samples, miRNAs) between the classes ``y``, on values as given.

    Samples count as independent, and missing values are omitted miRNA by miRNA.

    Parameters
    ----------
    X : DataFrame or array (samples, miRNAs)
        A table or array of numbers.
    y : Series or array (samples,)
        Each sample's class. A Series is matched to ``X`` by id.
    method : str, default 'welch'
        ``"welch"``, ``"moderated"`` (limma) or ``"wilcoxon"``.
    positive : object, optional
        The class to put last. The others are sorted.
    scale : {'counts', 'linear', 'log', 'ct'}, optional
        Whether a fold change is a ratio or a difference of means, which by default is judged from
        the values. ``"ct"`` turns every direction round, so that up means more RNA.

    Returns
    -------
    DataFrame
        A table indexed by miRNA, smallest p-value first, with constant miRNAs last:

        - ``statistic``: t or z, last class minus first; for more than two classes, F or H.
        - ``p_value``, two-sided, and ``q_value``, by Benjamini and Hochberg.
        - ``log2_fold_change``: last class over first; for more classes, highest over lowest.
          ``low`` and ``high`` are its 95% interval.
        - ``auc``: the chance that a sample of the last class has more than one of the first; for
          more classes, the mean over pairs of classes, each in its better direction.
        - ``highest_in``, the class with the most RNA, and ``mean_<class>``.

    Raises
    ------
    InputError
        If ``X`` is not all numbers, ``y`` does not match it, or a class has too few samples.

    Examples
    --------
    >>> X = pd.DataFrame({"miR-16": [5, 6, 4, 5, 7, 4], "miR-21": [1, 2, 3, 7, 8, 9]})
    >>> table = rank(X, ["early"] * 3 + ["late"] * 3, scale="log")
    >>> table[["p_value", "log2_fold_change", "auc"]].round(3)  # doctest: +NORMALIZE_WHITESPACE
            p_value  log2_fold_change    auc
    mirna
    miR-21    0.002             6.000  1.000
    miR-16    0.770             0.333  0.556
    """
    values = numeric_table(X)
    labels = per_sample(y, values, "y")
    codes, found_classes = pd.factorize(labels, sort=True)
    classes = list(found_classes)
    if positive is not None:
        if positive not in classes:
            raise InputError(f"y has no class {positive!r}. {closest(str(positive), classes)}")
        classes.sort(key=lambda name: name == positive)
        codes = pd.Index(classes).get_indexer(labels)
    require_testable(codes, classes, method, "sample")
    if scale is None:
        scale = (
            "log"
            if possible_scales(thinned(values.to_numpy(), _ENOUGH_TO_JUDGE))[0] in ("log", "ct")
            else "linear"
        )
    elif scale not in get_args(Scale):
        raise InputError(f"There is no scale {scale!r}. {closest(str(scale), get_args(Scale))}")
    tested = differences(values.to_numpy(), codes, classes, method, scale, paired=False)
    return ranked_table(values.columns, *tested)


def _each_study(cohort: Cohort, options: RankKeywords) -> tuple[dict[str, RankResult], list[str]]:
    """The ranking of each study that can be ranked alone, and what to say of the others."""
    if len(cohort.classes) > 2:
        return {}, ["More than two classes have no one effect that could be pooled over studies."]
    rankings, remarks, studies = {}, [], studies_apart(cohort)
    for name, study in studies.items():
        try:
            rankings[name] = rank_cohort(study, **options)
        except InputError as error:
            remarks.append(f"{name} cannot be ranked alone. {error}")
    if n_repeats := len(cohort.patients) - sum(len(study.patients) for study in studies.values()):
        remarks.append(
            "A patient who is in several studies counts in the largest only, which leaves out "
            f"{counted(n_repeats, 'sample')}."
        )
    return rankings, remarks


def _resistant_method(cohort: Cohort) -> Normalisation | None:
    """A normalisation that a few abundant miRNAs cannot shift, if the table is long enough.

    As shares of a total, a rise in one abundant miRNA would pass for a fall in all others.
    """
    if cohort.expression.shape[1] < FEW_MIRNAS:
        return None
    return "median-of-ratios" if cohort.scale in ABUNDANCES else "global-mean"


def _by_class(
    cohort: Cohort, values: pd.DataFrame, covariates: pd.DataFrame, asked: RankOptions
) -> RankResult:
    """Test each miRNA between classes: paired, adjusted for nuisance terms, or plainly."""
    labels, patients = cast("pd.Series[str]", cohort.labels), cohort.patients
    complete, notes = paired_patients(
        labels, patients, pd.concat([covariates, cohort.batches], axis=1)
    )
    paired = complete is not None
    omissions: list[str] = []
    if not paired:
        values, omissions = _with_every_covariate(values, covariates, labels)
    if paired or not asked.as_stored:
        values = per_patient(values, patients.loc[values.index], labels.loc[values.index])
    patients = patients.loc[values.index]
    if complete is not None:
        patients = patients[patients.isin(complete)].sort_values(kind="stable")
        values = values.loc[patients.index]
    codes = pd.Index(cohort.classes).get_indexer(pd.Index(labels.loc[values.index]))
    require_testable(
        codes, cohort.classes, asked.method, "sample" if asked.as_stored else "patient"
    )

    nuisance = _Nuisance.of(cohort, covariates, values.index)
    is_adjusted, adjustment = _adjustment(nuisance, codes, paired=paired)
    scale, x = cohort.scale if asked.as_stored else "log", values.to_numpy(dtype=np.float64)
    if is_adjusted:
        tests, columns, x = adjusted_differences(
            x, codes, cohort.classes, asked.method, scale, nuisance.design
        )
        values = pd.DataFrame(x, values.index, values.columns)
        omissions += nuisance.notes
    else:
        tests, columns = differences(x, codes, cohort.classes, asked.method, scale, paired=paired)
    table = ranked_table(values.columns, tests, columns)
    if (to_log2 := cohort.units.to_log2) is None:
        table = table.rename(columns={"log2_fold_change": "difference"})
        notes.append("Nothing shows what a step in these values means, so no fold change is given.")
    elif scale == "log":
        table[["log2_fold_change", "low", "high"]] *= to_log2
    elif scale == "ct":
        notes.append("Class means are Ct values. Up means more RNA, which is a lower Ct.")
    return RankResult(
        cohort=cohort,
        method=asked.method,
        test=name_of_test(asked.method, cohort.classes, paired=paired, adjusted=is_adjusted),
        table=table,
        values=values,
        patients=patients,
        paired=paired,
        as_stored=asked.as_stored,
        adjustment=" ".join([adjustment, *omissions]),
        notes=tuple(notes),
    )


def _adjustment(nuisance: _Nuisance, codes: Ints, *, paired: bool) -> tuple[bool, str]:
    """Whether classes are compared in a model with the nuisance terms, and a sentence on that."""
    if not nuisance.names:
        return False, ""
    if paired:
        return False, f"Each patient's samples share their {nuisance.names}, which pairing removes."
    share = evidence_left(codes, nuisance.design)
    n_spare = len(codes) - nuisance.design.shape[1] - codes.max()
    if min(share * np.bincount(codes).min(), n_spare) >= _LEAST_LEFT:
        return True, (
            f"Each miRNA's model holds {nuisance.names}, which leaves {share:.0%} of the evidence."
        )
    return False, (
        f"Biology and {nuisance.names} cannot be told apart, as too few patients of different "
        "classes are alike in that. The tests are not adjusted, and any difference could come "
        "from it."
    )


def _by_number(
    cohort: Cohort, values: pd.DataFrame, covariates: pd.DataFrame, asked: RankOptions
) -> RankResult:
    """Test each miRNA against survival, by Cox's model, or against a quantity, by correlation."""
    if asked.method != "welch":
        raise InputError("`method=` chooses a test between classes. Leave it out here.")
    values, omissions = _with_every_covariate(values, covariates)
    rows = cohort.expression.index.get_indexer(values.index)
    outcome = outcome_of(cohort).take(rows)
    nuisance = _Nuisance.of(cohort, covariates, values.index)
    x = values.to_numpy(dtype=np.float64)
    columns = associations(
        -x if asked.as_stored and cohort.scale == "ct" else x,
        outcome,
        outcome.weights(encode_patients(cohort)[rows]),
        nuisance.terms.values,
        nuisance.batches,
    )
    statistic, p_values = columns.pop("statistic"), columns.pop("p_value")
    adjustment = nuisance.names and f"Each miRNA's model holds {nuisance.names}."
    test = "Test of partial correlation" if nuisance.names else "Test of correlation"
    if "hazard_ratio" in columns:
        test = "Cox regression, Wald test" if nuisance.terms.names else "Cox score test"
    return RankResult(
        cohort=cohort,
        method=asked.method,
        test=test,
        table=ranked_table(values.columns, evidence(statistic, lambda: p_values), columns),
        values=values,
        patients=cohort.patients.loc[values.index],
        paired=False,
        as_stored=asked.as_stored,
        adjustment=" ".join([adjustment, *omissions, *nuisance.notes]),
        notes=(),
    )


def _with_every_covariate(
    values: pd.DataFrame, covariates: pd.DataFrame, labels: pd.Series[str] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The samples whose covariates are all known, and a note if that is not all of them."""
    missing = covariates.isna()
    lacking = missing.any(axis=1)
    if not lacking.any():
        return values, []
    names = listed(missing.columns[missing.any()], joiner="or")
    n_complete, whose, least = int((~lacking).sum()), "", _FEWEST_COMPLETE
    if labels is not None:
        by_class = (~lacking).groupby(labels).sum()
        n_complete, whose, least = int(by_class.min()), f" of {by_class.idxmin()!r}", _LEAST_LEFT
    if n_complete < least:
        raise InputError(
            f"Too few samples{whose} have every covariate: {n_complete}. The others lack {names}. "
            "Leave that out of `covariates=`."
        )
    note = f"Left out for lacking {names}: {counted(int(lacking.sum()), 'sample')}."
    return values[~lacking], [note]


@dataclass(frozen=True, eq=False)
class _Nuisance:
    """What each miRNA's model holds beside the outcome."""

    terms: Design  # of the covariates
    batches: Ints  # all 0 without batches
    names: str  # for a sentence; empty if there is nothing to hold

    @classmethod
    def of(cls, cohort: Cohort, covariates: pd.DataFrame, rows: pd.Index) -> _Nuisance:
        clinical = {str(name): column.to_numpy() for name, column in covariates.loc[rows].items()}
        names, batches = list(clinical), np.zeros(len(rows), np.intp)
        if cohort.batches is not None and cohort.batches.nunique() > 1:
            names, batches = ["batch", *names], codes_of(cohort.batches.loc[rows])
        return cls(Design.of(clinical, len(rows), batches), batches, listed(names, len(names)))

    @property
    def design(self) -> Floats:
        return np.hstack([indicators(self.batches), self.terms.values])

    @property
    def notes(self) -> list[str]:
        notes = []
        if redundant := self.terms.redundant:
            notes.append(
                f"Left out of the models, as the other terms determine it: {listed(redundant)}."
            )
        if self.terms.logged:
            notes.append(f"Taken as a logarithm, being skewed: {listed(self.terms.logged)}.")
        return notes
