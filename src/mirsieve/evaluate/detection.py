"""Early detection: sensitivity by stage, and specificity by kind of control, at one threshold."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.estimate import proportion
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.subgroups import NOT_KNOWN, groups_of
from mirsieve.outcomes.classes.auc import log_odds
from mirsieve.outcomes.intervals import share_after_search
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.regression import concordance_estimate, interval_columns

SPECIFICITY = 0.9  # of the threshold that stands in where the panel's own does not apply
_RATES = {1: "sensitivity", 0: "specificity"}  # by the code of the class


def detection_table(judged: Judged, columns: pd.DataFrame) -> pd.DataFrame:
    """Of two classes: the share called rightly in each kind of case, and in each kind of control.

    ``columns`` has a row for each of the data's. Each group's ``auc`` is against all the patients
    of the other class. A column that does not divide a class gives no rows for it.
    """
    predictions, lines = _with_calls(judged.stacked), []
    for code, rate in _RATES.items():
        in_class = judged.outcome.strata == code
        for name, values in columns.items():
            groups = dict(groups_of(values.where(in_class), most=None))
            if len(groups) < 2:
                continue
            if (unknown := in_class & values.isna().to_numpy()).any():
                groups[NOT_KNOWN] = unknown
            names = {"column": name, "class": judged.outcome.classes[code], "rate": rate}
            lines += [
                {**names, "group": group, **_figures(judged, predictions, members, code)}
                for group, members in groups.items()
            ]
    return pd.DataFrame(lines)


def _with_calls(predictions: Predictions) -> Predictions:
    """Scores without calls get the threshold that `SPECIFICITY` of these controls lie within."""
    if predictions.calls is not None:
        return predictions
    scores, is_control = log_odds(predictions.scores)[0], predictions.strata == 0
    threshold = np.quantile(
        scores[is_control],
        SPECIFICITY,
        weights=predictions.weights[is_control],
        method="inverted_cdf",
    )
    return replace(predictions, calls=(scores > threshold).astype(np.intp))


def _figures(
    judged: Judged, predictions: Predictions, members: Mask, code: int
) -> dict[str, float]:
    """A group's size, its rate of right calls with Wilson's interval, and its AUC."""
    in_group = members[predictions.rows]
    group = predictions.take(in_group)
    n_patients = len(np.unique(group.patients))
    share = float(np.average(group.calls == code, weights=group.weights))
    interval = share_after_search if predictions.after_search else proportion
    with_other_class = predictions.take(in_group | (predictions.strata != code))
    return {
        "n_patients": n_patients,
        **vars(interval(share, n_patients)),
        **interval_columns("auc", concordance_estimate(with_other_class, judged.outcome)),
    }
