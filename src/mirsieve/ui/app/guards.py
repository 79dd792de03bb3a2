"""Who may talk to the server."""

import secrets
from urllib.parse import urlencode

from flask import Flask, abort, redirect, request
from werkzeug import Response

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; font-src data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Admits only the browser that was given this launch's token, on the app's own pages."""

    def __init__(self, port: int) -> None:
        self._home = f"http://{LOOPBACK}:{port}/"
        self._cookie = f"mirsieve-{port}"  # a browser shares cookies between ports
        self._token = secrets.token_urlsafe(32)
        self._for_one_visit: str | None = None

    def address(self) -> str:
        """What the user opens."""
        return f"{self._home}?token={self._token}"

    def address_for_one_visit(self) -> str:
        """An address to start a browser with, since other users can read its command line."""
        self._for_one_visit = secrets.token_urlsafe(32)
        return f"{self._home}?token={self._for_one_visit}"

    def protect(self, site: Flask) -> None:
        """Check every request to the site, and mark every response."""
        site.config["TRUSTED_HOSTS"] = [LOOPBACK, "localhost"]
        site.before_request(self._admit)
        site.after_request(_marked)

    def _admit(self) -> Response | None:
        _refuse_other_sites()
        if request.method == "GET" and self._redeem(request.args.get("token", "")):
            rest = [pair for pair in request.args.items(multi=True) if pair[0] != "token"]
            response = redirect(f"/?{urlencode(rest)}" if rest else "/")
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="Lax")
            return response
        if not _same(request.cookies.get(self._cookie, ""), self._token):
            abort(403, "Open the address that mirsieve printed when it started, token and all.")
        return None

    def _redeem(self, token: str) -> bool:
        if self._for_one_visit and _same(token, self._for_one_visit):
            self._for_one_visit = None
            return True
        return _same(token, self._token)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refuse_other_sites() -> None:
    """Another site may link here, and do nothing else. Reading a page never changes anything."""
    own, origin = f"http://{request.host}", request.origin
    reads = request.method in ("GET", "HEAD")
    foreign = request.headers.get("Sec-Fetch-Site") in ("same-site", "cross-site")
    followed_link = reads and request.headers.get("Sec-Fetch-Dest") == "document"
    if (origin != own and (origin or not reads)) or (foreign and not followed_link):
        abort(403, "Only mirsieve's own pages may ask for this.")


def _marked(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers["Cache-Control"] = "no-store"
    return response
