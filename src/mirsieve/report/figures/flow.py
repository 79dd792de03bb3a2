"""A flow diagram: boxes down the page, with what left between them to the right."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import wrap

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from mirsieve.report.figures.canvas import WIDTH, Chart, styled
from mirsieve.report.figures.style import MUTED, shortened, text_width

_SIZE, _LINE, _PAD, _GAP = 8.5, 0.15, 0.06, 0.18  # points, then inches
_MAIN, _SIDE = (0.02, WIDTH - 0.02), (1.0, WIDTH - 0.02)  # the left and right edges of boxes
_SPINE = 0.6  # where the arrows run down
_MOST_LINES = 3  # of one detail

Outline = list[tuple[float, float]]


@dataclass(frozen=True)
class Box:
    """A stage of the study or, if ``aside``, what branches off after the stage before."""

    title: str
    details: Sequence[str] = ()
    aside: bool = False


@styled()
def flow_diagram(boxes: Sequence[Box]) -> Chart:
    """The boxes in order, joined by arrows."""
    figure = Chart(dpi=100)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    outlines: list[Outline] = []
    arrows: list[Outline] = []
    top = last_stage = 0.02
    for box in boxes:
        left, right = _SIDE if box.aside else _MAIN
        bottom = _write(axes, box, left + 1.5 * _PAD, top + _PAD, right - left - 3 * _PAD) + _PAD
        if box.aside:
            y = (top + bottom) / 2
            arrows += [
                [(_SPINE, last_stage), (_SPINE, y), (left, y)],
                [(left - 0.06, y - 0.035), (left, y), (left - 0.06, y + 0.035)],
            ]
        else:
            if outlines:
                head = [(_SPINE - 0.035, top - 0.06), (_SPINE, top), (_SPINE + 0.035, top - 0.06)]
                arrows += [[(_SPINE, last_stage), (_SPINE, top)], head]
            last_stage = bottom
        outlines.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        top = bottom + _GAP
    faces = ["white" if box.aside else "#eaf3f9" for box in boxes]
    axes.add_collection(PolyCollection(outlines, fc=faces, ec=MUTED, lw=0.7), autolim=False)
    axes.add_collection(LineCollection(arrows, colors=MUTED, lw=0.8), autolim=False)
    height = top - _GAP + 0.02
    figure.set_size_inches(WIDTH, height)
    axes.set(xlim=(0, WIDTH), ylim=(height, 0))
    return figure


def _write(axes: Axes, box: Box, x: float, y: float, room: float) -> float:
    """Write a box's text from ``y`` down, and return where it ends."""
    lines = [line for detail in box.details for line in _wrapped(detail, room)]
    for row, line in enumerate([box.title, *lines]):
        text = shortened(line, room, _SIZE, 1.0, bold=row == 0)
        axes.text(x, y + (row + 0.75) * _LINE, text, size=_SIZE, weight="normal" if row else "bold")
    return y + (len(lines) + 1) * _LINE


def _wrapped(text: str, room: float) -> list[str]:
    """The text broken into a few lines of at most ``room`` inches."""
    width = len(text)
    while True:
        lines = wrap(
            text, width or 1, max_lines=_MOST_LINES, placeholder="…", break_on_hyphens=False
        )
        if text_width(lines, _SIZE) <= room:
            return lines
        width = min(width, 80) - 1
