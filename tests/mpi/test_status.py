"""`commtrail status` finds each kind of deadlock, and takes no slow job for one."""
import time
from pathlib import Path

import pytest

from hangs import Status, hanging, status_of
from jobs import COMMTRAIL, build, finish, record, run, site, start


def states(status: Status) -> list[tuple[str, int | None, int | None, list[int]]]:
    return [(rank["call"], rank["peer"], rank["tag"], rank["waits_for"]) for rank in status["ranks"]]


@pytest.mark.parametrize("scenario, expected, blocked", [
    ("ring", [("MPI_Recv", 1, 7, [1]), ("MPI_Recv", 2, 7, [2]), ("MPI_Recv", 0, 7, [0])], []),
    ("head-to-head", [("MPI_Send", 1, 3, [1]), ("MPI_Send", 0, 3, [0]), ("MPI_Finalize", None, None, [0, 1])], [2]),
    ("wrong-tag", [("MPI_Recv", 1, 7, [1]), ("MPI_Recv", 0, 7, [0])], []),
    ("skips-barrier", [("MPI_Barrier", None, None, [1]), ("MPI_Recv", -1, 7, [0, 1])], []),
    ("frees-instead", [("MPI_Barrier", None, None, [1]), ("MPI_Finalize", None, None, [0])], []),
    ("crossed-roots", [("MPI_Bcast", 1, None, [1]), ("MPI_Bcast", 0, None, [0])], [])])
def test_a_deadlock_is_found_in_the_running_job_and_in_the_dead_one(
        tmp_path: Path, scenario: str, expected: list[object], blocked: list[int]) -> None:
    deadlock = [rank for rank in range(len(expected)) if rank not in blocked]
    with hanging(tmp_path / "t", len(expected), scenario) as job:
        running = job.until(lambda status: len(status["deadlock"] + status["blocked"]) == len(expected))
    dead = status_of(tmp_path / "t")
    assert dead and running["running"] and not dead["running"]
    for status in (running, dead):
        assert (states(status), status["deadlock"], status["blocked"]) == (expected, deadlock, blocked)
        assert sorted(status["cycle"]) == deadlock


def test_a_polling_loop_is_only_probably_a_deadlock(tmp_path: Path) -> None:
    with hanging(tmp_path / "t", 2, "old-request") as job:
        running = job.until(lambda status: bool(status["probable_deadlock"]))
    dead = status_of(tmp_path / "t")
    assert dead
    for status in (running, dead):
        assert states(status) == [("MPI_Wait", 1, 4, [1]), ("MPI_Test", 0, 4, [0])]
        assert (status["deadlock"], status["probable_deadlock"]) == ([], [0, 1])
    assert run(COMMTRAIL, "status", tmp_path / "t").stdout.count(
        "This is probably a deadlock of ranks 0-1. The cycle: 0 -> 1 -> 0.\n"
        "  It is not certain: a polling loop may have a time-out.\n") == 1


@pytest.mark.parametrize("scenario, calls, waits_for", [
    ("slow-rank", ["MPI_Init_thread", "MPI_Recv", "MPI_Barrier"], [[], [0], [0, 1]]),
    ("half-done", ["MPI_Waitall", "MPI_Recv", "MPI_Init_thread"], [[2], [0], []]),
    ("works-and-polls", ["MPI_Iprobe", "MPI_Recv"], [[1], [0]])])
@pytest.mark.alone
def test_a_slow_rank_is_no_deadlock(tmp_path: Path, scenario: str, calls: list[str],
                                    waits_for: list[list[int]]) -> None:
    with hanging(tmp_path / "t", len(calls), scenario) as job:
        status = job.until(lambda now: [rank["call"] for rank in now["ranks"] if rank["seconds"] > 0.6 and
                                        (rank["state"], rank["call"]) != ("in_call", "MPI_Init_thread")] == calls)
    assert ([rank["waits_for"] for rank in status["ranks"]], status["deadlock"]) == (waits_for, [])


@pytest.mark.once
def test_the_text_names_lines_and_the_cycle_and_watch_ends_with_the_job(tmp_path: Path) -> None:
    with hanging(tmp_path / "t", 2, "ring") as job:
        job.await_deadlock()
        watch = start([COMMTRAIL, "status", "--watch", tmp_path / "t"])
        assert watch.stdout and watch.stdout.read(20) == "The job is running.\n"
        time.sleep(0.1)
    text = finish(watch).stdout
    assert watch.returncode == 1 and "The job has died." in text and "The cycle: 0 -> 1 -> 0." in text
    receive = f"receive_from ({site('fate.c', 'receive')})"
    assert f"rank 0: in MPI_Recv (peer 1, tag 7, on MPI_COMM_WORLD) at {receive} for" in text


@pytest.mark.once
def test_a_finished_job_and_a_folder_that_is_no_trace(tmp_path: Path) -> None:
    record(tmp_path / "t", 2, build("surroundings.c"), "paths")
    assert run(COMMTRAIL, "status", tmp_path / "t").stdout == "The job has finished.\n  ranks 0-1: finished\n"
    assert str(tmp_path / "none") in run(COMMTRAIL, "status", tmp_path / "none", status=2).stderr
