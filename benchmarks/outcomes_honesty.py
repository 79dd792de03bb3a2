"""Do the intervals and p-values of survival and quantities hold? Simulate studies, and count.

    python benchmarks/outcomes_honesty.py [--draws 200] [--jobs N] [--seed 0] [--only WORD]

Every draw is a simulated study of 100 miRNAs, analysed by `ms.fit` with its defaults but fewer
shuffles. The truth is how the study's final panel does on 3,000 new patients. Prints Markdown
tables, and exits with status 1 if a target is missed.
"""

import argparse
import sys
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from tables import show

import mirsieve as ms
from mirsieve.outcomes.concordance import Lifetimes, concordance
from mirsieve.outcomes.survival.cox import cox
from mirsieve.outcomes.survival.kaplan_meier import failed_by
from mirsieve.simulate import Population

N_MIRNAS, N_NEW_PATIENTS, SHUFFLES, DRAWS_A_POPULATION = 100, 3000, 19, 20


@dataclass(frozen=True)
class Scenario:
    """The outcome follows the sum of eight miRNAs, by ``effect`` for each of its deviations."""

    name: str
    patients: int
    effect: float
    censored: float | None = None  # about that share; None for a quantity
    twice: float = 0.0
    shape: str = "normal"  # of a quantity: or "skewed", or "grades"


SCENARIOS = (
    Scenario("Survival, no signal, light censoring", 60, 0.0, 0.2),
    Scenario("Survival, no signal, heavy censoring", 100, 0.0, 0.8),
    Scenario("Survival, no signal, half sampled twice", 60, 0.0, 0.5, twice=0.5),
    Scenario("Survival, moderate, light censoring", 60, 0.9, 0.2),
    Scenario("Survival, strong, light censoring", 100, 1.6, 0.2),
    Scenario("Survival, moderate, heavy censoring", 100, 1.0, 0.8),
    Scenario("Survival, weak, heavy censoring", 300, 0.6, 0.8),
    Scenario("Quantity, no signal", 50, 0.0),
    Scenario("Quantity, no signal, half sampled twice", 50, 0.0, twice=0.5),
    Scenario("Quantity, moderate", 50, 1.0),
    Scenario("Quantity, strong", 100, 2.5),
    Scenario("Quantity, weak", 200, 0.5),
    Scenario("Quantity, moderate, skewed", 100, 1.0, shape="skewed"),
    Scenario("Four grades, moderate", 100, 1.0, shape="grades"),
)


def drive(truth, counts):
    logs = np.log(counts[truth.markers].div(counts.sum(axis=1), axis=0) + 1e-7)
    return logs @ np.resize([1, -1], len(truth.markers))


@lru_cache(maxsize=1)
def population(seed):
    """A truth, the new patients on whom panels are judged, and their drive."""
    truth = Population(N_MIRNAS, effect=0.0, seed=seed)
    counts = truth.draw((N_NEW_PATIENTS, 0), seed=seed).counts
    return truth, counts, drive(truth, counts)


def outcomes(scenario, signal, rng):
    """A row for each patient."""
    signal, n = scenario.effect * signal, len(signal)
    if scenario.censored is not None:
        failure = rng.exponential(36 * np.exp(-signal))
        # Entry is uniform, and the study ends when about the wanted share is still free.
        ends = np.geomspace(1, 3000, 200)
        rates = np.exp(scenario.effect * stats.norm.ppf(np.linspace(0.01, 0.99, 99)))[:, None] / 36
        free = (-np.expm1(-rates * ends) / (rates * ends)).mean(axis=0)
        leaving = rng.uniform(0, ends[np.abs(free - scenario.censored).argmin()], n)
        months = np.minimum(failure, leaving).round(1)
        return pd.DataFrame({"months": months, "died": (failure <= leaving).astype(int)})
    value = (signal + rng.standard_normal(n)) / np.hypot(scenario.effect, 1)
    shapes = {
        "normal": value,
        "skewed": np.exp(value / 2),
        "grades": np.digitize(value, [-1, 0, 1]),
    }
    return pd.DataFrame({"amount": shapes[scenario.shape]})


def true_figures(result, counts, new):
    """Each metric of the final panel, in new patients."""
    panel = result.panel
    levels = panel.levels(counts[list(panel.inputs)].to_numpy(dtype=float))
    scores = panel.calibration.rescaled(panel.scores(levels))[:, 0]
    if "amount" in new:
        errors = new["amount"] - scores
        return {
            "r2": 1 - (errors**2).mean() / new["amount"].var(),
            "mean_absolute_error": errors.abs().mean(),
            "rank_correlation": stats.spearmanr(scores, new["amount"]).statistic,
        }
    lifetimes = Lifetimes.of(new["months"].to_numpy(), new["died"].to_numpy(bool))
    per_deviation = cox(scores[:, None] / scores.std(), lifetimes).coefficients[0]
    figures = {
        "c_index": np.divide(*concordance(scores, lifetimes)),
        "hazard_ratio_per_sd": np.exp(per_deviation),
    }
    for horizon in result.performance.horizons[-1:]:
        figures["auc"] = np.divide(*concordance(scores, failed_by(horizon.time, lifetimes)))
    return figures


def study(number, draw, base_seed):
    scenario, rng = SCENARIOS[number], np.random.default_rng([base_seed, number, draw])
    truth, counts, drives = population(
        10_000 * base_seed + 100 * number + draw // DRAWS_A_POPULATION
    )
    seed = int(rng.integers(2**31))
    drawn = truth.draw((scenario.patients, 0), twice=scenario.twice, seed=seed)
    own = drive(truth, drawn.counts).groupby(drawn.sheet["patient"]).mean()
    known = outcomes(scenario, (own.to_numpy() - drives.mean()) / drives.std(), rng)
    sheet = drawn.sheet[["patient"]].join(known.set_axis(own.index), on="patient")
    asked = {"quantity": "amount"} if "amount" in known else {"time": "months", "event": "died"}
    cohort = ms.load(drawn.counts, sheet, group="patient", scale="counts", **asked)
    try:
        result = ms.fit(cohort, permutations=0 if scenario.effect else SHUFFLES, seed=seed, jobs=1)
    except ms.InputError:  # too few events
        return []
    new = outcomes(scenario, stats.zscore(drives.to_numpy()), rng)
    found = result.performance.metrics()
    for horizon in getattr(result.performance, "horizons", ())[-1:]:
        found["auc"] = horizon.auc
    tests = {
        "permutation": result.permutation_p,
        "log_rank": getattr(result.performance, "log_rank_p", None),
        "signal": result.verdict.status == "signal",
    }
    return [
        {"scenario": number, "metric": metric, "true": true, **vars(found[metric]), **tests}
        for metric, true in true_figures(result, counts, new).items()
        if metric in found
    ]


def share(hits):
    return f"{100 * hits.mean():.1f} ± {100 * hits.sem():.1f}%" if len(hits) else ""


def report(results):
    """Print the tables, and say whether every target is met."""
    results["covered"] = (results["low"] <= results["true"]) & (results["true"] <= results["high"])
    results["too_high"] = results["low"] > results["true"]
    headlines = results[results["metric"].isin(["c_index", "r2"])]
    by_scenario = headlines.groupby("scenario")
    show(
        ["Study", "Patients", "Draws", "True", "Estimated", "Covered", "Above the truth", "Width"],
        (
            [SCENARIOS[number].name, SCENARIOS[number].patients, len(own)]
            + [f"{own[column].mean():.3f}" for column in ("true", "value")]
            + [share(own["covered"]), f"{own['too_high'].mean():.1%}"]
            + [f"{(own['high'] - own['low']).mean():.3f}"]
            for number, own in by_scenario
        ),
    )
    coverage = results.groupby(["metric", "scenario"])["covered"].mean().groupby("metric")
    show(
        ["Metric", "Mean coverage", "Worst"],
        ([metric, f"{own.mean():.1%}", f"{own.min():.1%}"] for metric, own in coverage),
    )
    noise = headlines.dropna(subset="permutation")
    tests = ("permutation", "log_rank")
    groups = [(SCENARIOS[number].name, own) for number, own in noise.groupby("scenario")]
    show(
        ["Study", "Permutation p <= 0.05", "Log-rank p <= 0.05", 'Verdict "signal"'],
        (
            [name, *(share(own[test].dropna() <= 0.05) for test in tests), share(own["signal"])]
            for name, own in [*groups, ("All", noise)]
        ),
    )
    covered, alarms = by_scenario["covered"].mean(), noise["permutation"] <= 0.05
    # An exact test rejects 5% on average, so it is failed only beyond the simulation's error.
    return (
        covered.mean() >= 0.93
        and covered.min() >= 0.9
        and not alarms.mean() - 2 * alarms.sem() > 0.05
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the studies with this in their name")
    given = parser.parse_args()
    tasks = (
        delayed(study)(number, draw, given.seed)
        for number, scenario in enumerate(SCENARIOS)
        if given.only in scenario.name
        for draw in range(given.draws)
    )
    found = Parallel(given.jobs, batch_size=DRAWS_A_POPULATION)(tasks)
    sys.exit(not report(pd.DataFrame([row for rows in found for row in rows])))


if __name__ == "__main__":
    main()
