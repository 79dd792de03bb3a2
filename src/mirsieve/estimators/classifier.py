"""The panel search as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length

from mirsieve.cohort.cohort import usual_references
from mirsieve.cohort.samples.labels import ordered_classes
from mirsieve.cohort.samples.twins import twins
from mirsieve.cohort.values.features import split_controls
from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.decisions import Log
from mirsieve.core.options.search import SearchOptions
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.core.options.validation import RunOptions
from mirsieve.core.options.words import Missing, Scale, split_names
from mirsieve.estimators.inputs import labelled_values, new_values, settled
from mirsieve.mirnas.names import match_names
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.search.dataset import Dataset, codes_by_values, codes_of
from mirsieve.search.final_fit import with_fingerprints
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.tuning import FEWEST_TO_TUNE, tune_on_all
from mirsieve.search.workers import workers


@dataclass(eq=False, repr=False)
class PanelClassifier(ThresholdOptions, SearchOptions, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Normalise, filter, choose a few miRNAs, and calibrate: `fit` without its outer loop.

    ``scale``, ``missing`` and ``positive`` are as in `load`, and unless given are judged from the
    training values and the classes' names. The other parameters are those of `Recipe`. Controls,
    such as U6 or a spike-in, are never markers. As in a panel, `predict` uses a threshold that
    balances the classes, while `predict_proba` assumes their mix in training.

    Attributes
    ----------
    classes_ : array (classes,)
        Sorted, as scikit-learn does. The positive class is ``panel_.classes[-1]``.
    panel_ : Panel
        The locked panel; ``panel_.mirnas`` names its members.

    Examples
    --------
    >>> from mirsieve.simulate import Population
    >>> study = Population(n_markers=1, effect=6).draw((20, 20))
    >>> classifier = PanelClassifier(scale="counts").fit(study.counts, study.sheet["diagnosis"])
    >>> classifier.panel_.mirnas == tuple(Population(n_markers=1).markers)
    True
    """

    scale: Scale | None = None
    _: KW_ONLY
    missing: Missing | None = None
    positive: str | None = None
    random_state: int = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search on ``X`` (samples, miRNAs). ``groups`` names each sample's patient."""
        recipe = Recipe(**{field.name: getattr(self, field.name) for field in fields(Recipe)})
        RunOptions(seed=self.random_state)
        values, self.classes_, codes = labelled_values(self, X, y)
        values, scale, missing, undetected = settled(values, self.scale, self.missing)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(values.shape[1])])
        table = pd.DataFrame(values, columns=names, copy=False)
        recipe, columns = _without_controls(recipe, table, scale)
        labels: list[str | None] = list(map(str, self.classes_))
        classes = ordered_classes(labels, self.positive, Log())
        self._in_panel = pd.Index(classes).get_indexer(pd.Index(labels))
        data = Dataset.arranged(
            values if len(columns) == len(names) else values[:, columns],
            [names[at] for at in columns],
            Classes(str(getattr(y, "name", None) or "y"), classes, self._in_panel[codes]),
            _patients(X, values, groups, scale),
            scale=scale,
            missing=missing,
            undetected=undetected,
        )
        data.outcome.require(data.patients, FEWEST_TO_TUNE)
        with workers(1):
            winner = tune_on_all(Space.of(data, recipe), self.random_state)
        self.panel_ = with_fingerprints(winner.panel, data)
        position = {name: at for at, name in enumerate(names)}
        self._inputs = np.array([position[name] for name in self.panel_.inputs])
        return self

    def predict(self, X: Any) -> Any:
        """Each sample's class."""
        scores = self._scores(X)
        return self.classes_[self._in_panel.argsort()[self.panel_.calibration.calls(scores)]]

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities (samples, classes), in the order of ``classes_``."""
        scores = self._scores(X)
        return self.panel_.calibration.probabilities(scores)[:, self._in_panel]

    def decision_function(self, X: Any) -> Floats:
        """Of two, log-odds of ``classes_[1]`` past the threshold; of more, balanced logits."""
        scores = self._scores(X)
        return self.panel_.calibration.decision_function(scores, self._in_panel)

    def _scores(self, X: Any) -> Floats:
        values = new_values(self, X)
        return self.panel_.scores(self.panel_.levels(values[:, self._inputs]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _without_controls(recipe: Recipe, table: pd.DataFrame, scale: Scale) -> tuple[Recipe, Ints]:
    """The recipe as `fit` would settle it, and the columns that are candidates or references."""
    mirnas, controls = split_controls(table, "X", Log())
    recipe = recipe.or_references(usual_references(controls, mirnas.shape[1], scale))
    references = match_names(split_names(recipe.references), controls.columns).values()
    return recipe, np.flatnonzero(table.columns.isin([*mirnas.columns, *references]))


def _patients(X: Any, values: Floats, groups: Any, scale: Scale) -> Ints:
    if groups is None:
        return _own_patients(X, values, scale)
    check_consistent_length(values, groups)
    codes, given = codes_of(groups), pd.Series(np.asarray(groups, dtype=object).ravel())
    if (unknown := (given.isna() | (given == "")).to_numpy()).any():
        codes[unknown] = len(codes) + _own_patients(X, values, scale)[unknown]
    return np.unique(codes, return_inverse=True)[1]


def _own_patients(X: Any, values: Floats, scale: Scale) -> Ints:
    """Each sample is a patient, unless it is a copy of another."""
    leaders = twins(values, on_logs=scale in ("log", "ct"))
    index = getattr(X, "index", None)
    if getattr(index, "inferred_type", None) == "string":
        ids = codes_of(np.asarray(index))
        first = np.full(len(ids), len(ids))
        np.minimum.at(first, leaders, ids)
        return np.unique(first[leaders], return_inverse=True)[1]
    return codes_by_values(np.unique(leaders, return_inverse=True)[1], values)
