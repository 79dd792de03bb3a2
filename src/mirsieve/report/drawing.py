"""A figure as SVG: for a file of its own, and for a page."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from mirsieve.report.figures.canvas import Chart

_AXES = re.compile(r'^( +)<g id="axes_\d+">.*?^\1</g>', re.MULTILINE | re.DOTALL)
_GROUP_ID = re.compile(r'<g id="[^"]*"')
_INDENT = re.compile(r">\n +<")


@dataclass(frozen=True)
class Drawing:
    """``inline`` is cut into the figure's strips, so that they can flow like words."""

    svg: str
    inline: Markup


def drawn(figure: Chart | Drawing) -> Drawing:
    """Draw a figure, unless that has been done."""
    if isinstance(figure, Drawing):
        return figure
    svg = figure.svg()
    parts = [svg[svg.index("<defs>") : svg.rindex("</svg>")]]
    if figure.in_strips:
        parts = [found[0] for found in _AXES.finditer(svg)]
    width, height = figure.get_size_inches() * 72 / (1, len(parts))
    markup = "".join(
        f'<svg viewBox="0 {at * height:.2f} {width:.2f} {height:.2f}">{part}</svg>'
        for at, part in enumerate(parts)
    )
    compact = _INDENT.sub("><", _GROUP_ID.sub("<g", markup))
    return Drawing(svg, Markup(compact))  # Matplotlib has escaped its text
