"""The pages put together, in the report's style."""

import mimetypes
from importlib.resources import files

from flask import Flask, Response, jsonify, render_template, request
from jinja2 import StrictUndefined
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, NotFound

from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import parse_roles
from mirsieve.core.version import __version__
from mirsieve.core.wording import counted, listed
from mirsieve.mirnas import proper_names
from mirsieve.report.formatting import cell
from mirsieve.study import limits
from mirsieve.ui.app.guards import Guard
from mirsieve.ui.app.pages import editor, results, studies
from mirsieve.ui.app.paths import file_of, files_under, upload_title
from mirsieve.ui.app.spelling import ROLE_WORDS, help_for, in_words, setting_words
from mirsieve.ui.app.studies import sources

_LARGEST_FORM = 2**20  # bytes; an upload has its own limit
_FOR_TEMPLATES = (
    *(counted, listed, proper_names, parse_roles, help_for, setting_words),
    *(sources, file_of, files_under, upload_title),
)


def make_site(guard: Guard) -> Flask:
    """The whole app, over the studies in the working directory."""
    # Windows may map these to text/plain, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    site = Flask("mirsieve.ui.app")
    site.config |= {"MAX_CONTENT_LENGTH": _LARGEST_FORM}
    guard.protect(site)
    site.jinja_env.undefined = StrictUndefined
    site.jinja_env.globals |= {function.__name__: function for function in _FOR_TEMPLATES}
    site.jinja_env.globals |= {"limits": limits, "release": __version__, "ROLE_WORDS": ROLE_WORDS}
    site.jinja_env.filters |= {"in_words": in_words, "cell": cell}
    site.jinja_env.filters["file_name"] = lambda source: file_of(source).name
    for pages in (studies.pages, editor.pages, results.pages):
        site.register_blueprint(pages)
    site.add_url_rule("/report.css", view_func=_report_style)
    site.register_error_handler(InputError, _bad_input)
    site.register_error_handler(ValidationError, _bad_input)
    site.register_error_handler(HTTPException, _refused)
    return site


def _report_style() -> Response:
    style = files("mirsieve.report").joinpath("templates", "report.css").read_bytes()
    return Response(style, mimetype="text/css")


def _bad_input(error: ValueError) -> tuple[Response, int]:
    return jsonify(error=in_words(str(error))), 400


def _refused(error: HTTPException) -> tuple[Response | str, int]:
    """The page stands alone, since whoever is refused gets no style sheet either."""
    status, message = error.code or 500, error.description
    if isinstance(error, NotFound):
        message = "This is not here. It may have been deleted."
    if request.accept_mimetypes.best == "application/json":
        return jsonify(error=message), status
    return render_template("refused.html", message=message, is_lost=status != 403), status
