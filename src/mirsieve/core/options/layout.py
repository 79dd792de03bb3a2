"""The vocabulary in which the layout of an expression table is described."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest, quoted

Place = str | int  # a column's heading or a row's name; or its number in the file, from 1
Places = tuple[Place, ...]
NONE = "none"  # in place of a column: decided, there is none

_CHOICES = {
    "shape": ("wide", "long", "per_sample"),
    "samples_in": ("rows", "columns"),
    "repeats": ("mean", "sum", "max"),
}
_ROW_NUMBERS = ("header_row", "first_row", "last_row", "sample_row")
_ONE_OR_MORE = ("sample_column", "value_column")
_LISTS_OF_TEXT = ("tables", "skip_tables", "sheet_tables", "skip_where", "annotation_files")
_LISTS = (*_ONE_OR_MORE, *_LISTS_OF_TEXT, "skip", "skip_rows", "annotations", "fill_down")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where the names and values of one input lie. None means not decided, or not needed.

    ``docs/formats.md`` explains each key.
    """

    # Which tables of a workbook, folder or archive. A * in a name stands for any text.
    tables: tuple[str, ...] | None = None
    skip_tables: tuple[str, ...] | None = None
    sheet_tables: tuple[str, ...] | None = None  # sample sheets that lie beside the values
    parts: tuple["Layout", ...] | None = None  # for tables that are laid out differently
    together: bool | None = None  # this input and the others are plates of one table

    shape: Literal["wide", "long", "per_sample"] | None = None
    producer: str | None = None
    header_row: int | None = None  # 0 if there is no header
    first_row: int | None = None
    last_row: int | None = None

    samples_in: Literal["rows", "columns"] | None = None
    mirna_column: Place | None = None
    sample_column: Places | None = None  # several are joined, as patient and tissue are
    sample_row: int | None = None  # holds the ids, under a header of classes
    value_column: Places | None = None  # several are replicates
    measure: str | None = None  # such as "reads_*", where * is the sample's id

    skip: Places | None = None
    skip_rows: Places | None = None
    skip_where: tuple[str, ...] | None = None  # such as "Task=NTC"
    annotations: Places | None = None
    fill_down: Places | None = None
    repeats: Literal["mean", "sum", "max"] | None = None

    mirna_pattern: str | None = None
    sample_pattern: str | None = None
    mirna_names: str | None = None  # files with a line for each miRNA, or for each sample
    sample_names: str | None = None
    annotation_files: tuple[str, ...] | None = None

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> "Layout":
        """A layout from plain data, checked.

        >>> Layout.of({"header_row": "3", "skip": "Length"}).plain()
        {'header_row': 3, 'skip': ['Length']}
        """
        known = [field.name for field in fields(cls)]
        for key in keys:
            if key not in known:
                raise _fault(f"has no key {key!r}. {closest(key, known)}")
        return cls(**{key: _checked(key, value) for key, value in keys.items()})

    def plain(self) -> dict[str, Any]:
        """The keys that are decided, as a study file holds them."""
        keys = {key: value for key, value in vars(self).items() if value is not None}
        for key in keys.keys() & set(_LISTS):
            is_single = key in _ONE_OR_MORE and len(keys[key]) == 1
            keys[key] = keys[key][0] if is_single else list(keys[key])
        if self.parts is not None:
            keys["parts"] = [part.plain() for part in self.parts]
        return keys

    def completed(self, **keys: Any) -> "Layout":
        """The same, with these values for the keys that it leaves undecided."""
        return replace(
            self, **{key: value for key, value in keys.items() if getattr(self, key) is None}
        )


def layouts_of(given: object, n_inputs: int | None = None) -> list[Layout]:
    """The layout of each input, from one mapping for all, a list of mappings, or flags.

    A flag is ``key=value``, and ``2.key=value`` holds for the second input alone.

    >>> [layout.plain() for layout in layouts_of(["shape=long", "2.skip=SD,CV"], 2)]
    [{'shape': 'long'}, {'shape': 'long', 'skip': ['SD', 'CV']}]
    """
    by_input: dict[int, dict[str, Any]] = {0: {}}  # 0 stands for all
    for key, value in _flattened(given).items():
        number, name = _input_and_key(key)
        by_input.setdefault(number, {})[name] = value
    n_inputs = n_inputs or max([1, *by_input])
    if max(by_input) > n_inputs:
        raise _fault(f"describes a table number {max(by_input)}, and there is none.")
    return [Layout.of(by_input[0] | by_input.get(n, {})) for n in range(1, n_inputs + 1)]


def merged_layout(written: object, override: object) -> dict[str, Any]:
    """A layout, in any of those forms, with the keys of another in place of its own.

    >>> merged_layout([{"shape": "long"}, {"skip": ["SD"]}], "skip=CV")
    {'1.shape': 'long', 'skip': ['CV']}
    """
    new = _flattened(override)
    old = _flattened(written)
    return {key: value for key, value in old.items() if _input_and_key(key)[1] not in new} | new


def _flattened(given: object) -> dict[str, Any]:
    """One mapping, in which a key that holds for one input starts with that input's number."""
    entries = [given] if isinstance(given, str | Mapping) else given or []
    if not isinstance(entries, Sequence):
        raise _fault(f"cannot be {given!r}. Give its keys, as in shape=long.")
    keys: dict[str, Any] = {}
    for number, entry in enumerate(entries, start=1):
        if isinstance(entry, Mapping):
            prefix = f"{number}." if len(entries) > 1 else ""
            keys |= {f"{prefix}{key}": value for key, value in entry.items()}
        else:
            keys |= _flag(str(entry))
    return keys


def _input_and_key(key: str) -> tuple[int, str]:
    """``2.skip`` as (2, 'skip'). A key for all inputs has the number 0."""
    number, _, name = key.partition(".")
    return (int(number), name) if number.isdecimal() else (0, key)


def _flag(text: str) -> dict[str, Any]:
    """A typed ``key=value`` as a mapping. Commas split the value of a key that takes a list."""
    key, equals, value = text.partition("=")
    if not equals:
        raise _fault(f"cannot be {text!r}. Write KEY=VALUE, as in shape=long.")
    if key.strip().rpartition(".")[2] in _LISTS:
        return {key.strip(): [part.strip() for part in value.split(",") if part.strip()]}
    return {key.strip(): value}


def _checked(key: str, value: Any) -> Any:
    """A key's value in the form that `Layout` holds."""
    if value is None:
        return None
    if key == "parts":
        return _checked_parts(value)
    items = tuple(value) if isinstance(value, list | tuple) else (value,)
    if key in _ONE_OR_MORE and not items:
        raise _fault(f"needs a column for {key}.")
    if key in _LISTS:
        return tuple(map(str if key in _LISTS_OF_TEXT else _place, items))
    if len(items) != 1:
        raise _fault(f"takes one value for {key}, not {value!r}.")
    return _place(items[0]) if key == "mirna_column" else _checked_text(key, str(items[0]))


def _checked_parts(parts: Any) -> tuple[Layout, ...]:
    is_list = isinstance(parts, list | tuple)
    if not (is_list and parts and all(isinstance(part, Mapping) for part in parts)):
        raise _fault("needs a list of layouts for its parts.")
    return tuple(map(Layout.of, parts))


def _checked_text(key: str, text: str) -> str | int | bool:
    if key in _ROW_NUMBERS:
        if not text.isdecimal():
            raise _fault(f"needs a row's number for {key}, not {text!r}.")
        return int(text)
    choices = ("true", "false") if key == "together" else _CHOICES.get(key)
    if choices:
        if text.casefold() not in choices:
            raise _fault(f"cannot have {key} {text!r}. Use one of {quoted(choices)}.")
        return text.casefold() == "true" if key == "together" else text.casefold()
    if key == "measure" and text.count("*") != 1:
        raise _fault("needs one * in measure, where the sample's id stands, as in reads_*.")
    if key.endswith("_pattern"):
        try:
            re.compile(text)
        except re.error as error:
            raise _fault(f"needs a regular expression for {key}: {error}.") from error
    return text


def _place(value: object) -> Place:
    return value if isinstance(value, int) else str(value)


def _fault(problem: str) -> InputError:
    return InputError(f"`layout=` {problem}", option="layout")
