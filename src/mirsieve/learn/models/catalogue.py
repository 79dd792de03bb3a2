"""The models by the names that options use, and any scikit-learn classifier as a model.

Such a classifier is refitted for every size, and cannot be saved in a panel.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest
from mirsieve.learn.models.base import Model, Setting, Training
from mirsieve.learn.models.discriminant import LDA, QDA
from mirsieve.learn.models.guided import GUIDED_LDA
from mirsieve.learn.models.logistic import ELASTIC_NET, LASSO, LOGISTIC
from mirsieve.learn.models.scorers import Scorer
from mirsieve.learn.models.svm import LINEAR_SVM, RBF_SVM


class Classifier(Protocol):
    """A scikit-learn classifier."""

    def fit(self, X: Any, y: Any) -> Any: ...


@dataclass(frozen=True)
class _Fitted:
    """A fitted scikit-learn classifier with the interface of a `Scorer`."""

    classifier: Any
    shape: tuple[int, int]
    holds_samples: bool = False

    def scores(self, x: Floats) -> Floats:
        if hasattr(self.classifier, "decision_function"):
            margins: Floats = self.classifier.decision_function(x)
            return np.outer(margins, [-0.5, 0.5]) if margins.ndim == 1 else margins
        if hasattr(self.classifier, "predict_proba"):
            shares = self.classifier.predict_proba(x)
        else:
            shares = np.eye(self.shape[1])[self.classifier.predict(x)]
        # Trees give probabilities of exactly 0.
        return np.log(np.asarray(shares, dtype=np.float64) + 1e-3)


def _fit(classifier: Any, training: Training, size: int, setting: Setting) -> tuple[Ints, Scorer]:
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    fresh = clone(classifier).set_params(**setting)
    parameters = fresh.get_params()
    unseeded = [
        key for key in parameters if key.endswith("random_state") and parameters[key] is None
    ]
    fresh.set_params(**dict.fromkeys(unseeded, 0))
    weighted = has_fit_parameter(fresh, "sample_weight")
    fresh.fit(
        training.x[:, :size],
        training.y,
        **({"sample_weight": training.weights} if weighted else {}),
    )
    return np.arange(size), cast("Scorer", _Fitted(fresh, (size, training.n_classes)))


def _path(
    classifier: Any, training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    return np.array(
        [
            [
                _fit(classifier, training, size, setting)[1].scores(test[:, :size])
                for setting in settings
            ]
            for size in sizes.tolist()
        ]
    )


def external(classifier: Classifier) -> Model:
    """Wrap an unfitted classifier. It is seeded where it has no seed of its own."""
    return Model(
        title=type(classifier).__name__,
        path=partial(_path, classifier),
        fit=partial(_fit, classifier),
        grid=({},),
        defaults={},
    )


# A tie between models goes to the earlier one.
MODELS: dict[str, Model] = {
    "guided-lda": GUIDED_LDA,
    "lda": LDA,
    "logistic": LOGISTIC,
    "lasso": LASSO,
    "elastic-net": ELASTIC_NET,
    "linear-svm": LINEAR_SVM,
    "qda": QDA,
    "svm": RBF_SVM,
}

ModelChoice = str | Model | Classifier


def find_model(choice: ModelChoice) -> Model:
    """The model for a name or a scikit-learn classifier."""
    if isinstance(choice, Model):
        return choice
    if not isinstance(choice, str) and hasattr(choice, "fit"):
        return external(choice)
    if (model := MODELS.get(str(choice).lower())) is None:
        raise InputError(f"There is no model {choice!r}. {closest(str(choice), MODELS)}")
    return model
