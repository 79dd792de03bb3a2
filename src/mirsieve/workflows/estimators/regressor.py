"""The panel search for a quantity, as a scikit-learn regressor."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from sklearn.base import RegressorMixin

from mirsieve.core.arrays import Floats
from mirsieve.outcomes.quantity.outcome import Quantity
from mirsieve.study.outcome_records import Measurements
from mirsieve.workflows.estimators.inputs import documented, values_with_y
from mirsieve.workflows.estimators.search import PanelSearch, name_of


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
        found = Measurements(name_of(y), numbers.astype(float), {})
        self._search(X, values, partial(Quantity.of, found), groups)
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's predicted value."""
        scores = self._scores(X)
        return self.panel_.calibration.rescaled(scores)[:, 0]
