import io
import re
import struct
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.report.content import paper
from mirsieve.report.content.checklist import fit_checklist
from mirsieve.report.content.panel import equation_of
from mirsieve.report.content.sections import view_of
from mirsieve.report.formatting import MINUS, with_interval

TRIPOD = {3: 3, 5: 2, 6: 3, 8: 3, 9: 3, 12: 7, 18: 6, 20: 3, 23: 2, 27: 3}  # items with parts


def items_of(result):
    return fit_checklist(result, saved=True).set_index(["guideline", "item"])


def test_the_checklist_has_every_item_and_remark_only_for_survival(fitted_files, survival_fit):
    table = pd.read_csv(io.BytesIO(fitted_files["checklist.csv"]), dtype=str)
    parts = {n: "abcdefg"[: TRIPOD.get(n, 0)] or [""] for n in range(1, 28)}
    assert list(table["item"]) == [f"{n}{part}" for n in parts for part in parts[n]]
    assert list(items_of(survival_fit).loc["REMARK"].index) == [str(n) for n in range(1, 21)]


def test_an_item_is_answered_only_by_what_the_run_did(fitted, survival_fit):
    items = items_of(fitted).loc["TRIPOD+AI"]
    assert ((items["status"] == "for the authors") == (items["from_this_run"] == "")).all()
    assert (items.loc[["8c", "16", "17", "18a"], "status"] == "for the authors").all()
    assert items.loc["23a", "status"] == "answered"
    assert with_interval(fitted.performance.auc) in items.loc["23a", "from_this_run"]

    no_groups = replace(fitted.subgroups, columns=fitted.subgroups.columns[[]])
    items = items_of(replace(fitted, subgroups=no_groups)).loc["TRIPOD+AI"]
    assert list(items.loc[["14", "23a"], "status"]) == ["for the authors", "in part"]
    assert items_of(survival_fit).loc[("REMARK", "16"), "status"] == "answered"
    unadjusted = replace(survival_fit, checks=())
    assert items_of(unadjusted).loc[("REMARK", "16"), "status"] == "for the authors"


@pytest.mark.parametrize("name", ["fitted", "survival_fit", "quantity_fit"])
def test_the_printed_equation_gives_the_panels_score(name, request):
    result = request.getfixturevalue(name)
    equation, cohort = equation_of(result.panel, result.cohort), result.cohort
    # The levels as the page describes them.
    normaliser, counts = result.panel.normaliser, cohort.expression
    total = counts[[result.panel.inputs[at] for at in normaliser.over]].sum(axis=1)
    assert f"log2(its level per million + {normaliser.pseudocount:g})" in equation.terms
    terms = np.log2(1e6 * counts.div(total, axis=0) + normaliser.pseudocount)
    terms["age"] = cohort.sheet["age"].astype(float)
    terms["[sex = male]"], terms["[sex = female]"] = (
        cohort.sheet["sex"] == sex for sex in ("male", "female")
    )
    for term, limits in equation.table.dropna(subset="lowest").iterrows():
        terms[term] = terms[term].clip(limits["lowest"], limits["highest"])
    line = equation.lines[0].replace(MINUS, "-")
    score = float(line.split()[2]) + sum(
        float(sign + weight) * terms[term]
        for sign, weight, term in re.findall(r"([+-])\xa0([\d.]+)\xa0.\xa0(\[.*?\]|\S+)", line)
    )
    predicted = result.panel.predict(cohort)
    expected = predicted["score" if "score" in predicted else "predicted"]
    np.testing.assert_allclose(score, expected, atol=2e-3 * expected.std())


def test_the_printed_probability_is_the_panels(cohort):
    options = {"prevalence": 0.2, "permutations": 0, "folds": 2, "repeats": 1, "max_size": 2}
    result = ms.fit(cohort, jobs=1, **options)
    odds = float(re.search(r"1 \+ ([\d.]+)", view_of("auc").answers(result)["score"])[1])
    table = result.panel.predict(cohort)
    np.testing.assert_allclose(1 / (1 + odds * np.exp(-table["score"])), table["p_tumour"], 1e-4)


@pytest.mark.parametrize("name", ["fitted", "hostile_fit"])
def test_every_sample_ends_in_one_box_of_the_flow(name, request):
    result = request.getfixturevalue(name)
    first, *others = paper.flow_boxes(result)
    ends = [box for box in others if box.aside or box.title.startswith("Analysed")]
    assert len(ends) == 2
    numbers = [int(re.search(r"\d+", box.title)[0]) for box in (first, *ends)]
    assert numbers[0] == sum(numbers[1:])


def test_the_main_figure_is_a_journal_page_wide_in_each_format(fitted_files):
    png, pdf, svg = (fitted_files[f"figures/main.{kind}"] for kind in ("png", "pdf", "svg"))
    (pixels,) = struct.unpack_from(">I", png, 16)
    (per_metre,) = struct.unpack_from(">I", png, png.index(b"pHYs") + 4)
    assert per_metre * 0.0254 == pytest.approx(300, abs=0.1)
    points = [re.search(rb"MediaBox \[ 0 0 ([\d.]+)", pdf), re.search(rb'width="([\d.]+)pt', svg)]
    inches = [pixels / 300, *(float(found[1]) / 72 for found in points)]
    assert [25.4 * width for width in inches] == pytest.approx([180] * 3, abs=0.1)
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    legend = fitted_files["figures/main_legend.txt"].decode()
    assert re.findall(r"\(([A-Z])\) ", legend) == re.findall(r">([A-Z])</text>", svg.decode())


def test_the_legend_carries_a_verdict_that_is_not_favourable(fitted):
    verdict = replace(fitted.verdict, status="confounded", headline="Confounded: by plate.")
    legend = paper.main_legend(replace(fitted, verdict=verdict), paper.main_panels(fitted))
    assert verdict.headline in legend
