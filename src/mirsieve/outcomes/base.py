"""The `Outcome` protocol: all that the search, the folds and the checks ask of an outcome.

`Classes`, `Survival` and `Quantity` implement it, each in the ``outcome.py`` of its folder, so the
rest of the program need not know which it has.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.analyses import SearchOptions, ThresholdOptions
from mirsieve.core.options.words import Balance, Ranking
from mirsieve.learn.models.base import Model, Training
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.univariate import Evidence
from mirsieve.outcomes.calibration import Calibration, Measure
from mirsieve.outcomes.predictions import Predictions


@dataclass(frozen=True)
class Terms:
    """The words with which sentences speak of an outcome."""

    verb: str  # "these miRNAs tell ..."
    aim: str  # "... late from early"
    noun: str  # "batch alone predicts the class"
    concordance: str  # what `Outcome.concordance` is called
    regression: str  # what `Outcome.regress` is called
    effect: str  # what `Outcome.effects` gives: "odds ratio"


class Evaluation(Protocol):
    """How a panel did on patients it had not seen: in folds, a holdout or another cohort."""

    @property
    def headline(self) -> Estimate:
        """The estimate of the outcome's `Measure`: AUC, C-index or R squared."""

    @property
    def exceptions(self) -> tuple[str, ...]:
        """The parts of the task that are done badly, where a high headline could hide them."""

    def in_words(self) -> str:
        """What the headline means for a patient, as a sentence of the verdict."""

    def metrics(self) -> dict[str, Any]:
        """Every known `Estimate` by name; those of single classes are under ``by_class``."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Tables to be saved beside the metrics, by file name."""


class Outcome(Protocol):
    """What is known of each row: its class, its survival or a quantity.

    Scores are arrays (..., rows, n_scores), as the outcome's models give them.
    """

    @property
    def name(self) -> str:
        """The name of the outcome's column in the sample sheet."""

    @property
    def classes(self) -> tuple[str, ...]:
        """What each column of a score stands for; empty where a score is one number."""

    @property
    def n_scores(self) -> int:
        """The number of columns of a score: one for each class, or else 1."""

    @property
    def n_contrasts(self) -> int:
        """The outcome's degrees of freedom: one less than the classes, or else 1."""

    @property
    def measure(self) -> Measure:
        """The headline figure by which panels are judged."""

    @property
    def terms(self) -> Terms:
        """The words for this outcome in the verdict and the methods."""

    @property
    def tail(self) -> float:
        """The largest share of a miRNA's levels that is winsorised at each end."""

    @property
    def plain_model(self) -> Model:
        """A lightly shrunk linear model of the columns in the order given, at its defaults."""

    @property
    def codes(self) -> Ints:
        """A code that is equal for rows with equal outcomes, whatever the rows' order."""

    @property
    def strata(self) -> Ints:
        """The groups by which folds are stratified: classes, events, or ranges of values."""

    @property
    def stratum_names(self) -> tuple[str, ...]:
        """A name for each of the `strata`."""

    def take(self, rows: Ints) -> Self:
        """The outcome of these rows, in this order. Strata keep their meaning."""

    def columns(self) -> Mapping[str, np.ndarray[Any, Any]]:
        """The outcome of each row, as columns of a table of predictions."""

    def weights(self, patients: Ints) -> Floats:
        """Weights under which a patient counts once, however many samples they gave."""

    def require(self, patients: Ints, least: int) -> None:
        """Refuse an outcome with too few patients for ``least`` folds."""

    def check_threshold(self, patients: Ints, options: ThresholdOptions) -> None:
        """Refuse options that do not apply to this outcome, or that these patients cannot meet."""

    def models(self, search: SearchOptions, threshold: ThresholdOptions) -> tuple[Model, ...]:
        """The models to choose among."""

    def targets(self, weights: Floats) -> Floats:
        """(rows, n_scores) that a linear score should follow: indicators, residuals, a number."""

    def evidence(self, x: Floats, weights: Floats, method: Ranking) -> Evidence:
        """A univariate test of each column of ``x`` against the outcome."""

    def balanced(self, weights: Floats, how: Balance, rng: np.random.Generator) -> Floats:
        """The weights to train with."""

    def training(
        self,
        x: Floats,
        weights: Floats,
        n_forced: int,
        n_clinical: int = 0,
        quality: Floats | None = None,
    ) -> Training:
        """What this outcome's models learn from. Its ``x`` is the one given.

        The first ``n_forced`` columns are in every panel, and the first ``n_clinical`` of those
        are clinical terms, which must not be shrunk away. ``quality`` is larger for a column that
        is measured better.
        """

    def forward_order(self, x: Floats, weights: Floats, n_forced: int, most: int) -> Ints:
        """Columns by greedy forward selection, for a model that does not choose its own."""

    def regress(self, x: Floats, weights: Floats) -> Linear:
        """The usual regression on a few standardised columns, lightly penalised."""

    def concordance(
        self, scores: Floats, weights: Floats, batches: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """The weight of concordant pairs (..., n) and of all pairs (n,), within batches.

        Both add up over folds. Their ratio, which the search maximises, is 0.5 by chance and 1 at
        best. NaN scores give NaN.
        """

    def calibrate(self, scores: Floats, weights: Floats, options: ThresholdOptions) -> Calibration:
        """What a panel stores to turn a score into an answer, from out-of-fold ``scores``."""

    def marker_means(self, levels: Floats, weights: Floats) -> Floats:
        """Means (groups, markers): of each class, or else at a low and at a high outcome."""

    def evaluate(self, predictions: Predictions, seed: int) -> Evaluation:
        """Every metric with its interval. The outcome has a row for each of the predictions'."""

    def difference(self, first: Predictions, second: Predictions) -> Estimate:
        """The first's headline minus the second's on the same rows, with a paired interval."""

    def effects(self, predictions: Predictions, covariates: Floats) -> list[Estimate]:
        """Odds ratios, hazard ratios or slopes from one unpenalised regression.

        The first is per standard deviation of the score, and the others per unit of each of the
        ``covariates`` (rows, terms), whose rows with NaN are left out. Empty for more than two
        classes, which have no single score.
        """

    def methods(self, search: SearchOptions, calibration: Calibration) -> Iterator[str]:
        """Sentences for a paper on what is particular to this outcome."""


def mean_concordance(wins: Floats, pairs: Floats) -> Floats:
    """The mean of wins over pairs, where there are pairs; NaN if there are none."""
    if not pairs.any():
        return np.full(wins.shape[:-1], np.nan)
    mean: Floats = (wins[..., pairs > 0] / pairs[pairs > 0]).mean(axis=-1)
    return mean
