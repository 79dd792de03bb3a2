"""The miRNAs that burst red cells release."""

import re
from collections.abc import Sequence

from mirsieve.mirnas.mirbase import entries
from mirsieve.mirnas.names import identities, merged_parts, stem

SOURCES = (
    "Kirschner et al. (2011), PLoS ONE 6:e24145, for miR-16 and miR-451",
    "Kirschner et al. (2013), doi:10.3389/fgene.2013.00094, for miR-17, -21, -92a and -106a",
    "Pritchard et al. (2012), Cancer Prevention Research 5:492, for miRNAs that abound in red "
    "cells, as miR-486 does",
    "the DraculR signature of Smith et al. (2022), doi:10.3390/genes13071288, for the others",
)
RED_CELL = "miR-451a"  # which no other cell has much of
# Each miRNA that rises with haemolysis, by the arm that does.
_FOLLOWERS = {
    "5p": "16 17 20b 21 30c 106a 142 182 183 186 191 192 194 324 425 451 451a 486 532 660",
    "3p": "19b 25 92a 106b 140 363",
}
_ARMS = {f"mir-{number}": arm for arm, listed in _FOLLOWERS.items() for number in listed.split()}


def known_followers(mirnas: Sequence[str]) -> tuple[str, ...]:
    """Those that are reported to rise with haemolysis, under any name or in a merged probe.

    A precursor counts, and so does a name whose arm is not known.

    >>> known_followers(["MIMAT0000069", "hsa-miR-16-2-3p", "hsa-mir-92a-1", "miR-122-5p"])
    ('MIMAT0000069', 'hsa-mir-92a-1')
    """
    parts = [(name, part) for name in mirnas for part in merged_parts(name)]
    known = entries(part for _, part in parts)
    present = [known[part].name if part in known else part for _, part in parts]
    following = (
        name
        for (name, _), own, one in zip(parts, present, identities(present), strict=True)
        if stem(own) in _ARMS
        and set(re.findall(r"-([35]p|star)\b", one.name)) <= {_ARMS[stem(own)]}
    )
    return tuple(dict.fromkeys(following))
