"""Whole call paths: exact on any stack, with inlined and tail calls, under Python, and after a rebuild."""
import os
import platform
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from archive import Archive
from jobs import (COMMTRAIL, MPI, PREFIX, PROGRAMS, build, descendants, finish, kill_all, mpiexec, record, run, site,
                  start)
from path_oracle import compare, without_tail_calls

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads or holds x86-64 code")


@on_x86
@pytest.mark.once
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_paths_equal_libunwinds_on_every_shape_of_stack(tmp_path: Path, level: str) -> None:
    program = build("stack_shapes.c", level, "-fopenmp", "-fno-optimize-sibling-calls", "-s", name=f"shapes{level}")
    traced, logged = compare(tmp_path, 1, [program])
    assert traced == logged
    assert len(logged) > 25 and max(len(call) for call in logged) > 100


@on_x86
@pytest.mark.only("mpich", "Open MPI's Fortran binding does not call the names that the log has")
def test_paths_equal_libunwinds_in_fortran(tmp_path: Path) -> None:
    traced, logged = compare(tmp_path, 1, [build("deep_calls.F90", "-O2", "-fstack-arrays", "-s")])
    assert traced == logged and logged.total() == 12


@on_x86
def test_paths_equal_libunwinds_in_a_packaged_program(tmp_path: Path) -> None:
    program = shutil.which({"mpich": "NPmpich2", "openmpi": "NPopenmpi"}.get(MPI, ""))
    if not program:
        pytest.skip("there is no NetPIPE for this MPI")
    traced, logged = compare(tmp_path, 2, [program, "-u", 4, "-n", 3, "-p", 0, "-o", tmp_path / "out"])
    assert without_tail_calls(traced, logged) == logged and logged.total() > 50


@on_x86
@pytest.mark.once
@pytest.mark.parametrize("linking", ["-fplt", "-fno-plt", "-fcf-protection"])
def test_inlined_functions_and_tail_calls_are_frames(tmp_path: Path, linking: str) -> None:
    record(tmp_path / "t", 1, build("hidden_frames.c", "-O2", "-fopenmp", linking, name=f"hidden{linking}"),
           options=["--all-calls"])
    trace = Archive(tmp_path / "t")

    def frames(*pairs: str) -> list[tuple[str, str]]:
        return [(function, site("hidden_frames.c", mark)) for function, mark in map(str.split, pairs)]

    assert [trace.path(enter) for enter in trace.of("ENTER", call="MPI_Barrier")] == [
        frames("innermost innermost", "between between", "main inlined"),
        frames("jumps jump", "main once"),
        frames("jumps jump", "jumps_twice twice", "main chain")]
    assert trace.path(trace.of("ENTER", call="MPI_Op_commutative")[0])[:1] == frames("main._omp_fn.0 parallel")


@on_x86
@pytest.mark.once
def test_a_tail_call_is_found_without_debug_information(tmp_path: Path) -> None:
    record(tmp_path / "t", 1, build("hidden_frames.c", "-O2", "-fopenmp", "-g0", name="hidden-symbols"))
    trace = Archive(tmp_path / "t")
    assert [[function for function, _ in trace.path(enter)] for enter in trace.of("ENTER", call="MPI_Barrier")] == [
        ["main"], ["jumps", "main"], ["jumps", "jumps_twice", "main"]]


@pytest.mark.once
@pytest.mark.parametrize("python", [sys.executable, *os.environ.get("TEST_OTHER_PYTHONS", "").split()])
def test_python_frames_and_annotations(tmp_path: Path, python: str) -> None:
    library = re.findall(r"libmpi\w*\.so\S* => (\S+)", run("ldd", build("language.c")).stdout)[0]
    record(tmp_path / "t", 1, "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {library}" exec "$@"', "sh", python,
           PROGRAMS / "python_frames.py", env={"PYTHONPATH": f"{PREFIX}/lib/commtrail/python"},
           options=["--all-calls"])
    trace = Archive(tmp_path / "t")

    def frames(*pairs: str) -> list[tuple[str, str]]:
        return [(function, site("python_frames.py", mark)) for function, mark in map(str.split, pairs)]

    paths = [trace.path(enter) for enter in trace.of("ENTER", call="MPI_Get_processor_name")]
    assert paths[:6] == 3 * [frames("größe call", "step step", "main first", "<module> main"),
                             frames("größe call", "main second", "<module> main")]
    assert [path[1][1] for path in paths[6:]] == ["made-0:1", "made-1:1", "made-2:1"]
    assert (trace.calls(0)["decorated"], trace.calls(0)["block"]) == (3, 3)
    assert trace.path(trace.of("ENTER", call="block")[0]) == frames("main with", "<module> main")
    assert [event["Value"] for event in trace.of("PARAMETER_INT64", call="block")] == 3 * [-7]


@pytest.mark.once
def test_the_python_module_does_nothing_untraced() -> None:
    script = "import commtrail as c\nwith c.region('a'): c.mark('b')\nprint(c.region('c')(abs)(-3))"
    assert run(sys.executable, "-c", script, env={"PYTHONPATH": f"{PREFIX}/lib/commtrail/python"}).stdout == "3\n"


@pytest.mark.once
def test_polls_from_many_paths_are_all_counted_in_little_room(tmp_path: Path) -> None:
    record(tmp_path / "t", 1, build("many_pollers.c"))
    trace = Archive(tmp_path / "t")
    assert trace.calls(0)["MPI_Iprobe"] == 256 * 2000
    assert len(trace.of("ENTER", call="MPI_Iprobe")) < 400


def two_builds(folder: Path, body: str, build_id: str) -> None:
    """`program` and `library.so` run `body`. `next` and `next.so` are the same, 100 lines further down."""
    for name, library, blank_lines in (("program", "library.so", 0), ("next", "next.so", 100)):
        (folder / f"{name}-part.c").write_text(
            "\n" * blank_lines + "#include <mpi.h>\nint part(void) { return 1 + MPI_Barrier(MPI_COMM_SELF); }\n")
        (folder / f"{name}.c").write_text(
            "\n" * blank_lines + "#include <mpi.h>\n#include <stdio.h>\n#include <unistd.h>\nint part(void);\n"
            f"int main(void) {{ MPI_Init(0, 0); part(); {body} part(); return MPI_Finalize(); }}\n")
        compiler = [*os.environ["TEST_MPICC"].split(), "-g", f"-Wl,--build-id={build_id}"]
        run(*compiler, "-shared", "-fPIC", f"{name}-part.c", "-o", library, cwd=folder)
        run(*compiler, f"{name}.c", folder / "library.so", "-o", name, cwd=folder)


def lines_of_barriers(folder: Path, partial: bool = False) -> list[list[str]]:
    trace = Archive(folder, partial)
    return [[place for _, place in trace.path(enter)] for enter in trace.of("ENTER", call="MPI_Barrier")]


REBUILD = 'rename("next", "program"); rename("next.so", "library.so");'


@pytest.mark.once
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuild_during_the_run_keeps_the_right_lines(tmp_path: Path, build_id: str) -> None:
    two_builds(tmp_path, REBUILD, build_id)
    record(tmp_path / "t", 1, tmp_path / "program")
    assert lines_of_barriers(tmp_path / "t") == 2 * [["program-part.c:2", "program.c:5"]]
    assert not (tmp_path / "t/journal").exists()


@pytest.mark.once
def test_a_job_that_is_killed_after_a_rebuild_keeps_them_too(tmp_path: Path) -> None:
    two_builds(tmp_path, REBUILD + " pause();", "sha1")
    job = start([COMMTRAIL, "run", "-o", "t", *mpiexec(1), "./program"], cwd=tmp_path)
    deadline = time.monotonic() + 60
    while len(list(tmp_path.glob("t/journal/binaries/*[!w]"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    kill_all(descendants(job.pid)[-1:], signal.SIGKILL)
    finish(job)
    assert lines_of_barriers(tmp_path / "t", partial=True) == [["program-part.c:2", "program.c:5"]]


@pytest.mark.once
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuild_before_recovery_gives_offsets_and_says_why(tmp_path: Path, build_id: str) -> None:
    two_builds(tmp_path, 'int raise(int); raise(9);', build_id)
    run(*mpiexec(1), COMMTRAIL, "run", "-o", "t", "./program", cwd=tmp_path, status=None)
    (tmp_path / "next").rename(tmp_path / "program")
    recovery = run(COMMTRAIL, "recover", tmp_path / "t")
    assert f"{tmp_path}/program is no longer the file that ran" in recovery.stdout + recovery.stderr
    [[in_library, in_program]] = lines_of_barriers(tmp_path / "t", partial=True)
    assert in_library == "program-part.c:2" and in_program.startswith("program+0x")
