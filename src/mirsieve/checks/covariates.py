"""What the miRNAs add to what the clinic already knows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirsieve.checks.base import Context, Finding
from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.core.wording import area, listed, with_interval
from mirsieve.outcomes.base import Evaluation
from mirsieve.preprocess.clinical import clinical_terms, learn_variables
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import Split
from mirsieve.search.workers import run_tasks
from mirsieve.validation.evaluation import Tested, difference, evaluate, predictions_of


@dataclass(frozen=True, eq=False)
class Covariates:
    """Three models on the same folds, and each term's effect."""

    names: tuple[str, ...]
    models: dict[str, Evaluation]  # "clinical", "panel" (the miRNAs alone) and "both"
    gain: Estimate  # both less clinical
    effects: pd.DataFrame  # ``term``, ``adjusted``, ``value``, ``low`` and ``high``

    @property
    def clinical(self) -> Estimate:
        return self.models["clinical"].headline

    @property
    def panel(self) -> Estimate:
        return self.models["panel"].headline

    @property
    def both(self) -> Estimate:
        return self.models["both"].headline


class _Scores(NamedTuple):
    """A panel's scores of a split's rows, none from a model that learned from that row."""

    split: Split
    train: Floats
    test: Floats


def run(context: Context) -> Finding | None:
    """Cross-validate regressions on the clinical variables, with the panel's score and without."""
    extra = {str(name): column.to_numpy() for name, column in context.covariates.items()}
    if not (clinical := dict(sorted({**context.data.clinical, **extra}.items()))):
        return None
    data, included = replace(context.data, clinical=clinical), set(context.data.clinical)
    prevalence = context.search.space.recipe.prevalence if context.search else None
    shared = data, ThresholdOptions(prevalence=prevalence)
    pairs = run_tasks("Comparing covariates", _fold_pair, shared, _unseen_scores(context))
    alone, combined = zip(*pairs, strict=True)
    is_whole = context.search is not None and set(clinical) == included
    both = context.tests if is_whole else combined
    mirnas = _mirna_part(context) if included else context.tests
    tests = {"clinical": alone, "panel": mirnas, "both": both}
    models = {name: evaluate(data, own, context.seed) for name, own in tests.items()}
    found = Covariates(
        tuple(clinical), models, difference(data, both, alone), _effects(data, mirnas)
    )
    return _finding(found, context)


def _finding(found: Covariates, context: Context) -> Finding:
    outcome, names, adds = context.data.outcome, listed(found.names), found.gain.low > 0
    line = (
        f"The {outcome.measure.name} is {area(found.clinical.value)} for {names} alone, "
        f"{area(found.panel.value)} for the miRNAs alone and {area(found.both.value)} for both. "
        f"Adding the miRNAs changes it by {with_interval(found.gain, '{:+.2f}'.format)}"
        f"{'' if adds else ', so no gain is shown'}."
    )
    figures = {key: getattr(found, key) for key in ("clinical", "panel", "both", "gain")}
    # A panel that holds the clinical variables may owe all its accuracy to them.
    borrowed = bool(context.data.clinical) and not adds
    return Finding(
        "covariates",
        "Clinical variables",
        "ok" if adds else "note",
        line,
        in_verdict=True,
        qualifier=f"the miRNAs {'add' if adds else 'are not shown to add'} to {names}",
        doubts_mirnas=borrowed,
        methods=(
            f"On the same folds, {outcome.terms.regression} on {listed(found.names, 30)} was "
            "compared with and without the miRNAs."
        ),
        summary={"names": found.names, **figures, "effects": found.effects.to_dict("records")},
        tables={
            "covariates": pd.DataFrame({"auc_of": k, **vars(v)} for k, v in figures.items()),
            "effects": found.effects,
        },
        details=found,
    )


def _unseen_scores(context: Context) -> list[_Scores]:
    """A search gives inner out-of-fold scores, as a panel flatters its own training rows."""
    calibration, classes = context.panel.calibration, context.panel.classes

    def reported(scores: Floats) -> Floats:
        return np.column_stack(list(calibration.reported(scores, classes).values()))

    if context.search is None:
        scores = reported(context.tests[0].predictor)
        return [_Scores(split, scores[split.train], scores[split.test]) for split in context.splits]
    return [
        _Scores(fold.split, reported(fold.winner.unseen), reported(fold.scores))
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


def _fold_pair(shared: tuple[Dataset, ThresholdOptions], scores: _Scores) -> tuple[Tested, Tested]:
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
    known, new = ((own - centre) / spread for own in (scores.train, scores.test))
    return regressed(train, test), regressed(np.hstack([train, known]), np.hstack([test, new]))


def _effects(data: Dataset, mirnas: Sequence[Tested]) -> pd.DataFrame:
    """Of the miRNAs' score alone, and of it and each term in one regression."""
    rows, variables = predictions_of(data, mirnas), learn_variables(data.clinical)
    spreads = np.hstack([[], *(one.spread for one in variables)])
    terms = clinical_terms(variables, data.clinical_of(rows.rows), len(rows.rows)) * spreads
    names = ["miRNA score, per SD", *(term for one in variables for term in one.terms)]
    outcome = data.outcome.take(rows.rows)
    table = [
        {"term": name, "adjusted": adjusted, **vars(effect)}
        for adjusted, x in ((False, terms[:, :0]), (True, terms))
        for name, effect in zip(names, outcome.effects(rows, x), strict=False)
    ]
    return pd.DataFrame(table, columns=["term", "adjusted", "value", "low", "high"])
