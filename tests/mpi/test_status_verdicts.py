"""`commtrail status` on windows, files, persistent collectives, Waitall and threads."""
from pathlib import Path

import pytest

from hangs import hanging, status_of
from jobs import COMMTRAIL, MPI, build, record, run, skip_if_errors_do_not_end_the_job

PROGRAM = "stuck.c"


@pytest.mark.once
@pytest.mark.parametrize("scenario, calls", [
    ("creates", ["MPI_Win_create"]), ("fences", ["MPI_Win_fence"]), ("frees", ["MPI_Win_free"]),
    ("locks", ["MPI_Win_lock"]), ("never-posted", ["MPI_Win_start", "MPI_Win_complete"]),
    ("never-completed", ["MPI_Win_wait"]), ("opens", ["MPI_File_open"]),
    ("writes", ["MPI_File_write_at_all", "MPI_File_close"]), ("sets-view", ["MPI_File_set_view"]),
    ("starts", ["MPI_Wait"])])
def test_a_deadlock_in_a_call_that_is_no_plain_message(tmp_path: Path, scenario: str, calls: list[str]) -> None:
    if scenario == "starts" and MPI != "mpich":
        pytest.skip("it needs MPI 4")
    with hanging(tmp_path / "t", 2, scenario, {"FILE": str(tmp_path / "data")}, program=PROGRAM) as job:
        status = job.await_deadlock()
    first, second = status["ranks"]
    assert first["call"] in calls and first["comm"] == "MPI_COMM_WORLD"
    assert (first["waits_for"], second["waits_for"], status["deadlock"]) == ([1], [0], [0, 1])


@pytest.mark.once
def test_a_lock_whose_holder_is_slow_is_no_deadlock(tmp_path: Path) -> None:
    with hanging(tmp_path / "t", 2, "slow-holder", program=PROGRAM) as job:
        status = job.until(lambda now: [(rank["call"], rank["state"]) for rank in now["ranks"] if rank["seconds"] > 0.3]
                           == [("MPI_Win_lock", "in_call"), ("MPI_Barrier", "outside_mpi")])
    first = status["ranks"][0]
    assert (first["object"], first["peer"], first["waits_for"]) == ("window 0", 1, [1])
    assert status["deadlock"] == status["probable_deadlock"] == []


@pytest.mark.once
def test_a_waitall_shows_only_what_can_still_be_open(tmp_path: Path) -> None:
    with hanging(tmp_path / "t", 4, "waits-for-some", program=PROGRAM) as job:
        status = job.until(lambda now: [(rank["state"], rank["call"]) for rank in now["ranks"][:3]] == [
            ("in_call", "MPI_Waitall"), ("outside_mpi", "MPI_Recv"), ("outside_mpi", "MPI_Irecv")] and
            now["ranks"][0]["open_count"] == 2)
        text = run(COMMTRAIL, "status", tmp_path / "t").stdout
    first = status["ranks"][0]
    assert sorted((each["kind"], each["peer"], each["tag"]) for each in first["open_requests"]) == [
        ("send", 2, 2), ("send", 3, 3)]
    assert first["waits_for"] == [2, 3]
    assert "in MPI_Waitall (2 open requests)" in text and "open: send to rank 3, tag 3, on MPI_COMM_WORLD" in text


@pytest.mark.once
def test_run_and_status_name_the_argument_that_a_job_has_died_of(tmp_path: Path) -> None:
    skip_if_errors_do_not_end_the_job()
    line = "it passes count = -5, but it must be 0 or more\n"
    assert line in record(tmp_path / "t", 2, build(PROGRAM), "bad-count", status=None).stderr
    assert line in run(COMMTRAIL, "status", tmp_path / "t").stdout


@pytest.mark.parametrize("scenario, env", [("alone", {"MULTIPLE": "1"}), ("beside-sleeper", {})])
def test_threads_that_cannot_send_leave_a_deadlock_certain(tmp_path: Path, scenario: str, env: dict[str, str]) -> None:
    """Those are MPI's own, and all others below MPI_THREAD_MULTIPLE."""
    with hanging(tmp_path / "t", 2, scenario, env, program=PROGRAM) as job:
        status = job.await_deadlock()
    assert [rank["other_threads"] for rank in status["ranks"]] == [0, 0]


@pytest.mark.once
@pytest.mark.parametrize("scenario, function, probable", [("beside-sleeper", "sleeps", []),
                                                          ("beside-parked", "parks", [0, 1])])
def test_a_thread_that_may_yet_send_makes_no_deadlock_certain(tmp_path: Path, scenario: str, function: str,
                                                              probable: list[int]) -> None:
    with hanging(tmp_path / "t", 2, scenario, {"MULTIPLE": "1"}, program=PROGRAM) as job:
        running = job.until(lambda now: now["probable_deadlock"] == probable and all(
            rank["seconds"] > 0.3 and function in [frame["function"] for frame in rank["other_stack"]]
            for rank in now["ranks"]))
    dead = status_of(tmp_path / "t")
    assert dead and running["deadlock"] == dead["deadlock"] == []
    text = run(COMMTRAIL, "status", tmp_path / "t").stdout
    assert "may still call MPI" in text and "DEADLOCK" not in text
