"""Opens local pages in the Chromium and the Firefox that are on the PATH, with no network.

Both take WebDriver's commands: Chromium through chromedriver, and Firefox through its own Marionette port.
"""
from __future__ import annotations

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

WIDTH, HEIGHT = 1280, 720
PATIENCE = 120
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                  "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage"]
FIREFOX_FLAGS = ["--headless", "--marionette", "--no-remote", "--offline"]
FIREFOX_SETTINGS = {
    "marionette.port": 0, "network.dns.disabled": True, "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False, "dom.push.connection.enabled": False, "app.normandy.enabled": False,
    "browser.region.network.url": "", "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False, "browser.newtabpage.enabled": False, "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False, "general.smoothScroll": False}
# The name of each command in Marionette, and in Selenium.
COMMANDS = {"Navigate": "get", "Back": "goBack", "Refresh": "refresh", "ExecuteAsyncScript": "w3cExecuteScriptAsync",
            "PerformActions": "actions", "TakeScreenshot": "screenshot", "Print": "printPage",
            "SetWindowRect": "setWindowRect", "SetTimeouts": "setTimeouts"}
KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "Control": "\ue009", "Left": "\ue012", "Up": "\ue013", "Right": "\ue014",
        "Down": "\ue015"}


class Browser:
    def __init__(self, send: Callable[[str, dict[str, Any]], Any]) -> None:
        self.send = send
        send("SetTimeouts", {"script": PATIENCE * 1000})
        self.resize(WIDTH, HEIGHT)

    def resize(self, width: int, height: int) -> None:
        """The size is that of the page, without the window's frame."""
        self.send("SetWindowRect", {"width": width, "height": height})
        inner = self.value("[innerWidth, innerHeight]")
        self.send("SetWindowRect", {"width": 2 * width - inner[0], "height": 2 * height - inner[1]})

    def value(self, expression: str, *args: Any) -> Any:
        """Of a JavaScript expression or promise, which may use `args`. It comes as JSON."""
        script = f"""const [args, done] = arguments;
            (async () => JSON.stringify({{value: await ({expression})}}))()
                .then(done, (error) => done(JSON.stringify({{error: String(error) + error.stack}})));"""
        result = json.loads(self.send("ExecuteAsyncScript", {"script": script, "args": [args], "sandbox": None}))
        assert "error" not in result, result["error"]
        return result.get("value")

    def until(self, expression: str, *args: Any) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.value(f"Boolean({expression})", *args):
            assert time.monotonic() < deadline, f"it never came true: {expression}"
            time.sleep(0.03)

    def settle(self) -> None:
        """Waits until the page has drawn what it was asked to, and checks that no script has failed."""
        assert self.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame("
                          "() => done(window.failures))))") == []

    def await_page(self) -> None:
        self.until("window.commtrail || document.querySelector('[role=alert]')")
        assert self.texts("[role=alert]") == []
        self.value("(window.failures = [], addEventListener('error', (event) => failures.push(event.message)))")
        self.settle()

    def open(self, page: Path, fragment: str = "") -> None:
        self.send("Navigate", {"url": "about:blank"})
        self.send("Navigate", {"url": page.as_uri() + fragment})
        self.await_page()

    def texts(self, selector: str) -> list[str]:
        found: list[str] = self.value("[...document.querySelectorAll(args[0])].map((e) => e.textContent)", selector)
        return found

    def box(self, selector: str) -> dict[str, float]:
        found: dict[str, float] = self.value("document.querySelector(args[0]).getBoundingClientRect()", selector)
        return found

    def act(self, *sources: dict[str, Any]) -> None:
        self.send("PerformActions", {"actions": [{"id": source["type"], **source} for source in sources]})
        self.settle()

    def mouse(self, *steps: tuple[float, float] | str) -> None:
        """A step is a place in the window, `Down` or `Up`."""
        self.act({"type": "pointer", "actions": [
            {"type": f"pointer{step}", "button": 0} if isinstance(step, str) else
            {"type": "pointerMove", "duration": 0, "x": round(step[0]), "y": round(step[1])} for step in steps]})

    def click(self, selector: str) -> None:
        box = self.value("((e) => (e.scrollIntoView({block: 'nearest'}), e.getClientRects()[0]))"
                         "(document.querySelector(args[0]))", selector)
        self.mouse((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), "Down", "Up")

    def press(self, *keys: str) -> None:
        self.act({"type": "key", "actions": [{"type": stroke, "value": KEYS.get(key, key)}
                                             for key in keys for stroke in ("keyDown", "keyUp")]})

    def wheel(self, place: tuple[float, float], down: int, control: bool = False) -> None:
        turn = {"type": "scroll", "x": round(place[0]), "y": round(place[1]), "deltaX": 0, "deltaY": down}
        held = [{"type": stroke, "value": KEYS["Control"]} if control else {"type": "pause"}
                for stroke in ("keyDown", "keyUp")]
        self.act({"type": "key", "actions": [held[0], {"type": "pause"}, held[1]]},
                 {"type": "wheel", "actions": [{"type": "pause"}, turn]})

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.send("TakeScreenshot", {"full": False})))


@contextmanager
def chromium() -> Iterator[Browser]:
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "these tests need chromium and chromedriver (Debian: chromium-driver)"
    options: Any = webdriver.ChromeOptions
    options = options()
    options.binary_location = program
    for flag in CHROMIUM_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(driver), options=options) as session:
        yield Browser(lambda name, parameters: session.execute(COMMANDS[name], dict(parameters))["value"])


class Marionette:
    """Each message is its length, a colon, and a JSON list."""

    def __init__(self, connection: socket.socket) -> None:
        self.stream = connection.makefile("rwb")
        self.receive()
        self.send("NewSession", {})

    def receive(self) -> Any:
        digits = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has closed the connection"
            digits += byte
        return json.loads(self.stream.read(int(digits)))

    def send(self, name: str, parameters: dict[str, Any]) -> Any:
        text = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(text), text))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return (result or {}).get("value")


@contextmanager
def firefox() -> Iterator[Browser]:
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "these tests need Firefox (Debian: firefox-esr)"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                                    for name, value in FIREFOX_SETTINGS.items()))
        process = subprocess.Popen([program, *FIREFOX_FLAGS, "--profile", profile], env={**os.environ, "HOME": profile},
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            port, deadline = Path(profile, "MarionetteActivePort"), time.monotonic() + PATIENCE
            while not (port.exists() and port.read_text().strip()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.05)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=2 * PATIENCE) as connection:
                yield Browser(Marionette(connection).send)
        finally:
            process.kill()
            process.wait()


BROWSERS = {"chromium": chromium, "firefox": firefox}
