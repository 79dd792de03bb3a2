"""A small made-up file for each producer, read whole and then damaged at random."""

import contextlib
import random

import pytest

from mirsieve import load
from mirsieve.core.errors import InputError
from mirsieve.frames import expression_table, read_expression, read_samples, sample_tables
from mirsieve.mirnas import match_mirnas
from mirsieve.study.files.inputs import plain_grids
from mirsieve.study.files.producers import PRODUCERS, producer_of

FILE_ID = "00000000-0000-4000-8000-00000000000a"
GDC = "miRNA_ID read_count reads_per_million_miRNA_mapped cross-mapped\n"
SERIES = """!Series_title "Study"
!Sample_title "first" "second"
!Sample_geo_accession "GSM1" "GSM2"
!Sample_characteristics_ch1 "age:~61" "disease:~none"
!Sample_characteristics_ch1 "disease:~HD" ""
!series_matrix_table_begin
"ID_REF" "GSM1" "GSM2"
"miR-1" 1.5 null
"miR-2" 3 4
!series_matrix_table_end
"""
RCC = """<Header>
FileVersion,1.6
</Header>
<Code_Summary>
CodeClass,Name,Accession,Count
Positive,POS_A(128),x,900
Endogenous1,miR-1|0.02,MIMAT0000001,19
SpikeIn,ath-miR-7|0,x,5
Endogenous1,miR-2|0,MIMAT0000002,3
</Code_Summary>
"""
# A space stands for a tab and ~ for a space. The first sample has 1 and 3.
EXPRESSION = {
    "gdc": (f"{GDC}mir-1 1 2.5 N\nmir-2 3 7.5 Y\n", ["file"]),
    "isoforms": (
        "miRNA_ID isoform_coords read_count reads_per_million_miRNA_mapped cross-mapped "
        "miRNA_region\nmir-1 a 1 2.5 N mature,MIMAT0000001\nmir-2-1 b 1 2.5 N mature,MIMAT0000002\n"
        "mir-2-2 c 2 5 N mature,MIMAT0000002\nmir-2-2 d 9 9 N precursor\n",
        ["file"],
    ),
    "tcgabiolinks": (
        "miRNA_ID read_count_A reads_per_million_miRNA_mapped_A cross-mapped_A read_count_B "
        "reads_per_million_miRNA_mapped_B cross-mapped_B\n"
        "mir-1 1 2.5 N 5 6.5 N\nmir-2 3 7.5 Y 5 6.5 N\n",
        ["A", "B"],
    ),
    "firehose": (f"Hybridization~REF A A A\n{GDC}mir-1 1 2.5 N\nmir-2 3 7.5 Y\n", ["A"]),
    "mirdeep2": (
        "#miRNA read_count precursor total A A(norm)\nmiR-1 1.00 mir-1 1.00 1.00 9.5\n"
        "miR-2 3.00 mir-2-1 3.00 3.00 9.5\nmiR-2 2.00 mir-2-2 2.00 2.00 9.5\n",
        ["A"],
    ),
    "mirdeep2 weighted": (
        "#miRNA read_count precursor total A A(norm)\nmiR-1 1.00 mir-1 1.00 1.00 9.5\n"
        "miR-2 1.50 mir-2-1 1.50 1.50 9.5\nmiR-2 1.50 mir-2-2 1.50 1.50 9.5\n",
        ["A"],
    ),
    "mirtop": (
        "seq mir mism add t5 t3 A B\nAC miR-1 0 0 0 0 1 0\nAG miR-2 0 A 0 0 1 5\n"
        "AT miR-2 0 0 0 0 2 5\n",
        ["A", "B"],
    ),
    "featurecounts": (
        '#~Program:featureCounts;~Command:"featureCounts"~"-a"\n'
        "Geneid Chr Start End Strand Length /x/A/out.bam /x/B/out.bam\n"
        "miR-1 1 10 30 + 21 1 0\nmiR-2 1 40 60 - 21 3 0\n",
        ["A", "B"],
    ),
    "qiagen": ("miRNA A-UMIs A-READs\nmiR-1 1 8\nmiR-2 3 9\npiRNA  \npiR_1 4 9\n", ["A"]),
    "assays": (
        "id Assay_type 1 2\nmiR-1 GOI 1 Undetermined\nmiR-2 Ref 3 4\nmiR-9 Spike 5 6\nQ IPC 5 6\n",
        ["1", "2"],
    ),
    "salmon": (
        "Name Length EffectiveLength TPM NumReads\nmiR-1 22 3 8 1\nmiR-2 22 3 9 3\n",
        ["file"],
    ),
    "raw and normalised": (
        "miRNA A(norm) B(norm) A(raw) B(raw)\nmiR-1 8.5 8.5 1 2\nmiR-2 9.5 9.5 3 4\n",
        ["A", "B"],
    ),
    "agilent": (
        "TYPE text text\nFEPARAMS Protocol Date\nDATA x y\n*\nTYPE integer text float\n"
        "FEATURES ControlType SystematicName gTotalGeneSignal\nDATA 1 Bright 9\n"
        "DATA 0 miR-1 1\nDATA 0 miR-2 3\nDATA 0 miR-1 1\n",
        ["file"],
    ),
    "geneview": (
        "SystematicName ControlType gTotalGeneSignal gTotalGeneError gIsGeneDetected\n"
        "miR-1 0 1 2 0\nmiR-2 0 3 2 1\n",
        ["file"],
    ),
    "collector": (
        "File~name   a.RCC b.RCC\nSample~ID   A B\nCode~Class Name Accession  \n"
        "Positive POS_A(128) x 100 200\nEndogenous1 p1|0.1 x 11 30\nEndogenous1 p2|0 x 3 4\n",
        ["A", "B"],
    ),
    "firehose isoforms": (
        "SampleId miRNA_ID isoform_coords read_count miRNA_region\n"
        "A mir-1 a 1 mature,MIMAT0000001\nA mir-2 b 1 mature,MIMAT0000002\n"
        "A mir-2 c 2 star,MIMAT0000002\nB mir-2 b 5 mature,MIMAT0000002\n",
        ["A", "B"],
    ),
    "idxstats": ("miR-1 22 1 0\nmiR-2 22 3 0\n* 0 0 9\n", ["file"]),
    "htseq-count": ("ENSG01 1\nENSG02 3\n", ["file"]),
    "illumina": (
        "TargetID A.Detection~Pval A.AVG_Signal B.Detection~Pval B.AVG_Signal\n"
        "miR-1 0.5 1 0.5 2\nmiR-2 0.5 3 0.5 4\n",
        ["A", "B"],
    ),
    "gct": ("#1.2\n2 2\nName Description A B\nmiR-1 na 1 2\nmiR-2 na 3 4\n", ["A", "B"]),
    "long": ("sample miRNA Ct\nA miR-1 1\nA miR-2 3\nB miR-1 5\nB miR-2 6\n", ["A", "B"]),
    "rcc": (RCC, ["file"]),
    "plain": ('id,label,miR-1,miR-2\nA,"x,y",1,3\nB,z,2.5,NA\n', ["A", "B"]),
}
# Patient P1 is at stage II, and nothing is known of P2.
CLINICAL = {
    "gdc 2024": "case_id case_submitter_id stage primary_diagnosis treatment_type\n"
    "u P1 II x drug\nu P1 II x radiation\nv P2 '-- x drug\n",
    "gdc 2025": "cases.submitter_id stage diagnoses.primary_diagnosis "
    "diagnoses.diagnosis_is_primary_disease\nP1 IV y false\nP1 II x true\nP2 '-- x '--\n",
    "biotab": "bcr_patient_uuid bcr_patient_barcode stage\nuuid barcode other_name\n"
    "CDE_ID: CDE_ID:1 CDE_ID:2\nu P1 II\nv P2 [Discrepancy]\n",
    "firehose picked": "Hybridization~REF P1 P2\nComposite~Element~REF value value\nstage II NA\n",
    "firehose merged": "admin.batch 1 1\npatient.bcr_patient_barcode P1 P2\nstage II NA\n",
    "cbioportal": "#Other Patient Stage\n#a b c\n#STRING STRING STRING\n#1 1 1\n"
    "OTHER_PATIENT_ID PATIENT_ID stage\nu P1 II\nv P2 [Not~Available]\n",
}


def tabs(text):
    return text.replace(" ", "\t").replace("~", " ")


@pytest.mark.parametrize("producer", EXPRESSION)
def test_expression(write, producer):
    text, samples = EXPRESSION[producer]
    values = read_expression(write(tabs(text), "file.txt"))
    assert list(values.index) == samples
    assert values.iloc[0].tolist() == [1, 3]


def test_every_producer_recognises_one_of_the_examples(write):
    grids = [next(plain_grids(write(tabs(text), "file.txt"))) for text, _ in EXPRESSION.values()]
    # These need more than one small table, and have tests of their own.
    tested_apart = {"excerpt", "xena"}
    assert set(PRODUCERS) - set(map(producer_of, grids)) == tested_apart


@pytest.mark.parametrize("producer", CLINICAL)
def test_clinical(write, producer):
    stages = read_samples(write(tabs(CLINICAL[producer])))["stage"].fillna("unknown")
    assert list(stages.items()) == [("P1", "II"), ("P2", "unknown")]


def test_conflicting_gdc_rows_stay_as_repeats(write):
    rows = read_samples(write(tabs(CLINICAL["gdc 2025"].replace("false", "true"))))
    assert rows.loc["P1", "stage"].tolist() == ["IV", "II"]


def test_xena_gaps_are_low(table):
    text = "sample TCGA-AA-0001-01 TCGA-AA-0002-01\nMIMAT0000001 1.5 NA\nMIMAT0000002 2.5 3.5\n"
    assert table(tabs(text)).missing == "low"


def test_geo_characteristics_follow_their_keys(write, table):
    read = table(tabs(SERIES))
    assert read.values.loc["GSM1"].tolist() == [1.5, 3]
    assert read.annotations["disease"].tolist() == ["HD", "none"]
    empty = write(tabs("\n".join(line for line in SERIES.split("\n") if "miR" not in line)))
    assert read_samples(empty)["age"].dropna().to_dict() == {"GSM1": "61"}
    with pytest.raises(InputError, match="supplementary"):
        read_expression(empty)


@pytest.mark.parametrize("text", [tabs(SERIES), RCC])
def test_sections_must_be_closed(write, text):
    with pytest.raises(InputError, match="cut off"):
        read_expression(write(text[:-30]))


def test_geo_channels_stay_apart(table):
    second = '!Sample_characteristics_ch2 "disease:~pool" "disease:~pool"\n!series_matrix_table_b'
    about = table(tabs(SERIES.replace("!series_matrix_table_b", second))).annotations
    assert about.loc["GSM1", ["age", "disease_ch1", "disease_ch2"]].tolist() == ["61", "HD", "pool"]


def test_a_platforms_table_is_no_expression(write):
    path = write(tabs("^PLATFORM~=~GPL1\n!platform_table_begin\nID miRNA_ID\n7 miR-1\n!end\n"))
    (grid,) = plain_grids(path)
    assert (grid.header, grid.text([0, 1]).tolist()) == (["ID", "miRNA_ID"], [["7", "miR-1"]])
    with pytest.raises(InputError, match="`aliases=`"):
        read_expression(path)


def test_nanostring_controls_can_be_references(write, tmp_path):
    for name in "ab":
        write(RCC, f"{name}.RCC")
    assert load(tmp_path).controls.loc["b"].to_dict() == {"POS_A(128)": 900, "ath-miR-7": 5}


def test_gdc_download(write, tmp_path):
    other = FILE_ID.replace("a", "b")
    write(tabs(EXPRESSION["isoforms"][0]), f"{FILE_ID}/x.txt")
    write(tabs(EXPRESSION["isoforms"][0]).replace("MIMAT0000001", "MIMAT0000003"), f"{other}/y.txt")
    write("id\tnote\n", f"{other}/annotations.txt")
    assert read_expression(tmp_path)["MIMAT0000001"].to_dict() == {FILE_ID: 1, other: 0}

    sheet = f"File~ID File~Name Sample~ID Sample~Type\n{other} y.txt B normal\n"
    write(tabs(sheet), "sheet.tsv")
    with pytest.raises(InputError, match=f"lacks 1 file: '{FILE_ID}'"):
        read_expression(tmp_path)
    write(tabs(f"{sheet}{FILE_ID} x.txt A tumour\n"), "sheet.tsv")
    read = expression_table(tmp_path)
    assert read.annotations["Sample Type"].to_dict() == {"A": "tumour", "B": "normal"}


def damaged(text, rng):
    pieces = [*'\t\n\r",;.#-0e \x1f', "", "", "NA", "miR-1", "1e999", "Total", "\t\t", "9" * 30]
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        lines = text.split("\n")
        line = rng.randrange(len(lines))
        text = rng.choice(
            [
                text[:start] + rng.choice(pieces) + text[start + rng.choice([0, 1, 1, 9]) :],
                text[:start] + rng.choice(pieces) + text[start + 1 :],
                text[:start],
                "\n".join(lines[:line] + lines[line + 1 :]),
                "\n".join(lines[: line + 1] + lines[line:]),
                "\n".join(each.rpartition("\t")[0] for each in lines),
            ]
        )
    return text


FUZZED = [*(text for text, _ in EXPRESSION.values()), *CLINICAL.values(), SERIES]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(len(FUZZED)))
def test_damaged_files_raise_only_input_errors(write, seed):
    rng = random.Random(seed)
    for _ in range(20):
        path = write(damaged(tabs(FUZZED[seed]), rng))
        with contextlib.suppress(InputError):
            table = expression_table(path)
            assert len(table.values) == len(table.annotations) > 0
        with contextlib.suppress(InputError):
            assert all(len(sheet.rows.columns) for sheet in sample_tables(path))


EXCERPT = "ReferenceID\tuniqueReadCount\ttotalReadCount\tmultimapAdjustedReadCount\n"


@pytest.mark.parametrize("joint", "_/")
def test_excerpt(write, tmp_path, joint):
    mir_21, mir_16 = (f"hsa-miR-{n}-5p:MIMAT00000{n}:Homo:sapiens:miR-{n}-5p" for n in (21, 16))
    files = {
        f"A{joint}readCounts_miRNAmature_sense": f"{mir_21}\t2\t9\t8.5\n{mir_16}\t1\t4\t4.0\n",
        f"B{joint}readCounts_miRNAmature_sense": f"{mir_16}\t1\t1\t1.0\n",
        f"A{joint}readCounts_miRNAprecursor_sense": "hsa-mir-21:MI0000077\t1\t1\t1.0\n",
        f"A{joint}readCounts_tRNA_sense": "Gly\t1\t7\t7.0\n",
    }
    for name, rows in files.items():
        write(EXCERPT + rows, f"run/{name}.txt")
    assert read_expression(tmp_path / "run").to_dict("index") == {
        "A": {"hsa-miR-21-5p": 8.5, "hsa-miR-16-5p": 4},
        "B": {"hsa-miR-21-5p": 0, "hsa-miR-16-5p": 1},
    }


def test_the_loci_that_featurecounts_numbers_are_one_mirna(write):
    rows = {"MIMAT0000062": "50\t70", "MIMAT0000062_1": "52\t68", "MIMAT0000076": "9\t8"}
    text = "".join(
        f"{name}\tchr9\t1\t22\t+\t22\t{count_table}\n" for name, count_table in rows.items()
    )
    path = write("Geneid\tChr\tStart\tEnd\tStrand\tLength\tA.bam\tB.bam\n" + text)
    values = load(path).expression
    assert values.shape == (2, 2)
    assert values[
        match_mirnas(["hsa-let-7a-5p"], values.columns)["hsa-let-7a-5p"].name
    ].tolist() == [
        52,
        70,
    ]
