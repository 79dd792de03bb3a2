"""A cohort's values, made ready for describing it. Nothing here is used to estimate accuracy."""

from __future__ import annotations

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import NORMALISED, Normalisation
from mirsieve.core.wording import counted
from mirsieve.learn.detection import detected, least_detection
from mirsieve.learn.normalise import normalised_levels
from mirsieve.study.cohort import Cohort
from mirsieve.study.values.units import not_run_in


def profiles(
    cohort: Cohort, *, as_stored: bool = False, method: Normalisation | None = None
) -> pd.DataFrame:
    """Samples x detected, varying miRNAs; by default normalised as `fit` does.

    Values are logs on which higher means more RNA, and NaN where `fit` would impute.
    With ``as_stored`` they are left as they are, and only constant miRNAs are dropped.
    """
    table = cohort.expression
    values = stored = table.to_numpy(dtype=np.float64)
    keep = np.ones(stored.shape[1], dtype=np.bool_)
    if not as_stored:
        rarest = 1.0 if cohort.labels is None else cohort.labels.value_counts(normalize=True).min()
        keep = detected(stored, cohort.scale, cohort.missing, least_detection(rarest))
        values = _normalised(cohort, method)
        if (not_run := not_run_in(cohort.not_run, table.columns.tolist())) is not None:
            values[not_run] = np.nan
    keep = keep & (np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0))
    if not keep.any():
        raise InputError(
            f"None of the {counted(len(keep), 'miRNA')} is detected and varies between samples. "
            "Check with `inspect` that the table and its scale were read as you meant."
        )
    return pd.DataFrame(values[:, keep], index=table.index, columns=table.columns[keep])


def _normalised(cohort: Cohort, method: Normalisation | None) -> Floats:
    """Log levels of the miRNAs, against the table's usual controls where the method uses them."""
    mirnas = np.arange(cohort.expression.shape[1])
    usual = cohort.usual_references if method in (None, "reference") else []
    if method == "reference" and not usual:
        raise InputError(
            "The table has no control, such as U6, to measure against. Choose another `normalise=`."
        )
    values = cohort.with_controls(usual).expression.to_numpy(dtype=np.float64)
    references = range(len(mirnas), values.shape[1])
    filled = cohort.missing == "low"
    return normalised_levels(
        values,
        mirnas,
        cohort.scale,
        cohort.missing,
        method=method,
        references=references,
        filled=filled,
    )


def per_patient(
    values: pd.DataFrame, patients: pd.Series[str], labels: pd.Series[str] | None = None
) -> pd.DataFrame:
    """Count each patient once in each class, by the mean of their samples in it.

    The three arguments have the same rows. The result is indexed by the first sample of each mean,
    so ``labels[result.index]`` and ``patients[result.index]`` describe its rows.

    >>> values = pd.DataFrame({"miR-21": [1.0, 3.0, 7.0]}, index=["a1", "a2", "b1"])
    >>> per_patient(values, pd.Series(["a", "a", "b"], index=values.index))
        miR-21
    a1     2.0
    b1     7.0
    """
    keys = [np.asarray(key) for key in (patients, labels) if key is not None]
    groups = values.groupby(keys, sort=False)
    if groups.ngroups == len(values):
        return values
    # The mean of equal values can be off by a rounding error, which would pass for variation.
    means = groups.mean().clip(groups.min(), groups.max())
    return means.set_axis(values.index[groups.cumcount().to_numpy() == 0])


def preparation_notes(
    cohort: Cohort, values: pd.DataFrame, *, as_stored: bool, method: Normalisation | None = None
) -> list[str]:
    """Say in sentences how ``values`` came from the cohort, by `profiles` and `per_patient`."""
    n_samples, n_mirnas = cohort.expression.shape
    notes = [
        "Values were used as stored."
        if as_stored
        else f"Values were {NORMALISED[method] if method else 'normalised'}, and compared as logs."
    ]
    if lost := n_mirnas - values.shape[1]:
        why = "constant" if as_stored else "undetected or constant"
        notes.append(f"Left out as {why}: {lost:,} of {counted(n_mirnas, 'miRNA')}.")
    if len(values) < n_samples and cohort.patients.nunique() < n_samples:
        notes.append(
            f"With each patient once in a class, {n_samples:,} samples count as {len(values):,}."
        )
    return notes
