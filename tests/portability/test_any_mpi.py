"""What a user does first, on an MPI that the installation was not built for."""
import json
import os
import re
from pathlib import Path
from typing import Iterator

import pytest

from archive import Archive
from jobs import COMMTRAIL, ENVIRONMENT, MPI, SOURCE, build, mpiexec, record, run

ROOT = Path(os.environ["CONDA_PREFIX"])


@pytest.fixture(autouse=True)
def without_a_hint() -> Iterator[None]:
    """Nothing tells `demo`, `replay` and `recover` which MPI it is. One launcher serves two interfaces, though."""
    if MPI != "mpi-abi":
        del ENVIRONMENT["COMMTRAIL_MPI"]
    yield
    ENVIRONMENT["COMMTRAIL_MPI"] = MPI


def test_newer_calls_are_recorded_checked_and_replayed(tmp_path: Path) -> None:
    assert "does not know" not in record(tmp_path / "t", 2, build(SOURCE / "tests/portability/newer_calls.c")).stderr
    trace = Archive(tmp_path / "t")
    assert {"MPI_Comm_idup_with_info", "MPI_Isendrecv", "MPI_Allreduce_init"} <= set(trace.calls(1))
    assert [len(trace.of(kind, rank=1)) for kind in ["MPI_ISEND", "MPI_IRECV"]] == [1, 1]
    assert json.loads(run(COMMTRAIL, "check", "--json", tmp_path / "t").stdout)["findings"] == []
    assert json.loads(run(*mpiexec(2), COMMTRAIL, "replay", tmp_path / "t", "--json").stdout)["messages"] == 2


def test_the_demo_runs_on_the_library_of_the_launcher(tmp_path: Path) -> None:
    record(tmp_path / "t", 2, COMMTRAIL, "demo", "synthetic", "--jobs", 100,
           env={"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")})
    loaded = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    assert set(re.findall(r"calling init: (.*?)/lib/(?:.*/)?libmpi", loaded)) == {str(ROOT)}
    assert Archive(tmp_path / "t").calls(1)["MPI_Finalize"] == 1
    assert "MPI_Allreduce" in run(COMMTRAIL, "report", tmp_path / "t", "--json").stdout


def test_the_ranks_recover_a_crash_together(tmp_path: Path) -> None:
    run(*mpiexec(2), COMMTRAIL, "run", "-o", "t", build("solver.c"), env={"FAULT": "crash"}, cwd=tmp_path, status=None)
    assert not (tmp_path / "t/traces.otf2").exists()
    run(*mpiexec(2), COMMTRAIL, "recover", "t", cwd=tmp_path)
    assert Archive(tmp_path / "t", partial=True).calls(1)["MPI_Allreduce"] == 3


@pytest.mark.skipif(MPI == "mpi-abi" or not any(ROOT.glob("lib/python*/site-packages/mpi4py")), reason="no mpi4py")
def test_mpi4py(tmp_path: Path) -> None:
    script = ("from mpi4py import MPI; world = MPI.COMM_WORLD; peer = 1 - world.rank; "
              "world.Isendrecv(b'ab', peer, 1, bytearray(2), peer, 1).Wait()")
    assert "does not know" not in record(tmp_path / "t", 2, ROOT / "bin/python", "-c", script).stderr
    assert len(Archive(tmp_path / "t").of("MPI_IRECV")) == 2
    assert json.loads(run(COMMTRAIL, "check", "--json", tmp_path / "t").stdout)["findings"] == []


@pytest.mark.skipif(ROOT.name != "intel" or MPI == "mpi-abi", reason="it is about Intel's own library")
def test_configure_reads_a_wrapper_like_intels(tmp_path: Path) -> None:
    """conda-forge does not have Intel's mpicc. This one quotes its paths and orders its words in the same way."""
    shown = (f'gcc -I"{ROOT.parent}/mpich4/include" -L"{ROOT}/lib" -Xlinker --enable-new-dtags '
             f'-Xlinker -rpath -Xlinker "{ROOT}/lib" -lmpifort -lmpi -ldl -lrt -lpthread')
    (tmp_path / "mpicc").write_text(f"#!/bin/sh\necho '{shown}'\n")
    (tmp_path / "mpicc").chmod(0o755)
    run(SOURCE / "configure", f"MPICC={tmp_path}/mpicc", cwd=tmp_path, timeout=600)
    makefile = (tmp_path / "Makefile").read_text()
    assert f"\nMPI_LIBRARY = {ROOT}/lib/libmpi.so.12\n" in makefile and "\nMPI_NAME = mpich\n" in makefile
    assert f"-Wl,-rpath -Wl,{ROOT}/lib -lmpi " in makefile
