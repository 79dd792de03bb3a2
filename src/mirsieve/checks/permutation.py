"""Whether shuffled labels do as well."""

import pandas as pd

from mirsieve.checks.base import Context, Finding, Status
from mirsieve.core.wording import counted

ALPHA = 0.05
_TITLE = "Shuffled labels"


def run(context: Context) -> Finding | None:
    """A test that is too short to reach `ALPHA` speaks neither way."""
    if context.search is None:
        return None
    if (test := context.search.permutation) is None:
        skipped = "The permutation test was skipped."
        return Finding("permutation", _TITLE, "note", skipped, in_verdict=True)
    as_good = round(test.p_value * (test.n_permutations + 1)) - 1
    line = (
        f"{as_good or 'None'} of {counted(test.n_permutations, 'search', 'searches')} "
        f"on shuffled labels did as well as the real one (p = {test.p_value:.2g})."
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
    figures = ("n_permutations", "n_distinct", "too_few", "observed")
    return Finding(
        "permutation",
        _TITLE,
        status,
        line,
        in_verdict=True,
        supports=passed,
        methods=(
            f"Selection and tuning were repeated on {counted(test.n_permutations, 'permutation')} "
            "of the labels, with the best cross-validated "
            f"{context.data.outcome.terms.concordance} "
            f"as the statistic (p = {test.p_value:.2g}). {test.shuffling}"
        ),
        summary={name: getattr(test, name) for name in figures},
        tables={"permutations": pd.DataFrame({"best_auc": test.null})},
    )
