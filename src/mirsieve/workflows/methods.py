"""A methods paragraph, written from what a fit did."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mirsieve.cohort.values.scale import SCALE_WORDS
from mirsieve.core.options.words import Balance, Normalisation, Selection, split_names
from mirsieve.core.wording import area_with_interval, counted, listed, percent
from mirsieve.search.tuning import INNER_FOLDS

if TYPE_CHECKING:
    from mirsieve.workflows.result import Result

_NORMALISED: dict[Normalisation, str] = {
    "total": "scaled to each sample's total",
    "tmm": "normalised by the trimmed mean of M-values against a stored reference",
    "median-of-ratios": "normalised by the median of ratios to a stored reference",
    "quantile": "quantile-normalised to a stored reference",
    "global-mean": "normalised to each sample's mean",
    "reference": "normalised to the mean of reference miRNAs",
    "none": "not normalised further",
}
_ORDERED: dict[Selection, str] = {
    "welch": "Welch's test",
    "moderated": "a moderated test",
    "wilcoxon": "a rank-sum test",
    "forward": "greedy forward selection",
}
_BALANCED: dict[Balance, str] = {
    "weights": "Classes were weighted equally",
    "oversample": "Smaller classes were oversampled within training sets",
    "none": "Classes were not reweighted",
}


def methods_of(result: Result) -> str:
    """The data, the search, its validation and the checks, in the past tense."""
    parts = (_data(result), _preparation(result), _search(result), _validation(result))
    return " ".join(sentence for part in parts for sentence in part)


def _data(result: Result) -> Iterator[str]:
    cohort, found, provenance = result.cohort, result.performance, result.provenance
    sizes = (f"{n:,} {name}" for name, n in zip(found.classes, found.n_patients, strict=True))
    yield (
        f"{counted(cohort.expression.shape[1], 'miRNA')} ({SCALE_WORDS[cohort.scale]}) in "
        f"{counted(len(cohort.expression), 'sample')} from "
        f"{counted(cohort.patients.nunique(), 'patient')} ({listed(sizes, 30)}) were analysed with "
        f"mirsieve {provenance.versions['mirsieve']}, seed {provenance.seed}."
    )
    if held := result.holdout:
        yield (
            f"A further {counted(held.cohort.patients.nunique(), 'patient')} ({held.rule}) were "
            "set aside beforehand and scored once with the final panel."
        )


def _preparation(result: Result) -> Iterator[str]:
    panel, recipe = result.panel, result.recipe
    references = f" ({listed(panel.references, 30)})" * panel.is_assay
    yield (
        f"Values were {_NORMALISED[panel.normaliser.method]}{references}"
        f"{', log2-transformed' * (result.cohort.scale in ('counts', 'linear'))}"
        f"{', winsorised' * bool(panel.standardiser.limits)} and standardised."
    )
    if result.cohort.expression.isna().any(axis=None):
        low = result.cohort.missing == "low"
        yield f"Missing values were set {'below the lowest level' if low else 'to the mean'}."
    if split_names(recipe.only):
        yield "The markers were specified in advance."
        return
    dropped = ["rarely detected", "constant"]
    if recipe.min_cv:
        dropped.append(f"below a coefficient of variation of {recipe.min_cv:g}")
    if recipe.prune:
        dropped.append(f"correlated above {recipe.prune:g} with one that was kept")
    if recipe.p_cutoff:
        dropped.append(f"without a difference at p < {recipe.p_cutoff:g}")
    yield f"miRNAs were removed if {', '.join(dropped[:-1])} or {dropped[-1]}."
    for names, fate in ((recipe.include, "Always included"), (recipe.exclude, "Excluded")):
        if split_names(names):
            yield f"{fate}: {listed(split_names(names), 30)}."


def _search(result: Result) -> Iterator[str]:
    recipe, panel, models = result.recipe, result.panel, result.recipe.models()
    yield f"{_BALANCED[recipe.balance]}, and each patient counted once in a class."
    titles = [model.title for model in models]
    yield f"The {'model was' if len(models) == 1 else 'candidates were'} {listed(titles, 30)}."
    if "Guided LDA" in titles:
        yield (
            "Guided LDA is a linear discriminant whose miRNAs are added one at a time to reproduce "
            "a ridge regression on many."
        )
    if not split_names(recipe.only) and not all(model.selects for model in models):
        yield f"miRNAs were ordered by {_ORDERED[recipe.selection or 'welch']}."
    tuned = ["model"] * (len(models) > 1)
    if len(sizes := result.size_curve["size"].unique()) > 1:
        tuned.append(f"panel size (at most {sizes.max()}, with a small penalty on size)")
    yield (
        f"The AUC in an inner cross-validation of up to {INNER_FOLDS} folds chose the "
        f"{listed([*tuned, 'regularisation'])}."
    )
    calls = "to weigh the classes equally"
    if recipe.sensitivity or recipe.specificity:
        name = "sensitivity" if recipe.sensitivity else "specificity"
        calls = f"for a {name} of {percent(recipe.sensitivity or recipe.specificity or 0)}"
    mix = "the study's mix of classes"
    if recipe.prevalence is not None:
        shares = zip(panel.classes, panel.calibration.prevalence, strict=True)
        mix = listed((f"{100 * share:.3g}% {name}" for name, share in shares), 30)
    yield (
        f"The inner out-of-fold scores were used to calibrate probabilities, which assume {mix}, "
        f"and to set calls {calls}."
    )


def _validation(result: Result) -> Iterator[str]:
    panel = result.panel
    yield (
        "All of these steps were repeated on the training part of each split of a stratified "
        f"{result.n_folds}-fold cross-validation"
        f"{f' repeated {result.n_repeats} times' * (result.n_repeats > 1)}, with each patient's "
        "samples kept together."
    )
    if result.batches and result.batches.within:
        yield (
            f"Batch levels were removed from training samples, and AUCs compare only samples from "
            f"the same one of {len(result.batches.factor.counts):,} batches."
        )
    elif result.batches:
        yield "Too few patients shared a batch with another class to allow for batch."
    each = " (each class against the rest, averaged)" * (len(panel.classes) > 2)
    yield f"The mean AUC over test folds{each} was {area_with_interval(result.performance.auc)}."
    if test := result.permutation:
        yield (
            f"Selection and tuning were repeated on {counted(test.n_permutations, 'permutation')} "
            f"of the labels, with the best cross-validated AUC as the statistic "
            f"(p = {test.p_value:.2g}). {test.shuffling}"
        )
    if result.covariates:
        yield (
            f"On the same folds, logistic regression on {listed(result.covariates.names, 30)} was "
            "compared with and without the panel's inner out-of-fold score."
        )
    yield (
        f"The final panel, {panel.model} of {counted(len(panel.mirnas), 'miRNA')}, came from the "
        f"same search on all {len(result.cohort.expression):,} samples."
    )
