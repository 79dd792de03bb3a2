"""Each marker's effect in the cohort that found a panel, and in one that tests it."""

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import Z
from mirsieve.mirnas import proper_names
from mirsieve.panel import Panel
from mirsieve.panel.carrying import Applied, weight_shares
from mirsieve.search.dataset import Dataset

_RESAMPLES = 200


def marker_table(
    panel: Panel, used: Applied, data: Dataset, levels: Floats, seed: int
) -> pd.DataFrame:
    """A row per marker. ``levels`` are its normalised logs in each of the data's rows.

    An effect is a difference of means in standard deviations of its own cohort, so that platforms
    can be compared: the mean in the group ``of`` less that in the group ``against``. Among more
    than two classes, those are the two that differed most in training.
    """
    outcome, training, matches = data.outcome, panel.training, used.matches
    levels = np.where(np.isnan(levels), used.panel.standardiser.fill, levels)
    described = panel.calibration.member_columns(training.class_means, panel.classes)
    ends = [
        f"the {key.removeprefix('mean_').replace('_', ' ')}"
        for key in described
        if key.startswith("mean_")
    ]
    groups = np.array(panel.classes or ends)
    # Only a class can be absent from a cohort.
    present = np.flatnonzero(
        [at in outcome.strata or not panel.classes for at in range(len(groups))]
    )
    order = present[np.argsort(training.class_means[present], axis=0, kind="stable")]
    first, last = np.sort(order[[0, -1]], axis=0)
    markers = np.arange(len(panel.markers))
    found = np.array([name in matches for name in panel.markers])
    spread = np.where(found, np.maximum(levels.std(axis=0), 1e-9), np.nan)

    def contrast(means: Floats) -> Floats:
        difference: Floats = means[last, markers] - means[first, markers]
        return difference

    rng = np.random.default_rng([seed, 7])
    redrawn = rng.exponential(size=(_RESAMPLES, data.patients.max() + 1))[:, data.patients]
    effects = [contrast(outcome.marker_means(levels, data.weights * own)) for own in redrawn]
    before = contrast(training.class_means) / training.deviations
    after = contrast(outcome.marker_means(levels, data.weights)) / spread
    reach = Z * np.std(effects, axis=0) / spread
    there = proper_names([match.name for match in matches.values()])
    columns = {
        "name": list(proper_names(panel.markers).values()),
        "measured_as": [there[matches[m].name] if m in matches else None for m in panel.markers],
        "match": [matches[name].how if name in matches else "absent" for name in panel.markers],
        "weight_share": weight_shares(panel),
        "of": groups[last],
        "against": groups[first],
        "development_effect": before,
        "effect": after,
        "low": after - reach,
        "high": after + reach,
        "agrees": pd.arrays.BooleanArray(before * after > 0, mask=~found),
    }
    return pd.DataFrame(columns, pd.Index(panel.markers, name="mirna"))
