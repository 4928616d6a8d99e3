"""Opens pages in the Chromium that is on the PATH, with no network."""
from __future__ import annotations

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1200,1000"]


@contextmanager
def chromium() -> Iterator[Any]:
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "these tests need chromium and chromedriver (Debian: chromium-driver)"
    options: Any = webdriver.ChromeOptions
    options = options()
    options.binary_location = program
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(service=Service(driver), options=options) as browser:
        yield browser


def settle(browser: Any) -> None:
    """Waits until the page has drawn what it was asked to, and checks that it had nothing to complain of."""
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def show(browser: Any, page: Path) -> None:
    browser.get(page.as_uri())
    settle(browser)
