"""commtrail print, check and export, on real jobs and on the traces of other tools."""
from __future__ import annotations

import json
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pytest

from jobs import (COMMTRAIL, MPI, PROGRAMS, SHARED, Word, build, descendants, finish, kill_all, mpiexec, record, run,
                  start, skip_if_errors_do_not_end_the_job)
from manual import commands, examples

SCORE_P = SHARED / "data/otf2"
MANUAL = "docs/inspecting.md"


def as_json(*words: Word, status: int = 0) -> Any:
    return json.loads(run(COMMTRAIL, *words, "--json", status=status).stdout)


def untimed(listing: str) -> list[str]:
    return [re.sub(r"\([\d.]+ \w+ at ", "(", line.split(" ", 1)[1]) for line in listing.splitlines()]


def line_of(source: str, words: str) -> str:
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(f"{source}:{number}" for number, line in enumerate(lines, 1) if words in line)


def assert_manual_shows(command: str, output: str) -> None:
    """The lines that the manual prints for `command` are in `output`, but for what differs between runs and programs:
    times, files, line numbers, and which rank was the first to repeat another's fault."""
    def shapes(text: str) -> set[str]:
        return set(re.sub(r"\d+\.\d{6}|[\d.]+ [num]?s\b|\w+\.c:\d+|rank \d+(?=.* like it)", "_", text).splitlines())

    assert set() < shapes(examples(MANUAL, command)[1]) <= shapes(output)


def exported_flows(trace: Path, file: Path) -> list[tuple[str, str]]:
    """Checks what viewers need of trace events, and gives the calls at the two ends of each flow."""
    run(COMMTRAIL, "export", trace, "-o", file)
    events = json.loads(file.read_text())["traceEvents"]
    slices = defaultdict(list)
    for event in events:
        assert event["ph"] in "MXsfiC" and event["pid"] > 0 and event["tid"] > 0 and event["name"]
        if event["ph"] == "X":
            begin = round(event["ts"] * 1000)
            slices[event["tid"]].append((begin, begin + round(event["dur"] * 1000), event["name"]))
    for track in slices.values():
        ends: list[int] = []
        for begin, end, name in sorted(track, key=lambda each: (each[0], -each[1])):
            ends = [outer for outer in ends if outer > begin]
            assert all(end <= outer for outer in ends), f"{name} does not nest"
            ends.append(end)
    flows: dict[int, dict[str, str]] = defaultdict(dict)
    for event in events:
        if event["ph"] in "sf":
            around = [each for each in slices[event["tid"]] if each[0] < round(event["ts"] * 1000) < each[1]]
            assert event["ph"] not in flows[event["id"]]
            flows[event["id"]][event["ph"]] = max(around)[2]
    return [(flow["s"], flow["f"]) for flow in flows.values()]


@pytest.fixture(scope="module")
def relay(tmp_path_factory: pytest.TempPathFactory) -> Path:
    trace = tmp_path_factory.mktemp("a job") / "trace"
    record(trace, 2, build("relay.c"))
    assert (trace / "traces.otf2").exists()
    return trace


@pytest.mark.once
def test_print_names_peers_tags_communicators_and_sites(relay: Path) -> None:
    assert sorted(untimed(run(COMMTRAIL, "print", relay, "--tag", "Solution", "--comm", "solvers").stdout)) == [
        f"rank 0 Send to 1 tag Solution(7) 4 KiB on solvers (main ({line_of('relay.c', 'MPI_Send')}))",
        f"rank 1 Recv from 0 tag Solution(7) 4 KiB on solvers (main ({line_of('relay.c', 'MPI_Recv')}))"]
    calls = as_json("print", relay)["calls"]
    assert [call["time"] for call in calls] == sorted(call["time"] for call in calls)
    assert 'relay "<b>"' in {call.get("function") for call in calls}


@pytest.mark.once
def test_files_per_rank_hold_what_the_rank_filter_prints(relay: Path, tmp_path: Path) -> None:
    assert run(COMMTRAIL, "print", relay, "--per-rank", tmp_path / "ranks").stdout == ""
    assert {file.name: file.read_text() for file in (tmp_path / "ranks").iterdir()} == {
        f"rank-{rank}.txt": run(COMMTRAIL, "print", relay, "--rank", rank).stdout for rank in (0, 1)}


@pytest.mark.once
def test_the_manuals_commands_run(relay: Path, tmp_path: Path) -> None:
    (tmp_path / "trace").symlink_to(relay)
    assert len(commands(MANUAL)) >= 6
    for words in commands(MANUAL):
        output = run(COMMTRAIL, *words, cwd=tmp_path).stdout
        assert output or (tmp_path / words[1 + words.index("-o" if "-o" in words else "--per-rank")]).exists()
    assert_manual_shows("print", run(COMMTRAIL, "print", relay).stdout)


def test_follow_prints_each_call_once_and_as_it_returns(tmp_path: Path) -> None:
    trace, gate = tmp_path / "trace", tmp_path / "gate"
    job = start([COMMTRAIL, "run", "-o", trace, *mpiexec(2), build("relay.c"), gate])
    try:
        while "Recv" not in run(COMMTRAIL, "print", trace, "--tag", 7, status=None).stdout:
            assert job.poll() is None
        assert as_json("check", trace)["findings"] == []
        follower = start(["timeout", 120, COMMTRAIL, "print", "--follow", trace])
        assert follower.stdout
        early = ""
        while "rank 1 Recv" not in early:
            assert (line := follower.stdout.readline())
            early += line
        gate.touch()
        followed = early + follower.stdout.read()
        assert (finish(follower).returncode, finish(job).returncode) == (0, 0)
    finally:
        if job.poll() is None:
            kill_all(descendants(job.pid))
    assert sorted(untimed(followed)) == sorted(untimed(run(COMMTRAIL, "print", trace).stdout))


def test_a_correct_program_raises_no_alarm_and_exports_every_message(tmp_path: Path) -> None:
    record(tmp_path / "trace", 3, build("blameless.c"))
    verdict = as_json("check", tmp_path / "trace")
    assert (verdict["findings"], verdict["notes"]) == ([], [])
    flows = Counter(exported_flows(tmp_path / "trace", tmp_path / "trace.json"))
    assert flows["MPI_Startall", "MPI_Testall"] == 6 and flows["MPI_Isend", "MPI_Mrecv"] == 3


def test_check_finds_each_blunder_at_its_line(tmp_path: Path) -> None:
    record(tmp_path / "trace", 2, build("blunders.c"), status=None)
    findings = as_json("check", tmp_path / "trace", status=1)["findings"]
    planted = re.findall(r"; +/\* (\w+) \*/", (PROGRAMS / "blunders.c").read_text())
    sites = {each["kind"]: each.get("site") for each in findings}
    assert sites == {kind: line_of("blunders.c", kind) for kind in planted}
    ranks = {each["kind"]: each["ranks"] for each in findings}
    assert (ranks["unmatched_send"], ranks["unfinished_request"], ranks["leaked_window"]) == ([0], [1], [0, 1])
    assert_manual_shows("check", run(COMMTRAIL, "check", tmp_path / "trace", status=1).stdout)


@pytest.mark.once
def test_ranks_that_keep_only_their_latest_events_are_paired_in_step(tmp_path: Path) -> None:
    trace = tmp_path / "trace"
    record(trace, 2, build("steady.c"), options=["--max-size", "4M"])
    assert {each["kind"] for each in as_json("check", trace, status=1)["findings"]} == {"gap"}
    sends, receives = (as_json("print", trace, "--function", name, "--tag", 0)["calls"] for name in ("Send", "Recv"))
    assert len(receives) > len(sends) + 1 > 3
    report = as_json("report", trace)
    start = report["trace"]["from"]
    late = sum(max(0, send["time"] - max(receive["time"], start)) for send, receive in zip(sends[::-1], receives[::-1]))
    assert report["waits"]["late_sender"] == pytest.approx(late, abs=1e-6)
    assert start > 0


def test_check_names_the_sizes_over_which_mpi_aborted(tmp_path: Path) -> None:
    skip_if_errors_do_not_end_the_job()
    record(tmp_path / "trace", 2, build("blunders.c"), "fatal", status=None)
    site = f"main ({line_of('blunders.c', 'argc > 1')})"
    assert f"rank 0 in MPI_Bcast at {site} sends 16 bytes on MPI_COMM_WORLD to rank 1 in MPI_Bcast at {site}, " \
           "which expects 4" in run(COMMTRAIL, "check", tmp_path / "trace", status=1).stdout


@pytest.mark.once
@pytest.mark.parametrize("words, message", [
    (["print", "--function", "Sned"], "did you mean Send?"),
    (["print", "--comm", "solver"], "did you mean solvers?"),
    (["print", "--rank", "2"], "no rank 2"),
    (["print", "--from", "2", "--to", "1"], "--to is before --from"),
    (["export", "-o", "trace.xml"], ".json"),
    (["export", "-o", "no/such/folder.json"], "no/such/folder.json"),
])
def test_bad_usage_is_explained(relay: Path, words: list[str], message: str) -> None:
    assert message in run(COMMTRAIL, *words, relay, status=2, cwd=relay.parent).stderr


@pytest.mark.once
def test_a_damaged_trace_is_named_and_spoils_no_earlier_export(relay: Path, tmp_path: Path) -> None:
    trace = shutil.copytree(relay, tmp_path / "trace")
    events = trace / "traces/1.evt"
    events.write_bytes(events.read_bytes()[:events.stat().st_size // 2])
    assert f"{events} is cut short" in run(COMMTRAIL, "print", trace).stderr
    assert ("gap", [1]) in [(each["kind"], each["ranks"]) for each in as_json("check", trace, status=1)["findings"]]
    events.write_text("no events")
    (tmp_path / "out.json").write_text("earlier")
    for command in ["print"], ["check"], ["export", "-o", "out.json"]:
        assert str(events) in run(COMMTRAIL, *command, trace, status=2, cwd=tmp_path).stderr
    assert [file.read_text() for file in tmp_path.glob("out*")] == ["earlier"]


@pytest.mark.once
@pytest.mark.shared_data
@pytest.mark.parametrize("name, faults", [("ping-pong", []), ("ember", []), ("stencil-32", ["gap"])])
def test_score_p_traces_read_as_otf2_print_reads_them(name: str, faults: list[str], tmp_path: Path) -> None:
    anchor = SCORE_P / name / "traces.otf2"
    reference = run("otf2-print", "-A", anchor).stdout
    [(rate, begin)] = re.findall(r"Ticks per Seconds: (\d+), Global Offset: (\d+)", reference)
    entered = sorted((int(rank), (int(time) - int(begin)) / int(rate), function)
                     for rank, time, function in re.findall(r'^ENTER +(\d+) +(\d+) +Region: "(\w+)"', reference, re.M)
                     if function.startswith("MPI_"))
    sent = [tuple(map(int, row))
            for row in re.findall(r"^MPI_SEND +(\d+) .*Receiver: (\d+).*Tag: (\d+), Length: (\d+)", reference, re.M)]

    calls = [call for call in as_json("print", anchor)["calls"] if call["kind"] == "call"]
    calls.sort(key=lambda call: int(call["rank"]))
    assert [(call["rank"], call["function"]) for call in calls] == [(rank, function) for rank, _, function in entered]
    assert [call["time"] for call in calls] == pytest.approx([time for _, time, _ in entered], abs=3e-9)
    assert Counter((call["rank"], event["to"], event["tag"], event["bytes"]) for call in calls
                   for event in call["events"] if event["type"] == "send") == Counter(sent)
    assert len(exported_flows(anchor, tmp_path / "trace.json")) == len(sent)
    assert [each["kind"] for each in as_json("check", anchor, status=len(faults))["findings"]] == faults


@pytest.mark.only("mpich", "Debian's EZTrace has a module for MPICH")
@pytest.mark.skipif(not shutil.which("eztrace"), reason="EZTrace is not installed")
def test_an_eztrace_trace_is_read_with_its_flaws_named(tmp_path: Path) -> None:
    run(*mpiexec(2), "eztrace", "-t", MPI, build("relay.c"), cwd=tmp_path)
    trace = tmp_path / "relay_trace"
    assert "rank 0 Send to 1 tag 7 4 KiB" in run(COMMTRAIL, "print", trace).stdout
    verdict = as_json("check", trace)
    assert (verdict["ranks"], verdict["messages"], verdict["findings"]) == (2, 2, [])
    assert any("duplicate" in note for note in verdict["notes"])
    assert exported_flows(trace, tmp_path / "trace.json") == [("MPI_Send", "MPI_Recv")] * 2
