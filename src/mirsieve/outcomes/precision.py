"""For planning a study: the intervals that so many patients would give, if scores are normal."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Z, proportion
from mirsieve.outcomes.intervals import FEWEST_FOR_NORMAL, score_limits

_ERROR_SCATTER = 1.15  # near 1, a study's own standard error is often this much above the true one
_MISCALIBRATION = 0.15  # a locked panel's line is never the best one; set by simulation


class Precision(Protocol):
    """How precisely one metric is measured in a cohort whose strata have given shares."""

    def limits(self, value: float, n: float) -> tuple[float, float]:
        """The 95% interval that ``n`` patients give about an observed ``value``."""

    def quantile(self, value: float, n: float, z: float) -> float:
        """The estimate that ``n`` patients give of a true ``value``, if it errs by ``z`` standard
        errors.
        """


@dataclass(frozen=True)
class Concordance:
    """An AUC or a C-index. Its variance is that of one patient's placement times ``scale / n``."""

    scale: float
    rarest: float = 1.0  # the share of the patients on whom it mostly rests

    def quantile(self, value: float, n: float, z: float) -> float:
        return min(value + z * math.sqrt(_placement_variance(value) * self.scale / n), 1.0)

    def limits(self, value: float, n: float) -> tuple[float, float]:
        low, high = self.quantile(value, n, -Z), self.quantile(value, n, Z)
        if self.quantile(value, n, _ERROR_SCATTER * Z) < 1 and n * self.rarest >= FEWEST_FOR_NORMAL:
            return low, high
        # There an evaluation widens the normal interval to the score interval.
        least, most = score_limits(value, self.scale / n)
        return min(low, least), max(high, most)


@dataclass(frozen=True)
class RSquared:
    """R squared, whose interval is taken on the log of the unexplained share of variance."""

    def quantile(self, value: float, n: float, z: float) -> float:
        variance = 4 * (value + _MISCALIBRATION * (1 - value)) / (n - 2)
        return 1 - (1 - value) * math.exp(-z * math.sqrt(variance))

    def limits(self, value: float, n: float) -> tuple[float, float]:
        return self.quantile(value, n, -Z), self.quantile(value, n, Z)


@dataclass(frozen=True)
class Rate:
    """A sensitivity or a specificity, among a ``share`` of the patients."""

    share: float

    def quantile(self, value: float, n: float, z: float) -> float:
        return value + z * math.sqrt(value * (1 - value) / (n * self.share))

    def limits(self, value: float, n: float) -> tuple[float, float]:
        return proportion(value, n * self.share).limits


def _placement_variance(value: float) -> float:
    """The variance of a placement value, for two normal classes whose AUC is ``value``.

    A placement value is the share of the other class that scores below a patient.

    >>> round(_placement_variance(0.5) * 12, 6)
    1.0
    """
    gap = ndtri(np.clip(value, 1e-9, 1 - 1e-9))
    return max(float(ndtr(gap) * ndtr(-gap) - 2 * owens_t(gap, 1 / math.sqrt(3))), 0.0)


def _of_classes(shares: Floats) -> Precision:
    """The mean AUC: a patient counts in their own class's, and among the rest in each other's."""
    n_classes = len(shares)
    as_other_class = 1 / math.sqrt(n_classes - 1)
    scale = ((1 + as_other_class) / n_classes) ** 2 * (1 / shares).sum()
    return Concordance(float(scale), float(shares.min() * n_classes / 2))


def _of_survival(shares: Floats) -> Precision:
    """The C-index, whose variance under chance is a ninth over the number of events."""
    return Concordance(float(4 / 3 / shares[-1]))


@dataclass(frozen=True)
class StudyDesign:
    """How a study of one kind of outcome is planned."""

    headline: Callable[[Floats], Precision]  # from the strata's shares
    rarest: Callable[[Floats], float]  # the share of the patients that limits the study
    has_events: bool  # whether the last stratum is the cases or the events


# By the key of the outcome's `Measure`.
DESIGNS = {
    "auc": StudyDesign(_of_classes, min, has_events=True),
    "c_index": StudyDesign(_of_survival, lambda shares: shares[-1], has_events=True),
    "r2": StudyDesign(lambda _shares: RSquared(), lambda _shares: 0.5, has_events=False),
}


def rate_precision(metric: str, classes: tuple[str, ...], shares: Floats) -> Precision:
    """The precision of the ``metric`` "sensitivity" or "specificity"."""
    if len(classes) != 2:
        raise InputError(f"Only a panel of two classes has a {metric}. Leave out `metric=`.")
    return Rate(float(shares[int(metric == "sensitivity")]))
