"""A plug-in for pytest: one cluster serves all tests."""
from typing import Iterator

import pytest

from hosts import Hosts
from slurm import Slurm


@pytest.fixture(scope="session")
def hosts(tmp_path_factory: pytest.TempPathFactory) -> Hosts:
    return Hosts(tmp_path_factory.mktemp("cluster"))


@pytest.fixture(scope="session")
def daemons(hosts: Hosts) -> Slurm:
    return Slurm(hosts)


@pytest.fixture
def slurm(daemons: Slurm) -> Iterator[Slurm]:
    yield daemons
    daemons.cancel_all()
