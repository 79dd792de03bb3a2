"""The standard tables, against frozen output of R (frozen/standard.R) and planted truths."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import mirsieve as ms
from mirsieve.evaluate.bench import mismatches
from mirsieve.report.content.blocks import Listing, exhibits_of
from mirsieve.report.content.standard import best_single_in_words, standard_sections
from mirsieve.simulate import Population

FROZEN = Path(__file__).parent / "frozen"
R = json.loads((FROZEN / "standard.json").read_text())
MARKERS = {"a": "hsa-miR-21-5p", "b": "hsa-miR-126-3p"}
OUTCOMES = {
    "survival": {"time": "months", "event": "died", "time_unit": "months"},
    "classes": {"label": "diagnosis", "positive": "cancer"},
    "quantity": {"quantity": "size"},
}
QUICK = {"permutations": 0, "repeats": 1, "jobs": 1}
CLINICAL = "age,sex,stage"


def cohort_of(kind, number):
    """The first or the second cohort of standard.csv. R's figures are of the second."""
    table = pd.read_csv(FROZEN / "standard.csv", index_col="sample").filter(
        like=f"s{number}_", axis=0
    )
    values, sheet = table[list(MARKERS)].rename(columns=MARKERS), table.drop(columns=list(MARKERS))
    return ms.load(values, sheet, scale="log", log_base=2, **OUTCOMES[kind])


def fitted(kind, number, **options):
    only = list(MARKERS.values())
    return ms.fit(cohort_of(kind, number), only=only, normalise="none", **QUICK, **options)


def validated(kind):
    """A validation of a panel whose score is that of standard.R, whatever the fit learned."""
    panel = fitted(kind, 1).panel
    weights = np.array([[{"hsa-miR-21-5p": 0.8}.get(name, -0.4137)] for name in panel.markers])
    weights = np.hstack([0 * weights, weights]) if panel.classes else weights
    zeros = np.zeros(weights.shape[1])
    plain = {"limits": None, "centre": np.zeros(2), "spread": np.ones(2)}
    line = {"slope": 1.0, "intercepts": zeros} | ({"cut": 4.401} if kind == "survival" else {})
    parts = {
        "scorer": panel.scorer.model_copy(update={"weights": weights, "intercepts": zeros}),
        "standardiser": panel.standardiser.model_copy(update=plain),
        "calibration": panel.calibration.model_copy(update=line),
    }
    return ms.validate(panel.model_copy(update=parts), cohort_of(kind, 2), covariates=CLINICAL)


@pytest.fixture(scope="module")
def validations():
    return {kind: validated(kind) for kind in OUTCOMES}


def markers_of(result):
    return result.tables()["markers"].set_index("mirna").loc[list(MARKERS.values())]


def assert_as_in_r(table, name, expected):
    columns = [name, f"{name}_low", f"{name}_high", f"{name}_p"]
    np.testing.assert_allclose(table[columns], expected, rtol=1e-4)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_each_markers_effects_equal_rs(kind, validations):
    markers = markers_of(validations[kind])
    assert_as_in_r(markers, "crude", R[kind]["marker_crude"])
    assert_as_in_r(markers, "adjusted", R[kind]["marker_adjusted"])

    without_covariates = markers_of(fitted(kind, 2))
    assert_as_in_r(without_covariates, "crude", R[kind]["marker_crude"])
    assert_as_in_r(without_covariates, "adjusted", R[kind]["marker_joint"])
    assert not without_covariates["picked_here"].any()


def test_each_markers_accuracy_and_fold_change_equal_rs(validations):
    markers = markers_of(validations["classes"])
    np.testing.assert_allclose(markers[["auc", "auc_low", "auc_high"]], R["auc"], rtol=1e-6)
    np.testing.assert_allclose(markers["fold_change"], R["fold_change"], rtol=1e-6)
    np.testing.assert_allclose(markers_of(validations["survival"])["c_index"], R["c_index"], 1e-6)


def test_a_fits_fold_changes_and_noise_follow_the_base_of_its_logs():
    cohort = cohort_of("classes", 2)

    def tables(values, base):
        loaded = ms.load(values, cohort.sheet, scale="log", log_base=base, **OUTCOMES["classes"])
        return ms.fit(loaded, only=list(values), normalise="none", **QUICK).tables()

    in_log2, in_log10 = tables(cohort.expression, 2), tables(cohort.expression * np.log10(2), 10)
    fold_changes = in_log10["markers"].set_index("mirna")["fold_change"][list(MARKERS.values())]
    np.testing.assert_allclose(fold_changes, R["fold_change"], rtol=1e-6)
    np.testing.assert_allclose(in_log10["noise"]["change"], in_log2["noise"]["change"], atol=0.01)
    unknown = tables(cohort.expression, "unknown")
    assert "fold_change" not in unknown["markers"]
    assert "cycles" not in unknown["noise"]


def test_a_validations_markers_keep_their_released_columns(validations):
    released = "mirna name measured_as match weight_share of against development_effect effect"
    columns = [*released.split(), "low", "high", "agrees"]
    assert list(validations["classes"].tables()["markers"])[: len(columns)] == columns


@pytest.mark.parametrize("kind", ["survival", "classes"])
def test_the_regression_table_equals_rs(kind, validations):
    table = validations[kind].tables()["regression"]
    assert list(table["level"]) == ["", "", "male", "female", "II", "I", "III"]
    assert table["n_patients"].iloc[4:].sum() == table["adjusted_n_patients"].iloc[0] == 143
    terms = table[(table["level"] == "") | (table["level"] != table["reference"])]
    assert_as_in_r(terms, "crude", R[kind]["crude"])
    assert_as_in_r(terms, "adjusted", R[kind]["adjusted"])


def test_a_fits_regression_table_has_the_reports_own_hazard_ratio():
    result = fitted("survival", 2, covariates=CLINICAL)
    score = result.standard.regression.iloc[0]
    assert score["crude_low"] == pytest.approx(result.performance.hazard_ratio.low)
    assert score["adjusted"] == pytest.approx(result.check("covariates").details.added.effect.value)


def test_the_score_beside_clinical_variables_equals_rs(validations):
    tables = validations["survival"].tables()
    tests = tables["score_by_clinical"].drop_duplicates("variable")
    assert list(tests["test"]) == ["Spearman", "Kruskal-Wallis", "Kruskal-Wallis"]
    np.testing.assert_allclose(tests["p_value"], R["association"], rtol=1e-5)
    np.testing.assert_allclose(tables["within_stage"]["log_rank_p"], R["log_rank"], rtol=1e-4)


def test_the_nomograms_points_give_the_survival_that_r_predicts(validations):
    result = validations["survival"]
    points = result.tables()["nomogram"].set_index(["variable", "value"])["points"]
    patient = {"miRNA score": "5", "age": "70", "sex": "female", "stage": "III"}
    total, nomogram = points[list(patient.items())].sum(), result.standard.nomogram
    chances = [nomogram.survival(total, horizon) for horizon in ("1 year", "3 years", "5 years")]
    np.testing.assert_allclose(chances, R["patient_survival"], rtol=1e-4)
    assert points.max() == pytest.approx(100)
    assert (points.groupby("variable").min() == 0).all()


def test_a_category_without_events_is_left_out_of_the_nomogram():
    cohort = cohort_of("survival", 2)
    survivors = cohort.sheet.index[~cohort.numeric.events][-4:]
    cohort.sheet.loc[survivors, "stage"] = "0"
    result = ms.fit(cohort, covariates="stage", normalise="none", **QUICK)
    nomogram = result.standard.nomogram
    assert (nomogram.left_out, nomogram.n_patients) == (("stage = 0",), 139)
    assert list(nomogram.scales[1].points) == ["I", "II", "III"]


def test_a_validation_on_the_training_patients_says_that_they_picked_the_markers(study):
    cohort = ms.load(study.counts, study.sheet, label="diagnosis")
    result = ms.validate(ms.fit(cohort, **QUICK).panel, cohort)
    assert result.tables()["markers"]["picked_here"].all()


def test_noise_lowers_the_auc_as_it_must_for_normal_markers():
    rng, is_case = np.random.default_rng(0), np.arange(1200) % 2
    values = pd.DataFrame(rng.normal(8, 0.5, (1200, 2)) + 0.5 * is_case[:, None])
    values = values.set_axis(list(MARKERS.values()), axis=1).rename(index="s{}".format)
    sheet = pd.DataFrame({"diagnosis": np.where(is_case, "cancer", "healthy")}, values.index)
    cohort = ms.load(2**values, sheet, scale="linear", **OUTCOMES["classes"])
    result = ms.fit(cohort, only=list(values), normalise="none", **QUICK)
    noise = result.tables()["noise"]
    expected = ndtr(0.5 / np.hypot(0.5, noise["cycles"]))
    np.testing.assert_allclose(noise["auc"], expected, atol=0.03)
    assert noise["auc"].iloc[0] == pytest.approx(result.auc)
    assert noise["calls_changed"].iloc[0] == 0
    assert (np.diff(noise["calls_changed"]) > 0).all()
    assert result.standard.best_single.single.value == pytest.approx(ndtr(0.5**0.5), abs=0.03)
    assert "The panel outperformed" in best_single_in_words(result)


def test_the_best_single_marker_of_noise_is_not_flattered():
    study = Population(n_mirnas=300, effect=0.0).draw((30, 30))
    result = ms.fit(ms.load(study.counts, study.sheet, label="diagnosis"), **QUICK)
    best, markers = result.standard.best_single, result.standard.markers
    assert markers["picked_here"].all()
    assert best.single.low < 0.5 < markers["auc_low"].max()
    assert "not shown" in best_single_in_words(result)


@pytest.fixture(scope="module")
def screening():
    """Stages that controls lack, of which the first looks healthy; and two kinds of control."""
    study, rng = Population(n_mirnas=40, effect=2.0).draw((60, 50)), np.random.default_rng(0)
    sheet = study.sheet.copy()
    is_normal = sheet["diagnosis"] == "normal"
    kinds = rng.choice(["healthy", "benign", "cancer"], len(sheet), p=[0.4, 0.4, 0.2])
    sheet["diagnosis"] = np.where(is_normal, kinds, "cancer")
    stages = np.where(is_normal, "I", rng.choice(["II", "III", None], len(sheet)))
    sheet["extent"] = np.where(sheet["diagnosis"] == "cancer", stages, None)
    recode = {"healthy": "control", "benign": "control", "cancer": "cancer"}
    cohort = ms.load(study.counts, sheet, label="diagnosis", recode=recode, positive="cancer")
    return ms.fit(cohort, subgroups="extent", **QUICK)


def test_detection_counts_the_calls_in_each_stage_and_kind_of_control(screening):
    table = screening.tables()["detection"].set_index("group")
    assert list(table.index) == ["I", "II", "III", "not known", "benign", "healthy"]
    calls, sheet = screening.predictions.set_index("sample"), screening.cohort.sheet
    group = sheet["extent"].where(calls["label"] == "cancer", sheet["diagnosis"])
    is_right = (calls["predicted"] == calls["label"]).groupby(group.fillna("not known"))
    np.testing.assert_allclose(table["value"], is_right.mean()[table.index])
    assert list(table["n_patients"]) == list(is_right.size()[table.index])
    assert table.loc["I", "value"] < 0.5 < table.loc["II", "value"]


def test_a_stage_that_controls_lack_is_set_against_all_controls(screening):
    stages = screening.subgroups.table.query("column == 'extent'")
    assert list(stages["against"]) == ["control"] * 3
    np.testing.assert_allclose(stages["value"], screening.standard.detection["auc"][:3])
    assert stages["value"].notna().all()


def test_a_fold_change_is_taken_within_batches():
    study = Population(n_mirnas=20, effect=2.0).draw((40, 40))
    is_tumour = study.sheet["diagnosis"] == "tumour"
    sheet = study.sheet.assign(
        run=np.where(is_tumour ^ (np.arange(len(is_tumour)) % 4 == 0), *"ab")
    )
    plain = np.log2(study.counts + 1)
    shifted = plain.add(2.0 * (sheet["run"] == "a"), axis=0)
    changes = []
    for values in plain, shifted:
        cohort = ms.load(values, sheet, label="diagnosis", batch="run", scale="log", log_base="2")
        result = ms.fit(
            cohort, only=list(study.counts.sum().nlargest(2).index), normalise="none", **QUICK
        )
        changes.append(result.standard.markers["log_fold_change"].sort_index())
    np.testing.assert_allclose(*changes, atol=1e-4)


def test_substages_are_counted_under_their_stage(study):
    stages = np.resize(["Stage IA", "Stage IB", "Stage II", "Stage IIC1"], len(study.sheet))
    sheet = study.sheet.assign(stage=stages)
    sheet["stage"] = sheet["stage"].where(sheet["diagnosis"] == "tumour")
    result = ms.fit(ms.load(study.counts, sheet, label="diagnosis"), subgroups="stage", **QUICK)
    counted = result.tables()["detection"].set_index("group")["n_patients"].to_dict()
    patients = result.cohort.patients.groupby(sheet["stage"].str.rstrip("ABC1")).nunique()
    assert counted == patients.to_dict()
    assert list(counted) == ["Stage I", "Stage II"]


def test_a_site_with_one_class_gets_no_auc(study):
    sheet = study.sheet.assign(site=study.sheet["diagnosis"].map({"normal": "A", "tumour": "B"}))
    result = ms.fit(ms.load(study.counts, sheet, label="diagnosis"), **QUICK)
    sites = result.subgroups.table.query("column == 'site'")
    assert list(sites["value"].isna()) == [True, True]


def test_members_alike_in_sequence_are_named():
    study = Population(n_mirnas=20, effect=2.0).draw((15, 15))
    names = ["hsa-miR-320c", "hsa-miR-320d", "hsa-miR-21-5p", "hsa-miR-21-3p"]
    busiest = study.counts.median().nlargest(4).index
    counts = study.counts.rename(columns=dict(zip(busiest, names, strict=True)))
    result = ms.fit(ms.load(counts, study.sheet, label="diagnosis"), only=names, **QUICK)
    (pair,) = result.tables()["alike"].itertuples()
    assert ({pair.first, pair.second}, pair.mismatches) == (set(names[:2]), 1)
    assert mismatches("UAGCUUAUCAGACUGAUGUUGA", "GCUUAUCAGACUGAUGUUGACU") == 0


def test_three_classes_judge_each_marker_on_the_two_that_it_parts():
    study = Population(n_mirnas=40, n_classes=3, effect=1.5).draw((25, 25, 25))
    result = ms.fit(ms.load(study.counts, study.sheet, label="diagnosis"), **QUICK)
    labels = result.cohort.labels
    for mirna, marker in result.standard.markers.iterrows():
        of, against = (result.levels[mirna][labels == marker[side]] for side in ("of", "against"))
        above = (np.sign(of.to_numpy()[:, None] - against.to_numpy()).mean() + 1) / 2
        assert marker["auc"] == pytest.approx(above if marker["direction"] == "up" else 1 - above)
        assert marker["log_fold_change"] == pytest.approx(of.mean() - against.mean())
    assert result.standard.best_single.panel.value == pytest.approx(result.auc)


def test_every_section_is_written_and_drawn(validations, screening):
    drawn = set()
    for result in (*validations.values(), screening):
        sections = standard_sections(result)
        for name, exhibit in exhibits_of(sections).items():
            assert "nan" not in exhibit.draw().svg().split("</defs>")[-1].lower()
            drawn.add(name)
        listings = [
            block for part in sections for block in part.blocks if isinstance(block, Listing)
        ]
        cells = [text for listing in listings for row in listing.rows for text in row.values()]
        assert not any("nan" in text for text in cells)
        assert json.loads(json.dumps(result.summary(), allow_nan=False))["markers"]
    assert drawn == {"detection", "within_stage", "score_by_clinical", "nomogram"}


def test_a_published_signature_has_only_the_tables_that_need_no_training():
    formula = "0.8*hsa-miR-21-5p - 0.4137*hsa-miR-126-3p"
    result = ms.validate(formula, cohort_of("survival", 2), covariates=CLINICAL)
    assert [section.key for section in standard_sections(result)] == ["each_marker", "regression"]
    assert_as_in_r(markers_of(result), "adjusted", R["survival"]["marker_adjusted"])


def test_a_mistyped_check_is_refused(screening):
    assert screening.check("calibration") is None
    with pytest.raises(ms.InputError, match="batches"):
        screening.check("batchs")
