"""How long the app takes to answer, on a small, a real and a large study."""

import os
import tempfile
import time
from contextlib import contextmanager

from timing import DATA

from mirsieve.core.writing import csv_bytes
from mirsieve.simulate import Population
from mirsieve.ui.app.guards import Guard
from mirsieve.ui.app.site import make_site
from mirsieve.ui.app.workers import warm_up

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


def session(client, expression, samples):
    study = client.post("/studies", data={"title": "timed"}).json["address"]

    def wait(run, until):
        while not until(client.get(f"/runs/{run}").json):
            time.sleep(0.12)

    with timed("Upload"):
        client.put(f"{study}/files/expression?name=expression.csv", data=expression)
        client.put(f"{study}/files/samples?name=samples.csv", data=samples)
    with timed("First page, reading the files"):
        client.get(study)
    with timed("Choosing the outcome"):
        client.get(f"{study}?label=label")
    with timed("Changing an analysis option"):
        client.get(f"{study}?label=label&max_size=10")
    with timed("Default fit, to the verdict"):
        run = client.post(f"{study}/runs", data={"label": "label"}).json["run"]
        wait(run, lambda state: state["has_verdict"] or not state["working"])
    with timed("Then its report"):
        wait(run, lambda state: not state["working"])
    with timed("Result page and its zip"):
        assert client.get(f"{study}/results/1-fit").status_code == 200
        client.get(f"{study}/results/1-fit/all")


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
        warm_up()
        for name, files in studies.items():
            print(name)
            session(client, *files)


if __name__ == "__main__":
    main()
