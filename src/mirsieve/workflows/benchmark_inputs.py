"""What goes into a benchmark: panels and signatures by name, and cohorts of one outcome."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from mirsieve.core.decisions import Answer, Question
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import SignatureScale
from mirsieve.core.wording import closest, listed, quoted
from mirsieve.evaluate.benchmark.panels import FittedPanel
from mirsieve.evaluate.results import Result
from mirsieve.loading import CohortQuestionsError
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.panel import Panel
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_sources import is_panel_path, read_signatures
from mirsieve.study.between_cohorts import about_classes, kind_of_outcome, leader_of
from mirsieve.study.cells.columns import text_key
from mirsieve.study.cohort import Cohort

Entry = FittedPanel | Signature


# Panels and signatures


def named_entries(given: object, scale: SignatureScale | None) -> dict[str, Entry]:
    """Everything that was given, in its order. A name that recurs is numbered."""
    sources: list[tuple[str | None, object]] = [(None, given)]
    if isinstance(given, Mapping) and not all(isinstance(value, Real) for value in given.values()):
        sources = [(str(name), source) for name, source in given.items()]
    elif isinstance(given, list | tuple):
        sources = [(None, source) for source in given]
    entries: dict[str, Entry] = {}
    for given_name, source in sources:
        try:
            read = _read(source, scale)
        except InputError as error:
            if given_name is None:
                raise
            raise InputError(f"{given_name!r}: {error}", option=error.option) from error
        for own_name, entry in read.items():
            name = given_name if given_name and len(read) == 1 else own_name
            if name in entries:
                name = next(f"{name} {n}" for n in count(2) if f"{name} {n}" not in entries)
            entries[name] = replace(entry, name=name) if isinstance(entry, Signature) else entry
    return entries


def _read(source: Any, scale: SignatureScale | None) -> Mapping[str, Entry]:
    if isinstance(source, FittedPanel):
        return {"panel": source}
    if isinstance(source, Result):
        return {"panel": FittedPanel(source.panel, source.predictions)}
    if isinstance(source, Panel):
        return {"panel": FittedPanel(source)}
    if is_panel_path(source):
        path = Path(source).resolve()
        panel, folder = Panel.load(source), path if path.is_dir() else path.parent
        name = folder.name if path.is_dir() or path.name == "panel.json" else path.stem
        return {name or "panel": FittedPanel(panel, _out_of_fold(panel, folder))}
    # The scale is for those that leave it open, since one benchmark may mix several kinds.
    return {
        name: replace(signature, stated_scale=signature.stated_scale or scale)
        if signature.kind == "coefficients"
        else signature
        for name, signature in read_signatures(source).items()
    }


def _out_of_fold(panel: Panel, folder: Path) -> pd.DataFrame | None:
    """The predictions in a results folder, if it is that of this very panel's fit."""
    file = folder / "predictions.csv"
    if panel.recalibration is not None or panel.development() is None or not file.is_file():
        return None
    scores = [f"score_{name}" for name in panel.classes] if len(panel.classes) > 2 else ["score"]
    kinds: dict[Any, Any] = {
        "sample": str,
        "repeat": int,
        "fold": int,
        **dict.fromkeys(scores, float),
    }
    try:
        return pd.read_csv(file, usecols=list(kinds), dtype=kinds, keep_default_na=False)
    except ValueError as error:
        raise InputError(
            f"{file} is not as the fit wrote it: {error}. Restore it, or run fit again."
        ) from error


def derivations(
    given: Mapping[str, str | Sequence[str]] | str | Sequence[str],
    signatures: Sequence[str],
    cohorts: Sequence[str],
) -> dict[str, set[str]]:
    """The cohorts that each signature came from, given as a mapping or as SIGNATURE=COHORT."""
    derived: dict[str, set[str]] = {name: set() for name in signatures}
    for signature, named in _derivation_pairs(given, signatures):
        if signature not in derived:
            raise InputError(
                f"`derived_from=` names no signature {signature!r}. {closest(signature, derived)}"
            )
        if isinstance(named, str):
            named = [named] if named in cohorts else [part.strip() for part in named.split(",")]
        if unknown := [name for name in named if name not in cohorts]:
            nearest = closest(str(unknown[0]), cohorts)
            raise InputError(f"`derived_from=` names no cohort {unknown[0]!r}. {nearest}")
        derived[signature].update(named)
    return derived


def _derivation_pairs(
    given: Mapping[str, str | Sequence[str]] | str | Sequence[str], signatures: Sequence[str]
) -> Iterator[tuple[str, str | Sequence[str]]]:
    if isinstance(given, Mapping):
        yield from given.items()
        return
    for text in [given] if isinstance(given, str) else given:
        signature, _, cohorts = str(text).rpartition("=")
        if not signature and len(signatures) > 1:
            raise InputError(
                f"`derived_from=` must say which signature came from {text!r}. Write "
                f"SIGNATURE=COHORT, as in {signatures[0]}={text}."
            )
        yield signature.strip() or signatures[0], cohorts.strip()


# Cohorts


def with_one_outcome(cohorts: Mapping[str, Cohort], *, needs_positive: bool) -> dict[str, Cohort]:
    """The cohorts with their classes in one order. Asks wherever that order is not known.

    ``needs_positive`` says that some signature has signs, which mean nothing without it.
    """
    kinds = {name: kind_of_outcome(cohort) for name, cohort in cohorts.items()}
    if len(set(kinds.values())) > 1:
        raise InputError(
            "The cohorts of a benchmark need one kind of outcome, but "
            f"{listed(f'{name!r} has {kind}' for name, kind in kinds.items())}. Give each the same."
        )
    leader_name = leader_of(cohorts)
    leader = cohorts[leader_name]
    if not outcome_of(leader).classes:  # this also refuses cohorts without an outcome
        return dict(cohorts)
    aligned, questions = {}, []
    for name, cohort in cohorts.items():
        aligned[name] = cohort
        order = class_order(cohort.classes, leader.classes)
        if order is None and correspond_by_role(cohort, leader):
            continue
        if question := about_classes(cohort, leader_name, leader):
            questions.append((name, question))
        elif order is None:
            raise InputError(
                f"{name!r} has the classes {quoted(cohort.classes)}, but {leader_name!r} has "
                f"{quoted(leader.classes)}. Leave out the others there with `where=`."
            )
        else:
            classes = tuple(cohort.classes[position] for position in order)
            aligned[name] = replace(
                cohort, classes=classes, positive_is_known=leader.positive_is_known
            )
    if needs_positive and len(leader.classes) == 2 and not leader.positive_is_known:
        text = f"Which class of {leader.label} should a higher score of a signature mean?"
        answers = [Answer(f"It means {name}", {"positive": name}) for name in leader.classes[::-1]]
        questions.insert(0, (leader_name, Question("labels", text, answers)))
    if questions:
        raise CohortQuestionsError(questions, leader.study)
    return aligned


def class_order(classes: Sequence[str], wanted: Sequence[str]) -> tuple[int, ...] | None:
    """Where each of the ``wanted`` is among the ``classes``; None unless the names are equal."""
    position_of = {text_key(name): position for position, name in enumerate(classes)}
    if set(position_of) != set(map(text_key, wanted)):
        return None
    return tuple(position_of[text_key(name)] for name in wanted)


def correspond_by_role(first: Cohort | Panel, second: Cohort | Panel) -> bool:
    """Whether each has two classes with a known positive one, and no name is on both sides."""
    if not all(len(each.classes) == 2 and each.positive_is_known for each in (first, second)):
        return False
    opposites = zip(first.classes, second.classes[::-1], strict=True)
    return all(text_key(name) != text_key(opposite) for name, opposite in opposites)


def for_cohort(name: str, fitted: FittedPanel, cohort_name: str, cohort: Cohort) -> FittedPanel:
    """The panel with its classes in the cohort's order. Refuses a panel for another outcome."""
    panel = fitted.panel
    if panel.calibration.measure != outcome_of(cohort).measure:
        raise InputError(
            f"The panel {name!r} predicts {panel.label}, which is another kind of outcome than "
            f"that of {cohort_name!r}. Leave it out, or name its outcome with "
            f"{panel.calibration.asked_for}."
        )
    order = class_order(panel.classes, cohort.classes)
    if order is None and not correspond_by_role(panel, cohort):
        raise InputError(
            f"The classes of the panel {name!r} are {quoted(panel.classes)}, but {cohort_name!r} "
            f"has {quoted(cohort.classes)}. Say which is which with "
            '`recode="NAME=VALUE,VALUE"`.'
        )
    return replace(fitted, class_order=order or ())
