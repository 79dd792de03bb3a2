"""An option as a control on the page, with the evidence and the errors that belong beside it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from mirsieve.core.decisions import Decision
from mirsieve.core.errors import InputError
from mirsieve.core.options.schema import Option
from mirsieve.ui.app.spelling import in_words, is_placeholder, value_words

Widget = Literal["text", "lines", "number", "tick", "one", "several"]
Settings = Mapping[str, Sequence[str]]  # fields of the form, and the values to give them

_WIDGETS: dict[str, Widget] = {
    "texts": "lines",
    "number": "number",
    "whole": "number",
    "flag": "tick",
    "column": "one",
    "file": "one",
    "columns": "several",
    "files": "several",
}
_MOST_SUGGESTIONS = 12


@dataclass(frozen=True)
class Suggestion:
    """A button that fills in the form."""

    text: str
    settings: Settings
    detail: str = ""
    is_chosen: bool = False


@dataclass
class Control:
    """One option's field."""

    option: Option
    values: list[str]  # as typed or picked
    choices: dict[str, str]  # what a list offers: each value, and its words
    blank: str = ""  # what happens if it is left alone
    evidence: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    is_doubtful: bool = False

    @classmethod
    def of(cls, option: Option, values: Iterable[str], choices: Mapping[str, str]) -> Control:
        """With the option's own choices, if it has any."""
        own = {one: value_words(option.name, one) for one in option.choices}
        default = "" if option.default in (None, ()) else value_words(option.name, option.default)
        if own.pop(option.default, None):
            default += " (default)"
        given = [value for value in values if value not in ("", option.default)]
        return cls(option, given, own or dict(choices), default)

    @property
    def widget(self) -> Widget:
        """How it is drawn."""
        return _WIDGETS.get(self.option.kind, "one" if self.choices else "text")

    @property
    def listed(self) -> dict[str, str]:
        """The choices and the value, which for a column needs no taste of what it holds."""
        own = {value: value for value in self.values}
        if self.option.kind == "column":
            return self.choices | own
        return self.choices | {value: value for value in own if value not in self.choices}

    @property
    def needs_attention(self) -> bool:
        """Whether the user should look here first."""
        return self.is_doubtful or bool(self.errors)

    def show_decision(self, decision: Decision) -> None:
        """Its evidence and, where there is doubt, buttons to confirm or overrule it."""
        self.evidence.append(in_words(decision.evidence))
        if decision.chosen not in (None, (), []) and not self.values:
            self.blank = f"{value_words(self.option.name, decision.chosen)} (auto)"
        if not decision.sure:
            self.is_doubtful = True
            self._suggest([decision.chosen, *decision.alternatives])
        elif self.option.kind in ("text", "column", "columns", "files"):
            texts = (one for one in decision.alternatives if isinstance(one, str))
            self.choices = {one: value_words(self.option.name, one) for one in texts} | self.choices

    def show_error(self, error: InputError) -> None:
        """Its message, with its alternatives as buttons."""
        if (message := in_words(str(error))) not in self.errors:
            self.errors.append(message)
            self._suggest(error.alternatives)

    def _suggest(self, alternatives: Iterable[object]) -> None:
        name = self.option.name
        # A table that is picked in one file must not undo the pick in another.
        kept = self.values if self.option.kind == "files" else []
        for value in islice(alternatives, _MOST_SUGGESTIONS):
            if value is False or value in (None, (), []) or is_placeholder(value):
                continue
            texts = [str(one) for one in (value if isinstance(value, list | tuple) else [value])]
            words = "Yes, go on" if value is True else value_words(name, value)
            suggestion = Suggestion(words, {name: [*kept, *texts]})
            if suggestion not in self.suggestions:
                self.suggestions.append(suggestion)
