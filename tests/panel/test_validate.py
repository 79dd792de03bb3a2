"""A locked panel on another cohort."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mirsieve as ms
from mirsieve.simulate import Population

LABEL = {"label": "diagnosis"}


@pytest.fixture(scope="module")
def panel(fits):
    return fits["classes"].panel


@pytest.fixture(scope="module")
def new(lab):
    return lab.cohort((50, 50), seed=1)


def test_on_its_own_platform_it_is_what_predict_measures(each_outcome, new):
    result, outcome = each_outcome
    found, scored = (run(result.panel, *new, **outcome) for run in (ms.validate, ms.predict))
    assert (found.verdict.status, found.standardised, found.external) == ("holds", False, True)
    assert found.performance.metrics() == scored.performance.metrics()
    assert "calibration_slope" in found.performance.metrics()
    shared = scored.summary().keys() - {"notes", "n_in_training"}
    assert all(found.summary()[key] == scored.summary()[key] for key in shared)


def test_another_platform_tests_the_ranking_until_it_is_recalibrated(lab, each_outcome, new):
    (result, outcome), array = each_outcome, lab.on_array(new[0])
    array = array.drop(columns=result.panel.markers[-1])
    found = ms.validate(result.panel, array, new[1], **outcome)
    own = ms.validate(result.panel, *new, **outcome).performance.headline
    assert found.standardised
    assert found.performance.headline.value == pytest.approx(own.value, abs=0.08)
    assert "threshold was not tested" in str(found.verdict)
    assert f"Not measured here: 1 of the {len(result.panel.markers)}" in str(found.verdict)

    moved = ms.recalibrate(result.panel, array, new[1], **outcome).panel
    moved = ms.Panel.model_validate_json(moved.to_json())
    assert "recalibrated on 100 patients" in ms.predict(moved, array).sentences[1]
    counts, sheet = lab.cohort((50, 50), seed=2)
    later = ms.validate(moved, lab.on_array(counts)[array.columns], sheet, **outcome)
    assert (later.standardised, later.verdict.status) == (False, "holds")
    assert later.check("calibration").status != "warning"


def test_standardising_matches_the_obvious_way_and_reads_no_label(lab, panel, new):
    array = lab.on_array(new[0])
    found = ms.validate(panel, array, new[1], **LABEL)
    markers = array.sub(array.mean(axis=1), axis=0)[list(panel.markers)]
    z = (markers - markers.mean()) / markers.std(ddof=0)
    scores = panel.scores(panel.standardiser.centre + z.to_numpy() * panel.training.deviations)
    ill = new[1]["diagnosis"] == "tumour"
    assert found.auc == pytest.approx(roc_auc_score(ill, scores[:, 1] - scores[:, 0]))
    shuffled = new[1].assign(diagnosis=np.random.default_rng(0).permutation(new[1]["diagnosis"]))
    noise = ms.validate(panel, array.iloc[::-1, ::-1], shuffled, **LABEL)
    first, second = (one.predictions.set_index("sample")["score"] for one in (found, noise))
    np.testing.assert_allclose(second[first.index], first)
    assert noise.verdict.status == "fails"


def test_a_diluted_signal_is_weaker(lab, panel):
    counts, sheet = lab.cohort((120, 120), seed=3)
    swapped = np.arange(len(sheet)) % 5 == 0
    sheet.loc[swapped, "diagnosis"] = sheet["diagnosis"].map(
        {"normal": "tumour", "tumour": "normal"}
    )
    assert ms.validate(panel, counts, sheet[["diagnosis"]], **LABEL).verdict.status == "weaker"


def test_each_markers_effect_is_its_standardised_difference(panel, new):
    markers = ms.validate(panel, *new, **LABEL).markers
    logs = np.log2(new[0].div(new[0].sum(axis=1), axis=0) * 1e6 + 1)[list(panel.markers)]
    means = logs.groupby(new[1]["diagnosis"]).mean()
    expected = (means.loc["tumour"] - means.loc["normal"]) / logs.std(ddof=0)
    np.testing.assert_allclose(markers["effect"], expected, atol=0.03)
    errors = np.sqrt(logs.groupby(new[1]["diagnosis"]).var().sum() / 50) / logs.std()
    np.testing.assert_allclose(markers["high"] - markers["effect"], 1.96 * errors, rtol=0.2)


def test_absent_markers_with_much_weight_propose_a_new_fit(lab, panel, new):
    array = lab.on_array(new[0])
    found = ms.validate(panel, array.drop(columns=list(panel.markers[:3])), new[1], **LABEL)
    assert "`platform=`" in str(found.verdict)
    with pytest.raises(ms.InputError, match=r"measures none.*`platform=`"):
        ms.validate(panel, array.drop(columns=list(panel.markers)), new[1], **LABEL)


def test_precursors_are_found_by_their_dominant_arms(lab, new):
    arms = {"21": "21-5p", "10b": "10b-5p", "143": "143-3p", "22": "22-3p", "182": "182-5p"}
    arms |= {"let-7a-1": "let-7a-5p", "let-7a-2": "let-7a-5p"}
    planted = [*lab.truth.markers, min(set(lab.truth.mirnas) - set(lab.truth.markers))]
    spelled = [
        {
            old: f"hsa-{new}" if "let" in new else f"hsa-{mir}-{new}"
            for old, new in zip(planted, names, strict=True)
        }
        for mir, names in (("mir", arms), ("miR", arms.values()))
    ]
    counts, sheet = lab.cohort()
    panel = lab.fit(
        counts[planted].rename(columns=spelled[0]), sheet, only=list(spelled[0].values())
    ).panel
    array = lab.on_array(new[0])[planted[:-1]].rename(columns=spelled[1])
    found = ms.validate(panel, array, new[1], scale="log", **LABEL)
    assert set(found.markers["match"]) == {"dominant arm"}
    assert "dominant arm: 7 markers" in str(found.verdict)
    assert found.auc > 0.9
    moved = ms.recalibrate(panel, array, new[1], scale="log", **LABEL).panel
    assert (moved.predict(array, scale="log")["predicted"] == new[1]["diagnosis"]).mean() > 0.85


def resequenced(counts, seed=0):
    rng = np.random.default_rng(seed)
    return counts.apply(lambda column: rng.poisson(column * rng.lognormal(0, 0.08, len(column))))


@pytest.mark.parametrize("renamed", ["{}", "{}_rerun", None])
def test_the_training_patients_measured_again_are_not_external(lab, fits, renamed):
    counts, sheet = lab.cohort()
    ids = [
        renamed.format(name) if renamed else f"X{len(sheet) - at}Q"
        for at, name in enumerate(sheet.index)
    ]
    counts, sheet = resequenced(counts).set_axis(ids), sheet[["diagnosis"]].set_axis(ids)
    found = ms.validate(fits["classes"].panel, counts, sheet, **LABEL)
    assert (found.external, found.verdict.status) == (False, "inconclusive")
    assert "not an external test" in str(found.verdict)


def test_ids_come_from_the_results_folder_and_never_from_the_panel(lab, fits, new, tmp_path):
    result, (counts, sheet) = fits["classes"], lab.cohort()
    ms.save(result, tmp_path / "results")
    result.panel.save(tmp_path / "alone.json")
    assert b"S001" not in pickle.dumps(result.panel) + (tmp_path / "alone.json").read_bytes()
    again = resequenced(counts), sheet
    assert ms.predict(tmp_path / "results", *again, **LABEL).summary()["external"] is False
    assert ms.validate(tmp_path / "alone.json", *again, **LABEL).external is False
    unchecked = ms.validate(tmp_path / "alone.json", *new, **LABEL)
    assert (unchecked.external, unchecked.development_table) == (None, None)
    assert "could not be checked" in str(unchecked.verdict)
    # These strangers are numbered from S001 too.
    strangers = ms.validate(tmp_path / "results" / "panel.json", *new, **LABEL)
    assert strangers.external is True
    pd.testing.assert_frame_equal(
        strangers.development_table, result.cohort_table, check_dtype=False
    )


def test_a_few_training_patients_are_left_out(lab, panel, new):
    counts, sheet = (table.head(15) for table in lab.cohort())
    others = [table.add_prefix("new ", axis=0) for table in new]
    counts, sheet = pd.concat([resequenced(counts), others[0]]), pd.concat([sheet, others[1]])
    found = ms.validate(panel, counts, sheet[["diagnosis"]], **LABEL)
    assert (found.external, len(found.predictions)) == (True, len(new[0]))
    assert "leave out 15 samples" in str(found.verdict)


def test_a_cohort_may_lack_a_class_but_not_all_but_one(lab):
    truth = Population(n_mirnas=80, n_classes=3, effect=2)
    first, second = truth.draw((15, 15, 15)), truth.draw((15, 0, 15), seed=1)
    panel = lab.fit(first.counts, first.sheet).panel
    found = ms.validate(panel, second.counts, second.sheet, **LABEL)
    assert found.auc > 0.9
    assert "type 1" not in {*found.markers["of"], *found.markers["against"]}
    with pytest.raises(ms.InputError, match="do not differ in diagnosis"):
        ms.validate(panel, second.counts, second.sheet, where="diagnosis=normal", **LABEL)


def test_the_wrong_kind_of_outcome_names_the_right_options(fits, new):
    with pytest.raises(ms.InputError, match="`time=` and `event=`"):
        ms.validate(fits["survival"].panel, *new, quantity="weight")
    with pytest.raises(ms.InputError, match="`label=`"):
        ms.validate(fits["classes"].panel, *new)
    with pytest.raises(ms.InputError, match="positive class is 'tumour'"):
        ms.validate(fits["classes"].panel, *new, positive="normal", **LABEL)


@pytest.mark.parametrize("run", [ms.validate, ms.recalibrate])
def test_the_pages(lab, each_outcome, new, run, tmp_path):
    result, outcome = each_outcome
    ms.save(run(result.panel, lab.on_array(new[0]), new[1], **outcome), tmp_path, command="x")
    page, summary = (tmp_path / "report.html").read_text(), (tmp_path / "summary.json").read_text()
    assert all(name in page for name in result.panel.markers)
    assert "another platform" in page
    key = result.outcome.measure.key
    assert json.loads(summary)[key] == json.loads(summary)["metrics"][key]["value"]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("pair", "statuses", "external"),
    [
        ("oral_seq_to_qpcr", {"holds", "weaker"}, True),
        ("ovarian_3y_seq_to_array", {"inconclusive", "fails"}, True),
        ("sarcoma_handling_SAME_SAMPLES", {"inconclusive"}, False),
    ],
)
def test_real_pairs(data, pair, statuses, external):
    train, test = (
        [data / "pairs" / pair / f"{part}_{name}" for name in ("expression.csv.gz", "samples.csv")]
        for part in ("train", "test")
    )
    panel = ms.fit(ms.load(*train, label="label"), permutations=0, repeats=1, jobs=1).panel
    found = ms.validate(panel, *test, label="label")
    assert (found.verdict.status in statuses, found.external) == (True, external)


def test_a_panel_does_not_hold_on_its_clinical_variables_alone(lab, new):
    panel = lab.fit(*lab.cohort(), include="weight").panel
    unrelated = new[0].sample(frac=1, random_state=0).set_axis(new[0].index)
    verdict = ms.validate(panel, lab.on_array(unrelated), new[1], **LABEL).verdict
    assert verdict.status == "inconclusive"
    assert "not shown to add to weight" in verdict.headline


def test_a_marker_that_was_never_detected_counts_as_absent(lab, panel, new):
    array = lab.on_array(new[0]).assign(**{panel.markers[0]: 5.0})
    markers = ms.validate(panel, array, new[1], **LABEL).markers
    assert markers.index[markers["match"] == "absent"].tolist() == [panel.markers[0]]


def test_a_handful_of_patients_prove_nothing(lab, panel):
    assert ms.validate(panel, *lab.cohort((3, 3), 4), **LABEL).verdict.status == "inconclusive"
    with pytest.raises(ms.InputError, match="'tumour' has 1"):
        ms.validate(panel, *lab.cohort((10, 1), 4), covariates="age", **LABEL)
