"""How a panel's markers stand to one another, whatever the outcome."""

from typing import Self

import numpy as np
from pydantic import Field

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.records import Record, Vector

_RARE = 3.7  # deviations: one normal sample in ten thousand
_MARGIN = 1.15  # new patients scatter more than those on whom the markers were chosen
_LEAST_SCATTER = 0.3  # of a marker's whole deviation


class Pattern(Record):
    """Samples lie near the line, or plane, through the class means. A marker that is measured
    differently takes them off it, even where each level alone would be possible.
    """

    scatter: Vector  # (markers,), about the nearest class mean
    reach: float = Field(gt=0)  # how far off a sample may lie

    @classmethod
    def of(cls, levels: Floats, means: Floats, deviations: Floats) -> Self | None:
        """From the training samples' ``levels``; None if the means span all the markers."""
        if (freedom := means.shape[1] - len(means) + 1) < 1:
            return None
        gaps = [np.nansum(((levels - mean) / deviations) ** 2, axis=1) for mean in means]
        left = np.nan_to_num(levels - means[np.argmin(gaps, axis=0)])
        scatter = np.maximum(np.sqrt((left**2).mean(axis=0)), _LEAST_SCATTER * deviations)
        # Wilson and Hilferty's approximation to a quantile of chi-square.
        spread = 2 / (9 * freedom)
        if_normal = np.sqrt(freedom * (1 - spread + _RARE * np.sqrt(spread)) ** 3)
        usual = np.quantile(_off(levels, means, scatter), 0.99)
        return cls(scatter=scatter, reach=_MARGIN * max(if_normal, usual))

    def broken_in(self, levels: Floats, means: Floats) -> Mask:
        """The samples that lie further off than training samples did."""
        return _off(levels, means, self.scatter) > self.reach


def _off(levels: Floats, means: Floats, scatter: Floats) -> Floats:
    centre = means.mean(axis=0)
    axes, points = (means[1:] - means[0]) / scatter, np.nan_to_num((levels - centre) / scatter)
    distances: Floats = np.linalg.norm(points - points @ np.linalg.pinv(axes) @ axes, axis=1)
    return distances
