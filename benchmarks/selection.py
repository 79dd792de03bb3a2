"""Ranking and pruning beside other tools, one thread each.

Most rows use KIRC's published training set (424 x 835).
"""

import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import rdata
from scipy import stats
from sklearn.feature_selection import SelectKBest, f_classif
from timing import DATA, R_ON_ONE_THREAD, Row, Timed, on_one_thread

import mirsieve as ms
from mirsieve.simulate import Population

CUTOFF = 0.75
KIRC = "424 x 835"
R_TIMER = """
table <- as.matrix(read.csv("input.csv"))
y <- table[, 1]
x <- table[, -1]
invisible(loadNamespace("{package}"))
least <- Inf
for (run in 1:{runs}) least <- min(least, system.time(answer <- {call})[3])
writeLines(format(c(least, answer), digits = 17), "output.txt")
"""


def training_set():
    """The miRNAs as stored, and 1 for a late stage."""
    with warnings.catch_warnings(action="ignore"):
        table = rdata.read_rda(DATA / "kirc" / "split_data.RData")["train_data"]
    X = table.drop(columns=["id", "stage"]).rename(columns=str).astype(float)
    return X.copy(), (table["stage"] == "late").to_numpy(dtype=np.intp)


def scipy_table(X, y):
    """What `rank` gives, from SciPy."""
    x = X.to_numpy()
    cases, controls = x[y == 1], x[y == 0]
    test = stats.ttest_ind(cases, controls, equal_var=False)
    means = cases.mean(axis=0), controls.mean(axis=0)
    columns = {
        "statistic": test.statistic,
        "p_value": test.pvalue,
        "q_value": stats.false_discovery_control(np.nan_to_num(test.pvalue, nan=1)),
        "log2_fold_change": means[0] - means[1],
        **test.confidence_interval()._asdict(),
        "auc": stats.mannwhitneyu(cases, controls).statistic / len(cases) / len(controls),
        "mean_1": means[0],
        "mean_0": means[1],
    }
    return pd.DataFrame(columns, index=X.columns).sort_values("p_value")


def ranking_rows(table, X, y):
    ours, theirs = (on_one_thread(partial(rank, X, y)) for rank in (ms.rank, scipy_table))
    for column in ("p_value", "auc"):
        pair = (own.answer[column].sort_index() for own in (ours, theirs))
        np.testing.assert_allclose(*pair, rtol=1e-7)
    x = X.to_numpy()
    alone = on_one_thread(lambda: stats.ttest_ind(x[y == 1], x[y == 0], equal_var=False))
    remark = f"Its t-test alone, without AUCs: {alone.seconds / ours.seconds:.2g}x"
    yield Row("`ms.rank`", table, ours, "SciPy, the same columns", theirs, remark)
    ours, theirs = (
        on_one_thread(partial(step.fit, x, y))
        for step in (ms.RankSelector(), SelectKBest(f_classif))
    )
    yield Row("`RankSelector`", table, ours, "`SelectKBest(f_classif)`", theirs)


def pruning_row(X, peer, theirs):
    """The tools choose by different rules, so what is checked is the goal that they share."""
    ours = on_one_thread(lambda: ms.prune(X, CUTOFF))
    if (np.abs(np.triu(np.corrcoef(X[ours.answer].T), 1)) > CUTOFF).any():
        raise RuntimeError("prune left a pair above the cutoff.")
    remark = f"It keeps {len(theirs.answer)} miRNAs, we {len(ours.answer)}"
    return Row("`ms.prune`", KIRC, ours, peer, theirs, remark)


def beside_scipy(_scratch):
    X, y = training_set()
    yield from ranking_rows(KIRC, np.log2(X + 1), y)
    small = Population(300, effect=0.8, seed=7).draw((30, 30))
    cases = (small.sheet["diagnosis"] == "tumour").to_numpy(np.intp)
    yield from ranking_rows("60 x 300", pd.DataFrame(peers.log_cpm(small.counts.to_numpy())), cases)


def beside_other_tools(_scratch):
    from feature_engine.selection import DropCorrelatedFeatures

    X, y = training_set()
    step = DropCorrelatedFeatures(threshold=CUTOFF)
    theirs = on_one_thread(lambda: X.columns.drop(step.fit(X).features_to_drop_))
    yield pruning_row(X, "feature-engine's `DropCorrelatedFeatures`", theirs)
    call = f"setdiff(1:ncol(x), caret::findCorrelation(cor(x), {CUTOFF}, exact = TRUE))"
    yield pruning_row(X, "caret's `findCorrelation`, exact", in_r("caret", call, X, y, runs=1))
    logs, fitted = np.log2(X + 1), "limma::eBayes(limma::lmFit(t(x), cbind(1, y)))"
    call = f'limma::topTable({fitted}, 2, Inf, sort.by = "none")$P.Value'
    theirs = in_r("limma", call, logs, y, runs=7)
    ours = on_one_thread(lambda: ms.rank(logs, y, "moderated"))
    np.testing.assert_allclose(ours.answer["p_value"][X.columns], theirs.answer, rtol=1e-7)
    yield Row("`ms.rank`, moderated", KIRC, ours, "limma", theirs, "We also find AUCs")


def in_r(package, call, X, y, runs):
    with tempfile.TemporaryDirectory() as folder:
        X.set_axis(y).to_csv(Path(folder, "input.csv"))
        Path(folder, "timer.R").write_text(R_TIMER.format(package=package, call=call, runs=runs))
        subprocess.run(["Rscript", "timer.R"], cwd=folder, env=R_ON_ONE_THREAD, check=True)
        output = np.loadtxt(Path(folder, "output.txt"))
    return Timed(float(output[0]), answer=output[1:])
