"""What is known of miRNAs, whatever the study: spellings, miRBase and typical abundance."""

from mirsieve.mirnas.abundance import assay_targets, dominant_arm, typical_abundance
from mirsieve.mirnas.matching import Match, columns_of, match_mirnas, match_typed
from mirsieve.mirnas.mirbase import Entry, entries, proper_names, withdrawn

__all__ = [
    "Entry",
    "Match",
    "assay_targets",
    "columns_of",
    "dominant_arm",
    "entries",
    "match_mirnas",
    "match_typed",
    "proper_names",
    "typical_abundance",
    "withdrawn",
]
