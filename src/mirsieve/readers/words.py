"""What the words in cells and headers mean."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.mirnas.names import looks_like_mirna

Texts = NDArray[np.object_]

NO_CT = (
    *("Undetermined", "Undet.", "Undet", "Und", "No Ct", "NoCt", "No Cq", "No Amp"),
    *(f">{space}{cycle}" for cycle in (35, 40, 45) for space in ("", " ")),
)
NO_CT_CODES = (40.0, 45.0, 50.0, 99.0, 999.0)  # the last cycle, or a stand-in
NOT_DETECTED = ("ND", "N.D.", "N/D", "Not detected", "Undetected", "<LOD", "< LOD", "<LOQ", "BDL")
_BLANKS = ("", "NA", "N/A", "N.A.", "#N/A", "#NA", "<NA>", "NaN", "null", "--", "'--")
# In a column of text these could be a class: "None", or "-" against "+".
GAPS = (*_BLANKS, "None", "-", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "missing")
_NO_NUMBER = frozenset(word.casefold() for word in (*GAPS, *NO_CT, *NOT_DETECTED))
_NO_TEXT = frozenset(word.casefold() for word in _BLANKS) - {"na"}
_PLACEHOLDER = re.compile(
    r"\[(not (available|applicable|evaluated|reported)|unknown|discrepancy|pending|completed)\]",
    re.IGNORECASE,
)
_NUMERAL = re.compile(r"[-+\u2212]?([.,]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?|inf)", re.IGNORECASE)

_HUMP = re.compile(r"[A-Z](?<=[a-z][a-z\d].)")
_WORD = re.compile(r"[^\W_]+")
_CLINICAL = frozenset(
    """age alcohol alive batch bmi cancer case censor censored class cluster cohort condition day
    days dead death dfs diagnosis disease donor dose dss ethnicity event female fold follow followup
    gender gleason grade group height histology id index label lane male metastasis month months
    order os outcome pair patient pfi pfs phenotype plate psa purity race recurrence relapse rep
    replicate responder response rfs rin risk run sample score sex site size smoke smoker smoking
    split stage status subject subtype survival target therapy time timepoint tissue treatment tumor
    tumour type visit week weeks weight year years""".split()  # noqa: SIM905
)
# Clinical measurements and scores whose names are numbered like a probe's.
_MARKER = re.compile(
    r"(ca ?\d\d ?\d|(a|abs|od) ?(230|260|280|375|414)|25 ?oh ?d3?"
    r"|ki ?67|her ?2|t?p ?(16|53)|hba1c|il ?\d+|cd ?\d+|pd ?l ?1|brca ?[12]"
    r"|idh ?[12]|apoe ?4?|pam ?50|t[12]dm?|[cp][tnm] ?[0-4]|(pc|sv|umap) ?\d{1,2})( .*)?"
)
_GROUP_SUMMARY = re.compile(
    r"\b(mean|average|avg|median|stdev|[pq] ?val(ue)?|padj|fdr|log ?2? ?(fc|fold)|fold change"
    r"|\w+ vs|^(sd|sem) [a-z]{4,}$)\b"
)
_CYCLES = re.compile(r"(?<![a-z])(?:d|delta|[\u0394\u2206]){0,2}[._ ]?c[tq]\d?(?![a-z\d])", re.I)
# -dCt, 2^-dCt and 40-Ct rise with RNA again.
_TURNED_ROUND = re.compile(
    r"(?:^|[\s(_.])(?:[-\u2212]|2[\W_]*[d\u0394\u2206]|(?:35|40|45) ?[-.] ?d?c)|\^|neg|minus", re.I
)
_FEATURE = re.compile(
    r"novel|^mir$|^[acgtun]{15,}$|(probe|feature|candidate|mir|(?<![a-z])(chr|pir|trf|sno|rn[uy]|rna[1-9])).*\d"
    r"|(?<![a-z])(trf|tdr|(t|ti|ts|pi|sn|sno|vt|y)-?rna)[-._\d]",
    re.IGNORECASE,
)
_NOT_A_SAMPLE = re.compile(
    r"""(row\ |grand\ )?(totals?|sums?|means?|average|avg|median)
        (\ (of\ )?(all|copies|(read\ )?counts?|reads|expression|rpm|cpm|ct|samples))*
    |sd|std?\ ?dev(\ of\ counts)?|std|var(iance)?|cv|min|max
    |base\ mean|ave\ expr|log\ cpm|lfc\ se|stat|ratio
    |(log\ ?2?\ ?)?(fc|fold\ change)|(adj\ )?[pq]\ ?(val(ue)?|adj)|fdr
    |chr(om(osome)?)?|(start|end|stop)(\ pos(ition)?)?|strand|pos(ition)?|(\w+\ )?length|len|width
    |(avg|min|max)\ count|samples\ above\ threshold|(\w+\ )?(score|precursors?)
    |annotations?|description|notes?|comments?|remarks?|alias(es)?|symbol
    |gc(\ content)?|(entrez|gene|probe|probe\ ?set|assay|tax)(\ gene)?\ ?id|entrez|accession
    |row(\ (number|names?))?|index|unnamed\ \d+
    |undetermined(\ s\ ?0.*)?|unassigned|unmatched
    |(ntc|h2\ ?o|water|no\ template(\ control)?|no\ rt)(\ ?\d+)?""",
    re.VERBOSE,
)


def plain(name: str) -> str:
    """A header in lower-case words.

    >>> plain("baseMean"), plain("Sample_ID")
    ('base mean', 'sample id')
    """
    return " ".join(_WORD.findall(_HUMP.sub(r" \g<0>", name))).casefold()


def is_numeral(cell: str) -> bool:
    """Whether a cell is written like a number, in any country."""
    return _NUMERAL.fullmatch(cell) is not None


def is_gap(cell: str) -> bool:
    """Whether a cell among numbers says that there is no value."""
    return cell.casefold() in _NO_NUMBER or _PLACEHOLDER.fullmatch(cell) is not None


def is_text(cells: Sequence[str] | Texts) -> bool:
    """Whether words outnumber numbers."""
    return sum(-1 if is_numeral(cell) else not is_gap(cell) for cell in cells) > 0


def is_clinical(name: str) -> bool:
    """Whether a name is that of a fact about a patient or a sample, such as ``age_at_index``."""
    words = plain(name)
    return not _CLINICAL.isdisjoint(re.findall(r"[a-z]+", words)) or bool(_MARKER.fullmatch(words))


def suggests_feature(name: str) -> bool:
    """Whether a name that is no known miRNA still says that it is a probe or a small RNA."""
    return _FEATURE.search(name) is not None


def is_not_a_sample(name: str) -> bool:
    """Whether a name is that of a total, a statistic, a genomic position or a leftover bin."""
    return _NOT_A_SAMPLE.fullmatch(plain(name)) is not None


def is_summary_of_group(name: str) -> bool:
    """Whether a name is like ``mean_control`` or ``log2FC A vs B``."""
    return _GROUP_SUMMARY.search(plain(name)) is not None


def says_cycles(name: str) -> bool:
    """Whether a heading speaks of Ct or its differences, which fall as RNA rises.

    >>> [says_cycles(name) for name in ("miR-21 Ct", "dCq", "-dCt", "2^-ddCt", "cohort")]
    [True, True, False, False, False]
    """
    return bool(_CYCLES.search(name)) and not _TURNED_ROUND.search(name)


def mirna_share(names: Sequence[str] | Texts) -> float:
    """The share of names that are miRNAs', judged from a few hundred spread among them."""
    some = [name for name in names[:: len(names) // 200 + 1] if name]
    return sum(map(looks_like_mirna, some)) / max(len(some), 1)


def as_text(value: object) -> str:
    """A typed cell as a person would write it: ``1``, not ``1.0``."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def unguarded(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from taking text for a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def text_frame(cells: Texts, names: Sequence[str]) -> pd.DataFrame:
    """Cells (rows x names) as text, with NaN for placeholders and a distinct name a column."""
    columns: dict[str, Texts] = {}
    for name, column in zip(names, cells.T, strict=True):
        codes, distinct = pd.factorize(column)
        # NA is a gap, except as one code among others of its kind (EU, AS, NA).
        others = [cell for cell in distinct if cell not in ("NA", "")]
        is_code = len(others) > 1 and all(re.fullmatch("[A-Z]{2}", cell) for cell in others)
        texts = [
            np.nan
            if cell.casefold() in _NO_TEXT
            or _PLACEHOLDER.fullmatch(cell)
            or (cell == "NA" and not is_code)
            else unguarded(cell)
            for cell in distinct
        ]
        unique, copy = name, 1
        while unique in columns:
            copy += 1
            unique = f"{name}_{copy}"
        columns[unique] = np.array(texts, dtype=object)[codes]
    return pd.DataFrame(columns, index=pd.RangeIndex(len(cells)), dtype=object)
