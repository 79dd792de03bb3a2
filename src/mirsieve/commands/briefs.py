"""What a result comes to in a few lines: the verdict, and whatever needs attention."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from mirsieve.core.wording import area, area_with_interval, counted, percent

if TYPE_CHECKING:
    from mirsieve.cohort import Cohort
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.explore import Exploration
    from mirsieve.workflows.predict import Prediction
    from mirsieve.workflows.prune import PruneResult
    from mirsieve.workflows.rank import RankResult
    from mirsieve.workflows.recalibrate import Recalibration
    from mirsieve.workflows.result import Result
    from mirsieve.workflows.split import Split

Tone = Literal["good", "warn", "bad", "plain"]
_TONES: dict[str, Tone] = {"signal": "good", "inconclusive": "warn"}
_TOP = 10


@dataclass(frozen=True)
class Brief:
    """What the terminal prints, and the app shows beside its controls."""

    headline: str
    sentences: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()  # headings first
    warnings: Sequence[str] = ()
    tone: Tone = "plain"
    read: str = ""  # the samples behind it


def _brief(
    cohort: Cohort,
    headline: str,
    sentences: Iterable[str] = (),
    *,
    table: Sequence[Sequence[str]] = (),
    warnings: Iterable[str] = (),
    tone: Tone = "plain",
) -> Brief:
    """With the doubtful guesses of loading among the warnings, and nothing said twice."""
    said = list(dict.fromkeys(sentences))
    doubts = [decision.message for decision in cohort.log if not decision.sure]
    text = " ".join([headline, *said])
    fresh = [one for one in dict.fromkeys([*doubts, *warnings]) if one not in text]
    return Brief(headline, said, table, fresh, tone, cohort.in_brief())


def fitted(result: Result) -> Brief:
    """The verdict and the panel."""
    verdict, members = result.verdict, result.panel.members()
    if "direction" in members:
        roles = members["direction"].fillna("reference")
        title = f"Panel (up or down in {result.panel.classes[-1]})"
    else:
        roles, title = members["highest_in"].fillna("reference"), "Panel (highest in)"
    panel = f"{title}: " + ", ".join(f"{name} ({role})" for name, role in roles.items())
    return _brief(
        result.cohort,
        verdict.headline,
        [*verdict.sentences, panel],
        warnings=(check.finding for check in result.checks if check.status == "warning"),
        tone=_TONES.get(verdict.status, "bad"),
    )


def predicted(prediction: Prediction) -> Brief:
    """How the calls fell, and any measure of them."""
    calls = prediction.table["predicted"].value_counts()
    tally = [f"{calls[name]:,} {name}" for name in prediction.panel.classes if name in calls]
    scored = f"Scored {counted(len(prediction.table), 'sample')}"
    warnings, sentences = list(prediction.notes), []
    doubts = prediction.table["flag"].str.replace("used in training", "").str.strip("; ")
    if n_flagged := int((doubts != "").sum()):
        warnings.append(f"Doubtful: {counted(n_flagged, 'sample')}. See the column 'flag'.")
    if (found := prediction.performance) is not None:
        sentences.append(
            f"On {counted(prediction.n_judged, 'labelled sample')}, the AUC was "
            f"{area_with_interval(found.auc)}."
        )
    return _brief(
        prediction.labelled or prediction.cohort,
        f"{scored}: {', '.join(tally)}." if tally else f"{scored}.",
        sentences,
        warnings=warnings,
    )


def recalibrated(done: Recalibration) -> Brief:
    """How well the scores that were recalibrated rank the samples."""
    headline = f"Recalibrated. The panel's scores rank these samples with AUC {area(done.auc)}."
    return _brief(done.cohort, headline, done.notes)


def explored(result: Exploration) -> Brief:
    """The figures are the result."""
    headline = f"Drew an overview of {counted(len(result.samples), 'sample')}."
    return _brief(result.cohort, headline, result.notes)


def ranked(result: RankResult) -> Brief:
    """How many miRNAs differ, and the first of them."""
    n_found = int((result.table["q_value"] < 0.05).sum())
    best = result.table.head(_TOP)[["statistic", "p_value", "q_value"]]
    rows = [[str(name), f"{t:+.2f}", f"{p:.2g}", f"{q:.2g}"] for name, t, p, q in best.itertuples()]
    return _brief(
        result.cohort,
        f"{result.test}: q < 0.05 for {n_found:,} of {counted(len(result.table), 'miRNA')}.",
        result.notes,
        table=[["miRNA", "Statistic", "p", "q"], *rows],
    )


def compared(result: Comparison) -> Brief:
    """A line for each model, and what to quote."""
    rows = [
        [
            model.title,
            f"{model.n_mirnas:,.0f}",
            percent(model.training_accuracy),
            percent(model.performance.accuracy.value),
            area_with_interval(model.performance.auc),
        ]
        for model in result.rungs.values()
    ]
    return _brief(
        result.cohort,
        f"Compared {counted(len(rows), 'model')} on the same folds.",
        [result.verdict],
        table=[["Model", "miRNAs", "Training", "Held out", "AUC"], *rows],
        warnings=result.notes,
    )


def pruned(result: PruneResult) -> Brief:
    """How many miRNAs are left."""
    headline = f"Kept {len(result.kept):,} of {counted(len(result.table), 'miRNA')}."
    return _brief(result.cohort, headline, result.notes)


def split(parts: Split) -> Brief:
    """What each part holds."""
    sentences = [f"Training: {parts.train.in_brief()}.", f"Test: {parts.test.in_brief()}."]
    if parts.label:
        sentences.append(f"Neither file needs a sheet: its classes are in {parts.label!r}.")
    whole = _brief(parts.train, "Split, with each patient on one side.", sentences)
    return Brief(whole.headline, sentences, warnings=whole.warnings)
