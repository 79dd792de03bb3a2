"""Sheets in other scripts, words for no value, and follow-up that is only dates."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms


@pytest.fixture
def counts(truth):
    return truth.draw((15, 15)).counts


@pytest.mark.parametrize(
    ("encoding", "heading", "classes"),
    [
        ("cp1251", "Группа", ["норма", "опухоль"]),
        ("gbk", "分组", ["正常", "肿瘤"]),
        ("cp932", "再発", ["あり", "なし"]),
        ("cp1250", "Jakość", ["dobra", "zła"]),
        ("cp1252", "Catégorie", ["sévère", "témoin"]),
    ],
)
def test_the_name_of_a_column_settles_the_encoding(counts, tmp_path, encoding, heading, classes):
    sheet = pd.DataFrame({heading: classes * 15}, index=counts.index)
    sheet.to_csv(tmp_path / "sheet.csv", encoding=encoding)
    assert ms.load(counts, tmp_path / "sheet.csv", label=heading).labels.tolist() == classes * 15


def test_an_unknown_word_for_no_value_can_be_named(counts):
    table = counts.astype(object)
    table.iloc[3, 5] = "b.d."
    with pytest.raises(ms.InputError, match=r'`missing_words=\["b.d."\]`'):
        ms.load(table)
    read = ms.load(table, missing_words=["b.d."]).expression
    assert np.argwhere(read.isna().to_numpy()).tolist() == [[3, 5]]
    table.iloc[4, 5] = "lost"
    with pytest.raises(ms.InputError, match=r'`missing_words=\["b.d.", "lost"\]`'):
        ms.load(table, missing_words=["b.d."])


@pytest.mark.parametrize(
    "given",
    [
        {"time": "seen", "event": "died_on"},
        {"time": "surgery,seen", "event": "died_on"},
        {"time": "end", "event": "died"},
    ],
)
def test_dates_lead_to_a_question_whose_answer_gives_the_durations(counts, tmp_path, given):
    days, died = np.arange(30) * 37 + 20, np.arange(30) % 3 == 0
    surgery = pd.Timestamp("2015-01-14") + pd.to_timedelta(np.arange(30) * 11, "D")
    end = pd.Series((surgery + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"), counts.index)
    sheet = pd.DataFrame({"surgery": surgery.strftime("%Y-%m-%d")}, index=counts.index)
    if given["event"] == "died":
        sheet = sheet.assign(end=end, died=died.astype(int))
    else:
        sheet = sheet.assign(seen=end.mask(died), died_on=end.where(died))
    files = tmp_path / "counts.csv", tmp_path / "sheet.csv"
    counts.to_csv(files[0])
    sheet.to_csv(files[1])

    ((answer,),) = (question.answers for question in ms.inspect(*files, **given).questions)
    ms.inspect(*files, **{**given, **answer.options}).save(tmp_path / "study.toml")
    follow_up = ms.load(tmp_path / "study.toml").numeric
    assert (follow_up.times.tolist(), follow_up.events.tolist()) == (days.tolist(), died.tolist())
