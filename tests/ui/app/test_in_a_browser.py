"""The app as its user meets it, in Chromium."""

import json
import re
import shlex
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from mirsieve.ui.cli import main

expect = pytest.importorskip("playwright.sync_api").expect
QUICK = "label=diagnosis&permutations=19&repeats=1"
PATIENCE = 120_000  # the first analysis may have to compile
expect.set_options(timeout=PATIENCE)
A_FLAG_OR_KEYWORD = re.compile(r"(?<!\S)--[a-z]|`[a-z_]+=")


@pytest.fixture
def page(browser, server):
    """Signed in. It must ask nothing of any other address, and no script of its may fail."""
    context, faults, requests = browser.new_context(), [], []
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.address)
    yield page
    context.close()
    assert faults == []
    assert [url for url in requests if not url.startswith((server.home, "data:"))] == []


def give(page, expression, samples=None, title=""):
    page.get_by_label("Measurements: choose files").set_input_files(expression)
    if samples:
        page.get_by_label("Sample sheet: choose files").set_input_files(samples)
    page.get_by_label("as the study").fill(title)
    page.get_by_role("button", name="Read my files").click()
    page.wait_for_selector("#bench")


def settled(page):
    page.wait_for_selector("#bench:not([aria-busy])")
    return page


def run(page):
    """Press the button, and wait for one more result."""
    before = settled(page).locator("#history li").count()
    page.click("#start")
    ended = page.locator("#history li").nth(before).or_(page.locator("#failure, #not-run"))
    expect(ended).to_be_visible()
    assert page.locator("#history li").count() == before + 1, page.locator(
        ".error"
    ).all_inner_texts()
    return settled(page).inner_text("#latest")


def test_from_files_to_the_panel_that_the_command_line_and_python_find(
    page, server, files, tmp_path, monkeypatch
):
    give(page, *files, title="whole way")
    assert "Joined" in page.inner_text("#control-id_column")
    assert "grouped by" in page.inner_text("#control-group")
    assert page.locator("#preview tbody tr").count() == 5
    page.locator("#proposals button", has_text="diagnosis").click()
    page.get_by_label("Largest panel").fill("4")
    page.click("#more summary")
    page.get_by_label("Shuffles").fill("19")
    page.get_by_label("Repeats").fill("1")
    assert "tumour from normal" in run(page)

    page.reload()
    page.get_by_role("link", name="Read the report").click()
    report = page.frame_locator("#report").locator("body")
    expect(report).to_contain_text("tumour from normal")
    assert not A_FLAG_OR_KEYWORD.search(report.inner_text())
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all files").click()
    archive = zipfile.ZipFile(download.value.path())
    panel = archive.read("1-fit/panel.json")
    page.click("#files summary")
    with page.expect_download() as download:
        page.get_by_role("link", name="panel.json", exact=True).click()
    assert download.value.path().read_bytes() == panel

    options = "--label diagnosis --max-size 4 --permutations 19 --repeats 1"
    typed = ["fit", str(files[0]), "--samples", str(files[1]), *options.split()]
    assert main([*typed, "--out", str(tmp_path / "typed")]) == 0
    assert (tmp_path / "typed/panel.json").read_bytes() == panel

    shutil.copytree(server.folder / "whole-way", tmp_path / "whole-way")
    monkeypatch.chdir(tmp_path)
    assert shlex.split(page.text_content("#command"))[-8:-2] == options.split()[2:]
    exec(page.text_content("#python"), {})
    assert (tmp_path / "results/panel.json").read_bytes() == panel


def test_tries_are_counted_into_the_methods_though_results_are_deleted(page, server, files):
    page.goto(f"{server.home}{server.new_study('fishing', *files)}?{QUICK}&analysis=rank")
    run(page)
    page.get_by_role("link", name="Read the report").click()
    page.get_by_role("button", name="Delete").click()
    page.wait_for_selector("#bench")
    assert not (server.folder / "fishing/1-rank").exists()
    page.select_option("#option-analysis", "fit")
    run(page)
    assert "2 different analyses" in page.inner_text("#history")
    summary = json.loads((server.folder / "fishing/2-fit/summary.json").read_text())
    assert re.search(r"\b2 analyses", summary["methods"])


def test_classes_are_merged_and_samples_filtered(page, server, files):
    sheet = pd.read_csv(files[1])
    page.goto(server.home + server.new_study("merging", *files))
    page.get_by_label("Classes", exact=True).and_(page.locator("select")).select_option("grade")
    settled(page).click("#merging summary")
    for value in ("low", "high"):
        page.get_by_label(f"Class of {value}").fill("cancer")
    page.get_by_label("Class of none").fill("healthy")
    page.get_by_label("Keep only").select_option("sex")
    page.get_by_role("checkbox", name=re.compile("^female")).check()
    sizes = sheet[sheet["sex"] == "female"]["diagnosis"].value_counts()
    expected = f"healthy {sizes['normal']}, cancer {sizes['tumour']}"
    expect(page.locator("#in-brief")).to_contain_text(expected)
    settled(page).reload()
    assert expected in page.inner_text("#in-brief")
    page.locator("#proposals button", has_text="diagnosis").click()
    expect(page.locator("#in-brief")).to_contain_text(f"tumour {sizes['tumour']}")


def test_an_ambiguous_file_becomes_questions(page, files, tmp_path):
    counts = pd.read_csv(files[0], index_col=0)
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, n_mirnas in (("plasma", 40), ("serum", 30)):
            (30 - np.log2(counts[:n_mirnas] + 50) / 2).to_excel(book, sheet_name=name)
    give(page, tmp_path / "book.xlsx", files[1])
    page.locator("#attention").get_by_role("button", name="book.xlsx:serum").click()
    expect(page.locator("#in-brief")).to_contain_text("30 miRNAs")
    assert not A_FLAG_OR_KEYWORD.search(page.inner_text("main"))
    page.locator("#attention #control-scale").get_by_role("button", name="Ct").click()
    expect(page.locator("#understood #option-scale")).to_have_value("ct")


def test_a_failure_stays_beside_its_control_and_loses_nothing(page, server, files):
    page.goto(f"{server.home}{server.new_study('failing', *files)}?{QUICK}&max_size=5&only=miR-0")
    page.click("#start")
    expect(page.locator("#control-only [role=alert]")).to_contain_text("miR-0")
    expect(page.get_by_label("Only these")).to_be_focused()
    assert not A_FLAG_OR_KEYWORD.search(page.inner_text("main"))
    assert page.get_by_label("Largest panel").input_value() == "5"
    page.get_by_label("Only these").fill("")
    page.click("#start", delay=400)  # the error goes while the button is down
    expect(page.locator("#latest")).to_contain_text("tumour from normal")
    assert page.locator(".error, .tried").count() == 0


def test_long_work_shows_progress_is_cancelled_and_leaves_another_tab_alone(page, server, files):
    address = server.home + server.new_study("tabs", *files)
    page.goto(f"{address}?label=diagnosis&permutations=0&repeats=3000")
    page.click("#start")
    page.wait_for_selector("progress[value]")

    other = page.context.new_page()
    other.goto(f"{address}?label=sex&analysis=prune")
    assert "Kept" in run(other)

    page.reload()
    assert page.input_value("#option-label") == "diagnosis"
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#cancelled")).to_be_visible()
    assert [path.name for path in (server.folder / "tabs").glob("*-*") if path.is_dir()] == [
        "1-prune"
    ]


def test_a_panel_goes_on_to_another_cohort(page, server, files, truth, tmp_path):
    page.goto(f"{server.home}{server.new_study('first', *files)}?{QUICK}")
    run(page)
    new = truth.draw((15, 15), seed=99)
    new.counts.to_csv(tmp_path / "new.csv")
    new.sheet.to_csv(tmp_path / "new sheet.csv")
    page.get_by_role("link", name="Read the report").click()
    page.get_by_role("link", name="Validate a panel").click()
    give(page, tmp_path / "new.csv", tmp_path / "new sheet.csv")
    page.locator("#proposals button", has_text="diagnosis").click()
    assert "AUC" in run(page)
    assert page.locator("#latest .good").count() == 1
    page.select_option("#option-analysis", "plan")
    assert re.search(r"\d+ patients", run(page))
    page.select_option("#option-analysis", "predict")
    assert "Scored 30 samples" in run(page)
    page.get_by_role("link", name="See the results").click()
    assert page.locator("tbody tr").count() == 30


def test_survival_is_picked_and_fitted_by_keyboard_on_a_phone(page, server, files):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{server.home}{server.new_study('phone', *files)}?permutations=0&repeats=1")

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("[name=outcome]")
    page.keyboard.press("ArrowRight")
    page.wait_for_selector("#option-event")
    tab_to("#proposals button")
    page.keyboard.press("Enter")
    expect(page.locator("#option-event")).to_have_value("vital_status")
    tab_to("#start")
    page.keyboard.press("Enter")
    expect(page.locator("#latest")).to_contain_text("C-index")
    page.wait_for_selector("#history li")
    for address in (page.url, page.get_attribute("#history a", "href"), "/"):
        page.goto(server.home + address.removeprefix(server.home))
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_folder_of_samples_is_read_and_users_text_stays_text(page, files, tmp_path):
    markup = "<img src=x onerror=alert(1)>'\""
    folder = tmp_path / "run <b>1"
    folder.mkdir()
    for name, counts in pd.read_csv(files[0], index_col=0).iloc[:, :8].items():
        counts.to_csv(folder / f"{name}.txt", sep="\t", header=False)
    sheet = pd.read_csv(files[1]).head(8).assign(**{markup: [markup, "<i>plain"] * 4})
    sheet.to_csv(files[1], index=False)
    page.get_by_label("Measurements: choose a folder").set_input_files(folder)
    give(page, [], files[1])
    assert page.inner_text("#in-brief").startswith("8 samples")
    page.locator("#proposals button", has_text=markup).click()
    expect(page.locator("#in-brief")).to_contain_text(f"{markup} 4")
    assert page.locator("main img, main i").count() == 0


def test_results_outlast_a_restart_but_the_token_does_not(browser, server, started, files):
    server.run(server.new_study("lasting", *files), analysis="prune", cutoff="0,4")
    with started(server.folder) as again, browser.new_context() as context:
        page = context.new_page()
        assert page.goto(f"{again.home}/?token={server.token}").status == 403
        page.goto(again.address)
        page.get_by_role("link", name="lasting").click()
        expect(page.locator("#latest")).to_contain_text("Kept")
        assert page.get_by_label("Cutoff").input_value() == "0,4"
        page.goto(again.home)
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete lasting").click()
        expect(page.get_by_role("link", name="lasting")).to_have_count(0)
    assert not (server.folder / "lasting").exists()


def test_a_page_from_another_port_can_neither_act_nor_look(page, server):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f"<iframe src='{server.home}/'></iframe>".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as neighbour:
        threading.Thread(target=neighbour.serve_forever, args=[0.05], daemon=True).start()
        other = page.context.new_page()
        other.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        other.evaluate(
            """address => fetch(address, {method: "POST", mode: "no-cors", credentials: "include",
                body: new URLSearchParams({title: "planted"})}).catch(() => {})""",
            f"{server.home}/studies",
        )
        assert "Read my files" not in other.frames[1].content()
        neighbour.shutdown()
    assert not (server.folder / "planted").exists()
