import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from mirsieve import load
from mirsieve.core.errors import InputError
from mirsieve.frames import read_expression, read_samples

COUNTS = [
    [],
    ["Raw counts"],
    [None, "miRNA", "007", 12],
    [None, "miR-1", 1, 2],
    [None, "miR-2", "3", 4],
]
SHEETS = {
    "about": [["sample", "label"], ["007", 0], [12, 1]],
    "normalised": [["miRNA", "007", 12], ["miR-1", 26.495, 2], ["miR-2", 3, 4]],
    "raw": COUNTS,
    "empty": [],
}


def xlsx(path, sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def xls(path, sheets):
    book = xlwt.Workbook()
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell)
    book.save(path)
    return path


@pytest.mark.parametrize("save", [xlsx, xls])
def test_workbook(tmp_path, save):
    path = save(tmp_path / "book", SHEETS)
    assert read_expression(path).to_dict("index")["007"] == {"miR-1": 1, "miR-2": 3}
    assert read_expression(f"{path}:normalised").loc["007", "miR-1"] == 26.495
    assert read_samples(path)["label"].to_dict() == {"007": "0", "12": "1"}


def test_a_fault_is_placed_on_its_sheet(tmp_path):
    path = xlsx(tmp_path / "book", {**SHEETS, "raw": [*COUNTS, [None, "miR-3", "lost", 5]]})
    with pytest.raises(InputError, match=r"book:raw.*'lost' at row 6, column '007'"):
        read_expression(path)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_h5ad(tmp_path, is_sparse):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    values = np.array([[1, 0], [3, 4]], dtype=np.float32)
    obs = pd.DataFrame({"label": pd.Categorical(["x", "y"])}, pd.Index(["007", "B"], dtype=object))
    var = pd.DataFrame(index=pd.Index(["miR-1", "miR-2"], dtype=object))
    path = tmp_path / "cohort.h5ad"
    anndata.AnnData(csr_matrix(values) if is_sparse else values, obs, var).write_h5ad(path)
    assert read_expression(path).loc["B"].to_dict() == {"miR-1": 3, "miR-2": 4}
    assert read_samples(path)["label"].to_dict() == {"007": "x", "B": "y"}


def merged(path, rows, *ranges):
    book = openpyxl.load_workbook(xlsx(path / "book.xlsx", {"data": rows}))
    for cells in ranges:
        book["data"].merge_cells(cells)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


def test_a_label_merged_down_its_samples(tmp_path):
    rows = [["Our study"], ["sample", "y"], ["A", "case"], ["B"], ["C", "control"], ["D"], ["E"]]
    found = read_samples(merged(tmp_path, rows, "A1:B1", "B3:B4", "B5:B6"))
    assert found["y"].fillna("").tolist() == ["case", "case", "control", "control", ""]


def test_a_label_merged_across_its_samples(tmp_path):
    rows = [["miRNA", *"ABCD"], ["class", "case", None, "control"], ["miR-1", 1, 2, 3, 4]]
    found = read_samples(merged(tmp_path, [*rows, ["miR-2", 5, 6, 7, 9]], "B2:C2", "D2:E2"))
    assert found["class"].tolist() == ["case", "case", "control", "control"]


def test_classes_merged_above_the_ids(tmp_path):
    rows = [["y", "case", None, None, None, "control"], ["miRNA", *(f"S{n}" for n in range(8))]]
    rows += [[f"miR-{n}", *range(n, n + 8)] for n in range(1, 5)]
    cohort = load(merged(tmp_path, rows, "B1:E1", "F1:I1"), label="y", scale="log")
    assert cohort.labels.to_dict() == {f"S{n}": "control" if n > 3 else "case" for n in range(8)}


def test_a_name_merged_over_its_wells(tmp_path):
    rows = [["sample", "miR-1", None, "miR-2", None, "U6"], ["A", *range(20, 26)]]
    found = read_expression(merged(tmp_path, rows, "B1:C1", "D1:E1", "F1:G1"))
    assert list(found) == ["miR-1", "miR-1", "miR-2", "miR-2", "U6", "U6"]
    assert found.loc["A"].tolist() == list(range(20, 26))


@pytest.mark.parametrize(
    ("under", "expected"),
    [
        (["Ct", "dCt"], {"miR-1 Ct": 20, "miR-2 Ct": 22}),
        ([1, 2], {"miR-1 rep1": 20, "miR-1 rep2": 21, "miR-2 rep1": 22, "miR-2 rep2": 23}),
    ],
)
def test_a_name_merged_over_subheadings(tmp_path, under, expected):
    rows = [["sample", "miR-1", None, "miR-2"], [None, *under * 2], ["A", *range(20, 24)]]
    found = read_expression(merged(tmp_path, rows, "B1:C1", "D1:E1"))
    assert found.to_dict("index") == {"A": expected}


def test_banners_beside_the_ids_are_no_header(tmp_path):
    names = [f"miR-{n}" for n in range(1, 7)]
    rows = [[None, "Up", None, "Down", None, "Flat"], ["sample", *names]]
    rows += [[f"S{n}", *range(n, n + 6)] for n in range(3)]
    found = read_expression(merged(tmp_path, rows, "B1:C1", "D1:E1", "F1:G1"))
    assert found.loc["S2"].to_dict() == dict(zip(names, range(2, 8), strict=True))


def test_merged_banners_are_no_header(tmp_path):
    rows = [["Ids", None, "Clinic", None, "Lab"], ["sample", "patient", "y", "sex", "rin", "run"]]
    rows += [[f"S{n}", f"P{n}", "case", "f", 8, 1] for n in range(3)]
    found = read_samples(merged(tmp_path, rows, "A1:B1", "C1:D1", "E1:F1"))
    assert found["y"].to_dict() == {"S0": "case", "S1": "case", "S2": "case"}


def test_a_formulas_error_is_no_gap(tmp_path):
    path = xlsx(tmp_path / "book", {"raw": [*COUNTS, [None, "miR-3", "#DIV/0!", 5]]})
    with pytest.raises(InputError, match="'#DIV/0!' at row 6, column '007'"):
        read_expression(path)


def ods(path, rows):
    def cell(text):
        merge = ' table:number-rows-spanned="2"' if text == "case" else ""
        value = (
            f'<table:table-cell office:value-type="string" office:string-value="{text}"{merge}/>'
        )
        return "<table:covered-table-cell/>" if text is None else value

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("table", "office")
    )
    with zipfile.ZipFile(path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml", f'<table:table {spaces} table:name="data">{body}</table:table>'
        )
    return path / "book.ods"


def test_opendocument(tmp_path):
    rows = [["miRNA", "A", "B"], ["miR-1", 1, 2], ["miR-2", 3, 4]]
    assert read_expression(ods(tmp_path, rows)).loc["B"].tolist() == [2, 4]


def test_merged_cells_of_an_opendocument(tmp_path):
    rows = [["sample", "y"], ["A", "case"], ["B", None], ["C", "control"]]
    assert read_samples(ods(tmp_path, rows))["y"].tolist() == ["case", "case", "control"]


@pytest.mark.parametrize("mark", ".,")
def test_counts_whose_thousands_mark_made_them_text(tmp_path, mark):
    rows = [["miRNA", "A", "B"], *([f"miR-{n}", n, f"{n}{mark}499"] for n in range(1, 13))]
    found = read_expression(xlsx(tmp_path / "book", {"raw": rows}))
    assert found["miR-12"].tolist() == [12, 12_499]
    with pytest.raises(InputError, match="could be 1499 or a number with three decimals"):
        read_expression(xlsx(tmp_path / "book", {"raw": rows[:4]}))


def test_a_layer_of_an_h5ad_is_mentioned_and_read_by_its_name(tmp_path):
    anndata = pytest.importorskip("anndata")
    count_table = np.array([[10, 200], [30, 400]])
    obs, var = (
        pd.DataFrame(index=pd.Index(ids, dtype=object)) for ids in (["A", "B"], ["miR-1", "miR-2"])
    )
    path = tmp_path / "cohort.h5ad"
    anndata.AnnData(np.log2(count_table), obs, var, layers={"counts": count_table}).write_h5ad(path)
    cohort = load(path, scale="log")
    assert cohort.expression.loc["A", "miR-1"] == np.log2(10)
    assert any("cohort.h5ad:counts" in decision.evidence for decision in cohort.log)
    assert read_expression(f"{path}:counts").to_numpy().tolist() == count_table.tolist()
    with pytest.raises(InputError, match=r"no table 'count'.*'counts'"):
        read_expression(f"{path}:count")
