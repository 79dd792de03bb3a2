"""Where each control, decision and problem goes on a study's page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from mirsieve.core.decisions import Decision
from mirsieve.core.errors import mentioned
from mirsieve.core.options.analyses import option_sections
from mirsieve.core.options.samples import parse_roles
from mirsieve.core.options.words import Rules
from mirsieve.report.formatting import heading
from mirsieve.ui.app import pickers
from mirsieve.ui.app.controls import Control, controls_of
from mirsieve.ui.app.reading import Problem, Reading, without_refused
from mirsieve.ui.app.spelling import in_words, is_placeholder
from mirsieve.ui.app.studies import Folder
from mirsieve.ui.app.tasks import WITHHELD, Task
from mirsieve.ui.commands.briefs import Brief
from mirsieve.ui.commands.catalogue import COMMANDS, INPUT, PANEL

_FILTERS = ("where", "leave_out")
_OUTCOMES = tuple(name for names in pickers.OUTCOMES.values() for name in names)


@dataclass(frozen=True)
class Controls:
    """Each control of a page, in exactly one place."""

    problems: list[Problem]  # in the files, with no control of their own
    doubts: list[str]
    attention: list[Control]
    outcome: dict[str, Control]
    filtering: dict[str, Control]
    facts: dict[str, list[str]]  # by topic: decisions that no option overrules
    decided: list[Control]
    other_reading: list[Control]
    main: list[Control]
    more: dict[str, list[Control]]  # under their headings
    about_the_cohort: list[Problem]  # its name or role
    failures: list[Problem]  # of the analysis, with no control of their own


def lay_out(folder: Folder, task: Task, reading: Reading, failures: Iterable[Problem]) -> Controls:
    """The controls of the cohort on show and of the command, after whatever was last refused."""
    controls = controls_of(folder, task, reading)
    facts, doubts = _place_decisions(_decisions(task, reading), controls)
    problems = _place_problems(reading.problems, controls, task.chosen)
    shown = [problem.text for problem in reading.problems]
    unshown = [problem for problem in failures if problem.text not in shown]
    failed = _place_problems(unshown, controls, task.chosen)

    outcome, filtering = _take(controls, _OUTCOMES), _take(controls, _FILTERS)
    attention, decided, other_reading = _by_need(_take(controls, INPUT).values())
    return Controls(
        problems=problems,
        doubts=doubts,
        attention=attention,
        outcome=outcome,
        filtering=filtering,
        facts=facts,
        decided=decided,
        other_reading=other_reading,
        main=[*_take(controls, _main_options(task)).values()],
        more=_under_headings(controls, task),
        about_the_cohort=[problem for problem in failed if problem.option == "cohort"],
        failures=[problem for problem in failed if problem.option != "cohort"],
    )


def _decisions(task: Task, reading: Reading) -> Iterable[Decision]:
    """Where a choice stops the reading, those that were made without it."""
    if reading.log or task.panel:
        return reading.log
    inspection = pickers.widest(task.study.cohorts[task.cohort])
    return inspection.log if inspection else ()


def _take(controls: dict[str, Control], names: Iterable[str]) -> dict[str, Control]:
    """Remove and return those of these names."""
    return {name: controls.pop(name) for name in names if name in controls}


def _by_need(controls: Iterable[Control]) -> tuple[list[Control], list[Control], list[Control]]:
    """Those with a problem, the blocking ones first; those with a value or evidence; the rest."""
    attention, decided, others = [], [], []
    for control in controls:
        if control.problems:
            attention.append(control)
        elif control.evidence or control.entries:
            decided.append(control)
        else:
            others.append(control)
    return sorted(attention, key=lambda control: not control.is_blocking), decided, others


def _under_headings(controls: dict[str, Control], task: Task) -> dict[str, list[Control]]:
    """The command's remaining options, under the headings that its help gives them."""
    groups: dict[str, list[Control]] = {}
    for command in task.commands:
        for title, declared in option_sections(command).items():
            own = [name for name in declared if task.homes[name] == command]
            groups.setdefault(title, []).extend(_take(controls, own).values())
    return {title: group for title, group in groups.items() if group}


def roles_asked(brief: Brief, task: Task) -> list[str]:
    """The columns whose role a verdict asks for, and that have been given none since."""
    mentions = mentioned(" ".join([*brief.sentences, *brief.warnings]))
    asked = [parse_roles(cast("Rules", rules)) for name, rules in mentions if name == "columns"]
    given = [parse_roles(task.study.cohorts[name].keys.get("columns", ())) for name in task.cohorts]
    return sorted(set().union(*asked).difference(*given))


def _main_options(task: Task) -> list[str]:
    """Those that are not folded away."""
    names = [name for command in task.commands for name in COMMANDS[command].main_options]
    if task.chosen.get("assay") or task.chosen.get("platform"):
        names = ["assay", "platform", *names]
    return [PANEL.name, *names]


def _place_decisions(
    log: Iterable[Decision], controls: Mapping[str, Control]
) -> tuple[dict[str, list[str]], list[str]]:
    """Put each decision beside its control. Returns the other sure ones by topic, and the rest."""
    facts: dict[str, list[str]] = {}
    doubts = []
    for decision in log:
        if decision.option and decision.option in controls:
            controls[decision.option].show_decision(decision)
        elif decision.sure and decision.topic in controls.keys() & INPUT:  # one heading for both
            controls[decision.topic].evidence.append(in_words(decision.evidence))
        elif decision.sure:
            facts.setdefault(heading(decision.topic), []).append(in_words(decision.evidence))
        else:
            doubts.append(in_words(decision.evidence))
    return facts, doubts


def _place_problems(
    problems: Iterable[Problem], controls: Mapping[str, Control], keys: Mapping[str, Any]
) -> list[Problem]:
    """Put each problem beside the control that mends it, and return those that have none."""
    unplaced = []
    for problem in problems:
        usable = (
            answer
            for answer in problem.answers
            if answer.options.keys() <= {*controls, *WITHHELD}
            and not is_placeholder(list(answer.options.values()))
        )
        problem = without_refused(replace(problem, answers=tuple(usable)), keys)
        if problem.option and problem.option in controls and not problem.cohort:
            controls[problem.option].problems.append(problem)
            controls[problem.option].is_blocking = True
            if problem.is_question:  # what was said rests on a provisional answer
                controls[problem.option].evidence.clear()
        else:
            unplaced.append(problem)
    return unplaced
