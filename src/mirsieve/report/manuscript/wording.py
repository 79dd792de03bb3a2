"""A journal's words for what the report says in its own."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from mirsieve.core.errors import mentioned
from mirsieve.core.wording import counted, listed
from mirsieve.report.content.blocks import Exhibit, Listing
from mirsieve.report.figures.canvas import composite
from mirsieve.report.formatting import NONE
from mirsieve.report.manuscript.draft import Figure, Table
from mirsieve.study.cells.text import heading_words

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mirsieve.evaluate.evaluation import Judged
    from mirsieve.panel import Panel

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z0-9`])")
_CONFIDENCE = re.compile(r"95%\s(?:interval|band)")
# By the name of the event's column. The Methods ask the authors to confirm the name.
_ENDPOINTS = {
    **dict.fromkeys(("os", "overall", "died", "dead", "death", "vital"), "overall survival"),
    "dss": "disease-specific survival",
    "css": "cancer-specific survival",
    "dfs": "disease-free survival",
    "pfs": "progression-free survival",
    "rfs": "recurrence-free survival",
    "efs": "event-free survival",
}
_ABBREVIATIONS = {
    "AUC": "area under the receiver operating characteristic curve",
    "CI": "confidence interval",
    "HR": "hazard ratio",
    "OR": "odds ratio",
}
_ONLY_QUALIFIERS = {"status", "event", "survival", "ind", "indicator"}


def for_journal(text: str) -> str:
    """The report's sentences with "95% CI", and without those that advise on an option.

    >>> for_journal("It is 2 (95% interval 1 to 3). For another, give `prevalence=`.")
    'It is 2 (95% CI 1 to 3).'
    """
    kept = (sentence for sentence in _SENTENCE_END.split(text) if not mentioned(sentence))
    return _CONFIDENCE.sub("95% CI", " ".join(kept))


def sentence_case(text: str) -> str:
    """With a capital first letter, unless it begins with a miRNA's name."""
    return text if text.startswith(("miR", "hsa-")) else text[:1].upper() + text[1:]


def called(*names: str) -> str:
    """Cohorts as a sentence names them.

    >>> called("qPCR"), called("A", "B"), called("cohort 2")
    ('the qPCR cohort', 'the A and B cohorts', 'cohort 2')
    """
    if any("cohort" in name.casefold() for name in names):
        return listed(names, 30)
    return f"the {listed(names, 30)} cohort{'s' if len(names) > 1 else ''}"


def is_survival(judged: Judged) -> bool:
    """Whether the outcome is a time to an event."""
    return judged.outcome.measure.key == "c_index"


def endpoint(column: str) -> str:
    """What a journal calls the time to this event, if the column's whole name tells.

    >>> endpoint("OS_STATUS"), endpoint("died_of_cancer")
    ('overall survival', 'time to the event (died_of_cancer)')
    """
    words = [word for word in heading_words(column).split() if word not in _ONLY_QUALIFIERS]
    return _ENDPOINTS.get(" ".join(words), f"time to the event ({column})")


def aim(judged: Judged) -> tuple[str, str]:
    """A verb and its object: to ``distinguish`` ``tumour from normal``."""
    classes, name = judged.outcome.classes, judged.outcome.name
    if len(classes) == 2:
        return "distinguish", f"{classes[1]} from {classes[0]}"
    if classes:
        return "distinguish", f"between {listed(classes, 8)}"
    return "predict", endpoint(name) if is_survival(judged) else name


def panel_in_words(panel: Panel, noun: str = "miRNA") -> str:
    """``7 miRNAs``, or ``7 miRNAs with age and stage``."""
    clinical = listed((variable.name for variable in panel.clinical), 30)
    return counted(len(panel.mirnas), noun) + (f" with {clinical}" if clinical else "")


def measure_in_full(judged: Judged) -> str:
    """The headline measure, as it is named when first used."""
    averaged = ", averaged over each class versus the rest" * (len(judged.outcome.classes) > 2)
    return {
        "auc": f"the area under the receiver operating characteristic (ROC) curve (AUC){averaged}",
        "c_index": "Harrell's concordance index (C-index)",
        "r2": "the proportion of variance explained (R squared)",
    }[judged.outcome.measure.key]


def table_of(listing: Listing, title: str, *, supplementary: bool = False) -> Table:
    """One of the report's tables, with the same cells, under a title that can stand alone."""
    headings = list(dict.fromkeys(heading for row in listing.rows for heading in row))
    rows = [[row.get(heading, NONE) for heading in headings] for row in listing.rows]
    # A listing's headings must differ, whereas a journal heads each column of p values alike.
    headings = ["P" if text.startswith("P, ") else for_journal(text) for text in headings]
    words = set(re.findall(r"\w+", " ".join(headings)))
    spelled = "; ".join(
        f"{short}, {long}" for short, long in _ABBREVIATIONS.items() if short in words
    )
    note = f"{for_journal(listing.note)} {spelled}{'.' if spelled else ''}".strip()
    return Table(title, headings, rows, note, supplementary)


def figure_of(
    title: str,
    plots: Sequence[Exhibit],
    closing: str = "",
    *,
    supplementary: bool = False,
    titled: bool = False,
) -> Figure:
    """One or more of the report's figures as one, lettered from A, with their legends.

    If ``titled``, each plot's title stands above it, and not in the legend.
    """
    if len(plots) == 1:
        legend = f"{for_journal(plots[0].legend)} {closing}"
        return Figure(title, plots[0].draw, legend.strip(), supplementary)
    letters_by_legend: dict[str, list[str]] = {}
    for number, plot in enumerate(plots):
        legend = plot.legend if titled else f"{plot.title}. {plot.legend}"
        letters_by_legend.setdefault(for_journal(legend), []).append(chr(ord("A") + number))
    legends = [
        f"({', '.join(letters)}) {text}" for text, letters in letters_by_legend.items() if text
    ]
    titles = [plot.title for plot in plots] if titled else []
    draw = partial(composite, [plot.draw for plot in plots], titles)
    return Figure(title, draw, " ".join([*legends, closing]).strip(), supplementary)
