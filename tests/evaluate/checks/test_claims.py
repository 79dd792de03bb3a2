"""What a favourable verdict claims, and which findings are put before the reader."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.estimate import Estimate
from mirsieve.evaluate.checks.base import Finding
from mirsieve.evaluate.checks.verdict import verdict_of
from mirsieve.simulate import Population

QUICK = {"permutations": 19, "folds": 3, "repeats": 1, "max_size": 4, "jobs": 1}
ADJECTIVES = ("normal better than chance", "normal moderately well", "normal well", "normal very")


@pytest.fixture(scope="module")
def clean():
    study = Population(n_mirnas=40, n_markers=3, effect=2.5).draw((40, 40))
    return ms.fit(ms.load(study.counts, study.sheet[["diagnosis"]], label="diagnosis"), **QUICK)


def headline(result, auc, findings=()):
    judged = replace(result, performance=replace(result.performance, auc=Estimate(*auc)))
    return verdict_of(judged, result.panel, findings).headline


def test_a_higher_figure_never_gets_a_fainter_adjective(clean):
    rng, warning = np.random.default_rng(0), Finding("odd", "Odd", "warning", "It is odd.")
    ranks = []
    for value in np.linspace(0.55, 0.999, 200):
        auc = value, rng.uniform(0.51, value), 1.0
        line = headline(clean, auc, [warning] * rng.integers(2))
        (rank,) = (rank for rank, words in enumerate(ADJECTIVES) if words in line)
        ranks.append(rank)
    assert ranks == sorted(ranks)
    assert set(ranks) == {0, 1, 2, 3}


def test_a_wide_interval_is_said_beside_the_adjective(clean):
    assert headline(clean, (0.95, 0.88, 0.99)).endswith("very well.")
    assert headline(clean, (0.95, 0.74, 1.0)).endswith("though its AUC may be as low as 0.74.")


def test_a_clean_study_gets_no_note_and_what_was_not_checked_has_not_passed(clean):
    statuses = {finding.key: finding.status for finding in clean.checks}
    assert not {"note", "warning"} & set(statuses.values())
    assert (statuses["technical"], statuses["leakage"]) == ("skipped", "info")


@pytest.mark.parametrize("distance", [1.0, 8.0])
def test_the_verdict_names_a_class_whose_calls_are_mostly_wrong(distance):
    """A rare class near a common one is often found, and yet most of its calls are the other's."""
    rng = np.random.default_rng(0)
    labels = np.repeat(["common", "distinct", "rare"], [200, 60, 15])
    logs = rng.normal(8, 1, (len(labels), 20))
    logs[labels == "distinct", :2] += 6
    logs[labels == "rare", 2:4] += distance
    table = pd.DataFrame(logs).add_prefix("hsa-miR-").rename(index="s{}".format)
    result = ms.fit(ms.load(table.assign(kind=labels), label="kind", scale="log"), **QUICK)

    calls = result.predictions.query("predicted == 'rare'")
    share_right = (calls["label"] == "rare").mean()
    assert (share_right < 0.5) == (distance == 1.0)
    assert ("most calls of rare are wrong" in result.verdict.headline) == (share_right < 0.5)
    if share_right < 0.5:
        assert f"Only {share_right:.0%} (" in str(result.verdict)
