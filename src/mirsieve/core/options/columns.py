"""What a user can say about the other columns of the sample sheet."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import Rules

Role = Literal["disease", "handling", "patient"]
ROLES: tuple[Role, ...] = get_args(Role)

# A comma ends a rule only after its role, since a heading may hold commas too.
_AFTER_ROLE = re.compile(rf"(=\s*(?:{'|'.join(ROLES)}))\s*,", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(Checked):
    """The roles of the sheet's columns."""

    columns: Rules = option(
        "Roles of columns",
        "COLUMN=ROLE, for a column that goes with the outcome. The role is disease if the column "
        "describes the outcome or results from it, handling if it says how samples were collected "
        "or run, and patient for a trait such as age. The last two can confound a panel.",
        "texts",
        (),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_roles(self.columns)


def parse_roles(rules: Rules) -> dict[str, Role]:
    """The role of each column, from a mapping or from texts of the form ``COLUMN=ROLE``.

    >>> parse_roles(["hospital=handling, PSA, ng/ml=Disease"])
    {'hospital': 'handling', 'PSA, ng/ml': 'disease'}
    """
    if isinstance(rules, Mapping):
        return {str(column): _role(str(column), role) for column, role in rules.items()}
    roles = {}
    for text in rules if isinstance(rules, list | tuple) else [rules or ""]:
        for rule in filter(str.strip, _AFTER_ROLE.sub("\\1\0", str(text)).split("\0")):
            column, _, role = rule.rpartition("=") if "=" in rule else (rule, "", "")
            roles[column.strip()] = _role(column.strip(), role)
    return roles


def _role(column: str, given: object) -> Role:
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    if (role := str(given).strip().casefold()) in ROLES:
        return role
    fault = f"{given!r} is no role for {column!r}" if role else f"{column!r} is given no role"
    answers = [mention("columns", f"{column}={role}") for role in ROLES]
    raise InputError(f"{fault}. Give {answers[0]}, {answers[1]} or {answers[2]}.", option="columns")
