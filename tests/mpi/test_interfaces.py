"""One back end serves every library of its binary interface, whatever its name, and however new it is."""
import os
import re
import shlex
from pathlib import Path

import pytest

from archive import Archive
from jobs import BUILD, COMMTRAIL, MPI, PREFIX, PROGRAMS, build, record, run

CRAYS_NAME = "libmpi_gnu_123.so.12"

pytestmark = pytest.mark.only("mpich", "only MPICH's interface has libraries of many names")


@pytest.fixture(scope="module")
def newer(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A copy of the MPI library, with Cray's name and three more functions."""
    folder = tmp_path_factory.mktemp("newer")
    more = build("newer_mpi.c", "-DLIBRARY", "-shared", "-fPIC", name="more.so")
    run("patchelf", "--set-soname", CRAYS_NAME, "--output", folder / CRAYS_NAME, original())
    run("patchelf", "--add-needed", more, folder / CRAYS_NAME)
    return folder / CRAYS_NAME


def original() -> Path:
    return (PREFIX / f"lib/commtrail/{MPI}/library-of-build").readlink()


@pytest.mark.parametrize("function, is_recorded, is_named", [
    ("MPI_Buffer_flush", True, False), ("MPIX_Alltoallw_init", True, True), ("MPIX_Unheard_of", False, True)])
def test_no_function_vanishes_unremarked(tmp_path: Path, newer: Path, function: str, is_recorded: bool,
                                         is_named: bool) -> None:
    if re.search(rf"\bP{function}\b", (BUILD / "generated/mpi.i").read_text()):
        pytest.skip("this mpi.h declares the function")
    program = tmp_path / "program"
    run(*shlex.split(os.environ["TEST_MPICC"]), "-g", f"-DCALL={function}", PROGRAMS / "newer_mpi.c", "-o", program,
        BUILD / "test-programs/more.so")
    run("patchelf", "--replace-needed", original().name, newer, program)
    result = record(tmp_path / "t", 1, program)
    assert result.stdout == "123456789abc\n"
    assert (f"does not know the arguments of {function}" in result.stderr) == is_named
    trace = Archive(tmp_path / "t")
    assert trace.calls(0) == {"MPI_Init": 1, "MPI_Finalize": 1} | ({function: 1} if is_recorded else {})
    assert [function in gap for gap in trace.properties("gap")] == [True] * is_named
    assert all("newer_mpi.c" in event.site for event in trace.of("ENTER", call=function))


def test_the_demo_runs_and_is_traced_with_the_library_of_the_environment(tmp_path: Path, newer: Path) -> None:
    run(COMMTRAIL, "run", "-o", "t", COMMTRAIL, "demo", "synthetic", "--jobs", 10, cwd=tmp_path,
        env={"LD_LIBRARY_PATH": str(newer.parent), "LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")})
    loaded = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    assert f"calling init: {newer}" in loaded and original().name not in loaded
    assert Archive(tmp_path / "t").calls(0)["MPI_Finalize"] == 1
