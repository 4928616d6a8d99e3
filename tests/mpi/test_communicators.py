"""Each communicator is defined once, with its members, its parent and a UUID of its own."""
import re
from pathlib import Path

import pytest

from archive import Archive, traced
from jobs import build, record, site

ALL = [[0, 1, 2, 3]]


def groups_by_name(trace: Archive) -> dict[str, list[list[list[int]]]]:
    return {name: sorted(sorted(trace.members(comm)) for comm in comms) for name, comms in trace.comms().items()}


def test_every_way_to_make_one(tmp_path: Path) -> None:
    trace = traced(tmp_path, 4, "communicators.c", "every-way")
    inter = [[2, 0], [3, 1]]
    assert groups_by_name(trace) == {
        "MPI_COMM_WORLD": [ALL], "MPI_COMM_SELF": [[[]]], "dup": [ALL, ALL], "idup": [ALL],
        "own": [[[0]], [[1]], [[2]], [[3]]], "create": [[[3, 1]]], "create_group": [[[3, 1]]] * 2,
        "split_type": [[[3, 2, 1, 0]]], "cart": [ALL], "cart_sub": [[[0, 2]], [[1, 3]]], "graph": [ALL],
        "dist_graph": [ALL], "split": [[[2, 0]], [[3, 1]]], "inter": [inter], "inter_dup": [inter],
        "inter_split": [[[0], [1]], [[2], [3]]], "merge": [[[2, 0, 3, 1]]]}
    comms = trace.comms()
    assert [comms[name][0].text("Parent") for name in ("dup", "cart_sub", "merge")] == [
        "MPI_COMM_WORLD", "cart", "inter"]

    uuids = trace.uuids()
    assert len(set(uuids.values())) == len(trace.defined("COMM", "INTER_COMM"))
    assert all(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", uuid) for uuid in uuids.values())
    _, _, creator, place = trace.properties("communicator")[comms["dup"][0].number].split()
    assert trace.defined("REGION")[int(creator)].text("Name") == "MPI_Comm_dup"
    context = trace.defined("CALLING_CONTEXT")[int(place)]
    assert context.text("Source code location").endswith(site("communicators.c", "dup"))

    members = [row.line.partition("Member")[2] for row in trace.defined("GROUP").values() if "COMM_GROUP" in row.line]
    assert len(set(members)) == len(members)
    assert [row["Size"] for row in trace.defined("CART_DIMENSION").values()] == [2] * 4
    assert sum(row.kind == "CART_COORDINATE" for row in trace.definitions) == 8
    assert [event.call for event in trace.of("COMM_CREATE", rank=0) if "idup" in event.line] == ["MPI_Wait"]


def test_runs_share_no_uuid(tmp_path: Path) -> None:
    for name in "ab":
        record(tmp_path / name, 1, build("communicators.c"), "many", env={"PAIRS": "3"})
    first, second = (set(Archive(tmp_path / name).uuids().values()) for name in "ab")
    assert len(first) == len(second) == 5 and not first & second


def test_memory_stays_flat_over_many_duplicates(tmp_path: Path) -> None:
    # The sampler takes its own memory while the loop runs.
    grown_kib = int(record(tmp_path / "t", 1, build("communicators.c"), "many", env={"PAIRS": "300000"},
                           options=["--sample-rate", 0]).stdout)
    assert grown_kib < 1000


@pytest.mark.only("openmpi", "Debian's MPICH has no dynamic processes")
def test_connect_and_accept(tmp_path: Path) -> None:
    assert groups_by_name(traced(tmp_path, 2, "communicators.c", "port"))["port"] == [[[0], [1]]]


@pytest.mark.only("openmpi", "Debian's MPICH cannot spawn")
def test_a_spawned_job_joins_the_trace(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "communicators.c", "spawn")
    groups = groups_by_name(trace)
    assert groups["MPI_COMM_WORLD"] == [[[0, 1]], [[2, 3]]]
    assert (groups["spawn"], groups["family"]) == ([[[0, 1], [2, 3]]], [ALL])
    assert groups["across"] == [[[0, 2]], [[1, 3]]]
    assert trace.properties("gap") == []
    assert [path.name for path in tmp_path.iterdir()] == ["t"]


@pytest.mark.only("mpich", "needs MPI 4")
def test_sessions_without_init(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "communicators.c", "sessions")
    assert groups_by_name(trace) == {"from_group": [[[0, 1]]] * 2}
    assert (len(trace.sends(1)), trace.calls(1)["MPI_Session_finalize"], trace.properties("gap")) == (2, 1, [])
    assert not (tmp_path / "t/journal").exists()
