"""What is needed to repeat a run."""

from __future__ import annotations

import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import pandas as pd

from mirsieve.core.version import __version__
from mirsieve.study.cohort import Cohort
from mirsieve.study.tables import Source

_LIBRARIES = ("numpy", "scipy", "pandas", "numba")


@dataclass(frozen=True)
class Provenance:
    """The inputs with their hashes, the software, and the options."""

    inputs: tuple[Source, ...]
    versions: Mapping[str, str]
    seed: int
    options: Mapping[str, object]  # plain values; of the recipe's, only those that were given

    @classmethod
    def of(
        cls, sources: tuple[Source, ...], seed: int, options: Mapping[str, object]
    ) -> Provenance:
        """Record a run on this computer."""
        versions = {"mirsieve": __version__, "python": platform.python_version()}
        versions |= {name: import_module(name).__version__ for name in _LIBRARIES}
        return cls(
            sources,
            versions,
            int(seed),
            {k: _plain(v) for k, v in options.items()},
        )


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        value = value.tolist()
    if isinstance(value, pd.DataFrame | Cohort):
        table = value.expression if isinstance(value, Cohort) else value
        return "a table of {:,} x {:,}".format(*table.shape)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(getattr(value, "title", value))
