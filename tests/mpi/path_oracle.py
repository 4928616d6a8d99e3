"""Holds the call paths of a trace to libunwind's. Run as a program, it does so for any command."""
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Sequence

from archive import Archive
from jobs import Word, build, record

Call = tuple[str, ...]  # The function, then its frames.
# The tracer leaves out language bindings and the start of a thread. libc may have debug information.
PASSED_OVER = re.compile(r"libc\.so|libmpi\w*fort|libmpi_mpifh")


def logged_calls(log: Path) -> Counter[Call]:
    calls: Counter[Call] = Counter()
    for line, count in Counter(log.read_text().splitlines()).items():
        function, *frames = line.split()
        if len(frames) > 1 and frames[-1].startswith("+") and "libc.so" in frames[-2]:
            frames.pop()  # _start
        calls[(function, *(Path(frame).name for frame in frames if not PASSED_OVER.search(frame)))] += count
    return calls


def traced_calls(trace: Archive, rank: int, functions: set[str]) -> Counter[Call]:
    program = trace.of("PROGRAM_BEGIN", rank=rank)[0].text("Name")
    calls: Counter[Call] = Counter()
    for enter in trace.of("ENTER", rank=rank):
        if enter.call in functions:
            places = [place.removeprefix(program) for _, place in trace.path(enter, whole_names=True)]
            calls[(enter.call, *(Path(place[:-2]).name for place in places
                                 if place.endswith(":0") and not PASSED_OVER.search(place)))] += 1
    return calls


def compare(folder: Path, ranks: int, program: Sequence[Word]) -> tuple[Counter[Call], Counter[Call]]:
    """The calls as the trace has them, and as libunwind saw them. The program must have no debug information."""
    logger = build("libunwind_log.c", "-shared", "-fPIC", "-lunwind", name="libunwind_log.so")
    record(folder / "t", ranks, "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {logger}" exec "$@"', "sh", *program,
           env={"PATH_LOG": str(folder / "log")}, timeout=900)
    trace = Archive(folder / "t", verify=False)
    traced: Counter[Call] = Counter()
    logged: Counter[Call] = Counter()
    for begin in trace.of("PROGRAM_BEGIN"):
        of_rank = logged_calls(folder / f"log.{begin['ProcessId']}")
        logged += of_rank
        traced += traced_calls(trace, begin.rank, {call[0] for call in of_rank})
    return traced, logged


def without_tail_calls(traced: Counter[Call], logged: Counter[Call]) -> Counter[Call]:
    """libunwind cannot see a function that has jumped to MPI."""
    calls: Counter[Call] = Counter()
    for call, count in traced.items():
        shorter = ((call[0], *call[1 + jumps:]) for jumps in range(4))
        calls[next((each for each in shorter if each in logged), call)] += count
    return calls


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = compare(Path(scratch), 2, sys.argv[1:])
    wrong = without_tail_calls(ours, theirs) - theirs
    print(f"{theirs.total()} calls on {len(theirs)} paths; {(ours - theirs).total() - wrong.total()} have tail calls, "
          f"and {wrong.total()} differ", *wrong, sep="\n")
    sys.exit(1 if wrong or ours.total() != theirs.total() else 0)
