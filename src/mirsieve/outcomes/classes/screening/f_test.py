"""What the tests that rest on a ratio of variances share."""

import numpy as np
from scipy import special

from mirsieve.core.arrays import Floats


def signed_root(squared: Floats, means: Floats) -> Floats:
    """For two classes, the t or z whose square is given; for more, the statistic as it is."""
    return np.copysign(np.sqrt(squared), means[1] - means[0]) if len(means) == 2 else squared


def f_tail(f: Floats, above: Floats, below: Floats) -> Floats:
    """The chance of a larger F with these degrees of freedom."""
    return np.asarray(special.fdtrc(above, below, f), dtype=np.float64)
