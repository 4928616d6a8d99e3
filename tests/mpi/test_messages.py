"""Point-to-point communication. Each expected message is (call, peer, tag, bytes)."""
from pathlib import Path

import pytest

from archive import Archive, traced
from jobs import build, mpiexec, record, run, site


def test_every_mode_has_its_true_peer_tag_and_bytes(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "messages.c", "modes")
    assert trace.sends(0) == [
        ("MPI_Send", 1, 1, 48), ("MPI_Ssend", 1, 2, 8), ("MPI_Bsend", 1, 3, 12), ("MPI_Rsend", 1, 4, 16),
        ("MPI_Isend", 1, 5, 20), ("MPI_Issend", 1, 6, 24), ("MPI_Ibsend", 1, 7, 28), ("MPI_Irsend", 1, 8, 32),
        ("MPI_Sendrecv", 1, 10, 20), ("MPI_Sendrecv_replace", 1, 11, 44)]
    assert trace.receives(1) == [
        ("MPI_Recv", 0, 1, 48), *[("MPI_Recv", 0, tag, 4 * tag) for tag in (2, 3, 5, 6, 7)],
        ("MPI_Waitall", 0, 4, 16), ("MPI_Waitall", 0, 8, 32),
        ("MPI_Sendrecv", 0, 10, 20), ("MPI_Sendrecv_replace", 0, 11, 44)]
    assert trace.receives(0)[0] == ("MPI_Sendrecv", 1, 10, 40)
    assert (trace.calls(0)["MPI_Isend"], trace.calls(1)["MPI_Recv"]) == (2, 7)
    assert trace.of("ENTER", call="MPI_Send")[0].site.endswith("/" + site("messages.c", "send"))


@pytest.mark.parametrize("threads", [[], ["multiple"]])
def test_every_wait_and_test_completes_its_request(tmp_path: Path, threads: list[str]) -> None:
    forms = ["Wait", "Waitall", "Waitany", "Waitsome", "Test", "Testall", "Testany", "Testsome"]
    trace = traced(tmp_path, 2, "messages.c", "completions", *threads)
    assert trace.receives(1) == [(f"MPI_{form}", 0, tag, 4 * tag + 4) for tag, form in enumerate(forms)]


def test_persistent_requests_count_only_while_active(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "messages.c", "persistent")
    assert trace.sends(0) == [("MPI_Startall", 1, 1, 4), ("MPI_Startall", 1, 2, 8), ("MPI_Start", 1, 1, 4)]
    assert [receive[2:] for receive in trace.receives(1)] == [(1, 4), (2, 8), (1, 4)]
    assert [send.fields.get("SendMode") for send in trace.of("MPI_ISEND")] == [None, "2", None]
    assert len(trace.of("MPI_ISEND_COMPLETE")) == 3


@pytest.mark.parametrize("threads", [[], ["multiple"]])
def test_sends_that_share_a_handle_are_separate_requests(tmp_path: Path, threads: list[str]) -> None:
    trace = traced(tmp_path, 2, "messages.c", "tiny-sends", *threads)
    started = [send["Request"] for send in trace.of("MPI_ISEND")]
    assert len(set(started)) == 100
    assert [end["Request"] for end in trace.of("MPI_ISEND_COMPLETE")] == [started[2], *started[:2], *started[3:]]


def test_matched_probes_give_their_messages(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "messages.c", "probes")
    assert trace.receives(1) == [("MPI_Recv", 0, 1, 4), ("MPI_Mrecv", 0, 2, 8), ("MPI_Wait", 0, 3, 12)]
    assert [(probe.call, probe["Tag"], probe["Value"]) for probe in trace.parameters()] == [
        ("MPI_Probe", 1, 4), ("MPI_Mprobe", 2, 8), ("MPI_Improbe", 3, 12)]


def test_cancelled_freed_and_generalized_requests(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "messages.c", "unusual-ends")
    assert [event.call for event in trace.of("MPI_REQUEST_CANCELLED")] == ["MPI_Wait"] * 2
    assert [event.call for event in trace.of("MPI_ISEND_COMPLETE")] == ["MPI_Request_free"]
    assert trace.receives(1) == [("MPI_Wait", 0, 2, 8), ("MPI_Finalize", 0, 1, 12)]
    assert trace.calls(0)["MPI_Status_set_elements"] >= 1


def test_fruitless_polls_take_constant_space_and_keep_count_and_span(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "messages.c", "polls")
    runs = [enter for enter in trace.of("ENTER", rank=0) if "Polls" in enter.fields]
    assert [(run.call, run["Polls"]) for run in runs] == [
        ("MPI_Iprobe", 100000), ("MPI_Test", 100000), ("MPI_Iprobe", 100000), ("MPI_Test", 1)]
    clock = next(row for row in trace.definitions if row.kind == "CLOCK_PROPERTIES")
    span = trace.of("LEAVE", rank=0, call="MPI_Test")[-1].time - runs[0].time
    assert span - sum(run["BusyTicks"] for run in runs) >= 0.1 * clock["Ticks per Seconds"]
    assert len(trace.events) < 100


def test_a_bad_call_returns_what_it_does_untraced_and_records_no_message(tmp_path: Path) -> None:
    untraced = run(*mpiexec(2), build("messages.c"), "errors").stdout
    assert record(tmp_path / "t", 2, build("messages.c"), "errors").stdout == untraced
    assert "0" not in untraced.split()
    trace = Archive(tmp_path / "t", verify=False)  # The truncated message has two sizes.
    assert trace.sends(0) == [("MPI_Send", 1, 1, 4), ("MPI_Send", 1, 2, 8)]
    assert (trace.sends(1), [receive[2] for receive in trace.receives(1)]) == ([], [1, 2])
    assert (len(trace.of("MPI_IRECV_REQUEST")), len(trace.of("MPI_REQUEST_CANCELLED"))) == (2, 0)

    assert trace.of("MPI_COLLECTIVE_END", call="MPI_Bcast") == []
    assert trace.of("MPI_COLLECTIVE_END", call="MPI_Allreduce") == []


def test_a_size_above_4_gib(tmp_path: Path) -> None:
    assert traced(tmp_path, 1, "messages.c", "huge").of("MPI_COLLECTIVE_END", call="MPI_Bcast")[0]["Sent"] == 4100 << 20


@pytest.mark.only("mpich", "needs MPI 4")
def test_large_counts_isendrecv_and_partitions(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "messages.c", "version-4")
    assert trace.sends(0) == [("MPI_Send_c", 1, 1, 4), ("MPI_Isendrecv", 1, 2, 8), ("MPI_Start", 1, 3, 24)]
    assert trace.receives(1) == [("MPI_Recv_c", 0, 1, 4), ("MPI_Wait", 0, 2, 8), ("MPI_Wait", 0, 3, 24)]
