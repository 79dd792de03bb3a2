"""Recognising the patients who trained, recalibrated or guided a panel, and follow-up's unit."""

import json
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.panel.development import FILE
from mirsieve.simulate import Population

LABEL = {"label": "diagnosis"}
QUICK = {"permutations": 0, "repeats": 1, "jobs": 1}


def per_million(counts):
    return counts.div(counts.sum(axis=1), axis=0) * 1e6


def resequenced(counts, noise=0.08):
    rng = np.random.default_rng(1)
    means = 0.7 * counts * rng.lognormal(0, noise, counts.shape)
    return pd.DataFrame(rng.poisson(means), counts.index, counts.columns)


def renamed(table, sheet, prefix="Q"):
    ids = [f"{prefix}{900 - 7 * row}x" for row in range(len(table))]
    return table.set_axis(ids), sheet.loc[table.index].filter(["diagnosis", "label"]).set_axis(ids)


def stacked(*cohorts):
    return [pd.concat(parts) for parts in zip(*cohorts, strict=True)]


def alone(panel):
    return ms.Panel.model_validate_json(panel.to_json())


FORMS = {
    "log rpm": lambda counts: np.log2(per_million(counts) + 1).round(3),
    "rpm": lambda counts: per_million(counts).round(1),
    "resequenced": resequenced,
    "some miRNAs gone": lambda counts: per_million(counts).iloc[:, :-2],
    "log10": lambda counts: np.log10(per_million(counts) + 1),
    "noisy": lambda counts: resequenced(counts, 0.3),
}


@pytest.fixture(scope="module")
def noise():
    study = Population(n_mirnas=200, effect=0).draw((25, 25))
    result = ms.fit(ms.load(study.counts, study.sheet, **LABEL), **QUICK)
    return result, study.counts, study.sheet[["diagnosis"]]


@pytest.mark.parametrize("form", FORMS)
def test_training_patients_under_new_ids_are_not_external(noise, form):
    result, counts, sheet = noise
    again = renamed(FORMS[form](counts), sheet)
    tested = ms.validate(result.panel, *again, **LABEL)
    assert (tested.external, tested.verdict.status) == (False, "inconclusive")
    # The file alone knows only nearly unchanged samples, and vouches for no others.
    expected = None if form in ("log10", "noisy") else False
    assert ms.validate(alone(result.panel), *again, **LABEL).external is expected


def test_one_exact_match_does_not_end_the_search(lab, fits):
    panel, (counts, sheet) = fits["classes"].panel, lab.cohort()
    table = stacked(
        renamed(counts[:1], sheet, "A"),
        renamed(resequenced(counts[1:12], 0.15), sheet, "B"),
        renamed(*lab.cohort(seed=1), "C"),
    )
    tested = ms.validate(panel, *table, **LABEL)
    assert (tested.external, set(tested.predictions["sample"].str[0])) == (True, {"C"})
    assert len(tested.predictions) == 80
    unsure = ms.validate(alone(panel), *table, **LABEL)
    assert unsure.external is None
    assert "could not be checked" in str(unsure.verdict)


def test_a_table_too_short_to_recognise_anyone_is_not_called_external(lab):
    panel = lab.fit(*lab.cohort(), assay=True, max_size=3).panel
    counts, sheet = renamed(*lab.cohort(seed=1))
    assert ms.validate(panel, counts, sheet, **LABEL).external is True
    short = ms.validate(panel, counts[list(panel.mirnas)], sheet, scale="counts", **LABEL)
    assert short.external is None


def test_a_recalibrated_panel_remembers_both_cohorts(lab, fits, tmp_path):
    first, second, third = (lab.cohort(seed=seed) for seed in range(3))
    on_array = [renamed(lab.on_array(counts), sheet) for counts, sheet in (first, second, third)]
    ms.save(fits["classes"], tmp_path / "fit")
    counts, sheet = renamed(*second, "R")
    moved = ms.recalibrate(tmp_path / "fit", lab.on_array(counts[5:]), sheet, **LABEL)
    ms.save(moved, tmp_path / "again")
    on_array[1] = [part[5:] for part in on_array[1]]
    answers = [ms.validate(tmp_path / "again", *cohort, **LABEL).external for cohort in on_array]
    assert answers == [False, False, True]
    # Recalibrated without the first folder, it cannot vouch for anyone.
    partial = ms.recalibrate(alone(fits["classes"].panel), counts, sheet, **LABEL).panel
    cohorts = [renamed(*cohort) for cohort in (first, second, third)]
    answers = [ms.validate(partial, *cohort, **LABEL).external for cohort in cohorts]
    assert answers == [False, False, None]


def test_patients_who_trained_a_panel_do_not_flatter_its_recalibration(lab, fits):
    panel, trained_on, others = fits["classes"].panel, lab.cohort(), renamed(*lab.cohort(seed=1))
    mixed = ms.recalibrate(panel, *map(pd.concat, zip(trained_on, others, strict=True)), **LABEL)
    assert set(mixed.predictions["sample"]) == set(others[0].index)
    assert mixed.panel.recalibration == ms.recalibrate(panel, *others, **LABEL).panel.recalibration
    again = ms.recalibrate(panel, *trained_on, **LABEL)
    assert "flatters" in " ".join(again.warnings)
    with pytest.raises(ms.InputError, match="does not say what its AUC was"):
        ms.plan(again.panel)


@pytest.mark.parametrize("damage", ["gone", "cut off"])
def test_a_folder_without_profiles_still_knows_ids_and_markers(lab, fits, tmp_path, damage):
    ms.save(fits["classes"], tmp_path / "fit")
    file = tmp_path / "fit" / FILE
    file.unlink() if damage == "gone" else file.write_bytes(file.read_bytes()[:500])
    counts, sheet = lab.cohort()
    noisy = resequenced(counts, 0.3)
    assert ms.validate(tmp_path / "fit", noisy, sheet, **LABEL).external is False
    assert ms.validate(tmp_path / "fit", *renamed(*lab.cohort(seed=1)), **LABEL).external is None


def test_the_table_that_guided_the_choice_is_said_to_have(lab):
    guide, other = (
        renamed(lab.on_array(counts), sheet)
        for counts, sheet in map(lab.cohort, [(20, 20)] * 2, (1, 2))
    )
    panel = lab.fit(*lab.cohort(), platform=guide[0]).panel
    tested = ms.validate(panel, *guide, **LABEL)
    assert tested.external is True
    assert "40 of these 40 samples guided the choice" in str(tested.verdict)
    assert "guided the choice" in str(ms.validate(alone(panel), *guide, **LABEL).verdict)
    assert "guided the choice" not in str(ms.validate(panel, *other, **LABEL).verdict)


def test_fingerprints_hold_no_values_and_do_not_show_who_resembles_whom():
    study = Population(n_mirnas=120, n_markers=60, effect=4).draw((60, 60))
    panel = ms.PanelClassifier().fit(study.counts, study.sheet["diagnosis"]).panel_
    for prints in json.loads(panel.to_json())["training"]["fingerprints"]:
        assert set(prints) == {"use", "mirnas", "usual", "spread", "radius", "codes"}
        packed = np.frombuffer(b64decode("".join(prints["codes"])), np.uint8)
        signs = 2.0 * np.unpackbits(packed).reshape(120, -1) - 1
        agreement = (signs @ signs.T / signs.shape[1])[np.triu_indices(120, 1)]
        assert agreement.std() < 1.1 / np.sqrt(signs.shape[1])  # as of coins tossed
    others = Population(n_mirnas=120, n_markers=60, effect=4).draw((1000, 1000), seed=1)
    assert not panel.predict(others.counts)["flag"].str.contains("used in training").any()


@pytest.mark.parametrize(
    ("trained_in", "given_in", "per_unit", "note"),
    [
        ("months", "years", 12, None),
        (None, None, 1, None),
        (None, None, 12, "likely a difference of unit"),
        (None, None, 1 / 30.4375, "was not compared with what happened"),
        ("months", None, 12, "unit of this follow-up is not known"),
    ],
)
def test_follow_up_in_another_unit_is_not_bad_calibration(
    lab, trained_in, given_in, per_unit, note
):
    def cohort(seed, divisor, unit):
        counts, sheet = lab.cohort((60, 60), seed=seed)
        sheet = sheet[["died"]].assign(time=sheet["days"] / 30.4375 / divisor)
        return ms.load(counts, sheet, time="time", event="died", time_unit=unit)

    panel = ms.fit(cohort(0, 1, trained_in), **QUICK).panel
    tested = ms.validate(panel, cohort(1, per_unit, given_in))
    intercept = tested.performance.metrics().get("calibration_intercept")
    if note:
        assert intercept is None
        assert note in str(tested.verdict)
        assert note in " ".join(ms.predict(panel, cohort(1, per_unit, given_in)).notes)
    else:
        same_unit = ms.validate(panel, cohort(1, 1, trained_in)).performance
        assert intercept.value == pytest.approx(same_unit.calibration_intercept.value)
        assert "unit" not in str(tested.verdict)


@pytest.mark.real_data
def test_real_samples_under_new_ids(data):
    def read(path):
        return pd.read_csv(path, index_col=0)

    folder = data / "pairs" / "sarcoma_handling_SAME_SAMPLES"
    train, test = (
        [read(folder / f"{part}_{name}") for name in ("expression.csv.gz", "samples.csv")]
        for part in ("train", "test")
    )
    kirc = [
        read(data / "cohorts/kirc_stage" / name) for name in ("expression.csv.gz", "samples.csv")
    ]
    as_logs = np.log2(per_million(kirc[0]) + 1), kirc[1]
    for trained, (table, sheet) in [(train, test), (kirc, as_logs)]:
        panel = ms.fit(ms.load(*trained, label="label"), **QUICK).panel
        tested = ms.validate(panel, *renamed(table, sheet), label="label")
        assert (tested.external, tested.verdict.status) == (False, "inconclusive")
