"""Scoring a new table: match its miRNAs and scale to the panel's, or say why that is not safe."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import Scale
from mirsieve.learn.normalise import ABUNDANCES
from mirsieve.panel.clinical import read_clinical
from mirsieve.panel.fingerprints import recognised
from mirsieve.panel.inputs import (
    MeasuredTable,
    Readings,
    on_own_platform,
    other_base,
    other_values,
    readings,
    refuse_inverted_scale,
    whole_table,
)
from mirsieve.panel.model import LockedModel
from mirsieve.panel.shift import Shift, find_shift
from mirsieve.study.cohort import Cohort
from mirsieve.study.values.cleaning import empty_samples

SEEN_FLAG = "used in training"


@dataclass(frozen=True)
class Scored:
    """A cohort as a panel sees it."""

    table: pd.DataFrame  # what `Panel.predict` returns
    levels: Floats  # (samples, markers), normalised logs
    scores: Floats  # (samples, scores); NaN for a sample that cannot be scored
    seen: Mask | None  # the training samples among them; None if that cannot be told
    has_warning: Mask  # the samples with any flag other than that of having trained the panel
    other_platform: str | None  # why the table is unlike the training data, to follow "since"
    calibrated: bool  # whether the table got calls at all
    n_filled: int  # absent miRNAs that samples are normalised over, given their typical levels

    @property
    def has_score(self) -> Mask:
        """The samples in which enough was measured."""
        return ~np.isnan(self.scores[:, 0])

    def of_samples(self, samples: pd.Index) -> "Scored":
        """Only these rows, in this order."""
        rows = self.table.index.get_indexer(samples)
        seen = None if self.seen is None else self.seen[rows]
        table = self.table.iloc[rows]
        levels, scores, has_warning = self.levels[rows], self.scores[rows], self.has_warning[rows]
        return replace(
            self, table=table, levels=levels, scores=scores, seen=seen, has_warning=has_warning
        )


def score_cohort(
    panel: LockedModel, cohort: Cohort, names: Mapping[str, str] | None = None
) -> Scored:
    """Apply the panel to each sample alone. ``names`` maps the table's names to the panel's."""
    return score_table(panel, cohort, whole_table(panel, cohort, names or {}))


def score_table(
    panel: LockedModel, cohort: Cohort, whole: MeasuredTable, other_platform: str | None = None
) -> Scored:
    """Score each sample alone, and flag those whose answer would not be safe.

    The other samples never change a score. They can only show that no call is safe.
    ``other_platform`` is given for a panel that was transferred to this table: it makes no calls.
    """
    table, read = whole.values, readings(panel, whole)
    same_scale = on_own_platform(panel, cohort.scale, read.values)
    reader = panel if same_scale else _reading_scale(panel, cohort.scale)
    clinical = read_clinical(panel, cohort)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        levels = _marker_levels(reader, read)
        scores = panel.scores(levels, clinical.values)
        members = reader.normaliser.as_method_takes(read.values[:, : len(panel.mirnas)])
        missing = np.isnan(members) | read.not_run
        unscored = empty_samples(cohort.expression.to_numpy())
        unscored |= _has_nothing_to_score(reader, read, missing)
        unscored |= ~np.isfinite(scores).all(axis=1)
        scores[unscored] = np.nan

        if cohort.scale_is_guessed and panel.is_assay and not (other_platform or unscored.all()):
            refuse_inverted_scale(panel, cohort.scale, levels[~unscored], same_scale)
        shift = find_shift(panel, table, read, levels, ~unscored & same_scale)
        cause = other_platform or (None if same_scale else other_values(panel, cohort.scale))
        cause = cause or other_base(panel, cohort.units) or shift.cause
        is_unlike = shift.far | shift.rescaled | clinical.withheld
        answers = prediction_table(panel, scores, table.index, ~is_unlike & (cause is None))
        seen = recognised(panel.training.fingerprints, table, cohort.scale)
    warnings = _joined(
        np.where(unscored, "too little measured to score", ""),
        _missing_value_flags(panel, missing, read),
        _shift_flags(shift, ~unscored),
        clinical.flags,
    )
    flags = warnings if seen is None else _joined(warnings, np.where(seen, SEEN_FLAG, ""))
    return Scored(
        table=answers.assign(flag=flags),
        levels=levels,
        scores=scores,
        seen=seen,
        has_warning=np.array([bool(warning) for warning in warnings], dtype=bool),
        other_platform=cause,
        calibrated=cause is None,
        n_filled=int(read.absent[panel.normaliser.over].sum()),
    )


def _reading_scale(panel: LockedModel, scale: Scale) -> LockedModel:
    """The same panel, taking stored values to be on another scale."""
    normaliser = panel.normaliser.model_copy(update={"scale": scale})
    return panel.model_copy(update={"normaliser": normaliser})


def _marker_levels(panel: LockedModel, read: Readings) -> Floats:
    """The markers' normalised logs, with the training mean for a well that was not run."""
    levels = panel.levels(read.values, read.absent)
    levels[:, ~panel.measured] = np.nan
    np.copyto(levels, panel.standardiser.centre, where=read.not_run[:, : len(panel.markers)])
    return levels


def _joined(*flags: Iterable[str]) -> list[str]:
    """Each sample's flags of several kinds, as one text."""
    return ["; ".join(filter(None, of_sample)) for of_sample in zip(*flags, strict=True)]


def prediction_table(
    panel: LockedModel, scores: Floats, samples: pd.Index, answered: Mask | bool = True
) -> pd.DataFrame:
    """The answers that ``scores`` (samples, scores) give; only scores where not ``answered``."""
    columns = panel.calibration.columns(scores, panel.classes, ~np.isnan(scores[:, 0]) & answered)
    return pd.DataFrame(columns, index=samples.rename("sample"))


def _has_nothing_to_score(panel: LockedModel, read: Readings, missing: Mask) -> Mask:
    """The samples with no baseline to normalise by, or whose every marker would be imputed."""
    normaliser = panel.normaliser
    imputed = missing if normaliser.missing == "impute" else read.not_run
    all_imputed = np.asarray(imputed[:, : len(panel.markers)][:, panel.measured].all(axis=1))
    if normaliser.method == "none":
        return all_imputed
    baseline = read.values[:, normaliser.over]
    if normaliser.scale in ABUNDANCES:
        has_baseline = (baseline > 0).any(axis=1)
    else:
        has_baseline = ~np.isnan(normaliser.as_method_takes(baseline)).all(axis=1)
    return np.asarray(all_imputed | ~has_baseline)


def _missing_value_flags(panel: LockedModel, missing: Mask, read: Readings) -> list[str]:
    treatment = "undetected" if panel.is_assay or panel.normaliser.missing == "low" else "imputed"
    mirnas, size = np.array(panel.mirnas), len(panel.mirnas)
    kinds = {treatment: missing & ~read.not_run & ~read.absent[:size], "not measured": read.not_run}
    return [
        "; ".join(
            f"{kind}: {', '.join(mirnas[wells[row]])}"
            for kind, wells in kinds.items()
            if wells[row].any()
        )
        for row in range(len(missing))
    ]


def _shift_flags(shift: Shift, scored: Mask) -> list[str]:
    causes = {
        "far outside the training data": shift.far,
        "on another scale than the training data": shift.rescaled,
        "in a batch unlike the training data": scored & (shift.cause is not None),
    }
    return list(np.select(list(causes.values()), list(causes), ""))
