"""A panel's clinical variables, read from what is known of new samples."""

from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.cohort.clinical import known_column, typed
from mirsieve.core.errors import InputError
from mirsieve.core.wording import listed, quoted
from mirsieve.panel.model import LockedModel
from mirsieve.preprocess.clinical import Clinical, Variable
from mirsieve.study.cohort import Cohort
from mirsieve.study.columns import text_keys, texts


def clinical_values(panel: LockedModel, cohort: Cohort) -> Clinical:
    """Numbers, and categories in the panel's spelling. Refuses a variable that is absent."""
    columns = {one.name: known_column(cohort, one.name) for one in panel.clinical}
    if absent := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"The panel also needs {listed(map(repr, absent), 30)}, which no column holds. "
            "Give a sample sheet that does, with `samples=`."
        )
    return {
        one.name: as_trained(one, cast("pd.Series[Any]", columns[one.name]))
        for one in panel.clinical
    }


def as_trained(variable: Variable, column: "pd.Series[Any]") -> NDArray[Any]:
    """A column as the variable takes it. Refuses one that is mostly written in another way."""
    if variable.categories:
        known = dict(zip(text_keys(list(variable.categories)), variable.categories, strict=True))
        found = np.array([known.get(key) for key in text_keys(texts(column))], dtype=object)
    else:
        read = typed(column, least_share=0)
        found = read.to_numpy() if read.dtype.kind == "f" else np.full(len(read), np.nan)
    unread = variable.gaps(found) & typed(column).notna().to_numpy()
    if 2 * unread.sum() > len(found):
        expected = quoted(variable.categories, 8) if variable.categories else "numbers"
        raise InputError(
            f"The column {column.name!r} holds {quoted(column[unread].unique(), 3)}, but the "
            f"panel was trained on {expected}. Write them as they were in training."
        )
    return found


def clinical_flags(panel: LockedModel, clinical: Clinical, n_samples: int) -> list[str]:
    """For each sample, the variables for which the training mean stood in."""
    gaps = {one.name: one.gaps(clinical[one.name]) for one in panel.clinical}
    lacking = ([name for name, own in gaps.items() if own[row]] for row in range(n_samples))
    return [f"not known: {', '.join(names)}" if names else "" for names in lacking]
