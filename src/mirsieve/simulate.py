"""Simulated count cohorts with a known truth, for the demo, tests and benchmarks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints

_N_FACTORS = 8  # shared programmes that make miRNAs correlate
_DEPTH = 2e6  # the median number of reads in a sample


@dataclass(frozen=True)
class Simulated:
    """The two tables that a study would have."""

    counts: pd.DataFrame  # samples x miRNAs
    sheet: pd.DataFrame  # a row per sample: patient, diagnosis, age, sex and any batch


class Population:
    """A fixed truth from which any number of cohorts can be drawn.

    Counts are overdispersed and correlated, at uneven depths. Each marker is shifted in one class
    by ``effect`` standard deviations, up or down. The other numbers are arbitrary, and are fitted
    to no data set.

    >>> truth = Population(n_mirnas=50, n_markers=3)
    >>> truth.draw((20, 10), twice=0.2).counts.shape
    (36, 50)
    """

    def __init__(
        self,
        n_mirnas: int = 300,
        n_classes: int = 2,
        n_markers: int = 8,
        effect: float = 1.0,
        seed: int = 0,
    ) -> None:
        rng = np.random.default_rng([seed, 0])
        self.mirnas = [f"sim-miR-{number + 1}-5p" for number in range(n_mirnas)]
        cases = ["tumour"] if n_classes == 2 else [f"type {n}" for n in range(1, n_classes)]
        self.classes = ["normal", *cases]
        self._level = np.minimum(rng.normal(0.0, 2.4, n_mirnas), 4.5)
        self._noise = rng.uniform(0.3, 0.7, n_mirnas)
        self._loadings = rng.normal(0.0, 0.4 / np.sqrt(_N_FACTORS), (_N_FACTORS, n_mirnas))
        self._batch_effect = rng.normal(0.0, 0.5, n_mirnas)
        low, high = np.quantile(self._level, [0.35, 0.9])
        detectable = np.flatnonzero((self._level > low) & (self._level < high))
        planted = rng.choice(detectable, min(n_markers, len(detectable)), replace=False)
        self.markers = [self.mirnas[column] for column in planted]
        deviation = np.sqrt(self._noise**2 + (self._loadings**2).sum(axis=0))
        self._shifts = np.zeros((n_classes, n_mirnas))
        affected = 1 + np.arange(len(planted)) % (n_classes - 1)
        signs = rng.choice([-1.0, 1.0], len(planted))
        self._shifts[affected, planted] = effect * deviation[planted] * signs

    def draw(
        self,
        patients: Sequence[int],
        *,
        twice: float = 0.0,
        paired: float = 0.0,
        batch_agreement: float | None = None,
        seed: int = 0,
    ) -> Simulated:
        """Draw so many ``patients`` of each class.

        A share ``twice`` of them is sampled resampled, and a share ``paired`` of those outside the
        first class also gives a sample of it. With ``batch_agreement``, there are two batches of
        different levels, and a sample's batch follows its class that often.
        """
        rng = np.random.default_rng([seed, 1])
        y = rng.permutation(np.repeat(np.arange(len(patients)), patients))
        everyone, cases = np.arange(len(y)), np.flatnonzero(y > 0)
        resampled = rng.choice(everyone, round(twice * len(y)), replace=False)
        controls = rng.choice(cases, round(paired * len(cases)), replace=False)
        patient_of = np.concatenate([everyone, resampled, controls])
        classes = np.concatenate([y, y[resampled], np.zeros(len(controls), np.intp)])
        order = np.argsort(patient_of, kind="stable")
        patient_of, classes = patient_of[order], classes[order]
        personal = rng.standard_normal((len(y), _N_FACTORS)) @ self._loadings
        personal += rng.standard_normal(personal.shape) * self._noise
        logs = self._level + personal[patient_of] + self._shifts[classes]
        sheet = self._sheet(patient_of, classes, rng)
        if batch_agreement is not None:
            in_second_batch = (classes > 0) == (rng.random(len(y)) < batch_agreement)[patient_of]
            logs += np.outer(in_second_batch, self._batch_effect)
            sheet["batch"] = np.where(in_second_batch, "run 2", "run 1")
        counts = pd.DataFrame(_sequenced(logs, rng), index=sheet.index, columns=self.mirnas)
        return Simulated(counts, sheet)

    def _sheet(self, patient_of: Ints, classes: Ints, rng: np.random.Generator) -> pd.DataFrame:
        n_patients = patient_of.max() + 1
        return pd.DataFrame(
            {
                "patient": [f"P{number + 1:03}" for number in patient_of],
                "diagnosis": np.array(self.classes)[classes],
                "age": rng.integers(40, 85, n_patients)[patient_of],
                "sex": rng.choice(["female", "male"], n_patients)[patient_of],
            },
            index=pd.Index(
                [f"S{number + 1:03}" for number in range(len(patient_of))], name="sample"
            ),
        )


def _sequenced(logs: Floats, rng: np.random.Generator) -> Ints:
    """Gamma-Poisson counts from log abundances, at log-normal depths."""
    abundance = np.exp(logs) * rng.gamma(30.0, 1.0, logs.shape)
    depth = _DEPTH * rng.lognormal(0.0, 0.6, (len(logs), 1))
    return np.asarray(rng.poisson(abundance / abundance.sum(axis=1, keepdims=True) * depth))
