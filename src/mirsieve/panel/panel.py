"""A panel in human terms: its table of members.

The panel that users hold: a locked model that scores tables, and is saved and loaded.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationError

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Scale
from mirsieve.core.records import Record
from mirsieve.core.wording import counted, quoted
from mirsieve.core.writing import write_files
from mirsieve.mirnas import proper_names
from mirsieve.panel.development import Development
from mirsieve.panel.file import read_content
from mirsieve.panel.inputs import as_cohort
from mirsieve.panel.model import LockedModel
from mirsieve.panel.scoring import score_cohort
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs


def member_table(panel: LockedModel) -> pd.DataFrame:
    """Directions come from class means; a weight may differ in sign, as it corrects the others.

    The index has the table's own names and ``name`` miRBase's. ``log_fold_change`` is in log2, and
    is a mere ``difference`` where that is not known. Means are normalised logs. Of two classes,
    ``weight`` is the change in the positive class's log-odds per unit of those; of more, there is
    a ``weight_<class>`` for each.
    """
    columns = panel.calibration.member_columns(panel.training.class_means, panel.classes)
    table = pd.DataFrame({"role": "marker", **columns}, pd.Index(panel.markers, name="mirna"))
    if "direction" in table and not panel.direction_known:
        table["direction"] = table["direction"].map({"up": "higher values", "down": "lower values"})
    if (to_log2 := panel.units.to_log2) is None:
        table = table.rename(columns={"log_fold_change": "difference"})
    elif "log_fold_change" in table:
        table["log_fold_change"] *= to_log2
    table = table.reindex(pd.Index(panel.mirnas, name="mirna")).fillna({"role": "reference"})
    table.insert(0, "name", list(proper_names(panel.mirnas).values()))
    if panel.measured_as:
        table["measured_as"] = [panel.measured_as.get(name, name) for name in panel.mirnas]
    if form := panel.linear_form():
        weights = form.weights
        if n_references := len(panel.references):
            weights = np.vstack([weights, *[-weights.sum(axis=0) / n_references] * n_references])
        for ending, column in panel.calibration.reported(weights, panel.classes).items():
            table[f"weight{ending}"] = column
    return table


class Panel(LockedModel):
    """A locked model of a few miRNAs, which scores one new sample alone.

    Attributes
    ----------
    mirnas
        The miRNAs to measure: the markers, best first, then an assay panel's references.
    baseline
        Other miRNAs that a table must hold, since samples are normalised over them.
    classes
        Of two, the positive one is last. Empty for an outcome that has none.
    """

    # Ids are never part of the file, nor of a pickle.
    _development: Development | Path | None = None

    def predict(
        self,
        expression: Inputs | Cohort,
        samples: Inputs | None = None,
        *,
        names: Mapping[str, str] | None = None,
        scale: Scale | None = None,
    ) -> pd.DataFrame:
        """Score new samples, each as if it were alone.

        Parameters
        ----------
        expression
            A path, a DataFrame or a Cohort.
        samples
            A sample sheet, if the panel holds clinical variables.
        names
            A map from the table's miRNA names to the panel's.
        scale
            What the values are, where that is not clear.

        Returns
        -------
        A row per sample with its ``score``, the answers of the panel's outcome (for classes,
        ``predicted`` and a ``p_<class>`` for each), and a ``flag`` that gives any cause for doubt.
        A sample unlike the training data gets a score but no answer.
        """
        pairs = dict({} if names is None else names)
        return score_cohort(self, as_cohort(self, expression, samples, scale, pairs), pairs).table

    def development(self) -> Development | None:
        """The patients that it was found on, if it comes straight from a fit or from its folder."""
        if isinstance(self._development, Path):
            return Development.read(self._development, self)
        return self._development

    def developed_on(self, development: Development | Path | None) -> Self:
        """The same panel, knowing those patients or their folder for as long as it is in memory."""
        panel = self.model_copy()
        panel._development = development
        return panel

    def __getstate__(self) -> dict[Any, Any]:
        return super().__getstate__() | {"__pydantic_private__": {"_development": None}}

    def to_json(self) -> str:
        """The text of panel.json."""
        if not isinstance(self.scorer, Record):
            raise InputError(
                f"A panel of {self.model} cannot be saved, since a panel file holds no code. "
                "Choose one of the built-in models."
            )
        fields = self.model_dump(mode="json").items()
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields)
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the panel. An existing file is replaced only with ``force``."""
        write_files(Path(path).parent, {Path(path).name: self.to_json().encode()}, force=force)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Panel:
        """Read a panel.json, or the one in a folder of results. Nothing in it is run."""
        file = Path(path, "panel.json") if Path(path).is_dir() else Path(path)
        content = read_content(file)
        try:
            return cls.model_validate(content).developed_on(file.absolute().parent)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the panel"
            reason = first["msg"].removeprefix("Value error, ")
            raise InputError(
                f"{file} is damaged at {place}: {reason}. Restore it, or run fit again."
            ) from error

    def members(self) -> pd.DataFrame:
        """A row per miRNA: its role, direction, mean in each class and, if any, weight."""
        return member_table(self)

    def __repr__(self) -> str:
        return (
            f"<Panel: {self.model} of {counted(len(self.mirnas), 'miRNA')} for "
            f"{' / '.join(self.classes) or self.label}: {quoted(self.mirnas, 8)}>"
        )

    __str__ = __repr__

    def _repr_html_(self) -> str:
        title = f"{self.model} for {self.label}: {' / '.join(self.classes)}".removesuffix(": ")
        table = self.members().to_html(float_format="{:.3f}".format, na_rep="")
        return f"<p><b>Panel.</b> {escape(title)}</p>{table}"
