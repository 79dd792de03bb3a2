"""Every figure, as a function from a result to a Matplotlib figure. This is ``ms.plot``.

None needs pyplot or changes Matplotlib's settings. Save one with its ``savefig``. A single plot
also takes ``ax``, and fills that place in a figure of your own.

>>> import mirsieve as ms
>>> from mirsieve.simulate import Population
>>> study = Population(n_mirnas=50).draw((10, 10))
>>> ranking = ms.rank_cohort(ms.load(study.counts, study.sheet, label="diagnosis"))
>>> ms.plot.volcano(ranking).axes[0].get_xlabel()
'log2 fold change'
"""

from mirsieve.report.content.paper import flow, main_figure
from mirsieve.report.figures.classes import (
    calibration,
    confusion,
    decision_curve,
    precision_recall,
    probabilities,
    roc,
)
from mirsieve.report.figures.clinical import (
    clinical_decision_curve,
    clinical_effects,
    clinical_roc,
    subgroups,
)
from mirsieve.report.figures.comparison import ladder, tuning
from mirsieve.report.figures.exploration import depth, heat_map, most_expressed, pca, variation
from mirsieve.report.figures.forest import both_cohorts, marker_effects
from mirsieve.report.figures.levels import box_plots, marker_heat_map
from mirsieve.report.figures.panel import permutation, size_curve, stability, weights
from mirsieve.report.figures.quantity import errors, predicted_against_observed, score_by_grade
from mirsieve.report.figures.ranking import effects, literature, volcano
from mirsieve.report.figures.standard import detection, nomogram, score_by_clinical, within_stage
from mirsieve.report.figures.studies import each_study, effects_by_study
from mirsieve.report.figures.survival import hazard_ratios, kaplan_meier, survival_calibration

__all__ = [
    "both_cohorts",
    "box_plots",
    "calibration",
    "clinical_decision_curve",
    "clinical_effects",
    "clinical_roc",
    "confusion",
    "decision_curve",
    "depth",
    "detection",
    "each_study",
    "effects",
    "effects_by_study",
    "errors",
    "flow",
    "hazard_ratios",
    "heat_map",
    "kaplan_meier",
    "ladder",
    "literature",
    "main_figure",
    "marker_effects",
    "marker_heat_map",
    "most_expressed",
    "nomogram",
    "pca",
    "permutation",
    "precision_recall",
    "predicted_against_observed",
    "probabilities",
    "roc",
    "score_by_clinical",
    "score_by_grade",
    "size_curve",
    "stability",
    "subgroups",
    "survival_calibration",
    "tuning",
    "variation",
    "volcano",
    "weights",
    "within_stage",
]
