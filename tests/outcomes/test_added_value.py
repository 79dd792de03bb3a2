import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mirsieve as ms

OUTCOMES = {
    "classes": {"label": "group", "positive": "b"},
    "survival": {"time": "days", "event": "died"},
    "quantity": {"quantity": "size"},
}
STEPS = np.array([-1.5, 1.5, -0.5, 1.0])  # what each stage does, far from a line


def simulated(n=240, other_cause=0.0):
    """Four miRNAs follow stage, and four a cause that acts on the outcome by ``other_cause``."""
    rng = np.random.default_rng(0)
    stage, cause = rng.integers(4, size=n), rng.normal(size=n)
    levels = 10 + rng.normal(size=(n, 20))
    levels[:, :4] += STEPS[stage, None]
    levels[:, 4:8] += cause[:, None]
    risk = STEPS[stage] + other_cause * cause
    death, leaving = rng.exponential(1500 / np.exp(risk)), rng.uniform(100, 3000, n)
    ids = [f"S{number}" for number in range(n)]
    columns = {
        "stage": stage + 1.0,
        "age": rng.normal(60, 10, n).round(),
        "group": np.where(rng.random(n) < expit(risk), "b", "a"),
        "days": np.minimum(death, leaving).round() + 1,
        "died": (death < leaving).astype(int),
        "size": (20 + risk + rng.normal(size=n)).round(3),
    }
    names = [f"hsa-miR-{100 + number}" for number in range(20)]
    return pd.DataFrame(levels, ids, names), pd.DataFrame(columns, ids)


def added(levels, sheet, outcome, covariates="stage,age"):
    cohort = ms.load(levels, sheet, scale="log", **OUTCOMES[outcome])
    result = ms.fit(cohort, covariates=covariates, permutations=0, repeats=1, jobs=1)
    return result.check("covariates").details.added


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_mirnas_that_echo_a_stage_typed_as_numbers_do_not_add_to_it(outcome):
    levels, sheet = simulated()
    sheet.loc[sheet.index[:7], "stage"] = np.nan
    as_numbers = added(levels, sheet, outcome)
    roman = sheet.stage.map({1: "I", 2: "II", 3: "III", 4: "IV"})
    as_text = added(levels, sheet.assign(stage=roman), outcome)
    assert not as_numbers.adds
    assert as_numbers.z == pytest.approx(as_text.z, abs=1e-6)
    assert as_numbers.effect.limits == pytest.approx(as_text.effect.limits, abs=1e-6)
    assert as_numbers.n_left_out == 7


def test_another_cause_still_adds_and_only_numbers_with_few_values_are_levels():
    levels, sheet = simulated(other_cause=1.0)
    sheet["smoker"] = np.arange(len(sheet)) % 2
    result = added(levels, sheet, "quantity", "stage,age,smoker")
    terms = {effect.term for effect in result.adjusted[1:]}
    assert result.adds
    assert len(terms) == 5
    assert {"age", "smoker"} < terms < {"age", "smoker", *(f"stage = {n}" for n in range(1, 5))}
