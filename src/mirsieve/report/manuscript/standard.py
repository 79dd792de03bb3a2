"""The Results on single markers, clinical variables and the assay, from the standard tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mirsieve.core.wording import listed
from mirsieve.evaluate.markers import concordance_key
from mirsieve.report.content import standard
from mirsieve.report.content.blocks import Listing, ReportSection, exhibits_of
from mirsieve.report.content.sections import clinical_section
from mirsieve.report.figures.clinical import covariates_of
from mirsieve.report.formatting import area, fixed, p_value, ratio, signed, with_ci
from mirsieve.report.manuscript.claims import added_value_claim, analyses
from mirsieve.report.manuscript.draft import Draft
from mirsieve.report.manuscript.wording import (
    figure_of,
    sentence_case,
    table_of,
)

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Checked, Result
    from mirsieve.workflows.run import StudyResult

_FAVOURABLE = ("signal", "holds", "weaker")  # the statuses on which a further claim may rest


def write_marker_results(draft: Draft, fit: Result) -> None:
    """Each marker alone, the best of them against the panel, and what noise would cost."""
    listing = standard.marker_listing(fit)
    table = table_of(listing, "Association of each marker with the outcome, in development")
    draft.write(
        f"{draft.cite(table)} gives each marker's association with the outcome.",
        standard.best_single_in_words(fit),
    )
    sentences = []
    if noise := standard.noise_listing(fit):
        table = table_of(noise, "Performance with simulated assay error", supplementary=True)
        without, *_, noisiest = fit.standard.noise[concordance_key(fit.outcome)]
        unit = "PCR cycle" if "cycles" in fit.standard.noise else "unit"
        sentences.append(
            f"With simulated assay error (SD one {unit}), the {fit.outcome.terms.concordance} went "
            f"from {fixed(without, 3)} to {fixed(noisiest, 3)} ({draft.cite(table)})."
        )
    alike = fit.standard.alike.to_dict("records")
    if pairs := [f"{pair['first']} and {pair['second']}" for pair in alike]:
        sentences.append(
            "Some members are so alike in sequence that one assay may detect both: "
            f"{'; '.join(pairs)}."
        )
    draft.write(*sentences)


def write_clinical_results(draft: Draft, result: StudyResult) -> None:
    """What the miRNAs add to the clinical variables, and how they do within clinical groups.

    After a search that found nothing there is none of this, unless the panel then held elsewhere.
    """
    has_signal = result.fit.verdict.status != "no evidence"
    paragraphs = []
    for place, analysis in analyses(result).items():
        if has_signal or analysis.verdict.status in _FAVOURABLE:
            paragraphs.append(list(_added_value(draft, place, analysis)))
            paragraphs.append(list(_clinical_groups(draft, place, analysis)))
    if any(paragraphs):
        draft.subsection("The panel beside clinical variables")
    for sentences in paragraphs:
        draft.write(*sentences)


def adjusted_effect(analysis: Checked, place: str = "development") -> str:
    """A sentence on the score's effect beside the clinical variables; nothing without any."""
    if analysis.check("covariates") is None:
        return ""
    models, effect = covariates_of(analysis), analysis.outcome.terms.effect
    names, added = listed(models.names, 30), models.added
    if added.reason:
        return f"In {place}, adjustment for {names} was not possible: {added.reason}."
    if not added.effect.known:
        return f"In {place}, the score test adjusted for {names} gave {p_value(added.p_value)}."
    return (
        f"In {place}, after adjustment for {names}, the {effect} per standard deviation of the "
        f"miRNA score was {with_ci(added.effect, fixed if effect == 'slope' else ratio)}; score "
        f"test {p_value(added.p_value)}."
    )


def _added_value(draft: Draft, place: str, analysis: Checked) -> Iterator[str]:
    if (section := clinical_section(analysis)) is None:
        return
    models = covariates_of(analysis)
    names, added = listed(models.names, 30), models.added
    yield adjusted_effect(analysis, place)
    if listing := standard.regression_listing(analysis):
        table = table_of(listing, f"{listing.title} in {place}")
        yield f"{draft.cite(table, 'multivariable')} gives the regression models."
    plots, drawn = list(exhibits_of([section]).values())[:2], ""
    if plots:
        title = f"Clinical variables and miRNAs, alone and together, in {place}"
        drawn = f" ({draft.cite(figure_of(title, plots, supplementary=True))})"
    yield (
        f"The {analysis.outcome.measure.name} was {area(models.clinical.value)} for {names} alone "
        f"and {area(models.both.value)} with the miRNAs, a change of "
        f"{with_ci(models.gain, signed)}{drawn}."
    )
    if not added.adds and analysis.verdict.status not in _FAVOURABLE:  # else its claim said so
        yield f"{sentence_case(added_value_claim(analysis))}."


def _clinical_groups(draft: Draft, place: str, analysis: Checked) -> Iterator[str]:
    """Cite what there is of detection by stage, survival within stage, and the nomogram."""
    if listing := standard.detection_listing(analysis):
        table = table_of(listing, f"Detection by clinical group in {place}")
        yield f"{draft.cite(table, 'subgroups')} gives detection by clinical group in {place}."
    if section := standard.prognosis_section(analysis):
        shown = _cite_all(draft, section, place, "score_by_clinical")
        yield f"The score in {place} is shown within clinical groups in {shown}."
    is_promising = analysis.cross_validated and analysis.verdict.status == "signal"
    if is_promising and (section := standard.nomogram_section(analysis)):
        shown = _cite_all(draft, section, place)
        yield f"The multivariable model is given as a nomogram ({shown}), which was not validated."


def _cite_all(draft: Draft, section: ReportSection, place: str, reports: str = "") -> str:
    """Cite a section's first block in the paper itself, and the rest in its supplement."""
    labels = []
    for position, block in enumerate(section.blocks):
        title, is_extra = f"{block.title} in {place}", position > 0 or place != "development"
        if isinstance(block, Listing):
            labels.append(draft.cite(table_of(block, title, supplementary=is_extra), reports))
        else:
            labels.append(draft.cite(figure_of(title, [block], supplementary=is_extra)))
    return listed(labels, 9)
