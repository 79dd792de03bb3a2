"""Whether the patients that test a panel are others than those that trained or recalibrated it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.wording import counted, listed
from mirsieve.mirnas import match_mirnas
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel.development import KnownSamples
from mirsieve.panel.fingerprints import recognised
from mirsieve.panel.panel import Panel
from mirsieve.panel.scoring import Scored
from mirsieve.study import tcga
from mirsieve.study.cohort import Cohort
from mirsieve.study.samples.matching import match_ids
from mirsieve.study.samples.same_sample import (
    ENOUGH_MIRNAS,
    Profiles,
    as_logs,
    column_means,
    departures,
    match_samples,
    profile_columns,
)

_SAME_PERSON = 0.5  # two measurements of one person's miRNAs correlate at least so
# Standard errors of that correlation. Many columns are tried, so to confirm takes more.
_ERRORS_TO_CONFIRM, _ERRORS_TO_REFUTE = 3.5, 1.5

# Why an overlap could not be checked.
_NO_FOLDER = (
    "the panel's file knows a sample only if it is nearly unchanged. Give the panel in the results "
    "folder that it was saved to"
)
_NO_FIRST_FOLDER = (
    "the panel was recalibrated apart from the results folder of its fit, so it knows a sample of "
    "that fit only if it is nearly unchanged"
)
_OLD_FOLDER = (
    "the results folder holds only their ids and the panel's own markers, by which a sample that "
    "was renamed and measured again may be missed. Fit again for a folder that holds their profiles"
)
_TOO_LITTLE = (
    f"it takes {ENOUGH_MIRNAS} of the training samples' abundant miRNAs, and 10 training patients, "
    "to recognise a sample that was renamed and measured again"
)
_WEAK_MATCHES = "those that did match only weakly, so others may have been missed"


@dataclass(frozen=True, eq=False)
class Overlap:
    """For each sample, what is known of whether its patient trained or recalibrated the panel."""

    sure: Mask  # they did
    possible: Mask  # something suggests that they did, but does not settle it
    checked: Mask  # a test ran that could have shown it
    guided: Mask  # the sample was in the table of `platform=`, which is read without outcomes
    evidence: str  # for those that are sure or possible, to follow "by"
    obstacle: str  # why some were not checked

    @property
    def shared(self) -> Mask:
        """The samples to leave out of an external test."""
        return self.sure | self.possible

    @property
    def is_sure(self) -> bool:
        """Whether some are known to be shared, or all are known not to be."""
        return bool(self.sure.any() or (self.checked & ~self.possible).all())

    def external(self, rows: Ints) -> bool | None:
        """Whether none of these samples' patients trained the panel; None if that is not known."""
        if self.sure[rows].any():
            return False
        return True if (self.checked & ~self.possible)[rows].all() else None

    def in_words(self, *, left_out: bool) -> str:
        """``left_out`` says whether the shared samples were kept out of the test."""
        return " ".join(self._sentences(left_out))

    def _sentences(self, left_out: bool) -> Iterator[str]:
        unchecked, others = ~self.checked & ~self.shared, "these patients"
        if self.shared.any():
            yield self._of_shared(left_out)
            others = "the other patients"
        elif not unchecked.any():
            yield "By their ids and profiles, none of these patients trained the panel."
        if unchecked.any() and (left_out or not self.shared.any()):
            if unchecked.sum() < (~self.shared).sum():
                others = f"the patients of {counted(int(unchecked.sum()), 'sample')}"
            yield f"Whether {others} trained the panel could not be checked: {self.obstacle}."
        if self.guided.any():
            yield (
                f"{self.guided.sum():,} of these {len(self.guided):,} samples guided the choice of "
                "miRNAs through `platform=`. Their outcomes were not read, but the panel may suit "
                "this table better than the next from the same platform."
            )

    def _of_shared(self, left_out: bool) -> str:
        n_shared = counted(int(self.shared.sum()), "sample")
        if left_out:
            were = "were"
            if self.possible.any():
                were = "were or may have been" if self.sure.any() else "may have been"
            return (
                f"The figures leave out {n_shared} of patients who {were} in training, by "
                f"{self.evidence}."
            )
        if not self.sure.any():
            return (
                f"This may not be an external test: {n_shared} have the ids of training samples, "
                "and their values do not show whether that is a coincidence."
            )
        at_least = "" if (self.checked & ~self.possible).all() else "at least "
        return (
            f"This is not an external test: by {self.evidence}, {at_least}"
            f"{counted(int(self.sure.sum()), 'sample')} of {len(self.sure):,} come from patients "
            "who trained the panel, so the figures are flattered."
        )


def find_overlap(panel: Panel, cohort: Cohort, scored: Scored) -> Overlap:
    """Find the samples whose patients trained or recalibrated the panel.

    Every test is run on every sample: the panel's fingerprints and, where its results folder is at
    hand, the profiles and ids of each cohort that made it.
    """
    development = panel.development()
    by_values, by_ids, possible = np.zeros((3, len(scored.levels)), bool)
    if scored.seen is not None:
        by_values |= scored.seen
    checked = np.full(len(by_values), development is not None and development.is_complete)
    obstacle = _NO_FOLDER if development is None else _NO_FIRST_FOLDER
    for known in development.cohorts if development else ():
        new, old = _comparable(known, cohort, scored.levels)
        matches = match_samples(new, old, np.unique(known.patients, return_inverse=True)[1])
        by_barcode, all_have_barcodes = _by_barcodes(known, cohort)
        by_values |= matches.same
        by_ids |= by_barcode
        if all_have_barcodes and not (matches.same & ~by_barcode).any():
            continue
        confirmed, unsettled = _by_ids(known, cohort, new, old)
        by_ids |= confirmed
        possible |= unsettled | matches.probable
        if (checked & ~matches.checked).any():
            obstacle = _OLD_FOLDER if known.logs.empty else _TOO_LITTLE
            obstacle = _WEAK_MATCHES if matches.are_weak else obstacle
        checked &= matches.checked

    sure = _with_same_patient(by_values | by_ids, cohort)
    kinds = {"profiles": by_values.any(), "ids": (by_ids & ~by_values).any() or not sure.any()}
    guided = recognised(panel.training.fingerprints, cohort.expression, cohort.scale, "platform")
    return Overlap(
        sure=sure,
        possible=_with_same_patient(possible, cohort) & ~sure,
        checked=checked | sure,
        guided=np.zeros(len(sure), bool) if guided is None else guided,
        evidence=f"their {listed([kind for kind, is_used in kinds.items() if is_used])}",
        obstacle=obstacle,
    )


def _with_same_patient(samples: Mask, cohort: Cohort) -> Mask:
    return cohort.patients.isin(cohort.patients[samples]).to_numpy()


def _comparable(known: KnownSamples, cohort: Cohort, levels: Floats) -> tuple[Profiles, Profiles]:
    """The new and the known samples' logs of the same miRNAs: abundant ones, or the markers."""
    matches = match_mirnas(known.logs.columns, cohort.expression.columns, near=True)
    # Several precursors may match one mature miRNA. The most abundant, which is first, is used.
    known_name = {matches[name].name: name for name in known.logs.columns[::-1] if name in matches}
    table = cohort.expression[sorted(known_name)]
    table = table.iloc[:, np.sort(profile_columns(table.to_numpy(), cohort.scale))]
    markers = np.isfinite(levels).any(axis=0) & np.isfinite(known.levels).any(axis=0)
    if table.shape[1] < ENOUGH_MIRNAS and table.shape[1] <= markers.sum():
        return levels[:, markers].astype(np.float32), known.levels[:, markers].astype(np.float32)
    old = known.logs[[known_name[name] for name in table.columns]].to_numpy()
    new = as_logs(table.to_numpy(), cohort.scale)
    return _without_overall_level(new), _without_overall_level(old)


def _without_overall_level(logs: Profiles) -> Profiles:
    """Each sample's depth or brightness is taken off, as it has been off the markers' levels."""
    usual = column_means(logs)
    return np.where(np.isfinite(logs), departures(logs, usual) + usual, np.nan).astype(np.float32)


def _by_barcodes(known: KnownSamples, cohort: Cohort) -> tuple[Mask, bool]:
    """The samples of the known TCGA patients, and whether everyone on both sides has a barcode."""
    patients = {tcga.parse(name)[:1] for name in (*known.samples, *known.patients)}
    codes = tcga.barcodes(cohort.expression.index.tolist(), cohort.sheet)
    shared = np.array([bool(code) and code[:1] in patients for code in codes])
    return shared, all(codes) and () not in patients


def _by_ids(known: KnownSamples, cohort: Cohort, new: Profiles, old: Profiles) -> tuple[Mask, Mask]:
    """The samples whose ids surely name known patients, and those whose ids may.

    Two studies may both number their samples from 1, so a shared id counts unless the values show
    that its two bearers are unrelated.
    """
    confirmed, unsettled = np.zeros((2, len(new)), bool)
    strata = outcome_of(cohort).strata
    for names, is_id in _id_columns(cohort).items():
        for known_ids in dict.fromkeys([known.samples, known.patients]):
            place = {name: row for row, name in reversed(list(enumerate(known_ids)))}
            equal = {name: [name] for name in names if name in place}
            alike = {}
            if is_id and len(equal) < len(place):
                alike = match_ids(set(names) - set(equal), place).found
            # Apart, since ids may be alike by chance where equal ones are not.
            for matches in filter(None, (equal, alike)):
                rows = [row for row, name in enumerate(names) if name in matches]
                partners = old[[place[matches[names[row]][0]] for row in rows]]
                correlation, error = _paired_correlation(new[rows], partners, strata[rows])
                confirmed[rows] |= correlation > max(_ERRORS_TO_CONFIRM * error, _SAME_PERSON / 2)
                if is_id and matches is equal:
                    unsettled[rows] |= correlation + _ERRORS_TO_REFUTE * error > _SAME_PERSON
    return confirmed, unsettled


def _id_columns(cohort: Cohort) -> dict[tuple[str, ...], bool]:
    """Whatever could name a sample or a patient, and whether it is known to."""
    varied = (column for _, column in cohort.sheet.items() if 4 * column.nunique() > len(column))
    columns = {tuple(column.fillna("").astype(str)): False for column in varied}
    if cohort.has_ids:
        columns |= {tuple(cohort.expression.index): True, tuple(cohort.patients): True}
    return columns


def _paired_correlation(new: Profiles, old: Profiles, strata: Ints) -> tuple[float, float]:
    """How paired rows correlate beyond what their outcome explains, and its error by chance."""
    first, second = _standardised(new, strata), _standardised(old, strata)
    n_free = len(first) - len(set(strata.tolist()))
    n_mirnas = np.count_nonzero(first.any(axis=0) & second.any(axis=0))
    if n_free < 2 or not n_mirnas:
        return 0.0, 1.0
    size = len(first) * n_mirnas
    spread = np.sqrt(np.sum((first.T @ first) * (second.T @ second)) / n_free)
    return float(np.sum(first * second) / size), float(spread / size)


def _standardised(logs: Profiles, groups: Ints) -> Floats:
    """Standard scores about each group's mean, with 0 for a missing value."""
    known = np.isfinite(logs)
    centred = np.where(known, logs, 0).astype(np.float64)
    for group in np.unique(groups):
        rows = groups == group
        centred[rows] -= centred[rows].sum(axis=0) / known[rows].sum(axis=0).clip(1)
    centred *= known
    unit: Floats = centred / np.maximum(centred.std(axis=0), 1e-9)
    return unit
