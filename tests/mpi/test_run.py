"""`commtrail run`: where it stands, where the trace goes, and what it refuses."""
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from archive import Archive
from jobs import (COMMTRAIL, MPI, PREFIX, PRELOAD, Word, build, is_debians_mpi, launcher_version, mpiexec, record, run,
                  skip_if_vite_may_hang)


def job() -> list[Word]:
    return [build("surroundings.c"), "paths"]


def dying() -> str:
    """The command line of a job that dies."""
    return shlex.join(str(word) for word in [*mpiexec(2), build("fate.c"), "dies"])


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_binary_that_we_did_not_build_is_traced_summarised_and_drawn(tmp_path: Path) -> None:
    netpipe = shutil.which({"mpich": "NPmpich2", "openmpi": "NPopenmpi"}.get(MPI, "none"))
    if not netpipe or not is_debians_mpi():
        pytest.skip("NetPIPE is not installed for this MPI")
    result = record(tmp_path / "t", 2, netpipe, "-u", 2, "-n", 10)
    trace = Archive(tmp_path / "t")
    assert re.search(rf"MPI_Send .* {len(trace.of('MPI_SEND'))} calls", result.stderr)
    assert "Time in MPI" in result.stderr and str(tmp_path / "t/traces.otf2") in result.stderr
    skip_if_vite_may_hang()
    run("vite", "t/traces.otf2", "-e", "out.svg", env={"QT_QPA_PLATFORM": "offscreen"}, cwd=tmp_path)
    assert (tmp_path / "out.svg").read_text().count("<polygon") == len(trace.of("MPI_SEND"))  # Arrowheads.


def test_after_the_launcher_with_spaces_in_every_path(tmp_path: Path) -> None:
    moved = shutil.copytree(PREFIX, tmp_path / "my tools", symlinks=True)
    result = run(*mpiexec(2), moved / "bin/commtrail", "run", "--quiet", "-o", "my trace", *job(), cwd=tmp_path)
    assert "commtrail:" not in result.stderr and Archive(tmp_path / "my trace").calls(1)["MPI_Barrier"] == 2


def test_an_existing_trace_is_never_overwritten(tmp_path: Path) -> None:
    record(tmp_path / "t", 1, *job())
    before = contents(tmp_path / "t")
    assert "already holds a trace" in record(tmp_path / "t", 1, *job(), status=2).stderr
    late = run(*mpiexec(2), COMMTRAIL, "run", "-o", "t", *job(), cwd=tmp_path, status=None)
    assert late.returncode != 0 and "already holds a trace" in late.stderr
    bare = run(*mpiexec(2), *job(), env={"LD_PRELOAD": str(PRELOAD), "COMMTRAIL_OUTPUT": "t"}, cwd=tmp_path)
    assert "t-2/traces.otf2" in bare.stderr and len(Archive(tmp_path / "t-2").threads()) == 2
    assert contents(tmp_path / "t") == before


def test_the_default_folder_is_the_next_free_one(tmp_path: Path) -> None:
    run(COMMTRAIL, "run", *mpiexec(1), *job(), cwd=tmp_path)
    run(*mpiexec(2), COMMTRAIL, "run", *job(), cwd=tmp_path)
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/traces.otf2")) == [
        "commtrail-trace-2/traces.otf2", "commtrail-trace/traces.otf2"]


def test_a_folder_that_cannot_be_written_does_not_stop_a_preloaded_program(tmp_path: Path) -> None:
    result = run(*mpiexec(2), *job(), env={"LD_PRELOAD": str(PRELOAD), "COMMTRAIL_OUTPUT": "/proc/t"}, cwd=tmp_path)
    assert "is not recorded" in result.stderr and "/proc/t" in result.stderr


@pytest.mark.once
@pytest.mark.parametrize("options, environment, message", [
    (["-o", "/proc/t"], {}, "cannot write the trace folder /proc/t"),
    (["--max-size", "lots"], {}, "'lots' is not a size"),
    (["--call-depht", "3"], {}, "did you mean --call-depth?"),
    (["--tag-names", "absent.txt"], {}, "absent.txt: No such file"),
    ([], {"COMMTRAIL_OUPUT": "t"}, "did you mean COMMTRAIL_OUTPUT?"),
    ([], {"COMMTRAIL_quiet": "1"}, "did you mean COMMTRAIL_QUIET?"),
    (["-output", "t"], {}, "did you mean --output?"),
    (["--depth", "3"], {}, "did you mean --call-depth?"),
    (["-n", "2"], {}, "to trace a job: commtrail run -o t mpiexec"),
    ([], {"COMMTRAIL_CALL_DEPTH": "0"}, "from 1 to 128")])
def test_bad_options_are_refused_before_the_job_starts(tmp_path: Path, options: list[str],
                                                       environment: dict[str, str], message: str) -> None:
    result = run(COMMTRAIL, "run", *options, "touch", "started", env=environment, cwd=tmp_path, status=2)
    assert message in result.stderr and list(tmp_path.iterdir()) == []


@pytest.mark.once
def test_a_sites_own_variables_do_not_stop_a_job(tmp_path: Path) -> None:
    environment = {f"COMMTRAIL_{name}": "x" for name in ["DIR", "LIB", "PATH", "ROOT", "VERSION", "OUTPUT_DIR"]}
    result = run(COMMTRAIL, "run", "touch", "started", env=environment, cwd=tmp_path)
    assert (tmp_path / "started").exists() and re.findall("ignored: (.*)", result.stderr) == [
        "COMMTRAIL_OUTPUT_DIR is not a setting; did you mean COMMTRAIL_OUTPUT?"]


def test_a_launcher_that_fails_is_named_as_the_cause(tmp_path: Path) -> None:
    result = record(tmp_path / "t", 1, "false", status=1)
    assert f"nothing was traced: {mpiexec(1)[0]} failed with status 1 before" in result.stderr
    assert "statically" not in result.stderr


@pytest.mark.once
def test_every_job_of_a_script_is_recovered_and_no_other(tmp_path: Path) -> None:
    # The second stands for the job of another `commtrail run`.
    script = f"{dying()}; COMMTRAIL_STARTED_BY=another {dying()}; {dying()}"
    result = run(COMMTRAIL, "run", "-o", "t", "sh", "-c", script, env={"DEATH": "kill"}, cwd=tmp_path, status=None)
    assert result.stderr.count("Where each rank stopped") == 2
    assert sorted(path.parent.name for path in tmp_path.glob("*/traces.otf2")) == ["t", "t-3"]
    assert [path.parent.name for path in tmp_path.glob("*/journal")] == ["t-2"]
    run("otf2-print", "--silent", "-Werror", tmp_path / "t-3/traces.otf2")


@pytest.mark.once
def test_an_error_after_the_job_does_not_replace_its_status(tmp_path: Path) -> None:
    script = f"{dying()}; ln -s traces.otf2 t/traces.otf2; exit 7"
    result = run(COMMTRAIL, "run", "-o", "t", "sh", "-c", script, env={"DEATH": "kill"}, cwd=tmp_path, status=7)
    assert "Too many levels of symbolic links" in result.stderr and list(tmp_path.glob("t/journal/*.live"))


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&3"])
@pytest.mark.once
def test_a_job_is_recovered_though_nobody_reads_standard_error(tmp_path: Path, redirection: str) -> None:
    script = f'exec 3> >(true); wait $!; exec "$0" run -o t sh -c "$1 >/dev/null 2>&1; exit 7" {redirection}'
    run("bash", "-c", script, COMMTRAIL, dying(), env={"DEATH": "kill"}, cwd=tmp_path, status=7)
    run("otf2-print", "--silent", "-Werror", tmp_path / "t/traces.otf2")


def test_a_program_built_with_address_sanitizer_is_traced(tmp_path: Path) -> None:
    program = build("surroundings.c", "-fsanitize=address", name="with-asan")
    record(tmp_path / "t", 1, "setarch", "-R", program, "paths", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert Archive(tmp_path / "t").calls(0)["MPI_Barrier"] == 2
    options = run(COMMTRAIL, "run", "printenv", "ASAN_OPTIONS", env={"ASAN_OPTIONS": "own=1"}, cwd=tmp_path).stdout
    assert options == "own=1:verify_asan_link_order=0:intercept_tls_get_addr=0\n"


@pytest.mark.once
def test_the_command_keeps_its_arguments_and_its_status(tmp_path: Path) -> None:
    words = ["-o", "--help", "--", "a b", "", "[x,y]", "status"]
    result = run(COMMTRAIL, "run", "sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", *words, cwd=tmp_path, status=7)
    assert result.stdout == "|".join(words) + "|"
    run(COMMTRAIL, "run", "--", "sh", "-c", "kill -TERM $$", cwd=tmp_path, status=-15)
    (tmp_path / "solver").touch(0o755)
    assert run(COMMTRAIL, "run", "solver", cwd=tmp_path, status=127).stderr == (
        "commtrail: cannot run solver: No such file or directory; did you mean ./solver?\n")


@pytest.mark.only("openmpi", "Hydra forwards the whole environment by itself")
@pytest.mark.parametrize("own", [[], ["-x", "HOME"], ["--mca", "mca_base_env_list", "HOME"]])
@pytest.mark.parametrize("script", [[], ["sh", "-c", f'{os.environ["TEST_MPIEXEC"]} "$@"', "sh"]],
                         ids=["seen", "hidden"])
def test_remote_ranks_get_the_tracer(tmp_path: Path, own: list[str], script: list[str]) -> None:
    if not launcher_version().startswith("4."):
        pytest.skip("only Open MPI 4 starts a daemon over the loopback interface")
    # In place of ssh, this starts the daemon of a second "node" here, with a fresh environment.
    agent = tmp_path / "agent"
    agent.write_text('#!/bin/sh\ntouch agent-ran\nshift\nexec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"\n')
    agent.chmod(0o755)
    folder = tmp_path / "Ann's  trace (1)"
    run(COMMTRAIL, "run", "-o", folder, *(script or mpiexec(1)[:-2]), "-n", 1, "--mca", "plm_rsh_agent", agent, *own,
        "--mca", "oob_tcp_if_include", "lo", "--host", "127.0.0.2", *job(), cwd=tmp_path)
    assert (tmp_path / "agent-ran").exists() and Archive(folder).calls(0)["MPI_Barrier"] == 2
