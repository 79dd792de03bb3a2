"""Reading, downloading and deleting a result."""

import csv
from itertools import islice
from pathlib import Path

from flask import Blueprint, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from mirsieve.ui.app.pages.finding import result_named, study_named
from mirsieve.ui.commands.catalogue import COMMANDS

pages = Blueprint("results", __name__, url_prefix="/studies/<study>/results/<name>")

_ROWS_SHOWN, _COLUMNS_SHOWN = 200, 12
_MAIN_FILES = {
    "report.html": "Report",
    "panel.json": "Panel",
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
    "img-src data:; font-src data:; frame-ancestors 'self'"
)


@pages.get("")
def read(study: str, name: str) -> str:
    """Its report, or else its main table; its files; and how to make it again."""
    result = result_named(study, name)
    files = result.files()
    table = next((file for file in files if file.endswith(".csv")), None)
    return render_template(
        "result.html",
        study=study_named(study),
        result=result,
        files=files,
        main_files={file: title for file, title in _MAIN_FILES.items() if file in files},
        table=table,
        rows=_first_rows(files[table]) if table and "report.html" not in files else [],
        for_panels=[command for command in COMMANDS.values() if command.takes_panel],
        folder=Path.cwd(),
    )


@pages.get("/files/<path:file>")
def download(study: str, name: str, file: str) -> ResponseReturnValue:
    """One file, to save or, with ``show``, to look at."""
    path = result_named(study, name).files().get(file) or abort(404)
    response = send_file(path.absolute(), as_attachment="show" not in request.args)
    response.headers["Content-Security-Policy"] = _INERT
    return response


@pages.get("/all")
def download_all(study: str, name: str) -> ResponseReturnValue:
    """The folder as a zip file."""
    content = result_named(study, name).zipped()
    return send_file(content, as_attachment=True, download_name=f"{study}-{name}.zip")


@pages.delete("")
def delete(study: str, name: str) -> ResponseReturnValue:
    """It still counts as tried."""
    result_named(study, name).delete()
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
