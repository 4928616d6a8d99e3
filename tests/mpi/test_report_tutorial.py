"""The tutorial's commands, on Debian's LAMMPS."""
import json
import shutil
from pathlib import Path

import pytest

from jobs import COMMTRAIL, SOURCE, is_debians_mpi, run
from manual import Terminal, all_examples


@pytest.mark.alone
@pytest.mark.only("openmpi", "Debian builds LAMMPS for Open MPI")
def test_the_tutorial_finds_the_cause_and_its_fix_evens_the_work(tmp_path: Path) -> None:
    if not shutil.which("lmp") or not is_debians_mpi():
        pytest.skip("LAMMPS is not installed for this MPI")
    shutil.copy(SOURCE / "tests/bench/causes/in.slab", tmp_path)
    printed = Terminal(tmp_path).type("".join(all_examples("docs/tutorial.md"))).stdout
    assert "Changes by call site" in printed
    slow, balanced = (json.loads(run(COMMTRAIL, "report", tmp_path / name, "--json").stdout)
                      for name in ("slow", "balanced"))
    before, after = slow["hot_functions"][0], balanced["hot_functions"][0]
    assert (before["function"], before["max_rank"]) == ("PairLJCut::compute", 0)
    assert before["max_seconds"] / before["min_seconds"] > 2 > after["max_seconds"] / after["min_seconds"]
    assert (slow["origins"][0]["rank"], slow["origins"][0]["function"]) == (0, "MPI_Irecv")
