"""`commtrail run` under Slurm's variables and with Open MPI's launchers. tests/cluster has the real Slurm."""
import shlex
from pathlib import Path

import pytest

from archive import Archive
from jobs import COMMTRAIL, PRELOAD, Word, build, launcher_version, mpiexec, run

ONE_TASK = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}
FOUR_TASKS = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}


def stand_in(folder: Path, name: str, script: str = 'printf "%s\\n" "$@"') -> Path:
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name


def test_a_crash_in_an_interactive_step_is_recovered(tmp_path: Path) -> None:
    result = run(COMMTRAIL, "run", "-o", "t", *mpiexec(2), build("fate.c"), "dies", env={**ONE_TASK, "DEATH": "kill"},
                 cwd=tmp_path, status=None)
    assert "Where each rank stopped" in result.stderr and len(Archive(tmp_path / "t", partial=True).threads()) == 2


@pytest.mark.once
@pytest.mark.parametrize("environment, command, has_terminal, is_a_rank", [
    (ONE_TASK, "script", False, False),
    ({**ONE_TASK, "PMI_RANK": "0", "PMI_SIZE": "1"}, "script", False, False),
    ({**ONE_TASK, "PMIX_RANK": "0"}, "script", False, False),
    ({**ONE_TASK, "PMI_RANK": "0", "PMI_SIZE": "2"}, "script", False, True),
    ({**ONE_TASK, "OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "2"}, "script", False, True),
    (FOUR_TASKS, "script", False, True),
    (FOUR_TASKS, "mpiexec.hydra", False, False),
    ({**FOUR_TASKS, "SLURM_PTY_PORT": "1"}, "script", True, False),
    ({**FOUR_TASKS, "SLURM_PTY_PORT": "1"}, "script", False, True)])
def test_run_knows_whether_it_is_a_rank(tmp_path: Path, environment: dict[str, str], command: str, has_terminal: bool,
                                        is_a_rank: bool) -> None:
    shell = shlex.join([str(COMMTRAIL), "run", str(stand_in(tmp_path, command))]) + " 2>errors; true"
    run(*(["script", "--quiet", "--command"] if has_terminal else ["sh", "-c"]), shell, env=environment, cwd=tmp_path)
    # A rank becomes its program, and so is not there to say this.
    assert ("nothing was traced" not in (tmp_path / "errors").read_text()) == is_a_rank


@pytest.mark.once
@pytest.mark.parametrize("choice, kept", [("NONE", []), ("none", []), ("A,B=1", ["A", "B=1"])])
def test_the_tracer_is_added_to_what_slurm_exports(tmp_path: Path, choice: str, kept: list[str]) -> None:
    srun = stand_in(tmp_path, "srun", 'printf "%s\\n" "$SLURM_EXPORT_ENV" "$@"')
    words: list[Word] = [srun, "-n", 2, f"--export={choice}", "--export", choice, "true", "--export=NONE"]
    inherited, *given = run(COMMTRAIL, "run", *words, env={"SLURM_EXPORT_ENV": choice}, cwd=tmp_path).stdout.split()
    names = inherited.split(",")
    assert names[:len(kept) + 1] == [*kept, "LD_PRELOAD"] and "COMMTRAIL_OUTPUT" in names
    assert given == ["-n", "2", f"--export={inherited}", "--export", inherited, "true", "--export=NONE"]


@pytest.mark.once
def test_an_export_of_all_stays(tmp_path: Path) -> None:
    result = run(COMMTRAIL, "run", stand_in(tmp_path, "srun"), "--export=ALL,A=1", cwd=tmp_path)
    assert result.stdout == "--export=ALL,A=1\n"


@pytest.mark.once
@pytest.mark.parametrize("name, program", [
    ("prterun", "prte"), ("mpirun", "prterun"), ("mpirun.openmpi", "mpirun.openmpi"), ("mpiexec", "mpirun.openmpi")])
def test_the_launchers_of_open_mpi_5_are_told_what_to_pass_on(tmp_path: Path, name: str, program: str) -> None:
    stand_in(tmp_path, program)
    if name != program:
        (tmp_path / name).symlink_to(program)
    words = run(COMMTRAIL, "run", tmp_path / name, "-n", 1, "a", ":", "-n", 1, "b", cwd=tmp_path).stdout
    assert words.count("-x\nLD_PRELOAD\n") == words.count("-x\nCOMMTRAIL_OUTPUT\n") == 2


@pytest.mark.once
def test_a_hidden_prterun_gets_a_launch_agent(tmp_path: Path) -> None:
    stand_in(tmp_path, "prted")
    agent = run(COMMTRAIL, "run", "printenv", "PRTE_MCA_prte_launch_agent", env={"PATH": f"{tmp_path}:/usr/bin:/bin"},
                cwd=tmp_path).stdout.split()
    assert (agent[0], agent[-1]) == ("env", "prted") and agent[1].endswith(PRELOAD.name)


@pytest.mark.only("openmpi", "it is a parameter of Open MPI")
@pytest.mark.parametrize("settings", ["mca_base_env_list = A=x:y;B\n",
                                      "mca_base_env_list_delimiter = +\nmca_base_env_list = A=x:y+B\n"])
def test_a_list_of_variables_in_a_configuration_file_is_kept(tmp_path: Path, settings: str) -> None:
    if "delimiter" in settings and not launcher_version().startswith("4."):
        pytest.skip("Open MPI 5 takes no delimiter from a file")
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi/mca-params.conf").write_text(settings)
    result = run(COMMTRAIL, "run", "-o", "t", *mpiexec(1), "sh", "-c", 'echo $A $B; exec "$0" paths',
                 build("surroundings.c"), env={"HOME": str(tmp_path), "B": "b"}, cwd=tmp_path)
    assert result.stdout.startswith("x:y b\n") and Archive(tmp_path / "t").calls(0)["MPI_Barrier"] == 2
