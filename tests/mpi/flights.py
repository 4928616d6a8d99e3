"""How long the messages of an archive seem to take."""
from archive import Archive


def flights(archive: Archive) -> list[int]:
    """The ticks from each send to its receive."""
    sent: dict[tuple[int, int, int], list[int]] = {}
    for event in archive.of("MPI_SEND"):
        sent.setdefault((event.rank, event["Receiver"], event["Tag"]), []).append(event.time)
    return [event.time - sent[event["Sender"], event.rank, event["Tag"]].pop(0) for event in archive.of("MPI_RECV")]
