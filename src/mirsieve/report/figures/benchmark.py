"""A benchmark's figures: forest plots by cohort and by signature, and the grid of both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.evaluate.benchmark.summary import AcrossCohorts
from mirsieve.evaluate.benchmark.verdict import best_first
from mirsieve.report.figures.canvas import Chart, chart, styled, width_of
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.figures.marks import name_columns, name_rows
from mirsieve.report.figures.style import AMOUNT, DARK, INK, MUTED, text_width
from mirsieve.report.formatting import NONE, area, heading, signed

if TYPE_CHECKING:
    from mirsieve.evaluate.benchmark.result import Benchmark

_MOST_IN_FOREST = 3  # signatures, each with a line for every cohort
_MOST_ROWS = 24  # of a forest plot by cohort; more are too small to read
_SIZE = 8.0
_NARROWEST_CELL = 0.45  # inches that hold a figure and its mark at that size


def ranked(result: Benchmark) -> list[AcrossCohorts]:
    """The signatures, the best first."""
    return best_first(list(result.results.values()))


@styled()
def signature_forest(
    result: Benchmark, signatures: Sequence[str] = (), *, ax: Axes | None = None
) -> Chart:
    """The ``signatures`` in each cohort and pooled; by default the reference and the best."""
    scored = [across.name for across in ranked(result) if across.scored]
    names = sorted(scored, key=lambda name: name != result.reference)
    n_that_fit = max(_MOST_ROWS // (len(result.cohorts) + 3), 2)
    rows = []
    for name in signatures or names[: min(n_that_fit, _MOST_IN_FOREST)]:
        across = result.results[name]
        rows.append(Row(name))
        for cohort in result.cohorts:
            card = across.scored.get(cohort)
            label = f"{cohort} (not pooled)" if card and cohort in across.set_aside else cohort
            rows.append(Row(label, card.figure if card else UNKNOWN))
        if len(across.independent) > 1:
            rows.append(Row("Pooled", across.summary.estimate, strong=True))
        if across.summary.prediction.known:
            rows.append(Row("A new cohort", across.summary.prediction))
    measure = result.measure
    return forest(rows, heading(measure.name), reference=measure.chance, write=area, ax=ax)


@styled()
def pooled_forest(result: Benchmark, *, ax: Axes | None = None) -> Chart:
    """Each signature's figure over its independent cohorts, with the reference in bold."""
    rows = [
        Row(across.name, across.summary.estimate, strong=across.name == result.reference)
        for across in ranked(result)
    ]
    measure = result.measure
    return forest(rows, heading(measure.name), reference=measure.chance, write=area, ax=ax)


@styled()
def difference_forest(result: Benchmark, *, ax: Axes | None = None) -> Chart:
    """Each signature's figure less the reference's: by cohort or, of many, only pooled."""
    by_name = {difference.signature: difference for difference in result.paired}
    differences = [by_name[each.name] for each in ranked(result) if each.name in by_name]
    differences = [difference for difference in differences if difference.by_cohort]
    n_rows = len(differences) * (len(result.cohorts) + 2)
    has_pooled = any(difference.independent for difference in differences)
    rows = []
    for difference in differences:
        name, gaps = difference.signature, difference.by_cohort
        if len(result.cohorts) == 1:
            rows.append(Row(name, next(iter(gaps.values()))))
        elif n_rows > _MOST_ROWS and has_pooled:
            rows.append(Row(name, difference.summary.estimate))
        else:
            rows.append(Row(name))
            for cohort, gap in gaps.items():
                is_pooled = cohort in difference.independent
                rows.append(Row(cohort if is_pooled else f"{cohort} (not pooled)", gap))
            if len(difference.independent) > 1:
                rows.append(Row("Pooled", difference.summary.estimate, strong=True))
    title = f"{heading(result.measure.name)} less that of {result.reference}"
    return forest(rows or [Row(result.reference, UNKNOWN)], title, reference=0, write=signed, ax=ax)


@styled()
def signature_grid(result: Benchmark, *, ax: Axes | None = None) -> Chart:
    """Signatures by cohorts. A cell is shaded only if its whole interval is above chance."""
    signatures, cohorts = ranked(result), list(result.cohorts)
    names = [across.name for across in signatures]
    room = min(text_width(names, _SIZE) + 0.06, 1.5)
    pitch = min((width_of(ax) - room - 0.2) / len(cohorts), 1.1)
    widest = text_width(cohorts, _SIZE)
    below = 0.0 if widest < pitch - 0.06 else min(widest + 0.06, 1.2)
    figure, axes = chart(
        height=0.24 * len(names),
        left=room + 0.1,
        right=width_of(ax) - room - 0.1 - pitch * len(cohorts),
        bottom=max(below + 0.1, 0.28),
        top=0.04,
        ax=ax,
    )
    axes.spines[:].set_visible(False)
    name_rows(axes, names, room + 0.03, _SIZE)
    name_columns(axes, cohorts, below, _SIZE)
    size = _SIZE * min(pitch / _NARROWEST_CELL, 1)
    for row, across in enumerate(signatures):
        for column, cohort in enumerate(cohorts):
            text, shade = _cell(across, cohort, result.measure.chance)
            colour = AMOUNT(shade) if shade else "#f3f4f6"
            axes.add_patch(
                Rectangle((column - 0.5, row - 0.5), 1, 1, fc=colour, ec="white", lw=1.5)
            )
            ink = "white" if shade > DARK else INK if shade else MUTED
            axes.text(column, row, text, ha="center", va="center", size=size, color=ink)
    return figure


def _cell(across: AcrossCohorts, cohort: str, chance: float) -> tuple[str, float]:
    """A cell's text, and its shade from 0 to 1."""
    if (card := across.scored.get(cohort)) is None:
        return NONE, 0.0
    text = area(card.figure.value) + ("*" if card.among_random.beats else "")
    shade = _share_of_the_way(card.figure, chance) if card.is_above_chance else 0.0
    return f"({text})" if cohort in across.set_aside else text, shade


def _share_of_the_way(figure: Estimate, chance: float) -> float:
    """From chance to perfect, but never so pale as to pass for unshaded."""
    return float(np.interp(figure.value, [chance, 1.0], [0.15, 1.0]))
