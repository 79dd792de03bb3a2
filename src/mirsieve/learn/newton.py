"""Newton's method for logistic regression: the ridge model, calibration and odds ratios use it.

The model is the multinomial logit with the first class as reference. For class k > 0,

    log(p[k] / p[0]) = offset + design @ coefficients[k - 1] + slope * (scores[k] - scores[0]),

and the fit minimises the weighted cross-entropy plus any ridge penalty. A step is halved until it
lowers that loss enough (Armijo's rule). Several penalties are solved at once, as one stack.
"""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Mask

_TOLERANCE = 1e-10  # of the loss; the last step, taken unchecked, about squares it
_ARMIJO = 1e-4  # the usual share of its predicted gain that a step must deliver
_JITTER = 1e-13  # of the Hessian's diagonal, so that identical columns do not make it singular
_MOST_STEPS = 200
_MOST_HALVINGS = 40


@dataclass(frozen=True)
class LogisticFit:
    """One fit for each penalty."""

    coefficients: Floats  # (penalties, classes - 1, terms): log-odds against the first class
    slope: Floats  # (penalties,) on the class scores; 0 if there were none
    converged: Mask  # (penalties,); where False, the numbers are those of the last step


def fit_logistic(
    design: Floats,
    targets: Floats,
    weights: Floats,
    *,
    penalties: Floats | None = None,
    offset: Floats | float = 0.0,
    class_scores: Floats | None = None,
    start: Floats | None = None,
) -> LogisticFit:
    """Regress ``targets`` (samples, classes), whose rows add up to 1, on ``design``.

    ``design`` is (samples, terms) and includes any intercept. ``penalties`` is (penalties, terms):
    each adds half of itself times the squares of a term's coefficients, as scikit-learn counts
    them. ``offset`` (samples,) is added to the log-odds. ``class_scores`` (samples, classes) is a
    predictor with a value for each class and one shared slope. ``start`` is like `coefficients`.

    >>> targets = np.eye(2)[[0, 1, 1, 1]]
    >>> np.exp(fit_logistic(np.ones((4, 1)), targets, np.ones(4)).coefficients).round(6)
    array([[[3.]]])
    """
    loss = _Loss(design, targets, weights, penalties, offset, class_scores)
    parameters = np.zeros(loss.ridge.shape[:2])
    if start is not None:
        parameters[:, : loss.n_coefficients] = start.reshape(len(start), -1)
    value, probabilities = loss.evaluate(parameters)
    for _ in range(_MOST_STEPS):
        gradient, hessian = loss.derivatives(parameters, probabilities)
        step = np.linalg.solve(hessian, -gradient[..., None])[..., 0]
        predicted_gain = -np.vecdot(gradient, step)
        converged = predicted_gain <= _TOLERANCE * value
        if (converged | np.isnan(predicted_gain)).all():
            parameters += step
            break
        for _ in range(_MOST_HALVINGS):
            new_value, probabilities = loss.evaluate(parameters + step)
            too_long = (new_value > value + _ARMIJO * np.vecdot(gradient, step)) & ~converged
            if not too_long.any():
                break
            step[too_long] /= 2
        parameters += step
        value = new_value
    coefficients, slope = np.split(parameters, [loss.n_coefficients], axis=1)
    shape = len(parameters), targets.shape[1] - 1, design.shape[1]
    return LogisticFit(coefficients.reshape(shape), slope.sum(axis=1), converged)


class _Loss:
    """The penalised cross-entropy of parameters (penalties, parameters).

    The parameters are the coefficients, class by class, and then any slope. Arrays over samples
    are (penalties, classes, samples).
    """

    def __init__(
        self,
        design: Floats,
        targets: Floats,
        weights: Floats,
        penalties: Floats | None,
        offset: Floats | float,
        class_scores: Floats | None,
    ) -> None:
        self.terms, self.weights, self.offset = np.ascontiguousarray(design.T), weights, offset
        self.weighted_targets = np.ascontiguousarray(targets.T) * weights
        self.scores = None if class_scores is None else class_scores.T[1:] - class_scores.T[0]
        n_terms, n_classes = design.shape[1], targets.shape[1]
        self.blocks = [slice(k * n_terms, (k + 1) * n_terms) for k in range(n_classes - 1)]
        self.n_coefficients = (n_classes - 1) * n_terms
        n_parameters = self.n_coefficients + (class_scores is not None)
        self.ridge = np.zeros((1 if penalties is None else len(penalties), *[n_parameters] * 2))
        if penalties is not None:
            # Of several classes none is special: coefficients are penalised about their mean.
            centring = np.eye(n_classes - 1) - (1 / n_classes if n_classes > 2 else 0)
            diagonals = penalties[:, :, None] * np.eye(n_terms)
            for (row, column), factor in np.ndenumerate(centring):
                self.ridge[:, self.blocks[row], self.blocks[column]] = factor * diagonals

    def evaluate(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The loss, and the probability of each class but the first."""
        coefficients = parameters[:, : self.n_coefficients].reshape(-1, len(self.terms))
        shape = len(parameters), len(self.blocks), len(self.weights)
        logits = np.zeros((len(parameters), *self.weighted_targets.shape))
        logits[:, 1:] = (coefficients @ self.terms).reshape(shape) + self.offset
        if self.scores is not None:
            logits[:, 1:] += parameters[:, -1, None, None] * self.scores
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits)
        # Leaving out the top class's 1 keeps the digits of the tiny loss of a perfect split.
        others = (odds - (logits == 0)).sum(axis=1) + ((logits == 0).sum(axis=1) - 1)
        entropy = np.log1p(others) @ self.weights - (logits * self.weighted_targets).sum((1, 2))
        penalty = np.vecdot(parameters, self._ridge_gradient(parameters)) / 2
        return entropy + penalty, odds[:, 1:] / (1 + others[:, None])

    def derivatives(self, parameters: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian."""
        gradient, hessian = self._ridge_gradient(parameters), self.ridge.copy()
        weighted = probabilities * self.weights
        errors = weighted - self.weighted_targets[1:]
        gradient[:, : self.n_coefficients] += (errors @ self.terms.T).reshape(len(errors), -1)
        for k, rows in enumerate(self.blocks):
            for other, columns in enumerate(self.blocks[: k + 1]):
                covariance = weighted[:, k] * ((other == k) - probabilities[:, other])
                hessian[:, rows, columns] += (self.terms * covariance[:, None]) @ self.terms.T
                hessian[:, columns, rows] = hessian[:, rows, columns]
        if self.scores is not None:
            expected = (probabilities * self.scores).sum(axis=1, keepdims=True)
            covariances = weighted * (self.scores - expected)
            gradient[:, -1] = (errors * self.scores).sum(axis=(1, 2))
            hessian[:, -1, -1] = (covariances * self.scores).sum(axis=(1, 2))
            mixed = (covariances @ self.terms.T).reshape(len(errors), -1)
            hessian[:, -1, :-1] = hessian[:, :-1, -1] = mixed
        diagonal = np.einsum("pii->pi", hessian)  # a view
        diagonal += _JITTER * diagonal + 1e-100
        return gradient, hessian

    def _ridge_gradient(self, parameters: Floats) -> Floats:
        gradient: Floats = np.vecdot(self.ridge, parameters[:, None])
        return gradient
