"""The default search beside a cross-validated lasso on simulated cohorts, scored on new patients.

python benchmarks/accuracy_simulated.py
"""

import warnings

import numpy as np
import peers
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from tables import show

import mirsieve as ms
from mirsieve.simulate import Population

DRAWS = 20
# patients in each class, markers, effect in standard deviations
SCENARIOS = [
    ((30, 30), 2, 1.5),
    ((30, 30), 10, 0.7),
    ((30, 30), 60, 0.35),
    ((100, 100), 3, 0.8),
    ((100, 100), 30, 0.35),
    ((120, 30), 10, 0.7),
    ((40, 40, 40), 12, 0.8),
]


def default(counts, y, new_counts):
    """Probabilities of the new samples, and the number of miRNAs used."""
    model = ms.PanelClassifier().fit(counts, y)
    return model.predict_proba(new_counts), len(model.panel_.mirnas)


def lasso(counts, y, new_counts):
    logs, new_logs = (peers.log_cpm(own.to_numpy()) for own in (counts, new_counts))
    keep = (logs > 1).mean(axis=0) >= 0.1
    scaler = StandardScaler().fit(logs[:, keep])
    model = LogisticRegression(
        l1_ratio=1, solver="liblinear", intercept_scaling=100, random_state=0
    )
    grid = {"estimator__C": np.geomspace(0.01, 10, 16)}
    search = GridSearchCV(OneVsRestClassifier(model), grid, scoring="neg_log_loss")
    best = search.fit(scaler.transform(logs[:, keep]), y).best_estimator_
    n_used = np.vstack([one.coef_ for one in best.estimators_]).any(axis=0).sum()
    return best.predict_proba(scaler.transform(new_logs[:, keep])), n_used


def one_draw(method, patients, n_markers, effect, seed):
    warnings.simplefilter("ignore")
    truth = Population(500, len(patients), n_markers, effect, seed)
    study, new = truth.draw(patients, seed=seed), truth.draw([500] * len(patients), seed=seed + 999)
    p, size = method(study.counts, study.sheet["diagnosis"], new.counts)
    y = new.sheet["diagnosis"]
    areas = [roc_auc_score(y == name, p[:, at]) for at, name in enumerate(np.unique(y))]
    return np.mean(areas), size


def row(patients, n_markers, effect):
    ours, theirs = (
        np.array(
            Parallel(-1)(
                delayed(one_draw)(method, patients, n_markers, effect, seed)
                for seed in range(DRAWS)
            )
        )
        for method in (default, lasso)
    )
    gains = ours[:, 0] - theirs[:, 0]
    return [
        " + ".join(map(str, patients)),
        n_markers,
        effect,
        *("{:.3f} ({:.0f})".format(*own.mean(axis=0)) for own in (ours, theirs)),
        f"{gains.mean():+.3f} ({gains.std(ddof=1) / np.sqrt(DRAWS):.3f})",
    ]


if __name__ == "__main__":
    header = ["Patients", "Markers", "Effect", "Default", "Lasso", "Difference (SE)"]
    show(header, (row(*scenario) for scenario in SCENARIOS))
