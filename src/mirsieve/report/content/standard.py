"""The standard tables of a biomarker paper, as sections of a report and as a journal prints them.

Each function takes a fit or a validation, and gives None where its table does not apply.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.bench import MOST_MISMATCHES
from mirsieve.evaluate.detection import SPECIFICITY
from mirsieve.evaluate.markers import BestSingle, concordance_key
from mirsieve.evaluate.results import Checked
from mirsieve.report.content.blocks import Exhibit, Listing, ReportSection
from mirsieve.report.figures import standard as figures
from mirsieve.report.formatting import (
    NONE,
    area,
    cell,
    display_names,
    fixed,
    heading,
    is_paired,
    p_cell,
    percent,
    ratio,
    signed,
    significant,
    with_ci,
    with_interval,
)

Line = Mapping[Any, Any]  # a row of one of the tables

_ABBREVIATIONS = {"odds ratio": "OR", "hazard ratio": "HR"}
_RANK_TESTS = (
    "P values are from the Kruskal-Wallis test or, for a continuous variable, from Spearman's "
    "correlation with its undivided values."
)
_NO_ESTIMATE = "A dash means not estimable, as when outcomes are completely separated."


def standard_sections(result: Checked) -> list[ReportSection]:
    """The sections that apply, in the order that they are read."""
    made_of = {
        each_marker_section: {"markers"},
        detection_section: {"detection"},
        regression_section: {"regression"},
        prognosis_section: {"within_stage", "score_by_clinical"},
        nomogram_section: {"nomogram"},
        bench_section: {"noise"},
    }
    tables = result.standard.tables()  # a published signature has only some
    sections = (make(result) for make, names in made_of.items() if names & tables.keys())
    return [section for section in sections if section]


def _section(
    key: str, title: str, gist: str, *blocks: Exhibit | Listing | None, text: str = ""
) -> ReportSection | None:
    """A section of those ``blocks`` that exist; None if none does."""
    present = [block for block in blocks if block]
    return ReportSection(key, title, present, text, gist=gist) if present else None


def _estimate(line: Line, name: str, write: Callable[[float], str] = ratio) -> str:
    return with_interval(Estimate(line[name], line[f"{name}_low"], line[f"{name}_high"]), write)


def _effect_name(result: Checked) -> str:
    effect = result.outcome.terms.effect
    return _ABBREVIATIONS.get(effect, effect)


def _design_note(result: Checked) -> str:
    """What a table's regressions allow for, and what they do not."""
    strata = "cohort" if result.cohort.batches_are_studies else "batch"
    note = f" All estimates are stratified by {strata}." if result.within_batches else ""
    return note + " Pairing within patients is not modelled." * is_paired(result.cohort)


# Each marker


def each_marker_section(result: Checked) -> ReportSection | None:
    """The table of markers, and the panel against the best of them."""
    gist, measure = "Each one's own figures", result.outcome.terms.concordance
    if best := _best_single(result):
        gist = f"Best alone: {measure} {area(best.single.value)}; together {area(best.panel.value)}"
    listing = marker_listing(result)
    return _section("each_marker", "Each marker", gist, listing, text=best_single_in_words(result))


def _best_single(result: Checked) -> BestSingle | None:
    return result.standard.best_single if "best_single" in result.standard.tables() else None


def best_single_in_words(result: Checked) -> str:
    """The panel against its best single marker, claiming only what the interval shows."""
    if (best := _best_single(result)) is None:
        return ""
    marker, n_chosen = next(iter(best.chosen.items()))
    (name,) = display_names(result.cohort, [marker])
    which = f"chosen in development ({name})"
    if result.cross_validated:
        n_folds = sum(best.chosen.values())
        which = f"chosen within each training set ({name} in {n_chosen} of {n_folds})"
    conclusion = "The panel was not shown to outperform a single marker."
    if best.gain.low > 0:
        conclusion = "The panel outperformed the single marker."
    elif best.gain.high < 0:
        conclusion = "The single marker outperformed the panel."
    return (
        f"The {result.outcome.terms.concordance} of the best single marker, {which}, was "
        f"{with_ci(best.single)}, against {area(best.panel.value)} for the miRNAs together; the "
        f"gain from combining them was {with_ci(best.gain, signed)}. {conclusion}"
    )


def marker_listing(result: Checked) -> Listing:
    """Each marker's fold change, AUC or C, and crude and adjusted effect."""
    table, effect, rows = result.standard.markers, _effect_name(result), []
    measure = f"{heading(result.outcome.terms.concordance)} (95% CI)"
    for line in table.to_dict("records"):
        row = {"Marker": line["name"]}
        if len(result.outcome.classes) > 2:
            row["Contrast"] = f"{line['of']} versus {line['against']}"
        if "fold_change" in line:
            row["Fold change"] = ratio(line["fold_change"])
        elif "difference" in line:
            row["Difference"] = fixed(line["difference"], sign="+")
        row[measure] = _estimate(line, concordance_key(result.outcome), area)
        row |= {f"Crude {effect} (95% CI)": _estimate(line, "crude"), "P": p_cell(line["crude_p"])}
        if table["adjusted"].notna().any():
            row[f"Adjusted {effect} (95% CI)"] = _estimate(line, "adjusted")
            row["P, adjusted model"] = p_cell(line["adjusted_p"])
        rows.append(row)
    return Listing("Each marker alone", rows, " ".join(_marker_notes(result)))


def _adjusted_for(result: Checked) -> str:
    clinical = result.standard.clinical
    return (
        listed(clinical, 30) if clinical else str(result.standard.markers["adjusted_for"].iloc[0])
    )


def _marker_notes(result: Checked) -> Iterator[str]:
    table, outcome = result.standard.markers, result.outcome
    if table["picked_here"].any():
        which = "These markers" if table["picked_here"].all() else "Markers not named beforehand"
        yield f"{which} were picked on the same patients, so their estimates are optimistic."
    contrast = f", {' versus '.join(outcome.classes[::-1])}" if len(outcome.classes) == 2 else ""
    if len(outcome.classes) > 2:
        yield "Each marker is given for the two classes in which it differed most in development."
    if "fold_change" in table:
        yield f"Fold changes are ratios of geometric means{contrast}."
    elif "difference" in table:
        yield f"Differences are between means{contrast}, in the values' own units."
    yield (
        f"Each {outcome.terms.concordance} takes the marker in its direction in development"
        + ("." if result.cross_validated else ", so one below 0.5 means a reversal.")
    )
    yield f"{heading(outcome.terms.effect)}s are per standard deviation.{_design_note(result)}"
    adjusted_for = _adjusted_for(result)
    if table["adjusted"].notna().any():
        yield f"Adjustment is for {adjusted_for}."
    elif adjusted_for:
        yield f"Adjustment for {adjusted_for} failed: outcomes were separated, or too few."
    if table["crude"].isna().any() or 0 < table["adjusted"].count() < len(table):
        yield _NO_ESTIMATE


# Early detection


def detection_section(result: Checked) -> ReportSection | None:
    """Sensitivity by stage, and specificity by kind of control."""
    if (listing := detection_listing(result)) is None:
        return None
    table, ranges = result.standard.detection, []
    for rate, part in table.groupby("rate", sort=False):
        ranges.append(f"{rate} {percent(part['value'].min())} to {percent(part['value'].max())}")
    legend = f"{_threshold_in_words(result)} Lines are 95% intervals; patients are in brackets."
    exhibit = Exhibit("detection", "Detection", partial(figures.detection, result), legend)
    title = "By stage and kind of sample"
    return _section("detection", title, heading("; ".join(ranges)), exhibit, listing)


def detection_listing(result: Checked) -> Listing | None:
    """Each group's patients, rate of right calls, and AUC against the other class."""
    if (table := result.standard.detection).empty:
        return None
    rows = []
    for line in table.to_dict("records"):
        rate = with_interval(Estimate(line["value"], line["low"], line["high"]), percent)
        rows.append(
            {
                "Group": figures.stratum_name(line["column"], line["group"]),
                "Patients": cell(line["n_patients"]),
                **{
                    f"{heading(name)} (95% CI)": rate if name == line["rate"] else ""
                    for name in table["rate"].unique()
                },
                "AUC (95% CI)": _estimate(line, "auc", area),
            }
        )
    note = f"{_threshold_in_words(result)} An AUC is against all patients of the other class."
    return Listing("Detection in each group", rows, note)


def _threshold_in_words(result: Checked) -> str:
    if result.stacked.calls is None:
        return (
            "The panel's own threshold does not apply here, so one was placed among these "
            f"controls, for a specificity of {percent(SPECIFICITY)}."
        )
    if result.cross_validated:
        return "Every group has the same threshold, set in each fold without its test patients."
    return "Every group has the same threshold, the panel's own."


# Regression on the score and the clinical variables


def regression_section(result: Checked) -> ReportSection | None:
    """The univariable and multivariable Cox or logistic table."""
    title, gist = heading(result.outcome.terms.regression), "Each variable alone, and all together"
    return _section("regression", title, gist, regression_listing(result))


def regression_listing(result: Checked) -> Listing | None:
    """The score and each clinical variable, alone and in one model."""
    if (table := result.standard.regression).empty:
        return None
    effect, classes, rows = _effect_name(result), result.outcome.classes, []
    counts = {"Patients": "n_patients", "Events": "n_events"}
    if classes:
        counts = {f"{classes[0]}, n": "n_others", f"{classes[1]}, n": "n_events"}
    for line in table.to_dict("records"):
        name = figures.variable_name(line["variable"]) + (line["level"] and f": {line['level']}")
        is_reference = line["level"] and line["level"] == line["reference"]
        row = {"Variable": name} | {title: cell(line[key]) for title, key in counts.items()}
        for model, key, p in ("Uni", "crude", "P"), ("Multi", "adjusted", "P, multivariable"):
            row[f"{model}variable {effect} (95% CI)"] = (
                "Reference" if is_reference else _estimate(line, key)
            )
            row[p] = "" if is_reference else p_cell(line[f"{key}_p"])
        rows.append(row)
    n_complete = counted(int(table["adjusted_n_patients"].iloc[0]), "patient")
    note = (
        f"For a continuous variable, the {result.outcome.terms.effect} is per unit. The "
        f"multivariable model includes the {n_complete} with complete data.{_design_note(result)} "
        "P values are from Wald tests; added value is judged by a robust score test."
    )
    if result.cross_validated:
        note += " The score is cross-validated, and its CI and P value are widened accordingly."
    if any(NONE in row.values() for row in rows):
        note += f" {_NO_ESTIMATE}"
    title = f"Univariable and multivariable {result.outcome.terms.regression}"
    return Listing(title, rows, note)


# Prognosis


def prognosis_section(result: Checked) -> ReportSection | None:
    """The risk groups within each stage, and the score against each clinical variable."""
    curves = boxes = None
    if strata := figures.drawn_strata(result):
        columns = listed(dict.fromkeys(stratum.column for stratum in strata))
        legend = (
            f"Kaplan-Meier estimates with 95% bands, by {columns}. Risk groups are those of the "
            "whole cohort; no new cut point was chosen."
        )
        if len(strata) < len(result.standard.within_stage):
            legend += " The smallest groups are not drawn."
        draw = partial(figures.within_stage, result)
        curves = Exhibit(
            "within_stage", f"Survival by risk group and {columns}", draw, legend, wide=True
        )
    if associations := result.standard.associations:
        legend = (
            "Boxes show medians and quartiles; numbers of patients are in brackets. " + _RANK_TESTS
        )
        draw = partial(figures.score_by_clinical, result)
        boxes = Exhibit("score_by_clinical", "The score by clinical variable", draw, legend)
    linked = [association.variable for association in associations if association.p_value < 0.05]
    gist = f"The score goes with {listed(linked, 3)}" if linked else "The score in each group"
    blocks = curves, boxes, stage_listing(result), score_listing(result)
    return _section("clinical_groups", "Within clinical groups", gist, *blocks)


def stage_listing(result: Checked) -> Listing | None:
    """High against low risk within each stage."""
    lines = [stratum.line() for stratum in result.standard.within_stage]
    rows = [
        {
            "Group": figures.stratum_name(line["column"], line["group"]),
            "Low risk": f"{line['events_low']:,}/{line['n_low']:,}",
            "High risk": f"{line['events_high']:,}/{line['n_high']:,}",
            "HR (95% CI)": _estimate(line, "hazard_ratio"),
            "P": p_cell(line["log_rank_p"]),
        }
        for line in lines
    ]
    note = "Counts are events/patients. HRs are for high versus low risk; P is by log-rank test."
    if result.cross_validated:
        note += " CIs and P values are widened for cross-validation."
    return Listing("High versus low risk within clinical groups", rows, note) if rows else None


def score_listing(result: Checked) -> Listing | None:
    """The score's median and quartiles by each clinical variable, with a test."""
    rows = []
    for association in result.standard.associations:
        for number, line in enumerate(association.lines()):
            quartiles = Estimate(line["median"], line["lower_quartile"], line["upper_quartile"])
            rows.append(
                {
                    "Group": figures.stratum_name(line["variable"], line["group"]),
                    "Patients": cell(line["n_patients"]),
                    "Score, median (quartiles)": with_interval(quartiles, fixed),
                    "P": "" if number else p_cell(line["p_value"]),
                }
            )
    note = f"The miRNA score is in standard deviations. {_RANK_TESTS}"
    return Listing("The score against each clinical variable", rows, note) if rows else None


def nomogram_section(result: Checked) -> ReportSection | None:
    """The nomogram, its points, and the survival that their total predicts."""
    if (model := result.standard.nomogram) is None:
        return None
    legend = (
        "Read each variable's points on the top line, add them, and read survival below the total. "
        f"From the multivariable Cox model of these {counted(model.n_patients, 'patient')}; the "
        "nomogram itself has not been tested in others."
    )
    if model.left_out:
        legend += f" It leaves out {listed(model.left_out, 4)}, where nobody had the event."
    if (covariates := result.check("covariates")) and not covariates.summary["adds"]:
        legend += " The miRNA score was not shown to add to the other variables."
    if result.stacked.calls is None:
        legend += " The score is on this cohort's own scale."
    if result.panel.clinical:
        legend += (
            " The miRNA score is the panel's score with its clinical variables at their means."
        )
    exhibit = Exhibit("nomogram", "Nomogram", partial(figures.nomogram, result), legend, wide=True)
    chances = [
        {"Total points": f"{total:g}"}
        | {f"At {name}": percent(float(model.survival(total, name))) for name in model.hazards}
        for total in model.totals
    ]
    blocks = exhibit, nomogram_listing(result), Listing("Survival by total points", chances)
    return _section("nomogram", "Nomogram", "Points for the score and each variable", *blocks)


def nomogram_listing(result: Checked) -> Listing | None:
    """The points for each marked value of each variable."""
    if (model := result.standard.nomogram) is None:
        return None
    rows = [
        {
            "Variable": "" if number else figures.variable_name(scale.variable),
            "Value": figures.with_minus(value),
            "Points": fixed(points, 0),
        }
        for scale in model.scales
        for number, (value, points) in enumerate(scale.points.items())
    ]
    return Listing("Points of the nomogram", rows, "Interpolate between the values of a number.")


# The bench


def bench_section(result: Checked) -> ReportSection | None:
    """Members that one assay may confuse, and the cost of noise."""
    alike, noise, gist = result.standard.alike, result.standard.noise, []
    if len(alike):
        gist.append(f"{counted(len(alike), 'pair')} alike in sequence")
    figure = area(noise[concordance_key(result.outcome)].iloc[-1])
    unit = "cycle" if "cycles" in noise else "unit"
    gist.append(f"{result.outcome.terms.concordance} {figure} with a {unit} of noise")
    blocks = alike_listing(result), noise_listing(result)
    return _section("bench", "As an assay", heading("; ".join(gist)), *blocks)


def alike_listing(result: Checked) -> Listing | None:
    """The pairs of members with nearly the same sequence."""
    rows = [
        {
            "Members": f"{line['first']} and {line['second']}",
            "Bases apart": cell(line["mismatches"]),
        }
        for line in result.standard.alike.to_dict("records")
    ]
    note = (
        f"Their mature sequences overlap with at most {MOST_MISMATCHES} mismatches, so an assay "
        "for one may detect both. Test each assay on the other's synthetic RNA, or fit again "
        "with one of them excluded."
    )
    return Listing("Members alike in sequence", rows, note) if rows else None


def noise_listing(result: Checked) -> Listing:
    """The AUC or C, and the calls that change, at each level of simulated noise."""
    table, rows = result.standard.noise, []
    unit = str(table.columns[0])
    for line in table.to_dict("records"):
        row = {
            f"Noise, in {unit}": significant(line[unit]) if line[unit] else "None",
            heading(result.outcome.terms.concordance): fixed(
                line[concordance_key(result.outcome)], 3
            ),
        }
        if "calls_changed" in line:
            row["Reclassified"] = percent(line["calls_changed"])
        rows.append(row)
    note = (
        "Simulated Gaussian error with this standard deviation was added to each miRNA of each "
        "test sample. "
    )
    note += "A PCR cycle is one log2 unit." if unit == "cycles" else "A log2 unit is a PCR cycle."
    return Listing("With noise in the assay", rows, note)


# Methods


def standard_methods(result: Checked) -> str:
    """Sentences for a paper's Methods on the tables that apply."""
    tables, terms = result.standard.tables(), result.outcome.terms
    adjusted_for = _adjusted_for(result)
    adjusted = f", alone and adjusted for {adjusted_for}," if adjusted_for else ""
    sentences = [
        f"Each marker's {terms.effect} per standard deviation was estimated by {terms.regression}"
        f"{adjusted} with two-sided Wald tests."
    ]
    if "best_single" in tables:
        where = "within each training set" if result.cross_validated else "before validation"
        sentences.append(f"The panel was compared with its best single marker, chosen {where}.")
    if "detection" in tables:
        sentences.append("Sensitivity and specificity in clinical groups used one threshold.")
    if "score_by_clinical" in tables:
        sentences.append(
            "The score was related to clinical variables by Kruskal-Wallis and Spearman tests."
        )
    if "nomogram" in tables:
        sentences.append("The multivariable Cox model was drawn as a nomogram.")
    if "noise" in tables:
        unit = "log2 unit" if "cycles" in tables["noise"] else "unit"
        sentences.append(
            "Assay error was simulated by adding normal noise with a standard deviation of 0.25, "
            f"0.5 and 1 {unit} to each miRNA of the test samples."
        )
    return " ".join(sentences)
