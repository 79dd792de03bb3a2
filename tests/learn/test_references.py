import numpy as np

from mirsieve.learn.references import stable_references


def test_references_are_the_steady_abundant_mirnas_whatever_was_loaded():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 1, (40, 60)) + np.linspace(5, 15, 60)
    logs[:, [2, 45, 50]] = rng.normal([5, 12, 13], 0.05, (40, 3))
    logs += rng.normal(0, 3, (40, 1))
    assert stable_references(logs, "log", "low", np.arange(60)).tolist() == [45, 50]
