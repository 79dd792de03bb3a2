"""A study's page: each option as a control, with the evidence and problems that belong by it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, cast

from mirsieve.core.decisions import Answer, Decision
from mirsieve.core.errors import mentioned
from mirsieve.core.options.analyses import option_sections
from mirsieve.core.options.samples import parse_roles
from mirsieve.core.options.schema import Option
from mirsieve.core.options.words import Rules
from mirsieve.report.formatting import heading
from mirsieve.ui.app import panels, pickers
from mirsieve.ui.app.paths import upload_title
from mirsieve.ui.app.reading import Problem, Reading, answers_from, without_refused
from mirsieve.ui.app.spelling import in_words, is_placeholder, value_words
from mirsieve.ui.app.studies import STUDY_FILE, Folder, studies
from mirsieve.ui.app.tasks import WITHHELD, Task
from mirsieve.ui.commands.briefs import Brief
from mirsieve.ui.commands.catalogue import COMMANDS, INPUT, PANEL

Widget = Literal["text", "lines", "tick", "one", "several", "fixed", "roles", "signatures"]

_WIDGETS: dict[str, Widget] = {
    "texts": "lines",
    "table": "lines",
    "flag": "tick",
    "column": "one",
    "file": "one",
    "columns": "several",
}
_OWN_WIDGETS: dict[str, Widget] = {
    "columns": "roles",
    "signature": "signatures",
    "layout": "fixed",  # by pointing at the cells
    "sheet_layout": "fixed",
}
_LISTED_BY_DECISION = ("positive", "sheet_table")  # its alternatives are all that there is
_FILTERS = ("where", "leave_out")
_OUTCOMES = tuple(name for names in pickers.OUTCOMES.values() for name in names)


@dataclass
class Control:
    """One option's field."""

    option: Option
    value: Any  # as saved; None if it is left to mirsieve
    choices: list[tuple[Any, str]]  # what a list offers: each value, and its words
    blank: str = ""  # what happens if it is left alone
    evidence: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    is_blocking: bool = False  # a problem of its stops the analysis

    @classmethod
    def of(cls, option: Option, value: Any, choices: Iterable[tuple[Any, str]]) -> Control:
        """With the option's own choices, if it has any."""
        others = [choice for choice in option.choices if choice != option.default]
        listed = [(choice, value_words(option.name, choice)) for choice in others]
        blank = "" if option.default in (None, ()) else value_words(option.name, option.default)
        blank += " (default)" if blank and listed else ""
        return cls(option, None if option.is_default(value) else value, [*listed, *choices], blank)

    @property
    def widget(self) -> Widget:
        """How it is drawn. A value with a structure is shown in words, and can only be reset."""
        if self.option.name in _OWN_WIDGETS:
            return _OWN_WIDGETS[self.option.name]
        if self.option.name in _LISTED_BY_DECISION and self.choices and len(self.entries) < 2:
            return "one"
        widget = _WIDGETS.get(self.option.kind, "one" if self.choices else "text")
        has_structure = any(isinstance(entry, Mapping) for entry in self.entries)
        return "fixed" if has_structure and widget != "one" else widget

    @property
    def entries(self) -> list[Any]:
        """The value as a list."""
        if self.option.kind in ("file", "files") and self.value:
            paths = self.value if isinstance(self.value, list) else [self.value]
            return [Path(path).as_posix() for path in paths]
        return (
            self.value if isinstance(self.value, list) else [self.value][: self.value is not None]
        )

    @property
    def selected(self) -> Any:
        """The value as a list of choices holds it."""
        return self.entries[0] if self.value and self.option.kind == "file" else self.value

    @property
    def listed(self) -> list[tuple[Any, str]]:
        """The choices, with the value among them."""
        if self.value is None or any(value == self.selected for value, _ in self.choices):
            return self.choices
        return [(self.selected, self.words(self.selected)), *self.choices]

    def words(self, value: Any) -> str:
        """A value as the page shows it."""
        return value_words(self.option.name, value)

    def show_decision(self, decision: Decision) -> None:
        """Its evidence and, where there is doubt, answers that accept or overrule it."""
        name, has_choice = self.option.name, decision.chosen not in (None, (), [])
        if has_choice and self.value is None:
            self.blank = f"{self.words(decision.chosen)} (auto)"
        if name in _LISTED_BY_DECISION:
            known = [value for value, _ in self.choices]
            more = (value for value in decision.alternatives if value not in known)
            self.choices += [(value, self.words(value)) for value in more]
        if decision.sure or (has_choice and self.value is not None):
            self.evidence.append(in_words(decision.evidence))
            return
        answers: tuple[Answer, ...] = ()
        if has_choice:
            accept = Answer(f"Accept: {self.words(decision.chosen)}", {name: decision.chosen})
            answers = (accept, *answers_from((name, value) for value in decision.alternatives))
        self.problems.append(Problem(decision.evidence, name, answers, is_question=True))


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
    section, command = task.study.cohorts[task.cohort], task.command
    inspection = pickers.widest(section)
    keys = task.chosen | {PANEL.name: task.panel}
    options = INPUT | task.declared
    options |= {PANEL.name: PANEL} if command.takes_panel else {}
    controls = {
        name: Control.of(option, keys.get(name), _choices(folder, task, option, reading))
        for name, option in options.items()
        if name not in ("samples", "derived_from", *WITHHELD)  # the second is by each signature
    }
    log = reading.log or (inspection.log if inspection and not task.panel else ())
    facts, doubts = _place_decisions(log, controls)
    problems = _place_problems(reading.problems, controls, keys)
    shown = [problem.text for problem in reading.problems]
    failed = _place_problems([each for each in failures if each.text not in shown], controls, keys)

    def take(names: Iterable[str]) -> dict[str, Control]:
        return {name: controls.pop(name) for name in list(names) if name in controls}

    outcome, filtering, others = take(_OUTCOMES), take(_FILTERS), take(INPUT).values()
    settled = [control for control in others if not control.problems]
    attention = [control for control in others if control.problems]
    main = take(_main_options(task))
    more: dict[str, list[Control]] = {}
    for name in task.commands:
        for title, declared in option_sections(name).items():
            own = (option for option in declared if task.homes[option] == name)
            more.setdefault(title, []).extend(take(own).values())
    return Controls(
        problems=problems,
        doubts=doubts,
        attention=sorted(attention, key=lambda control: not control.is_blocking),
        outcome=outcome,
        filtering=filtering,
        facts=facts,
        decided=[control for control in settled if control.evidence or control.entries],
        other_reading=[control for control in settled if not (control.evidence or control.entries)],
        main=[*main.values()],
        more={title: controls for title, controls in more.items() if controls},
        about_the_cohort=[problem for problem in failed if problem.option == "cohort"],
        failures=[problem for problem in failed if problem.option != "cohort"],
    )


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
        if decision.option in controls:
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
        if problem.option in controls and not problem.cohort:
            controls[problem.option].problems.append(problem)
            controls[problem.option].is_blocking = True
            if problem.is_question:  # what was said rests on a provisional answer
                controls[problem.option].evidence.clear()
        else:
            unplaced.append(problem)
    return unplaced


def _choices(folder: Folder, task: Task, option: Option, reading: Reading) -> list[tuple[Any, str]]:
    """What a control can be set to, where that depends on the study."""
    if option.kind in ("file", "files"):
        return list(_files_for(folder, task, option).items())
    if option.name == "reference":
        return [(entry.name, entry.name) for entry in panels.compared(task.study)]
    if option.name == "columns":
        return [(name, name) for name in pickers.headings(task.study.cohorts[task.cohort])]
    if option.name == "positive" and reading.cohort:
        return [(name, name) for name in reading.cohort.classes]
    if option.kind not in ("column", "columns"):
        return []
    words = [word for word in ("ids", "none") if f"'{word}'" in option.help]
    choices: list[tuple[Any, str]] = [(word, value_words(option.name, word)) for word in words]
    inspection = pickers.widest(task.study.cohorts[task.cohort])
    for column in inspection.columns if inspection else ():
        # As text, the heading of these two could be taken for a rule.
        value = {"column": column.name} if option.name in ("event", "quantity") else column.name
        taste = pickers.described(column)[:60]
        choices.append((value, f"{column.name} ({taste})" if taste else column.name))
    return choices


def _files_for(folder: Folder, task: Task, option: Option) -> dict[str, str]:
    """The files that an option is offered, with their words in a list."""
    if option.name in (PANEL.name, "signature"):
        needs_panel = task.command.name in ("recalibrate", "plan")
        return panels.on_offer(folder, with_signatures=not needs_panel)
    uploads = (path for path in folder.uploads("other") if path.suffix not in (".npz", ".json"))
    files = {path.as_posix(): upload_title(path) for path in uploads}
    if option.name == "platform":
        others = (
            name for name in task.study.cohorts if name not in task.study.names("development")
        )
        files |= {f"{folder.name}/{STUDY_FILE}:{name}": f"The cohort {name}" for name in others}
        for other in (other for other in studies() if other != folder):
            tables = other.uploads("expression")
            files |= {path.as_posix(): f"{other.name}: {path.name}" for path in tables}
    return files
