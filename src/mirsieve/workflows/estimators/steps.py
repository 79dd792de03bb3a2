"""Single steps of the workflow as transformers, for a scikit-learn Pipeline."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.analyses import SearchOptions
from mirsieve.core.options.schema import options_of
from mirsieve.core.options.words import Missing, Normalisation, Ranking, Scale
from mirsieve.learn.normalise import learn_normaliser
from mirsieve.learn.standardise import fills
from mirsieve.outcomes.classes.screening import RANKINGS
from mirsieve.outcomes.ranking import best_first, require_testable
from mirsieve.search.recipe import Recipe
from mirsieve.workflows.estimators.inputs import (
    as_table,
    documented,
    labelled_values,
    new_values,
    training_values,
    with_scale,
)
from mirsieve.workflows.prune import prune

_SIZE = replace(options_of(SearchOptions)["max_size"], name="size", default=10)


class _AllowsMissing(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _Selector(SelectorMixin, _AllowsMissing):  # type: ignore[misc]
    support_: Mask

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_


@documented
class LogNormaliser(OneToOneFeatureMixin, TransformerMixin, _AllowsMissing):  # type: ignore[misc]
    """Stored values to normalised logs with none missing, as `fit` makes them.

    Parameters
    ----------
    **options

    Attributes
    ----------
    normaliser_ : Normaliser
        What was learned for normalising one sample alone.
    fill_ : array (miRNAs,)
        The level that replaces a missing value.

    Examples
    --------
    >>> LogNormaliser("counts").fit_transform([[10, 30, 60], [20, 60, 120]]).round(1)
    array([[16.6, 18.2, 19.2],
           [16.6, 18.2, 19.2]])
    """

    def __init__(
        self,
        scale: Scale | None = None,
        *,
        missing: Missing | None = None,
        normalise: Normalisation | None = None,
    ) -> None:
        self.scale = scale
        self.missing = missing
        self.normalise = normalise

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the reference, the pseudocount and what replaces a missing value."""
        method = Recipe(normalise=self.normalise).normalisation
        values = training_values(self, X)
        training = with_scale(values, as_table(self, values), self.scale, self.missing)
        normaliser = learn_normaliser(training.values, training.scale, training.missing, method)
        self.normaliser_ = normaliser.model_copy(update={"undetected": training.undetected})
        self.fill_ = fills(self.normaliser_.apply(training.values), training.missing)
        return self

    def transform(self, X: Any) -> Floats:
        """Treat each row alone."""
        values = new_values(self, X)
        logs = self.normaliser_.apply(values)
        return np.where(np.isnan(logs), self.fill_, logs)


class RankSelector(_Selector):
    """Keep the ``size`` best miRNAs of `rank`.

    Parameters
    ----------
    size : int, default 10
        How many to keep.
    method : str, default 'welch'
        ``"welch"``, ``"moderated"`` or ``"wilcoxon"``.

    Attributes
    ----------
    scores_, pvalues_ : array (miRNAs,)
        Each test's statistic and p-value.
    support_ : array (miRNAs,)
        Whether each is kept.

    Examples
    --------
    >>> RankSelector(size=1).fit([[1, 0], [2, 1], [1, 8], [2, 9]], [0, 0, 1, 1]).get_support()
    array([False,  True])
    """

    def __init__(self, size: int = 10, *, method: Ranking = "welch") -> None:
        self.size = size
        self.method = method

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the values as given."""
        _SIZE.check(self.size)
        values, classes, codes = labelled_values(self, X, y)
        require_testable(codes, classes, self.method, "sample")
        evidence = RANKINGS[self.method](values, codes, np.ones(len(codes)), len(classes))
        positions = np.arange(values.shape[1])
        order = best_first(evidence, getattr(self, "feature_names_in_", positions))
        self.scores_, self.pvalues_ = evidence.statistic, evidence.p_value
        self.support_ = np.isin(positions, order[: self.size])
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class CorrelationPruner(_Selector):
    """Keep the miRNAs that `prune` keeps.

    Parameters
    ----------
    cutoff : float, default 0.75
        The highest correlation allowed.
    absolute : bool, default True
        Whether a negative correlation counts too.

    Attributes
    ----------
    support_ : array (miRNAs,)
        Whether each is kept.

    Examples
    --------
    >>> CorrelationPruner().fit([[1, 2, 1], [2, 4, 0], [3, 6, 1]]).get_support()
    array([False,  True,  True])
    """

    def __init__(self, cutoff: float = 0.75, *, absolute: bool = True) -> None:
        self.cutoff = cutoff
        self.absolute = absolute

    def fit(self, X: Any, y: Any = None) -> Self:
        """Prune the values as given."""
        values = training_values(self, X)
        table = pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None))
        self.support_ = table.columns.isin(prune(table, self.cutoff, self.absolute))
        return self
