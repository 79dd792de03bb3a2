"""Checks of batches and of stacked studies.

What the batches alone would give; the panel within, across and beyond them; and how it did in
each study at its one threshold.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.wording import area, listed, percent
from mirsieve.evaluate.batches import batch_splits
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import Factor, examine
from mirsieve.evaluate.evaluation import Judged, evaluate
from mirsieve.evaluate.nested import cross_validate
from mirsieve.evaluate.studies import study_figures, study_names
from mirsieve.outcomes.base import mean_concordance

_MOST_LISTED = 8  # studies whose figures a sentence gives one by one
_STUDIES_METHOD = (
    "The intervals of the main figure, and of any sensitivity and specificity, combine the "
    "uncertainty from patients with Student's interval for the mean of the left-out studies."
)


@dataclass(frozen=True, eq=False)
class Batches:
    """What the batches have to do with the outcome."""

    factor: Factor
    within: bool  # whether the search and the headline compare samples within a batch only
    auc_held_out: float | None  # the headline on unseen batches; None if none can be spared

    @property
    def confounded(self) -> bool:
        """Whether biology and batch cannot be told apart."""
        return not self.within and self.factor.follows_outcome()


def check_batches(context: Context) -> Finding | None:
    """Examine the batch of each row, and repeat any search with whole batches held out."""
    cohort, data, outcome = context.cohort, context.data, context.data.outcome
    if cohort.batches is None or cohort.batches.nunique() < 2:
        return None
    by_row = pd.Categorical(cohort.batches.iloc[data.origin])
    factor, held_out = examine("batch", by_row, context, in_batches=False), None
    by_study = context.search is not None and context.search.by_study
    if data.batches is not None:
        factor = replace(factor, auc_across=_pooled_concordance(context.judged))
    if by_study:
        alone = _concordance_of_mix(context.judged)
        factor = replace(factor, auc_alone=alone, best_alone=alone)
    parts = [
        f"{cohort.batch_words[0].capitalize()} alone predicts {outcome.terms.noun} with "
        f"{outcome.terms.concordance} {area(factor.auc_alone)}."
    ]
    if by_study:  # the outer folds have held whole batches out already
        held_out = context.performance.headline.value
    elif context.search is not None:
        parts.append("No batch could be held out whole.")
        if splits := batch_splits(data, by_row.codes.astype(np.intp), context.seed):
            folds = cross_validate(context.search.space, splits, "Holding out batches")
            if (headline := evaluate(data, folds).headline).known:
                held_out = headline.value
                parts[-1] = (
                    f"With whole batches held out, the {outcome.measure.name} is {area(held_out)}."
                )
    batches = Batches(factor, data.batches is not None, held_out)
    status, opening = _status_and_opening(batches, context)
    methods = f"Too few patients shared a batch to allow for it in predicting {outcome.terms.noun}."
    if batches.within:
        methods = f"Only samples from the same one of {len(factor.counts):,} batches were compared."
        if context.search is not None:
            methods += " Batch levels were removed from training samples."
    return Finding(
        "batches",
        "Batches",
        status,
        " ".join([opening, *parts]),
        in_verdict=status == "warning" or by_study,
        confounders=("batch",) if batches.confounded else (),
        methods=methods,
        summary={"within": batches.within, "confounded": batches.confounded}
        | {"auc_held_out": held_out, **factor.figures()},
        tables={"batches": factor.counts},
        details=batches,
    )


def _pooled_concordance(judged: Judged) -> float:
    """The concordance of any two predictions, whatever their batch: a fold may be one batch."""
    rows = judged.stacked.pooled()
    counts = judged.outcome.take(rows.rows).concordance(rows.scores, rows.weights)
    return float(mean_concordance(*counts))


def _concordance_of_mix(judged: Judged) -> float:
    """The concordance of giving each sample its batch's mean outcome."""
    rows = judged.stacked
    outcome = judged.outcome.take(rows.rows)
    targets = outcome.targets(rows.weights)
    means = np.empty_like(targets)
    for batch in np.unique(rows.batches):
        members = rows.batches == batch
        means[members] = np.average(targets[members], axis=0, weights=rows.weights[members])
    # Rounded, so that studies of the same mix tie.
    return float(mean_concordance(*outcome.concordance(means.round(9), rows.weights)))


def _status_and_opening(batches: Batches, context: Context) -> tuple[Status, str]:
    factor, outcome = batches.factor, context.data.outcome
    if batches.confounded:
        return "warning", (
            f"Batch follows {outcome.terms.noun} so closely that biology and batch cannot be told "
            f"apart: the {outcome.measure.name} includes any batch effect."
        )
    if not batches.within:
        return "note", (
            f"The {len(factor.counts):,} batches are too small to compare samples within, so they "
            f"were ignored. They do not clearly follow {outcome.terms.noun}."
        )
    status: Status = "note" if factor.follows_outcome() else "ok"
    if batches.auc_held_out is not None and batches.auc_held_out < context.performance.headline.low:
        status = "warning"
    one, several = context.cohort.batch_words
    return status, (
        f"Samples were compared within each of {len(factor.counts):,} {several}; ignoring {one}, "
        f"the {outcome.terms.concordance} is {area(factor.auc_across)}."
    )


def check_studies(context: Context) -> Finding | None:
    """Each stacked study's figures. It warns where two studies' rates clearly differ."""
    cohort = context.cohort
    n_studies = pd.Series(cohort.batches).nunique() if cohort.batches_are_studies else 1
    if n_studies < 2:
        return None
    table = study_figures(context.judged, context.data)
    rates = table.filter(["sensitivity", "specificity"]).columns.tolist()
    measure = context.data.outcome.measure
    line = _figures_in_words(table, measure.name, rates)
    if n_untested := n_studies - len(table):
        line += (
            f" Too few patients would be left to learn from without {n_untested} of the studies, "
            "whose patients are in none of the figures."
        )
    uneven = any(table[f"{rate}_low"].max() > table[f"{rate}_high"].min() for rate in rates)
    if uneven:
        line += " So one threshold does not suit them all: recalibrate the panel where it is used."
    unproven = table.loc[table["low"] <= measure.chance, "study"]
    by_study = context.search is not None and context.search.by_study
    if by_study:
        line += " The overall interval allows for the variation between studies."
    if anchor := cohort.units.anchor:
        line += f" The panel is for samples measured as in {study_names(cohort)[anchor]}."
    status: Status = "note" if len(unproven) + n_untested else "ok"
    return Finding(
        "studies",
        "Each study",
        "warning" if uneven else status,
        line,
        in_verdict=True,
        beats_chance=by_study and table["value"].count() > 1 and unproven.empty,
        qualifier=f"it was not shown to work in {listed(unproven, 3)}" if len(unproven) else "",
        methods=_STUDIES_METHOD if by_study else "",
        summary=table.to_dict("records"),
        tables={"studies": table},
    )


def _figures_in_words(table: pd.DataFrame, measure: str, rates: list[str]) -> str:
    """Such as ``In a and b, the AUC was 0.82 and 0.97; the sensitivity was 79% and 52%.``"""
    series = {measure: _in_order(table["value"], area)}
    series |= {rate: _in_order(table[rate], percent) for rate in rates}
    clauses = (f"the {name} was {values}" for name, values in series.items())
    names = table["study"]
    which = f"In {listed(names, _MOST_LISTED)}" if len(names) <= _MOST_LISTED else "Study by study"
    return f"{which}, {'; '.join(clauses)}."


def _in_order(values: pd.Series[float], write: Callable[[float], str]) -> str:
    """The studies' values, or their range if there are many."""
    if len(values) > _MOST_LISTED and values.notna().any():
        return f"from {write(values.min())} to {write(values.max())}"
    texts = ("not measurable" if pd.isna(value) else write(value) for value in values)
    return listed(texts, _MOST_LISTED)
