"""A trace stays within its limit, and its totals cover the whole run."""
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pytest

from archive import Archive
from hangs import kill_job, status_of
from jobs import COMMTRAIL, PRELOAD, Word, build, mpiexec, record, run, start

pytestmark = pytest.mark.once
ROUNDS = 300_000


def report_of(folder: Path) -> Any:
    return json.loads(run(COMMTRAIL, "report", "--json", folder).stdout)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def messages_of(report: Any) -> dict[tuple[int, int], int]:
    return {(pair["from"], pair["to"]): pair["count"] for pair in report["matrix"]}


@pytest.mark.parametrize("options", [["--profile"], ["--max-size", "1M", "--pack"]])
def test_totals_cover_the_whole_run(tmp_path: Path, options: list[str]) -> None:
    summary = record(tmp_path / "t", 2, build("long_run.c"), ROUNDS, options=options).stderr
    assert f" {2 * ROUNDS} calls" in summary and "only the most recent events" in summary
    assert bytes_in(tmp_path / "t") < 2 << 20
    if "--pack" not in options:
        assert 0 < Archive(tmp_path / "t", partial=True).calls(0)["MPI_Sendrecv"] < ROUNDS / 4
    report = report_of(tmp_path / "t")
    calls = {each["function"]: (each["calls"], each["bytes_received"]) for each in report["functions"]}
    assert (calls["MPI_Sendrecv"], calls["MPI_Init"]) == ((2 * ROUNDS, 8 * ROUNDS), (2, 0))
    assert messages_of(report) == {(0, 0): ROUNDS, (1, 1): ROUNDS, (0, 1): 30, (1, 0): 30}
    assert [(each["region"], each["calls"]) for each in report["regions"]] == [("loop", 2)]
    # The program sleeps for 0.6 s before the part that is kept.
    assert report["efficiency"]["run_seconds"] > 0.59 and report["trace"]["from"] > 0.59
    runs = json.loads(run(COMMTRAIL, "diff", "--json", tmp_path / "t", tmp_path / "t").stdout)["runs"]
    assert runs[0]["run_seconds"] == report["efficiency"]["run_seconds"] and runs[0]["waiting_seconds"] is None


def test_a_profile_is_exact_while_the_job_runs_and_after_a_kill(tmp_path: Path) -> None:
    def finished_rounds() -> int:
        counter = tmp_path / "rounds-0"
        return int.from_bytes(counter.read_bytes(), sys.byteorder) if counter.exists() else 0

    settings = {"COMMTRAIL_OUTPUT": str(tmp_path / "t"), "COMMTRAIL_PROFILE": "1"}
    job = start(["env", f"LD_PRELOAD={PRELOAD}", *mpiexec(1), build("long_run.c"), 0], settings, tmp_path)
    try:
        deadline = time.monotonic() + 100
        while (before := finished_rounds()) < ROUNDS:
            assert time.monotonic() < deadline and job.poll() is None
            time.sleep(0.05)
        running = report_of(tmp_path / "t")
        after = finished_rounds()
        assert status_of(tmp_path / "t") is not None
    finally:
        kill_job(job)

    def calls_in(report: Any) -> int:
        return next(int(each["calls"]) for each in report["functions"] if each["function"] == "MPI_Sendrecv")

    assert running["trace"]["live"] and before <= calls_in(running) <= after + 1
    assert bytes_in(tmp_path / "t") < 2_000_000
    run(COMMTRAIL, "recover", tmp_path / "t")
    assert calls_in(report_of(tmp_path / "t")) - finished_rounds() in (0, 1)
    assert not (tmp_path / "t/journal").exists()


@pytest.mark.parametrize("job", [[ROUNDS], [ROUNDS // 3, "communicators"]])
def test_by_default_half_of_the_file_system_stays_free(tmp_path: Path, job: list[Word]) -> None:
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() != 0 else [])]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode != 0:
        pytest.skip("cannot mount a small file system here")
    (tmp_path / "small").mkdir()
    # The other half is taken as soon as both ranks are in their loop, so a trace that wants more fails.
    script = """mount -t tmpfs -o size=16m none small || exit
                (for _ in $(seq 3000); do [ -e rounds-0 ] && [ -e rounds-1 ] && break; sleep 0.02; done
                 head -c 8M /dev/zero >small/result) &
                "$0" run --reserve 0 -o small/t "$@" && wait $! && cp -r small/t t"""
    result = run(*private, "sh", "-c", script, COMMTRAIL, *mpiexec(2), build("long_run.c"), *job, cwd=tmp_path)
    assert result.stderr.count("Recording goes on") == 1 and "stopped" not in result.stderr
    assert (tmp_path / "t/traces.otf2").exists()
    assert messages_of(report_of(tmp_path / "t"))[1, 1] == job[0]
