"""What a report shows of a quantity or a grade: the `sections.View` of that outcome."""

from __future__ import annotations

from functools import partial
from typing import cast

import numpy as np

from mirsieve.core.wording import listed
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.results import Result
from mirsieve.outcomes.calibration import QuantityCalibration
from mirsieve.outcomes.quantity.agreement import Agreement
from mirsieve.report.content.blocks import Exhibit, Listing, Number, ReportSection, numbers_in_words
from mirsieve.report.figures.quantity import (
    agreement_of,
    errors,
    predicted_against_observed,
    score_by_grade,
)
from mirsieve.report.formatting import cell, fixed, significant, with_interval

MAIN_FIGURE: tuple[str, ...] = (
    "score_by_grade",
    "predicted_against_observed",
    "errors",
    "size_curve",
    "stability",
)

_amount = partial(significant, digits=3)


def subject(judged: Judged) -> str:
    """The quantity's column."""
    return judged.outcome.name


def outcome_summary(judged: Judged) -> str:
    """The samples of each grade, or the range."""
    agreement = agreement_of(judged)
    if not agreement.grades:
        low, high = (
            _amount(float(end)) for end in (agreement.observed.min(), agreement.observed.max())
        )
        return f"{agreement.name} from {low} to {high}"
    counts = (
        (name, (agreement.observed == value).sum()) for value, name in agreement.grades.items()
    )
    return "samples by grade: " + ", ".join(f"{name} ({n:,})" for name, n in counts if n)


def numbers(judged: Judged) -> list[Number]:
    """R squared, mean absolute error and rank correlation, as far as they are known."""
    agreement = agreement_of(judged)
    candidates = [
        Number("R squared", agreement.r2, fixed),
        Number("Mean absolute error", agreement.mean_absolute_error, _amount),
        Number("Rank correlation", agreement.rank_correlation, fixed),
    ]
    return [number for number in candidates if number.estimate.known]


def sections(judged: Judged) -> list[ReportSection]:
    """Predicted against observed, by grade where there are grades."""
    agreement = agreement_of(judged)
    samples = "Dots are samples"
    samples += ", out of fold in the first repeat." if judged.cross_validated else "."
    if agreement.grades:
        legend = (
            f"{samples} Boxes show the median and quartiles. {_grade_numbers(agreement)}".strip()
        )
        exhibits = [(score_by_grade, "Score by grade", legend)]
    elif agreement.is_rescaled:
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
    listings = (
        [_nearest_grades(agreement)] if agreement.grades and not agreement.is_rescaled else []
    )
    text = ""
    if agreement.concordance.known:
        text = (
            "Of two patients who differ, the higher was predicted higher with a chance of "
            f"{with_interval(agreement.concordance)}. That is the concordance, where 0.5 is a "
            "guess."
        )
    return [ReportSection("performance", "How well it works", [*blocks, *listings], text)]


def _nearest_grades(agreement: Agreement) -> Listing:
    """A table of each observed grade against the grade nearest to the prediction."""
    values, names = np.array(list(agreement.grades)), list(agreement.grades.values())
    nearest = np.abs(agreement.predicted[:, None] - values).argmin(axis=1)
    rows = []
    for value, name in reversed(agreement.grades.items()):
        counts = np.bincount(nearest[agreement.observed == value], minlength=len(names))
        rows.append({"Observed": name, **dict(zip(names, map(cell, counts), strict=True))})
    note = "Samples, by the grade nearest to their prediction. Uncertain ones keep to the middle."
    return Listing("Nearest grade", rows, note)


def _grade_numbers(agreement: Agreement) -> str:
    """A sentence on the number that each named grade stands for, or nothing."""
    meanings = [
        f"{name} is {value:g}" for value, name in agreement.grades.items() if name != f"{value:g}"
    ]
    return f"As numbers, {listed(meanings, 12)}." if meanings and not agreement.is_rescaled else ""


def answers(result: Result) -> dict[str, str]:
    """Sentences for the checklist, by fact, and under ``score`` how to read the equation."""
    agreement = agreement_of(result)
    margin = _amount(cast("QuantityCalibration", result.panel.calibration).margin)
    estimates = numbers_in_words(numbers(result))
    grade = ", and the nearest grade" if agreement.grades else ""
    plot = "the score by grade" if agreement.grades else "predicted against observed"
    return {
        "outcome": f"The column {agreement.name}. {_grade_numbers(agreement)}".strip(),
        "measures": f"R squared, the mean absolute error, rank correlation and {plot}.",
        "output": (
            f"A predicted value, with a range of {margin} either way, which held 95% of training "
            f"patients' inner out-of-fold errors{grade}."
        ),
        "performance": f"Out of fold, with 95% intervals: {estimates}.",
        "score": (
            f"The score is the predicted {agreement.name}, within {margin} for 95% of samples."
        ),
    }
