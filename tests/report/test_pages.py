import hashlib
import io
import itertools
import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import mirsieve as ms
from mirsieve.report.fit_page import fit_files
from mirsieve.report.pages import compare_files, rank_files
from mirsieve.simulate import Population
from mirsieve.study.values.units import Units


def words(files):
    body = files["report.html"].decode().partition("</style>")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_fit_page_opens_with_the_verdict_and_the_panel(fitted, fitted_files):
    page = words(fitted_files)
    first = page[: page.index("How well it works")]
    assert fitted.verdict.headline in first
    for name, row in fitted.panel.members().iterrows():
        numbers = f"{row['log_fold_change']:+.2f} {row['weight']:+.2f}".replace(
            "-", "\N{MINUS SIGN}"
        )
        assert re.search(f"{name} . {row['direction']} {re.escape(numbers)}", first)
    for text in (fitted.methods, *(decision.message for decision in fitted.cohort.log)):
        assert " ".join(text.split()) in page
    assert "mirsieve fit counts.csv" in page
    assert "research use only" in page


def test_each_finding_is_on_the_page_once(hostile_fit):
    statuses = itertools.cycle(["warning", "ok", "note"])
    checks = [
        replace(check, status=status, finding=f"Finding of {check.key}.")
        for check, status in zip(hostile_fit.checks, statuses, strict=False)
    ]
    verdict = replace(
        hostile_fit.verdict, sentences=[one.finding for one in checks if one.in_verdict]
    )
    page = words(fit_files(replace(hostile_fit, checks=tuple(checks), verdict=verdict)))
    assert {one.key: page.count(one.finding) for one in checks} == {one.key: 1 for one in checks}


def test_options_are_named_as_the_interface_names_them(fitted, fitted_files):
    assert "give --prevalence ." in words(fitted_files)
    in_the_app = words(fit_files(fitted, spelling=lambda option, _: f"the {option} box"))
    assert "give the prevalence box." in in_the_app
    assert not re.search(r" --[a-z]|`|mirsieve predict", in_the_app)


def test_names_are_mirbases_and_an_unknown_direction_is_not_claimed():
    study = Population(n_mirnas=4, n_markers=4, effect=3).draw((10, 10))
    names = ["hsa.mir.365.2", "hsa.mir.21", "hsa.let.7i", "hsa.mir.139"]
    cohort = ms.load(study.counts.set_axis(names, axis=1), study.sheet, label="diagnosis")
    cohort = replace(cohort, units=Units(direction_known=False))
    files = fit_files(ms.fit(cohort, only=names, permutations=0, folds=2, repeats=1, jobs=1))
    page = words(files)
    first = page[page.index("miRNA In tumour") : page.index("Reporting checklist")]
    assert "hsa.mir" not in first
    assert not re.search(r"[▲▼] (up|down)|fold change|doubling", first)
    for name in ("box_plots", "main"):
        assert ">hsa-mir-365-2<" in files[f"figures/{name}.svg"].decode()
    assert b"hsa.mir.365.2,hsa-mir-365-2" in files["tables/panel.csv"]


def test_the_page_has_each_box_plot_once(ranking):
    page = rank_files(ranking)["report.html"].decode()
    strips = re.search(r'class="strips">(.*?)</div>', page, re.DOTALL)[1].split("</svg>")[:-1]
    titles = [re.findall(r">(sim-miR[^<]*)</text>", strip) for strip in strips]
    assert titles == np.reshape(ranking.table.index[:8], (4, 2)).tolist()


def test_the_files_hold_the_result(fitted, fitted_files):
    assert json.loads(fitted_files["summary.json"])["auc"] == fitted.auc
    assert ms.Panel.model_validate_json(fitted_files["panel.json"]).mirnas == fitted.panel.mirnas
    predictions = pd.read_csv(io.BytesIO(fitted_files["predictions.csv"]))
    np.testing.assert_allclose(predictions["p_tumour"], fitted.predictions["p_tumour"])
    assert set(re.findall(r"tables/\w+\.csv", words(fitted_files))) <= set(fitted_files)


def test_every_input_row_is_accounted_for(fitted, fitted_files):
    rows = pd.read_csv(io.BytesIO(fitted_files["tables/input_rows.csv"]))
    assert len(rows) == 2 * (len(fitted.cohort.expression) + 1)
    lost = fitted.cohort.rows[~fitted.cohort.rows["used"]].iloc[0]
    assert f"{lost['source']} left out: {lost['reason']} 1 " in words(fitted_files)
    assert f"{lost['id']} {lost['reason']}" in words(fitted_files)


def test_the_same_result_gives_the_same_bytes(fitted, fitted_files, cohort):
    assert fit_files(fitted, command="mirsieve fit counts.csv") == fitted_files
    explored = ms.explore(cohort)
    assert ms.plot.heat_map(explored).svg() == ms.plot.heat_map(explored).svg()


def test_noise_in_a_model_that_cannot_be_saved_still_gets_a_page():
    study = Population(n_mirnas=20, effect=0).draw((8, 8))
    cohort = ms.load(study.counts, study.sheet, label="diagnosis")
    result = ms.fit(cohort, model=GaussianNB(), max_size=1, permutations=0, folds=2, repeats=1)
    files = fit_files(result)
    assert "panel.json" not in files
    assert "cannot be saved" in words(files)
    assert "Do not take these for markers" in words(files)


def test_the_rank_page_counts_discoveries_and_shows_papers(ranking, papers):
    files = rank_files(ranking, literature=papers)
    n_found = (ranking.table["q_value"] <= 0.05).sum()
    assert f"{n_found} of {len(ranking.table)} miRNAs tested differ" in words(files)
    assert "hsa-miR-21-5p up 1 0 agrees" in words(files)
    assert len(pd.read_csv(io.BytesIO(files["ranking.csv"]))) == len(ranking.table)
    assert "figures/literature.svg" in files


def test_the_page_of_a_huge_ranking_stays_small(ranking):
    table = ranking.table.sample(20_000, replace=True, random_state=0)
    files = rank_files(replace(ranking, table=table), mirnas=[ranking.table.index[0]])
    assert len(files["report.html"]) < 500_000


def test_compare_has_every_model(comparison):
    files = compare_files(comparison)
    summary = json.loads(files["summary.json"])
    assert summary["nested_auc"] == pytest.approx(comparison.nested_auc.value)
    assert list(pd.read_csv(io.BytesIO(files["compare.csv"]))["model"]) == list(comparison.rungs)
    assert comparison.verdict in words(files)
    for name, rung in comparison.rungs.items():
        assert f"figures/{name}_confusion.svg" in files
        assert (f"figures/{name}_tuning.svg" in files) == (rung.tuning is not None)


def test_no_file_is_written_twice_and_the_checklist_stays_in_its_own(fitted_files):
    assert len(set(fitted_files.values())) == len(fitted_files)
    checklist = pd.read_csv(io.BytesIO(fitted_files["checklist.csv"]))
    assert not [item for item in checklist["asks"] if item in words(fitted_files)]


def test_a_guess_that_is_not_sure_is_not_folded_away():
    study = Population(n_mirnas=20, effect=2).draw((8, 8))
    sheet = study.sheet.replace({"tumour": "kind A", "normal": "kind B"})
    cohort = ms.load(study.counts, sheet, label="diagnosis")
    (guess,) = (decision.message for decision in cohort.log if not decision.sure)
    page = words(rank_files(ms.rank_cohort(cohort)))
    assert guess.partition("`")[0] in page[: page.index("Levels by class")]


def test_the_page_names_the_panel_by_the_hash_of_its_file(fitted_files):
    digest = hashlib.sha256(fitted_files["panel.json"]).hexdigest()
    page = words(fitted_files)
    assert digest[:12] in page[: page.index("miRNA panel for tumour")]
    assert digest in page
