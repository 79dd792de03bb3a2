"""The panel that users hold: a locked model that scores tables, and is saved and loaded."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn, Self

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
from mirsieve.panel.loading import as_cohort
from mirsieve.panel.model import LockedModel
from mirsieve.panel.scoring import score_cohort
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Inputs


class Panel(LockedModel):
    """A locked model of a few miRNAs, which scores one new sample alone.

    Get one from `mirsieve.fit`, as ``result.panel``, or from `Panel.load`.

    Attributes
    ----------
    mirnas : tuple of str
        The miRNAs to measure: the markers, best first, then an assay panel's references.
    markers : tuple of str
        The miRNAs that the model weighs.
    references : tuple of str
        The stable miRNAs that an assay panel's markers are measured against; otherwise empty.
    baseline : tuple of str
        Other miRNAs that a table must hold, since samples are normalised over them.
    label : str
        The name of the outcome.
    classes : tuple of str
        Of two, the positive one is last. Empty for an outcome that has none.
    model : str
        The kind of model, such as ``"Guided LDA"``.
    setting : dict of str to float
        The model's tuned hyperparameters.
    is_assay : bool
        Whether the panel needs nothing but its own markers and references.
    """

    # Ids are never part of the file, nor of a pickle.
    _development: Development | Path | None = None
    # The digests of its content and of its file when it was loaded. An older format's differ.
    _loaded_as: tuple[str | None, str] | None = None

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
        expression : path, DataFrame or Cohort
            The new samples' miRNA levels.
        samples : path or DataFrame, optional
            A sample sheet, if the panel holds clinical variables.
        names : mapping of str to str, optional
            A map from the table's miRNA names to the panel's.
        scale : {"counts", "linear", "log", "ct"}, optional
            What the values are, where that is not clear.

        Returns
        -------
        DataFrame
            A row per sample with its ``score``, the answers of the panel's outcome (for classes,
            ``predicted`` and a ``p_<class>`` for each), and a ``flag`` with any warning about it.
            A sample unlike the training data gets a score but no answer.

        Raises
        ------
        InputError
            If the table cannot be read, lacks a miRNA or clinical variable that the panel needs,
            or is on a scale that the panel cannot score.
        """
        pairs = dict({} if names is None else names)
        return score_cohort(self, as_cohort(self, expression, samples, scale, pairs), pairs).table

    @classmethod
    def validate(cls, *args: object, **kwargs: object) -> NoReturn:
        """Point to `mirsieve.validate`, in place of pydantic's unrelated method of this name.

        Raises
        ------
        InputError
            Always.
        """
        raise InputError(
            "A panel has no validate method. To test it on another cohort, call "
            "ms.validate(panel, expression, samples), after: import mirsieve as ms"
        )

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
        private = {"_development": None, "_loaded_as": self._loaded_as}
        return super().__getstate__() | {"__pydantic_private__": private}

    @property
    def sha256(self) -> str | None:
        """The SHA-256 of its panel.json, as sha256sum gives it; None if it cannot be saved."""
        if not isinstance(self.scorer, Record):
            return None
        digest = hashlib.sha256(self.to_json().encode()).hexdigest()
        if self._loaded_as and self._loaded_as[0] == digest:  # unchanged since it was loaded
            return self._loaded_as[1]
        return digest

    def identity(self) -> dict[str, str | None]:
        """How every result names it: a ``name`` in words, and its ``sha256``."""
        name = f"{counted(len(self.mirnas), 'miRNA')} for {self.label}"
        return {"name": name, "sha256": self.sha256}

    def in_brief(self) -> str:
        """Such as ``9 miRNAs for died, SHA-256 3fa9c2d1e07b``."""
        name, digest = self.identity().values()
        return f"{name}, SHA-256 {digest[:12]}" if digest else str(name)

    def to_json(self) -> str:
        """Give the text of panel.json.

        Returns
        -------
        str
            JSON, with a line for each field.

        Raises
        ------
        InputError
            If the model is not a built-in one, since a panel file holds no code.
        """
        if not isinstance(self.scorer, Record):
            raise InputError(
                f"A panel of {self.model} cannot be saved, since a panel file holds no code. "
                "Choose one of the built-in models."
            )
        fields = self.model_dump(mode="json", by_alias=True).items()
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields)
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the panel as JSON.

        Parameters
        ----------
        path : str or path
            The file to write.
        force : bool, default False
            Whether to replace a file that exists.

        Raises
        ------
        InputError
            If the file exists and ``force`` is not given, or the model is not a built-in one.
        """
        write_files(Path(path).parent, {Path(path).name: self.to_json().encode()}, force=force)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Panel:
        """Read a panel that this or any earlier release saved. Nothing in it is run.

        Parameters
        ----------
        path : str or path
            A panel.json, or a folder of results that holds one.

        Returns
        -------
        Panel

        Raises
        ------
        InputError
            If the file cannot be read, is not a panel, is damaged, or comes from a later release.
        """
        file = Path(path, "panel.json") if Path(path).is_dir() else Path(path)
        content = read_content(file)
        try:
            panel = cls.model_validate(content).developed_on(file.absolute().parent)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the panel"
            reason = first.get("ctx", {}).get("error", first["msg"])
            raise InputError(
                f"{file} is damaged at {place}: {reason}. Restore it, or run fit again."
            ) from error
        panel._loaded_as = (panel.sha256, hashlib.sha256(file.read_bytes()).hexdigest())
        return panel

    def members(self) -> pd.DataFrame:
        """Describe the panel's miRNAs.

        Returns
        -------
        DataFrame
            A row per miRNA, indexed by the training table's name for it: miRBase's ``name``, its
            ``role``, its ``direction``, and its mean normalised log in each class.
            ``log_fold_change`` is in log2, and is a mere ``difference`` where the base is not
            known. A linear model of two classes has a ``weight``, the change in the positive
            class's log-odds per unit of normalised log; of more, a ``weight_<class>`` for each.
        """
        return _member_table(self)

    def __repr__(self) -> str:
        return (
            f"<Panel: {self.model} of {counted(len(self.mirnas), 'miRNA')} for "
            f"{' / '.join(self.classes) or self.label}: {quoted(self.mirnas, 8)}>"
        )

    __str__ = __repr__

    def _repr_html_(self) -> str:
        title = f"{self.model} for {self.label}"
        if self.classes:
            title += f": {' / '.join(self.classes)}"
        table = self.members().to_html(float_format="{:.3f}".format, na_rep="")
        return f"<p><b>Panel.</b> {escape(title)}</p>{table}"


def _member_table(panel: LockedModel) -> pd.DataFrame:
    """Directions come from class means; a weight may differ in sign, as it corrects the others."""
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
