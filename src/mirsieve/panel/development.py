"""The patients that a panel was found on. They are in its results folder, and never in its file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.panel.fingerprints import ProfileCodes
from mirsieve.panel.model import LockedModel
from mirsieve.study.cohort import Cohort
from mirsieve.study.samples.same_sample import profile_logs

FILE = "training_samples.npz"
_ARRAYS = ("samples", "patients", "levels", "mirnas", "logs")


@dataclass(frozen=True, eq=False)
class KnownSamples:
    """A row for each sample of a cohort that trained or recalibrated a panel."""

    samples: tuple[str, ...]
    patients: tuple[str, ...]
    levels: Floats  # (samples, markers), normalised logs
    logs: pd.DataFrame  # its `profile_logs`; no columns in a folder of release 0.2.0 or before

    @classmethod
    def of(cls, cohort: Cohort, levels: pd.DataFrame) -> Self:
        """Those of the cohort's samples that ``levels`` (samples, markers) has a row for."""
        levels = levels.sort_index()
        rows = cohort.expression.index.get_indexer(levels.index)
        return cls(
            samples=tuple(levels.index),
            patients=tuple(cohort.patients.loc[levels.index]),
            levels=levels.to_numpy(np.float64),
            logs=profile_logs(cohort.expression, cohort.scale, rows),
        )


@dataclass(frozen=True, eq=False)
class Development:
    """The cohort that trained a panel, and then any that recalibrated it."""

    cohorts: tuple[KnownSamples, ...]
    is_complete: bool  # False: some other cohort also made the panel what it is
    characteristics: pd.DataFrame | None  # of the training cohort, as text for display

    @classmethod
    def of_fit(cls, cohort: Cohort, levels: pd.DataFrame, characteristics: pd.DataFrame) -> Self:
        """From a fit's cohort and its tables of those names."""
        return cls((KnownSamples.of(cohort, levels),), True, characteristics)

    @classmethod
    def recalibrated(cls, before: Self | None, cohort: Cohort, levels: Floats) -> Self:
        """What was known ``before``, and a cohort with its markers' ``levels``."""
        added = KnownSamples.of(cohort, pd.DataFrame(levels, cohort.expression.index))
        if before is None:
            return cls((added,), False, None)
        return replace(before, cohorts=(*before.cohorts, added))

    def files(self, panel: LockedModel) -> dict[str, bytes]:
        """What a results folder holds beside this ``panel``, by name."""
        arrays: dict[str, Any] = {"panel": _key(panel), "is_complete": self.is_complete}
        for number, known in enumerate(self.cohorts):
            names = np.array(known.logs.columns, dtype=str)
            parts = known.samples, known.patients, known.levels, names, known.logs.to_numpy()
            arrays |= {f"{name}_{number}": part for name, part in zip(_ARRAYS, parts, strict=True)}
        file = BytesIO()
        np.savez(file, **arrays)
        return {FILE: file.getvalue()}

    @classmethod
    def read(cls, folder: Path, panel: LockedModel) -> Self | None:
        """None unless the folder holds the samples of this very panel. Nothing in it is run."""
        for reader in (cls._from_arrays, cls._from_tables):
            try:
                if development := reader(folder, panel):
                    return development
            except (OSError, ValueError, KeyError, EOFError, BadZipFile):
                continue
        return None

    @classmethod
    def _from_arrays(cls, folder: Path, panel: LockedModel) -> Self | None:
        with (folder / FILE).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            if stored["panel"] != _key(panel):
                return None
            cohorts = [
                _known_samples([stored[f"{name}_{number}"] for name in _ARRAYS])
                for number in range(len(stored) // len(_ARRAYS))
            ]
            return cls(tuple(cohorts), bool(stored["is_complete"]), _characteristics(folder))

    @classmethod
    def _from_tables(cls, folder: Path, panel: LockedModel) -> Self | None:
        """A folder of release 0.2.0 or before has only the markers' levels."""
        levels, predictions = (
            _table(folder / "tables/levels.csv"),
            _table(folder / "predictions.csv"),
        )
        samples, training = tuple(levels.pop("sample")), panel.training
        stored = levels.replace("", np.nan).to_numpy(np.float64)
        if stored.shape != (training.n_samples, len(panel.markers)):
            return None
        filled = np.where(np.isfinite(stored), stored, panel.standardiser.fill)
        if (np.abs(filled.mean(axis=0) - panel.standardiser.centre) >= training.deviations).any():
            return None
        patient_of = dict(zip(predictions["sample"], predictions["patient"], strict=True))
        patients = tuple(patient_of[sample] for sample in samples)
        known = KnownSamples(samples, patients, stored, logs=pd.DataFrame(index=list(samples)))
        return cls((known,), panel.recalibration is None, _characteristics(folder))


def _known_samples(arrays: Sequence[Any]) -> KnownSamples:
    samples, patients, levels, mirnas, logs = arrays
    table = pd.DataFrame(logs, samples.tolist(), mirnas.tolist())
    return KnownSamples(tuple(samples.tolist()), tuple(patients.tolist()), levels, table)


def _key(panel: LockedModel) -> str:
    """What ties a folder's samples to the panel that they made."""
    coded = (prints for prints in panel.training.fingerprints if isinstance(prints, ProfileCodes))
    parts = [*panel.markers, *(code for prints in coded for code in prints.codes)]
    return blake2b(" ".join([*parts, str(panel.training.n_samples)]).encode()).hexdigest()


def _table(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, keep_default_na=False)


def _characteristics(folder: Path) -> pd.DataFrame | None:
    file = folder / "tables/cohort.csv"
    return _table(file).set_index("characteristic") if file.is_file() else None
