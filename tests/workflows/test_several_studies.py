"""`fit` and `rank` on several simulated studies."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, ndtri

import mirsieve as ms
from mirsieve.evaluate.meta_analysis import pool
from mirsieve.evaluate.studies import between_studies
from mirsieve.loading import together
from mirsieve.outcomes.intervals import concordance_after_search

NAMES = [f"hsa-miR-{number}" for number in range(4420, 4480)]
MARKER, RARE = NAMES[0], NAMES[5]


def study(seed, effect, *, lacks=(), n=30, n_normal=None, shift=0, shuffled=False, **outcome):
    """Logs in which the first six miRNAs rise by ``effect``, with the class or with the risk.

    In the whole study they are higher by ``shift``, and the quantity by ten times that.
    """
    rng = np.random.default_rng(seed)
    is_tumour = np.arange(2 * n) >= (n if n_normal is None else n_normal)
    logs = rng.normal(np.linspace(12, 6, len(NAMES)), 1, (2 * n, len(NAMES)))
    logs[:, :6] += effect * is_tumour[:, None] + shift
    ids = [f"s{seed}x{number}" for number in range(2 * n)]
    sheet = pd.DataFrame(
        {
            "id": ids,
            "tissue": np.where(is_tumour, "tumour", "normal"),
            "days": rng.exponential(np.where(is_tumour, 300, 1500)).round() + 1,
            "died": rng.binomial(1, 0.7, 2 * n),
            "size": rng.normal(10 + 3 * is_tumour + 10 * shift),
        }
    )
    outcome = outcome or {"label": "tissue"}
    sheet = sheet[["id", *outcome.values()]]
    if shuffled:
        sheet = sheet.assign(id=rng.permutation(ids))
    table = pd.DataFrame(logs, ids, NAMES).drop(columns=list(lacks))
    return ms.load(table, sheet, scale="log", log_base="2", **outcome)


EFFECTS = {"a": 4, "b": 2, "c": 1}
OESOPHAGEAL = ("gse43732", "tcga", "gse13937")
OUTCOMES = [{}, {"time": "days", "event": "died"}, {"quantity": "size"}]


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_ranking_has_each_studys_own_effect_and_their_pooled_one(outcome):
    studies = {
        name: study(n, effect, **outcome) for n, (name, effect) in enumerate(EFFECTS.items())
    }
    result = ms.rank_cohort(together(studies))
    effect, row = result.effect, result.table.loc[MARKER]
    alone = pd.DataFrame([ms.rank_cohort(each).table.loc[MARKER] for each in studies.values()])
    assert [row[f"{effect}_{name}"] for name in studies] == pytest.approx(list(alone[effect]))
    forward = {"hazard_ratio": np.log, "correlation": np.arctanh}.get(effect, np.asarray)
    value, low, high = forward(alone[[effect, "low", "high"]].to_numpy(float)).T
    pooled = pool(value, ((high - low) / 2 / stats.norm.ppf(0.975)) ** 2)
    ours = forward(row[[effect, "low", "high"]].to_numpy(float))
    assert [*ours, row["i2"]] == pytest.approx(
        [pooled.estimate, pooled.low, pooled.high, float(pooled.i2)]
    )
    one_sided = stats.combine_pvalues(alone["p_value"].astype(float) / 2, method="stouffer")
    assert row["statistic"] == pytest.approx(one_sided.statistic)
    assert set(result.table.index[:3]) <= set(NAMES[:6])
    assert result.by_study["mirna"].iloc[0] == result.table.index[0]


def test_a_ranking_keeps_what_some_studies_lack_in_any_order_of_them():
    studies = {
        "a": study(0, 2, lacks=[RARE], n=40),
        "b": study(1, 2),
        "c": study(2, 2, lacks=NAMES[40:]),
    }
    table = ms.rank_cohort(together(studies)).table
    assert table["n_studies"].value_counts().to_dict() == {3: 39, 2: 21}
    assert np.isnan(table.loc[RARE, "log2_fold_change_a"])
    assert table.loc[RARE, "q_value"] < 1e-6
    turned = ms.rank_cohort(together(dict(reversed(studies.items())))).table
    pd.testing.assert_frame_equal(turned, table)


def test_a_study_of_one_class_is_named_as_left_out_of_a_ranking():
    studies = {"a": study(0, 2), "b": study(1, 2), "cases": study(2, 2, n_normal=0)}
    result = ms.rank_cohort(together(studies))
    assert result.adjustment.endswith("as it cannot be ranked alone: cases.")
    assert result.table["n_studies"].max() == 2


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_fit_leaves_out_each_study_and_its_interval_spans_their_spread(outcome):
    effects = (2, 2, 2, 2, 0.4, 0.4)
    studies = {f"s{n}": study(n, effect, **outcome) for n, effect in enumerate(effects)}
    result = ms.fit(together(studies), permutations=0, jobs=1)
    assert (result.predictions.groupby("fold")["batch"].nunique() == 1).all()
    values, headline = result.tables()["studies"]["value"], result.performance.headline
    low, _ = stats.ttest_1samp(values, 0).confidence_interval()
    assert headline.value - headline.low > values.mean() - low


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_left_out_studys_outcomes_do_not_reach_its_scores(outcome):
    others = {"b": study(1, 2, shift=12, **outcome), "c": study(2, 1, **outcome)}
    scores = []
    for shuffled in (False, True):
        cohort = together({"a": study(0, 2, n=40, shuffled=shuffled, **outcome), **others})
        assert cohort.units.anchor == "a"
        predictions = ms.fit(cohort, permutations=0, jobs=1).predictions
        scores.append(predictions.set_index("sample").query("batch == 'a'")["score"].sort_index())
    pd.testing.assert_series_equal(*scores)


def test_the_panel_is_the_same_in_any_order_of_studies_rows_and_columns():
    studies = {"a": study(0, 2, n=40), "b": study(1, 2, shift=12), "c": study(2, 1)}
    turned = {
        name: ms.load(
            cohort.expression.iloc[::-1, ::-1],
            cohort.labels.rename("tissue").to_frame(),
            label="tissue",
            scale="log",
            log_base="2",
        )
        for name, cohort in reversed(studies.items())
    }
    first, second = (ms.fit(together(each), permutations=0, jobs=1) for each in (studies, turned))
    assert first.panel.to_json() == second.panel.to_json()


def test_the_first_studys_r_squared_is_about_its_own_mean_like_the_others():
    shifts = {"a": 0.3, "b": 0, "c": 0}
    studies = {
        name: study(n, 3, shift=shift, quantity="size")
        for n, (name, shift) in enumerate(shifts.items())
    }
    result = ms.fit(together(studies), permutations=0, jobs=1)
    assert result.tables()["studies"]["value"].gt(0.3).tolist() == [True] * 3


def test_a_markers_direction_is_that_within_studies():
    """The study with most tumours is the lowest, so that tumours are lower over all."""
    studies = {
        "a": study(0, 0.9, n=100, n_normal=180, shift=2),
        "b": study(1, 0.9, n=100, n_normal=20),
    }
    cohort = together(studies)
    assert cohort.expression[MARKER].groupby(cohort.labels).mean().idxmax() == "normal"
    panel = ms.fit(cohort, only=NAMES[:6], permutations=0, jobs=1).tables()["panel"]
    assert set(panel["direction"]) == {"up"}
    assert panel["log_fold_change"].mean() == pytest.approx(0.9, abs=0.2)


def test_the_pages_show_each_study_and_the_rates_allow_for_them(tmp_path):
    cohort = together({name: study(n, 1 / (n + 1)) for n, name in enumerate(["one", "two", "six"])})
    result = ms.fit(cohort, permutations=0, jobs=1)
    rates, sensitivity = result.tables()["studies"]["sensitivity"], result.performance.sensitivity
    assert sensitivity.low < stats.ttest_1samp(rates, 0).confidence_interval().low
    for name, made in {"each_study": result, "effects_by_study": ms.rank_cohort(cohort)}.items():
        ms.save(made, tmp_path / name)
        assert "six" in (tmp_path / name / "figures" / f"{name}.svg").read_text()
        assert 'id="studies"' in (tmp_path / name / "report.html").read_text()
    assert len(pd.read_csv(tmp_path / "effects_by_study/tables/by_study.csv")) == 3 * len(NAMES)


@pytest.mark.real_data
def test_mir_375_in_the_oesophageal_studies_equals_metafor(data):
    """Frozen from ``metafor::rma(effect, sei = width / 2 / qnorm(0.975), test = "adhoc")``."""
    folders = [data / "studies/oesophagus_tumour_normal" / name for name in OESOPHAGEAL]
    files = ([folder / name for folder in folders] for name in ("expression.csv.gz", "samples.csv"))
    row = ms.rank_cohort(ms.load(*files, label="label", batch="source")).table.loc["hsa-miR-375"]
    alone = [row[f"log2_fold_change_{name}"] for name in OESOPHAGEAL]
    assert alone == pytest.approx([-6.5, -3.8, -1.1], abs=0.05)
    pooled = row[["log2_fold_change", "low", "high", "i2", "pooled_p_value"]]
    assert list(pooled) == pytest.approx([-3.8360499, -10.857502, 3.1854025, 0.9901226, 0.1431197])


def test_two_unlike_studies_that_each_beat_chance_are_a_signal():
    cohort = together({"a": study(0, 3, n=60), "b": study(1, 0.55, n=60)})
    result = ms.fit(cohort, permutations=0, jobs=1)
    assert result.auc_interval[0] < 0.5
    assert result.verdict.status == "signal"
    assert "may be as low as" in result.verdict.headline


def test_a_study_in_which_the_panel_fails_is_named_in_the_headline():
    studies = {f"s{n}": study(n, 1.5 if n else 0) for n in range(6)}
    result = ms.fit(together(studies), permutations=0, jobs=1)
    assert "not shown to work in s0" in result.verdict.headline


def test_the_interval_covers_the_mean_auc_of_unlike_studies():
    rng, n, covered = np.random.default_rng(0), 40, []
    truth = expit(rng.normal(1.5, 0.7, 100_000)).mean()
    for n_studies in [3, 5, 8] * 150:
        shifts = 2**0.5 * ndtri(expit(rng.normal(1.5, 0.7, (n_studies, 1, 1))))
        pairs = rng.normal(shifts, 1, (n_studies, n, 1)) > rng.normal(size=(n_studies, 1, n))
        aucs = pairs.mean(axis=(1, 2))
        by_patients = concordance_after_search(aucs.mean(), 2 / n / n_studies)
        intervals = by_patients, between_studies(by_patients, aucs)
        covered.append([interval.low <= truth <= interval.high for interval in intervals])
    before, after = np.mean(covered, axis=0)
    assert before < 0.8
    assert after > 0.92
