"""Calls that take an unusual way to MPI are traced, and `run` says why a job was not."""
import re
import shutil
import sys
from pathlib import Path

import pytest

from archive import Archive
from jobs import COMMTRAIL, PRELOAD, PROGRAMS, Word, build, mpiexec, record, run


@pytest.mark.parametrize("host, binding", [("-DWITH_MPI", []), ("-DWITH_MPI", ["now"]), ("-DALONE", [])])
def test_a_plugin_opened_with_deepbind(tmp_path: Path, host: str, binding: list[str]) -> None:
    shutil.copy(build("deep_plugin.c", "-DPLUGIN", "-shared", "-fPIC", name="deep.so"), tmp_path / "plugin.so")
    program = build("deep_plugin.c", host, name=f"deep{host}")
    assert ("libmpi" in run("objdump", "-p", program).stdout) == (host == "-DWITH_MPI")
    record(tmp_path / "t", 2, program, *binding)
    assert Archive(tmp_path / "t").calls(1) == {"MPI_Init": 1, "MPI_Barrier": 2, "MPI_Bcast": 1, "MPI_Finalize": 1}


def test_functions_from_the_handle_of_the_mpi_library(tmp_path: Path) -> None:
    [library] = re.findall(r"NEEDED +(libmpi\S+)", run("objdump", "-p", build("steady.c")).stdout)
    script = f"import ctypes; mpi = ctypes.CDLL('{library}'); mpi.MPI_Init(None, None); mpi.MPI_Finalize()"
    record(tmp_path / "t", 2, sys.executable, "-c", script)
    assert Archive(tmp_path / "t").calls(1) == {"MPI_Init": 1, "MPI_Finalize": 1}


def test_a_module_that_brings_mpi_with_it_finds_the_functions_that_exist(tmp_path: Path) -> None:
    module = build("weak_references.c", "-shared", "-fPIC", name="weak_references.so")
    script = f"import ctypes; print(ctypes.CDLL('{module}').call_what_exists())"
    assert record(tmp_path / "t", 1, sys.executable, "-c", script).stdout == "1\n"
    assert Archive(tmp_path / "t").calls(0) == {"MPI_Init": 1, "MPI_Barrier": 1, "MPI_Finalize": 1}


def test_a_child_that_starts_mpi_after_its_parent_has_annotated(tmp_path: Path) -> None:
    record(tmp_path / "t", 2, build("host.c", "-lm"), "fork")
    trace = Archive(tmp_path / "t")
    assert trace.calls(1) == {"MPI_Init": 1, "MPI_Comm_create_keyval": 1, "MPI_Comm_set_attr": 1, "setup": 1,
                              "MPI_Finalize": 1}
    assert "host.c" in trace.of("ENTER", call="setup")[0].site
    assert [value.text("Parameter") for value in trace.parameters(call="setup")] == ["cells"] * 2
    assert [path.name for path in tmp_path.iterdir()] == ["t"] and not (tmp_path / "t/journals").exists()


@pytest.mark.once
@pytest.mark.parametrize("words, cause", [
    (["env", "LD_PRELOAD=libm.so.6"], "the command replaces LD_PRELOAD"),
    (["env", "-i"], "'-i' removes LD_PRELOAD"),
    (["env", "-u", "LD_PRELOAD"], "'-u' removes LD_PRELOAD"),
    (["sh", "-c", "unset LD_PRELOAD; $0 $1"], "The likely causes")])
def test_the_cause_of_an_untraced_job(tmp_path: Path, words: list[Word], cause: str) -> None:
    assert cause in record(tmp_path / "t", 1, *words, build("host.c", "-lm"), "write-error").stderr


@pytest.mark.once
def test_a_static_program_is_named_and_an_innocent_command_is_not_blamed(tmp_path: Path) -> None:
    run("cc", "-c", "-DLIBRARY", PROGRAMS / "strange_mpi.c", "-o", "mpi.o", cwd=tmp_path)
    run("cc", "-static", PROGRAMS / "strange_mpi.c", "mpi.o", "-o", "solver", cwd=tmp_path)
    assert "./solver is linked statically" in run(COMMTRAIL, "run", *mpiexec(1), "./solver", cwd=tmp_path).stderr
    innocent = run(COMMTRAIL, "run", "env", f"LD_PRELOAD={PRELOAD}", "true", "-i", cwd=tmp_path)
    assert "The likely causes" in innocent.stderr
