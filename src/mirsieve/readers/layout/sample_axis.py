"""Which of a table's columns of numbers, or rows, are samples.

What the sample sheet lists is one, and so is what has the shape of name and the values of the rest.
"""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.decisions import Decision
from mirsieve.core.wording import quoted
from mirsieve.readers.layout.summaries import (
    FEWEST_TO_MATCH,
    are_blends,
    are_statistics,
    are_sums,
    could_be_statistics,
    statistics_at_ends,
)
from mirsieve.study.headings import DIGITS, is_pooled, is_statistic, series_of
from mirsieve.study.tables import note

FEWEST_TO_JUDGE = 8  # features, for a profile to say anything
_MOST_COMPARED = 200  # features, and samples
_CHARACTER = re.compile(r"[^\W_]")


def find_samples(
    names: Sequence[str], values: Floats, listed: Collection[str]
) -> tuple[Mask, list[Decision]]:
    """For each name, with its row of ``values``, whether it is a sample; and why any is not."""
    if not values.size:
        return np.ones(len(names), dtype=bool), []
    named = np.array(names, dtype=object)
    part = values[:, :: values.shape[1] // max(20, min(_MOST_COMPARED, 100_000 // len(values))) + 1]
    part = np.where(np.isfinite(part), part, np.nan)
    folded = {name.casefold() for name in listed}
    is_listed = np.array([not name or name.casefold() in folded for name in names], dtype=bool)
    series = [series_of(name) for name in names]
    is_rider = _are_riders(names) & ~is_listed
    everyone = np.ones_like(is_listed)
    # Most tables leave little to do.
    if _are_plain_series(names, series) and not (is_rider | are_sums(part, everyone)).any():
        return everyone, []
    kin = _Kinship.of(names, series)
    is_settled = is_listed | ((kin.same_layout | (kin.same_series & ~kin.is_suspect)) & ~is_rider)
    is_usual = is_settled | ~kin.is_suspect
    by_name, by_values, is_derived = ~is_usual, ~everyone, ~everyone

    with warnings.catch_warnings(action="ignore"):  # of empty and constant samples
        if is_usual.any() and not is_settled.all():
            is_odd = 2 * is_settled.sum() > len(names) - is_rider.sum()
            usual = part[is_settled if is_odd else is_usual & ~is_rider]
            doubted = np.flatnonzero(~is_settled)
            likeness = _Likeness.of(part[doubted], usual)
            is_summary = could_be_statistics(part[doubted], usual)
            may_stay = kin.may_be_sample(part.shape[1])[doubted] & likeness.is_alike & ~is_summary
            may_stay |= (kin.same_series & ~kin.is_pooled)[doubted] & ~likeness.is_unlike
            by_name[doubted] &= ~may_stay
            if is_odd and len(usual) >= 3:
                is_derived[doubted] = are_blends(part[doubted], usual)
                is_derived[doubted] |= are_statistics(part[doubted], usual)
            is_unlike = likeness.is_unlike if is_odd else likeness.is_foreign
            by_values[doubted] = is_unlike & ~kin.is_suspect[doubted] & (len(usual) >= 3)
            if not is_odd:
                is_derived |= statistics_at_ends(part, ~by_name & ~by_values) & ~is_settled
        for rest in (is_settled, ~by_name & ~by_values):
            is_derived |= are_sums(part, rest) & ~is_listed

    decisions = []
    if (by_name := by_name & ~is_derived).any():
        decisions.append(note(f"Set aside as no samples: {quoted(dict.fromkeys(named[by_name]))}."))
    if is_derived.any():
        decisions.append(
            note(f"Set aside as a sum, mean or the like of samples: {quoted(named[is_derived])}.")
        )
    if (by_values := by_values & ~is_derived).any():
        evidence = (
            f"Set aside as unlike the samples in name and values: {quoted(named[by_values])}. "
            "To keep one as a sample, list it in the sample sheet."
        )
        decisions.append(Decision("format", evidence, sure=False))
    return ~(by_name | by_values | is_derived), decisions


def _are_riders(names: Sequence[str]) -> Mask:
    """Whether each is another name and one word more, as ``S1 SD`` is, but ``S1 after`` too."""
    spaced = [name.replace("_", " ").replace(".", " ") for name in names]
    known = set(spaced) - {""}
    return np.array(
        [name.rpartition(" ")[0] in known or name.partition(" ")[2] in known for name in spaced]
    )


def _are_plain_series(names: Sequence[str], series: Sequence[str]) -> bool:
    if len(names) > 1 and min(Counter(series).values()) < 2:
        return False
    examples = {*dict(zip(series, names, strict=True)).values(), *set(series).intersection(names)}
    return not any(is_pooled(name) or is_statistic(name) for name in examples)


@dataclass(frozen=True)
class _Kinship:
    """How each name stands to the names that raise no doubt."""

    is_suspect: Mask
    is_pooled: Mask
    same_series: Mask  # S07 among S01 and S02
    same_layout: Mask  # barcodes: as many characters between the same punctuation
    same_shape: Mask  # the same punctuation, with or without a final number
    is_elaborate: Mask  # so that the shape is unlikely to be shared by chance
    is_repeated: Mask  # SD, SD, SD are a class

    @staticmethod
    def of(names: Sequence[str], series: Sequence[str]) -> "_Kinship":
        # One name stands for a numbered series, which spares reading thousands.
        example = dict(zip(series, names, strict=True))
        judged = [
            stem if stem == name else example[stem]
            for stem, name in zip(series, names, strict=True)
        ]
        doubts = {name: (is_pooled(name), is_statistic(name)) for name in set(judged)}
        pooled, statistic = np.array([doubts[name] for name in judged], bool).reshape(-1, 2).T
        if 2 * pooled.sum() > len(names):  # "P1 mean" and "P2 mean" are all the samples there are
            pooled = np.zeros_like(pooled)
        suspect = pooled | statistic
        if {"logFC", "P.Value"} <= set(names):
            suspect |= np.isin(names, ["t", "B", "F"])  # the rest of limma's table

        def shared(keys: Sequence[Hashable]) -> Mask:
            sizes = Counter(key for key, doubt in zip(keys, suspect, strict=True) if not doubt)
            return np.asarray(np.array([sizes[key] for key in keys]) > ~suspect, dtype=bool)

        def tally(keys: Sequence[str]) -> Ints:
            sizes = Counter(keys)
            return np.array([sizes[key] for key in keys], dtype=np.intp)

        layouts = [_CHARACTER.sub("x", name) for name in names]
        marks = [layout.replace("x", "") for layout in layouts]
        numbered = [DIGITS.sub("0", name) for name in names]
        has_parts = np.array([len(each) >= 2 for each in marks], dtype=bool)
        is_elaborate = has_parts | (np.array(series, dtype=object) != np.array(names, dtype=object))
        is_bin = np.array([name.startswith("Undetermined") for name in names], dtype=bool)
        is_common = shared(layouts) | (2 * tally(layouts) > len(names))
        return _Kinship(
            is_suspect=suspect,
            is_pooled=pooled,
            same_series=shared(series) | shared(numbered),
            same_layout=is_common & has_parts & ~is_bin,
            same_shape=shared(list(zip(marks, is_elaborate.tolist(), strict=True))),
            is_elaborate=is_elaborate,
            is_repeated=tally(series) > 1,
        )

    def may_be_sample(self, n_features: int) -> Mask:
        """The suspects that their values can clear."""
        is_telling = self.is_elaborate | (n_features >= FEWEST_TO_MATCH)
        is_kin: Mask = self.is_repeated | (self.same_shape & is_telling)
        return is_kin & ~self.is_pooled


@dataclass(frozen=True)
class _Likeness:
    """How some rows of values compare with those of the usual samples."""

    is_alike: Mask
    is_unlike: Mask  # enough to set aside what also has an odd name
    is_foreign: Mask  # enough by itself

    @staticmethod
    def of(rows: Floats, usual: Floats) -> "_Likeness":
        usual = usual[:: len(usual) // _MOST_COMPARED + 1]
        ours, theirs = np.arcsinh(rows), np.arcsinh(usual)
        levels, spread = np.nanmean(theirs, axis=1), np.nanmedian(np.nanstd(theirs, axis=1))
        shift = np.nanmean(ours, axis=1) - np.nanmedian(levels)
        between = 1.5 * np.nanmedian(np.abs(levels - np.nanmedian(levels)))
        distance = np.abs(shift) / np.hypot(spread, between)
        is_sparse = 4 * np.isfinite(rows).sum(axis=1) < np.median(np.isfinite(usual).sum(axis=1))
        is_huge = shift > 9  # thousands of times the samples' values: a coordinate
        profile = np.nanmedian(usual, axis=0)
        if rows.shape[1] < FEWEST_TO_JUDGE:
            # Too few for ranks, so each value is set against its own feature's.
            apart = np.nanmedian(np.abs(ours - np.arcsinh(profile)), axis=1)
            is_near = apart < 4 * np.nanmedian(np.nanstd(theirs, axis=0))
            is_near |= rows.shape[1] < FEWEST_TO_MATCH
            return _Likeness((distance < 2) & is_near & ~is_sparse, is_huge, is_huge)

        typical = np.median(rank_agreement(usual, profile))
        disagrees = (typical > 0.7) & (rank_agreement(rows, profile) < typical - 0.5)
        has_fractions = np.nanmean(rows % 1 > 0, axis=1) > 0.5
        is_fractional = has_fractions & (np.mean(usual % 1 > 0) < 0.01)
        is_unlike = is_huge | is_sparse | is_fractional | (disagrees & (distance > 1))
        is_flat = 3 * np.nanstd(ours, axis=1) < spread
        is_apart = ((distance > 2) & (np.nanmax(rows, axis=1) > 0)) | (
            is_flat & (rows > 0).all(axis=1)
        )
        return _Likeness(
            is_alike=(distance < 1.5) & ~(is_unlike | disagrees | is_flat),
            is_unlike=is_unlike | (distance > 4),
            is_foreign=is_huge | (disagrees & is_apart),
        )


def rank_agreement(rows: Floats, profile: Floats) -> Floats:
    """The rank correlation of each row with a profile; 0 where it has none."""
    ranks = pd.DataFrame(np.vstack([profile, rows])).rank(axis=1, pct=True).to_numpy()
    centred = np.nan_to_num(ranks - np.nanmean(ranks, axis=1, keepdims=True))
    lengths = np.linalg.norm(centred, axis=1)
    agreement: Floats = centred[1:] @ centred[0] / np.maximum(lengths[1:] * lengths[0], 1e-12)
    return agreement
