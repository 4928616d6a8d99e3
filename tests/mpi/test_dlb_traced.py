"""What the balancer leaves in a trace."""
from __future__ import annotations

from collections import Counter
from pathlib import Path

import pytest

from archive import Archive, Record
from jobs import COMMTRAIL, build, record, run
from test_dlb import LINK


def parameters(archive: Archive, name: str) -> list[Record]:
    return [event for event in archive.parameters() if event.text("Parameter") == name]


@pytest.mark.parametrize("ranks_per_node", [0, 1])
def test_regions_steals_and_the_counter(tmp_path: Path, ranks_per_node: int) -> None:
    record(tmp_path / "trace", 2, build("dlb_cases.c", *LINK), ranks_per_node, "polling-victim")
    archive = Archive(tmp_path / "trace")
    assert [archive.calls(rank)["dlb work"] for rank in range(2)] == [1, 99]
    assert all(archive.calls(rank)["dlb terminate"] > 0 for rank in range(2))

    # The balancer's ranks are the world's in reverse, and rank 1 takes half of what is left each time.
    victims, sizes = parameters(archive, "dlb victim"), parameters(archive, "dlb stolen")
    assert [event["Value"] for event in sizes] == [50, 25, 12, 6, 3, 2, 1]
    assert Counter((event.call, event.rank, event["Value"]) for event in victims) == {("dlb steal", 1, 0): 7}
    assert {event.call for event in sizes} == {"dlb steal"}
    assert archive.calls(1)["dlb steal"] >= 7

    samples = [event.line for event in archive.of("METRIC", rank=0)]
    assert all('"dlb jobs left"' in line for line in samples)
    assert [float(line.rpartition("; ")[2].rstrip(") ")) for line in samples] == [100, 99, 0]
    run(COMMTRAIL, "check", tmp_path / "trace")


def test_a_demo_can_be_traced(tmp_path: Path) -> None:
    record(tmp_path / "trace", 2, COMMTRAIL, "demo", "mandelbrot", "--jobs", 50)
    archive = Archive(tmp_path / "trace")
    assert (archive.calls(0) + archive.calls(1))["dlb work"] == 50
    assert (tmp_path / "mandelbrot.png").stat().st_size > 0
