"""What the panel adds to what the clinic already knows."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from mirsieve.checks.base import Context, Finding
from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import area, listed, with_interval
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import Split
from mirsieve.search.workers import run_tasks
from mirsieve.validation.evaluation import Tested, difference, evaluate
from mirsieve.validation.nested import OuterFold


@dataclass(frozen=True)
class Covariates:
    """AUCs on the same outer folds."""

    names: tuple[str, ...]
    clinical: Estimate
    panel: Estimate
    both: Estimate
    gain: Estimate  # both less clinical


def run(context: Context) -> Finding | None:
    """Cross-validate regressions on the covariates, with the panel's score and without.

    The combination learns from inner out-of-fold scores, as the panel flatters its training rows.
    """
    if context.search is None or context.covariates.columns.empty:
        return None
    data, table = context.data, context.covariates.sort_index(axis=1)
    numbers = table.select_dtypes("number")
    blocks = [numbers.to_numpy(dtype=np.float64), numbers.isna().to_numpy(dtype=np.float64)]
    for name in table.columns.difference(numbers.columns):
        codes = pd.Categorical(table[name]).codes
        blocks.append((codes[:, None] == np.unique(codes)).astype(np.float64))
    shared = data, np.hstack(blocks)
    pairs = run_tasks("Comparing covariates", _fold_pair, shared, context.search.folds)
    clinical, both = zip(*pairs, strict=True)
    found = Covariates(
        names=tuple(table.columns),
        clinical=evaluate(data, clinical).headline,
        panel=context.performance.headline,
        both=evaluate(data, both).headline,
        gain=difference(data, both, clinical),
    )
    adds = found.gain.low > 0
    line = (
        f"The {data.outcome.measure.name} is {area(found.clinical.value)} for "
        f"{listed(found.names)} alone, {area(found.panel.value)} for the panel alone and "
        f"{area(found.both.value)} for both. Adding the panel changes it by "
        f"{with_interval(found.gain, '{:+.2f}'.format)}{'' if adds else ', so no gain is shown'}."
    )
    rows = ({"auc_of": key, **one} for key, one in asdict(found).items() if key != "names")
    return Finding(
        "covariates",
        "Clinical covariates",
        "ok" if adds else "note",
        line,
        methods=(
            f"On the same folds, {data.outcome.terms.regression} on {listed(found.names, 30)} was "
            "compared with and without the panel's inner out-of-fold score."
        ),
        summary=found,
        tables={"covariates": pd.DataFrame(rows)},
        details=found,
    )


def _fold_pair(shared: tuple[Dataset, Floats], fold: OuterFold) -> tuple[Tested, Tested]:
    data, design = shared
    train, test = design[fold.split.train], design[fold.split.test]
    calibration, classes = fold.winner.panel.calibration, data.outcome.classes
    known, new = (
        calibration.reported(calibration.rescaled(scores), classes).values()
        for scores in (fold.winner.unseen, fold.scores)
    )
    with_panel = np.column_stack([train, *known]), np.column_stack([test, *new])
    return _regressed(data, fold.split, train, test), _regressed(data, fold.split, *with_panel)


def _regressed(data: Dataset, split: Split, train: Floats, test: Floats) -> Tested:
    """Gaps take the training mean."""
    varies = np.fmax.reduce(train, axis=0) > np.fmin.reduce(train, axis=0)
    scores = np.zeros((len(test), data.outcome.n_scores))
    if varies.any():
        centre, spread = np.nanmean(train[:, varies], axis=0), np.nanstd(train[:, varies], axis=0)
        known, new = (np.nan_to_num((x[:, varies] - centre) / spread) for x in (train, test))
        scores = (
            data.outcome.take(split.train).regress(known, data.weights[split.train]).scores(new)
        )
    return Tested(split, scores, None, None)
