"""Sums of squares for a paired design, in which each patient has a value in every class."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.learn.selection.moments import ratio


@dataclass(frozen=True)
class Blocks:
    """What is left of the values once each patient's own level is taken out."""

    n_patients: Floats  # (miRNAs,)
    effects: Floats  # (classes, miRNAs), summing to 0 over classes
    residuals: Floats  # (classes, patients, miRNAs); 0 for a patient who is left out

    @property
    def between(self) -> Floats:
        """The sum of squares between classes."""
        squares: Floats = self.n_patients * (self.effects**2).sum(axis=0)
        return squares

    @property
    def within(self) -> Floats:
        """The residual sum of squares."""
        squares: Floats = (self.residuals**2).sum(axis=(0, 1))
        return squares

    @property
    def freedom(self) -> Floats:
        """The residual degrees of freedom."""
        return np.maximum(self.n_patients - 1, 0) * (len(self.effects) - 1)


def blocks(x: Floats) -> Blocks:
    """Decompose ``x`` (classes, patients, miRNAs). A gap leaves a patient out for that miRNA."""
    complete = ~np.isnan(x).any(axis=0)
    n_patients = complete.sum(axis=0, dtype=np.float64)
    changes = np.where(complete, x - x[0], 0.0)
    changes -= changes.mean(axis=0)
    effects = ratio(changes.sum(axis=1), n_patients)
    return Blocks(n_patients, effects, np.where(complete, changes - effects[:, None], 0.0))
