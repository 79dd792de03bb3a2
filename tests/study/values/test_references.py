"""A miRNA that follows red cells is no reference."""

import numpy as np

from mirsieve.learn.references import stable_references
from mirsieve.mirnas.abundance import known_followers


def test_followers_are_known_by_former_names_and_in_merged_probes():
    names = ["hsa-miR-451", "hsa-miR-106a-5p+hsa-miR-17-5p|0", "hsa-miR-21*", "hsa-miR-23a"]
    assert known_followers(names) == tuple(names[:2])


def test_the_steadiest_mirnas_are_passed_over_if_they_follow_red_cells():
    rng = np.random.default_rng(0)
    names = ("hsa-miR-451a", "hsa-miR-16-5p", *(f"novel_{number}" for number in range(198)))
    noise = np.array([0.1, 0.1, 0.05, 0.3, 0.3, *[1.0] * 195])
    logs = rng.normal([14] * 5 + [8] * 195, noise, (80, 200))
    haemolysis = rng.normal(0, 1, 80)
    logs[:, 0] += 2 * haemolysis
    logs[:, 2] += 0.2 * haemolysis
    assert stable_references(logs, "log", "low", np.arange(200)).tolist() == [1, 2]
    assert stable_references(logs, "log", "low", np.arange(200), names).tolist() == [3, 4]


def test_two_mirnas_that_share_their_reads_are_not_both_references():
    rng = np.random.default_rng(0)
    logs = rng.normal([14] * 3 + [8] * 97, [0.2, 0.01, 0.4, *[1.0] * 97], (80, 100))
    logs[:, 1] += logs[:, 0] - 14
    assert stable_references(logs, "log", "low", np.arange(100)).tolist() in ([0, 2], [1, 2])
