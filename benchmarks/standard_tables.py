"""How often a panel is said to beat its best single marker, and what the standard tables cost.

The studies are simulated. With no true marker, or with one, there is nothing for a panel to gain,
so the claim should be made in at most 2.5% of them.
"""

import argparse
import time

import numpy as np

import mirsieve as ms
from mirsieve.simulate import Population

TRUTHS = {"no marker": (1, 0.0), "one marker": (1, 1.5), "eight markers": (8, 0.8)}


def one_study(n_markers: int, effect: float, seed: int) -> tuple[bool, float]:
    """Whether the panel is said to do better, and the processor seconds that the tables took."""
    study = Population(n_mirnas=100, n_markers=n_markers, effect=effect, seed=seed).draw((40, 40))
    cohort = ms.load(study.counts, study.sheet, label="diagnosis")
    standard = ms.fit(cohort, permutations=0, jobs=1).standard
    start = time.process_time()
    standard.tables()
    seconds, best = time.process_time() - start, standard.best_single
    return best is not None and best.gain.low > 0, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100)
    draws = parser.parse_args().draws
    for name, truth in TRUTHS.items():
        claims, seconds = zip(*(one_study(*truth, seed) for seed in range(draws)), strict=True)
        print(f"{name}: {sum(claims)} of {draws} claims; tables {np.median(seconds):.3f} s")


if __name__ == "__main__":
    main()
