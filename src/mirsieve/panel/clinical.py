"""A panel's clinical variables, read from what is known of new samples and checked."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.wording import listed, quoted
from mirsieve.learn.clinical import Clinical, Variable
from mirsieve.panel.model import LockedModel
from mirsieve.study.cells.columns import text_keys, texts
from mirsieve.study.clinical import MISSING_CODES, as_written, named_column
from mirsieve.study.cohort import Cohort

FEWEST_FOR_MEDIAN = 5  # samples, for their median to show another unit
UNLIKE_FLAG = "unlike training"
_FAR_DEVIATIONS = 3.0  # of a cohort's median from the training mean; pounds for kilograms give 6


@dataclass(frozen=True, eq=False)
class ClinicalReading:
    """New samples' clinical variables, and what speaks against calling them."""

    values: Clinical
    withheld: Mask  # the samples that get a score but no call
    flags: list[str]  # for each sample, the variables that are not known or are unlike training's
    problem: str | None  # in sentences, if a whole column has another unit or coding


def read_clinical(panel: LockedModel, cohort: Cohort) -> ClinicalReading:
    """Read the panel's clinical variables, with categories in its spelling. Refuses an absent one.

    A score rests on the sample's own values. The other samples can only show that no call is safe.
    """
    columns = {variable.name: named_column(cohort, variable.name) for variable in panel.clinical}
    if absent := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"The panel also needs {listed(map(repr, absent), 30)}, which no column holds. "
            "Give a sample sheet that does, with `samples=`."
        )
    n_samples = len(cohort.expression)
    values, missing, unlike, problems = {}, {}, {}, []
    for variable in panel.clinical:
        name = variable.name
        written = _read(variable, cast("pd.Series[Any]", columns[name]))
        values[name], missing[name] = _without_codes(variable, written), variable.gaps(written)
        if not variable.categories:
            unlike[name] = _outside_limits(variable, written)
            if problem := _other_unit(variable, values[name]):
                unlike[name] = np.ones(n_samples, bool)
                problems.append(problem)
    flags = [
        "; ".join(filter(None, [_flag("not known", missing, row), _flag(UNLIKE_FLAG, unlike, row)]))
        for row in range(n_samples)
    ]
    withheld = np.logical_or.reduce([np.zeros(n_samples, bool), *unlike.values()])
    return ClinicalReading(values, withheld, flags, " ".join(problems) or None)


def clinical_values(panel: LockedModel, cohort: Cohort) -> Clinical:
    """The clinical variables to test or recalibrate on. Refuses another unit or coding."""
    reading = read_clinical(panel, cohort)
    if reading.problem:
        raise InputError(reading.problem)
    return reading.values


def as_trained(variable: Variable, column: "pd.Series[Any]") -> NDArray[Any]:
    """One column, for a caller that cannot withhold a call. Refuses another unit or coding."""
    values = _without_codes(variable, _read(variable, column))
    if not variable.categories and (problem := _other_unit(variable, values)):
        raise InputError(problem)
    return values


def missing_codes(variable: Variable) -> list[int]:
    """The numbers, such as 999, that can only mean "not known" for this variable."""
    low, high = variable.limits
    return [code for code in MISSING_CODES if not low <= code <= high]


def usual_medians(variable: Variable) -> tuple[float, float]:
    """The median of a cohort in the same unit lies between these: in training's range, or near."""
    ends = variable.centre[0] + _FAR_DEVIATIONS * variable.spread[0] * np.array([-1, 1])
    low, high = np.exp2(ends) if variable.floor else ends
    return min(float(low), variable.usual_range[0]), float(high)


def _read(variable: Variable, column: "pd.Series[Any]") -> NDArray[Any]:
    """A column as the variable takes it. Refuses one that is mostly written in another way."""
    if variable.categories:
        known = dict(zip(text_keys(list(variable.categories)), variable.categories, strict=True))
        values = np.array([known.get(key) for key in text_keys(texts(column))], dtype=object)
    else:
        read = as_written(column, least_share=0)
        values = read.to_numpy() if read.dtype.kind == "f" else np.full(len(read), np.nan)
    unread = variable.gaps(values) & as_written(column).notna().to_numpy()
    if 2 * unread.sum() > len(values):
        expected = quoted(variable.categories, 8) if variable.categories else "numbers"
        raise InputError(
            f"The column {column.name!r} holds {quoted(column[unread].unique(), 3)}, but the "
            f"panel was trained on {expected}. Write them as they were in training."
        )
    return values


def _without_codes(variable: Variable, values: NDArray[Any]) -> NDArray[Any]:
    """The values, with NaN for each of the variable's `missing_codes`."""
    if variable.categories:
        return values
    return np.where(np.isin(values, missing_codes(variable)), np.nan, values)


def _outside_limits(variable: Variable, numbers: Floats) -> Mask:
    low, high = variable.limits
    return (numbers < low) | (numbers > high)


def _other_unit(variable: Variable, numbers: Floats) -> str | None:
    """What shows that a whole column has another unit or coding than in training, if anything."""
    known, codes = numbers[~np.isnan(numbers)], variable.known_codes
    if codes:
        # In 1/2 for 0/1 the ones are wrong too. A stray value leaves both ends of the codes in use.
        if np.isin(known, codes).all() or np.isin([codes[0], codes[-1]], known).all():
            return None
        in_table, in_training = (
            listed([f"{code:g}" for code in some], 6) for some in (np.unique(known), codes)
        )
        return (
            f"{variable.name!r} holds {in_table}, but the panel was trained on {in_training}. "
            "Code it as it was in training."
        )
    low, high = usual_medians(variable)
    is_far = len(known) >= FEWEST_FOR_MEDIAN and not low <= np.median(known) <= high
    if not is_far and 2 * _outside_limits(variable, known).sum() <= len(known):
        return None
    low, high = variable.usual_range
    return (
        f"{variable.name!r} runs from {known.min():.5g} to {known.max():.5g} here, but from "
        f"{'' if variable.observed else 'about '}{low:.5g} to {high:.5g} in training. Give it in "
        "the same unit; if it is, these patients are too unlike those that the panel knows."
    )


def _flag(kind: str, samples: dict[str, Mask], row: int) -> str:
    names = [name for name, marked in samples.items() if marked[row]]
    return f"{kind}: {', '.join(names)}" if names else ""
