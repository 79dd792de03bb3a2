"""What the words of a heading suggest. They only break ties that the values leave."""

import re

from mirsieve.readers.cells.text import heading_words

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


def is_clinical(name: str) -> bool:
    """Whether a name is that of a fact about a patient or a sample, such as ``age_at_index``."""
    words = heading_words(name)
    return not _CLINICAL.isdisjoint(re.findall(r"[a-z]+", words)) or bool(_MARKER.fullmatch(words))


def suggests_feature(name: str) -> bool:
    """Whether a name that is no known miRNA still says that it is a probe or a small RNA."""
    return _FEATURE.search(name) is not None


def is_not_a_sample(name: str) -> bool:
    """Whether a name is that of a total, a statistic, a genomic position or a leftover bin."""
    return _NOT_A_SAMPLE.fullmatch(heading_words(name)) is not None


def is_summary_of_group(name: str) -> bool:
    """Whether a name is like ``mean_control`` or ``log2FC A vs B``."""
    return _GROUP_SUMMARY.search(heading_words(name)) is not None


def says_cycles(name: str) -> bool:
    """Whether a heading speaks of Ct or its differences, which fall as RNA rises.

    >>> [says_cycles(name) for name in ("miR-21 Ct", "dCq", "-dCt", "2^-ddCt", "cohort")]
    [True, True, False, False, False]
    """
    return bool(_CYCLES.search(name)) and not _TURNED_ROUND.search(name)
