"""A study's page, and starting, watching and cancelling an analysis from it."""

from copy import copy

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from mirsieve.core.errors import InputError
from mirsieve.ui.app.bench import lay_out
from mirsieve.ui.app.choices import read_choices
from mirsieve.ui.app.pages.finding import study_named
from mirsieve.ui.app.runs import RUNS, Run
from mirsieve.ui.app.tried import n_tried
from mirsieve.ui.app.understanding import understand
from mirsieve.ui.commands.catalogue import COMMANDS

pages = Blueprint("analyses", __name__)

_NOT_CHOICES = ("run", "result")  # what the page is showing


@pages.get("/studies/<name>")
def bench(name: str) -> str:
    """The address holds the form, with the ``run`` being watched or the ``result`` on show."""
    study, form = study_named(name), request.args
    run = copy(RUNS.get(form.get("run", "")))  # as it is now: it may end while the page is drawn
    result = (run and run.result) or study.result(form.get("result", ""))
    choices = read_choices(study, form)
    understood = understand(study, choices)
    made_with = result and read_choices(study, MultiDict(result.record.form))
    return render_template(
        "study.html",
        study=study,
        commands=COMMANDS,
        command=choices.analysis.command,
        outcome=choices.outcome,
        understood=understood,
        bench=lay_out(study, form, choices, understood, run.error if run else None),
        run=run,
        result=result,
        is_current=bool(made_with and made_with.analysis == choices.analysis),
        n_tried=n_tried(study),
    )


@pages.post("/studies/<name>/runs")
def start(name: str) -> ResponseReturnValue:
    """Choices that cannot be understood make a run that has failed already."""
    study = study_named(name)
    choices = read_choices(study, request.form)
    fields = request.form.items(multi=True)
    run = Run(study, choices.analysis, [pair for pair in fields if pair[0] not in _NOT_CHOICES])
    if choices.errors:
        run.error = choices.errors[0]
    elif choices.analysis.command.takes_panel and not choices.analysis.panel:
        run.error = InputError("Choose a panel, or upload its panel.json.", option="panel")
    elif choices.analysis.command.takes_samples and not choices.analysis.expression:
        run.error = InputError("Add a file of measurements first.")
    else:
        run.start()
    RUNS[run.name] = run
    return {"run": run.name}, 202


@pages.get("/runs/<name>")
def progress(name: str) -> ResponseReturnValue:
    """How far it has come."""
    run = RUNS.get(name) or abort(404)
    return {
        "working": run.working,
        "stage": run.stage,
        "share": run.share,
        "has_verdict": bool(run.brief),
    }


@pages.delete("/runs/<name>")
def cancel(name: str) -> ResponseReturnValue:
    """One that has ended is left as it is."""
    run = RUNS.get(name) or abort(404)
    run.cancel()
    return {}
