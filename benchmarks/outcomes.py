"""Survival and quantities on real cohorts: beside glmnet, and beside what a paper printed.

    python benchmarks/outcomes.py [accuracy] [speed] [kirc] [escc] [--seeds N]

The peers' scores are read from peers.csv, which peer_scores/outcomes.R writes. `speed` needs R
with glmnet and survival.
"""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from tables import show
from timing import DATA, R_ON_ONE_THREAD

import mirsieve as ms
from mirsieve.evaluate.nested import cross_validate
from mirsieve.report.formatting import fixed, percent, with_interval
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.splits import RowSplit
from mirsieve.search.workers import workers

FOLDS = ("fold_1", "fold_2", "fold_3")
PUBLISHED = "hsa-miR-218-5p,hsa-miR-142-3p,hsa-miR-150-5p,hsa-miR-205-5p"


def task_tables(data, task):
    folder = data / "outcomes" / task
    return pd.read_csv(folder / "expression.csv.gz", index_col=0), pd.read_csv(
        folder / "samples.csv"
    )


def outer_folds(X, sheet, seed):
    """Search on each training part: Harrell's C, or R squared about the training mean, and size."""
    for column in FOLDS:
        for fold in sorted(sheet[column].unique()):
            test = (sheet[column] == fold).to_numpy()
            if "died" in sheet:
                y = sheet[["days", "died"]]
                model = ms.PanelSurvival("counts", random_state=seed).fit(X[~test], y[~test])
                score = model.score(X[test], y[test])
            else:
                y = sheet["age"]
                model = ms.PanelRegressor("counts", random_state=seed).fit(X[~test], y[~test])
                errors, spread = y[test] - model.predict(X[test]), y[test] - y[~test].mean()
                score = 1 - (errors**2).sum() / (spread**2).sum()
            yield score, len(model.panel_.mirnas)


def accuracy(data, seeds):
    tasks = pd.read_csv(data / "outcomes" / "tasks.csv", index_col="task")["outcome"]
    ours = []
    for task in tasks.index:
        X, sheet = task_tables(data, task)
        found = [one for seed in range(seeds) for one in outer_folds(X, sheet, seed)]
        ours.append((task, "mirsieve", *np.mean(found, axis=0)))
    peers = pd.read_csv(data / "outcomes" / "peers.csv")
    board = pd.concat([pd.DataFrame(ours, columns=peers.columns), peers])
    board = board.pivot_table(["score", "size"], "task", "peer", sort=False)
    methods = list(board["score"].columns)
    for kind in tasks.unique():
        own = board.loc[tasks.index[tasks == kind]]
        rows = [*own.iterrows(), ("Mean", own.mean())]
        show(
            ["Task", *methods],
            (
                [task, *(f"{row['score', who]:.3f} ({row['size', who]:.1f})" for who in methods)]
                for task, row in rows
            ),
        )


def nested_seconds(cohort):
    """From the counts to each test fold's scores, by a panel searched for on the other folds."""
    data = Dataset.of(cohort)
    folds, splits = cohort.sheet[FOLDS[0]].to_numpy()[data.origin], []
    for number, fold in enumerate(np.unique(folds)):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        splits.append(RowSplit(0, number, train, test, (number,)))
    space = Space.of(data, Recipe())
    with workers(1):
        started = time.process_time()
        cross_validate(space, splits)
        return time.process_time() - started


def speed(data, seeds):
    """Five outer folds, each with five inner ones, on one thread, once the table is in memory."""
    tasks = pd.read_csv(data / "outcomes" / "tasks.csv").query("outcome == 'survival'")["task"]
    script, rows = Path(__file__).with_name("outcomes_speed.R"), []
    for task in tasks:
        folder = data / "outcomes" / task
        cohort = ms.load(
            folder / "expression.csv.gz", folder / "samples.csv", time="days", event="died"
        )
        ours = min(nested_seconds(cohort) for _ in range(5))
        command = ["Rscript", script, folder]
        ran = subprocess.run(command, env=R_ON_ONE_THREAD, capture_output=True, check=True)
        theirs = float(ran.stdout)
        rows.append(
            [task, len(cohort.sheet), f"{ours:.3f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x"]
        )
    show(["Task", "Patients", "mirsieve", "cv.glmnet", "Ratio"], rows)


def kirc(data, seeds):
    """Overall survival from Xena's tables as they are downloaded, adjusted for stage and age."""
    folder = data / "formats" / "xena"
    cohort = ms.load(
        folder / "miRNA_HiSeq_gene.gz",
        folder / "KIRC_clinicalMatrix.gz",
        time="OS.time",
        event="OS",
    )
    result = ms.fit(cohort, covariates="pathologic_stage,age_at_initial_pathologic_diagnosis")
    print(cohort.in_brief(), result.verdict, sep="\n", end="\n\n")
    effects = result.check("covariates").details.effects
    show(
        ["Term", "Adjusted", "Hazard ratio"],
        (
            [row.term, row.adjusted, f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})"]
            for row in effects.itertuples()
        ),
    )


def escc(data, seeds):
    """GSE43732: the four published miRNAs, weighted on the authors' training set."""
    series = data / "formats" / "geo_series_matrix" / "GSE43732_series_matrix.txt.gz"
    cohort = ms.load(series, time="survival_month", event="status")
    rows = [["As published", 4, "", "", "18.8%", "46.5%", 0.025]]
    for name, only in (("The published miRNAs", PUBLISHED), ("A search of its own", ())):
        where = "dataset=" + ",".join(sorted(set(cohort.sheet["dataset"]) - {"training"}))
        result = ms.fit(cohort, only=only, holdout=where)
        found = result.holdout.performance
        low, high = (with_interval(group.curve.at(60), percent) for group in found.groups)
        figures = [with_interval(found.c_index), with_interval(found.group_hazard_ratio, fixed)]
        rows.append(
            [name, len(result.panel.mirnas), *figures, high, low, f"{found.log_rank_p:.3f}"]
        )
        sizes = [group.n_patients for group in found.groups]
        print(f"{name}: trained on {result.cohort.in_brief()}; tested on {sizes}. {result!r}")
    header = ["Panel", "miRNAs", "C", "Hazard ratio", "Five years, high risk", "Low risk"]
    show([*header, "Log-rank p"], rows)


def main():
    parts = {part.__name__: part for part in (accuracy, speed, kirc, escc)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seeds", type=int, default=1, help="average accuracy over so many seeds")
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given.data, given.seeds)


if __name__ == "__main__":
    main()
