"""Figures of survival. Each takes a fit, its holdout or a validation."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import LineStyleType

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.evaluate.results import Checked
from mirsieve.outcomes.survival.kaplan_meier import Curve
from mirsieve.outcomes.survival.prognosis import Prognosis
from mirsieve.report.figures.canvas import Chart, chart, legend, square, styled
from mirsieve.report.figures.classes import HasPerformance
from mirsieve.report.figures.clinical import covariates_of
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.figures.marks import CHANCE
from mirsieve.report.figures.style import BLUE, GREEN, INK, MUTED, RED, class_marker
from mirsieve.report.formatting import TimeAxis, p_value, ratio

_COLOURS = {"low": BLUE, "high": RED}
_DASHES: dict[str, LineStyleType] = {"low": "-", "high": (0, (4, 1))}
_MOST_MARKS = 400  # of censoring, on one curve
_AT_RISK, _LINE = 0.58, 0.16  # inches from the axis to the numbers at risk, and between them


def prognosis_of(judged: HasPerformance) -> Prognosis:
    """A result's performance on survival. Refuses any other outcome."""
    prognosis = judged.performance if isinstance(judged, HasPerformance) else None
    if not isinstance(prognosis, Prognosis):
        raise InputError("This figure is of survival. Give it a result with `time=` and `event=`.")
    return prognosis


@styled()
def kaplan_meier(judged: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """Survival in each risk group, with 95% bands, marks of censoring and the numbers at risk."""
    prognosis = prognosis_of(judged)
    if not prognosis.groups:
        raise InputError("Only the order of these scores can be judged, so there are no groups.")
    longest = max(float(group.curve.times[-1]) for group in prognosis.groups)
    axis = TimeAxis.of(longest, prognosis.unit)
    key = [f"{group.name} risk" for group in prognosis.groups]
    bottom = _AT_RISK + _LINE * (len(key) + 0.6)
    figure, axes = chart(
        "", "Survival probability", height=2.3, left=0.66, bottom=bottom, key=key, ax=ax
    )
    end = 1.02 * longest / axis.length or 1.0
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 3, 5, 10]).tick_values(0, end))
    ticks = ticks[ticks <= end]
    axes.set(xlim=(0, end), ylim=(0, 1.02), xticks=ticks)
    inch = axes.figure.dpi / axes.bbox.height
    axes.set_xlabel(axis.unit.capitalize() if axis.unit else "Time")
    axes.xaxis.set_label_coords(0.5, -0.38 * inch)
    text_style = {"transform": axes.transAxes, "size": 8, "va": "center"}
    edge = -0.62 * axes.figure.dpi / axes.bbox.width
    axes.text(edge, -(_AT_RISK - 0.08) * inch, "At risk", text_style, weight="bold")
    handles = []
    for row, group in enumerate(prognosis.groups):
        colour, y = _COLOURS[group.name], -(_AT_RISK + _LINE * (row + 0.5)) * inch
        handles.append(_draw_curve(axes, group.curve, axis.length, colour, _DASHES[group.name]))
        axes.text(edge, y, group.name, text_style, c=colour)
        for tick, n in zip(ticks, group.curve.n_at_risk(ticks * axis.length - 1e-9), strict=True):
            axes.text(tick / end, y, f"{n:,.0f}", text_style, ha="center")
    if not np.isnan(prognosis.log_rank_p):
        axes.text(0.03, 0.05, f"log-rank {p_value(prognosis.log_rank_p)}", text_style, c=MUTED)
    legend(axes, handles, key)
    return figure


def _draw_curve(
    axes: Axes, curve: Curve, length: float, colour: str, dashes: LineStyleType
) -> Line2D:
    """Draw one Kaplan-Meier curve with its band and censoring marks; ``length`` is of one unit."""
    is_step = curve.events > 0
    is_step[-1] = True
    x = np.append(0.0, curve.times[is_step] / length)
    y, low, high = (np.append(1.0, values[is_step]) for values in (curve.survival, *curve.band))
    axes.fill_between(x, low, high, step="post", fc=colour, alpha=0.13, lw=0)
    marks = np.flatnonzero(curve.censored > 0)
    marks = marks[:: len(marks) // _MOST_MARKS + 1]
    axes.plot(curve.times[marks] / length, curve.survival[marks], "|", c=colour, ms=3.5, mew=0.5)
    return axes.plot(x, y, c=colour, lw=1.4, ls=dashes, drawstyle="steps-post")[0]


def adjusted_ratios(judged: HasPerformance) -> dict[str, Estimate]:
    """The score's hazard ratio and then each clinical term's, from one model; none without any."""
    if not isinstance(judged, Checked) or judged.check("covariates") is None:
        return {}
    table = covariates_of(judged).effects
    rows = table[table["adjusted"]].to_dict("records")
    return {row["term"]: Estimate(row["value"], row["low"], row["high"]) for row in rows}


def holds_clinical(judged: HasPerformance) -> bool:
    """Whether the score that was checked has clinical variables in it."""
    return isinstance(judged, Checked) and bool(judged.panel.clinical)


@styled()
def hazard_ratios(judged: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """The score's hazard ratios alone, and together with any clinical variables."""
    prognosis, adjusted = prognosis_of(judged), adjusted_ratios(judged)
    rows = [Row("Score, per SD", prognosis.hazard_ratio, strong=not adjusted)]
    if prognosis.group_hazard_ratio.known:
        rows.append(Row("High risk", prognosis.group_hazard_ratio))
    if adjusted:
        (_, score), *terms = adjusted.items()
        # The score of a panel that holds clinical variables is more than its miRNAs.
        name = "miRNAs, per SD" if holds_clinical(judged) else "Score, per SD"
        together = [
            Row(name, score, strong=True),
            *(Row(_short_term(term), effect) for term, effect in terms),
        ]
        rows = [Row("Alone"), *rows, Row("In one model"), *together]
    return forest(rows, "Hazard ratio", reference=1, log=True, write=ratio, ax=ax)


def _short_term(term: str) -> str:
    """A category that names its own variable stands alone.

    >>> _short_term("pathologic_stage = Stage II"), _short_term("t_stage = 3")
    ('Stage II', 't stage = 3')
    """
    variable, _, category = term.replace("_", " ").partition(" = ")
    shared = set(variable.casefold().split()) & set(category.casefold().split())
    return category if any(len(word) > 3 for word in shared) else term.replace("_", " ")


@styled()
def survival_calibration(judged: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """Predicted survival against the Kaplan-Meier estimate, in groups, at each horizon."""
    horizons = [horizon for horizon in prognosis_of(judged).horizons if horizon.by_risk]
    if not horizons:
        raise InputError("The panel predicts survival at no time that this follow-up reaches.")
    key = [horizon.name for horizon in horizons]
    figure, axes = square("Predicted survival", "Observed survival", key, ax=ax)
    axes.plot([0, 1], [0, 1], **CHANCE)
    handles = []
    for position, (horizon, colour) in enumerate(zip(horizons, (GREEN, BLUE, INK), strict=False)):
        points: Floats = np.array(
            [
                (group.predicted, group.observed.value, group.observed.low, group.observed.high)
                for group in horizon.by_risk
            ]
        )
        x, y, low, high = points.T
        axes.vlines(x, low, high, colors=colour, lw=1, alpha=0.45)
        handles += axes.plot(
            x, y, c=colour, lw=1.2, marker=class_marker(position), ms=4.5, clip_on=False
        )
    legend(axes, handles, key)
    return figure
