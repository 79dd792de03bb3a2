"""Applying a saved panel to new samples and, given their labels, judging it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from mirsieve.cohort import Cohort
from mirsieve.cohort.rules import Inputs
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import takes
from mirsieve.core.options.words import File
from mirsieve.core.wording import counted, with_interval
from mirsieve.panel import Panel
from mirsieve.panel.scoring import Scored, score_cohort
from mirsieve.workflows.new_samples import NameMap, as_panel, load_for, name_map

if TYPE_CHECKING:
    from mirsieve.outcomes.classes.performance import Performance


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a panel says of new samples."""

    panel: Panel
    cohort: Cohort
    labelled: Cohort | None  # its samples that have a label, if one was named
    table: pd.DataFrame  # as `Panel.predict` returns it, with ``label`` where there are labels
    performance: Performance | None  # given labels of at least two classes
    n_judged: int  # the samples behind it
    external: bool  # False if those are known to be training samples
    n_in_training: int | None  # None if the table lacks the miRNAs by which that is told
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        judged = f", AUC {self.performance.auc.value:.2f}" if self.performance else ""
        return f"<Prediction: {counted(len(self.table), 'sample')}{judged}>"


@takes(LoadOptions)
def predict(
    panel: Panel | File,
    expression: Inputs | Cohort,
    samples: Inputs | None = None,
    *,
    names: NameMap | None = None,
    **options: Any,
) -> Prediction:
    """Score every sample alone and, given a ``label``, measure the panel on them.

    Patients whose samples trained the panel are scored but left out of that measurement, unless
    nobody else is left. ``names`` maps the table's miRNA names to the panel's; the other options
    are those of `load`.
    """
    panel = as_panel(panel)
    pairs = name_map(panel, names, options.get("aliases"))
    cohort, labelled = load_for(panel, expression, samples, pairs, options)
    scored = score_cohort(panel, cohort, pairs)
    table, notes = scored.table, [*_standing(panel), *scored.notes]
    n_seen = None if scored.seen is None else int(scored.seen.sum())
    if n_seen:
        notes.append(f"Used in training the panel: {n_seen:,} of {counted(len(table), 'sample')}.")
    performance, n_judged, external = None, 0, True
    if labelled is not None and labelled.labels is not None:
        table = table.assign(label=labelled.labels)
        performance, n_judged, external = _judged(panel, scored, labelled, notes)
    return Prediction(
        panel, cohort, labelled, table, performance, n_judged, external, n_seen, tuple(notes)
    )


def _standing(panel: Panel) -> list[str]:
    if (found := panel.validation) is None or not found.headline.known:
        return []
    line = f"In cross-validation the panel had AUC {with_interval(found.headline, named=False)}"
    if found.verdict == "signal":
        return [f"{line}."]
    return [f"{line}, and the verdict was '{found.verdict}'. Do not rely on these calls."]


def _judged(
    panel: Panel, scored: Scored, labelled: Cohort, notes: list[str]
) -> tuple[Performance | None, int, bool]:
    # These load compiled code, which scoring alone does without.
    from mirsieve.search.dataset import Dataset
    from mirsieve.validation.evaluation import Tested, evaluate, with_usable_batches

    rows = scored.table.index.get_indexer(labelled.expression.index)
    y, patients = np.asarray(labelled.labels), labelled.patients
    keep, external = ~np.isnan(scored.scores[rows, 0]), True
    if scored.seen is None:
        notes.append("The table has too few miRNAs to tell whether its samples trained the panel.")
    elif (known := patients.isin(patients[scored.seen[rows]]).to_numpy()).any():
        external = len(set(y[keep & ~known])) > 1
        if external:
            keep &= ~known
            notes.append(
                f"Performance leaves out the {counted(int(known.sum()), 'labelled sample')} of "
                "patients who were in training."
            )
        else:
            notes.append(
                "This is not an external test: the panel was trained on these samples, so the "
                "figures are flattered. The honest estimate is in the report that fit wrote."
            )
    if len(set(y[keep])) < 2:
        notes.append("Performance cannot be measured, since the labels hold only one class.")
        return None, 0, external
    data = Dataset.of(labelled.take(keep))
    scores = scored.scores[rows[keep][data.origin]]
    usable = with_usable_batches(data)
    tested = Tested.of_cohort(panel.calibration, scores, calibrated=scored.calibrated)
    performance = cast("Performance", evaluate(usable, [tested]))
    if usable.batches is not None:
        notes.append("The AUC compares samples within a batch only.")
    elif data.batches is not None and data.batches.any():
        notes.append(
            "Too few batches hold more than one class to compare within them, so a difference "
            "between batches could be behind these figures."
        )
    return performance, int(keep.sum()), external
