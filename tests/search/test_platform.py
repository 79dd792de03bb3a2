import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.search.dataset import Dataset
from mirsieve.search.platform import Platform
from mirsieve.search.preparation import prepare
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.tuning import tune_on_all
from mirsieve.simulate import Population

TRUTH = Population(n_mirnas=120, n_markers=16, effect=2.0, seed=3)


@pytest.fixture(scope="module")
def data():
    study = TRUTH.draw((60, 60))
    return Dataset.of(ms.load(study.counts, study.sheet, label="diagnosis"))


@pytest.fixture(scope="module")
def other():
    return TRUTH.draw((50, 50), seed=1)


def panel_for(data, **recipe):
    return tune_on_all(Space.of(data, Recipe(**recipe)), 0).panel


@pytest.mark.parametrize("assay", [False, True])
def test_only_what_the_platform_detects_is_chosen(data, other, assay):
    first = list(panel_for(data, assay=assay).mirnas)
    table = other.counts.drop(columns=first[::2]).assign(**dict.fromkeys(first[1::2], 0))
    assert not set(panel_for(data, platform=table, assay=assay).mirnas) & set(first)


def test_a_probe_that_reads_something_else_counts_for_less(data, other):
    dead, rng = TRUTH.markers[:8], np.random.default_rng(0)
    table = other.counts.assign(**{name: rng.permutation(other.counts[name]) for name in dead})
    fold = prepare(Space.of(data, Recipe(platform=table)), np.arange(120), 0.5)
    factors = fold.space.platform.reliability(fold.columns, fold.x)
    factors = pd.Series(factors, [data.names[at] for at in fold.columns])
    assert factors[dead].max() < factors[TRUTH.markers[8:]].median()
    assert factors.max() <= 3 * factors.min()
    warned, unaware = (
        len(set(panel_for(data, platform=own, max_size=6).mirnas) & set(dead))
        for own in (table, None)
    )
    assert warned <= 1 < unaware


def test_a_path_a_frame_and_a_cohort_agree_whatever_their_labels(data, other, tmp_path):
    other.counts.to_csv(tmp_path / "other.csv")
    swapped = other.sheet.assign(diagnosis=other.sheet["diagnosis"].to_numpy()[::-1])
    tables = [
        tmp_path / "other.csv",
        other.counts.iloc[:, ::-1],
        *(ms.load(other.counts, sheet, label="diagnosis") for sheet in (other.sheet, swapped)),
    ]
    assert len({panel_for(data, platform=table).to_json() for table in tables}) == 1


def test_precursors_of_one_mature_mirna_are_one_assay():
    mature = ["hsa-let-7a-5p", "hsa-miR-21-5p", "hsa-miR-16-5p"]
    table = pd.DataFrame(np.random.default_rng(0).poisson(500, (6, 3)), columns=mature)
    names = ["hsa-let-7a-1", "hsa-let-7a-2", "hsa-let-7a-3", "hsa-mir-21", "hsa-mir-210"]
    kept = [names[at] for at in Platform.of(table, names).columns]
    assert [name[:10] for name in kept] == ["hsa-let-7a", "hsa-mir-21"]


def test_one_sample_is_enough_to_name_the_assays(data, other):
    table = other.counts.iloc[:1, :60]
    assert set(panel_for(data, platform=table).mirnas) <= set(table.columns)


def test_a_table_with_nothing_in_common_is_refused(data, other, tmp_path):
    foreign = other.counts.rename(columns=lambda name: name.replace("-5p", "z-3p"))
    with pytest.raises(ms.InputError, match="none of these miRNAs"):
        panel_for(data, platform=foreign)
    with pytest.raises(ms.InputError, match=r"`platform=`.*absent\.csv"):
        panel_for(data, platform=tmp_path / "absent.csv")
