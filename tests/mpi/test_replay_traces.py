"""commtrail replay on traces. The trace of a replay must hold the traffic of the original."""
from __future__ import annotations

import os
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from jobs import COMMTRAIL, MPI, SHARED, Word, build, record, run
from manual import Terminal, all_examples
from replays import calls, replay, replay_over_faulty_network, results, traced_replay, traffic


def record_subject(folder: Path, ranks: int, *words: Word, status: int | None = 0) -> Path:
    record(folder / "original", ranks, build("replay_subjects.c", "-pthread"), *words, status=status)
    return folder / "original"


def replay_exactly(original: Path, ranks: int, *options: Word) -> Any:
    again = original.parent / "again"
    found = traced_replay(again, ranks, original, "--compute-scale", 0, "--check-data", *options)
    expected = traffic(original)
    assert expected and traffic(again) == expected
    assert found["complete"] and found["wrong_messages"] == 0
    return found


def test_messages_keep_their_modes(tmp_path: Path) -> None:
    original = record_subject(tmp_path, 2, "messages")
    assert replay_exactly(original, 2)["notes"] == ["Cancelled requests left out: 2."]
    made = calls(tmp_path / "again")
    per_rank = {"Ssend": 1, "Bsend": 1, "Rsend": 1, "Sendrecv": 2, "Issend": 4, "Probe": 1, "Mprobe": 1, "Waitall": 4}
    assert {name: made["MPI_" + name] / 2 for name in per_rank} == per_rank
    assert made["MPI_Test"] >= 2

    over_rma = results(2, original, "--transport", "rma", "--check-data")
    assert (over_rma["checked_messages"], over_rma["wrong_messages"]) == (22, 0)

    run(COMMTRAIL, "export", original, "-o", tmp_path / "log.dat")
    traced_replay(tmp_path / "from-log", 2, tmp_path / "log.dat")
    messages = {key: count for key, count in traffic(original).items() if key[1] in ("MPI_SEND", "MPI_RECV")}
    assert traffic(tmp_path / "from-log", handles=False) == messages


@pytest.mark.parametrize("subject, ranks", [("collectives", 3), ("communicators", 3), ("one-sided", 2)])
def test_repeats_exactly(tmp_path: Path, subject: str, ranks: int) -> None:
    assert replay_exactly(record_subject(tmp_path, ranks, subject), ranks)["notes"] == []


def test_scales_collectives(tmp_path: Path) -> None:
    traced_replay(tmp_path / "again", 2, record_subject(tmp_path, 2, "collectives"), "--size-scale", 2.5)
    reductions = [facts for _, _, facts in traffic(tmp_path / "again") if "ALLREDUCE" in facts]
    assert any("Sent: 140, Received: 140" in facts for facts in reductions)


@pytest.mark.parametrize("scale, factor", [(1, 1), (1.1, 2)])
def test_both_groups_reduce_the_same_vector(tmp_path: Path, scale: float, factor: int) -> None:
    told = replay_over_faulty_network("tell", 3, record_subject(tmp_path, 3, "two-ways"), "--size-scale", scale).stderr
    assert Counter(re.findall(r"Reduce_scatter\w* of \d+ [a-z]+", told)) == {
        f"Reduce_scatter_block of {8 * factor} bytes": 3, f"Reduce_scatter of {16 * factor} bytes": 3}


def test_a_ready_send_never_comes_before_its_receive(tmp_path: Path) -> None:
    found = replay_exactly(record_subject(tmp_path, 2, "ready-by-flag"), 2)
    assert found["notes"] == ["Ready sends made standard ones because their receives might not have been posted: 1."]
    made = calls(tmp_path / "again")
    assert (made["MPI_Rsend"], made["MPI_Send"]) == (0, 1)


def test_threads_that_have_ended_are_used_again(tmp_path: Path) -> None:
    assert replay_exactly(record_subject(tmp_path, 1, "thread-for-each-task"), 1)["checked_messages"] == 40
    assert run("otf2-print", "-G", tmp_path / "again/traces.otf2").stdout.count("Type: CPU_THREAD") == 17


def test_threads_are_threads(tmp_path: Path) -> None:
    original = record_subject(tmp_path, 2, "threads")
    assert replay_exactly(original, 2)["checked_messages"] == 14
    assert run("otf2-print", "-G", tmp_path / "again/traces.otf2").stdout.count("Type: CPU_THREAD") == 6


@pytest.mark.parametrize("subject, notes", [
    ("head-to-head", ["Waits moved to the background because they would deadlock: 2."]), ("tested-send", [])])
def test_sends_that_outgrow_the_buffers_do_not_deadlock(tmp_path: Path, subject: str, notes: list[str]) -> None:
    found = results(2, record_subject(tmp_path, 2, subject), "--size-scale", 100_000, "--check-data")
    assert (found["bytes"], found["checked_messages"]) == (6_400_000, 2)
    assert found["notes"] == notes


def test_files_are_time_and_stay_untouched(tmp_path: Path) -> None:
    original = record_subject(tmp_path, 2, "files", tmp_path / "output")
    (tmp_path / "output").unlink()
    found = results(2, original)
    assert not (tmp_path / "output").exists()
    assert found["replayed_seconds"] >= 0.3 and found["recorded_seconds"] >= 0.3
    assert [site["site"].partition(":")[0] for site in found["sites"]] == ["replay_subjects.c"]


@pytest.mark.parametrize("subject, counts", [("deadlock", {"messages": 3, "collectives": 2}),
                                             ("one-sided-crash", {"messages": 0})])
def test_a_broken_run_is_replayed_as_far_as_it_goes(tmp_path: Path, subject: str, counts: dict[str, int]) -> None:
    found = results(2, record_subject(tmp_path, 2, subject, status=None))
    assert not found["complete"] and "last consistent point" in found["notes"][0]
    assert {name: found[name] for name in counts} == counts and found["calls"] >= 8


@pytest.mark.alone
def test_a_damaged_trace_ends_where_its_shortest_rank_does(tmp_path: Path) -> None:
    original = record_subject(tmp_path, 2, "files", tmp_path / "output")
    os.truncate(original / "traces/1.evt", (original / "traces/1.evt").stat().st_size // 2)
    found = results(2, original)
    assert not found["complete"] and found["collectives"] == 0 and found["recorded_seconds"] < 0.3


def test_the_log_replaces_no_file_of_the_trace(tmp_path: Path) -> None:
    original = record_subject(tmp_path, 2, "head-to-head")
    for file in (original / "traces.otf2", original / "traces/1.evt"):
        before = file.read_bytes()
        assert f"{file} is part of a trace" in replay(2, original, "--log", file, status=2).stderr
        assert file.read_bytes() == before


@pytest.mark.shared_data
@pytest.mark.parametrize("name, ranks, counts", [("ping-pong", 2, (16, 0)), ("ember", 4, (0, 4))])
def test_score_p_traces(tmp_path: Path, name: str, ranks: int, counts: tuple[int, int]) -> None:
    found = traced_replay(tmp_path / "again", ranks, SHARED / "data/otf2" / name / "traces.otf2")
    assert (found["messages"], found["collectives"]) == counts
    assert found["notes"][0].startswith("Approximated: this trace is from Score-P")
    assert traffic(tmp_path / "again", handles=False) == traffic(SHARED / "data/otf2" / name, handles=False)


def test_the_manuals_example(tmp_path: Path) -> None:
    [example] = all_examples("docs/replay.md")
    Terminal(tmp_path).type(example)
    assert (tmp_path / "replayed.dat").exists()
    assert traffic(tmp_path / "again") == traffic(tmp_path / "trace") != Counter()


def test_netpipe(tmp_path: Path) -> None:
    program = shutil.which("NPopenmpi" if MPI == "openmpi" else "NPmpich2")
    if not program or MPI not in ("mpich", "openmpi"):
        pytest.skip("NetPIPE is not installed for this MPI")
    record(tmp_path / "original", 2, program, "-n", 2, "-p", 0, "-l", 20_000, "-u", 70_000, "-o", "np.out")
    assert replay_exactly(tmp_path / "original", 2)["messages"] > 50
