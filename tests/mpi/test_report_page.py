"""commtrail report --html, in Chromium."""
from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Iterator

import pytest
from selenium.webdriver.common.action_chains import ActionChains

from browser import chromium, settle, show
from jobs import BUILD, COMMTRAIL, build, record, run

pytestmark = pytest.mark.once
MARKUP = "</script><!--<b id=bold>&amp;\"'\\"
COLOURS = {"waiting": [0xf0, 0xa0, 0x30], "path": [0xb0, 0x17, 0x3c]}
Actions: Any = ActionChains


@pytest.fixture(scope="module")
def browser() -> Iterator[Any]:
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def small(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("page")
    record(folder / "<i>trace", 2, build("delays.c"), "names", 0.2, MARKUP)
    result = run(COMMTRAIL, "report", "<i>trace", "--html", "page.html", "--json", cwd=folder)
    (folder / "report.json").write_text(result.stdout)
    return folder / "page.html"


def texts(browser: Any, selector: str) -> list[str]:
    found: list[str] = browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)
    return found


def click(browser: Any, selector: str) -> None:
    browser.find_element("css selector", selector).click()
    settle(browser)


def times_shown(browser: Any) -> tuple[float, float]:
    begin, end = re.findall(r"[\d.]+(?= s)", texts(browser, "#view")[0])
    return float(begin), float(end)


def pixels(browser: Any) -> list[int]:
    """How many there are of each of COLOURS, and of the dark grey of arrows."""
    counts: list[int] = browser.execute_script("""
        const canvas = document.getElementById("canvas");
        const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        const counts = [...arguments[0].map(() => 0), 0];
        for (let i = 0; i < data.length; i += 4) {
            arguments[0].forEach((rgb, n) => counts[n] += rgb.every((value, part) => value === data[i + part]));
            counts[counts.length - 1] += data[i + 3] > 100 && Math.max(data[i], data[i + 1], data[i + 2]) < 110;
        }
        return counts;""", list(COLOURS.values()))
    return counts


def test_names_stay_text_and_nothing_is_fetched(browser: Any, small: Path) -> None:
    show(browser, small)
    assert texts(browser, "#path") == ["<i>trace"]
    assert MARKUP in texts(browser, "#sheet-regions td")
    assert texts(browser, "#bold, i") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_tree_has_the_communicators_in_order_with_uuids(browser: Any, small: Path) -> None:
    show(browser, small)
    names = texts(browser, "#tree b")
    assert names[names.index("MPI_COMM_WORLD"):][:3] == ["MPI_COMM_WORLD", "└ " + MARKUP, "└ copy"]
    comms = json.loads(small.with_name("report.json").read_text())["communicators"]
    assert sorted(texts(browser, "#tree code")) == sorted(comm["uuid"] for comm in comms)


@pytest.mark.alone
def test_a_finding_leads_to_its_place(browser: Any, small: Path) -> None:
    show(browser, small)
    findings = json.loads(small.with_name("report.json").read_text())["findings"]
    assert texts(browser, "#findings a") == [finding["text"] for finding in findings]
    number, finding = next((n, each) for n, each in enumerate(findings, 1) if each["kind"] == "late_sender")
    waiting_before = pixels(browser)[0]
    click(browser, f"a[href='#finding-{number}']")
    begin, end = times_shown(browser)
    assert begin <= finding["from"] < finding["to"] <= end < begin + 2.5 * finding["seconds"]
    assert pixels(browser)[0] > 0 < waiting_before

    canvas = browser.find_element("id", "canvas")
    middle = ((finding["from"] + finding["to"]) / 2 - begin) / (end - begin) - 0.5
    Actions(browser).move_to_element_with_offset(canvas, int(middle * canvas.size["width"]), -20).perform()
    assert re.search(r"MPI_Recv at \w+ \(delays.c:", texts(browser, "#tooltip")[0])
    assert MARKUP in texts(browser, "#tooltip")[0]


def test_timeline_zooms_and_draws_arrows_and_the_path(browser: Any, small: Path) -> None:
    show(browser, small)
    _, path, dark = pixels(browser)
    click(browser, "#show-messages")
    assert pixels(browser)[2] < dark
    click(browser, "#show-path")
    assert pixels(browser)[1] == 0 < path
    begin, end = times_shown(browser)
    click(browser, "#zoom-in")
    closer = times_shown(browser)
    assert closer[1] - closer[0] == pytest.approx((end - begin) / 2, rel=0.02)
    Actions(browser).drag_and_drop_by_offset(browser.find_element("id", "canvas"), -100, 0).perform()
    settle(browser)
    assert times_shown(browser)[0] > closer[0]
    assert texts(browser, "#aggregates") == [""]


def test_tables_sort_and_the_matrix_tells_its_cells(browser: Any, small: Path) -> None:
    show(browser, small)
    names = texts(browser, "#sheet-functions td:first-child")
    for descending in (False, True):
        click(browser, "#sheet-functions th:first-child button")
        assert texts(browser, "#sheet-functions td:first-child") == sorted(names, reverse=descending)
    matrix = browser.find_element("id", "matrix")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", matrix)
    Actions(browser).move_to_element_with_offset(matrix, -90, 90).perform()
    assert texts(browser, "#tooltip") == ["rank 1 to rank 0\n8 B; messages: 1"]


def test_4096_ranks_fit_few_descriptors_and_a_small_page(browser: Any, tmp_path: Path) -> None:
    run(BUILD / "make-trace", "halo", 4096, 1e6, tmp_path / "wide")
    page = tmp_path / "page.html"
    result = run("prlimit", "--nofile=1024", COMMTRAIL, "report", tmp_path / "wide", "--html", page, "--json")
    got = json.loads(result.stdout)
    assert (len(got["ranks"]), len(got["matrix"]), got["flaws"]) == (4096, 4 * 4096, [])
    assert page.stat().st_size < 20e6
    show(browser, page)
    assert "Aggregated" in texts(browser, "#aggregates")[0]
    assert "--from" in texts(browser, "#aggregates")[0]
    assert "16 × 16 ranks" in texts(browser, "#matrix-note")[0]
    click(browser, "#findings a")
    assert pixels(browser)[0] > 0
