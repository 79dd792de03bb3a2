"""Lasso and elastic-net paths against R's glmnet: the same values, the same lambdas, one thread.

Needs R with glmnet, and the cohorts in ../shared/data. Times are the least CPU time of three runs,
without start-up, reading or compiling. glmnet is timed at its default tolerance; both answers are
then checked against glmnet at a much tighter one.
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import softmax
from threadpoolctl import threadpool_limits
from timing import DATA, R_ON_ONE_THREAD, Row, Timed, cpu_seconds

from mirsieve.learn.models.base import Training
from mirsieve.learn.models.lasso import Lasso

COHORTS = DATA / "cohorts"
TASKS = ("kirc_stage", "cervical_paired", "liver_tumour_normal", "kidney_subtypes")
REPEATS = 3
GLMNET = """
suppressMessages(library(glmnet))
arguments <- as.numeric(commandArgs(TRUE))
y <- factor(scan("y.txt", quiet = TRUE))
x <- matrix(readBin("x.bin", "double", file.size("x.bin") / 8), length(y), byrow = TRUE)
lambda <- scan("lambda.txt", quiet = TRUE)
run <- function(...) glmnet(x, y, if (nlevels(y) == 2) "binomial" else "multinomial",
                            alpha = arguments[1], lambda = lambda, standardize = FALSE, ...)
save_chances <- function(fit, file) writeBin(as.vector(predict(fit, x, type = "response")), file)
save_chances(run(), "default.bin")
save_chances(run(thresh = 1e-11, maxit = 1e7), "tight.bin")
cat(min(replicate(arguments[2], sum(system.time(run())[1:2]))))
"""


@dataclass(frozen=True)
class Comparison:
    """Seconds per path, and each side's worst error in a fitted probability."""

    seconds: float
    glmnet_seconds: float
    error: float
    glmnet_error: float


def read_task(task: str) -> Training:
    """Standardised log2(CPM + 1) of the miRNAs above 1 CPM in a tenth of the samples."""
    counts = pd.read_csv(COHORTS / task / "expression.csv.gz", index_col=0)
    labels = pd.read_csv(COHORTS / task / "samples.csv", index_col=0).loc[counts.index, "label"]
    cpm = counts.div(counts.sum(axis=1), axis=0).to_numpy() * 1e6
    x = np.log2(cpm[:, (cpm > 1).mean(axis=0) >= 0.1] + 1)
    x = np.ascontiguousarray((x - x.mean(axis=0)) / x.std(axis=0))
    classes, y = np.unique(labels, return_inverse=True)
    return Training(x, y, np.ones(len(y)), len(classes))


def compare(training: Training, l1_ratio: float) -> Comparison:
    """Time 100 lambdas, from the first miRNA's entry down to a hundredth of it."""
    x, y, n = training.x, training.y, len(training.y)
    targets = np.eye(training.n_classes)[y]
    highest = np.abs(x.T @ (targets - targets.mean(axis=0))).max() / n / l1_ratio
    penalties = highest * np.geomspace(1, 0.01, 100)

    def run():
        return Lasso(training, l1_ratio).at_penalties(penalties)

    with threadpool_limits(1):
        fits = run()
        seconds = cpu_seconds(run, REPEATS)
    chances = np.array([softmax(x[:, f.columns] @ f.weights + f.intercepts, 1).T for f in fits])
    with TemporaryDirectory() as name:
        folder = Path(name)
        x.tofile(folder / "x.bin")
        np.savetxt(folder / "y.txt", y, fmt="%d")
        np.savetxt(folder / "lambda.txt", penalties)
        (folder / "run.R").write_text(GLMNET)
        command = ["Rscript", "run.R", str(l1_ratio), str(REPEATS)]
        glmnet_seconds = float(subprocess.check_output(command, cwd=folder, env=R_ON_ONE_THREAD))
        default, tight = (
            np.fromfile(folder / file).reshape(len(penalties), -1, n)
            for file in ("default.bin", "tight.bin")
        )
    error = np.abs(chances[:, -tight.shape[1] :] - tight).max()
    if not error < 0.01:
        raise RuntimeError(f"Probabilities differ from glmnet's by {error:.2g}.")
    return Comparison(seconds, glmnet_seconds, error, np.abs(default - tight).max())


def rows(_scratch):
    for task in TASKS:
        for name, l1_ratio in (("Lasso", 1.0), ("Elastic-net", 0.5)):
            found = compare(read_task(task), l1_ratio)
            ours, theirs = Timed(found.seconds), Timed(found.glmnet_seconds)
            remark = f"Probabilities within {found.error:.0e}; glmnet's {found.glmnet_error:.0e}"
            yield Row(f"{name} path, one thread", task, ours, "glmnet", theirs, remark)
