"""A study's page: drawing it, editing it, and starting, watching and cancelling an analysis."""

from collections.abc import Sequence
from dataclasses import replace

from flask import Blueprint, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from mirsieve.core.errors import InputError
from mirsieve.ui.app import panels, pickers, runs, uploads
from mirsieve.ui.app.editing import Edit, apply
from mirsieve.ui.app.pages.studies import study_at
from mirsieve.ui.app.paths import digest, files_under
from mirsieve.ui.app.placing import lay_out, roles_asked
from mirsieve.ui.app.preview import preview_of
from mirsieve.ui.app.reading import Problem, problems_of, read_for
from mirsieve.ui.app.runs import Run
from mirsieve.ui.app.studies import CHANGING, SHELVES, STUDY_FILE, Folder, studies
from mirsieve.ui.app.tasks import Task, current_results, latest_result, why_outdated
from mirsieve.ui.app.tried import n_tried
from mirsieve.ui.commands.catalogue import COMMANDS

pages = Blueprint("editor", __name__, url_prefix="/studies/<key>")

_REFUSED = 422  # the page comes with it all the same, and says why


@pages.get("")
def show(key: str) -> str:
    """The study as it is saved."""
    return _page(study_at(key))


@pages.get("/new-cohort")
def new_cohort(key: str) -> str:
    """Where the files of another cohort are gathered."""
    return render_template("home.html", rows=[], folder=study_at(key))


@pages.get("/study.toml")
def study_file(key: str) -> ResponseReturnValue:
    """To keep, or to give to the command line."""
    return send_file((study_at(key).path / STUDY_FILE).absolute(), as_attachment=True)


@pages.post("/edits")
def edit(key: str) -> ResponseReturnValue:
    """Make one edit, and answer with the page as it then stands."""
    folder, change = study_at(key), Edit.model_validate(request.get_json())
    try:
        notes = apply(folder, change)
    except InputError as error:
        return _page(folder, problems_of(error)), _REFUSED
    finally:
        if change.upload:
            uploads.discard(change.upload)
    return _page(folder, notes=notes)


@pages.post("/run")
def start(key: str) -> ResponseReturnValue:
    """Run the task that the page showed, and no other."""
    folder = study_at(key)
    try:
        task = Task.of(folder.open())
        if request.get_json().get("stamp") != task.stamp:
            raise InputError("The study was changed elsewhere. Look it over, and press again.")
        task.check()
        for name in sorted(task.cohorts, key=lambda name: name != task.cohort):
            if stops := _what_stops(task, name):
                if name != task.cohort:
                    apply(folder, Edit(action="cohort", value=name))
                return _page(folder, stops), _REFUSED
        runs.start(folder, task)
    except InputError as error:
        return _page(folder, problems_of(error)), _REFUSED
    return _page(folder)


def _what_stops(task: Task, name: str) -> tuple[Problem, ...]:
    """Why the task cannot use this cohort yet."""
    reading = read_for(task, name)
    if reading.cohort and task.command.tests_outcome and not reading.cohort.outcome_columns:
        return (Problem("Choose what to predict first.", "label"),)
    return reading.problems


@pages.delete("/run")
def cancel(key: str) -> ResponseReturnValue:
    """A run that has ended is left as it is."""
    runs.cancel(study_at(key))
    return {}


@pages.get("/state")
def state(key: str) -> ResponseReturnValue:
    """Whether the page must be drawn again, and how far any run has come."""
    folder = study_at(key)
    run = runs.latest_run(folder)
    progress = run and {"stage": run.stage.name, "share": run.stage.share, "seconds": run.seconds}
    return {"version": _version(folder, run), "progress": progress}


def _version(folder: Folder, run: Run | None) -> str:
    """Changes whenever anything that the page shows may have."""
    with CHANGING:
        paths = [
            *folder.path.glob("[!.]*"),
            *(other.path for other in studies() if other != folder),
        ]
        for upload in (upload for shelf in SHELVES for upload in folder.uploads(shelf)):
            paths += files_under(upload)
        times = [(path.name, path.stat().st_mtime_ns) for path in paths if path.exists()]
    return digest([times, run and (run.began, run.status, bool(run.brief))])


def _page(folder: Folder, refused: Sequence[Problem] = (), notes: Sequence[str] = ()) -> str:
    with CHANGING:
        run = runs.latest_run(folder)
        version, results = _version(folder, run), folder.results()
        try:
            draft = folder.open()
        except InputError as error:
            return render_template("unreadable.html", folder=folder, error=error, results=results)
    task, section = Task.of(draft), draft.section
    readings = {name: read_for(task, name) for name in dict.fromkeys([task.cohort, *task.cohorts])}
    reading = readings[task.cohort]
    if run and run.status != "working" and run.task.stamp != task.stamp:
        run = None  # why it stopped need not hold any more
    failures = [*refused, *_why_it_failed(run)]
    preview = None
    try:
        preview = draft.settings.preview and preview_of(section, draft.settings.preview)
    except (InputError, IndexError) as error:
        notes = [*notes, f"Its cells cannot be shown. {error}"]
    result = latest_result(results, task)
    return render_template(
        "study.html",
        folder=folder,
        address=url_for("editor.show", key=folder.key),
        version=version,
        task=task,
        section=section,
        commands=COMMANDS,
        readings=readings,
        reading=reading,
        controls=lay_out(folder, task, reading, failures),
        pickers=pickers,
        panels=panels,
        roles_asked=roles_asked(result.record.brief, task) if result else [],
        preview=preview,
        notes=notes,
        run=run,
        lost=COMMANDS.get(runs.lost_command(folder) or ""),
        result=result,
        changes=result and task.fingerprint.in_words_since(result.record.fingerprint),
        history=[(earlier, why_outdated(earlier, draft.study)) for earlier in results],
        panel_is_gone=task.command.takes_panel and draft.settings.panel and not task.panel,
        n_current=len(current_results(results, draft.study, task.cohort)),
        n_tried=n_tried(task),
    )


def _why_it_failed(run: Run | None) -> list[Problem]:
    """A problem of one among several cohorts gets no control, since it may not be on show."""
    if run is None or run.status != "failed":
        return []
    task = run.task
    return [
        problem
        if len(task.cohorts) < 2 or problem.cohort or problem.option in task.homes
        else replace(problem, option=None, answers=())
        for problem in run.problems
    ]
