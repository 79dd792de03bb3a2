"""Whether shuffled labels do as well."""

import pandas as pd

from mirsieve.core.wording import counted
from mirsieve.evaluate.checks.base import Context, Finding, Status

ALPHA = 0.05


def run(context: Context) -> Finding | None:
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
