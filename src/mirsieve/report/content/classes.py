"""What a report shows of two or more classes: the `sections.View` of that outcome."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from mirsieve.core.wording import listed
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.results import Result
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.report.content.blocks import Exhibit, Listing, Number, ReportSection, numbers_in_words
from mirsieve.report.figures import classes as figures
from mirsieve.report.formatting import area, cell, fixed, percent, ratio, significant, with_interval

if TYPE_CHECKING:
    from mirsieve.outcomes.classes.performance import Performance


MAIN_FIGURE: tuple[str, ...] = ("roc", "confusion", "calibration")


# What the checklist says of each value of the option `balance`.
_BALANCE = {
    "weights": "Classes were weighted equally in training; probabilities were then recalibrated.",
    "oversample": "Smaller classes were oversampled in training; probabilities were recalibrated.",
    "none": "Classes were not reweighted in training.",
}


def _performance(judged: Judged) -> Performance:
    return figures.performance_of(judged, calls=False)


def subject(judged: Judged) -> str:
    """``late against early``, or ``5 classes``."""
    classes = judged.outcome.classes
    return f"{classes[1]} against {classes[0]}" if len(classes) == 2 else f"{len(classes)} classes"


def outcome_summary(judged: Judged) -> str:
    """The patients of each class. One who gave samples of two counts in both."""
    performance = _performance(judged)
    counts = performance.n_patients
    sizes = [f"{n:,} {name}" for name, n in zip(performance.classes, counts, strict=True)]
    if len(sizes) > 6:
        sizes = [f"{len(sizes)} classes of {min(counts):,} to {max(counts):,}"]
    in_several = sum(counts) > judged.cohort.patients.nunique()
    return listed(sizes, 6) + ("; some are in more than one class" if in_several else "")


def numbers(judged: Judged) -> list[Number]:
    """The AUC, with sensitivity and specificity or, of more classes, two kinds of accuracy."""
    performance = _performance(judged)
    rates = {"Balanced accuracy": performance.balanced_accuracy, "Accuracy": performance.accuracy}
    if len(performance.classes) == 2:
        rates = {
            f"Sensitivity ({performance.classes[1]})": performance.sensitivity,
            f"Specificity ({performance.classes[0]})": performance.specificity,
        }
    title = f"AUC within {judged.cohort.batch_words[1]}" if judged.within_batches else "AUC"
    return [Number(title, performance.auc), *(Number(*rate, percent) for rate in rates.items())]


def sections(judged: Judged) -> list[ReportSection]:
    """Discrimination, and then whatever needs probabilities."""
    performance = _performance(judged)
    blocks: list[Exhibit | Listing] = [_roc(judged)] if performance.auc.known else []
    if performance.has_calls:
        blocks.append(_confusion(judged))
    blocks += _rate_listings(performance)
    first = ReportSection("performance", "How well it works", blocks, gist="ROC curve and rates")
    if not performance.curves:
        return [first]
    if len(performance.classes) == 2:
        mix = f"that {percent(performance.prevalence[1])} of patients are {performance.classes[1]}"
    else:
        shares = zip(performance.prevalence, performance.classes, strict=True)
        mix = "this mix of classes: " + listed([f"{percent(p)} {name}" for p, name in shares], 6)
    text = f"Probabilities and predictive values assume {mix}."
    if isinstance(judged, Result) and not judged.recipe.prevalence:
        text += " That is this study's own mix; for another, give `prevalence=`."
    exhibits, gist = _probability_exhibits(judged), "Calibration and net benefit"
    return [first, ReportSection("probabilities", "Probabilities", exhibits, text, gist=gist)]


def _roc(judged: Judged) -> Exhibit:
    performance = _performance(judged)
    legend = "Each class against the rest, with its area under the curve (AUC), and their mean."
    if len(performance.classes) == 2:
        negative, positive = performance.classes
        legend = f"Sensitivity is for {positive}, and specificity for {negative}."
        if performance.has_calls:
            legend += " The dot is what the panel's threshold achieved."
    legend += " The diagonal is chance."
    batch, batches = judged.cohort.batch_words
    if performance.roc_within_batches:
        legend += (
            f" The solid curve uses one threshold for all {batches}, as the calls do; the dashed "
            f"one compares samples within a {batch} only."
        )
    elif judged.within_batches:
        legend += f" Curves compare samples within a {batch} only, unlike the calls."
    if judged.cross_validated:
        pooled = area((performance.roc_within_batches or performance.roc).area)
        legend += f" The AUC is the mean over folds; pooled as drawn, their area is {pooled}."
    return Exhibit("roc", "ROC curve", partial(figures.roc, judged), legend)


def _confusion(judged: Judged) -> Exhibit:
    performance = _performance(judged)
    legend = "The patients of each class, by what they were called; shading is their share of it."
    if len(performance.classes) > figures.MOST_FULLY_LABELLED:
        legend += " Cells under 5% have no number."
    if judged.n_repeats > 1:
        legend += " Counts are means over the repeats, rounded to whole patients."
    return Exhibit("confusion", "Confusion matrix", partial(figures.confusion, judged), legend)


def _probability_exhibits(judged: Judged) -> list[Exhibit]:
    """The figures that need probabilities, with their legends."""
    performance = _performance(judged)
    is_binary = len(performance.classes) == 2
    is_rare = is_binary and performance.prevalence[1] < figures.RARE
    calibrated = "Patients are grouped by predicted probability; the diagonal is ideal."
    if is_rare:
        calibrated += " Axes are logarithmic, and a share of 0 is drawn at the foot."
    calibrated += f" {_calibration_in_words(performance)}"
    benefit = "True positives per patient, less false ones weighted by the threshold's odds. " + (
        "The panel is worth using at thresholds where its line is the highest."
        if is_binary
        else "Each class is against the rest; below zero, acting on the panel does harm."
    )
    precision = f"Average precision is {with_interval(performance.average_precision)}."
    if is_binary:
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
    if is_binary:
        legend += f" The final panel calls {performance.classes[1]} from the dashed line upwards."
    draw = partial(figures.probabilities, judged)
    return [Exhibit("probabilities", "Out-of-fold probabilities", draw, legend), *exhibits]


def _calibration_in_words(performance: Performance) -> str:
    """The calibration slope, intercept and Brier score, in sentences."""
    text = ""
    if performance.calibration_slope.known:
        slope = with_interval(performance.calibration_slope, fixed)
        intercept = with_interval(performance.calibration_intercept, fixed)
        text = (
            f"The calibration slope is {slope} and the intercept {intercept}; 1 and 0 are ideal. "
        )
    brier = with_interval(performance.brier, significant)
    baseline = significant(performance.brier_of_prevalence)
    return f"{text}The Brier score is {brier}, against {baseline} from prevalence alone."


def _rate_listings(performance: Performance) -> list[Listing]:
    """The tables of rates for which the evaluation has the numbers."""
    if len(performance.classes) > 2:
        return [by_class(performance)]
    listings = [_at_the_threshold(performance)] if performance.has_calls else []
    if any(estimate.known for estimate in performance.sensitivities.values()):
        listings.append(_at_specificities(performance))
    return listings


def _at_the_threshold(performance: Performance) -> Listing:
    """The rates of two classes at the panel's own threshold."""
    negative, positive = performance.classes
    rates = {
        f"Sensitivity ({positive})": with_interval(performance.sensitivity, percent),
        f"Specificity ({negative})": with_interval(performance.specificity, percent),
        "PPV": with_interval(performance.ppv, _fine_percent),
        "NPV": with_interval(performance.npv, _fine_percent),
        "Positive likelihood ratio": with_interval(performance.positive_likelihood_ratio, ratio),
        "Negative likelihood ratio": with_interval(performance.negative_likelihood_ratio, ratio),
        "Balanced accuracy": with_interval(performance.balanced_accuracy, percent),
    }
    return Listing(
        "At the panel's threshold",
        [{"Measure": name, "Estimate (95% interval)": text} for name, text in rates.items()],
        f"PPV and NPV are for a prevalence of {percent(performance.prevalence[1])}.",
    )


def _fine_percent(share: float) -> str:
    """A share with a decimal from 1% to 10%, where a PPV at low prevalence often lies."""
    return f"{share:.1%}" if 0.01 <= share < 0.1 else percent(share)


def _at_specificities(performance: Performance) -> Listing:
    """The sensitivity at each of some high specificities."""
    negative, positive = performance.classes
    rows = [
        {
            f"Specificity ({negative})": percent(specificity),
            f"Sensitivity ({positive})": with_interval(sensitivity, percent),
        }
        for specificity, sensitivity in performance.sensitivities.items()
    ]
    note = "Points of the ROC curve, whose thresholds are placed among these very patients."
    if not all(estimate.known for estimate in performance.sensitivities.values()):
        note += f" A dash means too few {negative} patients to place it."
    return Listing("At high specificity", rows, note)


def by_class(performance: Performance) -> Listing:
    """Each class against the rest."""
    curves_by_class = {curves.name: curves for curves in performance.curves}
    rows = []
    for position, name in enumerate(performance.classes):
        row = {"Class": name, "Patients": cell(performance.n_patients[position])}
        if performance.class_auc:
            row["AUC"] = with_interval(performance.class_auc[position])
        if performance.has_calls:
            row["Sensitivity"] = with_interval(performance.class_accuracy[position], percent)
            row["Predictive value"] = with_interval(
                performance.predictive_values[position], percent
            )
        if performance.class_auc and name in curves_by_class:
            row["Calibration slope"] = with_interval(curves_by_class[name].calibration_slope, fixed)
            row["Intercept"] = with_interval(curves_by_class[name].calibration_intercept, fixed)
        rows.append(row)
    note = (
        "Sensitivity is the share of a class that is called so; predictive value is the share of "
        "its calls that are right."
    )
    return Listing("Each class against the rest", rows, note if performance.has_calls else "")


def answers(result: Result) -> dict[str, str]:
    """Sentences for the checklist, by fact, and under ``score`` how to read the equation."""
    performance = _performance(result)
    if len(performance.classes) == 2:
        rates = "sensitivity, specificity, PPV, NPV and likelihood ratios"
        rule, score = _threshold_in_words(result)
    else:
        rates = "each class's rates"
        rule = (
            "the class with the highest score, which is the most probable if all are equally common"
        )
        score = (
            "A sample is called the class with the highest score. A class's probability is its"
            " share of the sum of prevalence \N{MULTIPLICATION SIGN} exp(score)."
        )
    estimates = f"{numbers_in_words(numbers(result))}. {_calibration_in_words(performance)}"
    return {
        "outcome": f"The column {result.panel.label}: {listed(performance.classes, 30)}.",
        "measures": f"AUC with ROC curves, {rates}, calibration, the Brier score and net benefit.",
        "output": f"A probability for each class, and a call: {rule}.",
        "performance": f"Out of fold, with 95% intervals: {estimates}",
        "balance": _BALANCE[result.recipe.balance],
        "score": score,
    }


def _threshold_in_words(result: Result) -> tuple[str, str]:
    """How one of two classes is called: from the probability, and from the equation's score."""
    positive = _performance(result).classes[1]
    calibration = cast("ClassCalibration", result.panel.calibration)
    aim = "to weigh errors in the two classes equally"
    if target := calibration.target:
        aim = f"for a {target.name} of {percent(target.share)}"
    cut = significant(calibration.probability_threshold, 3)
    rule = f"{positive} from a probability of {cut}, a threshold set on training samples {aim}"
    odds = significant(calibration.prevalence[0] / calibration.prevalence[1], 5)
    least = significant(calibration.threshold, 5)
    factor = "" if odds == "1" else f"{odds} \N{MULTIPLICATION SIGN} "
    score = (
        f"A sample is called {positive} if its score is {least} or "
        f"more. Its probability is 1 / (1 + {factor}"
        f"exp(\N{MINUS SIGN}score)) at a prevalence of {percent(calibration.prevalence[1])}."
    )
    return rule, score
