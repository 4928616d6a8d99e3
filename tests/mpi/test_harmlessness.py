"""The traced program, and whatever else inherits the preload, behaves as it does untraced."""
import re
from pathlib import Path

import pytest

from archive import Archive, traced
from jobs import COMMTRAIL, MPI, PREFIX, PRELOAD, PROGRAMS, build, mpiexec, record, run, site

PRELOADED = {"LD_PRELOAD": str(PRELOAD)}


def test_other_programs_are_left_alone(tmp_path: Path) -> None:
    script = "ls / | sort; exit 4"
    result = run("sh", "-c", script, env=PRELOADED, cwd=tmp_path, status=4)
    assert (result.stdout, result.stderr) == (run("sh", "-c", script, status=4).stdout, "")
    run(build("surroundings.c"), "never-starts", env=PRELOADED, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_libraries_need_and_export_only_what_they_must() -> None:
    assert re.findall(r"NEEDED +(\S+)", run("objdump", "-p", PRELOAD).stdout) == ["libc.so.6"]
    allowed = {"libcommtrail.so": r"P?MPIX?_\w+|mpi_\w+_|dlclose|__gmon_start__|commtrail_(annotations_v1|untraced)",
               f"commtrail/{MPI}/backend.so": "commtrail_attach_backend",
               "libcommtrail-annotate.so": r"commtrail_\w+_"}
    for name, pattern in allowed.items():
        symbols = run("nm", "-D", "--defined-only", "-j", PREFIX / "lib" / name).stdout.split()
        assert symbols and [symbol for symbol in symbols if not re.fullmatch(pattern, symbol)] == []


def test_children_and_a_change_of_directory_with_a_bare_preload(tmp_path: Path) -> None:
    (tmp_path / "elsewhere").mkdir()
    environment = {**PRELOADED, "COMMTRAIL_OUTPUT": "t", "GO_TO": "elsewhere"}
    run(*mpiexec(2), build("surroundings.c"), "children", env=environment, cwd=tmp_path)
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*")) == [
        "t/traces", "t/traces.def", "t/traces.otf2"]
    trace = Archive(tmp_path / "t")
    assert (len(trace.threads()), trace.parameters()) == (2, [])
    assert trace.of("ENTER", rank=0)[0].call == "MPI_T_init_thread"


def test_signals_errno_output_and_status_are_unchanged(tmp_path: Path) -> None:
    untraced = run(*mpiexec(1), build("surroundings.c"), "state", env={"STATUS": "3"}, status=3)
    result = record(tmp_path / "t", 1, build("surroundings.c"), "state", env={"STATUS": "3"}, status=3)
    assert result.stdout == untraced.stdout


def test_a_signal_is_not_diverted_while_the_journal_spills(tmp_path: Path) -> None:
    assert "made 310000" in record(tmp_path / "t", 1, build("surroundings.c"), "mask").stderr


def test_calls_in_callbacks_are_traced(tmp_path: Path) -> None:
    record(tmp_path / "t", 2, build("surroundings.c", "-O2", name="optimised"), "callbacks")
    trace = Archive(tmp_path / "t")
    steps = " ".join(("+" if e.kind == "ENTER" else "-") + e.call[4:] for e in trace.of("ENTER", "LEAVE", rank=0))
    assert "+Send +Error_string -Error_string -Send" in steps
    assert "+Comm_free +Comm_free -Comm_free -Comm_free" in steps
    assert steps.endswith("+Finalize +Sendrecv -Sendrecv -Finalize")
    assert trace.sends(0) == [("MPI_Sendrecv", 1, 9, 4)]


@pytest.mark.parametrize("place", ["before", "after", "linked"])
def test_another_tool_still_sees_every_call(tmp_path: Path, place: str) -> None:
    tool = build("other_tool.c", "-shared", "-fPIC", name="tool.so")
    preload = {"before": f"{tool}:{PRELOAD}", "after": f"{PRELOAD}:{tool}", "linked": f"{PRELOAD}"}[place]
    program = build("surroundings.c")
    if place == "linked":
        program = build("surroundings.c", PROGRAMS / "other_tool.c", name="with-tool")
    result = run(*mpiexec(1), "env", f"LD_PRELOAD={preload}", program, "paths", cwd=tmp_path)
    assert result.stdout == "tool saw 2\n"
    barriers = Archive(tmp_path / "commtrail-trace").of("ENTER", call="MPI_Barrier")
    assert [Path(call.site).name for call in barriers] == [site("surroundings.c", "inner")] * 2


@pytest.mark.once
def test_an_mpi_without_a_back_end_and_a_static_program_run_untraced(tmp_path: Path) -> None:
    source = PROGRAMS / "strange_mpi.c"
    run("cc", "-shared", "-fPIC", "-DLIBRARY", source, "-o", "libmpi.so.99", cwd=tmp_path)
    run("cc", source, "./libmpi.so.99", "-o", "shared", cwd=tmp_path)
    run("cc", "-c", "-DLIBRARY", source, "-o", "mpi.o", cwd=tmp_path)
    run("cc", "-static", source, "mpi.o", "-o", "static", cwd=tmp_path)
    for program, lines in (("./shared", 2), ("./static", 1)):
        result = run(COMMTRAIL, "run", program, cwd=tmp_path)
        assert (result.stdout, len(result.stderr.splitlines())) == ("11\n", lines)
        assert "nothing was traced" in result.stderr and ("MPICC" in result.stderr) == (lines == 2)
    assert not (tmp_path / "commtrail-trace").exists()


@pytest.mark.parametrize("scenario", ["paths", "callbacks"])
def test_a_partly_preloaded_job_ends_with_the_cause(tmp_path: Path, scenario: str) -> None:
    script = '[ "${PMI_RANK:-$OMPI_COMM_WORLD_RANK}" = 1 ] || set -- "$0" run --start-timeout 1 "$@"; exec "$@"'
    result = run(*mpiexec(2), "sh", "-c", script, COMMTRAIL, build("surroundings.c"), scenario, cwd=tmp_path,
                 status=None)
    assert result.returncode != 0 and "only some ranks seem to have the tracer preloaded" in result.stderr


@pytest.mark.once
def test_the_monotonic_clock_counts_nanoseconds(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "messages.c", "modes", options=["--clock", "monotonic"])
    assert next(row for row in trace.definitions if row.kind == "CLOCK_PROPERTIES")["Ticks per Seconds"] == 10**9
