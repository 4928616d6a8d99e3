"""`status`, `run`, `check`, `print` and `export` name functions and their callers."""
import json
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

import pytest

from hangs import Job, Status, kill_job, status_of
from jobs import COMMTRAIL, Word, build, mpiexec, record, run, site, start
from test_samples import needs_perf


def program() -> Path:
    return build("whereabouts.c")


def frame(function: str, mark: str) -> dict[str, str]:
    return {"function": function, "site": site("whereabouts.c", mark)}


def label(function: str, mark: str) -> str:
    return f"{function} ({site('whereabouts.c', mark)})"


def functions(path: list[dict[str, str]]) -> list[str]:
    return [each["function"] for each in path]


@contextmanager
def playing(folder: Path, ranks: int, *command: Word) -> Iterator[Job]:
    process = start([COMMTRAIL, "run", "-o", folder, *mpiexec(ranks), *command])
    try:
        yield Job(process, folder)
    finally:
        kill_job(process)


def test_status_shows_stacks_regions_and_callers_of_a_live_dead_and_recovered_job(tmp_path: Path) -> None:
    def has_settled(status: Status, seconds: float = 0.5) -> bool:
        places = [(rank["doing"], {"nap", "read_empty_pipe"} & set(functions(rank["stack"])), rank["waits_for"])
                  for rank in status["ranks"] if rank["seconds"] > seconds]
        return places == [("asleep", {"nap"}, [])] * 2 + [("in_io", {"read_empty_pipe"}, [])] + [
            ("unknown", set(), [0])] * 2

    def assert_shown() -> None:
        status = status_of(tmp_path / "t")
        assert status and has_settled(status)
        assert [rank["region"] for rank in status["ranks"][:3]] == ["output", "output", ""]
        assert status["ranks"][3]["path"][:2] == [frame("receive", "receive"), frame("halo", "halo")]
        text = run(COMMTRAIL, "status", tmp_path / "t").stdout
        assert re.search(r'ranks 0-1: outside MPI for .*, after various calls\n +asleep, in region "output", at .*nap ',
                         text), text
        assert re.search(r"rank 2: outside MPI .*\n +in I/O, at .*read_empty_pipe ", text), text
        for rank, caller in (3, "halo"), (4, "balance"):
            assert re.search(rf"rank {rank}: in MPI_Recv .*\n +called from {re.escape(label(caller, caller))}", text)

    with playing(tmp_path / "t", 5, program(), "scattered") as job:
        job.until(lambda status: has_settled(status, 2))  # The samples of the last moment die with the job.
        assert_shown()
    assert_shown()
    run(COMMTRAIL, "recover", tmp_path / "t")
    assert_shown()


@needs_perf
@pytest.mark.once
def test_computing_ranks_have_their_function(tmp_path: Path) -> None:
    with playing(tmp_path / "t", 1, program(), "computes") as job:
        status = job.until(lambda now: functions(now["ranks"][0]["stack"])[:1] == ["compute"])
    assert status["ranks"][0]["doing"] in ("computing", "waiting_for_cpu")
    assert functions(status["ranks"][0]["stack"])[-1] == "main"


@pytest.mark.once
def test_without_perf_status_says_what_it_knows(tmp_path: Path) -> None:
    with playing(tmp_path / "t", 1, build("without_perf.c"), program(), "computes") as job:
        job.until(lambda now: any(rank["perf_denied"] and rank["doing"] != "unknown" and rank["seconds"] > 1
                                  for rank in now["ranks"]))
    assert re.search(r"(computing|waiting for a CPU) \(perf is denied, so the function is not known\)\n",
                     run(COMMTRAIL, "status", tmp_path / "t").stdout)


@pytest.mark.parametrize("how, name", [("fault", "SIGSEGV"), ("abort", "SIGABRT")])
def test_a_crash_is_told_with_its_signal_and_place(tmp_path: Path, how: str, name: str) -> None:
    result = record(tmp_path / "t", 2, program(), "crashes", env={"HOW": how}, status=None)
    for text in result.stderr, run(COMMTRAIL, "status", tmp_path / "t").stdout:
        assert f"rank 1: died of {name} outside MPI" in text and "DEADLOCK" not in text
        assert f"CRASH: rank 1 died first, of {name} in {label('fail', how)}\n" \
               f"      called from {label('crashes', 'fail')} <- " in text
    status = status_of(tmp_path / "t")
    assert status and [(crash["rank"], crash["signal"]) for crash in status["crashes"] if crash["first"]] == [(1, name)]


def test_an_abort_inside_mpi_is_not_called_the_first_death(tmp_path: Path) -> None:
    text = record(tmp_path / "t", 2, program(), "aborts-inside-mpi", status=None).stderr
    assert "rank 1: died of SIGABRT in MPI_Reduce_local" in text and "not known which rank died first" in text
    assert "died first, of" not in text and "DEADLOCK" not in text


@pytest.fixture(scope="module")
def leaks(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("leaks") / "t"
    record(folder, 2, program(), "leaks")
    return folder


def json_of(*words: Word, status: int = 0) -> Any:
    return json.loads(run(COMMTRAIL, *words, "--json", status=status).stdout)


@pytest.mark.once
def test_check_joins_the_callers_of_one_line(leaks: Path) -> None:
    [finding] = json_of("check", "--strict", leaks, status=1)["findings"]
    assert (finding["count"], finding["site"], len(finding["other_paths"])) == (8, site("whereabouts.c", "leak"), 3)
    assert finding["path"][:2] == [frame("leak", "leak"), frame("leaks", "first")]
    text = run(COMMTRAIL, "check", "--strict", leaks, status=1).stdout
    assert f"called from {label('leaks', 'first')}" in text and f"and from {label('leaks', 'second')}" in text
    assert "and by 1 more path," in text


@pytest.mark.once
def test_print_and_export_carry_paths(leaks: Path, tmp_path: Path) -> None:
    first = ("--function", "Comm_dup", "--rank", 0)
    assert run(COMMTRAIL, "print", leaks, *first).stdout.splitlines()[0].endswith(f" at {label('leak', 'leak')})")
    assert f" at {label('leak', 'leak')} <- {label('leaks', 'first')} <- " in run(
        COMMTRAIL, "print", leaks, *first, "--paths").stdout.splitlines()[0]
    listing = json_of("print", leaks, "--function", "Comm_dup")
    paths = [listing["paths"][call["path"]] for call in listing["calls"] if call["rank"] == 0]
    assert [path[1] for path in paths[:2]] == [frame("leaks", "first"), frame("leaks", "second")]
    assert len(listing["paths"]) == 4 and functions(paths[0]) == ["leak", "leaks", "play", "main"]

    run(COMMTRAIL, "export", leaks, "-o", tmp_path / "t.json")
    exported = json.loads((tmp_path / "t.json").read_text())
    event = next(each for each in exported["traceEvents"] if each["name"] == "MPI_Comm_dup")
    assert event["args"]["callers"] == "leak <- leaks <- play <- main"
    inner = exported["stackFrames"][str(event["sf"])]
    assert [inner["name"], exported["stackFrames"][inner["parent"]]["name"]] == [
        label("leak", "leak"), label("leaks", "first")]
