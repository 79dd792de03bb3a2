import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from mirsieve import InputError
from mirsieve.core.writing import check_writable, csv_bytes, write_files

OLD = {"a.txt": b"old a", "figures/b.txt": b"old b"}
NEW = {"a.txt": b"new a", "figures/b.txt": b"new b"}


def contents(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("[!.]*.*")}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(".")}


def test_an_earlier_result_needs_force_and_other_files_are_never_touched(tmp_path):
    write_files(tmp_path, OLD, force=False, manifest=".list")
    (tmp_path / "figures/mine.txt").write_bytes(b"mine")
    with pytest.raises(InputError, match="`force=True`"):
        write_files(tmp_path, NEW, force=False, manifest=".list")
    write_files(tmp_path, {"a.txt": b"new a"}, force=True, manifest=".list")
    assert contents(tmp_path) == {"a.txt": b"new a", "figures/mine.txt": b"mine"}


def test_a_manifest_cannot_remove_anything_outside_its_folder(tmp_path):
    write_files(tmp_path, {"keep.txt": b"", "out/.list": b'["../keep.txt"]'}, force=False)
    write_files(tmp_path / "out", NEW, force=True, manifest=".list")
    assert (tmp_path / "keep.txt").exists()


@pytest.mark.parametrize(
    ("failure", "seen"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_full_disk_or_ctrl_c_while_writing_leaves_the_earlier_result(
    tmp_path, monkeypatch, failure, seen
):
    write_files(tmp_path, OLD, force=False)
    outcomes = iter([None, failure])

    def fsync(_descriptor):
        if error := next(outcomes):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(seen):
        write_files(tmp_path, NEW, force=True)
    assert contents(tmp_path) == OLD
    assert not list(tmp_path.glob(".*"))


def test_ctrl_c_between_renames_waits_for_the_last(tmp_path, monkeypatch, request):
    # A job that was started in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    write_files(tmp_path, OLD, force=False)
    replace = Path.replace
    monkeypatch.setattr(
        Path, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT))
    )
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, NEW, force=True)
    assert contents(tmp_path) == NEW


def test_a_kill_while_writing_leaves_the_earlier_result(tmp_path):
    write_files(tmp_path, OLD, force=False)
    script = f"""
import os, pathlib, mirsieve.core.writing
os.fsync = lambda _: os._exit(9)
mirsieve.core.writing.write_files(pathlib.Path({str(tmp_path)!r}), {NEW!r}, force=True)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert contents(tmp_path) == OLD


EARLIER = {**OLD, "tables/stale.csv": b"old c"}
LATER = {**NEW, "tables/added.csv": b"new d"}
N_RENAMES = 9  # three old files and the manifest out, the mark, and as many in


@pytest.mark.parametrize("name", [*EARLIER, ".list"])
def test_a_file_that_is_open_in_excel_leaves_the_whole_earlier_result(tmp_path, monkeypatch, name):
    write_files(tmp_path, EARLIER, force=False, manifest=".list")
    listed, replace = (tmp_path / ".list").read_bytes(), os.replace

    def as_on_windows(source, target):
        if tmp_path / name in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "It is being used by another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(InputError, match=f"{Path(name).name}.*Nothing was changed.*Excel"):
        write_files(tmp_path, LATER, force=True, manifest=".list")
    assert contents(tmp_path) == EARLIER
    assert {path.name: path.read_bytes() for path in tmp_path.glob(".*")} == {".list": listed}


@pytest.mark.parametrize("failing", range(N_RENAMES))
def test_a_failure_of_any_rename_leaves_the_whole_earlier_result(tmp_path, monkeypatch, failing):
    write_files(tmp_path, EARLIER, force=False, manifest=".list")
    calls, replace = iter(range(100)), os.replace

    def flaky(source, target):
        if next(calls) == failing:
            raise OSError(errno.EIO, "Input/output error")
        replace(source, target)

    monkeypatch.setattr(os, "replace", flaky)
    with pytest.raises(InputError, match="Nothing was changed"):
        write_files(tmp_path, LATER, force=True, manifest=".list")
    assert contents(tmp_path) == EARLIER
    assert not list(tmp_path.glob(".partial-*"))


@pytest.mark.parametrize("n_done", range(N_RENAMES + 1))
def test_the_next_write_finishes_or_undoes_one_that_was_killed(tmp_path, n_done):
    write_files(tmp_path, EARLIER, force=False, manifest=".list")
    script = f"""
import os, pathlib, shutil, mirsieve.core.writing
calls, replace = iter(range(100)), os.replace
os.replace = lambda *paths: os._exit(9) if next(calls) == {n_done} else replace(*paths)
shutil.rmtree = lambda *_, **__: os._exit(9)
folder = pathlib.Path({str(tmp_path)!r})
mirsieve.core.writing.write_files(folder, {LATER!r}, force=True, manifest=".list")"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert len({content[:3] for content in contents(tmp_path).values()}) <= 1  # never a mixture
    write_files(tmp_path, {"notes": b""}, force=False)
    assert contents(tmp_path) == (EARLIER if n_done <= 4 else LATER)
    assert [path.name for path in tmp_path.glob(".*")] == [".list"]


def test_writers_to_one_folder_do_not_clear_away_each_other(tmp_path):
    def write(number):
        write_files(tmp_path, {f"{number}.a": b"", f"{number}.b": b""}, force=False)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(20)))
    assert len(list(tmp_path.iterdir())) == 40


def test_an_unwritable_place_is_found_without_writing(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        check_writable(tmp_path / "file" / "out", ["a.txt"], force=True)
    check_writable(tmp_path / "new" / "out", ["a.txt"], force=False)
    assert not (tmp_path / "new").exists()


def test_text_stays_text_in_a_spreadsheet():
    table = pd.DataFrame({"=head": ["@x", "-", "-1.5", "ER+"], "n": [-1, 2, 3, 4]})
    table.index = pd.Index(["=1+1", "007", "+a", "b"], name="id")
    assert csv_bytes(table) == b"id,'=head,n\n'=1+1,'@x,-1\n007,-,2\n'+a,-1.5,3\nb,ER+,4\n"
