"""`commtrail check` finds exchanges that work only because MPI buffers or does not synchronise, and no others."""
import json
from pathlib import Path
from typing import Any

import pytest

from jobs import COMMTRAIL, build, record, run, site


def unsafe_findings(folder: Path, scenario: str) -> list[dict[str, Any]]:
    record(folder, 3, build("unsafe.c", "-pthread"), scenario)
    findings = json.loads(run(COMMTRAIL, "check", "--json", folder, status=None).stdout)["findings"]
    return [finding for finding in findings if finding["kind"].startswith("unsafe_")]


def test_each_cycle_is_named_with_its_calls(tmp_path: Path) -> None:
    found = {finding["site"]: finding for finding in unsafe_findings(tmp_path / "t", "faulty")}
    sends = ["head-to-head", "before-wildcard", "waited", "tags", "over-barrier", "to-itself", "ring"]
    assert {place: finding["kind"] for place, finding in found.items()} == {
        **{site("unsafe.c", mark): "unsafe_send" for mark in sends},
        **{site("unsafe.c", mark): "unsafe_collective" for mark in ("broadcast", "crossed")}}

    send, receive = site("unsafe.c", "head-to-head"), site("unsafe.c", "head-to-head-receive")
    assert found[send]["count"] == 3 and found[send]["message"] == (
        f"rank 0 in MPI_Send at faulty_pairs ({send}) works only because MPI buffers a send. Otherwise it is a "
        "deadlock, with the cycle 0 -> 1 -> 0. It waits until rank 1 receives its 8 B with tag 1 on MPI_COMM_WORLD in "
        f"MPI_Recv at faulty_pairs ({receive}). Before that, rank 1 waits in MPI_Send at faulty_pairs ({send}) until "
        f"rank 0 receives its 8 B with tag 1 on MPI_COMM_WORLD in MPI_Recv at faulty_pairs ({receive})")
    assert "the cycle 0 -> 1 -> 2 -> 0." in found[site("unsafe.c", "ring")]["message"]


@pytest.mark.parametrize("scenario", ["correct", pytest.param("threads", marks=pytest.mark.once),
                                      pytest.param("paused", marks=pytest.mark.once)])
def test_no_correct_twin_is_accused(tmp_path: Path, scenario: str) -> None:
    assert unsafe_findings(tmp_path / "t", scenario) == []
