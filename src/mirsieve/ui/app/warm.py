"""Imported by the process of which workers are copies, so that each of them starts warm."""

import signal
from contextlib import suppress

from mirsieve.ui.app.workers import warm_up

signal.signal(signal.SIGINT, signal.SIG_IGN)
with suppress(Exception):  # a worker tries again, and says what is wrong
    warm_up()
