"""`run`, from a study file to the folder with its report and manuscript."""

import io
import json
import re
import sys
import zipfile

import docx
import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.errors import mentioned
from mirsieve.report.manuscript.draft import Table
from mirsieve.report.manuscript.paper import manuscript
from mirsieve.report.manuscript.word import word_file
from mirsieve.simulate import Population
from mirsieve.ui.cli import main

TRUTH = Population(n_mirnas=60, n_markers=5, effect=1.5)
NOISE = Population(n_mirnas=60, n_markers=5, effect=0)
QUICK = "[fit]\npermutations = 19\nrepeats = 1\nmax_size = 5\n"
LABEL = 'label = "diagnosis"'


def cohort(
    folder, name, seed, keys=LABEL, *, truth=TRUTH, role="development", edit=None, log=False
):
    """Write a simulated cohort's two files, and return its section of a study file."""
    drawn = truth.draw((30, 26), seed=seed)
    counts, sheet = drawn.counts, drawn.sheet.copy()
    rng = np.random.default_rng(seed)
    sheet["patient"] = f"c{seed}" + sheet["patient"]
    sheet["months"] = rng.exponential(np.where(sheet["diagnosis"] == "tumour", 10, 60)).round(1) + 1
    sheet["died"] = (rng.random(len(sheet)) < 0.8).astype(int)
    sheet["size"] = (3 * (sheet["diagnosis"] == "tumour") + rng.normal(9, 1, len(sheet))).round(2)
    values = np.log2(counts + 1) / 2 if log else counts
    values.rename(index=lambda sample: f"c{seed}{sample}").to_csv(folder / f"{seed}.csv")
    sheet = sheet.rename(index=lambda sample: f"c{seed}{sample}")
    (edit(sheet) if edit else sheet).to_csv(folder / f"{seed}_sheet.csv")
    return (
        f'[cohorts.{json.dumps(name)}]\nrole = "{role}"\nexpression = "{seed}.csv"\n'
        f'samples = "{seed}_sheet.csv"\nscale = "{"log" if log else "counts"}"\n{keys}\n'
        'columns = { size = "disease", months = "disease" }\n'
    )


def study(folder, *sections):
    path = folder / "trial.toml"
    path.write_text("".join(sections), encoding="utf-8")
    return path


def read_word(source):
    """A document's paragraphs as one text, and its tables' cells."""
    document = docx.Document(source)
    tables = [
        [[" ".join(cell.text.split()) for cell in row.cells] for row in table.rows]
        for table in document.tables
    ]
    return "\n".join(paragraph.text for paragraph in document.paragraphs), tables


def text_of(result):
    """The manuscript's title and prose, without drawing anything."""
    draft, _ = manuscript(result)
    paragraphs = [draft.title, *(getattr(block, "sentences", ()) for block in draft.body)]
    return " ".join(s for sentences in paragraphs for s in sentences if isinstance(s, str))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Two development cohorts, two validations and a rival, run from the command line."""
    folder = tmp_path_factory.mktemp("whole")
    first, second = sorted(TRUTH.markers)[:2]
    (folder / "rival.txt").write_text(f"0.5 * {first} - 0.3 * {second}")
    path = study(
        folder,
        cohort(folder, "Leeds", 1),
        cohort(folder, "York", 2, edit=lambda sheet: sheet.drop(columns="sex")),
        cohort(folder, "Hull", 3, role="validation"),
        cohort(folder, "array", 4, role="validation", log=True),
        QUICK + 'covariates = ["age"]\nplatform = "array"\n',
        '[benchmark]\nsignature = ["rival.txt"]\n',
    )
    assert main(["run", str(path), "--out", str(folder / "out"), "--jobs", "1", "--seed", "3"]) == 0
    return folder / "out"


def test_the_folder_has_one_report_and_repeats_the_run(whole):
    assert [path.name for path in whole.rglob("*.html")] == ["report.html"]
    assert 'platform = "array"' in (whole / "study.toml").read_text()
    again = ms.run(whole / "study.toml", jobs=1)
    summary = json.loads((whole / "summary.json").read_text())
    assert again.summary()["cohorts"] == summary["cohorts"]
    assert summary["fit"]["provenance"]["seed"] == 3
    assert again.panel.sha256 == ms.Panel.load(whole).sha256


def test_the_saved_panel_validates_alike_and_knows_who_trained_it(whole):
    summary = json.loads((whole / "summary.json").read_text())
    alone = ms.validate(whole, f"{whole / 'study.toml'}:Hull", seed=3)
    assert alone.auc == summary["validations"]["Hull"]["auc"]
    scores = pd.read_csv(whole / "tables/validation_1_Hull/predictions.csv")["score"]
    np.testing.assert_allclose(scores, alone.predictions["score"])
    assert len(pd.read_csv(whole / "tables/benchmark/predictions.csv"))
    assert ms.validate(whole, f"{whole / 'study.toml'}:Leeds").external is False
    assert ms.benchmark(whole, whole / "study.toml").table["scoring"][0] == "out of fold"
    assert len(ms.predict(whole, f"{whole / 'study.toml'}:Hull").table) == 56


def test_the_manuscript_and_the_report_have_the_same_numbers(whole):
    text, tables = read_word(str(whole / "manuscript.docx"))
    page = re.sub(r"<[^>]+>", "", (whole / "report.html").read_text(encoding="utf-8"))
    performance = next(table for table in tables if table[0][0] == "Measure")
    aucs = next(row for row in performance if row[0] == "AUC")[1:]
    cohorts = json.loads((whole / "summary.json").read_text())["cohorts"]
    assert len(aucs) == len(cohorts) == 5
    for printed, figures in zip(aucs, cohorts, strict=True):
        numbers = [float(number) for number in re.findall(r"[\d.]+", printed)]
        expected = [figures[key] for key in ("estimate", "low", "high")]
        assert numbers == pytest.approx(expected, abs=0.005)
        assert printed in page
        assert printed.replace("(", "(95% CI ") in text


def test_rates_are_given_by_cohort_and_never_over_several(whole):
    text, tables = read_word(str(whole / "manuscript.docx"))
    performance = {row[0]: row[1:] for table in tables if table[0][0] == "Measure" for row in table}
    assert performance["Measure"][0].startswith("Development cohorts")
    assert ["%" in cell for cell in performance["Sensitivity"]] == [False, True, True, True, False]
    assert "In Leeds, sensitivity was" in text


def test_table_1_has_a_column_for_each_cohort(whole):
    headings, *rows = read_word(str(whole / "manuscript.docx"))[1][0]
    assert [heading.split()[0] for heading in headings[1:]] == ["Leeds", "York", "Hull", "array"]
    by_title = {row[0]: row[1:] for row in rows}
    sheet = pd.read_csv(whole.parent / "3_sheet.csv")
    assert by_title["Tumour samples"] == ["26 (46%)"] * 4
    assert by_title["Median (IQR)"][2].startswith(f"{sheet['age'].median():g} (")
    first_sex = sheet["sex"].min()
    assert by_title[first_sex][1] == "\N{EN DASH}"
    assert by_title[first_sex][2].startswith(f"{(sheet['sex'] == first_sex).sum()} (")


def test_exhibits_are_numbered_as_cited_and_the_words_are_a_journals(whole):
    text, tables = read_word(str(whole / "manuscript.docx"))
    prose, _, rest = text.partition("\nTables\n")
    for kind in ("Table ", "Table S", "Figure ", "Figure S"):
        cited = list(dict.fromkeys(re.findall(rf"{kind}(\d+)", prose)))
        assert cited == [str(number + 1) for number in range(len(cited))] != []
        assert re.findall(rf"^{kind}(\d+)\. ", rest, re.MULTILINE) == cited
    everything = text + " ".join(cell for table in tables for row in table for cell in row)
    assert not mentioned(everything)
    assert not re.search(r"95% interval|\bnan\b|\.csv|--\w|max_size", everything)
    assert "rival" in prose
    assert "[Authors: give the ethics approval" in prose


def test_one_checklist_says_where_each_item_is_reported(whole):
    items = pd.read_csv(whole / "checklist.csv").set_index(["guideline", "item"])
    assert len(items.loc["STARD 2015"]) == 34
    assert items.loc[("STARD 2015", "19"), "reported_in"] == "Figure 1."
    assert items.loc[("TRIPOD+AI", "20c"), "reported_in"] == "Table 1."
    assert items.loc[("STARD 2015", "13a"), "status"] == "for the authors"


def test_a_manuscript_of_noise_claims_nothing(tmp_path):
    sections = [cohort(tmp_path, "a", 1, truth=NOISE)]
    sections += [cohort(tmp_path, "b", 2, truth=NOISE, role="validation"), QUICK]
    result = ms.run(study(tmp_path, *sections, 'covariates = ["age"]\n'), jobs=1)
    text = text_of(result)
    assert result.verdict.status == "no evidence"
    assert text.startswith("A search for a microRNA panel")
    assert "There was no evidence that miRNA levels distinguish tumour from normal" in text
    assert "should not be regarded as biomarkers" in text
    assert not re.search("better than chance|maintained|sensitivity was|fold change", text)


def test_the_study_is_judged_by_its_least_favourable_cohort(tmp_path):
    sections = [cohort(tmp_path, "a", 1), cohort(tmp_path, "good", 2, role="validation")]
    swapped = {"tumour": "normal", "normal": "tumour"}
    bad = cohort(tmp_path, "bad", 3, role="validation", edit=lambda sheet: sheet.replace(swapped))
    sections += [bad, QUICK]
    result = ms.run(study(tmp_path, *sections), jobs=1)
    assert result.verdict.status == "fails"
    assert result.verdict.headline == "The panel holds in good; it fails in bad."
    abstract = text_of(result).partition("We searched for a small panel")[0]
    assert "failed to validate in the bad cohort" in abstract


def test_a_failure_elsewhere_outweighs_an_inconclusive_fit(tmp_path):
    def with_unexplained_column(sheet):
        return sheet.assign(reading=9 * sheet["size"])

    swapped = {"tumour": "normal", "normal": "tumour"}
    bad = cohort(tmp_path, "bad", 3, role="validation", edit=lambda sheet: sheet.replace(swapped))
    first = cohort(tmp_path, "a", 1, edit=with_unexplained_column)
    result = ms.run(study(tmp_path, first, bad, QUICK), jobs=1)
    assert result.fit.verdict.status in ("inconclusive", "confounded")
    assert result.verdict.status == "fails"
    assert result.fit.verdict.headline in str(result.verdict)


@pytest.mark.parametrize(
    ("keys", "words", "guidelines"),
    [
        ('time = "months"\nevent = "died"', "predict overall survival", {"TRIPOD+AI", "REMARK"}),
        ('quantity = "size"', "predict size", {"TRIPOD+AI"}),
    ],
)
def test_other_outcomes_with_a_holdout(tmp_path, keys, words, guidelines):
    sections = [cohort(tmp_path, "a", 1, keys), cohort(tmp_path, "b", 2, keys, role="validation")]
    path = study(tmp_path, *sections, QUICK, 'holdout = 0.2\ncovariates = ["age", "sex"]\n')
    result = ms.run(path, jobs=1)
    draft, items = manuscript(result)
    assert words in text_of(result)
    assert set(items["guideline"]) == guidelines
    assert result.table["role"].tolist() == ["development", "holdout", "validation"]
    assert "No sample with miRNA data was excluded" in text_of(result)
    assert "held-out patients, the" in text_of(result).partition("Conclusions:")[0]
    assert result.validations["b"].check("covariates").summary["names"] == ("age", "sex")
    tables = [exhibit for exhibit in draft.exhibits if isinstance(exhibit, Table)]
    assert all(len(row) in (1, len(table.headings)) for table in tables for row in table.rows)


def test_a_cohort_without_the_covariates_is_said_not_to_be_adjusted(tmp_path):
    second = cohort(
        tmp_path, "b", 2, role="validation", edit=lambda sheet: sheet.drop(columns="age")
    )
    path = study(tmp_path, cohort(tmp_path, "a", 1), second, QUICK, 'covariates = ["age"]\n')
    assert "not compared with clinical variables in the b cohort" in text_of(ms.run(path, jobs=1))


def test_several_classes_have_a_table_of_each_classs_rates(tmp_path):
    def three(sheet):
        is_x = (sheet["diagnosis"] == "tumour") & (np.arange(len(sheet)) % 2 == 0)
        return sheet.assign(diagnosis=sheet["diagnosis"].mask(is_x, "x"))

    result = ms.run(study(tmp_path, cohort(tmp_path, "a", 1, edit=three), QUICK), jobs=1)
    tables = [exhibit for exhibit in manuscript(result)[0].exhibits if isinstance(exhibit, Table)]
    (table,) = (table for table in tables if "Predictive value" in table.headings)
    assert [row[0] for row in table.rows] == ["a", "normal", "tumour", "x"]
    assert "averaged over each class versus the rest" in text_of(result)


def test_users_text_stays_text(tmp_path):
    name = '=1+1 <w:fldSimple w:instr="AUTHOR"/> & {PAGE} ../x'
    label = "<b>case</b> \x13 DATE \x15 $x$"

    def renamed(sheet):
        return sheet.replace({"tumour": label}).rename(columns={"sex": "sex <i>\u202e"})

    keys = f"{LABEL}\npositive = {json.dumps(label)}"
    sections = [cohort(tmp_path, "a", 1, keys, edit=renamed)]
    sections += [cohort(tmp_path, name, 2, keys, role="validation", edit=renamed), QUICK]
    out = tmp_path / "out"
    written = ms.save(ms.run(study(tmp_path, *sections), jobs=1), out)
    assert all(".." not in path.parts for path in written)
    text, tables = read_word(str(out / "manuscript.docx"))
    assert name in text
    assert name in tables[0][0][2]
    assert "<b>case</b> \ufffd DATE \ufffd $x$" in text
    with zipfile.ZipFile(out / "manuscript.docx") as archive:
        xml = archive.read("word/document.xml").decode()
    assert not re.search("<w:(fldSimple|fldChar|instrText|hyperlink)|[\x13\x15\u202e]", xml)
    assert pd.read_csv(out / "tables/cohorts.csv")["cohort"][1] == f"'{name}"
    assert "<b>case" not in (out / "report.html").read_text(encoding="utf-8")


def test_a_document_does_not_depend_on_the_time():
    from mirsieve.report.manuscript.draft import Draft

    with zipfile.ZipFile(io.BytesIO(word_file(Draft(title=["A"]), {}))) as archive:
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}


@pytest.mark.parametrize(
    ("keys", "edit", "ending", "message"),
    [
        ('label = "nothing"', None, "", "'b'.*nothing"),
        ("", None, "", "cohort 'b': It has no outcome"),
        ('quantity = "size"', None, "", "cohort 'b'.*another kind"),
        (LABEL, lambda sheet: sheet.replace("tumour", "cancer"), "", "cohort 'b'.*'cancer'"),
        (LABEL, None, '[validate]\ncovariates = ["stage"]', "cohort 'b'.*stage"),
        (LABEL, None, '[benchmark]\nsignature = ["absent.txt"]', "absent.txt"),
    ],
)
def test_bad_input_stops_the_run_before_any_work(
    tmp_path, monkeypatch, keys, edit, ending, message
):
    monkeypatch.setattr(sys.modules[ms.run.__module__], "fit", lambda *_, **__: pytest.fail("fit"))
    second = cohort(tmp_path, "b", 2, keys, role="validation", edit=edit)
    with pytest.raises(ms.InputError, match=message):
        ms.run(study(tmp_path, cohort(tmp_path, "a", 1), second, ending))


def test_part_of_a_study_is_refused():
    with pytest.raises(ms.InputError, match="every cohort"):
        ms.run("trial.toml:a")
