"""Well-measured miRNAs outside the panel, by which one sample shows what scale it is on."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.records import Matrix, Record, Vector

FEWEST_LANDMARKS = 20
_TAIL = 0.02
# Half the narrowest usual range: of a level in logs, and of a stretch as a share.
_TOLERANCE = np.array([0.25, 0.08])
_SELECTED = 2.0  # standard errors by which the highest twentieth of equal levels is too high
_BEYOND = 0.75  # of the usual range's width: five deviations out, if the samples are normal


class Landmarks(Record):
    """A sample's normalised logs lie near ``level + (1 + stretch) * typical``, about their mean.

    Another unit moves the level, and another base of logarithm or platform the stretch.
    """

    mirnas: tuple[str, ...]
    typical: Vector  # their medians in training
    usual: Matrix  # the least and the greatest (level, stretch) of most training samples

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if len(self.mirnas) != len(self.typical) or self.usual.shape != (2, 2):
            raise ValueError("expected a typical level for each miRNA, and two ranges")
        return self

    @classmethod
    def of(cls, mirnas: Sequence[str], levels: Floats) -> Self:
        """From the training samples' normalised logs (samples, those miRNAs)."""
        typical = np.nanmedian(levels, axis=0)
        low, middle, high = np.nanquantile(_lines(levels, typical), [_TAIL, 0.5, 1 - _TAIL], axis=0)
        usual = np.minimum(low, middle - _TOLERANCE), np.maximum(high, middle + _TOLERANCE)
        return cls(mirnas=tuple(mirnas), typical=typical, usual=np.array(usual))

    def allowing_for(self, error: float) -> Self:
        """With ranges that also hold for new samples, if ``typical`` has this standard error.

        The landmarks were chosen and ordered by their training levels, so in new samples they
        regress to the mean: they lie lower, and spread less by the share of their variance that
        was error.
        """
        error_share = error**2 / max(float(self.typical.var()), error**2)
        margins = np.array([_SELECTED * error * np.sqrt(error_share), error_share])
        return self.model_copy(update={"usual": self.usual + np.outer([-1, 1], margins)})

    def excess(self, levels: Floats) -> Floats:
        """How far each sample lies outside the usual ranges, in their widths; NaN if unknown."""
        lines, (low, high) = _lines(levels, self.typical), self.usual
        widths: Floats = (np.maximum(low - lines, lines - high) / (high - low)).max(axis=1)
        return widths

    def on_other_scale(self, levels: Floats) -> Mask:
        """The samples that show it by themselves."""
        return self.excess(levels) > _BEYOND


def _lines(levels: Floats, typical: Floats) -> Floats:
    """Each sample's level and stretch, from its median deviation in the upper and lower halves."""
    order = np.argsort(typical, kind="stable")
    halves = np.array_split(order, 2)
    lower, upper = (_medians(levels[:, half] - typical[half]) for half in halves)
    span = max(float(typical[halves[1]].mean() - typical[halves[0]].mean()), 1e-9)
    return np.column_stack([(lower + upper) / 2, (upper - lower) / span])


def _medians(deviations: Floats) -> Floats:
    """NaN for a sample that lacks more than a fifth of them."""
    medians = np.full(len(deviations), np.nan)
    enough = np.isnan(deviations).mean(axis=1) <= 0.2
    medians[enough] = np.nanmedian(deviations[enough], axis=1)
    return medians
