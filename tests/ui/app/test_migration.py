"""Studies that the app of release 0.2.0 made of simulated cohorts open whole.

In `first`: a ranking (deleted), a pruning, and a fit with merged classes, a filter and a holdout.
In `second`: a validation of that panel; then its sheet was replaced; then a scoring. `empty` has
no files. The archive is what that release wrote, without one picture. Never change it.
"""

import json
import re
import tarfile
from pathlib import Path

import pytest

from mirsieve.study.file import read_study


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def old(started, tmp_path_factory):
    """The server, each study's address, and every file as it was."""
    place = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parent / "released/0.2.0.tar.xz") as archive:
        archive.extractall(place, filter="data")
    before = contents(place / "studies")
    with started(place / "studies") as server:
        links = re.findall(r'href="(/studies/(\w+)~\w+)"', server.ask("GET", "/").text)
        yield server, {name: address for address, name in links}, before


def test_no_file_is_lost_or_changed_and_every_result_opens(old):
    server, studies, before = old
    assert sorted(studies) == ["empty", "first", "second"]
    for path, content in before.items():
        if path.name == "analysis.json":
            assert json.loads(content).items() <= json.loads(path.read_bytes()).items()
            page = server.ask("GET", f"{studies[path.parts[-3]]}/results/{path.parts[-2]}/")
            assert (page.status, "Download all files" in page.text) == (200, True)
        elif path.name != ".mirsieve-study":
            assert path.read_bytes() == content
    assert "Add a file of measurements" in server.ask("GET", studies["empty"]).text


def test_the_last_choices_become_the_study_file(old):
    study = read_study(old[0].folder / "first/study.toml")
    assert study.cohorts["main"].options == {
        "label": "grade",
        "recode": ["normal=none", "tumour=low,high"],
        "where": "site=A,B",
    }
    assert study.options("prune") == {"cutoff": 0.4, "signed": True}
    assert study.options("fit").keys() == {"max_size", "permutations", "repeats", "holdout"}


def test_a_result_is_current_unless_its_files_were_replaced(old):
    server, studies, _ = old
    outdated = re.compile(r'class="plain outdated" id="result-(\d)"')
    first, second = (server.ask("GET", studies[name]).text for name in ("first", "second"))
    assert "tumour from normal" in first.partition('id="latest"')[2].partition("</section>")[0]
    assert outdated.findall(first) == ["2"]  # made before the outcome and the filter were chosen
    assert outdated.findall(second) == ["1"]
    assert "The choices have changed since. The files may have changed" in second
    assert "Scored 24 samples" in second.partition('id="latest"')[2].partition("</section>")[0]


def test_the_count_goes_on_from_where_it_stood(old):
    server, studies, _ = old
    assert "2 different analyses" in server.run(studies["first"])  # the same fit again
    assert (server.folder / "first/4-fit/panel.json").is_file()
    assert "3 different analyses" in server.run(studies["first"], analysis="rank")
