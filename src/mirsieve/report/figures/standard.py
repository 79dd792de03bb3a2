"""The figures of the standard tables: detection by stage, and a score beside clinical variables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.evaluate.clinical_groups import Stratum
from mirsieve.evaluate.nomogram import FULL_SCALE, Nomogram, round_values
from mirsieve.evaluate.results import Checked
from mirsieve.report.figures.boxes import Boxes
from mirsieve.report.figures.canvas import PAGE_WIDTH, Chart, chart, composite, styled
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.figures.marks import name_rows
from mirsieve.report.figures.style import BLUE, INK, MUTED, RULE, shortened, text_width
from mirsieve.report.figures.survival import kaplan_meier, prognosis_of
from mirsieve.report.formatting import MINUS, heading, p_value, percent

_FEWEST_IN_STAGE = 10  # patients; the curves of fewer are a few steps that say nothing
_MOST_STAGES = 6  # plots on a page
_MOST_DOTS = 150  # in one box
_HEADING = {"fc": "white", "ec": "none", "pad": 1}

# A nomogram's chances of survival, in the order in which they get a label where there is room.
_CHANCES = np.array([0.5, 0.9, 0.1, 0.7, 0.3, 0.8, 0.95, 0.6, 0.4, 0.2, 0.99])
_LINE, _TICK, _GAP = 0.5, 0.05, 0.05  # inches: between its lines, of a tick, between labels
_SMALL = 8.0  # font size


def detection(result: Checked, *, ax: Axes | None = None) -> Chart:
    """Sensitivity in each stage or kind of case, and specificity in each kind of control."""
    table, rows = result.standard.detection, []
    if table.empty:
        raise InputError("Name a column of stages, or of kinds of control, with `subgroups=`.")
    for (rate, column), part in table.groupby(["rate", "column"], sort=False):
        rows.append(Row(f"{heading(rate)}, by {column}"))
        for line in part.to_dict("records"):
            estimate = Estimate(line["value"], line["low"], line["high"])
            rows.append(Row(f"{line['group']} ({line['n_patients']:,})", estimate))
    figure = forest(rows, "Correctly classified", reference=1, write=percent, ax=ax)
    (ax or figure.axes[0]).set(
        xlim=(-0.02, 1.03), xticks=[0, 0.5, 1], xticklabels=["0%", "50%", "100%"]
    )
    return figure


def drawn_strata(result: Checked) -> list[Stratum]:
    """The stages, or named subgroups, that have enough patients for curves: the first few."""
    strata = result.standard.within_stage
    enough = [stratum for stratum in strata if stratum.n_patients >= _FEWEST_IN_STAGE]
    largest = sorted(enough, key=lambda stratum: -stratum.n_patients)
    of_first_column = sorted(largest, key=lambda stratum: stratum.column != enough[0].column)
    return [stratum for stratum in enough if stratum in of_first_column[:_MOST_STAGES]]


def variable_name(column: str) -> str:
    """A column's name in a table or figure. Only a plain word gets a capital.

    >>> variable_name("tumour_size"), variable_name("pT"), variable_name("log2(CA125)")
    ('Tumour size', 'pT', 'log2(CA125)')
    """
    name = column.replace("_", " ")
    first_word = name.partition(" ")[0]
    return name[0].upper() + name[1:] if first_word.isalpha() and first_word.islower() else name


def stratum_name(column: str, group: str) -> str:
    """A group with its column, unless it names that itself.

    >>> stratum_name("stage", "II"), stratum_name("pathologic_stage", "Stage II")
    ('Stage: II', 'Stage II')
    """
    words = column.replace("_", " ").casefold().split()
    names_itself = set(words) & set(group.casefold().split())
    return group if names_itself else f"{variable_name(column)}: {group}"


def within_stage(result: Checked) -> Chart:
    """Survival in the low- and high-risk groups, with a plot for each stage."""
    if not (strata := drawn_strata(result)):
        raise InputError("This figure is of survival. Name a column of stages with `subgroups=`.")
    plots = []
    for stratum in strata:
        groups, p = stratum.risk.groups, stratum.risk.log_rank_p
        prognosis = replace(prognosis_of(result), groups=groups, log_rank_p=p)
        plots.append(partial(kaplan_meier, replace(result, performance=prognosis)))
    return composite(plots, [stratum_name(stratum.column, stratum.group) for stratum in strata])


@styled()
def score_by_clinical(result: Checked, *, ax: Axes | None = None) -> Chart:
    """The miRNAs' score in each group of each clinical variable."""
    if not (associations := result.standard.associations):
        raise InputError("This figure is of survival. Name clinical variables with `covariates=`.")
    boxes, titles = Boxes(0.3, _MOST_DOTS), {}
    names: list[str] = []
    for association in associations:
        titles[len(names)] = (
            f"{variable_name(association.variable)} ({p_value(association.p_value)})"
        )
        names.append("")
        for group, scores in association.scores.items():
            boxes.add(scores, len(names), BLUE)
            names.append(f"{group} ({len(scores):,})")
    room = min(text_width(names) + 0.1, 1.6)
    figure, axes = chart("miRNA score, in SD", height=0.25 * len(names), left=room + 0.1, ax=ax)
    axes.spines["left"].set_visible(False)
    boxes.draw(axes)
    name_rows(axes, names, room)
    left = -(room + 0.07) * axes.figure.dpi / axes.bbox.width
    style = {"va": "center", "weight": "bold", "bbox": _HEADING}
    for row, title in titles.items():
        text = shortened(title, figure.get_figwidth() - 0.1, bold=True)
        axes.text(left, row, text, style, transform=axes.get_yaxis_transform())
    return figure


@styled()
def nomogram(result: Checked) -> Chart:
    """The points for each variable, and the survival that their total predicts."""
    if (model := result.standard.nomogram) is None:
        raise InputError("A nomogram needs survival, and clinical variables in `covariates=`.")
    points = {f"{mark:g}": mark for mark in round_values(0, FULL_SCALE)}
    upper = [("Points", points)]
    upper += [(variable_name(scale.variable), scale.points) for scale in model.scales]
    lower = [("Total points", {f"{total:g}": total for total in model.totals})]
    lower += [(f"Survival at {name}", _chance_marks(model, name)) for name in model.hazards]
    lower = [(name, marks) for name, marks in lower if marks]

    left = min(text_width(name for name, _ in upper + lower) + 0.5, 2.2)
    span, height = PAGE_WIDTH - left - 0.4, _LINE * (len(upper) + len(lower)) + 0.3
    figure = Chart(figsize=(PAGE_WIDTH, height), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, PAGE_WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    guides = left + span * np.array(list(points.values())) / FULL_SCALE
    axes.vlines(guides, 0.3, 0.3 + _LINE * (len(upper) - 1), colors=RULE, lw=0.6, zorder=0)
    y = 0.3
    for lines, (low, high) in (upper, (0, FULL_SCALE)), (lower, model.totals[[0, -1]]):
        for number, (name, marks) in enumerate(lines):
            places = {text: left + span * (at - low) / (high - low) for text, at in marks.items()}
            title = shortened(name, left - 0.45, bold=not number)
            axes.text(0.05, y, title, va="center", weight="normal" if number else "bold")
            _draw_scale(axes, places, y, BLUE if number else INK)
            y += _LINE
        y += 0.15
    return figure


def with_minus(value: str) -> str:
    """A marked value of a nomogram, with a true minus sign if it is negative."""
    return MINUS + value[1:] if value.startswith("-") else value


def _chance_marks(model: Nomogram, horizon: str) -> dict[str, float]:
    """The total points of each round chance of survival, among the totals that are drawn."""
    totals = model.total_for(_CHANCES, horizon)
    return {
        percent(chance): total
        for chance, total in zip(_CHANCES, totals, strict=True)
        if model.totals[0] <= total <= model.totals[-1]
    }


def _draw_scale(axes: Axes, places: Mapping[str, float], y: float, colour: str) -> None:
    """A line with a tick at each place. A label goes above it, or else below, where there is room.

    The ends are labelled first, so that a crowded line still shows its direction.
    """
    ends = min(places, key=places.__getitem__), max(places, key=places.__getitem__)
    segments = [[(places[ends[0]], y), (places[ends[1]], y)]]
    taken: dict[int, list[tuple[float, float]]] = {-1: [], 1: []}  # by side; above is -1
    for mark in dict.fromkeys([*ends, *places]):
        x, text = places[mark], with_minus(shortened(mark, 0.8, _SMALL))
        half = (text_width([text], _SMALL) + _GAP) / 2
        for side, labels in taken.items():
            if all(abs(x - other) >= half + other_half for other, other_half in labels):
                labels.append((x, half))
                segments.append([(x, y), (x, y + side * _TICK)])
                axes.text(x, y + side * 0.13, text, ha="center", va="center", size=_SMALL, c=MUTED)
                break
    axes.add_collection(LineCollection(segments, colors=colour, linewidths=1), autolim=False)
