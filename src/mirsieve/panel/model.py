"""A locked model: names, weights and all else that is needed to score one sample alone."""

from __future__ import annotations

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.records import Record
from mirsieve.core.version import __version__
from mirsieve.learn.clinical import Clinical, Variable, clinical_terms
from mirsieve.learn.models.scorers import Linear, Scorer
from mirsieve.learn.normalise import Normaliser
from mirsieve.learn.standardise import Standardiser
from mirsieve.outcomes.calibration import StoredCalibration
from mirsieve.panel.background import Background
from mirsieve.panel.track_record import Trial, Validation
from mirsieve.study.values.units import Units


class LinearForm(NamedTuple):
    """What gives `Calibration.rescaled` scores from filled and clipped normalised logs."""

    weights: Floats  # (markers, scores)
    intercepts: Floats  # (scores,)
    clinical: Floats  # (terms, scores), for `Variable.raw`


class LockedModel(Record):
    """The content of panel.json, and its arithmetic. `Panel` adds tables and files."""

    format: Literal["mirsieve-panel"] = "mirsieve-panel"
    version: Literal[3] = 3
    made_with: str = __version__
    label: str
    classes: tuple[str, ...]
    positive_is_known: bool = True  # False: the last class is positive by convention only
    mirnas: tuple[str, ...]
    clinical: tuple[Variable, ...] = ()  # their terms are the scorer's first columns
    # After a move to another platform: a marker's name there, or None if it is not measured.
    measured_as: dict[str, str | None] = Field(default_factory=dict)
    precursors: bool
    direction_known: bool = True  # False: a higher value may mean more RNA or less
    log_base: float | None = Field(default=2.0, gt=1)  # of the normalised logs; None if unknown
    model: str
    setting: dict[str, float]
    scorer: Scorer
    calibration: StoredCalibration
    standardiser: Standardiser
    baseline: tuple[str, ...]
    normaliser: Normaliser  # its columns are ``inputs``
    training: Background
    validation: Validation | None = None  # None from an estimator, which has no outer folds
    recalibration: Trial | None = None  # the latest

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        """The scorer's columns and scores set the size of every other part."""
        size, n_scores = self._n_markers, self.scorer.shape[1]
        if size < 1:
            raise ValueError("the scorer weighs no miRNA")
        n_named, n_distinct = len(self.classes) or 1, len(set(self.classes)) or 1
        if not n_scores == n_named == n_distinct == len(self.calibration.intercepts):
            raise ValueError("classes, scorer and calibration differ in their classes")
        if len(self.mirnas) != size + self.is_assay * len(self.normaliser.over):
            raise ValueError("mirnas and scorer differ in their number of miRNAs")
        lengths = {len(self.standardiser.centre), len(self.training.deviations)}
        if lengths != {size} or self.training.class_means.shape != (max(n_scores, 2), size):
            raise ValueError("standardiser or training does not fit the scorer")
        if (self.training.deviations <= 0).any():
            raise ValueError("deviations must be positive")
        pattern = self.training.pattern
        if pattern and (len(pattern.scatter) != size or (pattern.scatter <= 0).any()):
            raise ValueError("the pattern needs a positive scatter for each marker")
        return self

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        """Every miRNA that a part refers to is listed, once."""
        if not set(self.measured_as) <= set(self.markers) or not self.measured.any():
            raise ValueError("measured_as must name markers, and leave one that is measured")
        if len(set(self.inputs)) < len(self.inputs):
            raise ValueError("a miRNA is listed twice")
        if self.normaliser.over.max(initial=0) >= len(self.inputs):
            raise ValueError("the normaliser uses a miRNA that is not listed")
        return self

    @property
    def development_figure(self) -> Estimate:
        """The cross-validated headline, if the panel has one."""
        return UNKNOWN if self.validation is None else self.validation.headline

    @property
    def units(self) -> Units:
        """What may be claimed of a difference between its normalised logs."""
        return Units(direction_known=self.direction_known, log_base=self.log_base)

    @property
    def clinical_terms(self) -> tuple[str, ...]:
        """What the scorer's first columns stand for."""
        return tuple(term for variable in self.clinical for term in variable.terms)

    @property
    def _n_markers(self) -> int:
        return self.scorer.shape[0] - len(self.clinical_terms)

    @property
    def is_assay(self) -> bool:
        """Whether the panel is measured against its own references, and needs nothing else."""
        return self.normaliser.method == "reference"

    @property
    def markers(self) -> tuple[str, ...]:
        """The miRNAs that the model weighs."""
        return self.mirnas[: self._n_markers]

    @property
    def measured(self) -> Mask:
        """For each marker, whether the panel's platform has it. Otherwise it weighs nothing."""
        return np.array([self.measured_as.get(name, name) is not None for name in self.markers])

    @property
    def references(self) -> tuple[str, ...]:
        """The stable miRNAs that an assay panel's markers are measured against."""
        return self.mirnas[self._n_markers :]

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every miRNA that scoring reads, in the order of the arrays that methods here take."""
        return self.mirnas + self.baseline

    def levels(self, values: Floats, absent: Mask | None = None) -> Floats:
        """Stored values (samples, inputs) to the markers' normalised logs, NaN if missing."""
        markers: Ints = np.arange(len(self.markers))
        absent_baseline = None if absent is None else absent[self.normaliser.over]
        return self.normaliser.apply(values, markers, absent=absent_baseline)

    def scores(self, levels: Floats, clinical: Clinical | None = None) -> Floats:
        """Normalised logs (samples, markers) to scores (samples, scores) for `calibration`.

        Without ``clinical`` they are the miRNAs' part, as of patients who are average otherwise.
        """
        terms = clinical_terms(self.clinical, clinical or {}, len(levels))
        return self.scorer.scores(np.hstack([terms, self.standardiser.apply(levels.copy())]))

    def linear_form(self) -> LinearForm | None:
        """The model as one linear equation in normalised logs; None if it has no weights."""
        if not isinstance(self.scorer, Linear):
            return None
        centre = np.hstack([*(term.centre for term in self.clinical), self.standardiser.centre])
        spread = np.hstack([*(term.spread for term in self.clinical), self.standardiser.spread])
        weights = self.scorer.weights / spread[:, None]
        weights[len(self.clinical_terms) :][~self.measured] = 0
        intercepts = self.calibration.rescaled(self.scorer.intercepts - centre @ weights)
        clinical, markers = np.split(self.calibration.slope * weights, [len(self.clinical_terms)])
        return LinearForm(markers, intercepts, clinical)
