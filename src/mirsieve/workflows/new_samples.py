"""Loading samples for a panel that already exists: their values, other names and labels."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import File
from mirsieve.core.wording import quoted
from mirsieve.loading import described
from mirsieve.panel import Panel
from mirsieve.panel.inputs import load_for_panel, without_outcome
from mirsieve.study.cells.columns import text_key
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs, plain_grids
from mirsieve.study.values.aliases import current_names

NameMap = Mapping[str, str] | File


def as_panel(panel: Panel | File) -> Panel:
    """A panel, or the one at a path."""
    if not isinstance(panel, Panel | str | PathLike):
        raise InputError(
            f"Expected a panel or its path, not {type(panel).__name__}. Of what fit returned, give "
            "its attribute panel."
        )
    return panel if isinstance(panel, Panel) else Panel.load(panel)


def load_for(
    panel: Panel,
    expression: Inputs | Cohort,
    samples: Inputs | None,
    names: Mapping[str, str],
    options: Mapping[str, Any],
) -> tuple[Cohort, Cohort | None]:
    """Every sample, and those of them that have a label, if one is named."""
    if isinstance(expression, Cohort):
        return expression, _for_outcome(panel, expression)
    files, chosen = described(expression, samples, options)
    labelled = None
    if chosen.outcome_columns:
        labelled = _for_outcome(panel, load_for_panel(panel, files, chosen, names), chosen.positive)
    return load_for_panel(panel, files, without_outcome(chosen), names), labelled


def load_labelled(
    panel: Panel,
    expression: Inputs | Cohort,
    samples: Inputs | None,
    names: Mapping[str, str],
    options: Mapping[str, Any],
) -> Cohort:
    """The samples whose outcome is known. Refuses to go on without one."""
    if not isinstance(expression, Cohort):
        expression = load_for_panel(panel, *described(expression, samples, options), names)
    if (labelled := _for_outcome(panel, expression, options.get("positive"))) is None:
        raise InputError(
            f"This needs each patient's {panel.label}. Name its column with "
            f"{panel.calibration.asked_for}."
        )
    return labelled


def name_map(panel: Panel, names: NameMap | None, aliases: File | None) -> dict[str, str]:
    """Pairs of names, as given or from a table of two columns, with or without a header.

    With ``aliases`` the table was given miRBase's current names, which the panel may not use.
    """
    renamed = current_names(panel.inputs, aliases).current if aliases else {}
    pairs = {current: in_panel for in_panel, current in renamed.items()}
    if not isinstance(names, str | PathLike):
        return pairs | dict({} if names is None else names)
    grid = next(plain_grids(names), None)
    if grid is None or len(grid.header) != 2:
        raise InputError(
            f"{names} is no name map, which has two columns: the name in your table, and the "
            "name in the panel."
        )
    return pairs | dict(row for row in [grid.header, *grid.text([0, 1]).tolist()] if all(row))


def _for_outcome(panel: Panel, cohort: Cohort, positive: str | None = None) -> Cohort | None:
    """The cohort, checked against the panel's kind of outcome; None if it has no outcome."""
    if cohort.labels is None and cohort.numeric is None:
        return None
    # This loads compiled code, which scoring alone does without.
    from mirsieve.outcomes.catalogue import outcome_of

    if (outcome := outcome_of(cohort)).measure != panel.calibration.measure:
        raise InputError(
            f"The panel predicts {panel.label}, which is another kind of outcome than "
            f"{outcome.name} as it was given. Name it with {panel.calibration.asked_for}."
        )
    return _with_panel_classes(panel, cohort, positive)


def _with_panel_classes(panel: Panel, cohort: Cohort, positive: str | None) -> Cohort:
    """The cohort with its classes spelled and ordered as the panel's. Refuses any other class."""
    if cohort.labels is None:
        return cohort
    known = {text_key(name): name for name in panel.classes}
    if unknown := [name for name in cohort.classes if text_key(name) not in known]:
        hint = (
            '`recode="stage"`' if set(known) == {"early", "late"} else '`recode="NAME=VALUE,VALUE"`'
        )
        raise InputError(
            f"The panel's classes are {quoted(panel.classes)}, but {cohort.label} holds "
            f"{quoted(unknown)}. Map them with {hint}, or leave them out with `where=`."
        )
    spelling = {name: known[text_key(name)] for name in cohort.classes}
    agrees = spelling[cohort.classes[-1]] == panel.classes[-1]
    if positive is not None and not agrees and len(panel.classes) == 2:
        raise InputError(
            f"The panel's positive class is {panel.classes[-1]!r}, and it cannot be changed "
            "without fitting again. Leave out `positive=`."
        )
    return replace(
        cohort,
        labels=cohort.labels.map(spelling),
        classes=panel.classes,
        positive_is_known=panel.positive_is_known or (agrees and cohort.positive_is_known),
    )
