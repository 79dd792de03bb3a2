"""Caveats that follow from how the study was set up, or from what kind of panel it gave."""

from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.mirnas import assay_targets, proper_names
from mirsieve.study.clinical import missing_code_notes
from mirsieve.study.outcomes.endpoints import follow_up_advice


def check_repeats(context: Context) -> Finding | None:
    """Samples that the analyst declared independent, although they seem to share patients."""
    if (evidence := context.cohort.ignored_repeats) is None:
        return None
    harm = "the interval is too narrow"
    if context.judged.cross_validated:
        harm = "a patient was on both sides of a split, and the accuracy is too high"
    return Finding(
        "repeats",
        "Repeated patients",
        "warning",
        f"The samples were taken as independent, as asked, though {evidence}. If so, {harm}.",
        in_verdict=True,
        condition="if each sample is of another patient",
        methods="Each sample was treated as a patient of its own.",
    )


def check_named(context: Context) -> Finding | None:
    """miRNAs that the analyst named, which no fold could choose afresh.

    Nothing in the data shows where a name came from, so the verdict states the condition.
    """
    if context.search is None or not (n_named := len(context.search.space.forced)):
        return None
    measure = context.data.outcome.measure.name
    line = (
        f"You named {counted(n_named, 'miRNA')}. The {measure} and the p-value hold only if that "
        "choice was made without these patients: if it came from a ranking or a fit of them, both "
        "are too good."
    )
    if is_whole_list := bool(context.search.space.recipe.only):
        line += (
            " Their weights were refitted here, and where many miRNAs follow the outcome, random "
            "lists beat chance too. `benchmark` compares a list with those, and `validate` tests a "
            "published formula as it is."
        )
    return Finding(
        "named",
        "Named miRNAs",
        "note",
        line,
        qualifier="random lists may do as well" if is_whole_list else "",
        in_verdict=True,
        condition="if the named miRNAs were chosen without these patients",
        methods="The estimates assume that the named miRNAs were chosen without these patients.",
        summary={"n_named": n_named},
    )


def check_censoring(context: Context) -> Finding | None:
    """A status used as classes, although the sheet holds the follow-up that it depends on."""
    cohort = context.cohort
    if cohort.label is None or (advice := follow_up_advice(cohort.sheet, cohort.label)) is None:
        return None
    return Finding("censoring", "Follow-up", "warning", advice, in_verdict=True)


def check_missing_codes(context: Context) -> Finding | None:
    """Numbers such as 999 that were read as "not known" in a clinical variable or covariate."""
    names = [*context.data.clinical, *context.covariates]
    if not (line := " ".join(missing_code_notes(context.cohort, names))):
        return None
    title = "Codes for not known"
    return Finding("missing_codes", title, "note", line, in_verdict=True, methods=line)


def check_precursors(context: Context) -> Finding | None:
    """An assay panel that was found among precursors, which qPCR does not measure."""
    panel = context.panel
    if context.search is None or not (panel.is_assay and panel.precursors):
        return None
    known, shown = assay_targets(context.data.names), proper_names(context.data.names)
    unknown = [shown[name] for name in panel.mirnas if name not in known]
    line = (
        "The members are precursors, and qPCR measures mature miRNAs. The assays listed are for "
        "the arm that usually gives each one's reads, which your tissue may not follow."
    )
    if unknown:
        line += f" No such arm is known for {listed(unknown)}."
    status: Status = "warning" if unknown else "note"
    return Finding("precursors", "Precursors", status, line)


def check_privacy(context: Context) -> Finding | None:
    """A model that keeps training samples, so that its file is itself patient data."""
    if context.search is None or not context.panel.scorer.holds_samples:
        return None
    line = (
        "This model stores training samples' values for its miRNAs, without their ids. "
        "Share panel.json only as you would share the data."
    )
    return Finding("privacy", "Patient data in the panel", "warning", line)
