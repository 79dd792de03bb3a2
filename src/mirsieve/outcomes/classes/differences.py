"""The table of how each miRNA differs between classes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Ranking, Scale
from mirsieve.selection.evidence import Evidence, rounded
from mirsieve.selection.moments import class_moments
from mirsieve.selection.ranking import PAIRED_RANKINGS, RANKINGS, q_values


def differences(
    values: pd.DataFrame,
    y: Ints,
    classes: Sequence[object],
    method: Ranking,
    scale: Scale,
    *,
    paired: bool,
    weight: float = 1.0,
) -> pd.DataFrame:
    """A row per miRNA, best first. If ``paired``, each class lists the same patients in turn;
    if not, each row counts for ``weight`` of a patient.
    """
    x, k, weights = values.to_numpy(dtype=np.float64), len(classes), np.full(len(y), weight)
    sign = -1.0 if scale == "ct" else 1.0
    x = -x if scale == "ct" else x
    by_class = [x[y == code] for code in range(k)]
    if paired:
        blocks = np.stack(by_class)
        blocks[:, np.isnan(blocks).any(axis=0)] = np.nan
        x, y, by_class = np.concatenate(blocks), np.sort(y), list(blocks)
        evidence = PAIRED_RANKINGS[method](blocks)
    else:
        evidence = RANKINGS[method](x, y, weights, k)
    moments = class_moments(x, y, weights, k)
    means = np.where(moments.counts > 0, moments.means, np.nan)
    highest, lowest = np.fmax.reduce(means), np.fmin.reduce(means)
    above, below = (means[1], means[0]) if k == 2 else (highest, lowest)
    with np.errstate(divide="ignore", invalid="ignore"):
        change = above - below if scale in ("log", "ct") else np.log2(above / below)
        auc = _auc(by_class)
    top = np.array(classes, dtype=object)[(means == highest).argmax(axis=0)]
    table = pd.DataFrame(
        {
            "statistic": np.where(evidence.strength < 0, np.nan, evidence.statistic),
            "p_value": evidence.p_value,
            "q_value": q_values(evidence.p_value),
            "log2_fold_change": change,
            "auc": auc,
            "highest_in": np.where(highest > lowest, top, np.array(None)),
            **{f"mean_{name}": sign * mean for name, mean in zip(classes, means, strict=True)},
        },
        index=values.columns.rename("mirna"),
    )
    return table.iloc[best_first(evidence, values.columns.to_numpy(dtype=str))]


def best_first(evidence: Evidence, names: NDArray[np.generic]) -> Ints:
    """By p-value. Names settle ties, so that the order of the columns does not."""
    return np.lexsort((names, -evidence.strength, rounded(evidence.p_value)))


def _auc(by_class: list[Floats]) -> Floats:
    """Last class over first; for more classes, the mean over pairs, each taken the better way."""
    ordered = [np.sort(np.ascontiguousarray(block.T)) for block in by_class]
    pairs = np.array([_chance_above(later, first) for first, later in combinations(ordered, 2)])
    if len(pairs) > 1:
        pairs = np.maximum(pairs, 1 - pairs)
    mean: Floats = np.nansum(pairs, axis=0) / np.isfinite(pairs).sum(axis=0)
    return mean


def _chance_above(a: Floats, b: Floats) -> Floats:
    """Each row is one miRNA's sorted values, gaps last. A tie counts half."""
    n_a, n_b = (~np.isnan(a)).sum(axis=1), (~np.isnan(b)).sum(axis=1)
    halves = np.empty(a.shape, dtype=np.intp)
    for ours, theirs, out in zip(a, b, halves, strict=True):
        np.add(theirs.searchsorted(ours), theirs.searchsorted(ours, "right"), out=out)
    chance: Floats = halves.sum(axis=1, where=~np.isnan(a)) / (2 * n_a * n_b)
    return chance
