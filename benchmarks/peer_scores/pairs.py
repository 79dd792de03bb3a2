"""What an expert does by hand to carry a penalised logistic regression to another platform.

Both cohorts are logged, cut to the name stems that both detect, and standardised each by itself.
"""

import re

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold

# The share of the penalty that is the lasso's, and the values of C to choose among.
PENALTIES = {"Lasso": (1, np.geomspace(0.01, 10, 13)), "Ridge": (0, np.geomspace(1e-4, 1, 9))}


def stem(name):
    found = re.search(r"(let|mir)[-._]?(\d+[a-z]?)", name.lower())
    return found[1] + found[2] if found else name


def side(folder, part, scale):
    x = pd.read_csv(folder / f"{part}_expression.csv.gz", index_col=0)
    y = pd.read_csv(folder / f"{part}_samples.csv", index_col=0).label[x.index]
    if scale == "ct":
        x = -x.mask(x >= 40)
    elif scale != "log":
        x = x.fillna(0).clip(lower=0)
        x = np.log2(x.div(x.sum(axis=1), axis=0) * 1e6 + 1).where(lambda logs: logs > 1)
    x = x.loc[:, x.notna().mean() >= 0.5]
    x = x.fillna(x.min())
    x = x[x.mean().sort_values(ascending=False).index].rename(columns=stem)  # the more abundant arm
    x = x.loc[:, ~x.columns.duplicated() & (x.std() > 0).to_numpy()]
    return (x - x.mean()) / x.std(), (y == max(y)).to_numpy(int)


def by_hand(folder, pair):
    """For each penalty, the AUC in the other cohort and the number of miRNAs."""
    train, y = side(folder, "train", pair.train_scale)
    test, truth = side(folder, "test", pair.test_scale)
    shared = train.columns.intersection(test.columns)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for l1_ratio, costs in PENALTIES.values():
        model = LogisticRegression(
            l1_ratio=l1_ratio, solver="liblinear", intercept_scaling=100, random_state=0
        )
        search = GridSearchCV(model, {"C": costs}, scoring="neg_log_loss", cv=folds)
        best = search.fit(train[shared], y).best_estimator_
        yield (
            roc_auc_score(truth, best.decision_function(test[shared])),
            np.count_nonzero(best.coef_),
        )
