"""What call paths and samples cost, and how right the sampled shares are. Runs take turns; figures are medians."""
from __future__ import annotations

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Sequence

from archive import Archive
from jobs import COMMTRAIL, SOURCE, Word, build, mpiexec, record, run

BARE: list[Word] = []
TRACED: list[Word] = [COMMTRAIL, "run"]
UNSAMPLED: list[Word] = [*TRACED, "--sample-rate", 0]


def figures(before: Sequence[Word], words: Sequence[Word]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        result = run(*before, *mpiexec(2), build(SOURCE / "tests/bench/paths.c", "-O2"), *words, cwd=Path(folder))
    return [float(word) for word in result.stdout.partition("result ")[2].split()]


def added(tool: Sequence[Word], base: Sequence[Word], words: Sequence[Word], rounds: int) -> list[float]:
    pairs = [zip(figures(tool, words), figures(base, words)) for _ in range(rounds)]
    return [statistics.median(ours - theirs for ours, theirs in column) for column in zip(*pairs)]


def share_of_larger_part() -> float:
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder) / "t", 1, build("states.c", "-pthread"), "shares", 100, 1000)
        trace = Archive(Path(folder) / "t")
    larger, smaller = (trace.sampled_seconds("Running", name) for name in ("larger_part", "smaller_part"))
    return 100 * larger / (larger + smaller)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    for name, frames in (("depth", 3), ("depth", 10), ("depth", 30), ("depth", 100), ("callers", 256)):
        print(f"{name} {frames}: {added(TRACED, BARE, [name, frames, 2_560_000], rounds)[0]:.1f} ns a call", flush=True)
    lost, memory_kib = added(TRACED, UNSAMPLED, ["gaps", 0, 2], rounds)
    print(f"sampling: {lost:.2f}% of the time, and {memory_kib / 1024:.1f} MiB")
    print(f"a function with 70% of a loop of the sampling period, over 10 s: {share_of_larger_part():.1f}%")


if __name__ == "__main__":
    main()
