"""A job writes only into the folder that it claimed, and journals go only on proof that their job has ended."""
from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence

import pytest

from archive import Archive
from hangs import kill_job
from jobs import COMMTRAIL, PRELOAD, Result, Word, build, descendants, finish, kill_all, mpiexec, run, start

RANK = "r=${PMI_RANK:-$OMPI_COMM_WORLD_RANK}"
RESULT = ["traces", "traces.def", "traces.otf2"]
pytestmark = pytest.mark.once


def wait_until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def shim() -> Path:
    return build("cluster_file_system.c", "-shared", "-fPIC", "-Wl,--as-needed", name="cluster_file_system.so")


def node(**answers: str) -> list[Word]:
    """Words before a command that give it these answers of cluster_file_system.c. They may name the rank as $r."""
    settings = " ".join(f'FS_{name.upper()}="{value}"' for name, value in answers.items())
    return ["sh", "-c", f'{RANK}; exec env {settings} LD_PRELOAD="$LD_PRELOAD:$0" "$@"', shim()]


@dataclass
class GatedJob:
    process: subprocess.Popen[str]
    gate: Path

    def go_on(self) -> Result:
        self.gate.touch()
        return finish(self.process)


@contextmanager
def gated(folder: Path, *options: Word, on: Sequence[Word] = (), env: Mapping[str, str] = {}, name: str = "gate",
          through_run: bool = True) -> Iterator[GatedJob]:
    """A job of two ranks that has made 100 sends on each, and waits to make more."""
    gate = folder.parent / name
    tracer: list[Word] = [COMMTRAIL, "run", *options] if through_run else ["env", f"LD_PRELOAD={PRELOAD}"]
    process = start([*tracer, *mpiexec(2), *on, build("gated.c"), gate], {**env, "COMMTRAIL_OUTPUT": str(folder)},
                    cwd=folder.parent)
    try:
        wait_until(lambda: len(list(folder.parent.glob(f"{name}.?"))) == 2)
        if through_run:  # It finds its job's folder by looking now and then.
            descriptors = Path(f"/proc/{process.pid}/fd")
            wait_until(lambda: any(os.path.realpath(each) == str(folder) for each in descriptors.iterdir()))
        yield GatedJob(process, gate)
    finally:
        if process.poll() is None:
            kill_job(process)


def sends(folder: Path, partial: bool = False) -> list[int]:
    archive = Archive(folder, partial=partial)
    return [archive.calls(rank)["MPI_Send"] for rank in range(2)]


def names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir())


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def age_heartbeats(folder: Path) -> None:
    for path in folder.glob("journal/*.definitions"):
        os.utime(path, (time.time() - 100,) * 2)


@pytest.mark.parametrize("dies, options", [(False, []), (True, []), (False, ["--scratch", "scratch"])])
def test_a_renamed_folder_gets_its_own_jobs_trace(tmp_path: Path, dies: bool, options: list[str]) -> None:
    with gated(tmp_path / "t", *options, env={"DIE": "1"} if dies else {}) as first:
        (tmp_path / "t").rename(tmp_path / "old")
        with gated(tmp_path / "t", env={"SENDS": "7"}, name="second") as second:
            second.go_on()
        before = contents(tmp_path / "t")
        assert f"the trace is {tmp_path}/old/traces.otf2" in first.go_on().stderr
    assert sends(tmp_path / "old", dies) == [150, 150] and not (tmp_path / "old/journal").exists()
    assert sends(tmp_path / "t") == [107, 107] and contents(tmp_path / "t") == before


def test_new_journal_files_follow_a_rename(tmp_path: Path) -> None:
    with gated(tmp_path / "t", "--max-size", "1M", env={"SENDS": "200000"}) as job:
        (tmp_path / "t").rename(tmp_path / "old")
        message = job.go_on().stderr
    assert "only the most recent events" in message and "cut short" not in message
    assert names_in(tmp_path / "old") == RESULT and not (tmp_path / "t").exists()


@pytest.mark.parametrize("emptied", [False, True])
def test_a_job_whose_folder_was_deleted_says_so_and_leaves_the_next_job_alone(tmp_path: Path, emptied: bool) -> None:
    folder = tmp_path / "t"
    with gated(folder, "--max-size", "1M", env={"SENDS": "200000"}) as first:
        shutil.rmtree(folder / "journal" if emptied else folder)
        with gated(folder, env={"DIE": "1"}, name="second") as second:
            before = sorted(folder.rglob("*"))
            result = first.go_on()
            assert result.returncode == 0 and f"the trace folder {folder} was deleted while" in result.stderr
            assert "nothing was traced" not in result.stderr and sorted(folder.rglob("*")) == before
            second.go_on()
    assert sends(folder, partial=True) == [150, 150]


@pytest.mark.parametrize("dies", [False, True])
def test_a_users_status_file_stays(tmp_path: Path, dies: bool) -> None:
    (tmp_path / "t").mkdir()
    (tmp_path / "t/status.json").write_text("mine")
    with gated(tmp_path / "t", env={"DIE": "1"} if dies else {}) as job:
        job.go_on()
    assert (tmp_path / "t/status.json").read_text() == "mine" and sends(tmp_path / "t", dies) == [150, 150]
    assert ("has died" if dies else "has finished") in run(COMMTRAIL, "status", tmp_path / "t").stdout


@pytest.mark.parametrize("name", ["traces/data", "traces.def", "journal/lock"])
def test_a_folder_with_a_users_file_in_the_way_is_refused(tmp_path: Path, name: str) -> None:
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert "already holds something" in run(COMMTRAIL, "run", "-o", ".", "true", cwd=tmp_path, status=2).stderr


def test_a_file_that_appears_during_the_run_stays(tmp_path: Path) -> None:
    with gated(tmp_path / "t") as job:
        (tmp_path / "t/traces.def").write_text("mine")
        assert "traces.def is in the way" in job.go_on().stderr
    assert names_in(tmp_path / "t") == ["journal", "traces.def"] and (tmp_path / "t/traces.def").read_text() == "mine"
    run(COMMTRAIL, "recover", tmp_path / "t", "-o", tmp_path / "other")
    assert sends(tmp_path / "other") == [150, 150]


@pytest.mark.parametrize("locks, host", [("local", "login"), ("none", "login"), ("local", "n1"), ("none", "n1")])
def test_a_running_job_is_seen_without_its_locks(tmp_path: Path, locks: str, host: str) -> None:
    folder, here = tmp_path / "t", node(host=host, locks=locks)
    with gated(folder, on=node(host="n1", locks=locks), through_run=False) as job:
        age_heartbeats(folder)
        wait_until(lambda: "is running" in run(*here, COMMTRAIL, "status", folder).stdout)
        assert "still running" in run(*here, COMMTRAIL, "recover", folder, status=2).stderr
        job.go_on()
    assert sends(folder) == [150, 150] and names_in(folder) == RESULT


def test_a_suspended_job_replaces_the_trace_that_was_recovered_in_doubt(tmp_path: Path) -> None:
    folder, login = tmp_path / "t", node(host="login", locks="local")
    with gated(folder, on=node(host="n1"), through_run=False) as job:
        pids = descendants(job.process.pid)
        kill_all(pids, signal.SIGSTOP)
        wait_until(lambda: all(") T " in task.read_text() for pid in pids
                               for task in Path(f"/proc/{pid}").glob("task/*/stat")))
        age_heartbeats(folder)
        status = json.loads(run(*login, COMMTRAIL, "status", "--json", folder).stdout)
        assert (status["running"], status["in_doubt"]) == (False, True)
        assert "cannot prove that the job has ended" in run(*login, COMMTRAIL, "recover", folder).stdout
        assert sends(Path(shutil.copytree(folder, tmp_path / "early", symlinks=True)), partial=True) == [100, 100]
        kill_all(pids, signal.SIGCONT)
        job.go_on()
    assert sends(folder) == [150, 150] and names_in(folder) == RESULT


def test_a_dead_job_of_several_nodes_is_recovered_without_locks(tmp_path: Path) -> None:
    folder, nodes = tmp_path / "t", node(host="n$r", locks="none")
    with gated(folder, on=nodes, through_run=False):
        pass
    age_heartbeats(folder)
    assert "journals are kept" in run(*node(host="n0", locks="none"), COMMTRAIL, "recover", folder).stdout
    assert sends(folder, partial=True) == [100, 100] and len(list(folder.glob("journal/*.live"))) == 2
    run(*mpiexec(2), *nodes, COMMTRAIL, "recover", folder)
    assert sends(folder, partial=True) == [100, 100] and names_in(folder) == ["status.json", *RESULT]


def dead_job_in_scratch(root: Path) -> Path:
    """Each rank has a node, and a scratch folder, of its own."""
    own_scratch = ["sh", "-c", f'{RANK}; exec env COMMTRAIL_SCRATCH="$PWD/scratch$r" "$@"', "-"]
    with gated(root / "t", on=[*node(host="n$r", locks="local"), *own_scratch], through_run=False):
        pass
    return root / "t"


def lone_task(folder: Path, rank: int, tasks: int, host: int) -> subprocess.Popen[str]:
    """As srun starts one when it has no MPI plugin. Each task's world is then itself."""
    return start([*node(host=f"n{host}"), COMMTRAIL, "recover", folder, "--scratch", folder.parent / f"scratch{host}"],
                 {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(tasks), "COMMTRAIL_MPI": "none is needed"})


def test_tasks_that_are_worlds_of_one_recover_all_ranks(tmp_path: Path) -> None:
    folder = dead_job_in_scratch(tmp_path)
    tasks = [lone_task(folder, rank, 4, host=rank // 2) for rank in range(4)]
    results = [finish(task) for task in tasks]
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 4
    assert sends(folder, partial=True) == [100, 100] and names_in(folder) == ["status.json", *RESULT]
    assert list(tmp_path.glob("scratch?/*")) == []


def test_a_later_recovery_adds_the_missing_ranks(tmp_path: Path) -> None:
    folder = dead_job_in_scratch(tmp_path)
    assert "the trace lacks rank 1" in finish(lone_task(folder, 0, 1, host=0)).stdout
    assert Archive(folder, partial=True).properties("gap_kind") == ["unfinished 0", "no_journal 1"]
    assert "lacks" not in finish(lone_task(folder, 0, 1, host=1)).stdout
    assert sends(folder, partial=True) == [100, 100] and names_in(folder) == ["status.json", *RESULT]


@pytest.mark.parametrize("dies, refusing", [(False, "[01]"), (True, "[01]"), (False, "1")])
def test_a_folder_that_refuses_mappings_is_recorded_on_the_node(tmp_path: Path, dies: bool, refusing: str) -> None:
    folder, local = tmp_path / "t", tmp_path / "local"
    local.mkdir()
    on = node(no_mappings=f"$(case $r in {refusing}) echo {folder};; *) echo /nowhere;; esac)")
    on += ["env", f"TMPDIR={local}", "UCX_MEM_EVENTS=no"]  # UCX would overwrite the preloaded mmap.
    with gated(folder, on=on, env={"DIE": "1"} if dies else {}) as job:
        assert [path.stat().st_mode & 0o777 for path in local.glob("commtrail-*")] == [0o700]
        assert "not recorded" not in job.go_on().stderr
    assert sends(folder, dies) == [150, 150] and "journal" not in names_in(folder)
    assert list(local.glob("commtrail-*")) == []


def test_scratch_is_private_and_its_job_has_a_heartbeat_in_the_trace_folder(tmp_path: Path) -> None:
    claim = tmp_path / "t/journal/run"
    with gated(tmp_path / "t", "--scratch", tmp_path / "scratch"):
        assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("scratch/*")] == [0o700]
        os.utime(claim, (1, 1), follow_symlinks=False)
        wait_until(lambda: claim.lstat().st_mtime > 1)
        (tmp_path / "scratch").rename(tmp_path / "out of sight")
        assert re.search(r"last heartbeat was \d+ s ago", run(COMMTRAIL, "status", tmp_path / "t", status=2).stderr)


@pytest.mark.parametrize("options", [[], ["--keep-arguments"]])
def test_arguments_are_stored_only_on_request(tmp_path: Path, options: list[str]) -> None:
    with gated(tmp_path / "t", *options, name="password") as job:
        assert any(b"/password" in data for data in contents(tmp_path / "t").values()) == bool(options)
        job.go_on()
    assert ("/password" in run("otf2-print", "-A", tmp_path / "t/traces.otf2").stdout) == bool(options)
