"""Reading delimited text, against ``pandas.read_csv`` on the same simulated table."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Row, call

from mirsieve.frames import read_expression

# samples, miRNAs, kind of value
CASES = [
    (60, 300, "counts"),
    (500, 1_000, "counts"),
    (10_000, 2_500, "counts"),
    (1_000, 20_000, "counts"),
    (10_000, 2_500, "log"),
    (1_000, 20_000, "transposed"),
    (2_500, 2_500, "quoted"),
]


def write(path: Path, samples: int, mirnas: int, kind: str) -> None:
    """Repeats a hundred distinct rows, since writing takes far longer than reading."""
    rng = np.random.default_rng(0)
    across = [f"hsa-miR-{number}-5p" for number in range(mirnas)]
    down = [f"S{number}" for number in range(samples)]
    if kind == "transposed":
        across, down = down, across
    values = rng.negative_binomial(1, 1 / (1 + rng.lognormal(3, 2.5, (100, len(across)))))
    if kind in ("log", "quoted"):
        values = np.log2(values + rng.random(values.shape) + 1).round(6)
    if kind == "quoted":
        values[values < 2] = np.nan
    rows = pd.DataFrame(values).to_csv(header=False, index=False, na_rep="NA").splitlines()
    mark = '"' if kind == "quoted" else ""
    with path.open("w", newline="") as file:
        csv.writer(file).writerow(["id", *across])
        file.writelines(f"{mark}{name}{mark},{rows[at % 100]}\n" for at, name in enumerate(down))


def reader(ours, path):
    if ours:
        return lambda: np.nansum(read_expression(path).to_numpy())
    return lambda: np.nansum(pd.read_csv(path, index_col=0).to_numpy())


def rows(scratch):
    path = scratch / "table.csv"
    for samples, mirnas, kind in CASES:
        write(path, samples, mirnas, kind)
        ours, theirs = call(reader, True, path), call(reader, False, path)
        np.testing.assert_allclose(ours.answer, theirs.answer, rtol=1e-9)
        table = f"{samples:,} x {mirnas:,}, {kind}"
        yield Row("`ms.read_expression`", table, ours, "`read_csv`", theirs, "Target: 0.5x")
