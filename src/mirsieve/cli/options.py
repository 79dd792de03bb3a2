"""The groups of options that commands share. Each field is a keyword of the library."""

from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from mirsieve.core.mentions import as_flag, reworded
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import Kind, Option, options_of
from mirsieve.core.options.search import SearchOptions
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.core.options.validation import RunOptions, ValidationOptions

Expression = Annotated[
    list[str],
    Parameter(
        help="Expression tables, archives or folders of per-sample files. FILE:NAME picks one "
        "table of an R file or a workbook."
    ),
]
Several = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]
_TYPES: dict[Kind, Any] = {
    "text": str,
    "column": str,
    "file": Path,
    "number": float,
    "whole": int,
    "flag": bool,
}
_SAMPLES = Option(
    "samples",
    "Sample sheet",
    "The sample sheet or clinical table, unless the label is with the values.",
    "files",
    (),
    (),
    None,
)


def _flat(title: str, position: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=position))


def _flags(title: str, position: int, *options: Option) -> Any:
    """A group of flags, whose ``keywords()`` are what was given, by the library's names."""

    def declared(one: Option) -> tuple[str, Any, Any]:
        about = Parameter(help=reworded(one.help, as_flag))
        if one.kind not in _TYPES:
            several = Parameter(consume_multiple=one.kind != "files", show_default=False)
            return one.name, Annotated[tuple[str, ...], about, several], ()
        kind = Literal[one.choices] if one.choices else _TYPES[one.kind]
        return one.name, Annotated[kind | None, about], one.default

    def keywords(self: object) -> dict[str, Any]:
        given = ((one, getattr(self, one.name)) for one in options)
        return {
            one.name: split_commas(value) if one.kind in ("names", "columns") else value
            for one, value in given
            if value is not None and value != ()
        }

    fields = map(declared, options)
    made = make_dataclass(
        title, fields, namespace={"keywords": keywords}, frozen=True, kw_only=True
    )
    made.__module__ = __name__  # Cyclopts takes a class of the module "types" for a built-in
    return _flat(title, position)(made)


Input: Any = _flags("Input", 1, _SAMPLES, *options_of(LoadOptions).values())
Search: Any = _flags("Search", 3, *options_of(SearchOptions).values())
Threshold: Any = _flags("Threshold", 4, *options_of(ThresholdOptions).values())
Validation: Any = _flags("Validation", 5, *options_of(ValidationOptions).values())
Running: Any = _flags("Running", 6, *options_of(RunOptions).values())


@_flat("Output", 2)
@dataclass(frozen=True, kw_only=True)
class Output:
    """
    Parameters
    ----------
    out
        The folder to write to.
    force
        Replace an earlier result there.
    """

    out: Path
    force: bool = False


@_flat("Literature", 7)
@dataclass(frozen=True, kw_only=True)
class Papers:
    """
    Parameters
    ----------
    literature
        A miRCancer table, to show what papers found for the miRNAs.
    disease
        The cancer to look up in it, such as 'renal'.
    """

    literature: Path | None = None
    disease: str | None = None


def split_commas(words: tuple[str, ...]) -> list[str]:
    """``--include a,b --include c`` as one list."""
    return [part.strip() for word in words for part in word.split(",") if part.strip()]
