"""Tables that a panel must not score as if they were like its training data."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms


def fitted(values, study, **options):
    return ms.PanelClassifier(**options).fit(values, study.sheet["diagnosis"])


def quick_fit(values, sheet, scale=None, **options):
    cohort = ms.load(values, sheet, label="diagnosis", scale=scale)
    return ms.fit(cohort, **{"permutations": 0, "repeats": 1, **options})


@pytest.fixture(scope="module")
def new(truth):
    return truth.draw((15, 15), seed=1)


@pytest.fixture(scope="module")
def assay(study):
    return fitted(study.counts, study, assay=True, max_size=8).panel_


def cts_of(counts, panel):
    return 38 - np.log2(counts[list(panel.mirnas)] + 0.5)


@pytest.mark.parametrize("trained_on", ["counts", "log"])
def test_differences_of_ct_are_never_scored_backwards(study, new, trained_on):
    values = study.counts if trained_on == "counts" else np.log2(study.counts + 1)
    panel = fitted(values, study, scale=trained_on, assay=True, max_size=8).panel_
    cts = cts_of(new.counts, panel)
    differences = cts.sub(cts[list(panel.references)].mean(axis=1), axis=0)
    with pytest.raises(ms.InputError, match='`scale="ct"`'):
        panel.predict(differences)
    np.testing.assert_allclose(
        panel.predict(differences, scale="ct")["score"], panel.predict(cts, scale="ct")["score"]
    )


@pytest.mark.parametrize("called", ["ct", "linear"])
def test_values_like_the_training_tables_are_read_as_it_was(truth, called):
    study, new = truth.draw((30, 30)), truth.draw((10, 10), seed=1)
    # Named in the order of real abundance, so that the table clearly rises with RNA.
    real = pd.read_csv(files("mirsieve.mirnas") / "data/abundance.tsv", sep="\t", header=None)
    mature = real[real[0].str.startswith("MIMAT")].nlargest(600, 1)[0].iloc[::5]
    names = dict(zip(study.counts.mean().nlargest(120).index, mature, strict=True))

    def logs(drawn):
        return np.log2(drawn.counts + 1).rename(columns=names)

    assert ms.load(logs(new)).scale == "log"
    panel = quick_fit(logs(study), study.sheet, scale=called).panel
    pd.testing.assert_frame_equal(panel.predict(logs(new)), panel.predict(logs(new), scale=called))

    truly = 38 - logs(study) if called == "ct" else 2 ** logs(study) / 7.3
    with pytest.raises(ms.InputError, match="but the table holds log"):
        quick_fit(truly, study.sheet, scale=called).panel.predict(logs(new))


def test_whole_cts_do_not_pass_for_counts(assay, new):
    with pytest.raises(ms.InputError, match='`scale="ct"`'):
        assay.predict(cts_of(new.counts, assay).round())


def test_rpm_gets_calls_but_linearised_ct_only_scores(assay, new):
    own = assay.predict(new.counts)
    rpm = assay.predict(new.counts.div(new.counts.sum(axis=1), axis=0) * 1e6)
    assert rpm["predicted"].tolist() == own["predicted"].tolist()
    linearised = assay.predict(2 ** -cts_of(new.counts, assay))
    assert linearised["predicted"].isna().all()
    assert linearised["score"].corr(own["score"]) > 0.99


def test_an_unnormalised_panel_refuses_another_unit(study):
    panel = fitted(study.counts, study, normalise="none").panel_
    with pytest.raises(ms.InputError, match="trained on read counts"):
        panel.predict(study.counts / 7.3)


@pytest.mark.parametrize("assay", [False, True])
def test_a_ct_panel_remembers_its_code_for_not_detected(study, assay):
    cts = (36 - np.log2(study.counts + 1) + np.arange(120) / 1e3).clip(upper=33)
    classifier = fitted(cts, study, scale="ct", assay=assay)
    coded, blank = cts.copy(), cts.copy()
    marker = classifier.panel_.markers[0]
    coded[marker], blank[marker] = 33.0, np.nan
    table = classifier.panel_.predict(coded, scale="ct")
    assert table["flag"].str.contains(f"undetected: {marker}").all()
    np.testing.assert_array_equal(table["p_tumour"], classifier.predict_proba(blank)[:, 1])
    np.testing.assert_array_equal(classifier.predict_proba(coded), classifier.predict_proba(blank))


def test_an_empty_sample_is_left_unscored_and_the_others_are_scored(study, new):
    panel, counts = fitted(study.counts, study).panel_, new.counts.copy()
    counts.iloc[0] = 0
    table = panel.predict(counts)
    assert table.iloc[0].drop("flag").isna().all()
    assert table["flag"].iloc[0].startswith("too little measured")
    pd.testing.assert_frame_equal(table.iloc[1:], panel.predict(new.counts).iloc[1:])


def test_recalibrating_keeps_the_target_and_the_prevalence(study, new):
    old = fitted(study.counts, study, sensitivity=0.9, prevalence=0.05).panel_
    given = old, new.counts, new.sheet
    again = ms.recalibrate(*given, label="diagnosis", sensitivity=0.9, prevalence=0.05)
    assert ms.recalibrate(*given, label="diagnosis").panel == again.panel
    other = ms.recalibrate(*given, label="diagnosis", specificity=0.9).panel.calibration
    assert (other.sensitivity, other.specificity) == (None, 0.9)


def test_predict_repeats_a_verdict_of_no_evidence(study, new, tmp_path):
    sheet = study.sheet.assign(
        diagnosis=np.where(pd.factorize(study.sheet["patient"])[0] % 2, "a", "b")
    )
    quick_fit(study.counts, sheet, permutations=19).panel.save(tmp_path / "panel.json")
    assert "'no evidence'. Do not rely" in ms.predict(tmp_path, new.counts).notes[0]


def loaded_unequally(n_mirnas, control):
    """Cts without a marker, where the cases had four times the RNA."""
    rng, ids = np.random.default_rng(0), [f"s{at}" for at in range(60)]
    names = [f"hsa-miR-{at + 20}-5p" for at in range(n_mirnas)] + ["U6"] * control
    load = np.repeat([[0], [-2]], 30, axis=0) + rng.normal(0, 0.7, (60, 1))
    cts = rng.uniform(22, 30, len(names)) + load + rng.normal(0, 0.4, (60, len(names)))
    sheet = pd.DataFrame({"diagnosis": np.repeat(["control", "case"], 30)}, index=ids)
    return pd.DataFrame(cts, index=ids, columns=names), sheet


@pytest.mark.parametrize(
    ("n_mirnas", "control", "method", "verdict"),
    [
        (6, True, "reference", "no evidence"),
        (14, False, "global-mean", "no evidence"),
        (6, False, "none", "confounded"),
    ],
)
def test_the_amount_loaded_is_no_marker_in_a_short_ct_table(n_mirnas, control, method, verdict):
    cts, sheet = loaded_unequally(n_mirnas, control)
    result = quick_fit(cts, sheet, "ct")
    assert (result.panel.normaliser.method, result.verdict.status) == (method, verdict)
    assert result.panel.predict(cts)["predicted"].notna().all()


@pytest.mark.parametrize("layout", ["long", "assays in rows"])
def test_a_name_map_reaches_an_instruments_own_names(assay, new, layout, tmp_path):
    cts = cts_of(new.counts, assay).round(2)
    names = pd.Series(assay.mirnas, index=[f"Target {n}" for n in range(len(assay.mirnas))])
    renamed = cts.set_axis(names.index, axis=1).rename_axis(index=None)
    if layout == "long":
        wells = renamed.rename_axis(index="Sample Name", columns="Target Name").stack()
        wells.rename("CT").to_csv(tmp_path / "plate.csv")
    else:
        renamed.T.to_csv(tmp_path / "plate.csv")
    expected = assay.predict(cts, scale="ct")["score"]
    for found in (
        assay.predict(tmp_path / "plate.csv", names=names, scale="ct"),
        ms.predict(assay, tmp_path / "plate.csv", names=names, scale="ct").table,
    ):
        np.testing.assert_allclose(found["score"][expected.index], expected)


def test_new_labels_in_another_spelling_and_a_patient_left_out(assay, new):
    sheet = new.sheet.replace("tumour", "Tumor")
    found = ms.predict(assay, new.counts, sheet, label="diagnosis", leave_out=["P001"])
    assert found.table["label"].tolist() == new.sheet["diagnosis"][1:].tolist()
