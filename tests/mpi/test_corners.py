"""Legal uses of MPI that are rare. The program checks what it can itself."""
import re
import shutil
from pathlib import Path

import pytest

from archive import Archive, traced
from jobs import MPI, PRELOAD, build, mpiexec, record, run


def test_a_function_that_this_mpi_lacks_stays_absent(tmp_path: Path) -> None:
    untraced = run(*mpiexec(2), build("corners.c"), "optional").stdout
    assert "0" in untraced and record(tmp_path / "t", 2, build("corners.c"), "optional").stdout == untraced
    call = "MPI_Bcast_c" if untraced[0] == "1" else "MPI_Bcast"
    assert len(Archive(tmp_path / "t").of("MPI_COLLECTIVE_END", call=call)) == 2


def test_a_program_that_starts_mpi_through_its_handle_is_traced(tmp_path: Path) -> None:
    library = re.findall(r"NEEDED +(libmpi\S+)", run("objdump", "-p", build("corners.c")).stdout)[0]
    assert traced(tmp_path, 2, "corners.c", "by-handle", library).calls(1)["MPI_Finalize"] == 1


def test_a_threads_error_handler_is_left_alone(tmp_path: Path) -> None:
    assert traced(tmp_path, 1, "corners.c", "handlers", partial=True).calls(0)["MPI_Comm_dup"] == 1


def test_a_freed_persistent_receive_lets_its_communicator_go(tmp_path: Path) -> None:
    assert traced(tmp_path, 2, "corners.c", "freed").receives(0) == [("MPI_Comm_disconnect", 1, 0, 4)]


def test_a_truncated_message_fails_as_it_does_untraced_and_counts_as_received(tmp_path: Path) -> None:
    untraced = run(*mpiexec(2), build("corners.c"), "truncated").stdout
    assert record(tmp_path / "t", 2, build("corners.c"), "truncated").stdout == untraced
    trace = Archive(tmp_path / "t", verify=False)  # Each message has two sizes.
    assert [receive[1:3] for receive in trace.receives(0)] == [(1, tag) for tag in range(12)]
    assert trace.sends(0) == [("MPI_Sendrecv", 1, 11, 16)]


def test_a_call_starts_before_its_callbacks(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "corners.c", "operator")
    assert trace.calls(0)["MPI_Type_get_extent"] == 40000
    begin, = trace.of("MPI_COLLECTIVE_BEGIN", rank=0, call="MPI_Reduce")
    assert begin.time == trace.of("ENTER", rank=0, call="MPI_Reduce")[0].time


def test_each_wait_ends_its_own_of_many_sends_with_one_handle(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "corners.c", "reverse")
    started = [send["Request"] for send in trace.of("MPI_ISEND", rank=0)]
    assert len(started) == 20 and [end["Request"] for end in trace.of("MPI_ISEND_COMPLETE", rank=0)] == started[::-1]


def test_what_began_in_a_pause_has_no_end_and_a_file_keeps_its_name(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "corners.c", "pause", "at 12:30" if MPI == "openmpi" else "ufs:at 12", partial=True)
    assert trace.of("RMA_OP_COMPLETE_NON_BLOCKING", "RMA_OP_COMPLETE_REMOTE", "IO_OPERATION_COMPLETE") == []
    assert [row.text("Name") for row in trace.defined("IO_REGULAR_FILE").values()] == [str(next(tmp_path.glob("at *")))]


@pytest.mark.only("openmpi", "Debian's MPICH cannot spawn")
def test_an_intercommunicator_between_jobs_has_one_identity(tmp_path: Path) -> None:
    shutil.copy(build("corners.c"), tmp_path / "n=1")
    trace = traced(tmp_path, 2, "corners.c", "between-jobs", "n=1")
    assert [trace.members(comm) for comm in trace.comms()["between"]] == [[[0, 1], [2]]]


@pytest.mark.only("mpich", "needs MPI 4")
def test_a_session_may_outlive_finalize(tmp_path: Path) -> None:
    run(*mpiexec(2), "env", f"LD_PRELOAD={PRELOAD}", build("corners.c"), "session", cwd=tmp_path)
    trace = Archive(tmp_path / "commtrail-trace")
    assert (trace.calls(1)["MPI_Barrier"], trace.properties("gap")) == (1, [])
