"""Runs a job that never ends, and asks where it is."""
from __future__ import annotations

import json
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping

from jobs import COMMTRAIL, PRELOAD, Word, build, descendants, finish, kill_all, mpiexec, run, start

Status = dict[str, Any]


def status_of(folder: Path) -> Status | None:
    result = run(COMMTRAIL, "status", "--json", folder, status=None)
    if result.returncode == 2:
        return None
    status: Status = json.loads(result.stdout)
    assert result.returncode == bool(status["deadlock"])
    return status


def kill_job(process: subprocess.Popen[str]) -> None:
    """Returns once all its processes are dead."""
    pids = descendants(process.pid)
    kill_all(pids[::-1])
    finish(process)
    for pid in pids:
        try:
            # A lock goes only after the descriptors have, as the last thread ends.
            while any(") Z " not in task.read_text() for task in Path(f"/proc/{pid}").glob("task/*/stat")):
                time.sleep(0.01)
        except OSError:
            pass  # It has gone meanwhile.


@dataclass
class Job:
    process: subprocess.Popen[str]
    folder: Path

    def until(self, holds: Callable[[Status], bool]) -> Status:
        status = None
        for _ in range(300):
            if (status := status_of(self.folder)) and holds(status):
                return status
            time.sleep(0.15)
        raise AssertionError(f"the job never got there: {status}")

    def await_deadlock(self) -> Status:
        return self.until(lambda status: bool(status["deadlock"]))


@contextmanager
def hanging(folder: Path, ranks: int, scenario: str, env: Mapping[str, str] = {},
            through_run: bool = False, program: str = "fate.c") -> Iterator[Job]:
    """Plays a scenario of the program, and kills all its processes at the end."""
    tracer: list[Word] = [COMMTRAIL, "run"] if through_run else ["env", f"LD_PRELOAD={PRELOAD}"]
    process = start([*tracer, *mpiexec(ranks), build(program), scenario], {**env, "COMMTRAIL_OUTPUT": str(folder)})
    try:
        yield Job(process, folder)
    finally:
        if process.poll() is None:
            kill_job(process)
