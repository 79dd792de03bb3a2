"""scikit-learn classes over the same functions as the commands."""

from mirsieve.estimators.classifier import PanelClassifier
from mirsieve.estimators.regressor import PanelRegressor
from mirsieve.estimators.steps import CorrelationPruner, LogNormaliser, RankSelector
from mirsieve.estimators.survival import PanelSurvival

__all__ = [
    "CorrelationPruner",
    "LogNormaliser",
    "PanelClassifier",
    "PanelRegressor",
    "PanelSurvival",
    "RankSelector",
]
