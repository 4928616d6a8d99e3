"""One-sided communication, MPI-IO, and MPI_THREAD_MULTIPLE."""
from collections import Counter
from pathlib import Path

from archive import traced
from jobs import build, record, run


def test_one_sided_in_every_synchronisation_mode(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "windows_and_files.c", "windows")
    transfers = trace.of("RMA_PUT", "RMA_GET", "RMA_ATOMIC", rank=0)
    assert [(e.call, e["Remote"], *[e[size] for size in ("Bytes", "Sent", "Received") if size in e.fields])
            for e in transfers] == [
        ("MPI_Put", 1, 4), ("MPI_Get", 1, 8), ("MPI_Accumulate", 1, 12, 0), ("MPI_Fetch_and_op", 1, 0, 4),
        ("MPI_Compare_and_swap", 1, 8, 4), ("MPI_Rget", 1, 16), ("MPI_Get_accumulate", 1, 20, 20)]
    for kind, last_two in (("NON_BLOCKING", ["Wait", "Win_flush_local_all"]), ("REMOTE", ["Win_unlock_all"] * 2)):
        ended_in = {end["Matching"]: end.call[4:] for end in trace.of(f"RMA_OP_COMPLETE_{kind}", rank=0)}
        assert [ended_in[transfer["Matching"]] for transfer in transfers] == [
            "Win_fence", "Win_fence", "Win_complete", "Win_flush", "Win_unlock", *last_two]
    assert [sync.call[8:] for sync in trace.of("RMA_GROUP_SYNC", rank=1)] == ["post", "start", "complete", "wait"]
    assert [lock.text("Type") for lock in trace.of("RMA_REQUEST_LOCK", rank=1)] == ["EXCLUSIVE", "SHARED"]
    assert [window.text("Name") for window in trace.defined("RMA_WIN").values()] == ["halo", ""]
    assert len(set(trace.uuids("window").values())) == 2
    assert [event["WindowBytes"] for event in trace.of("RMA_WIN_CREATE", rank=1)] == [400, 8]


def test_files_with_offsets_and_bytes_and_none_of_mpis_own_calls(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "windows_and_files.c", "files")
    assert [file.text("Name") for file in trace.defined("IO_REGULAR_FILE").values()] == [str(tmp_path / "data.bin")]
    assert [(e.call[9:], e.text("Mode"), e["Bytes Request"], e.fields.get("Offset"))
            for e in trace.of("IO_OPERATION_BEGIN", rank=1)] == [
        ("write_at_all", "WRITE", 40, "40"), ("read", "READ", 20, None), ("iread_at", "READ", 12, "4"),
        ("read_at_all_begin", "READ", 16, "8")]
    assert [(e.call, e["Bytes Result"]) for e in trace.of("IO_OPERATION_COMPLETE", rank=1)] == [
        ("MPI_File_write_at_all", 40), ("MPI_File_read", 8), ("MPI_Wait", 12), ("MPI_File_read_at_all_end", 16)]
    assert [(seek["Offset Request"], seek["Offset Result"]) for seek in trace.of("IO_SEEK")] == [(-8, 72)] * 2
    assert set(trace.calls(0).values()) == {1} and len(trace.calls(0)) == 13
    assert len(trace.of("IO_DELETE_FILE")) == 2


def test_each_thread_has_a_location(tmp_path: Path) -> None:
    trace = traced(tmp_path, 1, "threads.c", "at-once")
    received = Counter((event.thread, event["Tag"], event["Length"]) for event in trace.of("MPI_IRECV"))
    assert sorted(thread for thread, _, _ in received) == [1, 2, 3, 4]
    assert sorted((tag, size, count) for (_, tag, size), count in received.items()) == [
        (tag, 4 * tag + 4, 500) for tag in range(4)]


def test_a_request_outlives_its_thread_and_its_communicator(tmp_path: Path) -> None:
    trace = traced(tmp_path, 1, "threads.c", "handed-over")
    (post,), (arrival,) = trace.of("MPI_IRECV_REQUEST"), trace.of("MPI_IRECV")
    assert (post.thread, arrival.thread, post["Request"]) == (1, 0, arrival["Request"])
    assert (arrival.text("Communicator"), arrival["Length"]) == ("gone", 12)


def test_short_lived_threads_leak_nothing(tmp_path: Path) -> None:
    # The sampler takes some memory once, at a time that depends on the load.
    record(tmp_path / "t", 1, build("threads.c"), "short-lived", options=["--sample-rate", 0])
    definitions = run("otf2-print", "-G", tmp_path / "t/traces.otf2").stdout
    # The first from each site also records its two types, and that it has no wildcard.
    assert definitions.count("# Events: 6,") + definitions.count("# Events: 9,") == 2000
