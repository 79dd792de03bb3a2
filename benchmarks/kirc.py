"""The speed targets, on real kidney cancer data."""

import numpy as np
import pandas as pd
import peers
import selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import DATA, Row, Timed, call, cold, command

import mirsieve as ms
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.workers import workers
from mirsieve.validation.nested import cross_validate, outer_splits

EXPRESSION, SHEET = (
    DATA / "cohorts/kirc_stage" / name for name in ("expression.csv.gz", "samples.csv")
)
OUTER_FOLDS_TIMED = 2
SWEEPS = {
    "lda": (LinearDiscriminantAnalysis(), {}, 1e-9),
    "qda": (QuadraticDiscriminantAnalysis(), {"reg_param": np.linspace(0.01, 1, 100)}, 1e-9),
    "svm": (SVC(), {"C": np.logspace(-2, 2, 10), "gamma": np.logspace(-4, 0, 10)}, 0.01),
}


def cohort():
    return ms.load(EXPRESSION, SHEET, label="label")


def yardstick():
    threadpool_limits(1)
    data = cohort()
    x, y = peers.log_cpm(data.expression.to_numpy()), pd.factorize(data.labels)[0]
    search = peers.filter_search(LinearDiscriminantAnalysis(), range(1, 101), {}, 10)
    return lambda: search.fit(x, y).best_score_


def sweep(model, ours):
    threadpool_limits(1)
    X, y = selection.training_set()
    classifier, grid, _ = SWEEPS[model]
    x, sizes = X.to_numpy(), range(1, 101)
    if model != "lda":
        x, sizes = scale(np.log2(X[ms.rank(X, y).index[:57]] + 1)), None
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(x, y))
    if not ours:
        search = peers.filter_search(classifier, sizes, grid, folds)
        return lambda: search.fit(x, y).cv_results_["mean_test_score"]
    ms.sweep(x, y, model, [2], cv=2)
    return lambda: ms.sweep(x, y, model, sizes or [57], grid, folds)["score"].to_numpy()


def whole(function, options):
    data = cohort()
    ms.fit(data, permutations=1, folds=2, repeats=1)
    return lambda: repr(getattr(ms, function)(data, **options))


def nested(model, ours):
    data = Dataset.of(cohort())
    splits = outer_splits(data, 5, 5, 0)
    space = Space.of(data, Recipe(model=model, max_size=100 if model == "lda" else None))

    def run_ours(splits=splits):
        with workers(2):
            return [fold.auc for fold in cross_validate(space, splits)][:OUTER_FOLDS_TIMED]

    x, search = peers.log_cpm(data.values), peers.default_search(5, n_jobs=2)
    if model == "lda":
        classifier, grid = LinearDiscriminantAnalysis("lsqr"), {"shrinkage": [0.8, 0.5, 0.2]}
        search = peers.filter_search(
            classifier, range(1, 101), grid, 5, scoring="roc_auc", refit=True, n_jobs=2
        )

    def run_theirs(splits=splits[:OUTER_FOLDS_TIMED]):
        return [
            search.fit(x[s.train], data.y[s.train]).score(x[s.test], data.y[s.test]) for s in splits
        ]

    run = run_ours if ours else run_theirs
    run(splits[:1])  # starts any pool of processes, and loads compiled code
    return run


def rows(scratch):
    stick = call(yardstick)
    inputs = [
        EXPRESSION,
        "--samples",
        SHEET,
        "--label",
        "label",
        "--force",
        "--out",
        scratch / "fit",
    ]
    command("fit", *inputs, "--permutations", 1, "--repeats", 1)
    yield Row(
        "`ms.fit`, all defaults",
        "kirc_stage",
        call(whole, "fit", {}),
        "Yardstick",
        stick,
        "Target: 1x",
    )
    yield Row(
        "`mirsieve fit` with its report",
        "kirc_stage",
        command("fit", *inputs),
        "Yardstick",
        stick,
        "Target: 0.5x",
    )
    yield Row(
        "`ms.compare`", "kirc_stage", call(whole, "compare", {}), "Yardstick", stick, "Target: 0.1x"
    )
    for model, job in (("guided-lda", "the default"), ("lda", "Welch and LDA, sizes 1-100")):
        ours, theirs = call(nested, model, True), call(nested, model, False)
        remark = (
            f"Target: 100x. The peer ran {OUTER_FOLDS_TIMED} of the 25 outer folds: AUC "
            f"{np.mean(theirs.answer):.3f}, ours {np.mean(ours.answer):.3f}"
        )
        theirs = theirs.scaled(25 / OUTER_FOLDS_TIMED)
        yield Row(f"Nested search, {job}", "kirc_stage", ours, "`GridSearchCV`", theirs, remark)
    for model, job, target in (
        ("lda", "LDA, sizes 1-100", 200),
        ("qda", "QDA, 100 values of `reg_param`", 200),
        ("svm", "RBF SVM, 10 x 10 grid", 8),
    ):
        ours, theirs = call(sweep, model, True), call(sweep, model, False)
        gap = np.abs(ours.answer - theirs.answer).max()
        if not gap <= SWEEPS[model][2]:
            raise RuntimeError(f"The {model} sweep differs from GridSearchCV by {gap:.2g}.")
        table = "KIRC, 835 miRNAs" if model == "lda" else "KIRC, top 57"
        remark = f"Target: {target}x. One thread. Scores within {gap:.0e}"
        yield Row(f"`ms.sweep`, {job}", table, ours, "`GridSearchCV`", theirs, remark)
    for found in selection.run():
        ours, theirs = Timed(found.seconds), Timed(found.peer_seconds)
        yield Row(
            found.job,
            "KIRC, 835 miRNAs",
            ours,
            found.peer,
            theirs,
            f"One thread; {found.agreement}",
        )
    ours = command("predict", scratch / "fit", EXPRESSION, "--force", "--out", scratch / "scored")
    reading = cold("import pandas; pandas.read_csv(sys.argv[1], index_col=0)", EXPRESSION)
    yield Row(
        "`mirsieve predict`", "kirc_stage", ours, "Import pandas and read", reading, "Target: 0.5x"
    )
    yield Row("`mirsieve --help`", "", command("--help"))
    for function, job, options in (
        ("fit", "`ms.fit`, 2,999 permutations", {"permutations": 2999}),
        ("compare", "`ms.compare`", {}),
    ):
        two, one = (call(whole, function, options | {"jobs": jobs}) for jobs in (2, 1))
        assert two.answer == one.answer
        yield Row(job, "kirc_stage", two, "The same on one core", one, "Target: 1.6x")
