"""A first look at a cohort: what is expressed, what varies, and what sets samples apart."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.analyses import ExploreOptions
from mirsieve.core.options.keywords import ExploreKeywords
from mirsieve.core.options.schema import takes
from mirsieve.core.options.words import Scale
from mirsieve.core.wording import counted
from mirsieve.learn.detection import coefficient_of_variation, is_detected
from mirsieve.learn.normalise import ABUNDANCES
from mirsieve.search.dataset import digests
from mirsieve.study.cohort import Cohort
from mirsieve.workflows.profiles import preparation_notes, profiles

ALL_SAMPLES = "all samples"  # the one class of a cohort without labels
# As many as a figure shows legibly.
_HEAT_MAP_MIRNAS = 50
_HEAT_MAP_SAMPLES = 400
_MOST_EXPRESSED = 9
_PCA_MIRNAS = 500  # the most variable, as in DESeq2's plotPCA
_STORED_UNITS = {"counts": "count", "linear": "level", "log": "level (log)", "ct": "Ct"}


@dataclass(frozen=True, eq=False, repr=False)
class Exploration:
    """Descriptions of a cohort. Every sample counts, and nothing here estimates accuracy.

    Attributes
    ----------
    classes : tuple[str, ...]
        The cohort's, or ``("all samples",)`` if it has no labels.
    samples : DataFrame
        A row per sample: ``class``, ``batch`` if there are batches, ``depth`` (named by
        ``depth_name``), ``detected`` (a number of miRNAs), ``PC1`` and ``PC2``.
    components : DataFrame
        A row for each of PC1 and PC2: its share of the ``variance`` of the 500 most variable
        miRNAs, and the share of it that lies between classes, ``by_class``, and between batches,
        ``by_batch``; NaN where there are none.
    heat_map : DataFrame
        Up to 50 miRNAs x 400 samples in drawing order, in standard deviations from each miRNA's
        mean. Higher is more RNA, and NaN is missing. ``samples`` has each column's class.
    most_expressed : DataFrame
        Samples x the nine most expressed miRNAs, highest first, in ``unit``.
    most_expressed_by_class : DataFrame
        Their box plots, indexed by ``mirna`` and ``class``: ``n``, ``min``, ``q1``, ``median``,
        ``mean``, ``q3``, ``max``, ``whisker_low`` and ``whisker_high``.
    variation, variation_summary : Series
        Each miRNA's coefficient of variation on a linear scale, and the same figures for those.
    """

    cohort: Cohort
    as_stored: bool
    classes: tuple[str, ...]
    unit: str
    depth_name: str
    samples: pd.DataFrame
    components: pd.DataFrame
    heat_map: pd.DataFrame
    heat_map_tree: Floats | None  # SciPy's linkage of its rows, whose leaves are in their order
    most_expressed: pd.DataFrame
    most_expressed_by_class: pd.DataFrame
    variation: pd.Series[float]
    variation_summary: pd.Series[float]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return (
            f"<Exploration: {counted(len(self.samples), 'sample')}, "
            f"{counted(len(self.variation), 'varying miRNA')}; "
            f"most expressed {self.most_expressed.columns[0]}>"
        )


@takes(ExploreOptions)
def explore(cohort: Cohort, **options: Unpack[ExploreKeywords]) -> Exploration:
    """Describe a cohort, with or without labels, normalised as `fit` does.

    Parameters
    ----------
    cohort : Cohort
        Samples, from `load`.
    **options

    Returns
    -------
    Exploration
        The tables behind a heat map, the most expressed miRNAs, variation, depth and components.

    Raises
    ------
    InputError
        If no miRNA is detected and varies.

    Examples
    --------
    >>> from mirsieve import load
    >>> counts = pd.DataFrame({"miR-16": [50, 40, 60], "miR-21": [900, 700, 200]})
    >>> explore(load(counts), as_stored=True).variation.round(2).to_dict()
    {'miR-16': 0.2, 'miR-21': 0.6}
    """
    as_stored = ExploreOptions(**options).as_stored
    ordered = _in_fixed_order(cohort)
    stored, table = ordered.expression, profiles(ordered, as_stored=as_stored)
    table = table.rename_axis(columns="mirna")
    to_log2 = cohort.units.to_log2
    scale = cohort.scale if as_stored else "log"
    levels = -table.to_numpy() if scale == "ct" else table.to_numpy()
    means, variation, variances = _moments(levels, scale, to_log2 or 1.0)
    variable = table.iloc[:, _highest(variances, _PCA_MIRNAS)]
    centred = (variable - variable.mean()) * (-1 if scale == "ct" else 1)
    scores, shares = _principal_components(centred.fillna(0).to_numpy())

    classes = (ALL_SAMPLES,) if cohort.labels is None else cohort.classes
    samples = pd.DataFrame(index=table.index)
    samples["class"] = ALL_SAMPLES if cohort.labels is None else cohort.labels
    if cohort.batches is not None:
        samples["batch"] = cohort.batches
    depth_name, samples["depth"], samples["detected"] = _coverage(stored.to_numpy(), cohort.scale)
    samples["PC1"], samples["PC2"] = scores.T
    members = {name: np.flatnonzero(samples["class"] == name) for name in classes}
    heat_map, tree = _heat_map(
        centred.iloc[:, :_HEAT_MAP_MIRNAS], list(members.values()), scores[:, 0]
    )
    top = table.iloc[:, _highest(means, _MOST_EXPRESSED)]
    return Exploration(
        cohort=cohort,
        as_stored=as_stored,
        classes=classes,
        unit=_unit(cohort, as_stored=as_stored),
        depth_name=depth_name,
        samples=samples.loc[cohort.expression.index],
        components=_components(samples, shares),
        heat_map=heat_map,
        heat_map_tree=tree,
        most_expressed=top.loc[cohort.expression.index],
        most_expressed_by_class=_boxes_by_class(top, members),
        variation=pd.Series(variation, table.columns, name="coefficient_of_variation").dropna(),
        variation_summary=pd.Series(_box(variation)),
        notes=tuple(_notes(cohort, table, heat_map.shape[1], as_stored=as_stored)),
    )


def _in_fixed_order(cohort: Cohort) -> Cohort:
    """The values sorted, so that neither ties nor rounding depend on how the file was arranged."""
    table = cohort.expression
    values = table.to_numpy(dtype=np.float64)
    rows = np.lexsort((table.index.to_numpy(dtype=str), digests(values)))
    columns = np.argsort(table.columns.to_numpy(dtype=str))
    ids = table.index[rows]
    ordered = pd.DataFrame(values[np.ix_(rows, columns)], ids, table.columns[columns], copy=False)
    return replace(
        cohort,
        expression=ordered,
        controls=None if cohort.controls is None else cohort.controls.loc[ids],
        not_run=None if cohort.not_run is None else cohort.not_run.loc[ids],
    )


def _unit(cohort: Cohort, *, as_stored: bool) -> str:
    """What the values are, for an axis."""
    if as_stored:
        return _STORED_UNITS[cohort.scale]
    return "normalised level (log2)" if cohort.units.to_log2 == 1 else "normalised value"


def _notes(cohort: Cohort, table: pd.DataFrame, n_drawn: int, *, as_stored: bool) -> list[str]:
    notes = preparation_notes(cohort, table, as_stored=as_stored)
    if n_drawn < len(table):
        notes.append(
            f"The heat map shows {n_drawn:,} of {len(table):,} samples, spread evenly "
            "along PC1 within each class."
        )
    if cohort.units.to_log2 is None:
        notes.append(
            "Nothing shows the base or the direction of these logs. The order of the coefficients "
            "of variation holds either way, but their size only if a step of 1 is a doubling."
        )
    return notes


def _boxes_by_class(table: pd.DataFrame, members: dict[str, Ints]) -> pd.DataFrame:
    """A box plot's figures for each miRNA in each class. ``members`` has each class's rows."""
    boxes = {
        (mirna, name): _box(table[mirna].to_numpy()[rows])
        for mirna in table.columns
        for name, rows in members.items()
    }
    return pd.DataFrame(boxes).T.rename_axis(["mirna", "class"])


def _highest(values: Floats, most: int) -> Ints:
    """The positions of the highest values, highest first."""
    return np.argsort(-values, kind="stable")[:most]


def _moments(levels: Floats, scale: Scale, to_log2: float) -> Floats:
    """Each miRNA's mean, linear coefficient of variation and variance, a few at a time."""
    parts = []
    for block in np.array_split(levels, min(levels.size // 2**18 + 1, levels.shape[1]), axis=1):
        linear = (
            block if scale in ABUNDANCES else np.exp2(to_log2 * (block - np.nanmax(block, axis=0)))
        )
        mean, variance = np.nanmean(block, axis=0), np.nanvar(block, axis=0)
        parts.append([mean, coefficient_of_variation(linear), variance])
    return np.hstack(parts)


def _coverage(stored: Floats, scale: Scale) -> tuple[str, Floats, Ints]:
    """What stands for depth on this scale, each sample's, and how many miRNAs it detected."""
    seen = is_detected(stored, scale, least_share=0)
    if scale in ABUNDANCES:
        name = "total reads" if scale == "counts" else "total of the stored values"
        return name, np.nansum(stored, axis=1), seen.sum(axis=1)
    mean = stored.sum(axis=1, where=seen) / np.where(seen.any(axis=1), seen.sum(axis=1), np.nan)
    return f"mean {_STORED_UNITS[scale]} of detected miRNAs", mean, seen.sum(axis=1)


def _principal_components(centred: Floats) -> tuple[Floats, Floats]:
    """Scores (samples, 2) and shares of the variance. Each axis's largest loading is positive."""
    padded = np.pad(centred, ((0, 0), (0, max(2 - centred.shape[1], 0))))
    variances, axes = np.linalg.eigh(padded.T @ padded)
    shares, axes = variances[:-3:-1] / variances.sum(), axes[:, :-3:-1]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return padded @ axes * (shares > 1e-12), shares * (shares > 1e-12)


def _components(samples: pd.DataFrame, shares: Floats) -> pd.DataFrame:
    """Each component's share of the variance, and its share between classes and batches."""
    scores = samples[["PC1", "PC2"]]
    table = pd.DataFrame(
        {"variance": shares, "by_class": np.nan, "by_batch": np.nan}, scores.columns
    )
    for kind in ("class", "batch"):
        if kind in samples and samples[kind].nunique() > 1:
            between = scores.groupby(samples[kind]).transform("mean")
            table[f"by_{kind}"] = (between**2).sum() / (scores**2).sum()
    return table


def _heat_map(
    centred: pd.DataFrame, members: list[Ints], pc1: Floats
) -> tuple[pd.DataFrame, Floats | None]:
    """Z-scores in drawing order, and the miRNAs' tree. Samples go by class, then along PC1."""
    z = centred / centred.std()
    order, tree = np.arange(z.shape[1], dtype=np.int32), None
    if len(order) > 2:
        tree = linkage(z.fillna(0).to_numpy().T, "average", optimal_ordering=True)
        order = leaves_list(tree)
    shown = []
    for rows, n_shown in zip(members, _samples_to_draw(members), strict=True):
        along_pc1 = rows[np.argsort(pc1[rows], kind="stable")]
        shown.append(along_pc1[np.linspace(0, len(rows) - 1, n_shown).astype(int)])
    return z.iloc[np.concatenate(shown), order].T, tree


def _samples_to_draw(members: list[Ints]) -> list[int]:
    """How many samples of each class fit, under the highest cap that is common to all classes."""
    sizes, cap = [len(rows) for rows in members], _HEAT_MAP_SAMPLES
    while cap > 1 and sum(min(size, cap) for size in sizes) > _HEAT_MAP_SAMPLES:
        cap -= 1
    return [min(size, cap) for size in sizes]


def _box(values: Floats) -> dict[str, float]:
    """A box plot's figures. Whiskers reach the furthest values within 1.5 IQR of the box."""
    from matplotlib.cbook import boxplot_stats

    present = pd.Series(values).dropna()
    (statistics,) = boxplot_stats(present.to_numpy())
    names = {"q1": "q1", "median": "med", "mean": "mean", "q3": "q3"}
    whiskers = {"whisker_low": statistics["whislo"], "whisker_high": statistics["whishi"]}
    middle = {ours: statistics[theirs] for ours, theirs in names.items()}
    return {"n": len(present), "min": present.min(), **middle, "max": present.max(), **whiskers}
