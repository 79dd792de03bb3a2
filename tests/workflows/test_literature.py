import numpy as np
import pandas as pd
import pytest

from mirsieve import InputError, literature, load, rank_cohort, read_literature
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.tuning import tune
from mirsieve.simulate import Population

COLUMNS = ["mirId", "Cancer", "Profile", "PubMed Article"]
TEXT = """mirId\tCancer\tProfile\tPubMed Article
hsa-mir-21\trenal cell carcinoma\tup\tRôle de la protéine, première étude.
hsa-mir-21-5p\trenal cell carcinoma\tup\tRôle de la protéine, première étude.
hsa-mir-21\tkidney cancer\tup\tSecond, with "quotes".
hsa-mir-21\trenal clear cell carcinoma\tdown\tThird.
hsa-mir-21\tadrenal cortical carcinoma\tdown\tFourth.
hsa-mir-210\trenal cell carcinoma\tup\tFifth.
hsa-let-7a-1\trenal cell carcinoma\tup\tFifth.
hsa-let-7a-2\trenal cell carcinoma\tdown\tSixth.
hsa-mir-139\trenal cell carcinoma\tdown\tSixth.
hsa-mir-21\trenal cell carcinoma\tdown25428377\tMalformed.
hsa-mir-21\trenal cell carcinoma
hsa-mir-1\tnon-small cell lung cancer\tup\tSeventh.
hsa-mir-1\tsmall cell lung cancer\tup\tEighth.
hsa-mir-1\tlung adenocarcinoma\tup\tNinth.
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "papers.txt").write_bytes(TEXT.encode("latin-1"))
    return tmp_path / "papers.txt"


def test_papers_are_counted_once_by_stem(path):
    ours = {
        "hsa-miR-21-5p": "up",
        "hsa.mir.210": "down",
        "let-7a": "up",
        "miR-139-3p": None,
        "miR-2": "up",
    }
    result = literature(ours, read_literature(path, "renal"))
    assert result.table[["up", "down", "agreement"]].to_numpy().tolist() == [
        [2, 1, "agrees"],
        [1, 0, "disagrees"],
        [1, 1, "papers split"],
        [0, 1, "no direction"],
        [0, 0, "no papers"],
    ]
    assert {"Rôle de la protéine, première étude.", 'Second, with "quotes".'} < {
        *result.papers["title"]
    }
    assert result.by_cancer.iloc[0].tolist() == [3, 2, True]
    assert result.by_cancer.loc["adrenal cortical carcinoma"].tolist() == [0, 1, False]
    assert result.n_malformed == 2


@pytest.mark.parametrize(
    ("disease", "cancers"),
    [
        ("Kidney", {"renal cell carcinoma", "renal clear cell carcinoma", "kidney cancer"}),
        ("clear-cell renal cell carcinoma", {"renal clear cell carcinoma"}),
        ("small cell lung cancer", {"small cell lung cancer"}),
        ("non small cell", {"non-small cell lung cancer"}),
        ("adrenal, lung adenocarcinoma", {"adrenal cortical carcinoma", "lung adenocarcinoma"}),
        (
            ["lung cancer"],
            {"non-small cell lung cancer", "small cell lung cancer", "lung adenocarcinoma"},
        ),
    ],
)
def test_diseases_match_by_whole_words(path, disease, cancers):
    assert set(read_literature(path, disease).cancers) == cancers


@pytest.mark.parametrize(
    ("disease", "message"),
    [
        ("renl", "no cancer 'renl'. Closest: 'renal cell carcinoma'"),
        ("renal, bone", "no cancer 'bone'. There are: "),
        (" * ", "Name a cancer"),
        (None, "Name a cancer"),
    ],
)
def test_an_unknown_disease_gets_suggestions(path, disease, message):
    with pytest.raises(InputError, match=message):
        read_literature(path, disease)


def test_bad_input_is_refused(path):
    with pytest.raises(InputError, match="not a miRCancer table"):
        read_literature(pd.DataFrame({"mirId": ["miR-21"], "level": [2]}), "renal")
    with pytest.raises(InputError, match="No row"):
        read_literature(pd.DataFrame([["miR-21", "renal", "high", "A"]], columns=COLUMNS), "renal")
    with pytest.raises(InputError, match="A list cannot"):
        literature(["miR-21"], read_literature(path, "renal"))
    with pytest.raises(InputError, match="direction of 'miR-21'"):
        literature({"miR-21": "higher"}, read_literature(path, "renal"))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_panel_has_directions_only_between_two_classes(n_classes):
    study = Population(60, n_classes, effect=3).draw([20] * n_classes)
    data = Dataset.of(load(study.counts, study.sheet, label="diagnosis"))
    rows = np.arange(len(data.outcome.codes))
    panel = tune(Space.of(data, Recipe(max_size=4)), rows, np.random.default_rng(0)).panel
    shares = study.counts.div(study.counts.sum(axis=1), axis=0)
    means = shares.groupby(study.sheet["diagnosis"] != "normal").mean()
    truth = {name: "up" if means[name].idxmax() else "down" for name in panel.markers}
    papers = pd.DataFrame([[name, "glioma", truth[name], "A"] for name in truth], columns=COLUMNS)
    result = literature(panel, read_literature(papers, "glioma"))
    assert set(result.table["agreement"]) == {"agrees" if n_classes == 2 else "no direction"}
    assert result.contrast == ("tumour against normal" if n_classes == 2 else None)


def test_in_a_ranking_of_ct_values_up_means_more_rna(path):
    ct = pd.DataFrame({"miR-21": [30, 31, 30.5, 22, 23, 21], "miR-139": [20, 21, 22, 29, 26, 27]})
    cohort = load(ct.assign(tissue=["normal"] * 3 + ["tumour"] * 3), label="tissue", scale="ct")
    result = literature(rank_cohort(cohort, as_stored=True), read_literature(path, "renal"))
    assert result.table["ours"].to_dict() == {"miR-21": "up", "miR-139": "down"}
    assert "Our direction is tumour against normal" in " ".join(result.notes)


@pytest.mark.real_data
def test_the_published_table(data):
    table = read_literature(data / "annotation" / "miRCancerJune2020.txt", "renal")
    assert (len(table.rows), table.n_malformed) == (9073, 7)
    assert (table.rows["name"] == "hsa-mir-21").sum() == 261
    assert len(table.cancers) == 4
    assert literature({"hsa.mir.21": "up"}, table).table["agreement"].item() == "agrees"
