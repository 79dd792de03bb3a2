"""Do `validate`'s intervals and `plan`'s sizes hold? Simulate validation studies, and count.

    python benchmarks/validation.py [intervals] [plans] [learning] [--draws 200] [--jobs N]

A panel is fitted once for each simulated population. The truth is how it does on 10,000 new
patients, from whom each study is drawn. Prints Markdown tables, and exits with status 1 if a
target is missed.
"""

import argparse
import sys
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tables import show

import mirsieve as ms
from mirsieve.simulate import Population

N_MIRNAS, N_TRAINING, N_FOR_TRUTH = 60, 160, 10_000
OPTIONS = {
    "classes": {"label": "diagnosis"},
    "survival": {"time": "days", "event": "died"},
    "quantity": {"quantity": "weight"},
}


@dataclass(frozen=True)
class Scenario:
    """Survival and the quantity follow a signed sum of the planted miRNAs."""

    name: str
    effect: float
    outcome: str = "classes"
    shares: tuple[float, ...] = (0.5, 0.5)
    follow_up: float = 3000.0
    twice: float = 0.0
    on_array: bool = False
    patients: int = 100

    def cohort(self, n_patients, seed):
        truth = Population(N_MIRNAS, len(self.shares), 4 * len(self.shares), self.effect)
        sizes = np.diff(np.round(n_patients * np.cumsum(self.shares)), prepend=0).astype(int)
        study = truth.draw(sizes, twice=self.twice, seed=seed)
        rng = np.random.default_rng([seed, 9])
        logs = np.log2(study.counts.div(study.counts.sum(axis=1), axis=0) * 1e6 + 1)
        signs = np.sign(np.random.default_rng(0).normal(size=len(truth.markers)))
        risk = logs[truth.markers].to_numpy() @ signs / 2.5
        risk = self.effect * (risk - self.usual_risk(truth, signs))
        death, end = rng.exponential(900 * np.exp(-risk)), rng.uniform(0, self.follow_up, len(risk))
        sheet = study.sheet.drop(columns=["age", "sex"]).assign(
            days=np.minimum(death, end) + 1,
            died=(death < end).astype(int),
            weight=70 + 10 * (risk + rng.normal(size=len(risk))),
        )
        values = as_array(logs, rng) if self.on_array else study.counts
        return values, sheet

    @staticmethod
    def usual_risk(truth, signs):
        counts = truth.draw([20] * len(truth.classes)).counts
        logs = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)
        return float((logs[truth.markers].to_numpy() @ signs).mean() / 2.5)

    def loaded(self, n_patients, seed):
        return ms.load(*self.cohort(n_patients, seed), group="patient", **OPTIONS[self.outcome])

    def at_home(self):
        return replace(self, name="", on_array=False, patients=0)


def as_array(logs, rng):
    """Each probe has its own offset and gain, and each sample its own brightness and noise."""
    probes = np.random.default_rng(1)
    gain, offset = probes.uniform(0.4, 1.0, logs.shape[1]), probes.normal(2, 1.5, logs.shape[1])
    return (
        logs * gain + offset + rng.normal(0, 0.3, (len(logs), 1)) + rng.normal(0, 0.2, logs.shape)
    )


def fitted(scenario, n_patients, seed, repeats):
    result = ms.fit(scenario.loaded(n_patients, seed), permutations=0, jobs=1, repeats=repeats)
    return result.panel.developed_on(None)


@lru_cache
def panel_of(scenario):
    return fitted(scenario.at_home(), N_TRAINING, 0, repeats=2)


@lru_cache(maxsize=1)
def population_of(scenario):
    return scenario.loaded(N_FOR_TRUTH, 1)


def truth_of(scenario):
    return ms.validate(panel_of(scenario), population_of(scenario)).performance.headline.value


def study(scenario, n_patients, seed):
    """Patients drawn from the population, in its shares of the diagnoses."""
    everyone = population_of(scenario)
    patients = everyone.sheet.drop_duplicates("patient").groupby("diagnosis")["patient"]
    drawn = patients.sample(frac=n_patients / N_FOR_TRUTH, random_state=seed)
    cohort = everyone.take(everyone.sheet["patient"].isin(drawn).to_numpy())
    found = ms.validate(panel_of(scenario), cohort)
    return {**vars(found.performance.headline), "status": found.verdict.status}


def studies(scenario, n_patients, draws, jobs):
    tasks = (delayed(study)(scenario, n_patients, seed) for seed in range(draws))
    return pd.DataFrame(Parallel(jobs)(tasks))


def intervals(draws, jobs):
    """Coverage, and what the verdicts were."""
    scenarios = (
        Scenario("No signal, array", 0.0, on_array=True),
        Scenario("Two classes, 40 patients", 0.6, patients=40),
        Scenario("Two classes, array", 0.6, on_array=True),
        Scenario("Strong signal, array, 60 patients", 1.1, on_array=True, patients=60),
        Scenario("15% cases, array", 0.7, shares=(0.85, 0.15), on_array=True),
        Scenario("Half sampled twice, array", 0.6, twice=0.5, on_array=True, patients=60),
        Scenario("Four classes, array", 0.8, shares=(0.25,) * 4, on_array=True),
        Scenario("Survival, array", 0.8, "survival", on_array=True),
        Scenario("A quantity", 0.9, "quantity"),
        Scenario("A quantity, array", 0.9, "quantity", on_array=True),
    )
    rows, covered = [], []
    statuses = ["holds", "weaker", "inconclusive", "fails"]
    for scenario in scenarios:
        truth = truth_of(scenario)
        found = studies(scenario, scenario.patients, draws, jobs)
        covered.append(((found["low"] <= truth) & (truth <= found["high"])).mean())
        before = panel_of(scenario).development_figure.value
        shares = (f"{(found['status'] == status).mean():.0%}" for status in statuses)
        rows.append([scenario.name, f"{before:.2f}", f"{truth:.2f}", f"{covered[-1]:.1%}", *shares])
    rows.append(["Mean", "", "", f"{np.mean(covered):.1%}", *[""] * len(statuses)])
    show(
        ["Simulated study", "Development", "Truth", "Covered", *map(str.capitalize, statuses)], rows
    )
    return np.mean(covered) >= 0.93 and min(covered) >= 0.9


def plans(draws, jobs):
    """Studies of the planned size, told the panel's true figure."""
    asked = (
        (Scenario("Two classes", 0.6), 0.15, 0.08),
        (Scenario("Two classes, strong", 1.0), 0.08, 0.05),
        (Scenario("20% cases", 0.7, shares=(0.8, 0.2)), 0.15, 0.08),
        (Scenario("Four classes", 0.8, shares=(0.25,) * 4), 0.1, 0.06),
        (Scenario("Survival, light censoring", 0.8, "survival"), 0.1, 0.07),
        (Scenario("Survival, heavy censoring", 0.8, "survival", follow_up=600), 0.15, 0.08),
        (Scenario("A quantity", 0.9, "quantity"), 0.25, 0.15),
        (Scenario("A quantity, weak", 0.6, "quantity"), 0.2, 0.12),
    )
    rows, is_met = [], True
    for scenario, width, lead in asked:
        panel, truth = panel_of(scenario), truth_of(scenario)
        for_width = ms.plan(panel, expected=truth, width=width).n_patients
        to_beat = ms.plan(panel, expected=truth, beat=truth - lead).n_patients
        found = studies(scenario, for_width, draws, jobs)
        got = (found["high"] - found["low"]).median()
        power = (studies(scenario, to_beat, draws, jobs)["low"] > truth - lead).mean()
        is_met &= abs(got / width - 1) < 0.15 and power > 0.72
        rows.append(
            [
                scenario.name,
                f"{truth:.2f}",
                width,
                for_width,
                f"{got:.3f}",
                f"{truth - lead:.2f}",
                to_beat,
                f"{power:.0%}",
            ]
        )
    header = [
        "Simulated study",
        "Truth",
        "Width asked",
        "Patients",
        "Median width",
        "To beat",
        "Patients",
        "Power (80% asked)",
    ]
    show(header, rows)
    return is_met


def learning(draws, jobs):
    """What `plan` says of more training patients, beside what twice as many really add."""

    def doubled(scenario, seed):
        panels = [
            fitted(scenario, n * scenario.patients, seed, repeats=r) for n, r in ((1, 5), (2, 1))
        ]
        new = others_like(scenario)
        before, after = (ms.predict(panel, new).performance.headline.value for panel in panels)
        plan = ms.plan(panels[0], expected=0.8)
        return {
            "gain": after - before,
            "foreseen": plan.learning.next_gain,
            "answer": plan.more_would_help,
        }

    rows, is_met = [], True
    for scenario in (
        Scenario("No signal", 0.0),
        Scenario("Weak markers, 100 patients", 0.5),
        Scenario("Weak markers, 300 patients", 0.5, patients=300),
        Scenario("Strong markers, 100 patients", 1.5),
    ):
        seeds = range(10, 10 + max(draws // 5, 2))
        found = pd.DataFrame(Parallel(jobs)(delayed(doubled)(scenario, seed) for seed in seeds))
        is_met &= abs(found["gain"].mean() - found["foreseen"].mean()) < 0.03
        answers = (found["answer"].map(str).eq(word).mean() for word in ("True", "False", "None"))
        rows.append(
            [
                scenario.name,
                *map("{:+.3f}".format, found[["gain", "foreseen"]].mean()),
                *map("{:.0%}".format, answers),
            ]
        )
    show(
        [
            "Simulated study",
            "True gain in AUC",
            "Foreseen",
            "Would help",
            "Would add little",
            "Cannot tell",
        ],
        rows,
    )
    return is_met


@lru_cache
def others_like(scenario):
    return scenario.loaded(N_FOR_TRUTH // 5, 1)


def main():
    parts = {"intervals": intervals, "plans": plans, "learning": learning}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    met = [parts[name](given.draws, given.jobs) for name in given.parts or parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
