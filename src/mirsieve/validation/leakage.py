"""The figure that a common mistake would have given: choosing miRNAs first, validating after."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirsieve.models.base import Training
from mirsieve.models.lda import LDA
from mirsieve.preprocess.balance import balanced
from mirsieve.search.metrics import concordance, macro_auc
from mirsieve.search.preparation import prepare, rarest_share
from mirsieve.search.space import Space
from mirsieve.search.tuning import Winner
from mirsieve.validation.nested import Split

_SETTING = {"shrinkage": 0.5}


@dataclass(frozen=True)
class Leakage:
    """A wrong estimate, shown only because papers often report it."""

    auc: float
    size: int  # the number of miRNAs at which it is highest


def leakage(space: Space, final: Winner, splits: Sequence[Split], seed: int) -> Leakage | None:
    """Select miRNAs on all samples as the final search did, then cross-validate LDA of them.

    The best panel size is reported, as it would be. None where no miRNA is selected.
    """
    if not len(space.free):
        return None
    data, rng = space.data, np.random.default_rng([seed, 6])
    model, n_classes = space.models[final.choice.model], len(data.classes)
    fold = prepare(space, np.arange(len(data.y)), rarest_share(data.y))
    training, offered = fold.trainings(data.y, rng)[final.choice.model]
    order = np.arange(min(space.sizes[final.choice.model][-1], training.x.shape[1]))
    if model.selects:
        order = model.fit(training, len(order), model.grid[final.choice.setting])[0]
    x = fold.x[:, np.arange(fold.x.shape[1])[offered][order]]
    sizes, areas = np.arange(1, len(order) + 1), []
    for split in splits:
        train, test = split.train, split.test
        weights = balanced(data.y[train], data.weights[train], "weights", rng)
        learned = Training(x[train], data.y[train], weights, n_classes)
        scores = LDA.path(learned, x[test], sizes, [_SETTING])[:, 0]
        batches = None if data.batches is None else data.batches[test]
        wins, pairs = concordance(scores, data.y[test], data.weights[test], batches)
        if pairs.any():
            areas.append(macro_auc(wins, pairs))
    means = np.nan_to_num(np.mean(areas, axis=0))
    return Leakage(float(means.max()), int(sizes[means.argmax()]))
