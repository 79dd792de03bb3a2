"""Every `python` and `sh` block in the manual runs, and every link in it leads somewhere.

A `toml` block whose first line is a comment with a file's name is written to that file.
"""

import inspect
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import mirsieve as ms
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import options_of
from mirsieve.simulate import Population
from mirsieve.ui.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
TRUTH = Population(n_mirnas=60, effect=2)
REAL_FILES = ["kirc/kirc_mirna.RData", "kirc/kirc_clin.RData", "annotation/miRCancerJune2020.txt"]


def blocks(page):
    return re.findall(
        r"^```(python|sh|toml)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    )


def run(examples):
    names = {}
    for language, code in examples:
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                program, *words = shlex.split(line, comments=True)
                assert (program, main(words)) == ("mirsieve", 0), line
        elif named := re.match(r"# (\S+\.toml)\n", code):
            Path(named[1]).write_text(code)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    import rdata

    monkeypatch.chdir(tmp_path)
    study, new = TRUTH.draw((12, 12)), TRUTH.draw((2, 2), seed=1)
    is_tumour = study.sheet["diagnosis"] == "tumour"
    for name in ("expression.csv", "counts.csv"):
        study.counts.T.to_csv(name)
    new.counts.T.to_csv("new.csv")
    study.sheet.to_csv("samples.csv")
    study.sheet.assign(stage=is_tumour.map({True: "III", False: "I"})).to_csv(
        "clinical.tsv", sep="\t"
    )
    rdata.write_rda("study.RData", {"expr": study.counts.astype(float).reset_index()})
    cts = (38.5 - np.log2(study.counts + 1)).rename_axis(index="Sample", columns="Target")
    cts.stack().rename("Crt").to_csv("plate.txt", sep="\t")
    study.counts[is_tumour].head(4).T.to_csv("human.csv")
    study.counts[~is_tumour].head(4).T.to_csv("mouse.csv")
    other = TRUTH.draw((12, 12), seed=2)
    np.log2(other.counts + 1).T.to_csv("array.txt", sep="\t")
    other.sheet.to_csv("sheet.csv")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_examples(page):
    if page.name == "validate.md":
        ms.save(ms.fit(ms.load("counts.csv", "samples.csv", label="diagnosis")), "results")
    examples = [block for block in blocks(page) if "kirc" not in block[1]]
    run([("python", "import mirsieve as ms"), *examples])


@pytest.mark.real_data
def test_examples_on_real_data(data):
    for name in REAL_FILES:
        Path(Path(name).name).symlink_to(data / name)
    for page in PAGES:
        for number, example in enumerate(block for block in blocks(page) if "kirc" in block[1]):
            run([example])
            Path("rank").rename(f"rank{number}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"\W+", "-", text.lower()).strip("-") for text in headings]


def test_the_reference_names_everything_public():
    named = re.findall(r"`ms\.(\w+)`", (ROOT / "docs" / "reference.md").read_text())
    assert set(named) == set(ms.__all__)


def test_the_study_page_explains_every_key():
    table = (ROOT / "docs" / "study.md").read_text().partition("## The keys of a cohort")[2]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    keys = {"expression", "samples", "role", *options_of(LoadOptions)}
    assert set(re.findall(r"`(\w+)`", first_cells)) == keys


@pytest.mark.parametrize("name", [name for name in ms.__all__ if name != "plot"])
def test_help_documents_every_parameter(name):
    public = getattr(ms, name)
    if not (inspect.isfunction(public) or hasattr(public, "get_params")):
        assert inspect.getdoc(public)
        return
    entries = re.findall(r"^([*\w, ]+?)(?: : .*)?$", inspect.getdoc(public), re.MULTILINE)
    documented = set(re.findall(r"\w+", " ".join(entries)))
    assert set(inspect.signature(public).parameters) <= documented
