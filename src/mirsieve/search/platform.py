"""Platform transfer: what an unlabelled table says of the platform that will measure a panel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.learn.detection import detected
from mirsieve.learn.normalise import normalised_levels
from mirsieve.loading import load
from mirsieve.mirnas import match_mirnas, typical_abundance
from mirsieve.panel.fingerprints import ProfileCodes, fingerprints_of
from mirsieve.search.dataset import digests, encode_patients
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs
from mirsieve.study.files.records import Source

DETECTION = 0.5  # the share of its samples in which the platform must find a miRNA
_ANCHORS = 200  # the most abundant miRNAs, with which correlations are compared
_LEAST_RELIABILITY = 0.5  # set by trial on the benchmark data; near 0, some transfers lost 0.1
_FEWEST_SAMPLES = 3  # to show that a miRNA varies


@dataclass(frozen=True, eq=False)
class Platform:
    """The training table's miRNAs that the other table measures, and how it measures them."""

    columns: Ints  # of the training table, rising
    anchors: Ints  # of the training table
    correlations: Floats  # (columns, anchors)
    n_samples: int
    sources: tuple[Source, ...]
    fingerprints: tuple[ProfileCodes, ...]  # so that a panel can say that this table guided it

    @classmethod
    def of(cls, table: Inputs | Cohort, names: Sequence[str]) -> Platform:
        """Match a table's miRNAs to the training table's ``names``."""
        other = table if isinstance(table, Cohort) else _load_platform(table)
        expression = other.expression.sort_index(axis=1)
        values = expression.to_numpy(dtype=np.float64)
        usable = np.flatnonzero(detected(values, other.scale, other.missing, DETECTION))
        logs = normalised_levels(values, usable, other.scale, other.missing)
        if len(logs) >= _FEWEST_SAMPLES:
            varies = np.ptp(logs, axis=0) > 0
            usable, logs = usable[varies], logs[:, varies]
        measured = {name: position for position, name in enumerate(expression.columns[usable])}
        shared = _shared_columns(names, expression.columns.tolist(), measured)
        if not shared:
            raise InputError(
                f"The table of `platform=` detects none of these miRNAs in half of its "
                f"{counted(len(values), 'sample')}. Its names look like "
                f"{quoted(expression.columns[:3])}, and the training table's like "
                f"{quoted(names[:3])}. Give a table of the same species, named as in miRBase.",
                option="platform",
            )
        columns, logs = np.array(list(shared)), logs[:, list(shared.values())]
        abundant = np.sort(np.argsort(-logs.mean(axis=0), kind="stable")[:_ANCHORS])
        return cls(
            columns=columns,
            anchors=columns[abundant],
            correlations=_correlations(logs, abundant),
            n_samples=len(logs),
            sources=other.sources,
            fingerprints=_fingerprints(other),
        )

    def reliability(self, columns: Ints, x: Floats) -> Floats:
        """A factor on the quality of each of a fold's ``columns``, from its training rows ``x``.

        A miRNA that is the same thing on both platforms correlates alike with the others, whereas
        a dead probe or the wrong arm does not. Agreement is the cosine of its two sets of
        correlations. A good marker that goes with few others also agrees little, so the factor
        spans only 0.5 to 1.5.
        """
        known = np.flatnonzero(np.isin(columns, self.columns))
        agreement = np.ones(len(columns))
        if len(known):
            there = self.columns.searchsorted(columns[known])
            _, here, anchors = np.intersect1d(columns[known], self.anchors, return_indices=True)
            ours, theirs = _correlations(x[:, known], here), self.correlations[there][:, anchors]
            lengths = np.sqrt(np.vecdot(ours, ours) * np.vecdot(theirs, theirs)) + 1e-9
            # Agreement within its own error of 0 says little, so it is lifted by that error.
            error = 1 / np.sqrt(max(min(self.n_samples, len(anchors)), 1))
            agreement[known] = np.maximum(np.vecdot(ours, theirs) / lengths, 0) + error
        return _LEAST_RELIABILITY + np.minimum(agreement, 1)


def _fingerprints(other: Cohort) -> tuple[ProfileCodes, ...]:
    """Codes by which a panel can recognise the samples of the table that guided it."""
    data = other.expression.sort_index(axis=1)
    values, patients = data.to_numpy(dtype=np.float64), encode_patients(other)
    rows = np.lexsort((digests(values), patients))  # an order that does not depend on the file's
    names = data.columns.tolist()
    return fingerprints_of(names, values[rows], other.scale, patients[rows], use="platform")


def _load_platform(table: Inputs) -> Cohort:
    try:
        return load(table)
    except InputError as error:
        raise InputError(
            f"Cannot use the table of `platform=`, which is read with no options. {error}",
            option="platform",
        ) from error


def _shared_columns(
    names: Sequence[str], theirs: list[str], measured: dict[str, int]
) -> dict[int, int]:
    """Map columns of the training table to positions among the platform's ``measured`` miRNAs.

    Precursors of one miRNA would be one assay there, so only the usually most abundant stays.
    """
    matches, usual = match_mirnas(names, theirs, near=True), np.nan_to_num(typical_abundance(names))
    ours: dict[int, int] = {}
    for column in np.argsort(-usual, kind="stable").tolist():
        if (match := matches.get(names[column])) and match.name in measured:
            ours.setdefault(measured[match.name], column)
    return dict(sorted((column, position) for position, column in ours.items()))


def _correlations(logs: Floats, anchors: Ints) -> Floats:
    """Correlate each miRNA with each anchor but itself, after centring each sample."""
    deviations = logs - logs.mean(axis=0)
    deviations -= deviations.mean(axis=1, keepdims=True)
    deviations /= np.linalg.norm(deviations, axis=0) + 1e-9
    correlations: Floats = deviations.T @ deviations[:, anchors]
    correlations[anchors, np.arange(len(anchors))] = 0
    return correlations
