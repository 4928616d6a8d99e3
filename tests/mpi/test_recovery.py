"""No crash, kill, damage or lack of room loses what was recorded."""
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from archive import Archive
from hangs import hanging, kill_job
from jobs import COMMTRAIL, SOURCE, Word, build, finish, mpiexec, record, run, site, skip_if_errors_do_not_end_the_job
from soak import soak


def count_of(call: str, folder: Path) -> int:
    run("otf2-print", "--silent", "-Werror", folder / "traces.otf2")
    return int(run("sh", "-c", f'otf2-print "$0" | grep -c "^ENTER.*{call}"', folder / "traces.otf2").stdout)


def gaps_of(folder: Path) -> str:
    lines = run("otf2-print", "-G", folder / "traces.otf2").stdout.splitlines()
    return "\n".join(line for line in lines if "::gap" in line)


@pytest.mark.parametrize("death", ["abort", "exit", "segfault", "kill", "bad-rank"])
def test_run_recovers_a_crashed_job_and_says_where_it_stopped(tmp_path: Path, death: str) -> None:
    if death in ("abort", "bad-rank"):
        skip_if_errors_do_not_end_the_job()
    environment = {"DEATH": death}
    result = record(tmp_path / "t", 2, build("fate.c"), "dies", env=environment, status=None)
    assert result.returncode != 0 and (death != "abort" or result.returncode == 9)
    receive = f"receive_from ({site('fate.c', 'receive')})"
    assert f"rank 1: in MPI_Recv (peer 0, tag 7, on MPI_COMM_WORLD) at {receive}" in result.stderr
    outside = f"after MPI_Barrier at dies ({site('fate.c', 'last')})"
    last = {"abort": "in MPI_Abort", "bad-rank": "in MPI_Send"}.get(death, outside)
    assert last in result.stderr and "DEADLOCK" not in result.stderr
    assert count_of("MPI_Send", tmp_path / "t") == 100000 + (death == "bad-rank")
    assert not (tmp_path / "t/journal").exists()


def test_a_signal_handler_may_abort_the_job(tmp_path: Path) -> None:
    result = record(tmp_path / "t", 1, build("fate.c"), "aborts-in-a-handler", status=signal.SIGALRM)
    # Now and then Linux runs the handler on a thread of MPI's.
    assert re.search(r"rank 0( thread 1)?: in MPI_Abort", result.stderr)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_is_passed_on_and_the_open_call_has_its_arguments(tmp_path: Path, number: int) -> None:
    with hanging(tmp_path / "t", 2, "ring", through_run=True) as job:
        job.await_deadlock()
        refusal = run(COMMTRAIL, "recover", tmp_path / "t", status=2)
        assert "still running (ranks 0-1)" in refusal.stderr
        job.process.send_signal(number)
        assert "DEADLOCK: ranks 0-1" in finish(job.process).stderr
    trace = Archive(tmp_path / "t", partial=True)
    assert [(e.call, e.text("Parameter"), e["Peer"], e["Tag"]) for e in trace.parameters(rank=0)] == [
        ("MPI_Recv", "Awaited message", 1, 7)]
    assert [leave.call for leave in trace.of("LEAVE") if "Unfinished" in leave.fields] == ["MPI_Recv"] * 2
    assert "DEADLOCK" in run(COMMTRAIL, "status", tmp_path / "t/traces.otf2", status=1).stdout


@pytest.fixture(scope="module")
def killed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The journals of two ranks that each made 30,000 Isends, in several blocks."""
    folder = tmp_path_factory.mktemp("killed") / "t"
    with hanging(folder, 2, "busy", env={"ROUNDS": "30000", "THEN_HANG": "1"}) as job:
        job.await_deadlock()
    return folder


def copy_of(folder: Path, to: Path) -> Path:
    return Path(shutil.copytree(folder, to, symlinks=True))


@pytest.fixture(scope="module")
def recovered(killed: Path) -> Path:
    run(COMMTRAIL, "recover", killed, "-o", killed.parent / "whole")
    assert count_of("MPI_Isend", killed.parent / "whole") == 60000 and len(list(killed.glob("journal/*.live"))) == 2
    return killed.parent / "whole"


@pytest.mark.once
@pytest.mark.parametrize("function, count, left, is_published", [
    ("fwrite", 2, "journal/staging/*/new/traces/*.evt", False), ("rename", 1, "journal/staging/*/new/*.def", False),
    ("rename", 4, "traces/0.evt", False), ("remove", 4, "journal/*.live", True)])
def test_a_killed_recovery_loses_nothing_and_gives_the_same_archive(
        tmp_path: Path, killed: Path, recovered: Path, function: str, count: int, left: str,
        is_published: bool) -> None:
    folder = copy_of(killed, tmp_path / "t")
    killer = build("killed_at.c", "-shared", "-fPIC", "-Wl,--as-needed", name="killed_at.so")
    run(COMMTRAIL, "recover", folder, status=-signal.SIGKILL,
        env={"LD_PRELOAD": str(killer), "KILL_AT": function, "KILL_COUNT": str(count)})
    assert list(folder.glob(left)) and (folder / "traces.otf2").exists() == is_published
    assert ("nothing to recover" in run(COMMTRAIL, "recover", folder).stdout) == is_published
    for name in ("traces.def", "traces/0.evt", "traces/1.evt"):
        assert (folder / name).read_bytes() == (recovered / name).read_bytes()
    assert not (folder / "journal").exists()


@pytest.mark.parametrize("harm, least, message", [
    ("missing rank", 30000, "no journal was found"), ("flipped byte", 55000, "is damaged"),
    ("ruined header", 55000, "lacks 1 of its"), ("cut events", 40000, "lacks"), ("no live file", 55000, "is missing")])
def test_damage_costs_only_what_is_gone(tmp_path: Path, killed: Path, harm: str, least: int, message: str) -> None:
    folder = copy_of(killed, tmp_path / "t")
    events = sorted(folder.glob("journal/*.events-0"))[0]
    data = bytearray(events.read_bytes())
    if harm == "flipped byte":
        data[data.index(b"CTJB", len(data) // 3) + 1000] ^= 1
    if harm == "ruined header":
        data[data.index(b"CTJB", 1000) + 26] = 0x10
    events.write_bytes(data[:len(data) // 2] if harm == "cut events" else data)
    for path in folder.glob(f"journal/{events.stem}.*"):
        if harm == "missing rank" or (harm == "no live file" and path.suffix == ".live"):
            path.unlink()
    hides_the_end = harm in ("missing rank", "no live file")
    assert (message in run(COMMTRAIL, "status", folder, status=None).stdout) == hides_the_end
    assert message in run(COMMTRAIL, "recover", folder).stdout and message in gaps_of(folder)
    assert least <= count_of("MPI_Isend", folder) < 60000
    assert (folder / "journal.kept").is_dir()


def test_a_newer_format_is_refused(tmp_path: Path, killed: Path) -> None:
    folder = copy_of(killed, tmp_path / "t")
    with next(folder.glob("journal/*.live")).open("r+b") as live:
        live.seek(4)
        live.write(b"\x63")
    assert "has journal format 99" in run(COMMTRAIL, "recover", folder, status=2).stderr
    assert len(list(folder.glob("journal/*.live"))) == 2


@pytest.mark.once
@pytest.mark.parametrize("name", ["journals-1", "journals-2"])
def test_the_journals_of_each_format_open(tmp_path: Path, name: str) -> None:
    run("tar", "-xf", SOURCE / f"tests/fixtures/{name}.tar.gz", cwd=tmp_path)
    run(COMMTRAIL, "recover", tmp_path / name)
    trace = Archive(tmp_path / name, partial=True)
    assert (trace.calls(0)["MPI_Isend"], trace.calls(1)["MPI_Recv"]) == (4000, 1)
    assert trace.receives(1)[-1] == ("MPI_Waitall", 1, 3999, 4)


def test_a_file_size_limit_stops_recording_and_not_the_program(tmp_path: Path) -> None:
    result = record(tmp_path / "t", 2, build("fate.c"), "file-size-limit", env={"ROUNDS": "100000"})
    assert result.stdout == "done\n" and result.stderr.count("recording has stopped") == 1
    assert "cut short" in gaps_of(tmp_path / "t") and 30000 < count_of("MPI_Isend", tmp_path / "t") < 200000


def test_a_program_that_uses_up_its_descriptors_is_recorded_whole(tmp_path: Path) -> None:
    result = record(tmp_path / "t", 1, build("fate.c"), "no-descriptors", env={"ROUNDS": "20000"})
    assert "done\n" in result.stdout and count_of("MPI_Isend", tmp_path / "t") == 20000


@pytest.mark.parametrize("reserve", [[], ["--reserve", "0"]])
def test_a_full_disk_leaves_journals_to_convert_elsewhere(tmp_path: Path, reserve: list[str]) -> None:
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() != 0 else [])]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode != 0:
        pytest.skip("cannot mount a small file system here")
    (tmp_path / "small").mkdir()
    script = ('mount -t tmpfs -o size=4m none small && "$0" run -o small/t "$@" && '
              'df -k --output=avail small | tail -1 && "$0" recover small/t -o t >&2')
    job: list[Word] = [*reserve, "--max-size", "1T", *mpiexec(2), build("fate.c"), "busy"]
    result = run(*private, "sh", "-c", script, COMMTRAIL, *job, env={"ROUNDS": "200000"}, cwd=tmp_path)
    done, free_kib = result.stdout.split()
    assert done == "done" and (bool(reserve) or int(free_kib) >= 290)
    assert result.stderr.count("recording has stopped") == 1 and "-o OTHER_FOLDER" in result.stderr
    assert "cut short" in gaps_of(tmp_path / "t") and count_of("MPI_Isend", tmp_path / "t") > 50000


def test_max_size_keeps_the_most_recent_events(tmp_path: Path) -> None:
    environment = {"ROUNDS": "329000", "THEN_HANG": "1", "COMMTRAIL_MAX_SIZE": "1M"}
    with hanging(tmp_path / "t", 2, "busy", env=environment) as job:
        job.await_deadlock()
        kill_job(job.process)  # Samples go on, and the files must not change while they are measured.
    for live in tmp_path.glob("t/journal/*.live"):
        assert sum(path.stat().st_size for path in live.parent.glob(f"{live.stem}.*")) <= 1 << 20
    run(COMMTRAIL, "recover", tmp_path / "t")
    assert 1 << 16 < (tmp_path / "t/traces/0.evt").stat().st_size <= 1 << 20
    trace = Archive(tmp_path / "t", partial=True)
    tags = [tag for _, _, tag, _ in trace.sends(0)]
    assert tags == list(range(29000 - len(tags), 29000))
    assert "only the most recent events" in "".join(trace.properties("gap"))


def test_kills_at_random_moments(tmp_path: Path) -> None:
    """Each round compares its archive with the program's own counts. The seed fixes where each kill is aimed."""
    phases = soak(tmp_path, rounds=12, seed=1)
    assert phases["in the loop"] >= 5 and phases["in MPI_Finalize"] + phases["after it"] >= 1
