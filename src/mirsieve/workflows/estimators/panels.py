"""The panel search as scikit-learn estimators: for classes, a quantity and survival."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import RunOptions, SearchOptions, ThresholdOptions
from mirsieve.core.options.outcomes import NumericOutcomeOptions, TimeUnit
from mirsieve.core.options.schema import options_of
from mirsieve.core.options.words import Missing, Scale, split_names
from mirsieve.core.wording import quoted
from mirsieve.guess.samples.classes import class_order
from mirsieve.mirnas.names import looks_like_mirna, match_names
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.outcomes.concordance import Lifetimes, concordance
from mirsieve.outcomes.quantity.outcome import Quantity
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.panel.clinical import as_trained
from mirsieve.panel.locking import with_fingerprints
from mirsieve.search.dataset import Dataset, codes_by_values, codes_of
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.tuning import FEWEST_TO_TUNE, tune_on_all
from mirsieve.search.workers import workers
from mirsieve.study.clinical import typed
from mirsieve.study.cohort import FollowUp, Measurements, usual_references
from mirsieve.study.outcomes.endpoints import unit_in
from mirsieve.study.samples.same_sample import copies
from mirsieve.study.values.features import split_controls
from mirsieve.workflows.estimators.inputs import (
    as_table,
    documented,
    labelled_values,
    new_values,
    training_values,
    values_with_y,
    with_scale,
)


@dataclass(eq=False, repr=False)
class PanelSearch(SearchOptions, BaseEstimator):  # type: ignore[misc]
    """What the three estimators share: reading X, the search, and scoring new samples."""

    scale: Scale | None = None
    _: KW_ONLY
    missing: Missing | None = None
    random_state: int = 0

    def _set_clinical_aside(self, X: Any) -> Any:
        """Note the columns of a DataFrame that ``include`` names and that are no miRNAs."""
        self._clinical: list[str] = []
        if isinstance(X, pd.DataFrame):
            has_mirnas = any(looks_like_mirna(str(name)) for name in X.columns)
            self._clinical = sorted(
                name
                for name in split_names(self.include)
                if name in X.columns
                and not looks_like_mirna(name)
                and (has_mirnas or not pd.api.types.is_numeric_dtype(X[name]))
            )
        return self._without_clinical(X)

    def _without_clinical(self, X: Any) -> Any:
        if not self._clinical:
            return X
        if absent := [name for name in self._clinical if name not in getattr(X, "columns", ())]:
            raise InputError(f"X lacks {quoted(absent)}, which the panel needs. Add those columns.")
        return X.drop(columns=self._clinical)

    def _recipe(self, columns: pd.Index) -> Recipe:
        """The estimator's parameters, checked, with positions as names and no clinical columns."""
        parameters = [field.name for field in fields(Recipe) if hasattr(self, field.name)]
        given = {name: getattr(self, name) for name in parameters}
        for option in ("include", "exclude", "only", "references"):
            given[option] = _by_name(given[option], columns)
        forced = [name for name in given["include"] if name not in self._clinical]
        return replace(Recipe(**given), include=forced)

    def _search(
        self, X: Any, values: Floats, outcome_of: Callable[[Ints], Outcome], groups: Any
    ) -> None:
        """Find ``panel_``. ``outcome_of`` takes each sample's patient."""
        table = as_table(self, values)
        recipe = self._recipe(table.columns)
        RunOptions(seed=self.random_state)  # refuses a bad seed
        names, (mirnas, controls) = table.columns.tolist(), split_controls(table, "X", Log())
        training = with_scale(values, mirnas, self.scale, self.missing)
        recipe = recipe.or_references(usual_references(controls, mirnas.shape[1], training.scale))
        references = match_names(split_names(recipe.references), controls.columns).values()
        columns = np.flatnonzero(table.columns.isin([*mirnas.columns, *references]))
        patients = _patients(X, training.values, groups, training.scale)
        data = Dataset.arranged(
            training.values if len(columns) == len(names) else training.values[:, columns],
            [names[column] for column in columns],
            outcome_of(patients),
            patients,
            scale=training.scale,
            missing=training.missing,
            undetected=training.undetected,
        )
        clinical = pd.DataFrame({name: typed(_texts(X[name])) for name in self._clinical})
        data = replace(data, direction_known=training.units.direction_known).with_clinical(clinical)
        data.outcome.require(data.patients, FEWEST_TO_TUNE)
        data.outcome.check_threshold(data.patients, recipe)
        with workers(1):
            winner = tune_on_all(Space.of(data, recipe), self.random_state)
        self.panel_ = with_fingerprints(winner.panel, data).model_copy(update=vars(training.units))
        position = {name: column for column, name in enumerate(names)}
        self._inputs = np.array([position[name] for name in self.panel_.inputs])

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self, "panel_")
        values = new_values(self, self._without_clinical(X))
        clinical = {
            variable.name: as_trained(variable, _texts(X[variable.name]))
            for variable in self.panel_.clinical
        }
        return self.panel_.scores(self.panel_.levels(values[:, self._inputs]), clinical)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class PanelClassifier(ThresholdOptions, ClassifierMixin, PanelSearch):  # type: ignore[misc]
    """Normalise, filter, choose a few miRNAs, and calibrate: `fit` without its outer loop.

    Controls, such as U6 or a spike-in, are never markers. ``include`` may name clinical columns of
    a DataFrame. As in a panel, `predict` uses a threshold that balances the classes, while
    `predict_proba` assumes their mix in training.

    Parameters
    ----------
    **options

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
    >>> classifier.panel_.mirnas[0] == Population(n_markers=1).markers[0]
    True
    """

    positive: str | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search on ``X`` (samples, miRNAs). ``groups`` names each sample's patient."""
        values, self.classes_, codes = labelled_values(self, self._set_clinical_aside(X), y)
        labels: list[str | None] = list(map(str, self.classes_))
        order = class_order(labels, self.positive, Log())
        self._in_panel = pd.Index(order.classes).get_indexer(pd.Index(labels))
        outcome = Classes(
            _outcome_name(y), order.classes, self._in_panel[codes], order.positive_is_known
        )
        self._search(X, values, lambda patients: outcome, groups)
        self.panel_ = self.panel_.model_copy(update={"positive_is_known": order.positive_is_known})
        return self

    def predict(self, X: Any) -> Any:
        """Each sample's class."""
        scores = self._scores(X)
        return self.classes_[self._in_panel.argsort()[self._calibration().calls(scores)]]

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities (samples, classes), in the order of ``classes_``."""
        scores = self._scores(X)
        return self._calibration().probabilities(scores)[:, self._in_panel]

    def decision_function(self, X: Any) -> Floats:
        """Of two, log-odds of ``classes_[1]`` past the threshold; of more, balanced logits."""
        scores = self._scores(X)
        return self._calibration().decision_function(scores, self._in_panel)

    def _calibration(self) -> ClassCalibration:
        return cast("ClassCalibration", self.panel_.calibration)


@documented
@dataclass(eq=False, repr=False)
class PanelRegressor(RegressorMixin, PanelSearch):  # type: ignore[misc]
    """Normalise, filter, choose a few miRNAs and predict a number: `fit` without its outer loop.

    ``include`` may name clinical columns of a DataFrame. `score` is R squared.

    Parameters
    ----------
    **options

    Attributes
    ----------
    panel_ : Panel
        The locked panel; ``panel_.mirnas`` names its members.

    Examples
    --------
    >>> import numpy as np
    >>> levels = np.random.default_rng(0).normal(8, 1, (60, 20))
    >>> age = 50 + 10 * levels[:, 3]
    >>> PanelRegressor(scale="log").fit(levels, age).panel_.mirnas[0]
    'x3'
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search on ``X`` (samples, miRNAs). ``groups`` names each sample's patient."""
        values, numbers = values_with_y(self, self._set_clinical_aside(X), y, numeric=True)
        measurements = Measurements(_outcome_name(y), numbers.astype(float), {})
        self._search(X, values, partial(Quantity.of, measurements), groups)
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's predicted value."""
        scores = self._scores(X)
        return self.panel_.calibration.rescaled(scores)[:, 0]


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class PanelSurvival(PanelSearch):
    """Normalise, filter, choose a few miRNAs and predict survival: `fit` without its outer loop.

    ``y`` has two columns in either order: times, and events as 0 and 1 or as booleans. It may be
    a DataFrame, an array, or scikit-survival's structured array. ``include`` may name clinical
    columns of a DataFrame. `score` is Harrell's C.

    Parameters
    ----------
    **options

    Attributes
    ----------
    panel_ : Panel
        The locked panel; ``panel_.mirnas`` names its members.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> levels = rng.normal(8, 1, (80, 20))
    >>> months = rng.exponential(40 * np.exp(2 * (8 - levels[:, 3])))
    >>> y = pd.DataFrame({"months": months.clip(max=72), "died": months < 72})
    >>> model = PanelSurvival(scale="log").fit(levels, y)
    >>> model.panel_.mirnas[0], list(model.predict_survival(levels))
    ('x3', ['survival_1_year', 'survival_3_years', 'survival_5_years'])
    """

    time_unit: TimeUnit | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search on ``X`` (samples, miRNAs). ``groups`` names each sample's patient."""
        options_of(NumericOutcomeOptions)["time_unit"].check(self.time_unit)
        values = training_values(self, self._set_clinical_aside(X))
        follow_up = _follow_up(y, self.time_unit)
        check_consistent_length(values, follow_up.times)
        self._search(X, values, partial(Survival.of, follow_up), groups)
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's log hazard against the average training patient: higher is worse."""
        scores = self._scores(X)
        return self.panel_.calibration.rescaled(scores)[:, 0]

    def predict_survival(self, X: Any) -> pd.DataFrame:
        """Each sample's chance of no event by each of the panel's horizons."""
        scores = self._scores(X)
        columns = self.panel_.calibration.columns(scores, (), np.ones(len(scores), bool))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(columns, index).drop(columns=["score", "risk_group"])

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C; NaN if no pair of samples has a known order."""
        scores, follow_up = self.predict(X), _follow_up(y, self.time_unit)
        check_consistent_length(scores, follow_up.times)
        wins, pairs = concordance(scores, Lifetimes.of(follow_up.times, follow_up.events))
        return float(wins) / pairs if pairs else np.nan


def _follow_up(y: Any, unit: TimeUnit | None) -> FollowUp:
    """Survival from two columns, of which the one that holds only 0 and 1 is the events."""
    table = pd.DataFrame(y if isinstance(y, pd.DataFrame) else np.atleast_1d(y))
    is_event = table.isin([0, 1]).all().to_numpy()
    if table.shape[1] != 2 or is_event.sum() != 1:
        raise InputError("y needs two columns: times, and events as 0 and 1 or as booleans.")
    event, time = (table.iloc[:, int(column)] for column in (is_event.argmax(), is_event.argmin()))
    if not pd.api.types.is_numeric_dtype(time) or not time.between(0, np.inf, "left").all():
        raise InputError("The times in y must be finite numbers from 0 up. Leave the others out.")
    name = event.name if isinstance(event.name, str) else "event"
    times, events = time.to_numpy(np.float64), event.to_numpy(bool)
    return FollowUp(name, (str(time.name), name), times, events, unit or unit_in(str(time.name)))


def _outcome_name(y: Any) -> str:
    """What a panel calls its outcome."""
    return str(getattr(y, "name", None) or "y")


def _by_name(wanted: Any, columns: pd.Index) -> list[str]:
    """miRNAs by name. A whole number is a position, as elsewhere in scikit-learn."""
    if wanted is None or isinstance(wanted, str):
        return split_names(wanted)
    names = dict(enumerate(columns))
    return split_names([names.get(item, item) for item in wanted])


def _texts(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column as text, as a sample sheet holds it."""
    return column.astype(object).map(str, na_action="ignore")


def _patients(X: Any, values: Floats, groups: Any, scale: Scale) -> Ints:
    """Each sample's patient as a code: by ``groups``, and where that is blank by copies."""
    if groups is None:
        return _patients_by_copies(X, values, scale)
    check_consistent_length(values, groups)
    codes, given = codes_of(groups), pd.Series(np.asarray(groups, dtype=object).ravel())
    if (unknown := (given.isna() | (given == "")).to_numpy()).any():
        codes[unknown] = len(codes) + _patients_by_copies(X, values, scale)[unknown]
    return np.unique(codes, return_inverse=True)[1]


def _patients_by_copies(X: Any, values: Floats, scale: Scale) -> Ints:
    """Each sample is a patient, unless it is a copy of another.

    Patients are numbered by id or else by value, so that the order of the rows does not matter.
    """
    leaders = copies(values, scale)
    index = getattr(X, "index", None)
    if getattr(index, "inferred_type", None) == "string":
        ids = codes_of(np.asarray(index))
        first = np.full(len(ids), len(ids))
        np.minimum.at(first, leaders, ids)
        return np.unique(first[leaders], return_inverse=True)[1]
    return codes_by_values(np.unique(leaders, return_inverse=True)[1], values)
