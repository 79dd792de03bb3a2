"""What the library makes of a study's files, remembered so that a click reads no file."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import mirsieve as ms
from mirsieve.core.errors import InputError
from mirsieve.ui.app.choices import OUTCOME_OPTIONS, Choices
from mirsieve.ui.app.runs import IMPORTING, explained
from mirsieve.ui.app.studies import SHELVES, Study

if TYPE_CHECKING:
    from mirsieve.workflows.inspect import Inspection

_NARROWING = (*OUTCOME_OPTIONS, "where", "leave_out")


@dataclass(frozen=True)
class Understanding:
    """An inspection is None where it failed, and ``errors`` then says why."""

    whole: Inspection | None  # of all samples, whatever is to be predicted
    chosen: Inspection | None  # with the outcome and the filters too
    errors: list[InputError]

    @property
    def shown(self) -> Inspection | None:
        """The nearest there is to what was asked for."""
        return self.chosen or self.whole


@dataclass(frozen=True)
class _Reading:
    """As text, so that it can be a key."""

    expression: tuple[str, ...]
    samples: tuple[str, ...]
    options: str
    files: tuple[tuple[str, int], ...]  # with their times, so that a change is seen


def understand(study: Study, choices: Choices) -> Understanding:
    """Never fails: whatever goes wrong is something to show."""
    if not choices.analysis.expression:
        return Understanding(None, None, [])
    options = choices.analysis.input_options()
    samples = options.pop("samples", ())
    uploads = (upload for shelf in SHELVES for upload in study.uploads(shelf))
    reading = _Reading(
        tuple(choices.analysis.expression),
        tuple(samples),
        _as_key({name: value for name, value in options.items() if name not in _NARROWING}),
        tuple((str(path), path.stat().st_mtime_ns) for one in uploads for path in one.files()),
    )
    whole = None
    try:
        try:
            whole = _whole(reading)
        except InputError:  # the outcome may pick the table, or a filter drop a faulty sample
            if reading.options == _as_key(options):
                raise
            reading = replace(reading, options=_as_key(options))
            whole = _whole(reading)
        chosen = _chosen(reading, _as_key(options))
    except Exception as error:
        asked = whole.questions if whole else ()
        return Understanding(whole, None, [explained(error), *asked])
    return Understanding(whole, chosen, list(chosen.questions))


def forget() -> None:
    """Let go of every table in memory."""
    _whole.cache_clear()
    _chosen.cache_clear()


@lru_cache(maxsize=2)
def _whole(reading: _Reading) -> Inspection:
    with IMPORTING:
        inspect = ms.inspect
    return inspect(reading.expression, reading.samples, **json.loads(reading.options))


@lru_cache(maxsize=2)
def _chosen(reading: _Reading, options: str) -> Inspection:
    whole = _whole(reading)
    return whole if options == reading.options else whole.again(**json.loads(options))


def _as_key(options: dict[str, Any]) -> str:
    return json.dumps(options, sort_keys=True)
