"""The default model: least squares on a few miRNAs, guided by a ridge regression on many.

An outcome is a noisy target, and a greedy search chases its noise. A ridge regression on 160
miRNAs averages that noise out, so its fit is a steadier target for choosing and weighting a few.
The idea is the preconditioning of Paul and others (2008), Annals of Statistics 36:1595.

Both regressions also allow for what another laboratory will do to a sample: move all its levels
together, and measure each miRNA with an error of its own, the larger the lower its quality.

`guided_regression` does this for any targets, `GUIDED_LDA` turns it into a classifier, and
`ridge_on_all` is the guide alone on every miRNA, to show what a panel gives up by being small.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.core.errors import InputError
from mirsieve.learn.forward import SHORTLIST, Singles, class_contrasts, forward_select, shortlist
from mirsieve.learn.models.base import Model, Setting, Training, path_of_one
from mirsieve.learn.models.scorers import Linear

# The grid and the two constants below it were set by trial on the benchmark data.
# guidance  how far the target moves from the outcome to the guide's fit
# focus     the guide's penalty on a miRNA falls with this power of its explained variance
# penalty   the panel's ridge, in patients' worth of residual variance
# error     more ridge, as a share of the explained variance, so that strong markers share the work
# shift     the variance of a shift in all of a sample's standardised levels
GRID = (
    {"guidance": 1.0, "focus": 1.0, "penalty": 40.0, "error": 0.3, "shift": 0.5},
    {"guidance": 1.0, "focus": 1.5, "penalty": 15.0, "error": 0.0, "shift": 0.2},
)
_GUIDE_PENALTY = 1.5  # for a miRNA that explains as much as is usual on the shortlist
_OVERFIT = 0.1  # fitted errors understate the noise by about this much per miRNA and patient
_BLOCK = 1 << 19  # values gathered at once, few enough to stay in the cache
_GUIDE_TOLERANCE = 1e-3  # of the guide's residual, which is far below its sampling error


@dataclass(frozen=True)
class Regressions:
    """A regression for each setting and size: ``weights @ (x[:, columns] - centre).T``.

    Each array also has any leading axis of labellings that the targets had.
    """

    columns: Ints  # (settings, steps), best first; beyond ``lengths`` they have no weight
    lengths: Ints  # (settings,) fewer than the steps if only near copies were left
    weights: Floats  # (settings, sizes, targets, steps)
    centre: Floats  # (settings, steps)
    products: Floats  # (settings, targets, steps) covariances with the targets
    goals: Floats  # the same with the guided targets

    def predict(self, x: Floats, weights: Floats | None = None) -> Floats:
        """Fitted targets (settings, sizes, targets, samples), or the same by other ``weights``."""
        weights = self.weights if weights is None else weights
        stacked = weights.reshape(*weights.shape[:-3], -1, weights.shape[-1])
        fitted = np.empty((*stacked.shape[:-1], len(x)))
        step = max(_BLOCK // self.columns.size, 1)
        for start in range(0, len(x), step):
            rows = x[start : start + step].T[self.columns] - self.centre[..., None]
            fitted[..., start : start + step] = stacked @ rows
        return fitted.reshape(*weights.shape[:-1], len(x))


def guided_regression(
    x: Floats,
    targets: Floats,
    weights: Floats,
    sizes: Ints,
    settings: Sequence[Mapping[str, float]] = GRID,
    *,
    n_forced: int = 0,
    n_clinical: int = 0,
    quality: Floats | None = None,
    length: int = SHORTLIST,
) -> Regressions:
    """Regress ``targets`` (targets, samples) on ``x`` (samples, columns), at rising ``sizes``.

    The targets must be uncorrelated, with mean 0 and variance 1, under the rows' ``weights``,
    which add up to the number of patients' worth of evidence. The first ``n_forced`` columns are
    in every panel, and the first ``n_clinical`` of those are no miRNAs and have no penalty.
    ``quality`` (columns,) is above 0, and larger for a miRNA that is measured better. The guide
    uses the best ``length`` miRNAs. Targets and weights may both lead with an axis of labellings.

    >>> x = np.random.default_rng(0).normal(size=(200, 30))
    >>> target = x[:, 7] - x[:, 3] / 2
    >>> target = (target - target.mean()) / target.std()
    >>> guided_regression(x, target[None], np.ones(200), np.array([2])).columns[0]
    array([7, 3])
    """
    labellings, n = weights.shape[:-1], len(x)
    targets, weights = targets.reshape(-1, *targets.shape[-2:]), weights.reshape(-1, n)
    n_patients, length = weights.sum(axis=1)[:, None], max(int(sizes[-1]), length)
    best = shortlist(x, targets, weights / n_patients, n_forced, length, quality)

    # From here on, arrays are (labellings, settings, any targets, columns).
    guidance, focus, penalty, error, shift = _setting_values(settings)
    penalty_factors = _penalty_factors(best.columns, n_clinical, quality)[:, None]
    shifts = np.sqrt(shift) * (penalty_factors > 0)
    penalties = guide_penalties(best.explained[:, None], focus, length) * penalty_factors
    # A ridge fit's residuals covary with each miRNA by its penalty times its weight.
    inflation = 1 + _OVERFIT * penalty_factors.shape[-1] / n_patients[:, None]
    noise = (guidance * inflation * penalties)[:, :, None]
    goals = best.products[:, None] - noise * _guide_weights(
        best.covariance, shifts, penalties, best.products
    )
    ridges = penalty * (best.residual / n_patients)[:, None]
    ridges += error * (best.explained * best.variance)[:, None]
    orders, fitted = forward_select(
        best.covariance, shifts, ridges * penalty_factors, goals, n_forced, sizes
    )

    labelling, setting = np.arange(len(orders))[:, None, None], np.arange(len(shift))[:, None]
    parts = {
        "columns": best.columns[labelling, orders],
        "weights": fitted,
        "centre": best.centre[labelling, orders],
        "products": best.products[labelling, :, orders].mT,
        "goals": goals[labelling, setting, :, orders].mT,
        "lengths": (orders >= 0).sum(axis=2),
    }
    return Regressions(**{name: part if labellings else part[0] for name, part in parts.items()})


def _setting_values(settings: Sequence[Mapping[str, float]]) -> Floats:
    """The checked settings as an array (names, settings, 1), with defaults from ``GRID[0]``."""
    rows = [[setting.get(name, usual) for setting in settings] for name, usual in GRID[0].items()]
    for name, values in zip(GRID[0], rows, strict=True):
        for value in values:
            if name == "guidance" and not 0 <= value <= 1:
                raise InputError(f"{name} is {value:g}. Give a number from 0 to 1.")
            if not 0 <= value < np.inf:
                raise InputError(f"{name} is {value:g}. Give a finite number from 0 up.")
    return np.array(rows, np.float64)[:, :, None]


def _penalty_factors(columns: Ints, n_clinical: int, quality: Floats | None) -> Floats:
    """As glmnet's ``penalty.factor``: mean quality over a column's, and 0 if it is clinical."""
    qualities = np.ones(columns.shape) if quality is None else quality[columns]
    factors: Floats = qualities.sum(axis=1, keepdims=True) / qualities.shape[1] / qualities
    factors[:, :n_clinical] = 0.0
    return factors


def guide_penalties(explained: Floats, focus: Floats | float, length: int = SHORTLIST) -> Floats:
    """The guide's ridge penalty on each miRNA (..., miRNAs), lower the more it has ``explained``.

    It is proportional to ``explained ** -focus``, scaled by the mean of the best ``length``.
    """
    prior_variance = (explained / (explained.max(axis=-1, keepdims=True) + 1e-30)) ** focus + 1e-9
    best = (
        np.sort(prior_variance)[..., -length:]
        if prior_variance.shape[-1] > length
        else prior_variance
    )
    usual = best.sum(axis=-1, keepdims=True) / best.shape[-1]
    penalties: Floats = _GUIDE_PENALTY * usual / prior_variance
    return penalties


def _guide_weights(
    covariance: Singles, shifts: Floats, penalties: Floats, products: Floats
) -> Floats:
    """The guide's ridge weights (labellings, settings, targets, columns)."""
    solved = np.zeros((*shifts.shape[:2], *products.shape[1:]))
    work = np.empty((4, products.shape[2]), np.float32)
    _conjugate_gradients(covariance, shifts, penalties, products, solved, work)
    return solved


@compiled
def _conjugate_gradients(
    covariances: Singles,
    shifts: Floats,
    penalties: Floats,
    products: Floats,
    solved: Floats,
    work: Singles,
) -> None:
    """Solve ``(covariance + shift shift' + diag(penalty)) w = products`` into ``solved``.

    With the diagonal as preconditioner, a dozen products suffice, which beats a factorisation.
    """
    n_labellings, n_settings, n_targets, n = solved.shape
    residual, direction, image, scale = work[0], work[1], work[2], work[3]
    for problem in range(n_labellings * n_settings * n_targets):
        target, setting = problem % n_targets, problem // n_targets % n_settings
        labelling = problem // (n_targets * n_settings)
        covariance, shift = covariances[labelling], shifts[labelling, setting]
        penalty, weights = penalties[labelling, setting], solved[labelling, setting, target]
        for j in range(n):
            scale[j] = 1 / (covariance[j, j] + penalty[j] + 1e-12)
            residual[j], direction[j] = products[labelling, target, j], 0.0
        size, enough = 1.0, 0.0
        for step in range(n + 1):
            before, size = size, 0.0
            for j in range(n):
                size += scale[j] * residual[j] * residual[j]
            if step == 0:
                enough = _GUIDE_TOLERANCE * _GUIDE_TOLERANCE * size
            if size <= enough:
                break
            moved, curvature = 0.0, 0.0
            for j in range(n):
                direction[j] = scale[j] * residual[j] + size / before * direction[j]
                moved += shift[j] * direction[j]
            for i in range(n):
                total = np.float32(0)
                for j in range(n):
                    total += covariance[i, j] * direction[j]
                image[i] = total
            for j in range(n):
                image[j] += penalty[j] * direction[j] + shift[j] * moved
                curvature += direction[j] * image[j]
            if curvature <= 0:
                break
            for j in range(n):
                weights[j] += size / curvature * direction[j]
                residual[j] -= size / curvature * image[j]


@dataclass(frozen=True)
class _Discriminants:
    """Class scores are ``mixing @ fitted contrasts + offsets``."""

    regressions: Regressions
    mixing: Floats  # (trainings, settings, sizes, classes, contrasts)
    offsets: Floats  # (trainings, settings, sizes, classes)


def _discriminants(
    trainings: Sequence[Training], sizes: Ints, settings: Sequence[Setting]
) -> _Discriminants:
    """Regress class contrasts on the miRNAs, then fit LDA to the fitted contrasts.

    LDA turns them into log-odds, and keeps a class that lies between two others from being masked.
    """
    first = trainings[0]
    totals = np.array([np.bincount(training.y, training.weights) for training in trainings])
    priors = totals / totals.sum(axis=1, keepdims=True)
    contrasts = class_contrasts(priors)
    targets = [
        by_class.take(training.y, axis=1)
        for by_class, training in zip(contrasts, trainings, strict=True)
    ]
    regressions = guided_regression(
        first.x,
        np.array(targets),
        np.array([training.weights for training in trainings]),
        sizes,
        settings,
        n_forced=first.n_forced,
        n_clinical=first.n_clinical,
        quality=first.quality,
    )
    between = regressions.weights @ regressions.products.mT[:, :, None]
    total = regressions.weights @ regressions.goals.mT[:, :, None]
    # A panel of fewer miRNAs than contrasts has directions of no length.
    floor = 1e-6 * total.max(axis=(-2, -1), keepdims=True) + 1e-30
    within = total - between @ between.mT + floor * np.eye(first.n_classes - 1)
    means = between @ contrasts[:, None, None]
    # With one contrast, dividing spares a call to LAPACK for every candidate.
    mixing = means / within if first.n_classes == 2 else np.linalg.solve(within, means)
    offsets = np.log(priors)[:, None, None] - (means * mixing).sum(axis=-2) / 2
    return _Discriminants(regressions, mixing.mT, offsets)


def _paths(
    trainings: Sequence[Training], test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    fitted = _discriminants(trainings, sizes, settings)
    regressions = fitted.regressions
    scores = regressions.predict(test, fitted.mixing @ regressions.weights)
    scores += fitted.offsets[..., None]
    return scores.transpose(0, 2, 1, 4, 3)


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    fitted = _discriminants([training], np.array([size]), [setting])
    regressions, used = fitted.regressions, slice(fitted.regressions.lengths[0, 0])
    weights = (fitted.mixing @ regressions.weights)[0, 0, 0, :, used].T
    intercepts = fitted.offsets[0, 0, 0] - regressions.centre[0, 0, used] @ weights
    return regressions.columns[0, 0, used], Linear(weights=weights, intercepts=intercepts)


GUIDED_LDA = Model(
    title="Guided LDA",
    path=partial(path_of_one, _paths),
    fit=_fit,
    grid=GRID,
    defaults=GRID[0],
    selects=True,
    every_size=True,
    paths=_paths,
    single_precision=True,
)


def ridge_on_all(x: Floats, targets: Floats, weights: Floats, n_clinical: int = 0) -> Linear:
    """Regress ``targets`` (samples, targets) on ``x``, penalising strong miRNAs less.

    Conjugate gradients need only products with ``x``, however wide or tall it is.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    shares = (weights / weights.sum()).astype(x.dtype)
    centre, level = shares @ x, weights @ targets / weights.sum()
    centred = (targets - level).astype(x.dtype)
    products = (centred.T * shares) @ x
    variance = np.maximum(np.vecdot(x.T, x.T) / len(x), 1e-6)
    penalties = guide_penalties((products**2).sum(axis=0) / variance, 1.0).astype(np.float64)
    penalties[:n_clinical] = 0
    shape, size = products.shape, products.size

    def normal_equations(flat: Floats) -> Floats:
        rows = flat.reshape(shape).astype(x.dtype)
        fitted = rows @ x.T - (rows @ centre)[:, None]
        return np.ravel((fitted * shares) @ x + penalties * rows)

    scale = np.tile(1 / (variance + penalties), len(products))
    system = LinearOperator((size, size), matvec=normal_equations, dtype=np.float64)
    scaling = LinearOperator((size, size), matvec=lambda flat: scale * flat, dtype=np.float64)
    solved = cg(system, products.ravel(), rtol=1e-2, maxiter=200, M=scaling)[0].reshape(shape).T
    return Linear(weights=solved, intercepts=level - centre @ solved)
