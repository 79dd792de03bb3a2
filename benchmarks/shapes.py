"""Every feature through each interface, on simulated cohorts of four shapes."""

import warnings

import numpy as np
import pandas as pd
import peers
from timing import Row, call, cold, command, in_r

import mirsieve as ms
from mirsieve.simulate import Population

# samples, miRNAs, classes
SHAPES = {
    "small": (60, 300, 2),
    "usual": (500, 1_000, 2),
    "tall": (10_000, 2_500, 20),
    "wide": (1_000, 20_000, 2),
}
PEER_LIMIT = 30  # seconds
SWEEP_SIZES = range(1, 101)
CV_GLMNET = """
suppressMessages(library(glmnet))
y <- factor(scan("y.txt", quiet = TRUE))
x <- matrix(readBin("x.bin", "double", file.size("x.bin") / 8), length(y), byrow = TRUE)
family <- if (nlevels(y) == 2) "binomial" else "multinomial"
cat(system.time(cv.glmnet(x, y, family = family, nfolds = 5, nlambda = 50))[3])
"""


def simulate(folder, samples, mirnas, classes):
    study = Population(mirnas, classes, n_markers=8 * (classes - 1), effect=0.8, seed=7).draw(
        [samples // classes] * classes
    )
    folder.mkdir()
    study.sheet.to_csv(folder / "samples.csv")
    study.counts.astype(float).to_pickle(folder / "counts.pickle")
    return study


def loaded(folder):
    return pd.read_pickle(folder / "counts.pickle"), pd.read_csv(
        folder / "samples.csv", index_col=0
    )


def ours(job, folder, options=None):
    """Each job is first run on a corner of the table, which loads its modules and compiled code."""
    counts, sheet = loaded(folder)
    y = sheet["diagnosis"]
    corner = sheet.groupby("diagnosis").head(10).index
    _jobs(counts.loc[corner].iloc[:, :120], y[corner], job, {"permutations": 1, "repeats": 1})()
    return _jobs(counts, y, job, options or {})


def _jobs(X, y, job, options):
    if job in ("fit", "explore", "split", "compare"):
        cohort = ms.load(X, y.to_frame(), label="diagnosis")
        return lambda: repr(getattr(ms, job)(cohort, **(options if job == "fit" else {})))
    if job == "PanelClassifier":
        return lambda: len(ms.PanelClassifier("counts").fit(X, y).panel_.mirnas)
    if job == "LogNormaliser":
        return lambda: ms.LogNormaliser("counts").fit_transform(X).shape
    logs = peers.log_cpm(X.to_numpy())
    return {
        "rank": lambda: ms.rank(logs, y.to_numpy()).index[:10].tolist(),
        "RankSelector": lambda: ms.RankSelector().fit(logs, y).get_support(indices=True).tolist(),
        "prune": lambda: len(ms.prune(logs)),
        "CorrelationPruner": lambda: ms.CorrelationPruner().fit(logs).get_support().sum(),
        "sweep": lambda: ms.sweep(logs, y.to_numpy(), sizes=SWEEP_SIZES, jobs=2)[
            "score"
        ].to_numpy(),
    }[job]


def theirs(job, folder):
    from feature_engine.selection import DropCorrelatedFeatures
    from scipy import stats
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.feature_selection import SelectKBest

    warnings.simplefilter("ignore")
    counts, sheet = loaded(folder)
    logs, y = peers.log_cpm(counts.to_numpy()), pd.factorize(sheet["diagnosis"])[0]

    def rank():
        groups = [logs[y == code] for code in range(y.max() + 1)]
        test = stats.ttest_ind if len(groups) == 2 else stats.f_oneway
        p_values = test(*groups, equal_var=False).pvalue
        ranks = stats.rankdata(logs, axis=0)
        areas = [ranks[y == code].mean(axis=0) for code in range(len(groups))]
        return np.argsort(p_values, kind="stable")[:10].tolist() if areas else None

    search = peers.filter_search(LinearDiscriminantAnalysis(), SWEEP_SIZES[9::20], {}, 5, n_jobs=2)
    if job == "sweep":
        search.fit(logs[:, :100], y)
    return {
        "rank": rank,
        "RankSelector": lambda: (
            SelectKBest(peers.welch).fit(logs, y).get_support(indices=True).tolist()
        ),
        "prune": lambda: (
            logs.shape[1]
            - len(
                DropCorrelatedFeatures(threshold=0.75)
                .fit(pd.DataFrame(logs).rename(columns=str))
                .features_to_drop_
            )
        ),
        "sweep": lambda: search.fit(logs, y).cv_results_["mean_test_score"],
    }[job]


def rows(scratch, shape):
    folder = scratch / shape
    study = simulate(folder, *SHAPES[shape])
    table = folder / "expression.csv"
    study.counts.to_csv(table)
    logs = peers.log_cpm(study.counts.to_numpy())
    np.ascontiguousarray(logs[:, (logs > 1).mean(axis=0) >= 0.1]).tofile(folder / "x.bin")
    np.savetxt(folder / "y.txt", pd.factorize(study.sheet["diagnosis"])[0], fmt="%d")

    def against(job, title, peer, other):
        mine = call(ours, job, folder)
        if (
            other.finished
            and job in ("rank", "RankSelector")
            and set(mine.answer) != set(other.answer)
        ):
            return Row(title, shape, mine, peer, other, "The top ten differ")
        return Row(title, shape, mine, peer, other)

    yield against(
        "rank", "`ms.rank`", "SciPy p-values and mean ranks", call(theirs, "rank", folder)
    )
    yield against(
        "RankSelector",
        "`RankSelector`",
        "`SelectKBest` of a bare Welch t",
        call(theirs, "RankSelector", folder),
    )
    pruning = call(theirs, "prune", folder, limit=PEER_LIMIT)
    yield against("prune", "`ms.prune`", "feature-engine", pruning)
    yield against("CorrelationPruner", "`CorrelationPruner`", "feature-engine", pruning)
    mine, other = call(ours, "sweep", folder), call(theirs, "sweep", folder)
    gap = np.abs(mine.answer[9::20] - other.answer).max()
    remark = f"The peer ran 5 of 100 sizes. Scores within {gap:.0e}"
    yield Row("`ms.sweep`", shape, mine, "`GridSearchCV`", other.scaled(20), remark)
    yield against(
        "PanelClassifier", "`PanelClassifier`", "`cv.glmnet`", in_r(CV_GLMNET, folder, PEER_LIMIT)
    )
    functions = ["LogNormaliser", "split", "explore"]
    commands = ["inspect", "split", "rank", "prune", "explore", "fit"]
    if shape in ("small", "usual"):
        functions += ["fit", "compare"]
        commands += ["compare"]
    for job in functions:
        yield Row(f"`{'ms.' * job.islower()}{job}`", shape, call(ours, job, folder))
    inputs = [table, "--samples", folder / "samples.csv", "--label", "diagnosis"]
    for job in commands:
        timed = command(
            job, *inputs, *(() if job == "inspect" else ("--force", "--out", folder / job))
        )
        page = folder / job / "report.html"
        remark = f"Report of {page.stat().st_size / 1e6:.1f} MB" if page.exists() else ""
        yield Row(f"`mirsieve {job}`", shape, timed, remark=remark)
    mine = command("predict", folder / "fit", table, "--force", "--out", folder / "scored")
    reading = cold("import pandas; pandas.read_csv(sys.argv[1], index_col=0)", table)
    yield Row("`mirsieve predict`", shape, mine, "Import pandas and read", reading)
