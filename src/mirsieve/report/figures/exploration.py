"""Figures of a first look at a cohort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from mirsieve.core.arrays import Mask
from mirsieve.core.errors import InputError
from mirsieve.report.figures.boxes import Boxes, box_grid
from mirsieve.report.figures.canvas import WIDTH, Chart, chart, legend, styled
from mirsieve.report.figures.marks import (
    colour_key,
    dendrogram,
    dots_by_group,
    log_ticks,
    name_rows,
)
from mirsieve.report.figures.style import (
    BLUE,
    DEVIATION,
    FAINT,
    MUTED,
    all_shortened,
    class_colour,
    has_colour_each,
    text_width,
)
from mirsieve.report.formatting import display_names, heading, percent

if TYPE_CHECKING:
    from mirsieve.workflows.explore import Exploration

_MOST_GROUPS = 24  # in a legend
_NAME_SIZE = 7.0


@styled()
def heat_map(result: Exploration) -> Chart:
    """The most variable miRNAs across samples, under a band that shows each sample's class."""
    table = result.heat_map
    classes, n_classes = result.samples.loc[table.columns, "class"].to_numpy(), len(result.classes)
    key = result.classes if n_classes > 1 and has_colour_each(n_classes) else ()
    names = display_names(result.cohort, table.index)
    room = min(text_width(names, _NAME_SIZE), 1.4)
    above = 0.0 if has_colour_each(n_classes) else min(text_width(result.classes, _NAME_SIZE), 1.2)
    height = max(0.108 * (len(table) + 1.5), 1.0)
    figure, axes = chart(
        left=room + 0.1, height=height, right=0.45, bottom=0.46, top=above + 0.12, key=key
    )
    axes.set_axis_off()
    image = axes.imshow(
        table.to_numpy(), DEVIATION, vmin=-3, vmax=3, aspect="auto", interpolation="none"
    )
    name_rows(axes, names, room, _NAME_SIZE)
    if n_classes > 1:
        _class_bands(
            axes,
            [int((classes == name).sum()) for name in result.classes],
            result.classes,
            above,
        )
    if result.heat_map_tree is not None:
        dendrogram(axes, result.heat_map_tree, 0.35)
    colour_key(axes, image, "SD from the miRNA's mean")
    return figure


def _class_bands(axes: Axes, sizes: Sequence[int], classes: Sequence[str], room: float) -> None:
    """Mark each class's columns: by colour, or by name if there is ``room`` above for names."""
    edges, bottom = np.r_[0, np.cumsum(sizes)] - 0.5, axes.get_ylim()[0]
    axes.set(xlim=edges[[0, -1]], ylim=(bottom, -2))
    name_width = 0.1 * axes.figure.dpi / axes.bbox.width * sum(sizes)  # in columns
    bands, free_from = [], -np.inf
    for position, name in enumerate(all_shortened(classes, room or WIDTH, _NAME_SIZE)):
        start, end = edges[position : position + 2]
        colour = (MUTED, FAINT)[position % 2] if room else class_colour(position)
        bands += axes.fill([start, end, end, start], [-2, -2, -1, -1], fc=colour)
        if room and (middle := (start + end) / 2) >= free_from:
            turn: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "va": "center"}
            axes.text(middle, -2.4, name, turn, size=_NAME_SIZE)
            free_from = middle + name_width
    axes.vlines(edges[1:-1], -2, bottom, colors="white", lw=0.8)
    if not room:
        legend(axes, bands, classes)


def most_expressed(result: Exploration) -> Chart:
    """Box plots by class of the nine most expressed miRNAs."""
    levels = result.most_expressed
    named = levels.set_axis(display_names(result.cohort, levels), axis=1)
    labels, patients = result.samples["class"], result.cohort.patients
    return box_grid(named, labels, result.classes, result.unit, patients)


@styled()
def variation(result: Exploration, *, ax: Axes | None = None) -> Chart:
    """A box plot of every miRNA's coefficient of variation."""
    values = np.asarray(result.variation, dtype=np.float64)
    figure, axes = chart("Coefficient of variation", height=0.9, left=0.2, ax=ax)
    low, high = values.min(initial=np.inf), values.max(initial=0.01)
    axes.set(xlim=(min(low, 0), 1.03 * high), ylim=(-1, 1), yticks=[])
    if 0 < 10 * low < high:
        axes.set_xlim(low / 1.1, 1.1 * high)
        log_ticks(axes)
    axes.spines["left"].set_visible(False)
    boxes = Boxes(0.6, 3000)
    boxes.add(values, 0, BLUE)
    boxes.draw(axes)
    return figure


@styled()
def depth(result: Exploration, *, ax: Axes | None = None) -> Chart:
    """Each sample's depth against the number of miRNAs that it detected."""
    samples = result.samples
    groups, key = _groups(samples["class"], result.classes)
    figure, axes = chart(
        heading(result.depth_name), "miRNAs detected", left=0.66, right=0.3, key=key, ax=ax
    )
    x = samples["depth"].to_numpy()
    dots_by_group(axes, x, samples["detected"].to_numpy(), groups, key)
    axes.locator_params("y", integer=True, min_n_ticks=1)
    if x.min() > 0 and x.max() > 20 * x.min():
        log_ticks(axes)
    elif np.ptp(x) < 1e-3 * x.max():  # totals that were normalised to one figure
        axes.set_xlim(0.9 * x.max(), 1.1 * x.max())
    if x.max() >= 1e4:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


@styled()
def pca(
    result: Exploration, by: Literal["class", "batch"] = "class", *, ax: Axes | None = None
) -> Chart:
    """The first two principal components, with samples marked by class or by batch."""
    samples = result.samples
    if by not in ("class", "batch") or by not in samples:
        raise InputError(f"The samples have no {by!r}. Use by='class', or load them with a batch.")
    groups, key = _groups(samples[by], result.classes if by == "class" else sorted({*samples[by]}))
    x, y = (
        f"{name} ({percent(share)} of variance)"
        for name, share in result.components["variance"].items()
    )
    figure, axes = chart(x, y, left=0.66, key=key, ax=ax)
    dots_by_group(axes, samples["PC1"].to_numpy(), samples["PC2"].to_numpy(), groups, key)
    return figure


def _groups(labels: pd.Series[str], names: Sequence[str]) -> tuple[list[Mask], list[str]]:
    """The rows and the name of each group. If there are too many, the smallest are pooled."""
    if len(names) > _MOST_GROUPS:
        sizes = labels.value_counts()
        kept = sorted(names, key=lambda name: -sizes[name])[: _MOST_GROUPS - 1]
        rest = f"{len(names) - len(kept)} others"
        return _groups(labels.where(labels.isin(kept), rest), [*sorted(kept), rest])
    return [labels.to_numpy() == name for name in names], list(names) if len(names) > 1 else []
