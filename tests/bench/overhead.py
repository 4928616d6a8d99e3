"""What tracing adds to MPI calls and to a process, beside EZTrace, both with their default settings.

Bare, EZTrace and Commtrail runs take turns, and each figure is the median over rounds of the difference to the bare
run of the same round.
"""
from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from jobs import BUILD, COMMTRAIL, MPI, PRELOAD, SOURCE, Word, build, mpiexec, run

HERE = SOURCE / "tests/bench"
TOOLS = ["bare", "eztrace", "commtrail"]


def in_c() -> list[Word]:
    return [build(HERE / "calls.c", "-O2", "-pthread")]


def in_cxx() -> list[Word]:
    return [build(HERE / "calls.cpp", "-O2", name="calls-cxx")]


def in_fortran(*flags: str) -> Callable[[], list[Word]]:
    return lambda: [build(HERE / "calls.F90", "-O2", *flags, name="calls-fortran" + "".join(flags))]


def in_python() -> list[Word]:
    return [sys.executable, HERE / "calls.py"]


@dataclass
class Pattern:
    name: str
    calls: int
    ranks: int = 2
    program: Callable[[], list[Word]] = in_c
    options: Sequence[Word] = ()


PATTERNS = [
    Pattern("null-send", 5_000_000), Pattern("requests", 3_000_000), Pattern("changing", 3_000_000),
    Pattern("ping-pong", 1_000_000), Pattern("allreduce", 1_000_000), Pattern("iprobe", 5_000_000),
    Pattern("persistent", 500_000), Pattern("long-waitall", 1_000_100), Pattern("typed-send", 2_000_000),
    Pattern("halo", 1_300_000), Pattern("iallreduce", 500_000), Pattern("alltoallv", 500_000),
    Pattern("dup-free", 40_000), Pattern("split-free", 40_000),
    Pattern("put-flush", 2_000_000), Pattern("get-fence", 300_000), Pattern("write-at", 300_000),
    Pattern("two-threads", 3_000_000, ranks=1), Pattern("deep-send", 2_000_000, options=("--call-depth", 10)),
    Pattern("region", 5_000_000), Pattern("counter", 5_000_000), Pattern("scoped-send", 3_000_000, program=in_cxx),
    Pattern("mpif.h", 5_000_000, program=in_fortran()),
    Pattern("use-mpi", 5_000_000, program=in_fortran("-DBINDING=mpi")),
    Pattern("use-mpi_f08", 5_000_000, program=in_fortran("-DBINDING=mpi_f08")),
    # Debian's mpi4py is built for Open MPI.
    *([Pattern("python", 2_000_000, program=in_python)] if MPI == "openmpi" else []),
]
# They leave few records, none on the main thread, or none that repeat soon.
NOT_CONVERTED = ("iprobe", "two-threads", "counter", "long-waitall")


class Sample(NamedTuple):
    calls: int
    loop: float
    process: float
    memory_kib: int
    stored_bytes: float


def sample(tool: str, pattern: Pattern, calls: int) -> Sample | None:
    """None if EZTrace fails on the pattern."""
    launcher = [*mpiexec(pattern.ranks), *(["--bind-to", "none"] if pattern.ranks == 1 else [])]
    commands: dict[str, list[Word]] = {"bare": launcher, "eztrace": [*launcher, "eztrace", "-t", MPI],
                                       "commtrail": [COMMTRAIL, "run", *pattern.options, *launcher]}
    command = [*commands[tool], *pattern.program(), pattern.name, calls]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        result = run(*command, cwd=Path(folder), status=None if tool == "eztrace" else 0, timeout=600)
        elapsed = time.perf_counter() - start
        stored = sum(file.stat().st_size for file in Path(folder).rglob("*.evt"))
    if result.returncode != 0:
        return None
    words = result.stdout.partition("result ")[2].split()
    return Sample(int(words[0]), float(words[1]), elapsed, int(words[2]), stored / pattern.ranks)


def compare(pattern: Pattern, calls: int, rounds: int) -> Callable[[str, Callable[[Sample], float]], float]:
    """Runs the rounds, and returns a function that gives what a tool adds to a figure."""
    # The order turns, since a run gains from the memory that the one before has just freed.
    samples = [{tool: sample(tool, pattern, calls) for tool in (TOOLS[::-1] if turn % 2 else TOOLS)}
               for turn in range(rounds)]

    def added(tool: str, figure: Callable[[Sample], float]) -> float:
        pairs = [(each[tool], each["bare"]) for each in samples]
        return statistics.median([figure(a) - figure(b) for a, b in pairs if a and b] or [float("nan")])
    return added


def report_calls(patterns: list[Pattern], scale: float, rounds: int) -> None:
    print(f"{MPI}, {scale:g} times the usual calls, {rounds} rounds: added per call")
    print(f"{'':14}{'ns in the loop':>27}{'ns in the whole process':>27}{'bytes of events':>27}")
    print(f"{'':14}" + f"{'Commtrail':>11}{'EZTrace':>9}{'ratio':>7}" * 3)
    figures: list[Callable[[Sample], float]] = [lambda each: 1e9 * each.loop / each.calls,
                                                lambda each: 1e9 * each.process / each.calls,
                                                lambda each: each.stored_bytes / each.calls]
    for pattern in patterns:
        added = compare(pattern, int(pattern.calls * scale), rounds)
        row = f"{pattern.name:14}"
        for figure in figures:
            ours, theirs = added("commtrail", figure), added("eztrace", figure)
            row += f"{ours:11.1f}{theirs:9.1f}" + (f"{ours / theirs:7.2f}" if theirs > 5 else f"{'':7}")
        print(row, flush=True)


def report_conversion(patterns: list[Pattern], scale: float, rounds: int) -> None:
    print(f"{MPI}, {scale:g} times the usual calls: ns a call to convert, for a bare loop on libotf2, and their ratio")
    for pattern in patterns:
        calls = int(pattern.calls * scale)
        with tempfile.TemporaryDirectory() as folder:
            run(*mpiexec(2), "env", f"LD_PRELOAD={PRELOAD}", f"COMMTRAIL_OUTPUT={folder}/t", *in_c(), pattern.name,
                calls, "die", cwd=Path(folder), status=None, timeout=600)
            ours, bare = map(float, run(BUILD / "conversion", f"{folder}/t", rounds, timeout=600).stdout.split())
        print(f"{pattern.name:14}{1e9 * ours / calls:9.1f}{1e9 * bare / calls:9.1f}{ours / bare:7.2f}", flush=True)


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
    parser.add_argument("--scales", type=float, nargs="+", default=[0.01, 1, 10], help="multiply the number of calls")
    parser.add_argument("--mode", choices=["pack", "profile"], help="trace with this option")
    parser.add_argument("--conversion", action="store_true", help="time the conversion alone, in the core build")
    options = parser.parse_args()
    chosen = [replace(pattern, options=[*pattern.options, *([f"--{options.mode}"] if options.mode else [])])
              for pattern in PATTERNS if pattern.name in options.patterns or not options.patterns]
    if options.conversion:
        chosen = [pattern for pattern in chosen if pattern.program is in_c and pattern.name not in NOT_CONVERTED]
    for scale in options.scales if chosen else []:
        (report_conversion if options.conversion else report_calls)(chosen, scale, options.rounds)
    if "process" in options.patterns or not (options.patterns or options.conversion):
        report_process(options.rounds)


if __name__ == "__main__":
    main()
