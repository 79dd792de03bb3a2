"""The first page; uploads; and making and deleting a study."""

import io
from pathlib import Path
from uuid import UUID, uuid4

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from mirsieve.core.errors import InputError
from mirsieve.study import limits
from mirsieve.ui.app import runs, uploads
from mirsieve.ui.app.editing import Edit, apply
from mirsieve.ui.app.migration import migrate_studies
from mirsieve.ui.app.reading import READING, forget
from mirsieve.ui.app.studies import SHELVES, Folder, new_study, studies
from mirsieve.ui.app.tasks import results_using, why_outdated
from mirsieve.ui.commands.catalogue import EXPRESSION_FILE, LABEL, SAMPLES_FILE, simulated_demo

pages = Blueprint("studies", __name__)


def study_at(key: str) -> Folder:
    """The study of this key, or else 404. A key is looked up, never made into a path."""
    named = (folder for folder in studies() if key.startswith(f"{folder.name}~"))
    return next((folder for folder in named if folder.key == key), None) or abort(404)


@pages.get("/")
def home() -> str:
    """New files, or an earlier study."""
    migrate_studies()
    rows = [(folder, *_last_word(folder), results_using(folder.name)) for folder in studies()]
    return render_template("home.html", rows=rows, folder=None, place=Path.cwd())


def _last_word(folder: Folder) -> tuple[str, str]:
    """How a study stands, and in which tone."""
    run, results = runs.latest_run(folder), folder.results()
    if run and run.status == "working":
        return f"Running: {run.task.command.title}.", "plain"
    if runs.lost_command(folder):
        return "An analysis was lost when mirsieve stopped.", "warn"
    if not results:
        return "Nothing has been run yet.", "plain"
    try:
        if why_outdated(results[0], folder.open().study):
            return "Its last result is out of date.", "plain"
    except InputError:
        return "Its study file cannot be read.", "bad"
    return results[0].record.brief.headline, results[0].record.brief.tone


@pages.put("/uploads/<uuid:upload>/<shelf>")
def receive(upload: UUID, shelf: str) -> ResponseReturnValue:
    """One file, as the body of the request, so that its size is known before any of it is read."""
    if shelf not in SHELVES:
        abort(404)
    if request.content_length is None:
        abort(411)
    limits.check("The file", request.content_length, limits.MAX_BYTES, "bytes")
    request.max_content_length = limits.MAX_BYTES
    name = request.args.get("name", "")
    uploads.receive(upload, shelf, name, request.content_length, request.stream)
    return {}


@pages.delete("/uploads/<uuid:upload>")
def discard(upload: UUID) -> ResponseReturnValue:
    """An upload that was broken off."""
    uploads.discard(upload)
    return {}


@pages.post("/studies")
def create() -> ResponseReturnValue:
    """A study of an upload's files."""
    edit = Edit.model_validate(request.get_json())
    return _study_of(edit.name, edit.upload or abort(400))


@pages.post("/demo")
def demo() -> ResponseReturnValue:
    """A study of the simulated cohort."""
    with READING:
        upload, files = uuid4(), simulated_demo().files
    for shelf, name in (("expression", EXPRESSION_FILE), ("samples", SAMPLES_FILE)):
        uploads.receive(upload, shelf, name, len(files[name]), io.BytesIO(files[name]))
    return _study_of("simulated-demo", upload, Edit(action="set", name="label", value=LABEL))


def _study_of(title: str, upload: UUID, *choices: Edit) -> ResponseReturnValue:
    if not uploads.gathered(upload, "expression").is_dir():
        raise InputError("Choose a file of measurements first.")
    folder = new_study(title)
    for edit in (Edit(action="add_files", upload=upload), *choices):
        apply(folder, edit)
    uploads.discard(upload)
    return {"address": url_for("editor.show", key=folder.key)}, 201


@pages.delete("/studies/<key>")
def delete(key: str) -> ResponseReturnValue:
    """With its files and results."""
    folder = study_at(key)
    runs.cancel(folder)
    folder.delete()
    forget()
    return {}
