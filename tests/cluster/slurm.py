"""Debian's Slurm on the hosts: the controller on the login host, and a daemon on each node."""
from __future__ import annotations

import os
from pathlib import Path
from typing import Mapping

from hosts import NODES, Hosts, wait_until
from jobs import ENVIRONMENT, MPI, Word, run

SRUN: list[Word] = ["srun", "--mpi=pmix" if MPI == "openmpi" else "--mpi=pmi2"]
CONFIGURATION = """
ClusterName=test
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket=/run/slurm/munge.socket
StateSaveLocation=/run/slurm/state
SlurmctldPidFile=/run/slurm/controller.pid
SlurmdPidFile=/run/slurm/%n.pid
SlurmdSpoolDir=/run/slurm/%n
TmpFS=/dev/shm
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=60
MailProg=/bin/true
NodeName=node[1-4] CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


class Slurm:
    def __init__(self, hosts: Hosts) -> None:
        self.hosts = hosts
        folder = Path("/run/slurm")
        (folder / "state").mkdir(parents=True)
        (folder / "slurm.conf").write_text(CONFIGURATION)
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        ENVIRONMENT["SLURM_CONF"] = str(folder / "slurm.conf")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "log", "pid", "seed")]
        run("munged", f"--socket={folder}/munge.socket", *files)
        hosts.start_daemon("login", "slurmctld", "-D")
        for node in NODES:
            hosts.start_daemon(node, "slurmd", "-D")
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        states = ["sinfo", "--noheader", "--format=%t %D"]
        wait_until(lambda: self.hosts.run("login", *states, status=None).stdout == "idle 4\n", "idle nodes")

    def cancel_all(self) -> None:
        self.hosts.run("login", "scancel", "--partition=all")
        self.wait_until_idle()

    def submit(self, folder: Path, script: str, *options: Word, env: Mapping[str, str] = {}) -> str:
        """Starts a batch job on all nodes, and returns its id. Its output goes to the file `output`."""
        (folder / "job.sh").write_text(f"#!/bin/sh\n{script}\n")
        return self.hosts.run("login", "sbatch", "--parsable", "--nodes=4", "--ntasks=4", "--output=output", *options,
                              "job.sh", cwd=folder, env=env).stdout.strip()

    def output(self, folder: Path, job: str) -> str:
        """Waits for the end of a batch job."""
        wait_until(lambda: job not in self.hosts.run("login", "squeue", "--noheader", "--format=%i").stdout.split(),
                   f"the end of job {job}", 300)
        return (folder / "output").read_text()
