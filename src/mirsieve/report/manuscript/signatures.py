"""The Results on published signatures: the panel beside each of them, and beside random ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mirsieve.core.wording import listed
from mirsieve.evaluate.benchmark.verdict import best_first
from mirsieve.evaluate.random_signatures import LEVEL, N_RANDOM
from mirsieve.report.content.benchmark import cohort_listing, forest_exhibit, pooled_listing
from mirsieve.report.formatting import NONE, area, p_cell, percent, signed, with_ci
from mirsieve.report.manuscript.claims import signature_claims
from mirsieve.report.manuscript.draft import Draft, ForAuthors, Table
from mirsieve.report.manuscript.wording import (
    called,
    figure_of,
    for_journal,
    sentence_case,
    table_of,
)
from mirsieve.workflows.run import PANEL

if TYPE_CHECKING:
    from mirsieve.evaluate.benchmark.result import Benchmark
    from mirsieve.evaluate.benchmark.summary import AcrossCohorts
    from mirsieve.evaluate.results import Result

_MOST_DESCRIBED = 3  # signatures in the text, the best first; the table has them all


def write_signature_results(draft: Draft, benchmark: Benchmark, fit: Result) -> None:
    """Each signature's figure, its difference from the panel, and what that shows."""
    has_signal = fit.verdict.status != "no evidence"
    rivals = [each for each in best_first(list(benchmark.results.values())) if each.name != PANEL]
    shown = [draft.cite(_signature_table(benchmark, fit.by_study))]
    figure = figure_of("The panel and other signatures in each cohort", [forest_exhibit(benchmark)])
    shown.append(draft.cite(figure))
    if any(len(each.independent) > 1 for each in benchmark.results.values()):
        title = "Random-effects summaries over the independent cohorts"
        shown.append(draft.cite(table_of(pooled_listing(benchmark), title, supplementary=True)))
    draft.subsection("Comparison with other signatures")
    draft.write(
        f"The panel was compared with {listed((rival.name for rival in rivals), 8)} on the same "
        f"patients ({', '.join(shown)}).",
        *(_figures(benchmark, rival) for rival in rivals[:_MOST_DESCRIBED]),
        *(_difference(benchmark, rival) for rival in rivals[:_MOST_DESCRIBED]),
        *(signature_claims(benchmark) if has_signal else ()),
        *(_among_random(each) for each in (benchmark.results[PANEL], *rivals[:_MOST_DESCRIBED])),
    )
    if benchmark.warnings:
        warnings = " ".join(map(for_journal, benchmark.warnings))
        draft.write(ForAuthors(f"resolve these findings, or report them. {warnings}"))


def _figures(benchmark: Benchmark, rival: AcrossCohorts) -> str:
    if not rival.scored:
        return f"The signature {rival.name} could not be scored in any cohort."
    figures = [
        f"{with_ci(card.figure)} in {called(name)}"
        + (f" (not pooled, as {rival.set_aside[name]})" if name in rival.set_aside else "")
        for name, card in rival.scored.items()
    ]
    refitted = ", with weights fitted by cross-validation," if rival.is_refitted else ""
    text = f"The {benchmark.measure.name} of {rival.name}{refitted} was {listed(figures, 30)}."
    if (summary := rival.summary).prediction.known:
        low, high = map(area, summary.prediction.limits)
        text += (
            f" Pooled, it was {with_ci(summary.estimate)}, with I² of {percent(summary.i2)} and a "
            f"95% prediction interval of {low} to {high}."
        )
    return text


def _difference(benchmark: Benchmark, rival: AcrossCohorts) -> str:
    paired = next((each for each in benchmark.paired if each.signature == rival.name), None)
    if paired is None or not paired.summary.estimate.known:
        return ""
    where = "Pooled over" if len(paired.independent) > 1 else "In"
    reference = "the panel" if paired.against == PANEL else paired.against
    return (
        f"{where} {called(*paired.independent)}, the difference ({rival.name} minus {reference}) "
        f"was {with_ci(paired.summary.estimate, signed)}."
    )


def _among_random(signature: AcrossCohorts) -> str:
    if not signature.n_placed:
        return ""
    subject = "The panel" if signature.name == PANEL else f"The signature {signature.name}"
    return (
        f"{subject} outperformed random signatures of its size (p < {LEVEL:g}) in "
        f"{signature.n_beats_random} of {signature.n_placed} independent "
        f"cohort{'s' if signature.n_placed > 1 else ''}."
    )


def _signature_table(benchmark: Benchmark, by_study: bool) -> Table:
    """Each signature in each cohort, with the cells of the benchmark's own report."""
    measure, reference = benchmark.measure.name, benchmark.reference
    columns = {
        "Cohort": "Cohort",
        "Patients": "Patients",
        sentence_case(measure): f"{measure} (95% CI)",
        f"Less {reference}": f"Difference from {reference} (95% CI)",
        "p among random": "P versus random",
        "Weight absent": "Weight absent",
    }
    rows = []
    for name, signature in benchmark.results.items():
        rows.append(["This study's panel" if name == PANEL else name])
        for reported in cohort_listing(benchmark, signature).rows:
            card = signature.scored[reported["Cohort"]]
            row = {**reported, "p among random": p_cell(card.among_random.p)}
            cohort, *cells = (row.get(key, NONE) for key in columns)
            marks = "*" * (cohort in signature.set_aside)
            marks += "†" * (card.account.scoring in ("out of fold", "cross-validated"))
            rows.append([f"{cohort}{marks}", *cells])
    left_out = ""
    if by_study:
        left_out = "; here a left-out cohort is a test of a fixed panel, so its CI is not widened"
    note = (
        f"P compares each with {N_RANDOM:,} random ones of the same size. Weight absent is "
        "the share carried by members that the cohort did not measure. *Not pooled: the signature "
        "was derived there, most of it was not measured, or the cohort shares patients with "
        f"another. †Cross-validated{left_out}. CI, confidence interval."
    )
    return Table("The panel beside other signatures", list(columns.values()), rows, note)
