"""Measures the replayer on 2 ranks. Name the parts to run, or none for all: loops, or programs such as lammps."""
from __future__ import annotations

import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Optional

from jobs import COMMTRAIL, MPI, Word, build, mpiexec, record, run
from replays import results, traced_replay, traffic

RUNS = 9
Program = Optional[list[Word]]


def loops(folder: Path) -> None:
    """What a flat-out replay adds to each call of a hand-written loop, and what it costs to prepare."""
    program = build(Path(__file__).with_name("replay_loop.c"), "-O2")
    print("pattern      rounds  loop ns/call  replay ns/call  added (least..most)  preparation ns/call  peak MiB")
    for pattern, rounds in [("self", 50_000), ("self", 500_000), ("exchange", 200_000), ("ping-pong", 200_000),
                            ("allreduce", 200_000)]:
        trace = folder / "loop"
        record(trace, 2, program, pattern, rounds)
        by_hand, replayed, prepared = [], [], []
        for _ in range(RUNS):
            seconds = float(run(*mpiexec(2), program, pattern, rounds).stdout)
            found = results(2, trace, "--compute-scale", 0)
            per_call = 2e9 / found["calls"]
            by_hand.append(seconds * per_call)
            replayed.append(found["replayed_seconds"] * per_call)
            prepared.append(found["preparation_seconds"] * per_call)
        added = sorted(after - before for before, after in zip(by_hand, replayed))
        print(f"{pattern:10} {rounds:8} {statistics.median(by_hand):13.0f} {statistics.median(replayed):15.0f} "
              f"{statistics.median(added):6.0f} ({added[0]:4.0f}..{added[-1]:4.0f})  "
              f"{statistics.median(prepared):19.0f} {peak_memory(trace):9.1f}", flush=True)
        shutil.rmtree(trace)


def peak_memory(trace: Path) -> float:
    """Of the larger rank, in MiB."""
    measure = ("import os, sys; pid = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); "
               "print(f'<{os.wait4(pid, 0)[2].ru_maxrss}>')")
    output = run(*mpiexec(2), sys.executable, "-c", measure, COMMTRAIL, "replay", trace, "--compute-scale", 0).stdout
    return max(int(size) for size in re.findall(r"<(\d+)>", output)) / 1024


def netpipe(folder: Path) -> Program:
    program = shutil.which("NPopenmpi" if MPI == "openmpi" else "NPmpich2")
    return [program, "-n", 500, "-p", 0, "-u", 1 << 20, "-o", folder / "np.out"] if program else None


def scalapack(folder: Path) -> Program:
    """The LU test, on the largest matrices that it has room for, and the two grids that two ranks allow."""
    rows = ["'LU'", "'MPI'", "'LU.out'", 6, 3, "400 500 600", "400 500 600", 2, "16 32", 1, 8, 1, 8, 2,
            "1 2", "2 1", 1.0, "F"]
    (folder / "LU.dat").write_text("".join(f"{row}\n" for row in rows))
    return next(([path] for path in Path("/usr/lib").glob(f"*/scalapack/{MPI}-tests/xdlu")), None)


def lammps(folder: Path) -> Program:
    example = Path("/usr/share/lammps/examples/melt/in.melt")
    if MPI != "openmpi" or not example.exists():
        return None
    (folder / "in.melt").write_text(re.sub(r"(?m)^run\s.*", "run 2000", example.read_text()))
    return ["lmp", "-in", "in.melt", "-log", "none"]


def balancer(folder: Path) -> Program:
    return [COMMTRAIL, "demo", "synthetic", "--ranks-per-node", 1]


def changes(folder: Path, program: list[Word]) -> Iterator[tuple[float, float]]:
    for _ in range(RUNS):
        shutil.rmtree(folder / "original", ignore_errors=True)
        record(folder / "original", 2, *program, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
               timeout=30)
        found = results(2, folder / "original")
        yield 100 * (found["replayed_seconds"] / found["recorded_seconds"] - 1), found["recorded_seconds"]


def fidelity(name: str, folder: Path, program: Program) -> None:
    """Each run is recorded and at once replayed with default settings. The last is also traced and compared."""
    if program is None:
        print(f"{name}: not installed for {MPI}")
        return
    found = sorted(changes(folder, program))
    print(f"{name}: recorded {found[RUNS // 2][1]:.2f} s; replay differs by {found[RUNS // 2][0]:+.1f}% "
          f"({found[0][0]:+.1f}..{found[-1][0]:+.1f})", flush=True)
    again = traced_replay(folder / "again", 2, folder / "original", "--compute-scale", 0)
    same = traffic(folder / "again") == traffic(folder / "original")
    print(f"  {again['messages']} messages, {again['collectives']} collective calls and {again['one_sided']} one-sided "
          f"operations: the trace of the replay has {'the same' if same else 'DIFFERENT'} traffic", flush=True)


def main() -> None:
    programs: list[Callable[[Path], Program]] = [netpipe, scalapack, lammps, balancer]
    by_name = {program.__name__: program for program in programs}
    for name in sys.argv[1:] or ["loops", *by_name]:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            loops(folder) if name == "loops" else fidelity(name, folder, by_name[name](folder))


if __name__ == "__main__":
    main()
