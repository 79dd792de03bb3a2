"""panel.xlsx, recalculated by LibreOffice, against `predict`."""

import shutil
import subprocess
import zipfile
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.report.workbook.sheets import HEADER, workbook_bytes

NAMES = [f"hsa-miR-{number}-5p" for number in (122, 125, 126, 127, 129, 130, 132, 133, 134, 135)]
NAMES += ['=HYPERLINK("x")-miR-7', "MIMAT0000076"]
FITS = {
    "two classes": (
        {"label": "class", "positive": "=1+1"},
        {"sensitivity": 0.9, "prevalence": 0.1},
    ),
    "three classes": ({"label": "kind"}, {}),
    "clinical": ({"label": "class"}, {"include": "CA125,sex,age,smoker"}),
    "survival": ({"time": "days", "event": "died"}, {}),
    "quantity": ({"quantity": "age"}, {}),
    "grade": ({"quantity": "grade"}, {}),
    "from counts": ({"label": "class"}, {"only": [NAMES[at] for at in (8, 10, 11)]}),
}

# A column of the clinical panel in another unit or coding.
MISTAKES = {
    "days": {"age": [None, *range(18000, 29000, 1000)]},
    "decades": {"age": np.arange(50, 62) / 10},
    "somewhat more": {"age": np.arange(88, 100)},
    "one and two": {"smoker": [1, 2] * 6},
}


def simulated(n, seed):
    rng, ids = np.random.default_rng(seed), [f"00{seed}x{at}" for at in range(n)]
    risk = rng.normal(0, 1, n)
    cts = rng.normal(np.linspace(22, 29, 12), 0.5, (n, 12)) + rng.normal(0, 1, (n, 1))
    cts[:, [8, 10, 11]] += risk[:, None] * [1.5, -1.5, 1]
    sheet = {
        "class": np.where(risk > 0, "=1+1", "control"),
        "kind": np.array(["a", "b", "c"])[np.digitize(risk, [-0.4, 0.4])],
        "grade": np.array(["G1", "G2", "G3"])[np.digitize(risk, [-0.4, 0.4])],
        "days": np.ceil(rng.exponential(1500 * np.exp(-risk))),
        "died": (rng.random(n) < 0.8).astype(int),
        "age": (60 + 8 * risk + rng.normal(0, 3, n)).round(),
        "CA125": np.exp(3 + risk + rng.normal(0, 2, n)).round(2) + 0.1,
        "sex": rng.choice(["F", "M"], n),
        "smoker": np.arange(n) % 2,
    }
    return pd.DataFrame(cts.round(2), ids, NAMES), pd.DataFrame(sheet, ids).rename_axis("sample")


@pytest.fixture(scope="module")
def panels():
    cts, sheet = simulated(80, 0)
    found = {}
    for name, (outcome, options) in FITS.items():
        values, scale = ((2 ** (38 - cts)).round(), "counts") if "counts" in name else (cts, "ct")
        cohort = ms.load(values, sheet, scale=scale, **outcome)
        quick = {"permutations": 0, "repeats": 1, "folds": 2, "jobs": 1}
        found[name] = ms.fit(cohort, assay=True, **quick, **options).panel
    lacking = cts.drop(columns=NAMES[8]).rename(columns={NAMES[11]: "hsa-miR-21-5p"})
    moved = ms.recalibrate(found["from counts"], lacking, sheet, label="class", scale="ct").panel
    assert moved.measured_as == {NAMES[8]: None, NAMES[11]: "hsa-miR-21-5p"}
    return found | {"recalibrated": moved}


def awkward(panel, **changes):
    """New samples with every kind of gap, as a user would paste them."""
    cts, sheet = simulated(12, 1)
    there = {name: panel.measured_as.get(name, name) for name in panel.mirnas}
    table = cts[[name for name in there if there[name]]].rename(columns=there).astype(object)
    table.iloc[0, 0], table.iloc[1, 0], table.iloc[2, 0] = None, "Undetermined", 40
    table.iloc[3, -1], table.iloc[4, -2:], table.iloc[5, 0] = None, None, 0
    table.iloc[6, :-2] += 9.5
    sheet = sheet[[one.name for one in panel.clinical]].astype(object)
    if panel.clinical:
        sheet.loc[sheet.index[7:10], "CA125"] = [None, 0.001, 35]
        sheet.loc[sheet.index[7:10], "sex"] = ["f", " M", "other"]
        sheet.loc[sheet.index[[0, 1, 2, 3]], "CA125"] = ["<5", "> 1,000", "90+", "≤0.5"]
        sheet.loc[sheet.index[[5, 10, 11]], "age"] = [999, 20075, ">89"]
        sheet.loc[sheet.index[9], "smoker"] = 9
        sheet = sheet.assign(**changes)
    return table, sheet


@pytest.fixture(scope="module")
def recalculated(panels, tmp_path_factory):
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("workbooks")
    names = [*panels, *MISTAKES]
    for name in names:
        panel = panels.get(name, panels["clinical"])
        book = openpyxl.load_workbook(BytesIO(workbook_bytes(panel)))
        rows = (
            pd.concat(awkward(panel, **MISTAKES.get(name, {})), axis=1)
            .reset_index()
            .to_numpy()
            .tolist()
        )
        rows += [["text", "25,3", *rows[8][2:]], ["slipped", 253.0, *rows[8][2:]]]
        for row, values in enumerate(rows, start=HEADER + 2):
            for column, value in enumerate(values, start=1):
                book["Samples"].cell(row, column, value)
        book.save(folder / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *folder.glob("*.xlsx")], check=True, capture_output=True, timeout=300)
    return {
        name: pd.read_excel(folder / "out" / f"{name}.xlsx", header=HEADER, index_col=0)
        for name in names
    }


@pytest.mark.parametrize("name", [*FITS, "recalibrated"])
def test_the_formulas_give_what_predict_gives(panels, recalculated, name):
    panel, book = panels[name], recalculated[name]
    table, sheet = awkward(panel)
    expected = ms.predict(panel, table, sheet if panel.clinical else None, scale="ct").table
    flags = expected.pop("flag")
    expected = expected.dropna(axis=1, how="all")
    assert set(book.columns[table.shape[1] + len(panel.clinical) :]) == {*expected, "flag"}
    assert (list(expected) == ["score"]) == (name == "from counts")
    found = book.loc[expected.index]
    for column in expected:
        if expected[column].dtype.kind == "f":
            np.testing.assert_allclose(found[column], expected[column], rtol=1e-9, atol=1e-9)
        else:
            assert found[column].fillna("").tolist() == expected[column].fillna("").tolist()
    scored = ~flags.str.contains("too little")
    assert scored.sum() == 11
    assert found["flag"][~scored].tolist() == ["too little measured to score"]
    for doubt in ("undetected", "far outside", "not known", "unlike training"):
        has_warning = found["flag"].fillna("").str.contains(doubt)
        assert has_warning[scored].tolist() == flags.str.contains(doubt)[scored].tolist()


@pytest.mark.parametrize("mistake", MISTAKES)
def test_another_unit_or_coding_gets_no_calls_and_is_named(panels, recalculated, mistake):
    table, sheet = awkward(panels["clinical"], **MISTAKES[mistake])
    expected = ms.predict(panels["clinical"], table, sheet, scale="ct").table
    (variable,) = MISTAKES[mistake]
    for answers in (expected, recalculated[mistake].loc[expected.index]):
        scored = answers[answers["score"].notna()]
        assert len(scored) == 11
        assert scored["predicted"].isna().all()
        assert scored["flag"].str.contains(f"unlike training: [^;]*{variable}").all()


def test_a_cell_that_is_no_ct_gives_no_score_and_an_empty_row_nothing(recalculated):
    book = recalculated["two classes"]
    assert book.loc[["text", "slipped"], "flag"].tolist() == ["a cell is no Ct"] * 2
    assert book[["score", "predicted"]].iloc[12:].isna().all(axis=None)
    assert book["flag"].iloc[14:].isna().all()


def test_names_stay_text_and_the_bytes_stay_the_same(panels):
    panel = panels["two classes"]
    content = workbook_bytes(panel)
    assert NAMES[10] in panel.mirnas
    cells = [
        cell for sheet in openpyxl.load_workbook(BytesIO(content)) for row in sheet for cell in row
    ]
    theirs = [cell for cell in cells if "HYPERLINK" in str(cell.value) or "=1+1" in str(cell.value)]
    assert {cell.data_type for cell in theirs} == {"s"}
    assert content == workbook_bytes(ms.Panel.model_validate_json(panel.to_json()))
    assert {part.date_time[0] for part in zipfile.ZipFile(BytesIO(content)).infolist()} == {1980}


def test_a_panel_that_needs_a_whole_table_has_no_workbook(study):
    assert (
        workbook_bytes(ms.PanelClassifier().fit(study.counts, study.sheet["diagnosis"]).panel_)
        is None
    )
