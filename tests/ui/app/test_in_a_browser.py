"""The app as its user meets it, in Chromium."""

import copy
import json
import os
import re
import shlex
import shutil
import signal
import sys
import threading
import time
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.study.file import read_study
from mirsieve.ui.cli import main

expect = pytest.importorskip("playwright.sync_api").expect
QUICK = {"label": "diagnosis", "columns": {"grade": "disease"}, "permutations": 19, "repeats": 1}
ENDLESS = QUICK | {"permutations": 200_000}
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="workers are found through /proc")
A_FLAG_OR_KEYWORD = re.compile(r"(?<!\S)--[a-z]|`[a-z_]+=")


def give(page, expression, samples=None, title=""):
    page.wait_for_selector("main:not([inert]) #gathering")
    page.get_by_label("Measurements: choose files").set_input_files(expression)
    if samples:
        page.get_by_label("Sample sheet: choose files").set_input_files(samples)
    page.locator("[name=title]").fill(title)
    page.get_by_role("button", name="Read my files").click()
    settled(page)


def settled(page):
    page.wait_for_selector("#editor:not([aria-busy])")
    return page


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.blur()
    return settled(page)


def pick(page, selector, words):
    """Choose the entry of a list that starts with these words."""
    entry = page.locator(f"{selector} option", has_text=re.compile(f"^{re.escape(words)}")).first
    page.select_option(selector, entry.get_attribute("value"))
    return settled(page)


def propose(page, title):
    page.locator(".proposals button", has_text=title).first.click()
    return settled(page)


def run(page):
    """Press the button, and wait for one more result."""
    before = settled(page).locator("#history li").count()
    page.click("#start")
    failed = page.locator("#failure.failed, #not-run")
    expect(settled(page).locator("#history li").nth(before).or_(failed)).to_be_visible()
    assert not failed.count(), page.locator("[role=alert]").all_inner_texts()
    return settled(page).inner_text("#latest")


def summary(server, result):
    return json.loads((server.folder / result / "summary.json").read_text())


def another_cohort(truth, folder, size=15):
    new = truth.draw((size, size), seed=99)
    new.counts.to_csv(folder / "new.csv")
    new.sheet.to_csv(folder / "new sheet.csv")
    return folder / "new.csv", folder / "new sheet.csv"


def test_from_files_to_the_panel_that_the_command_line_and_python_find(
    page, server, files, tmp_path, monkeypatch
):
    give(page, *files, title="whole way")
    assert "Joined" in page.inner_text("#control-id_column")
    assert "grouped by" in page.inner_text("#control-group")
    propose(page, "diagnosis")
    page.get_by_label("Largest panel").fill("4")
    page.click("#more summary")
    page.get_by_label("Shuffles").fill("19")
    page.get_by_label("Repeats", exact=True).fill("1")
    assert "may only reflect grade" in run(page)
    page.locator("#asked-grade button", has_text="Describes the outcome").click()
    expect(page.locator("#outdated")).to_be_visible()
    assert "tumour from normal" in run(page)

    page.reload()
    page.get_by_role("link", name="Read the report").click()
    expect(page.locator("#report")).to_contain_text("tumour from normal")
    assert not A_FLAG_OR_KEYWORD.search(page.inner_text("#report").replace("--out", ""))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all files").click()
    archive = zipfile.ZipFile(download.value.path())
    panel = archive.read("2-fit/panel.json")
    assert "2-fit/training_samples.npz" in archive.namelist()

    options = "--label diagnosis --columns grade=disease --max-size 4 --permutations 19 --repeats 1"
    typed = ["fit", str(files[0]), "--samples", str(files[1]), *options.split()]
    assert main([*typed, "--out", str(tmp_path / "typed")]) == 0
    assert (tmp_path / "typed/panel.json").read_bytes() == panel

    shutil.copytree(server.folder / "whole-way", tmp_path / "whole-way")
    monkeypatch.chdir(tmp_path)
    exec(page.text_content("#as-python"), {})
    assert (tmp_path / "results/panel.json").read_bytes() == panel
    shutil.rmtree("results")
    assert main(shlex.split(page.text_content("#as-command"))[1:]) == 0
    assert (tmp_path / "results/panel.json").read_bytes() == panel

    page.emulate_media(media="print")
    expect(page.locator(".toolbar")).to_be_hidden()
    expect(page.locator("#report .methods").first).to_be_visible()


def test_what_is_left_out_and_blanked_is_what_runs(page, server, files):
    counts, sheet = pd.read_csv(files[0], index_col=0), pd.read_csv(files[1], index_col=0)
    counts.assign(S005=0).to_csv(files[0])
    page.goto(server.home + server.new_study("blanked", *files, permutations=0, repeats=1))
    expect(page.locator("#control-leave_out [role=alert]")).to_contain_text("S005")
    page.get_by_role("button", name="Leave out: S005").click()
    pick(settled(page), "#option-label", "grade").click("#merging summary")
    enter(page, "Class of low", "")
    sizes = sheet.drop("S005")["grade"].value_counts().drop("low")
    header = page.inner_text("#in-brief")
    assert header.startswith(f"{sizes.sum()} samples")
    assert "low" not in header
    run(page)
    scored = pd.read_csv(server.folder / "blanked/1-fit/predictions.csv", index_col=0)
    assert sheet["grade"][scored.index].value_counts().to_dict() == sizes.to_dict()


def test_a_result_is_tied_to_the_content_of_its_files(page, server, files, tmp_path):
    page.goto(server.home + server.new_study("replaced", *files, **QUICK))
    run(page)
    sheet = pd.read_csv(files[1])
    (tmp_path / "next").mkdir()
    sheet.assign(diagnosis=sheet["diagnosis"].to_numpy()[::-1]).to_csv(
        tmp_path / "next/sheet.csv", index=False
    )
    for path, is_current in ((tmp_path / "next/sheet.csv", False), (files[1], True)):
        page.get_by_role("button", name="Remove sheet.csv").click()
        settled(page).get_by_label("Sample sheet: add files").set_input_files(path)
        expect(page.locator("#shelf-samples")).to_contain_text("sheet.csv")
        assert ("tumour from normal" in settled(page).inner_text("#latest")) == is_current
        assert ("The files have changed" in page.inner_text("#result-1")) != is_current
    assert "sheet.csv? 1 result of this cohort will be out of date" in page.confirmed[0]


def test_a_later_study_of_the_same_name_is_another(page, server, files, truth, tmp_path):
    first = server.new_study("namesake", *files, **QUICK)
    server.run(first)
    other = server.new_study("validating", *another_cohort(truth, tmp_path), analysis="validate")
    server.edit(other, "panel", value="namesake/1-fit")
    assert "Out of date" not in server.run(other)
    old_tab = page.context.new_page()
    old_tab.goto(f"{server.home}{first}/results/1-fit/")
    page.reload()
    page.get_by_role("button", name="Delete namesake").click()
    expect(page.get_by_role("link", name="namesake")).to_have_count(0)
    assert re.search("namesake.* 1 result.*analysis 1 of validating", page.confirmed[0])

    server.run(server.new_study("namesake", *files, **QUICK, max_size=1))
    page.goto(server.home + other)
    assert "The panel has changed" in page.inner_text("#result-1")
    expect(page.locator("#panel-gone")).to_be_visible()
    old_tab.on("dialog", lambda dialog: dialog.accept())
    old_tab.get_by_role("button", name="Delete").click()
    expect(old_tab.locator("#notice")).to_contain_text("deleted")
    assert server.ask("GET", f"{first}/results/1-fit/panel.json").status == 404
    assert (server.folder / "namesake/1-fit/panel.json").exists()


def test_a_doubtful_guess_of_patients_can_be_accepted(page, server, files):
    counts = pd.read_csv(files[0], index_col=0)
    sheet = pd.read_csv(files[1], index_col=0).drop_duplicates("patient")[:40]
    ids = [f"{day}_{person}" for day in ("Day2", "Day9") for person in range(20)]
    counts[sheet.index].set_axis(ids, axis=1).to_csv(files[0])
    sheet[["diagnosis"]].set_axis(ids).to_csv(files[1], index_label="sample")
    page.goto(server.home + server.new_study("doubtful", *files, label="diagnosis"))
    answers = page.locator("#attention #control-group button")
    assert [words.split(",")[0] for words in answers.all_inner_texts()] == ["Yes", "No"]
    answers.first.click()
    expect(page.locator("#in-brief")).to_contain_text("40 samples of 20 patients")


def test_overruling_the_evidence_of_patients_shows_in_the_verdict(page, server, files):
    counts = pd.read_csv(files[0], index_col=0).iloc[:, :40]
    people = np.repeat(range(20), 2)
    rng = np.random.default_rng(0)
    twice = counts.iloc[:, people * 2].to_numpy() * rng.lognormal(0, 0.3, counts.shape)
    pd.DataFrame(twice.round().astype(int), counts.index, counts.columns).to_csv(files[0])
    sheet = {"code": [f"K{person}" for person in people], "diagnosis": np.repeat(["a", "b"], 20)}
    pd.DataFrame(sheet, index=counts.columns.rename("sample")).to_csv(files[1])
    page.goto(server.home + server.new_study("patients", *files, **QUICK | {"columns": None}))
    expect(page.locator("#in-brief")).to_contain_text("40 samples of 20 patients")
    pick(page, "#option-group", "All are independent")
    assert re.search("independent.*'code'|'code'.*independent", run(page), re.DOTALL)


def test_a_refused_value_is_not_offered_again(page, server, files):
    pd.read_csv(files[0], index_col=0).sub(50.5).to_csv(files[0])
    page.goto(server.home + server.new_study("refused", *files, scale="counts"))
    offered = page.locator("#control-scale .answers button").all_inner_texts()
    assert offered
    assert "Scale: Read counts" not in offered


def test_a_few_samples_to_score_are_shown_as_they_will_be_read(page, server, files, tmp_path):
    cts = 38 - np.log2(pd.read_csv(files[0], index_col=0) + 8)
    cts.to_csv(files[0])
    study = server.new_study("cts", *files, **QUICK, scale="ct")
    server.run(study)
    cts.iloc[:, :6].add_prefix("new").add(0.1).to_csv(tmp_path / "six.csv")
    page.goto(f"{server.home}{study}/results/1-fit/")
    page.get_by_role("button", name="Score samples").click()
    give(page, tmp_path / "six.csv")
    pick(page, "#option-analysis", "Score samples")
    header = page.inner_text("#in-brief")
    assert "(ct)" in header
    run(page)
    page.get_by_role("link", name="See the results").click()
    expect(page.locator(".lead")).to_have_text(header)


def test_choices_outlast_other_analyses_tabs_cohorts_and_reopening(
    page, server, files, truth, tmp_path
):
    page.goto(server.home + server.new_study("kept", *files, permutations=0, repeats=1))
    pick(page, "#option-label", "grade").click("#merging summary")
    for value, name in (("low", "tumour"), ("high", "tumour"), ("none", "normal")):
        enter(page, f"Class of {value}", name)
    pick(page, "#option-where", "A (").get_by_role("checkbox", name=re.compile("^B")).check()
    settled(page).click("#more summary")
    enter(page, "Hold out", "25%")
    enter(page, "Target sensitivity", "0,9")
    run(page)
    enter(page, "Largest panel", "2")
    run(page)
    header = page.inner_text("#in-brief")
    page.get_by_text("Survival", exact=True).click()
    propose(page, "vital_status").get_by_text("Classes", exact=True).first.click()
    pick(page, "#option-label", "grade").get_by_text("Survival", exact=True).click()

    page.get_by_role("link", name="Add a cohort").click()
    give(page, *another_cohort(truth, tmp_path), title="abroad")
    assert page.inner_text("#in-brief").endswith("diagnosis: normal 15, tumour 15")
    pick(page, "#option-panel", "kept, analysis 1")
    for analysis in ("Plan a validation", "Rank the", "Validate a panel"):
        pick(page, "#option-analysis", analysis)
    assert page.input_value("#option-panel") == '"kept/1-fit"'
    assert "AUC" in run(page)
    assert len(pd.read_csv(server.folder / "kept/3-validate/predictions.csv")) == 30

    page.goto(server.home)
    page.get_by_role("link", name="kept", exact=True).click()
    page.click("#cohort-main")
    expect(page.locator("#in-brief")).to_have_text(header)
    fields = ("Hold out", "Target sensitivity", "Largest panel")
    assert [page.get_by_label(name).input_value() for name in fields] == ["0.25", "0.9", "2"]
    assert "Out of date" not in page.inner_text("#latest")


def test_no_file_is_lost_replaced_or_half_there(page, server, files, tmp_path):
    counts = pd.read_csv(files[0], index_col=0)
    for name, columns in (("a", counts.columns[:20]), ("b", counts.columns[20:40])):
        (tmp_path / name).mkdir()
        counts[columns].to_csv(tmp_path / name / "counts.csv")
    counts.iloc[:, 40:].to_csv(tmp_path / ".RData")
    page.get_by_label("Measurements: choose files").set_input_files(tmp_path / "a/counts.csv")
    give(page, tmp_path / "b/counts.csv", title="runs")
    assert page.inner_text("#in-brief").startswith("40 samples")
    page.get_by_label("Measurements: add files").set_input_files(tmp_path / ".RData")
    expect(page.locator("#in-brief")).to_contain_text(f"{counts.shape[1]} samples")

    before = sorted((server.folder / "runs").rglob("*"))
    page.route("**/uploads/**sheet.csv", lambda _: None)  # the second file never arrives
    with page.expect_request("**/uploads/**sheet.csv"):
        page.get_by_label("Measurements: add files").set_input_files(files)
    page.reload()
    assert page.locator("#shelf-expression li").count() == 3
    assert sorted((server.folder / "runs").rglob("*")) == before


def children(pid):
    listings = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listing in listings for child in listing.read_text().split()]


def workers(server):
    """They are copies of a process that the server starts."""
    return [worker for child in children(server.pid) for worker in children(child)]


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def falls_idle(server):
    """Whether, long before an endless fit could end, half a second passes without any work."""
    for _ in range(40):
        with suppress(OSError):  # a process ended while it was looked at
            before = {pid: cpu_seconds(pid) for pid in workers(server)}
            time.sleep(0.5)
            if before and before == {pid: cpu_seconds(pid) for pid in workers(server)}:
                return True
    return False


@contextmanager
def paused(server):
    """So that a short analysis cannot end before it is cancelled."""
    pids = workers(server)
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in set(pids) & set(workers(server)):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def start_and_cancel(page, stage="Shuffl"):
    page.dblclick("#start")
    expect(page.locator("#stage")).to_contain_text(stage)
    expect(page.locator("#elapsed")).to_contain_text(re.compile(r"\d s"))
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#cancelled")).to_be_visible()


@ON_LINUX
def test_cancelling_frees_the_processor_and_the_slot_for_a_fit(page, server, files):
    page.goto(server.home + server.new_study("cancelled", *files, **ENDLESS))
    for _ in range(3):  # more than there are slots
        start_and_cancel(page)
    assert falls_idle(server)
    page.click("#more summary")
    assert "tumour from normal" in run(enter(page, "Shuffles", "19"))
    assert page.locator(".tried").count() == 0
    folders = [path.name for path in (server.folder / "cancelled").iterdir() if path.is_dir()]
    assert sorted(folders) == ["1-fit", "measurements", "sheets"]


@ON_LINUX
def test_the_count_takes_in_a_rerun_and_nothing_cancelled_failed_or_unchanged(page, server, files):
    study = server.new_study("fishing", *files, **QUICK, analysis="fit")
    server.run(study, analysis="rank")
    assert server.ask("DELETE", f"{study}/results/1-rank/").status == 200
    server.choose(study, analysis="fit", permutations=39)
    page.goto(server.home + study)
    with paused(server):
        start_and_cancel(page, "Getting ready")
    assert page.locator(".tried").count() == 0
    run(page)
    assert "2 different analyses" in page.inner_text("#history")
    assert re.search(r"\b2 analyses", summary(server, "fishing/2-fit")["methods"])
    assert "That did not run" in server.run(study, only=["miR-0"])
    assert "3 different" in server.run(study, only=None, permutations=19)
    assert "3 different" in server.run(study, scale="counts", group="patient", folds=5)
    assert re.search(r"\b3 analyses", summary(server, "fishing/4-fit")["methods"])


def test_a_run_is_found_again_and_is_said_to_be_lost_after_a_restart(
    page, started, files, tmp_path
):
    with started(tmp_path / "studies") as server:
        study = server.new_study("lost", *files, **ENDLESS)
        server.start(study)
        server.wait_for_stage(study, "Shuffl")
        page.goto(server.address)
        assert "Running" in page.inner_text(".history")
        page.get_by_role("link", name="lost").click()
        expect(page.locator("#stage")).to_contain_text("Shuffl")
    expect(page.locator("#notice")).to_contain_text("was running is lost")
    with started(tmp_path / "studies", server.port) as again:
        assert again.ask("GET", "/", Cookie=server.credentials["Cookie"]).status == 403
        page.context.new_page().goto(again.address)
        expect(page.locator("#lost")).to_contain_text("Find a panel")


def test_any_heading_or_value_can_be_picked_and_counts_follow(page, server, files):
    sheet = pd.read_csv(files[1])
    rich = {
        "Smoker (0=no, 1=yes)": np.arange(len(sheet)) % 2,
        "Tumour\nsize": sheet["grade"].map({"none": "<b>0", "low": "1, or 2", "high": ">=3"}),
        "years": np.arange(len(sheet)) + 30,
    }
    sheet = sheet.assign(**rich)
    sheet.to_csv(files[1], index=False)
    page.goto(server.home + server.new_study("rich", *files))
    pick(page, "#option-label", "Tumour").click("#merging summary")
    enter(page, "Class of >=3", "1, or 2")
    pick(page, "#option-where", "years")
    enter(page, "years from", "40")
    pick(page, "#option-where", "1 (")
    kept = sheet[(sheet["years"] >= 40) & (sheet["Smoker (0=no, 1=yes)"] == 1)]
    sizes = kept["grade"].value_counts()
    assert page.inner_text("#in-brief").startswith(f"{len(kept)} samples")
    assert f"1, or 2 {sizes['low'] + sizes['high']}" in page.inner_text("#in-brief")
    assert page.locator(".merges tr", has_text=">=3").inner_text().split()[1] == str(sizes["high"])
    assert page.locator(".chip:has(:checked) .quiet").inner_text() == str(len(kept))
    assert page.locator("#in-brief b, .merges b").count() == 0


def test_a_table_is_described_by_pointing_at_it(page, server, files):
    counts = pd.read_csv(files[0], index_col=0)
    table = counts.assign(x=counts.iloc[:, 0] + 7)[["x", *counts.columns]].to_csv()
    lots = ",".join(["lot", *(f"L{number}" for number in range(counts.shape[1] + 1))])
    files[0].write_text(f"{lots}\n{table}")
    page.goto(server.home + server.new_study("pointed", *files))
    page.get_by_role("button", name="Describe counts.csv").click()
    page.get_by_role("button", name="Row 2 is the header").click()
    pick(settled(page), "#column-1", "miRNA names")
    pick(page, "#column-2", "Skip")
    assert page.inner_text("#in-brief").startswith(f"{counts.shape[1]} samples")
    layout = read_study(server.folder / "pointed/study.toml").cohorts["main"].keys["layout"]
    assert layout.items() >= {"header_row": 2, "mirna_column": 1, "skip": [2]}.items()


def test_an_ambiguous_file_becomes_questions(page, files, tmp_path):
    counts = pd.read_csv(files[0], index_col=0)
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, n_mirnas in (("plasma", 40), ("serum", 30)):
            (30 - np.log2(counts[:n_mirnas] + 50) / 2).to_excel(book, sheet_name=name)
    give(page, tmp_path / "book.xlsx", files[1])
    assert not A_FLAG_OR_KEYWORD.search(page.inner_text("main"))
    page.locator("#attention .answers button", has_text="serum").last.click()
    pick(settled(page), "#option-scale", "Ct")
    expect(page.locator("#in-brief")).to_contain_text("30 miRNAs (ct)")


def test_a_failure_is_shown_beside_its_control_and_loses_nothing(page, server, files):
    page.goto(server.home + server.new_study("failing", *files, **QUICK, only=["miR-0"]))
    page.get_by_label("Largest panel").fill("five")
    page.click("#start")
    expect(page.locator("#control-max_size [role=alert]")).to_be_in_viewport()
    assert settled(page).locator("#working, #not-run").count() == 0
    enter(page, "Largest panel", "5").click("#start")
    expect(page.locator("#control-only [role=alert]")).to_be_in_viewport()
    expect(page.get_by_label("Only these")).to_be_focused()
    assert not A_FLAG_OR_KEYWORD.search(page.inner_text("main"))
    assert page.get_by_label("Largest panel").input_value() == "5"
    page.get_by_label("Only these").fill("")
    page.click("#start", delay=400)  # the error goes while the button is down
    expect(page.locator("#latest")).to_contain_text("tumour from normal")


def test_survival_is_fitted_on_a_phone_and_panels_are_uploaded(page, server, files):
    page.set_viewport_size({"width": 390, "height": 800})
    study = server.new_study("phone", *files, permutations=0, repeats=1)
    page.goto(server.home + study)
    page.get_by_text("Survival", exact=True).click()
    assert "C-index" in run(propose(page, "vital_status"))
    pick(page, "#option-analysis", "Plan a validation")
    assert page.locator("#option-panel").bounding_box()["width"] > 250
    made = [server.folder / "phone/1-fit" / name for name in ("panel.json", "training_samples.npz")]
    for shelf in ("other", "other-2"):
        page.get_by_label("Panel: upload").set_input_files(made)
        expect(page.locator("#option-panel")).to_have_value(f'"phone/{shelf}/panel.json"')
    assert re.search(r"\d+ patients", run(page))
    for address in (study, f"{study}/results/1-fit/", "/"):
        page.goto(server.home + address)
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_folder_is_added_and_one_file_taken_out_and_text_stays_text(page, files, tmp_path):
    markup = "<img src=x onerror=alert(1)>'\""
    folder = tmp_path / "run <b>1"
    folder.mkdir()
    for name, counts in pd.read_csv(files[0], index_col=0).iloc[:, :9].items():
        counts.to_csv(folder / f"{name}.txt", sep="\t", header=False)
    sheet = pd.read_csv(files[1]).head(8).assign(**{markup: [markup, "<i>plain"] * 4})
    sheet.to_csv(files[1], index=False)
    give(page, *files)
    page.get_by_role("button", name="Remove counts.csv").click()
    settled(page).get_by_label("Measurements: add a folder").set_input_files(folder)
    page.get_by_text("9 files", exact=True).click()
    page.get_by_role("button", name="Remove S009.txt").click()
    assert settled(page).inner_text("#in-brief").startswith("8 samples")
    assert f"{markup} 4" in propose(page, markup).inner_text("#in-brief")
    assert page.locator("main img, main i").count() == 0


def add_cohort(page, truth, folder, name, role, seed, **renamed):
    new = truth.draw((15, 15), seed=seed)
    new.counts.add_prefix(name, axis=0).to_csv(folder / f"{name}.csv")
    sheet = new.sheet.drop(columns="patient").add_prefix(name, axis=0).replace(renamed)
    sheet.to_csv(folder / f"{name} sheet.csv")
    page.get_by_role("link", name="+ Add a cohort").click()
    page.check(f"[name=role][value={role}]")
    give(page, folder / f"{name}.csv", folder / f"{name} sheet.csv")


def test_a_new_cohort_opens_on_the_kind_of_outcome_of_the_first(
    page, server, files, truth, tmp_path
):
    page.goto(server.home + server.new_study("follow-up", *files))
    page.get_by_text("Survival", exact=True).click()
    add_cohort(propose(page, "vital_status"), truth, tmp_path, "abroad", "validation", seed=5)
    assert page.is_checked("[name=outcome][value=survival]")


def paste(page, name, formula):
    page.locator("#typing").evaluate("part => part.open = true")
    page.get_by_label("Name of the signature").fill(name)
    page.get_by_label("Formula or list of miRNAs").fill(formula)
    page.get_by_role("button", name="Add this signature").click()
    return settled(page)


@pytest.fixture
def real_names(truth):
    """The population with names that a formula can hold."""
    renamed = copy.copy(truth)
    renamed.mirnas = [name.replace("sim-", "hsa-") for name in truth.mirnas]
    renamed.markers = [name.replace("sim-", "") for name in truth.markers]
    return renamed


def test_several_cohorts_go_from_a_question_between_them_to_a_manuscript(
    page, server, real_names, tmp_path
):
    files = another_cohort(real_names, tmp_path)
    options = {"label": "diagnosis", "permutations": 19, "repeats": 1, "max_size": 3}
    page.goto(server.home + server.new_study("paper", *files, **options))
    add_cohort(page, real_names, tmp_path, "leeds", "development", 1, normal="x", tumour="y")
    page.click("#cohort-main")
    settled(page).get_by_label("Name of the cohort").fill("york")
    page.click("#cohort-leeds")  # while the new name is on its way
    expect(settled(page).locator("#cohort-leeds")).to_have_attribute("aria-pressed", "true")
    page.click("#cohort-york")
    settled(page).click("#start")
    expect(page.locator("#control-label [role=alert]")).to_contain_text("Choose what to predict")
    expect(page.locator("#cohort-leeds")).to_have_attribute("aria-pressed", "true")
    propose(page, "diagnosis").click("#cohort-york")
    pick(settled(page), "#option-analysis", "Rank the").click("#start")
    page.locator("#failure .answers button").first.click()
    expect(page.locator("#in-brief")).to_contain_text("normal 15, tumour 15")
    run(page)
    ranking = pd.read_csv(server.folder / "paper/1-rank/ranking.csv")
    assert all(any(name in column for column in ranking) for name in ("york", "leeds"))

    add_cohort(page, real_names, tmp_path, "oslo", "validation", 2)
    assert page.inner_text("#in-brief").endswith("diagnosis: normal 15, tumour 15")
    pick(page, "#option-analysis", "Write the manuscript")
    paste(page, "Theirs", f"2 × {real_names.markers[0]} − 0.5 × miR-1-5p")  # noqa: RUF001
    assert "oslo" in run(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the manuscript").click()
    paper = zipfile.ZipFile(download.value.path()).read("word/document.xml").decode()
    assert all(name in paper for name in ("york", "leeds", "oslo", "Theirs"))
    assert "max_size = 3" in (server.folder / "paper/2-run/choices.toml").read_text()
    assert "2 different analyses" in page.inner_text("#history")


def test_signatures_are_pasted_or_uploaded_and_benchmarked_as_on_the_command_line(
    page, server, real_names, tmp_path, monkeypatch
):
    files, (first, second, *_) = another_cohort(real_names, tmp_path), real_names.markers
    page.goto(server.home + server.new_study("rivals", *files, label="diagnosis"))
    add_cohort(page, real_names, tmp_path, "oslo", "validation", 2)
    paste(page, "Mine", f"{first} + 2 * age")
    expect(page.locator("#control-panel [role=alert]")).to_contain_text("'age'")
    paste(page, "Mine", f"{first} / {second}")
    assert (
        page.inner_text("#formula")
        == ms.read_signatures(f"{first} / {second}")["signature"].formula()
    )
    assert "random" in run(page)

    pick(page, "#option-analysis", "Benchmark")
    table = f"signature,mirna,coefficient\nA,{first},2\nA,{second},1\nB,{second},3\nC,{first},2"
    (tmp_path / "table.csv").write_text(table)
    page.get_by_label("Signatures: upload").set_input_files(tmp_path / "table.csv")
    for name in "AC":
        page.get_by_label(f"{name} was derived from main").check()
    settled(page).get_by_role("button", name="Remove C", exact=True).click()
    pick(settled(page), "#option-signature", "Signature: Mine")
    enter(page, "Name of the cohort", "bergen")
    assert page.locator(".compared b").all_inner_texts() == ["A", "B", "Mine"]
    assert "Out of date" not in page.inner_text("#result-1")  # its cohort was only renamed
    run(page)
    monkeypatch.chdir(server.folder)
    assert read_study("rivals/study.toml").options("benchmark")["derived_from"] == {"A": ["main"]}
    assert main(["benchmark", "rivals/study.toml", "--out", str(tmp_path / "typed")]) == 0
    made = Path("rivals/2-benchmark/predictions.csv").read_bytes()
    assert made == (tmp_path / "typed/predictions.csv").read_bytes()
    page.get_by_role("button", name="Remove B", exact=True).click()
    expect(page.locator("#outdated")).to_be_visible()


def test_a_double_click_makes_one_demo(page, server):
    page.get_by_role("button", name="Try a simulated cohort").dblclick()
    expect(page.locator("#in-brief")).to_contain_text("diagnosis")
    assert len(list(server.folder.glob("simulated-demo*"))) == 1


def test_a_page_from_another_port_can_neither_act_nor_look(page, server):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f"<iframe src='{server.home}/'></iframe>".encode())

    before = sorted(server.folder.iterdir())
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as neighbour:
        threading.Thread(target=neighbour.serve_forever, args=[0.05], daemon=True).start()
        other = page.context.new_page()
        other.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        other.evaluate(
            """address => fetch(address, {method: "POST", mode: "no-cors", credentials: "include"})
                .catch(() => {})""",
            f"{server.home}/demo",
        )
        assert "Read my files" not in other.frames[1].content()
        neighbour.shutdown()
    assert sorted(server.folder.iterdir()) == before
