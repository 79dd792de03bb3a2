"""A cohort as arrays, in an order that does not depend on how its files were arranged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.words import Missing, Scale
from mirsieve.learn.clinical import Clinical
from mirsieve.learn.detection import impute_not_run
from mirsieve.learn.normalise import ABUNDANCES, PerMillion
from mirsieve.mirnas.names import are_precursors
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.study.cohort import Cohort
from mirsieve.study.values.units import not_run_in

_BLOCK = 1 << 17  # values handled at once, few enough to stay in the cache


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows are sorted by patient and columns by name. Patients and batches are codes."""

    values: Floats  # (samples, miRNAs) as stored
    names: tuple[str, ...]
    outcome: Outcome
    patients: Ints
    batches: Ints | None  # when given, samples are compared within a batch only
    origin: Ints  # each row's position in the cohort
    scale: Scale
    missing: Missing
    undetected: tuple[float, ...] = ()
    not_run: Mask | None = None  # missing values that were never measured, as against not detected
    direction_known: bool = True  # whether higher logs are known to mean more RNA
    anchored: Mask | None = None  # the rows of the study on whose platform the others were put
    clinical: Clinical = field(default_factory=dict)  # what a panel holds beside its miRNAs

    @classmethod
    def of(cls, cohort: Cohort) -> Dataset:
        """Arrange a cohort that has an outcome."""
        data = cls.arranged(
            cohort.expression.to_numpy(dtype=np.float64),
            cohort.expression.columns.tolist(),
            outcome_of(cohort),
            encode_patients(cohort),
            None if cohort.batches is None else codes_of(cohort.batches),
            scale=cohort.scale,
            missing=cohort.missing,
            undetected=cohort.undetected,
            not_run=not_run_in(cohort.not_run, cohort.expression.columns.tolist()),
        )
        if cohort.units.anchor and cohort.batches is not None:
            data = replace(
                data, anchored=(cohort.batches == cohort.units.anchor).to_numpy()[data.origin]
            )
        return replace(data, direction_known=cohort.units.direction_known)

    @classmethod
    def arranged(
        cls,
        values: Floats,
        names: Sequence[str],
        outcome: Outcome,
        patients: Ints,
        batches: Ints | None = None,
        *,
        scale: Scale,
        missing: Missing,
        undetected: tuple[float, ...],
        not_run: Mask | None = None,
    ) -> Dataset:
        """Sort arrays that are in any order."""
        # Only a patient's own samples need their values to put them in order.
        has_repeats = len(np.unique(patients)) < len(patients)
        rows = np.lexsort((digests(values) if has_repeats else patients, outcome.codes, patients))
        columns = sorted(range(len(names)), key=names.__getitem__)
        return cls(
            values=_rearranged(values, rows, columns),
            names=tuple(names[column] for column in columns),
            outcome=outcome.take(rows),
            patients=patients[rows],
            batches=None if batches is None else batches[rows],
            origin=rows,
            scale=scale,
            missing=missing,
            undetected=undetected,
            not_run=None if not_run is None else _rearranged(not_run, rows, columns),
        )

    def with_clinical(self, table: pd.DataFrame) -> Dataset:
        """With the columns of a table whose rows are in the cohort's order."""
        columns = {str(name): column.to_numpy()[self.origin] for name, column in table.items()}
        return replace(self, clinical=columns)

    def clinical_of(self, rows: Ints) -> Clinical:
        """The clinical variables of some rows."""
        return {name: values[rows] for name, values in self.clinical.items()}

    @cached_property
    def weights(self) -> Floats:
        """Each sample's share of its patient."""
        return self.outcome.weights(self.patients)

    @cached_property
    def precursors(self) -> bool:
        """Whether the table measures precursors rather than mature miRNAs."""
        return are_precursors(self.names)

    @cached_property
    def per_million(self) -> PerMillion | None:
        """What folds that normalise by totals can share; None if the values do not allow it."""
        whole = self.scale in ABUNDANCES and self.values.min() >= 0 and self.values.any()
        return PerMillion(self.values, self.scale, self.missing) if whole else None

    @cached_property
    def by_mirna(self) -> Floats:
        """The values in single precision, with each miRNA's together in memory."""
        return self.values.astype(np.float32, order="F")

    def imputed(
        self, logs: Floats, rows: Ints, columns: Ints, centre: Floats | None = None
    ) -> Floats:
        """Normalised ``logs`` of these rows and columns, neutral where a well was never run."""
        if self.not_run is None:
            return logs
        return impute_not_run(logs, self.not_run[np.ix_(rows, columns)], self.missing, centre)

    def concordance(self, scores: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Wins and pairs of ``scores`` (..., rows, scores), within any batches."""
        batches = None if self.batches is None else self.batches[rows]
        return self.outcome.take(rows).concordance(scores, self.weights[rows], batches)


def _rearranged(table: NDArray[Any], rows: Ints, columns: list[int]) -> NDArray[Any]:
    """``table[rows][:, columns]`` in C order, a block at a time to spare a second copy."""
    arranged = np.empty(table.shape, table.dtype)
    step = max(_BLOCK // len(columns), 1)
    for start in range(0, len(rows), step):
        arranged[start : start + step] = table[rows[start : start + step]].take(columns, axis=1)
    return arranged


def encode_patients(cohort: Cohort) -> Ints:
    """Number the patients in the order of their ids, or of their values where they have none."""
    codes = codes_of(cohort.patients)
    if cohort.has_ids:
        return codes
    return codes_by_values(codes, cohort.expression.to_numpy(dtype=np.float64))


def codes_by_values(patients: Ints, values: Floats) -> Ints:
    """Renumber patients, numbered from 0 without gaps, in an order that their values decide."""
    keys = np.zeros(patients.max() + 1, np.uint64)
    np.add.at(keys, patients, digests(values))
    return np.argsort(np.argsort(keys, kind="stable"))[patients]


def digests(values: Floats) -> np.ndarray[tuple[int], np.dtype[np.uint64]]:
    """A hash of each row that depends on its values but not on their order."""
    result = np.empty(len(values), np.uint64)
    step = max(_BLOCK // values.shape[1], 1)
    for start in range(0, len(values), step):
        bits = np.ascontiguousarray(values[start : start + step]).view(np.uint64)
        mixed = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        result[start : start + step] = (mixed ^ (mixed >> np.uint64(29))).sum(axis=1)
    return result


def codes_of(texts: ArrayLike | Sequence[str]) -> Ints:
    """Number the distinct texts in alphabetical order."""
    return np.unique(np.asarray(texts, dtype=str), return_inverse=True)[1]
