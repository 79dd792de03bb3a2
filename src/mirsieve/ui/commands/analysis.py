"""A command with its inputs and options: running it, and writing it down to be run again."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mirsieve as ms
from mirsieve.core.errors import InputError, as_flag, shell_path
from mirsieve.ui.commands.catalogue import INPUT, Command

Progress = Callable[[str, int, int], None]  # a stage's name, the tasks done and their total

_FOR_SAVING = {"plot": "mirnas", "format": "format"}  # by the names that `save` gives them
_LINE = 88


@dataclass(frozen=True)
class Finished:
    """A result, with what else its files need."""

    result: Any
    details: Mapping[str, Any]

    def save(self, folder: Path, *, force: bool = False, **page: Any) -> list[Path]:
        """Write the files. ``page`` is how a report is drawn, as `save` takes it."""
        return ms.save(self.result, folder, force=force, **self.details, **page)


@dataclass(frozen=True)
class Analysis:
    """A command with its inputs and options.

    ``options`` holds only what was given, as text, numbers, True and lists of text.
    """

    command: Command
    expression: list[str]
    panel: str | None
    options: Mapping[str, Any]

    def with_study_options(self) -> Analysis:
        """The same, with what a study file says of this command wherever nothing else was given."""
        from mirsieve.study.file import read_study, study_address

        if (address := study_address(self.expression)) is None:
            return self
        written = read_study(address[0]).options(self.command.name)
        return replace(self, options={**written, **self.options})

    def run(self, progress: Progress | None = None) -> Finished:
        """Do the work, and write nothing."""
        papers = self._papers()  # first, so that a mistake in it costs no finished fit
        function, keywords = getattr(ms, self.command.function), self._keywords()
        if self.command.reports_progress:
            keywords["progress"] = progress
        if not self.command.takes_samples:
            result = function(self.panel, **keywords)
        elif self.command.takes_panel or self.command.takes_study:
            result = function(*self._tested(), self.expression, **self.input_options(), **keywords)
        else:
            result = function(ms.load(self.expression, **self.input_options()), **keywords)
        details = self._details()
        if papers is not None:
            details["literature"] = ms.literature(getattr(result, "panel", result), papers)
        return Finished(result, details)

    def command_line(self, out: str) -> str:
        """The same analysis as it is typed."""
        paths = [self.panel, *self.expression] if self.panel else self.expression
        words = ["mirsieve", self.command.name]
        words += map(shell_path, paths)
        declared = self.command.options()
        for name, value in self.options.items():
            with_commas = declared[name].kind in ("names", "columns") and isinstance(value, list)
            words.append(as_flag(name, ",".join(value) if with_commas else value))
        return " ".join([*words, as_flag("out", out)])

    def python(self, out: str) -> str:
        """The same analysis as a script."""
        lines = ["import mirsieve as ms", ""]
        arguments = list(map(_literal, self._tested()))
        given = [_literal(self.expression), *_assigned(self.input_options())]
        if not (self.command.takes_panel or self.command.takes_study):
            lines.append(_call("cohort = ms.load", given))
            arguments.append("cohort")
        elif self.command.takes_samples:
            arguments += given
        arguments += _assigned(self._keywords())
        lines.append(_call(f"result = ms.{self.command.function}", arguments))
        details = _assigned(self._details())
        if "literature" in self.options:
            table = [_literal(self.options[name]) for name in ("literature", "disease")]
            lines.append(_call("papers = ms.read_literature", table))
            subject = "result.panel" if self.command.name == "fit" else "result"
            details.append(f"literature=ms.literature({subject}, papers)")
        return "\n".join([*lines, _call("ms.save", ["result", _literal(out), *details])])

    def input_options(self) -> dict[str, Any]:
        """The options that say how the files are read."""
        return {name: value for name, value in self.options.items() if name in INPUT}

    def _tested(self) -> list[Any]:
        """The function's argument before the samples, if it has one: a panel, or signatures."""
        if self.command.name == "benchmark":
            return [self.options.get("signature")]
        return [self.panel] if self.command.takes_panel else []

    def _keywords(self) -> dict[str, Any]:
        """The keywords of the command's own function."""
        elsewhere = {*INPUT, *_FOR_SAVING, "literature", "disease", "signature"}
        keywords = {name: value for name, value in self.options.items() if name not in elsewhere}
        if keywords.pop("signed", False):
            keywords["absolute"] = False
        return keywords

    def _details(self) -> dict[str, Any]:
        """The keywords of `save`."""
        return {
            keyword: self.options[name]
            for name, keyword in _FOR_SAVING.items()
            if name in self.options
        }

    def _papers(self) -> Any:
        """The literature table for the disease, if one was asked for."""
        table, disease = self.options.get("literature"), self.options.get("disease")
        if table is None and disease is None:
            return None
        if table is None or disease is None:
            raise InputError(
                "`literature=` and `disease=` go together: a table, and a cancer in it.",
                option="disease" if table else "literature",
            )
        return ms.read_literature(table, disease)


def _literal(value: object) -> str:
    """A value as Python source. Wherever the library takes a list, it takes a lone text too."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | list) else repr(value)


def _assigned(keywords: Mapping[str, object]) -> list[str]:
    return [f"{name}={_literal(value)}" for name, value in keywords.items()]


def _call(start: str, arguments: list[str]) -> str:
    line = f"{start}({', '.join(arguments)})"
    if len(line) <= _LINE:
        return line
    return "\n".join([f"{start}(", *(f"    {argument}," for argument in arguments), ")"])
