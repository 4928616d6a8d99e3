"""Kills jobs at seeded random moments, and checks that no call that had returned is missing from the archive."""
from __future__ import annotations

import argparse
import random
import shutil
import struct
import tempfile
import time
from collections import Counter
from pathlib import Path

from archive import verify_independently
from hangs import kill_job
from jobs import COMMTRAIL, PRELOAD, build, mpiexec, run, start

CALLS = 24008  # What each rank of the scenario `counted` makes.
# Counts the calls of each location that returned: a Leave stands for one, or for the polls that its Enter names.
RETURNED = r'''otf2-print "$0" | awk '
    /^ENTER/ { at = $2; polls[at] = 1 }
    /"Polls"/ { sub(/.*"Polls" <[0-9]+>; UINT64; /, ""); polls[at] = $0 + 0 }
    /^LEAVE/ { at = $2; calls[at] += polls[at] }
    /"Unfinished"/ { open[at]++ }
    END { print calls[0] - open[0], calls[1] - open[1], open[0] + 0, open[1] + 0 }' '''


def kill_once(folder: Path, chance: random.Random) -> str:
    counts_file = folder / "counts"
    counts_file.write_bytes(bytes(64))

    def counts() -> tuple[int, ...]:
        return struct.unpack_from("2q", counts_file.read_bytes())

    # A moment is so many calls and then a delay, which reaches start-up and Finalize at any speed of the machine.
    calls, delay = chance.choice([(0, 0.06), (chance.randrange(1, CALLS), 0.0), (CALLS - 1, 0.012)])
    in_loop = delay == 0
    job = start([*mpiexec(2), build("fate.c"), "counted", counts_file, *(["endless"] if in_loop else [])],
                {"LD_PRELOAD": str(PRELOAD), "COMMTRAIL_OUTPUT": str(folder / "t")})
    deadline = time.monotonic() + 60
    while max(counts()) < calls:
        assert time.monotonic() < deadline
    time.sleep(chance.random() * delay)
    kill_job(job)

    returned = counts()
    recovery = run(COMMTRAIL, "recover", folder / "t", status=None)
    if recovery.returncode != 0:
        assert returned == (0, 0) and "trace" in recovery.stderr, recovery.stderr
        return "before the first call"
    anchor = folder / "t/traces.otf2"
    run("otf2-print", "--silent", "-Werror", anchor)
    verify_independently(folder / "t", partial=True)
    *found, open_0, open_1 = (int(word) for word in run("sh", "-c", RETURNED, anchor).stdout.split())
    # A call may have written its Leave and been killed before the program counted it.
    assert all(0 <= have - want <= 1 for have, want in zip(found, returned)), (found, returned)
    assert max(open_0, open_1) <= 1
    if in_loop:
        return "in the loop"
    most = max(returned)
    return {0: "in MPI_Init", CALLS - 1: "in MPI_Finalize", CALLS: "after it"}.get(most, "in the loop")


def soak(folder: Path, rounds: int, seed: int) -> Counter[str]:
    """Returns how many kills fell in each phase."""
    phases: Counter[str] = Counter()
    for number in range(rounds):
        place = folder / str(number)
        place.mkdir()
        phases[kill_once(place, random.Random(f"{seed} {number}"))] += 1
        shutil.rmtree(place)
    return phases


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    scratch = Path(tempfile.mkdtemp(prefix="commtrail-soak-"))  # It stays if a round fails.
    print(dict(soak(scratch, options.rounds, options.seed)))
    scratch.rmdir()
