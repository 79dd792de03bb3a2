"""The panel search as a scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any, Self, cast

import pandas as pd
from sklearn.base import ClassifierMixin

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Log
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.guess.classes import class_order
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.workflows.estimators.inputs import documented, labelled_values
from mirsieve.workflows.estimators.search import PanelSearch, name_of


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
        outcome = Classes(name_of(y), order.classes, self._in_panel[codes], order.positive_is_known)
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
