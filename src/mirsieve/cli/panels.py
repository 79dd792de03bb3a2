"""The commands that make and use a panel."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import mirsieve as ms
from mirsieve.cli import messages
from mirsieve.cli.app import COMMAND_LINE, app, begin, finish, read_papers
from mirsieve.cli.options import (
    Expression,
    Input,
    Output,
    Papers,
    Running,
    Search,
    Threshold,
    Validation,
)
from mirsieve.cli.terminal import progress_bar, say, show
from mirsieve.core.writing import check_writable, csv_bytes, write_files

_FIT_FILES = ("report.html", "panel.json", "predictions.csv", "summary.json")
_DEMO_INPUTS = ("expression.csv", "samples.csv")

PanelFile = Annotated[Path, Parameter(help="A panel.json, or the folder that holds it.")]
NameMap = Annotated[
    Path | None, Parameter(help="A table of two columns: your miRNA names, and the panel's.")
]


@app.command(sort_key=1)
def demo(*, out: Path = Path("mirsieve-demo"), force: bool = False) -> None:
    """Simulate a cohort, write its two files as examples, and run fit on them.

    Parameters
    ----------
    out
        The folder to write to.
    force
        Replace an earlier demo there.
    """
    import shlex

    from mirsieve.simulate import Population

    check_writable(out, [*_DEMO_INPUTS, *_FIT_FILES], force=force)
    truth = Population(n_mirnas=600, n_markers=6, effect=1.1)
    study = truth.draw((60, 60), twice=0.1)
    tables = study.counts.T.rename_axis(index="mirna"), study.sheet
    write_files(out, dict(zip(_DEMO_INPUTS, map(csv_bytes, tables), strict=True)), force=force)
    expression, samples = (str(out / name) for name in _DEMO_INPUTS)
    words = ["fit", expression, "--samples", samples, "--label", "diagnosis", "--out", str(out)]
    COMMAND_LINE.set(shlex.join(["mirsieve", *words]))
    say(f"Simulated a cohort in which these differ: {', '.join(sorted(truth.markers))}.")
    show(f"Running: {COMMAND_LINE.get()}\n")
    fit(
        [expression],
        given=Input(samples=(samples,), label="diagnosis"),
        output=Output(out=out, force=force),
    )


@app.command(sort_key=2)
def inspect(expression: Expression, /, *, given: Input = Input()) -> None:
    """Show what is understood of your files, and propose a fit command."""
    show(str(ms.inspect(expression, **given.keywords())))


@app.command(sort_key=3)
def fit(
    expression: Expression,
    /,
    *,
    given: Input = Input(),
    output: Output,
    search: Search = Search(),
    threshold: Threshold = Threshold(),
    validation: Validation = Validation(),
    running: Running = Running(),
    papers: Papers = Papers(),
) -> None:
    """Find a panel, validate it, and write it with a report."""
    cohort = begin(expression, given, output, *_FIT_FILES)
    table = read_papers(papers)
    with progress_bar() as progress:
        result = ms.fit(
            cohort,
            progress=progress,
            **validation.keywords(),
            **running.keywords(),
            **search.keywords(),
            **threshold.keywords(),
        )
    messages.fitted(result)
    literature = table and ms.literature(result.panel, table)
    finish(result, output, command=COMMAND_LINE.get(), literature=literature)


@app.command(sort_key=4)
def predict(
    panel: PanelFile,
    expression: Expression,
    /,
    *,
    names: NameMap = None,
    given: Input = Input(),
    output: Output,
) -> None:
    """Score new samples with a saved panel; with --label, also measure its performance."""
    files = ["predictions.csv", *["summary.json"] * bool(given.label)]
    check_writable(output.out, files, force=output.force)
    prediction = ms.predict(panel, expression, names=names, **given.keywords())
    messages.loaded(prediction.labelled or prediction.cohort)
    messages.predicted(prediction)
    finish(prediction, output)


@app.command(sort_key=5)
def recalibrate(
    panel: PanelFile,
    expression: Expression,
    /,
    *,
    names: NameMap = None,
    given: Input = Input(),
    output: Output,
    threshold: Threshold = Threshold(),
) -> None:
    """Refit a panel's probabilities and threshold on 10 or more labelled patients per class."""
    check_writable(output.out, ["panel.json"], force=output.force)
    done = ms.recalibrate(
        panel, expression, names=names, **given.keywords(), **threshold.keywords()
    )
    messages.loaded(done.cohort)
    say(f"Recalibrated. The panel's scores rank these samples with AUC {done.auc:.2f}.", bold=True)
    messages.notes(done.notes)
    finish(done, output)
