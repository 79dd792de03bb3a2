"""Tables of how well classes were called."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from mirsieve.core.estimate import Estimate
from mirsieve.report.formatting import cell, fixed, percent, ratio, with_interval
from mirsieve.report.view import Listing

if TYPE_CHECKING:
    import pandas as pd

    from mirsieve.outcomes.base import Outcome
    from mirsieve.outcomes.classes.performance import Performance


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
