"""Platform transfer: standardising a panel's markers on another platform. No outcome is read."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import FEW_MIRNAS, Normalisation
from mirsieve.core.wording import counted, quoted
from mirsieve.learn.detection import is_detected
from mirsieve.learn.normalise import ABUNDANCES, Normaliser, learn_normaliser
from mirsieve.learn.standardise import Standardiser, fills
from mirsieve.mirnas import Match, match_mirnas, proper_names
from mirsieve.mirnas.names import are_precursors
from mirsieve.panel.inputs import MeasuredTable, OtherPlatformError, other_values, whole_table
from mirsieve.panel.model import LockedModel
from mirsieve.panel.panel import Panel
from mirsieve.panel.scoring import Scored, score_cohort, score_table
from mirsieve.study.cohort import Cohort

_LEAST_DETECTED = 0.2  # of the samples; a marker found in fewer counts as absent
FEWEST_TO_STANDARDISE = 6  # samples, to estimate each marker's mean and standard deviation


@dataclass(frozen=True, eq=False)
class Applied:
    """A panel on a whole cohort, from its own platform or another."""

    panel: Panel  # on another platform, one that reads its values but has the old threshold
    matches: Mapping[str, Match]  # of the markers that the cohort measures
    scored: Scored
    # Of a transferred panel: its old equation on the new platform, if that gives scores.
    as_locked: "Applied | None" = None


def applied(
    panel: Panel, cohort: Cohort, names: Mapping[str, str], *, keep_weights: bool = False
) -> Applied:
    """Score the cohort as the panel is locked if that is safe, and otherwise transfer it."""
    try:
        scored = score_cohort(panel, cohort, names)
    except OtherPlatformError as error:
        scales = {cohort.scale, panel.normaliser.scale}
        is_alike = len(scales) == 1 or scales == set(ABUNDANCES)
        as_locked, cause = None, error.cause if is_alike else other_values(panel, cohort.scale)
    else:
        measured = compress(panel.markers, np.isfinite(scored.levels).sum(axis=0))
        same = {name: Match(panel.measured_as.get(name) or name, "spelling") for name in measured}
        as_locked = Applied(panel, same, scored)
        if scored.other_platform is None:
            return as_locked
        cause = scored.other_platform
    whole = whole_table(panel, cohort, names)
    transferred, matches = _transferred(panel, cohort, whole, keep_weights)
    scored = score_table(transferred, cohort, whole, other_platform=cause)
    if as_locked and (as_locked.scored.has_score != scored.has_score).any():
        as_locked = None  # the two would be judged on different patients
    return Applied(transferred, matches, scored, as_locked)


def equation_applies(panel: LockedModel, cohort: Cohort) -> bool:
    """Whether the panel's weights are in units that another platform's table shares.

    An assay panel measures its markers against its own references, and reads or cycles mean the
    same in any laboratory. Each array has an intensity scale of its own.
    """
    same_units = cohort.scale == panel.normaliser.scale and cohort.scale in ("counts", "ct")
    return panel.is_assay or same_units


def _transferred(
    panel: Panel, cohort: Cohort, whole: MeasuredTable, keep_weights: bool
) -> tuple[Panel, dict[str, Match]]:
    """Give each marker in the table the mean and the spread that it had in training.

    With ``keep_weights`` only the mean moves, so that a doubling counts as it did before.
    """
    table = whole.values
    if len(table) < FEWEST_TO_STANDARDISE:
        raise InputError(
            f"The table comes from another platform, and {counted(len(table), 'sample')} are too "
            f"few to standardise the markers there. Give at least {FEWEST_TO_STANDARDISE}."
        )
    matches = _usable_matches(panel, cohort, table)
    names = {marker: match.name for marker, match in matches.items()}
    unusable = table.columns.intersection(list(panel.markers)).difference(list(names.values()))
    normaliser, over = _normaliser(panel, cohort, table.drop(columns=unusable), set(names.values()))
    # The markers keep their names, so that the panel is still the one that was published.
    marker_of = {column: marker for marker, column in names.items()}
    others = tuple(column for column in over if column not in marker_of)
    inputs = (*panel.markers, *others)
    position_of = {name: position for position, name in enumerate(inputs)}
    positions = np.array([position_of[marker_of.get(column, column)] for column in over], np.intp)
    normaliser = normaliser.model_copy(update={"over": positions})
    values = table.reindex(columns=[*map(names.get, panel.markers), *others]).to_numpy(np.float64)
    levels = normaliser.apply(values, np.arange(len(panel.markers)))
    unmeasured = whole.unmeasured(list(map(names.get, panel.markers)))
    n_members = len(inputs) if normaliser.method == "reference" else len(panel.markers)
    transferred = panel.model_copy(
        update={
            "mirnas": inputs[:n_members],
            "baseline": inputs[n_members:],
            "measured_as": {
                marker: names.get(marker) for marker in panel.markers if names.get(marker) != marker
            },
            "precursors": are_precursors(list(table.columns)),
            "direction_known": cohort.units.direction_known,
            "log_base": cohort.units.log_base,
            "normaliser": normaliser,
        }
    )
    return _standardised(transferred, levels, unmeasured, keep_weights), matches


def weight_shares(panel: LockedModel) -> Floats:
    """Each marker's share in moving the score, as it goes a training deviation up and down."""
    centre, steps = panel.standardiser.centre, np.diag(panel.training.deviations)
    change = panel.scores(centre + steps) - panel.scores(centre - steps)
    reported = panel.calibration.reported(change, panel.classes).values()
    sizes = np.linalg.norm(list(reported), axis=0)
    shares: Floats = sizes / (sizes.sum() or 1.0)
    return shares


def _usable_matches(panel: Panel, cohort: Cohort, table: pd.DataFrame) -> dict[str, Match]:
    """The column of each marker that the table detects and that varies there. Refuses none."""
    matches = match_mirnas(panel.markers, table.columns, near=True)
    for marker, column in panel.measured_as.items():
        if marker not in matches and column in table:
            matches[marker] = Match(str(column), "spelling")
    detection = is_detected(table.to_numpy(np.float64), cohort.scale).mean(axis=0)
    detected = set(table.columns[detection >= _LEAST_DETECTED])
    usable = {
        marker: match
        for marker, match in matches.items()
        if match.name in detected and table[match.name].nunique() > 1
    }
    if not usable:
        raise InputError(
            f"The table measures none of the panel's {counted(len(panel.markers), 'marker')}: "
            f"{quoted(proper_names(panel.markers).values(), 30)}. Its own names look like "
            f"{quoted(table.columns[:3])}. If they go by other names, give a map with `names=`. "
            "Otherwise fit again with this table as `platform=`, to choose among its miRNAs.",
            option="names",
        )
    return usable


def _normaliser(
    panel: Panel, cohort: Cohort, table: pd.DataFrame, markers: set[str]
) -> tuple[Normaliser, list[str]]:
    """A normaliser for the new table, and the columns that it normalises over.

    It uses references where the table has any, and otherwise each sample's overall level.
    """
    matched = match_mirnas(panel.references, table.columns, near=True).values()
    references = list(dict.fromkeys(match.name for match in matched)) or cohort.usual_references
    references = [name for name in references if name in table and name not in markers]
    columns = references or sorted(table.columns.difference(_controls(cohort)))
    method: Normalisation | None = "reference" if references else None
    if not references and len(columns) >= FEW_MIRNAS:
        method = "global-mean"
    values = table[columns].to_numpy(np.float64)
    normaliser = learn_normaliser(
        values, cohort.scale, cohort.missing, method, range(len(references))
    ).model_copy(update={"undetected": cohort.undetected})
    return normaliser, [columns[position] for position in normaliser.over]


def _controls(cohort: Cohort) -> list[str]:
    return [] if cohort.controls is None else list(cohort.controls.columns)


def _standardised(panel: Panel, levels: Floats, unmeasured: Mask, keep_weights: bool) -> Panel:
    """The panel with what it knows of each marker mapped to the mean and spread of ``levels``."""
    old, training, measured = panel.standardiser, panel.training, panel.measured
    fill = fills(levels, panel.normaliser.missing)
    filled = np.where(np.isfinite(levels), levels, fill)
    centre, spread = filled.mean(axis=0, where=~unmeasured), filled.std(axis=0, where=~unmeasured)
    stretch = np.where(
        measured & (spread > 0) & (not keep_weights), spread / training.deviations, 1
    )

    def mapped(level: Floats) -> Floats:
        moved: Floats = centre + (level - old.centre) * stretch
        return moved

    standardiser = Standardiser(
        fill=np.where(measured, fill, centre),
        limits=old.limits and (mapped(old.limits[0]), mapped(old.limits[1])),
        centre=centre,
        spread=old.spread * stretch,
    )
    remembered = {
        "class_means": mapped(training.class_means),
        "deviations": training.deviations * stretch,
        "typical_profile": None,
        "pattern": None,
    }
    return panel.model_copy(
        update={"standardiser": standardiser, "training": training.model_copy(update=remembered)}
    )
