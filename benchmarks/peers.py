"""What a user would write with scikit-learn, as quick as it can fairly be made."""

import numpy as np
from scipy import linalg, stats
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import orthogonal_mp, orthogonal_mp_gram
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

SHORTLIST = 160


def welch(x, y):
    """Plain NumPy, which is quicker than SciPy's test. For more classes, Welch's F."""
    groups = [x[y == label] for label in np.unique(y)]
    means = np.array([group.mean(axis=0) for group in groups])
    errors = np.array([group.var(axis=0, ddof=1) / len(group) for group in groups])
    with np.errstate(divide="ignore", invalid="ignore"):
        if len(groups) == 2:
            return np.nan_to_num(np.abs(means[1] - means[0]) / np.sqrt(errors.sum(axis=0)))
        k, shares = len(groups), 1 / errors / (1 / errors).sum(axis=0)
        between = ((means - (shares * means).sum(axis=0)) ** 2 / errors).sum(axis=0) / (k - 1)
        spread = ((1 - shares) ** 2 / np.array([[len(g) - 1] for g in groups])).sum(axis=0)
        return np.nan_to_num(between / (1 + 2 * (k - 2) / (k * k - 1) * spread))


def filter_search(classifier, sizes, grid, cv, **options):
    """A grid search over a classifier and, given ``sizes``, a Welch filter."""
    if sizes is None:
        return GridSearchCV(classifier, grid, cv=cv, refit=False, **options)
    pipeline = Pipeline([("filter", SelectKBest(welch)), ("model", classifier)])
    points = {"filter__k": list(sizes)} | {f"model__{key}": grid[key] for key in grid}
    return GridSearchCV(pipeline, points, cv=cv, **{"refit": False, **options})


def log_cpm(counts):
    """Needs no other sample, so it is done once, outside the folds."""
    return np.log2(counts / counts.sum(axis=1, keepdims=True) * 1e6 + 1)


class Winsoriser(TransformerMixin, BaseEstimator):
    """The default search's detection filter, clipping and scaling."""

    def fit(self, X, y=None):
        self.keep_ = (X > 1).mean(axis=0) >= 0.25
        ordered, cut = np.sort(X[:, self.keep_], axis=0), len(X) // 20
        self.low_, self.high_ = ordered[cut], ordered[-1 - cut]
        clipped = ordered.clip(self.low_, self.high_)
        self.centre_, variance = clipped.mean(axis=0), clipped.var(axis=0)
        self.spread_ = np.sqrt(0.6 * variance + 0.4 * np.median(variance))
        return self

    def transform(self, X):
        return (X[:, self.keep_].clip(self.low_, self.high_) - self.centre_) / self.spread_


def guided_paths(X, y, most, settings, pursuit):
    """Guided LDA for two classes, by a ridge and scikit-learn's greedy search, matching pursuit.

    For each setting: the shortlist, and its weights (shortlist, sizes up to ``most``). It leaves
    out the default's weighting by abundance.
    """
    n, share = len(y), 0.5 / np.bincount(y)[y]
    x, target = (X - share @ X) * np.sqrt(share)[:, None], (2 * y - 1) * np.sqrt(share)
    total = np.einsum("ij,ij->j", x, x)
    explained = (target @ x) ** 2 / total
    best = np.argpartition(explained, -SHORTLIST)[-SHORTLIST:]
    x, total, explained = x[:, best], total[best], explained[best]
    covariance, products = x.T @ x, target @ x
    for setting in settings:
        gram, freedom = covariance + setting["shift"], explained ** setting["focus"]
        penalties = 1.5 * freedom.mean() / freedom
        guide = linalg.cho_solve(linalg.cho_factor(gram + np.diag(penalties)), products)
        noise = setting["guidance"] * penalties * guide * (1 + 0.1 * SHORTLIST / n)
        ridge = (setting["penalty"] / n * (1 - explained) + setting["error"] * explained) * total
        norms = np.sqrt(gram.diagonal() + ridge)
        if pursuit is orthogonal_mp_gram:
            problem = (gram + np.diag(ridge)) / np.outer(norms, norms), (products - noise) / norms
        else:  # the shift and the ridge become extra rows
            rows = [x, np.full(SHORTLIST, np.sqrt(setting["shift"])), np.diag(np.sqrt(ridge))]
            problem = np.vstack(rows) / norms, np.r_[target, 0, -noise / np.sqrt(ridge)]
        path = pursuit(*problem, n_nonzero_coefs=most, return_path=True)
        yield best, path.reshape(SHORTLIST, -1) / norms[:, None]


def aucs(scores, y):
    """Of every column at once, from ranks."""
    n_cases = y.sum()
    return (y @ stats.rankdata(scores, axis=0) / n_cases - (n_cases + 1) / 2) / (len(y) - n_cases)


def search_by_paths(sizes, settings, x, y, test, truth, pursuit=orthogonal_mp):
    """By hand: each fold is prepared once, and one pursuit gives every size."""

    def scores(x, y, test, most, settings):
        winsoriser = Winsoriser().fit(x)
        test = winsoriser.transform(test)
        return [
            test[:, best] @ path
            for best, path in guided_paths(winsoriser.transform(x), y, most, settings, pursuit)
        ]

    inner = sum(
        aucs(
            np.hstack([own[:, sizes - 1] for own in scores(x[a], y[a], x[b], sizes[-1], settings)]),
            y[b],
        )
        for a, b in StratifiedKFold(5).split(x, y)
    )
    setting, size = divmod(inner.argmax(), len(sizes))
    return aucs(scores(x, y, test, sizes[size], [settings[setting]])[0][:, -1], truth)


class Guided(ClassifierMixin, BaseEstimator):
    """One size and setting of `guided_paths`."""

    def __init__(self, size=10, setting=None):
        self.size = size
        self.setting = setting

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.best_, path = next(guided_paths(X, y, self.size, [self.setting], orthogonal_mp))
        self.coef_ = path[:, -1]
        return self

    def decision_function(self, X):
        return X[:, self.best_] @ self.coef_


def search_by_grid(sizes, settings, x, y, test, truth):
    """The usual way: a pipeline, which is fitted afresh for each candidate."""
    pipeline = Pipeline([("winsoriser", Winsoriser()), ("model", Guided())])
    points = {"model__size": sizes.tolist(), "model__setting": list(settings)}
    return GridSearchCV(pipeline, points, cv=5, scoring="roc_auc").fit(x, y).score(test, truth)
