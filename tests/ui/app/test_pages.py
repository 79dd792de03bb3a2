"""What a study's page holds, without a browser; and that it always agrees with the command line."""

import json
import random
import re
from html import unescape
from html.parser import HTMLParser

import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.study.file import read_study
from mirsieve.ui.app.tasks import WITHHELD
from mirsieve.ui.cli import main
from mirsieve.ui.commands.catalogue import COMMANDS


def text_of(page, element):
    return " ".join(unescape(re.search(rf'id="{element}">([^<]*)', page)[1]).split())


def test_every_option_of_every_command_has_one_control_and_no_flag_is_named(server, files):
    study = server.new_study("controls", *files, label="diagnosis")
    for command in COMMANDS.values():
        page = server.edit(study, "command", value=command.name).text
        names = re.findall(r'id="control-(\w+)"', page)
        assert len(names) == len(set(names))
        assert not re.search(r"\s--[a-z]|`[a-z_]+=", page)
        assert set(command.options()) - set(names) <= {"samples", "derived_from", *WITHHELD}


def test_merged_classes_outlast_a_choice_that_makes_the_files_unreadable(server, files):
    study = server.new_study("unreadable", *files, label="grade")
    server.edit(study, "merge", name="low", value="high")
    page = server.edit(study, "set", name="id_column", value="absent").text
    assert 'id="preview"' not in page
    assert 'value="high" placeholder="left out" aria-label="Class of low"' in page


def test_a_page_cannot_run_choices_that_it_did_not_show(server, files):
    study = server.new_study("two-tabs", *files, label="diagnosis")
    stamp = re.search(r'data-stamp="(\w+)"', server.ask("GET", study).text)[1]
    server.choose(study, label="sex")
    reply = server.ask("POST", f"{study}/run", {"stamp": stamp})
    assert (reply.status, "changed elsewhere" in reply.text) == (422, True)


def test_a_cohort_serves_as_the_other_platform_under_any_name(server, files):
    study = server.new_study("platforms", *files, label="diagnosis", permutations=0, repeats=1)
    upload = server.upload(expression=files[0])
    server.edit(study, "add_cohort", name="array", value="validation", upload=upload)
    server.edit(study, "cohort", value="main")
    assert "Read the report" in server.run(study, platform="platforms/study.toml:array")
    server.edit(study, "rename_cohort", cohort="array", value="chip")
    assert 'platform = "chip"' in (server.folder / "platforms/study.toml").read_text()
    assert "Out of date" not in server.ask("GET", study).text
    assert "Out of date" in server.edit(study, "set", name="scale", value="linear").text
    assert server.edit(study, "remove_cohort").status == 200
    assert "platform" not in (server.folder / "platforms/study.toml").read_text()


def test_a_study_outlasts_another_whose_panel_it_names(server, files):
    lender = server.new_study("lender", *files, label="diagnosis", permutations=0, repeats=1)
    server.run(lender)
    study = server.new_study("borrower", *files, label="diagnosis", analysis="benchmark")
    server.edit(study, "signature", value="lender/1-fit")
    server.run(study)
    assert "was used by analysis 1 of borrower" in server.ask("GET", "/").text
    server.ask("DELETE", lender)
    page = server.ask("GET", study).text
    assert ("It has been deleted" in page, "Out of date" in page) == (True, True)
    assert server.edit(study, "signature", value="lender/1-fit", on=False).status == 200


class Edits(HTMLParser):
    """Every edit that a page's buttons, lists and boxes can send."""

    def __init__(self, page):
        super().__init__()
        self.edits, self.list = [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        edit = json.loads(attributes.get("data-edit", "null"))
        if tag == "select":
            self.list = edit, attributes.get("data-field", "value")
        elif tag == "option" and self.list:
            (edit, field), value = self.list, json.loads(attributes["value"])
            self.edits.append(edit | ((value or {}) if field == "*" else {field: value}))
        elif edit and attributes.get("type") == "checkbox":
            is_on = "checked" not in attributes
            self.edits.append(edit | {"on" if "value" in edit else "value": is_on})
        elif edit and tag == "button":
            self.edits.append(edit)
        elif edit and edit["action"] == "merge":
            self.edits += [edit | {"value": name} for name in ("", "cases", "others")]
        elif edit and edit["action"] == "filter":
            self.edits += [edit | {"value": limit} for limit in ("", "60", "sixty")]

    def handle_endtag(self, tag):
        if tag == "select":
            self.list = None


def random_edit(page, rng):
    """Each action is as likely as another, and the options that matter most come most often."""
    usual = ("label", "recode", "group", "positive", "scale", "time", "event", "quantity")
    by_action = {}
    for edit in Edits(page).edits:
        if edit["action"] in ("set", "tick") and edit["name"] not in usual and rng.random() > 0.1:
            continue
        if edit["action"] not in ("remove_file", "remove_cohort"):
            by_action.setdefault(edit["action"], []).append(edit)
    return rng.choice(by_action[rng.choice(sorted(by_action))])


@pytest.mark.parametrize("seed", range(3))
def test_after_any_actions_the_page_agrees_with_the_command_line(
    server, files, truth, seed, tmp_path, monkeypatch, capsys
):
    rng, name = random.Random(seed), f"walk-{seed}"
    study = server.new_study(name, *files, label="grade")
    other = truth.draw((12, 12), seed=seed)
    other.counts.to_csv(tmp_path / "other.csv")
    other.sheet.to_csv(tmp_path / "other sheet.csv")
    upload = server.upload(expression=tmp_path / "other.csv", samples=tmp_path / "other sheet.csv")
    server.edit(study, "add_cohort", name="other", value="validation", upload=upload)
    server.edit(study, "cohort", value="main")
    monkeypatch.chdir(server.folder)
    page, seen = server.ask("GET", study).text, set()

    for step in range(40):
        chance = rng.random()
        if chance < 0.06:  # another sheet takes the place of the cohort's
            for edit in Edits(page).edits:
                if edit["action"] == "remove_file" and edit["name"] == "samples":
                    server.edit(study, **edit)
            is_main = 'data-cohort="main"' in page
            sheet = pd.read_csv(files[1] if is_main else tmp_path / "other sheet.csv")
            sheet.sample(frac=0.95, random_state=step).to_csv(tmp_path / "new.csv", index=False)
            edit = {"action": "add_files", "upload": server.upload(samples=tmp_path / "new.csv")}
        elif chance < 0.12:
            ids = rng.choice(["", "S003", "S004, S009"])
            edit = {"action": "type", "name": "leave_out", "value": ids}
        else:
            edit = random_edit(page, rng)
        reply = server.edit(study, **edit, command="prune")
        assert reply.status in (200, 422), edit
        server.choose(study, analysis="prune")
        page = server.run(study) if chance > 0.75 else server.ask("GET", study).text
        assert "fault in mirsieve" not in page, edit

        cohort = re.search(r'data-cohort="(\w+)"', page)[1]
        out, alone = tmp_path / str(step), f"{name}/study.toml:{cohort}"
        is_stacked = read_study(f"{name}/study.toml").names("development") == ["main", "other"]
        status = main(["prune", f"{name}/study.toml" if is_stacked else alone, "--out", str(out)])
        printed, refusal = (" ".join(text.split()) for text in capsys.readouterr())
        if 'id="preview"' not in page:
            with pytest.raises(ms.InputError):
                ms.load(alone)
        else:
            assert text_of(page, "in-brief") == ms.load(alone).in_brief(), edit
            if status != 0:  # it is read, but cannot be pruned
                page = server.run(study)
                assert 'role="alert"' in page if is_stacked else refusal[:40] in unescape(page)
            elif not is_stacked:
                assert f"Read {text_of(page, 'in-brief')}." in printed, edit
        shown = re.search(r'href="[^"]*/results/([\w-]+)/">See the results', page)
        if shown:  # as current, so the command line must make the same now
            kept = server.folder / name / shown[1] / "pruning.csv"
            assert kept.read_bytes() == (out / "pruning.csv").read_bytes(), edit
        seen.add("current" if shown else "outdated" if 'id="outdated"' in page else "none")
    assert {"current", "outdated"} <= seen
