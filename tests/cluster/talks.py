"""The jobs of talk.c, and what their traces must hold."""
from pathlib import Path

from archive import Archive
from flights import flights
from hosts import HERE, NODES
from jobs import COMMTRAIL, build, run


def talk() -> Path:
    return build(HERE / "talk.c")


def assert_has_talk(folder: Path, partial: bool = False, nodes: list[str] = NODES) -> None:
    """All messages, on one clock, between ranks that name their hosts."""
    if (folder / "traces.packs").exists():
        run(COMMTRAIL, "unpack", folder, "-o", folder.parent / "unpacked")
        folder = folder.parent / "unpacked"
    archive = Archive(folder, partial=partial)
    latencies = flights(archive)
    assert len(latencies) == 4 * len(nodes) * (len(nodes) - 1) and min(latencies) >= 0
    assert archive.events[-1].time - archive.events[0].time < 350e9  # The hosts' clocks are further apart.
    assert set(nodes) <= {node.text("Name") for node in archive.defined("SYSTEM_TREE_NODE").values()}
