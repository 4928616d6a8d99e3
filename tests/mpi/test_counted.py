"""What a trace counts and does not store one by one."""
from pathlib import Path

import pytest

from archive import Archive, traced
from jobs import COMMTRAIL, build, record, run, site

TYPE_CALLS = ("MPI_Type_vector", "MPI_Type_commit", "MPI_Type_free")


@pytest.mark.parametrize("scenario", ["local", "killed"])
def test_short_local_calls_are_counted_exactly_and_long_ones_stored(tmp_path: Path, scenario: str) -> None:
    record(tmp_path / "t", 1, build("counted.c"), scenario, status=None)
    trace = Archive(tmp_path / "t", partial=scenario == "killed")
    assert [trace.calls(0)[name] for name in (*TYPE_CALLS, "MPI_Send")] == [3500] * 4
    assert len(trace.of("ENTER", call="MPI_Send")) == 3500 and len(trace.of("ENTER", call="MPI_Reduce_local")) == 1

    totals = [total for total in trace.totals if total.text("Region") == "MPI_Type_vector"]
    assert [total.call for total in totals] == ["", "solve", ""]
    assert all(totals[-1].time <= enter.time for enter in trace.of("ENTER", call="MPI_Finalize"))
    assert {trace.path(total)[0] for total in totals} == {("typed_sends", site("counted.c", "vector"))}
    assert all(total["LongestTicks"] <= total["BusyTicks"] for total in totals)


@pytest.mark.once
def test_all_calls_stores_each(tmp_path: Path) -> None:
    trace = traced(tmp_path, 1, "counted.c", "local", options=["--all-calls"])
    assert [len(trace.of("ENTER", call=name)) for name in TYPE_CALLS] == [3500] * 3 and trace.totals == []


@pytest.mark.once
def test_blocks_are_stored_when_they_change_and_read_back_whole(tmp_path: Path) -> None:
    trace = traced(tmp_path, 3, "counted.c", "steady-blocks")
    stored = [(each.parameter, each["Value"]) for each in trace.parameters(rank=0)
              if each.parameter != "Blocks repeated"]
    first = [("Block sent", size) for size in (1, 5, 9)] + [("Block received", size) for size in (1, 2, 3)]
    assert stored == 2 * first + [("Block sent", 25)]

    run(COMMTRAIL, "check", tmp_path / "t")  # It compares each block with that of its peer.
