"""What is needed to repeat a run, and a methods paragraph written from what a fit did."""

from __future__ import annotations

import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import cast

import numpy as np
import pandas as pd

from mirsieve.core.options.words import NORMALISED, Names, split_names
from mirsieve.core.version import __version__
from mirsieve.core.wording import counted, listed, with_interval
from mirsieve.evaluate.checks.base import Context, Finding, Search
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.mirnas import proper_names
from mirsieve.outcomes.classes.screening import name_of_test
from mirsieve.search.tuning import INNER_FOLDS
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.records import Source
from mirsieve.study.values.units import SCALE_WORDS

_LIBRARIES = ("numpy", "scipy", "pandas", "numba")
# Our own models, by title, which a reader of a paper could not look up.
_GUIDED = "whose miRNAs were added one at a time to reproduce a ridge regression on many"
_DESCRIPTIONS = {
    "Guided LDA": f"a linear discriminant {_GUIDED} (favouring abundant miRNAs, and weights that "
    "are insensitive to a sample's overall level)",
    "Guided regression": f"a linear regression {_GUIDED} (favouring abundant miRNAs)",
}


@dataclass(frozen=True)
class Provenance:
    """The inputs with their hashes, the software, and the options.

    Attributes
    ----------
    inputs : tuple of Source
        Each file that was read.
    versions : mapping of str to str
        Of mirsieve, Python and the numerical libraries.
    seed : int
        The seed of every random choice.
    options : mapping of str to object
        Plain values; of the search's options, only those that were given.
    """

    inputs: tuple[Source, ...]
    versions: Mapping[str, str]
    seed: int
    options: Mapping[str, object]

    @classmethod
    def of(
        cls, sources: tuple[Source, ...], seed: int, options: Mapping[str, object]
    ) -> Provenance:
        """Record a run on this computer."""
        versions = {"mirsieve": __version__, "python": platform.python_version()}
        versions |= {name: import_module(name).__version__ for name in _LIBRARIES}
        return cls(
            sources,
            versions,
            int(seed),
            {k: _plain(v) for k, v in options.items()},
        )


def _plain(value: object) -> object:
    """An option's value as JSON can hold it. A table is only described."""
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        value = value.tolist()
    if isinstance(value, pd.DataFrame | Cohort):
        table = value.expression if isinstance(value, Cohort) else value
        return "a table of {:,} x {:,}".format(*table.shape)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(getattr(value, "title", value))


def methods_of(
    context: Context, search: Search, findings: Sequence[Finding], provenance: Provenance
) -> dict[str, str]:
    """The data, the search, its validation and the checks, in the past tense and in order."""
    panel, cohort, outcome = context.panel, context.cohort, context.data.outcome
    counts = patients_per_stratum(outcome.strata, context.data.patients)
    sizes = (f"{n:,} {name}" for name, n in zip(outcome.stratum_names, counts, strict=True))
    data = [
        f"{counted(cohort.expression.shape[1], 'miRNA')} ({SCALE_WORDS[cohort.scale]}) in "
        f"{counted(len(cohort.expression), 'sample')} from "
        f"{counted(cohort.patients.nunique(), 'patient')} ({listed(sizes, 30)}) were analysed with "
        f"mirsieve {provenance.versions['mirsieve']}, seed {provenance.seed}."
    ]
    final = [
        f"The final panel, {panel.model} of {counted(len(panel.mirnas), 'miRNA')}, came from the "
        f"same search on all {len(cohort.expression):,} samples.",
    ]
    if (n_tried := cast("int", provenance.options["analyses_tried"])) > 1:
        final.append(
            f"This was one of {n_tried:,} analyses tried on these data; its "
            "interval and p-value do not allow for choosing among them."
        )
    parts = {
        "data": data,
        "preparation": [*_preparation(context, search), *_filters(search)],
        "search": _search(search),
        "outcome": outcome.methods(search.space.recipe, panel.calibration),
        "validation": _validation(context, search),
        "checks": (finding.methods for finding in findings if finding.methods),
        "final": final,
    }
    return {name: " ".join(sentences) for name, sentences in parts.items()}


def _preparation(context: Context, search: Search) -> Iterator[str]:
    """How the values were normalised, filled in and matched to other studies."""
    panel = context.panel
    steps = [NORMALISED[panel.normaliser.method]]
    if panel.is_assay:
        steps[0] += f" ({_named(panel.references)})"
    if context.cohort.scale in ("counts", "linear"):
        is_mean_of_logs = panel.normaliser.method in ("reference", "global-mean")
        steps.insert(0 if is_mean_of_logs else 1, "log2-transformed")
    if panel.standardiser.limits:
        steps.append("winsorised")
    yield f"Values were {listed([*steps, 'standardised'])}."
    if context.cohort.expression.isna().any(axis=None):
        low = context.cohort.missing == "low"
        yield f"Missing values were set {'below the lowest level' if low else 'to the mean'}."
    if anchor := context.cohort.units.anchor:
        yield (
            f"Within each other study, and without labels, each miRNA was first matched in mean "
            f"and standard deviation to {anchor}."
        )
    if platform := search.space.platform:
        yield (
            f"Candidates were limited to the {len(platform.columns):,} miRNAs detected in half of "
            f"{counted(platform.n_samples, 'sample')} from the intended platform, and favoured by "
            "how well their correlations with other miRNAs agreed between the two tables. "
            "No outcome of those samples was read."
        )
    if panel.clinical:
        yield (
            f"The model also held {listed(panel.clinical_terms, 30)}, with gaps set to the "
            "training mean, and miRNAs were chosen for what they added."
        )


def _filters(search: Search) -> Iterator[str]:
    """Which miRNAs the search could choose from."""
    recipe = search.space.recipe
    if split_names(recipe.only):
        yield f"The markers were named by the analyst: {_named(recipe.only)}."
        return
    dropped = ["rarely detected", "constant"]
    if recipe.min_cv:
        dropped.append(f"below a coefficient of variation of {recipe.min_cv:g}")
    if recipe.prune:
        dropped.append(f"correlated above {recipe.prune:g} with one that was kept")
    if recipe.p_cutoff:
        dropped.append(f"without a difference at p < {recipe.p_cutoff:g}")
    yield f"miRNAs were removed if {', '.join(dropped[:-1])} or {dropped[-1]}."
    if recipe.p_cutoff:
        yield from _failed_cutoff(search, recipe.p_cutoff)
    for names, fate in ((recipe.include, "Always included"), (recipe.exclude, "Excluded")):
        if split_names(names):
            yield f"{fate}: {_named(names)}."


def _failed_cutoff(search: Search, cutoff: float) -> Iterator[str]:
    """Where nothing passed the filter, the search did not do as the sentence before says."""
    n_folds = sum(fold.winner.none_passed for fold in search.folds)
    places = ["on all samples"] if search.final.none_passed else []
    if n_folds:
        places.append(f"in {n_folds:,} of the {len(search.folds):,} outer training sets")
    if places:
        kept = "the one with the smallest p-value was kept in spite of that filter"
        if len(search.space.forced):
            kept = "only the named ones were kept"
        yield f"No miRNA reached p < {cutoff:g} {listed(places)}; there, {kept}."


def _named(mirnas: Names) -> str:
    return listed(proper_names(split_names(mirnas)).values(), 30)


def _search(search: Search) -> Iterator[str]:
    """Which models were tried, and how their size and setting were chosen."""
    space, recipe, models = search.space, search.space.recipe, search.space.models
    described = (_DESCRIPTIONS.get(model.title, model.title) for model in models)
    yield f"The {'model was' if len(models) == 1 else 'candidates were'} {listed(described, 30)}."
    if not split_names(recipe.only) and not all(model.selects for model in models):
        order = "greedy forward selection"
        if (method := recipe.selection or "welch") != "forward":
            order = name_of_test(method, space.data.outcome.classes, paired=False)
        yield f"miRNAs were put in order: {order}."
    tuned = ["model"] if len(models) > 1 else []
    if len(space.sizes[0]) > 1:
        most = space.sizes[0][-1] + space.n_references
        tuned.append(f"panel size (at most {most}, with a small penalty on size)")
    yield (
        f"The {space.data.outcome.terms.concordance} in an inner cross-validation of up to "
        f"{INNER_FOLDS} folds chose the {listed([*tuned, 'regularisation'])}."
    )


def _validation(context: Context, search: Search) -> Iterator[str]:
    repeated = f" repeated {search.n_repeats} times" if search.n_repeats > 1 else ""
    design = f"a stratified {search.n_folds}-fold cross-validation{repeated}"
    if search.by_study:
        design = f"a {search.n_folds}-fold cross-validation that left out whole studies"
    yield (
        "All of these steps were repeated on the training part of each split of "
        f"{design}, with each patient's samples kept "
        f"together. Over the test folds, the {context.data.outcome.measure.name} was "
        f"{with_interval(context.performance.headline)}."
    )
