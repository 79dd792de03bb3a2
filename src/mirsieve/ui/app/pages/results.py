"""Reading, downloading and deleting a result."""

import csv
import re
from itertools import islice
from pathlib import Path

from flask import Blueprint, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from mirsieve.core.errors import InputError
from mirsieve.ui.app.pages.studies import study_at
from mirsieve.ui.app.results import SavedResult
from mirsieve.ui.app.tasks import results_using, why_outdated
from mirsieve.ui.commands.catalogue import COMMANDS

pages = Blueprint("results", __name__, url_prefix="/studies/<key>/results/<name>")

_ROWS_SHOWN, _COLUMNS_SHOWN = 200, 12
_STYLE = re.compile(r"<style.*?</style>", re.DOTALL)
_MAIN_FILES = {
    "manuscript.docx": "Manuscript",
    "report.html": "Report",
    "panel.json": "Panel",
    "training_samples.npz": "Its training samples",
    "panel.xlsx": "Workbook for Ct values",
    "predictions.csv": "Predictions",
    "ranking.csv": "Ranking",
    "figures/main.pdf": "Figure for a paper",
    "figures/main_legend.txt": "Its legend",
    "checklist.csv": "Reporting checklist",
}
# Whatever is in a result's file, it can run nothing and fetch nothing.
_INERT = (
    "sandbox allow-same-origin allow-downloads; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; frame-ancestors 'none'"
)


def _result_at(key: str, name: str) -> SavedResult:
    """Or else 404."""
    results = study_at(key).results()
    return next((result for result in results if result.name == name), None) or abort(404)


@pages.get("/")
def read(key: str, name: str) -> str:
    """Its report, or else its main table; its files; and how to make it again."""
    folder, result = study_at(key), _result_at(key, name)
    files = result.files()
    table = next((file for file in files if file.endswith(".csv")), None)
    try:
        study = folder.open().study
        changes, can_validate = why_outdated(result, study), bool(study.names("validation"))
    except InputError:
        changes, can_validate = "The study file cannot be read.", False
    return render_template(
        "result.html",
        folder=folder,
        result=result,
        changes=changes,
        can_validate=can_validate,
        dependents=results_using(result.path.as_posix()),
        files=files,
        main_files={file: title for file, title in _MAIN_FILES.items() if file in files},
        report=_style_and_body(files["report.html"]) if "report.html" in files else None,
        table=table,
        rows=_first_rows(files[table]) if table and "report.html" not in files else [],
        for_panels=[command for command in COMMANDS.values() if command.takes_panel],
        place=Path.cwd(),
    )


def _style_and_body(report: Path) -> tuple[str, str]:
    """The two parts of a report, to show within the app's page: a frame would print cut off."""
    head, _, body = report.read_text(encoding="utf-8", errors="replace").partition("<body>")
    return "".join(_STYLE.findall(head)), body.rpartition("</body>")[0]


@pages.get("/<path:file>")
def download(key: str, name: str, file: str) -> ResponseReturnValue:
    """One file. A page that a report links to is shown, and any other is saved."""
    path = _result_at(key, name).files().get(file) or abort(404)
    is_shown = path.suffix == ".html" and "save" not in request.args
    response = send_file(path.absolute(), as_attachment=not is_shown)
    response.headers["Content-Security-Policy"] = _INERT
    return response


@pages.get("/all.zip")
def download_all(key: str, name: str) -> ResponseReturnValue:
    """The folder as a zip file."""
    content, title = _result_at(key, name).zipped(), f"{study_at(key).name}-{name}.zip"
    return send_file(content, as_attachment=True, download_name=title)


@pages.delete("/")
def delete(key: str, name: str) -> ResponseReturnValue:
    """It still counts as tried."""
    _result_at(key, name).delete()
    return {}


def _first_rows(path: Path) -> list[list[float | str]]:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        rows = islice(csv.reader(file), _ROWS_SHOWN + 1)
        return [[*row[:1], *map(_number_or_text, row[1:_COLUMNS_SHOWN])] for row in rows]


def _number_or_text(text: str) -> float | str:
    try:
        return text if text.isdecimal() else float(text)
    except ValueError:
        return text
