"""Names for the array types that the numerical layers pass around."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile with Numba, once per installation, and let other threads run meanwhile."""
    import numba

    # Reassociation lets sums vectorise; unlike full fastmath it keeps NaN and infinity meaningful.
    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    try:
        return cast("_Function", jit(cache=True)(function))
    except RuntimeError:  # no folder is writable, as in a read-only container
        return cast("_Function", jit(cache=False)(function))
