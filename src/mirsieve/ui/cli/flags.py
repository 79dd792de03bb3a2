"""Options of the schema as the parameters that Cyclopts reads, and their values back again."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from mirsieve.core.mentions import as_flag, reworded
from mirsieve.core.options.schema import Kind, Option
from mirsieve.core.options.words import split_names
from mirsieve.ui.commands.catalogue import help_of

_SINGLE: dict[Kind, Any] = {
    "text": str,
    "column": str,
    "file": Path,
    "number": float,
    "whole": int,
    "flag": bool,
}


def positional(option: Option) -> inspect.Parameter:
    """An input that needs no flag."""
    kind: Any = list[str] if option.kind == "files" else str
    annotation = Annotated[kind, Parameter(help=option.help)]
    return inspect.Parameter(option.name, inspect.Parameter.POSITIONAL_ONLY, annotation=annotation)


def keyword(
    name: str, kind: Any, about: Parameter, default: object = inspect.Parameter.empty
) -> inspect.Parameter:
    """A flag, which is required unless it has a default."""
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[kind, about], default=default
    )


def flag(option: Option, group: Group) -> inspect.Parameter:
    """An option as a flag, under the group's heading in the help."""
    text = reworded(help_of(option), as_flag)
    if option.kind in _SINGLE:
        kind = Literal[option.choices] if option.choices else _SINGLE[option.kind]
        return keyword(option.name, kind | None, Parameter(help=text, group=group), option.default)
    takes_many = option.kind != "files"  # or a sheet would swallow the tables that follow it
    about = Parameter(help=text, group=group, consume_multiple=takes_many, show_default=False)
    return keyword(option.name, tuple[str, ...], about, ())


def given(values: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, Any]:
    """The keywords for the flags that were typed; ``--include a,b --include c`` is one list."""
    keywords = dict(values)
    for name, value in values.items():
        if options[name].kind in ("names", "columns"):
            keywords[name] = split_names(",".join(value))
        elif isinstance(value, tuple):
            keywords[name] = list(value)
        elif isinstance(value, Path):
            keywords[name] = str(value)
    return keywords
