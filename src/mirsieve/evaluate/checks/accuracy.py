"""Whether shuffled labels do as well.

How the final panel did on the patients set aside.

A target for the threshold, beside what unseen patients got.

Probabilities that say no more than the mix of classes does, although the scores rank well.

The figure that a common mistake would have given: choosing miRNAs first, validating after.

Whether other patients give the same miRNAs.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.wording import area, counted, percent, with_interval
from mirsieve.evaluate.checks.base import Context, Finding, Search, Status
from mirsieve.evaluate.evaluation import fold_concordance, metric_table
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.search.preparation import prepare, rarest_share

ALPHA = 0.05


def check_permutation(context: Context) -> Finding | None:
    """A test that is too short to reach `ALPHA` speaks neither way."""
    if context.search is None:
        return None
    what = "labels" if context.panel.classes else "outcomes"
    title = f"Shuffled {what}"
    if (test := context.search.permutation) is None:
        skipped = "The permutation test was skipped."
        return Finding("permutation", title, "note", skipped, in_verdict=True)
    as_good = round(test.p_value * (test.n_permutations + 1)) - 1
    line = (
        f"{as_good or 'None'} of {counted(test.n_permutations, 'search', 'searches')} "
        f"on shuffled {what} did as well as the real one (p = {test.p_value:.2g})."
    )
    passed = test.p_value <= ALPHA if (test.n_permutations + 1) * ALPHA >= 1 else None
    status: Status = "ok" if passed else "warning"
    if test.too_few:
        line += (
            f" The design allows only {counted(test.n_distinct, 'distinct shuffle')}, "
            "too few for the test to be sure of finding a real signal."
        )
    elif passed is None:
        status, line = "note", f"{line} It takes 19 or more to reach p = {ALPHA}."
    above_chance = context.performance.headline.low > context.data.outcome.measure.chance
    if passed and not above_chance:
        line += " The test points to a signal, but the interval still includes chance."
    elif passed is False and above_chance:
        line += " The interval lies above chance, but the test does not confirm it."
    figures = ("n_permutations", "n_distinct", "too_few", "observed")
    return Finding(
        "permutation",
        title,
        status,
        line,
        in_verdict=True,
        supports=passed,
        methods=(
            f"Selection and tuning were repeated on {counted(test.n_permutations, 'permutation')} "
            f"of the {what}, with the best cross-validated "
            f"{context.data.outcome.terms.concordance} "
            f"as the statistic (p = {test.p_value:.2g}). "
            f"{test.shuffling.replace('Labels', what.capitalize())}"
        ),
        summary={name: getattr(test, name) for name in figures},
        tables={"permutations": pd.DataFrame({"best_auc": test.null})},
    )


def check_holdout(context: Context) -> Finding | None:
    """It fails where it rules out the whole of the cross-validated interval."""
    if context.search is None or (held := context.search.holdout) is None:
        return None
    measure, headline = held.outcome.measure, held.performance.headline
    fails = held.fails(context.performance.headline)
    line = f"On {counted(held.n_patients, 'held-out patient')} ({held.rule}), "
    if headline.known:
        line += f"the final panel's {held.headline_in_words()}"
        line += ", clearly below the cross-validated one." if fails else "."
    else:
        line += f"there is no {measure.name} to measure."
    if held.stacked.calls is not None:
        calls = held.calls_in_words()
        line += f" On that holdout, {calls[0].lower()}{calls[1:]}"
    if held.n_unscored:
        line += f" Too little was measured to score {counted(held.n_unscored, 'more sample')}."
    if held.n_dropped:
        line += f" Left out of training as theirs: {counted(held.n_dropped, 'other sample')}."
    status: Status = "ok" if headline.low > measure.chance else "note"
    return Finding(
        "holdout",
        "Held-out patients",
        "warning" if fails else status,
        line,
        in_verdict=True,
        supports=False if fails else None,
        methods=(
            f"A further {counted(held.n_patients, 'patient')} ({held.rule}) were set aside "
            "beforehand and scored once with the final panel."
        ),
        summary=held.figures() | {"rule": held.rule, "n_dropped": held.n_dropped},
        tables={
            "holdout_predictions": held.predictions,
            "holdout_metrics": metric_table(held.performance),
        },
    )


_USELESS = 0.5  # of the other class called rightly


def check_target(context: Context) -> Finding | None:
    """Only a panel of classes has such a target."""
    calibration, metrics = context.panel.calibration, context.performance.metrics()
    target = calibration.target if isinstance(calibration, ClassCalibration) else None
    if target is None or target.name not in metrics or target.cost not in metrics:
        return None
    got, cost = metrics[target.name], metrics[target.cost]
    status: Status = "note" if got.value < target.share else "ok"
    where = "In cross-validation" if context.judged.cross_validated else "In these patients"
    line = (
        f"The threshold was set for a {target.name} of {percent(target.share)}. {where} "
        f"it gave {with_interval(got, percent)}, at a {target.cost} of {percent(cost.value)}."
    )
    if cost.value < _USELESS:
        missed = context.panel.classes[target.cost == "sensitivity"]
        status, line = "warning", f"{line} So most {missed} patients are called wrongly."
    elif got.high < target.share:
        status = "warning"
    return Finding("target", "Target", status, line, in_verdict=True, replaces_calls=True)


# A Brier score a quarter below the mix's is what an AUC of 0.79 gives between equal classes. A
# small study's interval is wide even then, and its AUC's interval has said so already.
_CLEARLY_USEFUL = 0.75


def check_brier(context: Context) -> Finding | None:
    """It applies to classes that are ranked better than chance, and speaks only of a fault."""
    performance, measure = context.performance, context.data.outcome.measure
    if not isinstance(performance, Performance) or not performance.brier.known:
        return None
    brier, of_mix = performance.brier, performance.brier_of_prevalence
    is_shown_better = brier.high < of_mix or brier.value < _CLEARLY_USEFUL * of_mix
    if is_shown_better or not performance.auc.low > measure.chance:
        return None
    is_no_better = brier.value >= of_mix
    line = (
        f"The probabilities are {'no' if is_no_better else 'not shown to be'} better than giving "
        "everyone the mix of classes: their Brier score is "
        f"{with_interval(brier, '{:#.2g}'.format)}, against {of_mix:#.2g} for that."
    )
    # Of a panel that ranks only a little better than chance, nobody expects more.
    is_surprising = is_no_better or performance.auc.low >= measure.strengths[0]
    return Finding(
        "brier",
        "Probabilities",
        "warning" if is_no_better else "note",
        line + (" Rely on the order of the scores only." if is_surprising else ""),
        in_verdict=is_surprising,
        summary={"value": brier.value, "of_class_mix": of_mix},
    )


@dataclass(frozen=True)
class Leakage:
    """A wrong estimate, shown only because papers often report it, beside the right one."""

    auc: float
    size: int  # the number of miRNAs at which it is highest
    honest: float


def check_leakage(context: Context) -> Finding | None:
    """It does not apply where no miRNA is selected."""
    if context.search is None or not len(context.search.space.free):
        return None
    if (honest := fold_concordance(context.data, context.tests, context.data.batches)) is None:
        return None
    found = Leakage(*_leaky(context.search, context.seed), honest)
    line = (
        "Choosing the miRNAs on all samples and cross-validating afterwards would have claimed "
        f"{context.data.outcome.terms.concordance} {area(found.auc)}. "
    )
    status: Status = "ok" if found.auc < honest + 0.01 else "note"
    if status == "ok":
        line += "That method is wrong, but gains little here."
    else:
        line += f"That figure is wrong: report {area(honest)}."
    summary = {"wrong_auc": found.auc}
    return Finding(
        "leakage", "What leakage would claim", status, line, summary=summary, details=found
    )


def _leaky(search: Search, seed: int) -> tuple[float, int]:
    """Select on all samples as the final search did, then cross-validate a plain model of those.

    The best panel size is reported, as it would be.
    """
    space, chosen = search.space, search.final.choice
    data, model, rng = space.data, space.models[chosen.model], np.random.default_rng([seed, 6])
    fold = prepare(space, np.arange(len(data.patients)), rarest_share(data.outcome))
    training, offered = fold.trainings(data.outcome, rng)[chosen.model]
    order = np.arange(min(fold.n_clinical + space.sizes[chosen.model][-1], training.x.shape[1]))
    if model.selects:
        order = model.fit(training, len(order), model.grid[chosen.setting])[0]
    x = fold.x[:, np.arange(fold.x.shape[1])[offered][order]]
    sizes, found, plain = (
        np.arange(fold.n_clinical + 1, len(order) + 1),
        [],
        data.outcome.plain_model,
    )
    for outer in search.folds:
        train, test = outer.split.train, outer.split.test
        known = data.outcome.take(train)
        learned = known.training(x[train], known.balanced(data.weights[train], "weights", rng), 0)
        scores = plain.path(learned, x[test], sizes, [plain.defaults])[:, 0]
        wins, pairs = data.concordance(scores, test)
        if pairs.any():
            found.append(mean_concordance(wins, pairs))
    means = np.nan_to_num(np.mean(found, axis=0))
    return float(means.max()), int(sizes[means.argmax()]) - fold.n_clinical


_STABLE, _UNSTABLE = 0.75, 0.4


def check_stability(context: Context) -> Finding | None:
    """It does not apply where there was no choice of miRNAs."""
    if (found := context.stability) is None or found.index is None:
        return None
    frequencies = found.frequencies.loc[list(context.panel.markers), "frequency"]
    line = (
        f"{(frequencies >= 0.5).sum()} of the panel's {counted(len(frequencies), 'marker')} "
        f"came up in at least half of the {found.n_panels} validation searches "
        f"(stability index {found.index:.2f}: 1 if always the same, 0 by chance)."
    )
    if found.index < _UNSTABLE:
        line += " Other patients would give a largely different list."
    status: Status = "ok" if found.index >= _STABLE else "note"
    return Finding("stability", "Stability", status, line)
