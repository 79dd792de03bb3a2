"""Which of the names along a table's miRNAs are facts about the samples instead."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.mirnas.names import assay_name, is_control, looks_like_mirna
from mirsieve.study.headings import DIGITS, is_clinical, is_statistic, is_unnamed, suggests_feature
from mirsieve.study.tables import ReadHints

_SERIAL = re.compile(r"^[a-zA-Z]+\d{3,}$|\d{4}|^\D*(?<![a-zA-Z])\d")  # cand_7, P103; not FEV1
# What follows an assay's name, with a group for each step away from what was measured.
_DERIVED = re.compile(
    r"[._ (]+(?:((?:c[tq][._ ])?(?:mean|avg|average)(?:[._ ]c[tq])?)"
    r"|(-?(?:d|delta|[\u0394\u2206])[._ ]?c[tq])"
    r"|(-?(?:d|delta|[\u0394\u2206]){2}[._ ]?c[tq])"
    r"|(2[\W_]+[d\u0394\u2206]{1,2}c[tq]|rq|fc|fold(?:[._ ]change)?)"
    r"|((?:c[tq][._ ])?(?:sd|sem|cv|std?[._ ]?dev)))[.)]?$",
    re.IGNORECASE,
)


def describes_samples(names: list[str], hints: ReadHints, controls: Collection[str] = ()) -> Mask:
    """For the names along the feature axis, whether each is a fact about the samples instead."""
    asked_for = {name.casefold() for name in hints.annotation_names}
    stems = {name: DIGITS.sub("", name) for name in set(names) if not looks_like_mirna(name)}
    family_sizes = Counter(stems.values())
    # Hundreds of other names, outnumbering the miRNAs, are genes or probes.
    among_mirnas = len(stems) < len(set(names)) and len(stems) <= max(100, len(names) / 2)

    def describes(name: str) -> bool:
        if name.casefold() in asked_for:
            return True
        if name not in stems or family_sizes[stems[name]] > 20:
            return not name
        if is_control(name):
            return is_statistic(name)  # a total goes; other controls can still normalise
        if suggests_feature(name) or name in hints.assays or name in controls:
            return False
        # Probe ids and novel miRNAs are numbered in series; a lone word among miRNAs is not one.
        in_series = family_sizes[stems[name]] > 1 or _SERIAL.search(name)
        return is_unnamed(name) or is_clinical(name) or (among_mirnas and not in_series)

    others = set(filter(describes, dict.fromkeys(names)))
    is_other = np.array([name in others for name in names], dtype=bool)
    is_other |= _are_derived(names)
    return is_other


def _are_derived(names: list[str]) -> Mask:
    """Whether each is worked out from a rawer measure of the same assay: its SD, say, or dCt."""
    if not any(map(_DERIVED.search, set(names))):
        return np.zeros(len(names), dtype=bool)
    found = [_DERIVED.search(name) for name in names]
    steps = pd.Series([each.lastindex if each else 0 for each in found])
    assays = [assay_name(_DERIVED.sub("", name)) for name in names]
    return np.asarray(steps > steps.groupby(np.array(assays)).transform("min"), dtype=bool)
