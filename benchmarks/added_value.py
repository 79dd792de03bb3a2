"""How often are miRNAs that only echo stage said to add to it? Simulate studies, and count.

    python benchmarks/added_value.py [--draws 200] [--jobs N] [--seed 0] [--only WORD]

Every draw is a simulated study analysed by `ms.fit` with `covariates="stage,age"` and no shuffles.
The outcome follows stage and age. A tenth of the miRNAs follow stage, and say nothing else of the
outcome; in the scenarios that measure power, another tenth follow a cause that the sheet does not
hold. "Plain" is the same test without the allowance for out-of-fold scores. Prints a Markdown
table, and exits with status 1 if, for some outcome, echoes are said to add in more than 5%.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit
from tables import show

import mirsieve as ms
from mirsieve.core.estimate import Z
from mirsieve.outcomes.added_value import OUT_OF_FOLD

N_MIRNAS, TARGET = 60, 0.05
OUTCOMES = {
    "Two classes": {"label": "y", "positive": "b"},
    "Three classes": {"label": "y"},
    "Survival": {"time": "days", "event": "died"},
    "Quantity": {"quantity": "y"},
}


@dataclass(frozen=True)
class Scenario:
    """``echo`` and ``hidden`` are the miRNAs' shifts for a deviation of stage and of the cause."""

    name: str
    patients: int
    echo: float
    hidden: float = 0.0
    gaps: float = 0.0  # the share of patients whose stage is not recorded
    twice: bool = False  # whether each patient has two samples


SCENARIOS = (
    Scenario("Strong echo", 60, 1.0),
    Scenario("Weak echo", 150, 0.3),
    Scenario("Strong echo, a quarter unstaged, sampled twice", 100, 1.0, gaps=0.25, twice=True),
    Scenario("Power: an echo and another cause", 150, 0.5, hidden=0.8),
)


def study(outcome, scenario, rng):
    """Log levels and their sheet. Stage acts on the outcome and on miRNAs in uneven steps."""
    n, tenth = scenario.patients, N_MIRNAS // 10
    stage, age, cause = rng.integers(4, size=n), rng.normal(size=n), rng.normal(size=n)
    severity = np.array([-1.0, -0.6, 0.0, 1.6])[stage]
    levels = rng.normal(size=(n, N_MIRNAS)) + rng.normal(size=(n, 3)) @ rng.normal(
        0, 0.3, (3, N_MIRNAS)
    )
    levels[:, :tenth] += scenario.echo * np.outer(severity, np.resize([1, -1], tenth))
    levels[:, -tenth:] += scenario.hidden * np.outer(cause, np.resize([1, -1], tenth))
    risk = severity + 0.4 * age + (0.8 * cause if scenario.hidden else 0)
    sheet = pd.DataFrame(
        {
            "patient": [f"P{number}" for number in range(n)],
            "stage": np.array(["I", "II", "III", "IV"], object)[stage],
            "age": (60 + 10 * age).round(),
        }
    )
    sheet.loc[rng.random(n) < scenario.gaps, "stage"] = None
    if outcome == "Survival":
        death, leaving = rng.exponential(1500 / np.exp(risk)), rng.uniform(100, 3000, n)
        sheet = sheet.assign(
            days=np.minimum(death, leaving).round() + 1, died=1 * (death < leaving)
        )
    elif outcome == "Quantity":
        sheet["y"] = (20 + risk + rng.normal(size=n)).round(3)
    else:
        cuts = [0.0] if outcome == "Two classes" else [-0.9, 0.9]
        grade = (rng.random((n, 1)) < expit(risk[:, None] - cuts)).sum(axis=1)
        sheet["y"] = np.array(list("abc"))[grade]
    rows = np.repeat(np.arange(n), 1 + scenario.twice)
    ids = [f"S{number}" for number in range(len(rows))]
    names = [f"sim-miR-{number + 1}-5p" for number in range(N_MIRNAS)]
    levels = 10 + levels[rows] + rng.normal(0, 0.4, (len(rows), N_MIRNAS))
    return pd.DataFrame(levels, ids, names), sheet.iloc[rows].set_axis(ids)


def draw(outcome, scenario, seed):
    """Whether the miRNAs are said to add: by the test, the plain test, and the gain's interval."""
    levels, sheet = study(outcome, scenario, np.random.default_rng(seed))
    cohort = ms.load(levels, sheet, scale="log", group="patient", **OUTCOMES[outcome])
    result = ms.fit(cohort, covariates="stage,age", permutations=0, jobs=1)
    found = result.check("covariates").details
    return found.added.adds, found.added.z * OUT_OF_FOLD**0.5 > Z, found.gain.low > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a word of the outcomes or scenarios to run")
    asked = parser.parse_args()
    rows, false_claims = [], {}
    for kind, outcome in enumerate(OUTCOMES):
        for number, scenario in enumerate(SCENARIOS):
            if asked.only.casefold() not in f"{outcome} {scenario.name}".casefold():
                continue
            seeds = ([asked.seed, kind, number, each] for each in range(asked.draws))
            said = np.array(
                Parallel(asked.jobs)(delayed(draw)(outcome, scenario, seed) for seed in seeds)
            )
            shares = (f"{share:.1%}" for share in said.mean(axis=0))
            rows.append([outcome, scenario.name, scenario.patients, *shares])
            if not scenario.hidden:
                false_claims.setdefault(outcome, []).extend(said[:, 0])
    show(["Outcome", "Scenario", "Patients", "Said to add", "Plain", "By the gain"], rows)
    for outcome, claims in false_claims.items():
        print(f"{outcome}: echoes said to add in {sum(claims)} of {len(claims)}.")
    return int(any(np.mean(claims) > TARGET for claims in false_claims.values()))


if __name__ == "__main__":
    sys.exit(main())
