"""Scoring a new table: match its miRNAs and scale to the panel's, or say why that is not safe."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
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
    refuse_upside_down,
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
    doubted: Mask  # the samples with any flag other than that of having trained the panel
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
        levels, scores, doubted = self.levels[rows], self.scores[rows], self.doubted[rows]
        return replace(self, table=table, levels=levels, scores=scores, seen=seen, doubted=doubted)


def score_cohort(
    panel: LockedModel, cohort: Cohort, names: Mapping[str, str] | None = None
) -> Scored:
    """Apply the panel to each sample alone. ``names`` maps the table's names to the panel's."""
    return score_table(panel, cohort, whole_table(panel, cohort, names or {}))


def score_table(
    panel: LockedModel, cohort: Cohort, whole: MeasuredTable, other_platform: str | None = None
) -> Scored:
    """The other samples never change a score. They can only show that no call is safe.

    ``other_platform`` is given for a panel that was carried to this table, and makes no calls yet.
    """
    table, read = whole.values, readings(panel, whole)
    same_scale = on_own_platform(panel, cohort.scale, read.values)
    normaliser = panel.normaliser
    if not same_scale:
        normaliser = normaliser.model_copy(update={"scale": cohort.scale})
    reader = panel.model_copy(update={"normaliser": normaliser})
    clinical = read_clinical(panel, cohort)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        levels = reader.levels(read.values, read.absent)
        levels[:, ~panel.measured] = np.nan
        np.copyto(levels, panel.standardiser.centre, where=read.not_run[:, : len(panel.markers)])
        scores = panel.scores(levels, clinical.values)
        gaps = np.isnan(normaliser.as_method_takes(read.values[:, : len(panel.mirnas)]))
        gaps |= read.not_run
        unscored = empty_samples(cohort.expression.to_numpy())
        unscored |= _lacks_everything(reader, read, gaps) | ~np.isfinite(scores).all(axis=1)
        scores[unscored] = np.nan
        if cohort.scale_is_guessed and panel.is_assay and not (other_platform or unscored.all()):
            refuse_upside_down(panel, cohort.scale, levels[~unscored], same_scale)
        shift = find_shift(panel, table, read, levels, ~unscored & same_scale)
        cause = other_platform or (None if same_scale else other_values(panel, cohort.scale))
        cause = cause or other_base(panel, cohort.units) or shift.cause
        calibrated, is_unlike = cause is None, shift.far | shift.rescaled | clinical.withheld
        answers = prediction_table(panel, scores, table.index, ~is_unlike & calibrated)
        seen = recognised(panel.training.fingerprints, table, cohort.scale)
    doubts: list[Iterable[str]] = [
        np.where(unscored, "too little measured to score", ""),
        _gap_flags(panel, gaps, read),
        _shift_flags(shift, ~unscored),
        clinical.flags,
    ]
    known_before = np.where(np.zeros(len(table), bool) if seen is None else seen, SEEN_FLAG, "")
    flags = ["; ".join(filter(None, own)) for own in zip(*doubts, known_before, strict=True)]
    n_filled = int(read.absent[normaliser.over].sum())
    doubted = np.array([flag not in ("", SEEN_FLAG) for flag in flags], dtype=bool)
    table = answers.assign(flag=flags)
    return Scored(table, levels, scores, seen, doubted, cause, calibrated, n_filled)


def prediction_table(
    panel: LockedModel, scores: Floats, samples: pd.Index, answered: Mask | bool = True
) -> pd.DataFrame:
    """The answers that ``scores`` (samples, scores) give; only scores where not ``answered``."""
    columns = panel.calibration.columns(scores, panel.classes, ~np.isnan(scores[:, 0]) & answered)
    return pd.DataFrame(columns, index=samples.rename("sample"))


def _lacks_everything(panel: LockedModel, read: Readings, gaps: Mask) -> Mask:
    """Samples with no baseline to normalise by, or whose every marker would be made up."""
    normaliser = panel.normaliser
    over = read.values[:, normaliser.over]
    present = (
        over > 0 if normaliser.scale in ABUNDANCES else ~np.isnan(normaliser.as_method_takes(over))
    )
    made_up = gaps if normaliser.missing == "impute" else read.not_run
    invented = made_up[:, : len(panel.markers)][:, panel.measured].all(axis=1)
    return np.asarray(invented | (~present.any(axis=1) & (normaliser.method != "none")))


def _gap_flags(panel: LockedModel, gaps: Mask, read: Readings) -> list[str]:
    gap = "undetected" if panel.is_assay or panel.normaliser.missing == "low" else "imputed"
    mirnas, size = np.array(panel.mirnas), len(panel.mirnas)
    kinds = {gap: gaps & ~read.not_run & ~read.absent[:size], "not measured": read.not_run}
    return [
        "; ".join(
            f"{kind}: {', '.join(mirnas[own[row]])}"
            for kind, own in kinds.items()
            if own[row].any()
        )
        for row in range(len(gaps))
    ]


def _shift_flags(shift: Shift, scored: Mask) -> list[str]:
    causes = {
        "far outside the training data": shift.far,
        "on another scale than the training data": shift.rescaled,
        "in a batch unlike the training data": scored & (shift.cause is not None),
    }
    return list(np.select(list(causes.values()), list(causes), ""))
