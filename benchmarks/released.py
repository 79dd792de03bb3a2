"""This checkout beside release 0.2.0, which is taken from git's history."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from shapes import SHAPES, simulate
from timing import KIRC, Row, Timed, cold, command

COMMIT = "34a2a0c"
ROOT = Path(__file__).resolve().parents[1]
FIT = """
import timeit, mirsieve as ms
cohort = ms.load(*sys.argv[2:], label="label")
print(min(timeit.repeat(lambda: ms.fit(cohort, jobs=int(sys.argv[1])), number=1, repeat=5)))
"""


def environments(scratch):
    """Ours and the release's, as after installing: with bytecode, but no compiled kernel."""
    archive = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(scratch / COMMIT, filter="data")
    for source in (ROOT / "src", scratch / COMMIT / "src"):
        compileall.compile_dir(source, quiet=1)
        cache = scratch / f"numba-{source.parent.name}"
        yield os.environ | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(cache)}


def beside(job, table, ours, theirs):
    remark = f"Peak memory {ours.megabytes:,.0f} MB, from {theirs.megabytes:,.0f}"
    return Row(job, table, ours, "Release 0.2.0", theirs, remark)


def rows(scratch):
    both = list(environments(scratch / "fresh"))
    # Matplotlib's list of fonts is made once for each user, by whichever runs first.
    subprocess.run([sys.executable, "-c", "import matplotlib.font_manager"], check=True)

    def timed(words, runs):
        return [
            command(*words, scratch / str(at), env=env, runs=runs) for at, env in enumerate(both)
        ]

    def fitting(table, sheet, label):
        return ["fit", table, "--samples", sheet, "--label", label, "--force", "--out"]

    yield beside("First run after installing", "kirc_stage", *timed(fitting(*KIRC, "label"), 1))
    yield beside("`mirsieve fit` with its report", "kirc_stage", *timed(fitting(*KIRC, "label"), 2))
    for job, jobs in (("`ms.fit`", os.cpu_count()), ("`ms.fit` on one core", 1)):
        fits = (cold(FIT, jobs, *KIRC, env=env, runs=1) for env in both)
        yield beside(job, "kirc_stage", *(Timed(float(own.answer), own.megabytes) for own in fits))

    folder = scratch / "twenty-classes"
    simulate(folder, *SHAPES["tall"]).counts.to_csv(folder / "expression.csv")
    tall = fitting(folder / "expression.csv", folder / "samples.csv", "diagnosis")
    yield beside("`mirsieve fit` with its report", "10,000 x 2,500, 20 classes", *timed(tall, 1))
