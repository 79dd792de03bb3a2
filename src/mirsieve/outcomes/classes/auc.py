"""The AUC that the search maximises and that every report quotes."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.outcomes.base import mean_concordance

_BLOCK = 1 << 15  # scores worked on at once, few enough to stay in the cache


def log_odds(logits: Floats) -> Floats:
    """Each class against the rest: (..., samples, classes) to (..., classes, samples).

    Of two classes only the last is returned, since the other mirrors it.
    """
    if logits.shape[-1] == 2:
        return (logits[..., 1] - logits[..., 0])[..., None, :]
    odds = np.array(logits.mT, np.float64, order="C")
    candidates = odds.reshape(-1, *odds.shape[-2:])
    step = 1 + _BLOCK // max(candidates[0].size, 1)
    for start in range(0, len(candidates), step):
        _against_the_rest(candidates[start : start + step])
    return odds


def concordance(
    logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None
) -> tuple[Floats, Floats]:
    """Weighted pairs in the right order (..., classes), and all pairs (classes,).

    A pair is a sample of the class and one of another class, from one batch if there are batches.
    Ties count half. Scores that are NaN give NaN.
    """
    odds = log_odds(logits)
    rows = np.ascontiguousarray(odds, np.float64).reshape(-1, *odds.shape[-2:])
    strata = np.zeros(len(y), np.intp) if batches is None else batches
    wins, pairs, below = (
        np.zeros(rows.shape[:2]),
        np.zeros(rows.shape[1]),
        np.zeros(strata.max() + 1),
    )
    codes = y - (len(pairs) == 1)
    _count_pairs(rows, rows.argsort(axis=-1), codes, weights, strata, below, wins, pairs)
    return wins.reshape(odds.shape[:-1]), pairs


def auc(logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None) -> float:
    """One-against-rest AUC of log-probabilities (samples, classes), each up to a constant.

    >>> logits = np.array([[0, -2.0], [0, 1.0], [0, 0.5], [0, 3.0]])
    >>> auc(logits, np.array([0, 0, 1, 1]), np.ones(4))
    0.75
    """
    return float(mean_concordance(*concordance(logits, y, weights, batches)))


def _against_the_rest(logits: Floats) -> None:
    """In place, on (candidates, classes, samples)."""
    logits -= logits.max(axis=1, keepdims=True)
    # The top class's rivals are added up without it, or they would be lost in rounding.
    top = logits == 0
    shares = np.exp(np.maximum(logits, -700.0))
    shares -= top
    rest = shares.sum(axis=1, keepdims=True) - shares
    rest += top.sum(axis=1, keepdims=True, dtype=np.int32) - top
    logits -= np.log(rest, out=rest)


@compiled
def _count_pairs(
    odds: Floats,
    order: Ints,
    y: Ints,
    weights: Floats,
    strata: Ints,
    below: Floats,
    wins: Floats,
    pairs: Floats,
) -> None:
    n_candidates, n_classes, n = odds.shape
    for code in range(n_classes):
        for candidate in range(n_candidates):
            values, rising = odds[candidate, code], order[candidate, code]
            for stratum in range(len(below)):
                below[stratum] = 0.0
            twice_won, start = 0.0, 0
            while start < n:
                end = start + 1
                while end < n and values[rising[end]] == values[rising[start]]:
                    end += 1
                if end == start + 1:
                    i = rising[start]
                    twice_won += 2 * (y[i] == code) * weights[i] * below[strata[i]]
                    below[strata[i]] += (y[i] != code) * weights[i]
                    start = end
                    continue
                # Counting the rivals below a tie, and then below or in it, gives a tie half.
                for at in range(start, end):
                    i = rising[at]
                    twice_won += (y[i] == code) * weights[i] * below[strata[i]]
                for at in range(start, end):
                    i = rising[at]
                    below[strata[i]] += (y[i] != code) * weights[i]
                for at in range(start, end):
                    i = rising[at]
                    twice_won += (y[i] == code) * weights[i] * below[strata[i]]
                start = end
            wins[candidate, code] = np.nan if np.isnan(values[rising[-1]]) else twice_won / 2
        for i in range(n):
            pairs[code] += (y[i] == code) * weights[i] * below[strata[i]]
