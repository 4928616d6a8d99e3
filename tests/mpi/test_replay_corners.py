"""commtrail replay on runs whose calls it cannot simply repeat."""
from pathlib import Path

import pytest

from jobs import MPI, build, record
from replays import results, traced_replay, traffic


def recorded(folder: Path, ranks: int, scenario: str) -> Path:
    record(folder / "original", ranks, build("replay_corners.c"), scenario)
    return folder / "original"


def test_an_intercommunicator_of_some_members(tmp_path: Path) -> None:
    original = recorded(tmp_path, 4, "narrows")
    assert traced_replay(tmp_path / "again", 4, original, "--stall-limit", 60)["notes"] == []
    assert traffic(tmp_path / "again") == traffic(original)


@pytest.mark.skipif(MPI != "mpich", reason="it needs MPI 4")
def test_persistent_collectives_that_start_in_different_orders(tmp_path: Path) -> None:
    original = recorded(tmp_path, 2, "starts-in-any-order")
    found = traced_replay(tmp_path / "again", 2, original)
    assert (found["collectives"], found["complete"], found["notes"]) == (16, True, [])
    assert traffic(tmp_path / "again", handles=False) == traffic(original, handles=False)


@pytest.mark.once
def test_calls_that_have_failed_over_their_sizes(tmp_path: Path) -> None:
    found = results(2, recorded(tmp_path, 2, "sizes-fail"))
    assert (found["messages"], found["bytes"], found["collectives"]) == (1, 24, 4)
    assert found["notes"] == ["Collective calls left out because their members disagree on the size: 4."]


@pytest.mark.once
def test_a_collective_that_one_member_has_had_rejected(tmp_path: Path) -> None:
    found = results(2, recorded(tmp_path, 2, "is-rejected"))
    assert (found["collectives"], found["complete"]) == (2, False)
