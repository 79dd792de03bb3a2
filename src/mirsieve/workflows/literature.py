"""What papers found for a panel's miRNAs, from the miRCancer table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.evaluate.comparison import marker_changes
from mirsieve.mirnas.names import stem
from mirsieve.outcomes.ranking import contrast_of
from mirsieve.panel import Panel
from mirsieve.study.mircancer import DIRECTIONS, LiteratureTable, read_literature
from mirsieve.workflows.compare import Comparison
from mirsieve.workflows.rank_result import RankResult

__all__ = ["Literature", "LiteratureTable", "literature", "read_literature"]

_TOP_RANKED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Literature:
    """Our miRNAs beside the papers. A paper counts once for each stem and direction.

    Attributes
    ----------
    contrast : str or None
        What our directions compare, such as ``late against early``; None if that is not known.
    table : DataFrame
        Indexed by ``mirna``: ``stem``; ``ours``, up, down or missing; the numbers of papers that
        found it ``up`` and ``down`` in the disease; and ``agreement`` with most of them, which is
        ``agrees``, ``disagrees``, ``papers split``, ``no papers`` or ``no direction``.
    papers : DataFrame
        Those papers: ``mirna``, ``name`` as the table has it, ``cancer``, ``direction``, ``title``.
    by_cancer : DataFrame
        For every cancer with a paper on any of the miRNAs, most first: associations ``up`` and
        ``down``, and whether it is ``matched`` by the disease.
    """

    source: str
    disease: str
    cancers: tuple[str, ...]
    contrast: str | None
    table: pd.DataFrame
    papers: pd.DataFrame
    by_cancer: pd.DataFrame
    n_malformed: int
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        tally = self.table["agreement"].value_counts().sort_index()
        listed = ", ".join(f"{verdict} {number}" for verdict, number in tally.items()) or "none"
        return f"<Literature: {counted(len(self.table), 'miRNA')} in {self.disease}: {listed}>"


def literature(
    subject: Panel | RankResult | Comparison | Mapping[str, str | None],
    table: LiteratureTable,
    *,
    contrast: str | None = None,
) -> Literature:
    """Look up some miRNAs by stem, since most rows name no arm.

    Parameters
    ----------
    subject : Panel, RankResult, Comparison or dict
        A panel for its markers, a ranking for its top 20, a comparison for its ``markers``, or
        names mapped to ``"up"``, ``"down"`` or None. A result of two classes gives its own
        directions; any other has none to agree with.
    table : LiteratureTable
        From `read_literature`.
    contrast : str, optional
        What the directions of a mapping compare, in words.

    Returns
    -------
    Literature
        For each miRNA, the papers that found it up and down, and whether most agree with ours.

    Raises
    ------
    InputError
        If the subject is none of those, or a direction is not 'up', 'down' or None.

    Examples
    --------
    >>> rows = [["hsa-mir-21", "renal cell carcinoma", "up", "A made-up title."]]
    >>> frame = pd.DataFrame(rows, columns=["mirId", "Cancer", "Profile", "PubMed Article"])
    >>> literature({"miR-21-5p": "up", "miR-16-5p": "down"}, read_literature(frame, "renal"))
    <Literature: 2 miRNAs in renal: agrees 1, no papers 1>
    """
    notes = []
    if not isinstance(subject, Mapping):
        which, changes, contrast = _markers(subject)
        notes.append(f"These are {which}.")
        directions = {1: "up", -1: "down"} if contrast else {}
        subject = {str(name): directions.get(np.sign(change)) for name, change in changes.items()}
    if invalid := [
        name for name, direction in subject.items() if direction not in (*DIRECTIONS, None)
    ]:
        raise InputError(f"The direction of {quoted(invalid)} must be 'up', 'down' or None.")
    ours = pd.DataFrame(
        [(name, stem(name), direction) for name, direction in subject.items()],
        columns=["mirna", "stem", "ours"],
    )
    rows = table.rows[table.rows["stem"].isin(ours["stem"])]
    rows = rows.sort_values(["direction", "title", "cancer", "name"])
    paper = ["stem", "direction", "title"]
    papers = ours.merge(rows[rows["cancer"].isin(table.cancers)].drop_duplicates(paper), on="stem")
    summary = ours.set_index("mirna").join(_tally(papers, "mirna", ours["mirna"]))
    summary["agreement"] = _agreement(summary)
    by_cancer = _tally(
        rows.drop_duplicates([*paper, "cancer"]), "cancer", sorted({*rows["cancer"]})
    )
    by_cancer = by_cancer.iloc[np.argsort(-by_cancer.sum(axis=1).to_numpy(), kind="stable")]
    return Literature(
        source=table.source,
        disease=table.disease,
        cancers=table.cancers,
        contrast=contrast,
        table=summary,
        papers=papers[["mirna", "name", "cancer", "direction", "title"]],
        by_cancer=by_cancer.assign(matched=by_cancer.index.isin(table.cancers)),
        n_malformed=table.n_malformed,
        notes=(*notes, *_notes(table, contrast, has_directions=any(subject.values()))),
    )


def _markers(
    result: Panel | RankResult | Comparison,
) -> tuple[str, pd.Series[float], str | None]:
    """Which miRNAs these are, their changes, and what those compare if they have a direction."""
    if isinstance(result, Panel):
        members = result.members().loc[list(result.markers)]
        has_direction = "direction" in members and members["direction"].isin(DIRECTIONS).all()
        contrast = contrast_of(result.classes) if has_direction else None
        return "the panel's markers", marker_changes(result), contrast
    if isinstance(result, RankResult | Comparison):
        cohort = result.cohort
        contrast = contrast_of(cohort.classes) if cohort.units.direction_known else None
        if isinstance(result, Comparison):
            which = "the miRNAs that the default panel took most often"
            return which, result.markers["log_fold_change"], contrast
        top = result.table[result.effect].head(_TOP_RANKED)
        return f"the top {len(top)} of the ranking", top, contrast
    raise InputError(
        f"A {type(result).__name__} cannot be looked up. Give a panel, such as result.panel, a "
        "ranking, a comparison, or a dict of miRNAs and 'up', 'down' or None."
    )


def _tally(rows: pd.DataFrame, key: str, index: Iterable[str]) -> pd.DataFrame:
    """The numbers of rows that say up and down, for each value of a column."""
    counts = {
        direction: rows.loc[rows["direction"] == direction, key].value_counts()
        for direction in DIRECTIONS
    }
    return pd.DataFrame(counts, pd.Index(list(index), name=key)).fillna(0).astype(int)


def _agreement(table: pd.DataFrame) -> list[str]:
    """For each miRNA, how our direction compares with that of most papers."""

    def verdict(ours: object, up: int, down: int) -> str:
        if not up + down:
            return "no papers"
        if ours not in DIRECTIONS:
            return "no direction"
        if up == down:
            return "papers split"
        return "agrees" if (ours == "up") == (up > down) else "disagrees"

    return list(map(verdict, table["ours"], table["up"], table["down"]))


def _notes(
    table: LiteratureTable, contrast: str | None, *, has_directions: bool
) -> tuple[str, ...]:
    notes = [
        f"{table.disease!r} matched {quoted(table.cancers, 12)}.",
        "miRNAs are matched by name without species, arm or copy number, so a paper may be about "
        "the other arm.",
    ]
    if has_directions:
        ours = f"Our direction is {contrast}" if contrast else "Our directions are as given"
        notes.append(
            f"{ours}. A paper's is whether the miRNA is up or down in the cancer, so agreement "
            "means less where our contrast is not cancer against normal."
        )
    else:
        notes.append("We have no single up or down for these miRNAs, so agreement is not judged.")
    if table.n_malformed:
        notes.append(f"Left out of {table.source}: {counted(table.n_malformed, 'malformed row')}.")
    return tuple(notes)
