"""Keep one miRNA of each set that rises and falls together."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mirsieve.core.errors import InputError
from mirsieve.learn.prune import prune_correlated
from mirsieve.study.cohort import Cohort
from mirsieve.workflows.as_given import numeric_table
from mirsieve.workflows.profiles import per_patient, preparation_notes, profiles


@dataclass(frozen=True, eq=False)
class PruneResult:
    """What pruning kept, and what stands for the rest.

    Attributes
    ----------
    cohort : Cohort
    cutoff : float
    absolute : bool
    table : DataFrame
        Indexed by ``mirna``: ``kept``; and for a dropped miRNA, ``stand_in``, the kept one that is
        most correlated with it, and their ``correlation``.
    notes : tuple[str, ...]
    """

    cohort: Cohort
    cutoff: float
    absolute: bool
    table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def kept(self) -> list[str]:
        """The names of the miRNAs kept."""
        return list(self.table.index[self.table["kept"]])


def prune(X: pd.DataFrame | ArrayLike, cutoff: float = 0.75, absolute: bool = True) -> list[Any]:
    """The miRNAs of ``X`` (samples, miRNAs) that stay once no correlation exceeds ``cutoff``.

    Of the most correlated pair, the one with the higher mean correlation to the other remaining
    miRNAs goes, and so on. Correlations are Pearson's, on the values as given, with missing values
    omitted pair by pair; unless ``absolute``, a negative one is no reason to prune. A tie keeps the
    higher mean value, then the first name, so column order is immaterial. Constant miRNAs stay.

    Parameters
    ----------
    X : DataFrame or array (samples, miRNAs)
        A table or array of numbers.
    cutoff : float, default 0.75
        The highest correlation allowed.
    absolute : bool, default True
        Whether a negative correlation counts too.

    Returns
    -------
    list
        The names, or for an array the positions, of the miRNAs kept.

    Raises
    ------
    InputError
        If there are fewer than 3 samples, or the cutoff is not from 0 to 1.

    Examples
    --------
    >>> prune(pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 2, 3, 4], "c": [1, 0, 0, 1]}))
    ['a', 'c']
    """
    table = _pruned(numeric_table(X), cutoff, absolute)
    return list(table.index[table["kept"]])


def prune_cohort(
    cohort: Cohort, *, cutoff: float = 0.75, absolute: bool = True, as_stored: bool = False
) -> PruneResult:
    """Prune a cohort's miRNAs, normalised as `fit` does and with each patient once in a class.

    Parameters
    ----------
    cohort : Cohort
        Samples, from `load`.
    cutoff : float, default 0.75
        The highest correlation allowed.
    absolute : bool, default True
        Whether a negative correlation counts too.
    as_stored : bool, default False
        Use the values as they are, and count every sample of a patient.

    Returns
    -------
    PruneResult
        The miRNAs ``kept``, and in ``table`` which of them stands for each of the others.

    Raises
    ------
    InputError
        If there are fewer than 3 samples, or the cutoff is not from 0 to 1.
    """
    values = profiles(cohort, as_stored=as_stored)
    if not as_stored:
        values = per_patient(values, cohort.patients, cohort.labels)
    notes = preparation_notes(cohort, values, as_stored=as_stored)
    return PruneResult(cohort, cutoff, absolute, _pruned(values, cutoff, absolute), tuple(notes))


def _pruned(values: pd.DataFrame, cutoff: float, absolute: bool) -> pd.DataFrame:
    if not 0 <= cutoff <= 1:
        raise InputError(f"The cutoff is a correlation, from 0 to 1, not {cutoff:g}. Try 0.75.")
    if len(values) < 3:
        raise InputError(f"Pruning needs at least 3 independent samples, not {len(values)}.")
    names = values.columns.rename("mirna")
    alphabetical = np.unique(names.to_numpy(dtype=str), return_inverse=True)[1]
    pruning = prune_correlated(values.to_numpy(), cutoff, absolute, precedence=alphabetical)
    return pd.DataFrame(
        {
            "kept": pruning.kept,
            "stand_in": names[pruning.stand_in].where(~pruning.kept),
            "correlation": np.where(pruning.kept, np.nan, pruning.correlation.round(8)),
        },
        index=names,
    )
