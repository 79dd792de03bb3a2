"""Whether miRNAs that someone named do better than a random list would."""

import math

import numpy as np

from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.random_signatures import AmongRandom, MirnaPool
from mirsieve.panel.signature_scoring import Levels


def check_random(context: Context) -> Finding | None:
    """Of a fit to a named list. It and the random lists all get a ridge, in the fit's own folds."""
    data, search = context.data, context.search
    if search is None or not search.space.recipe.only or context.panel.clinical:
        return None
    levels = Levels.of(context.cohort)
    named = [data.names[column] for column in search.space.recipe.columns("only", data.names)]
    if not len(columns := np.flatnonzero(np.isin(levels.names, named))):
        return None
    pool = MirnaPool(data, levels.logs[data.origin], levels.abundance, context.seed)
    tests = pool.cross_validate(columns, [tested.split for tested in context.tests])
    return random_finding(pool.place_learned(columns, tests), context.judged)


def random_finding(random: AmongRandom, judged: Judged) -> Finding:
    """Beating chance but not the random signatures leaves the verdict open."""
    key, title = "random", "Random signatures"
    if math.isnan(random.p):
        return Finding(key, title, "skipped", random.in_words(), in_verdict=True)
    treated = "cross-validated in the same folds" if judged.cross_validated else "given its weights"
    return Finding(
        key,
        title,
        "ok" if random.beats else "note",
        random.in_words(),
        in_verdict=True,
        leaves_open="" if random.beats else _no_better(judged),
        methods=(
            f"It was compared with {len(random.random):,} random signatures of the same size and "
            f"like abundance, {treated}."
        ),
        summary={"p_value": random.p, "n_random": len(random.random)},
    )


def _no_better(judged: Judged) -> str:
    if judged.performance.headline.low > judged.outcome.measure.chance:
        return "these miRNAs beat chance here, but are not shown to beat random ones"
    return "these miRNAs are not shown to beat chance or random ones"
