"""Reads what a report's page holds and shows, in the terms of `print --json` and `report --json`."""
from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from browser import Browser
from jobs import COMMTRAIL, Word, run

Item = dict[str, Any]


@dataclass
class Reported:
    trace: Path
    page: Path
    report: Item

    def printed(self, *options: Word) -> Item:
        listing: Item = json.loads(run(COMMTRAIL, "print", self.trace, "--json", *options, timeout=600).stdout)
        return listing


def reported(trace: Path, *options: Word, name: str = "page.html") -> Reported:
    page = trace.with_name(name)
    result = run("prlimit", "--nofile=1024", COMMTRAIL, "report", trace.name, "--html", page, "--json", *options,
                 cwd=trace.parent, timeout=600)
    assert page.stat().st_size <= 20e6
    return Reported(trace, page, json.loads(result.stdout))


def of_run(browser: Browser, expression: str, *args: Any) -> Any:
    """The expression may use `run`, `viewer`, `state`, `timeline` and `layout`."""
    return browser.value("(({viewer, viewer: {run, state}, timeline, timeline: {layout}}) => "
                         f"{expression})(commtrail)", *args)


def times_shown(browser: Browser) -> list[float]:
    times: list[float] = of_run(browser, "[state.from, state.to].map((time) => run.seconds(time))")
    return times


def panel(browser: Browser, name: str) -> list[str]:
    return browser.texts(f"#details dd[data-name='{name}']")


def place(browser: Browser, lane: int, seconds: float) -> tuple[float, float]:
    """Where the calls of that lane and time are in the window."""
    x, y = of_run(browser, "[layout.left + layout.x(args[1] * run.overview.ticksPerSecond), layout.middle(args[0])]",
                  lane, seconds)
    canvas = browser.box("#canvas")
    return canvas["x"] + x, canvas["y"] + y


def pixels(browser: Browser, colour: str) -> int:
    """How many in the lanes have that colour of the style sheet."""
    count: int = of_run(browser, """{
        const {data} = timeline.canvas.getContext('2d').getImageData(layout.left, 0, layout.width, layout.height);
        const {r, g, b} = d3.rgb(colour(args[0]));
        return data.filter((red, i) => i % 4 === 0 && red === r && data[i + 1] === g && data[i + 2] === b).length;
    }""", colour)
    return count


def require_calls_as_printed(browser: Browser, listing: Item, begin: float = 0, end: float = 1e9) -> int:
    """Compares all calls that begin between those times, and returns their number."""
    got = of_run(browser, """d3.range(run.lanesShown).flatMap((lane) => {
        const {calls, labels} = run;
        return d3.range(...calls.range(lane, ...args.map((time) => time * run.overview.ticksPerSecond)))
            .filter((i) => labels.name(calls.label[i]) !== 'Event')
            .map((i) => ({rank: run.ranks[lane], thread: run.threads[lane], function: labels.name(calls.label[i]),
                          time: run.seconds(calls.begin[i]), polls: calls.polls[i] || 0, events: calls.facts.of(i),
                          seconds: run.seconds(calls.polls[i] ? calls.busy[i] : calls.end[i] - calls.begin[i]),
                          path: labels.path(calls.label[i])}));
    })""", begin, end)
    got = [call for call in got if begin <= call["time"] <= end]
    expected = sorted((line for line in listing["calls"] if line["kind"] == "call" and begin <= line["time"] <= end),
                      key=lambda line: (line["rank"], line["thread"]))
    assert len(got) == len(expected) > 0
    for call, line in zip(got, expected):
        frames = listing["paths"][line["path"]] if "path" in line else []
        assert all(frame["site"] in text for frame, text in zip(frames, call.pop("path"), strict=True))
        assert call == {"polls": line.get("polls", 0),
                        **{key: line[key] for key in ("rank", "thread", "function", "events")},
                        **{key: pytest.approx(line[key], abs=2e-9) for key in ("time", "seconds")}}
    return len(got)


def require_sums_as_reported(browser: Browser, report: Item) -> None:
    """The page's single messages and waits add up to the report's matrix and waiting."""
    got = of_run(browser, """{
        const {messages, waits} = run;
        const [pairs, waited] = [{}, {}];
        messages.send.forEach((_, i) => {
            const key = `${run.ranks[messages.from[i]]} ${run.ranks[messages.to[i]]}`;
            const [count, bytes] = pairs[key] || [0, 0];
            pairs[key] = [count + 1, bytes + messages.envelope(i).bytes];
        });
        waits.call.forEach((call, i) => {
            const rank = run.ranks[run.calls.laneOf(call)];
            if (waits.kind(i) !== 'start or end of MPI')
                waited[rank] = (waited[rank] || 0) + run.seconds(waits.end[i] - waits.begin[i]);
        });
        return {pairs, waited};
    }""")
    assert got["pairs"] == {f"{row['from']} {row['to']}": [row["count"], row["bytes"]] for row in report["matrix"]}
    for row in report["ranks"]:
        assert got["waited"].get(str(row["rank"]), 0) == pytest.approx(row["waiting_seconds"], abs=1e-9)
