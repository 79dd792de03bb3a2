"""Whether `benchmark`'s pooled intervals and random signatures mean what they say. All simulated.

    python benchmarks/pooling.py [--draws 3] [--seed 0]

A simulated study has 3 to 8 cohorts of 40 to 300 patients, with 25% to 75% cases or about 40%
censored. Its miRNAs are independent given the outcome, so each is a signature and a trial of its
own. A miRNA's true figure varies between cohorts as a normal logit of the AUC or C-index, or as
Fisher's z. Each draw is one study of every size.

For random signatures, every miRNA follows the outcome a little, through three shared programmes.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri
from tables import show

import mirsieve as ms

SIZES = range(3, 9)
N_TRIALS = 45  # miRNAs in a table; too few for random signatures, which would only take time
SPREADS = (0.15, 0.3, 0.6)  # standard deviations between cohorts, of the logit
OUTCOMES = {
    "classes": {"label": "diagnosis"},
    "survival": {"time": "days", "event": "died"},
    "quantity": {"quantity": "weight"},
}


def outcome(kind, n, rng):
    """The sheet, and the latent value that miRNAs follow."""
    if kind == "classes":
        is_case = np.arange(n) < n * rng.uniform(0.25, 0.75)
        return {"diagnosis": np.where(is_case, "tumour", "normal")}, is_case * 1.0
    risk = rng.standard_normal(n)
    if kind == "quantity":
        return {"weight": 70 + 10 * risk}, risk
    death, end = 900 * np.exp(-risk), 900 * np.exp(rng.normal(0.35, 1, n))
    return {"days": np.minimum(death, end), "died": (death < end) * 1}, risk


def harrell_curve(rng, n=2_000_000):
    """Harrell's C under this censoring, for each slope of a miRNA on the risk, from many pairs."""
    (first, risk), (second, other_risk) = (outcome("survival", n, rng) for _ in range(2))
    is_comparable = (first["died"] == 1) & (first["days"] < second["days"])
    lead = (risk - other_risk)[is_comparable]
    noise = rng.normal(0, np.sqrt(2), len(lead))
    slopes = np.sinh(np.linspace(-4, 4, 161))
    return [np.mean(slope * lead + noise > 0) for slope in slopes], slopes


def slope_for(kind, truth, curve):
    """The slope on the latent value that gives a miRNA of unit noise this true figure."""
    if kind == "quantity":
        return np.sinh(truth)
    return (
        np.sqrt(2) * ndtri(expit(truth)) if kind == "classes" else np.interp(expit(truth), *curve)
    )


def cohort_of(kind, sheet, levels, number):
    ids = pd.Index([f"C{number}S{row}" for row in range(len(levels))], name="sample")
    names = [f"hsa-miR-{9000 + column}-5p" for column in range(levels.shape[1])]
    tables = pd.DataFrame(levels, ids, names), pd.DataFrame(sheet, ids)
    return ms.load(*tables, scale="log", group="none", **OUTCOMES[kind])


def coverage_trials(kind, n_cohorts, curve, rng):
    """For each miRNA: its spread, and whether the two intervals cover what they should."""
    shrink = 0.5 if kind == "quantity" else 1.0  # Fisher's z runs about half as far as a logit
    means = shrink * logit(rng.uniform(0.6, 0.9, N_TRIALS))
    spreads = np.resize(SPREADS, N_TRIALS)
    *truths, new = rng.normal(means, shrink * spreads, (n_cohorts + 1, N_TRIALS))
    cohorts = {}
    for number, truth in enumerate(truths):
        sheet, latent = outcome(kind, n := rng.integers(40, 301), rng)
        levels = np.outer(latent, slope_for(kind, truth, curve)) + rng.normal(10, 1, (n, N_TRIALS))
        cohorts[str(number)] = cohort_of(kind, sheet, levels, number)
    pooled = ms.benchmark({name: f"2 * {name}" for name in cohorts["0"].expression}, cohorts).pooled
    back = (lambda z: np.tanh(np.maximum(z, 0)) ** 2) if kind == "quantity" else expit
    covers = (pooled["low"] <= back(means)) & (back(means) <= pooled["high"])
    predicts = (pooled["prediction_low"] <= back(new)) & (back(new) <= pooled["prediction_high"])
    trials = {"cohorts": n_cohorts, "spread": spreads, "covers": covers, "predicts": predicts}
    return pd.DataFrame({"outcome": kind, **trials})


def random_trials(kind, n_cohorts, rng, n_mirnas=300, n_signatures=20):
    """Random signatures, a quarter of them names alone, where most miRNAs say something."""
    loadings, abundance = rng.normal(0, 0.5, (3, n_mirnas)), rng.uniform(5, 15, n_mirnas)
    cohorts = {}
    for number in range(n_cohorts):
        sheet, latent = outcome(kind, n := rng.integers(40, 301), rng)
        programmes = np.outer(latent, rng.normal(1, 0.3, 3)) + rng.standard_normal((n, 3))
        levels = programmes @ loadings + rng.normal(abundance, 1, (n, n_mirnas))
        cohorts[str(number)] = cohort_of(kind, sheet, levels, number)
    signatures = {}
    for number in range(n_signatures):
        names = rng.choice(cohorts["0"].expression.columns, rng.integers(2, 11), False).tolist()
        weights = dict(zip(names, rng.standard_normal(len(names)), strict=True))
        signatures[str(number)] = weights if number % 4 else names
    result = ms.benchmark(signatures, cohorts)
    by_signature = result.table.assign(beats=result.table["random_p"] < 0.05).groupby("signature")
    conclusions = result.pooled.set_index("signature")["conclusion"]
    holds = conclusions.isin(["holds", "informative if refitted"])
    return pd.DataFrame({"outcome": kind, "beats": by_signature["beats"].mean(), "holds": holds})


def shares(trials, groups, columns):
    """Rows of percentages with their standard errors: for each group, and then for all."""
    parts = [(f"{by} {key}", part) for by in groups for key, part in trials.groupby(by)]
    for name, part in [*parts, ("all", trials)]:
        cells = (f"{part[column].mean():.1%} ± {part[column].sem():.1%}" for column in columns)
        yield name, len(part), *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    curve = harrell_curve(rng)
    studies = [(kind, size) for kind in OUTCOMES for size in SIZES] * options.draws
    trials = pd.concat(coverage_trials(*study, curve, rng) for study in studies)
    rows = shares(trials, ["outcome", "cohorts", "spread"], ["covers", "predicts"])
    show(["Simulated", "Trials", "Pooled interval covers", "Prediction interval covers"], rows)
    trials = pd.concat(random_trials(*study, rng) for study in studies)
    rows = shares(trials, ["outcome"], ["beats", "holds"])
    show(["Simulated", "Random signatures", "Beats random, in a cohort", "Said to hold"], rows)


if __name__ == "__main__":
    main()
