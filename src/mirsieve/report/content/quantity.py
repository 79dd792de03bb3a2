"""The `View` of a quantity."""

from __future__ import annotations

from functools import partial
from typing import cast

import numpy as np

from mirsieve.core.wording import listed
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.results import Result
from mirsieve.outcomes.calibration import QuantityCalibration
from mirsieve.outcomes.quantity.agreement import Agreement
from mirsieve.report.content.blocks import Exhibit, Listing, Number, Section
from mirsieve.report.figures.quantity import (
    agreement_of,
    errors,
    predicted_against_observed,
    score_by_grade,
)
from mirsieve.report.formatting import cell, fixed, significant, with_interval

MAIN_FIGURE = ("score_by_grade", "predicted_against_observed", "errors", "size_curve", "stability")

_amount = partial(significant, digits=3)


def subject(judged: Judged) -> str:
    """The quantity's column."""
    return judged.outcome.name


def census(judged: Judged) -> str:
    """The samples of each grade, or the range."""
    found = agreement_of(judged)
    if not found.grades:
        low, high = (_amount(float(end)) for end in (found.observed.min(), found.observed.max()))
        return f"{found.name} from {low} to {high}"
    counts = ((name, (found.observed == value).sum()) for value, name in found.grades.items())
    return "samples by grade: " + ", ".join(f"{name} ({n:,})" for name, n in counts if n)


def numbers(judged: Judged) -> list[Number]:
    """Without a calibration there is no error to give."""
    found = agreement_of(judged)
    shown = [
        Number("R squared", found.r2, fixed),
        Number("Mean absolute error", found.mean_absolute_error, _amount),
        Number("Rank correlation", found.rank_correlation, fixed),
    ]
    return [one for one in shown if one.estimate.known]


def sections(judged: Judged) -> list[Section]:
    """Predicted against observed, by grade where there are grades."""
    found = agreement_of(judged)
    samples = "Dots are samples"
    samples += ", out of fold in the first repeat." if judged.cross_validated else "."
    if found.grades:
        legend = f"{samples} Boxes show the median and quartiles. {_places(found)}".strip()
        exhibits = [(score_by_grade, "Score by grade", legend)]
    elif found.is_rescaled:
        exhibits = [(predicted_against_observed, "Score against observed", samples)]
    else:
        agreed = f"{samples} On the dashed line, the prediction is exact."
        unbiased = (
            "The line joins the mean errors of samples with like predictions; it stays near zero "
            "where predictions are unbiased."
        )
        exhibits = [
            (predicted_against_observed, "Predicted against observed", agreed),
            (errors, "Errors", unbiased),
        ]
    blocks = [
        Exhibit(draw.__name__, title, partial(draw, judged), legend)
        for draw, title, legend in exhibits
    ]
    listings = [_nearest_grades(found)] if found.grades and not found.is_rescaled else []
    text = ""
    if found.concordance.known:
        text = (
            "Of two patients who differ, the higher was predicted higher with a chance of "
            f"{with_interval(found.concordance)}. That is the concordance, where 0.5 is a guess."
        )
    return [Section("performance", "How well it works", [*blocks, *listings], text)]


def _nearest_grades(found: Agreement) -> Listing:
    values, names = np.array(list(found.grades)), list(found.grades.values())
    nearest = np.abs(found.predicted[:, None] - values).argmin(axis=1)
    rows = []
    for value, name in reversed(found.grades.items()):
        counts = np.bincount(nearest[found.observed == value], minlength=len(names))
        rows.append({"Observed": name, **dict(zip(names, map(cell, counts), strict=True))})
    note = "Samples, by the grade nearest to their prediction. Uncertain ones keep to the middle."
    return Listing("Nearest grade", rows, note)


def _places(found: Agreement) -> str:
    places = [
        f"{name} is {value:g}" for value, name in found.grades.items() if name != f"{value:g}"
    ]
    return f"As numbers, {listed(places, 12)}." if places and not found.is_rescaled else ""


def answers(result: Result) -> dict[str, str]:
    """For the checklist and the equation."""
    found = agreement_of(result)
    margin = _amount(cast("QuantityCalibration", result.panel.calibration).margin)
    shown = "; ".join(
        f"{one.title} {with_interval(one.estimate, one.write)}" for one in numbers(result)
    )
    grade = ", and the nearest grade" if found.grades else ""
    plot = "the score by grade" if found.grades else "predicted against observed"
    return {
        "outcome": f"The column {found.name}. {_places(found)}".strip(),
        "measures": f"R squared, the mean absolute error, rank correlation and {plot}.",
        "output": (
            f"A predicted value, with a range of {margin} either way, which held 95% of training "
            f"patients' inner out-of-fold errors{grade}."
        ),
        "performance": f"Out of fold, with 95% intervals: {shown}.",
        "score": f"The score is the predicted {found.name}, within {margin} for 95% of samples.",
    }
