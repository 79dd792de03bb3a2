"""Carrying a panel to another platform or laboratory with a few labelled samples."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.cohort import Cohort
from mirsieve.cohort.rules import Inputs
from mirsieve.core.arrays import Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import takes
from mirsieve.core.options.threshold import Prevalence
from mirsieve.core.options.words import File
from mirsieve.core.wording import counted, quoted
from mirsieve.outcomes.base import mean_concordance
from mirsieve.panel import Panel
from mirsieve.panel.scoring import Scored, score_cohort
from mirsieve.preprocess.normalise import learn_normaliser
from mirsieve.preprocess.standardise import fills
from mirsieve.search.dataset import Dataset
from mirsieve.search.final_fit import background, with_fingerprints
from mirsieve.search.recipe import Recipe
from mirsieve.workflows.new_samples import NameMap, as_panel, load_for, name_map

FEWEST_TO_RECALIBRATE = 10  # patients in each class


@dataclass(frozen=True)
class Recalibration:
    """The new panel, and how the old one's scores ranked the samples given."""

    panel: Panel
    cohort: Cohort
    auc: float
    notes: tuple[str, ...]


@takes(LoadOptions)
def recalibrate(
    panel: Panel | File,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    prevalence: Prevalence | None = None,
    **options: Any,
) -> Recalibration:
    """Refit a panel's slope, intercept and threshold, keeping its miRNAs and their weights.

    It needs 10 labelled patients of each class. The new panel reads values on their scale. A
    target or ``prevalence`` that the panel was made with holds unless another is given; without
    one, probabilities assume these patients' mix of classes. Other options are those of `load`.
    """
    old = as_panel(panel)
    asked = Recipe(sensitivity=sensitivity, specificity=specificity, prevalence=prevalence)
    pairs = name_map(old, names, options.get("aliases"))
    _, cohort = load_for(old, expression, samples, pairs, options)
    if cohort is None:
        raise InputError("Recalibrating needs labelled samples. Name their column with `label=`.")
    scored = score_cohort(old, cohort, pairs)
    keep = ~np.isnan(scored.scores[:, 0])
    inputs = pd.DataFrame(scored.inputs, index=cohort.expression.index, columns=list(old.inputs))
    data = Dataset.of(replace(cohort, expression=inputs).take(keep))
    data.outcome.models(asked, asked)
    data.outcome.require(data.patients, FEWEST_TO_RECALIBRATE)
    rows = np.flatnonzero(keep)[data.origin]
    area = float(
        mean_concordance(
            *data.outcome.concordance(old.calibration.rescaled(scored.scores[rows]), data.weights)
        )
    )
    if area <= 0.5:
        raise InputError(
            f"The panel's scores do not rank these samples by class (AUC {area:.2f}), and no "
            "threshold can mend that. Check `scale=`, the name map and the labels."
        )
    new = _moved(old, scored, data, rows) if old.is_assay and old.linear_form() else old
    before = old.calibration
    if sensitivity is None and specificity is None:
        sensitivity, specificity = before.sensitivity, before.specificity
    if prevalence is None and before.prevalence_given:
        prevalence = dict(zip(old.classes, before.prevalence, strict=True))
    wanted = Recipe(sensitivity=sensitivity, specificity=specificity, prevalence=prevalence)
    calibration = data.outcome.calibrate(new.scores(scored.levels[rows]), data.weights, wanted)
    targets = {"sensitivity": sensitivity, "specificity": specificity}
    notes = [f"The threshold aims at {n} {aim:.0%}." for n, aim in targets.items() if aim]
    if scored.seen is not None and (n_seen := int(scored.seen.sum())):
        notes.append(
            f"{counted(n_seen, 'sample')} of these trained the panel, which makes its new "
            "probabilities too sure. Use other samples if you can."
        )
    new = with_fingerprints(new.model_copy(update={"calibration": calibration}), data)
    return Recalibration(new, cohort, area, tuple(notes))


def _moved(old: Panel, scored: Scored, data: Dataset, rows: Ints) -> Panel:
    """An assay panel centred on the new platform, where each miRNA has an offset of its own."""
    values, levels, missing = scored.inputs[rows], scored.levels[rows], old.normaliser.missing
    everything = learn_normaliser(values, data.scale, missing, "reference", range(len(old.mirnas)))
    if never := [name for at, name in enumerate(old.mirnas) if at not in everything.over]:
        raise InputError(f"{quoted(never)} is detected in none of the samples. Check its assay.")
    references = old.normaliser.over.tolist()
    normaliser = learn_normaliser(values, data.scale, missing, "reference", references)
    normaliser = normaliser.model_copy(update={"undetected": data.undetected})
    centred = {"fill": fills(levels, missing), "centre": np.nanmean(levels, axis=0)}
    standardiser = old.standardiser.model_copy(update=centred)
    training = background(levels, standardiser, data.outcome, data.weights, data.patients)
    training = training.model_copy(update={"fingerprints": old.training.fingerprints})
    parts = {"normaliser": normaliser, "standardiser": standardiser, "training": training}
    return old.model_copy(update=parts)
