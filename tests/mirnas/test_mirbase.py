import gzip
import math
import re
import runpy
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from mirsieve.mirnas import (
    Match,
    columns_of,
    dominant_arm,
    entries,
    match_mirnas,
    proper_names,
    typical_abundance,
    withdrawn,
)

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


@pytest.mark.parametrize(
    ("name", "accession", "proper"),
    [
        ("hsa.miR.21.5p", "MIMAT0000076", "hsa-miR-21-5p"),
        ("hsa-miR-21", "MIMAT0000076", "hsa-miR-21"),
        ("hsa.miR.21.", "MIMAT0004494", "hsa-miR-21*"),
        ("hsa.mir.365.2", "MI0000769", "hsa-mir-365-2"),
        ("MI0000077_MIMAT0000076", "MIMAT0000076", "hsa-miR-21-5p"),
        ("000397_hsa-miR-21", "MIMAT0000076", "hsa-miR-21"),
        ("hsa-miR-21-5p_st", "MIMAT0000076", "hsa-miR-21-5p"),
        ("hsa-miR-451a|0.04", "MIMAT0001631", "hsa-miR-451a"),
        ("hsa-let-7a(3)", "MIMAT0000062", "hsa-let-7a"),
        ("hsa-miR-21-5p 117", "MIMAT0000076", "hsa-miR-21-5p"),
        ("hsa-miR-21-5p:0:TC", "MIMAT0000076", "hsa-miR-21-5p:0:TC"),
        ("MIMAT0000530", "MIMAT0000530", "mmu-miR-21a-5p"),
        ("ath.miR159a", "MIMAT0000177", "ath-miR159a"),
        ("dme_bantam_3p", "MIMAT0000365", "dme-bantam-3p"),
    ],
)
def test_a_name_finds_its_entry_and_its_proper_spelling(name, accession, proper):
    assert entries([name])[name].accession == accession
    assert proper_names([name]) == {name: proper}


def test_no_two_names_are_shown_as_one():
    names = ["hsa.miR.21.5p", "MIMAT0000076", "sim-miR-21-5p", "CA125"]
    assert list(proper_names(names).values()) == names


def test_a_name_that_meant_two_mirnas_is_settled_only_by_the_table():
    assert entries(["hsa-miR-34b"]) == {}
    assert entries(["hsa-miR-34b", "hsa-miR-34b*"])["hsa-miR-34b"].name == "hsa-miR-34b-3p"


def test_a_name_that_is_still_in_use_is_not_withdrawn():
    names = ["hsa-miR-516a-5p", "hsa-miR-886-3p", "hsa-miR-21", "MIMAT0005954", "novel_1"]
    assert withdrawn(names) == ["hsa-miR-886-3p", "MIMAT0005954"]


def test_dominant_arms():
    found = entries(["hsa-mir-126", "hsa-mir-16-2", "hsa-mir-451a", "mmu-mir-122", "hsa-mir-720"])
    arms = [arm and arm.name for arm in map(dominant_arm, found.values())]
    assert arms == ["hsa-miR-126-3p", "hsa-miR-16-5p", "hsa-miR-451a", "mmu-miR-122-5p", None]


def test_each_match_says_how_it_was_made():
    table = ["hsa.miR.21.5p", "MIMAT0000421", "hsa-miR-103a-3p/107", "hsa-miR-21-3p"]
    wanted = ["hsa-miR-21-5p", "hsa-miR-122a", "hsa-miR-107", "MI0000077", "mmu-miR-122-5p"]
    same = {wanted[0]: Match(table[0], "spelling"), wanted[1]: Match(table[1], "mirbase")}
    assert match_mirnas(wanted, table) == same
    near = {wanted[2]: Match(table[2], "merged probe"), wanted[3]: Match(table[0], "dominant arm")}
    assert match_mirnas(wanted, table, near=True) == same | near


def test_a_lesser_arm_a_sister_gene_and_an_isomir_are_no_match():
    assert not match_mirnas(["hsa-miR-21-3p"], ["hsa-mir-21"], near=True)
    assert not match_mirnas(["hsa-let-7a-1"], ["hsa-let-7a-2", "hsa-mir-21"], near=True)
    assert not match_mirnas(["MIMAT0000076"], ["hsa-miR-21-5p:0:TC"], near=True)


def test_of_several_precursors_the_most_abundant_is_taken_in_any_order():
    loci = ["hsa-mir-16-2", "hsa-mir-16-1"]
    for table in (loci, loci[::-1]):
        assert match_mirnas(["miR-16-5p"], table, near=True)["miR-16-5p"].name == "hsa-mir-16-1"


def test_a_merged_probe_counts_for_either_mirna():
    probes = ["hsa-miR-23a-3p+hsa-miR-23b-3p|0", "hsa-miR-23a-5p", "hsa-miR-451"]
    assert columns_of("miR-23a-3p", probes) == columns_of("miR-23b-3p", probes) == probes[:1]
    assert columns_of("miR-451a", probes) == ["hsa-miR-451"]


def test_typical_abundance_is_known_only_of_mirbases_species():
    guide, star, mouse, made_up = typical_abundance(
        ["hsa-miR-21-5p", "hsa-miR-21*", "mmu-miR-21a-5p", "sim-miR-21-5p"]
    )
    assert guide == mouse > star + 3
    assert math.isnan(made_up)


@pytest.mark.real_data
def test_the_shipped_tables_are_what_the_scripts_derive(data):
    script = runpy.run_path(SCRIPTS / "derive_mirbase.py")
    with zipfile.ZipFile(script["TARGET"]) as archive:
        shipped = {name: archive.read(name).decode() for name in archive.namelist()}
    assert shipped == script["derive"](data / "annotation")
    script = runpy.run_path(SCRIPTS / "derive_abundance.py")
    levels = pd.read_csv(script["TARGET"], sep="\t", header=None, index_col=0)[1]
    assert (levels - script["derive"](data)).abs().max(skipna=False) < 0.006


@pytest.mark.real_data
def test_every_human_and_mouse_mirna_is_found_by_its_name(data):
    text = gzip.decompress((data / "annotation/miRNA.dat.gz").read_bytes()).decode()
    pairs = re.findall(r'accession="(\w+)"\nFT +/product="((?:hsa|mmu)-[^"]+)"', text)
    found = entries(name for _, name in pairs)
    assert len(found) > 4500
    assert [name for accession, name in pairs if found[name].accession != accession] == []
