"""Which way a table runs, the base of its logs, and cells that it cannot hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.decisions import Log, OpenQuestionsError
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.guess.layout.inputs import guess_layout
from mirsieve.guess.values.scale import judge_frame
from mirsieve.guess.values.tables import guess_values
from mirsieve.study.files.inputs import Files
from mirsieve.study.files.records import Caption
from mirsieve.study.tables.layout import read_tables
from mirsieve.study.values.reading import read_values
from mirsieve.study.values.units import Expected


def read(table, captions=(), declared=None, **given):
    """The measured values, and the decisions that the user should look at. Raises any question."""
    files, log = Files(table), Log()
    options = guess_layout(files, LoadOptions(**given), Expected(), Log())
    tables = read_tables(files, options, Expected(), Log())
    described = replace(tables.expression[0], captions=tuple(captions), scale=declared)
    tables = replace(tables, expression=[described])
    measured = read_values(tables, guess_values(tables, options, Expected(), log), Expected(), log)
    if log.questions:
        raise OpenQuestionsError(log.questions)
    return measured, [decision for decision in log.decisions if not decision.sure]


def rpm(counts):
    return counts.div(counts.sum(axis=1), axis=0) * 1e6


def blurred(counts):
    """Logs with nothing in them to undo."""
    return np.log2(counts + 1) + np.random.default_rng(0).normal(0, 0.2, counts.shape)


def unnamed(table):
    return table.set_axis([f"probe_{number}" for number in range(table.shape[1])], axis=1)


def by_sample(table):
    return table.sub(table.mean(axis=1), axis=0).div(table.std(axis=1), axis=0)


DOWNWARD = {
    "raw": lambda logs: 38 - logs,
    "whole cycles": lambda logs: (38 - logs).round(),
    "positive differences": lambda logs: 22 - logs,
    "whole differences": lambda logs: (22 - logs).round(),
    "differences about zero": lambda logs: 8 - logs,
    "standardised": lambda logs: by_sample(-logs),
}


@pytest.mark.parametrize("form", DOWNWARD)
@pytest.mark.parametrize("n_mirnas", [25, 150])
def test_typical_abundance_tells_which_way_a_table_runs(realistic, form, n_mirnas):
    table = DOWNWARD[form](blurred(realistic(n_mirnas=n_mirnas)))
    measured, doubts = read(table)
    assert (measured.scale, measured.units.direction_known, doubts) == ("ct", True, [])
    assert measured.units.to_log2 == (None if form == "standardised" else 1)


def test_forty_minus_ct_runs_upward_although_it_looks_like_ct(realistic):
    measured, doubts = read(blurred(realistic()) + 20)
    assert (measured.scale, measured.units.direction_known, doubts) == ("log", True, [])


def test_chance_seldom_gives_a_direction_and_hardly_ever_turns_a_table_round(realistic):
    rng, logs = np.random.default_rng(0), blurred(realistic(8, 20))
    found = [read(logs.set_axis(rng.permutation(logs.columns), axis=1))[0] for _ in range(100)]
    assert sum(one.scale == "ct" for one in found) <= 1
    assert sum(one.units.direction_known for one in found) <= 6


def test_centred_mirnas_show_no_direction_whatever_their_skew(realistic):
    logs = blurred(realistic(60))
    noise = np.random.default_rng(1).exponential(1, logs.shape)
    skewed = logs + noise * (logs.mean() - logs.mean().mean()).to_numpy()
    measured, (doubt,) = read(skewed - skewed.mean())
    assert (measured.scale, measured.units.to_log2) == ("log", None)
    assert (doubt.option, doubt.alternatives[:2]) == ("scale", ("log", "ct"))
    assert read(skewed - skewed.mean(), scale="log")[0].units.direction_known


@pytest.mark.parametrize(("sign", "scale"), [(1, "log"), (-1, "ct")])
def test_without_names_what_was_not_detected_tells(realistic, sign, scale):
    logs = unnamed(blurred(realistic()))
    for table in (logs.where(logs > 4), logs.clip(lower=4)):
        measured, doubts = read(sign * (table - 9))
        assert (measured.scale, measured.units.direction_known, doubts) == (scale, True, [])


def test_words_decide_only_what_the_values_leave_open(realistic):
    logs, delta = blurred(realistic()), [Caption("sheet", "dCt")]
    assert read(unnamed(logs), captions=delta)[0].scale == "ct"
    turned = read(unnamed(logs), captions=[Caption("sheet", "-dCt")])[0]
    assert (turned.scale, turned.units.to_log2) == ("log", 1)


@pytest.mark.parametrize("words", [{"captions": [Caption("sheet", "dCt")]}, {"declared": "ct"}])
def test_words_that_the_values_contradict_raise_a_question(realistic, words):
    with pytest.raises(OpenQuestionsError, match="speaks of Ct values, but typically") as asked:
        read(blurred(realistic()), **words)
    assert asked.value.alternatives == ("log", "ct")
    for scale in asked.value.alternatives:
        assert read(blurred(realistic()), scale=scale, **words)[0].scale == scale


def test_a_weak_correlation_gives_no_direction_however_many_mirnas_share_it(realistic):
    typical = np.log2(realistic(n_mirnas=600, least=-1) + 1).mean()
    rng = np.random.default_rng(7)
    levels = 3 + rng.normal(0, 1, 600) - 0.28 * (typical - typical.mean()) / typical.std()
    assert -0.3 < levels.corr(typical, method="spearman") < -3 / np.sqrt(600)
    logs = pd.DataFrame(rng.normal(levels, 0.3, (20, 600)), columns=typical.index)
    measured, (doubt,) = read(logs)
    assert (measured.scale, measured.units.direction_known) == ("log", False)
    assert doubt.chosen == "unsigned-log"


@pytest.mark.parametrize(("sign", "scale"), [(1, "log"), (-1, "ct")])
def test_an_array_of_background_runs_towards_its_few_bright_probes(sign, scale):
    rng = np.random.default_rng(0)
    levels = rng.normal(0.8, 0.2, 1000) + rng.exponential(3, 1000) * (rng.random(1000) < 0.06)
    measured, doubts = read(unnamed(pd.DataFrame(sign * rng.normal(levels, 0.2, (20, 1000)))))
    assert (measured.scale, measured.units.direction_known, doubts) == (scale, True, [])


def test_logs_with_values_next_to_their_floor_are_not_linear(realistic):
    logs = (blurred(realistic(40, 300, least=0)) - 5).clip(lower=0)
    logs = logs.mask((logs == 0) & (np.random.default_rng(0).random(logs.shape) < 0.4), 0.0003)
    assert read(logs)[0].scale == "log"


def test_the_user_has_the_last_word_but_hears_of_the_evidence(realistic):
    measured, (doubt,) = read(20 - blurred(realistic()), scale="log")
    assert measured.scale == "log"
    assert "run the other way" in doubt.message
    measured, (doubt,) = read(2 ** (25 - blurred(realistic())))
    assert (measured.scale, measured.units.direction_known) == ("linear", False)


PROVABLE = {
    "per million": lambda counts: rpm(counts) + 1,
    "shares": lambda counts: rpm(counts + 0.5) / 7,
    "counts": lambda counts: counts + 1,
    "scaled counts": lambda counts: counts.mul(np.linspace(1.1, 1.9, len(counts)), axis=0) + 1,
}


@pytest.mark.parametrize("form", PROVABLE)
@pytest.mark.parametrize("base", [2, np.e, 10])
def test_the_base_is_found_by_undoing_the_logs(realistic, form, base):
    logs = np.log(PROVABLE[form](unnamed(realistic(n_mirnas=350, least=0)))) / np.log(base)
    measured, doubts = read(logs.round(3))
    assert (measured.scale, measured.units.log_base, doubts) == ("log", base, [])
    assert measured.units.direction_known


@pytest.mark.parametrize("digits", [1, 2, 6])
def test_a_base_that_does_not_show_is_not_claimed(realistic, digits):
    logs = (blurred(realistic(n_mirnas=350, least=0)) * np.log10(2)).round(digits)
    assert read(logs)[0].units.to_log2 is None
    assert read(logs, log_base=10)[0].units.log_base == 10
    assert read(logs, captions=[Caption("title", "Log10 signal")])[0].units.log_base == 10


@pytest.mark.parametrize("seed", range(3))
def test_a_ceiling_on_differences_of_ct_does_not_pass_for_a_common_total(seed):
    values = np.random.default_rng(seed).normal(np.linspace(1, 8.5, 40), 1, (40, 40))
    values[:, -1] = 12.3
    assert not judge_frame(unnamed(pd.DataFrame(values)), None, "X")[1].direction_known


def test_quantile_normalised_logs_have_one_total_in_every_base(realistic):
    logs = blurred(realistic()) / 3
    levels = np.sort(logs, axis=1).mean(axis=0)[logs.rank(axis=1).astype(int) - 1]
    assert read(pd.DataFrame(levels, logs.index, logs.columns))[0].units.log_base is None


@pytest.mark.parametrize("odd", [-1, 278.74, -999, 1e35])
@pytest.mark.parametrize("named", [True, False])
def test_one_odd_cell_is_named_and_changes_nothing_else(realistic, odd, named):
    cts = (38 - blurred(realistic())).clip(upper=35)
    cts = cts if named else unnamed(cts)
    clean = read(cts)[0].values.copy()
    cts.iloc[3, 5], clean.iloc[3, 5] = odd, np.nan
    measured, (doubt,) = read(cts)
    assert f"{odd:g} for {cts.columns[5]!r} in sample {cts.index[3]!r}" in doubt.message
    assert measured.scale == "ct"
    assert measured.values.equals(clean)
    assert np.argwhere(measured.not_run).tolist() == [[3, 5]]


def test_an_odd_cell_among_logs_is_named_and_many_are_refused(realistic):
    logs = blurred(realistic())
    logs.iloc[0, 0] = 1213.0
    measured, (doubt,) = read(logs)
    assert (measured.scale, "1213 for" in doubt.message) == ("log", True)
    logs.iloc[0] = 1213.0
    with pytest.raises(InputError, match="150 values too large for log"):
        read(logs, scale="log")


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("path", "scale", "base"),
    [
        ("cohorts/ovarian_serum/expression.csv.gz", "log", None),
        ("cohorts/colorectal_response/expression.csv.gz", "log", None),
        ("cohorts/neuroblastoma_qpcr/expression.csv.gz", "ct", 2),
        ("outcomes/escc_survival/expression.csv.gz", "log", 2),
        ("pairs/oral_seq_to_qpcr/test_expression.csv.gz", "ct", 2),
        ("pairs/liver_seq_to_array/test_expression.csv.gz", "linear", 2),
        ("pairs/breast_seq_to_array/test_expression.csv.gz", "log", 2),
        ("studies/digestive_cancer_serum/gse85589/expression.csv.gz", "log", None),
        ("studies/colorectal_tumour_normal/gse41655/expression.csv.gz", "log", None),
        ("formats/xena/miRNA_HiSeq_gene.gz", "log", 2),
        ("formats/cbioportal/data_mirna.txt", "log", 2),
    ],
)
def test_real_tables_raise_no_doubt(data, path, scale, base):
    cohort = load(data / path, group="none")
    measured = read(data / path)[0]
    assert (cohort.scale, measured.units.direction_known) == (scale, True)
    assert measured.units.log_base == base
    assert [one for one in cohort.log if one.topic in ("scale", "miRNAs") and not one.sure] == []


def test_a_bare_frame_is_judged_as_a_file_is(realistic):
    scale, units = judge_frame(8 - blurred(realistic()), None, "X")
    assert (scale, units.to_log2) == ("ct", 1)


@pytest.fixture
def few():
    """Simulated logs of four probes, too few to show which way they run."""
    values = np.array([2.0, 5, 7, 9]) + np.random.default_rng(0).normal(0, 0.6, (24, 4))
    return pd.DataFrame(values.round(2), columns=[f"probe_{at}" for at in range(4)])


@pytest.mark.parametrize(
    ("title", "scale"),
    [
        ("Table S1 - delta Ct values", "ct"),
        ("dCt (Ct miRNA - Ct U6)", "ct"),
        ("dCt in triple-negative breast cancer", "ct"),
        ("plasmaDeltaCt", "ct"),
        ("dCrt", "ct"),
        ("delta Cp", "ct"),
        ("40 - Ct", "log"),
        ("log2 levels in CT-screened patients", "log"),
        ("Fold change (2^-ddCt)", "linear"),
    ],
)
def test_a_title_is_read_by_what_stands_next_to_its_ct(few, title, scale):
    measured, doubts = read(few, captions=[Caption("title", title)])
    assert (measured.scale, measured.units.direction_known, doubts) == (scale, True, [])


@pytest.mark.parametrize(
    ("shift", "scale", "stray", "count"),
    [
        (18, "ct", 253.4, 3),
        (18, "ct", 2.78, 2),
        (18, "ct", -1, 20),
        (18, "ct", -999, 5),
        (0, "log", -999, 8),
    ],
)
def test_any_number_of_strays_far_from_the_rest_are_not_measured(few, shift, scale, stray, count):
    is_stray = np.arange(few.size).reshape(few.shape) % 4 == 3
    is_stray[count:] = False
    said = [Caption("title", "Ct" if scale == "ct" else "log2")]
    measured, (doubt,) = read((few + shift).mask(is_stray, stray), captions=said)
    assert measured.scale == scale
    assert f"{count} cells" in doubt.evidence
    np.testing.assert_array_equal(measured.not_run, is_stray)
    np.testing.assert_array_equal(measured.values, (few + shift).mask(is_stray))


def test_zeros_for_no_ct_do_not_hide_the_direction(realistic):
    cts = 36 - blurred(realistic(n_mirnas=25))
    measured, doubts = read(cts.mask(cts > 32, 0))
    assert (measured.scale, doubts) == ("ct", [])
    np.testing.assert_array_equal(measured.values, cts.mask(cts > 32))


def test_small_relative_quantities_are_linear_even_where_too_few_to_be_skewed():
    factors = np.linspace(0.4, 1.6, 12)[:, None]
    values = pd.DataFrame(factors * [0.05, 0.3, 2, 9, 20], columns=[f"miR-{n}" for n in "12345"])
    assert read(values)[0].scale == "linear"


def test_a_large_standardised_table_gives_no_fold_changes():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(220, 4000))).add_prefix("probe_")
    assert judge_frame((values - values.mean()) / values.std(), "log", "x")[1].log_base is None
