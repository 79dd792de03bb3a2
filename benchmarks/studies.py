"""How often the interval of a fit on several simulated studies covers the mean AUC of such studies.

    python benchmarks/studies.py [--fits N]

The first table simulates only the left-out studies' AUCs, which is cheap enough for many settings.
The second runs `fit`, and takes as the truth the final panel's mean AUC in 200 new studies.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri
from scipy.stats import mannwhitneyu
from tables import show

import mirsieve as ms
from mirsieve.evaluate.studies import between_studies
from mirsieve.outcomes.intervals import concordance_after_search

N = 40  # patients of each class in a study
NAMES = [f"hsa-miR-{number}" for number in range(4420, 4480)]
IS_CASE = np.arange(2 * N) >= N


def aucs_of(scores):
    """Of scores (..., patients)."""
    return mannwhitneyu(scores[..., N:], scores[..., :N], axis=-1).statistic / N**2


def statistic_coverage(mean, spread, n_studies, rng, runs=2000):
    """By patients alone and with studies, where the logits of the true AUCs are normal."""
    truth = expit(rng.normal(mean, spread, 200_000)).mean()
    shifts = 2**0.5 * ndtri(expit(rng.normal(mean, spread, (runs, n_studies, 1))))
    covered = []
    for aucs in aucs_of(rng.normal(shifts * IS_CASE)):
        alone = concordance_after_search(aucs.mean(), 2 / N / n_studies, 1 / N**2 / n_studies)
        intervals = alone, between_studies(alone, aucs)
        covered.append([interval.low <= truth <= interval.high for interval in intervals])
    return np.mean(covered, axis=0)


def drawn(rng):
    """A study's logs. The strength of its ten markers varies, together and each by itself."""
    logs = rng.normal(np.linspace(12, 6, len(NAMES)), 1, (2 * N, len(NAMES)))
    logs[N:, :10] += rng.lognormal(0, 0.4) * rng.normal(0.5, 0.25, 10) * np.resize([1, -1], 10)
    return pd.DataFrame(logs, columns=NAMES)


def fit_covers(n_studies, rng):
    """Whether the interval by patients alone, and the one reported, cover the truth."""
    tables = [drawn(rng).add_prefix(f"s{study}x", axis=0) for study in range(n_studies)]
    tables = [table.assign(tissue=np.where(IS_CASE, "tumour", "normal")) for table in tables]
    cohort = ms.load(tables, label="tissue", batch="source", scale="log", group="ids")
    result = ms.fit(cohort, permutations=0, jobs=1)
    panel, new = result.panel, pd.concat([drawn(rng) for _ in range(200)])
    scores = panel.scores(panel.levels(new[list(panel.inputs)].to_numpy()))
    truth = aucs_of((scores[:, 1] - scores[:, 0]).reshape(200, -1)).mean()
    alone = result.outcome.take(result.stacked.rows).evaluate(result.stacked, 0).headline
    return [interval.low <= truth <= interval.high for interval in (alone, result.performance.auc)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=300, help="for each number of studies")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    counts = (2, 3, 5, 8)
    rows = []
    for mean in (1.0, 2.5):
        for spread in (0.0, 0.4, 1.0):
            shares = (statistic_coverage(mean, spread, n_studies, rng) for n_studies in counts)
            cells = [f"{reported:.0%} ({alone:.0%})" for alone, reported in shares]
            rows.append([f"{expit(mean):.2f}", spread, *cells])
    print("Coverage, and in brackets that of the interval by patients alone:\n")
    show(["Median AUC", "SD of its logit", *(f"{n} studies" for n in counts)], rows)
    rows = []
    for n_studies in counts[1:]:
        alone, reported = np.mean([fit_covers(n_studies, rng) for _ in range(options.fits)], axis=0)
        rows.append([n_studies, options.fits, f"{reported:.0%}", f"{alone:.0%}"])
    show(["Studies", "Fits", "Covered", "By patients alone"], rows)


if __name__ == "__main__":
    main()
