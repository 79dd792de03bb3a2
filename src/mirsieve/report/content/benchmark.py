"""A benchmark's figures and tables with their legends, for its page or for a manuscript."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from mirsieve.evaluate.benchmark.scorecard import NotScored, Scorecard
from mirsieve.evaluate.benchmark.summary import AcrossCohorts, Conclusion
from mirsieve.evaluate.random_signatures import LEVEL, N_RANDOM
from mirsieve.report.content.blocks import Exhibit, Listing, ReportSection
from mirsieve.report.figures import benchmark as figures
from mirsieve.report.formatting import (
    NONE,
    area,
    heading,
    percent,
    ratio,
    signed,
    significant,
    with_interval,
)

if TYPE_CHECKING:
    from mirsieve.evaluate.benchmark.result import Benchmark

CONCLUSIONS: dict[Conclusion, str] = {
    "holds": "Holds in these cohorts",
    "in one cohort": "Works in one cohort",
    "informative if refitted": "Informative if refitted",
    "not above random": "Not shown to beat random",
    "above chance on average": "Above chance on average",
    "in some cohorts": "Above chance in some",
    "not shown": "Not shown to beat chance",
    "not tested": "No independent cohort",
}


def benchmark_sections(result: Benchmark) -> list[ReportSection]:
    """What follows the forest plot: the comparison, and any test of added value."""
    added_value = added_value_section(result)
    return [comparison_section(result), *([added_value] if added_value else [])]


def forest_exhibit(result: Benchmark) -> Exhibit:
    """The reference and the best signatures, cohort by cohort."""
    legend = f"The {result.measure.name} with its 95% interval. The dashed line is chance."
    if any(across.summary.prediction.known for across in result.results.values()):
        legend += " The line for a new cohort is the 95% prediction interval."
    return Exhibit("forest", "Cohort by cohort", partial(figures.signature_forest, result), legend)


def grid_exhibit(result: Benchmark) -> Exhibit:
    """Every signature in every cohort."""
    legend = (
        f"The {result.measure.name}, shaded where its 95% interval is above chance. A star marks "
        f"one that beats {N_RANDOM:,} random signatures of its size at p < {LEVEL:g}. Figures in "
        "brackets are not pooled, and a dash could not be scored."
    )
    return Exhibit("grid", "Signatures by cohorts", partial(figures.signature_grid, result), legend)


def comparison_section(result: Benchmark) -> ReportSection:
    """The grid and the summaries over cohorts; with several signatures, their differences."""
    blocks: list[Exhibit | Listing] = [grid_exhibit(result)]
    if any(difference.by_cohort for difference in result.paired):
        legend = (
            "Paired on the same patients, with 95% intervals. A pooled difference is over the "
            f"cohorts independent of both. Left of the dashed line, {result.reference} is ahead."
        )
        draw = partial(figures.difference_forest, result)
        blocks.append(Exhibit("differences", f"Against {result.reference}", draw, legend))
    if len(result.cohorts) > 1:
        blocks.append(pooled_listing(result))
    return ReportSection("comparison", "Head to head", blocks)


def pooled_listing(result: Benchmark) -> Listing:
    """A row for each signature, the best first."""
    rows = []
    for across in figures.ranked(result):
        summary, n_cohorts = across.summary, len(across.independent)
        new = (
            " to ".join(map(area, summary.prediction.limits)) if summary.prediction.known else NONE
        )
        beats_random = f"{across.n_beats_random} of {across.n_placed}"
        rows.append(
            {
                "Signature": across.name,
                heading(result.measure.name): with_interval(summary.estimate),
                "I²": percent(summary.i2),
                "A new cohort": new,
                "Beats chance": f"{across.n_above_chance} of {n_cohorts}" if n_cohorts else NONE,
                "Beats random": beats_random if across.n_placed else NONE,
                "Conclusion": CONCLUSIONS[across.conclusion],
            }
        )
    note = (
        "Random-effects summaries with 95% intervals. I² is the share of the variation between "
        "cohorts that is not chance. A prediction interval for a new cohort takes three cohorts."
    )
    return Listing("Over the independent cohorts", rows, note)


def added_value_section(result: Benchmark) -> ReportSection | None:
    """What each signature adds to the clinical variables, if any were named."""
    rows = [
        {
            "Signature": across.name,
            "Cohort": f"{cohort} (not pooled)" if cohort in across.set_aside else cohort,
            "Adjusted for": ", ".join(card.covariates),
            f"{heading(card.outcome.terms.effect)} per SD": with_interval(card.added.effect, ratio),
            "p": significant(card.added.p_value),
            f"Change in {result.measure.name}": with_interval(card.gain, signed),
            "Adds": "cannot be tested"
            if card.added.reason
            else "yes"
            if card.added.adds
            else "not shown",
        }
        for across in figures.ranked(result)
        for cohort, card in across.scored.items()
        if card.added is not None
    ]
    note = (
        "The score test decides whether a signature adds. The change is that of a cross-validated "
        "regression on the clinical variables when the score joins it; it is not given for scores "
        "that are themselves out of fold."
    )
    listing = Listing("With the clinical variables held equal", rows, note)
    return ReportSection("covariates", "What they add", [listing]) if rows else None


def cohort_listing(result: Benchmark, across: AcrossCohorts) -> Listing:
    """One signature in each cohort where it was scored."""
    gaps = next((each.by_cohort for each in result.paired if each.signature == across.name), {})
    rows = []
    for cohort, card in across.scored.items():
        row = {
            "Cohort": cohort,
            "Patients": f"{card.n_patients:,}",
            "Scored": card.account.scoring,
            heading(result.measure.name): with_interval(card.figure),
            "p among random": NONE if math.isnan(p := card.among_random.p) else significant(p),
            "Weight absent": percent(card.account.absent_share),
        }
        if across.name != result.reference:
            gap = with_interval(gaps[cohort], signed) if cohort in gaps else NONE
            row[f"Less {result.reference}"] = gap
        rows.append(row)
    return Listing("", rows)


def how_applied(across: AcrossCohorts, cohort: str) -> str:
    """On which scale, what stood for its members, and why it is not scored or pooled there."""
    result: Scorecard | NotScored = across.results[cohort]
    if isinstance(result, NotScored):
        return f"Not scored. {result.reason}"
    why = [f"Not pooled: {across.set_aside[cohort]}."] if cohort in across.set_aside else []
    within = ["Samples are compared within batches."] if result.within_batches else []
    return " ".join([*why, *result.account.sentences, *within])
