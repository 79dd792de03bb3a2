"""How the panel did in each of several stacked studies, at its one threshold."""

from collections.abc import Callable

import pandas as pd

from mirsieve.core.wording import area, listed, percent
from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.evaluate.subgroups import group_figures

_MOST_LISTED = 8


def run(context: Context) -> Finding | None:
    """It warns where two studies' intervals for the sensitivity or specificity do not meet."""
    cohort = context.cohort
    if not cohort.batches_are_studies or cohort.batches is None or cohort.batches.nunique() < 2:
        return None
    studies = cohort.batches.to_numpy()[context.data.origin]
    tested = sorted(set(studies[context.judged.stacked.rows]))
    table = pd.DataFrame(
        {"study": study, **group_figures(context.judged, studies == study)} for study in tested
    )
    rates = [rate for rate in ("sensitivity", "specificity") if rate in table]
    series = {context.data.outcome.measure.name: _in_order(table["value"], area)}
    series |= {rate: _in_order(table[rate], percent) for rate in rates}
    clauses = (f"the {name} was {values}" for name, values in series.items())
    line = f"Study by study, {'; '.join(clauses)}."
    if n_untested := len(set(studies)) - len(tested):
        line += (
            f" Too few patients would be left to learn from without {n_untested} of the studies, "
            "whose patients are in none of the figures."
        )
    uneven = [rate for rate in rates if table[f"{rate}_low"].max() > table[f"{rate}_high"].min()]
    if uneven:
        line += " So one threshold does not suit them all: recalibrate the panel where it is used."
    return Finding(
        "studies",
        "Each study",
        "warning" if uneven else "note",
        line,
        in_verdict=True,
        summary=table.to_dict("records"),
        tables={"studies": table},
    )


def _in_order(values: "pd.Series[float]", write: Callable[[float], str]) -> str:
    """The studies' values, or their range if there are many."""
    if len(values) > _MOST_LISTED and values.notna().any():
        return f"from {write(values.min())} to {write(values.max())}"
    texts = ("not measurable" if pd.isna(value) else write(value) for value in values)
    return listed(texts, _MOST_LISTED)
