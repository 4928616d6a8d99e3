"""Clocks, collectors and packs, with real jobs on simulated nodes."""
from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import Sequence

import pytest

from archive import Archive, printed_strictly
from flights import flights
from jobs import COMMTRAIL, SOURCE, Result, Word, build, mpiexec, record, run

RANK = "r=${PMI_RANK:-$OMPI_COMM_WORLD_RANK}"
# Each process finds the trace folder through its own working directory, and so only where its node has it mounted.
TRACE = "/proc/self/cwd/shared/trace"
SENDS_TO_NOBODY = {(1, 1): 1, (1, 2): 50, (3, 0): 30000}


def program() -> Path:
    return build("cluster.c", "-pthread")


class Cluster:
    """Two nodes of two ranks, each with a scratch folder of its own."""

    def __init__(self, root: Path, cut_off: int | None = None) -> None:
        self.root = root
        self.trace = root / "shared/trace"
        self.trace.parent.mkdir()
        for node in range(2):
            (root / f"node{node}").mkdir()
            mount = root / f"node{node}/shared"
            mount.touch() if node == cut_off else mount.symlink_to(self.trace.parent)

    def commtrail(self, *words: Word, status: int | None = 0) -> Result:
        on_node = f'{RANK}; cd node$((r / 2)); exec "$@"'
        return run(*mpiexec(4), "sh", "-c", on_node, "-", COMMTRAIL, *words, cwd=self.root, status=status)

    def record(self, scenario: str, *options: Word, status: int | None = 0) -> Result:
        return self.commtrail("run", "-o", TRACE, "--scratch", "scratch", *options, program(), scenario, status=status)

    def recover(self, *options: Word, status: int = 0) -> Result:
        return self.commtrail("recover", TRACE, "--scratch", "scratch", *options, status=status)

    def in_scratch(self, pattern: str = "*") -> list[Path]:
        return sorted(self.root.glob(f"node*/scratch/**/{pattern}"))


def names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir())


def flip_a_bit(path: Path, offset: int) -> None:
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def own_lines(errors: str) -> list[str]:
    """Without what a launcher adds."""
    return [line for line in errors.splitlines() if line.startswith("commtrail: ")]


def unpacked(folder: Path, *options: Word, status: int = 0) -> Path:
    run(COMMTRAIL, "unpack", folder, "-o", folder.parent / "unpacked", *options, status=status)
    return folder.parent / "unpacked"


def sends_to_nobody(folder: Path) -> dict[tuple[int, int], int]:
    """By rank and thread. There are too many for an Archive."""
    _, text = printed_strictly(folder)
    locations = Counter(map(int, re.findall(r'^ENTER +(\d+) +\d+ +Region: "MPI_Send"', text, re.MULTILINE)))
    return {(location & 0xFFFFFFFF, location >> 32): count for location, count in locations.items()}


def skewed(skews: Sequence[tuple[int, int]], *, namespace: bool = False) -> list[Word]:
    """Words that give each rank a clock which is so many seconds ahead, and so many ppm fast."""
    shim = build("skewed_clock.c", "-shared", "-fPIC", "-Wl,--as-needed", name="skewed_clock.so")
    cases = " ".join(f"{rank}) s={seconds} p={ppm};;" for rank, (seconds, ppm) in enumerate(skews))
    shift = "unshare --time --monotonic $s --fork" if namespace else "env SKEW_SECONDS=$s"
    drift = 'env SKEW_PPM=$p LD_PRELOAD="$LD_PRELOAD:$0"'
    return ["sh", "-c", f'{RANK}; case $r in {cases} esac; exec {shift} {drift} "$@"', shim]


def assert_on_one_clock(archive: Archive, ranks: int) -> None:
    latencies = flights(archive)
    assert len(latencies) == 8 * ranks * (ranks - 1) and min(latencies) >= 0
    assert archive.events[-1].time - archive.events[0].time < 100e9  # The shifts are longer.


def clock_offsets(folder: Path) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    text = run("otf2-print", "-C", folder / "traces.otf2").stdout
    for location, offset in re.findall(r"^CLOCK_OFFSET +(\d+) .*Offset: ([-+]?\d+)", text, re.MULTILINE):
        found.setdefault(int(location), []).append(int(offset))
    assert all(offsets == found[location & 0xFFFFFFFF] for location, offsets in found.items())  # Of samples too.
    return {location: offsets for location, offsets in found.items() if location >> 32 == 0}


@pytest.mark.parametrize("scenario", ["converse", "converse-and-die"])
def test_clocks_that_only_seem_to_be_one(tmp_path: Path, scenario: str) -> None:
    dies = scenario.endswith("die")
    record(tmp_path / "trace", 4, *skewed([(0, 0), (120, 100), (300, -100), (600, 20000)]), program(), scenario,
           options=["--clock", "monotonic"], status=None if dies else 0)
    assert_on_one_clock(Archive(tmp_path / "trace", partial=dies), 4)
    offsets = clock_offsets(tmp_path / "trace")
    assert {rank: round(pair[0] / 10e9) for rank, pair in offsets.items()} == {1: -12, 2: -30, 3: -60}


def test_clocks_in_time_namespaces(tmp_path: Path) -> None:
    if subprocess.run(["unshare", "--time", "--monotonic", "1", "--fork", "true"], capture_output=True).returncode:
        pytest.skip("this user cannot make a time namespace")
    record(tmp_path / "trace", 3, *skewed([(180, 0), (0, 100), (180, 0)], namespace=True), program(), "converse",
           options=["--clock", "monotonic", "--pack"])
    assert_on_one_clock(Archive(unpacked(tmp_path / "trace")), 3)
    assert list(clock_offsets(tmp_path / "unpacked")) == [1]


@pytest.mark.alone
def test_a_clock_that_only_drifts_is_noticed(tmp_path: Path) -> None:
    record(tmp_path / "trace", 2, *skewed([(0, 0), (0, 200000)]), program(), "converse",
           options=["--clock", "monotonic"])
    assert_on_one_clock(Archive(tmp_path / "trace"), 2)


@pytest.mark.parametrize("scenario, options", [
    ("change-rate", []), pytest.param("change-rate", ["--pack"], marks=pytest.mark.once),
    pytest.param("change-rate-and-die", ["--pack"], marks=pytest.mark.once)])
def test_a_clock_whose_rate_changes(tmp_path: Path, scenario: str, options: list[Word]) -> None:
    dies = scenario.endswith("die")
    # The change is large, so that it shows in a short job, however slow its messages are.
    record(tmp_path / "trace", 3, *skewed([(0, 0), (120, 0), (300, 0)]), program(), scenario,
           options=["--clock", "monotonic", *options], env={"CHANGE_PPM": "100000"}, status=None if dies else 0)
    archive = Archive(unpacked(tmp_path / "trace") if options else tmp_path / "trace", partial=dies)
    latencies = flights(archive)
    assert len(latencies) == 16 * 3 * 2 and min(latencies) >= 0
    assert "early_arrival" not in run(COMMTRAIL, "check", "--json", tmp_path / "trace", status=None).stdout


@pytest.mark.parametrize("cut_off", [None, 0, 1])
def test_collectors_write_the_archive(tmp_path: Path, cut_off: int | None) -> None:
    cluster = Cluster(tmp_path, cut_off)
    assert "4 ranks ran" in cluster.record("uneven").stderr
    assert names_in(cluster.trace) == ["traces", "traces.def", "traces.otf2"]
    archive = Archive(cluster.trace)
    assert len(archive.threads()) == 6
    assert len(names_in(cluster.trace / "traces")) == 2 * len(archive.defined("LOCATION"))
    assert sends_to_nobody(cluster.trace) == SENDS_TO_NOBODY
    assert cluster.in_scratch() == []


@pytest.mark.parametrize("options, cut_off, collectors", [
    ([], None, [0, 2]), (["--collectors", 1], None, [0]), (["--collectors", 9], 0, [2, 3])])
def test_each_collector_writes_one_pack(tmp_path: Path, options: list[Word], cut_off: int | None,
                                        collectors: list[int]) -> None:
    cluster = Cluster(tmp_path, cut_off)
    cluster.record("uneven", "--pack", *options)
    assert names_in(cluster.trace) == ["traces", "traces.packs"]
    assert names_in(cluster.trace / "traces") == [f"{rank}.pack" for rank in collectors]
    assert all(pack.stat().st_size % 4096 == 0 for pack in cluster.trace.glob("traces/*"))
    assert sends_to_nobody(unpacked(cluster.trace)) == SENDS_TO_NOBODY
    assert cluster.in_scratch() == []


@pytest.mark.parametrize("options", [[], ["--pack"]])
def test_a_collector_that_cannot_write_loses_nothing(tmp_path: Path, options: list[Word]) -> None:
    cluster = Cluster(tmp_path)
    message = cluster.record("cramped", *options).stderr
    assert re.search("rank 2: cannot write .*File too large", message) and "mpiexec commtrail recover" in message
    assert names_in(cluster.trace) == ["journal"] and len(cluster.in_scratch("*.live")) == 4
    cluster.recover()
    assert sends_to_nobody(unpacked(cluster.trace) if options else cluster.trace) == SENDS_TO_NOBODY
    assert cluster.in_scratch() == []


def test_recovery_gathers_from_scratch(tmp_path: Path) -> None:
    cluster = Cluster(tmp_path, cut_off=1)
    cluster.record("uneven-and-die", status=None)
    journals = cluster.in_scratch()
    assert "mpiexec commtrail recover" in run(COMMTRAIL, "recover", cluster.trace, status=2).stderr
    assert cluster.recover("--reserve", "1000T", status=2).stderr.count("is left to the program") == 1
    cluster.recover("-o", tmp_path / "copy")
    assert sends_to_nobody(tmp_path / "copy") == SENDS_TO_NOBODY and cluster.in_scratch() == journals
    cluster.recover("--collectors", 1)
    assert sends_to_nobody(cluster.trace) == SENDS_TO_NOBODY and cluster.in_scratch() == []
    assert names_in(cluster.trace) == ["status.json", "traces", "traces.def", "traces.otf2"]


def test_recovery_without_a_lost_node(tmp_path: Path) -> None:
    cluster = Cluster(tmp_path)
    cluster.record("uneven-and-die", status=None)
    shutil.rmtree(tmp_path / "node0/scratch")
    assert "ranks 0-1: no journal was found" in cluster.recover().stdout
    assert sends_to_nobody(cluster.trace) == {(3, 0): 30000}


def test_run_recovers_the_scratch_of_its_own_node(tmp_path: Path) -> None:
    options: list[Word] = ["--scratch", tmp_path / "local disk", "--pack"]
    result = record(tmp_path / "trace", 2, program(), "uneven-and-die", options=options, status=None)
    assert "Where each rank stopped" in result.stderr and names_in(tmp_path / "local disk") == []
    assert len(Archive(unpacked(tmp_path / "trace"), partial=True).of("MPI_RECV")) == 2
    assert "has died" in run(COMMTRAIL, "status", tmp_path / "unpacked").stdout


def test_unusable_scratch_loses_nothing(tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    result = record(tmp_path / "trace", 2, program(), "uneven", options=["--scratch", tmp_path / "file/scratch"])
    assert "cannot use --scratch" in result.stderr
    assert len(Archive(tmp_path / "trace").of("MPI_RECV")) == 2 and "journal" not in names_in(tmp_path / "trace")


@pytest.mark.parametrize("scenario, ranks", [
    pytest.param("spawn", 3, marks=pytest.mark.only("openmpi", "Debian's MPICH cannot spawn")),
    pytest.param("session", 2, marks=pytest.mark.only("mpich", "Open MPI 4 has no sessions"))])
def test_jobs_that_do_not_end_together(tmp_path: Path, scenario: str, ranks: int) -> None:
    run(*mpiexec(2), COMMTRAIL, "run", "-o", "trace", "--scratch", "scratch", "--pack", program(), scenario,
        cwd=tmp_path)
    assert names_in(tmp_path / "trace") == ["traces", "traces.packs"] and names_in(tmp_path / "scratch") == []
    assert len(Archive(unpacked(tmp_path / "trace")).of("PROGRAM_END")) == ranks


def test_replay_scatters_packs(tmp_path: Path) -> None:
    cluster = Cluster(tmp_path, cut_off=1)
    cluster.record("converse", "--pack")
    found = json.loads(cluster.commtrail("replay", TRACE, "--compute-scale", 0, "--check-data", "--json").stdout)
    assert (found["complete"], found["checked_messages"], found["wrong_messages"]) == (True, 96, 0)


@pytest.fixture(scope="module")
def packs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("packs") / "trace"
    record(folder, 4, program(), "uneven", options=["--pack", "--collectors", 2])
    return folder


@pytest.mark.once
def test_commands_read_packs_as_they_read_the_archive(tmp_path: Path, packs: Path) -> None:
    folder = shutil.copytree(packs, tmp_path / "trace")
    archive = unpacked(folder)
    for words in (["print"], ["check", "--json"], ["status"]):
        assert run(COMMTRAIL, *words, folder).stdout == run(COMMTRAIL, *words, archive).stdout
    assert "MPI_Sendrecv" in run(COMMTRAIL, "report", folder / "traces.packs").stdout
    assert "takes as long as" in run(COMMTRAIL, "diff", folder, archive).stdout
    run(COMMTRAIL, "export", folder, "-o", tmp_path / "trace.json")
    assert len(json.loads((tmp_path / "trace.json").read_text())["traceEvents"]) > 30000
    assert "already holds a trace" in run(COMMTRAIL, "unpack", folder, "-o", archive, status=2).stderr
    assert "OTF2 archive already" in run(COMMTRAIL, "unpack", archive, "-o", tmp_path / "x", status=2).stderr


@pytest.mark.parametrize("processes", [3, 6])
def test_unpacking_under_a_launcher_gives_what_the_plain_command_does(tmp_path: Path, packs: Path,
                                                                      processes: int) -> None:
    folder = shutil.copytree(packs, tmp_path / "trace")
    for name, offset in (("traces/2.pack", 6000), ("traces.packs", 40)):
        flip_a_bit(folder / name, offset)

    def unpack(launcher: Sequence[Word], name: str) -> tuple[str, list[str], dict[str, bytes]]:
        (tmp_path / name).mkdir()
        result = run(*launcher, COMMTRAIL, "unpack", folder, "-o", "t", cwd=tmp_path / name, status=1)
        files = [tmp_path / name / "t/traces.def", *(tmp_path / name).glob("t/traces/*")]
        return result.stdout, own_lines(result.stderr), {path.name: path.read_bytes() for path in files}

    plain = unpack([], "plain")
    assert len(plain[1]) == 2 and unpack(mpiexec(processes), "team") == plain
    printed_strictly(tmp_path / "team/t")


def test_unpacking_that_fails_on_one_process_ends_all_and_leaves_nothing(tmp_path: Path) -> None:
    cluster = Cluster(tmp_path, cut_off=1)
    cluster.record("converse", "--pack")
    result = cluster.commtrail("unpack", TRACE, "-o", tmp_path / "unpacked", status=2)
    assert own_lines(result.stderr) == [f"commtrail: rank 2: {TRACE} holds no packs"]
    result = cluster.commtrail("unpack", cluster.trace, "-o", f"{TRACE}-unpacked", status=2)
    assert [line[:18] for line in own_lines(result.stderr)] == ["commtrail: rank 2:"]
    assert names_in(tmp_path / "shared/trace-unpacked") == [] and not (tmp_path / "unpacked").exists()


@pytest.mark.once
def test_processes_that_see_different_packs_write_no_archive(tmp_path: Path, packs: Path) -> None:
    (tmp_path / "0").symlink_to(packs)
    (tmp_path / "1").symlink_to(SOURCE / "tests/fixtures/packs-2")
    result = run(*mpiexec(2), "sh", "-c", f'{RANK}; exec "$0" unpack $r -o t', COMMTRAIL, cwd=tmp_path, status=2)
    assert own_lines(result.stderr) == ["commtrail: rank 1: 1 is another trace than rank 0 reads"]
    assert not (tmp_path / "t").exists()


@pytest.mark.once
def test_unpacking_some_ranks_reads_no_others(tmp_path: Path, packs: Path) -> None:
    folder = shutil.copytree(packs, tmp_path / "trace")
    (folder / "traces/2.pack").unlink()
    assert "no rank 4" in run(COMMTRAIL, "unpack", folder, "-o", tmp_path / "x", "--ranks", "4", status=2).stderr
    archive = Archive(unpacked(folder, "--ranks", "0-1"), partial=True)
    assert {event.rank for event in archive.events} == {0, 1} and len(archive.of("MPI_RECV")) == 2
    assert archive.properties("gap") == ["ranks 2-3: not unpacked (--ranks)"]


@pytest.mark.once
def test_damage_is_named_and_the_rest_is_read(tmp_path: Path, packs: Path) -> None:
    folder = shutil.copytree(packs, tmp_path / "trace")
    for name, offset in (("traces/2.pack", 6000), ("traces/0.pack", 40), ("traces.packs", 40)):
        flip_a_bit(folder / name, offset)
    message = run(COMMTRAIL, "unpack", folder, "-o", tmp_path / "rest", status=1).stderr
    assert re.search(r"2.pack: rank 3: block 0 of thread 0, at byte \d+ of its pack, is damaged", message)
    assert "0.pack: rank 0: one of the two" in message and "traces.packs is damaged" in message
    found = sends_to_nobody(tmp_path / "rest")
    assert 0 < found.pop((3, 0)) < 30000 and found == {(1, 1): 1, (1, 2): 50}
    assert "block 0 of thread 0" in run(COMMTRAIL, "check", folder, status=1).stdout
    os.truncate(folder / "traces.packs", 100)
    assert "traces.packs is damaged" in run(COMMTRAIL, "report", folder, status=2).stderr


@pytest.mark.once
@pytest.mark.parametrize("name", ["packs-1", "packs-2"])
def test_opens_the_packs_of_each_format(tmp_path: Path, name: str) -> None:
    archive = Archive(unpacked(shutil.copytree(SOURCE / "tests/fixtures" / name, tmp_path / "trace")))
    assert archive.sends(0) == archive.receives(0) == [("MPI_Sendrecv", 1, 7, 40)]
    assert archive.calls(1)["MPI_Send"] == 51 and {event.thread for event in archive.events} == {0, 1, 2}
    assert "cluster.c" in archive.of("ENTER", call="MPI_Sendrecv")[0].site
