"""Rank the columns of a table between classes, on the values as given."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Ranking, Scale
from mirsieve.core.wording import closest
from mirsieve.guess.scale import possible_scales, thinned
from mirsieve.learn.selection.evidence import Evidence, q_values
from mirsieve.outcomes.ranking import best_first, differences, require_testable
from mirsieve.workflows.as_given import numeric_table, per_sample

_ENOUGH_TO_JUDGE = 5_000  # values, to tell logs from abundances


def rank(
    X: pd.DataFrame | ArrayLike,
    y: pd.Series[Any] | ArrayLike,
    method: Ranking = "welch",
    *,
    positive: object = None,
    scale: Scale | None = None,
) -> pd.DataFrame:
    """Test each miRNA of ``X`` (samples, miRNAs) between the classes ``y``, on values as given.

    Samples count as independent, and gaps are omitted miRNA by miRNA.

    Parameters
    ----------
    X
        A table or array of numbers.
    y
        Each sample's class. A Series is matched to ``X`` by id.
    method
        ``"welch"``, ``"moderated"`` (limma) or ``"wilcoxon"``.
    positive
        The class to put last. The others are sorted.
    scale
        Whether a fold change is a ratio or a difference of means, which by default is judged from
        the values. ``"ct"`` turns every direction round, so that up means more RNA.

    Returns
    -------
    A table indexed by miRNA, smallest p-value first, with constant miRNAs last:

    - ``statistic``: t or z, last class minus first; for more than two classes, F or H.
    - ``p_value``, two-sided, and ``q_value``, by Benjamini and Hochberg.
    - ``log2_fold_change``: last class over first; for more classes, highest over lowest.
      ``low`` and ``high`` are its 95% interval.
    - ``auc``: the chance that a sample of the last class has more than one of the first; for more
      classes, the mean over pairs of classes, each in its better direction.
    - ``highest_in``, the class with the most RNA, and ``mean_<class>``.

    Examples
    --------
    >>> X = pd.DataFrame({"miR-16": [5, 6, 4, 5, 7, 4], "miR-21": [1, 2, 3, 7, 8, 9]})
    >>> table = rank(X, ["early"] * 3 + ["late"] * 3, scale="log")
    >>> table[["p_value", "log2_fold_change", "auc"]].round(3)  # doctest: +NORMALIZE_WHITESPACE
            p_value  log2_fold_change    auc
    mirna
    miR-21    0.002             6.000  1.000
    miR-16    0.770             0.333  0.556
    """
    values = numeric_table(X)
    labels = per_sample(y, values, "y")
    codes, found_classes = pd.factorize(labels, sort=True)
    classes = list(found_classes)
    if positive is not None:
        if positive not in classes:
            raise InputError(f"y has no class {positive!r}. {closest(str(positive), classes)}")
        classes.sort(key=lambda name: name == positive)
        codes = pd.Index(classes).get_indexer(labels)
    require_testable(codes, classes, method, "sample")
    if scale is None:
        scale = (
            "log"
            if possible_scales(thinned(values.to_numpy(), _ENOUGH_TO_JUDGE))[0] in ("log", "ct")
            else "linear"
        )
    elif scale not in get_args(Scale):
        raise InputError(f"There is no scale {scale!r}. {closest(str(scale), get_args(Scale))}")
    found = differences(values.to_numpy(), codes, classes, method, scale, paired=False)
    return ranked_table(values.columns, *found)


def ranked_table(names: pd.Index, found: Evidence, columns: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each miRNA, with its q-value; the clearest comes first."""
    order = best_first(found, names.to_numpy(dtype=str))
    statistic = np.where(found.strength < 0, np.nan, found.statistic)
    whole = {
        "statistic": statistic,
        "p_value": found.p_value,
        "q_value": q_values(found.p_value),
        **columns,
    }
    return pd.DataFrame(
        {key: own[order] for key, own in whole.items()}, names[order].rename("mirna")
    )
