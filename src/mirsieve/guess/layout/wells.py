"""In a table with a row for each value: whose each row is, and which rows are no measurement."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.wording import quoted
from mirsieve.guess.layout import headings
from mirsieve.guess.layout.draft import Draft
from mirsieve.study.cells.cycles import spellings
from mirsieve.study.cells.text import Texts, heading_words, is_text, mirna_share
from mirsieve.study.files.header import names_samples
from mirsieve.study.files.records import ReadHints

MOST_REPLICATES = 4  # plates are run in duplicate to quadruplicate
_POSITION = re.compile(r"[A-P]\d\d?|\d{1,3}")

# The instruments' own fields for a rejected well, and for one that holds no sample.
_REJECTING = frozenset(("omit", "omitted", "exclude", "excluded", "outlier"))
_ACCEPTING = frozenset(("include", "included"))
_TASKS = frozenset(("task", "content", "sample type"))
_NO_SAMPLE = re.compile(
    r"(ntc|nrt|blank|std|standard|(neg|pos)(ative|itive)? (ctrl|control))( \d+)?"
)
# With the truth values that Excel writes in German, French, Spanish and Italian. Each
# stands at the same place as its opposite.
_YES = ("true", "yes", "y", "1", "checked", "wahr", "ja", "vrai", "oui", "verdadero", "vero", "x")
_NO = ("false", "no", "n", "0", "unchecked", "falsch", "nein", "faux", "non", "falso", "falso")
MARKS = _REJECTING | _ACCEPTING | {"task"}


@dataclass(frozen=True)
class Crossing:
    """How a column's values lie across the miRNAs."""

    column: int
    n_levels: int
    crosses: bool  # a miRNA goes with several of its values, and a value with most miRNAs
    repeats: int  # the commonest number of rows for a value and a miRNA
    is_regular: bool  # nearly all have that many
    is_complete: bool  # nearly every value has every miRNA
    says_samples: bool  # its heading does
    is_id: bool  # by its heading, or since the sample sheet lists its values
    is_technical: bool  # by its heading
    is_positional: bool  # its values could be wells, or count replicates
    is_text: bool

    @property
    def fits(self) -> bool:
        """Whether it crosses the miRNAs as samples would."""
        return self.crosses and self.repeats <= MOST_REPLICATES

    @property
    def merit(self) -> tuple[int, ...]:
        """Among columns that fit, the heading decides."""
        return (
            not self.is_technical,
            self.fits and self.is_id,
            self.says_samples and self.repeats <= 2 * MOST_REPLICATES,  # else a kind of sample
            self.fits and self.is_regular,
            self.says_samples,
            self.is_id or not self.is_positional,
            self.n_levels,
            self.is_text,
        )


def crossings(
    columns: Mapping[int, Texts], header: list[str], mirnas: Texts, hints: ReadHints
) -> list[Crossing]:
    """The columns that could name the samples, the likeliest first."""
    codes = _codes(mirnas)
    judged = (_crossing(n, header[n], cells, codes, hints) for n, cells in columns.items())
    possible = [
        crossing for crossing in judged if crossing and (crossing.crosses or crossing.says_samples)
    ]
    return sorted(possible, key=lambda crossing: crossing.merit, reverse=True)


def _codes(cells: Texts) -> Ints:
    """Each cell's number among the distinct ones, or -1 for a blank."""
    codes, distinct = pd.factorize(cells)
    is_known = distinct != ""
    numbers: Ints = np.where(is_known, is_known.cumsum() - 1, -1)
    return numbers[codes]


def _crossing(
    column: int, heading: str, cells: Texts, mirnas: Ints, hints: ReadHints
) -> Crossing | None:
    codes, n_mirnas = _codes(cells), int(mirnas.max()) + 1
    is_known = (codes >= 0) & (mirnas >= 0)
    if not is_known.any() or codes.max() + 1 > is_known.sum() / min(n_mirnas, 1.5):
        return None
    pairs, sizes = np.unique(codes[is_known] * n_mirnas + mirnas[is_known], return_counts=True)
    _, mirnas_of_level = np.unique(pairs // n_mirnas, return_counts=True)
    typical = np.quantile(mirnas_of_level, 0.5, method="lower")
    levels = pd.unique(cells[is_known])
    says_samples = names_samples(heading)
    is_listed = 2 * len(hints.sample_ids.intersection(levels)) > len(levels)
    is_id = says_samples or is_listed or headings.names_ids(heading)
    if n_mirnas == 1 and not is_id and not is_text(levels[:50]):  # any numbers would cross it
        return None
    least = min(2, n_mirnas) if is_id else max(min(2, n_mirnas), n_mirnas / 2)
    repeats = int(np.bincount(sizes).argmax())
    return Crossing(
        column=column,
        n_levels=len(levels),
        crosses=bool(len(pairs) >= 1.5 * n_mirnas and typical >= least),
        repeats=repeats,
        is_regular=bool(np.mean(sizes == repeats) >= 0.8),
        is_complete=len(pairs) >= 0.9 * len(levels) * n_mirnas,
        says_samples=says_samples,
        is_id=is_id,
        is_technical=headings.is_technical(heading) and not says_samples and not is_listed,
        is_positional=all(map(_POSITION.fullmatch, levels)),
        is_text=is_text(levels[:50]),
    )


def splits(cells: Texts, samples: Texts, mirnas: Texts) -> bool:
    """Whether samples have all their miRNAs for each value of a column, such as a tissue."""
    rows = pd.DataFrame({"sample": _codes(samples), "mirna": _codes(mirnas)})
    pairs = rows.drop_duplicates()
    if len(pairs) > 0.75 * len(rows):
        return False
    triples = rows.assign(level=_codes(cells)).drop_duplicates()
    parts = triples[triples["level"] >= 0].groupby(["sample", "level"]).size()
    is_whole = parts.div(pairs.groupby("sample").size(), level="sample") >= 0.8
    is_shared = parts.index.get_level_values("level").nunique() <= len(parts) / 2
    has_several = is_whole.groupby("sample").sum() > 1
    return bool(is_shared and is_whole.mean() >= 0.9 and has_several.mean() >= 1 / 3)


def scatter_of_repeats(values: Floats, samples: Texts, mirnas: Texts) -> float:
    """The typical standard deviation of a sample's rows for a miRNA; NaN if few rows repeat."""
    rows = pd.DataFrame({"sample": samples, "mirna": mirnas, "value": values})
    rows = rows[(samples != "") & (mirnas != "")]
    # A card that repeats only its reference says little of its samples.
    if rows.duplicated(["sample", "mirna"], keep=False).mean() <= 0.5:
        return np.nan
    return float(rows.groupby(["sample", "mirna"], sort=False)["value"].std().dropna().median())


def is_constant_within(cells: Texts, groups: Texts) -> bool:
    """Whether each group has one value, blanks aside, although some group has several rows."""
    codes, members = _codes(cells), _codes(groups)
    is_known = (codes >= 0) & (members >= 0)
    codes, members = codes[is_known], members[is_known]
    of_group = np.full(members.max(initial=0) + 1, -1)
    of_group[members] = codes
    return bool((of_group[members] == codes).all() and (of_group >= 0).sum() <= len(codes) / 2)


def patterns_apart(names: Texts) -> tuple[str, str] | None:
    """The patterns for the sample and the miRNA, where a well's name holds both: ``P07 miR-21``."""
    distinct = pd.Series(pd.unique(names))
    for mark in " _":
        for pair in ((f"^[^{mark}]*", f"{mark}(.*)"), (f"(.*){mark}", f"[^{mark}]*$")):
            halves = {
                pattern: distinct.str.extract(f"({pattern})").iloc[:, -1].dropna().tolist()
                for pattern in pair
            }
            of_sample, of_mirna = sorted(pair, key=lambda pattern: mirna_share(halves[pattern]))
            n_samples, n_mirnas = (len(set(halves[half]) - {""}) for half in (of_sample, of_mirna))
            is_crossed = n_mirnas > 1 and len(distinct) > 0.7 * n_samples * n_mirnas
            if is_crossed and n_samples > MOST_REPLICATES and not mirna_share(halves[of_sample]):
                return of_sample, of_mirna
    return None


def guess_marked_wells(draft: Draft) -> None:
    """Decide ``skip_where``, from the instruments' fields for omitted wells and for controls."""
    if draft.layout.skip_where is not None:
        return
    rules: list[str] = []
    unclear: list[str] = []
    for column, heading in enumerate(draft.grid.header):
        keys = set(spellings(heading))
        if keys & (MARKS | _TASKS):
            cells = (cell for grid in (draft.grid, *draft.alike) for cell in grid.column(column))
            marked, unknown = _marks_in(keys, Counter(cells))
            rules += [f"{draft.place(column)}={word}" for word in marked]
            unclear += [f"{draft.place(column)}={word}" for word in unknown]
    if unclear:
        draft.ask(
            f"marks wells in words that are not known: {quoted(unclear)}. Which are left out?",
            [(f"Those with {rule}", {"skip_where": [*rules, rule]}) for rule in unclear[:4]],
        )
    elif rules:
        draft.decide(f"Any well with {quoted(rules)} is omitted, or a control.", skip_where=rules)


def _marks_in(keys: set[str], tally: Counter[str]) -> tuple[list[str], list[str]]:
    """The words of one field that leave a well out, and those that may; the rarest first."""
    words = sorted(filter(None, tally), key=tally.__getitem__)
    if keys & _TASKS:
        return [word for word in words if _NO_SAMPLE.fullmatch(heading_words(word))], []
    yes, no = (_said_or_implied(words, *sides) for sides in ((_YES, _NO), (_NO, _YES)))
    unknown = [word for word in words if word not in yes + no]
    rejects = bool(keys & _REJECTING)
    if rejects and (tally[""] or set(no) & set(words)):
        return yes + unknown, []  # remarks, such as "bubble"
    return yes if rejects else no, unknown if len(words) > 1 else []


def _said_or_implied(words: list[str], side: Sequence[str], opposites: Sequence[str]) -> list[str]:
    """The words that are of this side; or else those that a plate added later would use for it."""
    folded = set(map(str.casefold, words))
    implied = [word for word, opposite in zip(side, opposites, strict=False) if opposite in folded]
    return [word for word in words if word.casefold() in side] or implied
