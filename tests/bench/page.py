"""Measures how long the report's page takes to open and to redraw: page.py [PAGE...].

Without pages it makes two of 2 million calls, on 4 and on 4,096 ranks. Opening is from the start of the navigation to
the end of the first drawing. A redraw includes the rendering, which reading one pixel back forces.
"""
from __future__ import annotations

import statistics
import sys
import tempfile
from pathlib import Path

from browser import BROWSERS, Browser
from jobs import BUILD, run
from viewer import of_run, reported

OPENINGS = 3
REDRAWS = 9
ZOOMS = (1, 10, 100, 1000, 10_000)


def redraw_ms(browser: Browser, zoom: int, rows: int) -> float:
    times: list[float] = of_run(browser, """d3.range(args[2]).map((i) => {
        const {from, to} = viewer.opening;
        const start = from + (to - from) * (1 - 1 / args[0]) * (i + 1) / (args[2] + 1);
        viewer.set({...viewer.opening, from: start, to: start + (to - from) / args[0], bottom: args[1]});
        const before = performance.now();
        timeline.draw();
        timeline.canvas.getContext('2d').getImageData(0, 0, 1, 1);
        return performance.now() - before;
    })""", zoom, rows, REDRAWS)
    return statistics.median(times)


def measure(pages: list[Path]) -> None:
    for name, start in BROWSERS.items():
        with start() as browser:
            for page in pages:
                openings = []
                for _ in range(OPENINGS):
                    browser.open(page)
                    openings.append(browser.value("commtrail.openedMs") / 1000)
                calls, messages, rows = of_run(browser, "[run.calls.begin.length, run.messages.sent.length, run.rows]")
                print(f"{name}, {page.name}: {page.stat().st_size / 1e6:.1f} MB, {calls:,} calls, "
                      f"{messages:,} messages; opens in {statistics.median(openings):.2f} s")
                for shown in sorted({rows, min(rows, 32)}):
                    times = ", ".join(f"{redraw_ms(browser, zoom, shown):.0f} ms at {zoom}x" for zoom in ZOOMS)
                    print(f"    {shown} rows redraw in {times}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pages = [Path(word).resolve() for word in sys.argv[1:]]
        for ranks in () if pages else (4, 4096):
            trace = Path(scratch, f"pairs-{ranks}")
            run(BUILD / "make-trace", "pairs", ranks, 6_020_000, trace, timeout=600)
            pages.append(reported(trace, name=f"{trace.name}.html").page)
        measure(pages)


if __name__ == "__main__":
    main()
