"""The study file: written by inspect and fit, read by every command, and edited by people."""

import json
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.errors import shell_word
from mirsieve.ui.cli import main

INPUT = "counts.csv --samples samples.csv"
QUICK = "--permutations 0 --repeats 1"
HAND_WRITTEN = """\
[cohorts.discovery]
expression = "counts.csv"
samples = "samples.csv"
# agreed with the pathologist
label = "diagnosis"

[cohorts.other]
role = "validation"
expression = "other.csv"
samples = "other_samples.csv"
label = "diagnosis"

[fit]
max_size = 3
permutations = 0
repeats = 1
"""


@pytest.fixture
def run(study, truth, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    study.counts.T.to_csv("counts.csv")
    study.sheet.to_csv("samples.csv")
    other = truth.draw((15, 15), seed=5)
    other.counts.T.to_csv("other.csv")
    other.sheet.to_csv("other_samples.csv")
    Path("study.toml").write_text(HAND_WRITTEN)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def summary_in(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_a_saved_study_is_read_without_the_guesser_wherever_its_folder_goes(run, tmp_path):
    assert run(f"inspect {INPUT} --label diagnosis --save plans/saved.toml")[0] == 0
    guessed = ms.load("counts.csv", "samples.csv", label="diagnosis")
    moved = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved"))
    Path("counts.csv").unlink()
    script = (
        f"import sys, mirsieve as ms; cohort = ms.load({str(moved / 'plans/saved.toml')!r});"
        "print(cohort.in_brief(), any(name.startswith('mirsieve.guess') for name in sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == f"{guessed.in_brief()} False"


def test_the_file_holds_each_guess_under_its_evidence(run):
    _, out, _ = run(f"inspect {INPUT} --label diagnosis --save saved.toml")
    assert out.splitlines()[-1].strip() == "mirsieve fit saved.toml --out results"
    lines = Path("saved.toml").read_text().splitlines()
    for line in ('scale = "counts"', 'group = "patient"'):
        assert lines[lines.index(line) - 1].startswith("# ")


def test_an_open_question_is_saved_and_answered_by_removing_a_hash(run, study):
    values = np.random.default_rng(0).normal(26, 3, study.counts.shape).round(2)
    pd.DataFrame(values, study.counts.index, study.counts.columns).to_csv("counts.csv")
    assert run(f"inspect {INPUT} --label diagnosis --save open.toml")[0] == 0
    text = Path("open.toml").read_text()
    assert "scale" not in tomllib.loads(text)["cohorts"]["main"]
    status, _, err = run("fit open.toml --out out")
    assert (status, "--scale ct" in err, "--scale log" in err) == (2, True, True)
    Path("open.toml").write_text(text.replace('# scale = "ct"', 'scale = "ct"'))
    assert ms.load("open.toml").scale == "ct"
    assert run("inspect open.toml --save open.toml")[0] == 0
    assert "QUESTION" not in Path("open.toml").read_text()


def test_completing_a_study_keeps_what_a_person_wrote_and_then_changes_nothing(run):
    assert run("inspect study.toml --save study.toml")[0] == 0
    text = Path("study.toml").read_text()
    assert '# agreed with the pathologist\nlabel = "diagnosis"' in text
    content = tomllib.loads(text)
    assert [cohort["scale"] for cohort in content["cohorts"].values()] == ["counts", "counts"]
    assert content["fit"]["max_size"] == 3
    assert run("inspect study.toml --save study.toml")[0] == 0
    assert Path("study.toml").read_text() == text


def test_another_file_is_not_replaced_unasked(run):
    status, _, err = run(f"inspect {INPUT} --save study.toml")
    assert (status, "--force" in err) == (2, True)
    assert run(f"fit {INPUT} --label diagnosis {QUICK} --out . --force")[0] == 0
    assert Path("study.toml").read_text() == HAND_WRITTEN
    assert ms.load("fitted-study.toml").label == "diagnosis"


def test_a_fit_leaves_the_study_that_repeats_it(run):
    assert run(f"fit {INPUT} --label diagnosis {QUICK} --max-size 4 --seed 3 --out first")[0] == 0
    assert run("fit first/study.toml --out second")[0] == 0
    for name in ("panel.json", "predictions.csv", "study.toml"):
        assert Path("first", name).read_bytes() == Path("second", name).read_bytes()


def test_each_command_takes_the_cohort_of_its_role_and_flags_override_the_file(run):
    assert run("fit study.toml --max-size 2 --where sex=female --out fit")[0] == 0
    sheet = pd.read_csv("samples.csv")
    assert len(summary_in("fit")["mirnas"]) <= 2
    assert summary_in("fit")["n_samples"] == (sheet["sex"] == "female").sum()
    assert run("validate fit study.toml --out validated")[0] == 0
    assert summary_in("validated")["n_samples"] == 30
    assert run("predict fit study.toml:discovery --out scored")[0] == 0
    assert len(pd.read_csv("scored/predictions.csv")) == len(sheet)
    assert run("rank study.toml:other --out ranked")[0] == 0


def test_another_outcome_replaces_all_that_was_written_of_the_first(run):
    ms.inspect("study.toml").save("study.toml")
    assert set(ms.load("study.toml", label="sex").classes) == {"female", "male"}
    assert ms.load("study.toml", quantity="age").labels is None


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('label = "diagnosis"', 'lable = "diagnosis"', "line 5: .*'lable'.*Closest: 'label'"),
        ('label = "diagnosis"', 'label = "diagnose"', "line 5: .*Closest: 'diagnosis'"),
        ('label = "diagnosis"', "label = diagnosis", "not valid TOML.*line 5"),
        ('label = "diagnosis"', "assay = true", r"line 5: .*belongs under \[fit\]"),
        ('label = "diagnosis"', 'scale = "rpm"', "line 5: .*'counts', 'linear'"),
        ('role = "validation"', 'role = "test"', "line 8: .*'validation'"),
        ("max_size = 3", 'assay = "no"', "line 14: .*true or false"),
        ("[fit]", "[fitt]", "line 13: .*Closest: 'fit'"),
        ('expression = "counts.csv"', "", "line 1: .*names no table"),
    ],
)
def test_a_mistake_is_named_with_its_line(run, old, new, said):
    Path("study.toml").write_text(HAND_WRITTEN.replace(old, new, 1))
    with pytest.raises(ms.InputError, match=said):
        ms.load("study.toml")


def test_a_choice_that_is_a_number_needs_no_quotes(run, study):
    np.log10(study.counts + 1).to_csv("counts.csv")
    keys = 'label = "diagnosis"\nscale = "log"\nlog_base = 10'
    Path("study.toml").write_text(HAND_WRITTEN.replace('label = "diagnosis"', keys, 1))
    assert ms.load("study.toml").units.log_base == 10


def test_a_file_saved_on_windows_reads_the_same(run):
    Path("study.toml").write_text(HAND_WRITTEN, encoding="utf-8-sig", newline="\r\n")
    assert len(ms.load("study.toml:other").expression) == 30
    with pytest.raises(ms.InputError, match=r"no cohort 'others'\. Closest: 'other'"):
        ms.load("study.toml:others")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_typed_on_windows_is_read_anywhere(run, encoding):
    Path("data").mkdir()
    shutil.move("counts.csv", "data/new.csv")
    text = HAND_WRITTEN.replace('"counts.csv"', "'data\\new.csv'  # Z\xfcrich")
    Path("study.toml").write_text(text, encoding=encoding, newline="\r\n")
    assert ms.load("study.toml").sources[0].name == "new.csv"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("\u201ccounts.csv\u201d", "straight quotes"),
        ('\xa0"counts.csv"', "no-break"),
        (r'"C:\data\counts.csv"', "Windows path"),
        (r'"data\new.csv"', "backslash"),
    ],
)
def test_what_word_processors_and_windows_do_to_a_path_is_named(run, typed, cause):
    Path("study.toml").write_text(HAND_WRITTEN.replace('"counts.csv"', typed), encoding="utf-8")
    with pytest.raises(ms.InputError, match=cause):
        ms.load("study.toml")


def test_any_heading_survives_the_file(run, study):
    heading = 'Group "A" = \\1, # (n\xe9e)'
    study.sheet.rename(columns={"diagnosis": heading}).to_csv("samples.csv")
    ms.inspect("counts.csv", "samples.csv", label=heading).save("odd.toml")
    assert ms.load("odd.toml").label == heading


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no POSIX shell")
def test_a_typed_word_reaches_the_program_unchanged():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ab1 $\\\"'`!%()|&<>*=,^#~"), 4)) for _ in range(400)]
    script = "printf '%s\\n' " + " ".join(map(shell_word, texts))
    assert subprocess.check_output(["sh", "-c", script], text=True).splitlines() == texts


def test_ordinary_words_are_quoted_as_cmd_exe_needs():
    texts = ["vital status=Dead", "age>=65", "Smoker (0=no, 1=yes)", "5% or less", r"^(P\d+)_"]
    assert [shell_word(text) for text in texts] == [f'"{text}"' for text in texts]
