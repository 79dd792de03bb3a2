"""The commands and their flags as Cyclopts parses them, made from the catalogue's options."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Group, Parameter

from mirsieve.core.errors import as_flag, reworded
from mirsieve.core.options.schema import Kind, Option
from mirsieve.core.options.words import split_names
from mirsieve.core.version import __version__
from mirsieve.ui.cli import actions
from mirsieve.ui.commands.analysis import Analysis
from mirsieve.ui.commands.catalogue import COMMANDS, EXPRESSION, INPUT, PANEL, Command

_SINGLE: dict[Kind, Any] = {
    "text": str,
    "column": str,
    "file": Path,
    "number": float,
    "whole": int,
    "flag": bool,
}


_OUTPUT = Group("Output", sort_key=1)


def parser() -> App:
    """The Cyclopts application, with every command."""
    app = App(
        name="mirsieve",
        help="From a microRNA table and a sample sheet to a small panel, with an honest estimate "
        "of its accuracy. Start with 'mirsieve demo', or in your browser with 'mirsieve app'.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    functions: dict[str, Callable[..., None]] = {"demo": actions.demo, "app": actions.app}
    functions["inspect"] = _inspect()
    functions |= {name: _analysis(command) for name, command in COMMANDS.items()}
    for place, (name, function) in enumerate(functions.items()):
        app.command(function, name=name, sort_key=place)
    return app


def _inspect() -> Callable[..., None]:
    def run(
        expression: list[str], /, *, save: Path | None = None, force: bool = False, **values: Any
    ) -> None:
        """Show what is understood of your files, ask what is open, and propose a fit command."""
        actions.inspect(expression, given(values, INPUT), save, force=force)

    saving = Parameter(help="The study file to write, such as study.toml.", group=_OUTPUT)
    replacing = Parameter(help="Replace an earlier file of that name.", group=_OUTPUT)
    output = [keyword("save", Path | None, saving, None), keyword("force", bool, replacing, False)]
    return _with_signature(run, [positional(EXPRESSION), *_flags({"Input": INPUT}, 0), *output])


def _analysis(command: Command) -> Callable[..., None]:
    """The function that runs an analysis, with a parameter for each of its inputs and flags."""
    inputs = [PANEL] if command.takes_panel else []
    flags = list(_flags(command.sections(), 2))
    folder = Parameter(help="The folder to write to.", group=_OUTPUT)
    if command.takes_samples:
        inputs.append(EXPRESSION)
        flags += [*_flags({"Input": INPUT}, 0), keyword("out", Path, folder)]
    else:  # what it prints is the whole answer
        flags.append(keyword("out", Path | None, folder, None))
    replacing = Parameter(help="Replace an earlier result there.", group=_OUTPUT)
    flags.append(keyword("force", bool, replacing, False))

    def run(*paths: Any, out: Path | None = None, force: bool = False, **values: Any) -> None:
        named = {option.name: path for option, path in zip(inputs, paths, strict=True)}
        options = given(values, command.options())
        analysis = Analysis(command, named.get("expression", []), named.get("panel"), options)
        actions.analyse(analysis, out, force=force)

    run.__doc__ = command.help
    return _with_signature(run, [*map(positional, inputs), *flags])


def _flags(sections: Mapping[str, Mapping[str, Option]], first: int) -> Iterator[inspect.Parameter]:
    """The flags of each section. ``first`` is the first section's place in the help."""
    for place, (heading, options) in enumerate(sections.items(), start=first):
        group = Group(heading, sort_key=place)
        yield from (flag(option, group) for option in options.values() if option.kind != "table")


def _with_signature(
    function: Callable[..., None], parameters: list[inspect.Parameter]
) -> Callable[..., None]:
    """The function, showing these parameters to Cyclopts in place of its own."""
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return function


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
    text = reworded(option.help, as_flag)
    if option.kind in _SINGLE:
        kind = Literal[option.choices] if option.choices else _SINGLE[option.kind]
        return keyword(option.name, kind | None, Parameter(help=text, group=group), option.default)
    # A sheet must not swallow the tables that follow it.
    takes_many = option.kind != "files" or option.name not in INPUT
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
