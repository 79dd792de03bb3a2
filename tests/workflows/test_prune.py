import numpy as np
import pandas as pd
import pytest

from mirsieve import InputError, load, prune, prune_cohort


def counts():
    """Independent miRNAs at very uneven depth, but for miR-101, which follows miR-100."""
    rng = np.random.default_rng(0)
    levels = rng.lognormal(6, 0.3, (60, 40))
    levels[:, 1] = levels[:, 0] * 0.5
    levels[:, 2] = 0
    names = [f"hsa-miR-{100 + number}" for number in range(40)]
    values = (levels * rng.lognormal(0, 1, (60, 1))).round()
    return pd.DataFrame(values, [f"s{number}" for number in range(60)], names)


def test_of_copies_the_first_name_stays_in_any_column_order():
    X = pd.DataFrame({"c": [1, 2, 3, 5], "a": [1, 2, 3, 5], "b": [-1, -2, -3, -5], "d": 7})
    assert prune(X) == ["a", "d"]
    assert prune(X.iloc[:, ::-1]) == ["d", "a"]
    assert prune(X, absolute=False) == ["a", "b", "d"]
    assert prune(X.to_numpy()) == [0, 3]
    assert prune(X.astype("Int64").mask(np.eye(4, dtype=bool)), absolute=False)[-2:] == ["b", "d"]


def test_a_cohort_is_normalised_so_that_depth_is_no_correlation():
    cohort = load(counts())
    result = prune_cohort(cohort)
    (dropped,) = result.table[~result.table["kept"]].itertuples()
    assert {dropped.Index, dropped.stand_in} == {"hsa-miR-100", "hsa-miR-101"}
    assert dropped.correlation > 0.99
    assert result.table.loc[result.kept, ["stand_in", "correlation"]].isna().all(axis=None)
    assert "1 of 40 miRNAs" in " ".join(result.notes)
    stored = prune_cohort(cohort, as_stored=True).kept
    assert stored == prune(counts().drop(columns="hsa-miR-102"))
    assert len(stored) < 5


@pytest.mark.parametrize("cutoff", [75, -0.1, float("nan")])
def test_a_cutoff_must_be_a_correlation(cutoff):
    with pytest.raises(InputError, match="from 0 to 1"):
        prune(counts(), cutoff)


def test_two_samples_are_too_few():
    with pytest.raises(InputError, match="at least 3"):
        prune(counts()[:2])
