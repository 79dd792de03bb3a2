import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.simulate import Population

QUICK = {"folds": 3, "repeats": 1, "jobs": 1}


@pytest.fixture(scope="session")
def cohort():
    study = Population(n_mirnas=40, n_markers=4, effect=2).draw((16, 16), twice=0.1)
    study.sheet.iloc[0, study.sheet.columns.get_loc("diagnosis")] = None
    return ms.load(study.counts, study.sheet, label="diagnosis")


@pytest.fixture(scope="session")
def fitted(cohort):
    return ms.fit(cohort, permutations=19, max_size=4, **QUICK)


@pytest.fixture(scope="session")
def fitted_files(fitted):
    from mirsieve.report.fit_page import fit_files

    return fit_files(fitted, command="mirsieve fit counts.csv")


@pytest.fixture(scope="session")
def followed_up():
    """A simulated study in which tumours mean a shorter life and a higher score."""
    study, rng = Population(n_mirnas=30, effect=2).draw((30, 30)), np.random.default_rng(0)
    ill = study.sheet.pop("diagnosis") == "tumour"
    study.sheet["days"] = np.ceil(rng.exponential(np.where(ill, 400, 2000)))
    study.sheet["died"] = (rng.random(60) < 0.8).astype(int)
    study.sheet["score"] = 3 * ill + rng.normal(size=60)
    return study


@pytest.fixture(scope="session")
def survival_fit(followed_up):
    cohort = ms.load(followed_up.counts, followed_up.sheet, time="days", event="died")
    return ms.fit(cohort, include=["age", "sex"], permutations=0, max_size=3, **QUICK)


@pytest.fixture(scope="session")
def quantity_fit(followed_up):
    cohort = ms.load(followed_up.counts, followed_up.sheet, quantity="score")
    return ms.fit(cohort, covariates=["age"], permutations=0, max_size=3, **QUICK)


@pytest.fixture(scope="session")
def ranking(cohort):
    return ms.rank_cohort(cohort)


@pytest.fixture(scope="session")
def comparison():
    study = Population(n_mirnas=20, effect=2).draw((6, 6))
    cohort = ms.load(study.counts, study.sheet, label="diagnosis")
    return ms.compare(cohort, folds=2, repeats=1, jobs=1)


@pytest.fixture(scope="session")
def hostile():
    """Text that HTML, XML, Jinja, mathtext, a legend, a font or a spreadsheet could mistake."""
    return {
        "normal": "_$x^$ <b>&肿",
        "type 1": "<script>document.title='run'</script>{{ 1 + 1 }}",
        "type 2": '=1+1\x07"><img src=\'missing.png\' onerror="alert(1)">' + "_wide" * 30,
    }


@pytest.fixture(scope="session")
def hostile_cohort(hostile):
    truth = Population(n_mirnas=24, n_classes=3, n_markers=6, effect=3)
    study = truth.draw((12, 12, 12), batch_agreement=0.5)
    counts = study.counts.add_suffix("</text></svg><i>$\\bad$" + "W" * 60)
    sheet = study.sheet.assign(
        diagnosis=study.sheet["diagnosis"].map(hostile), batch="<u>" + study.sheet["batch"]
    )
    return ms.load(counts, sheet.rename(columns={"diagnosis": "<em>"}), label="<em>")


@pytest.fixture(scope="session")
def hostile_fit(hostile_cohort):
    options = {"assay": True, "holdout": 0.25, "covariates": ["age"], "max_size": 5}
    return ms.fit(hostile_cohort, permutations=0, **options, **QUICK)


@pytest.fixture(scope="session")
def papers():
    """What made-up papers found."""
    rows = [
        ["hsa-mir-21", "renal cell carcinoma", "up", "A <script>made-up</script> title."],
        ["hsa-mir-21", "breast cancer", "down", "Another."],
        ["hsa-mir-21", "breast cancer", "up", "A third."],
    ]
    frame = pd.DataFrame(rows, columns=["mirId", "Cancer", "Profile", "PubMed Article"])
    ours = {"hsa-miR-21-5p": "up", "hsa-miR-16-5p": "down"}
    return ms.literature(ours, ms.read_literature(frame, "renal"))
