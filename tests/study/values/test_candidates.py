"""Which columns may be markers."""

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.errors import InputError
from mirsieve.mirnas import entries
from mirsieve.mirnas.names import is_housekeeping, is_spike_in, match_names


def test_what_is_no_small_rna_is_no_candidate_among_mirnas(realistic):
    table = realistic(n_mirnas=20)
    small = [
        "novel_17",
        "Candidate-3",
        "piR-823",
        "tRF-Gly-GCC",
        "A_25_P00010019",
        "hsa-chr1_10-3p",
    ]
    others = ["pTau181", "IL6", "qwzx", "ENSG00000141510"]
    table[small + others] = realistic(n_mirnas=10, seed=1).to_numpy()
    for layout in (table, table.T):
        assert sorted(load(layout).expression.columns[20:]) == sorted(small)
    cohort = load(table)
    assert "pTau181" in cohort.with_controls(["pTau181"]).expression
    assert [one.option for one in cohort.log if "pTau181" in one.evidence] == ["keep"]
    assert "pTau181" in load(table, keep="pTau181").expression
    assert "pTau181" in load(table, keep="all").expression
    with pytest.raises(InputError, match=r"no column 'ptau18'\. Closest: 'pTau181'"):
        load(table, keep="ptau18")


def test_a_table_that_is_not_of_mirnas_keeps_every_column(realistic):
    table = realistic(n_mirnas=20)
    table.columns = [*table.columns[:3], *(f"gene{number}" for number in range(17))]
    assert list(load(table).expression) == list(table)


@pytest.mark.parametrize("form", ["{1}_{0}", "{0}-{1}", "{0}_{1}", "X{1}_{0}"])
def test_controls_are_known_under_an_assays_number(form):
    assays = {
        "hsa-miR-21": "000397",
        "U6 rRNA": "001973",
        "RNU48": "001006",
        "ath-miR159a": "000338",
    }
    names = [form.format(*assay) for assay in assays.items()]
    cohort = load(pd.DataFrame([[25.5, 18.1, 20.2, 22.9]], ["A"], names))
    assert (cohort.scale, list(cohort.controls)) == ("ct", names[1:])
    assert list(filter(is_housekeeping, names)) == names[1:3]
    assert list(filter(is_spike_in, names)) == names[3:]
    assert match_names(["RNU48"], names) == {"RNU48": names[2]}


def array_of(bright):
    """Probes for two species, of which those with the sequences of ``bright`` light up."""
    names = [f"{own}-miR-{n}-5p" for own in ("hsa", "mmu") for n in range(100, 8000)]
    known = entries(names)
    present = {entry.sequence for name, entry in known.items() if name.startswith(bright)}
    rng = np.random.default_rng(0)
    levels = [2 + rng.exponential(3) * (entry.sequence in present) for entry in known.values()]
    values = rng.normal([*levels, 5, 5, 5, 5], 0.3, (6, len(levels) + 4))
    extra = ["ebv-miR-BART1-5p", "hp_hsa-mir-126", "HBII-85-1_x", "SNORA38B"]
    return pd.DataFrame(values, list("ABCDEF"), [f"{name}_st" for name in [*known, *extra]])


@pytest.mark.parametrize("species", ["hsa", "mmu"])
def test_an_array_for_many_species_is_cut_to_the_samples_own(species):
    table = array_of(species)
    cohort = load(table)
    assert list(cohort.expression) == [name for name in table if name.startswith((species, "ebv"))]
    assert cohort.expression.shape[1] + cohort.controls.shape[1] == table.shape[1]
    assert [(one.chosen, one.sure) for one in cohort.log if one.option == "species"] == [
        (species, True)
    ]


def test_where_no_species_stands_out_the_user_is_asked():
    table = array_of(("hsa", "mmu"))
    with pytest.raises(InputError, match="Whose are the samples") as asked:
        load(table)
    assert asked.value.alternatives == ("hsa", "mmu")
    assert load(table, species="mmu").expression.columns[0].startswith("mmu")
    with pytest.raises(InputError, match="no miRNA is of 'mouse'"):
        load(table, species="mouse")


def test_assays_borrowed_from_another_species_stay(realistic):
    table = realistic(n_mirnas=20)
    table.columns = [*table.columns[:14], *(f"mmu{name[3:]}" for name in table.columns[14:])]
    assert list(load(table).expression) == list(table)


def test_withdrawn_entries_stay_in_the_table_and_are_reported(realistic):
    cohort = load(realistic(n_mirnas=20).assign(**{"hsa-miR-720": 9.0}))
    assert "hsa-miR-720" in cohort.expression
    assert any("withdrawn 1 of" in one.message for one in cohort.log)


PLATFORM = """ID\tmiRNA_ID\tAccession\tSPOT_ID
101\thsa-miR-21-5p\tMIMAT0000076\t
102\thsa-miR-21-5p\tMIMAT0000076\t
103\thsa-miR-17-5p, hsa-miR-106a-5p\tMIMAT0000070\t
104\t\t\tU6-snRNA
105\t\t\tunknown spot
106\thsa-miR-122-5p\tMIMAT0000421\t
"""


@pytest.mark.parametrize(
    "text",
    [
        f"#ID = \n#miRNA_ID = miRBase's name\n{PLATFORM}",
        f"^PLATFORM = GPL1\n!Platform_title = An array\n#ID = \n!platform_table_begin\n{PLATFORM}"
        "!platform_table_end\n^SAMPLE = GSM1\n!sample_table_begin\nID_REF\tVALUE\n101\t7\n"
        "!sample_table_end\n",
    ],
    ids=["GPL table", "SOFT"],
)
def test_a_platforms_annotation_collapses_probes_to_mirnas(text, tmp_path):
    annotation = tmp_path / "platform.txt"
    annotation.write_text(text)
    values = tmp_path / "values.tsv"
    values.write_text(
        "ID_REF\tA\tB\n101\t9.5\t8\n102\t10.5\t9\n103\t6\t7\n104\t12\t11\n105\t3\t4\n"
    )
    cohort = load(values, aliases=annotation, scale="log")
    assert cohort.expression.to_dict("list") == {
        "hsa-miR-21-5p": [10, 8.5],
        "hsa-miR-17-5p+hsa-miR-106a-5p": [6, 7],
    }
    assert sorted(cohort.controls) == ["105", "U6-snRNA"]
    values.write_text("ID_REF\tA\tB\nprobe_1\t9.5\t8\nprobe_2\t10.5\t9\nprobe_3\t6\t7\n")
    with pytest.raises(InputError, match="lists none of the probes"):
        load(values, aliases=annotation, scale="log")


def test_a_long_series_among_mirnas_is_of_probes_unless_it_is_of_genes(realistic):
    table = realistic()
    probes, genes = [f"P{n}" for n in range(25)], [f"ENSG{n:011}" for n in range(25)]
    table.columns = [*probes, *genes, "MMP2", "MMP9", *table.columns[52:]]
    cohort = load(table)
    assert set(probes) <= set(cohort.expression)
    assert set(cohort.controls) == {*genes, "MMP2", "MMP9"}
