import numba.core.caching
import numpy as np

from mirsieve.core.arrays import compiled


def total(values):
    return values.sum()


def test_a_kernel_compiles_where_no_folder_can_hold_its_cache(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiled(total)(np.arange(4.0)) == 6
