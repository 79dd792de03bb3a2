import shutil
from pathlib import Path

import pytest

from mirsieve.simulate import Population

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("real_data") and not DATA.is_dir():
            item.add_marker(pytest.mark.skip(reason="../shared/data is absent"))


@pytest.fixture(scope="session")
def data():
    """The folder of real data, for tests marked ``real_data``."""
    return DATA


@pytest.fixture(scope="session")
def truth():
    """A simulated population with five clear markers."""
    return Population(n_mirnas=120, n_markers=5, effect=1.5)


@pytest.fixture(scope="session")
def study(truth):
    """Its counts and sample sheet for 70 patients, some sampled twice. Do not change them."""
    return truth.draw((40, 30), twice=0.2)


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()
