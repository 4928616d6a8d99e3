"""Traces Debian's own MPI programs: checks each trace, that the results equal the untraced ones, and the added time.

Bare and traced runs take turns, and the times are those of the whole command, conversion included.
"""
from __future__ import annotations

import argparse
import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Callable

from archive import VERIFY_TRACE
from jobs import COMMTRAIL, MPI, Word, mpiexec, run
from replay import Program, lammps, scalapack


def hpcc(folder: Path) -> Program:
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
    if MPI != "openmpi" or not example.exists():
        return None
    (folder / "hpccinf.txt").write_text(re.sub(r"(?m)^2( +Ps)", r"1\1", example.read_text()))
    return ["hpcc"]


# Each program, and the lines of its output that hold results and no times.
APPLICATIONS: dict[str, tuple[Callable[[Path], Program], str]] = {
    "scalapack": (scalapack, r"(?m)PASSED|FAILED|^ +\d+ tests .*"),
    "lammps": (lammps, r"(?m)^ +\d+(?: +[-\d.e]+){5} *$"),
    "hpcc": (hpcc, r"(?m)^(?:Success|HPL_[A-Za-z]*norm[I1]|PTRANS_residual|MPIRandomAccess_Errors|MPIFFT_maxErr)=.*")}


def timed(command: list[Word], folder: Path, results: str) -> tuple[float, list[str]]:
    (folder / "hpccoutf.txt").write_text("")
    start = time.perf_counter()
    output = run(*command, cwd=folder, timeout=900).stdout
    return time.perf_counter() - start, re.findall(results, output + (folder / "hpccoutf.txt").read_text())


def measure(name: str, folder: Path, rounds: int) -> str:
    prepare, results = APPLICATIONS[name]
    if not (program := prepare(folder)):
        return "not installed for this MPI"
    bare, traced = [], []
    for _ in range(rounds):
        shutil.rmtree(folder / "t", ignore_errors=True)
        seconds, expected = timed([*mpiexec(2), *program], folder, results)
        bare.append(seconds)
        seconds, found = timed([COMMTRAIL, "run", "-o", "t", *mpiexec(2), *program], folder, results)
        traced.append(seconds)
        assert expected and found == expected, (expected, found)
    run("otf2-print", "--silent", "-Werror", folder / "t/traces.otf2")
    verdict = run(VERIFY_TRACE, folder / "t", timeout=900).stderr if VERIFY_TRACE.exists() else "unverified"
    added = sorted(100 * (after / before - 1) for before, after in zip(bare, traced))
    return (f"{statistics.median(bare):.2f} s bare ({min(bare):.2f} to {max(bare):.2f}), traced "
            f"{statistics.median(added):+.1f}% ({added[0]:+.1f} to {added[-1]:+.1f}); same results; {verdict.strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(APPLICATIONS))
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name} on {MPI}: {measure(name, Path(folder), options.rounds)}", flush=True)


if __name__ == "__main__":
    main()
