"""scikit-learn classes over the same functions as the commands."""

from mirsieve.workflows.estimators.classifier import PanelClassifier
from mirsieve.workflows.estimators.regressor import PanelRegressor
from mirsieve.workflows.estimators.steps import CorrelationPruner, LogNormaliser, RankSelector
from mirsieve.workflows.estimators.survival import PanelSurvival

__all__ = [
    "CorrelationPruner",
    "LogNormaliser",
    "PanelClassifier",
    "PanelRegressor",
    "PanelSurvival",
    "RankSelector",
]
