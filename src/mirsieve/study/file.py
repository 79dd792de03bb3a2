"""The study file: TOML that a person can read and edit, with the evidence as comments."""

from __future__ import annotations

import os
import re
import textwrap
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

from mirsieve.core.decisions import Question
from mirsieve.core.errors import InputError, reworded
from mirsieve.core.options.analyses import OPTION_GROUPS, analysis_options
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import Option, options_of
from mirsieve.core.options.words import File
from mirsieve.core.wording import closest, quoted
from mirsieve.study.files.inputs import plain_text
from mirsieve.study.record import CohortSection, Role, Section, Study

FORMAT_VERSION = 1
_LARGEST = 10_000_000  # bytes; a study of 50,000 listed samples needs a tenth of it
_WIDTH = 100
_FITTED = "The study as mirsieve fitted it"
_QUESTION = "QUESTION:"
_ADDRESS = re.compile(r"(.*\.toml)(?::(.+))?", re.IGNORECASE | re.DOTALL)
_HEADER_OR_KEY = re.compile(r"\s*(?:\[([^\[\]]+)\]\s*(?:#.*)?$|([\w.\"' -]+?)\s*=)")

_COHORT_KEYS = {
    "expression": Option("expression", "", "", "files", (), (), None),
    "samples": Option("samples", "", "", "files", (), (), None),
    "role": Option("role", "", "", "text", "development", get_args(Role), None),
    **options_of(LoadOptions),
}


def study_address(source: object) -> tuple[str, str | None] | None:
    """The file and the cohort's name in ``study.toml:NAME``; None for any other source.

    >>> study_address("study.toml:qpcr"), study_address(["study.toml"]), study_address("a.csv")
    (('study.toml', 'qpcr'), ('study.toml', None), None)
    """
    sources = source if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(path) for path in sources if isinstance(path, str | os.PathLike)]
    matches = list(filter(None, map(_ADDRESS.fullmatch, paths)))
    if matches and len(sources) > 1:
        raise InputError(
            f"{matches[0][1]} is a study file, which names its own tables. Give it alone."
        )
    return (matches[0][1], matches[0][2]) if matches else None


def cohort_named(study: Study, source: object) -> str | None:
    """The study's own cohort that an address such as ``study.toml:qpcr`` names, if any."""
    if not isinstance(source, str):
        return None
    return next((name for name in study.cohorts if source == f"{study.path}:{name}"), None)


def read_study(path: File) -> Study:
    """Read a study file. None of the tables that it names is opened.

    Parameters
    ----------
    path : str or PathLike
        The TOML file.

    Returns
    -------
    Study

    Raises
    ------
    InputError
        For an unknown key or an impossible value, with its line.
    """
    path = Path(path)
    text = _text_of(path)
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. {_advice(text, error)}") from error
    source = _Source(path, *_lines_and_comments(text))

    source.refuse_unknown((), content, ["format", "cohorts", *OPTION_GROUPS])
    if content.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{source.place('format')}: this is a study file of format {content['format']!r}, and "
            f"this version reads format {FORMAT_VERSION}. Update mirsieve."
        )
    if not isinstance(content.get("cohorts"), dict) or not content["cohorts"]:
        raise InputError(
            f'{path} has no cohort. Add [cohorts.main] and under it expression = "FILE", or let '
            "inspect write the file with `save=`."
        )
    cohorts = {name: _cohort(source, name, table) for name, table in content["cohorts"].items()}
    analyses = {
        command: Section(**source.section((command,), table, analysis_options(command)))
        for command, table in content.items()
        if command in OPTION_GROUPS
    }
    platform = content.get("fit", {}).get("platform")
    if isinstance(platform, str) and platform in cohorts:  # a cohort's name, and so no path
        keys = {**analyses["fit"].keys, "platform": f"{path}:{platform}"}
        analyses["fit"] = replace(analyses["fit"], keys=keys)
    return Study(cohorts=cohorts, analyses=analyses, path=path)


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > _LARGEST:
            raise InputError(f"{path} is over {_LARGEST:,} bytes, which no study file is.")
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}.") from error
    return re.sub(r"\r\n?", "\n", plain_text(path))


def _advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line at fault, and what is likely to be wrong with it."""
    number = re.search(r"at line (\d+)", str(error))  # tomllib gives it only in its message
    line = text.split("\n")[int(number[1]) - 1 if number else -1].strip()
    causes = {
        "\u201c\u201d\u201e\u2018\u2019": "Type straight quotes in place of the curly ones.",
        "\xa0": "Type an ordinary space in place of the no-break one.",
        "`": "Delete the fence around the copied text.",
        "\\": "A Windows path needs 'single quotes' or forward slashes.",
    }
    usual = "Text needs quotes, true and false are in lower case, and a key stands only once."
    cause = next((causes[marks] for marks in causes if set(marks) & set(line)), usual)
    return f"The line is: {line[:100]}\n{cause}"


def _cohort(source: _Source, name: str, table: object) -> CohortSection:
    cohort = CohortSection(**source.section(("cohorts", name), table, _COHORT_KEYS))
    if not cohort.keys.get("expression"):
        raise InputError(
            f"{source.place('cohorts', name)}: the cohort {name!r} names no table. "
            'Add expression = "FILE".'
        )
    return cohort


@dataclass(frozen=True)
class _Source:
    """A study file's path, with the line and comments of each key. A key is given as its path."""

    path: Path
    lines: Mapping[tuple[str, ...], int]
    comments: Mapping[tuple[str, ...], str]

    def place(self, *key: str) -> str:
        """The line of the key or, as in an inline table, of the nearest key that holds it."""
        enclosing = (key[:length] for length in range(len(key), 0, -1))
        line = next((self.lines[outer] for outer in enclosing if outer in self.lines), None)
        return f"{self.path}, line {line}" if line else str(self.path)

    def refuse_unknown(
        self, header: tuple[str, ...], keys: Collection[str], known: Collection[str]
    ) -> None:
        for key in keys:
            if key in known:
                continue
            homes = [
                f"[{command}]" for command in OPTION_GROUPS if key in analysis_options(command)
            ]
            homes = ["[cohorts.NAME]"] if key in _COHORT_KEYS else homes
            remedy = f"It belongs under {homes[0]}." if homes else closest(key, known)
            raise InputError(f"{self.place(*header, key)}: there is no key {key!r} here. {remedy}")

    def section(
        self, header: tuple[str, ...], table: object, options: Mapping[str, Option]
    ) -> dict[str, Any]:
        """The fields of a `Section`, with each value checked and each path made usable."""
        if not isinstance(table, dict):
            raise InputError(
                f"{self.place(*header)}: {header[-1]!r} must be a table. "
                f"Write [{'.'.join(header)}] on a line, and its keys below."
            )
        self.refuse_unknown(header, table, options)
        places = {key: self.place(*header, key) for key in table}
        for key, value in table.items():
            try:
                options[key].check(value)
                _check_type(options[key], value)
            except InputError as error:
                raise error.at(places) from None
        folder = self.path.parent
        return {
            "keys": _with_paths(table, options, partial(_beside, folder)),
            "comments": {
                key: comment for key in table if (comment := self.comments.get((*header, key)))
            },
            "places": places,
        }


def _beside(folder: Path, written: str) -> str:
    """A path from the study file's folder. Backslashes part folders, whatever system typed them."""
    if re.search(r"[\b\t\n\f\r]", written):
        raise InputError(
            f"In the path {written!r}, double quotes have made a control character of a backslash. "
            "Use 'single quotes' or forward slashes."
        )
    path = Path(written.replace("\\", "/"))
    return os.path.normpath(folder / (path.expanduser() if path.parts[:1] == ("~",) else path))


def _check_type(option: Option, value: object) -> None:
    """Refuse what a flag could not have held, such as "no" for false or a number for a file."""
    items = value if isinstance(value, list) else [value]
    if option.kind == "flag" and not isinstance(value, bool):
        wanted = "true or false, without quotes"
    elif option.kind in ("file", "files") and not all(isinstance(item, str) for item in items):
        wanted = "a path in quotes"
    elif option.kind in ("column", "columns", "names") and isinstance(value, int | float):
        wanted = "a name in quotes"
    else:
        return
    raise InputError(
        f"{option.name} cannot be {quoted([value])}. Give {wanted}.", option=option.name
    )


def _lines_and_comments(text: str) -> tuple[dict[tuple[str, ...], int], dict[tuple[str, ...], str]]:
    """Where each key stands, and the comments just above it. `tomllib` keeps neither."""
    lines: dict[tuple[str, ...], int] = {}
    comments: dict[tuple[str, ...], str] = {}
    header: tuple[str, ...] = ()
    above: list[str] = []
    for number, line in enumerate(text.split("\n"), start=1):
        if line.lstrip().startswith("#"):
            above.append(line.strip().removeprefix("#").strip())
            continue
        match = _HEADER_OR_KEY.match(line)
        if match and (key := _parts_of(match[1] or match[2])):
            if match[1]:
                header = key
            whole = header if match[1] else (*header, *key)
            for length in range(1, len(whole) + 1):
                lines.setdefault(whole[:length], number)
            if above and not above[0].startswith(_QUESTION):
                comments.setdefault(whole[: len(header) + 1], "\n".join(above))
        above = []
    return lines, comments


def _parts_of(dotted_key: str) -> tuple[str, ...]:
    """The names in a dotted key; none if the text is no key, as within a list of several lines."""
    try:
        nested = tomllib.loads(f"{dotted_key} = 0")
    except tomllib.TOMLDecodeError:
        return ()
    parts = []
    while isinstance(nested, dict):
        ((name, nested),) = nested.items()
        parts.append(name)
    return tuple(parts)


def _with_paths(
    keys: Mapping[str, Any], options: Mapping[str, Option], convert: Callable[[str], str]
) -> dict[str, Any]:
    """The keys, with every path among their values converted."""

    def converted(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [converted(name, item) for item in value]
        if isinstance(value, str | os.PathLike):
            return convert(os.fspath(value))
        return f"{name.upper()}: a table in memory; give its file"

    return {
        name: converted(name, value) if options[name].kind in ("file", "files") else value
        for name, value in keys.items()
    }


def study_text(study: Study, folder: File, title: str = "A mirsieve study") -> str:
    """The study as the text of a file that is to lie in ``folder``."""

    def relative(path: str) -> str:
        if (name := cohort_named(study, path)) is not None:
            return name
        try:
            path = os.path.relpath(
                Path(path).parent.resolve() / Path(path).name, Path(folder).resolve()
            )
        except ValueError:  # on another drive
            path = str(Path(path).absolute())
        return Path(path).as_posix()

    lines = [f"# {title}. Paths are relative to this file.", "", f"format = {FORMAT_VERSION}"]
    for name, cohort in study.cohorts.items():
        lines += ["", f"[cohorts.{_key(name)}]", *_section_lines(cohort, _COHORT_KEYS, relative)]
        for question in cohort.questions:
            lines += ["", *_question_lines(question, relative)]
    for command, section in study.analyses.items():
        if section.keys:
            options = analysis_options(command)
            lines += ["", f"[{command}]", *_section_lines(section, options, relative)]
    return "\n".join(lines) + "\n"


def study_bytes(study: Study, folder: File, title: str = "A mirsieve study") -> bytes:
    """The same as a file's content."""
    return study_text(study, folder, title).encode(errors="backslashreplace")


def fitted_study_file(study: Study, options: Mapping[str, Any], folder: Path) -> dict[str, bytes]:
    """The file that repeats a fit, by its name. It never replaces one that a fit did not write."""
    declared = analysis_options("fit")
    given = {
        name: value
        for name, value in options.items()
        if name in declared and not declared[name].is_default(value)
    }
    name = "study.toml"
    with suppress(OSError):
        if not (folder / name).read_bytes().startswith(f"# {_FITTED}".encode()):
            name = "fitted-study.toml"
    return {name: study_bytes(study.with_options("fit", given), folder, _FITTED)}


def _section_lines(
    section: Section, options: Mapping[str, Option], relative: Callable[[str], str]
) -> Iterator[str]:
    keys = _with_paths(section.keys, options, relative)
    names = [name for name in options if name in keys]
    for name in (name for name in names if name not in section.comments):
        yield from _assignment_lines(name, keys[name])
    for name in (name for name in names if name in section.comments):
        yield ""
        yield from _comment_lines(section.comments[name])
        yield from _assignment_lines(name, keys[name])


def _question_lines(question: Question, relative: Callable[[str], str]) -> Iterator[str]:
    """The question, and each answer as lines to take the # from."""
    yield from _comment_lines(f"{_QUESTION} {question.text}")
    yield "# To answer, remove the # from the keys under one of these, and any such key above."
    for answer in question.answers:
        yield from _comment_lines(f"- {answer.meaning}")
        for name, value in _with_paths(answer.options, _COHORT_KEYS, relative).items():
            yield f"# {name} = {_value(value)}"


def _comment_lines(comment: str) -> Iterator[str]:
    def as_key(option: str, value: object) -> str:
        return option if value is None else f"{option} = {_value(value)}"

    for paragraph in reworded(comment, as_key).splitlines():
        printable = "".join(char if char.isprintable() else " " for char in paragraph)
        for line in textwrap.wrap(printable, _WIDTH - 2, break_on_hyphens=False):
            yield f"# {line}"


def _assignment_lines(key: str, value: Any) -> Iterator[str]:
    """``key = value``, spread over lines where one would be too long."""
    line = f"{key} = {_value(value)}"
    if len(line) <= _WIDTH:
        yield line
    elif isinstance(value, Mapping):
        for name, item in value.items():
            if item is not None:
                yield from _assignment_lines(f"{key}.{_key(name)}", item)
    elif isinstance(value, list | tuple):
        rows = [" "]
        for item in map(_value, value):
            if rows[-1] != " " and len(rows[-1]) + len(item) + 2 > _WIDTH:
                rows.append(" ")
            rows[-1] += f" {item},"
        yield from (f"{key} = [", *rows, "]")
    else:
        yield line


def _key(name: object) -> str:
    import tomlkit

    return tomlkit.key(str(name)).as_string()


def _value(value: Any) -> str:
    """A value as TOML, on one line."""
    import tomlkit

    if isinstance(value, Mapping):
        pairs = (
            f"{_key(name)} = {_value(item)}" for name, item in value.items() if item is not None
        )
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if hasattr(value, "tolist"):  # of NumPy or pandas
        return _value(value.tolist())
    if isinstance(value, list | tuple | set | frozenset):
        return f"[{', '.join(map(_value, value))}]"
    return str(
        tomlkit.item(os.fspath(value) if isinstance(value, os.PathLike) else value).as_string()
    )
