"""What threads do between calls, and that watching them disturbs nothing."""
import errno
import os
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from archive import Archive, Sample
from jobs import COMMTRAIL, Word, build, mpiexec, record, run, site

PERF_SETTING = Path("/proc/sys/kernel/perf_event_paranoid")
needs_perf = pytest.mark.skipif(not PERF_SETTING.exists() or (int(PERF_SETTING.read_text()) > 2 and os.geteuid() != 0),
                                reason="this system denies perf")
STATES = ("Running", "In the kernel", "Waiting for a CPU", "Asleep", "In I/O")


def program() -> Path:
    return build("states.c", "-pthread")


def sampled(folder: Path, *words: Word, before: tuple[Word, ...] = (), options: tuple[Word, ...] = ()) -> Archive:
    record(folder / "t", 1, *before, program(), *words, options=options)
    return Archive(folder / "t")


def states_between_calls(trace: Archive) -> list[Counter[str]]:
    """The seconds of the main thread in each state, for each stretch between two calls."""
    stretches = []
    for left, entered in zip(trace.of("LEAVE"), trace.of("ENTER")[1:]):
        stretches.append(Counter[str]())
        for sample in trace.samples:
            if sample.kind in STATES and sample.thread == 0 and left.time <= sample.record.time <= entered.time:
                stretches[-1][sample.kind] += sample.amount
    return stretches


def of_kind(trace: Archive, kind: str) -> list[Sample]:
    return [sample for sample in trace.samples if sample.kind == kind]


@needs_perf
@pytest.mark.once
@pytest.mark.alone
def test_shares_are_right_in_a_loop_with_the_sampling_period(tmp_path: Path) -> None:
    trace = sampled(tmp_path, "shares", 500, 1000, options=("--sample-rate", 500))
    larger, smaller = (trace.sampled_seconds("Running", name) for name in ("larger_part", "smaller_part"))
    assert larger / (larger + smaller) == pytest.approx(0.7, abs=0.04)
    assert trace.sampled_seconds("Running") + trace.sampled_seconds("In the kernel") == pytest.approx(2, rel=0.1)


@needs_perf
@pytest.mark.alone
def test_each_stretch_has_its_state_and_function(tmp_path: Path) -> None:
    trace = sampled(tmp_path, "phases")
    assert [stretch.most_common(1)[0][0] for stretch in states_between_calls(trace)] == [
        "Running", "Asleep", "In I/O", "Asleep"]
    for kind, function in (("Asleep", "nap"), ("In I/O", "read_slow_pipe"), ("Running", "worker")):
        assert trace.sampled_seconds(kind, function) == pytest.approx(0.3, abs=0.1), function
    assert trace.sampled_seconds("Asleep", "main") >= trace.sampled_seconds("Asleep", "nap")

    [worker] = {sample.system_thread for sample in of_kind(trace, "Running")
                if "worker" in dict(trace.path(sample.record))}
    assert worker in {sample.system_thread for sample in of_kind(trace, "Thread start")}
    memory = [sample.amount for sample in of_kind(trace, "Resident memory")]
    assert max(memory) - memory[0] >= 60 << 20


@pytest.mark.once
@pytest.mark.alone
def test_threads_on_one_cpu_wait_for_it(tmp_path: Path) -> None:
    cpu = int(record(tmp_path / "t", 1, program(), "crowded").stdout)
    trace = Archive(tmp_path / "t")
    assert trace.sampled_seconds("Waiting for a CPU") > 0.4
    assert [sample.amount for sample in of_kind(trace, "Allowed CPUs") if sample.thread == 0][-1] == 1 << 32 | cpu


@pytest.mark.once
@pytest.mark.alone
def test_without_perf_all_but_the_running_functions_is_known(tmp_path: Path) -> None:
    trace = sampled(tmp_path, "phases", before=(build("without_perf.c"),))
    assert [sample.amount for sample in of_kind(trace, "perf denied")] == [errno.EACCES]
    assert [stretch.most_common(1)[0][0] for stretch in states_between_calls(trace)][:3] == [
        "Running", "Asleep", "In I/O"]
    assert trace.sampled_seconds("Running") > 0.5 and trace.sampled_seconds("Running", "compute") == 0
    assert trace.sampled_seconds("Asleep", "nap") > 0.2


@pytest.mark.once
def test_a_rate_of_zero_takes_no_samples(tmp_path: Path) -> None:
    trace = sampled(tmp_path, "brief", options=("--sample-rate", 0))
    assert trace.samples == [] and len(trace.defined("LOCATION")) == 1


@needs_perf
@pytest.mark.once
@pytest.mark.alone
@pytest.mark.parametrize("options", [(), ("--pack",)])
def test_samples_outlive_a_kill_and_packing(tmp_path: Path, options: tuple[str, ...]) -> None:
    record(tmp_path / "t", 1, program(), "killed", options=options, status=None)
    if options:
        run(COMMTRAIL, "unpack", tmp_path / "t", "-o", tmp_path / "unpacked")
    trace = Archive(tmp_path / ("unpacked" if options else "t"), partial=True)
    assert trace.sampled_seconds("Running", "compute") > 0.15 and trace.sampled_seconds("Asleep", "nap") > 0.15


@pytest.mark.alone
def test_timers_threads_forks_and_unloading_go_undisturbed(tmp_path: Path) -> None:
    library = build("states.c", "-shared", "-fPIC", "-DLIBRARY", name="states.so")
    trace = sampled(tmp_path, "upheaval", library, options=("--sample-rate", 1000))
    assert trace.sampled_seconds("Running") > 0.05


@pytest.mark.once
@pytest.mark.alone
@pytest.mark.parametrize("tool", [
    ("gdb", "-batch", "-return-child-result", "-ex", "run", "--args"),
    ("valgrind", "-q", "--tool=none", "--fair-sched=yes"),  # It runs one thread at a time, the sampler's too.
    ("perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u")], ids=["gdb", "valgrind", "perf"])
def test_other_tools_can_watch_the_same_process(tmp_path: Path, tool: tuple[str, ...]) -> None:
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")
    trace = sampled(tmp_path, "brief", before=tool)
    assert trace.calls(0) == {"MPI_Init_thread": 1, "MPI_Finalize": 1}
    assert trace.sampled_seconds("Running") + trace.sampled_seconds("In the kernel") > 0


@pytest.mark.parametrize("how, number, function", [
    ("fault", signal.SIGSEGV, "crash"), ("abort", signal.SIGABRT, "crash"), ("sent", signal.SIGBUS, "crash"),
    ("overflow", signal.SIGSEGV, "overflow"), ("pointer", signal.SIGSEGV, "crash"),
    ("handled", 0, ""), ("handled-early", 0, "")])
def test_a_fatal_signal_is_recorded_and_ends_the_job_as_it_would(tmp_path: Path, how: str, number: int,
                                                                 function: str) -> None:
    untraced = run(*mpiexec(1), program(), "crash", how, cwd=tmp_path, status=None)
    traced = record(tmp_path / "t", 1, program(), "crash", how, status=None)
    assert traced.returncode == untraced.returncode != 0
    for report in ("Caught signal", "Process received signal"):  # Of UCX, and of Open MPI.
        assert (report in traced.stderr) == (report in untraced.stderr)

    trace = Archive(tmp_path / "t", partial=True)
    assert [sample.amount for sample in of_kind(trace, "Fatal signal")] == ([number] if number else [])
    for sample in of_kind(trace, "Fatal signal"):
        path = trace.path(sample.record)
        assert function in dict(path) and sample.thread == 0
        assert how != "fault" or path[0] == ("crash", site("states.c", "fault"))
