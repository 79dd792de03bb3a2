"""What the button would run, what that rests on, and whether a result still rests on the same."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import analysis_options
from mirsieve.core.options.schema import Option
from mirsieve.core.wording import listed
from mirsieve.study.file import cohort_named
from mirsieve.study.record import Study
from mirsieve.ui.app.paths import COHORT_OPTIONS, content_of, digest, named_files
from mirsieve.ui.app.results import Fingerprint, ResultRecord, SavedResult
from mirsieve.ui.app.spelling import choices_in_words
from mirsieve.ui.app.studies import StudyDraft, sources, studies
from mirsieve.ui.commands.analysis import Analysis
from mirsieve.ui.commands.catalogue import COMMANDS, Command

# A browser must not make the server reach another host, lower the count of analyses, or silence
# the evidence that it overruled.
WITHHELD = ("scheduler", "jobs", "analyses_tried", "ignored_repeats")
_PARTS_OF_A_RUN = ("fit", "benchmark", "validate")


@dataclass(frozen=True)
class Task:
    """A command, on the cohort on show, with the study's options for it."""

    study: Study
    command: Command
    cohort: str
    panel: str | None

    @classmethod
    def of(cls, draft: StudyDraft) -> Task:
        """As the page stands. A panel that is gone, or is another now, counts as not chosen."""
        settings = draft.settings
        command = COMMANDS.get(settings.command, COMMANDS["fit"])
        is_there = settings.panel and content_of(settings.panel) == settings.panel_content
        panel = settings.panel if is_there and command.takes_panel else None
        return cls(draft.study, command, settings.cohort, panel)

    @property
    def cohorts(self) -> list[str]:
        """Those that it reads. As on the command line, development cohorts train together."""
        if not self.command.takes_samples:
            return []
        if self.command.takes_study:
            return list(self.study.cohorts)
        development = self.study.names("development")
        is_stacked = self.cohort in development and not self.command.takes_panel
        return development if is_stacked else [self.cohort]

    @property
    def commands(self) -> list[str]:
        """Those whose options it follows."""
        return [self.command.name, *(_PARTS_OF_A_RUN if self.command.name == "run" else ())]

    @property
    def homes(self) -> dict[str, str]:
        """For each option on its page, the command that keeps it: the first that has the name."""
        return {name: home for home in self.commands[::-1] for name in analysis_options(home)}

    @property
    def declared(self) -> dict[str, Option]:
        """Those options by name."""
        return {name: analysis_options(home)[name] for name, home in self.homes.items()}

    @property
    def chosen(self) -> dict[str, Any]:
        """The saved keys of the cohort on show, and the saved values of those options."""
        options = {
            name: value
            for command in self.commands
            for name, value in self.study.options(command).items()
            if self.homes.get(name) == command
        }
        return {**self.study.cohorts[self.cohort].keys, **options}

    @property
    def named_files(self) -> list[str]:
        """The files that its commands' options name."""
        return [
            path
            for name in self.commands
            for paths in named_files(self.study.options(name), analysis_options(name)).values()
            for path in paths
        ]

    def check(self) -> None:
        """Refuse what cannot even be started."""
        if self.command.takes_panel and self.panel is None:
            raise InputError("Choose a panel, or upload its panel.json.", option="panel")
        if self.command.name == "benchmark" and "signature" not in self.chosen:
            raise InputError("Add a panel or a signature to test.", option="signature")
        for name in self.cohorts:
            if not sources(self.study.cohorts[name], "expression"):
                raise InputError(f"Add a file of measurements to the cohort {name!r} first.")
        if self.command.name == "fit" and self.study.cohorts[self.cohort].role == "validation":
            raise InputError(
                f"The cohort {self.cohort!r} is kept for validation. Open another cohort to find "
                "a panel, or change what this one is used for."
            )

    def analysis(self, study_file: Path) -> Analysis:
        """The command, given a copy of the study file."""
        if not self.command.takes_samples:
            return Analysis(self.command, [], self.panel, self.study.options(self.command.name))
        picks_one = len(self.cohorts) == 1 < len(self.study.cohorts)
        address = study_file.as_posix() + (f":{self.cohort}" if picks_one else "")
        return Analysis(self.command, [address], self.panel, {})

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """Of the files' content, the choices and the panel."""
        cohorts = [
            files_and_choices(self.study.cohorts[name].keys, COHORT_OPTIONS)
            for name in self.cohorts
        ]
        parts = [*cohorts, *self.options()]
        # With several cohorts, a result prints their names.
        names = self.cohorts if len(self.cohorts) > 1 else []
        roles = [self.study.cohorts[name].role for name in names]
        return Fingerprint(
            files=digest([files for files, _ in parts]),
            choices=digest([[choices for _, choices in parts], names, roles]),
            panel=content_of(self.panel) if self.panel else "",
        )

    @property
    def stamp(self) -> str:
        """Tells whether a page shows this very task."""
        return digest([self.command.name, self.cohorts, dict(self.fingerprint)])

    def options(self) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """For each of its `commands`, the content of the files it names, and its other options."""
        parts = []
        for command in self.commands:
            options = self.study.options(command)
            if name := cohort_named(self.study, options.get("platform")):
                del options["platform"]
                parts.append(files_and_choices(self.study.cohorts[name].keys, COHORT_OPTIONS))
            parts.append(files_and_choices(options, analysis_options(command)))
        return parts

    def in_words(self) -> list[str]:
        """What tells it from another analysis in the study."""
        is_among_several = self.cohorts and len(self.study.cohorts) > 1
        words = [f"Cohort: {listed(self.cohorts)}"] if is_among_several else []
        keys = self.study.cohorts[self.cohort].options if len(self.cohorts) == 1 else {}
        panel = {"panel": self.panel} if self.panel else {}
        options = {name: value for name, value in self.chosen.items() if name in self.homes}
        return words + choices_in_words(panel | keys | options)


def files_and_choices(
    keys: Mapping[str, Any], options: Mapping[str, Option]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A section's files by their content, and those of its other keys that can change a result."""
    files = {
        # Among several files, a name may be a sample's.
        key: [(content_of(path), len(paths) > 1 and Path(path).name) for path in paths]
        for key, paths in named_files(keys, options).items()
    }
    choices = {
        name: value
        for name, value in keys.items()
        if name in options and name not in (*files, *WITHHELD)
        if not options[name].is_default(value)
    }
    return files, choices


def why_outdated(result: SavedResult, study: Study) -> str:
    """What has changed since the result was made; empty if it still holds."""
    record = result.record

    def changes(cohort: str) -> str:
        task = Task(study, COMMANDS[record.command], cohort, record.panel)
        return task.fingerprint.in_words_since(record.fingerprint)

    if record.cohort in study.cohorts:
        return changes(record.cohort)
    return "Its cohort was renamed or removed." if all(map(changes, study.cohorts)) else ""


def current_results(results: list[SavedResult], study: Study, cohort: str) -> list[SavedResult]:
    """Those that still hold, and rest on this cohort."""

    def rests_on_it(record: ResultRecord) -> bool:
        made_on = record.cohort if record.cohort in study.cohorts else cohort
        return cohort in Task(study, COMMANDS[record.command], made_on, record.panel).cohorts

    current = (result for result in results if not why_outdated(result, study))
    return [result for result in current if rests_on_it(result.record)]


def latest_result(results: list[SavedResult], task: Task) -> SavedResult | None:
    """The result of this very task or, failing that, the command's last one on this cohort."""
    results = [result for result in results if result.record.command == task.command.name]
    current = [result for result in results if result.record.fingerprint == task.fingerprint]
    earlier = [result for result in results if result.record.cohort in (task.cohort, *task.cohorts)]
    return next(iter(current or earlier), None)


def results_using(place: str) -> list[str]:
    """The other results, in any study, that were made with a panel or table under this path."""
    return [
        f"analysis {result.number} of {folder.name}"
        for folder in studies()
        for result in folder.results()
        if not result.path.is_relative_to(place)
        if any(
            Path(used).is_relative_to(place)
            for used in filter(None, (result.record.panel, *result.record.also_used))
        )
    ]
