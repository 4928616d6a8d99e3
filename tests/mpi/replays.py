"""Runs replays, and lists the traffic of a trace through otf2-print."""
from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from jobs import COMMTRAIL, Result, Word, build, mpiexec, record, run

# What a replay must repeat. Completions are left out: a request that the program freed is completed in the background.
TRAFFIC = re.compile(
    r"(MPI_I?SEND|MPI_I?RECV|MPI_COLLECTIVE_END|NON_BLOCKING_COLLECTIVE_COMPLETE|RMA_(?:PUT|GET|ATOMIC|REQUEST_LOCK"
    r"|RELEASE_LOCK|COLLECTIVE_END|GROUP_SYNC|SYNC)|PARAMETER_UINT64(?=.*Blocks? )) +(\d+) +\d+ +(.*)")
# The attributes of these belong to the event on the line before: a block's size and rank, and MPI_IN_PLACE.
ATTRIBUTES = re.compile(r"(?m)^((?:PARAMETER_UINT64|MPI_COLLECTIVE_END|NON_BLOCKING).*)\n +ADDITIONAL ATTRIBUTES:")
IDS = re.compile(r', (Request|Matching): \d+|(Communicator|Window|Group): ".*?" <\d+>| <\d+>(?=, Value|;| \(|$)')


def replay(ranks: int, *words: Word, status: int = 0) -> Result:
    return run(*mpiexec(ranks), COMMTRAIL, "replay", *words, status=status)


def replay_over_faulty_network(fault: str, ranks: int, *words: Word, status: int | None = 0) -> Result:
    network = build("replay_faults.c", "-shared", "-fPIC", name="replay_faults.so")
    return run(*mpiexec(ranks), "env", f"LD_PRELOAD={network}", f"FAULT={fault}", COMMTRAIL, "replay", *words,
               status=status)


def results(ranks: int, *words: Word) -> Any:
    return json.loads(replay(ranks, "--json", *words).stdout)


def traced_replay(folder: Path, ranks: int, *words: Word) -> Any:
    return json.loads(record(folder, ranks, COMMTRAIL, "replay", "--json", *words).stdout)


def printed(trace: Path) -> str:
    return run("otf2-print", trace / "traces.otf2", timeout=600).stdout


class BlockLists:
    """Expands the records that repeat blocks of an earlier collective of one location."""

    def __init__(self) -> None:
        self.kept: dict[int, list[str]] = {}
        self.before: list[str] = []
        self.open: list[str] = []
        self.length = 0

    def expand(self, facts: str) -> list[str]:
        blocks = [facts]
        if "Blocks repeated" in facts:
            numbers = Counter({name: int(value) for name, value in re.findall(r'"(\w+)"; \w+; (\d+)', facts)})
            if numbers["Length"]:
                self.before, self.open, self.length = self.kept.get(numbers["List"], []), [], numbers["Length"]
                self.kept[numbers["List"]] = self.open
            blocks = self.before[numbers["First"]:][:int(re.findall(r"Value: (\d+)", facts)[0])]
        if len(self.open) < self.length:
            self.open += blocks
        return blocks


def traffic(trace: Path, handles: bool = True) -> Counter[tuple[int, str, str]]:
    """How often each rank does each thing, with its peer or root, tag and sizes.

    With `handles`, making and freeing communicators and windows count too.
    """
    found: Counter[tuple[int, str, str]] = Counter()
    lists: defaultdict[str, BlockLists] = defaultdict(BlockLists)
    for line in ATTRIBUTES.sub(r"\1", printed(trace)).splitlines():
        if (event := TRAFFIC.match(line)) and (handles or "_HANDLE" not in event[3]):
            kind = event[1].replace("MPI_I", "MPI_")
            facts = IDS.sub("", event[3])
            for each in lists[event[2]].expand(facts) if kind == "PARAMETER_UINT64" else [facts]:
                found[int(event[2]) & 0xFFFFFFFF, kind, each] += 1
    return found


def calls(trace: Path) -> Counter[str]:
    return Counter(re.findall(r'^ENTER .*?Region: "(\w+)"', printed(trace), re.MULTILINE))
