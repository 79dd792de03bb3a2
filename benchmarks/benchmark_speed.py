"""The CPU time of `benchmark`, beside that of a default fit on one of the same cohorts.

    python benchmarks/benchmark_speed.py [--data DIR]

Signatures are random lists of 2 to 20 well-detected miRNAs; every fourth has names alone. Loading
is not timed, and both sides run once beforehand so that neither pays for compiling.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from tables import show
from threadpoolctl import threadpool_limits
from timing import DATA, cpu_seconds

import mirsieve as ms


def load(folder, **options):
    return ms.load(folder / "expression.csv.gz", folder / "samples.csv", **options)


def studies(data):
    """Sets of four cohorts."""
    listed = pd.read_csv(data / "studies/studies.csv")
    serum = listed[listed["set"] == "digestive_cancer_serum"]
    tissue = listed[listed["set"] == "oesophagus_tumour_normal"]
    colon = listed.query("set == 'colorectal_tumour_normal' and study == 'tcga'")
    for name, rows in {"Serum": serum, "Tumour or normal": pd.concat([tissue, colon])}.items():
        options = {"label": "label", "group": "patient"}
        folders = {f"{row.set}/{row.study}": row.scale for row in rows.itertuples()}
        yield name, {f: load(data / "studies" / f, scale=s, **options) for f, s in folders.items()}
    cancers = ["kirc", "lihc", "lgg", "hnsc"]
    options = {"time": "days", "event": "died"}
    yield "Survival", {c: load(data / f"outcomes/{c}_survival", **options) for c in cancers}


def signatures_for(cohorts, n_signatures=20):
    rng = np.random.default_rng(0)
    table = min(cohorts.values(), key=lambda cohort: cohort.expression.shape[1]).expression
    detected = table.mean().nlargest(200).index
    signatures = {}
    for number in range(n_signatures):
        names = rng.choice(detected, rng.integers(2, 21), replace=False).tolist()
        weights = tuple(rng.standard_normal(len(names))) if number % 4 else None
        signatures[str(number)] = ms.Signature(str(number), tuple(names), weights)
    return signatures


def row(name, cohorts):
    signatures = signatures_for(cohorts)
    ms.benchmark(signatures_for(cohorts, 2), cohorts)
    ms.fit(next(iter(cohorts.values())), jobs=1, repeats=1, permutations=0)
    ours = cpu_seconds(partial(ms.benchmark, signatures, cohorts))
    fits = [cpu_seconds(partial(ms.fit, cohort, jobs=1)) for cohort in cohorts.values()]
    sizes = ", ".join(str(len(cohort.patients)) for cohort in cohorts.values())
    each = ", ".join(f"{seconds:.1f}" for seconds in fits)
    return name, sizes, f"{ours:.1f}", each, f"{ours / np.mean(fits):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    data = parser.parse_args().data
    header = ["Cohorts", "Samples", "20 signatures in all (s)", "A fit of each (s)", "In mean fits"]
    with threadpool_limits(1):
        show(header, (row(*study) for study in studies(data)))


if __name__ == "__main__":
    main()
