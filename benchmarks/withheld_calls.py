"""How often a panel from a small study withholds every call, on simulated log values.

It should never do so for new patients of the same population, and should for a shifted table.
"""

import numpy as np
import pandas as pd

import mirsieve as ms

N_PANELS, N_TRAINING, N_NEW, N_MIRNAS = 50, 36, 2000, 500


def patients(levels: np.ndarray, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Logs with a deviation of 1. Every second patient is a case, with five miRNAs raised."""
    logs = rng.normal(levels, 1, (n, len(levels)))
    logs[1::2, :5] += 1.2
    return pd.DataFrame(logs, columns=[f"sim-miR-{number + 1}-5p" for number in range(len(levels))])


def main() -> None:
    """Print how many panels made no call, by how far the miRNAs' levels spread."""
    print("| Deviation of the levels | Same population | 1 lower | 1.5 lower |\n|---|---|---|---|")
    for spread in (0.0, 0.3, 2.0):
        withheld = np.zeros(3, dtype=int)
        for seed in range(N_PANELS):
            rng = np.random.default_rng(seed)
            levels = rng.normal(8, spread, N_MIRNAS)
            training, new = patients(levels, N_TRAINING, rng), patients(levels, N_NEW, rng)
            panel = ms.PanelClassifier(scale="log").fit(training, np.arange(N_TRAINING) % 2).panel_
            withheld += [
                panel.predict(table, scale="log")["predicted"].isna().all()
                for table in (new, new[:100] - 1, new[:100] - 1.5)
            ]
        print(f"| {spread:g} | {' | '.join(f'{count} of {N_PANELS}' for count in withheld)} |")


if __name__ == "__main__":
    main()
