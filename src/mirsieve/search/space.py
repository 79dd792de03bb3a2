"""The candidates of one search, and how the best is chosen from their noisy inner AUCs.

A candidate is a model, a panel size and a setting. `Space` lays them out for a recipe and a data
set, and `choose` ranks them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError, mention
from mirsieve.core.wording import counted, quoted
from mirsieve.learn.models.base import Model
from mirsieve.learn.references import N_REFERENCES
from mirsieve.mirnas import withdrawn
from mirsieve.search.dataset import Dataset
from mirsieve.search.platform import Platform
from mirsieve.search.recipe import Recipe

# The constants of `merit` were set by trial on the benchmark data.
_SMOOTHING = 0.4  # width of the kernel, in natural logs of the size
_PRICE = 0.03  # the share of wrongly ordered pairs that an e-fold larger panel must put right
_USUAL_SIZE = 11.5  # for one contrast; it grows with the root of their number
_PULL = 0.7  # standard errors that a panel e-fold from the usual size must gain
_WEAKER = 0.5  # standard errors that the weakest regularisation must gain
_LEAST_VARIANCE = 0.01  # of one pair's order: a perfect AUC here says little of other patients
_EVERY_SIZE_UP_TO = 100  # for a model whose path is cheap
_USUAL_MOST = 50  # the largest panel, unless `max_size` is given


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
    required_gain = error * (unusual + np.linspace(0, _WEAKER, aucs.shape[1]))
    return np.where(fitted, smooth - _PRICE * (1 - best) * logs - required_gain, -np.inf)


def choose(
    sizes: Sequence[Ints], aucs: Sequence[Floats], n_patients: int, n_contrasts: int
) -> Choice:
    """The best merit. Ties go to the smaller panel, the stronger setting, then the first model."""
    best_auc = max(float(np.nan_to_num(table).max()) for table in aucs)
    ranked = []
    for model, (model_sizes, model_aucs) in enumerate(zip(sizes, aucs, strict=True)):
        merits = merit(model_sizes, model_aucs, best_auc, n_patients, n_contrasts).round(10)
        size, setting = divmod(int(merits.argmax()), merits.shape[1])
        ranked.append((-merits[size, setting], model_sizes[size], model, size, setting))
    best = min(ranked)
    if np.isinf(best[0]):
        raise InputError(
            "The model could not be fitted at any panel size: there are too few samples "
            "for it. Use the default `model=`."
        )
    return Choice(*best[2:])


@dataclass(frozen=True, eq=False)
class Space:
    """All that a fold needs to know. It is sent to each worker once."""

    data: Dataset
    recipe: Recipe
    models: tuple[Model, ...]
    sizes: tuple[Ints, ...]  # for each model, numbers of markers
    forced: Ints  # columns that every panel holds
    free: Ints  # columns that a panel may hold
    references: Ints  # named by the user; if there are none, an assay panel chooses its own
    reference_pool: Ints
    n_references: int
    platform: Platform | None
    choose: Callable[[Sequence[Ints], Sequence[Floats], int, int], Choice] = choose

    @classmethod
    def of(cls, data: Dataset, recipe: Recipe) -> Space:
        """Look up named miRNAs and lay out the sizes, refusing what cannot be met."""
        named = {
            option: recipe.columns(option, data.names)
            for option in ("include", "only", "exclude", "references")
        }
        forced = np.union1d(named["include"], named["only"])
        references = named["references"]
        taken = np.concatenate([forced, named["exclude"], references])
        if len(twice := np.flatnonzero(np.bincount(taken) > 1)):
            raise InputError(
                f"{quoted(data.names[column] for column in twice)} can be only one of a marker "
                "(`include=`, `only=`), a reference (`references=`) and left out (`exclude=`)."
            )
        withdrawn_columns = [data.names.index(name) for name in withdrawn(data.names)]
        others = np.setdiff1d(np.arange(len(data.names)), [*taken, *withdrawn_columns])
        platform = None if recipe.platform is None else Platform.of(recipe.platform, data.names)
        if platform:
            others = np.intersect1d(others, platform.columns)
        free = others[:0] if len(named["only"]) else others
        n_references = (len(references) or N_REFERENCES) * (recipe.normalisation == "reference")
        least, most = _size_range(recipe, len(forced), len(free), n_references)
        models = data.outcome.models(recipe, recipe)
        sizes = tuple(_sizes(least, most, model) for model in models)
        return cls(
            data, recipe, models, sizes, forced, free, references, others, n_references, platform
        )

    def thinned(self) -> Space:
        """Enough candidates to tell how well the best does: about every doubling of size or, for
        a slow model, every fourfold size at its middle setting.
        """
        models = tuple(
            replace(
                model,
                path=model.rough_path or model.path,
                grid=(model.grid[(len(model.grid) - 1) // 2],),
            )
            if model.slow
            else model
            for model in self.models
        )
        sizes = tuple(
            _spaced(sizes[0], sizes[-1], 4 if model.slow else 2)
            for model, sizes in zip(models, self.sizes, strict=True)
        )
        return replace(self, models=models, sizes=sizes)


def _size_range(recipe: Recipe, n_forced: int, n_free: int, n_references: int) -> tuple[int, int]:
    """The fewest and the most markers of a panel. References count toward ``max_size``."""
    least = max(n_forced, 1)
    most = (recipe.max_size or max(_USUAL_MOST, least + n_references)) - n_references
    if most < least:
        parts = counted(least, "marker")
        if n_references:
            parts += f" and {counted(n_references, 'reference')}"
        raise InputError(
            f"{mention('max_size', recipe.max_size)} leaves no room for {parts}. Raise it."
        )
    return least, max(min(most, n_forced + n_free), least)


def _sizes(least: int, most: int, model: Model) -> Ints:
    """The sizes to try: steps of about a third, or finer where the model's path is cheap."""
    every = np.arange(least, min(most, _EVERY_SIZE_UP_TO * model.every_size) + 1)
    if model.selects:  # its later members add little each
        every = every[(every <= 16) | (every % 10 == 0)]
    return np.union1d(_spaced(least, most, 4 / 3), every)


def _spaced(least: int, most: int, ratio: float) -> Ints:
    """Whole numbers from ``least`` to ``most``, each at most about ``ratio`` times the last."""
    sizes = np.geomspace(least, most, int(np.log(most / least) / np.log(ratio)) + 2)
    return np.unique(np.rint(sizes).astype(np.intp))
