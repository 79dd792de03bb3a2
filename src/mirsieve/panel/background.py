"""What a panel remembers of its training samples, by which it flags a new one that is unlike them.

There are three tests: the markers' distance from the training centre (`distances`), their residual
from the class means (`Pattern`), and the scale of abundant other miRNAs (`TypicalProfile`).
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import ConfigDict, Field, NonNegativeInt, model_validator

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.records import Matrix, Record, Vector
from mirsieve.panel.fingerprints import Fingerprints

# A tolerance without a source here is a judgement, made to flag few samples of the same platform.
_RARE = 3.7  # normal deviations: one sample in ten thousand
_MARGIN = 1.15  # new patients scatter more than those on whom the markers were chosen
_LEAST_SCATTER = 0.3  # of a marker's whole standard deviation
_TAIL = 0.02  # of the training samples lie beyond each end of a usual range
# Half the narrowest usual range: of a level in logs, and of a stretch as a share.
_TOLERANCE = np.array([0.25, 0.08])
_SELECTED = 2.0  # standard errors by which the highest twentieth of equal levels is too high


class Pattern(Record):
    """How far training samples lie from the line, or plane, through the class means.

    A marker that is measured differently takes a sample off it, even where each level alone would
    be possible.
    """

    scatter: Vector  # (markers,): the standard deviation about the nearest class mean
    reach: float = Field(gt=0)  # the largest residual distance that is not flagged

    @classmethod
    def of(cls, levels: Floats, means: Floats, deviations: Floats) -> Self | None:
        """From the training samples' ``levels``; None if the means span all the markers."""
        if (degrees_of_freedom := means.shape[1] - len(means) + 1) < 1:
            return None
        squared_distances = [
            np.nansum(((levels - mean) / deviations) ** 2, axis=1) for mean in means
        ]
        residuals = np.nan_to_num(levels - means[np.argmin(squared_distances, axis=0)])
        scatter = np.maximum(np.sqrt((residuals**2).mean(axis=0)), _LEAST_SCATTER * deviations)
        # Wilson and Hilferty's approximation to a quantile of chi-square.
        spread = 2 / (9 * degrees_of_freedom)
        if_normal = np.sqrt(degrees_of_freedom * (1 - spread + _RARE * np.sqrt(spread)) ** 3)
        usual = np.quantile(_residual_distances(levels, means, scatter), 0.99)
        return cls(scatter=scatter, reach=_MARGIN * max(if_normal, usual))

    def outliers(self, levels: Floats, means: Floats) -> Mask:
        """The samples that lie further off than training samples did."""
        return _residual_distances(levels, means, self.scatter) > self.reach


def _residual_distances(levels: Floats, means: Floats, scatter: Floats) -> Floats:
    """Each sample's distance from the plane through the ``means``, in units of ``scatter``."""
    centre = means.mean(axis=0)
    axes, points = (means[1:] - means[0]) / scatter, np.nan_to_num((levels - centre) / scatter)
    distances: Floats = np.linalg.norm(points - points @ np.linalg.pinv(axes) @ axes, axis=1)
    return distances


class TypicalProfile(Record):
    """The median levels of abundant miRNAs outside the panel, which show one sample's scale.

    A sample's normalised logs lie near ``level + (1 + stretch) * typical``, about their mean.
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
        low, middle, high = np.nanquantile(
            _level_and_stretch(levels, typical), [_TAIL, 0.5, 1 - _TAIL], axis=0
        )
        usual = np.minimum(low, middle - _TOLERANCE), np.maximum(high, middle + _TOLERANCE)
        return cls(mirnas=tuple(mirnas), typical=typical, usual=np.array(usual))

    def allowing_for(self, error: float) -> Self:
        """With ranges that also hold for new samples, if ``typical`` has this standard error.

        The miRNAs were chosen and ordered by their training levels, so in new samples they
        regress to the mean: they lie lower, and spread less by the share of their variance that
        was error.
        """
        error_share = error**2 / max(float(self.typical.var()), error**2)
        margins = np.array([_SELECTED * error * np.sqrt(error_share), error_share])
        return self.model_copy(update={"usual": self.usual + np.outer([-1, 1], margins)})

    def excess(self, levels: Floats) -> Floats:
        """How far each sample lies outside the usual ranges, in their widths; NaN if unknown."""
        lines, (low, high) = _level_and_stretch(levels, self.typical), self.usual
        widths: Floats = (np.maximum(low - lines, lines - high) / (high - low)).max(axis=1)
        return widths


def _level_and_stretch(levels: Floats, typical: Floats) -> Floats:
    """Each sample's level and stretch, from its median deviation in the upper and lower halves."""
    order = np.argsort(typical, kind="stable")
    halves = np.array_split(order, 2)
    lower, upper = (_medians(levels[:, half] - typical[half]) for half in halves)
    span = max(float(typical[halves[1]].mean() - typical[halves[0]].mean()), 1e-9)
    return np.column_stack([(lower + upper) / 2, (upper - lower) / span])


def _medians(deviations: Floats) -> Floats:
    """Each row's median; NaN for a row with more than a fifth of its values missing."""
    medians = np.full(len(deviations), np.nan)
    enough = np.isnan(deviations).mean(axis=1) <= 0.2
    medians[enough] = np.nanmedian(deviations[enough], axis=1)
    return medians


class Background(Record):
    """What the panel remembers of its training samples."""

    model_config = ConfigDict(populate_by_name=True)

    n_samples: int = Field(ge=1)
    n_patients: int = Field(ge=1)
    class_means: Matrix  # `Outcome.marker_means` of the normalised logs
    deviations: Vector  # (markers,), of the normalised logs
    reach: float = Field(gt=0)  # the largest of `distances` that is not flagged
    fingerprints: tuple[Fingerprints, ...] = ()
    # None where the table had too few miRNAs. The alias is its key in panel.json.
    typical_profile: TypicalProfile | None = Field(default=None, alias="landmarks")
    pattern: Pattern | None = None
    strata: dict[str, NonNegativeInt] = Field(default_factory=dict)  # patients by class or event


def distances(levels: Floats, centre: Floats, deviations: Floats) -> Floats:
    """How many training deviations each sample lies from the centre: a root mean square."""
    squares = np.nan_to_num((levels - centre) / deviations) ** 2
    root_mean: Floats = np.sqrt(squares.mean(axis=1))
    return root_mean
