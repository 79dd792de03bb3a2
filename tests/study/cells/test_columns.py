from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.decisions import OpenQuestionsError, Question
from mirsieve.core.errors import InputError
from mirsieve.study.cells.columns import column_dates, column_numbers, numbers_or_none


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["1.234", "7"], 1.234),
        (["1,234", "0,5"], 1.234),
        (["1,234", "2.5"], 1234),
        (["1 234", "unknown", "[Not Available]", "'--", None, np.nan], 1234),
        ([61, 55.5], 61),
    ],
)
def test_numbers(cells, first):
    assert column_numbers(cells, "days")[0] == first


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["1", "long"], "'long'"), (["1", "ND"], "'ND'"), (["1,234", "7"], "could be 1234")],
)
def test_what_is_no_number_is_named(cells, message):
    with pytest.raises(InputError, match=f"'days'.*{message}"):
        column_numbers(cells, "days")
    assert numbers_or_none(cells) is None


def test_a_few_words_can_be_let_through():
    assert np.nansum(numbers_or_none([*"123456789", "many"], least_share=0.9)) == 45


@pytest.mark.parametrize(
    "cells",
    [["03/04/2021", "25/04/2021"], ["4/3/21", "4/25/21"], ["3 April 2021"], ["2021-04-03 14:30"]],
)
def test_dates(cells):
    assert str(column_dates(cells, "seen")[0]) == "2021-04-03"


def test_a_day_that_could_be_a_month_is_refused():
    with pytest.raises(InputError, match="could be 2021-03-04 or 2021-04-03"):
        column_dates(["03/04/2021", "2021-04-25"], "seen")


def test_days_with_a_point_between_the_thousands():
    days = list(range(130, 2400, 75))
    assert column_numbers([f"{n:,}".replace(",", ".") for n in days], "days").tolist() == days


@pytest.mark.parametrize(("cells", "whole"), [(["1.705", "982"], 1705), (["1,705", "7"], 1705)])
def test_too_few_cells_to_tell_raise_a_question_whose_answers_work(cells, whole):
    with pytest.raises(Question) as asked:
        column_numbers(cells, "days")
    marks = [answer.options["sheet_decimal"] for answer in asked.value.answers]
    assert [column_numbers(cells, "days", mark)[0] for mark in marks] == [whole, whole / 1000]


def test_a_stated_mark_does_not_overrule_a_column_that_shows_its_own():
    assert column_numbers(["1.705", "2.5"], "dose", ",").tolist() == [1.705, 2.5]


@pytest.mark.parametrize("seed", range(5))
def test_a_column_is_read_rightly_or_asked(seed):
    rng = np.random.default_rng(seed)
    for size, (decimal, thousands) in product((8, 30, 200), (".,", ",.")):
        marks = str.maketrans(".,", decimal + thousands)
        days = rng.integers(30, 2500, size)
        for truth, form in ((days, ",d"), (days, "d"), ((days / 365).round(3), "g")):
            cells = [format(number, form).translate(marks) for number in truth]
            with suppress(Question):
                assert column_numbers(cells, "time").tolist() == truth.tolist()


def test_the_answer_about_a_time_settles_it_and_leaves_the_expression_alone(count_table):
    days = [1705, 982, 427, 1233, 610, 88, 731, 365, 540, 299]
    written = [f"{day:,}".replace(",", ".") for day in days]
    sheet = pd.DataFrame({"sample": count_table.index, "days": written, "died": [1, 0] * 5})
    levels = (count_table + 0.125).astype(str)
    options = {"time": "days", "event": "died", "scale": "linear"}
    with pytest.raises(OpenQuestionsError) as asked:
        load(levels, sheet, **options)
    (question,) = asked.value.questions
    cohort = load(levels, sheet, **options, **question.answers[0].options)
    assert cohort.numeric.times.tolist() == days
    assert cohort.expression.iloc[0, 0] == count_table.iloc[0, 0] + 0.125
