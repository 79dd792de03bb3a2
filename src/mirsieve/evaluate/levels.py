"""All samples' normalised levels, for checks that describe a cohort and estimate no accuracy."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.preprocess.filter import detected
from mirsieve.learn.preprocess.levels import normalised_levels
from mirsieve.panel import Panel
from mirsieve.search.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Levels:
    """The detected miRNAs in log2, with higher meaning more RNA and gaps filled."""

    columns: Ints  # among the data's, rising
    logs: Floats  # (samples, columns)


def usual_levels(data: Dataset, panel: Panel) -> Levels:
    """Normalise as is usual for the scale, or against an assay panel's references.

    The panel's markers are kept even if rarely detected.
    """
    place = {name: at for at, name in enumerate(data.names)}
    markers = [place[name] for name in panel.markers if name in place]
    columns = np.union1d(np.flatnonzero(detected(data.values, data.scale, data.missing)), markers)
    references = [place[name] for name in panel.references if name in place]
    columns = columns.astype(np.intp)
    logs = normalised_levels(
        data.values, columns, data.scale, data.missing, references=references, not_run=data.not_run
    )
    return Levels(columns, logs)
