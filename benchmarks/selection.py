"""Time pruning and ranking against other tools, on KIRC's published training set (424 x 835).

Needs feature-engine, and R with caret and limma. Times are the least CPU time of several runs on
one thread, without reading files or loading libraries.
"""

import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import rdata
from scipy import stats
from threadpoolctl import threadpool_limits
from timing import DATA, R_ON_ONE_THREAD

from mirsieve.selection.ranking import RANKINGS
from mirsieve.workflows.prune import prune
from mirsieve.workflows.rank import rank

CUTOFF = 0.75
Answer = TypeVar("Answer")

R_TIMER = """
table <- as.matrix(read.csv("input.csv"))
y <- table[, 1]
x <- table[, -1]
invisible(loadNamespace("{package}"))
least <- Inf
for (run in 1:{runs}) least <- min(least, sum(system.time(answer <- {call})[1:2]))
writeLines(format(c(least, answer), digits = 17), "output.txt")
"""


@dataclass(frozen=True)
class Timing:
    """One job done by mirsieve and by a peer, and how their answers compare."""

    job: str
    peer: str
    seconds: float
    peer_seconds: float
    agreement: str


def training_set(data: Path = DATA) -> tuple[pd.DataFrame, np.ndarray]:
    """The miRNAs as stored, and 1 for a late stage."""
    with warnings.catch_warnings(action="ignore"):
        table = rdata.read_rda(data / "kirc" / "split_data.RData")["train_data"]
    X = table.drop(columns=["id", "stage"]).rename(columns=str).astype(float)
    return X.copy(), (table["stage"] == "late").to_numpy(dtype=np.intp)


def prune_against_caret(X: pd.DataFrame) -> Timing:
    call = f"caret::findCorrelation(cor(x), {CUTOFF}, exact = TRUE)"
    seconds, dropped = _timed_in_r("caret", call, X, np.zeros(len(X)), runs=1)
    kept = X.columns.delete(dropped.astype(int) - 1)
    return _pruning(X, "caret findCorrelation, exact", seconds, list(kept))


def prune_against_feature_engine(X: pd.DataFrame) -> Timing:
    from feature_engine.selection import DropCorrelatedFeatures

    seconds, fitted = _timed(lambda: DropCorrelatedFeatures(threshold=CUTOFF).fit(X), runs=3)
    kept = X.columns.drop(fitted.features_to_drop_)
    return _pruning(X, "feature-engine DropCorrelatedFeatures", seconds, list(kept))


def rank_against_limma(X: pd.DataFrame, y: np.ndarray) -> list[Timing]:
    logs = np.log2(X + 1)
    call = (
        'limma::topTable(limma::eBayes(limma::lmFit(t(x), cbind(1, y))), 2, Inf, sort.by = "none")'
    )
    seconds, p_values = _timed_in_r("limma", f"{call}$P.Value", logs, y, runs=7)
    return _ranking(logs, y, "moderated", "limma", seconds, p_values)


def rank_against_scipy(X: pd.DataFrame, y: np.ndarray) -> list[Timing]:
    x = np.ascontiguousarray(X)
    peers = {
        "welch": partial(stats.ttest_ind, equal_var=False),
        "wilcoxon": partial(stats.mannwhitneyu, method="asymptotic"),
    }
    timings = []
    for method, test in peers.items():
        seconds, found = _timed(lambda test=test: test(x[y == 1], x[y == 0]))
        timings += _ranking(X, y, method, f"SciPy {test.func.__name__}", seconds, found.pvalue)
    return timings


def run(data: Path = DATA) -> list[Timing]:
    """Every comparison; about 20 seconds, most of them caret's."""
    X, y = training_set(data)
    return [
        prune_against_caret(X),
        prune_against_feature_engine(X),
        *rank_against_limma(X, y),
        *rank_against_scipy(X, y),
    ]


def _pruning(X: pd.DataFrame, peer: str, peer_seconds: float, theirs: list[str]) -> Timing:
    """The tools choose by different rules, so what is checked is the goal that they share."""
    seconds, ours = _timed(lambda: prune(X, CUTOFF))
    over_ours, over_theirs = (
        int((np.abs(np.triu(np.corrcoef(X[kept].T), 1)) > CUTOFF).sum()) for kept in (ours, theirs)
    )
    if over_ours:
        raise RuntimeError(f"prune left {over_ours} pairs above the cutoff")
    agreement = (
        f"keeps {len(ours)}, none above the cutoff; the peer keeps {len(theirs)}, with "
        f"{over_theirs} pairs above it; {len(set(ours) & set(theirs))} in common"
    )
    return Timing("`ms.prune`", peer, seconds, peer_seconds, agreement)


def _ranking(
    X: pd.DataFrame, y: np.ndarray, method: str, peer: str, peer_seconds: float, theirs: np.ndarray
) -> list[Timing]:
    """The test alone, as a fold runs it, and `rank`, which also finds AUCs and builds a table."""
    x, weights = np.ascontiguousarray(X), np.ones(len(y))
    jobs = {
        f"Ranking in a fold, {method}": lambda: RANKINGS[method](x, y, weights, 2).p_value,
        f"`ms.rank` with its AUCs, {method}": lambda: rank(X, y, method)["p_value"][
            X.columns
        ].to_numpy(),
    }
    timings = []
    for job, work in jobs.items():
        seconds, ours = _timed(work)
        np.testing.assert_allclose(ours, theirs, rtol=1e-7)
        agreement = f"p-values within a relative {np.abs(ours / theirs - 1).max():.0e}"
        timings.append(Timing(job, peer, seconds, peer_seconds, agreement))
    return timings


def _timed(work: Callable[[], Answer], runs: int = 7) -> tuple[float, Answer]:
    times = []
    with threadpool_limits(1):
        for _ in range(runs):
            start = time.process_time()
            answer = work()
            times.append(time.process_time() - start)
    return min(times), answer


def _timed_in_r(
    package: str, call: str, X: pd.DataFrame, y: np.ndarray, runs: int
) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        X.set_axis(y).to_csv(Path(folder, "input.csv"))
        Path(folder, "timer.R").write_text(R_TIMER.format(package=package, call=call, runs=runs))
        subprocess.run(["Rscript", "timer.R"], cwd=folder, env=R_ON_ONE_THREAD, check=True)
        output = np.loadtxt(Path(folder, "output.txt"))
    return float(output[0]), output[1:]
