"""The server answers its own user only, and keeps to its own folder."""

import io
import socket
from collections import namedtuple
from urllib.parse import quote

import pytest

from mirsieve.core.errors import InputError
from mirsieve.study import limits
from mirsieve.ui.app import uploads
from mirsieve.ui.app.guards import Guard
from mirsieve.ui.app.site import make_site
from mirsieve.ui.app.studies import new_study
from mirsieve.ui.cli import main

SECRET = "not-for-the-browser"


@pytest.fixture
def secret(server):
    """A file beside the app's folder, where the server was started."""
    path = server.folder.parent / "secret.txt"
    path.write_text(SECRET)
    return path


def test_every_address_needs_the_token(server, files):
    server.new_study("guarded", *files)
    parts = {"name": "guarded", "study": "guarded", "shelf": "other", "file": "panel.json"}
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
    assert server.ask("GET", "/", Host=f"localhost:{server.port}", Origin=None).status == 200
    assert server.ask("GET", "/", Host=f"other.test:{server.port}", Origin=None).status == 400
    for origin in ("http://other.test", "http://127.0.0.1", "null", None):
        assert server.ask("POST", "/studies", {"title": "forged"}, Origin=origin).status == 403
    assert server.ask("GET", "/", Origin="http://other.test").status == 403
    assert server.ask("GET", "/", Origin=None, Sec_Fetch_Site="same-site").status == 403
    assert not (server.folder / "forged").exists()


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


def test_an_upload_stays_on_its_shelf_whatever_its_name(server, secret):
    study = server.new_study("../../names")
    assert study == "/studies/names"
    shelf = server.folder / "names" / "other"
    for name in ["../../../secret.txt", str(secret), "..\\..\\x", "a\0b", ".mirsieve-study", "c:d"]:
        path = server.folder / server.upload(study, "other", name, b"x").json()["path"]
        assert shelf in path.resolve().parents
    for name in ("", "/", "x" * 300, "c:d", "c_d/below"):
        assert server.upload(study, "other", name, b"y").status == 400
    assert server.upload(study, "..", "x", b"x").status == 404
    assert server.ask("DELETE", f"{study}/files/other?name=../../../secret.txt").status == 404
    assert secret.read_text() == SECRET
    assert (shelf / "c_d").read_text() == "x"


def test_only_a_results_own_files_are_served(server, files, secret):
    study = server.new_study("served", *files)
    server.run(study, analysis="prune")
    folder, result = server.folder / "served/1-prune", f"{study}/results/1-prune"
    (folder / "link.csv").symlink_to(secret)
    assert server.ask("GET", f"{result}/files/pruning.csv").status == 200
    for name in ("link.csv", "../../../secret.txt", str(secret), "../sheets/sheet.csv"):
        for spelt in (name, quote(name, safe="")):
            assert server.ask("GET", f"{result}/files/{spelt}").status in (308, 404)
    assert "link.csv" not in server.ask("GET", f"{result}/all").text


def test_a_folder_that_is_no_study_is_left_alone(server):
    (server.folder / "thesis").mkdir()
    for name in ("thesis", "..", "%2e%2e"):
        for method in ("GET", "DELETE"):
            assert server.ask(method, f"/studies/{name}").status == 404
    assert "thesis" not in server.ask("GET", "/").text
    assert server.new_study("thesis") == "/studies/thesis-2"


def test_no_option_leads_to_a_file_outside(server, files, secret):
    study = server.new_study("options", *files)
    (server.folder / "notes.txt").write_text(SECRET)
    for name in ("leave_out", "aliases", "platform", "literature", "only"):
        for path in (str(secret), "../secret.txt", "notes.txt"):
            page = server.run(study, label="diagnosis", disease="renal", **{name: path})
            assert SECRET not in page
            assert "not the path of a file" in page or "That file is not here" in page
    assert SECRET not in server.run(study, label="diagnosis", leave_out="secret.txt")
    assert "That file is not here" in server.run(study, analysis="predict", panel=str(secret))
    assert SECRET not in server.ask("GET", f"{study}?samples={secret}&expression={secret}").text


def test_a_browser_cannot_name_a_cluster_or_set_the_count(tmp_path, monkeypatch):
    from werkzeug.datastructures import MultiDict

    from mirsieve.ui.app.choices import read_choices

    monkeypatch.chdir(tmp_path)
    form = MultiDict({"scheduler": "anything", "analyses_tried": "1", "seed": "3"})
    assert read_choices(new_study("a"), form).analysis.options == {"seed": 3}


def test_too_large_an_upload_is_refused_before_any_of_it_is_sent(server):
    study = server.new_study("large")
    address = f"{study}/files/expression?name=big.csv"
    reply = server.ask("PUT", address, Content_Length=str(limits.MAX_BYTES + 1))
    assert reply.status == 400
    assert "too large" in reply.json()["error"]
    assert server.ask("PUT", address, iter([b"of unknown length"])).status == 411
    assert server.ask("POST", f"{study}/runs", {"label": "x" * 2**21}).status == 413
    assert [path.name for path in (server.folder / "large").iterdir()] == [".mirsieve-study"]


def test_an_upload_that_would_fill_the_disk_or_breaks_off_leaves_nothing(tmp_path, monkeypatch):
    class BrokenOff(io.BytesIO):
        def read(self, _size):
            raise ConnectionResetError(0, "Connection reset")

    monkeypatch.chdir(tmp_path)
    study = new_study("a")
    with pytest.raises(InputError, match="cannot be kept"):
        uploads.receive(study, "expression", "x.csv", 10, BrokenOff())
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(2**30))
    with pytest.raises(InputError, match="not enough room"):
        uploads.receive(study, "expression", "x.csv", 2**30 - 1000, BrokenOff())
    assert [path.name for path in study.path.iterdir()] == [".mirsieve-study"]
