"""Loading samples for a panel that already exists: their values, other names and labels."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from mirsieve.cohort import Cohort
from mirsieve.cohort.loading import assemble
from mirsieve.cohort.rules import Inputs
from mirsieve.cohort.samples.columns import text_key
from mirsieve.cohort.tables import read_tables
from mirsieve.cohort.values.aliases import current_names
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import File
from mirsieve.core.wording import quoted
from mirsieve.panel import Panel
from mirsieve.readers.plain import plain_grids

NameMap = Mapping[str, str] | File


def as_panel(panel: Panel | File) -> Panel:
    """A panel, or the one at a path."""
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
        return expression, _in_classes_of(panel, expression)
    chosen, scale = LoadOptions(**options), panel.normaliser.scale
    tables = read_tables(expression, samples, chosen, names)
    # Who is whose replicate matters to performance, but never to a sample's own score.
    group = chosen.group or (None if chosen.leave_out else "none")
    plain = replace(chosen, label=None, recode=None, positive=None, group=group)
    labelled = (
        _in_classes_of(panel, assemble(tables, chosen, panel_scale=scale)) if chosen.label else None
    )
    return assemble(tables, plain, panel_scale=scale), labelled


def name_map(panel: Panel, names: NameMap | None, aliases: File | None) -> dict[str, str]:
    """Pairs of names, as given or from a table of two columns, with or without a header.

    With ``aliases`` the table was given miRBase's current names, which the panel may not use.
    """
    renamed = current_names(panel.inputs, aliases).current if aliases else {}
    pairs = {current: own for own, current in renamed.items()}
    if not isinstance(names, str | PathLike):
        return pairs | dict({} if names is None else names)
    grid = next(plain_grids(names), None)
    if grid is None or len(grid.header) != 2:
        raise InputError(
            f"{names} is no name map, which has two columns: the name in your table, and the "
            "name in the panel."
        )
    return pairs | dict(row for row in [grid.header, *grid.text([0, 1]).tolist()] if all(row))


def _in_classes_of(panel: Panel, cohort: Cohort) -> Cohort | None:
    """The cohort with the panel's spelling and order of classes; None if it has no labels."""
    if cohort.labels is None:
        return None
    known = {text_key(name): name for name in panel.classes}
    if strangers := [name for name in cohort.classes if text_key(name) not in known]:
        hint = (
            '`recode="stage"`' if set(known) == {"early", "late"} else '`recode="NAME=VALUE,VALUE"`'
        )
        raise InputError(
            f"The panel's classes are {quoted(panel.classes)}, but {cohort.label} holds "
            f"{quoted(strangers)}. Map them with {hint}, or leave them out with `where=`."
        )
    spelling = {name: known[text_key(name)] for name in cohort.classes}
    return replace(cohort, labels=cohort.labels.map(spelling), classes=panel.classes)
