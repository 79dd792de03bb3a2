"""The steps of the classical workflow, each as a command."""

from typing import Annotated, Literal

from cyclopts import Parameter

import mirsieve as ms
from mirsieve.cli import messages
from mirsieve.cli.app import COMMAND_LINE, app, begin, finish, read_papers
from mirsieve.cli.options import Expression, Input, Output, Papers, Running, Several, split_commas
from mirsieve.cli.terminal import progress_bar, say
from mirsieve.core.options.words import Balance, Normalisation, Ranking
from mirsieve.core.wording import counted

AsStored = Annotated[
    bool, Parameter(help="Use the values as they are, and count every sample of a patient.")
]


@app.command(sort_key=6)
def explore(
    expression: Expression,
    /,
    *,
    as_stored: AsStored = False,
    given: Input = Input(),
    output: Output,
) -> None:
    """Draw a heat map, the most expressed miRNAs, variation, depth and principal components."""
    cohort = begin(expression, given, output, "report.html")
    result = ms.explore(cohort, as_stored=as_stored)
    messages.notes(result.notes)
    finish(result, output, command=COMMAND_LINE.get())


@app.command(sort_key=7)
def split(
    expression: Expression,
    /,
    *,
    test_fraction: float = 0.2,
    format: Literal["csv", "rdata"] = "csv",
    seed: int = 0,
    given: Input = Input(),
    output: Output,
) -> None:
    """Split into training and test files, by class and with each patient on one side.

    Parameters
    ----------
    test_fraction
        The share of each class's patients to set aside.
    format
        The kind of file to write.
    seed
        The same seed gives the same split.
    """
    parts = ms.split(begin(expression, given, output), test_fraction=test_fraction, seed=seed)
    say(f"Training: {parts.train.in_brief()}.")
    say(f"Test: {parts.test.in_brief()}.")
    if parts.label:
        say(f"Give either file to any command with --label {parts.label}; it needs no sheet.")
    finish(parts, output, format=format)


@app.command(sort_key=8)
def rank(
    expression: Expression,
    /,
    *,
    method: Ranking = "welch",
    plot: Several = (),
    as_stored: AsStored = False,
    given: Input = Input(),
    output: Output,
    papers: Papers = Papers(),
) -> None:
    """Test each miRNA between the classes, with a volcano plot and box plots.

    Parameters
    ----------
    method
        The test. It is paired where the design is.
    plot
        miRNAs to draw, with commas between. By default the best.
    """
    cohort = begin(expression, given, output, "ranking.csv", "report.html")
    table = read_papers(papers)
    result = ms.rank_cohort(cohort, method=method, as_stored=as_stored)
    messages.ranked(result)
    literature = table and ms.literature(result, table)
    finish(
        result, output, mirnas=split_commas(plot), command=COMMAND_LINE.get(), literature=literature
    )


@app.command(sort_key=9)
def prune(
    expression: Expression,
    /,
    *,
    cutoff: float = 0.75,
    signed: bool = False,
    as_stored: AsStored = False,
    given: Input = Input(),
    output: Output,
) -> None:
    """Drop miRNAs until no two are highly correlated, and say which stands for each.

    Parameters
    ----------
    cutoff
        The highest correlation allowed.
    signed
        Prune only positive correlations.
    """
    cohort = begin(expression, given, output, "pruning.csv")
    result = ms.prune_cohort(cohort, cutoff=cutoff, absolute=not signed, as_stored=as_stored)
    say(f"Kept {len(result.kept):,} of {counted(len(result.table), 'miRNA')}.", bold=True)
    messages.notes(result.notes)
    finish(result, output)


@app.command(sort_key=10)
def compare(
    expression: Expression,
    /,
    *,
    max_size: int | None = None,
    normalise: Normalisation | None = None,
    balance: Balance = "weights",
    folds: int = 5,
    repeats: int = 2,
    given: Input = Input(),
    output: Output,
    running: Running = Running(),
    papers: Papers = Papers(),
) -> None:
    """Compare LDA, QDA, SVMs, the lasso and a random forest on the same folds.

    Parameters
    ----------
    max_size
        The most miRNAs for a classifier that selects them. By default 100.
    normalise
        As in fit.
    balance
        As in fit.
    folds
        Outer folds.
    repeats
        How often they are drawn.
    """
    cohort = begin(expression, given, output, "report.html", "compare.csv", "summary.json")
    table = read_papers(papers)
    with progress_bar() as progress:
        result = ms.compare(
            cohort,
            max_size=max_size,
            normalise=normalise,
            balance=balance,
            folds=folds,
            repeats=repeats,
            progress=progress,
            **running.keywords(),
        )
    messages.compared(result)
    literature = table and ms.literature(result, table)
    finish(result, output, command=COMMAND_LINE.get(), literature=literature)
