"""For every shared file, the saved study gives the same cohort without the guesser."""

from pathlib import Path

import pandas as pd
import pytest

import mirsieve as ms

SHARED = Path(__file__).resolve().parents[3] / "shared"
FIREHOSE = next(SHARED.glob("data/formats/firehose_mirseq/*.tar.gz"), Path("absent")).name
STAGE = {"label": "ajcc_pathologic_tumor_stage", "recode": "stage"}
FORMATS = [
    ("gdc_mirnas", None, {}),
    ("gdc_isoforms", None, {}),
    (f"firehose_mirseq/{FIREHOSE}", "firehose_clinical/KIRC.clin.merged.picked.txt", {}),
    (
        f"firehose_mirseq/{FIREHOSE}",
        "tcga_biotab/nationwidechildrens.org_clinical_patient_kirc.txt",
        STAGE,
    ),
    ("firehose_mirseq/KIRC-FFPE_expr.txt", None, {}),
    ("xena/miRNA_HiSeq_gene.gz", "xena/KIRC_clinicalMatrix.gz", {"label": "sample_type"}),
    ("cbioportal/data_mirna.txt", None, {}),
    ("geo_series_matrix/GSE108395_series_matrix.txt.gz", None, {}),
    ("geo_series_matrix/GSE43732_series_matrix.txt.gz", None, {}),
    (
        "geo_series_matrix/GSE62809_miraligner_Count_matrix.txt",
        "geo_series_matrix/GSE62809_series_matrix.txt",
        {},
    ),
    ("mirdeep2", None, {}),
    ("mirge/miR.Counts.csv", None, {}),
    ("smrnaseq_mirtop/mature_counts.csv", None, {}),
    ("smrnaseq_mirtop/mirtop_rawData.tsv", None, {}),
    ("featurecounts/GFP-KO-1.txt", None, {}),
    ("qiagen/2425.all_samples.summary.xlsx", None, {}),
    ("nanostring", None, {}),
    ("qpcr_ct/raw4Norm.tsv", None, {}),
    ("r_data/LGRC_ExpressionSet.rds", None, {}),
    ("r_data/TCGA-KIRC-miRNA-example.Rdata", None, {}),
    ("plain_tables/GSE226762_PDAC_miRNAseq_countmatrix.csv", None, {}),
    ("plain_tables/GSE46579_AD_ngs_data_summarized.xls:raw data", None, {}),
    ("../kirc/kirc_mirna.RData", "../kirc/kirc_clin.RData", STAGE),
    ("../atlas/miRNATissue.csv", None, {}),
]
OUTCOMES = [
    {"label": "label"},
    {"time": "days", "event": "died"},
    {"time": "time_months", "event": "event"},
    {"quantity": "age"},
]


def shared_inputs():
    """Each real table with its sheet and outcome."""
    folder = SHARED / "data/formats"
    for table, sheet, options in FORMATS:
        yield folder / table, sheet and folder / sheet, options
    for table in sorted(SHARED.glob("data/**/*expression.csv.gz")):
        sheet = table.with_name(table.name.replace("expression.csv.gz", "samples.csv"))
        headings = set(pd.read_csv(sheet, nrows=0))
        yield table, sheet, next((one for one in OUTCOMES if set(one.values()) <= headings), {})


def name_of(table):
    return "/".join(table.parts[-2:])[-60:]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("table", "sheet", "options"),
    [pytest.param(*given, id=name_of(given[0])) for given in shared_inputs()],
)
def test_the_saved_study_gives_the_same_cohort(table, sheet, options, tmp_path, monkeypatch):
    inspection = ms.inspect(table, sheet, **options)
    assert not inspection.questions
    inspection.save(tmp_path / "study.toml")
    monkeypatch.delattr("mirsieve.guess.cohort.guess_cohort")
    guessed, read = inspection.cohort, ms.load(tmp_path / "study.toml")
    for name in ("expression", "sheet", "rows"):
        pd.testing.assert_frame_equal(getattr(read, name), getattr(guessed, name))
    for name in ("patients", "labels", "batches"):
        first, second = getattr(read, name), getattr(guessed, name)
        assert first is second is None or first.equals(second)
    for name in ("classes", "positive_is_known", "scale", "missing", "units"):
        assert getattr(read, name) == getattr(guessed, name)
    assert read.in_brief() == guessed.in_brief()
