"""Whether each sample has several columns, such as a count and an RPM, and which to read.

Read as samples of their own, they would put one sample on both sides of a split.
"""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.wording import counted, quoted
from mirsieve.guess.draft import FEWEST_TO_JUDGE, Draft, rank_agreement
from mirsieve.guess.fields import NO_MEASURE, measure_rank
from mirsieve.guess.headings import is_statistic
from mirsieve.guess.sample_axis import MOST_COMPARED
from mirsieve.study.cells.text import heading_words, is_text, mirna_share

_MOST_MEASURES = 12  # columns for one sample; an Illumina report has up to eight
_SEPARATORS = re.compile(r"[-._ :(]+")
_Families = dict[str, dict[str, int]]  # for each pattern, the column of each id


def guess_measure(draft: Draft) -> None:
    """Decide ``measure`` if the headings fall into families that are measures of the same ids."""
    grid, layout = draft.grid, draft.layout
    if layout.measure is not None or layout.samples_in == "rows" or mirna_share(grid.header) > 0.5:
        return
    for families in _families(grid.header):
        ranks = {name: measure_rank(name.replace("*", "")) for name in families}
        ordered = sorted(families, key=ranks.__getitem__)
        rawest, second = ordered[:2]
        n_ids = len(families[rawest])
        if n_ids < 2 and ranks[second] == NO_MEASURE:
            continue
        unknown = [
            name
            for name in ordered[1:]
            if ranks[name] == NO_MEASURE and not _is_quality(draft, name, families[name])
        ]
        ours, theirs = _some_values(draft, families, rawest, (unknown or [second])[0])
        are_measures = _are_copies(ours, theirs) or (ranks[rawest] < NO_MEASURE and not unknown)
        # "CT" and "Norm" are classes as well as measures, but "reads" is not.
        could_be_classes = ranks[rawest] == NO_MEASURE or (
            ranks[rawest] and _are_level(ours, theirs)
        )
        text = f"Each of {counted(n_ids, 'sample')} has the columns {quoted(families)}"
        if are_measures and ranks[rawest] < ranks[second]:
            draft.decide(f"{text}; the rawest is read.", measure=rawest)
            return
        if are_measures or not could_be_classes:
            choices = [(f"Read {name!r}", {"measure": name}) for name in ordered]
            each_alone = ("Each column is a sample of its own", {"measure": "*"})
            draft.ask(f"may hold each sample several times. {text}.", [*choices, each_alone])
            return


def other_measures(header: list[str], measure: str | None) -> list[str]:
    """The patterns of the columns that hold the same samples as a measure does."""
    sets = (each for each in _families(header) if measure in each) if measure else iter(())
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
        each
        for ids, each in by_ids.items()
        if len(each) > 1 and 2 * len(ids) * len(each) >= len(header)
    ]
    return sorted(large, key=lambda each: (len(each), sum(map(len, each))))


def _is_quality(draft: Draft, family: str, columns: dict[str, int]) -> bool:
    """Whether columns hold flags, a statistic of each value, or a p-value for its detection."""
    if is_statistic(family) or heading_words(family).startswith("detection"):
        return True
    return is_text(draft.grid.probe([min(columns.values())])[:, 0])


def _some_values(draft: Draft, families: _Families, *patterns: str) -> list[Floats]:
    """For each of these families, a row of values for each of the first few ids."""
    grid = replace(draft.grid, rows=draft.grid.rows[:: len(draft.grid.rows) // MOST_COMPARED + 1])
    ids = list(families[patterns[0]])[:5]
    return [
        np.array([draft.numbers(grid, np.array([families[pattern][n]])).values[:, 0] for n in ids])
        for pattern in patterns
    ]


def _are_copies(ours: Floats, theirs: Floats) -> bool:
    """Whether a sample's columns rank the miRNAs in the same order, and other samples' do not."""
    if ours.shape[1] < FEWEST_TO_JUDGE:
        return False
    agreement = np.array([rank_agreement(theirs, row) for row in ours])
    is_same = agreement > 0.999  # but for ties that rounding makes
    return bool(is_same.diagonal().all() and not is_same.all())


def _are_level(ours: Floats, theirs: Floats) -> bool:
    """Whether two families' values lie within about tenfold of each other, as two classes' do."""
    differences = np.arcsinh(ours) - np.arcsinh(theirs)
    known = differences[np.isfinite(differences)]
    return not known.size or bool(abs(known.mean()) < np.log(10))
