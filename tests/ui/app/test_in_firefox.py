"""The main path in Firefox, driven through Marionette: JSON over a socket, led by its length."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {
    "marionette.port": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
}
PATIENCE = 120  # seconds
pytestmark = pytest.mark.skipif(FIREFOX is None, reason="firefox is not on PATH")


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.ask("NewSession")
        self.ask("SetTimeouts", implicit=PATIENCE * 1000)

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return result.get("value")

    def do(self, command, selector, **parameters):
        """On the first element that matches, once there is one."""
        (element,) = self.ask("FindElement", using="css selector", value=selector).values()
        return self.ask(command, id=element, **parameters)

    def text(self, selector):
        return self.do("GetElementText", selector)


@pytest.fixture
def firefox(tmp_path):
    profile = tmp_path / "profile"
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    words = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port, deadline = None, time.monotonic() + PATIENCE
            while port is None:
                assert time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
                with suppress(OSError, ValueError):
                    port = int((profile / "MarionetteActivePort").read_text())
            with (
                socket.create_connection(("127.0.0.1", port)) as line,
                line.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()


def test_from_files_to_a_report(firefox, server, files):
    firefox.ask("Navigate", url=server.address)
    for shelf, path in zip(("expression", "samples"), files, strict=True):
        firefox.do("ElementSendKeys", f"[data-shelf={shelf}] input", text=str(path))
    firefox.do("ElementSendKeys", "[name=title]", text="firefox")
    firefox.do("ElementClick", "button.primary")
    firefox.do("ElementClick", "main:not([inert]) #option-label [value='\"diagnosis\"']")
    assert "diagnosis" in firefox.text(".proposals [aria-pressed=true]")
    firefox.do("ElementSendKeys", "#option-max_size", text="3")
    firefox.do("ElementClick", "#start")
    firefox.do("ElementClick", "#asked-grade button")
    assert "Out of date" in firefox.text("#editor:not([aria-busy]) #outdated")
    firefox.do("ElementClick", "#start")
    firefox.do("ElementClick", "#latest a.strong[href*='2-fit']")
    assert "tumour from normal" in firefox.text("#report .verdict")
    assert "max_size = 3" in (server.folder / "firefox/2-fit/choices.toml").read_text()
