"""The figure class that keeps the house style, its axes and legends, and its file formats.

Margins are set in inches from the text that they hold, since an automatic layout draws a figure
several times over. A ``key`` is the list of names in a legend.
"""

from __future__ import annotations

import io
import math
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import unescape
from string import ascii_uppercase
from typing import Any, cast
from weakref import WeakKeyDictionary

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from mirsieve.report.figures.style import (
    FAMILY,
    FONT_SIZE,
    INK,
    MUTED,
    RULE,
    all_shortened,
    shortened,
    text_width,
)

WIDTH = 4.4  # inches: legible on a phone, and still so in one column of a journal
SIDE = 2.8  # inches, of a square plot
_LINE, _HANDLE, _BETWEEN = 0.18, 0.24, 0.15  # inches in a key: a line, a mark, between columns

_STYLE: dict[str, Any] = {
    "font.family": [FAMILY, "DejaVu Sans"],
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.hinting": "none",  # which would make text wider at some resolutions
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.7,
    "lines.markeredgewidth": 0.0,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.4,
    "legend.columnspacing": 1.2,
    "legend.borderpad": 0.0,
    "savefig.dpi": 300,
    "svg.fonttype": "none",
    "svg.hashsalt": "mirsieve",
    "pdf.fonttype": 42,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {"color": MUTED, "major.size": 3, "major.width": 0.7}.items()
    },
}
# What a user's own settings could change in these figures; the rest is left alone.
_SETTINGS_TO_RESET = re.compile(
    r"(axes|font|grid|image|legend|lines|markers|patch|path|svg|text|xaxis|yaxis|[xy]tick)\."
    r"|figure\.(autolayout|constrained|edgecolor|facecolor|frameon)"
)
_DEFAULTS: dict[str, Any] = {
    key: matplotlib.rcParamsDefault[key]
    for key in matplotlib.rcParamsDefault
    if _SETTINGS_TO_RESET.match(key)
}
_TEXT = re.compile(r'<text style="([^"]*)"([^>]*)>([^<]*)</text>')
_SIZE = re.compile(r"([\d.]+)px")
_FAMILIES = re.compile(f"'{FAMILY}'[^;]*")
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_KEY_WIDTHS: WeakKeyDictionary[Axes, float] = WeakKeyDictionary()  # inches free for a legend
_STYLING = threading.RLock()  # Matplotlib's settings are shared by all threads


PAGE_WIDTH = 180 / 25.4  # inches: two columns of most journals
_ROW, _LETTER = 3.3, 0.12  # inches high: a row of a composite, and its letter
_AXES = re.compile(r'^( +)<g id="axes_\d+">.*?^\1</g>', re.MULTILINE | re.DOTALL)
_GROUP_ID = re.compile(r'<g id="[^"]*"')
_INDENT = re.compile(r">\n +<")


@contextmanager
def styled() -> Iterator[None]:
    """Apply the house style for a while. Also a decorator: ``@styled()``."""
    current: Any = matplotlib.rcParams
    with _STYLING:
        if current["svg.hashsalt"] == _STYLE["svg.hashsalt"]:  # it is applied already
            yield
            return
        changes: Any = {
            key: value for key, value in (_DEFAULTS | _STYLE).items() if current[key] != value
        }
        with matplotlib.rc_context(changes), warnings.catch_warnings():
            # A browser finds such a glyph in another font.
            warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
            yield


class Chart(Figure):
    """A Matplotlib figure that keeps its style when drawn, and shows in a notebook as it is."""

    in_strips = False  # whether its Axes are equal bands, which a page may set side by side

    def draw(self, renderer: RendererBase) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():
            super().savefig(*args, **options)

    def svg(self) -> str:
        """The figure as SVG with its text as text; the same figure gives the same bytes."""
        text, canvas, dpi = io.StringIO(), self.canvas, self.dpi
        with styled():
            self.set_dpi(200)  # of rasterised layers
            FigureCanvasSVG(self).print_svg(text, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
        self.set_canvas(canvas)
        self.set_dpi(dpi)
        return _TEXT.sub(_with_fixed_width, text.getvalue())

    def _repr_svg_(self) -> str:
        return self.svg()


def _with_fixed_width(text: re.Match[str]) -> str:
    """An SVG text element that keeps the width it was laid out at, whatever the reader's font."""
    style, place, words = text.groups()
    size = float(_SIZE.findall(style)[0])
    width = 72 * text_width([unescape(words)], size, bold="700" in style)
    style = _FAMILIES.sub("Arial, Helvetica, sans-serif", style)
    length = f'textLength="{width:.1f}" lengthAdjust="spacingAndGlyphs"'
    return f'<text style="{style}"{place} {length}>{words}</text>'


def width_of(ax: Axes | None) -> float:
    """How many inches wide a `chart` on ``ax`` can be, with its margins."""
    return WIDTH if ax is None else ax.bbox.width / ax.figure.dpi


def chart(
    xlabel: str = "",
    ylabel: str = "",
    *,
    height: float = 2.7,
    left: float = 0.58,
    bottom: float = 0.48,
    right: float = 0.16,
    top: float = 0.12,
    key: Sequence[str] = (),
    equal: bool = False,
    ax: Axes | None = None,
) -> tuple[Chart, Axes]:
    """A figure with one Axes, ``height`` inches high, and room for a `legend` of ``key``.

    Given ``ax``, the plot and its margins take its place. With ``equal``, the plot is square.
    """
    width = width_of(ax)
    top += _LINE * math.ceil(len(key) / _n_key_columns(key, width - left))
    if ax is None:
        ax = Chart(figsize=(width, bottom + height + top), dpi=100).add_axes((0, 0, 1, 1))
    x, y, _, total = np.divide(ax.bbox.bounds, ax.figure.dpi)
    span, height = width - left - right, total - bottom - top
    if equal:
        span = height = min(span, height)
    plot = Bbox.from_bounds(x + left, y + total - top - height, span, height)
    ax.set_position(plot.transformed(ax.figure.dpi_scale_trans - ax.figure.transSubfigure))
    ax.set_xlabel(shortened(xlabel, span + 2 * min(width - left - span, left) - 0.04), va="bottom")
    ax.set_ylabel(shortened(ylabel, height + 2 * min(top, bottom)), va="top")
    ax.xaxis.set_label_coords(0.5, (0.04 - bottom) / height)
    ax.yaxis.set_label_coords((0.04 - left) / span, 0.5)
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    _KEY_WIDTHS[ax] = width - left
    return cast("Chart", ax.get_figure(root=True)), ax


def square(
    xlabel: str, ylabel: str, key: Sequence[str] = (), *, ax: Axes | None = None
) -> tuple[Chart, Axes]:
    """A plot of one share against another."""
    figure, axes = chart(xlabel, ylabel, height=SIDE, key=key, equal=True, ax=ax)
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    return figure, axes


def legend(axes: Axes, handles: Sequence[Artist], key: Sequence[str]) -> None:
    """Name the handles above the Axes of a `chart`, where no data can be covered."""
    span = _KEY_WIDTHS[axes]
    n_columns = _n_key_columns(key, span)
    room = span if _key_width(key, n_columns) <= span else (span + _BETWEEN) / n_columns - _BETWEEN
    axes.legend(
        handles,
        all_shortened(key, room - _HANDLE),
        ncols=n_columns,
        loc="lower left",
        bbox_to_anchor=(0, 1 + 0.07 * axes.figure.dpi / axes.bbox.height),
        borderaxespad=0,
    )


def corner_legend(axes: Axes, handles: Sequence[Artist], key: Sequence[str]) -> None:
    """Name the handles in the lower right corner, which ROC curves leave empty."""
    size = 8 if len(key) <= 6 else 7.5
    texts = all_shortened(key, axes.bbox.width / axes.figure.dpi - 0.4, size)
    frame: dict[str, Any] = {"frameon": True, "edgecolor": "none", "framealpha": 0.7}
    axes.legend(handles, texts, loc="lower right", fontsize=size, labelspacing=0.25, **frame)


def _n_key_columns(key: Sequence[str], span: float) -> int:
    """The number of columns that gives a legend the fewest rows within ``span`` inches.

    A long legend gets up to three columns even if its names must then be cut.
    """
    least = min(max(math.ceil(len(key) / 4), 1), 3)
    for n_rows in range(1, len(key) + 1):
        n = math.ceil(len(key) / n_rows)
        if n <= least or _key_width(key, n) <= span:
            return max(n, least)
    return least


def _key_width(key: Sequence[str], n_columns: int) -> float:
    """The width in inches of a legend in this many columns."""
    columns = np.array_split(np.array(key, dtype=object), n_columns)
    return sum(text_width(column) + _HANDLE + _BETWEEN for column in columns) - _BETWEEN


@styled()
def composite(plots: Sequence[Callable[..., object]], titles: Sequence[str] = ()) -> Chart:
    """The plots in two columns, lettered from A. Each is called with the ``ax`` to draw on.

    Any ``titles`` stand beside the letters.
    """
    heading = _LETTER + 0.08 * bool(titles)
    n_rows = math.ceil(len(plots) / 2)
    height = n_rows * _ROW
    figure = Chart(figsize=(PAGE_WIDTH, height), dpi=100)
    for number, plot in enumerate(plots):
        row, column = divmod(number, 2)
        x, top = column / 2, 1 - row / n_rows
        place = x + 0.008, top - 1 / n_rows, 0.484, (_ROW - heading) / height
        plot(ax=figure.add_axes(place))
        figure.text(x + 0.008, top - 0.17 / height, ascii_uppercase[number], size=12, weight="bold")
        if titles:
            title = shortened(titles[number], PAGE_WIDTH / 2 - 0.5, bold=True)
            figure.text(x + 0.045, top - 0.17 / height, title, weight="bold")
    return figure


@dataclass(frozen=True)
class Drawing:
    """A figure as an SVG file, and as markup for a page, where strips of it can flow like words."""

    svg: str
    inline: Markup


def as_drawing(figure: Chart | Drawing) -> Drawing:
    """Draw a figure, unless that has been done."""
    if isinstance(figure, Drawing):
        return figure
    svg = figure.svg()
    parts = [svg[svg.index("<defs>") : svg.rindex("</svg>")]]
    if figure.in_strips:
        parts = [match[0] for match in _AXES.finditer(svg)]
    width, height = figure.get_size_inches() * 72 / (1, len(parts))
    markup = "".join(
        f'<svg viewBox="0 {strip * height:.2f} {width:.2f} {height:.2f}">{part}</svg>'
        for strip, part in enumerate(parts)
    )
    compact = _INDENT.sub("><", _GROUP_ID.sub("<g", markup))
    return Drawing(svg, Markup(compact))  # Matplotlib has escaped its text


def print_files(figure: Chart, name: str) -> dict[str, bytes]:
    """A figure as PDF with its font embedded, and as PNG at 300 dpi."""
    pdf, png = io.BytesIO(), io.BytesIO()
    unsigned = dict.fromkeys(["Creator", "Producer", "CreationDate"])
    figure.savefig(pdf, format="pdf", dpi=300, metadata=unsigned)
    figure.savefig(png, format="png", dpi=300, pil_kwargs={"compress_level": 2})
    return {f"figures/{name}.pdf": pdf.getvalue(), f"figures/{name}.png": png.getvalue()}
