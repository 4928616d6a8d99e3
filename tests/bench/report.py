"""Times commtrail report against otf2-print --silent, which only reads: report.py [PATTERN:RANKS:EVENTS | TRACE]..."""
from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Sequence

from jobs import BUILD, COMMTRAIL, Word, run

USUAL = ["pairs:2:1e5", "pairs:2:1e7", "collectives:16:1e7", "halo:64:1e7", "halo:4096:1e7", "halo:64:1e8",
         "halo:4096:1e8"]
ROUNDS = int(os.environ.get("ROUNDS", "3"))


def measure(command: Sequence[Word]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and peak MB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def compare(name: str, trace: Path, page: Path) -> None:
    few_files: list[Word] = ["prlimit", "--nofile=1024", COMMTRAIL]
    commands: dict[str, list[Word]] = {
        # It holds a descriptor for each rank.
        "otf2-print": ["prlimit", "--nofile=8192", "otf2-print", "--silent", trace / "traces.otf2"],
        "report": [*few_files, "report", trace],
        "report --html": [*few_files, "report", trace, "--html", page],
    }
    if not name.endswith("1e8"):
        commands["diff"] = [*few_files, "diff", trace, trace]
    rounds = [[measure(command) for command in commands.values()] for _ in range(ROUNDS)]
    medians = [[statistics.median(figure) for figure in zip(*runs)] for runs in zip(*rounds)]
    print(f"{name}, page {page.stat().st_size / 1e6:.1f} MB")
    for title, (wall, cpu, peak) in zip(commands, medians):
        print(f"  {title:14} {wall:7.3f} s {wall / medians[0][0]:5.2f} x {cpu:7.3f} s of CPU {peak:6.0f} MB")


def on_each_trace(usual: list[str], work: Callable[[str, Path, Path], None], output: str) -> None:
    for name in sys.argv[1:] or usual:
        with tempfile.TemporaryDirectory() as scratch:
            trace = Path(name)
            if not trace.is_dir():
                trace = Path(scratch, "trace")
                run(BUILD / "make-trace", *name.split(":"), trace, timeout=900)
            work(name, trace, Path(scratch, output))


if __name__ == "__main__":
    on_each_trace(USUAL, compare, "page.html")
