"""A panel in human terms: its table of members."""

import numpy as np
import pandas as pd

from mirsieve.mirnas import proper_names
from mirsieve.panel.model import LockedModel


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
