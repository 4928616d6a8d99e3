"""commtrail report and commtrail diff, on jobs with planted delays and on other tools' traces."""
from __future__ import annotations

import csv
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from archive import Archive
from jobs import COMMTRAIL, SHARED, Word, build, record, run
from manual import commands, examples, sections

MANUAL = "docs/analysis.md"
DELAY = 0.3


class Note(NamedTuple):
    rank: int
    name: str
    line: int
    time: float


def plant(trace: Path, ranks: int, scenario: str, delay: float = DELAY) -> list[Note]:
    lines = record(trace, ranks, build("delays.c"), scenario, delay).stdout.splitlines()
    return [Note(int(rank), name, int(line), float(time)) for rank, name, line, time in map(str.split, lines)]


def report(*words: Word) -> Any:
    return json.loads(run(COMMTRAIL, "report", "--json", *words).stdout)


def close_to(value: float) -> Any:
    return pytest.approx(value, rel=0.05)


@pytest.mark.parametrize("scenario, ranks, kind", [
    ("recv", 2, "late_sender"), ("wait", 2, "late_sender"), ("probe", 2, "late_sender"), ("mprobe", 2, "late_sender"),
    ("poll", 2, "late_sender"), ("send", 2, "late_receiver"), ("allreduce", 3, "collective"),
    ("bcast", 3, "collective"), ("fence", 2, "rma"), ("epoch", 2, "rma")])
@pytest.mark.alone
def test_planted_wait(tmp_path: Path, scenario: str, ranks: int, kind: str) -> None:
    notes = plant(tmp_path / "trace", ranks, scenario)
    late = next(note for note in notes if note.name == "late")
    early = [note for note in notes if note.name == "early"]
    got = report(tmp_path / "trace")
    cause = next(cause for cause in got["wait_causes"] if cause["site"] == f"delays.c:{early[0].line}")
    assert cause["seconds"] == close_to(sum(late.time - note.time for note in early))
    assert (cause["kind"], cause["culprit"], cause["culprit_site"]) == (kind, ranks - 1, f"delays.c:{late.line}")
    assert got["waits"][kind] == pytest.approx(sum(c["seconds"] for c in got["wait_causes"] if c["kind"] == kind))
    assert ("sleep", ranks - 1, "work") in [(f["cause"], f["origin"], f["cause_function"]) for f in got["findings"]]
    assert sum(origin["seconds"] for origin in got["origins"]) == pytest.approx(
        sum(cause["seconds"] for cause in got["wait_causes"]))
    assert got["flaws"] == got["gaps"] == []


@pytest.mark.alone
@pytest.mark.once
def test_critical_path_runs_through_a_relay(tmp_path: Path) -> None:
    times = {(note.rank, note.name): note.time for note in plant(tmp_path / "trace", 3, "relay", 0.15)}
    worked = [times[rank, "end"] - times[rank, "begin"] for rank in range(3)]
    got = report(tmp_path / "trace")
    work = next(item for item in got["on_critical_path"] if item["region"] == "work")
    assert work["seconds"] == close_to(sum(worked))
    assert got["critical_path"]["computation_seconds"] == close_to(sum(worked))
    assert got["efficiency"]["load_balance"] == close_to(sum(worked) / 3 / max(worked))
    assert got["efficiency"]["ideal_seconds"] >= 0.95 * sum(worked)


@pytest.mark.once
@pytest.mark.alone
def test_steals_are_those_of_the_balancer(tmp_path: Path) -> None:
    record(tmp_path / "trace", 2, COMMTRAIL, "demo", "synthetic", "--jobs", 300)
    got = report(tmp_path / "trace")
    archive = Archive(tmp_path / "trace")
    stolen = [each["Value"] for each in archive.parameters() if each.parameter == "dlb stolen"]
    assert sum(steal["steals"] for steal in got["steals"]) == len(stolen) > 0
    assert sum(rank["jobs_lost"] for rank in got["balancer"]) == sum(stolen)
    assert sum(rank["attempts"] for rank in got["balancer"]) == len(archive.of("ENTER", call="dlb steal"))


@pytest.fixture(scope="module")
def two_runs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("two runs")
    plant(folder / "before", 2, "recv", 0.05)
    plant(folder / "after", 2, "recv", 0.6)
    return folder


@pytest.mark.once
@pytest.mark.alone
def test_text_opens_with_the_finding(two_runs: Path) -> None:
    lines = run(COMMTRAIL, "report", two_runs / "after").stdout.splitlines()
    assert lines[2] == "Findings"
    sample = examples(MANUAL, "Findings")[0].splitlines()
    figures = re.compile(r"[\d.]+( m?s|%)|\w+\.c:\d+")
    assert [figures.sub("_", line) for line in lines[3:6]] == [figures.sub("_", "  " + line) for line in sample]


@pytest.mark.once
@pytest.mark.alone
def test_narrowing(two_runs: Path) -> None:
    wait = report(two_runs / "after")["findings"][0]
    part = report(two_runs / "after", "--from", wait["from"] + 0.01, "--to", wait["from"] + 0.11)
    assert part["waits"]["late_sender"] == pytest.approx(0.1, rel=1e-6)
    sender = report(two_runs / "after", "--ranks", "1")
    assert sender["waits"]["late_sender"] == 0
    assert [rank["rank"] for rank in sender["ranks"]] == [1]


@pytest.mark.once
@pytest.mark.alone
def test_diff_puts_the_planted_change_first(two_runs: Path) -> None:
    changes = json.loads(run(COMMTRAIL, "diff", "before", "after", "--json", cwd=two_runs).stdout)["call_sites"]
    assert {(change["kind"], change["function"]) for change in changes[:2]} == {
        ("mpi", "MPI_Recv"), ("computation", "MPI_Send")}
    waits = [report(two_runs / name)["waits"]["late_sender"] for name in ("before", "after")]
    assert sum(change["waiting_change_seconds"] for change in changes) == pytest.approx(waits[1] - waits[0])
    assert " less than after\n" in run(COMMTRAIL, "diff", "after", "before", cwd=two_runs).stdout


@pytest.mark.once
def test_the_manual_runs_and_lists_every_member(two_runs: Path) -> None:
    assert len(commands(MANUAL)) >= 5
    for words in commands(MANUAL):
        assert run(COMMTRAIL, *words, cwd=two_runs).stdout
    manual = re.sub(r"\n  (?=\S)", " ", sections(MANUAL)["JSON"])
    for name, members in re.findall(r"^- \*(Usage|Spread)\* is (.*)$", manual, re.MULTILINE):
        manual = manual.replace(f", {name.lower()}", f", {members}")
    documented = {key: set(re.findall(r"`(\w+)`", members))
                  for key, members in re.findall(r"^\| `(\w+)` \| (.*)$", manual, re.MULTILINE)}
    for command in (["report", "after"], ["diff", "before", "after"]):
        for key, value in json.loads(run(COMMTRAIL, *command, "--json", cwd=two_runs).stdout).items():
            rows = value if isinstance(value, list) else [value] if isinstance(value, dict) else []
            listed = documented[key] if command[0] == "report" else set(re.findall(r"`(\w+)`", manual))
            assert {member for row in rows for member in row} <= listed, key


@pytest.mark.once
def test_csv_has_the_tables_of_the_json_and_no_formula(tmp_path: Path) -> None:
    name = '=SUM(1,2),"a"'
    record(tmp_path / "trace", 2, build("delays.c"), "names", 0.01, name)
    got = report(tmp_path / "trace", "--csv", tmp_path / "tables")
    tables = {file.stem: list(csv.DictReader(file.read_text().splitlines())) for file in tmp_path.glob("tables/*")}
    assert {key: len(rows) for key, rows in tables.items()} == {
        key: len(value) if isinstance(value, list) else 1 for key, value in got.items() if key != "version"}
    assert [float(row["seconds"]) for row in tables["regions"]] == [row["seconds"] for row in got["regions"]]
    assert {row["region"] for row in tables["regions"]} == {"work", "'" + name}


@pytest.mark.once
def test_resources_and_denied_perf(tmp_path: Path) -> None:
    cpu = min(os.sched_getaffinity(0))
    record(tmp_path / "trace", 2, "taskset", "-c", cpu, build("without_perf.c"), build("delays.c"), "recv", 0.5)
    got = report(tmp_path / "trace")
    assert [(rank["cpus"], rank["working_threads"]) for rank in got["resources"]] == [(str(cpu), 1)] * 2
    assert all(rank["peak_memory_bytes"] > 1 << 20 for rank in got["resources"])
    assert sum("perf_event_paranoid" in flaw["text"] for flaw in got["flaws"]) == 1


@pytest.mark.once
@pytest.mark.parametrize("words, complaint", [
    (["report", "nothing"], "nothing is not a trace: it does not exist"), (["diff", "before", "nothing"], "nothing"),
    (["report", "."], "holds no archive"), (["report", "after/traces.def"], "neither a folder nor an anchor"),
    (["report", "after", "--ranks", "2"], "no rank 2"), (["report", "after", "--ranks", "a-b"], "a-b"),
    (["report", "after", "--from", "1e9"], "after the end"),
    (["report", "after", "--from", "2", "--to", "1"], "before"),
    (["report", "after", "--top", "-1"], "--top"), (["report", "after", "--html", "no/page.html"], "no/page.html"),
    (["report", "after", "--html", "before/traces.otf2"], "part of a trace"),
    (["report", "after", "--csv", "after/traces.def"], "cannot write into after/traces.def"),
    (["report", "after", "--html", "/dev/full"], "No space")])
def test_bad_input_is_named(two_runs: Path, words: list[str], complaint: str) -> None:
    assert complaint in run(COMMTRAIL, *words, cwd=two_runs, status=2).stderr


@pytest.mark.once
@pytest.mark.shared_data
def test_score_p_traces_whole_and_cut(tmp_path: Path) -> None:
    whole = report(SHARED / "data/otf2/stencil-32")
    assert (sum(pair["count"] for pair in whole["matrix"]), len(whole["ranks"])) == (512, 32)
    assert "do not nest" in whole["flaws"][0]["text"]
    cut = shutil.copytree(SHARED / "data/otf2/stencil-32", tmp_path / "cut", copy_function=shutil.copyfile)
    events = next(cut.glob("*/5.evt"))
    os.truncate(events, events.stat().st_size // 2)
    part = report(cut)
    assert 0 < part["trace"]["events"] < whole["trace"]["events"]
    assert any("5.evt is cut short" in flaw["text"] for flaw in part["flaws"] + part["gaps"])
