"""Reads an archive back through otf2-print, a reader that is not ours."""
from __future__ import annotations

import re
import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Sequence

from jobs import SHARED, Word, build, record, run

LINE = re.compile(r"([A-Z][A-Z\d_]*) +(\d+) +(\d+) *(.*)")
DEFINITION = re.compile(r"([A-Z_]+) +(\d*)  (.*)")
FIELD = re.compile(r'(?:^|, )([A-Za-z#][\w #]*): ((?:"(?:.*?)"|\(.*?\)|\{.*?\}|[^,])*)')
ATTRIBUTE = re.compile(r'\("(\w+)" <\d+>; \w+; (.*?)\)(?:, |$)')
VERIFY_TRACE = SHARED / "tools/verify-trace"


def printed_strictly(folder: Path) -> tuple[str, str]:
    """The global definitions and the events, from one run of otf2-print that has no warning."""
    result = run("otf2-print", "-Werror", "-A", folder / "traces.otf2")
    assert result.stderr == ""
    sections = dict(section.split(" =", 1) for section in result.stdout.split("\n=== ")[1:])
    return sections["Global Definitions"], sections["Events"]


def verify_independently(folder: Path, partial: bool) -> None:
    """Checks an archive with the outside verifier, or warns that there is none."""
    if VERIFY_TRACE.exists():
        run(VERIFY_TRACE, "--scalasca", *(["--partial"] if partial else []), folder)
    else:
        warnings.warn("the independent verifier in ../shared/tools is absent: only otf2-print checks the archives")


@dataclass
class Record:
    """An event or a definition. `number` is the event's location or the definition's id."""
    kind: str
    number: int
    time: int
    line: str
    call: str = ""  # The innermost region around an event.
    attributes: str = field(default="", repr=False)

    @cached_property
    def fields(self) -> dict[str, str]:
        return dict(FIELD.findall(self.line) + ATTRIBUTE.findall(self.attributes))

    def __getitem__(self, name: str) -> int:
        """A number, or the id that a reference ends with."""
        value = self.fields[name]
        return int(match[0] if (match := re.match(r"-?\d+", value)) else re.findall(r"<(\d+)>", value)[-1])

    def text(self, name: str) -> str:
        value = self.fields[name]
        return match[1] if (match := re.match(r'"(.*?)" <\d+>', value)) else value

    @property
    def rank(self) -> int:
        return self.number & 0xFFFFFFFF

    @property
    def thread(self) -> int:
        return self.number >> 32

    @property
    def parameter(self) -> str:
        """Its name, or empty if the record is none."""
        return self.text("Parameter") if self.kind.startswith("PARAMETER_") else ""

    @property
    def site(self) -> str:
        return self.text("SOURCE_CODE_LOCATION")


@dataclass
class Sample:
    """A record of a rank's location for samples."""
    record: Record
    kind: str
    amount: int
    thread: int | None
    system_thread: int

    @staticmethod
    def of(record: Record) -> Sample:
        kind, amount = re.findall(r'"(.*?)" <\d+>; UINT64; (\d+)', record.line)[0]
        thread = record["Thread"] if "Thread" in record.fields else None
        return Sample(record, kind, int(amount), thread, int(record.fields.get("SystemThread", 0)))


class Archive:
    """Opening one checks it: strictly with otf2-print, and with the outside verifier where that is present."""

    def __init__(self, folder: Path, partial: bool = False, verify: bool = True) -> None:
        definitions, events = printed_strictly(folder)
        if verify:
            verify_independently(folder, partial)
        self.definitions = [Record(match[1], int(match[2] or -1), 0, match[3])
                            for line in definitions.splitlines() if (match := DEFINITION.match(line))]
        self.events: list[Record] = []
        stacks: dict[int, list[str]] = {}
        for line in events.splitlines():
            if match := LINE.match(line):
                self._add(Record(match[1], int(match[2]), int(match[3]), match[4]), stacks)
            elif "ADDITIONAL ATTRIBUTES" in line:
                self.events[-1].attributes = line
        metrics = {number for number, row in self.defined("LOCATION").items() if row.fields["Type"] == "METRIC"}
        self.samples = [Sample.of(event) for event in self.events if event.number in metrics]
        self.arguments = [event for event in self.events if event.parameter.startswith("Argument: ")]
        self.totals = [event for event in self.events if event.parameter.startswith(("Counted ", "Dropped "))]
        apart = {id(event) for event in self.arguments + self.totals}
        self.events = [event for event in self.events if event.number not in metrics and id(event) not in apart]

    def _add(self, event: Record, stacks: dict[int, list[str]]) -> None:
        stack = stacks.setdefault(event.number, [""])
        if event.kind.endswith("ENTER"):
            stack.append(re.findall(r'"(.*?)(?:@.*?)?" <', event.line)[0])
        event.call = stack.pop() if event.kind.endswith("LEAVE") else stack[-1]
        self.events.append(event)

    def of(self, *kinds: str, rank: int | None = None, call: str | None = None) -> list[Record]:
        return [event for event in self.events
                if event.kind in kinds and rank in (None, event.rank) and call in (None, event.call)]

    def parameters(self, rank: int | None = None, call: str | None = None) -> list[Record]:
        """Without arguments and totals."""
        return self.of("PARAMETER_STRING", "PARAMETER_INT64", "PARAMETER_UINT64", rank=rank, call=call)

    def defined(self, *kinds: str) -> dict[int, Record]:
        return {row.number: row for row in self.definitions if row.kind in kinds}

    @cached_property
    def _contexts(self) -> dict[int, Record]:
        return self.defined("CALLING_CONTEXT")

    def path(self, event: Record, whole_names: bool = False) -> list[tuple[str, str]]:
        """The function and `FILE:LINE` of each frame of an Enter or a sample, from the innermost outwards."""
        frames = []
        number = event["SOURCE_CODE_LOCATION"] if "SOURCE_CODE_LOCATION" in event.fields else None
        while number is not None:
            context = self._contexts[number]
            place = context.text("Source code location")
            frames.append((context.text("Region"), place if whole_names else Path(place).name))
            number = context["Parent"] if context.fields["Parent"] != "UNDEFINED" else None
        return frames

    def sampled_seconds(self, kind: str, function: str = "") -> float:
        """In one state, and with `function` on the stack if one is given."""
        return 1e-9 * sum(sample.amount for sample in self.samples if sample.kind == kind and
                          (not function or function in dict(self.path(sample.record))))

    def threads(self) -> list[int]:
        """The locations that are not those of samples."""
        return [number for number, row in self.defined("LOCATION").items() if row.fields["Type"] == "CPU_THREAD"]

    def calls(self, rank: int) -> Counter[str]:
        """Counts each poll of a run, and the calls that are only counted."""
        counts: Counter[str] = Counter()
        for enter in self.of("ENTER", "CALLING_CONTEXT_ENTER", rank=rank):
            counts[enter.call] += int(enter.fields.get("Polls", 1))
        for total in self.totals:
            if total.rank == rank and total.parameter == "Counted calls" and "Dropped" not in total.fields:
                counts[total.text("Region")] += total["Value"]
        return counts

    def sends(self, rank: int) -> list[tuple[str, int, int, int]]:
        """Call, peer, tag and bytes."""
        return [(e.call, e["Receiver"], e["Tag"], e["Length"]) for e in self.of("MPI_SEND", "MPI_ISEND", rank=rank)]

    def receives(self, rank: int) -> list[tuple[str, int, int, int]]:
        return [(e.call, e["Sender"], e["Tag"], e["Length"]) for e in self.of("MPI_RECV", "MPI_IRECV", rank=rank)]

    def properties(self, name: str) -> list[str]:
        return [row.text("Value") for row in self.definitions
                if row.kind == "SYSTEM_TREE_NODE_PROPERTY" and row.text("Name") == f"commtrail::{name}"]

    def uuids(self, of: str = "communicator") -> dict[int, str]:
        return {int(row.split()[0]): row.split()[1] for row in self.properties(of)}

    def members(self, comm: Record) -> list[list[int]]:
        """The world ranks of its group, or of its two groups."""
        groups = self.defined("GROUP")
        return [[int(rank) for rank in re.findall(r'(\d+) \("', groups[comm[name]].line.partition(" Member")[2])]
                for name in ("Group", "Group A", "Group B") if name in comm.fields]

    def comms(self) -> dict[str, list[Record]]:
        """By name."""
        named: dict[str, list[Record]] = {}
        for comm in self.defined("COMM", "INTER_COMM").values():
            named.setdefault(comm.text("Name" if "Name" in comm.fields else "name"), []).append(comm)
        return named


def traced(folder: Path, ranks: int, source: str, *words: Word, options: Sequence[Word] = (),
           partial: bool = False) -> Archive:
    """Builds a test program, traces it, and opens the archive."""
    record(folder / "t", ranks, build(source), *words, options=options)
    return Archive(folder / "t", partial)
