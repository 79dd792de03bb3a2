"""How an option is declared, checked and documented.

An option is a field of a dataclass, its group, declared with `option`. Signatures, docstrings,
flags and the app's controls are made from that at run time. Type checkers cannot follow this, so
scripts/write_keywords.py also writes the groups out in keywords.py.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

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
_TYPE_WORDS: dict[object, str] = {
    Sequence: "list",
    Iterable: "list",
    Mapping: "dict",
    PathLike: "path",
    Any: "object",
}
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
    annotation: Any = Any  # the type that Python callers give
    in_python: str = ""  # more help, on what only a Python caller can give

    def check(self, value: object) -> None:
        """Refuse a value that is not among the choices, or is not the kind of number asked for."""
        if value is None and self.default is None:
            return
        values = value if isinstance(value, list | tuple) else [value]  # one for each table
        if self.choices and not all(str(item) in self.choices for item in values):
            wanted = f"Use {quoted(self.choices, 9)}."
        elif self.kind == "whole" and not self._is_in_range(value, Integral):
            wanted = f"Give a whole number{self._range_in_words()}."
        elif self.kind == "number" and not self._is_in_range(value, Real):
            wanted = f"Give a number{self._range_in_words()}."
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

    def _is_in_range(self, value: Any, kind: type) -> bool:
        is_number = isinstance(value, kind)
        return is_number and (self.least is None or self.least <= value)

    def _range_in_words(self) -> str:
        return "" if self.least is None else f" from {self.least:g} up"


def option(
    title: str,
    help: str,
    kind: Kind = "text",
    default: Any = None,
    *,
    choices: object = None,
    least: float | None = None,
    in_python: str = "",
) -> Any:
    """Declare a field of a group of options. ``choices`` is a ``Literal``."""
    about = {"title": title, "help": help, "kind": kind, "least": least, "in_python": in_python}
    return field(default=default, metadata=about | {"choices": get_args(choices)})


def options_of(group: Any) -> dict[str, Option]:
    """The options of a group, or of an instance of one, by name."""
    return {
        member.name: Option(
            name=member.name, default=member.default, annotation=member.type, **member.metadata
        )
        for member in fields(group)
        if member.metadata
    }


class OptionGroup:
    """Base of the groups of options whose values are checked when they are made."""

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
    declared = {name: entry for group in groups for name, entry in options_of(group).items()}

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        explicit = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        excluded = {*without, *signature.parameters}
        added = [entry for entry in declared.values() if entry.name not in excluded]
        whole = signature.replace(parameters=[*explicit, *map(_as_parameter, added)])

        @wraps(function)
        def checked(*arguments: object, **keywords: object) -> object:
            whole.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        checked.__signature__ = whole  # type: ignore[attr-defined]
        checked.__doc__ = described(function.__doc__, added)
        return cast("_Function", checked)

    return decorate


def _as_parameter(declared: Option) -> inspect.Parameter:
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=declared.default,
        annotation=declared.annotation,
    )


def described(docstring: str | None, options: Iterable[Option]) -> str:
    """A docstring with its line ``**options`` replaced by a numpydoc entry for each option."""
    entries = []
    for declared in options:
        types = " or ".join(dict.fromkeys(_types_in_words(declared.annotation)))
        default = "optional" if declared.default in (None, ()) else f"default {declared.default!r}"
        entries.append(f"{declared.name} : {types}, {default}")
        text = textwrap.fill(f"{declared.help} {declared.in_python}", 92)
        entries.append(textwrap.indent(text, "    "))
    return inspect.cleandoc(docstring or "").replace("**options", "\n".join(entries))


def _types_in_words(annotation: Any) -> list[str]:
    """Each alternative of a type as numpydoc writes it, without None.

    >>> _types_in_words(Literal["low", "impute"] | Mapping[str, int] | None)
    ["{'low', 'impute'}", 'dict']
    """
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        return [text for member in arguments for text in _types_in_words(member)]
    if origin is Literal:
        return ["{" + ", ".join(map(repr, arguments)) + "}"]
    return [] if origin is NoneType else [_TYPE_WORDS.get(origin, origin.__name__)]
