"""The tracer leaves the program's stack, floating-point state, descriptors and error handlers alone."""
from pathlib import Path

import pytest

from archive import Archive
from jobs import MPI, build, mpiexec, record, run


def host() -> Path:
    return build("host.c", "-lm")


def test_no_call_needs_much_more_stack(tmp_path: Path) -> None:
    untraced = dict(line.split() for line in run(*mpiexec(2), host(), "stack").stdout.splitlines())
    result = record(tmp_path / "t", 2, host(), "stack")
    extra = {step: int(size) - int(untraced[step]) for step, size in map(str.split, result.stdout.splitlines())}
    assert len(extra) == 8 and max(extra.values()) < 6 << 10, extra
    assert "recording has stopped" in result.stderr and (tmp_path / "t/traces.otf2").exists()


@pytest.mark.only("mpich", "needs sessions")
def test_a_conversion_at_exit_needs_little_stack(tmp_path: Path) -> None:
    assert "not finished" not in record(tmp_path / "t", 1, host(), "exit").stderr
    assert Archive(tmp_path / "t").calls(0) == {"MPI_Session_init": 1, "MPI_Session_finalize": 1}


def test_floating_point_flags_and_traps_are_unchanged(tmp_path: Path) -> None:
    untraced = run(*mpiexec(2), host(), "floating-point", MPI).stdout
    assert len(untraced.splitlines()) == 8
    assert record(tmp_path / "t", 2, host(), "floating-point", MPI).stdout == untraced


@pytest.mark.once
@pytest.mark.parametrize("when", ["early", "late"])
def test_no_message_goes_into_a_file_that_has_descriptor_2(tmp_path: Path, when: str) -> None:
    result = record(tmp_path / "t", 1, host(), "descriptor", when)
    assert (tmp_path / "data").read_text() == "data"
    assert when == "early" or "recording has stopped" in result.stderr


@pytest.mark.once
def test_a_c_program_with_asan_survives_a_write_error(tmp_path: Path) -> None:
    program = build("host.c", "-lm", "-fsanitize=address", name="host-with-asan")
    result = record(tmp_path / "t", 1, program, "write-error", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert "recording has stopped" in result.stderr and "ASan" not in result.stderr


def test_an_invalid_handle_reaches_only_the_handlers_that_it_does_untraced(tmp_path: Path) -> None:
    untraced = run(*mpiexec(1), host(), "invalid").stdout
    assert untraced.count("handler") == 4
    assert record(tmp_path / "t", 1, host(), "invalid").stdout == untraced
    assert Archive(tmp_path / "t").sends(0) == [("MPI_Sendrecv", 0, 5, 6)]
