"""A locked panel in a benchmark. It never scores a patient who trained it.

Such patients are judged by the out-of-fold predictions of its fit, if those are at hand, and are
otherwise left out.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.decisions import Question
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.benchmark.scorecard import Account, BenchmarkCohort, NotScored, Scorecard
from mirsieve.evaluate.evaluation import Tested
from mirsieve.evaluate.locked import can_be_judged
from mirsieve.evaluate.overlap import Overlap, find_overlap
from mirsieve.evaluate.random_signatures import NOT_PLACED, AmongRandom
from mirsieve.evaluate.signatures import as_predictor, one_test
from mirsieve.mirnas import proper_names
from mirsieve.panel import Panel
from mirsieve.panel.signature_scoring import left_out_in_words
from mirsieve.panel.transfer import Applied, applied, equation_applies, weight_shares
from mirsieve.search.splits import RowSplit


@dataclass(frozen=True, eq=False)
class FittedPanel:
    """A panel with what a benchmark needs beside it."""

    panel: Panel
    out_of_fold: pd.DataFrame | None = None  # its fit's ``predictions``
    class_order: tuple[int, ...] = ()  # the panel's column for each of the benchmark's classes

    def in_order(self, scores: Floats) -> Floats:
        """Scores (rows, the panel's classes) with the classes in the benchmark's order."""
        return scores[:, list(self.class_order)] if self.class_order else scores


def score_panel(fitted: FittedPanel, tested_in: BenchmarkCohort) -> Scorecard | NotScored:
    """As `validate` applies it or, where most of the cohort trained it, out of fold."""
    panel, cohort = fitted.panel, tested_in.cohort
    try:
        used = applied(panel, cohort, {})
    except Question:
        raise
    except InputError as error:
        return NotScored(error.evidence)
    if used.as_locked is not None and equation_applies(panel, cohort):
        used = used.as_locked
    overlap = find_overlap(panel, cohort, used.scored)
    others = ~overlap.shared & used.scored.has_score
    if 2 * overlap.shared.sum() > len(others):
        ids = _ids_in_fit(fitted, tested_in)
        has_predictions = overlap.shared & ids.notna().to_numpy()
        if can_be_judged(cohort, has_predictions):
            return _out_of_fold(fitted, used, tested_in.take(has_predictions), ids)
        # The rest of such a cohort is taken for new only where a test could have shown otherwise.
        others &= overlap.checked
    if can_be_judged(cohort, others):
        return _locked(fitted, used, tested_in, others, overlap)
    if not overlap.shared.any():
        return NotScored("Too little was measured in these samples to score them.")
    remedy = "Give the folder that its fit was saved to, or in Python the fit's result"
    if fitted.out_of_fold is not None:
        remedy = "Give these samples the ids that they had in the fit"
    return NotScored(
        f"By {overlap.evidence}, {overlap.shared.sum():,} of these "
        f"{counted(len(others), 'sample')} come from patients who trained the panel. {remedy}, "
        "and they are judged by its out-of-fold predictions.",
        is_derived=True,
    )


def _locked(
    fitted: FittedPanel, used: Applied, tested_in: BenchmarkCohort, keep: Mask, overlap: Overlap
) -> Scorecard | NotScored:
    """The panel on the samples to ``keep``, none of whose patients is known to have trained it."""
    panel, kept = fitted.panel, tested_in.take(keep)
    scores = used.scored.scores[keep][kept.data.origin]
    tests = [one_test(fitted.in_order(used.panel.calibration.predictor(scores)))]
    sentences = ["The panel's equation was applied as it was locked."]
    if used.panel is not panel:
        sentences = ["Each marker was standardised in this cohort, and kept its locked weight."]
    is_measured = np.array([name in used.matches for name in panel.markers])
    absent = tuple(compress(proper_names(panel.markers).values(), ~is_measured))
    share = float(weight_shares(panel)[~is_measured].sum())
    if absent:
        sentences.append(left_out_in_words(absent, len(is_measured), share))
    if n_unscored := int((~used.scored.has_score).sum()):
        sentences.append(f"Too little was measured to score {counted(n_unscored, 'sample')}.")
    independence = overlap.in_words(left_out=True)
    is_clear = overlap.external(np.arange(len(keep))) and not overlap.guided.any()
    account = Account(
        scoring="locked",
        sentences=(*sentences, independence),
        absent=absent,
        absent_share=share,
        is_derived=bool(overlap.sure.any()),
        warnings=() if is_clear else (independence,),
    )
    return _scorecard(fitted, used, kept, tests, account)


def _ids_in_fit(fitted: FittedPanel, tested_in: BenchmarkCohort) -> pd.Series[str]:
    """For each sample of the cohort, its id among the out-of-fold predictions, or a gap.

    A fit of several studies puts the study's name before an id that is not unique.
    """
    samples = tested_in.cohort.expression.index
    known = set() if fitted.out_of_fold is None else set(fitted.out_of_fold["sample"])
    spellings = ((f"{tested_in.name}:{name}", name) for name in samples)
    ids = [next((name for name in pair if name in known), None) for pair in spellings]
    return pd.Series(ids, samples, dtype=object)


def _out_of_fold(
    fitted: FittedPanel, used: Applied, tested_in: BenchmarkCohort, ids: pd.Series[str]
) -> Scorecard | NotScored:
    """The predictions that the fit made for these samples, each by a panel that had not seen it."""
    assert fitted.out_of_fold is not None
    predicted = pd.Index(fitted.out_of_fold["sample"])
    row_in_data = pd.Index(ids[tested_in.samples]).get_indexer(predicted)
    table = fitted.out_of_fold.assign(row=row_in_data).query("row >= 0").sort_values("row")
    all_rows, tests = np.arange(len(tested_in.samples)), []
    for _, fold in table.groupby(["repeat", "fold"]):
        rows, repeat = fold["row"].to_numpy(np.intp), int(fold["repeat"].iloc[0]) - 1
        split = RowSplit(
            repeat, int(fold["fold"].iloc[0]) - 1, np.setdiff1d(all_rows, rows), rows, ()
        )
        tests.append(Tested(split, fitted.in_order(_predictor(fitted.panel, fold)), None, None))
    if not len(tests[0].split.train):  # the fit left this whole study out
        tests = tests[:1]
    sentences = [
        "These patients trained the panel, so its fit's out-of-fold predictions were used."
    ]
    if n_left_out := len(ids) - len(all_rows):
        sentences.append(f"That leaves out {counted(n_left_out, 'sample')} without any.")
    account = Account("out of fold", tuple(sentences), is_derived=True)
    return _scorecard(fitted, used, tested_in, tests, account)


def _predictor(panel: Panel, predictions: pd.DataFrame) -> Floats:
    """(rows, scores) from the score columns of a table of predictions."""
    if len(panel.classes) > 2:
        scores = predictions[[f"score_{name}" for name in panel.classes]].to_numpy(np.float64)
        return np.asarray(scores + np.log(panel.calibration.mix))
    return as_predictor(predictions["score"].to_numpy(np.float64), panel.classes)


def _scorecard(
    fitted: FittedPanel,
    used: Applied,
    tested_in: BenchmarkCohort,
    tests: list[Tested],
    account: Account,
) -> Scorecard | NotScored:
    """Judge the scores and, if they come from miRNAs alone, place them among random ones."""
    if not fitted.panel.clinical:
        return Scorecard.of(tested_in, tests, account, _place(fitted, used, tested_in, tests))
    warning = (
        f"The panel holds {listed(variable.name for variable in fitted.panel.clinical)}, so its "
        "figure is not that of its miRNAs alone. It is not set against random signatures or "
        "clinical variables here; `validate` shows what its miRNAs add."
    )
    without_covariates = replace(tested_in, covariates=tested_in.covariates.iloc[:, :0])
    account = replace(account, warnings=(*account.warnings, warning))
    return Scorecard.of(without_covariates, tests, account, NOT_PLACED)


def _place(
    fitted: FittedPanel, used: Applied, tested_in: BenchmarkCohort, tests: list[Tested]
) -> AmongRandom:
    """Its twins get its weights per standard deviation or, out of fold, learn their own."""
    panel, pool = fitted.panel, tested_in.pool("standardised")
    names = [used.matches[name].name if name in used.matches else "" for name in panel.markers]
    columns: Ints = pd.Index(tested_in.levels.names).get_indexer(pd.Index(names))
    is_measured = columns >= 0
    if not is_measured.any():
        return NOT_PLACED
    if len(tests) > 1:
        return pool.place_learned(columns[is_measured], tests)
    centre, steps = panel.standardiser.centre, np.diag(panel.training.deviations)
    up, down = (
        panel.calibration.predictor(panel.scores(centre + step)) for step in (steps, -steps)
    )
    weights = fitted.in_order((up - down) / 2)[is_measured]
    return pool.place_fixed(columns[is_measured], weights, tests[0].predictor)
