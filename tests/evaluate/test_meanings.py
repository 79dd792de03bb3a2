"""Numbers that once meant something other than their readers took them to."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import mirsieve as ms
from mirsieve.outcomes.intervals import signed
from mirsieve.report import formatting
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "repeats": 2, "max_size": 6, "jobs": 1}
LABEL = {"label": "diagnosis"}
TRUTH = Population(n_mirnas=80, n_markers=5, effect=0.7)


def fitted(study, **options):
    return ms.fit(ms.load(study.counts, study.sheet, **LABEL), **QUICK | options)


def real(folder, prefix=""):
    return [folder / f"{prefix}{name}" for name in ("expression.csv.gz", "samples.csv")]


def height(roc, false_positive_rate):
    return roc.sensitivity[roc.false_positive_rate <= false_positive_rate + 1e-9].max()


@pytest.mark.parametrize("options", [{}, {"specificity": 0.9}, {"prevalence": 0.01}])
@pytest.mark.parametrize("batches", [None, 0.7])
def test_the_curve_the_table_and_the_threshold_agree(options, batches):
    result = fitted(TRUTH.draw((70, 50), batch_agreement=batches), **options)
    performance, table = result.performance, result.predictions
    for specificity, sensitivity in performance.sensitivities.items():
        assert height(performance.roc, 1 - specificity) == pytest.approx(sensitivity.value)
    margins = table["score"] - table.get("threshold", 0)
    false, true, _ = roc_curve(table["label"] == "tumour", margins)
    assert height(performance.roc, 0) == pytest.approx(true[false == 0].max())
    at_threshold = 1 - performance.specificity.value
    below, above = (height(performance.roc, at_threshold + step) for step in (-1e-3, 1e-3))
    assert below - 1e-9 <= performance.sensitivity.value <= above + 1e-9
    assert (performance.roc_within_batches is None) == (batches is None)


@pytest.mark.real_data
def test_the_curve_of_ovarian_serum(data):
    cohort = ms.load(*real(data / "cohorts" / "ovarian_serum"), label="label")
    performance = ms.fit(cohort, permutations=0, jobs=1).performance
    assert height(performance.roc, 0.02) == pytest.approx(performance.sensitivities[0.98].value)
    assert height(performance.roc, 0) < 0.05 < height(performance.roc, 0.02) < 0.2


def stacked(folder, mixes):
    """Studies on one platform's logs, each with its own mix of classes."""
    truth, tables, sheets = Population(n_mirnas=80, n_markers=5, effect=1.5), [], []
    for seed, mix in enumerate(mixes):
        study = truth.draw(mix, seed=seed)
        logs = np.log2(study.counts + 1) * (1 - 0.2 * seed)
        tables.append(folder / f"study_{seed}.csv")
        logs.add_prefix(f"s{seed}-", axis=0).to_csv(tables[-1])
        sheets.append(study.sheet[["diagnosis"]].add_prefix(f"s{seed}-", axis=0))
    cohort = ms.load(tables, pd.concat(sheets), batch="source", scale="log", **LABEL)
    return ms.fit(cohort, **QUICK)


def assert_true_of_each_study(result):
    table, summary = result.predictions, result.summary()
    ill = table["label"] == "tumour"
    mix = ill.groupby(table["batch"]).transform("mean")
    assert summary["batches"]["auc_across"] == pytest.approx(roc_auc_score(ill, table["score"]))
    assert summary["batches"]["auc_alone"] == pytest.approx(roc_auc_score(ill, mix))
    right = (table["predicted"] == table["label"]).groupby([table["label"], table["batch"]]).mean()
    for rate, name in (("sensitivity", "tumour"), ("specificity", "normal")):
        assert [study[rate] for study in summary["studies"]] == pytest.approx(list(right[name]))
        assert f"{rate} was {right[name].iloc[0]:.0%}, " in str(result.verdict)


def test_stacked_studies_have_the_figures_of_their_predictions(tmp_path):
    result = stacked(tmp_path, [(12, 70), (40, 40), (70, 15)])
    assert_true_of_each_study(result)
    assert "one threshold does not suit them all" in str(result.verdict)
    ms.save(result, tmp_path / "results")
    assert "Each study" in (tmp_path / "results" / "report.html").read_text()


def test_a_study_of_one_class_is_counted_where_it_belongs(tmp_path):
    result = stacked(tmp_path, [(30, 30), (30, 30), (30, 30), (0, 20)])
    assert result.summary()["n_samples"] == result.predictions["sample"].nunique() == 200


@pytest.mark.real_data
def test_the_oesophageal_studies(data):
    folder = data / "studies" / "oesophagus_tumour_normal"
    tables, sheets = zip(*(real(folder / n) for n in ("tcga", "gse43732", "gse13937")), strict=True)
    cohort = ms.load(list(tables), list(sheets), label="label", batch="source")
    result = ms.fit(cohort, permutations=0, jobs=1)
    assert_true_of_each_study(result)
    assert "ignoring study, the AUC is 0.8" in str(result.verdict)
    assert "AUC 0.71" in str(result.verdict)
    assert result.verdict.status == "signal"
    assert "better than giving everyone the mix of classes" in result.check("brier").finding


def test_probabilities_no_better_than_the_mix_are_said_to_be_so():
    result = fitted(Population(n_mirnas=80, n_markers=5, effect=1.2).draw((50, 50)))
    assert result.check("brier") is None
    rare = fitted(Population(n_mirnas=80, n_markers=5, effect=1.2).draw((50, 50)), prevalence=0.99)
    new = Population(n_mirnas=80, n_markers=5, effect=1.2).draw((60, 60), seed=1)
    # Probabilities made for a clinic where nearly all are ill, kept as if that were its own mix.
    calibration = rare.panel.calibration.model_copy(update={"prevalence_given": False})
    panel = rare.panel.model_copy(update={"calibration": calibration})
    verdict = ms.validate(panel, new.counts, new.sheet, **LABEL).verdict
    assert "probabilities are no better than giving everyone the mix" in str(verdict)


def assert_one_auc(panel, *table, **options):
    validated, predicted, moved = (
        run(panel, *table, **options) for run in (ms.validate, ms.predict, ms.recalibrate)
    )
    assert validated.auc == predicted.performance.auc.value == moved.before.auc.value
    assert not validated.standardised
    other = validated.summary()["platform"]["restandardised"]["value"]
    rows = validated.predictions
    assert other == pytest.approx(roc_auc_score(rows["label"], rows["score_restandardised"]))
    assert f"restandardised within this cohort, the AUC is {other:.2f}" in str(validated.verdict)
    assert "with each marker re-centred" in moved.notes[0]
    assert f"as it is had {validated.auc:.2f}" in moved.notes[0]
    return validated, moved


@pytest.fixture(scope="module")
def assay():
    """A panel from a lopsided cohort of counts, and noisier Cts of other patients."""
    truth, rng = Population(n_mirnas=80, n_markers=5, effect=2.0), np.random.default_rng(0)
    panel, new = fitted(truth.draw((15, 135)), assay=True).panel, truth.draw((30, 30), seed=1)
    cycles = 36 - np.log2(new.counts + 1) + rng.normal(0, 2, new.counts.shape)
    return panel, cycles, new.sheet


def test_an_equation_that_applies_as_it_is_has_one_auc(assay):
    assert_one_auc(*assay, scale="ct", **LABEL)


@pytest.mark.real_data
def test_the_oral_pair_has_one_auc(data):
    train, test = (real(data / "pairs" / "oral_seq_to_qpcr", part) for part in ("train_", "test_"))
    cohort = ms.load(*train, label="label")
    panel = ms.fit(cohort, assay=True, max_size=8, platform=test[0], permutations=0, jobs=1).panel
    _, moved = assert_one_auc(panel, *test, label="label", scale="ct")
    assert ms.plan(moved.panel).expected == moved.auc


def test_an_arrays_figure_is_named_as_restandardised():
    first, second = (TRUTH.draw((60, 60), seed=seed) for seed in (0, 1))
    cohort = ms.load(np.log2(first.counts + 1), first.sheet, **LABEL)
    panel, array = ms.fit(cohort, **QUICK).panel, np.log2(second.counts + 1) / 2
    validated = ms.validate(panel, array, second.sheet, scale="log", **LABEL)
    predicted = ms.predict(panel, array, second.sheet, scale="log", **LABEL)
    assert validated.standardised
    assert validated.verdict.headline.startswith("With its markers restandardised, the panel's")
    assert validated.summary()["platform"]["as_locked"]["value"] == predicted.summary()["auc"]
    assert "for the locked equation as it is" in " ".join(predicted.notes)


def test_a_recalibrated_panel_is_planned_for_with_its_own_figures(assay):
    moved = ms.recalibrate(*assay, scale="ct", **LABEL)
    panel = ms.Panel.model_validate_json(moved.panel.to_json())
    planned = ms.plan(panel)
    assert planned.expected == moved.auc < assay[0].development_figure.value - 0.05
    assert planned.n_patients == ms.plan(assay[0], expected=moved.auc, share=0.5).n_patients
    assert "as in its recalibration" in planned.sentences[0]
    sensitivity = ms.plan(panel, metric="sensitivity").expected
    assert sensitivity == moved.performance.sensitivity.value


def test_a_lopsided_plan_says_what_a_balanced_study_needs(assay):
    lopsided, balanced = (ms.plan(assay[0], expected=0.85, share=share) for share in (None, 0.5))
    assert lopsided.n_patients > 2.5 * balanced.n_patients
    assert f"{balanced.n_patients} patients would do" in " ".join(lopsided.sentences)
    assert "would do" not in " ".join(balanced.sentences)


def test_a_holdouts_calls_are_told_from_those_of_cross_validation():
    result = fitted(TRUTH.draw((80, 80)), holdout=0.3)
    folds, held = (f"{one.performance.sensitivity.value:.0%}" for one in (result, result.holdout))
    assert folds != held
    assert f"In cross-validation, calls were right for {folds} of tumour" in str(result.verdict)
    assert f"On that holdout, calls were right for {held} of tumour" in str(result.verdict)


def test_a_small_difference_keeps_its_side_of_zero():
    assert (signed(-0.004), formatting.signed(-0.004)) == ("-0.004", "\N{MINUS SIGN}0.004")


def test_the_methods_say_when_nothing_passed_the_filter():
    noise, signal = (Population(n_mirnas=60, effect=size).draw((20, 20)) for size in (0.0, 3.0))
    said = "No miRNA reached p < 1e-05 on all samples and in 10 of the 10 outer training sets"
    assert said in fitted(noise, p_cutoff=1e-5).methods
    assert "No miRNA reached" not in fitted(signal, p_cutoff=1e-5).methods


def test_samples_declared_independent_against_the_evidence_qualify_the_verdict():
    study = Population(n_mirnas=60, effect=2.0).draw((20, 20), twice=1.0)
    result = ms.fit(ms.load(study.counts, study.sheet, group="none", **LABEL), **QUICK)
    assert "a patient was on both sides of a split" in str(result.verdict)
    assert result.verdict.status != "signal" or result.verdict.headline.startswith("If each sample")
