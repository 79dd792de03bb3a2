"""The pages put together, in the report's style."""

from importlib.resources import files

from flask import Flask, Response, jsonify, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, NotFound

from mirsieve.core.errors import InputError
from mirsieve.core.version import __version__
from mirsieve.core.wording import counted
from mirsieve.mirnas import proper_names
from mirsieve.report.formatting import cell
from mirsieve.study import limits
from mirsieve.ui.app.guards import Guard
from mirsieve.ui.app.pages import analyses, results, studies
from mirsieve.ui.app.pages.finding import reopened
from mirsieve.ui.app.spelling import help_for, in_words

_LARGEST_FORM = 2**20  # bytes; an upload has its own limit


def make_site(guard: Guard) -> Flask:
    """The whole app, over the studies in the working directory."""
    site = Flask("mirsieve.ui.app")
    site.config |= {"MAX_CONTENT_LENGTH": _LARGEST_FORM}
    guard.protect(site)
    site.jinja_env.undefined = StrictUndefined
    site.jinja_env.globals |= {"counted": counted, "limits": limits, "version": __version__}
    site.jinja_env.globals |= {
        "reopened": reopened,
        "help_for": help_for,
        "proper_names": proper_names,
    }
    site.jinja_env.filters |= {"in_words": in_words, "cell": cell}
    for pages in (studies.pages, analyses.pages, results.pages):
        site.register_blueprint(pages)
    site.add_url_rule("/report.css", view_func=_report_style)
    site.register_error_handler(InputError, _bad_input)
    site.register_error_handler(HTTPException, _refused)
    return site


def _report_style() -> Response:
    style = files("mirsieve.report").joinpath("templates", "report.css").read_bytes()
    return Response(style, mimetype="text/css")


def _bad_input(error: InputError) -> tuple[Response, int]:
    return jsonify(error=in_words(str(error))), 400


def _refused(error: HTTPException) -> tuple[Response | str, int]:
    """The page stands alone, since whoever is refused gets no style sheet either."""
    status, message = error.code or 500, error.description
    if isinstance(error, NotFound):
        message = "This is not here. It may have been deleted."
    if request.accept_mimetypes.best == "application/json":
        return jsonify(error=message), status
    return render_template("refused.html", message=message, is_lost=status != 403), status
