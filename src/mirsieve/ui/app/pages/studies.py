"""The first page, and making, filling and deleting a study."""

import io
from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from mirsieve.study import limits
from mirsieve.ui.app.pages.finding import study_named
from mirsieve.ui.app.runs import cancel_all
from mirsieve.ui.app.studies import SHELVES, new_study, studies
from mirsieve.ui.app.understanding import forget
from mirsieve.ui.app.uploads import receive
from mirsieve.ui.commands.catalogue import (
    COMMANDS,
    EXPRESSION_FILE,
    LABEL,
    SAMPLES_FILE,
    simulated_demo,
)

pages = Blueprint("studies", __name__)


@pages.get("/")
def home() -> str:
    """New files or an earlier study; with a ``panel``, as the samples to use it on."""
    command = COMMANDS.get(request.args.get("analysis", ""))
    carried = {"analysis": command.name, "panel": request.args.get("panel", "")} if command else {}
    return render_template(
        "home.html", studies=studies(), folder=Path.cwd(), command=command, carried=carried
    )


@pages.post("/studies")
def create() -> ResponseReturnValue:
    """An empty study, for uploads to fill."""
    study = new_study(request.form.get("title", ""))
    return {"address": url_for("analyses.bench", name=study.name)}, 201


@pages.post("/demo")
def demo() -> ResponseReturnValue:
    """A study of the simulated cohort."""
    study, files = new_study("simulated-demo"), simulated_demo().files
    for shelf, name in (("expression", EXPRESSION_FILE), ("samples", SAMPLES_FILE)):
        receive(study, shelf, name, len(files[name]), io.BytesIO(files[name]))
    return redirect(url_for("analyses.bench", name=study.name, label=LABEL), 303)


@pages.put("/studies/<name>/files/<shelf>")
def upload(name: str, shelf: str) -> ResponseReturnValue:
    """One file, as the body of the request, so that its size is known before any of it is read."""
    study = study_named(name)
    if shelf not in SHELVES:
        abort(404)
    if request.content_length is None:
        abort(411)
    limits.check("The file", request.content_length, limits.MAX_BYTES, "bytes")
    request.max_content_length = limits.MAX_BYTES
    file = request.args.get("name", "")
    return {"path": receive(study, shelf, file, request.content_length, request.stream).as_posix()}


@pages.delete("/studies/<name>/files/<shelf>")
def remove(name: str, shelf: str) -> ResponseReturnValue:
    """A file or folder that was uploaded."""
    uploads = study_named(name).uploads(shelf) if shelf in SHELVES else []
    named = [one for one in uploads if one.path.name == request.args.get("name")] or abort(404)
    named[0].delete()
    forget()
    return {}


@pages.delete("/studies/<name>")
def delete(name: str) -> ResponseReturnValue:
    """With its files and results."""
    study = study_named(name)
    cancel_all(study)
    study.delete()
    forget()
    return {}
