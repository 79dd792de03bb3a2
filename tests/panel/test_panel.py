import json
import random

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.learn.models.catalogue import MODELS
from mirsieve.simulate import Population

NUMBERS = ["p_normal", "p_tumour", "score"]


def fitted(study, **options):
    classifier = ms.PanelClassifier(**{"scale": "counts", **options})
    return classifier.fit(study.counts, study.sheet["diagnosis"], groups=study.sheet["patient"])


@pytest.fixture(scope="module")
def panel(study):
    return fitted(study).panel_


@pytest.fixture(scope="module")
def assay(study):
    return fitted(study, assay=True, max_size=8).panel_


@pytest.fixture(scope="module")
def new(truth):
    return truth.draw((25, 25), seed=1)


def as_ct(counts, panel, seed=0):
    """The panel's miRNAs by qPCR: each assay has its own offset, and each sample its own load."""
    rng = np.random.default_rng(seed)
    logs = np.log2(counts[list(panel.mirnas)])
    offsets = np.random.default_rng(9).normal(0, 1.5, logs.shape[1])
    return 36 - logs + offsets + rng.normal(0, 1, (len(logs), 1))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_a_saved_panel_predicts_what_the_fitted_one_did(model, n_classes, tmp_path):
    truth = Population(n_mirnas=60, n_classes=n_classes, effect=2)
    classifier = fitted(truth.draw([12] * n_classes), model=model, max_size=5)
    new = truth.draw([4] * n_classes, seed=1).counts
    classifier.panel_.save(tmp_path / "panel.json")
    loaded = ms.Panel.load(tmp_path)
    assert loaded == classifier.panel_
    table = loaded.predict(new)
    np.testing.assert_array_equal(table.filter(regex="^p_"), classifier.predict_proba(new))
    assert table["predicted"].tolist() == classifier.predict(new).tolist()


def test_a_sample_scores_the_same_alone_in_any_order_spelling_or_unit(panel, new):
    together = panel.predict(new.counts)
    alone = pd.concat(panel.predict(new.counts.iloc[[row]]) for row in range(5))
    pd.testing.assert_frame_equal(alone, together.head(), check_exact=True)
    turned = new.counts.iloc[::-1, ::-1].rename(columns=lambda name: name.replace("-", "."))
    turned["sim.miR.9999.5p"] = 10**6
    pd.testing.assert_frame_equal(panel.predict(turned).iloc[::-1], together, check_exact=True)
    rpm = new.counts.div(new.counts.sum(axis=1), axis=0) * 1e6
    pd.testing.assert_frame_equal(panel.predict(rpm), together)


def test_what_cannot_be_scored_safely_is_refused_by_name(panel, new):
    with pytest.raises(ms.InputError, match=f"lacks 1 of .*{panel.mirnas[0]}"):
        panel.predict(new.counts.drop(columns=panel.mirnas[0]))
    with pytest.raises(ms.InputError, match=r"lacks \d+% of their reads.*`assay=True`"):
        panel.predict(new.counts[list(panel.mirnas)])
    with pytest.raises(ms.InputError, match="trained on read counts, but the table holds log"):
        panel.predict(np.log2(new.counts + 1))


def test_a_few_absent_baseline_mirnas_barely_matter(panel, new):
    shares = new.counts[list(panel.baseline)].sum().sort_values() / new.counts.sum().sum()
    prediction = ms.predict(panel, new.counts.drop(columns=shares.index[shares.cumsum() < 0.05]))
    assert "typical levels" in prediction.notes[0]
    np.testing.assert_allclose(
        prediction.table["p_tumour"], panel.predict(new.counts)["p_tumour"], atol=0.02
    )


def test_training_samples_are_recognised_though_no_id_is_stored(panel, study, new):
    assert not any(
        name in panel.to_json() for name in [*study.sheet.index, *study.sheet["patient"]]
    )
    counts = pd.concat([study.counts.head(10).add_prefix("old ", axis=0), new.counts])
    sheet = pd.concat([study.sheet.head(10).add_prefix("old ", axis=0), new.sheet])
    mixed = ms.predict(panel, counts, sheet[["diagnosis"]], label="diagnosis")
    assert (
        mixed.table["flag"].str.contains("used in training").tolist() == [True] * 10 + [False] * 50
    )
    # Without the folder of a fit, the panel cannot rule out a second sample of a known patient.
    assert (mixed.n_judged, mixed.external) == (50, None)
    assert mixed.performance.auc.value > 0.9
    again = ms.predict(panel, study.counts, study.sheet, label="diagnosis")
    assert not again.external
    assert "not an external test" in again.notes[-1]


def test_a_sample_unlike_any_in_training_is_flagged(panel, new):
    odd = new.counts.copy()
    odd.loc["S001", list(panel.mirnas)] *= 200
    flags = panel.predict(odd)["flag"]
    assert flags[flags != ""].to_dict() == {"S001": "far outside the training data"}


def test_directions_are_those_of_the_class_means(panel, study):
    logs = np.log(study.counts.div(study.counts.sum(axis=1), axis=0)[list(panel.mirnas[:5])])
    higher = logs.groupby(study.sheet["diagnosis"]).mean().idxmax()
    assert (panel.members()["direction"].head() == "up").tolist() == (higher == "tumour").tolist()


def test_an_assay_panel_needs_only_its_members_and_ignores_the_amount_loaded(assay, study, new):
    assert len(assay.inputs) <= 8
    assert assay.members()["weight"].sum() == pytest.approx(0, abs=1e-12)
    whole = assay.predict(new.counts)
    own = new.counts[list(assay.mirnas)].mul(np.arange(1, 51), axis=0)
    pd.testing.assert_frame_equal(assay.predict(own)[NUMBERS], whole[NUMBERS])
    logs = np.log2(study.counts + 1)
    on_logs = ms.PanelClassifier("log", assay=True).fit(logs, study.sheet["diagnosis"])
    shifted = logs.add(np.linspace(-30, 30, len(logs)), axis=0)
    np.testing.assert_allclose(on_logs.predict_proba(shifted), on_logs.predict_proba(logs))


def test_on_another_platform_there_are_only_scores_until_recalibration(assay, truth, new, tmp_path):
    cts = as_ct(new.counts, assay)
    before = ms.predict(assay, cts, new.sheet, label="diagnosis", scale="ct")
    assert before.table[["predicted", "p_tumour"]].isna().all(axis=None)
    shift = before.table["score"] - assay.predict(new.counts)["score"]
    assert shift.std() < 1e-9 < abs(shift.mean())
    assert before.performance.auc.value > 0.9
    ms.recalibrate(assay, cts, new.sheet, label="diagnosis", scale="ct").panel.save(
        tmp_path / "p.json"
    )
    later = truth.draw((60, 60), seed=2)
    after = ms.Panel.load(tmp_path / "p.json").predict(as_ct(later.counts, assay, seed=1))
    assert (after["predicted"] == later.sheet["diagnosis"]).mean() > 0.85
    assert (after["flag"] == "").mean() > 0.95
    with pytest.raises(ms.InputError, match="at least 10 patients"):
        ms.recalibrate(assay, cts.head(15), new.sheet, label="diagnosis", scale="ct")
    with pytest.raises(ms.InputError, match="do not rank"):
        ms.recalibrate(assay, cts, new.sheet, label="diagnosis", scale="log")


@pytest.mark.parametrize("header", ["", "assay,mirna\n"])
def test_a_name_map_and_undetected_members(assay, new, tmp_path, header):
    cts = as_ct(new.counts, assay).head(4)
    cts.iloc[1, 0] = np.nan
    cts.loc["S003", list(assay.references)] = np.nan
    names = {f"assay {number}": name for number, name in enumerate(assay.mirnas)}
    (tmp_path / "names.csv").write_text(header + "".join(f"{a},{b}\n" for a, b in names.items()))
    table = ms.predict(
        assay, cts.set_axis(list(names), axis=1), names=tmp_path / "names.csv", scale="ct"
    ).table
    assert table["flag"].tolist()[:2] == ["", f"undetected: {assay.mirnas[0]}"]
    assert table["score"].isna().tolist() == [False, False, True, False]


def test_named_mirnas_are_included_excluded_or_the_whole_panel(study, truth):
    best, bystander = truth.markers[0], min(set(truth.mirnas) - set(truth.markers))
    found = fitted(study, include=bystander.replace("-", "_"), exclude=[best]).panel_.mirnas
    assert bystander in found
    assert best not in found
    for model in ("guided-lda", "lda", "lasso"):
        assert set(fitted(study, only=[best, bystander], model=model).panel_.mirnas) == {
            best,
            bystander,
        }
    with pytest.raises(ms.InputError, match=r"no miRNA 'sim-miR-1-3p'\. Closest"):
        fitted(study, only=["sim-miR-1-3p"])
    with pytest.raises(ms.InputError, match="no room for 2 markers"):
        fitted(study, include=[best, bystander], max_size=1)


def test_a_newer_format_asks_for_an_upgrade(panel, tmp_path):
    (tmp_path / "panel.json").write_text(panel.to_json().replace('"version": 3', '"version": 4'))
    with pytest.raises(ms.InputError, match="Upgrade mirsieve"):
        ms.Panel.load(tmp_path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "options",
    [{}, {"assay": True}, {"model": "qda", "normalise": "tmm"}, {"model": "svm"}],
    ids=str,
)
def test_only_input_errors_escape_from_a_damaged_file(study, new, options, tmp_path):
    text, rng = fitted(study, max_size=4, **options).panel_.to_json(), random.Random(0)
    junk = [None, -1, 0, 1e308, 10**30, 2.5, "x", "log", "reference", [], [[]], [1, "a"], {}, True]
    cohort, refused = ms.load(new.counts.head(3)), 0
    for _ in range(250):
        content = node = json.loads(text)
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8):
                break
            node = node[key]
        if rng.random() < 0.3:
            del node[key]
        else:
            node[key] = rng.choice(junk)
        damaged = json.dumps(content)
        (tmp_path / "panel.json").write_text(
            damaged[: rng.choice([None] * 9 + [rng.randrange(999)])]
        )
        try:
            ms.Panel.load(tmp_path).predict(cohort)
        except ms.InputError:
            refused += 1
    assert refused > 150


def test_validate_on_a_panel_names_the_function_to_call(panel):
    with pytest.raises(ms.InputError, match=r"ms\.validate\(panel, expression, samples\)"):
        panel.validate("expression.csv", "samples.csv", label="diagnosis")


def test_the_typical_profile_keeps_its_key_in_the_file(panel, tmp_path):
    panel.save(tmp_path / "panel.json")
    training = json.loads((tmp_path / "panel.json").read_text())["training"]
    assert training["landmarks"]["mirnas"] == list(panel.training.typical_profile.mirnas)
    assert ms.Panel.load(tmp_path) == panel
