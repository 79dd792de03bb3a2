"""The default panel beside glmnet and a random forest, on real cohorts and on small studies.

    python benchmarks/accuracy.py [cohorts] [small_studies] [--seeds N] [--assay]

The peers' scores are read from each folder's peers.csv, which the scripts in peer_scores/ write.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score
from tables import scored, show
from timing import DATA

import mirsieve as ms

WITHOUT_SIGNAL = "colorectal_response"


def tested(model, X, y):
    """The mean AUC of each class against the rest, and the panel's size."""
    p = model.predict_proba(X)
    areas = [roc_auc_score(y == name, p[:, at]) for at, name in enumerate(model.classes_)]
    return {"auc": np.mean(areas), "size": len(model.panel_.mirnas)}


def score_cohort(folder, scale, options):
    """Each of the task's 15 fixed test folds."""
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0)
    sheet = pd.read_csv(folder / "samples.csv", index_col=0)
    y, rows = sheet["label"], []
    for column in ("fold_1", "fold_2", "fold_3"):
        for fold in sheet[column].unique():
            test = (sheet[column] == fold).to_numpy()
            model = ms.PanelClassifier(scale=scale, **options)
            model.fit(X[~test], y[~test], groups=sheet["patient"][~test])
            rows.append({"task": folder.name} | tested(model, X[test], y[test]))
    return rows


def score_draws(folder, draws, options):
    """Each small training set of one cancer, on all its other labelled patients."""
    X = pd.read_csv(folder / "expression.csv.gz", index_col=0)
    sheet, rows = pd.read_csv(folder / "samples.csv"), []
    for draw in draws.itertuples():
        y, train = sheet[draw.label].to_numpy(), np.array(draw.training_rows.split(), int)
        test = np.setdiff1d(np.flatnonzero(pd.notna(y)), train)
        model = ms.PanelClassifier(scale="counts", **options).fit(X.iloc[train], y[train])
        task = f"{draw.cancer} {draw.label} {draw.patients}"
        rows.append({"task": task} | tested(model, X.iloc[test], y[test]))
    return rows


def cohorts(folder, options):
    scales = pd.read_csv(folder / "tasks.csv", index_col="task")["scale"]
    jobs = [delayed(score_cohort)(folder / task, scale, options) for task, scale in scales.items()]
    return jobs, pd.read_csv(folder / "peers.csv")


def small_studies(folder, options):
    by_cancer = pd.read_csv(folder / "draws.csv").groupby("cancer")
    jobs = [delayed(score_draws)(folder / cancer, draws, options) for cancer, draws in by_cancer]
    peers = pd.read_csv(folder / "peers.csv")
    peers["task"] = peers[["cancer", "label", "patients"]].astype(str).agg(" ".join, axis=1)
    return jobs, peers


def report(board):
    """Every task, and then each method's mean beside ours."""
    methods = list(board["auc"].columns)
    show(
        ["Task", *methods],
        (
            [task, *(scored(row["auc", who], row["size", who]) for who in methods)]
            for task, row in board.iterrows()
        ),
    )
    auc, size = (board[part].drop(WITHOUT_SIGNAL, errors="ignore") for part in ("auc", "size"))
    leads = auc.rsub(auc["mirsieve"], axis=0)
    show(
        ["Method", "AUC (miRNAs)", "mirsieve's lead", "Its standard error", "Worst task"],
        (
            [who, scored(auc[who], size[who], 4)]
            + [f"{value:+.4f}" for value in leads[who].agg(["mean", "sem", "min"])]
            for who in methods
        ),
    )


def main():
    parts = {"cohorts": cohorts, "small_studies": small_studies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seeds", type=int, default=1, help="average over this many seeds")
    parser.add_argument("--assay", action="store_true", help="also score assay panels")
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    ours = {"mirsieve": False} | ({"mirsieve, assay": True} if given.assay else {})
    for part in given.parts:
        scores = []
        for who, assay in ours.items():
            for seed in range(given.seeds):
                jobs, peers = parts[part](given.data / part, {"assay": assay, "random_state": seed})
                scores += [
                    pd.DataFrame(rows).assign(peer=who) for rows in Parallel(given.jobs)(jobs)
                ]
        everyone = pd.concat([*scores, peers])
        report(everyone.pivot_table(["auc", "size"], "task", "peer", sort=False))


if __name__ == "__main__":
    main()
