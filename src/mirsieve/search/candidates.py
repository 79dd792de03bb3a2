"""Choosing one candidate from noisy cross-validated AUCs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError

_SMOOTHING = 0.4  # width of the kernel, in natural logs of the size
_PRICE = 0.03  # the share of wrongly ordered pairs that an e-fold larger panel must put right
_USUAL_SIZE = 11.5  # for one contrast; it grows with the root of their number
_PULL = 0.7  # standard errors that a panel e-fold from the usual size must gain
_WEAKER = 0.5  # standard errors that the weakest regularisation must gain
_LEAST_VARIANCE = 0.01  # of one pair's order: a perfect AUC here says little of other patients


@dataclass(frozen=True)
class Choice:
    """Positions among a search's models, that model's sizes, and its settings."""

    model: int
    size: int
    setting: int


def merit(sizes: Ints, aucs: Floats, best: float, n_patients: int, n_contrasts: int) -> Floats:
    """AUCs (sizes, settings) smoothed over neighbouring sizes, less a price for size.

    The best of many noisy AUCs is mostly luck. So the larger their standard error, the more an
    unusual size or a weaker regularisation has to gain. The price vanishes as the ``best`` AUC
    nears 1, so that a tie there goes to a panel of the usual size, which survives a failed assay.
    """
    error = np.sqrt(max(best * (1 - best), _LEAST_VARIANCE) / n_patients)
    logs = np.log(sizes)[:, None]
    spacing = np.gradient(logs[:, 0]) if len(logs) > 1 else np.ones(1)
    kernel = np.exp(-(((logs - logs.T) / _SMOOTHING) ** 2) / 2) * spacing
    fitted = ~np.isnan(aucs)
    smooth = kernel @ np.where(fitted, aucs, 0.0) / np.maximum(kernel @ fitted, 1e-300)
    unusual = _PULL * (logs - np.log(_USUAL_SIZE * np.sqrt(n_contrasts))) ** 2
    doubt = error * (unusual + np.linspace(0, _WEAKER, aucs.shape[1]))
    return np.where(fitted, smooth - _PRICE * (1 - best) * logs - doubt, -np.inf)


def choose(
    sizes: Sequence[Ints], aucs: Sequence[Floats], n_patients: int, n_contrasts: int
) -> Choice:
    """The best merit. Ties go to the smaller panel, the stronger setting, then the first model."""
    best_auc = max(float(np.nan_to_num(own).max()) for own in aucs)
    ranked = []
    for model, (own_sizes, own_aucs) in enumerate(zip(sizes, aucs, strict=True)):
        merits = merit(own_sizes, own_aucs, best_auc, n_patients, n_contrasts).round(10)
        size, setting = divmod(int(merits.argmax()), merits.shape[1])
        ranked.append((-merits[size, setting], own_sizes[size], model, size, setting))
    best = min(ranked)
    if np.isinf(best[0]):
        raise InputError(
            "The model could not be fitted at any panel size: there are too few samples "
            "for it. Use the default `model=`."
        )
    return Choice(*best[2:])
