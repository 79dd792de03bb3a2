"""Results as the plain values of a JSON file."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """What JSON can hold, with None for NaN.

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
