"""Survival statistics against frozen output of R's survival package."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mirsieve.outcomes.concordance import Lifetimes, concordance, pairs_by_row
from mirsieve.outcomes.survival.cox import cox, cox_of_each, proportional_hazards
from mirsieve.outcomes.survival.kaplan_meier import (
    baseline_hazard,
    failed_by,
    kaplan_meier,
    log_rank,
    median_follow_up,
)

FROZEN = json.loads((Path(__file__).parent / "frozen" / "survival.json").read_text())


@pytest.fixture(params=[name for name in FROZEN if name != "version"])
def r(request):
    case = SimpleNamespace(**FROZEN[request.param])
    case.x = np.array(case.x)
    case.lifetimes = Lifetimes(
        np.array(case.time, float),
        np.array(case.event, bool),
        np.array(case.weight, float),
        np.array(case.stratum),
    )
    return case


def test_harrells_c_and_its_variance(r):
    wins, pairs = concordance(r.x[:, 0], r.lifetimes)
    assert wins / pairs == pytest.approx(r.c)
    won, rivals = pairs_by_row(r.x[:, 0], r.lifetimes)
    if set(r.weight) == {1}:  # R reads weights as counts of patients
        assert (((won - r.c * rivals) / pairs) ** 2).sum() == pytest.approx(r.c_variance)


def test_cox_table(r):
    fit = cox(r.x, r.lifetimes)
    assert_allclose(fit.coefficients, r.coefficients, rtol=1e-5)
    assert_allclose(fit.covariance, r.covariance, rtol=1e-5)
    assert_allclose([fit.null_log_likelihood, fit.log_likelihood], r.log_likelihood)


def test_each_column_alone(r):
    coefficients, errors, statistics = cox_of_each(r.x, r.lifetimes)
    assert_allclose([coefficients, errors, statistics**2], r.alone, rtol=1e-5)


def test_proportional_hazards(r):
    found = proportional_hazards(r.x, r.lifetimes, cox(r.x, r.lifetimes))
    assert_allclose(found, r.proportional, rtol=1e-4)


def test_kaplan_meier(r):
    curve = kaplan_meier(r.lifetimes)
    expected = {name: np.array(values, float) for name, values in r.curve.items()}
    assert_allclose(curve.times, expected["time"])
    assert_allclose(curve.at_risk, expected["at_risk"])
    assert_allclose(curve.survival, expected["survival"], atol=1e-10)
    given = ~np.isnan(expected["low"])
    assert_allclose(curve.band[0][given], expected["low"][given])
    assert_allclose(curve.band[1][given], expected["high"][given])
    medians = np.array([r.median, r.follow_up], float)
    assert_allclose([curve.median, median_follow_up(r.lifetimes)], medians)


def test_log_rank(r):
    assert log_rank(r.x[:, 1] == 1, r.lifetimes) ** 2 == pytest.approx(r.log_rank)


def test_time_dependent_auc(r):
    unweighted = Lifetimes.of(r.lifetimes.times, r.lifetimes.events)
    wins, pairs = concordance(r.x[:, 0], failed_by(r.horizon, unweighted))
    assert wins / pairs == pytest.approx(r.auc)


def test_baseline_hazard(r):
    found = baseline_hazard(r.slope * r.x[:, 0], r.lifetimes, np.array([r.horizon]))
    assert found[0] == pytest.approx(r.baseline)
