import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.decisions import OpenQuestionsError
from mirsieve.study.endpoints import find_follow_ups, follow_up_advice

DIED = np.array([1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0], bool)
DAYS = np.array([30, 900, 1500, 210, 2400, 95, 1800, 700, 400, 3000, 1100, 2000], float)


def load(columns, ids=None, **options):
    sheet = pd.DataFrame(columns)
    sheet.index = pd.Index(ids or [f"S{n:02}" for n in range(len(sheet))], name="sample")
    counts = np.random.default_rng(0).poisson(500, (len(sheet), 4))
    table = pd.DataFrame(counts, sheet.index, [f"miR-{n}-5p" for n in (21, 22, 23, 24)])
    return ms.load(table, sheet, **options)


def questions(columns, **options):
    with pytest.raises(OpenQuestionsError) as error:
        load(columns, **options)
    return error.value.questions


@pytest.mark.parametrize(
    ("event", "censored"),
    [
        ("Dead", "Alive"),
        ("1:DECEASED", "0:LIVING"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        (1, 0),
        (1.0, 0.0),
        (True, False),
        ("YES", "no"),
        ("dead", "survival"),
        ("relapse", "no relapse"),
        ("event", "censored"),
        ("DOD", "NED"),
    ],
)
def test_events_are_read_in_their_usual_spellings(event, censored):
    status = [event if died else censored for died in DIED]
    found = load({"days": DAYS, "status": status}, time="days", event="status").numeric
    assert found.events.tolist() == DIED.tolist()
    assert (found.times.tolist(), found.unit) == (DAYS.tolist(), "days")


@pytest.mark.parametrize(
    ("column", "values", "answer"),
    [
        ("status", DIED + 1, "status=2"),
        ("censored", ~DIED * 1, "censored=0"),
        ("5-year survival", ~DIED * 1, "5-year survival=0"),
        ("disease_free", np.where(DIED, "no", "yes"), "disease_free=no"),
    ],
)
def test_codes_that_run_either_way_are_asked_about(column, values, answer):
    columns = {"days": DAYS, column: values}
    with pytest.raises(ms.InputError, match="nothing shows which") as error:
        load(columns, time="days", event=column)
    assert error.value.option == "event"
    assert answer in error.value.alternatives
    assert load(columns, time="days", event=answer).numeric.events.tolist() == DIED.tolist()


def test_a_status_whose_events_come_after_the_censored_is_asked_about():
    (question,) = questions({"days": DAYS, "status": ~DIED * 1}, time="days", event="status")
    assert question.alternatives == ("status=0", "status=1")


@pytest.mark.parametrize("order", ["to_death,to_visit", "to_visit,to_death"])
@pytest.mark.parametrize("filler", ["[Not Applicable]", 0])
def test_a_time_split_over_two_columns(order, filler):
    columns = {
        "to_death": [time if died else filler for time, died in zip(DAYS, DIED, strict=True)],
        "to_visit": np.where(DIED, DAYS // 2, DAYS),
        "dead": DIED,
    }
    assert load(columns, time=order, event="dead").numeric.times.tolist() == DAYS.tolist()
    columns["to_death"][0] = filler if filler else None  # a last visit is not the time of death
    cohort = load(columns, time=order, event="dead")
    assert cohort.numeric.times.tolist() == DAYS[1:].tolist()


def test_half_of_a_split_time_is_refused_with_the_other_half():
    columns = {"days_to_death": np.where(DIED, DAYS, np.nan), "vital_status": DIED * 1}
    columns["days_to_last_followup"] = np.where(DIED, np.nan, DAYS)
    with pytest.raises(ms.InputError, match="no time for most of the censored") as error:
        load(columns, time="days_to_death", event="vital_status")
    assert error.value.alternatives == ("days_to_death,days_to_last_followup",)


def test_times_from_dates():
    start = pd.Series(pd.date_range("2011-03-14", periods=12, freq="17D"))
    end = (start + pd.to_timedelta(DAYS, "D")).dt.strftime("%d/%m/%Y")
    columns = {"surgery": start.dt.strftime("%d/%m/%Y"), "death": end.where(DIED), "dead": DIED}
    found = load(
        columns | {"seen": end.mask(DIED)}, time="death,seen,surgery", event="dead"
    ).numeric
    assert (found.times.tolist(), found.unit) == (DAYS.tolist(), "days")


def test_negative_and_missing_times_are_counted_and_left_out():
    days, status = DAYS.astype(object), np.where(DIED, "Dead", "Alive").astype(object)
    days[:5], status[5] = [-3, "NA", -1, 0, 99999], "Not Reported"
    cohort = load({"days": days, "status": status}, time="days", event="status")
    assert cohort.numeric.times.tolist() == [0, *DAYS[6:]]
    said = " ".join(decision.message for decision in cohort.log)
    assert "2 samples ('S00', 'S02'): a negative follow-up time" in said
    assert "2 samples ('S01', 'S04'): no follow-up time" in said
    assert "('S05'): no value for status" in said


@pytest.mark.parametrize(
    ("columns", "given", "unit"),
    [
        ({"OS_MONTHS": DAYS / 30}, None, "months"),
        ({"OS.time": DAYS / 365, "OS.unit": "years"}, None, "years"),
        ({"OS.time": DAYS}, None, "days"),
        ({"OS.time": DAYS / 30}, None, None),
        ({"OS.time": DAYS / 30}, "months", "months"),
    ],
)
def test_the_unit_is_claimed_only_on_evidence(columns, given, unit):
    cohort = load(columns | {"OS": DIED}, time=next(iter(columns)), event="OS", time_unit=given)
    assert cohort.numeric.unit == unit


def test_normal_tissue_is_not_given_its_patients_survival():
    twice = {"days": np.tile(DAYS, 2), "dead": np.tile(DIED, 2)}
    barcodes = [f"TCGA-A3-{3300 + n}-{kind}" for kind in ("01", "11") for n in range(12)]
    assert load(twice, barcodes, time="days", event="dead").sheet.index.tolist() == barcodes[:12]
    twice |= {"patient": [f"P{n}" for n in range(12)] * 2}
    twice |= {"tissue": ["Cancer"] * 12 + ["Adjacent normal"] * 12}
    assert set(load(twice, time="days", event="dead").sheet["tissue"]) == {"Cancer"}
    chosen = load(twice, time="days", event="dead", where="tissue=Adjacent normal")
    assert set(chosen.sheet["tissue"]) == {"Adjacent normal"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "days"}, "needs `event=`"),
        ({"event": "dead"}, "needs `time=`"),
        ({"time": "days", "event": "dead", "label": "dead"}, "one outcome"),
        ({"time": "dead", "event": "days"}, "12 different values"),
        ({"time": "days", "event": "dead=maybe"}, "not a value"),
    ],
)
def test_options_that_do_not_fit_together(options, message):
    with pytest.raises(ms.InputError, match=message):
        load({"days": DAYS, "dead": DIED}, **options)


def test_each_status_is_found_with_its_own_time():
    columns = {"DFS_STATUS": ~DIED * 1, "DFS_MONTHS": DAYS / 40, "OS_MONTHS": DAYS / 30}
    columns |= {"OS_STATUS": DIED * 1, "smoker": DIED * 1, "age_years": DAYS / 50}
    sheet = pd.DataFrame(columns).astype(str)
    assert [(one.time, one.event) for one in find_follow_ups(sheet)] == [
        (("OS_MONTHS",), "OS_STATUS"),
        (("DFS_MONTHS",), "DFS_STATUS"),
    ]
    assert '`time="OS_MONTHS"` `event="OS_STATUS"`' in follow_up_advice(sheet, "OS_STATUS")
    assert follow_up_advice(sheet, "smoker") is None
    assert find_follow_ups(sheet[["OS_STATUS", "age_years"]]) == ()


@pytest.mark.real_data
def test_xenas_two_spellings_of_overall_survival_agree(data):
    files = [
        data / "formats" / "xena" / name
        for name in ("miRNA_HiSeq_gene.gz", "KIRC_clinicalMatrix.gz")
    ]
    whole = ms.load(*files, time="OS.time", event="OS")
    split = ms.load(*files, time="days_to_death,days_to_last_followup", event="vital_status")
    shared = split.take(split.sheet.index.isin(whole.sheet.index)).numeric
    assert whole.numeric.events.sum() == 72
    assert shared.times.tolist() == whole.numeric.times.tolist()
    assert shared.events.tolist() == whole.numeric.events.tolist()
