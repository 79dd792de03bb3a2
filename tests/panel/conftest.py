import numpy as np
import pytest

import mirsieve as ms
from mirsieve.simulate import Population


def of_the_disease(*columns):
    return {"columns": dict.fromkeys(columns, "disease")}


OUTCOMES = {
    "classes": {"label": "diagnosis"} | of_the_disease("days", "died", "weight"),
    "survival": {"time": "days", "event": "died"} | of_the_disease("diagnosis", "weight"),
    "quantity": {"quantity": "weight"} | of_the_disease("diagnosis", "days", "died"),
}


class Laboratory:
    """Simulated cohorts whose diagnosis also drives a survival time and a quantity."""

    def __init__(self, **population):
        self.truth = Population(**{"n_mirnas": 120, "n_markers": 6, "effect": 1.5, **population})

    def cohort(self, patients=(40, 40), seed=0):
        study, rng = self.truth.draw(patients, seed=seed), np.random.default_rng(seed)
        ill = (study.sheet["diagnosis"] != "normal").to_numpy()
        death, end = rng.exponential(900 * np.exp(-2.5 * ill)), rng.uniform(0, 2500, len(ill))
        sheet = study.sheet.assign(
            days=np.minimum(death, end).round() + 1,
            died=(death < end).astype(int),
            weight=(60 + 20 * ill + rng.normal(0, 5, len(ill))).round(1),
        )
        return study.counts, sheet

    def fit(self, values, sheet, outcome="classes", **options):
        roles = {name: role for name, role in OUTCOMES[outcome]["columns"].items() if name in sheet}
        cohort = ms.load(values, sheet, **OUTCOMES[outcome] | {"columns": roles})
        return ms.fit(cohort, **{"permutations": 0, "repeats": 1, "jobs": 1, **options})

    @staticmethod
    def on_array(counts):
        """Each probe has its own offset and gain, and each sample its own brightness."""
        rng, n_mirnas = np.random.default_rng(5), counts.shape[1]
        logs = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)
        array = logs * rng.uniform(0.5, 0.9, n_mirnas) + rng.normal(2, 1, n_mirnas)
        return array.add(rng.normal(0, 0.3, len(array)), axis=0)


@pytest.fixture(scope="session")
def lab():
    return Laboratory()


@pytest.fixture(scope="session")
def fits(lab):
    """A fit of each outcome, on the laboratory's first cohort."""
    return {outcome: lab.fit(*lab.cohort(), outcome) for outcome in OUTCOMES}


@pytest.fixture(params=OUTCOMES)
def each_outcome(request, fits):
    """A fit, and the options that name its outcome."""
    return fits[request.param], OUTCOMES[request.param]
