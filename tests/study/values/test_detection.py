"""The detection filter finds much the same miRNAs in logs as in the counts behind them."""

import numpy as np
import pytest

from mirsieve import load
from mirsieve.learn.detection import detected

LOGS = {
    "log2(RPM + 1)": lambda rpm: np.log2(rpm + 1),
    "log10(RPM + 1)": lambda rpm: np.log10(rpm + 1),
    "gaps for zeros": lambda rpm: np.log2(np.where(rpm > 0, rpm, np.nan) + 1),
    "a small pseudocount": lambda rpm: np.log2(rpm + 0.01),
}


@pytest.mark.parametrize("form", LOGS)
def test_logs_are_filtered_as_their_counts_are(form):
    rng = np.random.default_rng(0)
    levels = np.concatenate([rng.uniform(0, 6, 300), rng.uniform(6, 17, 150), [23]])
    counts = rng.poisson(2 ** rng.normal(levels, 0.5, (40, 451))).astype(float)
    rpm = counts / counts.sum(axis=1, keepdims=True) * 1e6
    kept, typical = detected(LOGS[form](rpm), "log", "low"), np.median(rpm, axis=0)
    assert (typical < 0.4).sum() > 100
    assert not kept[typical < 0.4].any()
    assert kept[typical > 3].all()


def test_a_table_without_a_floor_loses_nothing():
    rng = np.random.default_rng(0)
    assert detected(rng.normal(np.linspace(4, 16, 100), 0.3, (40, 100)), "log", "low").all()


@pytest.mark.real_data
def test_xenas_rare_mirnas_are_no_candidates(data):
    values = load(data / "formats/xena/miRNA_HiSeq_gene.gz").expression.to_numpy()
    above_1_rpm, kept = (values > 1).mean(axis=0), detected(values, "log", "low")
    assert above_1_rpm[kept].min() > 0.3
    assert kept[above_1_rpm > 0.55].all()
