"""From the names in an address to what they name. A name is looked up, never made into a path."""

from urllib.parse import urlencode

from flask import abort, url_for

from mirsieve.ui.app.records import SavedResult
from mirsieve.ui.app.studies import Study, studies


def study_named(name: str) -> Study:
    """Or else 404."""
    return Study(name) if Study(name) in studies() else abort(404)


def result_named(study: str, name: str) -> SavedResult:
    """Or else 404."""
    return study_named(study).result(name) or abort(404)


def reopened(study: Study, result: SavedResult | None, **changes: str) -> str:
    """The address of a study's page, with the choices that made the result, but for any changes."""
    fields = [pair for pair in result.record.form if pair[0] not in changes] if result else []
    shown = {"result": result.name} if result and not changes else changes
    return f"{url_for('analyses.bench', name=study.name)}?{urlencode([*fields, *shown.items()])}"
