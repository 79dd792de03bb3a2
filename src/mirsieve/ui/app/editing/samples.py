"""Edits made by pointing at the sheet's columns and values: merges, filters and roles."""

from dataclasses import replace

from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import parse_roles
from mirsieve.ui.app import pickers
from mirsieve.ui.app.editing.edit import Edit
from mirsieve.ui.app.editing.options import put, toggled, typed_number
from mirsieve.ui.app.studies import StudyDraft
from mirsieve.ui.app.tasks import Task


def merge(draft: StudyDraft, edit: Edit) -> None:
    """Put one value of the label's column in a class, or with a blank in none."""
    classes = pickers.class_of_each_value(draft.section) | {edit.name: str(edit.value).strip()}
    members: dict[str, list[str]] = {}
    for value, name in classes.items():
        if name:
            members.setdefault(name, []).append(value)
    if not members:
        raise InputError("Every class would be blank, and no sample left.", option="recode")
    is_unchanged = all(value == name for value, name in classes.items())
    put(draft, "recode", None if is_unchanged else members)


def set_filter(draft: StudyDraft, edit: Edit) -> None:
    """Set what is kept of a column; or change one of its values, or one limit of its range."""
    where, wanted = pickers.filters_of(draft.section), edit.value
    earlier = where.get(edit.name)
    if edit.part == "value":
        wanted = sorted(toggled(earlier if isinstance(earlier, list) else [], wanted, edit.on))
    elif edit.part:
        limit = typed_number(str(wanted).strip())
        if limit != "" and isinstance(limit, str):
            raise InputError(f"{limit!r} is no number.", option="where")
        limits = (earlier if isinstance(earlier, dict) else {}) | {edit.part: limit}
        wanted = {name: number for name, number in limits.items() if number != ""}
    where[edit.name] = wanted
    put(draft, "where", {column: kept for column, kept in where.items() if kept})


def set_column_role(draft: StudyDraft, edit: Edit) -> None:
    """Say what a column describes, or with None unsay it, in each cohort analysed that has it."""
    for name in Task.of(draft).cohorts or [draft.settings.cohort]:
        section = draft.study.cohorts[name]
        roles = parse_roles(section.keys.get("columns", ()))
        if edit.name in (*roles, *pickers.headings(section)):
            roles.pop(edit.name, None)
            roles |= parse_roles({edit.name: edit.value} if edit.value else {})
            others = {key: value for key, value in section.keys.items() if key != "columns"}
            keys = others | ({"columns": roles} if roles else {})
            draft.study = draft.study.with_cohort(name, replace(section, keys=keys))
