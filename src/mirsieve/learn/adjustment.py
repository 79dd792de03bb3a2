"""Covariates and batches as the terms of a regression, set up as R's model formulas do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.learn.clinical import Clinical, learn_variables

_TOLERANCE = 1e-7  # of a term's length, below which it repeats others; as in R's lm


@dataclass(frozen=True, eq=False)
class Design:
    """The terms of some covariates, for the rows in which all of them are known.

    Nothing is imputed, or a miRNA that follows a covariate would get credit for filling it in.
    """

    complete: Mask  # of all rows
    values: Floats  # (complete rows, terms)
    names: tuple[str, ...]
    redundant: tuple[str, ...]  # terms left out, as the batches and earlier terms determine them
    logged: tuple[str, ...]  # skewed numbers, whose term is their logarithm

    @classmethod
    def of(cls, covariates: Clinical, n_rows: int, batches: Ints | None = None) -> Self:
        """A number is one term, and each category but the commonest is another.

        >>> sex, male = np.array(["F", "M", "F", None], object), np.array([0.0, 1, 0, 1])
        >>> design = Design.of({"sex": sex, "male": male}, 4)
        >>> design.names, design.redundant, design.complete.tolist()
        (('sex = M',), ('male',), [True, True, True, False])
        """
        complete = np.ones(n_rows, np.bool_)
        for values in covariates.values():
            is_number = values.dtype.kind == "f"
            complete &= ~np.isnan(values) if is_number else [isinstance(v, str) for v in values]
        base = indicators(
            np.zeros(complete.sum(), np.intp) if batches is None else batches[complete]
        )
        n_batches, names, redundant = base.shape[1], [], []
        for covariate, values in covariates.items():
            for name, term in _terms(covariate, values[complete]):
                left = residuals(term[:, None], base, np.ones(len(term)))
                if np.linalg.norm(left) > _TOLERANCE * np.linalg.norm(term):
                    base = np.column_stack([base, term])
                    names.append(name)
                else:
                    redundant.append(name)
        logged = tuple(name for name in covariates if f"log2({name})" in names)
        return cls(complete, base[:, n_batches:], tuple(names), tuple(redundant), logged)


def _terms(name: str, values: NDArray[Any]) -> Iterator[tuple[str, Floats]]:
    """The name and values of each regression term of one covariate."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 2:
        yield name, np.zeros(len(values))
    elif values.dtype.kind == "f":
        (variable,) = learn_variables({name: values})
        yield variable.terms[0], variable.raw(values)[:, 0]
    else:
        for level in np.delete(levels, counts.argmax()):
            yield f"{name} = {level}", (values == level).astype(np.float64)


def indicators(codes: Ints) -> Floats:
    """A column of 0 and 1 for each code that occurs."""
    marks: Mask = codes[:, None] == np.unique(codes)
    return marks.astype(np.float64)


def residuals(y: Floats, design: Floats, weights: Floats) -> Floats:
    """What weighted least squares on the ``design`` leaves of each column of ``y``."""
    roots = np.sqrt(weights)[:, None]
    scaled = design / np.abs(design).max(axis=0, initial=1e-300)
    left: Floats = y - scaled @ np.linalg.lstsq(scaled * roots, y * roots)[0]
    return left


def gap_patterns(x: Floats) -> Iterator[tuple[Mask, Ints]]:
    """The rows with a value, and the columns that have values in just those rows.

    Such columns can share one fit, so a table without missing values needs only one.
    """
    known = ~np.isnan(x.T)
    columns: dict[bytes, list[int]] = {}
    for column, rows in enumerate(known):
        columns.setdefault(rows.tobytes(), []).append(column)
    for alike in columns.values():
        yield known[alike[0]], np.array(alike)


def evidence_left(y: Ints, nuisance: Floats) -> float:
    """The share of the variance of the worst contrast of classes that the ``nuisance`` leaves.

    >>> evidence_left(np.array([0, 0, 1, 1]), indicators(np.array([0, 0, 1, 1])))
    0.0
    """
    classes = indicators(y)
    left = residuals(classes, nuisance, np.ones(len(y))) / np.sqrt(classes.sum(axis=0))
    # The smallest eigenvalue belongs to the mean of all classes, which is no contrast.
    return max(0.0, round(float(np.linalg.eigvalsh(left.T @ left)[1]), 10))
