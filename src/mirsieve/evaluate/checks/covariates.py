"""What the miRNAs add to what the clinic already knows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.analyses import ThresholdOptions
from mirsieve.core.wording import area, counted, listed, with_interval
from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.evaluate.evaluation import Tested, difference, evaluate, predictions_of
from mirsieve.learn.clinical import clinical_terms, learn_variables
from mirsieve.outcomes.added_value import OUT_OF_FOLD, AddedValue, added_value
from mirsieve.outcomes.base import Evaluation, Terms
from mirsieve.outcomes.intervals import signed
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit
from mirsieve.search.workers import run_tasks


@dataclass(frozen=True, eq=False)
class Covariates:
    """Three models on the same folds, and each term's effect."""

    names: tuple[str, ...]
    models: dict[str, Evaluation]  # "clinical", "panel" (the miRNAs alone) and "both"
    gain: Estimate  # both less clinical
    added: AddedValue  # decides whether the miRNAs add; ``gain`` says how much

    @property
    def effects(self) -> pd.DataFrame:
        """``term``, ``adjusted``, ``value``, ``low`` and ``high`` of the effects that are known.

        The others of a regression mean little where the score has none.
        """
        table = _effects(self.added)
        is_shown = (table["reason"] == "") & (self.added.effect.known or ~table["adjusted"])
        return table[is_shown].drop(columns="reason").reset_index(drop=True)

    @property
    def clinical(self) -> Estimate:
        return self.models["clinical"].headline

    @property
    def panel(self) -> Estimate:
        return self.models["panel"].headline

    @property
    def both(self) -> Estimate:
        return self.models["both"].headline


class SplitScores(NamedTuple):
    """A panel's scores of a split's rows, none from a model that learned from that row."""

    split: RowSplit
    train: Floats
    test: Floats


def check_covariates(context: Context) -> Finding | None:
    """Cross-validate regressions on the clinical variables, with the panel's score and without."""
    extra = {str(name): column.to_numpy() for name, column in context.covariates.items()}
    if not (clinical := dict(sorted({**context.data.clinical, **extra}.items()))):
        return None
    data, included = replace(context.data, clinical=clinical), set(context.data.clinical)
    prevalence = context.search.space.recipe.prevalence if context.search else None
    shared = data, ThresholdOptions(prevalence=prevalence)
    pairs = run_tasks("Comparing covariates", fold_pair, shared, _unseen_scores(context))
    alone, combined = zip(*pairs, strict=True)
    is_whole = context.search is not None and set(clinical) == included
    both = context.tests if is_whole else combined
    mirnas = _mirna_part(context) if included else context.tests
    tests = {"clinical": alone, "panel": mirnas, "both": both}
    models = {name: evaluate(data, folds, context.seed) for name, folds in tests.items()}
    added = added_value(predictions_of(data, mirnas), data.outcome, clinical)
    comparison = Covariates(tuple(clinical), models, difference(data, both, alone), added)
    return _finding(comparison, context)


def _finding(comparison: Covariates, context: Context) -> Finding:
    outcome, names, added = context.data.outcome, listed(comparison.names), comparison.added
    size = (
        f"The {outcome.measure.name} is {area(comparison.clinical.value)} for {names} alone, "
        f"{area(comparison.panel.value)} for the miRNAs alone and {area(comparison.both.value)} "
        f"for both, a change of {with_interval(comparison.gain, signed)}."
    )
    figures = {key: getattr(comparison, key) for key in ("clinical", "panel", "both", "gain")}
    effects = _effects(added)
    return Finding(
        "covariates",
        "Clinical variables",
        "ok" if added.adds else "note",
        " ".join([_test_in_words(added, names, outcome.terms), size, *_omissions(added)]),
        in_verdict=True,
        qualifier=f"the miRNAs {'add' if added.adds else 'are not shown to add'} to {names}",
        # A panel that holds the clinical variables may owe all its accuracy to them.
        mirnas_unproven=bool(context.data.clinical) and not added.adds,
        methods=_methods(comparison, context),
        summary={
            "names": comparison.names,
            **figures,
            "adds": added.adds,
            "p_value": None if added.reason else added.p_value,
            "n_patients": added.n_patients,
            "effects": effects.to_dict("records"),
        },
        tables={
            "covariates": pd.DataFrame({"auc_of": k, **vars(v)} for k, v in figures.items()),
            "effects": effects,
        },
        details=comparison,
    )


def _test_in_words(added: AddedValue, names: str, terms: Terms) -> str:
    if added.reason:
        return f"Whether the miRNAs add to {names} cannot be tested: {added.reason}."
    p_value = "p < 0.001" if added.p_value < 0.001 else f"p = {added.p_value:.2g}"
    if added.z < 0:
        p_value += ", in the wrong direction"
    if added.effect.known:
        effect = with_interval(added.effect, _three_digits)
        return (
            f"With {names} held equal, the {terms.effect} for a standard deviation of the miRNAs' "
            f"score is {effect}; by the score test, {p_value}."
        )
    link = "still goes" if added.adds else "is not shown to go"
    return f"With {names} held equal, the miRNAs' score {link} with {terms.noun} ({p_value})."


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".removesuffix(".")


def _omissions(added: AddedValue) -> Iterator[str]:
    """The patients that the test left out, and the terms that have no estimate."""
    if added.n_left_out:
        yield (
            f"The test leaves out {counted(added.n_left_out, 'patient')} lacking a covariate; for "
            "the change in accuracy, a gap takes the mean."
        )
    terms_by_reason: dict[str, list[str]] = {}
    for effect in added.adjusted:
        if effect.reason and not added.reason:
            terms_by_reason.setdefault(effect.reason, []).append(effect.term)
    for reason, terms in terms_by_reason.items():
        yield f"No effect can be estimated for {listed(map(repr, terms), 4, 'or')}: {reason}."


def _methods(comparison: Covariates, context: Context) -> str:
    regression, names = context.data.outcome.terms.regression, listed(comparison.names, 30)
    widened = ""
    if context.judged.cross_validated:
        widened = f", multiplied by {OUT_OF_FOLD:g} as the scores were out of fold"
    return (
        f"Added value was judged by a score test of the miRNAs' score in {regression} on {names}, "
        f"among the {counted(comparison.added.n_patients, 'patient')} with every covariate, with "
        f"a robust variance{widened}. It was quantified as the change in that regression's "
        "cross-validated accuracy when the miRNAs were added."
    )


def _unseen_scores(context: Context) -> list[SplitScores]:
    """A search gives inner out-of-fold scores, as a panel flatters its own training rows."""
    calibration, classes = context.panel.calibration, context.panel.classes

    def reported(scores: Floats) -> Floats:
        return np.column_stack(list(calibration.reported(scores, classes).values()))

    if context.training_predictors:
        return [
            SplitScores(tested.split, reported(training), reported(tested.predictor))
            for tested, training in zip(context.tests, context.training_predictors, strict=True)
        ]
    if context.search is None:
        scores = reported(context.tests[0].predictor)
        return [
            SplitScores(split, scores[split.train], scores[split.test]) for split in context.splits
        ]
    return [
        SplitScores(
            replace(fold.split, train=fold.winner.inner_tests),
            reported(fold.winner.unseen),
            reported(fold.scores),
        )
        for fold in context.search.folds
    ]


def _mirna_part(context: Context) -> Sequence[Tested]:
    """What the panels say of patients who are average in their clinical variables."""
    if context.search is None:
        return context.mirna_tests or context.tests
    parts = []
    for fold in context.search.folds:
        panel = fold.winner.panel
        scores = panel.scores(fold.winner.levels(context.data, fold.split.test))
        parts.append(Tested.of(fold.split, panel.calibration, scores))
    return parts


def fold_pair(
    shared: tuple[Dataset, ThresholdOptions], scores: SplitScores
) -> tuple[Tested, Tested]:
    """One fold's regressions on the clinical variables: without the panel's score, and with it."""
    data, options = shared
    split = scores.split
    outcome, weights = data.outcome.take(split.train), data.weights[split.train]
    variables = learn_variables(data.clinical_of(split.train))
    train, test = (
        clinical_terms(variables, data.clinical_of(rows), len(rows))
        for rows in (split.train, split.test)
    )

    def regressed(known: Floats, new: Floats) -> Tested:
        if not known.shape[1]:
            known, new = np.zeros((len(known), 1)), np.zeros((len(new), 1))
        scorer = outcome.regress(known, weights)
        calibration = outcome.calibrate(scorer.scores(known), weights, options)
        return Tested.of(split, calibration, scorer.scores(new))

    centre, spread = scores.train.mean(axis=0), scores.train.std(axis=0) + 1e-12
    known, new = ((part - centre) / spread for part in (scores.train, scores.test))
    return regressed(train, test), regressed(np.hstack([train, known]), np.hstack([test, new]))


def _effects(added: AddedValue) -> pd.DataFrame:
    """The score's effect alone, then each term's in one regression, or the reason for none."""
    effects = [(False, added.alone), *((True, effect) for effect in added.adjusted)]
    table = [
        {
            "term": effect.term,
            "adjusted": adjusted,
            **vars(effect.estimate),
            "reason": effect.reason,
        }
        for adjusted, effect in effects
        if effect is not None
    ]
    return pd.DataFrame(table, columns=["term", "adjusted", "value", "low", "high", "reason"])
