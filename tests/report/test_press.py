import multiprocessing

import pytest

import mirsieve as ms
from mirsieve.report import fit_page
from mirsieve.report.press import CAN_FORK, in_background, press

pytestmark = [
    pytest.mark.skipif(not CAN_FORK, reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def test_the_press_draws_the_same_bytes_in_another_process(fitted, fitted_files, monkeypatch):
    with press() as files:
        monkeypatch.delattr(fit_page, "fit_files")  # so that this process cannot stand in
        assert files(fitted, command="mirsieve fit counts.csv") == fitted_files


def test_the_training_samples_are_saved_though_the_press_cannot_know_them(fitted, tmp_path):
    with press() as files:
        assert tmp_path / "training_samples.npz" in ms.save(fitted, tmp_path, press=files)


def test_a_press_that_has_died_loses_no_report(fitted, fitted_files):
    others = multiprocessing.active_children()
    with press() as files:
        (child,) = set(multiprocessing.active_children()) - set(others)
        child.kill()
        assert files(fitted, command="mirsieve fit counts.csv") == fitted_files


def test_a_failed_fit_leaves_no_process():
    others = set(multiprocessing.active_children())
    with pytest.raises(ZeroDivisionError), press():
        _ = 1 / 0
    assert set(multiprocessing.active_children()) <= others


def test_an_error_in_the_background_is_raised_here():
    with in_background(lambda: 1 / 0) as wait, pytest.raises(ZeroDivisionError):
        wait()
