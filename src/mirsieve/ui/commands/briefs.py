"""What a result comes to in a few lines: the verdict, and whatever needs attention."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from mirsieve.core.estimate import Estimate
from mirsieve.core.options.words import Tone
from mirsieve.core.wording import counted, percent, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.benchmark.result import Benchmark
    from mirsieve.evaluate.results import Checked, Result
    from mirsieve.panel import Panel
    from mirsieve.panel.signature import Signature
    from mirsieve.study.cohort import Cohort
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.explore import Exploration
    from mirsieve.workflows.plan import Plan
    from mirsieve.workflows.predict import Prediction
    from mirsieve.workflows.prune import PruneResult
    from mirsieve.workflows.rank_result import RankResult
    from mirsieve.workflows.recalibrate import Recalibration
    from mirsieve.workflows.run import StudyResult
    from mirsieve.workflows.split import Split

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
    members: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of a panel, in groups


def _brief(
    cohort: Cohort,
    headline: str,
    sentences: Iterable[str] = (),
    *,
    table: Sequence[Sequence[str]] = (),
    warnings: Iterable[str] = (),
    tone: Tone = "plain",
) -> Brief:
    """A brief with loading's unsure decisions among the warnings, and nothing said twice."""
    always = [decision.message for decision in cohort.log if decision.always and decision.sure]
    statements = list(dict.fromkeys([*sentences, *always]))
    unsure = [decision.message for decision in cohort.log if not decision.sure]
    text = " ".join([headline, *statements])
    unsaid = [warning for warning in dict.fromkeys([*unsure, *warnings]) if warning not in text]
    return Brief(headline, statements, table, unsaid, tone, cohort.in_brief())


def _identity(panel: Panel | Signature) -> str:
    """Which panel a result is of."""
    return f"Panel: {panel.in_brief()}."


def fitted(result: Result) -> Brief:
    """The verdict and the panel."""
    return replace(validated(result), members=_members(result))


def validated(result: Checked) -> Brief:
    """The verdict, and the warnings that it does not repeat."""
    verdict = result.verdict
    return _brief(
        result.cohort,
        verdict.headline,
        [*verdict.sentences, _identity(result.panel)],
        warnings=(check.finding for check in result.checks if check.status == "warning"),
        tone=verdict.tone,
    )


def ran(result: StudyResult) -> Brief:
    """The study's verdict, the panel, and every cohort's warnings."""
    verdict, analyses = result.verdict, {"Development": result.fit, **result.validations}
    warnings = [
        f"{name}: {decision.message}"
        for name, cohort in result.as_read.items()
        for decision in cohort.log
        if not decision.sure
    ]
    warnings += [
        f"{name}: {check.finding}"
        for name, analysis in analyses.items()
        for check in analysis.checks
        if check.status == "warning"
    ]
    sentences = list(verdict.sentences)
    if result.benchmark is not None:
        sentences.append(f"Beside other signatures: {result.benchmark.verdict.headline}")
        warnings += result.benchmark.warnings
    return Brief(
        verdict.headline,
        [*sentences, f"Panel: {result.panel.in_brief()}."],
        warnings=warnings,
        tone=verdict.tone,
        read=". ".join(f"{name}: {cohort.in_brief()}" for name, cohort in result.as_read.items()),
        members=_members(result.fit),
    )


def _members(result: Result) -> dict[str, list[str]]:
    """The panel's miRNAs by their proper names, grouped by what is known of each."""
    panel, groups = result.panel, defaultdict(list)
    if panel.classes:
        where = f"in {panel.classes[-1]}"
    elif result.outcome.measure.key == "c_index":
        where = "with shorter survival"
    else:
        where = f"with {panel.label}"
    highest = "Highest" if panel.direction_known else "Highest values"
    for member in panel.members().to_dict("records"):
        if member["role"] == "reference":
            heading = "References"
        elif "highest_in" in member:
            heading = f"{highest} in {member['highest_in']}"
        else:
            heading = f"{member['direction'].capitalize()} {where}"
        groups[heading].append(member["name"])
    clinical = {"Clinical": [column.name for column in panel.clinical]} if panel.clinical else {}
    return dict(groups) | clinical


def benchmarked(result: Benchmark) -> Brief:
    """The verdict, and a line for each signature, the best first."""
    from mirsieve.evaluate.benchmark.verdict import best_first

    rows = [
        [
            across.name,
            str(len(across.independent)),
            with_interval(across.summary.estimate, named=False) if across.independent else "",
            across.conclusion,
        ]
        for across in best_first(list(result.results.values()))
    ]
    unsure = [
        f"{name}: {decision.message}"
        for name, cohort in result.cohorts.items()
        for decision in cohort.log
        if not decision.sure
    ]
    verdict = result.verdict
    return Brief(
        verdict.headline,
        verdict.sentences,
        [["Signature", "Cohorts", f"{result.measure.name} (95% interval)", "Conclusion"], *rows],
        [*unsure, *result.warnings],
        verdict.tone,
        ". ".join(f"{name}: {cohort.in_brief()}" for name, cohort in result.cohorts.items()),
    )


def predicted(result: Prediction) -> Brief:
    """How the calls fell, and any measure of them."""
    cohort = result.labelled or result.cohort
    sentences = [*result.sentences, _identity(result.panel)]
    return _brief(cohort, result.headline, sentences, warnings=result.warnings)


def recalibrated(result: Recalibration) -> Brief:
    """What changed, and how the new panel does."""
    sentences = [*result.sentences, _identity(result.panel)]
    return _brief(result.cohort, result.headline, sentences, warnings=result.warnings)


def planned(result: Plan) -> Brief:
    """The size of the study."""
    sentences = [*result.sentences, _identity(result.panel)]
    return Brief(result.headline, sentences, warnings=result.warnings)


def explored(result: Exploration) -> Brief:
    """A headline alone, since the figures are the result."""
    return _brief(result.cohort, f"Drew an overview of {counted(len(result.samples), 'sample')}.")


def ranked(result: RankResult) -> Brief:
    """How many miRNAs differ, and the first of them."""
    from mirsieve.mirnas import proper_names

    table = result.table
    shown = proper_names(list(result.cohort.expression.columns))
    n_found = int((table["q_value"] < 0.05).sum())
    best = table.head(_TOP)[[result.effect, "low", "high", "q_value"]]
    rows = [
        [
            shown.get(name, name),
            with_interval(Estimate(*effect), "{:.2f}".format, named=False),
            f"{q:.2g}",
        ]
        for name, *effect, q in best.itertuples()
    ]
    headings = ["miRNA", f"{result.effect_title} (95% interval)", "q"]
    if result.by_study is not None:
        headings += ["Studies", "I²"]
        for row, n_studies, i2 in zip(rows, table["n_studies"], table["i2"], strict=False):
            row += [str(n_studies), "" if math.isnan(i2) else percent(i2)]
    return _brief(
        result.cohort,
        f"{result.test}: q < 0.05 for {n_found:,} of {counted(len(table), 'miRNA')}.",
        filter(None, [result.adjustment]),
        table=[headings, *rows],
    )


def compared(result: Comparison) -> Brief:
    """A line for each model, and what to quote."""
    rows = [
        [
            model.title,
            f"{model.n_mirnas:,.0f}",
            percent(model.training_accuracy),
            percent(model.performance.accuracy.value),
            with_interval(model.performance.auc, named=False),
        ]
        for model in result.rungs.values()
    ]
    return _brief(
        result.cohort,
        f"Compared {counted(len(rows), 'model')} on the same folds.",
        [result.verdict],
        table=[["Model", "miRNAs", "Training", "Held out", "AUC (95% interval)"], *rows],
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
    return replace(_brief(parts.train, "Split, with each patient on one side.", sentences), read="")
