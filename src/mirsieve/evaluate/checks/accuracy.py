"""Checks of the accuracy that a fit claims.

Whether shuffled labels do as well, whether it holds on a holdout, what the calls and the
probabilities are worth, what leakage would have claimed, and whether the miRNAs are stable.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.wording import area, counted, listed, percent, with_interval
from mirsieve.evaluate.checks.base import Context, Finding, Search, Status
from mirsieve.evaluate.evaluation import fold_concordance, metric_table
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.search.preparation import prepare, rarest_share

ALPHA = 0.05  # the customary level of significance
_USELESS = 0.5  # a share of calls that are right; below it, most are wrong
# A Brier score a quarter below the mix's is what an AUC of 0.79 gives between equal classes. A
# small study's interval is wide even then, and its AUC's interval has said so already.
_CLEARLY_USEFUL = 0.75
_UNSTABLE = 0.4  # below this is "poor" on the scale of Nogueira, Sechidis and Brown (2018)


def check_permutation(context: Context) -> Finding | None:
    """Whether shuffled labels do as well. A test too short to reach `ALPHA` speaks neither way."""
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
    if passed is not None:
        line += _disagreement(context, passed=passed, by_study=context.search.by_study)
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
            f"{test.shuffling}"
        ),
        summary={name: getattr(test, name) for name in figures},
        tables={"permutations": pd.DataFrame({"best_auc": test.null})},
    )


def _disagreement(context: Context, *, passed: bool, by_study: bool) -> str:
    """A sentence to add where the permutation test and the interval disagree."""
    above_chance = context.performance.headline.low > context.data.outcome.measure.chance
    if passed == above_chance:
        return ""
    if above_chance:
        return " The interval lies above chance, but the test does not confirm it."
    if by_study:  # the test's folds mix the studies
        return " That shows a signal within these studies, but not that it carries to another."
    return " The test points to a signal, but the interval still includes chance."


def check_holdout(context: Context) -> Finding | None:
    """The panel on the patients set aside. It fails if wholly below the cross-validated one."""
    if context.search is None or (holdout := context.search.holdout) is None:
        return None
    measure, headline = holdout.outcome.measure, holdout.performance.headline
    fails = holdout.fails(context.performance.headline)
    line = f"On {counted(holdout.n_patients, 'held-out patient')} ({holdout.rule}), "
    if headline.known:
        line += f"the final panel's {holdout.headline_in_words()}"
        line += ", clearly below the cross-validated one." if fails else "."
    else:
        line += f"there is no {measure.name} to measure."
    if holdout.stacked.calls is not None:
        calls = holdout.calls_in_words()
        line += f" On that holdout, {calls[0].lower()}{calls[1:]}"
    if holdout.n_unscored:
        line += f" Too little was measured to score {counted(holdout.n_unscored, 'more sample')}."
    if holdout.n_dropped:
        line += f" Left out of training as theirs: {counted(holdout.n_dropped, 'other sample')}."
    status: Status = "ok" if headline.low > measure.chance else "note"
    return Finding(
        "holdout",
        "Held-out patients",
        "warning" if fails else status,
        line,
        in_verdict=True,
        supports=False if fails else None,
        methods=(
            f"A further {counted(holdout.n_patients, 'patient')} ({holdout.rule}) were set aside "
            "beforehand and scored once with the final panel."
        ),
        summary=holdout.figures() | {"rule": holdout.rule, "n_dropped": holdout.n_dropped},
        tables={
            "holdout_predictions": holdout.predictions,
            "holdout_metrics": metric_table(holdout.performance),
        },
    )


def check_target(context: Context) -> Finding | None:
    """The sensitivity or specificity that the threshold was set for, beside what it gave."""
    calibration, metrics = context.panel.calibration, context.performance.metrics()
    target = calibration.target if isinstance(calibration, ClassCalibration) else None
    if target is None or target.name not in metrics or target.cost not in metrics:
        return None
    achieved, cost = metrics[target.name], metrics[target.cost]
    status: Status = "note" if achieved.value < target.share else "ok"
    where = "In cross-validation" if context.judged.cross_validated else "In these patients"
    line = (
        f"The threshold was set for a {target.name} of {percent(target.share)}. {where} "
        f"it gave {with_interval(achieved, percent)}, at a {target.cost} of {percent(cost.value)}."
    )
    qualifier = ""
    if cost.value < _USELESS:
        missed = context.panel.classes[target.cost == "sensitivity"]
        status, line = "warning", f"{line} So most {missed} patients are called wrongly."
        qualifier = f"its threshold calls most {missed} patients wrongly"
    elif achieved.high < target.share:
        status = "warning"
    return Finding(
        "target", "Target", status, line, in_verdict=True, replaces_calls=True, qualifier=qualifier
    )


def check_class_calls(context: Context) -> Finding | None:
    """Of more than two classes, those whose calls are mostly wrong, however high the AUC.

    A rare class can be found every time, and still be the wrong answer whenever it is given.
    """
    performance = context.performance
    if not isinstance(performance, Performance) or len(performance.classes) < 3:
        return None
    if not performance.has_calls or not performance.auc.low > context.data.outcome.measure.chance:
        return None
    values = dict(zip(performance.classes, performance.predictive_values, strict=True))
    unreliable = [name for name, value in values.items() if value.value < _USELESS]
    if not unreliable:
        return None
    shares = (
        f"{with_interval(values[name], percent)} of the calls of {name}" for name in unreliable
    )
    return Finding(
        "class_calls",
        "Calls of each class",
        "warning",
        f"Only {listed(shares, 4)} were right.",
        in_verdict=True,
        qualifier=f"most calls of {listed(unreliable, 3)} are wrong",
        summary={name: values[name] for name in unreliable},
    )


def check_brier(context: Context) -> Finding | None:
    """Probabilities that say no more than the mix of classes, though the scores rank well."""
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
    is_surprising = is_no_better or performance.auc.low >= measure.useful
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
    """What a common mistake would claim: choosing miRNAs first, and validating afterwards."""
    if context.search is None or not len(context.search.space.free):
        return None
    if (honest := fold_concordance(context.data, context.tests, context.data.batches)) is None:
        return None
    leakage = Leakage(*_leaky_estimate(context.search, context.seed), honest)
    line = (
        "Choosing the miRNAs on all samples and cross-validating afterwards would have claimed "
        f"{context.data.outcome.terms.concordance} {area(leakage.auc)}. "
    )
    if leakage.auc < honest + 0.01:
        line += "That method is wrong, but gains little here."
    else:
        line += f"That figure is wrong: report {area(honest)}."
    summary = {"wrong_auc": leakage.auc}
    title = "What leakage would claim"
    return Finding("leakage", title, "info", line, summary=summary, details=leakage)


def _leaky_estimate(search: Search, seed: int) -> tuple[float, int]:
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
    sizes = np.arange(fold.n_clinical + 1, len(order) + 1)
    plain, by_fold = data.outcome.plain_model, []
    for outer in search.folds:
        train, test = outer.split.train, outer.split.test
        known = data.outcome.take(train)
        learned = known.training(x[train], known.balanced(data.weights[train], "weights", rng), 0)
        scores = plain.path(learned, x[test], sizes, [plain.defaults])[:, 0]
        wins, pairs = data.concordance(scores, test)
        if pairs.any():
            by_fold.append(mean_concordance(wins, pairs))
    means = np.nan_to_num(np.mean(by_fold, axis=0))
    return float(means.max()), int(sizes[means.argmax()]) - fold.n_clinical


def check_stability(context: Context) -> Finding | None:
    """Whether other patients give the same miRNAs, where there was a choice."""
    if (stability := context.stability) is None or stability.index is None:
        return None
    frequencies = stability.frequencies.loc[list(context.panel.markers), "frequency"]
    line = (
        f"{(frequencies >= 0.5).sum()} of the panel's {counted(len(frequencies), 'marker')} "
        f"came up in at least half of the {stability.n_panels} validation searches "
        f"(stability index {stability.index:.2f}: 1 if always the same, 0 by chance)."
    )
    status: Status = "ok"
    if stability.index < _UNSTABLE:
        status, line = "note", f"{line} Other patients would give a largely different list."
    return Finding("stability", "Stability", status, line, details=stability)
