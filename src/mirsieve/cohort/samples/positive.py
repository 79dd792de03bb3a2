"""Words for a sample's state."""

import re

from mirsieve.readers import heading_words

_STATE = re.compile(
    r"\b(?:normal|control|ctrl|healthy|sham|placebo|tumou?r(?:al|ous)?|cancer(?:ous)?|\w+oma"
    r"|malignant|case|diseased?)s?\b|^(?:alive|dead)$"
)


def names_a_state(value: str) -> bool:
    """Whether a value says that a sample is a control's, or diseased."""
    return bool(_STATE.search(heading_words(value)))
