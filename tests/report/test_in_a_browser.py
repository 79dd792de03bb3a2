import pytest

import mirsieve as ms
from mirsieve.report.fit_page import fit_files
from mirsieve.report.pages import compare_files, explore_files, rank_files

COMMAND = "mirsieve fit '</pre><script>alert(1)</script>' " + "x" * 200

# Text that is cut off by the edge of its figure.
CLIPPED = """() => [...document.querySelectorAll('svg text')].filter(text => {
    const own = text.getBoundingClientRect(), frame = text.closest('svg').getBoundingClientRect();
    return own.left < frame.left - 1 || own.right > frame.right + 1 || own.top < frame.top - 1;
}).map(text => text.textContent)"""
DEAD_LINKS = """() => [...document.querySelectorAll('a')].map(link => link.getAttribute('href'))
    .filter(target => document.querySelectorAll(target).length != 1)"""


@pytest.fixture(
    params=[
        "fit",
        "survival",
        "quantity",
        "hostile fit",
        "hostile rank",
        "hostile explore",
        "compare",
    ]
)
def report(request, fitted_files, hostile_fit, hostile_cohort, comparison, papers):
    details = {"command": COMMAND, "literature": papers}
    make = {
        "fit": lambda: fitted_files,
        "survival": lambda: fit_files(request.getfixturevalue("survival_fit")),
        "quantity": lambda: fit_files(request.getfixturevalue("quantity_fit")),
        "hostile fit": lambda: fit_files(hostile_fit, **details),
        "hostile rank": lambda: rank_files(ms.rank_cohort(hostile_cohort), **details),
        "hostile explore": lambda: explore_files(ms.explore(hostile_cohort), command=COMMAND),
        "compare": lambda: compare_files(comparison, **details),
    }
    return request.param, make[request.param]()


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_page_is_quiet_offline_and_fits_a_phone(browser, report, hostile, tmp_path):
    name, files = report
    path = tmp_path / "report.html"
    path.write_bytes(files["report.html"])
    page, complaints, requests = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")

    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(DEAD_LINKS) == []
    for font in ("sans-serif", "monospace"):
        page.add_style_tag(content=f"svg text {{ font-family: {font} !important }}")
        assert page.evaluate(CLIPPED) == []
    assert page.locator("figure").count() == sum(file.endswith(".svg") for file in files)
    assert page.locator("script, img, em, u").count() == 0
    if name.startswith("hostile"):
        assert hostile["type 1"] in page.inner_text("body")
        assert page.inner_text("#repeat pre") == COMMAND
    page.close()


@pytest.fixture
def page(browser, fitted_files, tmp_path):
    path = tmp_path / "report.html"
    path.write_bytes(fitted_files["report.html"])
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(path.as_uri())
    yield page
    page.close()


def test_the_first_screen_has_the_verdict_the_figures_the_mirnas_and_the_checks(page):
    for part in (".verdict", ".numbers", ".first table", ".checks"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] <= 800


def test_evidence_is_folded_until_its_link_is_followed(page, fitted):
    finding = fitted.check("outliers").finding
    assert finding not in page.inner_text("body")
    page.click(".checks a[href='#outliers']")
    assert finding in page.inner_text("body")


def test_what_is_folded_still_prints(page, fitted):
    page.emulate_media(media="print")
    printed = page.inner_text("body")
    assert fitted.check("outliers").finding in printed
    assert fitted.methods[:60] in printed
