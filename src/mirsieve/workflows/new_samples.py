"""Loading samples for an existing panel or signature: their values, other names and labels."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, cast

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.words import File, SignatureScale
from mirsieve.core.wording import quoted
from mirsieve.loading import described, load_cohort
from mirsieve.panel import Panel
from mirsieve.panel.inputs import new_names, renamed
from mirsieve.panel.loading import load_for_panel, without_outcome
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_sources import SignatureSource, is_panel_path, read_signatures
from mirsieve.study.cells.columns import text_key, texts
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs, plain_grids
from mirsieve.study.samples.labels import ordered_classes
from mirsieve.study.values.aliases import current_names
from mirsieve.study.values.units import Expected

NameMap = Mapping[str, str] | File


def panel_or_signature(
    source: Panel | SignatureSource, scale: SignatureScale | None = None
) -> Panel | Signature:
    """A panel, the one saved at a path, or the one signature in a text, file or table."""
    if isinstance(source, Panel) or is_panel_path(source):
        if scale is not None:
            raise InputError("A panel knows its own scale. Leave out `signature_scale=`.")
        return source if isinstance(source, Panel) else Panel.load(cast("File", source))
    first, *others = (signatures := read_signatures(source, scale)).values()
    if others:
        raise InputError(
            f"That holds {len(signatures)} signatures: {quoted(signatures, 12)}. Give one, as "
            f"FILE:{first.name} picks from a file, or test them all with `benchmark`."
        )
    return first


def as_panel(source: Panel | SignatureSource, lacking: str) -> Panel:
    """A panel, or the one at a path. ``lacking`` is what a signature would need to serve."""
    if isinstance(panel := panel_or_signature(source), Signature):
        raise InputError(
            f"A signature has {lacking}. Test it with `validate`, or make a panel of its miRNAs "
            f"with `fit` and {mention('only', ','.join(panel.mirnas))}, which fits new weights."
        )
    return panel


def load_for_signature(
    signature: Signature,
    expression: Inputs | Cohort,
    samples: Inputs | None,
    names: NameMap | None,
    options: Mapping[str, Any],
    *,
    with_outcome: bool = True,
) -> Cohort:
    """The samples whose outcome is known, or else all. Columns that ``names`` maps are renamed."""
    pairs = _name_pairs(names)
    if not isinstance(cohort := expression, Cohort):
        files, chosen = described(cohort, samples, options)
        chosen = chosen if with_outcome else without_outcome(chosen)
        cohort = load_cohort(files, chosen, Expected(names=pairs))
    elif options.get("positive") is not None and cohort.labels is not None:
        order = ordered_classes(texts(cohort.labels), options["positive"], (), Log())
        cohort = replace(cohort, classes=order.classes, positive_is_known=order.positive_is_known)
    if with_outcome and cohort.labels is None and cohort.numeric is None:
        raise InputError(
            "This needs each patient's outcome. Name its column with `label=`, with `time=` and "
            "`event=`, or with `quantity=`."
        )
    if not pairs:
        return cohort
    cohort = cohort.with_controls([*pairs, *pairs.values()])  # any that were set aside as no miRNA
    renaming = new_names(signature.mirnas, cohort.expression.columns, pairs)
    not_run = None if cohort.not_run is None else renamed(cohort.not_run, renaming)
    return replace(cohort, expression=renamed(cohort.expression, renaming), not_run=not_run)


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
    current = current_names(panel.inputs, aliases).current if aliases else {}
    return {name: in_panel for in_panel, name in current.items()} | _name_pairs(names)


def _name_pairs(names: NameMap | None) -> dict[str, str]:
    if not isinstance(names, str | PathLike):
        return dict({} if names is None else names)
    grid = next(plain_grids(names), None)
    if grid is None or len(grid.header) != 2:
        raise InputError(
            f"{names} is no name map, which has two columns: the name in your table, and the "
            "name in the panel."
        )
    return dict(row for row in [grid.header, *grid.text([0, 1]).tolist()] if all(row))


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
