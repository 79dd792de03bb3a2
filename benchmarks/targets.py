"""The jobs that users wait for, each with its target: against the last release, or a peer.

Commands are timed whole, on every core, after a small run has compiled their kernels: once on the
tall tables, and otherwise as the best of three.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import peers
from released import beside, environments
from shapes import simulate
from timing import DATA, Row, command, on_one_thread

import mirsieve as ms

N_MIRNAS = 2_565  # on the array of the largest serum studies
QUICKLY = ["--folds", 2, "--repeats", 1]


def inputs(folder, label):
    return [
        next(folder.glob("expression.csv*")),
        "--samples",
        folder / "samples.csv",
        "--label",
        label,
    ]


def simulated(folder, n_samples, n_mirnas, scale="counts"):
    table, number = simulate(folder, n_samples, n_mirnas, 2).counts, ",%d"
    if scale == "logs":
        table, number = table.astype(float), ",%.3f"
        table[:] = peers.log_cpm(table.to_numpy())
    with (folder / "expression.csv").open("w") as file:  # several times as quick as `to_csv`
        print(table.index.name, *table.columns, sep=",", file=file)
        for sample, values in zip(table.index, table.to_numpy(), strict=True):
            print(sample + number * n_mirnas % tuple(values.tolist()), file=file)
    return inputs(folder, "diagnosis")


@cache
def installed(scratch):
    """Both environments, and a small cohort on which to compile."""
    return list(environments(scratch / "targets")), simulated(scratch / "corner", 40, 200)


@cache
def compile_kernels(scratch, *words):
    both, corner = installed(scratch)
    quickly = [*QUICKLY, *(["--permutations", 19] if words[0] == "fit" else [])]

    def run(number):
        out = ["--force", "--out", scratch / f"corner-{number}"]
        command(words[0], *corner, *words[1:], *quickly, *out, env=both[number], runs=1)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(run, range(2)))


def against_release(scratch, words, table, files, target, runs=1):
    compile_kernels(scratch, *words)
    outs = [scratch / f"{words[0]}-{side}" for side in ("ours", "released")]
    timed = [
        command(words[0], *files, *words[1:], "--force", "--out", out, env=env, runs=runs)
        for out, env in zip(outs, installed(scratch)[0], strict=True)
    ]
    row = beside(f"`mirsieve {' '.join(words)}`", table, *timed)
    answers = ", from ".join(f"{auc_in(out):.3f}" for out in outs)
    return replace(row, remark=f"Target: {target}x. {row.remark}. AUC {answers}")


def auc_in(folder):
    """A fit's AUC, or the mean of those in a comparison."""
    if (folder / "compare.csv").exists():
        return pd.read_csv(folder / "compare.csv")["auc"].mean()
    return json.loads((folder / "summary.json").read_text())["auc"]


def tall(scratch, n_samples, target):
    """As logs, which is how the arrays of the largest serum studies come, and as counts."""
    for scale in ("logs", "counts"):
        files = simulated(scratch / f"{scale}-{n_samples}", n_samples, N_MIRNAS, scale)
        table = f"{n_samples:,} x {N_MIRNAS:,}, simulated {scale}"
        yield against_release(scratch, ["fit"], table, files, target)


def on_cohort(scratch, words, cohort, target):
    files = inputs(DATA / "cohorts" / cohort, "label")
    yield against_release(scratch, words, cohort, files, target, runs=3)


def inspect(scratch):
    """Files as exceRpt writes them: each lists the miRNAs that it found, the commonest first."""
    folder, rng = scratch / "excerpt", np.random.default_rng(0)
    folder.mkdir()
    names = [f"hsa-miR-{n}-5p:MIMAT{n:07}:Homo:sapiens:miR-{n}-5p" for n in range(1, 1601)]
    typical = rng.lognormal(3, 2.5, len(names))
    for sample in range(92):
        reads = pd.Series(1 + rng.poisson(typical * rng.lognormal(0, 1, len(names))), names)
        reads = reads.nlargest(1200).rename_axis("ReferenceID")
        tallies = {
            "uniqueReadCount": 1 + reads // 8,
            "totalReadCount": reads,
            "multimapAdjustedReadCount": (reads * rng.uniform(0.5, 1, len(reads))).round(3),
            "multimapAdjustedBarcodeCount": 0,
        }
        path = folder / f"S{sample:02}_readCounts_miRNAmature_sense.txt"
        pd.DataFrame(tallies).to_csv(path, sep="\t")
    ours = on_one_thread(lambda: ms.inspect(folder))
    theirs = on_one_thread(lambda: [pd.read_csv(path, sep="\t") for path in folder.iterdir()])
    yield Row("`ms.inspect`", "92 files of 1,200 rows", ours, "`read_csv`", theirs, "Target: 0.33x")


def study_file(scratch):
    folder = scratch / "study"
    files = simulated(folder, 4_000, N_MIRNAS)
    command("inspect", *files, "--save", folder / "study.toml", runs=1)
    ours = on_one_thread(lambda: ms.load(folder / "study.toml"))
    theirs = on_one_thread(lambda: pd.read_csv(files[0], index_col=0))
    table = f"4,000 x {N_MIRNAS:,}, simulated"
    yield Row("`ms.load` of a study file", table, ours, "`read_csv`", theirs, "Target: 0.67x")


ROWS = {
    "fit-16000": partial(tall, n_samples=16_000, target=4),
    "fit-8000": partial(tall, n_samples=8_000, target=3),
    "compare-kirc": partial(on_cohort, words=["compare"], cohort="kirc_stage", target=3),
    "compare-breast": partial(on_cohort, words=["compare"], cohort="breast_pam50", target=3),
    **{
        f"fit-{model}": partial(
            on_cohort, words=["fit", "--model", model], cohort="kirc_stage", target=2
        )
        for model in ("svm", "logistic", "lasso")
    },
    "inspect": inspect,
    "study-file": study_file,
}


def rows(scratch):
    for part in ROWS.values():
        yield from part(scratch)
