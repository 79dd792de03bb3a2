"""The classical classifiers, judged on the same outer folds as `fit`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack, cast

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.analyses import CompareOptions, RunOptions
from mirsieve.core.options.keywords import CompareKeywords
from mirsieve.core.options.schema import picked, takes
from mirsieve.core.wording import area, counted, with_interval
from mirsieve.evaluate.comparison import Contender, ModelFold, compare_on_fold, ladder
from mirsieve.evaluate.evaluation import difference, evaluate
from mirsieve.evaluate.nested import outer_design
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.workers import Progress, run_tasks, workers
from mirsieve.study.cohort import Cohort

_SAME = Estimate(0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False, repr=False)
class ComparedModel:
    """One classifier's results.

    Attributes
    ----------
    name, title, description : str
    performance : Performance
        On held-out patients: ``auc``, ``accuracy``, ``class_accuracy``, ``confusion`` and more.
    training_accuracy : float
        On the rows that each fold's model learned from, weighted as ``performance.accuracy`` is.
    n_mirnas : float
        The mean over outer folds.
    difference : Estimate
        Its AUC less the best model's, paired by patient.
    n_picked : int
        In how many outer folds the inner scores alone would have picked it.
    tuning : DataFrame or None
        None if nothing is tuned. Otherwise indexed by what is: ``size``, ``reg_param``, ``C``, or
        ``C`` and ``gamma_factor`` (gamma over scikit-learn's "scale"). It has the inner ``auc``
        averaged over outer folds, its ``lowest`` and ``highest`` in any, and ``n_chosen``.
    """

    name: str
    title: str
    description: str
    performance: Performance
    training_accuracy: float
    n_mirnas: float
    difference: Estimate
    n_picked: int
    tuning: pd.DataFrame | None

    def __repr__(self) -> str:
        return f"<ComparedModel: {self.title}, AUC {with_interval(self.performance.auc)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every model, simplest first, and what to conclude.

    Attributes
    ----------
    cohort : Cohort
    rungs : Mapping[str, ComparedModel]
        The models by name.
    best : ComparedModel
        The one with the highest held-out AUC, which that choice flatters.
    nested_auc : Estimate
        The honest figure for trying them all: each outer fold uses the model that its training
        rows prefer.
    markers : DataFrame
        The default panel's commonest miRNAs: ``n_folds``, and ``log_fold_change`` in the last
        class.
    n_folds, n_repeats, seed : int
    notes : tuple[str, ...]
    """

    cohort: Cohort
    rungs: Mapping[str, ComparedModel]
    best: ComparedModel
    nested_auc: Estimate
    markers: pd.DataFrame
    n_folds: int
    n_repeats: int
    seed: int
    notes: tuple[str, ...]

    @property
    def verdict(self) -> str:
        """The conclusion, in a few sentences."""
        best, quoted = self.best, with_interval(self.nested_auc)
        others = [model for model in self.rungs.values() if model is not best]
        joint = "joint " if any(model.difference.value > -1e-10 for model in others) else ""
        sentences = [
            f"{best.title} scored {joint}highest, with AUC {area(best.performance.auc.value)}."
        ]
        if round(self.nested_auc.value, 2) < round(best.performance.auc.value, 2):
            sentences.append(
                f"The best of {len(self.rungs)} on the same patients is partly luck: choosing the "
                f"model from training rows alone gives {quoted}, which is the figure to quote."
            )
        else:
            sentences.append(
                f"Choosing the model from training rows alone does as well: quote AUC {quoted}."
            )
        if not self.nested_auc.low > 0.5:
            sentences.append("That is not clearly better than chance, which is 0.5.")
        elif close := [model for model in others if model.difference.high >= 0]:
            smallest = min(close, key=lambda model: model.n_mirnas)
            sentences.append(
                f"{counted(len(close), 'other model')} cannot be told apart from the best."
            )
            if round(smallest.n_mirnas) < round(best.n_mirnas):
                sentences.append(
                    f"Of those, {smallest.title} needs the fewest miRNAs: about "
                    f"{smallest.n_mirnas:,.0f} against {best.n_mirnas:,.0f}."
                )
        return " ".join(sentences)

    def table(self) -> pd.DataFrame:
        """A row per model. ``accuracy`` and all that follows it are on held-out patients."""

        def limits(name: str, estimate: Estimate) -> dict[str, float]:
            return {
                name: estimate.value,
                f"{name}_low": estimate.low,
                f"{name}_high": estimate.high,
            }

        def row(model: ComparedModel) -> dict[str, object]:
            performance = model.performance
            by_class = zip(performance.classes, performance.class_accuracy, strict=True)
            return {
                "title": model.title,
                "n_mirnas": model.n_mirnas,
                "training_accuracy": model.training_accuracy,
                "accuracy": performance.accuracy.value,
                **limits("auc", performance.auc),
                **limits("difference", model.difference),
                **{f"accuracy_{name}": share.value for name, share in by_class},
                "n_picked": model.n_picked,
            }

        return pd.DataFrame(map(row, self.rungs.values()), pd.Index(list(self.rungs), name="model"))

    def __repr__(self) -> str:
        return (
            f"<Comparison: {len(self.rungs)} models; best {self.best.title}, AUC "
            f"{self.best.performance.auc.value:.2f}; nested AUC {with_interval(self.nested_auc)}>"
        )


@takes(CompareOptions, RunOptions)
def compare(
    cohort: Cohort, *, progress: Progress | None = None, **options: Unpack[CompareKeywords]
) -> Comparison:
    """Validate the classical classifiers, two baselines and the default panel on the same folds.

    Each is prepared, tuned and fitted within every outer fold's training rows. With the same seed,
    these folds are those of the first ``repeats`` repeats of `fit`.

    Parameters
    ----------
    cohort : Cohort
        Samples with their classes, from `load`.
    progress : callable, optional
        Called with a stage's name, the tasks done and their total.
    **options

    Returns
    -------
    Comparison
        Each model's accuracy, and that of choosing among them.

    Raises
    ------
    InputError
        If the outcome is not classes, or a class has too few patients.

    Examples
    --------
    >>> from mirsieve import load
    >>> from mirsieve.simulate import Population
    >>> study = Population(n_mirnas=40, effect=3).draw((6, 6))
    >>> result = compare(load(study.counts, study.sheet, label="diagnosis"), folds=2, repeats=1)
    >>> list(result.table().index)
    ['plain-lda', 'filtered-lda', 'qda', 'linear-svm', 'svm', 'lasso', 'forest', 'guided-lda']
    """
    asked, running = picked(CompareOptions, options), picked(RunOptions, options)
    folds, repeats, seed = asked.folds, asked.repeats, running.seed
    if cohort.numeric is not None:
        raise InputError("These models are classifiers. Name a column of classes with `label=`.")
    recipe, searched = picked(Recipe, vars(asked)).with_references(cohort)
    data, splits = outer_design(Dataset.of(searched), folds, repeats, seed)
    contenders = ladder(data, recipe)
    with workers(running.jobs, running.scheduler, progress):
        by_fold = run_tasks("Comparing", compare_on_fold, contenders, splits)

    by_model = {name: [models[name] for models in by_fold] for name in contenders}
    picks = [_picked_in_training(models) for models in by_fold]
    nested = evaluate(data, [models[name] for models, name in zip(by_fold, picks, strict=True)])
    rungs, best = _compared_models(data, contenders, by_model, picks)
    n_folds = len(splits) // repeats
    return Comparison(
        cohort=cohort,
        rungs=rungs,
        best=rungs[best],
        nested_auc=nested.headline,
        markers=_usual_markers(by_model["guided-lda"]),
        n_folds=n_folds,
        n_repeats=repeats,
        seed=seed,
        notes=tuple(_notes(cohort, data, n_folds if n_folds < folds else None)),
    )


def _picked_in_training(models: Mapping[str, ModelFold]) -> str:
    """The model that one outer fold's inner cross-validation prefers."""
    return _highest({name: (fold.inner_auc, len(fold.mirnas)) for name, fold in models.items()})


def _compared_models(
    data: Dataset,
    contenders: Mapping[str, Contender],
    by_model: Mapping[str, list[ModelFold]],
    picks: list[str],
) -> tuple[dict[str, ComparedModel], str]:
    """Each model's results over its outer folds, and the name of the best."""
    performances, sizes = {}, {}
    for name, folds in by_model.items():
        performances[name] = cast("Performance", evaluate(data, folds))
        sizes[name] = float(np.mean([len(fold.mirnas) for fold in folds]))
    best = _highest({name: (performances[name].auc.value, sizes[name]) for name in by_model})
    models = {
        name: ComparedModel(
            name=name,
            title=contenders[name].title,
            description=contenders[name].description,
            performance=performances[name],
            training_accuracy=_training_accuracy(data, folds),
            n_mirnas=sizes[name],
            difference=_SAME if name == best else difference(data, folds, by_model[best]),
            n_picked=picks.count(name),
            tuning=_tuning(contenders[name], folds),
        )
        for name, folds in by_model.items()
    }
    return models, best


def _notes(cohort: Cohort, data: Dataset, fewer_folds: int | None) -> Iterator[str]:
    if fewer_folds:
        yield f"The smallest class has {fewer_folds} patients, so there are {fewer_folds} folds."
    if data.batches is not None:
        yield "AUCs compare samples within a batch only; accuracies do not."
    elif cohort.batches is not None:
        yield (
            "Too few batches hold several classes to compare within them, so every figure here may "
            "reflect the batches and not biology."
        )


def _usual_markers(folds: Sequence[ModelFold]) -> pd.DataFrame:
    """As many miRNAs as a panel had on average, the most often taken first."""
    taken = pd.concat([fold.mirnas for fold in folds])
    changes = taken.groupby("mirna")
    table = pd.DataFrame({"n_folds": changes.size(), "log_fold_change": changes.mean()})
    usual = table.sort_values("n_folds", ascending=False, kind="stable")
    return usual.head(round(len(taken) / len(folds)))


def _highest(rungs: Mapping[str, tuple[float, float]]) -> str:
    """The best model, given each one's AUC and size. Ties go to the smaller, then the simpler."""
    return min(rungs, key=lambda name: (-round(rungs[name][0], 10), rungs[name][1]))


def _training_accuracy(data: Dataset, folds: Sequence[ModelFold]) -> float:
    rows = np.concatenate([fold.split.train for fold in folds])
    calls = np.concatenate([fold.training_calls for fold in folds])
    return float(np.average(calls == data.outcome.codes[rows], weights=data.weights[rows]))


def _tuning(contender: Contender, folds: Sequence[ModelFold]) -> pd.DataFrame | None:
    """The inner AUC along whatever the model tunes, summarised over the outer folds.

    A size curve is drawn at each outer fold's own setting, and settings at its own size.
    """
    sizes, grid = contender.space.sizes[0], contender.space.models[0].grid
    if contender.follows:
        index = pd.DataFrame(grid).set_index(list(grid[0])).index
        curves = [(fold.aucs[0], fold.choice.setting) for fold in folds]
    elif len(sizes) > 1:
        index = pd.Index(sizes, name="size")
        curves = [(fold.aucs[:, fold.choice.setting], fold.choice.size) for fold in folds]
    else:
        return None
    aucs = pd.DataFrame([curve for curve, _ in curves], columns=index)
    chosen = Counter(position for _, position in curves)
    table = pd.DataFrame({"auc": aucs.mean(), "lowest": aucs.min(), "highest": aucs.max()})
    return table.assign(n_chosen=[chosen[position] for position in range(len(index))])
