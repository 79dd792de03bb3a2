"""Panels in another laboratory: `fit` on one real cohort, then `validate` on an independent one.

    python benchmarks/transfer.py [--seeds N] [--no-peers]

It fails if the pair without a signal is said to hold, or the same tumours are called external.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from peer_scores.pairs import PENALTIES, by_hand
from tables import scored, show
from timing import DATA

import mirsieve as ms

WITHOUT_SIGNAL = "ovarian_3y_seq_to_array"
SAME_SAMPLES = "sarcoma_handling_SAME_SAMPLES"


def validated(folder, seed, platform):
    """Cross-validation and shuffles do not change the panel, so one repeat and none will do."""
    train, test = (
        [folder / f"{part}_expression.csv.gz", folder / f"{part}_samples.csv"]
        for part in ("train", "test")
    )
    cohort = ms.load(*train, label="label")
    given = test[0] if platform else None
    panel = ms.fit(cohort, platform=given, seed=seed, repeats=1, permutations=0).panel
    try:
        return ms.validate(panel, *test, label="label")
    except ms.InputError as error:
        print(f"{folder.name}, platform={platform}, seed {seed}, was refused: {error}")
        return None


def ours(folder, seeds, platform):
    """Means over the seeds that were not refused, and every verdict."""
    tried = [validated(folder, seed, platform) for seed in range(seeds)]
    results = [result for result in tried if result]
    verdicts = sorted({result.verdict.status if result else "refused" for result in tried})
    figures = [(result.auc, len(result.panel.mirnas)) for result in results]
    return *np.mean(figures or [(np.nan, np.nan)], axis=0), verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seeds", type=int, default=1, help="average over this many seeds")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    pairs, rows, scores, verdicts = pd.read_csv(options.data / "pairs/pairs.csv"), [], [], {}
    for pair in pairs.itertuples():
        folder = options.data / "pairs" / pair.name
        found = [ours(folder, options.seeds, platform) for platform in (True, False)]
        verdicts[pair.name] = {status for *_, own in found for status in own}
        figures = [own[:2] for own in found] + (
            [] if options.no_peers else [*by_hand(folder, pair)]
        )
        cells = [scored(*own) for own in figures]
        rows.append([pair.name, *cells, *(", ".join(own) for *_, own in found)])
        if pair.scored:
            scores.append(figures)
    means = [scored(*own.T, 4) for own in np.swapaxes(scores, 0, 1)]
    methods = ["`platform=`", "Without", *PENALTIES][: len(means)]
    show(
        ["Pair", *methods, "Verdict", "Without"],
        [*rows, [f"Mean of the {len(scores)} scored", *means, "", ""]],
    )
    return any("holds" in verdicts[pair] for pair in (WITHOUT_SIGNAL, SAME_SAMPLES))


if __name__ == "__main__":
    raise SystemExit(main())
