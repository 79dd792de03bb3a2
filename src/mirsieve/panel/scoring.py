"""Scoring a new table: match its miRNAs and scale to the panel's, or say why that is not safe."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.loading import assemble
from mirsieve.cohort.rules import Inputs
from mirsieve.cohort.tables import read_tables
from mirsieve.cohort.values.cleaning import empty_samples
from mirsieve.cohort.values.scale import SCALE_WORDS
from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import match_names
from mirsieve.panel.clinical import clinical_flags, clinical_values
from mirsieve.panel.model import LockedModel, distances
from mirsieve.panel.platform import on_own_platform, refuse_upside_down
from mirsieve.preprocess.normalise import ABUNDANCES

_MOST_ABSENT = 0.1  # of the baseline; less is filled in with typical values


@dataclass(frozen=True)
class Scored:
    """A cohort as a panel sees it."""

    table: pd.DataFrame  # what `Panel.predict` returns
    inputs: Floats  # (samples, the panel's inputs), as stored
    levels: Floats  # (samples, markers), normalised logs
    scores: Floats  # (samples, classes); NaN for a sample that cannot be scored
    seen: Mask | None  # the training samples among them; None if that cannot be told
    calibrated: bool  # False on another platform, where there are only scores
    notes: tuple[str, ...]


def as_cohort(
    panel: LockedModel, expression: Inputs | Cohort, scale: Scale | None, names: Mapping[str, str]
) -> Cohort:
    """Load new samples, taking them to be on the panel's scale unless they cannot be."""
    if isinstance(expression, Cohort):
        return expression
    options = LoadOptions(scale=scale, group="none", batch="none")
    return assemble(
        read_tables(expression, None, options, names), options, panel_scale=panel.normaliser.scale
    )


def score_cohort(
    panel: LockedModel, cohort: Cohort, names: Mapping[str, str] | None = None
) -> Scored:
    """Apply the panel to each sample alone. ``names`` maps the table's names to the panel's."""
    table = cohort.expression
    if cohort.controls is not None and cohort.controls.shape[1]:
        table = pd.concat([table, cohort.controls], axis=1)
    table = _renamed(table, panel, names or {})
    values, absent = _inputs(panel, table)
    calibrated = on_own_platform(panel, cohort.scale, values)
    notes = []
    if absent.any():
        notes.append(
            f"The table lacks {absent.sum():,} of the {len(panel.normaliser.over):,} miRNAs that "
            "samples are normalised over. They were given their typical levels."
        )
    reader = panel
    if not calibrated:
        normaliser = panel.normaliser.model_copy(update={"scale": cohort.scale})
        reader = panel.model_copy(update={"normaliser": normaliser})
        notes.append(
            f"These {SCALE_WORDS[cohort.scale]} come from another platform than the "
            f"{SCALE_WORDS[panel.normaliser.scale]} that trained the panel. Scores may keep their "
            "order, but the threshold does not carry over, so there are no calls or probabilities "
            "until `recalibrate`."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        levels = reader.levels(values, absent)
        clinical = clinical_values(panel, cohort)
        scores = panel.scores(levels, clinical)
        gaps = np.isnan(reader.normaliser.as_method_takes(values[:, : len(panel.mirnas)]))
        unscored = empty_samples(cohort.expression.to_numpy(), cohort.scale)
        unscored |= _lacks_everything(reader, values, gaps) | ~np.isfinite(scores).all(axis=1)
        scores[unscored] = np.nan
        if cohort.scale_is_guessed and panel.is_assay and not unscored.all():
            refuse_upside_down(
                panel, cohort.scale, values[~unscored], levels[~unscored], calibrated
            )
        seen = _seen(panel, table, cohort)
        flags = _flags(panel, levels, gaps, unscored, seen, calibrated)
        filled = clinical_flags(panel, clinical, len(flags))
        flags = ["; ".join(filter(None, both)) for both in zip(flags, filled, strict=True)]
        result = prediction_table(panel, scores, table.index, calibrated).assign(flag=flags)
    return Scored(result, values, levels, scores, seen, calibrated, tuple(notes))


def prediction_table(
    panel: LockedModel, scores: Floats, samples: pd.Index, calibrated: bool = True
) -> pd.DataFrame:
    """The answers that ``scores`` (samples, scores) give; only scores unless ``calibrated``."""
    answered = ~np.isnan(scores[:, 0]) & calibrated
    columns = panel.calibration.columns(scores, panel.classes, answered)
    return pd.DataFrame(columns, index=samples.rename("sample"))


def _renamed(table: pd.DataFrame, panel: LockedModel, names: Mapping[str, str]) -> pd.DataFrame:
    if not names:
        return table
    # A map may be written either way round.
    either_way = [dict(names), {new: old for old, new in names.items()}]
    own = max(either_way, key=lambda pairs: len(match_names(pairs.values(), panel.inputs)))
    in_panel = match_names(own.values(), panel.inputs)
    renaming = {
        column: in_panel[own[name]]
        for name, column in match_names(own, table.columns).items()
        if own[name] in in_panel
    }
    if len(set(renaming.values())) < len(renaming):
        targets = pd.Index(list(renaming.values()))
        raise InputError(
            f"The name map gives several columns the name {quoted(targets[targets.duplicated()])}. "
            "Keep one line for each of the panel's miRNAs."
        )
    displaced = set(renaming.values()) - set(renaming)
    return table.loc[:, ~table.columns.isin(displaced)].rename(columns=renaming)


def _lacks_everything(panel: LockedModel, values: Floats, gaps: Mask) -> Mask:
    """Samples with no baseline to normalise by, or whose every marker would be made up."""
    normaliser = panel.normaliser
    over = values[:, normaliser.over]
    present = (
        over > 0 if normaliser.scale in ABUNDANCES else ~np.isnan(normaliser.as_method_takes(over))
    )
    invented = gaps[:, : len(panel.markers)].all(axis=1) & (normaliser.missing == "impute")
    return np.asarray(invented | (~present.any(axis=1) & (normaliser.method != "none")))


def _inputs(panel: LockedModel, table: pd.DataFrame) -> tuple[Floats, Mask]:
    found = match_names(panel.inputs, table.columns)
    if lacking := [name for name in panel.mirnas if name not in found]:
        raise InputError(
            f"The table lacks {len(lacking)} of the panel's {counted(len(panel.mirnas), 'miRNA')}: "
            f"{quoted(lacking, 30)}. Its own names look like {quoted(table.columns[:3])}. "
            "If they go by other names, give a map with `names=`, or miRBase's aliases.txt "
            "with `aliases=`."
        )
    absent = np.array([name not in found for name in panel.inputs])
    normaliser = panel.normaliser
    by_abundance = normaliser.method == "total"
    shares = normaliser.typical if by_abundance else np.ones(len(normaliser.over))
    lost = shares[absent[normaliser.over]].sum()
    if lost > _MOST_ABSENT * shares.sum():
        heaviest = normaliser.over[np.argsort(-shares, kind="stable")]
        raise InputError(
            f"The panel normalises each sample over {counted(len(shares), 'miRNA')}, and the table "
            f"lacks {lost / shares.sum():.0%} of {'their reads' if by_abundance else 'them'}: "
            f"{quoted(panel.inputs[at] for at in heaviest if absent[at])}. Give the whole table, "
            "or build a panel that needs only its own members with `assay=True`."
        )
    values = np.full((len(table), len(absent)), np.nan)
    values[:, ~absent] = table[[found[name] for name in panel.inputs if name in found]]
    return values, absent


def _seen(panel: LockedModel, table: pd.DataFrame, cohort: Cohort) -> Mask | None:
    answers = []
    for prints in panel.training.fingerprints:
        found = match_names(prints.mirnas, table.columns)
        if found and len(found) == len(prints.mirnas):
            values = table[[found[name] for name in prints.mirnas]].to_numpy()
            answers.append(prints.recognise(values, cohort.scale))
    return np.logical_or.reduce(answers) if answers else None


def _flags(
    panel: LockedModel,
    levels: Floats,
    gaps: Mask,
    unscored: Mask,
    seen: Mask | None,
    calibrated: bool,
) -> list[str]:
    far = distances(levels, panel.standardiser.centre, panel.training.deviations)
    gap = "undetected" if panel.is_assay or panel.normaliser.missing == "low" else "imputed"
    mirnas = np.array(panel.mirnas)
    flags = []
    for row, lacking in enumerate(gaps):
        reasons = ["too little measured to score"] if unscored[row] else []
        if lacking.any():
            reasons.append(f"{gap}: {', '.join(mirnas[lacking])}")
        if calibrated and far[row] > panel.training.reach:
            reasons.append("far outside the training data")
        if seen is not None and seen[row]:
            reasons.append("used in training")
        flags.append("; ".join(reasons))
    return flags
