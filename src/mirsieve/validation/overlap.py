"""Whether the patients that test a panel are others than those that trained it."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.wording import counted
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel.development import Development
from mirsieve.panel.scoring import Scored
from mirsieve.study import tcga
from mirsieve.study.cohort import Cohort
from mirsieve.study.matching import match_ids

_SAME_PERSON = 0.5  # two measurements of one person's markers correlate at least so
_FEWEST_MARKERS = 5  # to know a profile by, without its id
_MUCH_NEARER = 0.5  # than the second nearest training sample
_MOST_COMPARED = 500


@dataclass(frozen=True, eq=False)
class Overlap:
    """What is known of who trained the panel."""

    shared: Mask  # the samples of patients who did, or whose id says that they may have
    evidence: str  # how that is known, to follow "by"
    is_sure: bool  # False: nothing could be looked up, or the ids may match by coincidence

    @property
    def sure(self) -> Mask:
        """The samples of patients who are known to have trained it."""
        return self.shared & self.is_sure

    def in_words(self, *, left_out: bool) -> str:
        """``left_out`` says whether the shared samples were kept out of the test."""
        n_shared = counted(int(self.shared.sum()), "sample")
        if not self.shared.any() and self.is_sure:
            return "By their ids and profiles, none of these patients trained the panel."
        if not self.shared.any():
            return (
                f"Whether these patients trained the panel could not be checked: {self.evidence}. "
                "Give the panel in the results folder that it was saved to, which holds their ids."
            )
        if left_out:
            were = "were" if self.is_sure else "may have been"
            return (
                f"The figures leave out {n_shared} of patients who {were} in training, by "
                f"{self.evidence}."
            )
        if not self.is_sure:
            return (
                f"This may not be an external test: {n_shared} have the ids of training samples, "
                "and their markers do not show whether that is a coincidence."
            )
        return (
            f"This is not an external test: by {self.evidence}, {n_shared} of "
            f"{len(self.shared):,} come from patients who trained the panel, so the figures are "
            "flattered."
        )


def find_overlap(development: Development | None, cohort: Cohort, scored: Scored) -> Overlap:
    """By the hashes in the panel and, where they are at hand, the training samples' ids and levels.

    Two studies may both number their samples from 1, so a shared id counts unless the markers
    show that its two bearers are strangers.
    """
    shared = np.zeros(len(scored.levels), bool) if scored.seen is None else scored.seen.copy()
    evidence, is_sure = "their values", bool(shared.any())
    if development is None and not is_sure:
        evidence = "its file holds no ids, and knows a sample only by its exact values"
    if development is not None:
        certain, doubtful = _by_ids(development, cohort, scored.levels)
        if (certain & ~shared).any():
            evidence = "their ids"
        elif not shared.any() and _are_copies(scored.levels, development.levels):
            certain, evidence = ~shared, "the likeness of their profiles"
        shared |= certain
        is_sure = bool(shared.any() or not doubtful.any())
        if not is_sure:
            shared, evidence = doubtful, "their ids"
    return Overlap(cohort.patients.isin(cohort.patients[shared]).to_numpy(), evidence, is_sure)


def _by_ids(development: Development, cohort: Cohort, levels: Floats) -> tuple[Mask, Mask]:
    """The samples whose patients surely trained the panel, and those whose patients may have."""
    ids = cohort.expression.index.tolist()
    barcoded = {tcga.parse(name)[:1] for name in (*development.samples, *development.patients)}
    codes = tcga.barcodes(ids, cohort.sheet)
    certain = np.array([bool(code) and code[:1] in barcoded for code in codes])
    doubtful = np.zeros(len(ids), bool)
    if all(codes) and () not in barcoded:
        return certain, doubtful
    strata = outcome_of(cohort).strata
    for names, is_own_id in _id_columns(cohort).items():
        for theirs in dict.fromkeys([development.samples, development.patients]):
            place = {name: row for row, name in reversed(list(enumerate(theirs)))}
            same = {name: [name] for name in names if name in place}
            alike = {}
            if is_own_id and len(same) < len(place):
                alike = match_ids(set(names) - set(same), place).found
            # Apart, since ids may be alike by chance where equal ones are not.
            for matches in filter(None, (same, alike)):
                rows = [row for row, name in enumerate(names) if name in matches]
                partners = development.levels[[place[matches[names[row]][0]] for row in rows]]
                likeness, error = _likeness(levels[rows], partners, strata[rows])
                certain[rows] |= likeness > max(3.5 * error, _SAME_PERSON / 2)
                if is_own_id and matches is same:
                    doubtful[rows] |= likeness + 1.5 * error > _SAME_PERSON
    return certain, doubtful


def _id_columns(cohort: Cohort) -> dict[tuple[str, ...], bool]:
    """Whatever could name a sample or a patient, and whether it is known to."""
    varied = (column for _, column in cohort.sheet.items() if 4 * column.nunique() > len(column))
    columns = {tuple(column.fillna("").astype(str)): False for column in varied}
    if cohort.has_ids:
        columns |= {tuple(cohort.expression.index): True, tuple(cohort.patients): True}
    return columns


def _likeness(ours: Floats, theirs: Floats, strata: Ints) -> tuple[float, float]:
    """How paired rows correlate beyond what their outcome explains, and its error by chance."""
    ours, theirs = _standardised(ours, strata), _standardised(theirs, strata)
    n_free = len(ours) - len(set(strata.tolist()))
    n_markers = np.count_nonzero(ours.any(axis=0) & theirs.any(axis=0))
    if n_free < 2 or not n_markers:
        return 0.0, 1.0
    size = len(ours) * n_markers
    spread = np.sqrt(np.sum((ours.T @ ours) * (theirs.T @ theirs)) / n_free)
    return float(np.sum(ours * theirs) / size), float(spread / size)


def _are_copies(ours: Floats, theirs: Floats) -> bool:
    """Whether most samples lie much nearer to one training sample than to any other."""
    measured = np.isfinite(ours).any(axis=0)
    if measured.sum() < _FEWEST_MARKERS or min(len(ours), len(theirs)) < 10:
        return False
    new, old = (_standardised(x[:, measured], np.zeros(len(x), np.intp)) for x in (ours, theirs))
    new = new[np.argsort(new[:, 0], kind="stable")[:: -(-len(new) // _MOST_COMPARED)]]
    squares = (new**2).sum(axis=1)[:, None] - 2 * new @ old.T + (old**2).sum(axis=1)
    nearest = np.partition(squares, 1, axis=1)
    return bool(np.mean(nearest[:, 0] < _MUCH_NEARER**2 * nearest[:, 1]) > 0.5)


def _standardised(levels: Floats, groups: Ints) -> Floats:
    """About each group's mean, with 0 for a gap."""
    known = np.isfinite(levels)
    centred = np.where(known, levels, 0.0)
    for group in np.unique(groups):
        rows = groups == group
        centred[rows] -= centred[rows].sum(axis=0) / known[rows].sum(axis=0).clip(1)
    centred *= known
    unit: Floats = centred / np.maximum(centred.std(axis=0), 1e-9)
    return unit
