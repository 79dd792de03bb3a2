"""What the bench should know of a panel: look-alike members, and what noise in an assay costs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.evaluate.markers import PanelLevels, concordance_key
from mirsieve.mirnas import assay_targets, proper_names
from mirsieve.outcomes.base import mean_concordance
from mirsieve.panel import Panel
from mirsieve.search.dataset import Dataset

# Assays cross-react among let-7's members, which differ by a base or two (Mestdagh et al. 2014,
# Nature Methods 11:809), and isomiRs move each end of a miRNA by about as many.
MOST_MISMATCHES = 2
_MOST_SHIFT = 2
CYCLES = (0.0, 0.25, 0.5, 1.0)  # standard deviations of the noise; a cycle is a doubling
_DRAWN_SAMPLES = 5000  # at each level of noise, which leaves an error of about 0.002 in an AUC
_FEWEST_DRAWS = 5


def alike_members(panel: Panel) -> pd.DataFrame:
    """Each pair of members whose mature sequences are so alike that an assay may detect both."""
    targets = assay_targets(panel.mirnas, "precursor" if panel.precursors else "")
    sequences = {name: entry.sequence for name, entry in targets.items() if entry.sequence}
    names = proper_names(panel.mirnas)
    pairs = [
        (names[first], names[second], sequences[first], sequences[second], n_mismatches)
        for first, second in combinations(sequences, 2)
        if (n_mismatches := mismatches(sequences[first], sequences[second])) <= MOST_MISMATCHES
    ]
    columns = ["first", "second", "first_sequence", "second_sequence", "mismatches"]
    return pd.DataFrame(pairs, columns=columns)


def mismatches(first: str, second: str) -> int:
    """The bases that differ where two sequences overlap, with their 5' ends up to two bases apart.

    >>> mismatches("AAAAGCUGGGUUGAGAGGGU", "AAAAGCUGGGUUGAGAGGA")  # miR-320c and miR-320d
    1
    """
    shifts = range(_MOST_SHIFT + 1)
    alignments = [(first[n:], second) for n in shifts] + [(first, second[n:]) for n in shifts]
    return min(sum(a != b for a, b in zip(*pair, strict=False)) for pair in alignments)


def noise_table(
    panels: Sequence[PanelLevels],
    data: Dataset,
    seed: int,
    *,
    log_base: float | None,
    has_calls: bool,
) -> pd.DataFrame:
    """The AUC or C when normal noise is added to every test sample's every miRNA.

    A row for each of `CYCLES` has the mean over folds and draws, its ``change``, and the share of
    ``calls_changed``. The panels stay as they are. Without a ``log_base``, the noise is in the
    values' own ``units`` and not in ``cycles``.
    """
    sizes = np.array(CYCLES) / math.log2(log_base or 2)
    n_tested = sum(len(fold.split.test) for fold in panels)
    n_draws = max(_DRAWN_SAMPLES // n_tested, _FEWEST_DRAWS)
    rng = np.random.default_rng([seed, 25])
    concordances, changed, total_weight = [], np.zeros(len(CYCLES)), 0.0
    for fold in panels:
        panel, rows = fold.panel, fold.split.test
        noise = _unit_noise(panel, n_draws, len(rows), rng)
        levels = fold.levels[rows] + sizes[:, None, None, None] * noise
        shape = levels.shape[:3]  # (sizes, draws, rows)
        copies = np.tile(rows, len(CYCLES) * n_draws)
        scores = panel.scores(levels.reshape(len(copies), -1), data.clinical_of(copies))
        predictors = panel.calibration.predictor(scores).reshape(*shape, -1)
        concordances.append(mean_concordance(*data.concordance(predictors, rows)).mean(axis=1))
        if has_calls:
            calls = panel.calibration.calls(scores).reshape(shape)
            changed += (calls != calls[0]).mean(axis=1) @ data.weights[rows]
        total_weight += data.weights[rows].sum()
    means = pd.DataFrame(concordances).mean().to_numpy()  # a fold without a pair is skipped
    unit = "cycles" if log_base else "units"
    columns = {unit: CYCLES, concordance_key(data.outcome): means, "change": means - means[0]}
    return pd.DataFrame(columns | ({"calls_changed": changed / total_weight} if has_calls else {}))


def _unit_noise(panel: Panel, n_draws: int, n_rows: int, rng: np.random.Generator) -> Floats:
    """(draws, rows, markers): each marker's own error, less the mean error of any references."""
    noise = rng.standard_normal((n_draws, n_rows, len(panel.markers)))
    if panel.references:
        noise -= rng.standard_normal((n_draws, n_rows, 1)) / math.sqrt(len(panel.references))
    return noise
