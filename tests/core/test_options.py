import inspect
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mirsieve as ms
from mirsieve import Decision
from mirsieve.core.errors import as_flag, mention, mentioned, reworded
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import options_of


@settings(derandomize=True, max_examples=60)
@given(st.text() | st.integers() | st.lists(st.text(), min_size=1, max_size=3))
def test_any_value_survives_a_sentence(value):
    assert mentioned(f"Give {mention('leave_out', value)}.") == [("leave_out", value)]


def test_a_flag_can_be_pasted_into_a_shell():
    sentence = f"{mention('batch', 'run date')}, {mention('positive', '-1')}"
    assert reworded(sentence, as_flag) == '--batch "run date", --positive=-1'


def test_an_error_carries_its_option_and_alternatives_to_another_process():
    error = pickle.loads(pickle.dumps(ms.InputError('Give `scale="ct"` or `scale="log"`.')))
    assert (error.option, error.alternatives) == ("scale", ("ct", "log"))


def test_only_a_doubtful_decision_says_how_to_overrule_it():
    assert Decision("scale", "Logs.", "scale", "log", ("ct",)).message == "Logs."
    doubtful = Decision("scale", "Logs.", "scale", "log", ("ct",), sure=False)
    assert doubtful.message == 'Logs. To decide it yourself, give `scale="ct"`.'


def test_a_function_shows_its_options_and_refuses_others():
    assert set(options_of(LoadOptions)) < set(inspect.signature(ms.load).parameters)
    with pytest.raises(TypeError, match="lable"):
        ms.load("table.csv", lable="stage")
