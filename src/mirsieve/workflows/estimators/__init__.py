"""scikit-learn classes over the same functions as the commands."""

from mirsieve.workflows.estimators.panels import PanelClassifier, PanelRegressor, PanelSurvival
from mirsieve.workflows.estimators.steps import CorrelationPruner, LogNormaliser, RankSelector

__all__ = [
    "CorrelationPruner",
    "LogNormaliser",
    "PanelClassifier",
    "PanelRegressor",
    "PanelSurvival",
    "RankSelector",
]
