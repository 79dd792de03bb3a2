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

import pytest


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
            body = urlencode(body, doseq=True)
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as line:
            line.request(method, path, body, {key: text for key, text in headers.items() if text})
            reply = line.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode(errors="replace"))

    def upload(self, study, shelf, name, content):
        return self.ask("PUT", f"{study}/files/{shelf}?{urlencode({'name': name})}", content)

    def new_study(self, title, expression=None, samples=None):
        """Its address."""
        study = self.ask("POST", "/studies", {"title": title}).json()["address"]
        for shelf, path in (("expression", expression), ("samples", samples)):
            if path:
                assert self.upload(study, shelf, path.name, path.read_bytes()).status == 200
        return study

    def run(self, study, **form):
        """The study's page once the analysis has ended."""
        run = self.ask("POST", f"{study}/runs", form).json()["run"]
        while self.ask("GET", f"/runs/{run}").json()["working"]:
            time.sleep(0.05)
        return self.ask("GET", f"{study}?{urlencode(form | {'run': run}, doseq=True)}").text


@contextmanager
def _started(folder):
    words = ["app", "--no-browser", "--port", "0", "--folder", str(folder)]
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
            yield Server(int(port), token, folder)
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
        # Ctrl-C must end it in the middle of long work too.
        study = running.ask("POST", "/demo").headers["Location"].partition("?")[0]
        form = {"label": "diagnosis", "repeats": 1, "permutations": 20_000}
        run = running.ask("POST", f"{study}/runs", form).json()["run"]
        while not running.ask("GET", f"/runs/{run}").json()["stage"].startswith("Shuffl"):
            assert running.ask("GET", f"/runs/{run}").json()["working"]
            time.sleep(0.05)


@pytest.fixture
def files(truth, tmp_path, request):
    """A table and a sheet. Each test has measurements of its own, and so its own count of tries."""
    study = truth.draw((24, 24), twice=0.2, seed=sum(request.node.name.encode()))
    is_tumour = study.sheet["diagnosis"] == "tumour"
    marker = study.counts[truth.markers[0]].rank(pct=True)
    sheet = study.sheet.assign(
        grade=is_tumour.map({False: "none", True: "low"}).mask(is_tumour & (marker > 0.5), "high"),
        os_days=(100 + 900 * marker).round(),
        vital_status=["dead" if at % 3 else "alive" for at in range(len(marker))],
    )
    paths = tmp_path / "counts.csv", tmp_path / "sheet.csv"
    study.counts.T.to_csv(paths[0])
    follow_up = ["os_days", "vital_status"]
    sheet[follow_up] = sheet.groupby("patient")[follow_up].transform("first")
    sheet.to_csv(paths[1])
    return paths
