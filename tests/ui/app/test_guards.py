"""The server answers its own user only, and keeps to its own folder."""

import io
import mimetypes
import socket
from collections import namedtuple
from urllib.parse import quote
from uuid import uuid4

import pytest

from mirsieve.core.errors import InputError
from mirsieve.study import limits
from mirsieve.ui.app import uploads
from mirsieve.ui.app.guards import Guard
from mirsieve.ui.app.site import make_site
from mirsieve.ui.cli import main

SECRET = "not-for-the-browser"


@pytest.fixture
def secret(server):
    """A file beside the app's folder, where the server was started."""
    path = server.folder.parent / "secret.txt"
    path.write_text(SECRET)
    return path


def test_every_address_needs_the_token(server, files):
    key = server.new_study("guarded", *files).rpartition("/")[2]
    parts = {"key": key, "name": "1-fit", "upload": uuid4(), "shelf": "other", "file": "a.json"}
    routes = make_site(Guard(0)).url_map
    for rule in routes.iter_rules():
        _, path = rule.build(parts | {"filename": "app.css"}, append_unknown=False)
        for method in rule.methods:
            for cookie in (None, f"mirsieve-{server.port}=wrong"):
                assert server.ask(method, path, Cookie=cookie).status == 403, (method, path)
    assert server.ask("GET", "/?token=wr%C3%B6ng", Cookie=None).status == 403
    assert (server.folder / "guarded").is_dir()


def test_the_token_becomes_a_cookie_and_leaves_the_address(server):
    reply = server.ask("GET", f"/?token={server.token}", Cookie=None)
    assert (reply.status, reply.headers["Location"]) == (302, "/")
    assert "HttpOnly" in reply.headers["Set-Cookie"]


def test_the_address_that_a_browser_is_started_with_works_once():
    guard = Guard(1)
    site, address = make_site(guard), guard.address_for_one_visit()
    assert [site.test_client().get(address).status_code for _ in range(2)] == [302, 403]


def test_other_hosts_and_origins_are_refused_even_with_the_token(server):
    before = sorted(server.folder.iterdir())
    assert server.ask("GET", "/", Host=f"localhost:{server.port}", Origin=None).status == 200
    assert server.ask("GET", "/", Host=f"other.test:{server.port}", Origin=None).status == 400
    for origin in ("http://other.test", "http://127.0.0.1", "null", None):
        assert server.ask("POST", "/demo", {}, Origin=origin).status == 403
    assert server.ask("GET", "/", Origin="http://other.test").status == 403
    assert server.ask("GET", "/", Origin=None, Sec_Fetch_Site="same-site").status == 403
    assert sorted(server.folder.iterdir()) == before


def test_it_listens_on_loopback_alone():
    from mirsieve.ui.app.launch import _listening

    with _listening(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_taken_port_is_one_message(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["app", "--port", port, "--folder", str(tmp_path), "--no-browser"]) == 2
    message = capsys.readouterr().err
    assert message.startswith(f"Port {port} is taken")
    assert "--port" in message


def test_scripts_are_served_as_scripts_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    guard = Guard(1)
    client = make_site(guard).test_client()
    client.get(f"/?{guard.address().partition('?')[2]}")
    with client.get("/static/study.js") as reply:
        assert reply.mimetype == "text/javascript"


def test_an_upload_stays_on_its_shelf_whatever_its_name(server, files, secret):
    study, upload = server.new_study("../../names", *files), str(uuid4())
    assert study.startswith("/studies/names~")
    names = ["../../../secret.txt", str(secret), "..\\..\\x", "a\0b", ".mirsieve-study", "c:d"]
    for name in names:
        assert server.put(upload, "samples", name, b"x").status == 200
    for name in ("", "/", "x" * 300, "c:d", "c_d/below", "study.toml"):
        assert server.put(upload, "samples", name, b"y").status == 400
    assert server.put(upload, "..", "x", b"x").status == 404
    assert server.edit(study, "add_files", upload=upload).status == 200
    shelf = server.folder / "names" / "sheets-2"
    assert [path.read_text() for path in shelf.rglob("*") if path.is_file()] == ["x"] * len(names)
    for path in ("../secret.txt", str(secret), "names/study.toml"):
        assert server.edit(study, "remove_file", name="samples", value=path).status == 422
    assert secret.read_text() == SECRET


def test_only_a_results_own_files_are_served(server, files, secret):
    study = server.new_study("served", *files)
    server.run(study, analysis="prune")
    folder, result = server.folder / "served/1-prune", f"{study}/results/1-prune"
    (folder / "link.csv").symlink_to(secret)
    assert server.ask("GET", f"{result}/pruning.csv").status == 200
    for name in ("link.csv", "../../../secret.txt", str(secret), "../sheets/sheet.csv"):
        for spelt in (name, quote(name, safe="")):
            assert server.ask("GET", f"{result}/{spelt}").status in (308, 404)
    archive = server.ask("GET", f"{result}/all.zip").text
    assert "pruning.csv" in archive
    assert "link.csv" not in archive


def test_a_folder_that_is_no_study_is_left_alone(server, files):
    (server.folder / "thesis").mkdir()
    for name in ("thesis", "thesis~", "..", "%2e%2e"):
        for method in ("GET", "DELETE"):
            assert server.ask(method, f"/studies/{name}").status == 404
    assert "thesis" not in server.ask("GET", "/").text
    assert server.new_study("thesis", *files).startswith("/studies/thesis-2~")


def test_no_edit_makes_the_study_file_name_a_file_outside(server, files, secret):
    study = server.new_study("options", *files, label="diagnosis")
    (server.folder / "notes.txt").write_text(SECRET)
    (server.folder / "options/link.txt").symlink_to(secret)
    saved = (server.folder / "options/study.toml").read_text()
    edits = []
    for path in (str(secret), "../secret.txt", "notes.txt", "options/link.txt"):
        edits += [{name: path} for name in ("aliases", "platform", "literature", "samples")]
        edits += [{"expression": path}, {"leave_out": [path]}, {"leave_out": {path: 1}}]
        edits += [{"layout": {"mirna_names": path}}, {"layout": [f"1.sample_names={path}"]}]
        edits += [{"sheet_layout": {"parts": [{"annotation_files": [path]}]}}]
    edits += [{"platform": "options/study.toml"}, {"aliases": "options/a:/../../notes.txt"}]
    for options in edits:
        ((name, value),) = options.items()
        for reply in (
            server.edit(study, "set", name=name, value=value),
            server.edit(study, "answer", value=options),
        ):
            assert reply.status == 422, options
            assert SECRET not in reply.text
    assert server.edit(study, "panel", value=str(secret), command="predict").status == 422
    assert (server.folder / "options/study.toml").read_text() == saved


def test_a_study_file_that_names_a_file_outside_is_not_read(server, files, secret):
    study = server.new_study("by-hand", *files)
    (server.folder / "by-hand/study.toml").write_text(f"[cohorts.a]\nexpression = '{secret}'")
    page = server.ask("GET", study).text
    assert "That file is not here" in page
    assert SECRET not in page


def test_a_browser_cannot_name_a_cluster_set_the_count_or_silence_evidence(server, files):
    study = server.new_study("withheld", *files, seed=3)
    withheld = {"scheduler": "none", "jobs": 1, "analyses_tried": 2, "ignored_repeats": "none"}
    for name, value in withheld.items():
        assert server.edit(study, "set", name=name, value=value).status == 422
    server.edit(study, "answer", value=withheld)
    saved = (server.folder / "withheld/study.toml").read_text()
    assert "seed = 3" in saved
    assert not [name for name in withheld if name in saved]


def test_too_large_an_upload_is_refused_before_any_of_it_is_sent(server, files):
    upload = uuid4()
    address = f"/uploads/{upload}/expression?name=big.csv"
    reply = server.ask("PUT", address, Content_Length=str(limits.MAX_BYTES + 1))
    assert reply.status == 400
    assert "too large" in reply.json()["error"]
    assert server.ask("PUT", address, iter([b"of unknown length"])).status == 411
    assert not (server.folder / ".uploads" / upload.hex).exists()
    study = server.new_study("large", *files)
    assert server.edit(study, "set", name="label", value="x" * 2**21).status == 413


def test_an_upload_that_would_fill_the_disk_or_breaks_off_leaves_nothing(tmp_path, monkeypatch):
    class BrokenOff(io.BytesIO):
        def read(self, _size):
            raise ConnectionResetError(0, "Connection reset")

    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="cannot be kept"):
        uploads.receive(uuid4(), "expression", "x.csv", 10, BrokenOff())
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(2**30))
    with pytest.raises(InputError, match="not enough room"):
        uploads.receive(uuid4(), "expression", "x.csv", 2**30 - 1000, BrokenOff())
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
