"""Builds and runs MPI programs with the installation under test, which the TEST_ variables describe."""
from __future__ import annotations

import fcntl
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Mapping, Sequence, Union

import pytest

import sanitizers

Word = Union[str, int, float, Path]
Result = subprocess.CompletedProcess[str]

SOURCE = Path(__file__).resolve().parents[2]
SHARED = SOURCE.parent / "shared"
PROGRAMS = SOURCE / "tests/mpi/programs"
PREFIX = Path(os.environ["TEST_PREFIX"])
BUILD = Path(os.environ["TEST_BUILD"])
MPI = os.environ["TEST_MPI"]
COMMTRAIL = PREFIX / "bin/commtrail"
PRELOAD = PREFIX / "lib/libcommtrail.so"

ENVIRONMENT = {
    **os.environ,
    **sanitizers.ENVIRONMENT,
    "COMMTRAIL_MPI": MPI,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    # Jobs run side by side, so a waiting rank must give up its core, and no job may claim the first cores.
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}


def mpiexec(ranks: int) -> list[Word]:
    return [*shlex.split(os.environ["TEST_MPIEXEC"]), "-n", ranks]


def is_debians_mpi() -> bool:
    return (shutil.which(str(mpiexec(1)[0])) or "").startswith(("/usr/bin/", "/bin/"))


def launcher_version() -> str:
    """Such as `4.0.2`."""
    return str(re.findall(r"\d+\.\d+(?:\.\d+)?", run(mpiexec(1)[0], "--version").stdout)[0])


def skip_if_errors_do_not_end_the_job() -> None:
    """Untraced too, MPI_Abort returns in these versions, and a fatal error leaves the other ranks running for ever."""
    if MPI == "mpich" and launcher_version() in ("4.2.0", "4.2.1"):
        pytest.skip("this MPICH does not end a job at a fatal error")


def skip_if_vite_may_hang() -> None:
    """The one that has lost the option -f hangs at random, on a file that it draws at other times."""
    if "-f inputfile" not in run("vite", "-h", env={"QT_QPA_PLATFORM": "offscreen"}, status=None).stdout:
        pytest.skip("this ViTE hangs at random")


def start(command: Sequence[Word], env: Mapping[str, str] = {}, cwd: Path | None = None) -> subprocess.Popen[str]:
    """Starts a command in a session of its own, with its output captured."""
    return subprocess.Popen([str(word) for word in command], env={**ENVIRONMENT, **env}, cwd=cwd, text=True,
                            errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            start_new_session=True)


def descendants(pid: int) -> list[int]:
    """The process and all that it has started. Launchers move ranks into sessions of their own."""
    found = [pid]
    for parent in found:
        try:
            for children in Path(f"/proc/{parent}/task").glob("*/children"):
                found += [int(child) for child in children.read_text().split()]
        except OSError:
            pass  # It has ended meanwhile.
    return found


def kill_all(pids: Sequence[int], number: int = signal.SIGKILL) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except ProcessLookupError:
            pass


def finish(process: subprocess.Popen[str], timeout: float = 120) -> Result:
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        kill_all(descendants(process.pid))
        raise AssertionError(f"{process.args!r} timed out: {process.communicate()}") from None
    sanitizers.require_no_finding(stderr)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(*command: Word, env: Mapping[str, str] = {}, cwd: Path | None = None, status: int | None = 0,
        timeout: float = 120) -> Result:
    """Runs a command to its end and checks its exit status, unless `status` is None."""
    result = finish(start(command, env, cwd), timeout)
    assert status in (None, result.returncode), f"{result.args} gave {result.returncode}:\n{result.stderr[-4000:]}"
    return result


def build(source: str | Path, *flags: Word, name: str = "") -> Path:
    """Compiles a C, C++ or Fortran program, given by its path or its name in programs/, unless it is up to date."""
    path = PROGRAMS / source
    program = BUILD / "test-programs" / (name or path.stem)
    inputs = [path, *path.parent.glob("*.h"), *(SOURCE / "include/commtrail").iterdir()]
    program.parent.mkdir(exist_ok=True)
    # Tests run side by side. The lock is for the source, since its variants write the same Fortran module files.
    with (program.parent / f"{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if program.exists() and program.stat().st_mtime >= max(each.stat().st_mtime for each in inputs):
            return program
        fortran = path.suffix.lower() == ".f90"
        compiler = shlex.split(os.environ["TEST_MPIFC" if fortran else "TEST_MPICC"])
        strict = [] if fortran else ["-Wall", "-Wextra", "-Werror", "-Wno-stringop-overflow", "-Wno-stringop-overread"]
        cxx = ["-std=c++20", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", "-lstdc++"] if path.suffix == ".cpp" else []
        run(*compiler, "-g", "-O1", *strict, f"-I{PREFIX}/include", path, "-o", program, *cxx, *flags,
            *([] if "-shared" in flags else sanitizers.LINK_FLAGS),
            cwd=program.parent, timeout=300)
    return program


def record(folder: Path, ranks: int, *program: Word, options: Sequence[Word] = (), env: Mapping[str, str] = {},
           status: int | None = 0, timeout: float = 120) -> Result:
    """Traces a job into `folder`."""
    return run(COMMTRAIL, "run", "-o", folder, *options, *mpiexec(ranks), *program, env=env, cwd=folder.parent,
               status=status, timeout=timeout)


def site(source: str, mark: str) -> str:
    """`FILE:LINE` of the line in a test program that ends with `SITE mark`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return f"{source}:{1 + next(i for i, line in enumerate(lines) if f'SITE {mark} ' in line + ' ')}"
