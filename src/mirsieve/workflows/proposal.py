"""The fit that ``inspect`` proposes, as options and as a command."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from mirsieve.cohort.numeric_outcomes.finding import FollowUpColumns
from mirsieve.cohort.rules import Inputs, listed, parse_rules
from mirsieve.cohort.samples.candidates import LabelCandidate
from mirsieve.core.mentions import as_flag
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import Option, options_of
from mirsieve.study.cohort import Cohort


def proposal(
    given: LoadOptions,
    cohort: Cohort,
    candidates: tuple[LabelCandidate, ...],
    follow_ups: tuple[FollowUpColumns, ...],
) -> tuple[LoadOptions, str]:
    """The given options with the likeliest outcome, and what that assumes, in words."""

    def survival(found: FollowUpColumns) -> LoadOptions:
        keywords: dict[str, Any] = {"label": None, "recode": None, "positive": None}
        keywords.update(found.options)
        return replace(given, **keywords)

    if not given.outcome_columns:
        if candidates:
            proposed = replace(given, label=candidates[0].column, recode=candidates[0].recode)
            return proposed, f"No outcome was given; the command below assumes {proposed.label!r}."
        if follow_ups:
            return survival(follow_ups[0]), "No outcome was given; the command assumes survival."
        return given, (
            "No column divides the samples into classes. Give a sample sheet with `samples=` and "
            "name its column in place of COLUMN, or name a column of numbers with `quantity=`."
        )
    for found in follow_ups:
        if found.event == cohort.label:
            return survival(found), (
                f"{found.event!r} depends on how long each patient was followed, so the command "
                "below predicts survival."
            )
    if not given.recode and any(one.recode for one in candidates if one.column == cohort.label):
        proposed = replace(given, recode="stage", positive=None)
        return proposed, 'The command below compares stages I-II with III-IV, by `recode="stage"`.'
    return given, ""


def as_keywords(options: LoadOptions) -> dict[str, Any]:
    """Those that are not left at their defaults."""
    return {
        name: value
        for name, option in options_of(options).items()
        if (value := getattr(options, name)) is not option.default
        and not (isinstance(value, list | tuple | dict) and not value)
    }


def fit_command(expression: Inputs, samples: Inputs | None, keywords: Mapping[str, Any]) -> str:
    """For a POSIX shell, with capitals in place of each DataFrame."""
    paths = [_path(source, "EXPRESSION") for source in listed(expression)]
    flags = [as_flag("samples", _path(sheet, "SHEET")) for sheet in listed(samples)]
    for name, option in options_of(LoadOptions).items():
        if name in keywords:
            flags.append(as_flag(name, _typed(option, keywords[name])))
    return " ".join([shlex.join(["mirsieve", "fit", *paths]), *flags, as_flag("out", "results")])


def _path(source: object, stand_in: str) -> str:
    text = stand_in if isinstance(source, pd.DataFrame) else str(source)
    return f"./{text}" if text.startswith("-") else text


def _typed(option: Option, value: Any) -> object:
    """An option's value as it is typed: one text, or a list for a flag that is repeated."""
    if isinstance(value, pd.DataFrame):
        return option.name.upper()
    if isinstance(value, Mapping):
        value = [f"{name}={','.join(own)}" for name, own in parse_rules(value, "NAME=VALUE")]
    if isinstance(value, str | PathLike) or not isinstance(value, Iterable):
        return value
    texts = list(map(str, value))
    return texts if option.kind in ("texts", "files") else ",".join(texts)
