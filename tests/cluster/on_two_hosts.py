"""Usage: on_two_hosts.py PROGRAM

Runs the balancer's benchmark with a rank on each of two hosts, and each rank on a core of its own.
"""
import os
import sys
import tempfile
from pathlib import Path

from hosts import NODES, Hosts, own_launcher


def main() -> None:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    on_own_core = f'[ "$(hostname)" = {NODES[0]} ] && core={first} || core={second}; exec taskset -c $core "$@"'
    with tempfile.TemporaryDirectory() as root:
        hosts = Hosts(Path(root))
        print(hosts.run("login", *own_launcher(NODES[:2]), "sh", "-c", on_own_core, "sh", sys.argv[1], "two hosts",
                        env={"OMPI_MCA_mpi_yield_when_idle": "0"}, timeout=600).stdout)


if __name__ == "__main__":
    main()
