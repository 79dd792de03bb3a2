"""Shapes and values of files as their producers wrote them."""

import pandas as pd
import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import expression_table, read_expression, read_samples

pytestmark = pytest.mark.real_data

KIRC = "TCGA-A3-3307-01A-01T-0860-13"
# fmt: off
EXPRESSION = [
    ("gdc_mirnas", (2, 1881), "TCGA-CV-6933-01A", "hsa-mir-21", 267_819),
    ("gdc_mirnas", (2, 1881), "TCGA-CV-6933-11A", "hsa-mir-21", 154_516),
    ("gdc_isoforms", (2, 859), "TCGA-CV-6933-01A", "MIMAT0000076", 265_886),
    ("gdc_isoforms", (2, 859), "TCGA-CV-6933-01A", "MIMAT0000062", 50_146),
    ("firehose_mirseq/*.tar.gz", (267, 1046), KIRC, "hsa-let-7a-1", 5056),
    ("firehose_mirseq/*.txt", (4, 1046), "TCGA-B2-3923-01B-10R-A27D-13", "hsa-let-7a-1", 16_656),
    ("xena/miRNA*", (311, 2048), "TCGA-CZ-4863-01", "MIMAT0000076", 16.9656055801),
    ("cbioportal/data_mirna.txt", (85, 299), "TCGA-AA-3977-01", "hsa-miR-361-5p", 6.82017896),
    ("geo*/GSE108395*", (233, 822), "GSM2897335", "ACTB", 4251.060283),
    ("geo*/*Count*", (20, 1754), "Sample_P004", "hsa-miR-140-5p", 15),
    ("mirdeep2/*", (1, 2656), "seq", "hsa-let-7a-5p", 4734),
    ("mirge/*", (48, 2731), "182_S25_R1_001", "hsa-let-7a-5p/7c-5p", 45_963),
    ("smrnaseq*/mature*", (18, 1412), "U120-H-014_S14_ME_L001_R1_001.mature",
     "mmu-let-7g-5p_MIMAT0000121_Mus_musculus_let-7g-5p", 97_312),
    ("smrnaseq*/mirtop*", (2, 84), "sample2", "hsa-let-7a-5p", 281),
    ("featurecounts/GFP*", (1, 2110), "GFP-KO-1", "MIMAT0000239", 736),
    ("featurecounts/exon*", (6, 472), "samp1_srt", "LOC101787039", 0),
    ("qiagen/*", (2, 480), "S1", "hsa-let-7a-5p", 1810),
    ("nanostring", (2, 800), "GSM2897335_20150318_C06_C06_03", "hsa-miR-451a", 664_635),
    ("nanostring", (2, 800), "GSM2897341_20141224_Pre-HD_HD_08", "hsa-miR-451a", 32_736),
    ("r_data/*.Rdata", (593, 552), KIRC, "hsa-let-7a-1", 5056),
    ("r_data/*.rds", (351, 693), "LT187987LL", "MI0000342_MIMAT0004571", 1.799933055),
    ("plain_tables/*.csv", (20, 2554), "Plasma_C1", "hsa-let-7a-5p", 10_481),
    ("plain_tables/*.xls", (70, 503), "AD.1", "hsa-mir-30a:hsa-miR-30a-3p", 156),
    ("../atlas/*", (172, 516), "hsa_AML-HL60", "hsa-let-7a", 0.02909),
    ("../kirc/kirc_mirna*", (536, 1046), "TCGA-3Z-A93Z", "hsa.let.7a.1", 7968.588),
]
CLINICAL = [
    ("gdc_clinical/*2025*", 123, "TCGA-BC-A5W4", "diagnoses.ajcc_pathologic_stage", "Stage IIIA"),
    ("gdc_clinical/*2025*", 123, "TCGA-DD-A4NP", "diagnoses.ajcc_pathologic_stage", "Stage I"),
    ("tcga_biotab/*luad*", 522, "TCGA-05-4244", "gender", "MALE"),
    ("firehose_clinical/*picked*", 537, "tcga-a3-3307", "pathologic_stage", "stage iii"),
    ("firehose_clinical/*60*", 60, "tcga-a3-3307", "admin.batch_number", "32.75.0"),
    ("xena/KIRC*", 945, "TCGA-CZ-5451-11", "pathologic_stage", "Stage II"),
    ("cbioportal/*clinical*", 411, "TCGA-2F-A9KP", "AJCC_PATHOLOGIC_TUMOR_STAGE", "Stage IV"),
    ("geo*/GSE62809_series*", 20, "GSM1533721", "source tissue", "gingival leukoplakia"),
    ("gdc_mirnas", 569, "TCGA-CV-6933-11A", "Sample Type", "Solid Tissue Normal"),
    ("r_data/*.Rdata", 537, "tcga-3z-a93z", "patient.vital_status", "alive"),
    ("r_data/*.rds", 351, "LT187987LL", "ILD", "1"),
    ("../kirc/kirc_clin*", 531, "TCGA-B0-5698", "vital_status", "Alive"),
]
CLASS_SIZES = [
    ("gdc_clinical/*2024*", "ajcc_pathologic_stage", 524, {"Stage IVA": 257}),
    ("tcga_biotab/*kirc*", "ajcc_pathologic_tumor_stage", 537,
     {"Stage I": 270, "Stage II": 57, "Stage III": 126, "Stage IV": 84}),
    ("firehose_clinical/*picked*", "pathologic_stage", 537,
     {"stage i": 269, "stage ii": 57, "stage iii": 125, "stage iv": 84, "missing": 2}),
    ("geo*/GSE108395*", "diagnosis", 233, {"HD": 120, "control": 113}),
]
# fmt: on


@pytest.fixture
def find(data):
    def only(pattern):
        (path,) = (data / "formats").glob(pattern)
        return path

    return only


@pytest.mark.parametrize(("pattern", "shape", "sample", "feature", "value"), EXPRESSION)
def test_expression(find, pattern, shape, sample, feature, value):
    values = read_expression(find(pattern))
    assert values.shape == shape
    assert values.loc[sample, feature] == pytest.approx(value, rel=1e-7)


@pytest.mark.parametrize(("pattern", "count", "sample", "column", "value"), CLINICAL)
def test_clinical(find, pattern, count, sample, column, value):
    rows = read_samples(find(pattern))
    assert len(rows) == count
    assert rows.loc[sample, column] == value


@pytest.mark.parametrize(("pattern", "column", "count", "sizes"), CLASS_SIZES)
def test_class_sizes(find, pattern, column, count, sizes):
    labels = read_samples(find(pattern))[column].fillna("missing")
    assert len(labels) == labels.index.nunique() == count
    assert sizes.items() <= labels.value_counts().to_dict().items()


def test_qpcr(find):
    table = expression_table(find("qpcr_ct/*"))
    assert (table.scale, table.missing, table.values.shape) == ("ct", "low", (24, 96))
    assert table.values.loc["1", "mmu_let_7a_5p"] == 26.495
    assert table.values.isna().sum().sum() == 496


def test_xena_gaps_are_undetected(find):
    table = expression_table(find("xena/miRNA*"))
    assert table.missing == "low"
    assert table.values.isna().mean().mean() == pytest.approx(0.66, abs=0.01)


def test_cohorts_equal_pandas(data):
    paths = sorted(data.glob("cohorts/*/expression.csv.gz"))
    assert len(paths) == 12
    for path in paths:
        values, expected = read_expression(path), pd.read_csv(path, index_col=0)
        assert (values.to_numpy() == expected.to_numpy(float)).all()
        assert list(values.index) == list(read_samples(path.with_name("samples.csv")).index)


def test_published_split_must_be_chosen_from(data):
    path = data / "kirc" / "split_data.RData"
    with pytest.raises(
        InputError, match=r"split_data.RData:train_data.*split_data.RData:test_data"
    ):
        read_expression(path)
    assert read_expression(f"{path}:train_data").shape == (424, 835)


# fmt: off
# The folder and file, the shape, and the first sample's first miRNA with its value.
CASES = [
    ("cp1252_first_char/abi_export.txt", (24, 8), "hsa-miR-100-3p", 23.61),
    ("one_sample_per_card", (4, 61), "hsa-miR-100-002000", 28.392),
    ("plates_by_assay", (16, 6), "hsa-miR-100-002000", (27.567 + 29.293 + 30.897) / 3),
    ("fluidigm_table/chip.csv", (24, 8), "hsa-miR-100-3p", 23.61),
    ("openarray_dotted_headings/plate.csv", (24, 8), "hsa-miR-100-3p", 23.61),
    ("trailing_cells_trimmed/sds.txt", (24, 8), "hsa-miR-100-3p", 23.61),
    ("agilent_geneview", (4, 30), "hsa-miR-100-5p", 2.493),
    ("nanostring_class_first/collector.xlsx", (24, 30), "Probe7", 2160),
    ("nanostring_class_first/probes.rda", (24, 30), "Probe7", 2160),
    ("firehose_isoforms/firehose_isoforms.txt", (4, 5), "MIMAT0000070", 2),
    ("annotation_column_as_sample/counts.csv", (24, 30), "hsa-miR-100-3p", 2160),
    ("annotation_column_as_sample/dct.csv", (24, 30), "hsa-miR-100-3p", 4.7),
    ("stray_cells_beside_table/counts.csv", (24, 30), "hsa-miR-100-3p", 2160),
    ("workbook_one_bad_sheet/book.xlsx", (24, 8), "hsa-miR-100-3p", 23.61),
    ("tiny_values/two_to_minus_ct.csv", (20, 5), "miR-20", 1.0669930121e-10),
    ("r_objects/rse_renamed.rds", (8, 12), "hsa-miR-201-3p", 191),
    ("r_objects/dds_renamed.rds", (8, 3), "hsa-miR-21-5p", 8),
    ("r_objects/dds_named_later.rds", (8, 3), "hsa-miR-21", 8),
    ("r_objects/int64.rds", (8, 12), "hsa-miR-101-5p", 191),
    ("r_objects/se_sparse.rds", (8, 12), "hsa-miR-101-5p", 191),
    ("r_objects/elist.rds", (8, 12), "hsa-miR-101-5p", 16.28215),
    ("rdata_base_namespace/workspace.RData", (24, 30), "hsa-miR-100-3p", 2160),
]
# fmt: on


@pytest.mark.parametrize(("path", "shape", "feature", "value"), CASES)
def test_simulated_cases(data, path, shape, feature, value):
    values = read_expression(data.parent / "cases" / "files" / path)
    assert (values.shape, values.columns[0]) == (shape, feature)
    assert values.iloc[0, 0] == pytest.approx(value, rel=1e-6, abs=0)


def test_nanostring_background(find):
    values = read_expression(find("nanostring/GSM2897335*"))
    assert values["hsa-miR-21-5p"].item() == pytest.approx(431 - 0.024 * 4252)
