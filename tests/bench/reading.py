"""Times the commands that read a trace: reading.py report|listing|status [PATTERN:RANKS:EVENTS | TRACE]..."""
from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from jobs import BUILD, COMMTRAIL, Word, run

ROUNDS = int(os.environ.get("ROUNDS", "3"))
OURS: list[Word] = ["prlimit", "--nofile=1024", COMMTRAIL]
Commands = dict[str, list[Word]]


def otf2_print(trace: Path, *options: str) -> Commands:
    """It holds a descriptor and a chunk for each rank, and so is left out where there are very many."""
    if not 0 < len(list(trace.glob("traces/*.evt"))) < 8000:
        return {}
    return {" ".join(["otf2-print", *options]):
            ["prlimit", "--nofile=8192", "otf2-print", *options, trace / "traces.otf2"]}


def report(trace: Path, scratch: Path) -> Commands:
    return {**otf2_print(trace, "--silent"),
            "report": [*OURS, "report", trace],
            "report --json": [*OURS, "report", trace, "--json"],
            "report --html": [*OURS, "report", trace, "--html", scratch / "page.html"],
            "diff": [*OURS, "diff", trace, trace]}


def listing(trace: Path, scratch: Path) -> Commands:
    return {**otf2_print(trace),
            "print": [*OURS, "print", trace],
            "print --json": [*OURS, "print", trace, "--json"],
            "check": [*OURS, "check", trace],
            "export .json": [*OURS, "export", trace, "-o", scratch / "export.json"],
            "export .dat": [*OURS, "export", trace, "-o", scratch / "export.dat"]}


def status(trace: Path, _: Path) -> Commands:
    return {"status": [*OURS, "status", trace], "status --json": [*OURS, "status", trace, "--json"]}


class Suite(NamedTuple):
    commands: Callable[[Path, Path], Commands]
    maker: str
    traces: list[str]
    exit_status: int = 0


def at_two_sizes(events: str) -> list[str]:
    """Each pattern on 512 ranks, and then with ten times the ranks."""
    return [f"{pattern}:{ranks}:{events}" for pattern in ("halo", "dense", "farm", "locks", "shuffled")
            for ranks in (512, 5120)]


SUITES = {
    "report": Suite(report, "make-trace", ["pairs:2:1e5", "pairs:2:1e7", "collectives:16:1e7", "halo:64:1e7",
                                           "halo:64:1e8", *at_two_sizes("1e7"), "halo:4096:1e8", "dense:4096:1e8",
                                           "halo:40960:1e7", "sites:2:4e5", "regions:2:1.6e6"]),
    "listing": Suite(listing, "make-trace", ["pairs:2:1e5", "pairs:2:2e6", "pairs:2:2e7", "collectives:16:2e6",
                                             *at_two_sizes("2e6")]),
    "status": Suite(status, "make-journals", ["ring:4:5e7", "ring:4:5e8", "ring:1000:3e6", "ring:1000:3e7",
                                              "ring:10000:3e7", "wildcard:10000:3e8"], exit_status=1),
}


def measure(command: Sequence[Word], exit_status: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and peak MB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, ending, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ending) in (0, exit_status), command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def compare(suite: Suite, name: str, scratch: Path) -> None:
    trace = Path(name)
    if not trace.is_dir():
        trace = scratch / "trace"
        run(BUILD / suite.maker, *name.split(":"), trace, timeout=900)
    commands = suite.commands(trace, scratch)
    rounds = [[measure(command, suite.exit_status) for command in commands.values()] for _ in range(ROUNDS)]
    medians = [[statistics.median(figure) for figure in zip(*runs)] for runs in zip(*rounds)]
    print(name, *(f"{file.name} {file.stat().st_size / 1e6:.1f} MB" for file in sorted(scratch.glob("*.*"))), sep=", ")
    for title, (wall, cpu, peak) in zip(commands, medians):
        print(f"  {title:20} {wall:7.3f} s {wall / medians[0][0]:5.2f} x {cpu:7.3f} s of CPU {peak:6.0f} MB",
              flush=True)


if __name__ == "__main__":
    chosen = SUITES[sys.argv[1]]
    for each in sys.argv[2:] or chosen.traces:
        with tempfile.TemporaryDirectory() as folder:
            compare(chosen, each, Path(folder))
