"""What a study's page holds, without a browser."""

import re
from contextlib import suppress

import pandas as pd
from mirsieve.ui.app.choices import read_choices
from werkzeug.datastructures import MultiDict

from mirsieve.core.errors import InputError
from mirsieve.core.options import analyses
from mirsieve.ui.app.guards import Guard
from mirsieve.ui.app.runs import RUNS, Run
from mirsieve.ui.app.site import make_site
from mirsieve.ui.app.studies import new_study
from mirsieve.ui.app.tasks import WITHHELD
from mirsieve.ui.app.tried import n_tried, trying
from mirsieve.ui.commands.catalogue import COMMANDS


def test_every_option_of_every_command_has_one_control_and_no_flag_is_named(server, files):
    study = server.new_study("controls", *files)
    for command in COMMANDS.values():
        found = set()
        for outcome in ("classes", "survival", "quantity"):
            address = f"{study}?analysis={command.name}&outcome={outcome}&label=diagnosis"
            page = server.ask("GET", address).text
            names = re.findall(r'id="control-(\w+)"', page)
            assert len(names) == len(set(names))
            assert not re.search(r"\s--[a-z]|`[a-z_]+=", page)
            found |= set(names)
        assert set(command.options()) - found <= {"samples", *WITHHELD}


def test_a_sample_that_stops_the_reading_can_be_left_out(server, files):
    pd.read_csv(files[0], index_col=0).assign(S001=0).to_csv(files[0])
    study = server.new_study("empty sample", *files)
    page = server.ask("GET", study).text
    assert re.search(r'<section id="filters">.*role="alert">[^<]*S001', page, re.DOTALL)
    page = server.ask("GET", f"{study}?leave_out=S001").text
    assert 'id="preview"' in page
    assert 'role="alert"' not in page


def test_merged_classes_outlast_a_choice_that_makes_the_files_unreadable(server, files):
    study = server.new_study("unreadable", *files)
    page = server.ask("GET", f"{study}?label=grade&class:low=cancer&id_column=absent").text
    assert 'id="preview"' not in page
    assert 'name="class:low" value="cancer"' in page


def test_a_run_that_ends_while_its_page_is_drawn_is_still_watched(tmp_path, monkeypatch):
    def end_meanwhile(_study):
        run.error = InputError("Mend `only=`.")
        return 0

    monkeypatch.chdir(tmp_path)
    study, guard = new_study("a"), Guard(1)
    run = Run(study, read_choices(study, MultiDict()).analysis, [])
    monkeypatch.setitem(RUNS, run.name, run)
    monkeypatch.setattr(analyses, "n_tried", end_meanwhile)
    client = make_site(guard).test_client()
    client.get(f"/?{guard.address().partition('?')[2]}")
    first, second = (client.get(f"/studies/a?run={run.name}").text for _ in range(2))
    assert 'id="working"' in first
    assert "Mend “Only these”." in second


def test_an_analysis_counts_once_for_the_same_content_and_not_if_it_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, copy, other = studies = [new_study(name) for name in "abc"]
    for study, content in zip(studies, ["same", "same", "other"], strict=True):
        (study.path / "measurements").mkdir()
        (study.path / "measurements" / f"{study.name}.csv").write_text(content)

    def count(study, fails=False, **form):
        analysis = read_choices(study, MultiDict(form)).analysis
        with suppress(ZeroDivisionError), trying(study, analysis) as number:
            return number / 0 if fails else number

    assert [count(first), count(first), count(first, seed="1"), count(copy)] == [1, 1, 2, 2]
    count(first, fails=True, seed="2")
    count(first, fails=True, seed="1")
    assert count(first, analysis="explore") is None
    assert (n_tried(copy), n_tried(other)) == (2, 0)
