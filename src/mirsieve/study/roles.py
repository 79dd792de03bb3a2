"""Which of the sheet's columns describe the disease, the handling of samples, or the patient.

Data cannot tell a cause from a consequence, so a role is known only from the study or from the
producer who defined the field. It is never guessed from part of a heading.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from mirsieve.core.options.samples import ROLES, Role, parse_roles
from mirsieve.study.cells.columns import required_column
from mirsieve.study.cohort import Cohort
from mirsieve.study.samples.profiles import ColumnProfile


@dataclass(frozen=True)
class _ProducerFields:
    """The contents of producer_fields.toml."""

    roles: dict[str, Role]
    entities: frozenset[str]
    specimen_fields: frozenset[str]
    specimen_values: frozenset[str]


def roles_of(cohort: Cohort) -> dict[str, Role]:
    """The role of each column whose role is known. The study's word comes before a producer's."""
    producers = {column.name: _producer_role(column) for column in cohort.profiles}
    # Where the outcome is a trait such as age, another trait may restate it, and the disease may
    # confound it.
    is_trait = any(producers.get(name) == "patient" for name in cohort.outcome_columns)
    roles: dict[str, Role] = {
        name: role
        for name, role in producers.items()
        if role == "handling" or (role is not None and not is_trait)
    }
    for column in cohort.profiles:
        if names_tables(column, cohort):
            roles[column.name] = "handling"
    for name, role in parse_roles(cohort.options.columns).items():
        roles[required_column(name, cohort.sheet, "The sample sheet", "columns")] = role
    return roles


def names_tables(column: ColumnProfile, cohort: Cohort) -> bool:
    """Whether the column says which of several expression tables a sample came from."""
    return column.name in ("source", "table") and set(column.levels) <= set(cohort.rows["source"])


def _producer_role(column: ColumnProfile) -> Role | None:
    """The role of a field of TCGA, the GDC or cBioPortal, by its whole name."""
    known, path = _producer_fields(), column.name.split(".")
    field = path[-1] if path[0].casefold() in known.entities else column.name
    if field.casefold() in known.specimen_fields:
        values = {level.casefold() for level in column.levels}
        return "disease" if values <= known.specimen_values else None
    return known.roles.get(field) or known.roles.get(field.casefold())


@cache
def _producer_fields() -> _ProducerFields:
    table = tomllib.loads((files("mirsieve.study") / "producer_fields.toml").read_text("utf-8"))
    return _ProducerFields(
        roles={field: role for role in ROLES for field in table["roles"][role].split()},
        entities=frozenset(table["entities"].split()),
        specimen_fields=frozenset(table["specimens"]["fields"]),
        specimen_values=frozenset(table["specimens"]["values"]),
    )
