"""Choosing stable miRNAs to measure a panel against, where no library total exists."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Missing, Scale
from mirsieve.learn.detection import detected
from mirsieve.learn.normalise import learn_normaliser
from mirsieve.mirnas import columns_of
from mirsieve.mirnas.abundance import RED_CELL, known_followers

N_REFERENCES = 2
RELIABLE_DETECTION = 0.95  # the share of samples that must detect a member of an assay panel
_DUPLICATE_CORRELATION = 0.95  # the correlation from which two miRNAs are one
_RED_CELL_CORRELATION = 0.5  # the least, with the red cells' own miRNA, if beyond chance


@dataclass(frozen=True, eq=False)
class ReferenceCandidates:
    """Columns that could serve as references, with what is needed to rank them."""

    columns: Ints
    logs: Floats  # (samples, columns), about the mean of all reliably detected miRNAs
    follow_red_cells: Mask  # by report or, in these samples, by correlation

    def best(self, most: int) -> Ints:
        """The steadiest columns, with those last that are scarce or follow red cells.

        Haemolysis would move every marker through such a reference, and in tissue so would blood.
        """
        level, variance = np.nanmean(self.logs, axis=0), np.nanvar(self.logs, axis=0)
        scarce = np.isnan(self.logs).any(axis=0) | (level < np.median(level))
        order = np.lexsort((variance, scarce, self.follow_red_cells))[: 10 * most]
        units = _unit_length(self.logs[:, order])
        # Sister miRNAs share their reads, and the second of them would steady nothing.
        repeats = np.triu(units.T @ units > _DUPLICATE_CORRELATION, 1).any(axis=0)
        return self.columns[order[np.argsort(repeats, kind="stable")[:most]]]


def as_references(
    values: Floats,
    scale: Scale,
    missing: Missing,
    reliable: Ints,
    columns: Ints,
    names: tuple[str, ...] = (),
) -> ReferenceCandidates:
    """Measure ``columns`` against the ``reliable`` ones, whatever amount of a sample was loaded."""
    normaliser = learn_normaliser(values, scale, missing, "reference", reliable.tolist())
    logs = normaliser.apply(values, columns)
    reported, red_cell = _red_cell_columns(names)
    follow = np.isin(columns, reported)
    if len(measured := np.intersect1d(red_cell, reliable)):
        red_cell_logs = normaliser.apply(values, measured[:1])
        correlations = (_unit_length(red_cell_logs).T @ _unit_length(logs))[0]
        follow |= correlations > max(_RED_CELL_CORRELATION, 3 / np.sqrt(len(values)))
    return ReferenceCandidates(columns, logs, follow)


@lru_cache(maxsize=4)
def _red_cell_columns(names: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """The columns of miRNAs reported to rise with haemolysis, and of the red cells' own."""
    reported, red_cell = known_followers(names), columns_of(RED_CELL, names)
    return [names.index(name) for name in reported], [names.index(name) for name in red_cell]


def _unit_length(logs: Floats) -> Floats:
    """Centre each column and scale it to length 1, so that products are correlations."""
    centred = np.nan_to_num(logs - np.nanmean(logs, axis=0))
    return np.asarray(centred / np.linalg.norm(centred, axis=0).clip(1e-9))


def stable_references(
    values: Floats, scale: Scale, missing: Missing, allowed: Ints, names: tuple[str, ...] = ()
) -> Ints:
    """The best of the ``allowed`` columns that are reliably detected."""
    reliable = np.flatnonzero(detected(values, scale, missing, RELIABLE_DETECTION))
    pool = np.intersect1d(reliable, allowed)
    if len(pool) <= N_REFERENCES:
        raise InputError(
            f"Only {len(pool)} of the miRNAs are detected in {RELIABLE_DETECTION:.0%} of the "
            f"samples, too few to choose {N_REFERENCES} references and a marker from. Name the "
            "references with `references=`."
        )
    return np.sort(as_references(values, scale, missing, reliable, pool, names).best(N_REFERENCES))
