"""Several plots as one figure, at the width of a journal's page."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase

from mirsieve.report.figures.canvas import Chart, styled

PAGE_WIDTH = 180 / 25.4  # inches: two columns of most journals
_ROW, _LETTER = 3.3, 0.12  # inches high; the letter's share of that


@styled()
def composite(plots: Sequence[Callable[..., object]]) -> Chart:
    """The plots in two columns, lettered from A. Each is called with the ``ax`` to draw on."""
    n_rows = -(-len(plots) // 2)
    height = n_rows * _ROW
    figure = Chart(figsize=(PAGE_WIDTH, height), dpi=100)
    for at, plot in enumerate(plots):
        x, top = at % 2 / 2, 1 - at // 2 / n_rows
        place = x + 0.008, top - 1 / n_rows, 0.484, (_ROW - _LETTER) / height
        plot(ax=figure.add_axes(place))
        figure.text(x + 0.008, top - 0.17 / height, ascii_uppercase[at], size=12, weight="bold")
    return figure
