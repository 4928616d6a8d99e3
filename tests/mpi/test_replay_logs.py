"""commtrail replay on SWIFT mpiuse logs."""
from __future__ import annotations

from pathlib import Path
from typing import NamedTuple, Sequence

import pytest

from jobs import SHARED
from replays import replay, replay_over_faulty_network, results, traced_replay, traffic

TRANSPORTS = ["two-sided", "rma"]


class Row(NamedTuple):
    rank: int
    kind: str
    tag: int
    size: int  # Negative in a completion.
    subtype: str = "xv"
    step: int = 1


def write_log(path: Path, rows: Sequence[Row]) -> Path:
    """A joined log of two ranks. Row n is on line n + 1, at tick 1000 n."""
    lines = ["# stic etic dtic step rank otherrank type itype subtype isubtype activation tag size sum"]
    for number, row in enumerate(rows, 1):
        lines.append(f"{1000 * number} 0 0 {row.step} {row.rank} {1 - row.rank} {row.kind} 25 {row.subtype} 7 "
                     f"{int(row.size >= 0)} {row.tag} {row.size} 0")
    path.write_text("\n".join(lines) + "\n")
    return path


def messages(*tags_and_sizes: tuple[int, int], subtype: str = "xv", step: int = 1) -> list[Row]:
    """From rank 0 to rank 1. All are posted before any completes."""
    return [Row(rank, kind, tag, sign * size, subtype, step) for sign in (1, -1)
            for rank, kind in ((1, "recv"), (0, "send")) for tag, size in tags_and_sizes]


def refusal(ranks: int, *words: str | Path) -> str:
    result = replay(ranks, *words, status=2)
    (message,) = [line for line in result.stderr.splitlines() if line.startswith("commtrail: ")]
    assert result.stdout == ""
    return message


@pytest.mark.shared_data
def test_replays_a_folder_of_logs_and_writes_a_new_one(tmp_path: Path) -> None:
    listing = replay(2, SHARED / "data/swift", "-v", "--log", tmp_path / "new.dat").stdout
    assert listing.count("rank 1 received from rank 0: 163840 bytes, tag 0, rho") == 1
    assert "6 messages (640.7 KiB)" in listing and "ran flat out" in listing

    def kept(*paths: Path) -> list[list[str]]:
        rows = [line.split() for path in paths for line in path.read_text().splitlines() if line[0] != "#"]
        return [row[3:7] + row[8:] for row in rows]

    assert kept(tmp_path / "new.dat") == kept(*sorted((SHARED / "data/swift").glob("*.dat")))


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_carries_many_steps_and_subtypes(tmp_path: Path, transport: str) -> None:
    rows = [row for step in (3, 1) for subtype in range(3)
            for row in messages((1, 300_000), (1, 8), (2, 70), subtype=f"s{subtype}", step=step)]
    # More than a ring has slots, and than its counts can hold.
    rows += messages(*[(3, 24)] * 300, subtype="many")
    log = write_log(tmp_path / "log.dat", rows)
    found = results(2, log, "--transport", transport, "--check-data", "--size-scale", 2)
    assert (found["messages"], found["checked_messages"], found["wrong_messages"]) == (318, 318, 0)
    assert found["bytes"] == 2 * (6 * 300_078 + 300 * 24) and found["complete"]
    assert found["recorded_seconds"] is None
    sizes = {(row["least_bytes"], row["count"]) for row in found["latencies"]}
    assert sizes == {(16, 6), (32, 300), (128, 6), (1 << 19, 6)}


def test_rma_sends_no_two_sided_message(tmp_path: Path) -> None:
    traced_replay(tmp_path / "trace", 2, write_log(tmp_path / "log.dat", messages((1, 1000))), "--transport", "rma")
    kinds = {kind for _, kind, _ in traffic(tmp_path / "trace")}
    assert "RMA_PUT" in kinds and not kinds & {"MPI_SEND", "MPI_RECV"}


def test_keeps_and_scales_the_gaps(tmp_path: Path) -> None:
    found = results(2, write_log(tmp_path / "log.dat", messages((1, 8))), "--tick-rate", "4e4", "--compute-scale", 3)
    assert found["recorded_seconds"] == pytest.approx(0.1)
    assert found["replayed_seconds"] >= 0.299


@pytest.mark.parametrize("fault, transport, finding", [
    ("corrupt", "two-sided", "with tag 1 on xv (MPI_Irecv at xv) is corrupted at byte 77"),
    ("corrupt", "rma", "with tag 1 on xv (MPI_Irecv at xv) is corrupted at byte 77"),
    ("misdeliver", "two-sided", "with tag 2 on xv (MPI_Irecv at xv) was misdelivered"),
])
def test_check_data_catches_a_faulty_network(tmp_path: Path, fault: str, transport: str, finding: str) -> None:
    log = write_log(tmp_path / "log.dat", messages((1, 1000), (2, 1000), (3, 1000)))
    output = replay_over_faulty_network(fault, 2, log, "--check-data", "--transport", transport, status=1).stdout
    assert finding in output and f"{1 + (fault == 'misdeliver')} of 3 messages were wrong" in output


def test_gives_up_on_a_message_that_the_network_loses(tmp_path: Path) -> None:
    log = write_log(tmp_path / "log.dat", messages((1, 8)))
    result = replay_over_faulty_network("lose", 2, log, "--stall-limit", 0.5, status=None)
    assert result.returncode != 0 and "has been in MPI_Wait at xv" in result.stderr


def test_pairs_one_tag_by_size_and_leaves_out_what_has_no_partner(tmp_path: Path) -> None:
    rows = [Row(0, "send", 1, 10), Row(0, "send", 1, 20), Row(1, "recv", 1, 20), Row(1, "recv", 1, 10),
            Row(1, "recv", 1, -20), Row(1, "recv", 1, -10),
            Row(0, "send", 2, 900_000), Row(0, "send", 2, -900_000), Row(1, "recv", 3, 8), Row(1, "recv", 3, -8)]
    found = results(2, write_log(tmp_path / "log.dat", rows), "--check-data")
    assert (found["messages"], found["bytes"], found["wrong_messages"], found["complete"]) == (2, 30, 0, False)
    assert "last consistent point" in found["notes"][0]


def test_waits_in_a_circle_do_not_hang(tmp_path: Path) -> None:
    rows = [Row(rank, kind, 1, size) for rank in (0, 1) for kind in ("recv", "send") for size in (8, -8)]
    found = results(2, write_log(tmp_path / "log.dat", rows), "--check-data")
    assert (found["checked_messages"], found["wrong_messages"]) == (2, 0)
    assert "Waits moved to the background because they would deadlock: 1." in found["notes"]


@pytest.mark.once
def test_refuses_sizes_that_disagree(tmp_path: Path) -> None:
    log = write_log(tmp_path / "log.dat", messages((1, 8)) + [Row(0, "send", 2, 100), Row(1, "recv", 2, 200)])
    assert refusal(2, log) == (f"commtrail: sizes disagree: rank 0 sends 100 bytes with tag 2 on xv ({log}:6), "
                               f"but rank 1 receives 200 ({log}:7)")


def test_refuses_a_malformed_row(tmp_path: Path) -> None:
    log = write_log(tmp_path / "log.dat", messages((1, 8)) + [Row(1, "rcv", 2, 100)])
    assert refusal(2, log) == f"commtrail: {log}:6: type is 'rcv', not send or recv"


@pytest.mark.parametrize("ranks, options, cause", [
    (3, [], "has 2 ranks, but the job has 3; start it with mpiexec -n 2"),
    (2, ["--size-scale", "1e9"], "of buffers, and the machine has"),
    (2, ["--compute-scale", "-1"], "--compute-scale must be from 0"),
    (2, ["--trasport", "rma"], "did you mean --transport?"),
    (2, ["--log", "INPUT"], "would overwrite the input"),
])
@pytest.mark.once
def test_refuses_what_it_cannot_do(tmp_path: Path, ranks: int, options: list[str], cause: str) -> None:
    log = write_log(tmp_path / "log.dat", messages((1, 1 << 20)))
    before = log.read_text()
    assert cause in refusal(ranks, log, *[str(log) if word == "INPUT" else word for word in options])
    assert log.read_text() == before
