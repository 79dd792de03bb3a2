"""A panel: names, weights and a threshold, with all that is needed to score one sample alone."""

from __future__ import annotations

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Conclusion, Scale
from mirsieve.core.records import Matrix, Record, Vector
from mirsieve.core.version import __version__
from mirsieve.core.wording import counted, quoted
from mirsieve.core.writing import write_files
from mirsieve.models.scorers import Linear, Scorer
from mirsieve.panel.calibration import Calibration
from mirsieve.panel.fingerprints import Fingerprints
from mirsieve.preprocess.normalise import Normaliser
from mirsieve.preprocess.standardise import Standardiser

if TYPE_CHECKING:
    import pandas as pd

    from mirsieve.cohort.cohort import Cohort
    from mirsieve.cohort.rules import Inputs

FORMAT_VERSION = 1
_LARGEST_FILE = 256 * 2**20


class Background(Record):
    """What the panel remembers of its training samples."""

    n_samples: int = Field(ge=1)
    n_patients: int = Field(ge=1)
    class_means: Matrix  # (classes, markers), normalised logs
    deviations: Vector  # (markers,), of the normalised logs
    reach: float = Field(gt=0)  # a sample further out than this is flagged
    fingerprints: tuple[Fingerprints, ...] = ()


class Validation(Record):
    """What cross-validation concluded, so that it goes wherever the panel goes."""

    verdict: Conclusion
    auc: float | None
    auc_interval: tuple[float, float] | None


def distances(levels: Floats, centre: Floats, deviations: Floats) -> Floats:
    """How many training deviations each sample lies from the centre: a root mean square."""
    squares = np.nan_to_num((levels - centre) / deviations) ** 2
    root_mean: Floats = np.sqrt(squares.mean(axis=1))
    return root_mean


class Panel(Record):
    """A locked classifier.

    Attributes
    ----------
    mirnas
        The miRNAs to measure: the markers, best first, then an assay panel's references.
    baseline
        Other miRNAs that a table must hold, since samples are normalised over them.
    classes
        Of two, the positive one is last.
    """

    format: Literal["mirsieve-panel"] = "mirsieve-panel"
    version: Literal[1] = 1
    made_with: str = __version__
    label: str
    classes: tuple[str, ...]
    mirnas: tuple[str, ...]
    precursors: bool
    model: str
    setting: dict[str, float]
    scorer: Scorer
    calibration: Calibration
    standardiser: Standardiser
    baseline: tuple[str, ...]
    normaliser: Normaliser  # its columns are ``inputs``
    training: Background
    validation: Validation | None = None  # None from an estimator, which has no outer folds

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        size, n_classes = self.scorer.shape
        if {len(self.classes), len(set(self.classes)), len(self.calibration.intercepts)} != {
            n_classes
        }:
            raise ValueError("classes, scorer and calibration differ in their classes")
        if len(self.mirnas) != size + self.is_assay * len(self.normaliser.over):
            raise ValueError("mirnas and scorer differ in their number of miRNAs")
        lengths = {len(self.standardiser.centre), len(self.training.deviations)}
        if lengths != {size} or self.training.class_means.shape != (n_classes, size):
            raise ValueError("standardiser or training does not fit the scorer")
        if (self.training.deviations <= 0).any():
            raise ValueError("deviations must be positive")
        if len(set(self.inputs)) < len(self.inputs):
            raise ValueError("a miRNA is listed twice")
        if self.normaliser.over.max(initial=0) >= len(self.inputs):
            raise ValueError("the normaliser uses a miRNA that is not listed")
        return self

    @property
    def is_assay(self) -> bool:
        """Whether the panel is measured against its own references, and needs nothing else."""
        return self.normaliser.method == "reference"

    @property
    def markers(self) -> tuple[str, ...]:
        """The miRNAs that the model weighs."""
        return self.mirnas[: self.scorer.shape[0]]

    @property
    def references(self) -> tuple[str, ...]:
        """The stable miRNAs that an assay panel's markers are measured against."""
        return self.mirnas[self.scorer.shape[0] :]

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every miRNA that scoring reads, in the order of the arrays that methods here take."""
        return self.mirnas + self.baseline

    def levels(self, values: Floats, absent: Mask | None = None) -> Floats:
        """Stored values (samples, inputs) to the markers' normalised logs, with NaN for a gap."""
        markers: Ints = np.arange(len(self.markers))
        lacking = None if absent is None else absent[self.normaliser.over]
        return self.normaliser.apply(values, markers, absent=lacking)

    def scores(self, levels: Floats) -> Floats:
        """Normalised logs (samples, markers) to scores (samples, classes) for `calibration`."""
        return self.scorer.scores(self.standardiser.apply(levels.copy()))

    def linear_form(self) -> tuple[Floats, Floats] | None:
        """Weights (markers, classes) and intercepts that give class-balanced log-probabilities
        from normalised logs, once those are filled and clipped. None if the model has no weights.
        """
        if not isinstance(self.scorer, Linear):
            return None
        weights = self.scorer.weights / self.standardiser.spread[:, None]
        offsets = self.scorer.intercepts - self.standardiser.centre @ weights
        return self.calibration.slope * weights, self.calibration.logits(offsets)

    def predict(
        self,
        expression: Inputs | Cohort,
        *,
        names: Mapping[str, str] | None = None,
        scale: Scale | None = None,
    ) -> pd.DataFrame:
        """Score new samples: a path, a DataFrame or a Cohort.

        Returns a row per sample with ``predicted``, a ``p_<class>`` per class, ``score`` and a
        ``flag`` that gives any cause for doubt. ``names`` maps the table's names to the panel's,
        and ``scale`` says what its values are where that is not clear.
        """
        from mirsieve.panel.scoring import as_cohort, score_cohort

        pairs = dict({} if names is None else names)
        return score_cohort(self, as_cohort(self, expression, scale, pairs), pairs).table

    def to_json(self) -> str:
        """The text of panel.json."""
        if not isinstance(self.scorer, Record):
            raise InputError(
                f"A panel of {self.model} cannot be saved, since a panel file holds no code. "
                "Choose one of the built-in models."
            )
        fields = self.model_dump(mode="json").items()
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields)
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the panel. An existing file is replaced only with ``force``."""
        write_files(Path(path).parent, {Path(path).name: self.to_json().encode()}, force=force)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Panel:
        """Read a panel.json, or the one in a folder of results. Nothing in it is run."""
        file = Path(path, "panel.json") if Path(path).is_dir() else Path(path)
        try:
            if file.stat().st_size > _LARGEST_FILE:
                raise ValueError(f"it is larger than {_LARGEST_FILE >> 20} MB")
            content = json.loads(file.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the panel {file}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file} is not a panel, or is cut off ({error}). "
                "Give the panel.json that fit wrote."
            ) from error
        if not isinstance(content, dict) or content.get("format") != "mirsieve-panel":
            raise InputError(f"{file} is not a panel. Give the panel.json that fit wrote.")
        if content.get("version") != FORMAT_VERSION:
            raise InputError(
                f"{file} has format version {quoted([content.get('version')])}, but mirsieve "
                f"{__version__} reads version {FORMAT_VERSION}. Upgrade mirsieve."
            )
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the panel"
            reason = first["msg"].removeprefix("Value error, ")
            raise InputError(
                f"{file} is damaged at {place}: {reason}. Restore it, or run fit again."
            ) from error

    def members(self) -> pd.DataFrame:
        """A row per miRNA: its role, direction, mean in each class and, if any, weight."""
        from mirsieve.panel.members import member_table

        return member_table(self)

    def __repr__(self) -> str:
        return (
            f"<Panel: {self.model} of {counted(len(self.mirnas), 'miRNA')} for "
            f"{' / '.join(self.classes)}: {quoted(self.mirnas, 8)}>"
        )

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from html import escape

        title = f"{self.model} for {self.label}: {' / '.join(self.classes)}"
        table = self.members().to_html(float_format="{:.3f}".format, na_rep="")
        return f"<p><b>Panel.</b> {escape(title)}</p>{table}"
