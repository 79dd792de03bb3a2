"""A grid search over a Welch filter and a classifier, from each fold's whole path at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.learn.models.base import Model, Setting, Training
from mirsieve.learn.models.catalogue import find_model
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.classes.auc import concordance
from mirsieve.outcomes.classes.screening import RANKINGS
from mirsieve.search.workers import run_tasks, workers
from mirsieve.workflows.as_given import numeric_table, per_sample

_METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "auc")


@dataclass(frozen=True)
class _Sweep:
    """What every fold of a sweep shares."""

    x: Floats
    y: Ints
    n_classes: int
    model: Model
    sizes: Ints
    settings: list[Setting]
    metric: str


def sweep(
    X: pd.DataFrame | ArrayLike,
    y: pd.Series[Any] | ArrayLike,
    model: str = "lda",
    sizes: Iterable[int] | None = None,
    grid: Mapping[str, Iterable[float]] | None = None,
    cv: Any = 5,
    metric: str = "accuracy",
    *,
    groups: pd.Series[Any] | ArrayLike | None = None,
    jobs: int | None = 1,
) -> pd.DataFrame:
    """Cross-validate every panel size and setting, as ``GridSearchCV`` would, only faster.

    Values are used as given, miRNAs are ranked by Welch's statistic inside each fold, and classes
    are not balanced. The best row's score is flattered by being the best: `fit` corrects for that.

    Parameters
    ----------
    X, y : DataFrame or array, and Series or array
        Values (samples, miRNAs) with none missing, and each sample's class.
    model : str, default 'lda'
        ``"lda"`` (``shrinkage``), ``"qda"`` (``reg_param``), ``"svm"`` (``C``, ``gamma``),
        ``"linear-svm"`` (``C``), ``"logistic"`` (``C``), or any other model of `fit`.
    sizes : list of int, optional
        Numbers of miRNAs; by default all up to 100.
    grid : dict, optional
        The values to try for each of the model's settings.
    cv : int, splitter or list, default 5
        A number of stratified folds, a scikit-learn splitter, or (train, test) pairs of positions.
    metric : str, default 'accuracy'
        ``"accuracy"``, ``"balanced_accuracy"`` or ``"roc_auc"``.
    groups : Series or array, optional
        Each sample's patient, whom a number of folds then keeps on one side.
    jobs : int or None, default 1
        Cores to use; None for all.

    Returns
    -------
    DataFrame
        A row per size and setting: ``size``, each key of the grid, and the mean ``score`` over
        folds, which is NaN where the model cannot be fitted.

    Raises
    ------
    InputError
        If ``X`` has missing values, a setting is unknown, or a split lacks a class or has a patient
        on both sides.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 30)) + np.repeat([0, 2], 20)[:, None]
    >>> sweep(X, np.repeat(["a", "b"], 20), sizes=[10], grid={"shrinkage": [0.5]})
       size  shrinkage  score
    0    10        0.5    1.0
    """
    table = numeric_table(X)
    x = np.ascontiguousarray(table.to_numpy())
    if np.isnan(x.sum()):
        gaps = table.columns[np.isnan(x).any(axis=0)]
        raise InputError(f"X has gaps in {quoted(gaps)}. Fill them, or use fit, which does.")
    classes, codes = np.unique(per_sample(y, table, "y").to_numpy(), return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has only 1 class, {quoted(classes)}. It needs two or more.")
    if metric not in _METRICS:
        raise InputError(f"There is no metric {metric!r}. {closest(metric, _METRICS)}")
    chosen, grid = find_model(model), dict(grid or {})
    wanted = _sizes(sizes, x.shape[1])
    settings = _settings(chosen, grid)
    rising, positions = np.unique(wanted.astype(np.intp), return_inverse=True)
    patients = None if groups is None else per_sample(groups, table, "groups").to_numpy()
    shared = _Sweep(x, codes, len(classes), chosen, rising, settings, metric)
    splits = _splits(cv, x, codes, patients)
    if metric.endswith("auc") and any(np.ptp(codes[test]) == 0 for _, test in splits):
        raise InputError(
            "An AUC needs two classes in every test fold. Use fewer, stratified folds."
        )
    with workers(jobs):
        scores = run_tasks("Sweeping", _fold_scores, shared, splits)
    columns: dict[str, Any] = {"size": wanted.repeat(len(settings))}
    columns |= {key: [setting[key] for setting in settings] * len(wanted) for key in grid}
    return pd.DataFrame(columns | {"score": np.mean(scores, axis=0)[positions].ravel()})


def _sizes(sizes: Iterable[int] | None, n_mirnas: int) -> Ints:
    wanted = np.array(range(1, min(n_mirnas, 100) + 1) if sizes is None else list(sizes))
    if wanted.dtype.kind not in "iu" or wanted.min() < 1 or wanted.max() > n_mirnas:
        raise InputError(f"sizes must be whole numbers from 1 to {n_mirnas:,}, the width of X.")
    return wanted


def _settings(model: Model, grid: Mapping[str, Iterable[float]]) -> list[Setting]:
    """Every combination of the grid's values. A model that lists no settings takes any."""
    known = set(model.defaults) | ({"gamma"} if "gamma_factor" in model.defaults else set())
    for key in set(grid) - known if known else ():
        raise InputError(f"{model.title} has no setting {key!r}. {closest(key, sorted(known))}")
    values = [
        list(options) if isinstance(options, Iterable) else [options] for options in grid.values()
    ]
    if known and not all(numbers and np.asarray(numbers).dtype.kind in "fiu" for numbers in values):
        raise InputError("grid needs a list of numbers for each setting, such as {'C': [0.1, 1]}.")
    return [dict(zip(grid, point, strict=True)) for point in product(*values)]


def _splits(cv: Any, x: Floats, y: Ints, patients: Any) -> list[tuple[Ints, Ints]]:
    """The (train, test) rows that ``cv`` stands for, checked for classes and patients."""
    cv = 5 if cv is None else cv
    if isinstance(cv, int | np.integer):
        from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

        if not 2 <= cv <= (smallest := int(np.bincount(y).min())):
            raise InputError(
                f"cv is {cv}. Give from 2 folds to one for each sample of the smallest class, "
                f"which has {counted(smallest, 'sample')}."
            )
        cv = (StratifiedKFold if patients is None else StratifiedGroupKFold)(int(cv))
    rows = np.arange(len(y))
    pairs = cv.split(x, y, patients) if hasattr(cv, "split") else cv
    splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]
    if not splits or any(len(np.unique(y[train])) <= y.max() for train, _ in splits):
        raise InputError("cv must give at least one split, each with every class in training.")
    if patients is not None and any(set(patients[a]) & set(patients[b]) for a, b in splits):
        raise InputError("cv puts a patient on both sides of a split. Give a number of folds.")
    return splits


def _fold_scores(shared: _Sweep, split: tuple[Ints, Ints]) -> Floats:
    """One fold's metric at every size and setting, as an array (sizes, settings)."""
    train, test = split
    x, y, truth = shared.x[train], shared.y[train], shared.y[test]
    ones = np.ones(len(y))
    order = np.argsort(-RANKINGS["welch"](x, y, ones, shared.n_classes).strength, kind="stable")
    if not shared.model.selects:
        order = order[: shared.sizes[-1]]
    training = Training(x.take(order, axis=1), y, ones, shared.n_classes)
    scores = shared.model.path(training, shared.x[test][:, order], shared.sizes, shared.settings)
    if shared.metric in ("roc_auc", "auc"):
        return mean_concordance(*concordance(scores, truth, np.ones(len(truth))))
    shares = (
        1 / np.bincount(truth)[truth]
        if shared.metric == "balanced_accuracy"
        else np.ones(len(truth))
    )
    accuracy = (scores.argmax(axis=-1) == truth) @ shares / shares.sum()
    return np.where(np.isnan(scores[:, :, 0, 0]), np.nan, accuracy)
