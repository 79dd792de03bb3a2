"""Patients found from profiles, in simulated cohorts whose columns have nonsense for names."""

import numpy as np
import pandas as pd
import pytest

from mirsieve import load

SEEDS = range(3)


def nonsense(rng):
    return "".join(rng.choice(list("bcdfgjkqvwxz"), 6))


def drawn(rng, effects, n_mirnas=60, noise=0.3, ids=None):
    """Counts in which each ``(groups, spread)`` of the effects gives each group a profile."""
    n_samples = len(effects[0][0])
    logs = rng.uniform(4, 9, n_mirnas) + rng.normal(0, noise, (n_samples, n_mirnas))
    for groups, spread in effects:
        logs += rng.normal(0, spread, (max(groups) + 1, n_mirnas))[groups]
    ids = ids or [f"S{number:03d}" for number in rng.permutation(n_samples)]
    names = [f"sim-miR-{number + 1}-5p" for number in range(n_mirnas)]
    return pd.DataFrame(rng.poisson(np.exp(logs)), ids, names)


def loaded(rng, table, y, *columns):
    sheet = pd.DataFrame({"sample": table.index, "y": np.array(["a", "b"])[y % 2]})
    return load(table, sheet.assign(**{nonsense(rng): one for one in columns}), label="y")


def agree(cohort, people):
    return pd.factorize(cohort.patients)[0].tolist() == pd.factorize(people)[0].tolist()


def coded(numbers):
    return [f"K{number}" for number in numbers]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("n_people", "each"), [(40, 2), (20, 3), (10, 6), (24, 8)])
@pytest.mark.parametrize("has_column", [True, False])
def test_people_are_found_beside_their_age_and_plate(seed, n_people, each, has_column):
    rng = np.random.default_rng(seed)
    people = np.repeat(np.arange(n_people), each)
    plates, ages = rng.integers(0, 4, len(people)), rng.integers(40, 70, n_people)[people]
    table = drawn(rng, [(people, 0.8), (plates, 0.2)])
    columns = [ages, coded(plates), *([coded(people)] if has_column else [])]
    cohort = loaded(rng, table, people, *columns)
    assert agree(cohort, people)
    decision = next(one for one in cohort.log if one.topic == "patients")
    assert decision.always
    assert not has_column or cohort.sheet[decision.chosen].tolist() == coded(people)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["{person}", "X{person}.{tissue}", "{tissue}-{person}"])
def test_a_slight_likeness_of_two_tissues_confirms_a_column_or_a_part_of_the_ids(seed, form):
    rng = np.random.default_rng(seed)
    people, tissues = np.repeat(np.arange(30), 2), np.tile([0, 1], 30)
    names = [
        form.format(person=500 + person, tissue=("urine", "PBMC")[tissue])
        for person, tissue in zip(people, tissues, strict=True)
    ]
    in_ids = "tissue" in form
    table = drawn(rng, [(people, 0.25), (tissues, 1)], noise=0.5, ids=names if in_ids else None)
    assert agree(loaded(rng, table, tissues, *([] if in_ids else [names])), people)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_slight_likeness_confirms_sets_of_one_class_but_the_class_itself_does_not(seed):
    rng = np.random.default_rng(seed)
    people = np.arange(80) // 2
    for spread, expected in ((0.3, people), (0, np.arange(80))):
        table = drawn(rng, [(people, spread), (people % 2, 0.5)], noise=0.6)
        assert agree(loaded(rng, table, people, coded(people)), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_repeat_among_strangers_is_found(seed):
    rng = np.random.default_rng(seed)
    people = np.append(np.arange(80), 7)
    assert agree(loaded(rng, drawn(rng, [(people, 0.8)], noise=0.15), people), people)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("n_mirnas", [6, 20, 150])
@pytest.mark.parametrize(("n_groups", "size"), [(4, 24), (12, 8), (24, 8)])
def test_strangers_on_a_plate_or_of_a_subtype_stay_apart(seed, n_mirnas, n_groups, size):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_groups), size)
    table = drawn(rng, [(groups, 0.6)], n_mirnas, noise=0.6)
    y = groups if n_groups < 24 else rng.integers(0, 2, len(groups))
    assert loaded(rng, table, y, coded(groups)).patients.is_unique


@pytest.mark.parametrize("seed", SEEDS)
def test_strangers_of_an_age_stay_apart_though_age_shapes_the_profile(seed):
    rng = np.random.default_rng(seed)
    ages = rng.integers(20, 70, 100)
    table = drawn(rng, [(np.arange(100), 0.1)])
    waves = np.sin(np.outer(ages, rng.uniform(0.05, 0.3, 60)) + rng.uniform(0, 6, 60))
    assert loaded(rng, (table * np.exp(waves)).round(), ages // 45, ages).patients.is_unique


def test_ids_that_only_share_a_number_or_an_adapter_stay_apart():
    rng = np.random.default_rng(0)
    numbers, y = np.tile(np.arange(30), 2), np.repeat([0, 1], 30)
    ids = [f"{'AB'[own]}{number}" for own, number in zip(y, numbers, strict=True)]
    assert loaded(rng, drawn(rng, [(y, 0.5)], ids=ids), y).patients.is_unique
    ids = [f"U{row}_{'AB'[y[row]]}{numbers[row]}" for row in range(60)]
    assert loaded(rng, drawn(rng, [(numbers, 0.25)], noise=0.5, ids=ids), y).patients.is_unique


def test_replicates_of_a_class_are_no_person():
    rng = np.random.default_rng(0)
    classes = np.repeat(np.arange(6), 4)
    table = drawn(rng, [(classes, 1)])
    sheet = pd.DataFrame({"sample": table.index, "y": coded(classes), "copy": classes})
    assert load(table, sheet, label="y").patients.is_unique


def test_a_heading_overrules_the_profiles_and_none_overrules_both():
    rng = np.random.default_rng(0)
    table, animals = drawn(rng, [(np.arange(15) // 3, 1)]), np.arange(15) // 5
    table = table.assign(animal=[f"a{number}" for number in animals])
    assert agree(load(table), animals)
    assert load(table, group="none").patients.is_unique


def test_the_order_of_rows_and_columns_changes_no_patient():
    rng = np.random.default_rng(0)
    table = drawn(rng, [(np.arange(90) // 2, 0.45)])
    shuffled = table.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    first = load(table).patients
    assert not first.is_unique
    assert first.to_dict() == load(shuffled).patients.to_dict()


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("stem", "n_patients"),
    [
        ("cohorts/cervical_paired/", 29),
        ("cohorts/sarcoma/", 54),
        ("outcomes/fetal_lung_age/", 298),
        ("pairs/escc_array_to_array/test_", 44),
    ],
)
def test_real_patients_under_a_nonsense_heading(data, stem, n_patients):
    sheet = pd.read_csv(data / f"{stem}samples.csv").rename(columns={"patient": "zqx"})
    assert load(data / f"{stem}expression.csv.gz", sheet).patients.nunique() == n_patients
