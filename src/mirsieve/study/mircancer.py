"""Read the miRCancer table of published associations, and find a disease in it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.mirnas.names import looks_like_mirna, stem
from mirsieve.study.cells.text import heading_words
from mirsieve.study.files.inputs import TableSource, plain_grids

_COLUMNS = {"mirId": "name", "Cancer": "cancer", "Profile": "direction", "PubMed Article": "title"}
DIRECTIONS = ["up", "down"]
# The table names one cancer in several ways.
_SAME_WORD = {
    "carcinoma": "cancer",
    "kidney": "renal",
    "stomach": "gastric",
    "colonic": "colon",
    "myelogenous": "myeloid",
    "tumour": "tumor",
    "leukaemia": "leukemia",
    "oesophageal": "esophageal",
}
_KIND_OF = {"adenocarcinoma": "cancer", "hepatocellular": "liver"}


@dataclass(frozen=True, eq=False, repr=False)
class LiteratureTable:
    """A miRCancer table, checked, and the cancers in it that a disease names."""

    source: str
    disease: str
    cancers: tuple[str, ...]  # most rows first
    rows: pd.DataFrame  # of every cancer: ``name``, ``cancer``, ``direction``, ``title``, ``stem``
    n_malformed: int

    def __repr__(self) -> str:
        return f"<LiteratureTable: {counted(len(self.rows), 'row')}; {quoted(self.cancers)}>"


def read_literature(table: TableSource, disease: str | Sequence[str]) -> LiteratureTable:
    """Read a miRCancer table, and find the cancers whose names hold every word of ``disease``.

    Words match whole and in any order: ``renal`` finds renal cell carcinoma and kidney cancer, but
    not adrenal cortical carcinoma.

    Parameters
    ----------
    table
        A path or DataFrame with the columns mirId, Cancer, Profile and PubMed Article.
    disease
        One, a list, or several with commas between.

    Returns
    -------
    The checked table, for `literature`.
    """
    source, rows = _read_rows(table)
    n_rows = len(rows)
    rows["cancer"], rows["direction"] = rows["cancer"].str.lower(), rows["direction"].str.lower()
    sound = (rows["cancer"] != "") & rows["direction"].isin(DIRECTIONS)
    rows = rows[sound & rows["name"].map(looks_like_mirna)].reset_index(drop=True)
    if rows.empty:
        raise InputError(
            f"No row of {source} has a miRNA, a cancer and a Profile of up or down. "
            "Give `literature=` the table as miRCancer publishes it."
        )
    rows["stem"] = rows["name"].map(stem)
    wanted = disease if isinstance(disease, str) else ", ".join(disease or ())
    known = rows["cancer"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    cancers = _matching(wanted, list(known.index), source)
    return LiteratureTable(source, wanted, cancers, rows, n_rows - len(rows))


def _read_rows(table: TableSource) -> tuple[str, pd.DataFrame]:
    """The source's name, and as text the first table in it that has miRCancer's columns."""
    source = "the DataFrame" if isinstance(table, pd.DataFrame) else Path(table).name
    wanted = [heading_words(name) for name in _COLUMNS]
    for grid in plain_grids(table):
        if set(wanted) <= set(grid.keys):
            cells = grid.text([grid.keys.index(key) for key in wanted])
            return source, pd.DataFrame(cells, columns=list(_COLUMNS.values())).astype(str)
    raise InputError(
        f"{source} is not a miRCancer table. Give `literature=` a table with the columns "
        f"{quoted(_COLUMNS)}."
    )


def _words(text: str) -> set[str]:
    # "Non-small cell" must not pass for "small cell".
    words = re.findall(r"\w+", re.sub(r"\bnon\W+", "non", text.casefold()).replace("'s", ""))
    return {_SAME_WORD.get(word, word) for word in words}


def _matching(disease: str, known: list[str], source: str) -> tuple[str, ...]:
    words = {cancer: _words(cancer) for cancer in known}
    for its_words in words.values():
        its_words |= {_KIND_OF.get(word, word) for word in its_words}
    parts = [part.strip() for part in disease.split(",") if _words(part)]
    if not parts:
        raise InputError(f"Name a cancer of {source} with `disease=`, such as {quoted(known[:3])}.")
    matched: set[str] = set()
    for part in parts:
        named = {cancer for cancer, its_words in words.items() if _words(part) <= its_words}
        if not named:
            raise InputError(
                f"{source} has no cancer {part!r}. {_suggestions(part, words)} "
                "Choose one with `disease=`."
            )
        matched |= named
    return tuple(cancer for cancer in known if cancer in matched)


def _suggestions(disease: str, words: Mapping[str, set[str]]) -> str:
    """The cancers that share the rarest words with the disease, allowing for misspelling."""
    vocabulary = pd.Series(
        [word for its_words in words.values() for word in its_words]
    ).value_counts()
    known = list(vocabulary.index)
    near = {hit for word in _words(disease) for hit in get_close_matches(word, known, 1, 0.75)}
    shared = {
        cancer: sum(1 / vocabulary[word] for word in sorted(its_words & near))
        for cancer, its_words in words.items()
    }
    best = sorted(filter(shared.__getitem__, shared), key=lambda cancer: -shared[cancer])
    return f"Closest: {quoted(best[:3])}." if best else closest(disease, words)
