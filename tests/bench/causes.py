"""Does the first finding name a planted cause, and does its fix gain what was predicted? causes.py [CASE]...

Prints the table of the manual. The cases of first.c were written with the rules for findings, the others after them.
"""
from __future__ import annotations

import importlib.util
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, NamedTuple, Optional

from jobs import COMMTRAIL, MPI, SOURCE, Word, build, mpiexec, run

FOLDER = SOURCE / "tests/bench/causes"
CPUS = sorted(os.sched_getaffinity(0))
RANKS = min(len(CPUS), 4)
LAST = RANKS - 1
# From a folder and whether the cause is fixed, to the command after the launcher. None if it is not installed.
Program = Callable[[Path, bool], Optional[list[Word]]]


class Case(NamedTuple):
    name: str
    program: Program
    cause: str | None = None
    origins: tuple[int, ...] = ()
    function: str | None = None
    ranks: int = RANKS
    one_cpu: bool = False


def compiled(source: str, case: str) -> Program:
    def command(_: Path, fixed: bool) -> list[Word]:
        program = build(FOLDER / source, "-fopenmp", "-Wno-unused", name=f"causes-{source.replace('.', '-')}")
        return [program, case, *(["fixed"] if fixed else [])]
    return command


def planted(source: str, name: str, *expected: Any, **options: Any) -> Case:
    return Case(name, compiled(source, name), *expected, **options)


def fortran(_: Path, fixed: bool) -> list[Word]:
    return [build(FOLDER / "columns.F90", name="causes-columns"), *(["fixed"] if fixed else [])]


def python(_: Path, fixed: bool) -> list[Word] | None:
    """Debian builds mpi4py, like LAMMPS, for Open MPI."""
    if MPI != "openmpi" or importlib.util.find_spec("mpi4py") is None:
        return None
    return [sys.executable, FOLDER / "pause.py", *(["fixed"] if fixed else [])]


def lammps(off_centre: bool) -> Program:
    def command(_: Path, fixed: bool) -> list[Word] | None:
        if MPI != "openmpi" or shutil.which("lmp") is None:
            return None
        return ["lmp", "-in", FOLDER / "in.slab", "-log", "none", "-var", "start", 0 if off_centre else 4,
                "-var", "balance", int(fixed)]
    return command


ALL = tuple(range(RANKS))
CASES = [
    planted("first.c", "halo", "computation", (LAST,), "relax"),
    planted("first.c", "pipeline", "computation", (0,), "integrate"),
    planted("first.c", "smaller-function", "computation", (LAST,), "refine"),
    planted("first.c", "one-core", "descheduled", (0, 1), ranks=2, one_cpu=True),
    planted("first.c", "sleep", "sleep", (0,), "back_off"),
    planted("first.c", "checkpoint", "io", (0,), "checkpoint"),
    planted("first.c", "burst", "slow_steps", ALL, "refine"),
    planted("first.c", "small-messages", "small_messages", (0, 1), "MPI_(Send|Recv)", ranks=2),
    planted("first.c", "large-messages", "network", ALL, "MPI_(Wait|Isend|Irecv)"),
    planted("first.c", "serial-section", "idle_threads", (0,), "read_mesh", ranks=1),
    planted("later.cpp", "master-and-workers", "computation", (0,), "prepare_task"),
    planted("later.cpp", "tree", "computation", (LAST,), "merge_lists"),
    planted("later.cpp", "rma-fence", "computation", (LAST,), "update_cells"),
    planted("later.cpp", "polling-loop", "computation", (0,), "move_particles"),
    planted("later.cpp", "moving-load", "computation", ALL, "move_particles"),
    planted("later.cpp", "uneven-threads", "idle_threads", (0,), "factorise", ranks=1),
    planted("later.cpp", "throttle", "sleep", ALL, "throttle"),
    Case("fortran-columns", fortran, "computation", (LAST,), ".*radiation"),
    Case("python-sleep", python, "sleep", (LAST,)),
    Case("lammps-off-centre", lammps(True), "computation", (0,), ".*PairLJCut::compute", ranks=2),
    planted("later.cpp", "even-phases"),
    Case("lammps-centred", lammps(False), ranks=2),
    planted("first.c", "even-halo"),
    planted("first.c", "even-pipeline"),
    planted("first.c", "even-threads", ranks=1),
]


def report_of(case: Case, folder: Path, fixed: bool) -> Any:
    command = case.program(folder, fixed)
    if command is None:
        return None
    trace = folder / f"{case.name}-{'fixed' if fixed else 'planted'}"
    binding: list[Word] = ["taskset", "-c", CPUS[0]] if case.one_cpu and not fixed else []
    run(COMMTRAIL, "run", "-o", trace, *mpiexec(case.ranks), *binding, *command, cwd=folder)
    return json.loads(run(COMMTRAIL, "report", trace, "--json").stdout)


def is_right(case: Case, finding: Any) -> bool:
    if finding is None or case.cause is None:
        return finding is None and case.cause is None
    return (finding["cause"] == case.cause and finding["origin"] in case.origins and
            (case.function is None or re.fullmatch(case.function, finding["cause_function"] or "") is not None))


def main() -> int:
    right: dict[bool, list[bool]] = {True: [], False: []}
    errors = []
    print("| Case | First finding | Rank | Function | Right | Run | Predicted | Fixed | Error |\n" + "|---" * 9 + "|")
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as folder:
        for case in CASES:
            if case.name not in (sys.argv[1:] or [case.name]):
                continue
            if (report := report_of(case, Path(folder), False)) is None:
                print(f"| {case.name} | not installed for this MPI |" + " |" * 7)
                continue
            first = next(iter(report["findings"]), None)
            right[case.cause is not None].append(is_right(case, first))
            seconds = report["efficiency"]["run_seconds"]
            times = [f"{seconds:.2f} s", "", "", ""]
            if case.cause is not None:
                predicted = seconds - (first and first["gain_seconds"] or 0)
                fixed = report_of(case, Path(folder), True)["efficiency"]["run_seconds"]
                errors.append(abs(predicted / fixed - 1))
                times[1:] = [f"{predicted:.2f} s", f"{fixed:.2f} s", f"{predicted / fixed - 1:+.1%}"]
            found = [first[key] for key in ("cause", "origin", "cause_function")] if first else ["none", None, None]
            cells = [case.name, *found, "yes" if is_right(case, first) else "no", *times]
            print("|", " | ".join("" if cell is None else str(cell) for cell in cells), "|", flush=True)
            if first and not is_right(case, first):
                print(*(finding["text"] for finding in report["findings"]), sep="\n", file=sys.stderr)
    error = statistics.median(errors or [0])
    print(f"\nRight in {sum(right[True])} of {len(right[True])}; no false cause in {sum(right[False])} of "
          f"{len(right[False])} controls; median error of the predicted run time {error:.1%}.")
    return int(right[True].count(False) > 1 or not all(right[False]) or error > 0.05)


if __name__ == "__main__":
    sys.exit(main())
