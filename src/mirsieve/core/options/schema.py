"""How an option is declared, checked and documented."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import wraps
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, cast, get_args

from mirsieve.core.errors import InputError, mention
from mirsieve.core.wording import quoted

# What is typed or picked. "names" may have commas between them; "texts" and "files" are repeated.
# A "table" is no flag: it is written in a study file, or given in Python.
Kind = Literal[
    "text",
    "texts",
    "names",
    "column",
    "columns",
    "file",
    "files",
    "number",
    "whole",
    "flag",
    "table",
]
_Function = TypeVar("_Function", bound=Callable[..., object])
_Group = TypeVar("_Group")


@dataclass(frozen=True)
class Option:
    """One keyword of the library, flag of the command line and control of the app."""

    name: str
    title: str  # as a form labels it
    help: str
    kind: Kind
    default: Any
    choices: tuple[str, ...]
    least: float | None

    def check(self, value: object) -> None:
        """Refuse a value that is not among the choices, or is not the kind of number asked for."""
        if value is None and self.default is None:
            return
        values = value if isinstance(value, list | tuple) else [value]  # one for each table
        if self.choices and not all(one in self.choices for one in values):
            wanted = f"Use {quoted(self.choices, 9)}."
        elif self.kind == "whole" and not self._holds(value, Integral):
            wanted = f"Give a whole number{self._from()}."
        elif self.kind == "number" and not self._holds(value, Real):
            wanted = f"Give a number{self._from()}."
        else:
            return
        raise InputError(
            f"{mention(self.name)} cannot be {value!r}. {wanted}", alternatives=self.choices
        )

    def is_default(self, value: object) -> bool:
        """Whether the value says no more than leaving the option out does."""
        if self.default == () and isinstance(value, list | tuple | dict):
            return not value
        return value is None or (isinstance(value, str | Real) and value == self.default)

    def _holds(self, value: Any, kind: type) -> bool:
        is_number = isinstance(value, kind)
        return is_number and (self.least is None or self.least <= value)

    def _from(self) -> str:
        return "" if self.least is None else f" from {self.least:g} up"


def option(
    title: str,
    help: str,
    kind: Kind = "text",
    default: Any = None,
    *,
    choices: object = None,
    least: float | None = None,
) -> Any:
    """Declare a field of a group of options. ``choices`` is a ``Literal``."""
    about = {"title": title, "help": help, "kind": kind, "least": least}
    return field(default=default, metadata=about | {"choices": get_args(choices)})


def options_of(group: Any) -> dict[str, Option]:
    """The options of a group, or of an instance of one, by name."""
    return {
        own.name: Option(name=own.name, default=own.default, **own.metadata)
        for own in fields(group)
        if own.metadata
    }


class Checked:
    """A group whose values are checked when it is made."""

    def __post_init__(self) -> None:
        for name, declared in options_of(self).items():
            declared.check(getattr(self, name))


def picked(group: type[_Group], keywords: Mapping[str, Any]) -> _Group:
    """A group made of those ``keywords`` that belong to it. None for a list is an empty one."""
    given = {
        name: keywords[name]
        for name, declared in options_of(group).items()
        if name in keywords and not (keywords[name] is None and declared.default == ())
    }
    return group(**given)


def given_options(group: type, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Those ``keywords`` that belong to a group and differ from its defaults."""
    return {
        name: keywords[name]
        for name, declared in options_of(group).items()
        if name in keywords and not declared.is_default(keywords[name])
    }


def takes(*groups: type, without: tuple[str, ...] = ()) -> Callable[[_Function], _Function]:
    """Show these groups' options in a function's signature and docstring, for its ``**options``.

    The docstring marks their place with a line ``**options``. Any other keyword is refused.
    """
    declared = {name: one for group in groups for name, one in options_of(group).items()}

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        added = [
            one for name, one in declared.items() if name not in (*without, *signature.parameters)
        ]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [inspect.Parameter(one.name, keyword, default=one.default) for one in added]
        whole = signature.replace(parameters=[*own, *parameters])

        @wraps(function)
        def checked(*arguments: object, **keywords: object) -> object:
            whole.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        checked.__signature__ = whole  # type: ignore[attr-defined]
        checked.__doc__ = described(function.__doc__, added)
        return cast("_Function", checked)

    return decorate


def described(docstring: str | None, options: Iterable[Option]) -> str:
    """A docstring with its line ``**options`` replaced by an entry for each option."""
    entries = (
        one.name + "\n" + textwrap.indent(textwrap.fill(one.help, 92), "    ") for one in options
    )
    return inspect.cleandoc(docstring or "").replace("**options", "\n".join(entries))
