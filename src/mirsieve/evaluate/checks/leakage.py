"""The figure that a common mistake would have given: choosing miRNAs first, validating after."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.wording import area
from mirsieve.evaluate.checks.base import Context, Finding, Search, Status
from mirsieve.evaluate.evaluation import fold_concordance
from mirsieve.outcomes.base import mean_concordance
from mirsieve.search.preparation import prepare, rarest_share


@dataclass(frozen=True)
class Leakage:
    """A wrong estimate, shown only because papers often report it, beside the right one."""

    auc: float
    size: int  # the number of miRNAs at which it is highest
    honest: float


def run(context: Context) -> Finding | None:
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
