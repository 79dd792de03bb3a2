import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.decisions import OpenQuestionsError
from mirsieve.study.outcomes.endpoints import find_follow_ups, follow_up_advice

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
    found = load({"days": DAYS, "OS_status": status}, time="days", event="OS_status").numeric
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


@pytest.mark.parametrize("heading", ["status", "Status2", "indicator"])
def test_codes_under_a_bare_status_are_asked_about_whatever_the_times(heading):
    # Here 1 may as well be the living, who were enrolled last.
    (question,) = questions({"days": DAYS, heading: DIED * 1}, time="days", event=heading)
    assert question.alternatives == (f"{heading}=1", f"{heading}=0")


@pytest.mark.parametrize("heading", ["status (0=dead, 1=alive)", "alive (1) or died (0)"])
def test_a_legend_in_the_heading_puts_its_answer_first(heading):
    (question,) = questions({"days": DAYS, heading: DIED * 1}, time="days", event=heading)
    assert question.answers[0].meaning == "Event: 0; censored: 1"


def test_a_heading_that_names_the_endpoint_settles_codes():
    days, codes = np.arange(1, 13) * 100, np.array([1, 0, 0, 1] * 3)
    for heading in ("died", "OS_status"):
        assert load({"days": days, heading: codes}, time="days", event=heading).numeric.events[0]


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


def answered(columns, **options):
    """What each answer to the only question gives."""
    (question,) = questions(columns, **options)
    return [load(columns, **options | answer.options).numeric for answer in question.answers]


@pytest.mark.parametrize(
    ("heading", "event", "censored"),
    [
        ("status", "0=dead", "1=alive"),
        ("status", "2:Dead", "1:Alive"),
        ("relapse", "Relapse", "None"),
        ("relapse", "+", "-"),
        ("censored", "dead", "alive"),
    ],
)
def test_whole_words_outweigh_codes_and_headings(heading, event, censored):
    columns = {"days": DAYS, heading: np.where(DIED, event, censored)}
    for given in (heading, f"{heading}={event}"):
        cohort = load(columns, time="days", event=given)
        assert cohort.numeric.events.tolist() == DIED.tolist()
        (printed,) = (decision.evidence for decision in cohort.log if decision.always)
        assert f"event: {event} (5); censored: {censored} (7)" in printed


@pytest.mark.parametrize(
    ("heading", "event", "censored"),
    [
        ("status", "Non-survivor", "Survivor"),
        ("status", "Recurred", "Never recurred"),
        ("status", "verstorben", "lebt"),
        ("status", "dead, tumour free", "alive, with tumour"),
        ("in_remission", 0, 1),
        ("vital_status", 0, 1),
        ("Disease free status", "no", "yes"),
        ("status (0=dead, 1=alive)", 0, 1),
        ("RFS", "no", "yes"),
        ("died", 1, None),
        ("died", "x", "-"),
    ],
)
def test_any_other_meaning_is_asked_and_the_first_answer_is_right(heading, event, censored):
    columns = {"days": DAYS, heading: [event if died else censored for died in DIED]}
    first, *others = answered(columns, time="days", event=heading)
    assert first.events.tolist() == DIED.tolist()
    assert others
    assert all(other.events.tolist() != DIED.tolist() for other in others)


def test_a_day_of_death_shows_which_code_is_the_event():
    columns = {"days_to_death": np.where(DIED, DAYS, np.nan), "days_to_last_followup": DAYS}
    for codes in (DIED * 1, ~DIED * 1):
        cohort = load(columns | {"vital_status": codes}, time=list(columns), event="vital_status")
        assert cohort.numeric.events.tolist() == DIED.tolist()


def test_a_value_that_a_study_does_not_list_is_asked_about():
    status = np.where(DIED, "Dead", "Alive").astype(object)
    status[1] = "Emigrated"
    event = {"column": "status", "event": ["Dead"], "censored": ["Alive"]}
    readings = answered({"days": DAYS, "status": status}, time="days", event=event)
    assert [(one.events.sum(), len(one.events)) for one in readings] == [(5, 12), (6, 12), (5, 11)]


def test_a_status_among_samples_that_are_not_wanted_raises_no_question():
    status = np.where(DIED, "Dead", "Alive").astype(object)
    status[1] = "healthy donor"
    cohort = load({"days": DAYS, "status": status}, time="days", event="status", leave_out="S01")
    assert len(cohort.numeric.events) == 11


@pytest.mark.parametrize(
    "write",
    [
        lambda days: days.dt.strftime("%Y%m%d").astype(int),
        lambda days: (days - pd.Timestamp("1899-12-30")).dt.days,
        lambda days: days.dt.year + (days.dt.dayofyear - 1) / 365.25,
    ],
    ids=["eight digits", "day numbers", "years"],
)
def test_dates_written_as_numbers(write):
    start = pd.Series(pd.date_range("2011-03-14", periods=12, freq="170D"))
    end = write(start + pd.to_timedelta(DAYS, "D"))
    columns = {"a": end.where(DIED), "b": write(start), "c": end.mask(DIED), "dead": DIED}
    follow_up = load(columns, time="a,b,c", event="dead", time_unit="days").numeric
    np.testing.assert_allclose(follow_up.times, DAYS, atol=1.5)
    with pytest.raises(ms.InputError, match="starting date"):
        load(columns, time="a,c", event="dead")


def test_dates_that_do_not_show_the_day_from_the_month():
    columns = {"surgery": "01/02/2010", "dead": DIED}
    columns["end"] = [f"01/{month:02}/{2010 + month}" for month in range(1, 13)]
    day_first, month_first = answered(columns, time="surgery,end", event="dead")
    assert (day_first.times[0], month_first.times[0]) == (334, 364)


def test_two_ages_are_not_a_duration():
    ages = np.linspace(41, 79, 12)
    columns = {"entry": ages, "exit": ages + DAYS / 365.25, "dead": DIED}
    (question,) = questions(columns, time="entry,exit", event="dead")
    follow_up = load(
        columns, time="entry,exit", event="dead", **question.answers[0].options
    ).numeric
    np.testing.assert_allclose(follow_up.times, DAYS / 365.25)


def test_days_with_a_dot_between_the_thousands():
    days = np.concatenate([DAYS + 1, DAYS + 2]).astype(int)
    written = [f"{day:,}".replace(",", ".") for day in days]
    cohort = load({"days": written, "dead": np.tile(DIED, 2)}, time="days", event="dead")
    assert cohort.numeric.times.tolist() == days.tolist()


def test_too_few_dotted_days_to_tell_are_asked_about():
    columns = {"days": [f"{day:,.0f}".replace(",", ".") for day in DAYS], "dead": DIED}
    with pytest.raises(ms.InputError) as error:
        load(columns, time="days", event="dead")
    answer = {error.value.option: error.value.alternatives[0]}
    follow_up = load(columns, time="days", event="dead", **answer).numeric
    assert follow_up.times.tolist() == DAYS.tolist()


def test_alive_with_a_day_of_death():
    columns = {"days_to_death": np.where(DIED, DAYS, np.nan), "days_to_last_followup": DAYS // 2}
    columns["vital_status"] = ["Alive", *np.where(DIED, "Dead", "Alive")[1:]]
    options = {"time": "days_to_death,days_to_last_followup", "event": "vital_status"}
    assert [one.events.sum() for one in answered(columns, **options)] == [5, 4]
    assert find_follow_ups(pd.DataFrame(columns).astype(str))[0].options == options


def load_visits(columns, patients=None, **options):
    ids = [f"S{n:02}" for n in range(12)]
    counts = np.random.default_rng(0).poisson(500, (12, 2))
    table = pd.DataFrame(counts, ids, ["miR-21-5p", "miR-22-5p"])
    sheets = [pd.DataFrame({"sample": ids} | patients)] if patients else []
    rows = pd.DataFrame({"sample": ids * 3} | columns).sample(frac=1, random_state=0)
    return ms.load(table, [*sheets, rows.reset_index(drop=True)], **options).numeric


def test_the_living_are_followed_to_their_last_visit():
    patients = {"dead": DIED, "to_death": np.where(DIED, DAYS + 9, np.nan)}
    visits = {"to_visit": np.concatenate([DAYS // 3, DAYS, DAYS // 2])}
    follow_up = load_visits(visits, patients, time="to_death,to_visit", event="dead")
    assert follow_up.times.tolist() == (DAYS + 9 * DIED).tolist()


def test_a_status_at_each_visit():
    visits = {"days": np.concatenate([DAYS // 2, DAYS, DAYS + 50])}
    visits["relapse"] = np.concatenate([np.zeros(12, int), DIED, DIED])
    with pytest.raises(OpenQuestionsError) as error:
        load_visits(visits, time="days", event="relapse")
    assert error.value.alternatives == ("last", "first-event")
    for choice, times in (("last", DAYS + 50), ("first-event", DAYS + 50 * ~DIED)):
        follow_up = load_visits(visits, time="days", event="relapse", visits=choice)
        assert follow_up.times.tolist() == times.tolist()
        assert follow_up.events.tolist() == DIED.tolist()


def test_no_time_is_proposed_for_a_likeness_of_names():
    columns = {"DFS": DIED * 1, "DFS.time": DAYS, "DFS_time2": DAYS.clip(max=730)}
    columns |= {"DFS_status2": (DIED & (DAYS < 730)) * 1, "rfmonths": DAYS / 30}
    columns |= {"relapsed": np.where(DIED, "No relapse", "Relapse")}
    sheet = pd.DataFrame(columns).astype(str)
    assert [one.options for one in find_follow_ups(sheet)] == [{"time": "DFS.time", "event": "DFS"}]
    assert "its `time=`" in follow_up_advice(sheet, "relapsed")
    assert find_follow_ups(sheet[["relapsed"]].assign(os_days=sheet["DFS.time"])) == ()


def test_a_saved_study_is_read_without_guessing(tmp_path, monkeypatch):
    ids = [f"S{n:02}" for n in range(12)]
    counts = np.random.default_rng(0).poisson(500, (12, 2))
    pd.DataFrame(counts, ids, ["miR-21-5p", "miR-22-5p"]).to_csv(tmp_path / "counts.csv")
    columns = {"sample": ids, "in": 40_000, "out": 40_000 + DAYS, "grade": ["G1", "G3", "GX"] * 4}
    columns["status"] = ["unknown", *np.where(DIED, "Dead", "Alive")[1:]]
    pd.DataFrame(columns).to_csv(tmp_path / "sheet.csv", index=False)
    files = (tmp_path / "counts.csv", tmp_path / "sheet.csv")
    ms.inspect(*files, time="out,in", event="status").save(tmp_path / "survival.toml")
    ms.inspect(*files, quantity="grade").save(tmp_path / "grade.toml")

    monkeypatch.delattr("mirsieve.guess.cohort.guess_outcome")
    follow_up = ms.load(tmp_path / "survival.toml").numeric
    assert follow_up.times.tolist() == DAYS[1:].tolist()
    assert follow_up.events.tolist() == DIED[1:].tolist()
    assert ms.load(tmp_path / "grade.toml").numeric.values.tolist() == [1, 3] * 4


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
