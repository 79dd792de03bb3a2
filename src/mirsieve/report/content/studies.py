"""The parts of a page about stacked studies: each one's figure beside that of all."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.core.estimate import Estimate
from mirsieve.outcomes.base import Outcome
from mirsieve.report.content.blocks import Exhibit, Listing, ReportSection
from mirsieve.report.figures.studies import each_study, effects_by_study
from mirsieve.report.formatting import area, cell, display_names, fixed, percent, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.workflows.rank_result import RankResult

_LISTED = 15  # miRNAs in the table of a ranking


def studies_section(result: Result) -> ReportSection | None:
    """How a fit did in each of its studies; None unless it has several."""
    if (check := result.check("studies")) is None:
        return None
    table, name = check.tables["studies"], result.outcome.measure.name
    legend = f"The {name} in each study, with its 95% interval."
    if result.by_study:
        legend += (
            " Each was left out of the search that was tested on it. The interval of all allows "
            "for the variation between studies."
        )
    figure = Exhibit("each_study", f"The {name} by study", partial(each_study, result), legend)
    return ReportSection(
        "studies",
        "Does it work in each study?",
        [figure, _study_listing(table, result.outcome)],
        gist=f"{name} from {area(table['value'].min())} to {area(table['value'].max())}",
    )


def ranked_studies_section(result: RankResult) -> ReportSection | None:
    """Each study's effect beside the pooled one, for the top of a ranking of several studies."""
    if result.by_study is None:
        return None
    studies = sorted(set(result.by_study["study"]))
    top = result.table.head(_LISTED)
    rows = [
        {
            "miRNA": name,
            **{study: fixed(row[f"{result.effect}_{study}"]) for study in studies},
            "Pooled": with_interval(Estimate(row[result.effect], row["low"], row["high"]), fixed),
            "I²": percent(row["i2"]),
        }
        for name, row in zip(
            display_names(result.cohort, top.index), top.to_dict("records"), strict=True
        )
    ]
    note = (
        "I² is the share of the variation between the studies' estimates that is beyond chance. "
        "A dash means that a study does not measure or detect the miRNA. Where one study alone "
        "does, the interval is that study's, and says nothing of others."
    )
    figure = Exhibit(
        "effects_by_study",
        "The top of the ranking, study by study",
        partial(effects_by_study, result),
        "With 95% intervals. The pooled one is for the mean over studies like these, so it is wide "
        "where they are few or disagree.",
    )
    n_everywhere = int((result.table["n_studies"] == len(studies)).sum())
    return ReportSection(
        "studies",
        "Do the studies agree?",
        [figure, Listing(f"{result.effect_title} in each study", rows, note)],
        gist=f"{n_everywhere:,} of {len(result.table):,} miRNAs are in all {len(studies)} studies",
    )


def _study_listing(table: pd.DataFrame, outcome: Outcome) -> Listing:
    """Each study's rates at the panel's threshold or, where there are none, its headline."""
    rates = [rate for rate in ("sensitivity", "specificity") if rate in table]
    rows = []
    for study in table.to_dict("records"):
        row = {"Study": study["study"], "Patients": cell(study["n_patients"])}
        if not rates:
            headline = Estimate(study["value"], study["low"], study["high"])
            row[outcome.measure.name] = with_interval(headline)
        for rate in rates:
            estimate = Estimate(study[rate], study[f"{rate}_low"], study[f"{rate}_high"])
            row[rate.capitalize()] = with_interval(estimate, percent)
        rows.append(row)
    return Listing("Each study", rows, "With 95% intervals. A dash means too few patients.")
