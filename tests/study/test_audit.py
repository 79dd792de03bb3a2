"""What the audit finds, in cohorts that were misread on purpose."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.decisions import OpenQuestionsError

N = 40
IDS = pd.Index([f"K{n:02}" for n in range(N)], name="sample")
NAMES = [f"hsa-miR-{n}-5p" for n in range(500, 520)]
DIED = np.arange(N) % 2
DAYS = np.random.default_rng(1).integers(20, 3000, N)


@pytest.fixture
def counts():
    levels = np.random.default_rng(0).lognormal(6, 1, (N, len(NAMES)))
    return pd.DataFrame(levels.round().astype(int), IDS, NAMES)


def sheet(**columns):
    return pd.DataFrame({"arm": ["control"] * 20 + ["case"] * 20} | columns, IDS)


def asked(counts, samples, name, **options):
    """The one question, after checking that its last answer accepts the finding."""
    with pytest.raises(OpenQuestionsError) as error:
        ms.load(counts, samples, **options)
    (question,) = error.value.questions
    assert question.answers[-1].options == {"accept": [name]}
    accepted = ms.load(counts, samples, **options, accept=[name])
    assert any(question.text in decision.evidence for decision in accepted.log)
    return question


def said(cohort):
    return " ".join(d.evidence for d in cohort.log if d.topic == "audit" and not d.sure)


def test_an_ordinary_cohort_passes_in_silence(counts):
    for outcome in ({"label": "arm"}, {"time": "days", "event": "died"}):
        assert not said(ms.load(counts, sheet(days=DAYS, died=DIED), **outcome))


@pytest.mark.parametrize("gap", [0, np.nan])
def test_classes_that_spell_their_mirnas_apart(counts, gap):
    cases = counts[20:].rename(columns=lambda name: name.removesuffix("-5p"))
    table = pd.concat([counts[:20], cases]).fillna(gap)
    assert "40 are in no sample" in asked(table, sheet(), "detection", label="arm").text


def test_a_few_mirnas_of_one_class_alone_are_biology_and_more_are_said(counts):
    counts.iloc[:20, :2] = 0
    assert not said(ms.load(counts, sheet(), label="arm"))
    counts.iloc[:20, :5] = 0
    assert "5 are in no sample" in said(ms.load(counts, sheet(), label="arm"))


def test_a_table_read_twice(counts):
    counts.iloc[1::2] = 2 * counts.iloc[::2].to_numpy()
    assert "20 of 40 samples" in asked(counts, sheet(), "copies", label="arm").text


def test_a_single_copy_is_one_patient_and_no_question(counts):
    counts.iloc[1] = counts.iloc[0]
    patients = [f"P{n}" for n in range(N)]
    cohort = ms.load(counts, sheet(patient=patients), label="arm", group="patient")
    assert cohort.patients["K00"] == cohort.patients["K01"]


def test_row_numbers_in_place_of_names(counts):
    numbered = counts.set_axis([str(n) for n in range(1, 21)], axis=1)
    options = {"label": "arm"}
    assert "row numbers" in asked(numbered, sheet(), "feature-names", **options).text


def test_other_names_are_said_and_not_asked(counts):
    genes = counts.set_axis([f"GENE{n}" for n in range(20)], axis=1)
    assert "not named as miRNAs" in said(ms.load(genes, sheet(), label="arm"))
    assert not said(ms.load(genes, sheet(), label="arm", accept="feature-names"))


def test_most_samples_without_a_class_are_said(counts):
    samples = sheet(arm=["control", "case", None, None, None] * 8)
    assert "Only 16 of 40 samples" in said(ms.load(counts, samples, label="arm"))


def test_times_that_are_lacking_on_one_side(counts):
    days = np.where((DIED == 0) & (np.arange(N) < 20), np.nan, DAYS)
    question = asked(counts, sheet(days=days, died=DIED), "set-aside", time="days", event="died")
    assert "10 of 20, against 0 of 20" in question.text


def test_times_that_are_lacking_on_both_sides_are_only_counted(counts):
    days = np.where(np.arange(N) < 20, np.nan, DAYS)
    cohort = ms.load(counts, sheet(days=days, died=DIED), time="days", event="died")
    assert any("20 of 40 samples lack" in d.evidence and not d.sure for d in cohort.log)


@pytest.mark.parametrize(
    "column", [{"last_seen": 2005 + DAYS // 365}, {"last_seen": 40_000 + DAYS}, {"years": DAYS}]
)
def test_times_that_are_no_durations(counts, column):
    options = {"time": next(iter(column)), "event": "died"}
    assert (
        "unlike follow-up" in asked(counts, sheet(died=DIED, **column), "durations", **options).text
    )


@pytest.mark.parametrize("status", ["Dead", "Alive"])
def test_a_status_with_one_side(counts, status):
    cohort = ms.load(counts, sheet(days=DAYS, status=status), time="days", event="status")
    assert "40 samples had the event" in said(cohort)


def test_a_study_written_by_hand_is_audited_too(counts):
    event = {"column": "died", "event": [1], "censored": [0]}
    options = {"time": {"last": "year"}, "event": event, "time_format": "duration"}
    asked(counts, sheet(year=2005 + DAYS // 365, died=DIED), "durations", **options)


def test_only_known_findings_are_accepted(counts):
    with pytest.raises(ms.InputError, match="Closest: 'copies'"):
        ms.load(counts, accept="copy")


def test_a_join_that_fails_for_one_class(counts):
    misnamed = counts.rename(index={name: f"tube {n * 7}" for n, name in enumerate(IDS[:8])})
    question = asked(misnamed, sheet(), "set-aside", label="arm")
    assert "8 of 20 'control'" in question.text
    assert "against 0 of 20 'case'" in question.text


def test_a_class_that_the_table_mostly_lacks_is_said(counts):
    assert "12 of 20 'control'" in said(ms.load(counts[12:], sheet(), label="arm"))
    recode = {"ill": "case", "well": "control"}
    assert "12 of 20 'well'" in said(ms.load(counts[12:], sheet(), label="arm", recode=recode))
    assert not said(ms.load(counts[12:], sheet(), label="arm", accept="set-aside"))


def test_classes_that_are_lost_alike_pass_in_silence(counts):
    assert not said(ms.load(counts[::2], sheet(), label="arm"))


def test_a_class_that_the_user_thinned_passes_in_silence(counts):
    samples = sheet(site=["York"] * 12 + ["Leeds"] * 28)
    assert not said(ms.load(counts, samples, label="arm", leave_out=list(IDS[:12])))
    assert not said(ms.load(counts, samples, label="arm", where="site=Leeds"))
    assert not said(ms.load(counts[12:], samples, label="arm", where="site=Leeds"))
