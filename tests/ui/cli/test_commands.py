import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.ui.cli import main
from mirsieve.ui.commands.analysis import Analysis
from mirsieve.ui.commands.catalogue import COMMANDS, simulated_demo

QUICK = "--permutations 19 --repeats 1"
INPUT = "expression.csv --samples samples.csv --label diagnosis"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def run(study, tmp_path, monkeypatch, capsys):
    """Run a command beside a small cohort's two files; return its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    study.counts.T.to_csv("expression.csv")
    study.sheet.to_csv("samples.csv")
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def test_the_demo_finds_its_markers_and_writes_what_is_promised(demo):
    summary = json.loads((demo / "summary.json").read_text())
    assert (summary["n_samples"], summary["n_patients"]) == (132, 120)
    assert 0.8 < summary["auc_interval"][0] < summary["auc"] < summary["auc_interval"][1]
    assert summary["permutation_p"] == 0.005
    assert summary["mirnas"] == list(ms.Panel.load(demo).mirnas)
    found, planted = set(summary["mirnas"]), set(simulated_demo().markers)
    assert len(found & planted) >= 5
    assert len(found & planted) > len(found - planted)
    assert len(pd.read_csv(demo / "predictions.csv")) == 5 * 132
    assert "mirsieve fit " in (demo / "report.html").read_text()


def test_predict_writes_what_the_panel_returns_and_imports_nothing_heavy(demo, tmp_path):
    words = ["predict", str(demo), str(demo / "expression.csv"), "--out", str(tmp_path)]
    assert not imported_by(words) & {"scipy", "sklearn", "numba", "matplotlib"}
    written = pd.read_csv(tmp_path / "predictions.csv", index_col="sample")
    pd.testing.assert_frame_equal(written, ms.Panel.load(demo).predict(demo / "expression.csv"))


def imported_by(words):
    script = f"import sys, mirsieve.ui.cli as c; assert c.main({words}) == 0; print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    return set(printed.splitlines()[-1].split())


def test_help_imports_no_numeric_library():
    assert not imported_by(["fit", "--help"]) & {"numpy", "pandas", "scipy", "flask"}


def test_the_reference_names_every_command_and_option():
    page = (Path(__file__).parents[3] / "docs" / "reference.md").read_text()
    named = set(re.findall(r"`(?:--)?([a-z-]+)`", page))
    for command in COMMANDS.values():
        assert {command.name, *(name.replace("_", "-") for name in command.options())} <= named


def test_a_fit_prints_its_verdict_and_each_doubt_once_but_no_sure_decision(run, study):
    study.sheet.replace({"normal": "CN", "tumour": "AD"}).to_csv("samples.csv")
    status, out, _ = run(f"fit {INPUT} {QUICK} --out out")
    log = ms.load("expression.csv", "samples.csv", label="diagnosis").log
    assert status == 0
    assert {decision.sure for decision in log} == {True, False}
    assert [out.count(one.evidence) for one in log] == [int(not one.sure) for one in log]
    assert "--positive" in out


def test_no_direction_is_claimed_where_the_table_could_run_either_way(run, study):
    logs = np.log2(study.counts + 20)
    (logs - logs.mean()).to_csv("expression.csv")
    assert not ms.load("expression.csv").units.direction_known
    status, out, _ = run(f"fit {INPUT} {QUICK} --out out")
    assert status == 0
    assert not re.search(r"\b(Up|Down) in", out)
    assert "values in tumour" in out


@pytest.mark.parametrize(
    ("outcome", "said"),
    [("--time days --event status", "with shorter survival"), ("--quantity days", "with days")],
)
def test_survival_and_quantities_are_fitted_and_scored(run, study, truth, outcome, said):
    days = study.counts[truth.markers[0]].rank().groupby(study.sheet["patient"]).transform("first")
    status = np.where(study.sheet["age"].astype(int) % 3, "dead", "alive")
    study.sheet.assign(days=10 * days, status=status).to_csv("samples.csv")
    _, out, err = run(f"fit expression.csv --samples samples.csv {outcome} {QUICK} --out fit")
    assert (said in out, err) == (True, "")
    assert "Scored 84 samples" in run("predict fit expression.csv --out scored")[1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_do_no_harm(run):
    name = os.fsdecode(b"caf\xe9")
    Path("expression.csv").rename(f"{name}.csv")
    status, _, err = run(
        f"fit {name}.csv --samples samples.csv --label diagnosis {QUICK} --out {name}"
    )
    assert (status, err) == (0, "")
    assert "mirsieve fit " in Path(name, "report.html").read_text(encoding="utf-8")
    assert run(f"inspect {name}.csv")[0] == run(f"plan {name}")[0] == 0
    assert run(f"predict {name} {name}.csv --out {name}/scored")[0] == 0


@pytest.mark.parametrize(
    ("name", "options", "file"),
    [
        ("prune", {"cutoff": 0.4, "signed": True, "where": ["sex=female"]}, "pruning.csv"),
        ("split", {"format": "rdata", "seed": 2, "leave_out": ["S001,S002"]}, "test.RData"),
    ],
)
def test_an_analysis_is_written_down_as_a_command_and_a_script_that_agree(run, name, options, file):
    given = {"samples": ["samples.csv"], "label": "diagnosis", **options}
    analysis = Analysis(COMMANDS[name], ["expression.csv"], None, given)
    analysis.run().save(Path("direct"))
    assert run(analysis.command_line("typed").removeprefix("mirsieve"))[0] == 0
    exec(analysis.python("script"), {})
    assert len({Path(folder, file).read_bytes() for folder in ("direct", "typed", "script")}) == 1


def test_inspect_ends_with_a_command_that_runs(run):
    status, out, _ = run("inspect expression.csv --samples samples.csv")
    assert status == 0
    status, out, _ = run(f"{out.splitlines()[-1].strip().removeprefix('mirsieve')} {QUICK}")
    assert status == 0
    assert "tells tumour from normal" in out


def test_an_earlier_result_is_kept_unless_forced(run, tmp_path):
    assert run(f"fit {INPUT} {QUICK} --out out")[0] == 0
    before = (tmp_path / "out/panel.json").read_bytes()
    status, out, err = run(f"fit {INPUT} {QUICK} --max-size 2 --out out")
    assert (status, out) == (2, "")
    assert "--force" in err
    assert (tmp_path / "out/panel.json").read_bytes() == before
    assert run(f"fit {INPUT} {QUICK} --max-size 2 --out out --force")[0] == 0
    assert len(ms.Panel.load("out").mirnas) == 2


def test_split_fit_and_predict_chain(run):
    assert run(f"split {INPUT} --out parts")[0] == 0
    options = "--model lda,svm --include sim-miR-1-5p --sensitivity 0.9 --prevalence 0.1"
    assert run(f"fit parts/train.csv --label diagnosis {QUICK} {options} --out fit")[0] == 0
    panel = ms.Panel.load("fit")
    assert panel.mirnas[0] == "sim-miR-1-5p"
    assert panel.calibration.prevalence.tolist() == [0.9, 0.1]
    status, out, _ = run("predict fit parts/test.csv --label diagnosis --out scored")
    assert (status, "AUC" in out) == (0, True)
    assert json.loads(Path("scored/summary.json").read_text())["n_in_training"] == 0
    status, out, _ = run("validate fit parts/test.csv --label diagnosis --out validated")
    assert status == 0
    assert ms.validate("fit", "parts/test.csv", label="diagnosis").verdict.headline in out
    assert run("plan fit --width 0.05")[1].startswith(ms.plan("fit", width=0.05).headline)
    run("predict fit parts/train.csv --label diagnosis --out own")
    assert json.loads(Path("own/summary.json").read_text())["external"] is False


def test_an_assay_on_named_controls_goes_from_ct_values_to_a_new_calibration(run, study):
    cts = (38 - np.log2(study.counts.iloc[:, :40] + 20)).assign(RNU48=20.0)
    cts = cts.add(np.random.default_rng(0).normal(0, 1, len(cts)), axis=0)
    cts.iloc[:, 0] -= 3 * (study.sheet["diagnosis"] == "tumour")
    cts.to_csv("ct.csv")
    inputs = "ct.csv --samples samples.csv --label diagnosis --scale ct"
    assert run(f"fit {inputs} {QUICK} --references rnu48 --out fit")[0] == 0
    members = ms.Panel.load("fit").members()
    assert members["role"].iloc[-1:].to_dict() == {"RNU48": "reference"}
    assert members.loc["sim-miR-1-5p", "direction"] == "up"
    assert run(f"recalibrate fit {inputs} --specificity 0.95 --out again")[0] == 0
    calls = ms.Panel.load("again").predict("ct.csv")["predicted"]
    assert (calls[study.sheet["diagnosis"] == "normal"] == "normal").mean() > 0.9


@pytest.mark.parametrize(
    ("command", "file", "said"),
    [
        ("rank --plot sim-miR-3-5p --where sex=female", "ranking.csv", "q < 0.05"),
        ("prune --cutoff 0.4 --signed --leave-out S001,P002", "pruning.csv", "Kept"),
        ("explore", "figures/heat_map.svg", "84 samples"),
        ("compare --folds 2 --repeats 1 --max-size 4", "compare.csv", "Compared"),
    ],
)
def test_each_step_has_a_command(run, tmp_path, command, file, said):
    name, _, options = command.partition(" ")
    status, out, err = run(f"{name} {INPUT} {options} --out out")
    assert (status, err) == (0, "")
    assert said in out
    assert (tmp_path / "out" / file).stat().st_size


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit expression.csv --samples samples.csv --label diagnose --out o", "'diagnosis'"),
        ("fit expression.csv --samples samples.csv --out o", "--label"),
        ("fit expresion.csv --label diagnosis --out o", "does not exist"),
        (f"fit {INPUT} --out samples.csv/o", "Cannot write"),
        (f"fit {INPUT} --out o --model forest", "no model 'forest'"),
        (f"fit {INPUT} --out o --prevalence often", "--prevalence"),
        (f"fit {INPUT} --out o --sensitivity 90", "--sensitivity is 90"),
        (f"fit {INPUT} --out o --seed one", "--seed"),
        (f"fit {INPUT} --out o --disease renal", "go together"),
        (f"fit {INPUT} --out o --colour", "--colour"),
        ("fit --model svm expression.csv --label diagnosis --out o", "before the options"),
        ("predict samples.csv expression.csv --out o", "is not a panel"),
    ],
)
def test_bad_input_is_one_message_and_status_2(run, tmp_path, line, cause):
    status, _, err = run(line)
    assert status == 2
    assert cause in err
    assert len(err.strip().splitlines()) <= 2
    assert not (tmp_path / "o").exists()


@pytest.mark.real_data
def test_kidney_cancer_stage_from_two_r_files(run, data, tmp_path):
    files = f"{data}/kirc/kirc_mirna.RData --samples {data}/kirc/kirc_clin.RData"
    assert run(f"fit {files} --label ajcc_pathologic_tumor_stage --recode stage --out kirc")[0] == 0
    summary = json.loads((tmp_path / "kirc/summary.json").read_text())
    assert (summary["n_samples"], summary["n_patients"]) == (530, 506)
    assert 0.71 <= summary["auc"] <= 0.78


def test_results_are_written_even_if_nobody_reads_the_messages(run, tmp_path):
    code = "import sys; from mirsieve.ui.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "split", *INPUT.split(), "--out", "parts"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert (tmp_path / "parts" / "train.csv").exists()
