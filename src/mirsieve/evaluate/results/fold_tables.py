"""What the searches of a fit found, as tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.evaluate.nested import OuterFold
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.panel.scoring import prediction_table
from mirsieve.search.dataset import Dataset
from mirsieve.search.space import Space
from mirsieve.search.tuning import Winner

_ROWS = 256


def fold_answers(folds: Sequence[OuterFold]) -> pd.DataFrame:
    """What each fold's panel said of its test rows, one fold after another.

    A threshold that was set for a target differs from fold to fold, so it gets a column.
    """
    parts = []
    for fold in folds:
        panel = fold.winner.panel
        answers = prediction_table(panel, fold.scores, pd.Index(fold.split.test))
        if isinstance(panel.calibration, ClassCalibration) and panel.calibration.target:
            answers["threshold"] = panel.calibration.threshold
        parts.append(answers)
    return pd.concat(parts)


def size_curve(space: Space, final: Winner, folds: Sequence[OuterFold]) -> pd.DataFrame:
    """The inner AUC of each model and size at its best setting, where it could be fitted."""
    parts = []
    for at, (model, sizes) in enumerate(zip(space.models, space.sizes, strict=True)):
        curves = pd.DataFrame([np.fmax.reduce(fold.winner.aucs[at], axis=1) for fold in folds])
        picks = [fold.winner.choice.size for fold in folds if fold.winner.choice.model == at]
        columns = {
            "model": model.title,
            "size": sizes + space.n_references,
            "auc": curves.mean(),
            "low": curves.quantile(0.1),
            "high": curves.quantile(0.9),
            "final": np.fmax.reduce(final.aucs[at], axis=1),
            "frequency": np.bincount(np.array(picks, np.intp), minlength=len(sizes)) / len(folds),
            "chosen": (np.arange(len(sizes)) == final.choice.size) & (final.choice.model == at),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts).dropna(subset=["auc", "final"], how="all").reset_index(drop=True)


def marker_levels(final: Winner, data: Dataset, samples: pd.Index) -> pd.DataFrame:
    """The final panel's markers in every sample, as it normalises them."""
    blocks = np.array_split(np.arange(len(samples)), len(samples) // _ROWS + 1)
    levels = np.concatenate([final.levels(data, rows) for rows in blocks])
    return pd.DataFrame(levels, index=samples, columns=list(final.panel.markers))
