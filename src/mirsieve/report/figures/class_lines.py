"""A curve for each class, in a style that is the same in every figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from mirsieve.core.arrays import Floats
from mirsieve.report.figures.colours import FAINT, class_colour, has_colour_each

_MOST_NAMED, _WORST = 12, 7


class ClassLines:
    """Of very many classes, those with the lowest AUC are named and the others are grey."""

    def __init__(self, classes: Sequence[str], aucs: Sequence[float]) -> None:
        named = list(classes)
        if len(classes) > _MOST_NAMED:
            named = [classes[at] for at in sorted(np.argsort(aucs, kind="stable")[:_WORST])]
        self.named, self._n_grey = named, len(classes) - len(named)

    def key(self, names: Sequence[str] = ()) -> list[str]:
        """What a legend says of the lines; ``names`` stand for the named classes' own."""
        others = [f"{self._n_grey} with higher AUCs"] if self._n_grey else []
        return [*(names or self.named), *others]

    def draw(
        self, axes: Axes, curves: Mapping[str, tuple[Floats, Floats]], marker: str = ""
    ) -> list[Line2D]:
        """Draw the classes that have ``curves``, and return a handle for each entry of `key`."""
        lines = []
        for at, name in enumerate(self.named):
            style: dict[str, Any] = {"c": class_colour(at), "lw": 1.2, "marker": marker, "ms": 3}
            dashes = "-" if has_colour_each(at + 1) else (0, (2.5, 1.2))
            lines += axes.plot(*curves.get(name, ([], [])), ls=dashes, **style)
        if self._n_grey:
            rest = [np.column_stack(xy) for name, xy in curves.items() if name not in self.named]
            axes.add_collection(LineCollection(rest, colors=FAINT, lw=0.6, zorder=1.5))
            lines.append(Line2D([], [], c=FAINT, lw=0.6))
        return lines
