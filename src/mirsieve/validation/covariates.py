"""What the panel adds to what the clinic already knows."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.samples.columns import distinct, find_column, no_column, texts, unified
from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.words import Names, split_names
from mirsieve.models.base import Training
from mirsieve.models.logistic import LOGISTIC
from mirsieve.preprocess.balance import balanced
from mirsieve.search.dataset import Dataset
from mirsieve.search.metrics import auc
from mirsieve.search.workers import run_tasks
from mirsieve.validation.intervals import auc_estimate, paired_difference
from mirsieve.validation.nested import OuterFold

_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)[\d.]*,\d+")
_MOST_LEVELS = 30
_SETTING = {"C": 1.0}


@dataclass(frozen=True)
class Covariates:
    """AUCs on the same outer folds."""

    names: tuple[str, ...]
    clinical: Estimate
    panel: Estimate
    both: Estimate
    gain: Estimate  # both less clinical


def covariate_table(cohort: Cohort, wanted: Names) -> pd.DataFrame:
    """The named columns of the sheet, as numbers or as text. Refuses those that cannot serve."""
    columns = {}
    for name in split_names(wanted):
        column = find_column(name, cohort.sheet.columns)
        if column is None:
            raise no_column(name, list(cohort.sheet.columns), "The sample sheet", "covariates")
        if column == cohort.label:
            raise InputError(f"`covariates=`: {column!r} is the label itself. Leave it out.")
        values = columns[column] = typed(cohort.sheet[column])
        if values.nunique() < 2:
            raise InputError(f"`covariates=`: {column!r} does not vary here. Leave it out.")
        if values.dtype.kind != "f" and values.nunique() > _MOST_LEVELS:
            raise InputError(
                f"`covariates=`: {column!r} holds {values.nunique():,} different texts, such as "
                f"{values.dropna().min()!r}. Give numbers, or at most {_MOST_LEVELS} categories."
            )
    return pd.DataFrame(columns, index=cohort.sheet.index)


def typed(column: pd.Series[str]) -> pd.Series[float] | pd.Series[str]:
    """Numbers where nine in ten known values are such, and otherwise text in one spelling."""
    values = unified(texts(column))
    series = pd.Series(values, index=column.index, dtype=object)
    bare = {text: text.lstrip("<>=≤≥ ").rstrip("+") for text in distinct(values)}
    # If every comma could group thousands, either reading is the same but for its unit.
    is_decimal = any(map(_DECIMAL_COMMA.fullmatch, bare.values()))
    marks = str.maketrans({".": "", ",": "."} if is_decimal else {",": ""})
    plain = series.map(
        {key: text.translate(marks) if "," in text else text for key, text in bare.items()}
    )
    numbers = pd.to_numeric(plain, errors="coerce").astype(np.float64)
    numbers = numbers.where(np.isfinite(numbers))
    return numbers if numbers.count() >= 0.9 * series.count() else series


def compare_covariates(data: Dataset, table: pd.DataFrame, folds: list[OuterFold]) -> Covariates:
    """Cross-validate logistic models of ``table`` (rows as the data's), with the panel and without.

    The combination learns from inner out-of-fold scores, as the panel flatters its training rows.
    """
    table = table[sorted(table.columns)]
    numbers = table.select_dtypes("number")
    blocks = [numbers.to_numpy(dtype=np.float64), numbers.isna().to_numpy(dtype=np.float64)]
    for name in table.columns.difference(numbers.columns):
        codes = pd.Categorical(table[name]).codes
        blocks.append((codes[:, None] == np.unique(codes)).astype(np.float64))
    pairs = run_tasks("Comparing covariates", _fold_pair, (data, np.hstack(blocks)), folds)
    clinical, both = (list(side) for side in zip(*pairs, strict=True))
    return Covariates(
        names=tuple(table.columns),
        clinical=auc_estimate(data, clinical),
        panel=auc_estimate(data, folds),
        both=auc_estimate(data, both),
        gain=paired_difference(data, both, clinical),
    )


def _fold_pair(shared: tuple[Dataset, Floats], fold: OuterFold) -> tuple[OuterFold, OuterFold]:
    data, design = shared
    train, test = design[fold.split.train], design[fold.split.test]
    calibration = fold.winner.panel.calibration
    inner = calibration.logits(fold.winner.unseen) + np.log(calibration.prevalence)
    known, new = (odds - odds.mean(axis=1, keepdims=True) for odds in (inner, fold.logits))
    return (
        _logistic(data, fold, train, test),
        _logistic(data, fold, np.hstack([train, known]), np.hstack([test, new])),
    )


def _logistic(data: Dataset, fold: OuterFold, train: Floats, test: Floats) -> OuterFold:
    """The fold with its predictions replaced. Gaps take the training mean."""
    y, rows = data.y[fold.split.train], fold.split.test
    varies = np.fmax.reduce(train, axis=0) > np.fmin.reduce(train, axis=0)
    logits = np.zeros((len(test), len(data.classes)))
    if varies.any():
        centre, spread = np.nanmean(train[:, varies], axis=0), np.nanstd(train[:, varies], axis=0)
        known, new = (np.nan_to_num((x[:, varies] - centre) / spread) for x in (train, test))
        weights = balanced(y, data.weights[fold.split.train], "weights", np.random.default_rng(0))
        sizes: Ints = np.array([known.shape[1]])
        training = Training(known, y, weights, len(data.classes))
        logits = LOGISTIC.path(training, new, sizes, [_SETTING])[0, 0]
    batches = None if data.batches is None else data.batches[rows]
    area = auc(logits, data.y[rows], data.weights[rows], batches)
    return replace(fold, logits=logits, calls=logits.argmax(axis=1), auc=area)
