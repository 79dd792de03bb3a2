"""An evaluation in the one shape that every summary and table of metrics has."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from mirsieve.core.estimate import Estimate
from mirsieve.outcomes.base import Evaluation, Outcome
from mirsieve.outcomes.calibration import Measure


class Headline:
    """A result's headline under its outcome's own name. The other outcomes' names are absent."""

    outcome: Outcome
    performance: Evaluation

    def _headline(self, key: str) -> Estimate:
        if key != (own := self.outcome.measure.key):
            raise AttributeError(f"This outcome has no {key}. Its headline is {own}.")
        return self.performance.headline

    @property
    def auc(self) -> float:
        """Of classes; for more than two, the mean of each against the rest."""
        return self._headline("auc").value

    @property
    def auc_interval(self) -> tuple[float, float]:
        """Its 95% interval, for the locked panel in new patients like these."""
        return self._headline("auc").limits

    @property
    def c_index(self) -> float:
        """Of survival: Harrell's C."""
        return self._headline("c_index").value

    @property
    def c_index_interval(self) -> tuple[float, float]:
        """Its 95% interval, for the locked panel in new patients like these."""
        return self._headline("c_index").limits

    @property
    def r2(self) -> float:
        """Of a quantity: R squared."""
        return self._headline("r2").value

    @property
    def r2_interval(self) -> tuple[float, float]:
        """Its 95% interval, for the locked panel in new patients like these."""
        return self._headline("r2").limits


def evaluation_summary(found: Evaluation, measure: Measure) -> dict[str, Any]:
    """The headline with its interval, and every metric as its ``value``, ``low`` and ``high``."""
    headline = found.headline
    return {
        measure.key: headline.value,
        f"{measure.key}_interval": headline.limits,
        "metrics": found.metrics(),
    }


def metric_table(found: Evaluation) -> pd.DataFrame:
    """A row for each metric, overall and then for each class."""
    overall = found.metrics()
    groups = [(None, overall), *overall.pop("by_class", {}).items()]
    return pd.DataFrame(
        {"metric": metric, "class": name, **asdict(estimate)}
        for name, group in groups
        for metric, estimate in group.items()
    )
