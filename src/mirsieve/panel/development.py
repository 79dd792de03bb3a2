"""The patients that a panel was found on. They are in its results folder, and never in its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.panel.model import LockedModel


@dataclass(frozen=True, eq=False)
class Development:
    """A row for each training sample."""

    samples: tuple[str, ...]
    patients: tuple[str, ...]
    levels: Floats  # (samples, markers), normalised logs
    characteristics: pd.DataFrame  # text for display

    @classmethod
    def of(
        cls, levels: pd.DataFrame, predictions: pd.DataFrame, characteristics: pd.DataFrame
    ) -> Self:
        """From a fit's tables of those names."""
        patients = dict(zip(predictions["sample"], predictions["patient"], strict=True))
        return cls(
            samples=tuple(levels.index),
            patients=tuple(patients[sample] for sample in levels.index),
            levels=levels.replace("", np.nan).to_numpy(np.float64),
            characteristics=characteristics,
        )

    @classmethod
    def read(cls, folder: Path, panel: LockedModel) -> Self | None:
        """None unless the folder holds the tables of this very panel."""
        try:
            levels, predictions, characteristics = (
                pd.read_csv(folder / "tables" / f"{name}.csv", dtype=str, keep_default_na=False)
                for name in ("levels", "predictions", "cohort")
            )
            found = cls.of(
                levels.set_index("sample"), predictions, characteristics.set_index("characteristic")
            )
        except (OSError, ValueError, KeyError):
            return None
        return found if found._trained(panel) else None

    def _trained(self, panel: LockedModel) -> bool:
        training = panel.training
        if self.levels.shape != (training.n_samples, len(panel.markers)):
            return False
        filled = np.where(np.isfinite(self.levels), self.levels, panel.standardiser.fill)
        gaps = np.abs(filled.mean(axis=0) - panel.standardiser.centre)
        return bool((gaps < training.deviations).all())
