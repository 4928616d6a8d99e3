"""A login host and four nodes in namespaces, on one bridge. Use it under `isolated`, as root."""
from __future__ import annotations

import os
import shutil
import signal
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Mapping

from jobs import ENVIRONMENT, MPI, Result, Word, build, finish, kill_all, mpiexec, run, start

HERE = Path(__file__).resolve().parent
SHELL = str(HERE / "remote-shell")
NODES = ["node1", "node2", "node3", "node4"]
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate([*NODES, "login"], 1)}
CLOCK_AHEAD_SECONDS = {"login": 0, "node1": 500, "node2": 2000, "node3": 100, "node4": 9000}
# What a site would set, so that both MPIs use TCP. Debian's Open MPI disables its one-sided component for TCP.
OVER_TCP = {"UCX_TLS": "tcp,self", "UCX_NET_DEVICES": "eth0", "OMPI_MCA_btl": "tcp,vader,self",
            "OMPI_MCA_btl_tcp_if_include": "eth0", "OMPI_MCA_osc": "sm,pt2pt"}


def wait_until(is_done: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline, f"timed out: {what}"
        time.sleep(0.1)


def ip(words: str) -> None:
    run("ip", *words.split())


class Hosts:
    """Each host has its own name, address, boot id, clock, /dev/shm and `scratch`. All other files are shared."""

    def __init__(self, root: Path) -> None:
        assert b"isolated" in Path("/proc/1/cmdline").read_bytes().split(b"\0"), "run this under tests/cluster/isolated"
        self.root = root
        self.scratch = root / "scratch"
        self.scratch.mkdir()
        self._first_processes: dict[str, subprocess.Popen[bytes]] = {}
        self._daemons: dict[str, list[tuple[Word, ...]]] = {name: [] for name in ADDRESSES}
        run("mount", "-t", "tmpfs", "run", "/run")
        for folder in ("/run/hosts", "/run/home", "/run/etc", "/run/etc-work"):
            Path(folder).mkdir()
        names = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
        Path("/run/etc/hosts").write_text(f"127.0.0.1 localhost\n{names}")
        if MPI == "mpich":
            shim = build(HERE / "mpich_over_tcp.c", "-shared", "-fPIC", "-Wl,--as-needed", name="mpich_over_tcp.so")
            Path("/run/etc/ld.so.preload").write_text(f"{shutil.copy(shim, '/run')}\n")
        run("mount", "-t", "overlay", "etc", "-o", "lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work", "/etc")
        ENVIRONMENT.update(OVER_TCP, HOME="/run/home", OMPI_MCA_plm_rsh_agent=SHELL, PRTE_MCA_plm_ssh_agent=SHELL)
        ip("link add switch up type bridge")
        for name in ADDRESSES:
            self.disk(name).mkdir()
            self.boot(name)

    def disk(self, name: str) -> Path:
        """Where the scratch folder of a host can be seen from outside."""
        return self.root / f"disk-{name}"

    def boot(self, name: str) -> None:
        (self.root / f"boot-id-{name}").write_text(f"{uuid.uuid4()}\n")
        # A time namespace does not shift the processor's counter, so the hosts must not seem to have one.
        (self.root / "clock-source").write_text("hpet\n")
        script = """hostname "$0"; mount -t sysfs sys /sys; mount -t tmpfs shm /dev/shm; mount --bind "disk-$0" scratch
                    mount --bind "boot-id-$0" /proc/sys/kernel/random/boot_id
                    mount --bind clock-source /sys/devices/system/clocksource/clocksource0/current_clocksource
                    echo $$; exec sleep infinity"""
        first = subprocess.Popen(["unshare", "--net", "--uts", "--ipc", "--mount", "--time", "--fork", "--monotonic",
                                  str(CLOCK_AHEAD_SECONDS[name]), "sh", "-ec", script, name],
                                 cwd=self.root, stdout=subprocess.PIPE)
        assert first.stdout
        with first.stdout:
            pid = int(first.stdout.readline())
        self._first_processes[name] = first
        Path("/run/hosts", name).write_text(str(pid))
        ip(f"link add {name} up master switch type veth peer name eth0 netns {pid}")
        self.run(name, "sh", "-ec", f"ip link set lo up; ip address add {ADDRESSES[name]}/24 dev eth0;"
                                    "ip link set eth0 up")
        daemons, self._daemons[name] = self._daemons[name], []
        for command in daemons:
            self.start_daemon(name, *command)

    def power_off(self, name: str) -> None:
        """The host's processes get no time to say anything, to their peers or to a file."""
        network = os.readlink(f"/proc/{self._first_processes[name].pid}/ns/net")
        kill_all(processes_in(network), signal.SIGSTOP)
        ip(f"link delete {name}")
        while left := processes_in(network):
            kill_all(left)
        self._first_processes.pop(name).wait()
        Path("/run/hosts", name).unlink()

    def start(self, name: str, *command: Word, cwd: Path | None = None,
              env: Mapping[str, str] = {}) -> subprocess.Popen[str]:
        pid = Path("/run/hosts", name).read_text()
        return start(["nsenter", "--target", pid, "--net", "--uts", "--ipc", "--mount", "--time", "env", "--chdir",
                      cwd or self.root, *command], env)

    def run(self, name: str, *command: Word, cwd: Path | None = None, env: Mapping[str, str] = {},
            status: int | None = 0, timeout: float = 180) -> Result:
        result = finish(self.start(name, *command, cwd=cwd, env=env), timeout)
        assert status in (None, result.returncode), f"{command} gave {result.returncode}:\n{result.stderr[-4000:]}"
        return result

    def start_daemon(self, name: str, *command: Word) -> None:
        """Now, and whenever the host boots."""
        self._daemons[name].append(command)
        log = self.root / f"{command[0]}-{name}.log"
        self.run(name, "sh", "-c", 'setsid --fork "$@" >"$0" 2>&1', log, *command)

    @contextmanager
    def delayed(self, name: str, milliseconds: int) -> Iterator[None]:
        """Delays both directions of a host's link, with VDE's filter, since not every kernel has netem."""
        for words in ("tuntap add near mode tap", "tuntap add far mode tap", "link add detour up type bridge",
                      "link set near up master detour", "link set far up master switch",
                      f"link set {name} master detour"):
            ip(words)
        hub = self.root / f"hub-{uuid.uuid4()}"
        # Each would end at the end of its standard input.
        quiet = subprocess.DEVNULL
        with subprocess.Popen(["vde_switch", "--hub", "--tap", "near", "--sock", hub], stdin=subprocess.PIPE,
                              stdout=quiet, stderr=quiet) as switch:
            wait_until((hub / "ctl").exists, "VDE's hub")
            with subprocess.Popen(["wirefilter", "-v", f"{hub}:tap://far", "-d", str(milliseconds)],
                                  stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as wire:
                try:
                    yield
                finally:
                    wire.kill()
                    switch.kill()
                    for words in (f"link set {name} master switch", "link delete detour", "link delete near",
                                  "link delete far"):
                        ip(words)


def processes_in(network: str) -> list[int]:
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(link / "ns/net") == network:
                found.append(int(link.name))
        except OSError:
            pass  # It has ended meanwhile.
    return found


def own_launcher(nodes: list[str] = NODES) -> list[Word]:
    """The MPI's own launcher, with a rank for each of `nodes`."""
    if MPI == "openmpi":
        return [*mpiexec(len(nodes)), "--host", ",".join(nodes)]
    return [*mpiexec(len(nodes)), "-launcher", "rsh", "-launcher-exec", SHELL, "-hosts", ",".join(nodes)]
