"""Logistic regression: ridge on the leading miRNAs, or lasso and elastic net choosing among all.

``LOGISTIC`` is scikit-learn's ``LogisticRegression``. ``LASSO`` and ``ELASTIC_NET`` follow glmnet's
path, and a panel size stands for the last fit before more miRNAs than that are in use. All three
give scores whose softmax is the model's probability.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted
from mirsieve.learn.models.base import Model, Setting, Training, fractions, positives
from mirsieve.learn.models.lasso import FINE, ROUGH, Lasso, Precision
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.newton import fit_logistic

_DEFAULT_C = 1.0  # scikit-learn's


def _ridge_fits(
    training: Training, sizes: Ints, settings: Sequence[Setting]
) -> Iterator[tuple[int, Floats, Floats]]:
    """Yield a size's position, weights (settings, size, classes) and intercepts (settings,
    classes), which are NaN if unconverged. Each size starts from the fit of the one below it.
    """
    n_samples, n_classes = len(training.y), training.n_classes
    strengths, targets = 1 / positives(settings, "C", _DEFAULT_C), np.eye(n_classes)[training.y]
    centre = training.x[:, : max(sizes)].mean(axis=0)
    centred = training.x[:, : len(centre)] - centre
    # Log-odds against the first class become scores that add up to 0 over the classes.
    to_scores = np.eye(n_classes)[1:] - 1 / n_classes
    previous = np.zeros((len(settings), n_classes - 1, 1))
    for position in np.argsort(sizes).tolist():
        size = sizes[position]
        x, basis = centred[:, :size], None
        if size > n_samples:  # the solution lies in the span of the samples
            basis, coordinates = np.linalg.qr(x.T)
            x, previous = coordinates.T, previous[..., :1]
        design = np.column_stack([np.ones(n_samples), x])
        penalties = np.outer(strengths, np.arange(design.shape[1]) > 0)  # none on the intercept
        start = np.zeros((*previous.shape[:2], design.shape[1]))
        start[..., : previous.shape[2]] = previous
        fit = fit_logistic(design, targets, training.weights, penalties=penalties, start=start)
        converged = fit.converged[:, None, None]
        previous = np.where(converged, fit.coefficients, 0.0)
        by_class = np.where(converged, fit.coefficients.mT @ to_scores, np.nan)
        weights = by_class[:, 1:] if basis is None else basis @ by_class[:, 1:]
        yield position, weights, by_class[:, 0] - centre[:size] @ weights


def _ridge_path(
    training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    scores = np.empty((len(sizes), len(settings), len(test), training.n_classes))
    for position, weights, intercepts in _ridge_fits(training, sizes, settings):
        scores[position] = test[:, : sizes[position]] @ weights + intercepts[:, None]
    return scores


def _ridge_fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    _, weights, intercepts = next(_ridge_fits(training, np.array([size]), [setting]))
    if np.isnan(weights).any():
        raise InputError(
            "Logistic regression did not converge. Lower C, or use standardised log values."
        )
    return np.arange(size), Linear(weights=weights[0], intercepts=intercepts[0])


def _l1_ratios(settings: Sequence[Setting], default: float) -> list[float]:
    positives(settings, "l1_ratio", default)  # at zero, no miRNA would ever be left out
    return [float(ratio) for ratio in fractions(settings, "l1_ratio", default)]


def _sparse_path(
    training: Training,
    test: Floats,
    sizes: Ints,
    settings: Sequence[Setting],
    *,
    l1_ratio: float,
    precision: Precision = FINE,
) -> Floats:
    scores = np.full((len(sizes), len(settings), len(test), training.n_classes), np.nan)
    for setting, ratio in enumerate(_l1_ratios(settings, l1_ratio)):
        for position, fit in enumerate(Lasso(training, ratio, precision).fits(sizes)):
            if fit is not None:
                scores[position, setting] = test[:, fit.columns] @ fit.weights + fit.intercepts
    return scores


def _sparse_fit(
    training: Training, size: int, setting: Setting, *, l1_ratio: float
) -> tuple[Ints, Linear]:
    (ratio,) = _l1_ratios([setting], l1_ratio)
    (fit,) = Lasso(training, ratio).fits(np.array([size]))
    if size < training.n_forced:
        raise InputError(
            f"A panel of {counted(size, 'miRNA')} cannot hold the {training.n_forced} that must be "
            "included. Allow a larger panel or include fewer."
        )
    if fit is None:
        raise InputError("The penalised fit did not converge. Use standardised log values.")
    return fit.columns, Linear(weights=fit.weights, intercepts=fit.intercepts)


def _sparse_model(title: str, l1_ratio: float) -> Model:
    return Model(
        title=title,
        path=partial(_sparse_path, l1_ratio=l1_ratio),
        fit=partial(_sparse_fit, l1_ratio=l1_ratio),
        grid=({"l1_ratio": l1_ratio},),  # the panel's size does the regularising
        defaults={"l1_ratio": l1_ratio},
        selects=True,
        single_precision=True,
        slow=True,
        rough_path=partial(_sparse_path, l1_ratio=l1_ratio, precision=ROUGH),
    )


LOGISTIC = Model(
    title="Logistic regression",
    path=_ridge_path,
    fit=_ridge_fit,
    grid=tuple({"C": cost} for cost in (0.003, 0.02, 0.15, 1.0)),
    defaults={"C": _DEFAULT_C},
    slow=True,
)
LASSO = _sparse_model("Lasso", l1_ratio=1.0)
ELASTIC_NET = _sparse_model("Elastic net", l1_ratio=0.5)
