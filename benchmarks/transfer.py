"""Panels in another laboratory: `fit` on one real cohort, then `validate` on an independent one.

    python benchmarks/transfer.py [--seeds N] [--no-peers]
    python benchmarks/transfer.py --platform [--others] [--seeds N]

It fails if the pair without a signal is said to hold, or the same tumours are called external.

With --platform it shows what `platform=` gains or costs, in the scored pairs and in each tissue
study left out in turn; with --others, in transfers that had no part in choosing its rule. It fails
if `platform=` costs any of them more than 0.04.
"""

import argparse
import warnings
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from peer_scores.pairs import PENALTIES, by_hand
from tables import scored, show
from timing import DATA

import mirsieve as ms
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.tuning import tune_on_all

WITHOUT_SIGNAL = "ovarian_3y_seq_to_array"
SAME_SAMPLES = "sarcoma_handling_SAME_SAMPLES"
UNLIKE_CANCERS = "digestive_cancer_serum"
PAIRS_OF_STUDIES = {
    "breast_er_seq_to_array": ("tcga", "gse19536"),
    "oesophagus_seq_to_array": ("tcga", "gse43732"),
    "escc_array_to_array": ("gse43732", "gse13937"),
}
MOST_HARM = 0.04
FILES = ("expression.csv.gz", "samples.csv")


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


def pair_files(data):
    """Each scored pair's name, and the files of its training and its test cohort."""
    for pair in pd.read_csv(data / "pairs/pairs.csv").query("scored").name:
        folder = data / "pairs" / pair
        yield pair, *([folder / f"{part}_{file}" for file in FILES] for part in ("train", "test"))


def study_files(data):
    """Each set of tissue studies: its name, and the files of each study."""
    for name, studies in pd.read_csv(data / "studies/studies.csv").groupby("set", sort=False):
        if name != UNLIKE_CANCERS:
            folder = data / "studies" / name
            yield name, {study: [folder / study / f for f in FILES] for study in studies.study}


def transfers(data):
    """Those on which the rule was chosen: a name, a training cohort, and a test cohort's files."""
    for pair, train, test in pair_files(data):
        yield pair, ms.load(*train, label="label"), test
    for name, files in study_files(data):
        for left_out, test in files.items():
            tables, sheets = zip(
                *(files[study] for study in files if study != left_out), strict=True
            )
            cohort = ms.load(list(tables), list(sheets), label="label", batch="source")
            yield f"{name}: {left_out}", cohort, test


def other_transfers(data):
    """The pairs reversed, and one study to another. The rule was not chosen on these."""
    for pair, train, test in pair_files(data):
        if pair not in PAIRS_OF_STUDIES:
            yield f"{pair}, reversed", ms.load(*test, label="label"), train
    for name, files in study_files(data):
        for train, test in permutations(files, 2):
            if (train, test) not in PAIRS_OF_STUDIES.values():
                cohort = ms.load(*files[train], label="label")
                yield f"{name}: {train} to {test}", cohort, files[test]


def final_panels(cohort, platform, seeds):
    """The panels that `fit` gives, without the cross-validation that takes most of its time."""
    recipe, searched = Recipe(platform=platform).with_references(cohort)
    space = Space.of(Dataset.of(searched), recipe)
    return [tune_on_all(space, seed).panel for seed in range(seeds)]


def external_figures(cohort, test, platform, seeds):
    """The mean AUC in the test cohort, and the mean number of miRNAs."""
    panels = final_panels(cohort, platform, seeds)
    return np.mean([(ms.validate(panel, test).auc, len(panel.mirnas)) for panel in panels], axis=0)


def platform_table(cases, seeds):
    """Print the table. Returns whether `platform=` did harm."""
    rows, scores = [], []
    for name, cohort, files in cases:
        test, unlabelled = ms.load(*files, label="label"), ms.load(files[0])
        given, without = (
            external_figures(cohort, test, platform, seeds) for platform in (unlabelled, None)
        )
        rows.append([name, scored(*given), scored(*without), f"{given[0] - without[0]:+.3f}"])
        scores.append((given, without))
    given, without = np.transpose(scores, (1, 2, 0))
    gains = given[0] - without[0]
    means = [f"Mean of the {len(gains)}", scored(*given, 4), scored(*without, 4)]
    show(
        ["Tested on", "`platform=`", "Without", "Gain"],
        [*rows, [*means, f"{gains.mean():+.4f}"], ["Worst", "", "", f"{gains.min():+.3f}"]],
    )
    return bool(gains.min() < -MOST_HARM)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seeds", type=int, default=1, help="average over this many seeds")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--platform", action="store_true", help="only what platform= gains")
    parser.add_argument("--others", action="store_true", help="in the other transfers")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.platform:
        cases = other_transfers if options.others else transfers
        return platform_table(cases(options.data), options.seeds)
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
