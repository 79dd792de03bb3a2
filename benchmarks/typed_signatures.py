"""Published signatures against reference values, and how often a random list is said to hold.

    python benchmarks/typed_signatures.py [--data DIR] [--lists 100] [--seed 0]

The reference values were computed apart from mirsieve, with each miRNA standardised. The random
lists are of five miRNAs that most patients detect, each given to `ms.validate` as names alone
and to `ms.fit` as ``only``.
"""

import argparse
from pathlib import Path

import numpy as np
from tables import show
from timing import DATA

import mirsieve as ms

KIDNEY = "outcomes/kirc_survival"
REFERENCES = {
    KIDNEY: {"kirc_ratio_21_10b": 0.656, "kirc_21_126": 0.633, "rcc_meta_5": 0.543},
    "outcomes/lihc_survival": {"hcc_literature_11": 0.651},
    "studies/oesophagus_tumour_normal/tcga": {"escc_mathe": 0.954},
    "studies/oesophagus_tumour_normal/gse43732": {"escc_mathe": 0.980},
}


def load(folder):
    survival = {"time": "days", "event": "died"}
    outcome = survival if "survival" in folder.name else {"label": "label", "group": "patient"}
    return ms.load(folder / "expression.csv.gz", folder / "samples.csv", **outcome)


def published(data):
    signatures = ms.read_signatures(data / "signatures/signatures.csv")
    for folder, references in REFERENCES.items():
        cohort = load(data / folder)
        for name, reference in references.items():
            result = ms.validate(signatures[name], cohort)
            figures = (f"{value:.3f}" for value in (reference, result.performance.headline.value))
            yield name, Path(folder).name, *figures, f"{result.random_p:.2g}", result.verdict.status


def random_lists(cohort, n_lists, seed):
    rng = np.random.default_rng(seed)
    detected = cohort.expression.columns[(cohort.expression > 0).mean() > 0.9]
    lists = [rng.choice(detected, 5, replace=False).tolist() for _ in range(n_lists)]
    results = [ms.validate(names, cohort) for names in lists]
    n_above_chance = sum(result.c_index_interval[0] > 0.5 for result in results)
    n_hold = sum(result.verdict.status == "holds" for result in results)
    n_signal = sum(ms.fit(cohort, only=names, jobs=1).verdict.status == "signal" for names in lists)
    return n_lists, n_above_chance, n_hold, n_signal


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--lists", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    header = ["Signature", "Cohort", "Reference", "mirsieve", "Random p", "Verdict"]
    show(header, published(options.data))
    counts = random_lists(load(options.data / KIDNEY), options.lists, options.seed)
    show(["Random lists in KIRC", "Beat chance", "Said to hold", "Called a signal"], [counts])


if __name__ == "__main__":
    main()
