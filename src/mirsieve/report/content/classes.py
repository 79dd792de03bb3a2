"""The `View` of two or more classes.

Tables of how well classes were called.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, cast

from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import listed
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.results import Result
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.report.content.blocks import Exhibit, Listing, Number, Section
from mirsieve.report.figures import classes as figures
from mirsieve.report.formatting import area, cell, fixed, percent, ratio, significant, with_interval

if TYPE_CHECKING:
    import pandas as pd

    from mirsieve.outcomes.base import Outcome
    from mirsieve.outcomes.classes.performance import Performance


MAIN_FIGURE = ("roc", "confusion", "calibration")


def _performance(judged: Judged) -> Performance:
    return figures.performance_of(judged, calls=False)


def subject(judged: Judged) -> str:
    """``late against early``, or ``5 classes``."""
    classes = judged.outcome.classes
    return f"{classes[1]} against {classes[0]}" if len(classes) == 2 else f"{len(classes)} classes"


def census(judged: Judged) -> str:
    """The patients of each class. One who gave samples of two counts in both."""
    found = _performance(judged)
    sizes = [f"{n:,} {name}" for name, n in zip(found.classes, found.n_patients, strict=True)]
    if len(sizes) > 6:
        sizes = [f"{len(sizes)} classes of {min(found.n_patients):,} to {max(found.n_patients):,}"]
    in_several = sum(found.n_patients) > judged.cohort.patients.nunique()
    return listed(sizes, 6) + ("; some are in more than one class" if in_several else "")


def numbers(judged: Judged) -> list[Number]:
    """Of two classes, each is named beside its rate."""
    found = _performance(judged)
    rates = {"Balanced accuracy": found.balanced_accuracy, "Accuracy": found.accuracy}
    if len(found.classes) == 2:
        rates = {
            f"Sensitivity ({found.classes[1]})": found.sensitivity,
            f"Specificity ({found.classes[0]})": found.specificity,
        }
    title = "AUC within batches" if judged.within_batches else "AUC"
    return [Number(title, found.auc), *(Number(*rate, percent) for rate in rates.items())]


def sections(judged: Judged) -> list[Section]:
    """Discrimination, and then whatever needs probabilities."""
    found = _performance(judged)
    blocks: list[Exhibit | Listing] = [_roc(judged)] if found.auc.known else []
    if found.has_calls:
        blocks.append(_confusion(judged))
    first = Section("performance", "How well it works", [*blocks, *of_calls(found)])
    if not found.curves:
        return [first]
    mix = "this mix of classes: " + listed(
        (
            f"{percent(share)} {name}"
            for name, share in zip(found.classes, found.prevalence, strict=True)
        ),
        6,
    )
    if len(found.classes) == 2:
        mix = f"that {percent(found.prevalence[1])} of patients are {found.classes[1]}"
    text = f"Probabilities and predictive values assume {mix}."
    if isinstance(judged, Result) and not judged.recipe.prevalence:
        text += " That is this study's own mix; for another, give `prevalence=`."
    return [first, Section("probabilities", "Probabilities", _of_probabilities(judged), text)]


def _roc(judged: Judged) -> Exhibit:
    found = _performance(judged)
    legend = "Each class against the rest, with its area under the curve (AUC), and their mean."
    if len(found.classes) == 2:
        legend = f"Sensitivity is for {found.classes[1]}, and specificity for {found.classes[0]}."
        if found.has_calls:
            legend += " The dot is what the panel's threshold achieved."
    legend += " The diagonal is chance."
    if found.roc_within_batches:
        legend += (
            " The solid curve uses one threshold for all batches, as the calls do; the dashed one "
            "compares samples within a batch only."
        )
    elif judged.within_batches:
        legend += " Curves compare samples within a batch only, unlike the calls."
    if judged.cross_validated:
        pooled = area((found.roc_within_batches or found.roc).area)
        legend += f" The AUC is the mean over folds; pooled as drawn, their area is {pooled}."
    return Exhibit("roc", "ROC curve", partial(figures.roc, judged), legend)


def _confusion(judged: Judged) -> Exhibit:
    found = _performance(judged)
    legend = "The patients of each class, by what they were called; shading is their share of it."
    if len(found.classes) > figures.MOST_FULLY_LABELLED:
        legend += " Cells under 5% have no number."
    if judged.n_repeats > 1:
        legend += " Counts are means over the repeats, rounded to whole patients."
    return Exhibit("confusion", "Confusion matrix", partial(figures.confusion, judged), legend)


def _of_probabilities(judged: Judged) -> list[Exhibit]:
    found = _performance(judged)
    two = len(found.classes) == 2
    rare = two and found.prevalence[1] < figures.RARE
    calibrated = "Patients are binned by probability; on the diagonal, it means what it says."
    if rare:
        calibrated += " Axes are logarithmic, and a share of 0 is drawn at the foot."
    calibrated += f" {_calibration(found)}"
    benefit = "True positives per patient, less false ones weighted by the threshold's odds. " + (
        "The panel is worth using at thresholds where its line is the highest."
        if two
        else "Each class is against the rest; below zero, acting on the panel does harm."
    )
    precision = f"Average precision is {with_interval(found.average_precision)}."
    if two:
        precision += " The dashed line is chance."
    exhibits = [
        Exhibit(draw.__name__, title, partial(draw, judged), legend)
        for draw, title, legend in (
            (figures.calibration, "Calibration", calibrated),
            (figures.decision_curve, "Decision curve", benefit),
            (figures.precision_recall, "Precision and recall", precision),
        )
    ]
    if not isinstance(judged, Result):
        return exhibits
    legend = "Dots are samples, from the first repeat."
    if two:
        legend += f" The final panel calls {found.classes[1]} from the dashed line upwards."
    draw = partial(figures.probabilities, judged)
    return [Exhibit("probabilities", "Out-of-fold probabilities", draw, legend), *exhibits]


def _calibration(found: Performance) -> str:
    brier = with_interval(found.brier, significant)
    line = ""
    if found.calibration_slope.known:
        line = (
            f"The calibration slope is {with_interval(found.calibration_slope, fixed)} and the "
            f"intercept {with_interval(found.calibration_intercept, fixed)}; 1 and 0 are ideal. "
        )
    return line + (
        f"The Brier score is {brier}, against {significant(found.brier_of_prevalence)} from the "
        "mix of classes alone."
    )


def answers(result: Result) -> dict[str, str]:
    """For the checklist and the equation."""
    found, calibration = _performance(result), cast("ClassCalibration", result.panel.calibration)
    classes, two = found.classes, len(found.classes) == 2
    rule = "the class with the highest score, which is the most probable if all are equally common"
    score = (
        "A sample is called the class with the highest score. A class's probability is its share"
        " of the sum of prevalence \N{MULTIPLICATION SIGN} exp(score)."
    )
    if two:
        aim = "to weigh errors in the two classes equally"
        if target := calibration.target:
            aim = f"for a {target.name} of {percent(target.share)}"
        cut = significant(calibration.probability_threshold, 3)
        rule = (
            f"{classes[1]} from a probability of {cut}, a threshold set on training samples {aim}"
        )
        odds = significant(calibration.prevalence[0] / calibration.prevalence[1], 5)
        least = significant(calibration.threshold, 5)
        score = (
            f"A sample is called {classes[1]} if its score is {least} or "
            f"more. Its probability is 1 / (1 + {odds} \N{MULTIPLICATION SIGN} "
            f"exp(\N{MINUS SIGN}score)) at a prevalence of {percent(calibration.prevalence[1])}."
        )
    shown = "; ".join(
        f"{one.title} {with_interval(one.estimate, one.write)}" for one in numbers(result)
    )
    rates = (
        "sensitivity, specificity, PPV, NPV and likelihood ratios" if two else "each class's rates"
    )
    return {
        "outcome": f"The column {result.panel.label}: {listed(classes, 30)}.",
        "measures": f"AUC with ROC curves, {rates}, calibration, the Brier score and net benefit.",
        "output": f"A probability for each class, and a call: {rule}.",
        "performance": f"Out of fold, with 95% intervals: {shown}. {_calibration(found)}",
        "balance": _BALANCE[result.recipe.balance],
        "score": score,
    }


_BALANCE = {
    "weights": "Classes were weighted equally in training; probabilities were then recalibrated.",
    "oversample": "Smaller classes were oversampled in training; probabilities were recalibrated.",
    "none": "Classes were not reweighted in training.",
}


def of_calls(found: Performance) -> list[Listing]:
    """Whichever of the tables the evaluation has the numbers for."""
    if len(found.classes) > 2:
        return [by_class(found)]
    listings = [_at_the_threshold(found)] if found.has_calls else []
    if any(one.known for one in found.sensitivities.values()):
        listings.append(_at_specificities(found))
    return listings


def by_class(found: Performance) -> Listing:
    """Each class against the rest."""
    slopes = {own.name: own for own in found.curves}
    rows = []
    for at, name in enumerate(found.classes):
        row = {"Class": name, "Patients": cell(found.n_patients[at])}
        if found.class_auc:
            row["AUC"] = with_interval(found.class_auc[at])
        if found.has_calls:
            row["Sensitivity"] = with_interval(found.class_accuracy[at], percent)
            row["PPV"] = with_interval(found.predictive_values[at], percent)
        if found.class_auc and name in slopes:
            row["Calibration slope"] = with_interval(slopes[name].calibration_slope, fixed)
            row["Intercept"] = with_interval(slopes[name].calibration_intercept, fixed)
        rows.append(row)
    return Listing("Each class against the rest", rows)


def by_study(table: pd.DataFrame, outcome: Outcome) -> Listing:
    """The headline in each study and, of two classes, the rates at the panel's threshold."""
    rows = []
    for name, study in zip(
        _distinct_parts(list(table["study"])), table.to_dict("records"), strict=True
    ):
        row = {"Study": name, "Patients": cell(study["n_patients"])}
        headline = Estimate(study["value"], study["low"], study["high"])
        row[outcome.measure.name] = with_interval(headline)
        for rate in ("sensitivity", "specificity"):
            if rate in study:
                estimate = Estimate(study[rate], study[f"{rate}_low"], study[f"{rate}_high"])
                row[rate.capitalize()] = with_interval(estimate, percent)
        rows.append(row)
    return Listing("Each study", rows, "With 95% intervals. A dash means too few patients.")


def _distinct_parts(paths: Sequence[str]) -> list[str]:
    """Studies are named by their files, of which the folders and name that all share are dropped.

    >>> _distinct_parts(["data/a/counts.csv", "data/b/counts.csv"])
    ['a', 'b']
    """
    split = [PurePath(path).parts for path in paths]
    shared = set.intersection(*map(set, split))
    short = ["/".join(part for part in parts if part not in shared) for parts in split]
    return short if all(short) and len(set(short)) == len(short) else list(paths)


def _at_the_threshold(found: Performance) -> Listing:
    negative, positive = found.classes
    rates = {
        f"Sensitivity ({positive})": with_interval(found.sensitivity, percent),
        f"Specificity ({negative})": with_interval(found.specificity, percent),
        "PPV": with_interval(found.ppv, _finer),
        "NPV": with_interval(found.npv, _finer),
        "Positive likelihood ratio": with_interval(found.positive_likelihood_ratio, ratio),
        "Negative likelihood ratio": with_interval(found.negative_likelihood_ratio, ratio),
        "Balanced accuracy": with_interval(found.balanced_accuracy, percent),
    }
    return Listing(
        "At the panel's threshold",
        [{"Measure": name, "Estimate (95% interval)": text} for name, text in rates.items()],
        f"PPV and NPV are for a prevalence of {percent(found.prevalence[1])}.",
    )


def _finer(share: float) -> str:
    """At a low prevalence, whole percentages would say little."""
    return f"{share:.1%}" if 0.01 <= share < 0.1 else percent(share)


def _at_specificities(found: Performance) -> Listing:
    negative, positive = found.classes
    rows = [
        {
            f"Specificity ({negative})": percent(specificity),
            f"Sensitivity ({positive})": with_interval(sensitivity, percent),
        }
        for specificity, sensitivity in found.sensitivities.items()
    ]
    note = "Points of the ROC curve, whose thresholds are placed among these very patients."
    if not all(one.known for one in found.sensitivities.values()):
        note += f" A dash means too few {negative} patients to place it."
    return Listing("At high specificity", rows, note)
