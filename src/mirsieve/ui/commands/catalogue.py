"""Every analysis that a user can ask for, with its options; and the demo's simulated cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mirsieve.core.options.analyses import analysis_options, option_sections
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import Option, options_of
from mirsieve.core.writing import csv_bytes
from mirsieve.ui.commands import briefs

EXPRESSION = Option(
    name="expression",
    title="Measurements",
    help="Expression tables, archives or folders of per-sample files; or a study file. FILE:NAME "
    "picks one table of an R file or a workbook, or one cohort of a study.",
    kind="files",
    default=(),
    choices=(),
    least=None,
)
SAMPLES = Option(
    name="samples",
    title="Sample sheet",
    help="The sample sheet or clinical table, unless the outcome is with the values.",
    kind="files",
    default=(),
    choices=(),
    least=None,
)
PANEL = Option(
    name="panel",
    title="Panel",
    help="A panel.json, or the folder that holds it. To validate or predict, also a published "
    "signature: a formula, or a file with a formula, a list or a table.",
    kind="file",
    default=None,
    choices=(),
    least=None,
)
INPUT = {SAMPLES.name: SAMPLES, **options_of(LoadOptions)}


@dataclass(frozen=True, kw_only=True)
class Command:
    """One analysis: a command of the command line, and a choice in the app."""

    name: str
    title: str  # as a button says it
    help: str
    function: str  # its name in the library
    brief: Callable[[Any], briefs.Brief]
    writes: tuple[str, ...] = ()  # checked before the work; an earlier result holds one of them
    takes_panel: bool = False  # such a function loads the samples itself
    takes_study: bool = False  # so does one that uses every cohort of a study
    takes_samples: bool = True
    reports_progress: bool = False
    tests_outcome: bool = False  # so trying it in many ways is fishing
    main_options: tuple[str, ...] = ()  # those that a newcomer needs

    def sections(self) -> dict[str, dict[str, Option]]:
        """Its own options by name, under their headings."""
        return option_sections(self.name)

    def options(self) -> dict[str, Option]:
        """Every option that it takes, the input's first."""
        specific = analysis_options(self.name)
        return INPUT | specific if self.takes_samples else specific


_COMMANDS = (
    Command(
        name="fit",
        title="Find a panel",
        help="Find a small panel of miRNAs, and estimate how well it works in new patients.",
        function="fit",
        brief=briefs.fitted,
        writes=("report.html", "panel.json", "predictions.csv", "summary.json", "checklist.csv"),
        reports_progress=True,
        tests_outcome=True,
        main_options=("assay", "max_size", "covariates"),
    ),
    Command(
        name="validate",
        title="Validate a panel",
        help="Test a saved panel or a published signature on another cohort, of any platform.",
        function="validate",
        brief=briefs.validated,
        writes=("report.html", "predictions.csv", "summary.json"),
        takes_panel=True,
        tests_outcome=True,
        main_options=("covariates",),
    ),
    Command(
        name="benchmark",
        title="Benchmark signatures",
        help="Test panels and published signatures head to head, in every cohort of a study.",
        function="benchmark",
        brief=briefs.benchmarked,
        writes=("report.html", "predictions.csv", "summary.json"),
        takes_study=True,
        reports_progress=True,
        tests_outcome=True,
        main_options=("signature", "derived_from", "covariates"),
    ),
    Command(
        name="run",
        title="Write the manuscript",
        help="Do a whole study: fit, validate and benchmark, with one report and a draft paper.",
        function="run",
        brief=briefs.ran,
        writes=("report.html", "manuscript.docx", "panel.json", "summary.json", "checklist.csv"),
        takes_study=True,
        reports_progress=True,
        tests_outcome=True,
    ),
    Command(
        name="predict",
        title="Score samples",
        help="Score new samples with a saved panel.",
        function="predict",
        brief=briefs.predicted,
        writes=("predictions.csv",),
        takes_panel=True,
    ),
    Command(
        name="recalibrate",
        title="Recalibrate a panel",
        help="Refit a panel's probabilities and threshold on your own labelled patients.",
        function="recalibrate",
        brief=briefs.recalibrated,
        writes=("report.html", "panel.json", "predictions.csv", "summary.json"),
        takes_panel=True,
        main_options=("sensitivity", "specificity"),
    ),
    Command(
        name="plan",
        title="Plan a validation",
        help="Find how many patients a study needs to validate a saved panel.",
        function="plan",
        brief=briefs.planned,
        writes=("plan.csv", "summary.json"),
        takes_panel=True,
        takes_samples=False,
        main_options=("width", "beat", "expected"),
    ),
    Command(
        name="explore",
        title="Explore the data",
        help="Draw a heat map, the most expressed miRNAs, variation, depth and components.",
        function="explore",
        brief=briefs.explored,
        writes=("report.html",),
    ),
    Command(
        name="rank",
        title="Rank the miRNAs",
        help="Test each miRNA against the outcome, with a volcano plot.",
        function="rank_cohort",
        brief=briefs.ranked,
        writes=("ranking.csv", "report.html"),
        tests_outcome=True,
        main_options=("method", "covariates"),
    ),
    Command(
        name="compare",
        title="Compare models",
        help="Compare LDA, QDA, SVMs, the lasso and a random forest on the same folds.",
        function="compare",
        brief=briefs.compared,
        writes=("report.html", "compare.csv", "summary.json"),
        reports_progress=True,
        tests_outcome=True,
    ),
    Command(
        name="prune",
        title="Prune correlated miRNAs",
        help="Drop miRNAs until no two are highly correlated, and say which stands for each.",
        function="prune_cohort",
        brief=briefs.pruned,
        writes=("pruning.csv",),
        main_options=("cutoff",),
    ),
    Command(
        name="split",
        title="Split the patients",
        help="Split into training and test files, with each patient on one side.",
        function="split",
        brief=briefs.split,
        main_options=("test_fraction",),
    ),
)
COMMANDS = {command.name: command for command in _COMMANDS}


EXPRESSION_FILE, SAMPLES_FILE, LABEL = "expression.csv", "samples.csv", "diagnosis"


@dataclass(frozen=True)
class Demo:
    """Its two files by name, and the truth."""

    files: dict[str, bytes]
    markers: list[str]


def simulated_demo() -> Demo:
    """The same cohort every time."""
    from mirsieve.simulate import Population

    truth = Population(n_mirnas=600, n_markers=6, effect=1.1)
    study = truth.draw((60, 60), twice=0.1)
    files = {
        EXPRESSION_FILE: csv_bytes(study.counts.T.rename_axis(index="mirna")),
        SAMPLES_FILE: csv_bytes(study.sheet),
    }
    return Demo(files, sorted(truth.markers))
