"""Reading the inputs and the NAME=VALUE rules that a user gives."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import File, Rules

Input = File | pd.DataFrame
Inputs = Input | Sequence[Input]

WHERE_FORM = '`where="COLUMN=VALUE"`'


def listed(inputs: Inputs | None) -> list[Input]:
    """One input, several or none, as a list."""
    if inputs is None:
        return []
    several = inputs if isinstance(inputs, Sequence) and not isinstance(inputs, str) else [inputs]
    return [one.to_frame() if isinstance(one, pd.Series) else one for one in several]


def is_stage(recode: Rules | None) -> bool:
    """Whether the recoding asked for is the built-in one of stages."""
    return recode in ("stage", ["stage"], ("stage",))


def parse_rules(rules: Rules | None, form: str) -> list[tuple[str, list[str]]]:
    """Read ``NAME=VALUE,VALUE`` rules, given as text or as a mapping.

    >>> parse_rules(["site=A,B", "sex=f"], WHERE_FORM)
    [('site', ['A', 'B']), ('sex', ['f'])]
    """
    if isinstance(rules, Mapping):
        return [(str(name), _texts(values)) for name, values in rules.items()]
    parsed = []
    for rule in [rules] if isinstance(rules, str) else rules or ():
        name, _, values = str(rule).partition("=")
        if not name.strip() or not values.strip(", "):
            raise InputError(f"Cannot read {rule!r}. Write it as {form}.")
        parsed.append((name.strip(), [value for value in values.split(",") if value.strip()]))
    return parsed


def _texts(values: object) -> list[str]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [str(value) for value in values]
    return [str(values)]
