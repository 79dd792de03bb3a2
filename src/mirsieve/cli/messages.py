"""What each command tells its user."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mirsieve.cli.terminal import say, table
from mirsieve.core.wording import counted

if TYPE_CHECKING:
    from mirsieve.cohort import Cohort
    from mirsieve.core.estimate import Estimate
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.predict import Prediction
    from mirsieve.workflows.rank import RankResult
    from mirsieve.workflows.result import Result

_TOP = 10


def loaded(cohort: Cohort) -> None:
    """Every guess made and every row dropped."""
    say(f"Read {cohort.in_brief()}.", bold=True)
    notes([decision.message for decision in cohort.log])
    say()


def notes(sentences: Sequence[str]) -> None:
    for sentence in sentences:
        say(sentence, indent="  - ")


def fitted(result: Result) -> None:
    """The report's first screen."""
    say(result.verdict.headline, bold=True)
    say(" ".join(result.verdict.sentences))
    members = result.panel.members()
    if "direction" in members:
        roles = members["direction"].fillna("reference")
        title = f"Panel (up or down in {result.panel.classes[-1]})"
    else:
        roles, title = members["highest_in"].fillna("reference"), "Panel (highest in)"
    say()
    say(f"{title}: " + ", ".join(f"{name} ({role})" for name, role in roles.items()))
    if all(name.startswith(("MIMAT0", "MI0")) for name in members.index):
        notes(["These are miRBase accessions. For names, give its aliases.txt with --aliases."])
    said = " ".join(result.verdict.sentences)
    warnings = (check for check in result.checks if check.status == "warning")
    if doubts := [check for check in warnings if check.finding not in said]:
        say()
        notes([f"{check.title}: {check.finding}" for check in doubts])


def predicted(prediction: Prediction) -> None:
    calls = prediction.table["predicted"].value_counts()
    tally = ", ".join(
        f"{calls[name]:,} {name}" for name in prediction.panel.classes if name in calls
    )
    say(f"Scored {counted(len(prediction.table), 'sample')}{': ' * bool(tally)}{tally}.", bold=True)
    doubts = prediction.table["flag"].str.replace("used in training", "").str.strip("; ")
    if n_flagged := int((doubts != "").sum()):
        notes([f"Flagged as doubtful: {counted(n_flagged, 'sample')}. See the column 'flag'."])
    notes(prediction.notes)
    if (found := prediction.performance) is not None:
        where = "External performance" if prediction.external else "Performance in training"
        say()
        say(f"{where}, on {counted(prediction.n_judged, 'labelled sample')}:", bold=True)
        metrics = {"AUC": found.auc, "Balanced accuracy": found.balanced_accuracy}
        metrics |= {
            f"Called right among {name}": right
            for name, right in zip(found.classes, found.class_accuracy, strict=True)
        }
        table([[name, _interval(value)] for name, value in metrics.items() if value.known])


def ranked(result: RankResult) -> None:
    n_found = int((result.table["q_value"] < 0.05).sum())
    say(
        f"{result.test}: q < 0.05 for {n_found:,} of {counted(len(result.table), 'miRNA')}.",
        bold=True,
    )
    notes(result.notes)
    best = result.table.head(_TOP)[["statistic", "p_value", "q_value"]]
    rows = [[str(name), f"{t:+.2f}", f"{p:.2g}", f"{q:.2g}"] for name, t, p, q in best.itertuples()]
    say()
    table([["miRNA", "statistic", "p", "q"], *rows])


def compared(result: Comparison) -> None:
    rows = [
        [
            rung.title,
            f"{rung.n_mirnas:,.0f}",
            f"{rung.training_accuracy:.0%}",
            f"{rung.performance.accuracy.value:.0%}",
            _interval(rung.performance.auc).replace("95% interval ", ""),
        ]
        for rung in result.rungs.values()
    ]
    table([["", "miRNAs", "Training", "Held out", "AUC (95% interval)"], *rows])
    say()
    say(result.verdict)
    notes(result.notes)


def written(paths: Sequence[Path]) -> None:
    """The main files by name, and the others by their folder."""
    folder = min(paths, key=lambda path: len(path.parts)).parent
    tops = [path.relative_to(folder).parts for path in paths]
    names = dict.fromkeys(parts[0] + "/" * (len(parts) > 1) for parts in tops)
    say()
    say(f"Wrote to {folder}: {', '.join(sorted(names, key=lambda name: name != 'report.html'))}")


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} (95% interval {estimate.low:.2f} to {estimate.high:.2f})"
