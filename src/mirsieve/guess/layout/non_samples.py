"""Which of a table's columns of numbers, or rows, are no samples of their own.

Statistics and blanks: what the sample sheet lists is a sample, and so is what is named like the
others. Anything else goes only if it is computed from the samples, is named as a statistic, or is
far from them all.

Further measures: a sample may have several columns, such as a count and an RPM. Read as samples,
they would put one sample on both sides of a split.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.wording import counted, quoted
from mirsieve.guess.layout.draft import Draft
from mirsieve.guess.layout.headings import (
    NO_MEASURE,
    is_pooled,
    is_statistic,
    measure_rank,
    series_of,
)
from mirsieve.guess.statistics import (
    FEWEST_TO_JUDGE,
    evenly_spaced,
    rank_correlations,
)
from mirsieve.study.cells.text import Texts, heading_words, is_text, mirna_share
from mirsieve.study.files.header import DIGITS

# The thresholds in this file were set by trial on public and simulated tables.
MOST_COMPARED = 200  # miRNAs, and samples; more would only take longer
_FEWEST_TO_MATCH = 5  # miRNAs, for equal values to be no chance
_MOST_AT_AN_END = 6  # a sum, mean, median, deviation, minimum and maximum
_CHARACTER = re.compile(r"[^\W_]")

_COMPUTED = "a sum, mean or the like of the samples"
_BY_NAME = "a statistic, a fact about the miRNAs or a blank, going by the name"
_UNLIKE = "unlike the samples in both name and values"


_MOST_MEASURES = 12  # columns for one sample; an Illumina report has up to eight
_SEPARATORS = re.compile(r"[-._ :(]+")
_Families = dict[str, dict[str, int]]  # for each pattern, the column of each id


# Statistics and blanks


@dataclass(frozen=True)
class _Names:
    """What the names along the sample axis suggest, before any value is read."""

    names: Sequence[str]
    is_listed: Mask  # in the sample sheet, or blank
    is_average: Mask  # named as an average or a leftover bin
    is_suspect: Mask  # named as that or as any other statistic
    in_series: Mask  # numbered like a name that is no suspect
    is_extension: Mask  # another name and one word more
    is_sample: Mask  # listed, or named like the others

    @classmethod
    def of(cls, names: Sequence[str], listed: Collection[str]) -> "_Names":
        folded = {name.casefold() for name in listed}
        is_listed = np.array([not name or name.casefold() in folded for name in names], dtype=bool)
        is_average, is_suspect = _suspects(names)
        in_series = _shared([series_of(name) for name in names], is_suspect)
        in_series |= _shared([DIGITS.sub("0", name) for name in names], is_suspect)
        is_like_others = in_series & ~is_suspect
        if not is_like_others.all():
            is_like_others |= _are_barcodes(names, is_suspect)
        is_extension = _extend_others(names)
        is_sample = is_listed | (is_like_others & ~is_extension)
        return cls(names, is_listed, is_average, is_suspect, in_series, is_extension, is_sample)


def find_non_samples(
    draft: Draft, names: Sequence[str], read_values: Callable[[], Floats], listed: Collection[str]
) -> Mask:
    """Whether each name is no sample. ``read_values`` gives a row for each, if needed."""
    named = _Names.of(names, listed)
    # A total may be named like a sample, but hardly in a long or a very large table.
    may_hide_total = draft.layout.shape != "long" and len(names) <= MOST_COMPARED
    is_settled = named.is_listed.all() or (named.is_sample.all() and not may_hide_total)
    if is_settled or not (values := read_values()).size:
        return np.zeros(len(names), dtype=bool)

    values = np.where(np.isfinite(values), values, np.nan)
    with warnings.catch_warnings(action="ignore"):  # of empty and constant samples
        reasons = _reasons(named, values)
        is_sum = _are_sums(values, named.is_sample) | _are_sums(values, reasons == "")
        reasons[is_sum & ~named.is_listed] = _COMPUTED
    for reason in sorted(set(reasons) - {""}):
        shown = quoted(dict.fromkeys(compress(names, reasons == reason)))
        is_known = reason != _UNLIKE or named.is_listed.any()  # unlisted, it would not have joined
        (draft.evidence if is_known else draft.warnings).append(f"Set aside as {reason}: {shown}.")
    return np.asarray(reasons != "")


def _reasons(named: _Names, values: Floats) -> Texts:
    """The reason why each is no sample, or an empty text."""
    is_open = ~named.is_sample
    reasons = np.where(named.is_suspect & is_open, _BY_NAME, "").astype(object)
    # Where most are known to be samples, the rest are compared with them alone.
    are_most_known = 2 * named.is_sample.sum() > np.count_nonzero(~named.is_extension)
    is_plain = ~named.is_suspect & ~named.is_extension
    usual = values[named.is_sample if are_most_known else named.is_sample | is_plain]
    if not is_open.any() or not len(usual):
        return reasons

    is_alike, is_unlike, is_foreign = _compared(values, usual)
    reasons[_are_cleared(named, values, usual, is_alike, is_unlike)] = ""
    if len(usual) >= 3:
        is_apart = is_unlike if are_most_known else is_foreign
        reasons[is_open & ~named.is_suspect & is_apart] = _UNLIKE
    if not are_most_known:
        reasons[is_open & _statistics_at_ends(values, reasons == "")] = _COMPUTED
    elif len(usual) >= 3:
        is_computed = _are_blends(values[is_open], usual) | _are_statistics(values[is_open], usual)
        reasons[np.flatnonzero(is_open)[is_computed]] = _COMPUTED
    return reasons


def _are_cleared(
    named: _Names, values: Floats, usual: Floats, is_alike: Mask, is_unlike: Mask
) -> Mask:
    """Whether each passes as a sample despite its name, as a patient with the initials SD does."""
    is_summary = _equals_any(values, _moments(usual) + _order_statistics(usual), usual)
    is_shaped_alike = _are_shaped_alike(named.names, named.is_suspect, values.shape[1])
    resembles_samples = is_shaped_alike & is_alike & ~is_summary
    continues_series = named.in_series & ~is_unlike
    return ~named.is_average & (resembles_samples | continues_series)


def _suspects(names: Sequence[str]) -> tuple[Mask, Mask]:
    """Whether each is named as an average or a leftover bin; and as that or any statistic."""
    # One name stands for a numbered series, which spares reading thousands.
    example = {series_of(name): name for name in names}
    judged = [name if series_of(name) == name else example[series_of(name)] for name in names]
    verdicts = {name: (is_pooled(name), is_statistic(name)) for name in set(judged)}
    is_average, is_other = np.array([verdicts[name] for name in judged], bool).reshape(-1, 2).T
    if 2 * is_average.sum() > len(names):  # "P1 mean" and "P2 mean" are all the samples there are
        is_average = np.zeros_like(is_average)
    if {"logFC", "P.Value"} <= set(names):
        is_other |= np.isin(names, ["t", "B", "F"])  # the rest of limma's table
    return is_average, is_average | is_other


def _shared(keys: Sequence[Hashable], is_suspect: Mask) -> Mask:
    """Whether another name, which is no suspect, has the same key."""
    sizes = Counter(key for key, suspect in zip(keys, is_suspect, strict=True) if not suspect)
    return np.asarray(np.array([sizes[key] for key in keys]) > ~is_suspect, dtype=bool)


def _are_barcodes(names: Sequence[str], is_suspect: Mask) -> Mask:
    """Whether each has three or more parts, as long as those of other names."""
    layouts = [_CHARACTER.sub("x", name) for name in names]
    sizes = Counter(layouts)
    return np.array(
        [
            len(layout.replace("x", "")) >= 2
            and (is_shared or 2 * sizes[layout] > len(names))
            and not name.startswith("Undetermined")
            for name, layout, is_shared in zip(
                names, layouts, _shared(layouts, is_suspect), strict=True
            )
        ],
        dtype=bool,
    )


def _are_shaped_alike(names: Sequence[str], is_suspect: Mask, n_mirnas: int) -> Mask:
    """Whether each repeats, as a class does, or has the punctuation of other names."""
    shapes = [(_CHARACTER.sub("", name), series_of(name) != name) for name in names]
    is_telling = [len(marks) >= 2 or ends or n_mirnas >= _FEWEST_TO_MATCH for marks, ends in shapes]
    sizes = Counter(map(series_of, names))
    repeats = np.array([sizes[series_of(name)] > 1 for name in names])
    return np.asarray(repeats | (_shared(shapes, is_suspect) & is_telling))


def _extend_others(names: Sequence[str]) -> Mask:
    """Whether each is another name and one word more, as ``S1 SD`` is, but ``S1 after`` too."""
    spaced = [name.replace("_", " ").replace(".", " ") for name in names]
    known = set(spaced) - {""}
    return np.array(
        [name.rpartition(" ")[0] in known or name.partition(" ")[2] in known for name in spaced]
    )


def _compared(rows: Floats, usual: Floats) -> tuple[Mask, Mask, Mask]:
    """Whether each row is like the usual samples, unlike them, and unlike them by a wide margin."""
    usual = evenly_spaced(usual, MOST_COMPARED)
    ours, theirs = np.arcsinh(rows), np.arcsinh(usual)
    levels, spread = np.nanmean(theirs, axis=1), np.nanmedian(np.nanstd(theirs, axis=1))
    shift = np.nanmean(ours, axis=1) - np.nanmedian(levels)
    between = 1.5 * np.nanmedian(np.abs(levels - np.nanmedian(levels)))
    distance = np.abs(shift) / np.hypot(spread, between)  # in standard deviations
    is_sparse = 4 * np.isfinite(rows).sum(axis=1) < np.median(np.isfinite(usual).sum(axis=1))
    is_huge = shift > 9  # thousands of times the samples' values: a coordinate
    profile = np.nanmedian(usual, axis=0)
    if rows.shape[1] < FEWEST_TO_JUDGE:
        # Too few for ranks, so each value is set against its own miRNA's.
        apart = np.nanmedian(np.abs(ours - np.arcsinh(profile)), axis=1)
        is_near = apart < 4 * np.nanmedian(np.nanstd(theirs, axis=0))
        is_near |= rows.shape[1] < _FEWEST_TO_MATCH
        return (distance < 2) & is_near & ~is_sparse, is_huge, is_huge

    typical = np.median(rank_correlations(usual, profile))
    disagrees = (typical > 0.7) & (rank_correlations(rows, profile) < typical - 0.5)
    is_fractional = (np.nanmean(rows % 1 > 0, axis=1) > 0.5) & (np.mean(usual % 1 > 0) < 0.01)
    is_flat = 3 * np.nanstd(ours, axis=1) < spread
    is_unlike = is_huge | is_sparse | is_fractional | (disagrees & (distance > 1))
    is_far = (distance > 2) & (np.nanmax(rows, axis=1) > 0)
    is_apart = is_far | (is_flat & (rows > 0).all(axis=1))
    is_alike = (distance < 1.5) & ~(is_unlike | disagrees | is_flat)
    return is_alike, is_unlike | (distance > 4), is_huge | (disagrees & is_apart)


def _are_sums(values: Floats, rest: Mask) -> Mask:
    """Whether each row is the sum of three or more others, under whatever name."""
    filled = np.nan_to_num(values)
    total = filled[rest].sum(axis=0)
    n_others = np.count_nonzero(filled[rest].any(axis=1)) - rest
    is_sum = np.isclose(filled * (1 + rest[:, None]), total, rtol=1e-3, atol=0).all(axis=1)
    return np.asarray(is_sum & (n_others >= 3) & (np.count_nonzero(total) >= 4))


def _are_blends(rows: Floats, usual: Floats) -> Mask:
    """Whether each is the sum or the mean of some of the samples, such as one class."""
    is_full = np.isfinite(usual).all(axis=0) & (np.ptp(usual, axis=0) > 0)
    if is_full.sum() < len(usual) + 5:
        return np.zeros(len(rows), dtype=bool)
    scatter = usual[:, is_full].std(axis=0)
    basis, targets = usual[:, is_full] / scatter, np.nan_to_num(rows[:, is_full]) / scatter
    weights = np.linalg.lstsq(basis.T, targets.T)[0].T
    is_exact = np.abs(targets - weights @ basis).max(axis=1) < 0.02
    are_blends: Mask = is_exact & ((weights > weights.max(axis=1)[:, None] / 2).sum(axis=1) > 1)
    return are_blends


def _are_statistics(rows: Floats, usual: Floats) -> Mask:
    """Whether each is a statistic of the samples.

    A sample can equal the others' median or extreme, so those count only beside a moment.
    """
    if rows.shape[1] >= _FEWEST_TO_MATCH and _equals_any(rows, _moments(usual), usual).any():
        return _equals_any(rows, _moments(usual) + _order_statistics(usual), usual)
    return np.zeros(len(rows), dtype=bool)


def _statistics_at_ends(values: Floats, rest: Mask) -> Mask:
    """Where no name shows which are the samples, their statistics still lie before or after."""
    is_statistic_row, rows = np.zeros_like(rest), np.flatnonzero(rest)
    values = evenly_spaced(values.T, 30).T
    for order in (rows, rows[::-1]):
        for n_ends in range(1, min(_MOST_AT_AN_END, len(rows) - 3) + 1):
            ends, others = order[:n_ends], order[n_ends:]
            is_statistic_row[ends] |= _are_statistics(values[ends], values[others])
    return is_statistic_row


def _moments(usual: Floats) -> list[Floats]:
    deviations = [np.nanstd(usual, axis=0, ddof=ddof) for ddof in (0, 1)]
    return [np.nansum(usual, axis=0), np.nanmean(usual, axis=0), *deviations]


def _order_statistics(usual: Floats) -> list[Floats]:
    return [pick(usual, axis=0) for pick in (np.nanmedian, np.nanmin, np.nanmax)]


def _equals_any(rows: Floats, statistics: list[Floats], usual: Floats) -> Mask:
    """Whether each row is one of these, but for rounding."""
    scatter = np.nanstd(usual, axis=0)
    matches = np.zeros(len(rows), dtype=bool)
    for statistic in statistics:
        telling = (scatter > 0) & (statistic != 0)  # a shallow sample has the minimum's zeros
        is_near = np.abs(rows - statistic) <= 0.03 * np.fmin(scatter, np.abs(statistic))
        if telling.sum() >= min(_FEWEST_TO_MATCH, len(telling)):
            matches |= is_near[:, telling].mean(axis=1) >= 0.9
    return matches


# Several measures of each sample


def guess_measure(draft: Draft) -> None:
    """Decide ``measure`` if the headings fall into families that are measures of the same ids."""
    grid, layout = draft.grid, draft.layout
    if layout.measure is not None or layout.samples_in == "rows" or mirna_share(grid.header) > 0.5:
        return
    for families in _families(grid.header):
        _judge_families(draft, families)
        if draft.layout.measure is not None:
            return


def _judge_families(draft: Draft, families: _Families) -> None:
    """Take the rawest of several measures, or ask. Families that may be classes are left alone."""
    ranks = {name: measure_rank(name.replace("*", "")) for name in families}
    rawest, *others = sorted(families, key=ranks.__getitem__)
    n_ids = len(families[rawest])
    if n_ids < 2 and ranks[others[0]] == NO_MEASURE:
        return
    unknown = [
        name
        for name in others
        if ranks[name] == NO_MEASURE and not _is_quality(draft, name, families[name])
    ]
    ours, theirs = _some_values(draft, families, rawest, (unknown or others)[0])
    is_named = ranks[rawest] < NO_MEASURE
    are_measures = _are_copies(ours, theirs) or (is_named and not unknown)
    text = f"Each of {counted(n_ids, 'sample')} has the columns {quoted(families)}"
    if are_measures and ranks[rawest] < ranks[others[0]]:
        draft.decide(f"{text}; the rawest is read.", measure=rawest)
    elif are_measures or not _could_be_classes(ranks[rawest], ours, theirs):
        choices = [(f"Read {name!r}", {"measure": name}) for name in (rawest, *others)]
        each_alone = ("Each column is a sample of its own", {"measure": "*"})
        draft.ask(f"may hold each sample several times. {text}.", [*choices, each_alone])


def other_measures(header: list[str], measure: str | None) -> list[str]:
    """The patterns of the columns that hold the same samples as a measure does."""
    sets = (
        (families for families in _families(header) if measure in families) if measure else iter(())
    )
    return [pattern for pattern in next(sets, ()) if pattern != measure]


def _families(header: list[str]) -> list[_Families]:
    """Sets of patterns, such as ``reads_*`` and ``rpm_*``, that each fit the same ids."""
    columns: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(header):
        for cut in _SEPARATORS.finditer(name):
            before, after = name[: cut.start()], name[cut.end() :]
            if before and after:
                columns[f"{before}{cut[0]}*"][after] = column
                columns[f"*{cut[0]}{after}"][before] = column
    by_ids: defaultdict[frozenset[str], _Families] = defaultdict(dict)
    for pattern, ids in columns.items():
        if _MOST_MEASURES * len(ids) >= len(header):
            samples = {name: column for name, column in ids.items() if not is_statistic(name)}
            by_ids[frozenset(samples)][pattern] = samples
    # Together they are most of the table.
    large = [
        families
        for ids, families in by_ids.items()
        if len(families) > 1 and 2 * len(ids) * len(families) >= len(header)
    ]
    return sorted(large, key=lambda families: (len(families), sum(map(len, families))))


def _is_quality(draft: Draft, family: str, columns: dict[str, int]) -> bool:
    """Whether columns hold flags, a statistic of each value, or a p-value for its detection."""
    if is_statistic(family) or heading_words(family).startswith("detection"):
        return True
    return is_text(draft.grid.probe([min(columns.values())])[:, 0])


def _some_values(draft: Draft, families: _Families, *patterns: str) -> list[Floats]:
    """For each of these families, a row of values for each of the first few ids."""
    grid = replace(draft.grid, rows=evenly_spaced(draft.grid.rows, MOST_COMPARED))
    ids = list(families[patterns[0]])[:5]
    return [
        np.array([draft.numbers(grid, np.array([families[pattern][n]])).values[:, 0] for n in ids])
        for pattern in patterns
    ]


def _are_copies(ours: Floats, theirs: Floats) -> bool:
    """Whether a sample's columns rank the miRNAs in the same order, and other samples' do not."""
    if ours.shape[1] < FEWEST_TO_JUDGE:
        return False
    agreement = np.array([rank_correlations(theirs, row) for row in ours])
    is_same = agreement > 0.999  # but for ties that rounding makes
    return bool(is_same.diagonal().all() and not is_same.all())


def _could_be_classes(rank: int, ours: Floats, theirs: Floats) -> bool:
    """Whether two families may be classes, given the `measure_rank` of the first.

    "CT" and "Norm" name classes as well as measures, but "reads" does not. Two classes' values lie
    within about tenfold of each other.
    """
    if rank in (0, NO_MEASURE):
        return rank == NO_MEASURE
    differences = np.arcsinh(ours) - np.arcsinh(theirs)
    known = differences[np.isfinite(differences)]
    return not known.size or bool(abs(known.mean()) < np.log(10))
