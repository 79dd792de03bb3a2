"""What a column's heading suggests. Headings rank and break ties; the values decide."""

import re

from mirsieve.readers import heading_words

_PERSON = "patient|subject|participant|proband|donor|individual|person|animal|mouse|pair"
_PATIENT = re.compile(
    rf"(?:.* )?(?:{_PERSON}) ?(?:id|no|nr|num|number|code|barcode|name|identifier|uuid)(?: ch1)?"
    rf"|(?:characteristics )?(?:{_PERSON}|mrn)(?: ch1)?"
    r"|(?:cases? |pt |pat |p|u?subj ?|indiv )(?:submitter )?id|case(?: no| number)?"
)
_HANDLING = re.compile(
    r"\b(?:batch|plate|machine|instrument|sequencer|platform|scanner|site|cent(?:re|er)|hospital"
    r"|institut(?:e|ion)|lab(?:oratory)?(?= id| name|$)|flow ?cell|run|lane|chip|slide|card|pool"
    r"|cartridge|kit|lot|protocol|operator|technician|extraction|prep(?:aration)?|storage"
    r"|preservation|ffpe|rin|date|tss)(?:e?s|id|no|\d+)?\b"
)
# The disease, its course and its treatment. Sex, age and habits are not here: they can confound.
_CLINICAL = re.compile(
    r"\b(?:death|mortal|surviv|vital|diagnos|follow|contact|form\b|recurr|relaps|progress|metast"
    r"|surg|treat|therap|chemo|respon|onset|event|visit|stay|admi|outcome|status|score|tumou?r"
    r"|cancer|disease|primary|anatom|biops|resect|body|icd|organ\b|lesion|tissue site|birth"
    r"|stag(?:e|ing)|grade|histolog|patholog|subtype|cluster|nodes?\b|ajcc|[cp]?(?:[tnm]|tnm)$"
    r"|(?:os|dss|dfs|pfs|rfs)\b)|^(?:class|label|group|condition|phenotype)\b"
)
_VAGUE = re.compile(r"\b(?:status|score|group|grade|label|condition)\b")  # "storage condition"


def names_patients(heading: str) -> bool:
    """Whether a heading says that its column identifies people."""
    return bool(_PATIENT.fullmatch(heading_words(heading)))


def names_handling(heading: str) -> bool:
    """Whether a heading speaks of how samples were handled, rather than of the patient.

    >>> [names_handling(name) for name in ("Flow_Cell", "tumor_tissue_site", "date_of_birth")]
    [True, False, False]
    """
    text = heading_words(heading)
    return bool(_HANDLING.search(text)) and not _CLINICAL.search(_VAGUE.sub("", text))


def names_disease(heading: str) -> bool:
    """Whether a heading speaks of the disease, so that its column may rightly follow the outcome.

    >>> [names_disease(name) for name in ("pathologic_T", "ER status", "cohort", "storage status")]
    [True, True, False, False]
    """
    return bool(_CLINICAL.search(heading_words(heading))) and not names_handling(heading)
