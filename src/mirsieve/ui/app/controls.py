"""An option as a control: its widget, its choices, and the evidence and problems beside it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from mirsieve.core.decisions import Answer, Decision
from mirsieve.core.options.schema import Option
from mirsieve.study.record import CohortSection
from mirsieve.ui.app import panels, pickers
from mirsieve.ui.app.paths import upload_title
from mirsieve.ui.app.reading import Problem, Reading, answers_from
from mirsieve.ui.app.spelling import in_words, value_words
from mirsieve.ui.app.studies import STUDY_FILE, Folder, studies
from mirsieve.ui.app.tasks import WITHHELD, Task
from mirsieve.ui.commands.catalogue import INPUT, PANEL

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


def controls_of(folder: Folder, task: Task, reading: Reading) -> dict[str, Control]:
    """A control for each option of the cohort on show and of the command."""
    options = INPUT | task.declared | ({PANEL.name: PANEL} if task.command.takes_panel else {})
    values = task.chosen | {PANEL.name: task.panel}
    return {
        name: Control.of(option, values.get(name), _choices(folder, task, option, reading))
        for name, option in options.items()
        if name not in ("samples", "derived_from", *WITHHELD)  # the second is by each signature
    }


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
    is_column = option.kind in ("column", "columns")
    return _columns_for(task.study.cohorts[task.cohort], option) if is_column else []


def _columns_for(section: CohortSection, option: Option) -> list[tuple[Any, str]]:
    """The sheet's columns with a taste of each, after any word that stands for no column."""
    words = [word for word in ("ids", "none") if f"'{word}'" in option.help]
    choices: list[tuple[Any, str]] = [(word, value_words(option.name, word)) for word in words]
    inspection = pickers.widest(section)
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
