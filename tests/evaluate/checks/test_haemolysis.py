import numpy as np
import pytest

from mirsieve import fit, load
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 4, "jobs": 1}
RED = ["hsa-miR-451a", "hsa-miR-16-5p"]


def serum(effect, burst, specimen="serum"):
    """Simulated counts with red cells' miRNAs at ``burst(is_case)`` times their usual level."""
    study, rng = Population(80, effect=effect).draw((40, 40)), np.random.default_rng(0)
    depth = study.counts.sum(axis=1)
    factor = burst((study.sheet.diagnosis == "tumour").to_numpy())
    added = dict.fromkeys(RED, depth * 0.0001 * factor) | {"hsa-miR-23a-3p": depth * 1e-4}
    added = {name: (level * rng.lognormal(0, 0.2, 80)).round() for name, level in added.items()}
    return study.counts.assign(**added), study.sheet.assign(specimen=specimen)


def fitted(counts, sheet, **options):
    return fit(load(counts, sheet, label="diagnosis", **options), **QUICK)


def test_clean_serum_passes():
    result = fitted(*serum(1.5, lambda case: 1))
    assert [check.status for check in result.checks if check.key == "haemolysis"] == ["ok"]


def test_haemolysed_samples_are_named():
    found = (
        fitted(*serum(1.5, lambda case: 1 + 20 * (np.arange(80) < 3))).check("haemolysis").details
    )
    assert sorted(found.table.index[found.table["haemolysed"]]) == ["S001", "S002", "S003"]
    assert not found.follows_outcome


def test_a_panel_that_measures_haemolysis_is_confounded():
    result = fitted(*serum(0.0, lambda case: 1 + 9 * case))
    assert "biology and haemolysis" in result.verdict.headline
    assert set() < set(result.check("haemolysis").details.members) <= set(RED)


def test_qpcr_uses_the_published_seven_cycles():
    counts, sheet = serum(1.5, lambda case: np.where(np.arange(80) < 50, 400, 20))
    table = fitted(40 - np.log2(counts + 1), sheet, scale="ct").check("haemolysis").details.table
    assert table["haemolysed"].sort_index().tolist() == [True] * 50 + [False] * 30


@pytest.mark.parametrize("specimen", ["kidney", "plasma cells", "blood vessel"])
def test_tissue_is_not_checked(specimen):
    assert fitted(*serum(0.0, lambda case: 1 + 9 * case, specimen)).check("haemolysis") is None


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("task", "blood"),
    [
        ("ovarian_serum", True),
        ("alzheimer_blood", True),
        ("cervical_paired", False),
        ("neuroblastoma_qpcr", False),
        ("sarcoma", False),
    ],
)
def test_blood_is_known_by_its_profile(data, task, blood):
    folder = data / "cohorts" / task
    cohort = load(folder / "expression.csv.gz", folder / "samples.csv", label="label")
    assert (fit(cohort, **QUICK).check("haemolysis") is not None) == blood


def test_a_merged_probe_counts_for_either_mirna():
    counts, sheet = serum(0.0, lambda case: 1 + 9 * case)
    merged = {"hsa-miR-23a-3p": "hsa-miR-23b-3p+hsa-miR-23a-3p"}
    found = fitted(counts.rename(columns=merged), sheet).check("haemolysis")
    assert found.details.ratio == "hsa-miR-451a / hsa-miR-23b-3p+hsa-miR-23a-3p"
    assert found.confounders == ("haemolysis",)


@pytest.mark.parametrize(
    "burst",
    [
        lambda case: 1 + 20 * (case & (case.cumsum() <= 7)),
        lambda case: (1 + 0.4 * case) * np.random.default_rng(1).lognormal(0, 0.5, 80),
    ],
    ids=["a few cases", "a small shift"],
)
def test_haemolysis_that_differs_by_class_is_said_to(burst):
    result = fitted(*serum(1.5, burst))
    assert "Haemolysis differs with the class" in str(result.verdict)
    assert result.verdict.status == "signal"


def test_haemolysed_samples_are_counted_by_class():
    result = fitted(*serum(1.5, lambda case: 1 + 20 * (case & (case.cumsum() <= 7))))
    assert "normal 0 of 40 and tumour 7 of 40" in result.check("haemolysis").finding
