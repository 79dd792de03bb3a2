"""A fit that leaves out whole studies: each study's figures, and an interval that allows for them.

The patients of one study share a laboratory, a platform and a way of recruiting, so an interval
that counts only patients says how well the panel does in just these studies. The one given here is
for the mean over studies like these.
"""

import math
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from mirsieve.core.estimate import Estimate, posterior
from mirsieve.evaluate.batches import batch_splits, n_comparable
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.subgroups import group_figures
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit
from mirsieve.study.cohort import Cohort

_MOST_FOLDS = 15  # as many searches as a default fit makes; more studies share folds


def study_splits(cohort: Cohort, data: Dataset, seed: int) -> list[RowSplit]:
    """Splits that each leave out a study; none unless two studies can be judged so."""
    if not cohort.batches_are_studies or data.batches is None:
        return []
    splits = batch_splits(data, data.batches, seed, _MOST_FOLDS)
    return splits if n_comparable(data, splits) > 1 else []


def study_figures(judged: Judged, data: Dataset) -> pd.DataFrame:
    """`group_figures` for each ``study`` that was tested, in order of name."""
    studies = np.asarray(judged.cohort.batches)[data.origin]
    tested = sorted(set(studies[judged.stacked.rows]))
    names = study_names(judged.cohort)
    return pd.DataFrame(
        {"study": names[study], **group_figures(judged, studies == study)} for study in tested
    )


def allowing_for_studies(judged: Judged, data: Dataset) -> Judged:
    """The same record, with `between_studies` on the headline and on two classes' rates."""
    measure, performance = judged.outcome.measure, judged.performance
    least = 0.0 if measure.chance > 0 else -math.inf  # R squared has no floor
    figures = study_figures(judged, data)
    if isinstance(performance, Performance) and {"sensitivity", "specificity"} <= set(figures):
        performance = _with_wider_rates(performance, figures)
    widened = {measure.key: between_studies(performance.headline, figures["value"].dropna(), least)}
    # Each outcome's record of metrics is a dataclass, which holds its headline under that key.
    return replace(judged, performance=replace(performance, **widened))  # type: ignore[type-var]


def _with_wider_rates(performance: Performance, figures: pd.DataFrame) -> Performance:
    """Sensitivity and specificity allowing for the studies, and what follows from those two."""
    sensitivity = between_studies(performance.sensitivity, figures["sensitivity"].dropna())
    specificity = between_studies(performance.specificity, figures["specificity"].dropna())
    balanced = (figures["sensitivity"] + figures["specificity"]).dropna() / 2
    negative_share, positive_share = performance.prevalence
    return replace(
        performance,
        class_accuracy=(specificity, sensitivity),
        predictive_values=(
            posterior(negative_share, specificity, sensitivity.complement()),
            posterior(positive_share, sensitivity, specificity.complement()),
        ),
        balanced_accuracy=between_studies(performance.balanced_accuracy, balanced),
    )


def between_studies(overall: Estimate, by_study: ArrayLike, least: float = 0.0) -> Estimate:
    """Widen an interval that counts patients by Student's interval for the mean of the studies.

    Their half-widths add in squares. Student's interval holds for studies of unequal precision
    (Ibragimov and Mueller 2010, Journal of Business and Economic Statistics 28:453). It is taken on
    the figure's own scale: on the logit scale one study near 1 would pull the limit below chance.

    >>> wider = between_studies(Estimate(0.93, 0.88, 0.97), [1.0, 0.97, 0.82])
    >>> round(wider.low, 2), wider.high
    (0.69, 1.0)
    """
    deviations = np.asarray(by_study, np.float64) - overall.value
    if (n_studies := len(deviations)) < 2 or not overall.known:
        return overall
    error = math.sqrt((deviations**2).sum() / (n_studies - 1) / n_studies)
    reach = float(stdtrit(n_studies - 1, 0.975)) * error
    low = overall.value - math.hypot(overall.value - overall.low, reach)
    high = overall.value + math.hypot(overall.high - overall.value, reach)
    return Estimate(overall.value, max(low, least), min(high, 1.0))


def study_names(cohort: Cohort) -> dict[str, str]:
    """Each study's name for a reader: that of its file, less the parts that all share."""
    paths = [part.name for part in cohort.studies]
    split = [PurePath(path).parts for path in paths]
    shared = set.intersection(*map(set, split))
    short = ["/".join(part for part in parts if part not in shared) for parts in split]
    are_distinct = all(short) and len(set(short)) == len(short)
    return dict(zip(paths, short if are_distinct else paths, strict=True))
