"""A real `mirsieve app` on loopback, in a folder of its own."""

import http.client
import json
import re
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode
from uuid import uuid4

import pytest

PATIENCE = 120_000  # milliseconds; the machine may be busy, and the first analysis may compile


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self):
        return json.loads(self.text)


@dataclass
class Server:
    port: int
    token: str
    folder: Path
    pid: int

    @property
    def home(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def address(self):
        return f"{self.home}/?token={self.token}"

    @property
    def credentials(self):
        return {"Cookie": f"mirsieve-{self.port}={self.token}", "Origin": self.home}

    def ask(self, method, path, body=None, **changed):
        """As one of the app's own pages would, but for the headers changed; None drops one."""
        headers = self.credentials | {key.replace("_", "-"): text for key, text in changed.items()}
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as line:
            line.request(method, path, body, {key: text for key, text in headers.items() if text})
            reply = line.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode(errors="replace"))

    def put(self, upload, shelf, name, content):
        return self.ask("PUT", f"/uploads/{upload}/{shelf}?{urlencode({'name': name})}", content)

    def upload(self, **shelves):
        """The id of an upload of a file, or of a list of them, for each shelf."""
        upload = str(uuid4())
        for shelf, paths in shelves.items():
            for path in paths if isinstance(paths, list) else filter(None, [paths]):
                assert self.put(upload, shelf, path.name, path.read_bytes()).status == 200
        return upload

    def new_study(self, title, expression, samples=None, **options):
        """Its address."""
        upload = self.upload(expression=expression, samples=samples)
        reply = self.ask("POST", "/studies", {"action": "create", "name": title, "upload": upload})
        self.choose(reply.json()["address"], **options)
        return reply.json()["address"]

    def edit(self, study, action, **edit):
        return self.ask("POST", f"{study}/edits", {"action": action, **edit})

    def choose(self, study, analysis=None, **options):
        if analysis:
            assert self.edit(study, "command", value=analysis).status == 200
        for name, value in options.items():
            assert self.edit(study, "set", name=name, value=value).status == 200

    def start(self, study):
        stamp = re.search(r'data-stamp="(\w+)"', self.ask("GET", study).text)[1]
        return self.ask("POST", f"{study}/run", {"stamp": stamp})

    def run(self, study, **options):
        """The study's page once the analysis has ended."""
        self.choose(study, **options)
        page = self.start(study).text
        while 'id="working"' in page:
            time.sleep(0.15)
            page = self.ask("GET", study).text
        return page

    def wait_for_stage(self, study, words):
        while words not in self.ask("GET", f"{study}/state").json()["progress"]["stage"]:
            assert 'id="working"' in self.ask("GET", study).text
            time.sleep(0.05)


@contextmanager
def _started(folder, port=0):
    words = ["app", "--no-browser", "--port", str(port), "--folder", str(folder)]
    with subprocess.Popen(
        [sys.executable, "-m", "mirsieve", *words],
        stdout=subprocess.PIPE,
        text=True,
        cwd=folder.parent,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            lines = (re.search(r":(\d+)/\?token=(\S+)", line) for line in process.stdout)
            port, token = next(filter(None, lines)).groups()
            yield Server(int(port), token, folder, process.pid)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()


@pytest.fixture(scope="session")
def started():
    """Starts another server."""
    return _started


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with _started(tmp_path_factory.mktemp("app") / "studies") as running:
        yield running


@pytest.fixture
def page(browser, server):
    """Signed in. It must ask nothing of any other address, and no script of its may fail."""
    context, faults, requests = browser.new_context(), [], []
    context.set_default_timeout(PATIENCE)
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=PATIENCE)
    page = context.new_page()
    page.confirmed = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (page.confirmed.append(dialog.message), dialog.accept()))
    page.goto(server.address)
    yield page
    context.close()
    assert faults == []
    assert [url for url in requests if not url.startswith(("http://127.0.0.1:", "data:"))] == []


@pytest.fixture
def files(truth, tmp_path, request):
    """A table and a sheet. Each test has measurements of its own, and so its own count of tries."""
    study = truth.draw((24, 24), twice=0.2, seed=sum(request.node.name.encode()))
    is_tumour = study.sheet["diagnosis"] == "tumour"
    marker = study.counts[truth.markers[0]].rank(pct=True)
    sheet = study.sheet.assign(
        grade=is_tumour.map({False: "none", True: "low"}).mask(is_tumour & (marker > 0.5), "high"),
        site=["ABC"[row % 3] for row in range(len(marker))],
        os_days=(100 + 900 * marker).round(),
        vital_status=["dead" if row % 4 else "alive" for row in range(len(marker))],
    )
    paths = tmp_path / "counts.csv", tmp_path / "sheet.csv"
    study.counts.T.to_csv(paths[0])
    follow_up = ["os_days", "vital_status"]
    sheet[follow_up] = sheet.groupby("patient")[follow_up].transform("first")
    sheet.to_csv(paths[1])
    return paths
