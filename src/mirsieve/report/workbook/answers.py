"""Each outcome's `Calibration.columns` as formulas. The tests hold the two together."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mirsieve.outcomes.calibration import (
    RISK_GROUPS,
    ClassCalibration,
    QuantityCalibration,
    SurvivalCalibration,
)
from mirsieve.panel.model import LockedModel
from mirsieve.report.workbook.cells import Column, Constants, spanned
from mirsieve.report.workbook.working import Working


def answers(panel: LockedModel, work: Working, constants: Constants) -> list[Column]:
    """What `predict` gives for Cts: only the scores, unless the panel was calibrated on Cts."""
    calibration, scores, columns = panel.calibration, work.scores, []
    if panel.normaliser.scale == "ct":
        own = _ANSWERS[calibration.kind](calibration, panel.classes, scores, constants)
        columns = [Column(one.heading, f'IF({work.is_answered},{one.formula},"")') for one in own]
    for ending, weights in calibration.reported(np.eye(len(scores)), panel.classes).items():
        terms = "".join(f"{w:+}*{s}" for w, s in zip(weights.tolist(), scores, strict=True))
        columns.append(Column(f"score{ending}", f'IF({work.is_scored},{terms},"")'))
    return columns


def _of_classes(
    calibration: ClassCalibration, classes: Sequence[str], scores: list[str], constants: Constants
) -> list[Column]:
    names, every = constants.row("Class", classes), spanned(scores)
    prevalence = constants.row("Its prevalence", calibration.prevalence)
    if len(classes) == 2:
        threshold = constants.one("Threshold", calibration.threshold)
        call = f"IF({scores[1]}-{scores[0]}>={threshold},{names[1]},{names[0]})"
    else:
        call = f"INDEX({spanned(names)},MATCH(MAX({every}),{every},0))"
    total = f"SUMPRODUCT({spanned(prevalence)}*EXP({every}-MAX({every})))"
    chances = (
        Column(f"p_{name}", f"{share}*EXP({score}-MAX({every}))/{total}")
        for name, share, score in zip(classes, prevalence, scores, strict=True)
    )
    return [Column("predicted", call), *chances]


def _of_survival(
    calibration: SurvivalCalibration,
    _classes: Sequence[str],
    scores: list[str],
    constants: Constants,
) -> list[Column]:
    low, high = RISK_GROUPS
    cut = constants.one("Score above which the risk is high", calibration.cut)
    columns = [Column("risk_group", f'IF({scores[0]}>{cut},"{high}","{low}")')]
    hazards = calibration.hazards[calibration.horizons]
    for name, value in zip(calibration.horizon_names, hazards, strict=True):
        hazard = constants.one(f"Cumulative hazard by {name}", value)
        formula = f"EXP(-MIN({hazard}*EXP(MIN({scores[0]},50)),700))"
        columns.append(Column(f"survival_{name.replace(' ', '_')}", formula))
    return columns


def _of_quantity(
    calibration: QuantityCalibration,
    _classes: Sequence[str],
    scores: list[str],
    constants: Constants,
) -> list[Column]:
    margin = constants.one("Margin that holds 95% of errors", calibration.margin)
    columns = [
        Column("predicted", scores[0]),
        Column("predicted_low", f"{scores[0]}-{margin}"),
        Column("predicted_high", f"{scores[0]}+{margin}"),
    ]
    if calibration.grades:
        values = calibration.grade_values
        grades = constants.span("Grade", calibration.grades)
        between = constants.span("Up to", (values[1:] + values[:-1]) / 2)
        columns.append(
            Column("nearest_grade", f"INDEX({grades},1+SUMPRODUCT(--({between}<{scores[0]})))")
        )
    return columns


_ANSWERS: dict[str, Callable[[Any, Sequence[str], list[str], Constants], list[Column]]] = {
    "classes": _of_classes,
    "survival": _of_survival,
    "quantity": _of_quantity,
}
