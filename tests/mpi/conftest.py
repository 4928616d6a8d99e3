"""Markers that say where a test applies."""
import os

import pytest

import sanitizers
from jobs import ENVIRONMENT, MPI, SHARED


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "once: does not depend on the MPI, and so runs in the core build only")
    config.addinivalue_line("markers", "alone: asserts on durations or needs two cores, and so runs with no other test")
    config.addinivalue_line("markers", "only(mpi, reason): needs a feature of that MPI")
    config.addinivalue_line("markers", "shared_data: reads the outside data in ../shared")


@pytest.fixture(scope="session", autouse=True)
def own_session_folder(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Open MPI's launchers share one folder by default, and one that ends may delete it under one that starts."""
    ENVIRONMENT["OMPI_MCA_orte_tmpdir_base"] = str(tmp_path_factory.mktemp("launcher"))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if not os.environ.get("TEST_CORE"):
        items[:] = [item for item in items if not item.get_closest_marker("once")]
    if sanitizers.SANITIZER:
        items[:] = [item for item in items if sanitizers.covers(item.nodeid)]


def pytest_runtest_setup(item: pytest.Item) -> None:
    if (only := item.get_closest_marker("only")) and only.args[0] != MPI:
        pytest.skip(only.args[1])
    if item.get_closest_marker("shared_data") and not SHARED.is_dir():
        pytest.skip("the outside data in ../shared is absent")
