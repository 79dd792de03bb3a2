"""Clinical variables to standardised terms of a model, as learned from training rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.records import Record, Vector

# By name, a value for each sample: floats with NaN where missing, or texts with None.
Clinical = Mapping[str, NDArray[Any]]

_SKEWED = 4.0  # the top tenth lies this much further above the median than the bottom tenth below
_FEWEST_IN_CATEGORY = 3
_MOST_CODES = 5  # whole numbers, as of a stage or a grade, that stand for categories
_USUAL_DEVIATIONS = 3.0  # about the mean: the range taken for a panel that did not keep its own


class Variable(Record):
    """One clinical column. A missing value or an unseen category takes the training mean."""

    name: str
    categories: tuple[str, ...] = ()  # the commonest, then one for each term; none for a number
    floor: float | None = Field(None, gt=0)  # if given, the term is log2 of at least this
    centre: Vector  # (terms,)
    spread: Vector
    # Of a number. Format 2 kept neither.
    observed: tuple[float, float] | None = None  # the least and the greatest in training
    codes: tuple[float, ...] = ()  # every value in training, if they were a few whole numbers

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not len(self.centre) == len(self.spread) == len(self.terms) or (self.spread <= 0).any():
            raise ValueError("centre and a positive spread are needed for each term")
        if self.observed and not (self.floor or -np.inf) <= self.observed[0] < self.observed[1]:
            raise ValueError("observed must rise, from above any floor")
        return self

    @property
    def terms(self) -> tuple[str, ...]:
        """What each of its weights is for."""
        if self.categories:
            return tuple(f"{self.name} = {category}" for category in self.categories[1:])
        return (f"log2({self.name})" if self.floor else self.name,)

    @property
    def usual_range(self) -> tuple[float, float]:
        """Where a number lay in training."""
        if self.observed:
            return self.observed
        if codes := self.known_codes:
            return codes[0], codes[-1]
        ends = self.centre[0] + _USUAL_DEVIATIONS * self.spread[0] * np.array([-1, 1])
        low, high = np.exp2(ends) if self.floor else ends
        return float(low), float(high)

    @property
    def known_codes(self) -> tuple[float, ...]:
        """``codes`` or, where they were not kept, the two that the mean and the spread imply."""
        if self.observed or self.categories or self.floor:
            return self.codes
        # No whole numbers but the two around a mean have so small a variance.
        mean, below = float(self.centre[0]), float(np.floor(self.centre[0]))
        least_variance = (mean - below) * (below + 1 - mean)
        return (below, below + 1) if np.isclose(self.spread[0] ** 2, least_variance) else ()

    @property
    def limits(self) -> tuple[float, float]:
        """Beyond these a number is implausible: the usual range, and as much again on either side.

        A positive amount in another unit is a multiple, so its lower limit is one too.
        """
        low, high = self.usual_range
        if len(self.known_codes) == 2:
            return low, high
        if self.floor:  # a concentration may well be nil, and its range is wide already
            return 0.0, high * float(np.sqrt(high / low))
        return low * low / high if low > 0 and not self.codes else 2 * low - high, 2 * high - low

    def raw(self, values: NDArray[Any]) -> Floats:
        """(samples, terms) before standardising, with NaN for what is not known."""
        if not self.categories:
            numbers = values.astype(np.float64)[:, None]
            return np.log2(np.maximum(numbers, self.floor)) if self.floor else numbers
        marks = values[:, None] == np.array(self.categories, dtype=object)
        return np.where(marks.any(axis=1, keepdims=True), marks[:, 1:], np.nan)

    def gaps(self, values: NDArray[Any]) -> Mask:
        """The samples for which the training mean stands in."""
        return np.isnan(self.raw(values)[:, 0])


def learn_variables(clinical: Clinical) -> tuple[Variable, ...]:
    """A `Variable` for each clinical column that varies among these training rows.

    >>> learn_variables({"sex": np.array(list("FFFFMMM"), object)})[0].terms
    ('sex = M',)
    """
    learned = []
    for name, values in clinical.items():
        draft = _number(name, values) if values.dtype.kind == "f" else _categories(name, values)
        if draft is not None:
            raw = draft.raw(values)
            moments = {"centre": np.nanmean(raw, axis=0), "spread": np.nanstd(raw, axis=0)}
            learned.append(Variable(**dict(draft) | moments))
    return tuple(learned)


def clinical_terms(variables: Sequence[Variable], clinical: Clinical, n_samples: int) -> Floats:
    """Standardised terms (samples, terms). A variable that is not given counts as missing."""
    blocks = [np.empty((n_samples, 0))]
    for variable in variables:
        if variable.name in clinical:
            raw = variable.raw(clinical[variable.name])
            blocks.append(np.nan_to_num((raw - variable.centre) / variable.spread))
        else:
            blocks.append(np.zeros((n_samples, len(variable.terms))))
    return np.hstack(blocks)


def _number(name: str, values: Floats) -> Variable | None:
    """A draft of a numeric variable, logged if skewed, as CA125 is; None if it is constant."""
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return None
    low, middle, high = np.quantile(known, [0.1, 0.5, 0.9])
    is_skewed = known.min() > 0 and middle > low and high - middle > _SKEWED * (middle - low)
    distinct, counts = np.unique(known, return_counts=True)
    are_codes = len(distinct) == 2 or (
        len(distinct) <= _MOST_CODES and counts.min() >= _FEWEST_IN_CATEGORY
    )
    return Variable.model_construct(
        name=name,
        floor=float(known.min()) / 2 if is_skewed else None,
        observed=(float(distinct[0]), float(distinct[-1])),
        codes=tuple(distinct.tolist()) if are_codes and not (distinct % 1).any() else (),
    )


def _categories(name: str, values: NDArray[Any]) -> Variable | None:
    """A draft of a categorical variable; None unless two categories are common enough."""
    known, counts = np.unique([text for text in values if text is not None], return_counts=True)
    common = known[counts >= _FEWEST_IN_CATEGORY].tolist()
    if len(common) < 2:
        return None
    reference = str(known[counts.argmax()])
    others = (category for category in common if category != reference)
    return Variable.model_construct(name=name, categories=(reference, *others))
