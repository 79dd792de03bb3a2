import pytest

from mirsieve.mirnas.names import are_precursors, is_control, looks_like_mirna, match_names, stem


@pytest.mark.parametrize(
    "name",
    [
        *[
            "hsa.miR.21.5p",
            "hsa_miR_21_5p",
            "miR-21-5p",
            "HSA-MIR-21-5P",
            "hsa-mir-21-5p",
            "miR21-5p",
        ],
        *["hsa\u2011miR\u201121\u20135p", "miR-21-5p (Ct)", "Cq_miR-21-5p", "miR-21-5p rep2"],
        *["hsa-miR-21-5p_st", "hsa-miR-21-5p|0.04", "hsa-miR-21-5p-477975_mir"],
        *["hsa-mir-21:hsa-miR-21-5p", "hsa-miR-21-5p_MIMAT0000076_Homo_sapiens_miR-21-5p"],
    ],
)
def test_spellings_of_one_mirna_match(name):
    others = ["hsa-miR-21-3p", "hsa-miR-210-5p", "hsa-miR-2-15p"]
    assert match_names(["hsa-miR-21-5p"], [*others, name]) == {"hsa-miR-21-5p": name}
    assert stem(name) == "mir-21"


@pytest.mark.parametrize(
    ("wanted", "available"),
    [
        (["hsa-miR-21-5p"], ["hsa-miR-21-3p", "hsa-miR-21", "hsa-mir-21"]),
        (["hsa-miR-21"], ["hsa-miR-21*", "hsa.miR.21.", "hsa-miR-21-star_st"]),
        (["hsa-mir-451a"], ["hsa-miR-451a"]),
        (["hsa-mir-21", "hsa-let-7b"], ["hsa.miR.21", "hsa.let.7b"]),
        (["hsa-miR-21-5p"], ["mmu-miR-21-5p"]),
        (["hsa-miR-21-5p"], ["hsa.miR.21.5p", "hsa_miR_21_5p"]),
        (["hsa-miR-1-1"], ["hsa-miR-11"]),
        (["hsa-miR-12"], ["novel-miR-12", "hsa-miR-13"]),
    ],
)
def test_different_or_doubtful_mirnas_do_not_match(wanted, available):
    assert match_names(wanted, available) == {}


def test_the_table_decides_the_level():
    lower_case = ["hsa-mir-451a", "hsa-mir-21-5p"]
    assert match_names(["hsa-miR-451a"], lower_case) == {"hsa-miR-451a": "hsa-mir-451a"}
    both = ["hsa.mir.451a", "hsa.miR.451a"]
    assert match_names(["hsa-miR-451a"], both) == {"hsa-miR-451a": "hsa.miR.451a"}
    assert match_names(["hsa-mir-451a"], both) == {"hsa-mir-451a": "hsa.mir.451a"}
    assert are_precursors(["hsa.mir.21", "hsa.let.7a.1"])
    assert are_precursors(["MI0000077"])
    assert not are_precursors(["MI0000077_MIMAT0000076"])
    assert not are_precursors(["probe_1"])


def test_stars_accessions_and_probes_match():
    wanted = ["hsa-miR-21*", "MIMAT0000062", "A_25_P001"]
    available = ["hsa.miR.21.", "hsa-let-7a-5p|MIMAT0000062", "A.25.P001"]
    assert match_names(wanted, available) == dict(zip(wanted, available, strict=True))


def test_what_looks_like_a_mirna():
    mirnas = "MIR21 MIRLET7A1 cel-lin-4 dme-bantam ebv-miR-BART1-5p ath-miR156a MI0000077"
    others = "miRNA miRNA_ID age outlet_1 line1 admiral2 TCGA-A3-3307 mirbase21 LINC00152"
    assert [name for name in mirnas.split() if not looks_like_mirna(name)] == []
    assert [name for name in others.split() if looks_like_mirna(name)] == []


def test_controls():
    controls = (
        "cel_miR_39_3p UniSp6 UniSp3_IPC NEG_A POS_F(0.125) ACTB U6_snRNA_v2 RNU48-001006 5S_rRNA "
        "RNU1A1 __no_feature Total total_reads ath-miR159a AFFX-BioB-5_at spike_in_3 N_unmapped "
        "miR-39 Cel39 C.elegans_miR-39 cel-lin-4 sno202 snRNA_U6 Ct_U6 RNU48_Ct2"
    )
    kept = "novel_17 Candidate-3 A_25_P00010019 hsa-chr1_1039-3p piR-823 cel-miR-390 ebv-miR-BART2"
    assert [name for name in controls.split() if not is_control(name)] == []
    assert [name for name in kept.split() if is_control(name)] == []


def test_a_bare_mir_39_is_a_spike_in_except_in_a_worm():
    assert [is_control("miR-39-3p", own) for own in ("", "hsa", "cel")] == [True, True, False]
    assert not any(map(is_control, ["miR-390", "miR-3960", "miR-54", "sim-miR-39-5p"]))


def test_stems():
    names = ["hsa-miR-129-2-3p", "hsa-let-7a*(2)", "hsa-mir-550a-1", "brain-mir-21", "probe 4"]
    assert list(map(stem, names)) == ["mir-129", "let-7a", "mir-550a", "brain-mir-21", "probe-4"]
