"""Times commtrail print, check and export against otf2-print: listing.py [PATTERN:RANKS:EVENTS | TRACE]..."""
from __future__ import annotations

import statistics
from pathlib import Path

from jobs import COMMTRAIL, Word
from report import ROUNDS, measure, on_each_trace

USUAL = ["pairs:2:1e5", "pairs:2:2e6", "collectives:16:2e6", "halo:64:2e6", "halo:4096:2e6"]


def compare(name: str, trace: Path, export: Path) -> None:
    few_files: list[Word] = ["prlimit", "--nofile=1024", COMMTRAIL]
    # It holds a descriptor for each rank.
    peer: list[Word] = ["prlimit", "--nofile=8192", "otf2-print", trace / "traces.otf2"]
    commands: dict[str, list[Word]] = {
        "otf2-print": peer,
        "otf2-print --silent": [*peer[:-1], "--silent", peer[-1]],
        "print": [*few_files, "print", trace],
        "print --json": [*few_files, "print", trace, "--json"],
        "check": [*few_files, "check", trace],
        "export": [*few_files, "export", trace, "-o", export],
    }
    rounds = [[measure(command) for command in commands.values()] for _ in range(ROUNDS)]
    print(f"{name}, export {export.stat().st_size / 1e6:.0f} MB")
    for title, runs in zip(commands, zip(*rounds)):
        wall, cpu, peak = (statistics.median(figure) for figure in zip(*runs))
        print(f"  {title:20} {wall:7.3f} s {cpu:7.3f} s of CPU {peak:6.0f} MB", flush=True)


if __name__ == "__main__":
    on_each_trace(USUAL, compare, "trace.json")
