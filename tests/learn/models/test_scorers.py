import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from mirsieve.learn.models.scorers import Kernel, Scorer

SCORER = TypeAdapter(Scorer)
DUELS = {"weights": [[1, 2, 3], [4, 5, 6]], "intercepts": [0, 1, 2]}
STORED = {
    "linear": DUELS,
    "pairwise": DUELS,
    "kernel": {**DUELS, "support": [[0, 1], [1, 0]], "gamma": 0.5},
    "quadratic": {
        "means": [[0, 1], [1, 0], [2, 2]],
        "axes": [[[1, 0], [0, 1]]] * 3,
        "variances": [[1, 2]] * 3,
        "priors": [0.2, 0.3, 0.5],
    },
}


def corruptions(value):
    array = np.array(value, dtype=float)
    yield from (None, "1", [], [value], [[]], (array * np.nan).tolist())
    if array.ndim:
        yield value[0]


@pytest.mark.parametrize("kind", STORED)
def test_a_corrupted_field_fails_validation(kind):
    stored = {"kind": kind, **STORED[kind]}
    assert SCORER.validate_python(stored).scores(np.ones((4, 2))).shape == (4, 3)
    for field, value in STORED[kind].items():
        for corrupted in corruptions(value):
            with pytest.raises(ValidationError):
                SCORER.validate_python({**stored, field: corrupted})


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("linear", {"weights": [[]], "intercepts": []}),
        ("linear", {"intercepts": [0, 1]}),
        ("linear", {"kind": "pickle"}),
        ("pairwise", {"weights": [[1, 2]], "intercepts": [0, 1]}),
        ("pairwise", {"weights": [[]], "intercepts": []}),
        ("kernel", {"gamma": 0}),
        ("kernel", {"support": [[0, 1]]}),
        ("kernel", {"support": [[], []]}),
        ("quadratic", {"variances": [[1, 0]] * 3}),
        ("quadratic", {"priors": [0.5, 1, -0.5]}),
        ("quadratic", {"axes": [[[1, 1], [0, 1]]] * 3}),
        ("quadratic", {"means": [[0, 1], [1, 0]]}),
    ],
)
def test_wrong_shapes_and_signs_fail_validation(kind, changes):
    with pytest.raises(ValidationError):
        SCORER.validate_python({"kind": kind, **STORED[kind], **changes})


def test_many_rows_are_scored_in_blocks_without_changing_a_bit():
    rng = np.random.default_rng(0)
    support, weights, x = (rng.normal(size=shape) for shape in [(500, 3), (500, 1), (5000, 3)])
    scorer = Kernel(support=support, weights=weights, intercepts=[0.2], gamma=0.3)
    scores = scorer.scores(x)[::500]
    np.testing.assert_array_equal(scores, scorer.scores(x[::500]))
    likenesses = np.exp(-0.3 * ((x[::500, None] - support) ** 2).sum(axis=2))
    np.testing.assert_allclose(scores, (likenesses @ weights + 0.2) * [-1, 1])
