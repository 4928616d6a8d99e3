"""What tracing adds to MPI calls and to a process, beside EZTrace, both with their default settings.

Bare, EZTrace and Commtrail runs take turns, and each figure is the median over rounds of the difference to the bare
run of the same round.
"""
from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from jobs import COMMTRAIL, MPI, SOURCE, Word, build, mpiexec, run

HERE = SOURCE / "tests/bench"


@dataclass
class Pattern:
    name: str
    calls: int
    ranks: int = 2
    binding: str = ""
    options: Sequence[Word] = ()

    def program(self) -> Path:
        if self.binding:
            return build(HERE / "calls.F90", "-O2", f"-DBINDING={self.binding}", name=f"calls-{self.binding}")
        return build(HERE / "calls.c", "-O2", "-pthread")


PATTERNS = [
    Pattern("null-send", 5_000_000), Pattern("requests", 3_000_000), Pattern("changing", 3_000_000),
    Pattern("ping-pong", 1_000_000), Pattern("allreduce", 1_000_000), Pattern("iprobe", 5_000_000),
    Pattern("iallreduce", 500_000), Pattern("alltoallv", 500_000), Pattern("long-waitall", 1_000_000),
    Pattern("dup-free", 40_000), Pattern("put-flush", 2_000_000), Pattern("write-at", 300_000),
    Pattern("two-threads", 3_000_000, ranks=1), Pattern("region", 5_000_000),
    Pattern("deep-send", 2_000_000, options=("--call-depth", 10)),
    Pattern("use-mpi", 5_000_000, binding="mpi"), Pattern("use-mpi_f08", 5_000_000, binding="mpi_f08"),
]


class Sample(NamedTuple):
    calls: int
    loop: float
    process: float
    memory_kib: int


def sample(tool: str, pattern: Pattern, calls: int) -> Sample | None:
    """None if EZTrace fails on the pattern."""
    launcher = [*mpiexec(pattern.ranks), *(["--bind-to", "none"] if pattern.ranks == 1 else [])]
    commands: dict[str, list[Word]] = {"bare": launcher, "eztrace": [*launcher, "eztrace", "-t", MPI],
                                       "commtrail": [COMMTRAIL, "run", *pattern.options, *launcher]}
    command = [*commands[tool], pattern.program(), pattern.name, calls]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        result = run(*command, cwd=Path(folder), status=None if tool == "eztrace" else 0, timeout=600)
        elapsed = time.perf_counter() - start
    if result.returncode != 0:
        return None
    words = result.stdout.partition("result ")[2].split()
    return Sample(int(words[0]), float(words[1]), elapsed, int(words[2]))


def compare(pattern: Pattern, calls: int, rounds: int) -> Callable[[str, Callable[[Sample], float]], float]:
    """Runs the rounds, and returns a function that gives what a tool adds to a figure."""
    samples = [{tool: sample(tool, pattern, calls) for tool in ("bare", "eztrace", "commtrail")} for _ in range(rounds)]

    def added(tool: str, figure: Callable[[Sample], float]) -> float:
        pairs = [(each[tool], each["bare"]) for each in samples]
        return statistics.median([figure(a) - figure(b) for a, b in pairs if a and b] or [float("nan")])
    return added


def report_calls(pattern: Pattern, scale: float, rounds: int) -> None:
    added = compare(pattern, int(pattern.calls * scale), rounds)
    row = f"{pattern.name:14}"
    for figure in (lambda each: 1e9 * each.loop / each.calls, lambda each: 1e9 * each.process / each.calls):
        ours, theirs = added("commtrail", figure), added("eztrace", figure)
        row += f"{ours:11.1f}{theirs:9.1f}" + (f"{ours / theirs:7.2f}" if theirs > 5 else f"{'':7}")
    print(row, flush=True)


def report_process(rounds: int) -> None:
    added = compare(PATTERNS[0], 0, 5 * rounds)
    print(f"empty program: {added('commtrail', lambda each: 1e3 * each.process):+.1f} ms "
          f"(EZTrace {added('eztrace', lambda each: 1e3 * each.process):+.1f} ms)")
    for calls in (2_000_000, 20_000_000):
        added = compare(PATTERNS[0], calls, 1)
        print(f"peak memory at {calls:,} calls: {added('commtrail', lambda each: each.memory_kib / 1024):+.1f} MiB "
              f"(EZTrace {added('eztrace', lambda each: each.memory_kib / 1024):+.1f} MiB)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="those of calls.c, or 'process' (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of calls")
    options = parser.parse_args()
    print(f"{MPI}: added ns per call\n{'':14}{'in the loop':>27}{'whole process':>27}")
    print(f"{'':14}" + f"{'Commtrail':>11}{'EZTrace':>9}{'ratio':>7}" * 2)
    for pattern in PATTERNS:
        if pattern.name in options.patterns or not options.patterns:
            report_calls(pattern, options.scale, options.rounds)
    if "process" in options.patterns or not options.patterns:
        report_process(options.rounds)


if __name__ == "__main__":
    main()
