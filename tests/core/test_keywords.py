"""The public functions are explicit to a type checker, and in step with the option groups."""

import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import mirsieve as ms

ROOT = Path(__file__).parents[2]
FUNCTIONS = {
    name: public
    for name in ms.__all__
    if name != "plot" and inspect.isfunction(public := getattr(ms, name))
}
WITH_OPTIONS = {
    name: function for name, function in FUNCTIONS.items() if hasattr(function, "__wrapped__")
} | {"Inspection.again": ms.Inspection.again}


def test_the_keywords_are_as_the_script_writes_them():
    pytest.importorskip("ruff")  # the script formats with it; `make test` has it
    script = runpy.run_path(str(ROOT / "scripts/write_keywords.py"))
    assert script["TARGET"].read_text() == script["source"](), "Run scripts/write_keywords.py"


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_a_type_checker_sees_the_very_keywords_that_a_function_takes(name):
    function = WITH_OPTIONS[name]
    written = inspect.signature(function.__wrapped__).parameters
    (typed,) = get_args(get_type_hints(function.__wrapped__)["options"])
    added = set(inspect.signature(function).parameters) - set(written)
    assert typed.__optional_keys__ == added


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_a_function_returns_is_exported(name):
    returned = inspect.signature(FUNCTIONS[name]).return_annotation
    text = returned if isinstance(returned, str) else inspect.formatannotation(returned)
    for kind in text.split(" | "):
        outermost = re.split(r"\[", kind)[0].rpartition(".")[2]
        assert outermost in {*ms.__all__, "DataFrame", "list", "dict"}


def test_help_gives_each_option_its_type_and_default():
    assert "folds : int, default 5\n" in ms.fit.__doc__
    assert "missing : {'low', 'impute'} or list, optional\n" in ms.load.__doc__


def test_mypy_rejects_a_misspelt_keyword_and_a_wrong_type(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(
        "import mirsieve as ms\n"
        'cohort = ms.load("a.csv", label="x", scale="ct", log_base=10, where={"sex": "f"})\n'
        'ms.fit(cohort, max_size=3, include=["age"], holdout=0.2)\n'
        'ms.load("a.csv", lable="x")\n'
        'ms.fit(cohort, max_size="3")\n'
    )
    # Only the modules on the way to these signatures are followed, which keeps this quick.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {ROOT / 'src'}\nfollow_imports = skip\nno_site_packages = True\n"
        "[mypy-mirsieve,mirsieve.loading,mirsieve.workflows.fit,mirsieve.core.options.*]\n"
        "follow_imports = silent\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "user.py"], cwd=tmp_path, capture_output=True, text=True
    )
    errors = re.findall(r"^user.py:(\d+): error: .*\[([\w-]+)\]$", checked.stdout, re.MULTILINE)
    assert errors == [("4", "call-arg"), ("5", "arg-type")], checked.stdout
