"""The price of a small panel: how a fold's test rows fare at other sizes, and with every miRNA."""

from dataclasses import dataclass, replace

import numpy as np

from mirsieve.core.arrays import Ints
from mirsieve.learn.models.ridge import ridge_on_all
from mirsieve.outcomes.base import mean_concordance
from mirsieve.search.candidates import Choice
from mirsieve.search.preparation import PreparedFold

SIZES = (3, 5, 10, 20, 50)


@dataclass(frozen=True)
class SizePrice:
    """Concordances of one fold's test rows; NaN if they hold no pair."""

    panels: dict[int, float]  # by size, counting references
    on_all: float
    n_candidates: int


def size_price(
    fold: PreparedFold, choice: Choice, test: Ints, rng: np.random.Generator
) -> SizePrice:
    """Test the chosen model and setting at each of `SIZES` that is possible, and a
    ridge regression on all the fold's candidates.
    """
    space, data = fold.space, fold.space.data
    outcome, x = data.outcome.take(fold.rows), fold.transform(test)
    markers = np.array(SIZES) - space.n_references
    markers = markers[(markers >= space.sizes[choice.model][0]) & (markers <= len(fold.columns))]
    model, scores = space.models[choice.model], []
    if len(markers):
        model = replace(model, grid=(model.grid[choice.setting],))
        own = replace(fold, space=replace(space, models=(model,), sizes=(markers,)))
        scores += list(own.paths([outcome], x, rng)[0][0, :, 0])
    levels, weights = fold.within_batches(outcome)
    weights = outcome.balanced(weights, space.recipe.balance, rng)
    ridge = ridge_on_all(levels, outcome.targets(weights), weights, fold.n_clinical)
    scores.append(x @ ridge.weights + ridge.intercepts)
    *small, on_all = mean_concordance(*data.concordance(np.array(scores), test)).tolist()
    panels = dict(zip((markers + space.n_references).tolist(), small, strict=True))
    return SizePrice(panels, on_all, len(fold.columns))
