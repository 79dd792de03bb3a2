"""Starting the server, and opening a browser on it."""

import logging
import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from werkzeug.serving import make_server

import mirsieve as ms
from mirsieve.core.errors import InputError
from mirsieve.ui.app.guards import LOOPBACK, Guard
from mirsieve.ui.app.reading import READING
from mirsieve.ui.app.site import make_site
from mirsieve.ui.app.studies import CHANGING
from mirsieve.ui.app.uploads import discard_abandoned
from mirsieve.ui.app.workers import give_back, take_worker

_USUAL_PORT = 8421


def serve(
    folder: Path, port: int | None, *, browser: bool, announce: Callable[[str], None]
) -> None:
    """Serve until Ctrl-C ends the process. ``announce`` is given the address, with its token."""
    with _listening(port) as listener:
        _enter(folder)
        port = listener.getsockname()[1]
        guard = Guard(port)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log would hold ids and tokens
        server = make_server(LOOPBACK, port, make_site(guard), threaded=True, fd=listener.fileno())
    announce(guard.address())
    if browser:
        address = guard.address_for_one_visit()
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    threading.Thread(target=get_ready, daemon=True).start()
    server.serve_forever()
    with CHANGING:  # no study is half written
        os._exit(0)  # the workers end with this process, and leave their runs marked as lost


def get_ready() -> None:
    """Load the readers and start the workers, while the user is still choosing files."""
    discard_abandoned()
    with READING:
        _ = ms.inspect
    give_back(take_worker())


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, _USUAL_PORT))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} is taken, or cannot be used. Choose another with `port=`, or leave "
            "that out for a free one."
        ) from error


def _enter(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.chdir(folder)
    except OSError as error:
        raise InputError(
            f"Cannot keep studies in {folder}: {error.strerror}. Choose another `folder=`."
        ) from error
