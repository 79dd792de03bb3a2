"""Do a fit's intervals and p-values hold? Simulate studies whose truth is known, and count.

    python benchmarks/honesty.py [--draws 300] [--jobs N] [--seed 0]

Every draw is a simulated study of 200 miRNAs, put through `ms.fit` with fewer shuffles.
The truth is how the study's final panel does on 2,000 new patients of each class. Prints Markdown
tables, and exits with status 1 if a target is missed.
"""

import argparse
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy import stats

import mirsieve as ms
from mirsieve.core.estimate import Estimate
from mirsieve.evaluate.evaluation import Tested, evaluate
from mirsieve.outcomes.classes.auc import auc
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.search.dataset import Dataset
from mirsieve.simulate import Population

N_MIRNAS, N_NEW_PATIENTS = 200, 2000
SHUFFLES = 39
DRAWS_A_POPULATION = 10


@dataclass(frozen=True)
class Scenario:
    """A kind of study. Eight miRNAs are shifted by ``effect`` standard deviations."""

    name: str
    patients: tuple[int, ...]
    effect: float
    twice: float = 0.0
    paired: float = 0.0
    batch_agreement: float | None = None
    shuffled: bool = False


SCENARIOS = (
    Scenario("No signal", (20, 20), 0.0, shuffled=True),
    Scenario("No signal, half sampled twice", (20, 20), 0.0, twice=0.5, shuffled=True),
    Scenario("No signal, half of the cases paired", (16, 24), 0.0, paired=0.5, shuffled=True),
    Scenario(
        "No signal, batch follows class 80%", (30, 30), 0.0, batch_agreement=0.8, shuffled=True
    ),
    Scenario(
        "No signal, pairs split over batches 80% one way",
        (4, 24),
        0.0,
        paired=1.0,
        batch_agreement=0.8,
        shuffled=True,
    ),
    Scenario("Moderate", (15, 15), 0.9),
    Scenario("Strong", (15, 15), 1.6),
    Scenario("Moderate, 1:4", (24, 6), 1.1),
    Scenario("Weak", (50, 50), 0.5, shuffled=True),
    Scenario("Moderate, 1:4", (80, 20), 0.8),
    Scenario("Strong", (50, 50), 1.3),
    Scenario("Weak", (200, 200), 0.3),
    Scenario("Moderate, 1:4", (320, 80), 0.7),
    Scenario("Moderate, half sampled twice", (30, 30), 0.8, twice=0.5),
    Scenario("Moderate, three classes", (20, 20, 20), 1.1),
)


@lru_cache(maxsize=1)
def population(scenario: Scenario, seed: int) -> tuple[Population, Dataset]:
    """A truth, and the new patients on whom panels are judged."""
    n_classes = len(scenario.patients)
    truth = Population(N_MIRNAS, n_classes, effect=scenario.effect, seed=seed)
    sizes = [N_NEW_PATIENTS] * n_classes
    new = truth.draw(sizes, batch_agreement=scenario.batch_agreement, seed=seed)
    return truth, Dataset.of(ms.load(new.counts, new.sheet, label="diagnosis", group="none"))


def true_performance(panel: ms.Panel, new: Dataset) -> Performance:
    """Of the saved panel, at the mix of classes that it assumes."""
    columns = [new.names.index(name) for name in panel.inputs]
    scores = panel.scores(panel.levels(new.values[:, columns]))
    calibration = panel.calibration.model_copy(update={"prevalence_given": True})
    return evaluate(new, [Tested.of_cohort(calibration, scores, calibrated=True)])


def corrected_t(result: ms.Result) -> Estimate:
    """Nadeau and Bengio's interval, not cut off at 0 or 1."""
    rows = result.stacked
    folds = (rows.take(rows.folds == fold) for fold in np.unique(rows.folds))
    aucs = pd.Series([auc(own.scores, own.strata, own.weights, own.batches) for own in folds])
    n, overlap = aucs.count(), 1 / (result.n_folds - 1)
    reach = stats.t.ppf(0.975, n - 1) * aucs.std() * np.sqrt(1 / n + overlap)
    return Estimate(aucs.mean(), aucs.mean() - reach, aucs.mean() + reach)


def other_metrics(found: Performance) -> dict[str, Estimate]:
    """Of more than two classes, the first stands as the negative and the last as the positive."""
    return {
        "Balanced accuracy": found.balanced_accuracy,
        "Sensitivity": found.class_accuracy[-1],
        "Specificity": found.class_accuracy[0],
        "Positive predictive value": found.predictive_values[-1],
        "Negative predictive value": found.predictive_values[0],
        "Brier score": found.brier,
        "Average precision": found.average_precision,
    }


def covers(estimate: Estimate, truth: Estimate) -> float:
    """1 or 0, or NaN where either is undefined."""
    known = estimate.known and truth.known
    return float(estimate.low <= truth.value <= estimate.high) if known else np.nan


def study(number: int, draw: int, base_seed: int) -> dict[str, float]:
    """Draw one study, analyse it, and compare with the truth."""
    scenario = SCENARIOS[number]

    def seed_of(*key: int) -> int:
        return int(np.random.default_rng([base_seed, number, *key]).integers(2**62))

    truth, new = population(scenario, seed_of(1, draw // DRAWS_A_POPULATION))
    seed = seed_of(2, draw)
    drawn = truth.draw(
        scenario.patients,
        twice=scenario.twice,
        paired=scenario.paired,
        batch_agreement=scenario.batch_agreement,
        seed=seed,
    )
    started = time.process_time()
    cohort = ms.load(drawn.counts, drawn.sheet, label="diagnosis")
    result = ms.fit(cohort, permutations=SHUFFLES if scenario.shuffled else 0, seed=seed, jobs=1)
    found, rival, p = result.performance, corrected_t(result), result.permutation_p
    true = true_performance(result.panel, new)
    true_others = other_metrics(true)
    return {
        "scenario": number,
        "auc": found.auc.value,
        "true": true.auc.value,
        "covered": covers(found.auc, true.auc),
        "too_high": found.auc.low > true.auc.value,
        "width": found.auc.high - found.auc.low,
        "t_covered": covers(rival, true.auc),
        "t_width": rival.high - rival.low,
        "rejected": float(p <= 0.05) if scenario.shuffled else np.nan,
        "signal": result.verdict.status == "signal",
        "confounded": result.verdict.status == "confounded",
        "inseparable": scenario.batch_agreement is not None and not result.within_batches,
        "seconds": time.process_time() - started,
    } | {name: covers(own, true_others[name]) for name, own in other_metrics(found).items()}


def share(hits: pd.Series) -> str:
    """A percentage with its simulation error."""
    return f"{100 * hits.mean():.1f} ± {100 * hits.sem():.1f}%"


def table(header: str, rows: Iterable[Iterable[object]]) -> None:
    """Print Markdown."""
    print(f"| {header} |\n{'|---' * (header.count('|') + 1)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
    print()


def coverage_cells(own: pd.DataFrame) -> list[str]:
    """Of one scenario, or of all."""
    return [
        f"{own['true'].mean():.3f}",
        f"{own['auc'].mean():.3f}",
        share(own["covered"]),
        f"{own['too_high'].mean():.1%}",
        f"{own['width'].mean():.3f}",
        share(own["t_covered"]),
        f"{own['width'].mean() / own['t_width'].mean():.2f}",
    ]


def show(results: pd.DataFrame) -> None:
    """The tables of coverage and of the permutation test."""
    groups = [(SCENARIOS[number], own) for number, own in results.groupby("scenario")]
    names = {kind: (kind.name, " + ".join(map(str, kind.patients))) for kind in SCENARIOS}
    table(
        "Scenario | Patients | True AUC | Estimate | Covered | Wholly above the truth | Width "
        "| Corrected t covered | Width ÷ corrected t's",
        [(*names[kind], *coverage_cells(own)) for kind, own in groups]
        + [("**All**", "", *coverage_cells(results))],
    )
    by_scenario = results.groupby("scenario").mean()
    table(
        "Metric | Covered | Worst scenario",
        [
            (name, share(results[name]), f"{by_scenario[name].min():.1%}")
            for name in results.loc[:, "Balanced accuracy":]
        ],
    )
    clean = results[[SCENARIOS[at].batch_agreement is None for at in results["scenario"]]]
    print(f"Called confounded without a batch: {share(clean['confounded'])}.\n")
    table(
        "Scenario | Patients | Mean AUC | p ≤ 0.05 | Called a signal",
        [
            (
                *names[kind],
                f"{own['auc'].mean():.3f} ± {own['auc'].sem():.3f}",
                share(own["rejected"]),
                share(own["signal"]),
            )
            for kind, own in groups
            if kind.shuffled
        ],
    )


def targets(results: pd.DataFrame, draws: int) -> list[tuple[str, str, bool]]:
    """Each target, what was measured, and whether that meets it."""
    means = results.groupby("scenario").mean()
    noise = means[[scenario.effect == 0 for scenario in SCENARIOS]]
    mean, worst = means["covered"].mean(), means["covered"].min()
    ratio = means["width"].mean() / means["t_width"].mean()
    bias, rejected = (noise["auc"] - 0.5).abs().max(), noise["rejected"].max()
    # An exact test stays within this in all the designs together, 19 times in 20.
    allowed = stats.binom.ppf(0.95 ** (1 / len(noise)), draws, 0.05) / draws
    return [
        ("Mean coverage at least 93%", f"{mean:.1%}", mean >= 0.93),
        ("Worst coverage at least 90%", f"{worst:.1%}", worst >= 0.9),
        ("Mean width at most 1.3 times the corrected t's", f"{ratio:.2f}", ratio <= 1.3),
        ("Mean AUC on noise within 0.02 of 0.5", f"{bias:.3f}", bias <= 0.02),
        (
            f"p ≤ 0.05 on noise in at most 5% of draws ({allowed:.1%} with simulation error)",
            f"{rejected:.1%}",
            rejected <= allowed,
        ),
    ]


def main() -> int:
    """Run every scenario and report."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=300, help="studies in each scenario")
    parser.add_argument("--jobs", type=int, help="processes; by default one a core")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.draws < 2 or options.seed < 0 or (options.jobs is not None and options.jobs < 1):
        parser.error("--draws must be at least 2, --seed at least 0, and --jobs at least 1")
    tasks = product(range(len(SCENARIOS)), range(options.draws))
    with get_context("spawn").Pool(options.jobs) as pool:
        studies = pool.starmap(partial(study, base_seed=options.seed), tasks, DRAWS_A_POPULATION)
    results = pd.DataFrame(studies)
    print(
        f"{options.draws} simulated studies of {N_MIRNAS} miRNAs in each scenario, seed "
        f"{options.seed}: {SHUFFLES} shuffles. "
        f"± is the standard error of the simulation. {results['seconds'].sum():,.0f} CPU seconds.\n"
    )
    # The truth is within batches. Where a fit cannot compare within them, it must say so instead.
    aside, results = results[results["inseparable"]], results[~results["inseparable"]]
    print(
        f"In {len(aside)} studies the batches left too few patients to compare within them. "
        f"Of those {aside['confounded'].sum()} were called confounded and {aside['signal'].sum()} "
        f"a signal, and the interval covered the truth in {aside['covered'].sum():.0f}. "
        "The tables are of the others.\n"
    )
    show(results)
    checked = targets(results, options.draws)
    table(
        "Target | Measured | Met",
        [(target, measured, "yes" if met else "**no**") for target, measured, met in checked],
    )
    return 0 if all(met for *_, met in checked) else 1


if __name__ == "__main__":
    sys.exit(main())
