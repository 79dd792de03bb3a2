"""What the words of a heading suggest. They only break ties that the values leave."""

import re
import string

from mirsieve.study.cells.cycles import CT, says_cycles, spellings
from mirsieve.study.cells.text import heading_words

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
_STATISTIC = re.compile(
    r"""(row\ |grand\ )?(totals?|sums?|means?|average|avg|median)
        (\ (of\ )?(all|copies|(read\ )?counts?|reads|expression|rpm|cpm|ct|samples))*
    |(sd|sem)(\ [a-z]{4,})?|std|var(iance)?|cv|min|max|ave\ expr|log\ cpm|lfc\ se|stat|ratio|fc
    |(.*\ )?(std?\ ?dev|[pq]\ ?(val(ue)?|adj)|fdr|log\ ?2?\ ?(fc|fold)|fold\ change)(\ .*)?
    |.+\ vs(\ .*)?|base\ mean
    |chr(om(osome)?)?|(start|end|stop)(\ pos(ition)?)?|pos(ition)?|(\w+\ )?length|len|width
    |(avg|min|max)\ count|samples\ above\ threshold|(\w+\ )?(score|precursors?)
    |annotations?|description|notes?|comments?|remarks?
    |gc(\ content)?|(entrez|gene|probe|probe\ ?set|assay|tax)(\ gene)?\ ?id|entrez|accession
    |row(\ (number|names?))?|index|unnamed\ \d+
    |(ntc|h2\ ?o|water|no\ template(\ control)?|no\ rt)(\ ?\d+)?""",
    re.VERBOSE,
)
# These have the values of a sample, so only their names give them away.
_AVERAGES = frozenset(("mean", "average", "avg", "median"))
_BINS = ("undetermined", "unassigned", "unmatched")
_ANY_ID = re.compile(
    r"(.* )?(id|barcode|accession|name)|code|number|no"
    r"|(patient|subject|case|donor|participant) ?(id|no|number)?"
)
_FEATURE_ID = re.compile(
    r"mi ?r|micro ?rna|gene|probe|feature|id ref|assay|symbol|transcript|target|detector"
)
_WELLS = frozenset(("well", "wells", "pos", "position", "chamber", "hole", "address"))
_TECHNICAL = frozenset(
    "row col column plate card run rep replicate reporter quencher fluor dye task cycle".split()  # noqa: SIM905
)


_LEVELS = r"(log ?2? ?)?(rpm|cpm|tpm|[rf]pkm)|norm(ali[sz]ed)?( counts?| expression| reads)?"
# The measures, in the order in which each is computed from the one before.
_RAWEST_FIRST = (
    re.compile(r"((raw|read|umi|expected|est|num) ?)?(counts?|reads|umis?)|raw"),
    re.compile(rf"{CT}( value)?"),
    re.compile(rf"(mean|avg) {CT}|{CT} mean"),
    re.compile(
        rf"({_LEVELS}|reads per million|unique reads|read count)( [a-z]+)*"
        r"|(log ?2? ?)?(values?|expression|expr|(avg )?signal|intensity|level|abundance)"
    ),
)
_ABOUT_CT = frozenset(("sd", "se", "sem", "dev", "threshold", "conf", "confidence", "quality"))
# Values of `measure_rank` that have a meaning of their own.
WELL_CT = 1
DERIVED_CT = len(_RAWEST_FIRST)
NO_MEASURE = DERIVED_CT + 1


def measure_rank(heading: str) -> int:
    """From 0 for the rawest measure that a heading can name, to ``NO_MEASURE``.

    >>> [measure_rank(name) for name in ("reads", "ThroughHole.Ct", "Ct Mean", "dCt", "Ct SD")]
    [0, 1, 2, 4, 5]
    """
    whole, last = spellings(heading)
    for words in (whole, last):
        for rank, pattern in enumerate(_RAWEST_FIRST):
            if pattern.fullmatch(words) and (words == whole or "delta" not in whole):
                return rank
    is_derived = says_cycles(heading) and _ABOUT_CT.isdisjoint(whole.split())
    return DERIVED_CT if is_derived else NO_MEASURE


def names_measure(heading: str) -> bool:
    """Whether a heading is that of miRNA levels, such as ``reads`` or ``Ct``."""
    return measure_rank(heading) < NO_MEASURE


def is_clinical(name: str) -> bool:
    """Whether a name is that of a fact about a patient or a sample, such as ``age_at_index``."""
    words = heading_words(name)
    return not _CLINICAL.isdisjoint(re.findall(r"[a-z]+", words)) or bool(_MARKER.fullmatch(words))


def is_statistic(name: str) -> bool:
    """Whether a name is that of a statistic, a fact about a gene, or a blank well."""
    return _STATISTIC.fullmatch(heading_words(name)) is not None


def is_pooled(name: str) -> bool:
    """Whether a name is like ``mean_control``, or that of a sequencer's leftover bin."""
    words = heading_words(name)
    return words.startswith(_BINS) or not _AVERAGES.isdisjoint(words.split())


def names_ids(heading: str) -> bool:
    """Whether it holds ids of some kind."""
    return _ANY_ID.fullmatch(heading_words(heading)) is not None


def names_features(heading: str) -> bool:
    """Whether it holds the names of miRNAs, probes or assays."""
    return _FEATURE_ID.match(heading_words(heading)) is not None


def names_wells(heading: str) -> bool:
    """Whether it holds positions on a plate."""
    return not _WELLS.isdisjoint(spellings(heading)[1].split())


def is_technical(heading: str) -> bool:
    """Whether it says where or how a well was run."""
    return names_wells(heading) or not _TECHNICAL.isdisjoint(heading_words(heading).split())


def is_unnamed(name: str) -> bool:
    """Whether a heading is blank, or what pandas or R puts in place of a blank."""
    return name in ("", "Unnamed: 0", "X", "...1", "index", "row_name")


def series_of(name: str) -> str:
    """A name without its final number.

    >>> series_of("Tumour_12"), series_of("SD.1")
    ('Tumour', 'SD')
    """
    stem = name.rstrip("0123456789")
    return name if stem == name else stem.rstrip(string.punctuation + " ")
