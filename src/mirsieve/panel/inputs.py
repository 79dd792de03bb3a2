"""Finding a panel's miRNAs in a new table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas import match_mirnas
from mirsieve.mirnas.names import match_names
from mirsieve.panel.model import LockedModel
from mirsieve.panel.platform import OtherPlatformError
from mirsieve.study.cohort import Cohort

_MOST_ABSENT = 0.1  # of the baseline; less is filled in with typical values


class Readings(NamedTuple):
    """What a table holds of a panel's inputs."""

    values: Floats  # (samples, inputs), as stored
    absent: Mask  # (inputs,)
    not_run: Mask  # (samples, the panel's own miRNAs): wells that were never measured


class Table(NamedTuple):
    """Every measured column of a cohort, controls too."""

    values: pd.DataFrame
    not_run: pd.DataFrame | None

    def unmeasured(self, columns: Sequence[str | None]) -> Mask:
        """(samples, those columns): the wells that were never measured."""
        if self.not_run is None:
            return np.zeros((len(self.values), len(columns)), bool)
        return self.not_run.reindex(columns=list(columns), fill_value=False).to_numpy(bool)


def whole_table(panel: LockedModel, cohort: Cohort, names: Mapping[str, str]) -> Table:
    """With the columns that the map holds under the panel's names."""
    table = cohort.expression
    if cohort.controls is not None and cohort.controls.shape[1]:
        table = pd.concat([table, cohort.controls], axis=1)
    not_run = cohort.not_run
    if not names:
        return Table(table, not_run)
    wanted = [*panel.inputs, *filter(None, panel.measured_as.values())]
    # A map may be written either way round.
    either_way = [dict(names), {new: old for old, new in names.items()}]
    own = max(either_way, key=lambda pairs: len(match_names(pairs.values(), wanted)))
    in_panel = match_names(own.values(), wanted)
    renaming = {
        column: in_panel[own[name]]
        for name, column in match_names(own, table.columns).items()
        if own[name] in in_panel
    }
    if len(set(renaming.values())) < len(renaming):
        targets = pd.Index(list(renaming.values()))
        raise InputError(
            f"The name map gives several columns the name {quoted(targets[targets.duplicated()])}. "
            "Keep one line for each of the panel's miRNAs."
        )
    displaced = set(renaming.values()) - set(renaming)

    def renamed(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.loc[:, ~frame.columns.isin(displaced)].rename(columns=renaming)

    return Table(renamed(table), None if not_run is None else renamed(not_run))


def readings(panel: LockedModel, whole: Table) -> Readings:
    """Refuses a table that lacks a member, or much of what samples are normalised over."""
    table = whole.values
    sought = {name: panel.measured_as.get(name, name) for name in panel.inputs}
    names = list(filter(None, sought.values()))
    columns = match_names(names, table.columns)
    # miRBase is asked only now, so that what was scored before it was built in scores the same.
    if _objection(panel, sought, columns, table.columns):
        columns = same_mirnas(names, table.columns)
        if objection := _objection(panel, sought, columns, table.columns):
            raise objection
    found = [columns.get(name or "") for name in sought.values()]
    absent = np.array([column is None for column in found])
    values = np.full((len(table), len(absent)), np.nan)
    values[:, ~absent] = table[[column for column in found if column is not None]]
    return Readings(values, absent, whole.unmeasured(found[: len(panel.mirnas)]))


def same_mirnas(wanted: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """The column of each miRNA, under any spelling, accession or former name."""
    return {name: match.name for name, match in match_mirnas(wanted, columns).items()}


def _objection(
    panel: LockedModel,
    sought: Mapping[str, str | None],
    columns: Mapping[str, str],
    available: pd.Index,
) -> OtherPlatformError | None:
    if lacking := [name for own in panel.mirnas if (name := sought[own]) and name not in columns]:
        return OtherPlatformError(
            f"The table lacks {len(lacking)} of the panel's {counted(len(panel.mirnas), 'miRNA')}: "
            f"{quoted(lacking, 30)}. Its own names look like {quoted(available[:3])}. If they go "
            "by other names, give a map with `names=`.",
            "it does not hold all of the panel's own miRNAs",
        )
    normaliser = panel.normaliser
    absent = np.array([name not in columns for name in sought.values()])
    by_abundance = normaliser.method == "total"
    shares = normaliser.typical if by_abundance else np.ones(len(normaliser.over))
    lost = shares[absent[normaliser.over]].sum()
    if lost <= _MOST_ABSENT * shares.sum():
        return None
    heaviest = normaliser.over[np.argsort(-shares, kind="stable")]
    return OtherPlatformError(
        f"The panel normalises each sample over {counted(len(shares), 'miRNA')}, and the table "
        f"lacks {lost / shares.sum():.0%} of {'their reads' if by_abundance else 'them'}: "
        f"{quoted(panel.inputs[at] for at in heaviest if absent[at])}. Give the whole table, "
        "or build a panel that needs only its own members with `assay=True`.",
        "it lacks many of the miRNAs that the panel normalises over",
    )
