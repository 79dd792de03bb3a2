"""A panel in human terms: its table of members, and its formula for a spreadsheet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.panel.model import LockedModel
from mirsieve.preprocess.normalise import ABUNDANCES


def member_table(panel: LockedModel) -> pd.DataFrame:
    """Directions come from class means; a weight may differ in sign, as it corrects the others.

    Means are normalised logs. Of two classes, ``weight`` is the change in the positive class's
    log-odds per unit of those; of more, there is a ``weight_<class>`` for each.
    """
    columns = panel.calibration.member_columns(panel.training.class_means, panel.classes)
    table = pd.DataFrame({"role": "marker", **columns}, pd.Index(panel.markers, name="mirna"))
    table = table.reindex(pd.Index(panel.mirnas, name="mirna")).fillna({"role": "reference"})
    if form := panel.linear_form():
        weights = form.weights
        if n_references := len(panel.references):
            weights = np.vstack([weights, *[-weights.sum(axis=0) / n_references] * n_references])
        for ending, column in panel.calibration.reported(weights, panel.classes).items():
            table[f"weight{ending}"] = column
    return table


@dataclass(frozen=True)
class Formula:
    """Spreadsheet formulas for a sample in row 2, with the panel's miRNAs from column B on."""

    cells: dict[str, str]  # miRNA -> cell
    scores: dict[str, str]  # class -> formula; of two classes, only the positive one's
    threshold: float | None  # of two classes, the score from which the positive one is called


def spreadsheet_formula(panel: LockedModel, *, for_ct: bool = False) -> Formula | None:
    """The ``score`` of a linear assay panel, from values on its own scale or from Ct values."""
    form = panel.linear_form()
    if form is None or not panel.is_assay or panel.clinical:
        return None
    cells = {name: f"{_column(at + 2)}2" for at, name in enumerate(panel.mirnas)}
    scale = "ct" if for_ct else panel.normaliser.scale
    terms = [f"LOG({cell},2)" if scale in ABUNDANCES else cell for cell in cells.values()]
    weights = member_table(panel).filter(regex="^weight").to_numpy() * (-1 if scale == "ct" else 1)
    constants = panel.calibration.reported(form.intercepts, panel.classes)
    names = (panel.classes or (panel.label,))[-len(constants) :]
    scores = {
        name: f"={constant:.6f}"
        + "".join(f"{w:+.6f}*{t}" for w, t in zip(column, terms, strict=True))
        for name, constant, column in zip(names, constants.values(), weights.T, strict=True)
    }
    calibrated = len(scores) == 1 and scale == panel.normaliser.scale
    return Formula(cells, scores, panel.calibration.threshold if calibrated else None)


def _column(number: int) -> str:
    return _column((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""
