"""What the estimators that search for a panel share."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.search import SearchOptions
from mirsieve.core.options.validation import RunOptions
from mirsieve.core.options.words import Missing, Scale, split_names
from mirsieve.core.wording import quoted
from mirsieve.mirnas.names import looks_like_mirna, match_names
from mirsieve.outcomes.base import Outcome
from mirsieve.panel.background import with_fingerprints
from mirsieve.panel.clinical import as_trained
from mirsieve.search.dataset import Dataset, codes_by_values, codes_of
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.tuning import FEWEST_TO_TUNE, tune_on_all
from mirsieve.search.workers import workers
from mirsieve.study.clinical import typed
from mirsieve.study.cohort import usual_references
from mirsieve.study.same_sample import copies
from mirsieve.study.values.features import split_controls
from mirsieve.workflows.estimators.inputs import as_table, new_values, settled


@dataclass(eq=False, repr=False)
class PanelSearch(SearchOptions, BaseEstimator):  # type: ignore[misc]
    """Normalise, filter, choose a few miRNAs, and calibrate: `fit` without its outer loop."""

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
        return self._mirnas(X)

    def _mirnas(self, X: Any) -> Any:
        if not self._clinical:
            return X
        if absent := [name for name in self._clinical if name not in getattr(X, "columns", ())]:
            raise InputError(f"X lacks {quoted(absent)}, which the panel needs. Add those columns.")
        return X.drop(columns=self._clinical)

    def _search(
        self, X: Any, values: Floats, outcome_of: Callable[[Ints], Outcome], groups: Any
    ) -> None:
        """Find ``panel_``. ``outcome_of`` takes each sample's patient."""
        given = {
            own.name: getattr(self, own.name) for own in fields(Recipe) if hasattr(self, own.name)
        }
        table = as_table(self, values)
        for option in ("include", "exclude", "only", "references"):
            given[option] = _by_name(given[option], table.columns)
        forced = [name for name in given["include"] if name not in self._clinical]
        recipe = replace(Recipe(**given), include=forced)
        RunOptions(seed=self.random_state)
        names, (mirnas, controls) = table.columns.tolist(), split_controls(table, "X", Log())
        found = settled(values, mirnas, self.scale, self.missing)
        recipe = recipe.or_references(usual_references(controls, mirnas.shape[1], found.scale))
        references = match_names(split_names(recipe.references), controls.columns).values()
        columns = np.flatnonzero(table.columns.isin([*mirnas.columns, *references]))
        patients = _patients(X, found.values, groups, found.scale)
        data = Dataset.arranged(
            found.values if len(columns) == len(names) else found.values[:, columns],
            [names[at] for at in columns],
            outcome_of(patients),
            patients,
            scale=found.scale,
            missing=found.missing,
            undetected=found.undetected,
        )
        clinical = pd.DataFrame({name: typed(_texts(X[name])) for name in self._clinical})
        data = replace(data, direction_known=found.units.direction_known).with_clinical(clinical)
        data.outcome.require(data.patients, FEWEST_TO_TUNE)
        data.outcome.check_threshold(data.patients, recipe)
        with workers(1):
            winner = tune_on_all(Space.of(data, recipe), self.random_state)
        self.panel_ = with_fingerprints(winner.panel, data).model_copy(update=vars(found.units))
        position = {name: at for at, name in enumerate(names)}
        self._inputs = np.array([position[name] for name in self.panel_.inputs])

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self, "panel_")
        values = new_values(self, self._mirnas(X))
        clinical = {one.name: as_trained(one, _texts(X[one.name])) for one in self.panel_.clinical}
        return self.panel_.scores(self.panel_.levels(values[:, self._inputs]), clinical)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def name_of(y: Any) -> str:
    """What a panel calls its outcome."""
    return str(getattr(y, "name", None) or "y")


def _by_name(wanted: Any, columns: pd.Index) -> list[str]:
    """A whole number is a position, as elsewhere in scikit-learn."""
    if wanted is None or isinstance(wanted, str):
        return split_names(wanted)
    names = dict(enumerate(columns))
    return split_names([names.get(one, one) for one in wanted])


def _texts(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """As a sample sheet holds it."""
    return column.astype(object).map(str, na_action="ignore")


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
    leaders = copies(values, scale)
    index = getattr(X, "index", None)
    if getattr(index, "inferred_type", None) == "string":
        ids = codes_of(np.asarray(index))
        first = np.full(len(ids), len(ids))
        np.minimum.at(first, leaders, ids)
        return np.unique(first[leaders], return_inverse=True)[1]
    return codes_by_values(np.unique(leaders, return_inverse=True)[1], values)
