"""The report's page for traces that are too large for the quick tests: `make check-large-pages`."""
from __future__ import annotations

from typing import Iterator

import pytest

from browser import BROWSERS, Browser
from jobs import BUILD, run
from viewer import (Reported, of_run, panel, pixels, reported, require_calls_as_printed, require_sums_as_reported,
                    times_shown)


@pytest.fixture(params=BROWSERS)
def browser(request: pytest.FixtureRequest) -> Iterator[Browser]:
    with BROWSERS[request.param]() as opened:
        yield opened


def imagine(folders: pytest.TempPathFactory, pattern: str, ranks: int, events: int) -> Reported:
    trace = folders.mktemp(pattern) / "trace"
    run(BUILD / "make-trace", pattern, ranks, events, trace, timeout=600)
    return reported(trace)


@pytest.fixture(scope="module")
def long(tmp_path_factory: pytest.TempPathFactory) -> Reported:
    return imagine(tmp_path_factory, "pairs", 4, 6_000_000)


@pytest.fixture(scope="module")
def wide(tmp_path_factory: pytest.TempPathFactory) -> Reported:
    return imagine(tmp_path_factory, "halo", 4096, 2_000_000)


@pytest.fixture(scope="module")
def too_long(tmp_path_factory: pytest.TempPathFactory) -> Reported:
    return imagine(tmp_path_factory, "pairs", 4, 15_000_000)


def compare_view(browser: Browser, made: Reported) -> None:
    begin, end = times_shown(browser)
    require_calls_as_printed(browser, made.printed("--from", f"{begin:.9f}", "--to", f"{end:.9f}"), begin, end)


def test_two_million_calls_are_there_in_full(browser: Browser, long: Reported) -> None:
    browser.open(long.page, "#time=12.5000501,12.5010501")
    assert of_run(browser, "[run.calls.begin.length, run.detail.holes]") == [2_000_000, []]
    assert of_run(browser, "timeline.arrows.length") == 40
    compare_view(browser, long)
    require_sums_as_reported(browser, long.report)


def test_4096_ranks(browser: Browser, wide: Reported) -> None:
    assert (len(wide.report["ranks"]), len(wide.report["matrix"]), wide.report["flaws"]) == (4096, 4 * 4096, [])
    browser.open(wide.page)
    assert "Aggregated" in browser.texts("#aggregates")[0]
    assert "16 × 16 ranks" in browser.texts("#matrix-note")[0]
    require_sums_as_reported(browser, wide.report)
    browser.click("#findings a")
    assert pixels(browser, "waiting") > 0
    assert panel(browser, "Partner") != []
    browser.open(wide.page, "#time=0.0005,0.000505")
    compare_view(browser, wide)


def test_more_calls_are_thinned_evenly(browser: Browser, too_long: Reported) -> None:
    browser.open(too_long.page)
    assert "cannot hold all 5,000,000 calls" in browser.texts("#aggregates")[0]
    eighths = of_run(browser, """d3.range(8).map((part) => run.messages.sent.filter(
        (time) => Math.floor(8 * (time - run.begin) / (run.end - run.begin)) === part).length)""")
    assert 100_000 < min(eighths) > 0.95 * max(eighths)
    begin, end = of_run(browser, "run.detail.holes[100].map((time) => run.seconds(time))")
    browser.open(too_long.page, f"#time={(begin + end) / 2},{(begin + end) / 2 + 0.001}")
    browser.click("#to-detail")
    assert "Hatched" not in browser.texts("#aggregates")[0]
    compare_view(browser, too_long)
