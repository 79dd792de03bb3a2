import bz2
import gzip
import hashlib
import io
import lzma
import subprocess
import sys
import tarfile
import zipfile

import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import expression_table, read_expression
from mirsieve.study import limits
from mirsieve.study.files import archives as files

TABLE = b"x,A,B\nmiR-1,1,2\nmiR-2,3,4\n"


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


PACKINGS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    lambda data: zipped({"a/t.csv": data, "__MACOSX/._t.csv": b"\0", "README.txt": b"Hello"}),
    lambda data: tarred({"./t.csv.gz": gzip.compress(data), "MANIFEST.txt": b"abc t.csv"}),
]


@pytest.mark.parametrize("pack", PACKINGS)
@pytest.mark.parametrize("small", [8, 2**20])
def test_packing_is_recognised_by_content(write, monkeypatch, pack, small):
    monkeypatch.setattr(files, "_SMALL", small)
    path = write(pack(TABLE), "download")
    table = expression_table(path)
    assert table.values.to_numpy().tolist() == [[1, 3], [2, 4]]
    assert table.source.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("pack", PACKINGS)
def test_cut_off_archives(write, pack):
    with pytest.raises(InputError, match="cut off"):
        read_expression(write(pack(TABLE)[:-12]))


@pytest.mark.parametrize("pack", PACKINGS)
def test_unpacked_size_is_capped(write, monkeypatch, pack):
    monkeypatch.setattr(files, "_SMALL", 1000)
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    with pytest.raises(InputError, match="50,000 bytes when unpacked"):
        read_expression(write(pack(TABLE * 10_000)))


@pytest.mark.parametrize(
    "limit", ["MAX_SAMPLES", "MAX_FEATURES", "MAX_VALUES", "MAX_CELLS", "MAX_LINES"]
)
def test_limits(write, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="too large"):
        read_expression(write(TABLE))


def test_choosing_a_member(write):
    path = write(zipped({"a.csv": TABLE, "b.csv": TABLE.replace(b"A", b"C")}), "both.zip")
    with pytest.raises(InputError, match=r"both.zip:a.csv \(2 x 2\), both.zip:b.csv"):
        read_expression(path)
    assert list(read_expression(f"{path}:b.csv").index) == ["C", "B"]
    with pytest.raises(InputError, match=r"no table 'bb.csv'. Closest: 'b.csv'"):
        read_expression(f"{path}:bb.csv")


def test_missing_file_suggests_its_neighbour(write):
    with pytest.raises(InputError, match=r"does not exist. Closest: 'table.csv'"):
        read_expression(write(TABLE).with_name("tabel.csv"))


def test_binary_file(write):
    with pytest.raises(InputError, match="is not text"):
        read_expression(write(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"))


def test_text_needs_no_heavy_library(write):
    code = "import sys, mirsieve.frames as r; r.read_expression(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, write(TABLE)], text=True).split()
    assert {"rdata", "python_calamine", "anndata", "scipy", "sklearn", "numba"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    "litter",
    [
        *(
            "Thumbs.db",
            "desktop.ini",
            ".DS_Store",
            "._A.txt",
            "~$notes.xlsx",
            "A.txt~",
            "A.txt.bak",
        ),
        *("@eaDir/A.txt", "$RECYCLE.BIN/A.txt", ".ipynb_checkpoints/A-checkpoint.txt"),
    ],
)
def test_what_systems_and_editors_leave_in_a_folder_is_no_data(write, tmp_path, litter):
    for name, count in (("A.txt", 1), ("B.txt", 2), (litter, 3)):
        write(f"miRNA\tcount\nmiR-1\t{count}\nmiR-2\t9\n", f"run/{name}")
    assert read_expression(tmp_path / "run")["miR-1"].to_dict() == {"A": 1, "B": 2}
