import numpy as np
import pandas as pd
import pytest

from mirsieve.core.options.samples import LoadOptions
from mirsieve.loading import load_cohort
from mirsieve.study.files.inputs import Files
from mirsieve.study.values.units import Expected


@pytest.fixture
def counts():
    """Makes simulated counts for the given sample ids."""

    def make(ids, n_mirnas=40, seed=0):
        rng = np.random.default_rng(seed)
        levels = np.linspace(1, 9, n_mirnas) + rng.normal(0, 0.7, (len(ids), n_mirnas))
        names = [f"hsa-miR-{number}-5p" for number in range(1, n_mirnas + 1)]
        return pd.DataFrame(np.rint(np.exp(levels)), index=list(ids), columns=names)

    return make


@pytest.fixture
def study(counts):
    """Twelve samples, S1 to S12, and their sheet: the odd ones are tumours."""
    ids = [f"S{number}" for number in range(1, 13)]
    return counts(ids), pd.DataFrame({"sample": ids, "tissue": ["tumour", "normal"] * 6})


@pytest.fixture
def load_for_ct_panel():
    """Loads a table as a panel that was trained on Ct values does."""

    def load(table, **given):
        options = LoadOptions(**given)
        return load_cohort(Files(table), options, Expected.for_panel("ct"))

    return load
