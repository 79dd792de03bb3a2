"""What the estimators share in reading X and y."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mirsieve.cohort.values.scale import guess_missing, guess_scale, undetected_codes
from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Missing, Scale

_FLOATS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


def training_values(estimator: Any, X: Any) -> Floats:
    """Check unlabelled training data, and note its columns on the estimator."""
    values: Floats = validate_data(estimator, X, ensure_min_samples=2, **_FLOATS)
    return values


def labelled_values(estimator: Any, X: Any, y: Any) -> tuple[Floats, Any, Ints]:
    """The same with labels: the values, the classes and each sample's code."""
    values, labels = validate_data(estimator, X, y, ensure_min_samples=2, **_FLOATS)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError("y has only 1 class. It needs two or more.")
    return values, classes, codes


def measured_values(estimator: Any, X: Any, y: Any) -> tuple[Floats, Floats]:
    """The same with a number for each sample."""
    values, numbers = validate_data(
        estimator, X, y, ensure_min_samples=2, y_numeric=True, **_FLOATS
    )
    return values, numbers.astype(np.float64)


def new_values(estimator: Any, X: Any) -> Floats:
    """Check that the estimator is fitted and that X has the columns it was fitted on."""
    check_is_fitted(estimator)
    values: Floats = validate_data(estimator, X, reset=False, **_FLOATS)
    return values


def settled(
    values: Floats, scale: Scale | None, missing: Missing | None
) -> tuple[Floats, Scale, Missing, tuple[float, ...]]:
    """The values, their scale, what a gap means, and the Cts that were made gaps."""
    LoadOptions(scale=scale, missing=missing)
    scale = scale or guess_scale(values, None, "X")
    if scale == "counts" and np.nanmin(values) < 0:
        raise InputError("X has values below zero, which counts cannot be. Check scale.")
    undetected = undetected_codes(values) if scale == "ct" else ()
    if undetected:
        values = np.where(np.isin(values, undetected), np.nan, values)
    return values, scale, missing or guess_missing(values, scale), undetected
