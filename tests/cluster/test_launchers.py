"""The ways in which users start jobs under Slurm, and with Open MPI's launchers."""
import shlex
from pathlib import Path
from typing import Iterator

import pytest

from hosts import OVER_TCP, Hosts, own_launcher, wait_until
from jobs import COMMTRAIL, ENVIRONMENT, MPI, Word, mpiexec
from manual import examples
from slurm import SRUN, Slurm
from talks import assert_has_talk, talk


def line(*words: Word) -> str:
    return shlex.join(str(word) for word in words)


def typed(command: str) -> str:
    """Only the first task of a step reads the terminal. The shells of the others end at once."""
    return f'[ "$SLURM_PROCID" = 0 ] && {command}; true'


@pytest.mark.parametrize("step", [["srun", "-n", 1], [*SRUN, "-n", 1], ["srun", "--nodes=4", "--pty"]],
                         ids=["plain", "with-pmi", "terminal"])
def test_in_an_interactive_step(slurm: Slurm, tmp_path: Path, step: list[Word]) -> None:
    # Inside the step, Open MPI would look for the nodes in Slurm's variables.
    launch = "unset SLURM_JOBID SLURM_NODELIST PMIX_RANK; exec " + line(*own_launcher(), talk(), "crash")
    shell = typed(line(COMMTRAIL, "run", "-o", "t", "sh", "-c", launch) + " 2>errors")
    slurm.hosts.run("login", "script", "--quiet", "--command", line(*step, "bash", "-c", shell), "typescript",
                    cwd=tmp_path)
    assert "CRASH: rank 3 died first" in (tmp_path / "errors").read_text()
    assert_has_talk(tmp_path / "t", partial=True)


def test_recovery_is_typed_in_an_interactive_step(slurm: Slurm, tmp_path: Path) -> None:
    slurm.hosts.run("login", *own_launcher(["node1", "node1"]), COMMTRAIL, "run", "-o", "t", talk(), "crash",
                    cwd=tmp_path, status=None)
    step = line(*SRUN, "--nodes=4", "--pty", "bash", "-c", typed(line(COMMTRAIL, "recover", "t")))
    slurm.hosts.run("login", "script", "--quiet", "--command", step, "typescript", cwd=tmp_path)
    assert (tmp_path / "t/traces.otf2").exists() and not (tmp_path / "t/journal").exists()


def test_mpiexec_in_an_interactive_step_of_an_allocation(slurm: Slurm, tmp_path: Path) -> None:
    shell = line(COMMTRAIL, "run", "-o", "t", *mpiexec(4), talk(), "crash")
    result = slurm.hosts.run("login", "salloc", "--nodes=4", "srun", "--overlap", "--preserve-env", "-N1", "-n1",
                             "bash", "-c", shell, cwd=tmp_path, status=None)
    assert "CRASH: rank 3 died first" in result.stderr
    assert_has_talk(tmp_path / "t", partial=True)


@pytest.mark.parametrize("launch", [SRUN, [*SRUN, "--export=NONE"], ["sh", "-c", f'{line(*SRUN)} "$@"', "sh"],
                                    mpiexec(4)], ids=["srun", "srun-too", "hidden", "mpiexec"])
def test_a_batch_job_that_exports_nothing(slurm: Slurm, tmp_path: Path, launch: list[Word]) -> None:
    settings = line("export", *(f"{name}={value}" for name, value in ENVIRONMENT.items()
                                if name.startswith(("OMPI_", "PRTE_")) or name in OVER_TCP))
    if MPI == "openmpi" and launch == mpiexec(4):
        settings += " SLURM_EXPORT_ENV=PATH,HOME"  # Traced or not, its daemons do not start without.
    job = slurm.submit(tmp_path, f"{settings}\n{line(COMMTRAIL, 'run', '-o', 't', *launch, talk(), 'talk')}",
                       "--export=NONE")
    assert "4 ranks ran" in slurm.output(tmp_path, job)
    assert_has_talk(tmp_path / "t")


def hit_time_limit(slurm: Slurm, folder: Path, script: str) -> str:
    """Lets the first step of a batch job talk, and then moves the job's limit into the past."""
    job = slurm.submit(folder, script, "--time=10")
    wait_until((folder / "talked").exists, "the talk")
    slurm.hosts.run("login", "scontrol", "update", f"job={job}", "EndTime=now+1")
    output = slurm.output(folder, job)
    assert "DUE TO TIME LIMIT" in output
    return output


@pytest.mark.parametrize("launch", [SRUN, mpiexec(4)], ids=["srun", "mpiexec"])
def test_a_job_that_hits_its_time_limit(slurm: Slurm, tmp_path: Path, launch: list[Word]) -> None:
    hit_time_limit(slurm, tmp_path, line(COMMTRAIL, "run", "-o", "t", *launch, talk(), "rest"))
    assert "MPI_Sendrecv" in slurm.hosts.run("login", COMMTRAIL, "report", "t", cwd=tmp_path).stdout
    slurm.hosts.run("login", COMMTRAIL, "recover", "t", cwd=tmp_path)
    assert_has_talk(tmp_path / "t", partial=True)


def test_the_manuals_recipe_for_scratch_and_a_time_limit(slurm: Slurm, tmp_path: Path) -> None:
    recipe = examples("docs/clusters.md", "Clusters")[1]
    recipe = recipe.replace("/tmp", str(slurm.hosts.scratch)).replace("./solver", line(talk(), "rest"))
    job = slurm.submit(tmp_path, recipe, "--time=20", env={
        "WORK": str(tmp_path), "PATH": f"{COMMTRAIL.parent}:{ENVIRONMENT['PATH']}",
        "SLURM_MPI_TYPE": str(SRUN[1]).removeprefix("--mpi=")})
    wait_until((tmp_path / "talked").exists, "the talk")
    slurm.hosts.run("login", "scontrol", "update", f"job={job}", "TimeLimit=5")
    output = slurm.output(tmp_path, job)
    assert not (tmp_path / "trace/journal").exists(), output
    assert_has_talk(tmp_path / "trace", partial=True)


def test_recovery_by_tasks_that_are_no_mpi_job(slurm: Slurm, tmp_path: Path) -> None:
    hosts = slurm.hosts
    hosts.run("login", *SRUN, "--nodes=4", "--kill-on-bad-exit", COMMTRAIL, "run", "-o", "t", "--scratch",
              hosts.scratch, talk(), "crash", cwd=tmp_path, status=None)
    hosts.run("login", "srun", "--mpi=none", "--nodes=4", COMMTRAIL, "recover", "t", cwd=tmp_path)
    assert_has_talk(tmp_path / "t", partial=True)


@pytest.fixture
def configured_list() -> Iterator[None]:
    file = Path("/run/home/.openmpi/mca-params.conf")
    file.parent.mkdir(exist_ok=True)
    file.write_text("mca_base_env_list = OF_THE_SITE\n")
    yield
    file.unlink()


@pytest.mark.skipif(MPI != "openmpi" or "prterun" in str(mpiexec(1)[0]), reason="only Open MPI's mpirun reads it")
def test_a_list_of_variables_in_a_configuration_file(hosts: Hosts, configured_list: None, tmp_path: Path) -> None:
    result = hosts.run("login", COMMTRAIL, "run", "-o", "t", *own_launcher(), "sh", "-c",
                       'echo $OF_THE_SITE; exec "$0" talk', talk(), env={"OF_THE_SITE": "kept"}, cwd=tmp_path)
    assert result.stdout.split() == 4 * ["kept"]
    assert_has_talk(tmp_path / "t")
