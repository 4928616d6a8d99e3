"""Roots and sizes of collectives, in ints, as (sent, received) for ranks 0, 1 and 2."""
from pathlib import Path

from archive import Archive, traced

Sizes = list[tuple[int, int]]
NONE, SIX = [(0, 0)] * 3, [(6, 6)] * 3
VARIED = [(3, 6), (6, 6), (9, 6)]
ROOTED = {"BCAST", "GATHER", "GATHERV", "SCATTER", "SCATTERV", "REDUCE"}
EVERY_OPERATION: list[tuple[str, Sizes]] = [
    ("BARRIER", NONE), ("BCAST", [(0, 2), (6, 2), (0, 2)]), ("GATHER", [(2, 0), (2, 6), (2, 0)]),
    ("GATHERV", [(1, 0), (2, 6), (3, 0)]), ("SCATTER", [(0, 2), (6, 2), (0, 2)]),
    ("SCATTERV", [(0, 1), (6, 2), (0, 3)]), ("ALLGATHER", SIX), ("ALLGATHERV", VARIED), ("ALLTOALL", SIX),
    ("ALLTOALLV", VARIED), ("ALLTOALLW", VARIED), ("ALLREDUCE", SIX), ("REDUCE", [(2, 0), (2, 6), (2, 0)]),
    ("REDUCE_SCATTER", [(6, 3), (6, 6), (6, 9)]), ("SCAN", [(6, 2), (4, 4), (2, 6)]),
    ("EXSCAN", [(4, 0), (2, 2), (0, 4)]), ("REDUCE_SCATTER_BLOCK", SIX)]


def operations(trace: Archive) -> list[tuple[str, Sizes]]:
    by_rank = [[end for end in trace.of("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE", rank=rank)
                if "HANDLE" not in end.text("Operation")] for rank in range(3)]
    return [(ends[0].text("Operation"), [(end["Sent"] // 4, end["Received"] // 4) for end in ends])
            for ends in zip(*by_rank, strict=True)]


def test_blocking_nonblocking_and_persistent_forms(tmp_path: Path) -> None:
    trace = traced(tmp_path, 3, "collectives.c", "all-forms")
    assert operations(trace) == EVERY_OPERATION * 3
    for end in trace.of("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE"):
        assert end.fields["Root"].split()[0] == ("1" if end.text("Operation") in ROOTED else "NONE")
    shares = trace.parameters(rank=1, call="MPI_Alltoallv")
    assert [(share.parameter, share.fields.get("Ranks"), share["Value"]) for share in shares] == [
        ("Block sent", "3", 8), *[("Block received", None, 4 * peer + 4) for peer in range(3)]]
    assert not any("Peer" in share.fields for share in shares)  # Each starts where the one before it ends.


def test_in_place_leaves_out_the_own_block(tmp_path: Path) -> None:
    assert operations(traced(tmp_path, 3, "collectives.c", "in-place")) == [
        ("GATHER", [(2, 0), (0, 4), (2, 0)]), ("SCATTERV", [(0, 1), (4, 0), (0, 3)]),
        ("REDUCE", [(2, 0), (0, 4), (2, 0)]), ("ALLREDUCE", [(4, 4)] * 3), ("ALLGATHERV", [(2, 5), (4, 4), (6, 3)]),
        ("ALLTOALLV", [(4, 4)] * 3), ("SCAN", [(4, 0), (2, 2), (0, 4)])]


def test_neighbourhoods_leave_out_the_edge_of_the_grid(tmp_path: Path) -> None:
    equal, varied = [(2, 2), (4, 4), (2, 2)], [(1, 2), (4, 4), (3, 2)]
    assert operations(traced(tmp_path, 3, "collectives.c", "neighbours")) == [
        ("ALLGATHER", equal), ("ALLTOALL", equal), ("ALLGATHERV", varied), ("ALLTOALLV", varied),
        ("ALLTOALLW", varied)] * 3


def test_intercommunicators_count_the_remote_group(tmp_path: Path) -> None:
    trace = traced(tmp_path, 3, "collectives.c", "between-groups")
    assert operations(trace) == [("BCAST", [(0, 0), (2, 0), (0, 2)]), ("GATHER", [(0, 0), (0, 2), (2, 0)]),
                                 ("ALLREDUCE", [(2, 2), (2, 2), (4, 4)])]
    roots = [trace.of("MPI_COLLECTIVE_END", rank=rank, call="MPI_Bcast")[0].fields["Root"] for rank in range(3)]
    assert [root.split()[0] for root in roots] == ["THIS_GROUP", "SELF", "1"]
