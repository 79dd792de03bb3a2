"""What the estimators share in reading X and y."""

import inspect
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import RunOptions, SearchOptions, ThresholdOptions
from mirsieve.core.options.reading import ValueOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import described, options_of
from mirsieve.core.options.words import Missing, Scale
from mirsieve.guess.values.ranges import guess_missing, undetected_codes
from mirsieve.guess.values.scale import judge_frame
from mirsieve.study.values.units import Units

_FLOATS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
_Estimator = TypeVar("_Estimator", bound=type)


def documented(estimator: _Estimator) -> _Estimator:
    """Describe each parameter in the docstring, in place of its line ``**options``."""
    groups = (LoadOptions, SearchOptions, ThresholdOptions)
    known = {name: declared for group in groups for name, declared in options_of(group).items()}
    known["random_state"] = replace(options_of(RunOptions)["seed"], name="random_state")
    parameters = (known[name] for name in inspect.signature(estimator).parameters)
    estimator.__doc__ = described(estimator.__doc__, parameters)
    return estimator


def _plain(X: Any) -> Any:
    """A DataFrame of plain numbers as an array: checking its columns takes longer than a search."""
    is_plain = isinstance(X, pd.DataFrame) and all(
        isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in set(X.dtypes)
    )
    return X.to_numpy(np.float64) if is_plain else X


def training_values(estimator: Any, X: Any) -> Floats:
    """Check unlabelled training data, and note its columns on the estimator."""
    values: Floats = check_array(_plain(X), ensure_min_samples=2, estimator=estimator, **_FLOATS)
    validate_data(estimator, X, skip_check_array=True)
    return values


def values_with_y(estimator: Any, X: Any, y: Any, *, numeric: bool) -> tuple[Floats, Any]:
    """Check training data with an outcome for each sample, and note its columns."""
    checks = {"ensure_min_samples": 2, "y_numeric": numeric, "estimator": estimator}
    values, outcome = check_X_y(_plain(X), y, **checks, **_FLOATS)
    validate_data(estimator, X, skip_check_array=True)
    return values, outcome


def labelled_values(estimator: Any, X: Any, y: Any) -> tuple[Floats, Any, Ints]:
    """Check training data with labels. Returns the values, the classes and each sample's code."""
    values, labels = values_with_y(estimator, X, y, numeric=False)
    if labels.dtype.kind not in "biuU":  # such are always classes, and the check is slow
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError("y has only 1 class. It needs two or more.")
    return values, classes, codes


def new_values(estimator: Any, X: Any) -> Floats:
    """Check that the estimator is fitted and that X has the columns it was fitted on."""
    check_is_fitted(estimator)
    values: Floats = check_array(_plain(X), estimator=estimator, **_FLOATS)
    validate_data(estimator, X, reset=False, skip_check_array=True)
    return values


def as_table(estimator: Any, values: Floats) -> pd.DataFrame:
    """The values under the names that the estimator was given, or else scikit-learn's."""
    names = getattr(
        estimator, "feature_names_in_", [f"x{column}" for column in range(values.shape[1])]
    )
    return pd.DataFrame(values, columns=names, copy=False)


@dataclass(frozen=True, eq=False)
class TrainingValues:
    """Training values, with their scale and the meaning of a missing value."""

    values: Floats
    scale: Scale
    units: Units
    missing: Missing
    undetected: tuple[float, ...]  # the Cts that were made missing


def with_scale(
    values: Floats, mirnas: pd.DataFrame, scale: Scale | None, missing: Missing | None
) -> TrainingValues:
    """The values with their scale, and with the Cts that mean not detected made missing.

    What is not given is judged from ``mirnas``, the columns that are no controls.
    """
    ValueOptions(scale=scale, missing=missing)  # refuses an unknown word
    if scale == "counts" and np.nanmin(values) < 0:
        raise InputError("X has values below zero, which counts cannot be. Check scale.")
    scale, units = judge_frame(mirnas, scale, "X")
    undetected = undetected_codes(values) if scale == "ct" else ()
    if undetected:
        values = np.where(np.isin(values, undetected), np.nan, values)
    return TrainingValues(values, scale, units, missing or guess_missing(values, scale), undetected)
