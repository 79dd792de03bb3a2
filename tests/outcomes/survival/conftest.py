import numpy as np
import pytest

import mirsieve as ms
from mirsieve.simulate import Population

TRUTH = Population(n_mirnas=60, n_markers=3, effect=0.0)


def _followed(n_patients, seed=0, effect=0.9, **design):
    """Simulated counts, and a sheet in which the hazard rises with three miRNAs and with age."""
    study, rng = TRUTH.draw((n_patients, 0), seed=seed, **design), np.random.default_rng(seed)
    sheet = study.sheet.drop(columns="diagnosis")
    logs = np.log(study.counts[TRUTH.markers].div(study.counts.sum(axis=1), axis=0) + 1e-7)
    hazards = effect * ((logs - logs.mean()) / logs.std()).sum(axis=1) + (sheet["age"] - 62) / 25
    hazards = hazards.groupby(sheet["patient"]).mean()
    failure, leaving = rng.exponential(50 * np.exp(-hazards)), rng.uniform(10, 130, n_patients)
    known = hazards.to_frame("hazard").assign(
        months=np.minimum(failure, leaving).round(1),
        status=np.where(failure <= leaving, "Dead", "Alive"),
    )
    return study.counts, sheet.join(known[["months", "status"]], on="patient")


@pytest.fixture(scope="session")
def markers():
    return TRUTH.markers


@pytest.fixture(scope="session")
def followed():
    return _followed


@pytest.fixture(scope="session")
def result():
    cohort = ms.load(*_followed(120, twice=0.1), time="months", event="status")
    return ms.fit(cohort, permutations=19, repeats=2, covariates="age,sex", jobs=1)
