import subprocess
import sys

import pandas as pd
import pytest

from mirsieve import load


def in_order(cohort):
    parts = [cohort.expression.sort_index(axis=1), cohort.labels, cohort.patients, cohort.batches]
    return pd.concat(parts, axis=1).sort_index()


@pytest.fixture
def messy(counts):
    ids = ["007", "007", "007", "NA12878", *(f"S{n}" for n in range(8))]
    table = counts(ids).assign(**{"hsa.miR.3.5p": range(12)})
    table.iloc[5] = table.iloc[9] * 2
    sheet = pd.DataFrame({"id": ids[2:], "y": ["Case", "case", "ctrl", "CTRL", "Ctrl"] * 2})
    return table, sheet.assign(batch=list("xxxxxyyyyy"))


@pytest.mark.parametrize("seed", range(4))
def test_nothing_depends_on_the_order_of_rows_or_columns(messy, seed):
    def shuffled(frame):
        return frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)

    table, sheet = messy
    first = load(table, sheet, label="y")
    second = load(shuffled(table), shuffled(sheet).reset_index(drop=True), label="y")
    pd.testing.assert_frame_equal(in_order(first), in_order(second))
    assert (first.classes, first.log) == (second.classes, second.log)
    assert first.patients.nunique() == 9


def test_a_written_cohort_reads_back_the_same(messy, tmp_path):
    cohort = load(*messy, label="y")
    cohort.expression.to_csv(tmp_path / "expression.csv")
    pd.concat([cohort.labels, cohort.patients, cohort.batches], axis=1).to_csv(tmp_path / "s.csv")
    again = load(tmp_path / "expression.csv", tmp_path / "s.csv", label="label")
    pd.testing.assert_frame_equal(in_order(cohort), in_order(again))


def test_one_sample_of_two_mirnas_loads(load_for_ct_panel):
    table = pd.DataFrame({"miR-21-5p": [24.31], "miR-16-5p": [19.87]}, index=["new"])
    cohort = load_for_ct_panel(table)
    assert repr(cohort) == "<Cohort: 1 sample of 1 patient; 2 miRNAs (ct)>"
    assert (cohort.labels, cohort.classes) == (None, ())


def test_loading_imports_no_heavy_library():
    code = (
        "import sys, pandas as pd; from mirsieve import load;"
        "load(pd.DataFrame({'miR-1': [100]}));"
        "print({'scipy', 'sklearn', 'numba'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


XENA = ("formats/xena/miRNA_HiSeq_gene.gz", "formats/xena/KIRC_clinicalMatrix.gz")
GEO = "formats/geo_series_matrix/"
REAL = [
    ("kirc/kirc_mirna.RData", "kirc/kirc_clin.RData", "ajcc_pathologic_tumor_stage", 324, 206, 506),
    (*XENA, "pathologic_stage", 145, 94, 239),
    (*XENA, "sample_type", 70, 241, 243),
    ("formats/r_data/TCGA-KIRC-miRNA-example.Rdata", None, "pathologic_stage", 314, 207, 516),
    (f"{GEO}GSE108395_series_matrix.txt.gz", None, "diagnosis", 113, 120, 217),
    ("formats/plain_tables/GSE46579_AD_ngs_data_summarized.xls", None, "class", 22, 48, 70),
]


@pytest.mark.real_data
@pytest.mark.parametrize(("table", "sheet", "label", "negative", "positive", "patients"), REAL)
def test_real_files(data, table, sheet, label, negative, positive, patients):
    recode = "stage" if "stage" in label else None
    cohort = load(data / table, sheet and data / sheet, label=label, recode=recode)
    assert cohort.labels.value_counts()[list(cohort.classes)].tolist() == [negative, positive]
    assert cohort.patients.nunique() == patients


@pytest.mark.real_data
def test_counts_keyed_by_title(data):
    folder = data / GEO
    table = folder / "GSE62809_miraligner_Count_matrix.txt"
    cohort = load(table, folder / "GSE62809_series_matrix.txt")
    assert (cohort.scale, cohort.missing) == ("counts", "low")
    assert cohort.sheet["title"].tolist() == list(cohort.expression.index)


@pytest.mark.real_data
def test_every_task_has_its_scale_samples_and_patients(data):
    for task in pd.read_csv(data / "cohorts/tasks.csv").itertuples():
        folder = data / "cohorts" / task.task
        cohort = load(folder / "expression.csv.gz", folder / "samples.csv", label="label")
        sheet = pd.read_csv(folder / "samples.csv", dtype=str, index_col=0)
        assert (cohort.scale, len(cohort.classes)) == (task.scale, task.classes)
        assert cohort.labels.to_dict() == sheet["label"].to_dict()
        assert cohort.patients.to_dict() == sheet["patient"].to_dict()
