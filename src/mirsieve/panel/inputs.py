"""Finding a panel's miRNAs in a new table, and whether its numbers are in the same units."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.words import Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.learn.normalise import ABUNDANCES
from mirsieve.mirnas import match_mirnas
from mirsieve.mirnas.names import match_names
from mirsieve.panel.background import distances
from mirsieve.panel.model import LockedModel
from mirsieve.study.cohort import Cohort
from mirsieve.study.values.units import SCALE_WORDS, Units

_MOST_ABSENT = 0.1  # of the baseline; less is filled in with typical values
# Normalisations that give the same levels from counts as from reads per million.
_UNIT_FREE = ("total", "tmm", "median-of-ratios", "quantile", "reference")
_LEAST_SEQUENCED = 0.5  # log2 of a reference: reads and RPM lie above, 2^-Ct and 2^-dCt below


class OtherPlatformError(InputError):
    """A table that the panel cannot score as it is locked. ``cause`` can follow "since"."""

    def __init__(self, evidence: str, cause: str = "") -> None:
        super().__init__(
            f"{evidence} If the table comes from another platform, validate and recalibrate the "
            "panel on labelled samples from there."
        )
        self.cause = cause


class Readings(NamedTuple):
    """What a table holds of a panel's inputs."""

    values: Floats  # (samples, inputs), as stored
    absent: Mask  # (inputs,)
    not_run: Mask  # (samples, the panel's own miRNAs): wells that were never measured


class MeasuredTable(NamedTuple):
    """Every measured column of a cohort, controls too."""

    values: pd.DataFrame
    not_run: pd.DataFrame | None

    def unmeasured(self, columns: Sequence[str | None]) -> Mask:
        """(samples, those columns): the wells that were never measured."""
        if self.not_run is None:
            return np.zeros((len(self.values), len(columns)), bool)
        return self.not_run.reindex(columns=list(columns), fill_value=False).to_numpy(bool)


def whole_table(panel: LockedModel, cohort: Cohort, names: Mapping[str, str]) -> MeasuredTable:
    """The cohort's miRNAs and controls, with those that ``names`` maps renamed to the panel's."""
    table = cohort.expression
    if cohort.controls is not None and cohort.controls.shape[1]:
        table = pd.concat([table, cohort.controls], axis=1)
    not_run = cohort.not_run
    if not names:
        return MeasuredTable(table, not_run)
    wanted = [*panel.inputs, *filter(None, panel.measured_as.values())]
    renaming = new_names(wanted, table.columns, names)
    return MeasuredTable(
        renamed(table, renaming), None if not_run is None else renamed(not_run, renaming)
    )


def new_names(
    wanted: Sequence[str], columns: Iterable[str], names: Mapping[str, str]
) -> dict[str, str]:
    """The wanted name of each column that a name map covers. It may be written either way round."""
    either_way = [dict(names), {new: old for old, new in names.items()}]
    to_panel = max(either_way, key=lambda pairs: len(match_names(pairs.values(), wanted)))
    in_panel = match_names(to_panel.values(), wanted)
    renaming = {
        column: in_panel[to_panel[name]]
        for name, column in match_names(to_panel, columns).items()
        if to_panel[name] in in_panel
    }
    if len(set(renaming.values())) < len(renaming):
        targets = pd.Index(list(renaming.values()))
        raise InputError(
            f"The name map gives several columns the name {quoted(targets[targets.duplicated()])}. "
            "Keep one line for each of the panel's miRNAs."
        )
    return renaming


def renamed(frame: pd.DataFrame, renaming: Mapping[str, str]) -> pd.DataFrame:
    """A table with new names for some columns, and without any that had one of those names."""
    displaced = set(renaming.values()) - set(renaming)
    return frame.loc[:, ~frame.columns.isin(displaced)].rename(columns=renaming)


def readings(panel: LockedModel, whole: MeasuredTable) -> Readings:
    """The panel's inputs from a table. Refuses one that lacks a member, or much of the baseline."""
    table = whole.values
    sought = {name: panel.measured_as.get(name, name) for name in panel.inputs}
    names = list(filter(None, sought.values()))
    columns = match_names(names, table.columns)
    # Spelling is tried before miRBase's other names, so that stored panels keep their scores.
    if _missing_mirnas_error(panel, sought, columns, table.columns):
        columns = same_mirnas(names, table.columns)
        if error := _missing_mirnas_error(panel, sought, columns, table.columns):
            raise error
    input_columns = [columns.get(name or "") for name in sought.values()]
    absent = np.array([column is None for column in input_columns])
    values = np.full((len(table), len(absent)), np.nan)
    values[:, ~absent] = table[[column for column in input_columns if column is not None]]
    return Readings(values, absent, whole.unmeasured(input_columns[: len(panel.mirnas)]))


def same_mirnas(wanted: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """The column of each miRNA, under any spelling, accession or former name."""
    return {name: match.name for name, match in match_mirnas(wanted, columns).items()}


def _missing_mirnas_error(
    panel: LockedModel,
    sought: Mapping[str, str | None],
    columns: Mapping[str, str],
    available: pd.Index,
) -> OtherPlatformError | None:
    """The error for a table that matched only these ``columns``; None if they are enough."""
    if lacking := [
        name for mirna in panel.mirnas if (name := sought[mirna]) and name not in columns
    ]:
        return OtherPlatformError(
            f"The table lacks {len(lacking)} of the panel's {counted(len(panel.mirnas), 'miRNA')}: "
            f"{quoted(lacking, 30)}. Its own names look like {quoted(available[:3])}. If they go "
            "by other names, give a map with `names=`.",
            "it does not hold all of the panel's own miRNAs",
        )
    normaliser = panel.normaliser
    absent = np.array([name not in columns for name in sought.values()])
    by_abundance = normaliser.method == "total"
    shares = normaliser.typical if by_abundance else np.ones(len(normaliser.over))
    lost = shares[absent[normaliser.over]].sum()
    if lost <= _MOST_ABSENT * shares.sum():
        return None
    heaviest = normaliser.over[np.argsort(-shares, kind="stable")]
    lacking = [panel.inputs[position] for position in heaviest if absent[position]]
    return OtherPlatformError(
        f"The panel normalises each sample over {counted(len(shares), 'miRNA')}, and the table "
        f"lacks {lost / shares.sum():.0%} of {'their reads' if by_abundance else 'them'}: "
        f"{quoted(lacking)}. Give the whole table, "
        "or build a panel that needs only its own members with `assay=True`.",
        "it lacks many of the miRNAs that the panel normalises over",
    )


def other_values(panel: LockedModel, scale: Scale) -> str:
    """Why a table on this scale is another platform's, to follow "since"."""
    trained_on = SCALE_WORDS[panel.normaliser.scale]
    if scale == panel.normaliser.scale:
        return f"its {trained_on} are of another kind than the training data's"
    return f"it holds {SCALE_WORDS[scale]} and the panel was trained on {trained_on}"


def other_base(panel: LockedModel, units: Units) -> str | None:
    """Why logs to another known base are another platform's, to follow "since"; otherwise None."""
    trained_base, table_base = panel.log_base, units.log_base
    if trained_base is None or table_base is None or math.isclose(trained_base, table_base):
        return None
    return f"its logs are to base {table_base:.3g} and the panel's to base {trained_base:.3g}"


def on_own_platform(panel: LockedModel, scale: Scale, values: Floats) -> bool:
    """Whether ``values`` on this scale are in the panel's units.

    Only a linear assay panel can be scored in others. For any other panel they are an error.
    """
    trained_on, method = panel.normaliser.scale, panel.normaliser.method
    is_portable = panel.is_assay and panel.linear_form() is not None
    is_convertible = {trained_on, scale} == set(ABUNDANCES) and method in _UNIT_FREE
    if scale == trained_on or is_convertible:
        if is_portable and scale == "linear":
            return _references_have_training_magnitude(panel, values)
        return True
    if is_portable:
        return False
    expected = SCALE_WORDS[trained_on]
    raise OtherPlatformError(
        f"The panel was trained on {expected}, but the table holds {SCALE_WORDS[scale]}. "
        f"Give it {expected}, or {mention('scale', trained_on)} if that is what they are.",
        other_values(panel, scale),
    )


def _references_have_training_magnitude(panel: LockedModel, values: Floats) -> bool:
    """Whether the table and training are both sequenced, or both linearised Ct: each is linear."""
    normaliser = panel.normaliser
    logs = normaliser.as_method_takes(values[:, normaliser.over])
    known = logs[~np.isnan(logs)]
    level = np.median(known) if len(known) else np.inf
    return bool((level > _LEAST_SEQUENCED) == (normaliser.typical.mean() > _LEAST_SEQUENCED))


def distance_each_way(panel: LockedModel, levels: Floats) -> tuple[float, float]:
    """How far the median sample lies from the training centre, as read and if turned round."""
    centre, deviations = panel.standardiser.centre, panel.training.deviations
    as_read, mirrored = (np.median(distances(way * levels, centre, deviations)) for way in (1, -1))
    return float(as_read), float(mirrored)


def refuse_inverted_scale(
    panel: LockedModel, scale: Scale, levels: Floats, calibrated: bool
) -> None:
    """A few Cts can pass for logs or counts, but then their markers mirror those of training."""
    as_read, mirrored = distance_each_way(panel, levels)
    is_mirrored = mirrored < as_read and (as_read > panel.training.reach or not calibrated)
    if is_mirrored:
        raise InputError(
            f"Read as {SCALE_WORDS[scale]}, these samples are unlike those that trained the panel, "
            'and every score could be backwards. Say what the values are: `scale="ct"` if higher '
            "means less RNA (Ct, or a difference of Cts), and otherwise log, linear or counts."
        )
