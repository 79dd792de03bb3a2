import numpy as np
import pandas as pd
import pytest

from mirsieve.mirnas import typical_abundance, withdrawn


@pytest.fixture(scope="session")
def realistic():
    """Makes simulated counts whose miRNAs have real names and roughly their typical levels."""
    names = [f"hsa-miR-{number}-{arm}" for number in range(15, 4000) for arm in ("5p", "3p")]
    typical = pd.Series(typical_abundance(names), names).drop(withdrawn(names)).dropna()

    def make(n_samples=24, n_mirnas=150, seed=0, least=1.0):
        rng = np.random.default_rng(seed)
        levels = typical[typical > least].sample(n_mirnas, random_state=1)
        logs = levels.to_numpy() + rng.normal(0, 1.5, n_mirnas)
        logs = logs + rng.normal(0, 0.8, (n_samples, n_mirnas)) + rng.normal(0, 0.5, (n_samples, 1))
        ids = [f"S{seed}x{number}" for number in range(n_samples)]
        return pd.DataFrame(rng.poisson(2**logs), ids, levels.index, dtype=float)

    return make
