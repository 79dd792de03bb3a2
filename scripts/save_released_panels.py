"""Save a panel of each kind in the current format, with what it predicts, for later releases.

Run it at a release that brings a new format. All data are simulated. The folders of earlier
formats are never touched.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import mirsieve as ms
from mirsieve.panel.file import FORMAT_VERSION
from mirsieve.simulate import Population

RELEASED = Path(__file__).parents[1] / "tests" / "panel" / "released"
POPULATION = Population(n_mirnas=60, n_markers=6, effect=1.5)
CLASSES, SURVIVAL = {"label": "diagnosis"}, {"time": "days", "event": "status"}
KINDS = {  # the outcome, and the options of the fit
    "classes": (CLASSES, {}),
    "clinical": (CLASSES, {"include": "age,sex"}),
    "assay": (CLASSES, {"assay": True, "max_size": 6}),
    "survival": (SURVIVAL, {}),
    "survival-clinical": (SURVIVAL, {"include": "age,sex"}),
    "quantity": ({"quantity": "weight"}, {}),
    "grades": ({"quantity": "stage"}, {}),
}


def study(n_per_class: int, seed: int) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """The same patients' values on each scale, and a sheet with every kind of outcome."""
    drawn, rng = POPULATION.draw((n_per_class, n_per_class), seed=seed), np.random.default_rng(seed)
    is_ill = (drawn.sheet["diagnosis"] != "normal").to_numpy()
    death, end = rng.exponential(900 * np.exp(-2.5 * is_ill)), rng.uniform(0, 2500, len(is_ill))
    sheet = drawn.sheet.assign(
        days=np.minimum(death, end).round() + 1,
        status=np.where(death < end, "dead", "alive"),
        weight=(60 + 20 * is_ill + rng.normal(0, 5, len(is_ill))).round(1),
        stage=np.array(["I", "II", "III", "IV"])[2 * is_ill + rng.integers(0, 2, len(is_ill))],
    )
    logs = np.log2(drawn.counts.div(drawn.counts.sum(axis=1), axis=0) * 1e6 + 1)
    return {
        "counts": drawn.counts,
        "log": (0.8 * logs + 1).round(3),
        "ct": (38 - logs).round(2),
    }, sheet


def panels() -> dict[str, ms.Panel]:
    """Panels fitted on counts, and two that were then recalibrated on other platforms."""
    tables, sheet = study(40, seed=0)
    made = {}
    for name, (outcome, options) in KINDS.items():
        cohort = ms.load(tables["counts"], sheet, **outcome)
        made[name] = ms.fit(cohort, permutations=19, repeats=1, jobs=1, **options).panel
    tables, sheet = study(30, seed=1)
    for name, old, scale in (
        ("recalibrated", "classes", "log"),
        ("recalibrated-assay", "assay", "ct"),
    ):
        made[name] = ms.recalibrate(made[old], tables[scale], sheet, scale=scale, **CLASSES).panel
    return made


def main(folder: Path) -> None:
    """Write the new samples, and each panel with its predictions for them."""
    made = panels()
    shutil.rmtree(folder / str(FORMAT_VERSION), ignore_errors=True)
    (folder := folder / str(FORMAT_VERSION)).mkdir(parents=True)
    tables, sheet = study(6, seed=2)
    sheet[["age", "sex"]].to_csv(folder / "sheet.csv")
    for scale, table in tables.items():
        table.to_csv(folder / f"{scale}.csv")
    for name, panel in made.items():
        panel.save(folder / f"{name}.json")
        samples = folder / "sheet.csv" if panel.clinical else None
        predicted = panel.predict(folder / f"{panel.normaliser.scale}.csv", samples)
        predicted.to_csv(folder / f"{name}.expected.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else RELEASED)
