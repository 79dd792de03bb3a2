"""Choosing one candidate from noisy cross-validated AUCs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError

_SMOOTHING = 0.4  # width of the kernel, in natural logs of the size
_PRICE = 0.006  # AUC that an e-fold larger panel must gain
_USUAL_SIZE = 10  # for one contrast; it grows with the root of their number
_PULL = 0.4  # standard errors that a panel e-fold from the usual size must gain


@dataclass(frozen=True)
class Choice:
    """Positions among a search's models, that model's sizes, and its settings."""

    model: int
    size: int
    setting: int


def merit(sizes: Ints, aucs: Floats, error: float, n_contrasts: int) -> Floats:
    """AUCs (sizes, settings) smoothed over neighbouring sizes, less a price for size.

    The best of many noisy AUCs is mostly luck. So the larger their standard ``error``, the more
    an unusual size or a weaker regularisation has to gain.
    """
    logs = np.log(sizes)[:, None]
    spacing = np.gradient(logs[:, 0]) if len(logs) > 1 else np.ones(1)
    kernel = np.exp(-(((logs - logs.T) / _SMOOTHING) ** 2) / 2) * spacing
    fitted = ~np.isnan(aucs)
    smooth = kernel @ np.where(fitted, aucs, 0.0) / np.maximum(kernel @ fitted, 1e-300)
    unusual = _PULL * (logs - np.log(_USUAL_SIZE * np.sqrt(n_contrasts))) ** 2
    doubt = error * (unusual + np.linspace(0, 1, aucs.shape[1]))
    return np.where(fitted, smooth - _PRICE * logs - doubt, -np.inf)


def choose(
    sizes: Sequence[Ints], aucs: Sequence[Floats], n_patients: int, n_contrasts: int
) -> Choice:
    """The best merit. Ties go to the smaller panel, the stronger setting, then the first model."""
    best_auc = max(float(np.nan_to_num(own).max()) for own in aucs)
    error = np.sqrt(max(best_auc * (1 - best_auc), 1e-4) / n_patients)
    ranked = []
    for model, (own_sizes, own_aucs) in enumerate(zip(sizes, aucs, strict=True)):
        merits = merit(own_sizes, own_aucs, error, n_contrasts).round(10)
        size, setting = divmod(int(merits.argmax()), merits.shape[1])
        ranked.append((-merits[size, setting], own_sizes[size], model, size, setting))
    best = min(ranked)
    if np.isinf(best[0]):
        raise InputError(
            "The model could not be fitted at any panel size: there are too few samples "
            "for it. Use the default `model=`."
        )
    return Choice(*best[2:])
