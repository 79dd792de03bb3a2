"""The AUC that the search maximises and that every report quotes."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.outcomes.base import mean_concordance


def log_odds(logits: Floats) -> Floats:
    """Each class against the rest: (..., samples, classes) to (..., classes, samples).

    Of two classes only the last is returned, since the other mirrors it.
    """
    if logits.shape[-1] == 2:
        return (logits[..., 1] - logits[..., 0])[..., None, :]
    rows = np.ascontiguousarray(logits).reshape(-1, *logits.shape[-2:])
    return _against_the_rest(rows).reshape(logits.mT.shape)


def concordance(
    logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None
) -> tuple[Floats, Floats]:
    """Weighted pairs in the right order (..., classes), and all pairs (classes,).

    A pair is a sample of the class and one of another class, from one batch if there are batches.
    Ties count half. Scores that are NaN give NaN.
    """
    odds = log_odds(logits)
    rows = np.ascontiguousarray(odds).reshape(-1, *odds.shape[-2:])
    strata = np.zeros(len(y), np.intp) if batches is None else batches
    wins, pairs = _count_pairs(
        rows, rows.argsort(axis=-1), y - (odds.shape[-2] == 1), weights, strata
    )
    return wins.reshape(odds.shape[:-1]), pairs


def auc(logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None) -> float:
    """One-against-rest AUC of log-probabilities (samples, classes), each up to a constant.

    >>> logits = np.array([[0, -2.0], [0, 1.0], [0, 0.5], [0, 3.0]])
    >>> auc(logits, np.array([0, 0, 1, 1]), np.ones(4))
    0.75
    """
    return float(mean_concordance(*concordance(logits, y, weights, batches)))


@compiled
def _against_the_rest(logits: Floats) -> Floats:
    n_candidates, n, n_classes = logits.shape
    odds, shares = np.empty((n_candidates, n_classes, n)), np.empty(n_classes)
    for candidate in range(n_candidates):
        for i in range(n):
            row = logits[candidate, i]
            top = row.argmax()
            others = 1e-300
            for code in range(n_classes):
                shares[code] = np.exp(row[code] - row[top])
                others += shares[code] * (code != top)
            for code in range(n_classes):
                rest = others if code == top else others - shares[code] + 1
                odds[candidate, code, i] = row[code] - row[top] - np.log(rest)
    return odds


@compiled
def _count_pairs(
    odds: Floats, order: Ints, y: Ints, weights: Floats, strata: Ints
) -> tuple[Floats, Floats]:
    n_candidates, n_classes, n = odds.shape
    wins, pairs = np.zeros((n_candidates, n_classes)), np.zeros(n_classes)
    below = np.zeros(strata.max() + 1)
    for code in range(n_classes):
        for candidate in range(n_candidates):
            values, rising = odds[candidate, code], order[candidate, code]
            below[:] = 0.0
            twice_won, start = 0.0, 0
            while start < n:
                end = start + 1
                while end < n and values[rising[end]] == values[rising[start]]:
                    end += 1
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
    return wins, pairs
