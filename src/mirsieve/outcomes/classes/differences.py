"""The table of how each miRNA differs between classes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Ranking, Scale
from mirsieve.outcomes.classes.auc import concordance
from mirsieve.outcomes.classes.screening.catalogue import PAIRED_RANKINGS, RANKINGS
from mirsieve.selection.evidence import Evidence, rounded
from mirsieve.selection.moments import Moments, class_moments


def differences(
    x: Floats,
    y: Ints,
    classes: Sequence[object],
    method: Ranking,
    scale: Scale,
    *,
    paired: bool,
    weight: float = 1.0,
) -> tuple[Evidence, dict[str, NDArray[np.generic]]]:
    """The test of each column, and the figures beside it. If ``paired``, each class lists the
    same patients in turn; if not, each row counts for ``weight`` of a patient.
    """
    k, weights = len(classes), np.full(len(y), weight)
    sign, blocks = -1.0 if scale == "ct" else 1.0, None
    x = -x if scale == "ct" else x
    if paired:
        blocks = np.stack([x[y == code] for code in range(k)])
        blocks[:, np.isnan(blocks).any(axis=0)] = np.nan
        x, y = np.concatenate(blocks), np.sort(y)
        evidence = PAIRED_RANKINGS[method](blocks)
    else:
        evidence = RANKINGS[method](x, y, weights, k)

    moments = class_moments(x, y, weights, k)
    means = np.where(moments.counts > 0, moments.means, np.nan)
    highest = np.nan_to_num(means, nan=-np.inf).argmax(axis=0)
    lowest = np.nan_to_num(means, nan=np.inf).argmin(axis=0)
    sides = np.array([0 * lowest, 0 * lowest + 1] if k == 2 else [lowest, highest])
    with np.errstate(divide="ignore", invalid="ignore"):
        change, reach = _fold_change(moments, sides, blocks, as_ratio=scale not in ("log", "ct"))
        auc = _auc(x, y, k)
    differs = np.fmax.reduce(means) > np.fmin.reduce(means)
    return evidence, {
        "log2_fold_change": change,
        "low": change - reach,
        "high": change + reach,
        "auc": auc,
        "highest_in": np.where(differs, np.array(classes, dtype=object)[highest], np.array(None)),
        **{f"mean_{name}": sign * mean for name, mean in zip(classes, means, strict=True)},
    }


def best_first(evidence: Evidence, names: NDArray[np.generic]) -> Ints:
    """By p-value. Names settle ties, so that the order of the columns does not."""
    return np.lexsort((names, -evidence.strength, rounded(evidence.p_value)))


def _fold_change(
    moments: Moments, sides: Ints, blocks: Floats | None, *, as_ratio: bool
) -> tuple[Floats, Floats]:
    """The second of ``sides`` (2, miRNAs) over the first, and half its 95% interval.

    That is Welch's or the paired one, for a ratio by the delta method. Where the two are the
    extremes of more classes, Bonferroni's correction allows for having picked them.
    """
    columns, k = np.arange(sides.shape[1]), len(moments.means)
    counts, variances = moments.counts[sides, columns], moments.variances[sides, columns]
    means = np.where(counts > 0, moments.means[sides, columns], np.nan)
    change = np.log2(means[1] / means[0]) if as_ratio else means[1] - means[0]
    slopes = 1 / (means * np.log(2)) if as_ratio else np.ones_like(means)
    parts = slopes**2 * variances / counts
    variance = parts.sum(axis=0)
    freedom = variance**2 / (parts**2 / (counts - 1)).sum(axis=0)
    if blocks is not None:
        deviations = (blocks[sides, :, columns] - means[:, :, None]) * slopes[:, :, None]
        freedom = counts[0] - 1
        variance = np.nansum((deviations[1] - deviations[0]) ** 2, axis=1) / freedom / counts[0]
    return change, stdtrit(freedom, 1 - 0.05 / (k * (k - 1))) * np.sqrt(variance)


def _auc(x: Floats, y: Ints, n_classes: int) -> Floats:
    """Last class over first; for more classes, the mean over pairs, each taken the better way."""
    found = []
    for first, later in combinations(range(n_classes), 2):
        rows = np.flatnonzero((y == first) | (y == later))
        side, scores = (y[rows] == later).astype(np.intp), np.zeros((x.shape[1], len(rows), 2))
        scores[..., 1] = x[rows].T
        aucs = np.divide(*concordance(scores, side, np.ones(len(rows))))[:, 0]
        for at in np.flatnonzero(np.isnan(aucs)):
            if (known := ~np.isnan(scores[at, :, 1])).any():
                counts = concordance(scores[at, known], side[known], np.ones(known.sum()))
                aucs[at] = np.divide(*counts)[0]
        found.append(aucs if n_classes == 2 else np.maximum(aucs, 1 - aucs))
    mean: Floats = np.nansum(found, axis=0) / np.isfinite(found).sum(axis=0)
    return mean
