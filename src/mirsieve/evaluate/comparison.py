"""The classical classifiers, simplest first, each searched and judged as `fit`'s panel is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.evaluate.evaluation import Tested
from mirsieve.evaluate.nested import outer_fold
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.learn.models.base import Model
from mirsieve.learn.models.discriminant import LDA, PLAIN_LDA, QDA
from mirsieve.learn.models.forest import random_forest
from mirsieve.learn.models.logistic import LASSO
from mirsieve.learn.models.svm import LINEAR_SVM, RBF_SVM
from mirsieve.panel import Panel
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Choice, Space
from mirsieve.search.splits import RowSplit
from mirsieve.search.tuning import Winner, pooled_auc

_P_CUTOFF = 0.01  # the customary univariate filter
_LARGEST = 100  # miRNAs, after the filter or in the lasso
_TREES = 300
_INNER_TREES = 100  # scikit-learn's default

_UNSHRUNK_LDA = replace(LDA, grid=({"shrinkage": 0.0},))
_QDA = replace(
    QDA,
    grid=tuple(
        {"reg_param": value}
        for value in (0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01)
    ),
)
_LINEAR_SVM = replace(
    LINEAR_SVM, grid=tuple({"C": cost} for cost in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0))
)
_RBF_SVM = replace(
    RBF_SVM,
    grid=tuple(
        {"C": cost, "gamma_factor": factor}
        for cost in (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
        for factor in (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
    ),
)


@dataclass(frozen=True)
class Contender:
    """How one model is searched."""

    title: str
    description: str
    space: Space
    follows: str | None = None  # the earlier model whose miRNAs it takes
    calibrated: bool = True  # calls by a threshold from inner folds, not by the highest score


@dataclass(frozen=True, eq=False)
class ModelFold(Tested):
    """What one model did in one outer fold. The fitted model, which may be large, is not kept."""

    training_calls: Ints
    mirnas: pd.Series[float]  # as `marker_changes` gives them
    choice: Choice
    aucs: Floats  # (sizes, settings), on inner folds
    optimism: float  # what choosing its size and setting added to the chosen inner AUC

    @property
    def inner_auc(self) -> float:
        """An AUC from training rows alone that does not favour models with more to tune."""
        return float(self.aucs[self.choice.size, self.choice.setting]) - self.optimism


def ladder(data: Dataset, recipe: Recipe) -> dict[str, Contender]:
    """The models by name. ``recipe`` is the default panel's."""
    largest = recipe.max_size or _LARGEST
    # Unshrunk LDA falls apart as its miRNAs near the number of patients that it learns from.
    most_filtered = recipe.max_size or min(_LARGEST, len(np.unique(data.patients)) // 2)

    def classical(model: Model, p_cutoff: float | None = None) -> Space:
        most = most_filtered if p_cutoff else largest
        of_model = replace(recipe, model=model, p_cutoff=p_cutoff, max_size=most)
        return replace(Space.of(data, of_model), choose=_highest_auc)

    def on_all(model: Model) -> Space:
        return replace(
            classical(replace(model, selects=True)), sizes=(np.array([len(data.names)]),)
        )

    def following(title: str, model: Model, tuned: str) -> Contender:
        description = f"On the filtered LDA's miRNAs, with {tuned} tuned."
        return Contender(title, description, classical(model, _P_CUTOFF), "filtered-lda")

    return {
        # Its scores change scale so much with the number of rows that no threshold carries over.
        "plain-lda": Contender(
            "Plain LDA", "On all detected miRNAs, untuned.", on_all(PLAIN_LDA), calibrated=False
        ),
        "filtered-lda": Contender(
            "Filtered LDA",
            f"miRNAs with Welch p < {_P_CUTOFF}, or else the best one, added in order, "
            f"up to {most_filtered}.",
            classical(_UNSHRUNK_LDA, _P_CUTOFF),
        ),
        "qda": following("Regularised QDA", _QDA, "its regularisation"),
        "linear-svm": following("Linear SVM", _LINEAR_SVM, "C"),
        "svm": following("RBF SVM", _RBF_SVM, "C and gamma"),
        "lasso": Contender(
            "Lasso",
            f"A baseline that picks up to {largest} from all detected miRNAs.",
            classical(LASSO),
        ),
        "forest": Contender(
            "Random forest",
            f"A baseline of {_TREES} trees on all detected miRNAs.",
            on_all(random_forest(_TREES, _INNER_TREES)),
        ),
        "guided-lda": Contender("Guided LDA", "The default panel of fit.", Space.of(data, recipe)),
    }


def compare_on_fold(steps: Mapping[str, Contender], split: RowSplit) -> dict[str, ModelFold]:
    """Every model on one outer fold. The split's seed gives them all the same inner folds."""
    folds: dict[str, ModelFold] = {}
    for name, step in steps.items():
        space, inherited = step.space, 0.0
        if step.follows:
            # The size alone is passed on: each inner fold ranks the miRNAs for itself.
            leader = folds[step.follows]
            size = steps[step.follows].space.sizes[0][[leader.choice.size]]
            space, inherited = replace(space, sizes=(size,)), leader.optimism
        outer = outer_fold(space, split)
        winner = outer.winner
        scores = winner.scores(space.data, split.train)
        call = winner.panel.calibration.calls if step.calibrated else _highest_score
        folds[name] = ModelFold(
            split=split,
            predictor=outer.predictor,
            calls=call(outer.scores),
            calibration=outer.calibration,
            training_calls=call(scores),
            mirnas=marker_changes(winner.panel),
            choice=winner.choice,
            aucs=winner.aucs[0],
            optimism=inherited + _optimism(space, split.train, winner),
        )
    return folds


def _highest_score(scores: Floats) -> Ints:
    calls: Ints = scores.argmax(axis=1)
    return calls


def marker_changes(panel: Panel) -> pd.Series[float]:
    """Each marker's mean normalised log in the last class, less that in the first."""
    means = panel.training.class_means
    return pd.Series(means[-1] - means[0], pd.Index(panel.markers, name="mirna"))


def _highest_auc(
    sizes: Sequence[Ints], aucs: Sequence[Floats], n_patients: int, n_contrasts: int
) -> Choice:
    """As a grid search chooses. Ties go to the smaller panel, then the stronger setting."""
    best = int(np.nan_to_num(aucs[0], nan=-1.0).round(10).argmax())
    return Choice(0, *divmod(best, aucs[0].shape[1]))


def _optimism(space: Space, rows: Ints, winner: Winner) -> float:
    """How much less each inner fold scores when only the other folds choose its candidate."""
    counts, fitted = winner.counts, winner.aucs[0]
    outcome = space.data.outcome
    n_patients = int(patients_per_stratum(outcome.strata[rows], space.data.patients[rows]).sum())
    unflattered = []
    for fold, (wins, pairs) in enumerate(counts):
        others = np.where(np.isnan(fitted), np.nan, pooled_auc(counts[:fold] + counts[fold + 1 :]))
        choice = space.choose(space.sizes, [others], n_patients, outcome.n_contrasts)
        unflattered.append((wins[choice.size, choice.setting], pairs))
    return float(fitted[winner.choice.size, winner.choice.setting] - pooled_auc(unflattered))
