"""A study: everything that is needed to turn files into cohorts, and the options of analyses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from mirsieve.core.decisions import Question
from mirsieve.core.errors import InputError, shell_path
from mirsieve.core.options.layout import merged_layout
from mirsieve.core.options.outcomes import NumericOutcomeOptions
from mirsieve.core.options.samples import LoadOptions, parse_roles
from mirsieve.core.options.schema import options_of
from mirsieve.core.wording import closest, quoted

Role = Literal["development", "validation"]

_CLASSES = ("label", "recode", "positive", "class_order", "leave_out_types")
_OUTCOME = (*_CLASSES, *options_of(NumericOutcomeOptions))
# What was written for one value of a key does not hold for another.
_DEPENDS_ON: dict[str, tuple[str, ...]] = {
    "label": _OUTCOME,
    "quantity": _OUTCOME,
    "recode": ("positive", "class_order"),
    "positive": ("class_order",),
    "time": (*_CLASSES, "quantity", "time_unit", "time_format", "visits", "trust"),
    "time_format": ("time_unit",),
    "event": (*_CLASSES, "quantity"),
    "scale": ("log_base", "missing", "undetected"),
    "group": ("same_patient", "ignored_repeats"),
    "where": ("ignored_repeats",),
    "leave_out": ("ignored_repeats",),
    "id_column": ("id_match", "id_through"),
    "id_pattern": ("id_match", "id_through"),
    "samples": ("id_column", "id_match", "id_through", "sheet_table", "sheet_layout"),
}


@dataclass(frozen=True, kw_only=True)
class Section:
    """One table of a study file.

    Attributes
    ----------
    keys : Mapping[str, Any]
        Options by their own names. Paths are as the program opens them.
    comments : Mapping[str, str]
        For a key, the evidence for its value, or what a person wrote above it.
    places : Mapping[str, str]
        For a key, the file and line that it was read from.
    """

    keys: Mapping[str, Any] = field(default_factory=dict)
    comments: Mapping[str, str] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)

    def overridden(self, keys: Mapping[str, Any]) -> Self:
        """The same with these keys in place of its own, and without those that depended on them."""
        changed = {name: new for name, new in keys.items() if _differ(new, self.keys.get(name))}
        void = set(changed) | (dependents_of(changed) - set(keys))
        for name in changed.keys() & self.keys.keys() & _MERGE.keys():
            changed[name] = _MERGE[name](self.keys[name], changed[name])
        return replace(
            self,
            keys=_without(self.keys, void) | changed,
            comments=_without(self.comments, void),
            places=_without(self.places, void),
        )


@dataclass(frozen=True, kw_only=True)
class CohortSection(Section):
    """A cohort's files, its role, and the options of `load` that say how the files are read.

    Attributes
    ----------
    questions : tuple[Question, ...]
        What the files left open when they were last looked at.
    """

    questions: tuple[Question, ...] = ()

    @property
    def role(self) -> Role:
        """Whether it trains the panel or tests it."""
        role: Role = self.keys.get("role", "development")
        return role

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `load`."""
        return _without(self.keys, ("expression", "samples", "role"))

    def load_options(self) -> LoadOptions:
        """The options, checked."""
        try:
            return LoadOptions(**self.options)
        except InputError as error:
            raise error.at(self.places) from None


@dataclass(frozen=True, kw_only=True)
class Study:
    """The content of a study file.

    Attributes
    ----------
    cohorts : Mapping[str, CohortSection]
        By name.
    analyses : Mapping[str, Section]
        The options of ``fit`` and the other commands, by command.
    path : Path or None
        The file that it was read from.
    """

    cohorts: Mapping[str, CohortSection]
    analyses: Mapping[str, Section] = field(default_factory=dict)
    path: Path | None = None

    def options(self, command: str) -> dict[str, Any]:
        """The options that the study gives to a command, such as "fit"."""
        return dict(self.analyses.get(command, Section()).keys)

    def names(self, role: Role) -> list[str]:
        """The cohorts that have this role."""
        return [name for name, cohort in self.cohorts.items() if cohort.role == role]

    def choose(self, name: str | None, role: Role | None) -> list[str]:
        """The cohort of that name; else the only one; else those that have the role, or all."""
        if name is not None and name not in self.cohorts:
            raise InputError(f"{self._title} has no cohort {name!r}. {closest(name, self.cohorts)}")
        if name is not None or len(self.cohorts) == 1:
            return [name or next(iter(self.cohorts))]
        if role is None:
            return [*self.names("development"), *self.names("validation")]
        if not self.names(role):
            raise self.ask_for_one(list(self.cohorts), f"no {role} cohort")
        return self.names(role)

    def ask_for_one(self, names: list[str], has: str) -> InputError:
        """The error for a study of which one cohort has to be named."""
        addresses = [f"{self._title}:{name}" for name in names]
        return InputError(
            f"{self._title} has {has}. Name one of {quoted(names)}, "
            f"as in {shell_path(addresses[0])}",
            option="expression",
            alternatives=addresses,
        )

    def with_cohort(self, name: str, cohort: CohortSection) -> Study:
        """The same study with this cohort added, or in place of its namesake."""
        return replace(self, cohorts={**self.cohorts, name: cohort})

    def with_options(self, command: str, options: Mapping[str, Any]) -> Study:
        """The same study with exactly these options for a command."""
        before = self.analyses.get(command, Section())
        kept = {
            name for name, value in options.items() if not _differ(value, before.keys.get(name))
        }
        comments = {name: text for name, text in before.comments.items() if name in kept}
        section = Section(keys=dict(options), comments=comments)
        return replace(self, analyses={**self.analyses, command: section})

    @property
    def _title(self) -> str:
        return str(self.path or "The study")


def dependents_of(keys: Iterable[str]) -> set[str]:
    """The keys whose values no longer hold once these have changed."""
    return {dependent for key in keys for dependent in _DEPENDS_ON.get(key, ())}


def _without(mapping: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    left_out = set(keys)
    return {name: value for name, value in mapping.items() if name not in left_out}


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _differ(first: Any, second: Any) -> bool:
    """Compared as text, since a value may be a DataFrame."""
    return repr(_as_list(first)) != repr(_as_list(second))


# Keys that gather answers, so that a new answer adds to the earlier ones.
_MERGE: dict[str, Callable[[Any, Any], Any]] = {
    "columns": lambda written, given: parse_roles(written) | parse_roles(given),
    "layout": merged_layout,
    "sheet_layout": merged_layout,
    "accept": lambda written, given: list(dict.fromkeys([*_as_list(written), *_as_list(given)])),
}
