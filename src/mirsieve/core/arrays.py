"""NumPy helpers for every layer: array types, compiling with Numba, and conversion to JSON."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile with Numba, once per installation, and let other threads run meanwhile."""
    # Reassociation lets sums vectorise; unlike full fastmath it keeps NaN and infinity meaningful.
    return _compiled(function, {"reassoc", "contract"})


def compiled_in_order(function: _Function) -> _Function:
    """The same, with arithmetic in the order written.

    Where compiled functions call one another, reassociation can round differently in the process
    that compiles them and in those that load them, which would change a panel's hash.
    """
    return _compiled(function, False)


def _compiled(function: _Function, fastmath: set[str] | bool) -> _Function:
    import numba

    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        return cast("_Function", jit(cache=True)(function))
    except RuntimeError:  # no folder is writable, as in a read-only container
        return cast("_Function", jit(cache=False)(function))


def awaits_compiling(function: Callable[..., object]) -> bool:
    """Whether a `compiled` function has a cache on disk, but has not been put there yet."""
    folder = function.stats.cache_path if hasattr(function, "stats") else None
    return folder is not None and not any(Path(folder).glob(f"*.{function.__name__}-*.nbi"))


def plain(value: Any) -> Any:
    """A value as the dicts, lists and numbers that JSON can hold, with None for NaN.

    >>> plain({"a": (np.int64(1), np.nan)})
    {'a': [1, None]}
    """
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_bytes(summary: Mapping[str, object]) -> bytes:
    """A summary as a JSON file."""
    return (json.dumps(plain(summary), indent=2, allow_nan=False) + "\n").encode()
