"""commtrail report --html, in Chromium and Firefox. What depends on exact times uses an imagined job."""
from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

import pytest

from browser import BROWSERS, HEIGHT, WIDTH, Browser
from hangs import hanging, kill_job
from jobs import BUILD, COMMTRAIL, build, record, run
from viewer import (Reported, of_run, panel, pixels, place, reported, require_calls_as_printed,
                    require_sums_as_reported, times_shown)

pytestmark = pytest.mark.once
MARKUP = "</script><!--<b id=bold>&amp;\"'\\"


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request: pytest.FixtureRequest) -> Iterator[Browser]:
    with BROWSERS[request.param]() as opened:
        yield opened


@pytest.fixture(scope="module")
def real(tmp_path_factory: pytest.TempPathFactory) -> Reported:
    trace = tmp_path_factory.mktemp("real") / "<i>trace"
    record(trace, 4, build("viewed.c"), MARKUP)
    return reported(trace)


@pytest.fixture(scope="module")
def imagined(tmp_path_factory: pytest.TempPathFactory) -> Reported:
    """Ranks 0 and 1, and 2 and 3, play ping-pong every 100 us, with the number of the round as the tag."""
    trace = tmp_path_factory.mktemp("imagined") / "pairs"
    run(BUILD / "make-trace", "pairs", 4, 24_000, trace)
    return reported(trace)


@pytest.fixture(scope="module")
def hung(tmp_path_factory: pytest.TempPathFactory) -> Reported:
    trace = tmp_path_factory.mktemp("hung") / "trace"
    with hanging(trace, 2, "ring") as job:
        job.await_deadlock()
        kill_job(job.process)
    return reported(trace)


def search(browser: Browser, what: str, text: str) -> None:
    browser.value("(d3.select('#find-what').property('value', args[0]), "
                  "d3.select('#find-text').property('value', args[1]).node().focus())", what, text)
    browser.press("Enter")


def await_address(browser: Browser) -> str:
    browser.until("!commtrail.viewer.gestureTimer")
    address: str = browser.value("location.hash")
    return address


def test_a_real_run_is_there_in_full(browser: Browser, real: Reported) -> None:
    browser.open(real.page)
    listing = real.printed()
    require_calls_as_printed(browser, listing)
    require_sums_as_reported(browser, real.report)
    assert browser.texts("#findings a") == [finding["text"] for finding in real.report["findings"]]
    assert browser.value("d3.select('#status').property('hidden')")

    # The names stay text wherever they come, and nothing is fetched.
    assert browser.texts("#path") == ["<i>trace"]
    assert MARKUP in browser.texts("#sheet-regions td")
    for what, key, count in (("tag", "tag_name", 0), ("communicator", "comm", 0), ("function", "", 4 * 12)):
        search(browser, what, MARKUP)
        count += sum(line["kind"] == "call" and any(event.get(key) == MARKUP for event in line["events"])
                     for line in listing["calls"])
        assert browser.texts("#find-count")[0].endswith(f" of {count}")
        assert MARKUP in browser.texts("#selection")[0]
    assert re.fullmatch(r"loop, value \d+", panel(browser, "Value")[0])
    assert browser.texts("#bold, i") == []
    assert browser.value("performance.getEntriesByType('resource').length") == 0

    counter = of_run(browser, "run.tracks.find(({name}) => name === args[0]).series", MARKUP)
    assert [series["values"] for series in counter] == [[loop * rank for loop in range(12)] for rank in (1, 2, 3, 4)]
    assert sorted(browser.texts("#tree code")) == sorted(comm["uuid"] for comm in real.report["communicators"])
    assert re.search("intercommunicator of ranks (0-1 with ranks 2-3|2-3 with ranks 0-1)", browser.texts("#tree")[0])
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")

    means = browser.value("d3.selectAll('#flame-mean button').data().map((node) => [node.name, "
                          "commtrail.viewer.run.seconds(node.mean)])")
    assert len(means) > 2
    for name, mean in means[1:]:
        assert any(row["function"] == name and row["mean_seconds"] == pytest.approx(mean, rel=1e-3)
                   for row in real.report["call_tree"])

    # A steal goes from the victim to the thief, and a click on it tells both.
    time = next(line["time"] for line in listing["calls"] if line.get("function") == "dlb steal")
    browser.open(real.page, "#select=steal,0&section=timeline")
    assert float(panel(browser, "Start")[0].split()[0]) >= time
    browser.click("#show-messages")
    browser.click("#fit")
    browser.click("#deselect")
    browser.mouse(place(browser, 2, of_run(browser, "run.seconds(run.steals.time[0])")), "Down", "Up")
    assert [panel(browser, name) for name in ("Victim", "Thief", "Jobs")] == [["rank 3"], ["rank 1"], ["25"]]


def test_a_wait_leads_to_its_partner_its_origin_and_its_message(browser: Browser, imagined: Reported) -> None:
    calls = imagined.printed("--ranks", "0-1")["calls"]
    sends = {line["events"][0]["tag"]: line for line in calls if (line["rank"], line["function"]) == (0, "MPI_Send")}
    receive = next(line for line in calls[40:] if (line["rank"], line["function"]) == (1, "MPI_Recv")
                   and sends[line["events"][0]["tag"]]["time"] - line["time"] > 15e-6)
    tag, start = receive["events"][0]["tag"], receive["time"]
    send = sends[tag]
    browser.open(imagined.page, f"#time={start - 2e-5:.9f},{start + 5e-5:.9f}&section=timeline")
    assert browser.texts("#aggregates") == [""]
    assert pixels(browser, "waiting") > 0 == pixels(browser, "origin")
    browser.mouse(place(browser, 1, start + 5e-6), "Down", "Up")
    assert browser.texts("#selected") == ["MPI_Recv"]
    assert panel(browser, "Start") == [f"{start:.9f} s"]
    assert f"({receive['seconds']:.9f} s)" in panel(browser, "Duration")[0]
    assert panel(browser, "Call path") == [receive["site"]]
    assert re.fullmatch(f"from rank 0, tag {tag}, .*B\\)?, on MPI_COMM_WORLD", panel(browser, "Receive")[0])
    assert panel(browser, "Waiting") == [f"{(send['time'] - start) * 1e6:.1f} µs, late sender"]
    assert panel(browser, "Partner") == [f"rank 0: MPI_Send at {send['site']}"]
    assert pixels(browser, "origin") > 0 < pixels(browser, "partner")

    browser.click("dd[data-name=Origin] a")
    assert (browser.texts("#selected"), panel(browser, "Where")) == (["Outside MPI"], ["rank 0"])
    assert panel(browser, "Before") == [f"rank 0: MPI_Send at {send['site']}"]
    browser.send("Back", {})
    browser.until("d3.select('#selected').text() === 'MPI_Recv'")
    browser.click("dd[data-name=Partner] a")
    assert panel(browser, "Start") == [f"{send['time']:.9f} s"]

    ends = place(browser, 0, send["time"]), place(browser, 1, start + receive["seconds"])
    browser.mouse(((ends[0][0] + ends[1][0]) / 2, (ends[0][1] + ends[1][1]) / 2), "Down", "Up")
    assert (browser.texts("#selected"), panel(browser, "Where")) == (["Message"], ["rank 0 to rank 1"])
    assert panel(browser, "Envelope")[0].startswith(f"tag {tag}, ")

    # The address brings all that back.
    shown, selection = times_shown(browser), browser.texts("#selection")
    browser.open(imagined.page, await_address(browser))
    assert times_shown(browser) == pytest.approx(shown, abs=1e-9)
    assert browser.texts("#selection") == selection


def test_getting_around(browser: Browser, imagined: Reported) -> None:
    browser.open(imagined.page, "#time=x,&rows=9,1&select=call,1e9&finding=7")
    opening = times_shown(browser)
    assert "Aggregated" in browser.texts("#aggregates")[0]
    assert of_run(browser, "state.selected") is None

    browser.click("#section-links a[href='#section=timeline']")
    browser.press("+", "+", "Right")
    begin, end = times_shown(browser)
    assert end - begin == pytest.approx((opening[1] - opening[0]) / 4)
    assert (begin + end - sum(opening)) / 2 == pytest.approx((end - begin) / 5)
    assert await_address(browser).startswith("#time=")
    browser.click("#zoom-reset")
    assert times_shown(browser) == opening
    browser.send("Back", {})
    browser.until("commtrail.viewer.state.from !== commtrail.viewer.opening.from")
    assert times_shown(browser) == pytest.approx([begin, end], abs=1e-9)

    search(browser, "tag", "500")
    found = imagined.printed("--tag", 500)["calls"]
    for number, line in enumerate(found[:3], 1):
        assert browser.texts("#find-count") == [f"{number} of {len(found)}"]
        assert panel(browser, "Start") == [f"{line['time']:.9f} s"]
        browser.press("Enter")
    browser.press("Escape", "Up", "Up", "Up", "Down")
    assert panel(browser, "Where") == ["rank 1"]
    selected = of_run(browser, "state.selected.index")
    browser.press(".", ".", ",")
    assert of_run(browser, "state.selected.index") == selected + 1

    # A drag moves, Ctrl with the wheel zooms, and the tooltip follows what is then under the pointer.
    browser.open(imagined.page, "#time=0.05,0.051")
    browser.value("d3.select('#canvas').node().scrollIntoView({block: 'end'})")
    x, y = place(browser, 3, 0.0505)
    browser.mouse((x, y), "Down", (x - 100, y), "Up", (x, y))
    begin, end = times_shown(browser)
    assert begin == pytest.approx(0.05 + 100 / of_run(browser, "layout.width") * 0.001)
    browser.value("commtrail.viewer.move({from: 0, to: 0})")
    browser.settle()
    assert browser.texts("#tooltip") == [of_run(browser, "timeline.describe(layout.width / 2, layout.middle(3))")]
    tooltip = browser.box("#tooltip")
    assert 0 <= tooltip["top"] < tooltip["bottom"] <= HEIGHT and tooltip["right"] <= WIDTH
    browser.value("commtrail.viewer.move(commtrail.viewer.opening)")
    browser.wheel((x, y), -100, control=True)
    zoomed, scrolled = times_shown(browser), browser.value("scrollY")
    assert zoomed[1] - zoomed[0] < 0.8 * (opening[1] - opening[0])
    browser.wheel((x, y), 200)
    browser.until("scrollY > args[0]", scrolled)
    assert times_shown(browser) == zoomed


def test_findings_lead_to_their_instances(browser: Browser, tmp_path: Path) -> None:
    run(BUILD / "make-trace", "collectives", 4, 8000, tmp_path / "sums")
    sums = reported(tmp_path / "sums")
    findings = {finding["kind"]: (n, finding) for n, finding in enumerate(sums.report["findings"], 1)}
    browser.open(sums.page)
    for kind in ("transfer", "collective"):
        number, finding = findings[kind]
        browser.click(f"#findings li:nth-child({number}) a")
        begin, end = times_shown(browser)
        assert begin <= finding["from"] < finding["to"] <= end <= begin + 3 * (finding["to"] - finding["from"])
        assert browser.texts("#selected") == [finding["function"]]
        waiting = of_run(browser, "run.waits.of(state.selected.index).filter((i) => "
                         "run.seconds(run.waits.end[i]) > args[0] + 1e-9).length", finding["from"])
        assert waiting == (kind == "collective")

    browser.press("n")
    assert re.fullmatch(f"Finding {number}: \\d+ of \\d+, the costliest first", browser.texts("#find-count")[0])
    waits = []
    for _ in range(2):
        waits.append(of_run(browser, "run.waits.of(state.selected.index)"
                            ".map((i) => run.waits.end[i] - run.waits.begin[i])"))
        browser.press("n")
    assert waits[0] > waits[1] > [0]
    browser.open(sums.page, f"#finding-{number}")
    assert times_shown(browser) == [begin, end]


def test_iterations_tables_and_the_matrix(browser: Browser, imagined: Reported) -> None:
    browser.open(imagined.page)
    require_sums_as_reported(browser, imagined.report)

    # Each of the imagined sites comes again after 20 rounds.
    browser.click("#steps-chart")
    begin, end = times_shown(browser)
    assert end - begin == pytest.approx(20 * 100e-6, abs=40e-6)

    names = browser.texts("#sheet-functions td:first-child")
    for descending in (False, True):
        browser.click("#sheet-functions th:first-child button")
        assert browser.texts("#sheet-functions td:first-child") == sorted(names, reverse=descending)
    browser.click("#section-links a[href='#section=traffic']")
    matrix = browser.box("#matrix")
    browser.mouse((matrix["x"] + 45, matrix["y"] + 135))
    count = next(row["count"] for row in imagined.report["matrix"] if (row["from"], row["to"]) == (1, 0))
    assert re.fullmatch(f"rank 1 to rank 0\n.*; messages: {count:,}", browser.texts("#tooltip")[0])
    assert browser.texts("#matrix-ticks span")[0] == "0 B"


def test_ranks_keep_their_messages_with_the_others(browser: Browser, imagined: Reported) -> None:
    narrowed = reported(imagined.trace, "--ranks", "1", name="narrowed.html")
    browser.open(narrowed.page, "#select=message,0")
    require_calls_as_printed(browser, narrowed.printed("--ranks", "1"))
    require_sums_as_reported(browser, narrowed.report)
    assert panel(browser, "Sent by")[0].startswith("rank 0: MPI_Send at ")


def test_a_dead_job_begins_with_its_status(browser: Browser, hung: Reported) -> None:
    browser.open(hung.page)
    assert browser.texts("#status-text") == [run(COMMTRAIL, "status", hung.trace, status=1).stdout.rstrip()]
    browser.click("#last-calls a")
    last = [line for line in hung.printed("--ranks", "0")["calls"] if line["kind"] == "call"][-1]
    assert (browser.texts("#selected"), panel(browser, "Where")) == ([last["function"]], ["rank 0"])
    assert panel(browser, "Unfinished") != [] != panel(browser, "Awaited")
