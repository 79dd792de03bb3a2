"""How long the app takes to answer on a small, a real and a large study, and to cancel a fit.

CPU time is the server's. A fit runs in another process, so only its wall time is shown.
"""

import json
import os
import re
import tempfile
import time
from contextlib import contextmanager
from multiprocessing import active_children
from multiprocessing.connection import wait
from uuid import uuid4

from timing import DATA

from mirsieve.core.writing import csv_bytes
from mirsieve.simulate import Population
from mirsieve.ui.app.guards import Guard
from mirsieve.ui.app.launch import get_ready
from mirsieve.ui.app.site import make_site

KIRC = DATA / "cohorts" / "kirc_stage"


def simulated(n_samples, n_mirnas):
    study = Population(n_mirnas=n_mirnas).draw((n_samples // 2, n_samples // 2))
    sheet = study.sheet.rename(columns={"diagnosis": "label"})
    return csv_bytes(study.counts.rename_axis("sample")), csv_bytes(sheet)


@contextmanager
def timed(step):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"  {step:<32}{time.perf_counter() - wall:7.3f} s{time.process_time() - cpu:8.3f} s CPU")


class Session:
    """One study, driven as its page would drive it."""

    def __init__(self, client, expression, samples):
        self.client, upload = client, str(uuid4())
        for shelf, content in (("expression", expression), ("samples", samples)):
            client.put(f"/uploads/{upload}/{shelf}?name={shelf}.csv", data=content)
        self.address = client.post("/studies", json={"upload": upload}).json["address"]

    def page(self):
        return self.client.get(self.address).text

    def edit(self, action, **edit):
        reply = self.client.post(f"{self.address}/edits", json={"action": action, **edit})
        assert reply.status_code == 200
        return reply.text

    def start(self):
        stamp = re.search(r'data-stamp="(\w+)"', self.page())[1]
        assert self.client.post(f"{self.address}/run", json={"stamp": stamp}).status_code == 200

    def wait_for_stage(self, words):
        while words not in self.client.get(f"{self.address}/state").json["progress"]["stage"]:
            time.sleep(0.12)


def edits(client, expression, samples):
    with timed("Upload"):
        session = Session(client, expression, samples)
    with timed("First page, reading the files"):
        session.page()
    with timed("Choosing the outcome"):
        page = session.edit("answer", value={"label": "label"})
    with timed("Changing an analysis option"):
        session.edit("type", name="max_size", value="10")
    offered = re.findall(r"""<option value='({"name": "\w+", "value": \[.*?)'""", page)
    with timed("Adding a filter"):
        session.edit("filter", **json.loads(offered[-1]))
    with timed("Showing the cells"):
        session.edit("preview", name="expression", part=0)
    with timed("Asking whether it has changed"):
        client.get(f"{session.address}/state")


def fit_and_cancel(client, expression, samples):
    session = Session(client, expression, samples)
    session.edit("answer", value={"label": "label"})
    with timed("Default fit, to the verdict"):
        session.start()
        session.wait_for_stage("Writing")
    with timed("Then its report"):
        while 'id="working"' in session.page():
            time.sleep(0.12)
    session.edit("set", name="permutations", value=200_000)
    for _ in range(3):
        session.start()
        session.wait_for_stage("Shuffl")
        workers = [process.sentinel for process in active_children()]
        with timed("Cancel, until its process ends"):
            client.delete(f"{session.address}/run")
            wait(workers)


def main():
    studies = {
        "Simulated, 120 x 600": simulated(120, 600),
        "kirc_stage": [(KIRC / name).read_bytes() for name in ("expression.csv.gz", "samples.csv")],
        "Simulated, 2,000 x 2,500": simulated(2000, 2500),
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        guard = Guard(0)
        client = make_site(guard).test_client()
        client.get(f"/?{guard.address().partition('?')[2]}")
        client.environ_base["HTTP_ORIGIN"] = "http://localhost"
        get_ready()
        Session(client, *simulated(20, 30)).page()  # compiles the templates
        for name, files in studies.items():
            print(name)
            edits(client, *files)
        print("Simulated, 120 x 600")
        fit_and_cancel(client, *studies["Simulated, 120 x 600"])


if __name__ == "__main__":
    main()
