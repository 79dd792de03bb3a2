"""How much a report gives its reader to read, in this checkout and in release 0.2.0.

    python benchmarks/report_words.py [--keep FOLDER] [RUN ...]

Both versions run the same commands on real cohorts. Chromium opens each report 1,280 pixels wide,
and the words that it lays out are counted: figures' labels and numbers too, and nothing in a closed
fold. They are counted again with every fold open. Needs Playwright, and `chromium` on the PATH.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

RELEASE = "34a2a0c"
ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
LIVER = "pairs/liver_seq_to_array"


def cohort(folder, prefix=""):
    files = DATA / folder
    return [f"{files}/{prefix}expression.csv.gz", "--samples", f"{files}/{prefix}samples.csv"]


def fit(folder, options, prefix=""):
    return ["fit", *cohort(folder, prefix), *options.split(), "--jobs", "1"]


# By the name of its folder. `validate` and `recalibrate` take the panel of `two_classes`.
RUNS = {
    "two_classes": fit(LIVER, "--label label", "train_"),
    "five_classes": fit("cohorts/breast_pam50", "--label label"),
    "paired": fit("cohorts/cervical_paired", "--label label --holdout 0.25"),
    "assay": fit("cohorts/neuroblastoma_qpcr", "--label label --scale ct --assay --positive MNA"),
    "survival": fit("outcomes/kirc_survival", "--time days --event died --covariates stage,age"),
    "quantity": fit("outcomes/fetal_lung_age", "--quantity age"),
    "validate": ["validate", "two_classes", *cohort(LIVER, "test_"), "--label", "label"],
    "recalibrate": ["recalibrate", "two_classes", *cohort(LIVER, "test_"), "--label", "label"],
    "rank": ["rank", *cohort("cohorts/cervical_paired"), "--label", "label"],
    "explore": ["explore", *cohort("cohorts/cervical_paired"), "--label", "label"],
    "compare": [
        *("compare", *cohort("cohorts/sarcoma"), "--label", "label"),
        *("--folds", "3", "--repeats", "1", "--max-size", "8", "--jobs", "1"),
    ],
}

RUN_ALL = """
import json, sys
try:
    from mirsieve.ui.cli import main
except ImportError:
    from mirsieve.cli import main
for name, words in json.loads(sys.argv[1]).items():
    if main([*words, "--out", name, "--force"]):
        sys.exit(f"{name} failed")
"""
OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"


def write_reports(source, names, folder):
    folder.mkdir(parents=True, exist_ok=True)
    runs = json.dumps({name: RUNS[name] for name in names})
    environment = os.environ | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-c", RUN_ALL, runs]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)


def released_source(folder):
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
    return folder / "src"


def count_words(page):
    """Whatever stands between spaces and holds a letter or a digit."""
    return sum(any(map(str.isalnum, word)) for word in page.inner_text("body").split())


def measure(page, folder):
    """The words on opening, the words with every fold open, and the files beside the report."""
    page.goto((folder / "report.html").as_uri())
    visible = count_words(page)
    page.evaluate(OPEN_FOLDS)
    n_files = sum(path.is_file() and path.name[0] != "." for path in folder.rglob("*"))
    return visible, count_words(page), n_files


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", default=list(RUNS), help=", ".join(RUNS))
    parser.add_argument("--keep", type=Path, help="keep the reports here, and reuse the release's")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = (options.keep or Path(scratch)).absolute()
        if missing := [name for name in options.runs if not (folder / "0.2.0" / name).exists()]:
            write_reports(released_source(Path(scratch)), missing, folder / "0.2.0")
        write_reports(ROOT / "src", options.runs, folder / "now")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        print(
            "| Report | Visible, 0.2.0 | Now | Share | Unfolded, 0.2.0 | Now | Files, 0.2.0 | Now |"
        )
        print("|---" * 8 + "|")
        for name in options.runs:
            old, new = (measure(page, folder / version / name) for version in ("0.2.0", "now"))
            cells = [name, old[0], new[0], f"{new[0] / old[0]:.0%}", old[1], new[1], old[2], new[2]]
            print("| " + " | ".join(map(str, cells)) + " |")


if __name__ == "__main__":
    main()
