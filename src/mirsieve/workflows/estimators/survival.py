"""The panel search for survival, as a scikit-learn estimator."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_consistent_length

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.options.numeric_outcomes import NumericOutcomeOptions, TimeUnit
from mirsieve.core.options.schema import options_of
from mirsieve.outcomes.concordance import Lifetimes, concordance
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.study.endpoints import unit_in
from mirsieve.study.outcome_records import FollowUp
from mirsieve.workflows.estimators.inputs import documented, training_values
from mirsieve.workflows.estimators.search import PanelSearch


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class PanelSurvival(PanelSearch):
    """Normalise, filter, choose a few miRNAs and predict survival: `fit` without its outer loop.

    ``y`` has two columns in either order: times, and events as 0 and 1 or as booleans. It may be
    a DataFrame, an array, or scikit-survival's structured array. ``include`` may name clinical
    columns of a DataFrame. `score` is Harrell's C.

    Parameters
    ----------
    **options

    Attributes
    ----------
    panel_ : Panel
        The locked panel; ``panel_.mirnas`` names its members.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> levels = rng.normal(8, 1, (80, 20))
    >>> months = rng.exponential(40 * np.exp(2 * (8 - levels[:, 3])))
    >>> y = pd.DataFrame({"months": months.clip(max=72), "died": months < 72})
    >>> model = PanelSurvival(scale="log").fit(levels, y)
    >>> model.panel_.mirnas[0], list(model.predict_survival(levels))
    ('x3', ['survival_1_year', 'survival_3_years', 'survival_5_years'])
    """

    time_unit: TimeUnit | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search on ``X`` (samples, miRNAs). ``groups`` names each sample's patient."""
        options_of(NumericOutcomeOptions)["time_unit"].check(self.time_unit)
        values = training_values(self, self._set_clinical_aside(X))
        follow_up = _follow_up(y, self.time_unit)
        check_consistent_length(values, follow_up.times)
        self._search(X, values, partial(Survival.of, follow_up), groups)
        return self

    def predict(self, X: Any) -> Floats:
        """Each sample's log hazard against the average training patient: higher is worse."""
        scores = self._scores(X)
        return self.panel_.calibration.rescaled(scores)[:, 0]

    def predict_survival(self, X: Any) -> pd.DataFrame:
        """Each sample's chance of no event by each of the panel's horizons."""
        scores = self._scores(X)
        columns = self.panel_.calibration.columns(scores, (), np.ones(len(scores), bool))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(columns, index).drop(columns=["score", "risk_group"])

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C; NaN if no pair of samples has a known order."""
        scores, follow_up = self.predict(X), _follow_up(y, self.time_unit)
        check_consistent_length(scores, follow_up.times)
        wins, pairs = concordance(scores, Lifetimes.of(follow_up.times, follow_up.events))
        return float(wins) / pairs if pairs else np.nan


def _follow_up(y: Any, unit: TimeUnit | None) -> FollowUp:
    table = pd.DataFrame(y if isinstance(y, pd.DataFrame) else np.atleast_1d(y))
    is_event = table.isin([0, 1]).all().to_numpy()
    if table.shape[1] != 2 or is_event.sum() != 1:
        raise InputError("y needs two columns: times, and events as 0 and 1 or as booleans.")
    event, time = (table.iloc[:, int(at)] for at in (is_event.argmax(), is_event.argmin()))
    if not pd.api.types.is_numeric_dtype(time) or not time.between(0, np.inf, "left").all():
        raise InputError("The times in y must be finite numbers from 0 up. Leave the others out.")
    name = event.name if isinstance(event.name, str) else "event"
    times, events = time.to_numpy(np.float64), event.to_numpy(bool)
    return FollowUp(name, (str(time.name), name), times, events, unit or unit_in(str(time.name)))
