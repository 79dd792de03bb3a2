"""A study's page: where each control goes, the doubtful first."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from werkzeug.datastructures import MultiDict

from mirsieve.core.errors import InputError
from mirsieve.core.options.schema import Option
from mirsieve.report.formatting import heading
from mirsieve.ui.app import pickers
from mirsieve.ui.app.choices import OUTCOME_OPTIONS, OUTCOMES, Choices, files_for, offered
from mirsieve.ui.app.controls import Control, Suggestion
from mirsieve.ui.app.spelling import in_words
from mirsieve.ui.app.studies import Study
from mirsieve.ui.app.understanding import Understanding
from mirsieve.ui.commands.catalogue import EXPRESSION, INPUT, PANEL, SAMPLES

if TYPE_CHECKING:
    from mirsieve.workflows.inspect import Inspection

_WITH_THE_FILTERS = ("where", "leave_out")
_TABLES = {
    one.name: replace(one, title=title, help="Which of the tables in a file is read.")
    for one, title in ((EXPRESSION, "Table of measurements"), (SAMPLES, "Table of samples"))
}


@dataclass(frozen=True)
class Bench:
    """Each control is in exactly one place."""

    problems: list[str]  # in the files, which no control mends
    doubts: list[str]  # likewise
    attention: list[Control]
    proposals: list[Suggestion]
    outcome: dict[str, Control]
    merges: list[pickers.Merge]
    facts: dict[str, list[str]]  # by topic: decisions that no option overrules
    decided: list[Control]
    filters: list[pickers.Filter]
    filterable: dict[str, str]
    filtering: dict[str, Control]
    other_reading: list[Control]
    main: list[Control]
    more: dict[str, list[Control]]  # under their headings
    failure: str  # of the analysis, where no control mends it


def lay_out(
    study: Study,
    form: MultiDict[str, str],
    choices: Choices,
    understood: Understanding,
    failure: InputError | None,
) -> Bench:
    """The page for this state of the form, after any analysis that failed."""
    command, whole = choices.analysis.command, understood.whole
    hidden = set(OUTCOME_OPTIONS) - set(OUTCOMES[choices.outcome])
    controls = {
        name: Control.of(option, form.getlist(name), _listed(study, option, understood))
        for name, option in (_TABLES | offered(command)).items()
        if name not in hidden
    }
    facts: dict[str, list[str]] = {}
    doubts = []
    for decision in understood.shown.log if understood.shown else ():
        if decision.option in controls:
            controls[decision.option].show_decision(decision)
        elif decision.sure:
            facts.setdefault(heading(decision.topic), []).append(in_words(decision.evidence))
        else:
            doubts.append(in_words(decision.evidence))
    problems = _unplaced([*choices.errors, *understood.errors], controls)
    failed = [
        one for one in _unplaced([failure] if failure else [], controls) if one not in problems
    ]

    def take(names: Iterable[str]) -> dict[str, Control]:
        return {name: controls.pop(name) for name in list(names) if name in controls}

    outcome, filtering = take(OUTCOMES[choices.outcome]), take(_WITH_THE_FILTERS)
    reading = take([*_TABLES, *INPUT])
    settled = [one for one in reading.values() if not one.needs_attention]
    attention = [one for one in reading.values() if one.needs_attention]
    for_qpcr = ["assay", "platform"] if form.get("assay") else []
    main = take([PANEL.name, *for_qpcr, *command.main_options])
    more = {title: [*take(names).values()] for title, names in command.sections().items()}
    return Bench(
        problems=problems,
        doubts=doubts,
        attention=sorted(attention, key=lambda one: not one.errors),
        proposals=pickers.proposals(choices.outcome, whole, form) if whole else [],
        outcome=outcome,
        merges=pickers.merges(whole, form),
        facts=facts,
        decided=[one for one in settled if one.evidence or one.values],
        filters=pickers.filters(whole, form),
        filterable=_columns(whole, few_values=True),
        filtering=filtering,
        other_reading=[
            one for one in settled if not (one.evidence or one.values or one.option.name in _TABLES)
        ],
        main=[*main.values()],
        more={title: section for title, section in more.items() if section},
        failure=" ".join(failed),
    )


def _unplaced(errors: Iterable[InputError], controls: Mapping[str, Control]) -> list[str]:
    """Put each error beside the control that mends it, and return those that have none."""
    rest = []
    for error in errors:
        name = error.option or ""
        if name in controls and (error.alternatives or name not in _TABLES):
            controls[name].show_error(error)
        else:
            rest.append(in_words(str(error)))
    return rest


def _listed(study: Study, option: Option, understood: Understanding) -> dict[str, str]:
    """What a control can be set to, where that depends on the study."""
    if option.name in _TABLES:
        return {}
    if option.kind in ("file", "files"):
        return files_for(study, option)
    if option.kind in ("column", "columns"):
        none = {"none": "None"} if "'none'" in option.help else {}
        return none | _columns(understood.whole)
    if option.name == "positive" and understood.chosen:
        return {name: name for name in understood.chosen.classes}
    return {}


def _columns(found: Inspection | None, *, few_values: bool = False) -> dict[str, str]:
    """The sheet's columns, each with a taste of what it holds."""
    listed = {}
    for column in found.columns if found else ():
        if len(column.counts) > 1 or not few_values:
            taste = pickers.described(column)
            listed[column.name] = f"{column.name} ({taste[:60]})" if taste else column.name
    return listed
