"""Several studies, from different platforms, trained on together."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.mirnas import dominant_arm, entries, typical_abundance

PRECURSORS = [f"hsa-mir-{number}" for number in range(126, 216)]
ARMS = {name: arm for name, one in entries(PRECURSORS).items() if (arm := dominant_arm(one))}


def study(platform, seed, n=30, effect=1.5):
    """Simulated samples in which the first five miRNAs are raised in tumours."""
    rng, ids = np.random.default_rng(seed), [f"{platform}{seed}x{at}" for at in range(n)]
    typical = np.array(typical_abundance(ARMS)) + rng.normal(0, 1, len(ARMS))
    logs = pd.DataFrame(rng.normal(typical + 3, 0.7, (n, len(ARMS))), ids, list(ARMS))
    logs.iloc[::2, :5] += effect
    if platform == "seq":
        table = (2**logs).round()
    elif platform == "array":
        table = (logs / 4 + 1).rename(columns=lambda name: ARMS[name].accession)
    else:
        cts = 40.01 - logs + rng.normal(0, 1, (n, 1))
        table = cts.where(cts < 35).rename(columns=lambda name: ARMS[name].name)
    return table, pd.DataFrame({"id": ids, "tissue": ["tumour", "normal"] * (n // 2)})


@pytest.fixture(scope="module")
def three():
    tables, sheets = zip(study("seq", 0, 40), study("array", 1), study("qpcr", 2), strict=True)
    return list(tables), pd.concat(sheets)


def test_studies_are_put_on_the_platform_of_the_largest(three):
    tables, sheet = three
    cohort = ms.load(tables, sheet, label="tissue", batch="source")
    assert (cohort.scale, list(cohort.expression)) == ("counts", list(ARMS))
    np.testing.assert_array_equal(cohort.expression[:40], tables[0])
    logs = np.log2(cohort.expression.iloc[:, :5] + 1)
    means = logs.groupby([cohort.batches, cohort.labels]).mean().mean(axis=1).unstack()
    assert (means["tumour"] - means["normal"]).between(1, 2).all()
    assert np.ptp(means["normal"]) < 0.3
    assert sum("dominant arm" in one.message for one in cohort.log) == 2


def test_neither_labels_nor_order_change_the_values(three):
    tables, sheet = three
    labelled = ms.load(tables, sheet, label="tissue", batch="source").expression
    turned = ms.load([table.iloc[::-1, ::-1] for table in tables[::-1]], batch="source").expression
    pd.testing.assert_frame_equal(turned.loc[labelled.index, labelled.columns], labelled)


def test_the_panel_scores_a_new_table_sample_by_sample(three):
    cohort = ms.load(*three, label="tissue", batch="source")
    panel = ms.fit(cohort, permutations=0, repeats=1, jobs=1).panel
    table, sheet = study("seq", 0, 80)
    new = panel.predict(table[40:])
    assert (new["predicted"].to_numpy() == sheet["tissue"][40:]).mean() > 0.85
    assert panel.predict(table[40:41])["score"].iloc[0] == new["score"].iloc[0]


def test_tables_of_one_platform_are_left_as_they_are():
    table = study("seq", 0, 40)[0]
    cohort = ms.load([table[:20], table[20:]], batch="source")
    np.testing.assert_array_equal(cohort.expression, table)


def test_one_scale_settles_only_the_study_that_is_in_doubt():
    seq, array = study("seq", 0, 40)[0], study("array", 1)[0]
    centred = -(array - array.mean())
    cohort = ms.load([seq, array.set_axis(array.index + "b"), centred], batch="source", scale="ct")
    first = np.log2(cohort.expression.iloc[40:, 0]).to_numpy()
    assert np.corrcoef(first[:30], first[30:])[0, 1] > 0.9


def test_unlike_tables_are_refused_unless_they_are_studies_large_enough(three):
    with pytest.raises(ms.InputError, match=r'different scales.*`batch="source"`'):
        ms.load(three[0])
    with pytest.raises(ms.InputError, match="table 2 has 4 samples"):
        ms.load([three[0][0], three[0][1][:4]], batch="source")


def test_the_threshold_suits_the_anchor_whatever_the_other_studies_mix_of_classes():
    table, sheet = study("seq", 0, 1600, effect=1)
    mostly_tumours = np.r_[0:800:2, 1:101:2]
    array, its_sheet = study("array", 1, 400, effect=1)
    tables, sheets = [table.iloc[mostly_tumours], array], [sheet.iloc[mostly_tumours], its_sheet]
    cohort = ms.load(tables, pd.concat(sheets), label="tissue", batch="source")
    panel = ms.fit(cohort, permutations=0, repeats=1, jobs=1).panel
    right = panel.predict(table[800:])["predicted"].to_numpy() == sheet["tissue"][800:].to_numpy()
    assert abs(right[::2].mean() - right[1::2].mean()) < 0.08


def test_raw_cts_are_not_stacked_on_differences_of_ct():
    tables = [study("qpcr", 1)[0], study("qpcr", 2)[0] - 24]
    with pytest.raises(ms.InputError, match="as if the latter held differences of Ct"):
        ms.load(tables)
    assert len(ms.load(tables, scale="ct").expression) == 60


def test_each_studys_gaps_keep_their_meaning():
    array, cts = study("array", 1, 60)[0] * 4 + 3, study("qpcr", 2)[0]
    array = array.mask(np.random.default_rng(0).random(array.shape) < 0.02)
    on_array = ms.load([array, cts], batch="source")
    moved, undetected = on_array.expression[60:], cts.isna().to_numpy()
    assert on_array.missing == "impute"
    assert (moved.to_numpy() == moved.min().to_numpy())[undetected & ~undetected.all(axis=0)].all()
    on_qpcr = ms.load([array[:20], cts], batch="source")
    assert on_qpcr.missing == "low"
    assert on_qpcr.not_run.sum(axis=1).tolist() == [*array[:20].isna().sum(axis=1), *[0] * 30]
