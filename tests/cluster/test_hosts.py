"""The commands on four hosts, under the MPI's own launcher and under Slurm."""
import json
import re
import signal
from pathlib import Path

import pytest

from archive import Archive
from flights import flights
from hosts import CLOCK_AHEAD_SECONDS, NODES, Hosts, own_launcher, wait_until
from jobs import COMMTRAIL, Word, build, descendants, finish, kill_all, run
from slurm import SRUN
from talks import assert_has_talk, talk


@pytest.fixture(params=["mpiexec", "srun"])
def launcher(request: pytest.FixtureRequest) -> list[Word]:
    if request.param == "mpiexec":
        return own_launcher()
    request.getfixturevalue("slurm")
    return [*SRUN, "--nodes=4", "--kill-on-bad-exit"]


def in_scratch(hosts: Hosts) -> list[Path]:
    return [path for node in NODES for path in hosts.disk(node).iterdir()]


def test_a_job_is_traced_checked_and_replayed(hosts: Hosts, launcher: list[Word], tmp_path: Path) -> None:
    result = hosts.run("login", COMMTRAIL, "run", "-o", "t", *launcher, talk(), "talk", cwd=tmp_path)
    assert "4 ranks ran" in result.stderr
    assert_has_talk(tmp_path / "t")
    hosts.run("login", COMMTRAIL, "check", "t", cwd=tmp_path)
    assert "MPI_Sendrecv" in hosts.run("login", COMMTRAIL, "report", "t", cwd=tmp_path).stdout
    found = json.loads(hosts.run("login", *launcher, COMMTRAIL, "replay", "t", "--check-data", "--json",
                                 cwd=tmp_path).stdout)
    assert (found["complete"], found["checked_messages"], found["wrong_messages"]) == (True, 48, 0)


def test_collectors_write_for_the_other_nodes(hosts: Hosts, launcher: list[Word], tmp_path: Path) -> None:
    hosts.run("login", *launcher, COMMTRAIL, "run", "-o", "t", "--scratch", hosts.scratch, "--collectors", 2, talk(),
              "talk", cwd=tmp_path)
    assert_has_talk(tmp_path / "t")
    assert in_scratch(hosts) == []


def test_packs_are_written_and_replayed(hosts: Hosts, launcher: list[Word], tmp_path: Path) -> None:
    hosts.run("login", COMMTRAIL, "run", "-o", "t", "--scratch", hosts.scratch, "--pack", *launcher, talk(), "talk",
              cwd=tmp_path)
    assert len(list(tmp_path.glob("t/traces/*.pack"))) == 4 and in_scratch(hosts) == []
    hosts.run("login", *launcher, COMMTRAIL, "unpack", "t", "-o", "archive", cwd=tmp_path)
    assert_has_talk(tmp_path / "archive")
    found = json.loads(hosts.run("login", *launcher, COMMTRAIL, "replay", "t", "--check-data", "--json",
                                 cwd=tmp_path).stdout)
    assert (found["complete"], found["checked_messages"], found["wrong_messages"]) == (True, 48, 0)


def test_the_login_host_sees_a_deadlock(hosts: Hosts, launcher: list[Word], tmp_path: Path) -> None:
    job = hosts.start("login", COMMTRAIL, "run", "-o", "t", *launcher, talk(), "deadlock", cwd=tmp_path)
    try:
        wait_until((tmp_path / "talked").exists, "the talk")
        wait_until(lambda: hosts.run("login", COMMTRAIL, "status", "t", cwd=tmp_path, status=None).returncode == 1,
                   "a deadlock")
        status = json.loads(hosts.run("login", COMMTRAIL, "status", "--json", "t", cwd=tmp_path, status=1).stdout)
        assert status["running"] and status["deadlock"] == [0, 1]
        assert all(0 <= rank["seconds"] < 90 for rank in status["ranks"])
        assert "still running" in hosts.run("login", COMMTRAIL, "recover", "t", cwd=tmp_path, status=2).stderr
    finally:
        job.send_signal(signal.SIGTERM)
        result = finish(job)
    assert "Where each rank stopped" in result.stderr
    assert_has_talk(tmp_path / "t", partial=True)


def test_a_crash_is_recovered_from_the_login_host(hosts: Hosts, launcher: list[Word], tmp_path: Path) -> None:
    result = hosts.run("login", COMMTRAIL, "run", "-o", "t", *launcher, talk(), "crash", cwd=tmp_path, status=None)
    assert result.returncode != 0 and "CRASH: rank 3 died first, of SIGSEGV" in result.stderr
    assert_has_talk(tmp_path / "t", partial=True)
    hosts.run("login", *launcher, COMMTRAIL, "recover", "t", cwd=tmp_path)
    assert not (tmp_path / "t/journal").exists()
    assert_has_talk(tmp_path / "t", partial=True)


def test_journals_are_gathered_from_scratch(hosts: Hosts, launcher: list[Word], tmp_path: Path) -> None:
    result = hosts.run("login", COMMTRAIL, "run", "-o", "t", "--scratch", hosts.scratch, *launcher, talk(), "crash",
                       cwd=tmp_path, status=None)
    assert "commtrail recover" in result.stderr and len(in_scratch(hosts)) == 4
    hosts.run("login", *launcher, COMMTRAIL, "recover", "t", cwd=tmp_path)
    assert in_scratch(hosts) == []
    assert_has_talk(tmp_path / "t", partial=True)


def test_a_node_dies_and_comes_back(hosts: Hosts, tmp_path: Path) -> None:
    job = hosts.start("login", COMMTRAIL, "run", "-o", "t", "--scratch", hosts.scratch, *own_launcher(), talk(),
                      "rest", cwd=tmp_path)
    wait_until((tmp_path / "talked").exists, "the talk")
    assert "last heartbeat" in hosts.run("login", COMMTRAIL, "status", "t", cwd=tmp_path, status=2).stderr
    hosts.power_off("node3")
    try:
        kill_all(descendants(job.pid)[1:2])  # Hydra would wait for ever for a node that has gone silent.
        assert "commtrail recover" in finish(job).stderr
        wait_until(lambda: run("pgrep", "--exact", "talk", status=None).stdout == "", "the end of the other ranks")
        others = own_launcher(["node1", "node2", "node4"])
        assert "lacks rank 2" in hosts.run("login", *others, COMMTRAIL, "recover", "t", cwd=tmp_path).stdout
        assert {event.rank for event in Archive(tmp_path / "t", partial=True).of("MPI_RECV")} == {0, 1, 3}
    finally:
        hosts.boot("node3")
    hosts.run("login", *own_launcher(["node3"]), COMMTRAIL, "recover", "t", cwd=tmp_path)
    assert_has_talk(tmp_path / "t", partial=True)
    assert in_scratch(hosts) == [] and not (tmp_path / "t/journal").exists()


def test_the_balancer_hands_out_each_job_once(hosts: Hosts, launcher: list[Word], tmp_path: Path) -> None:
    hosts.run("login", COMMTRAIL, "run", "-o", "t", *launcher, COMMTRAIL, "demo", "synthetic", "--jobs", 200,
              cwd=tmp_path)
    archive = Archive(tmp_path / "t")
    assert {event.rank for event in archive.of("ENTER", call="dlb work")} == {0, 1, 2, 3}
    assert archive.of("RMA_GET")


def test_a_clock_becomes_50_ppm_faster(hosts: Hosts, tmp_path: Path) -> None:
    shim = build("skewed_clock.c", "-shared", "-fPIC", "-Wl,--as-needed", name="skewed_clock.so")
    changed_at = int(hosts.run("login", COMMTRAIL, "run", "-o", "t", *own_launcher(NODES[:2]), "sh", "-c",
                               'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"', shim, talk(), "change-rate", cwd=tmp_path).stdout)
    latencies = flights(Archive(tmp_path / "t"))
    assert len(latencies) == 1600 and sum(ticks < 0 for ticks in latencies) == 0
    rows = re.findall(r"^CLOCK_OFFSET +1 .*Time: (\d+), Offset: ([-+]?\d+)",
                      run("otf2-print", "-C", tmp_path / "t/traces.otf2").stdout, re.MULTILINE)
    offsets = [(int(time), int(offset)) for time, offset in rows]
    (start, first), (end, last) = next(pair for pair in zip(offsets, offsets[1:]) if pair[1][0] >= changed_at)
    true_offset = (CLOCK_AHEAD_SECONDS["node1"] - CLOCK_AHEAD_SECONDS["node2"]) * 10**9
    error = first - true_offset + (last - first) * (changed_at - start) / (end - start)
    print(f"{len(offsets)} offsets, {error:.0f} ns off at the change; the quickest message took {min(latencies)} ns")
    assert abs(error) < 60_000  # A straight line is off by twice that or more.


def test_a_slow_link(hosts: Hosts, tmp_path: Path) -> None:
    with hosts.delayed("node2", milliseconds=2):
        hosts.run("login", COMMTRAIL, "run", "-o", "t", *own_launcher(), talk(), "talk", cwd=tmp_path)
        hosts.run("login", *own_launcher(NODES[:2]), COMMTRAIL, "demo", "synthetic", "--jobs", 200, cwd=tmp_path)
    assert_has_talk(tmp_path / "t")
    archive = Archive(tmp_path / "t")
    slow = [ticks for ticks, receive in zip(flights(archive), archive.of("MPI_RECV"))
            if 1 in (receive.rank, receive["Sender"])]
    # Each direction shows the delay. An offset that ignored it would put all of it into one.
    assert len(slow) == 24 and min(slow) > 1e6
