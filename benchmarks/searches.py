"""The nested search and `sweep` beside scikit-learn, one thread each."""

from functools import partial

import numpy as np
import peers
import selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from timing import KIRC, Row, in_turns, on_one_thread

import mirsieve as ms
from mirsieve.evaluate.evaluation import fold_concordance
from mirsieve.evaluate.nested import cross_validate
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.splits import outer_splits
from mirsieve.simulate import Population

GRID_SEARCH_FOLDS = 2  # of the 25 outer folds, to save time


def nested(_scratch):
    """From counts in memory to the AUCs of five outer folds, five times over."""
    cohort = ms.load(*KIRC, label="label")
    data = Dataset.of(cohort)
    splits, y = outer_splits(data, 5, 5, 0), data.outcome.codes
    space = Space.of(data, Recipe())
    sizes, settings = space.sizes[0], space.models[0].grid

    def ours():
        return cross_validate(Space.of(Dataset.of(cohort), Recipe()), splits)

    def theirs(search, splits):
        x = peers.log_cpm(data.values)
        return [search(x[s.train], y[s.train], x[s.test], y[s.test]) for s in splits]

    by_gram = partial(peers.search_by_paths, pursuit=orthogonal_mp_gram)
    for peer, search, n_folds in (
        ("By hand: `orthogonal_mp_gram` paths", by_gram, len(splits)),
        ("By hand: `orthogonal_mp` paths", peers.search_by_paths, len(splits)),
        ("`GridSearchCV`", peers.search_by_grid, GRID_SEARCH_FOLDS),
    ):
        mine, other = in_turns(
            ours, partial(theirs, partial(search, sizes, settings), splits[:n_folds])
        )
        auc = fold_concordance(data, mine.answer[:n_folds], None)
        remark = f"On {n_folds} folds its AUC is {np.mean(other.answer):.3f}, ours {auc:.3f}"
        yield Row("Nested search", "kirc_stage", mine, peer, other.scaled(25 / n_folds), remark)


def swept(title, table, x, y, model, sizes, grid, classifier, tolerance=1e-9):
    """The peer takes every fifth of any sizes, and its time is multiplied by five."""
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(x, y))
    ours = on_one_thread(lambda: ms.sweep(x, y, model, sizes or [x.shape[1]], grid, folds)["score"])
    search = peers.filter_search(classifier, sizes and sizes[2::5], grid, folds)
    theirs = on_one_thread(lambda: search.fit(x, y).cv_results_["mean_test_score"])
    gap = np.abs((ours.answer[2::5] if sizes else ours.answer) - theirs.answer).max()
    if not gap <= tolerance:
        raise RuntimeError(f"The {model} sweep differs from GridSearchCV by {gap:.2g}.")
    theirs = theirs.scaled(5 if sizes else 1)
    return Row(f"`ms.sweep`, {title}", table, ours, "`GridSearchCV`", theirs, "The same scores")


def sweeps(_scratch):
    X, y = selection.training_set()
    small = Population(300, effect=0.8, seed=7).draw((30, 30))
    lda = "lda", range(1, 101), {}, LinearDiscriminantAnalysis()
    yield swept("LDA, 100 sizes", "424 x 835", X.to_numpy(), y, *lda)
    logs, labels = peers.log_cpm(small.counts.to_numpy()), small.sheet["diagnosis"].to_numpy()
    yield swept("LDA, 100 sizes", "60 x 300", logs, labels, *lda)
    x = scale(np.log2(X[ms.rank(X, y).index[:57]] + 1))
    grid = {"reg_param": np.linspace(0.01, 1, 100)}
    yield swept(
        "QDA, 100 settings", "424 x 57", x, y, "qda", None, grid, QuadraticDiscriminantAnalysis()
    )
    grid = {"C": np.logspace(-2, 2, 10), "gamma": np.logspace(-4, 0, 10)}
    yield swept("RBF SVM, 100 settings", "424 x 57", x, y, "svm", None, grid, SVC(), 0.01)
