"""What MPI does not tell is recorded as unknown, and a collective that fails keeps its place."""
import json
from pathlib import Path

import pytest

from archive import Archive, traced
from jobs import COMMTRAIL, MPI, run
from replays import replay, results


def bytes_received(folder: Path) -> list[int]:
    rows = json.loads(run(COMMTRAIL, "report", "--json", folder).stdout)["ranks"]
    return [row["bytes_received"] for row in sorted(rows, key=lambda row: int(row["rank"]))]


def marks(trace: Archive, rank: int) -> list[set[str]]:
    return [{"UnknownSize", "Truncated"} & set(event.fields) for event in trace.of("MPI_RECV", "MPI_IRECV", rank=rank)]


def test_a_truncated_receive_has_no_size_of_another_message(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "vague.c", "truncated", partial=True)
    told = 0 if MPI == "mpich" else 24
    assert [receive[3] for receive in trace.receives(1)] == [400, told, told]
    assert marks(trace, 1) == [set(), {"UnknownSize", "Truncated"}, {"UnknownSize", "Truncated"}]
    assert run(COMMTRAIL, "print", tmp_path / "t").stdout.count("size unknown (truncated)") == 2
    assert "too small a buffer for the 24 B that rank 0" in run(COMMTRAIL, "check", tmp_path / "t", status=1).stdout
    assert bytes_received(tmp_path / "t") == [0, 448]
    assert results(2, tmp_path / "t")["messages"] == 3


@pytest.mark.only("mpich", "needs MPI 4")
def test_isendrecv_gets_its_size_from_the_send(tmp_path: Path) -> None:
    assert marks(traced(tmp_path, 3, "vague.c", "roomy", partial=True), 0) == [{"UnknownSize"}]
    assert bytes_received(tmp_path / "t") == [8] * 3
    assert results(3, tmp_path / "t")["messages"] == 3


@pytest.mark.only("mpich", "needs MPI 4")
@pytest.mark.parametrize("scenario, received", [("wildcards", [36] * 3), ("two-senders", [0, 8, 0])])
def test_a_wildcard_of_isendrecv_is_matched_only_where_its_sender_is_certain(tmp_path: Path, scenario: str,
                                                                             received: list[int]) -> None:
    assert traced(tmp_path, 3, "vague.c", scenario, partial=True).of("MPI_REQUEST_CANCELLED") == []
    assert bytes_received(tmp_path / "t") == received
    run(COMMTRAIL, "check", tmp_path / "t")
    replay(3, tmp_path / "t")


@pytest.mark.parametrize("function", ["MPI_Bcast", "MPI_Ibcast"])
def test_a_collective_that_fails_on_one_rank_keeps_its_place(tmp_path: Path, function: str) -> None:
    assert traced(tmp_path, 2, "vague.c", function).of("MPI_REQUEST_CANCELLED") == []
    verdict = json.loads(run(COMMTRAIL, "check", "--json", tmp_path / "t", status=1).stdout)
    assert [finding["kind"] for finding in verdict["findings"]] == ["collective_size"]
    replay(2, tmp_path / "t")
